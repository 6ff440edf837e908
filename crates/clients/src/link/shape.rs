//! The entry that has a client run `patchbay connect`, in that client's words.

use patchbay_config::{Dialect, Home};
use serde_json::{Map, Value, json};

use super::variables::env_key;

/// The keys that say how a server is reached. All others, such as approvals and tool lists, are the client's own
/// business and stay in the entry.
const CONNECTION_KEYS: &[&str] = &[
    "type",
    "transport",
    "transportType",
    "command",
    "cmd",
    "args",
    "cwd",
    "env",
    "envs",
    "environment",
    "envFile",
    "env_file",
    "env_vars",
    "env_keys",
    "url",
    "serverUrl",
    "httpUrl",
    "uri",
    "port",
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token",
    "bearer_token_env_var",
    "auth",
    "oauth",
    "oauth_resource",
    "scopes",
    "apiKey",
    "auth_token",
    "authToken",
    "custom_env",
    "customEnv",
    "requestOptions",
    "dev",
];

/// How a client is to start `connect`.
pub(super) struct Connector<'a> {
    pub client: Dialect,
    pub program: &'a str,
    pub home: &'a Home,
}

impl Connector<'_> {
    /// The entry for one server, or with none for the whole profile, in place of `old`.
    pub fn entry(&self, server: Option<&str>, old: Option<&Value>) -> Value {
        let mut args = vec!["connect".to_owned(), "--client".to_owned(), self.client.to_string()];
        args.extend(server.into_iter().flat_map(server_option));
        let program = self.program;
        let was_typed = old.is_some_and(|old| old["type"].is_string());
        let mut entry = match self.client {
            Dialect::Opencode => json!({ "type": "local", "command": ([vec![program.to_owned()], args].concat()) }),
            Dialect::Goose => json!({ "type": "stdio", "enabled": true, "cmd": program, "args": args }),
            Dialect::CopilotCli => json!({ "type": "local", "command": program, "args": args, "tools": ["*"] }),
            Dialect::Zed | Dialect::Codex | Dialect::Gemini => json!({ "command": program, "args": args }),
            client if was_typed || client == Dialect::Vscode => {
                json!({ "type": "stdio", "command": program, "args": args })
            }
            _ => json!({ "command": program, "args": args }),
        };
        if !self.home.is_default() {
            entry[env_key(self.client)] = json!({ "PATCHBAY_HOME": self.home.path().to_string_lossy() });
        }
        for (key, value) in old.map(own_keys).unwrap_or_default() {
            entry[key] = value;
        }
        entry
    }
}

/// A name that begins with a dash would be taken for an option if it stood alone.
pub(super) fn server_option(server: &str) -> Vec<String> {
    if server.starts_with('-') { vec![format!("--server={server}")] } else { vec!["--server".into(), server.into()] }
}

/// The part of an entry that is the client's own business.
pub(super) fn own_keys(entry: &Value) -> Map<String, Value> {
    let mut keys = entry.as_object().cloned().unwrap_or_default();
    keys.retain(|key, _| !CONNECTION_KEYS.contains(&key.as_str()));
    keys
}

/// The lines for one entry of a YAML client. JSON is YAML too, so its quoting serves.
pub(super) fn yaml_lines(client: Dialect, name: &str, entry: &Value) -> String {
    let name = json!(name);
    let mut lines =
        if client == Dialect::Goose { format!("  {name}:\n    name: {name}\n") } else { format!("  - name: {name}\n") };
    for (key, value) in entry.as_object().into_iter().flatten().filter(|(key, _)| *key != "name") {
        let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        lines += &format!("    {}: {value}\n", if is_word { key.clone() } else { json!(key).to_string() });
    }
    lines
}
