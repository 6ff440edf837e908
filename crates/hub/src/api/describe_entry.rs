//! Tells the settings form how an entry would be read while it is still being typed, so that the form holds no rule.

use std::sync::Arc;

use patchbay_config::{
    CommandLine, TypedCommand, has_authorization_header, is_file_at_full_path, is_remote_entry, may_be_unencrypted,
    parse_json,
};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::entries::saved_server;
use super::{Effect, Request};
use crate::hub::Hub;

/// How an entry would be read.
#[derive(Serialize, Deserialize, TS)]
pub struct EntryFacts {
    pub is_remote: bool,
    /// Whether its address is, or may turn out to be, a public `http://` or `ws://` one.
    pub may_be_unencrypted: bool,
    /// Whether a header is sent in place of its `auth_token`.
    pub has_authorization_header: bool,
    /// The parts of its `command`, if that is more than a program's name.
    pub command_line: Option<CommandLine>,
    /// Why its `command` cannot be read.
    pub command_problem: Option<String>,
}

/// Reads an entry that may be incomplete. It saves nothing.
#[derive(Serialize, Deserialize, TS)]
pub struct DescribeEntry {
    /// JSON that may have comments.
    pub entry: String,
    /// The name that the server is saved under, if it is being edited.
    pub replacing: Option<String>,
}

impl Request for DescribeEntry {
    const METHOD: &str = "describe_entry";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = EntryFacts;

    async fn run(self, hub: &Arc<Hub>) -> Result<EntryFacts, Diagnosis> {
        let file = hub.file.clone();
        blocking(move || {
            let entry = parse_json(&self.entry)?;
            let is_remote = is_remote_entry(&entry);
            let command = if is_remote { "" } else { entry["command"].as_str().unwrap_or_default() };
            let is_saved_as_line = || {
                let name = self.replacing.as_deref()?;
                let document = file.document().ok()?;
                let saved = document.entry(name)?;
                let has_words = !saved_server(&document, name)?.transport.stdio()?.args.is_empty();
                Some(saved["command"] == command && !has_args(saved) && has_words)
            };
            let typed = TypedCommand {
                text: command,
                has_args: has_args(&entry),
                // Most commands are one word, and the file is not read for those.
                is_saved_as_line: command.contains(' ') && is_saved_as_line() == Some(true),
                is_file: &is_file_at_full_path,
            };
            let (command_line, command_problem) = match typed.read() {
                Ok(line) => (line, None),
                Err(problem) => (None, Some(problem)),
            };
            let may_be_unencrypted = entry["url"].as_str().is_some_and(may_be_unencrypted);
            let has_authorization_header =
                entry["headers"].as_object().is_some_and(|headers| has_authorization_header(headers.keys()));
            Ok(EntryFacts { is_remote, may_be_unencrypted, has_authorization_header, command_line, command_problem })
        })
        .await
    }
}

fn has_args(entry: &Value) -> bool {
    entry["args"].as_array().is_some_and(|args| !args.is_empty())
}
