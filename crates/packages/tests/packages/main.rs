mod recipes;
mod stored;
