//! The form in which a value goes to the Secret Service.
//!
//! A GNOME keyring with no password is a text file, into which values are written unescaped and from which they are
//! read as if escaped. A backslash then comes back altered, and a line break can spoil the file for every program.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Begins an encoded value, and names the version of the encoding. A value without it is stored as it is.
const PREFIX: &[u8] = b"patchbay-base64-v1:";

/// Leaves an ordinary token as it is, so that the keyring's own viewer shows it.
pub(super) fn encode(value: &[u8]) -> Vec<u8> {
    let is_plain = value.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && !value.starts_with(PREFIX) {
        return value.to_vec();
    }
    [PREFIX, STANDARD.encode(value).as_bytes()].concat()
}

pub(super) fn decode(stored: Vec<u8>) -> Vec<u8> {
    let decoded = stored.strip_prefix(PREFIX).and_then(|encoded| STANDARD.decode(encoded).ok());
    decoded.unwrap_or(stored)
}
