//! Tests of the secret store and of masking.

#[cfg(target_os = "linux")]
mod keychain;
mod masking;
#[cfg(target_os = "linux")]
mod sealed;
mod store;
