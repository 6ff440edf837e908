//! Reads the servers of a config in Patchbay's own format. Their entries are in a container: an `mcpServers` object or
//! a `servers` array.

use indexmap::IndexMap;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::without_bom;
use serde_json::Value;

use crate::entry::{is_rule_key, kind_of, stray_rule};
use crate::json::MAX_REPEATED_KEYS;
use crate::{JsonDocument, MCPServerConfigV2, Parsed, Rejected, Warning};

/// The most servers that one config may hold.
pub const MAX_SERVERS: usize = 1000;
const MAX_NAME_CHARS: usize = 200;
/// Why a repeated name is rejected. Neither entry is used, since either may have a rule that the other lacks.
const DEFINED_TWICE: &str = "it is defined more than once: remove or rename one of them";

/// The usable servers of a config, legacy and V2 alike. Only an unusable container is an error: [`parse_value`] also
/// says which entries were left out, and why.
pub fn parse_server_configs(config: &Value) -> Result<Vec<MCPServerConfigV2>, String> {
    parse_value(config).map(|parsed| parsed.servers).map_err(|error| error.message)
}

/// Reads the `mcpServers` object and the `servers` array of a config. One bad entry spares the rest.
pub fn parse_value(config: &Value) -> Result<Parsed, Diagnosis> {
    let mut parsed = Parsed::default();
    let mut by_name = IndexMap::new();
    let mut repeated_names = Vec::new();
    for PlacedEntry { name, entry, path } in entries_of(config)? {
        let Some(name) = name else {
            let reason = "each server in `servers` needs a `name`".into();
            parsed.rejected.push(Rejected { name: format!("servers[{}]", path[1]), reason });
            continue;
        };
        if by_name.insert(name, entry).is_some() {
            repeated_names.push(name);
        }
    }
    for (name, entry) in by_name {
        match read_entry(name, entry) {
            Ok((server, warnings)) => {
                for message in warnings {
                    parsed.warnings.push(Warning { server: Some(name.to_owned()), message });
                }
                parsed.servers.push(server);
            }
            Err(rejected) => parsed.rejected.push(rejected),
        }
    }
    for name in repeated_names {
        parsed.reject(name, DEFINED_TWICE.into());
    }
    // A rule such as `disabled_tools` that stands outside the entries could be meant for any server, so all are
    // rejected.
    if let Some(reason) = stray_rule(config) {
        parsed.warnings.clear();
        for server in std::mem::take(&mut parsed.servers) {
            parsed.rejected.push(Rejected { name: server.name, reason: reason.clone() });
        }
    }
    Ok(parsed)
}

fn read_entry(name: &str, entry: &Value) -> Result<(MCPServerConfigV2, Vec<String>), Rejected> {
    check_name(name)?;
    let (server, warnings) = MCPServerConfigV2::from_entry(name, entry)?;
    server.check_encryption()?;
    Ok((server, warnings))
}

/// Reads a config in Patchbay's own format. Comments, trailing commas, a byte order mark and CRLF are allowed.
pub fn parse_text(text: &str) -> Result<Parsed, Diagnosis> {
    parse_document(&JsonDocument::parse(without_bom(text))?)
}

pub(crate) fn parse_document(json: &JsonDocument) -> Result<Parsed, Diagnosis> {
    let repeated = json.repeated_keys();
    check_repeated_keys(&repeated)?;
    let mut parsed = parse_value(&json.value_with_typed_numbers())?;
    for path in &repeated {
        let server = server_at(json, path);
        match (server, path.as_slice()) {
            (Some(name), [_, _]) => parsed.reject(name, DEFINED_TWICE.into()),
            (Some(name), [_, _, key]) if is_rule_key(key) => {
                parsed.reject(name, format!("`{key}` is given more than once: join them into one"));
            }
            _ => parsed.warnings.push(Warning {
                server: server.map(str::to_owned),
                message: format!("`{}` is given more than once, and the last one is used", path.join(".")),
            }),
        }
    }
    Ok(parsed)
}

/// The name of the server in whose entry a path lies.
fn server_at<'a>(json: &'a JsonDocument, path: &'a [String]) -> Option<&'a str> {
    match path {
        [container, name, ..] if container == "mcpServers" => Some(name),
        [container, index, ..] if container == "servers" => json.get(&[container, index, "name"])?.as_str(),
        _ => None,
    }
}

/// Fails if a repeated key hides servers, profiles or settings. No single entry can be rejected for that.
pub(crate) fn check_repeated_keys(repeated: &[Vec<String>]) -> Result<(), Diagnosis> {
    for (index, path) in repeated.iter().enumerate() {
        let hides_rules = match path[0].as_str() {
            "mcpServers" | "servers" => path.len() == 1,
            "profiles" | "settings" => true,
            _ => false,
        };
        // The search for repeated keys stops at `MAX_REPEATED_KEYS`, so a list that long may lack one that hides rules.
        if hides_rules || index + 1 >= MAX_REPEATED_KEYS {
            let message = format!("`{}` is given more than once", path.join("."));
            return Err(Diagnosis::new(Code::Unreadable, message).hint("join them into one"));
        }
    }
    Ok(())
}

/// One entry of either container.
pub(crate) struct PlacedEntry<'a> {
    name: Option<&'a str>,
    entry: &'a Value,
    /// The container, and the entry's key or index in it.
    path: [String; 2],
}

/// Fails if there is no container, or if there are too many entries.
pub(crate) fn entries_of(config: &Value) -> Result<Vec<PlacedEntry<'_>>, Diagnosis> {
    let object = config["mcpServers"].as_object();
    let list = config["servers"].as_array();
    if object.is_none() && list.is_none() {
        return Err(missing_container(config));
    }
    check_count(count_entries(config))?;
    let mut entries = Vec::new();
    for (name, entry) in object.into_iter().flatten() {
        entries.push(PlacedEntry { name: Some(name), entry, path: ["mcpServers".into(), name.clone()] });
    }
    for (index, entry) in list.into_iter().flatten().enumerate() {
        entries.push(PlacedEntry { name: entry["name"].as_str(), entry, path: ["servers".into(), index.to_string()] });
    }
    Ok(entries)
}

fn missing_container(config: &Value) -> Diagnosis {
    let error = Diagnosis::new(Code::Unreadable, "missing mcpServers object or servers array");
    if let Some(other) = config.get("mcpServers") {
        error.hint(format!("`mcpServers` is {} here", kind_of(other)))
    } else if config["servers"].is_object() {
        error
            .hint("this looks like VS Code's format, which `patchbay import` reads")
            .window_hint("this looks like VS Code's format, which Import reads")
    } else {
        error.hint(r#"a config looks like {"mcpServers": {"NAME": {"command": "…"}}}"#)
    }
}

/// The paths of the entries called `name`, found without listing the others.
pub(crate) fn paths_of(config: &Value, name: &str) -> Vec<[String; 2]> {
    let mut paths = Vec::new();
    if config["mcpServers"].get(name).is_some() {
        paths.push(["mcpServers".into(), name.into()]);
    }
    for (index, entry) in config["servers"].as_array().into_iter().flatten().enumerate() {
        if entry["name"] == name {
            paths.push(["servers".into(), index.to_string()]);
        }
    }
    paths
}

pub(crate) fn count_entries(config: &Value) -> usize {
    config["mcpServers"].as_object().map_or(0, serde_json::Map::len) + config["servers"].as_array().map_or(0, Vec::len)
}

pub(crate) fn check_count(count: usize) -> Result<(), Diagnosis> {
    if count <= MAX_SERVERS {
        return Ok(());
    }
    Err(Diagnosis::new(Code::TooLarge, format!("{count} servers are more than the limit of {MAX_SERVERS}")))
}

pub(crate) fn check_name(name: &str) -> Result<(), Rejected> {
    let reason = if name.trim().is_empty() {
        "a server needs a name".into()
    } else if name.contains(char::is_control) {
        "its name has a control character".into()
    } else if name.chars().count() > MAX_NAME_CHARS {
        format!("its name is longer than {MAX_NAME_CHARS} characters")
    } else {
        return Ok(());
    };
    Err(Rejected { name: name.to_owned(), reason })
}
