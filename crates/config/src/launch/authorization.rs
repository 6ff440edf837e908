//! Tells from an entry what it has to prove the user with, so that a refusal is met with the right remedy.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{InputKind, MCPServerConfigV2};

/// How a remote server is told who the user is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Authorization {
    /// By a sign-in, if the server asks for one.
    SignIn,
    /// By the entry's `Authorization` header or `auth_token`, which rules out a sign-in.
    Token,
    /// By a key in another header or in the address. Few servers want a sign-in as well.
    Key,
}

/// Whether one of these headers is `Authorization`, in any case. That header takes the place of `auth_token`.
pub fn has_authorization_header(names: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    names.into_iter().any(|name| name.as_ref().eq_ignore_ascii_case("authorization"))
}

impl MCPServerConfigV2 {
    /// `None` for a local server.
    pub fn authorization(&self) -> Option<Authorization> {
        let remote = self.transport.remote()?;
        let mut headers: Vec<&String> = remote.headers.keys().chain(remote.env_headers.keys()).collect();
        for input in self.input_vars.iter().filter(|input| input.kind == InputKind::Header && input.required) {
            headers.push(input.header_key.as_ref().unwrap_or(&input.name));
        }
        let has_token = remote.auth_token.as_ref().is_some_and(|token| !token.trim().is_empty());
        if has_token || has_authorization_header(headers) {
            return Some(Authorization::Token);
        }
        let has_oauth = remote.oauth.as_ref().is_some_and(|oauth| *oauth != false);
        Some(if self.sends_key(remote) && !has_oauth { Authorization::Key } else { Authorization::SignIn })
    }

    /// Whether the entry has a secret, an input or a written-out key, which the user can enter again.
    pub fn has_keys(&self) -> bool {
        self.asks_for_input() || !self.secret_references().is_empty() || self.masked() != *self
    }
}
