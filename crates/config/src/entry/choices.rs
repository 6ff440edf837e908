//! The values of the keys that take one of a few words.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// When a server starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// On its first call.
    #[default]
    #[serde(alias = "on_demand", alias = "onDemand")]
    OnDemand,
    /// With the hub, and it is kept running.
    Always,
}

/// Who shares one instance of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Everyone.
    #[default]
    Shared,
    /// The clients in one folder, where it is started.
    Project,
    /// One client connection.
    Session,
}

/// The variables that a server inherits, and from which `${NAME}` in its entry is filled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum BaseEnvironment {
    /// The user's, as their login shell has them.
    #[default]
    Login,
    /// Those of the `patchbay connect` or the terminal that calls the server. `link` sets this.
    Client,
    /// Only what any program needs to run. `${NAME}` is still filled in from the login shell.
    Minimal,
}

/// What happens when a server's tools change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum OnToolChange {
    /// The user is told.
    #[default]
    Notify,
    /// The tool is withheld from clients until the user approves it.
    Hold,
}

/// How much of a server's calls is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "Recording")]
pub enum Record {
    /// Arguments and results too.
    #[default]
    Full,
    /// Only who called what, when, and how it went.
    Metadata,
}

/// How `auth_token` becomes an `Authorization` header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum AuthTokenType {
    /// After `Bearer`.
    #[default]
    #[serde(alias = "Bearer")]
    Bearer,
    /// After `Basic`: `user:password`, or that already encoded.
    #[serde(alias = "Basic")]
    Basic,
    /// It is the whole value.
    #[serde(alias = "Custom")]
    Custom,
}

/// A key is often copied with its scheme, and then entered where `Bearer` stands before it already.
pub(crate) fn with_one_bearer(header_value: &str) -> &str {
    match header_value.strip_prefix("Bearer ") {
        Some(rest) if rest.starts_with("Bearer ") => rest,
        _ => header_value,
    }
}

impl AuthTokenType {
    /// The `Authorization` header for a token, which may have been pasted with its scheme. An empty token gives none.
    pub(crate) fn header_value(self, token: &str) -> Option<String> {
        let token = token.trim();
        if token.is_empty() {
            return None;
        }
        Some(match self {
            Self::Bearer => with_one_bearer(&format!("Bearer {token}")).to_owned(),
            Self::Basic if token.contains(':') => format!("Basic {}", STANDARD.encode(token)),
            Self::Basic => format!("Basic {}", token.strip_prefix("Basic ").unwrap_or(token)),
            Self::Custom => token.to_owned(),
        })
    }
}
