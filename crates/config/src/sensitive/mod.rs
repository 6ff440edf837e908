//! What is plainly secret, by its name or its form: finding it, hiding it, and moving it to the store.

mod detect;
mod in_call;
mod in_entry;
mod in_text;
mod store_names;

pub use detect::MASK;
pub(crate) use detect::{find_secrets, is_path, secret_values};
pub use in_call::{mask_secrets_in_json, mask_secrets_in_text};
pub use in_entry::{LaunchValues, Secret};
pub use in_text::secrets_in_text;
pub use store_names::{SIGN_IN_PREFIX, check_secret_reference, is_internal_secret, secret_name};
