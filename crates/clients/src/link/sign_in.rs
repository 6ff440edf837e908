//! Tells whether a client signs in to a remote server with OAuth. Patchbay cannot use the client's tokens, so linking
//! that entry would lose the sign-in.

use patchbay_config::{ClientKind, Entry, MCPServerConfigV2, RemoteTransportConfig};
use serde_json::Value;

use super::keys::is_blank;
use crate::client_settings::StoredSignIns;

/// A remote entry of a client, for the caller to find out whether it needs a sign-in.
#[derive(Clone, Debug)]
pub struct RemoteEntry {
    /// The keys that lead to the entry.
    pub path: Vec<String>,
    pub server: MCPServerConfigV2,
    /// The saved server that the entry would lead to, if that is saved already.
    pub saved_as: Option<String>,
    /// Whether the caller may send the server a request to find out. It may if the client's files do not tell, and if
    /// the request would carry nothing from the user's variables or files.
    pub may_be_asked: bool,
}

/// What was found out about a [`RemoteEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignInNeed {
    /// Patchbay has signed in to the server too.
    Met,
    /// The server turns away a request that has no sign-in.
    Unmet,
    /// The server could not be reached.
    Unknown,
}

/// How a client proves who it is to a remote server, as far as the client's files tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Authentication {
    SignIn,
    /// The entry has a token or an `Authorization` header.
    Token,
    NoneKnown,
}

impl Authentication {
    pub fn of(entry: &Entry, remote: &RemoteTransportConfig, stored: &StoredSignIns) -> Self {
        if has_sign_in_settings(&entry.written) {
            Self::SignIn
        } else if has_token(remote) {
            Self::Token
        } else if stored.has(entry, &remote.url) {
            Self::SignIn
        } else {
            Self::NoneKnown
        }
    }
}

/// Whether a request to `server` may carry a value from the user's variables or files.
pub(super) fn uses_variables_or_files(server: &MCPServerConfigV2) -> bool {
    let entry_text = server.to_entry().to_string();
    let uses_variables = entry_text.contains('$') || !server.inherited_variables().is_empty();
    let uses_files = server.env_file.is_some() || entry_text.contains("{file:");
    uses_variables || uses_files
}

/// Why a sign-in would be lost by linking an entry of `client`. `need` is what the caller has found out, if anything.
pub(super) fn lost_sign_in(
    client: ClientKind,
    authentication: Authentication,
    need: Option<SignInNeed>,
) -> Option<String> {
    let title = client.title();
    match need {
        Some(SignInNeed::Met) => None,
        Some(SignInNeed::Unmet) => Some(format!("it needs a sign-in, and Patchbay cannot use that of {title}")),
        Some(SignInNeed::Unknown) | None if authentication == Authentication::SignIn => {
            Some(format!("{title} signs in to it, and Patchbay cannot use that sign-in"))
        }
        Some(SignInNeed::Unknown) | None => None,
    }
}

/// Whether the entry itself has the client's tokens, or says how the client is to get them through a browser.
fn has_sign_in_settings(written: &Value) -> bool {
    ["oauth", "oauthClient", "auth", "scopes", "oauth_resource"].iter().any(|key| is_for_browser_sign_in(&written[key]))
}

fn is_for_browser_sign_in(settings: &Value) -> bool {
    let Value::Object(fields) = settings else { return !is_blank(settings) };
    if settings["enabled"] == false || fields.values().any(|value| value == "client_credentials") {
        return false;
    }
    // Cline also notes a failure to connect here.
    fields.iter().any(|(key, value)| key != "lastError" && !is_blank(value))
}

fn has_token(remote: &RemoteTransportConfig) -> bool {
    let headers = remote.headers.keys().chain(remote.env_headers.keys());
    remote.auth_token.is_some() || patchbay_config::has_authorization_header(headers)
}
