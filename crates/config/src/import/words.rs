//! Small functions on the words of a command line, which the readers of pasted commands and entries share.

use serde_json::{Map, Value, json};

use crate::MCPServerConfigV2;
use crate::quoting::Shell;

/// The command and the arguments of a local server. A remote server has none.
pub(super) fn command_words(server: &MCPServerConfigV2) -> Vec<&str> {
    let Some(stdio) = server.transport.stdio() else { return Vec::new() };
    let mut words = vec![stdio.command.as_str()];
    words.extend(stdio.args.iter().map(String::as_str));
    words
}

/// The entry for a command line that has been split into words.
pub(super) fn command_entry(command: &str, args: &[&str], env: Map<String, Value>) -> Value {
    // A `command` with no `args` is split at its spaces when it is read.
    let command = if args.is_empty() && command.contains(' ') { Shell::Entry.quote(command) } else { command.into() };
    json!({ "command": command, "args": args, "env": env })
}

/// A program's name without its folder and its extension.
pub fn program_name(path: &str) -> &str {
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file_name.split('.').next().unwrap_or(file_name)
}

/// Reads a word of the form `NAME=value` as a member of an entry's `env`.
pub fn variable_assignment(word: &str) -> Option<(String, Value)> {
    let (name, value) = word.split_once('=')?;
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return None;
    }
    Some((name.to_owned(), json!(value)))
}

pub(super) fn is_url(word: &str) -> bool {
    ["http://", "https://", "ws://", "wss://"].iter().any(|scheme| word.starts_with(scheme))
}
