//! Brings an entry's keys to the native names and places, and finds out whether it launches anything.

use serde_json::{Value, json};

use super::Translation;
use crate::MCPTransportType;
use crate::import::client::Quirk;
use crate::import::other_programs;

/// Clients' keys that differ from the native ones only in name. No two clients use one of them for different things.
const SYNONYMS: &[(&str, &str)] = &[
    ("httpUrl", "url"),
    ("serverUrl", "url"),
    ("uri", "url"),
    ("cmd", "command"),
    ("envs", "env"),
    ("environment", "env"),
    ("http_headers", "headers"),
    ("env_http_headers", "env_headers"),
    ("bearer_token", "auth_token"),
    ("transportType", "type"),
    ("includeTools", "enabled_tools"),
    ("excludeTools", "disabled_tools"),
    ("startup_timeout_sec", "start_timeout_s"),
    ("tool_timeout_sec", "call_timeout_s"),
];

/// An empty value under one of these keys is an error or an empty list of tools. Under any other it means nothing.
const KEYS_KEPT_WHEN_EMPTY: &[&str] = &["command", "url", "enabled_tools", "enabledTools", "tools"];

const NEEDS_URL: &str = "a remote server needs an address (`url`)";

impl Translation {
    /// Lifts what Cline nests in `transport`, Zed and OpenCode in `command`, and Continue in `requestOptions`.
    pub(super) fn lift_nested_keys(&mut self) {
        let mut outer_keys = vec!["transport", "command", "requestOptions"];
        // Programs that pass an entry straight to the TypeScript SDK have the headers here.
        if self.client.is_none() {
            outer_keys.push("requestInit");
        }
        for outer_key in outer_keys {
            let Some(Value::Object(nested)) = self.fields.get(outer_key).cloned() else { continue };
            self.take(outer_key);
            for (key, value) in nested {
                self.set_if_absent(if key == "path" { "command" } else { &key }, value);
            }
        }
    }

    /// OpenCode writes the program and its arguments as one list.
    pub(super) fn split_command_list(&mut self) {
        let Some(Value::Array(words)) = self.fields.get("command").cloned() else { return };
        let Some((command, args)) = words.split_first() else { return };
        let mut args = args.to_vec();
        if let Some(Value::Array(more_args)) = self.take("args") {
            args.extend(more_args);
        }
        self.set("command", command.clone());
        self.set("args", args);
    }

    pub(super) fn rename_synonyms(&mut self) {
        // Gemini CLI prefers `httpUrl` to `url`.
        if self.has_key("httpUrl") {
            self.set("type", "http");
            let url = self.take("url");
            if url.is_some() {
                self.warn("`url` was left out in favour of `httpUrl`");
            }
        }
        // A known client ignores the keys of other programs.
        let of_other_programs = if self.client.is_none() { other_programs::SYNONYMS } else { &[] };
        for &(synonym, native_key) in SYNONYMS.iter().chain(of_other_programs) {
            // OpenCode's `environment` is an object of variables. Patchbay's own is a word, and keeps its name.
            if synonym == "environment" && self.fields.get(synonym).is_some_and(Value::is_string) {
                continue;
            }
            let Some(value) = self.take(synonym) else { continue };
            // Forms save an empty text for what was not filled in.
            if value == "" && self.has_key(native_key) {
                continue;
            }
            if self.fields.get(native_key).is_some_and(|kept| kept == "") {
                self.take(native_key);
            }
            if native_key == "enabled" && value == false {
                self.set("disabled", true);
            } else if self.fields.get(native_key).is_some_and(|kept| *kept != value) {
                self.warn(format!("`{synonym}` was left out in favour of `{native_key}`"));
            }
            self.set_if_absent(native_key, value);
        }
    }

    pub(super) fn remove_empty_values(&mut self) {
        self.fields.retain(|key, value| {
            let is_empty = *value == json!([]) || *value == json!({}) || *value == "";
            !is_empty || KEYS_KEPT_WHEN_EMPTY.contains(&key.as_str())
        });
    }

    pub(super) fn translate_type(&mut self) -> Result<(), String> {
        for key in ["type", "transport"] {
            match self.fields.get(key).and_then(Value::as_str) {
                Some("local" | "command") => self.set(key, "stdio"),
                Some("streamable" | "http-stream" | "httpStream" | "http-streamable") => self.set(key, "http"),
                Some("inMemory" | "inmemory") => {
                    return Err("it is built into the program that it comes from: there is nothing to launch".into());
                }
                Some("remote" | "url") => {
                    if !self.has_key("url") {
                        return Err(NEEDS_URL.into());
                    }
                    self.take(key);
                }
                Some(kind @ ("builtin" | "platform" | "frontend" | "inline_python")) => {
                    return Err(format!("it is a {kind} extension that runs inside Goose: there is nothing to launch"));
                }
                _ => {}
            }
        }
        let implies_a_transport = self.has_key("transport") || self.has_key("command");
        if self.has_quirk(Quirk::UntypedUrlIsSse) && self.has_key("url") && !implies_a_transport {
            self.set_if_absent("type", "sse");
        }
        Ok(())
    }

    /// Explains the kinds of entry that have no command or URL. Any other is left for the native reader to reject.
    pub(super) fn check_there_is_something_to_launch(&self) -> Result<(), String> {
        if self.has_key("url") {
            return Ok(());
        }
        let stated = self.fields.get("type").and_then(Value::as_str).and_then(MCPTransportType::named);
        // Only a legacy entry, which says `transport` and not `type`, has a default address.
        if stated.is_some_and(|kind| kind != MCPTransportType::Stdio) && !self.has_key("port") {
            return Err(NEEDS_URL.into());
        }
        if self.has_key("command") {
            return Ok(());
        }
        if self.has_quirk(Quirk::EntriesForExtensions) {
            return Err("it belongs to a Zed extension: there is nothing to launch".into());
        }
        if self.has_key("uses") {
            return Err("it refers to a block on Continue's website: there is nothing to launch".into());
        }
        if self.fields.len() == 1 && (self.has_key("enabled") || self.has_key("disabled")) {
            return Err("it only switches a server of another file on or off: there is nothing to launch".into());
        }
        Ok(())
    }
}
