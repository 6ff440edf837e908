//! Translates an entry's token and its settings for signing in.

use serde_json::{Map, Value, json};

use super::Translation;
use crate::import::client::Quirk;

/// The keys of `oauth` that are settings, in lower case and without `_`. The others hold the client's own tokens.
const OAUTH_SETTINGS: &[&str] = &[
    "clientid",
    "clientsecret",
    "clientmetadataurl",
    "grant",
    "granttype",
    "scope",
    "scopes",
    "callbackport",
    "redirecturi",
    "issuer",
    "resource",
    "audience",
    "offlineaccess",
    "extraparams",
    "allowundeclaredpkce",
];

impl Translation {
    pub(super) fn translate_tokens(&mut self) {
        if let Some(Value::String(variable)) = self.take("bearer_token_env_var") {
            self.set_if_absent("auth_token", format!("${{{variable}}}"));
        }
        if self.has_quirk(Quirk::TokenInApiKey)
            && let Some(key) = self.take("apiKey")
        {
            self.set_if_absent("auth_token", key);
        }
    }

    /// Moves into `oauth` the sign-in settings that a client keeps under other keys.
    pub(super) fn gather_oauth(&mut self) {
        if self.has_quirk(Quirk::OauthInAuth)
            && let Some(Value::Object(auth)) = self.take("auth")
        {
            let oauth: Value = auth.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
            self.set_if_absent("oauth", oauth);
        }
        if self.has_quirk(Quirk::ScopesAndResourceBesideOauth) {
            for (clients_key, own_key) in [("scopes", "scopes"), ("oauth_resource", "resource")] {
                if let Some(value) = self.take(clients_key)
                    && let Some(oauth) = self.oauth_object()
                {
                    oauth.entry(own_key).or_insert(value);
                }
            }
        }
        if self.has_quirk(Quirk::OauthClientBesideOauth)
            && let Some(Value::Object(registered_client)) = self.take("oauthClient")
            && let Some(oauth) = self.oauth_object()
        {
            oauth.extend(registered_client);
        }
    }

    /// The entry's `oauth`, which is added if it is absent. Gives `None` if it is something other than an object.
    fn oauth_object(&mut self) -> Option<&mut Map<String, Value>> {
        self.fields.entry("oauth").or_insert(json!({})).as_object_mut()
    }

    /// `oauth: false` and `oauth.enabled` go unremarked, since Patchbay signs in only when the user asks.
    pub(super) fn remove_oauth_state(&mut self) {
        let Some(Value::Object(oauth)) = self.take("oauth") else { return };
        let mut settings = Map::new();
        for (key, value) in oauth {
            if OAUTH_SETTINGS.contains(&key.to_lowercase().replace('_', "").as_str()) {
                settings.insert(key, value);
            } else if key != "enabled" {
                self.warn(format!("`oauth.{key}` was left out: Patchbay signs in by itself"));
            }
        }
        if !settings.is_empty() {
            self.set("oauth", settings);
        }
    }
}
