//! Writes an entry as JSON. The table in `keys.rs` gives each key's value, and this file has the logic that involves
//! several keys.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::key::Change;
use super::keys::{MCPServerConfigV2, RemoteTransportConfig, StdioTransportConfig, key_named};
use super::transport::{Addressing, MCPTransportType, TransportConfig};
use crate::command_line::{join_command_line, words_of_command};
use crate::quoting::Shell;

impl MCPServerConfigV2 {
    /// The entry to save under the server's name. Reading it gives this value again; defaults are left out.
    pub fn to_entry(&self) -> Value {
        Value::Object(self.all_fields())
    }

    /// A digest of what decides which process or URL is reached, and how. While it is equal, the server's cached lists
    /// hold, and only a setting can make it restart.
    pub fn fingerprint(&self) -> String {
        let mut fields = self.known_fields();
        fields.retain(|name, _| key_named(name).is_some_and(|key| key.change == Change::NewLaunch));
        let mut launch = Value::Object(fields);
        launch.sort_all_objects();
        patchbay_storage::digest(&launch.to_string())
    }

    /// The command line, quoted for a shell, or the URL. Variables are not expanded.
    pub fn target(&self) -> String {
        match &self.transport {
            TransportConfig::Stdio(stdio) => join_command_line(&stdio.command, &stdio.args),
            TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
                remote.url.clone()
            }
        }
    }

    fn all_fields(&self) -> Map<String, Value> {
        let mut fields = self.known_fields();
        for (key, value) in &self.extra {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        fields
    }

    /// The keys of the table that this entry sets.
    fn known_fields(&self) -> Map<String, Value> {
        let mut fields = match &self.transport {
            TransportConfig::Stdio(stdio) => stdio_fields(stdio),
            TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
                remote_fields(remote, self.transport_type())
            }
        };
        fields.extend(self.key_values());
        for (name, value) in self.settings.key_values() {
            fields.insert(name, without_needless_fraction(value));
        }
        fields.retain(|name, value| key_named(name).is_some_and(|key| key.is_written_with(value)));
        fields
    }
}

fn stdio_fields(stdio: &StdioTransportConfig) -> Map<String, Value> {
    let mut fields = stdio.key_values();
    // With no `args` to follow it, the command will be read as a command line.
    let stays_one_word = words_of_command(&stdio.command).is_ok_and(|words| words == [stdio.command.as_str()]);
    if stdio.args.is_empty() && !stays_one_word {
        fields["command"] = Shell::Entry.quote(&stdio.command).into();
    }
    for name in &stdio.unset_env {
        fields["env"][name] = Value::Null;
    }
    fields
}

fn remote_fields(remote: &RemoteTransportConfig, transport: MCPTransportType) -> Map<String, Value> {
    let mut fields = remote.key_values();
    match remote.addressing {
        Addressing::Untyped => {}
        Addressing::Typed => {
            fields.shift_insert(0, "transport".into(), json!(transport));
        }
        Addressing::Port { transport, port } => {
            fields.shift_remove("url");
            fields.shift_insert(0, "transport".into(), json!(transport));
            fields.shift_insert(1, "port".into(), json!(port));
        }
    }
    for name in &remote.unset_env {
        fields["custom_env"][name] = Value::Null;
    }
    fields
}

/// People write `30`, not `30.0`.
fn without_needless_fraction(value: Value) -> Value {
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => json!(number as i64),
        _ => value,
    }
}

impl Serialize for MCPServerConfigV2 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = self.all_fields();
        fields.shift_insert(0, "name".into(), self.name.as_str().into());
        fields.serialize(serializer)
    }
}

// The debug output of an entry and of its transport is masked, since it can end up in a log.

impl fmt::Debug for MCPServerConfigV2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.name, self.masked().to_entry())
    }
}

impl fmt::Debug for StdioTransportConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MCPServerConfigV2::new("", TransportConfig::Stdio(self.clone())).masked().to_entry().fmt(f)
    }
}

impl fmt::Debug for RemoteTransportConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let untyped = Self { addressing: Addressing::Untyped, ..self.clone() };
        MCPServerConfigV2::new("", TransportConfig::Http(untyped)).masked().to_entry().fmt(f)
    }
}
