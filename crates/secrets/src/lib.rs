//! Keeps secrets in the keychain or an owner-only file, and masks them in text.

mod keychain;
mod mask;
mod ordinary;
mod printed_forms;
mod store;

pub use mask::Masker;
pub use store::{SecretStore, StoreKind};
