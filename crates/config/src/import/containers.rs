//! Finding the containers of a config: the objects or lists, such as `mcpServers`, whose members are entries.

use serde_json::Value;

use super::ClientKind;
use super::client::Quirk;

const ADDRESS_KEYS: &[&str] = &["command", "cmd", "url", "serverUrl", "httpUrl", "baseUrl", "uri"];

/// How the path of a container ends, with dots between its keys, in lower case and without `_` and `-`.
const CONTAINER_ENDINGS: &[&str] = &[".mcp", ".mcpservers", ".mcp.servers", ".modelcontextprotocolservers"];
/// A dev container's file has `customizations`, `vscode`, `mcp` and `servers`.
const MAX_DEPTH_OF_UNKNOWN: usize = 4;

/// The keys that lead to a container, with `*` for every key.
type Pattern = &'static [&'static str];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// Look only where the client itself looks.
    OwnContainers,
    /// Look wherever any client does, so that a wrong hint loses nothing.
    AllContainers,
}

pub(super) struct Container<'a> {
    pub path: Vec<String>,
    pub value: &'a Value,
}

/// The containers of `config`, in file order.
pub(super) fn find(config: &Value, client: Option<ClientKind>, search: Search) -> Vec<Container<'_>> {
    let mut containers = Vec::new();
    collect(config, &mut Vec::new(), &patterns(client, search), &mut containers);
    if search == Search::OwnContainers {
        // A list under `servers` is Patchbay's own format, which no client reads.
        containers.retain(|container| !(container.path == ["servers"] && container.value.is_array()));
        return containers;
    }
    // Beside a known container, one that lies deeper holds another profile's or plugin's servers.
    let depth = if containers.is_empty() && !is_entry(config) { MAX_DEPTH_OF_UNKNOWN } else { 1 };
    collect_unknown(config, &mut Vec::new(), depth, &mut containers);
    containers
}

/// Adds the containers of programs that have no record, such as `amp.mcpServers`, going by their keys and contents.
fn collect_unknown<'a>(value: &'a Value, path: &mut Vec<String>, depth: usize, found: &mut Vec<Container<'a>>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        if is_entry(inner) {
            continue;
        }
        path.push(key.clone());
        if names_a_container(path) && members(inner).iter().any(|(_, member)| is_entry(member)) {
            if found.iter().all(|known| known.path != *path) {
                found.push(Container { path: path.clone(), value: inner });
            }
        } else if depth > 1 {
            collect_unknown(inner, path, depth - 1, found);
        }
        path.pop();
    }
}

fn names_a_container(path: &[String]) -> bool {
    let dotted = format!(".{}", path.join(".")).to_lowercase().replace(['_', '-'], "");
    let is_switched_off = path.iter().any(|key| key.starts_with(['_', '/', '#']) || key.contains("disabled"));
    !is_switched_off && CONTAINER_ENDINGS.iter().any(|ending| dotted.ends_with(ending))
}

fn patterns(client: Option<ClientKind>, search: Search) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    if let Some(client) = client {
        patterns.extend_from_slice(client.record().config.containers);
    }
    if search == Search::AllContainers {
        for other in ClientKind::ALL {
            for &pattern in other.record().config.containers {
                // Other programs have an `mcp` or `extensions` key that holds something else.
                if pattern != ["mcp"] && pattern != ["extensions"] {
                    patterns.push(pattern);
                }
            }
        }
    }
    patterns
}

/// Adds the containers at or below `value` to `found`. `patterns` are what is left of each pattern after `path`.
fn collect<'a>(value: &'a Value, path: &mut Vec<String>, patterns: &[Pattern], found: &mut Vec<Container<'a>>) {
    let is_entry_called_servers = *path == ["mcp", "servers"] && is_entry(value);
    let is_container = value.is_array() || (value.is_object() && !is_entry_called_servers);
    if is_container && patterns.iter().any(|pattern| pattern.is_empty()) {
        found.push(Container { path: path.clone(), value });
    }
    let Some(object) = value.as_object() else { return };
    for (key, inner) in object {
        let mut remaining = Vec::new();
        for pattern in patterns {
            if let Some((first, rest)) = pattern.split_first()
                && (*first == "*" || first == key)
            {
                remaining.push(rest);
            }
        }
        if !remaining.is_empty() {
            path.push(key.clone());
            collect(inner, path, &remaining, found);
            path.pop();
        }
    }
}

/// The keys that lead to where a new entry belongs in a client's config.
pub(super) fn container_for_new_entries(config: &Value, client: ClientKind) -> Pattern {
    let containers = client.record().config.containers;
    if client.has(Quirk::EntriesAlsoInMcpServers) && has_servers_inside_mcp(config) {
        return &["mcp", "servers"];
    }
    if client.has(Quirk::ContainerDependsOnFile) {
        for container in containers {
            if container.iter().fold(config, |value, key| &value[key]).is_object() {
                return container;
            }
        }
    }
    containers[0]
}

/// Whether `mcp.servers` is a container, and not an entry that happens to be called `servers`.
pub(super) fn has_servers_inside_mcp(config: &Value) -> bool {
    let servers = &config["mcp"]["servers"];
    servers.is_object() && !is_entry(servers)
}

/// The members of an object with their keys, or the items of a list with their indexes.
pub(super) fn members(container: &Value) -> Vec<(String, &Value)> {
    match container {
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn is_entry(value: &Value) -> bool {
    ADDRESS_KEYS.iter().any(|key| value[key].is_string() || value[key].is_array())
        || value["command"]["path"].is_string()
        || value["transport"].is_string()
        || value["transport"]["type"].is_string()
}
