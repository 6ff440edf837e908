//! The table of an entry's keys.
//!
//! To add a key, add a row. It is then read and written, restarts the server as its `change` says, and reaches the UI's
//! type and docs/configuration.md, for which its doc comment is written. Tests fail until those two files have been
//! generated again, with `UPDATE_TYPES=1 cargo test --workspace`.
//!
//! Keys are written in the order of the rows.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::choices::{AuthTokenType, BaseEnvironment, OnToolChange, Record, Scope, Start};
use super::fields::{Fields, deserialize_field};
use super::input_var::InputVar;
use super::key::Change::{Live, NewLaunch, Restart};
use super::key::{Key, Section, entry_keys};
use super::oauth::OAuth;
use super::server_facts::{MCPCapabilities, ProtocolVersion, ServerInfo};
use super::transport::{Addressing, DEFAULT_LEGACY_PORT, MCPTransportType, TransportConfig};
use crate::tool_patterns::check_enabled_tools;

pub(super) const DEFAULT_START_TIMEOUT_S: u32 = 120;
pub(super) const DEFAULT_CALL_TIMEOUT_S: u32 = 300;
/// Many clients give up after a minute, and their model would never learn why.
pub(super) const DEFAULT_ASK_TIMEOUT_S: u32 = 55;

entry_keys! {
    /// A server that runs as a child process.
    #[derive(Clone, Default, PartialEq)]
    pub struct StdioTransportConfig in Section::Local {
        /// The program. With no `args` it is split as a shell would split it, unless it looks like a path with spaces.
        /// Quote it to settle a doubt.
        command: String { read: Fields::typed, change: NewLaunch, is_in_legacy_format: true, is_required: true }

        /// Arguments, each passed as it is. A value that is not a string becomes its JSON text, here and in `env`.
        args: Vec<String> { read: Fields::text_list, change: NewLaunch, is_in_legacy_format: true }

        /// The folder to start in. Default: your home folder; with `--config`, the current one; for a `project` server,
        /// the client's.
        cwd: Option<String> { read: Fields::typed, change: NewLaunch }

        /// Variables to add to the server's environment. `null` keeps one from it.
        env: IndexMap<String, String> {
            read: Fields::text_map, change: NewLaunch, is_in_legacy_format: true, typescript: |_| VARIABLES_TYPE.into()
        }

        /// Names of variables to pass on from your environment.
        env_vars: Vec<String> { read: Fields::typed, change: NewLaunch }
    }
    besides {
        /// Variables to keep from the server. An entry has them as `null` in `env`.
        unset_env: Vec<String>,
    }
}

entry_keys! {
    /// A server that is reached by a URL.
    #[derive(Clone, Default, PartialEq)]
    pub struct RemoteTransportConfig in Section::Remote {
        /// The address.
        url: String { read: Fields::typed, change: NewLaunch, is_in_legacy_format: true, is_required: true }

        /// The key for the `Authorization` header.
        auth_token: Option<String> { read: Fields::typed, change: NewLaunch }

        /// `bearer` (default); `basic`, with `user:password` or that already encoded; `custom`, where the key is the
        /// whole header value.
        auth_token_type: AuthTokenType { read: Fields::typed, change: NewLaunch }

        /// Headers for every request. An `Authorization` here wins over `auth_token`.
        headers: IndexMap<String, String> { read: Fields::text_map, change: NewLaunch }

        /// Header names, each with the name of the variable that holds its value. An unset one is left out.
        env_headers: IndexMap<String, String> { read: Fields::text_map, change: NewLaunch }

        /// Unix time in milliseconds. Past it the token is not sent, and the server asks for a new one.
        expires_at: Option<u64> { read: Fields::typed, change: NewLaunch }

        /// Values for `${NAME}` in the other keys. `env` means the same here.
        custom_env: IndexMap<String, String> {
            read: Fields::text_map, change: NewLaunch, typescript: |_| VARIABLES_TYPE.into()
        }

        /// For a service that does not register clients, or needs other settings: see [Signing in](sign-in.md#signing-in).
        oauth: Option<Value> {
            read: read_oauth, change: NewLaunch, typescript: |_| "Record<string, unknown> | boolean | null".into()
        }

        /// `true` lets credentials go to a [public `http://` or `ws://` address](#unencrypted-addresses).
        allow_unencrypted_credentials: bool { read: Fields::typed, change: NewLaunch }
    }
    besides {
        /// Variables from which no proxy or certificate is taken. An entry has them as `null` in `env` or `custom_env`.
        unset_env: Vec<String>,
        /// How the entry gave the address, which decides what else is tried.
        addressing: Addressing,
    }
}

entry_keys! {
    /// A server's entry, with its variables still as written. Legacy entries are converted to it.
    #[derive(Clone, PartialEq)]
    pub struct MCPServerConfigV2 in Section::Both {
        /// A dotenv file, read at each launch, relative to `cwd`. `env` wins over it.
        env_file: Option<String> { read: Fields::typed, change: NewLaunch }

        /// `true` makes `$NAME` a variable too, as it is in Gemini CLI's files.
        bare_variables: bool { read: Fields::typed, change: NewLaunch }

        /// Pins the revision to offer. Without it, the newest that both sides speak is used.
        protocol_version: ProtocolVersion { read: Fields::typed, change: NewLaunch }

        /// Values that you must supply: see [Inputs](sign-in.md#inputs).
        input_vars: Vec<InputVar> { read: Fields::typed, change: NewLaunch }

        /// Shown until the server has reported its own.
        capabilities: Option<MCPCapabilities> { read: Fields::typed, change: Live }

        /// A `name` and a `version`, shown until the server has reported its own.
        server_info: Option<ServerInfo> { read: Fields::typed, change: Live }
    }
    besides {
        name: String,
        transport: TransportConfig,
        settings: Settings,
        /// The keys that mean nothing to Patchbay, which are kept. An inner `name` that is only a label is among them.
        extra: Map<String, Value>,
    }
}

entry_keys! {
    /// How Patchbay runs and shares a server, whatever its transport and its format.
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Settings in Section::Settings {
        /// `true`: never started, and hidden from clients.
        disabled: bool { read: Fields::typed, change: Restart, is_rule: true }

        /// `"on-demand"`: started by its first call. `"always"`: started with Patchbay and kept running.
        start: Start { read: Fields::typed, change: Live }

        /// Unset: an on-demand server stops 15 minutes after the last client that called it has gone, or at once if it
        /// is linked. A number: it stops after that many seconds with no call or subscription. `0`: never.
        idle_stop_s: Option<f64> { read: Fields::seconds, change: Live }

        /// `"shared"`, `"project"` or `"session"`: [which clients share a process](clients.md#scopes).
        scope: Scope { read: Fields::typed, change: Restart, is_rule: true }

        /// `"login"`, `"client"` or `"minimal"`: [whose variables it inherits](clients.md#scopes).
        environment: BaseEnvironment { read: read_environment, change: Restart, is_rule: true }

        /// Seconds allowed for the handshake. `0`: no limit.
        start_timeout_s: Option<f64> { read: Fields::seconds, change: Live, default: json!(DEFAULT_START_TIMEOUT_S) }

        /// Seconds of silence allowed in a call. `0`: no limit.
        call_timeout_s: Option<f64> { read: Fields::seconds, change: Live, default: json!(DEFAULT_CALL_TIMEOUT_S) }

        /// Tools that clients neither see nor call. Wins over `enabled_tools`.
        disabled_tools: Vec<String> { read: Fields::typed, change: Live, is_rule: true }

        /// The only tools that clients see. Unset: all.
        enabled_tools: Option<Vec<String>> { read: read_enabled_tools, change: Live, is_rule: true }

        /// Tools whose calls from a client wait for your yes: see [Activity](activity.md#calls-that-ask-first).
        /// `!NAME` makes an exception of one.
        ask_tools: Vec<String> { read: Fields::typed, change: Live, is_rule: true }

        /// Seconds that such a call waits before it is denied. `0`: no limit.
        ask_timeout_s: Option<f64> { read: Fields::seconds, change: Live, default: json!(DEFAULT_ASK_TIMEOUT_S) }

        /// `"notify"`: you are told of a [new or changed tool](activity.md#tools-that-change). `"hold"`: it is withheld
        /// until approved.
        on_tool_change: OnToolChange { read: Fields::typed, change: Live, is_rule: true }

        /// `"full"`, or `"metadata"`: arguments and results are not recorded.
        record: Record { read: Fields::typed, change: Live, is_rule: true }
    }
}

/// Every key of an entry.
pub static ENTRY_KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    // These two have no field. They decide which `TransportConfig` an entry gets, and its `Addressing`.
    let meaning = "`stdio`, `http`, `sse` or `websocket`. It may be written as `type`.";
    let transport = Key::new::<Option<MCPTransportType>>("transport", Section::Both, NewLaunch, meaning);
    let meaning = "In the legacy format, the port on localhost, in place of a `url`.";
    let port = Key::new::<Option<u16>>("port", Section::Remote, NewLaunch, meaning);

    let mut keys = vec![Key { alias: Some("type"), is_in_legacy_format: true, ..transport }];
    keys.extend(StdioTransportConfig::keys());
    keys.extend(RemoteTransportConfig::keys());
    keys.push(Key { default: json!(DEFAULT_LEGACY_PORT), is_in_legacy_format: true, ..port });
    keys.extend(MCPServerConfigV2::keys());
    keys.extend(Settings::keys());
    keys
});

pub(crate) fn key_named(name: &str) -> Option<&'static Key> {
    ENTRY_KEYS.iter().find(|key| key.name == name)
}

/// The `null`s of such an object are kept apart, in `unset_env`.
const VARIABLES_TYPE: &str = "Record<string, string | null>";

/// The value is kept as it is written, once it is known to be a switch or an [`OAuth`].
fn read_oauth(fields: &mut Fields, key: &str) -> Result<Option<Value>, String> {
    let Some(oauth) = fields.take::<Value>(key)? else { return Ok(None) };
    if !oauth.is_boolean() {
        deserialize_field::<OAuth>(key, &oauth)?;
    }
    Ok(Some(oauth))
}

fn read_environment(fields: &mut Fields, key: &str) -> Result<BaseEnvironment, String> {
    // In OpenCode's files, `environment` is an object of variables. That is not this setting.
    if fields.unread.get(key).is_some_and(Value::is_object) {
        return Ok(BaseEnvironment::default());
    }
    fields.typed(key)
}

fn read_enabled_tools(fields: &mut Fields, key: &str) -> Result<Option<Vec<String>>, String> {
    let patterns: Option<Vec<String>> = fields.take(key)?;
    check_enabled_tools(patterns.as_deref())?;
    Ok(patterns)
}

impl MCPServerConfigV2 {
    /// A server with nothing set but its name and transport.
    pub fn new(name: impl Into<String>, transport: TransportConfig) -> Self {
        Self {
            name: name.into(),
            transport,
            settings: Settings::default(),
            extra: Map::new(),
            env_file: None,
            bare_variables: false,
            protocol_version: ProtocolVersion::default(),
            input_vars: Vec::new(),
            capabilities: None,
            server_info: None,
        }
    }
}
