//! Reads an entry, legacy or V2. The table in `keys.rs` reads each key, and this file has the logic that involves
//! several keys, such as choosing the transport.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::fields::{Fields, kind_of};
use super::keys::{ENTRY_KEYS, MCPServerConfigV2, RemoteTransportConfig, StdioTransportConfig};
use super::rule_keys::check_unread_keys;
use super::transport::{MCPTransportType, TransportConfig};
use crate::Rejected;
use crate::address::parse_url;
use crate::command_line::words_of_command;
use crate::placeholders::holes;

/// Keys that are only there to be read by people.
const DESCRIPTIVE_KEYS: &[&str] = &["name", "description"];

impl MCPServerConfigV2 {
    /// Reads the entry saved under `name`, legacy or V2, and gives it with any warnings.
    pub fn from_entry(name: &str, entry: &Value) -> Result<(Self, Vec<String>), Rejected> {
        read_entry(name, entry).map_err(|reason| Rejected { name: name.to_owned(), reason })
    }
}

impl<'de> Deserialize<'de> for MCPServerConfigV2 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_named_entry(&Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// Reads an entry that carries its own name.
pub(super) fn read_named_entry(entry: &Value) -> Result<MCPServerConfigV2, String> {
    let name = entry["name"].as_str().ok_or("the server needs a `name`")?;
    let (server, _warnings) = read_entry(name, entry).map_err(|reason| format!("`{name}`: {reason}"))?;
    Ok(server)
}

/// Whether an entry, which may be incomplete, would be read as a remote server's.
pub fn is_remote_entry(entry: &Value) -> bool {
    let mut fields = Fields::new(entry.as_object().cloned().unwrap_or_default());
    let stated_transport = read_transport_type(&mut fields).unwrap_or_default();
    remove_blank_command_or_url(&mut fields);
    !is_stdio(&fields, stated_transport)
}

/// Whether the entry says anything that the legacy format cannot hold.
pub(super) fn is_v2(entry: &Value) -> bool {
    let fields = Fields::new(entry.as_object().cloned().unwrap_or_default());
    let has_v2_key = ENTRY_KEYS.iter().any(|key| !key.is_in_legacy_format && fields.has(key.name));
    let unsets_variable = entry["env"].as_object().is_some_and(|env| env.values().any(Value::is_null));
    has_v2_key || (fields.has("command") && unsets_variable)
}

fn read_entry(name: &str, entry: &Value) -> Result<(MCPServerConfigV2, Vec<String>), String> {
    let Some(object) = entry.as_object() else {
        return Err(format!("its settings must be an object in braces, not {}", kind_of(entry)));
    };
    let mut fields = Fields::new(object.clone());
    if entry["name"] == name {
        fields.unread.shift_remove("name");
    }
    let stated_transport = read_transport_type(&mut fields)?;
    remove_blank_command_or_url(&mut fields);
    let transport = if is_stdio(&fields, stated_transport) {
        TransportConfig::Stdio(read_stdio(&mut fields)?)
    } else {
        read_remote(&mut fields, stated_transport, is_v2(entry))?
    };
    let mut server = MCPServerConfigV2::new(name, transport);
    server.read_keys(&mut fields)?;
    server.settings.read_keys(&mut fields)?;

    let Fields { unread, mut warnings } = fields;
    check_unread_keys(&unread, server.settings.disabled)?;
    let kind = server.transport_type();
    for key in unread.keys() {
        if !DESCRIPTIVE_KEYS.contains(&key.as_str()) {
            warnings.push(format!("`{key}` is kept, but means nothing to Patchbay for this {kind} server"));
        }
    }
    server.extra = unread;
    Ok((server, warnings))
}

/// What `transport` or `type` says. They must agree.
fn read_transport_type(fields: &mut Fields) -> Result<Option<MCPTransportType>, String> {
    let by_transport = read_transport_name(fields, "transport")?;
    let by_type = read_transport_name(fields, "type")?;
    if let Some(one) = by_transport
        && let Some(other) = by_type
        && one != other
    {
        return Err(format!("`transport` is {one} but `type` is {other}"));
    }
    Ok(by_transport.or(by_type))
}

fn read_transport_name(fields: &mut Fields, key: &str) -> Result<Option<MCPTransportType>, String> {
    let Some(name) = fields.take::<String>(key)? else { return Ok(None) };
    match MCPTransportType::named(&name) {
        Some(transport) => Ok(Some(transport)),
        None => Err(format!("unknown `{key}` {name:?}: it must be stdio, http, sse or websocket")),
    }
}

/// A settings form may save both `command` and `url`, with an empty string for the one that is not in use.
fn remove_blank_command_or_url(fields: &mut Fields) {
    for (key, other) in [("command", "url"), ("url", "command")] {
        if fields.has(other) && fields.unread.get(key).is_some_and(|value| value == "") {
            fields.unread.shift_remove(key);
        }
    }
}

fn is_stdio(fields: &Fields, stated: Option<MCPTransportType>) -> bool {
    let url = fields.unread.get("url").and_then(Value::as_str);
    let is_websocket = url.is_some_and(|url| MCPTransportType::for_url(url, None) == MCPTransportType::Websocket);
    match stated {
        Some(MCPTransportType::Stdio) => fields.has("command") || !is_websocket,
        Some(_) => false,
        None => fields.has("command") || !fields.has("url"),
    }
}

fn read_stdio(fields: &mut Fields) -> Result<StdioTransportConfig, String> {
    if !fields.has("command") {
        let reason = if fields.has("url") {
            "a stdio server needs a command (`command`); to use its address (`url`), set the transport (`transport`) to http"
        } else {
            "it needs a command (`command`) to run, or an address (`url`)"
        };
        return Err(reason.into());
    }
    let mut stdio = StdioTransportConfig { unset_env: fields.take_unset_variables("env"), ..Default::default() };
    stdio.read_keys(fields)?;

    if stdio.args.is_empty() {
        let mut words = words_of_command(&stdio.command)?.into_iter();
        stdio.command = words.next().unwrap_or_default();
        stdio.args = words.collect();
    }
    stdio.command = stdio.command.trim().to_owned();
    if stdio.command.is_empty() {
        return Err("the command (`command`) is empty".into());
    }
    if let Some(name) = stdio.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        // What follows the `=` may be a secret.
        let name = name.split_inclusive('=').next().unwrap_or_default();
        return Err(format!("the environment (`env`) has {name:?}, which cannot be the name of a variable"));
    }
    Ok(stdio)
}

fn read_remote(fields: &mut Fields, stated: Option<MCPTransportType>, is_v2: bool) -> Result<TransportConfig, String> {
    let url = fields.take::<String>("url")?.map(|url| url.trim().to_owned());
    let mut port = None;
    if let Some(url) = &url {
        check_url(url)?;
    } else {
        port = fields.take("port")?;
        if port == Some(0) {
            return Err("`port` must be from 1 to 65535".into());
        }
        if port.is_none() && is_v2 {
            return Err("a remote server needs an address (`url`)".into());
        }
    }

    // In a remote entry `env` means `custom_env`, which wins if there are both.
    let mut unset_env = fields.take_unset_variables("env");
    unset_env.extend(fields.take_unset_variables("custom_env"));
    let mut variables = fields.text_map("env")?;
    let mut remote = RemoteTransportConfig { unset_env, ..Default::default() };
    remote.read_keys(fields)?;
    variables.extend(remote.custom_env);
    remote.custom_env = variables;
    Ok(TransportConfig::at(stated, url, port, remote))
}

fn check_url(url: &str) -> Result<(), String> {
    // A URL with a variable or a placeholder may not parse until that is filled in.
    let is_complete = !url.contains(['$', '{', '<']) && holes(url).is_empty();
    if is_complete {
        parse_url(url)?;
    }
    Ok(())
}
