//! Keeps secrets in the keychain or an owner-only file, and masks them in text.
