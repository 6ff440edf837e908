//! The names under which secrets are in the store.

use patchbay_diagnosis::{Code, Diagnosis};

/// Begins the name under which a server's OAuth tokens are in the secret store.
pub const SIGN_IN_PREFIX: &str = "sign-in:";

/// Fails if `${secret:NAME}` names what Patchbay keeps in the store for itself, which no entry or suite may read.
pub fn check_secret_reference(name: &str) -> Result<(), Diagnosis> {
    let is_config_file = [".json", ".toml", ".yaml"].iter().any(|ending| name.ends_with(ending));
    let what = if name.starts_with(SIGN_IN_PREFIX) {
        "a sign-in, whose tokens go only to their own server"
    } else if name.starts_with("backups/") && is_config_file {
        "the keys in a backup of a client's file, which only `unlink` reads"
    } else {
        return Ok(());
    };
    let message = format!("`${{secret:{name}}}` names {what}");
    Err(Diagnosis::new(Code::InvalidEntry, message)
        .hint("remove it, or name a secret from `patchbay secret list`")
        .window_hint("remove it, or name one of your stored keys"))
}

/// Whether Patchbay keeps this secret for itself, so that it is not the user's to list, set or remove.
pub fn is_internal_secret(name: &str) -> bool {
    check_secret_reference(name).is_err()
}

/// `SERVER/NAME`, with the characters that would end a `${secret:…}` reference escaped.
pub fn secret_name(server: &str, name: &str) -> String {
    let mut escaped = String::new();
    for character in format!("{server}/{name}").chars() {
        if "${}:%<>\"\\".contains(character) {
            escaped += &format!("%{:02X}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
