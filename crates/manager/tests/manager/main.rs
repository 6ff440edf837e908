//! `MCPServerManager` as a library, with the scripted server of the end-to-end tests.

mod library;
mod stored;

use patchbay_config::MCPServerConfigV2;
use serde_json::{Value, json};

fn scripted(flags: &[&str]) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/servers/scripted/main.mjs");
    json!({"command": "node", "args": ([&[script], flags].concat())})
}

fn definition(name: &str, entry: &Value) -> MCPServerConfigV2 {
    MCPServerConfigV2::from_entry(name, entry).unwrap().0
}
