//! Builds the desktop app.

fn main() {}
