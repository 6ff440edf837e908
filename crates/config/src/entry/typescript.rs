//! The table of keys as TypeScript, for `ui/src/api/generated.ts`.

use serde_json::json;

use super::key::{Change, Section};
use super::keys::ENTRY_KEYS;
use super::labels::LABELS;
use super::transport::TRANSPORT_NAMES;

/// Declares the type `ServerEntry`, and constants with what else the UI must know about keys and transports.
pub fn entry_typescript(config: &ts_rs::Config) -> String {
    let mut fields = String::new();
    let mut facts = String::new();
    for key in ENTRY_KEYS.iter() {
        let name = key.name;
        let typescript = (key.typescript)(config);
        fields += &format!("/** {} */\n{name}?: {typescript},\n", key.meaning);

        let other_spellings = json!(key.spellings()[1..]);
        let restarts = key.change != Change::Live;
        let default = &key.default;
        let meaning = json!(key.meaning);
        let (json_type, choices) = type_and_choices(&typescript);
        facts += &format!(
            "{name}: {{ default: {default}, otherSpellings: {other_spellings}, restarts: {restarts}, \
             type: {}, choices: {}, meaning: {meaning} }},\n",
            json!(json_type),
            json!(choices)
        );
    }

    let mut connection_keys = vec!["transport"];
    for key in ENTRY_KEYS.iter() {
        if matches!(key.section, Section::Local | Section::Remote) {
            connection_keys.push(key.name);
        }
    }
    let connection_keys = json!(connection_keys);
    let mut labels = String::new();
    for (key, label) in LABELS {
        labels += &format!("{key}: {},\n", json!(label));
    }
    let transport_names = json!(TRANSPORT_NAMES);
    format!(
        "/** A server's entry in servers.json, with its keys as Patchbay writes them. */\n\
         export type ServerEntry = {{\n{fields}}};\n\n\
         /** For each key: what holds without it, its other names, whether a change restarts the server, and what \
         an editor says of it. */\n\
         export const ENTRY_KEYS = {{\n{facts}}} as const;\n\n\
         /** What the form and Patchbay's messages call a key. */\n\
         export const ENTRY_LABELS = {{\n{labels}}} as const;\n\n\
         /** The keys that make an entry local or remote, and those that only one of the two kinds has. */\n\
         export const CONNECTION_KEYS: (keyof ServerEntry)[] = {connection_keys};\n\n\
         /** The transport that each name stands for. */\n\
         export const TRANSPORTS_BY_NAME = new Map<string, MCPTransportType>({transport_names});\n"
    )
}

/// The JSON Schema type of a key with that TypeScript type, if it has just one, and the words that it may be.
fn type_and_choices(typescript: &str) -> (Option<&str>, Vec<&str>) {
    let typescript = typescript.strip_suffix(" | null").unwrap_or(typescript);
    if typescript.starts_with('"') {
        return (Some("string"), typescript.split(" | ").map(|word| word.trim_matches('"')).collect());
    }
    let json_type = match typescript {
        "string" | "number" | "boolean" => Some(typescript),
        _ if typescript.starts_with("Array<") => Some("array"),
        _ if typescript.ends_with(['>', '}']) => Some("object"),
        _ => None,
    };
    (json_type, Vec::new())
}
