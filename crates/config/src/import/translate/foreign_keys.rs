//! Removes the keys that only the client can act on, or that mean something else there.

use serde_json::Value;

use super::Translation;
use crate::{BaseEnvironment, Scope};

/// The keys for what only the client can do for a server, each with the reason.
const CLIENT_ONLY_KEYS: &[(&str, &str)] = &[
    ("headersHelper", "Patchbay does not run a command to make headers"),
    ("http_headers_helper", "Patchbay does not run a command to make headers"),
    ("authProviderType", "Patchbay does not sign in with Google credentials"),
];

impl Translation {
    pub(super) fn remove_client_only_keys(&mut self) {
        let is_sandboxed = self.take_if_set("sandboxEnabled");
        if is_sandboxed {
            self.disable_on_import(
                "`sandboxEnabled` cannot be carried over: Patchbay does not run servers in a sandbox",
            );
        }
        for (key, reason) in CLIENT_ONLY_KEYS {
            let was_set = self.take_if_set(key);
            if was_set {
                self.note_loss(&format!("`{key}` cannot be carried over: {reason}"));
            }
        }
        // Zed and Goose mark the user's own entries in these ways.
        if self.fields.get("source").is_some_and(|source| source == "custom") {
            self.take("source");
        }
        if self.fields.get("bundled") == Some(&Value::Bool(false)) {
            self.take("bundled");
        }
    }

    /// Other programs use some native keys for things of their own.
    pub(super) fn remove_keys_with_foreign_meanings(&mut self) {
        self.remove_unless("scope", |value| serde_json::from_value::<Scope>(value.clone()).is_ok());
        self.remove_unless("capabilities", |value| !value.is_array());
        self.remove_unless("environment", |value| serde_json::from_value::<BaseEnvironment>(value.clone()).is_ok());
    }

    fn remove_unless(&mut self, key: &str, is_native: fn(&Value) -> bool) {
        if self.fields.get(key).is_some_and(|value| !is_native(value)) {
            self.take(key);
            self.warn(format!("`{key}` was left out: its value means nothing to Patchbay"));
        }
    }
}
