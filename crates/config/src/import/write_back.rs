//! Writes a saved server back into a client's entry, in that client's format, for `unlink`. Only the values that differ
//! are touched.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::ClientKind;
use super::client::{CommandStyle, Quirk, TypeName};
use crate::built_ins::BuiltIn;
use crate::references::{Source, references, with_secrets};
use crate::{
    Addressing, AuthTokenType, MCPServerConfigV2, MCPTransportType, RemoteTransportConfig, StdioTransportConfig,
    secret_name,
};

const STDIO_KEYS: &[&str] = &["command", "args", "cwd", "env", "environment", "env_vars", "envFile"];
const URL_KEYS: &[&str] = &["httpUrl", "serverUrl", "url"];
const REMOTE_KEYS: &[&str] = &["headers", "http_headers", "env_http_headers", "bearer_token_env_var", "oauth", "auth"];

/// The job of changing a client's entry so that it launches what a saved server launches.
pub struct WriteBack<'a> {
    pub client: ClientKind,
    /// The entry as the client's file has it.
    pub written: &'a Value,
    /// What the entry launches now.
    pub before: &'a MCPServerConfigV2,
    /// What the entry is to launch.
    pub saved: &'a MCPServerConfigV2,
    /// The user's home folder, for `~`.
    pub home: &'a Path,
    /// Reads the secret store.
    pub secret: &'a dyn Fn(&str) -> Option<String>,
}

/// The outcome of a [`WriteBack`].
pub struct WrittenBack {
    /// The entry, with its secrets written out.
    pub entry: Value,
    /// The parts of the saved server that the client has no way to say. The entry has its old values for them.
    pub left_out: Vec<String>,
}

/// How one value differs between the entry and the saved server.
#[derive(PartialEq)]
enum Change {
    Same,
    Removed,
    /// The new value, in the client's format.
    To(String),
    /// The client has no way to say the new value.
    Unwritable,
}

impl Change {
    /// A key that the client does not read can be removed, and cannot be given a value.
    fn for_unsupported_key(self) -> Self {
        match self {
            Self::To(_) => Self::Unwritable,
            other => other,
        }
    }

    fn set_or_remove(value: Option<&str>) -> Self {
        match value {
            Some(value) => Self::To(value.to_owned()),
            None => Self::Removed,
        }
    }
}

impl WriteBack<'_> {
    pub fn run(&self) -> WrittenBack {
        let mut entry = self.written.clone();
        let mut left_out = Vec::new();
        // Cline's CLI keeps the command or the URL, and the keys that go with it, under `transport`.
        let launch_fields = if entry["transport"].is_object() { &mut entry["transport"] } else { &mut entry };
        if let Some(fields) = launch_fields.as_object_mut() {
            self.write_launch_fields(fields, &mut left_out);
        }
        // A switch between local and remote is written whole or not at all, since half of it would launch nothing.
        if self.switches_local_and_remote() && !left_out.is_empty() {
            entry = self.written.clone();
        }
        WrittenBack { entry, left_out }
    }

    fn switches_local_and_remote(&self) -> bool {
        self.before.transport.stdio().is_some() != self.saved.transport.stdio().is_some()
    }

    fn write_launch_fields(&self, fields: &mut Map<String, Value>, left_out: &mut Vec<String>) {
        if self.switches_local_and_remote() {
            for key in [STDIO_KEYS, URL_KEYS, REMOTE_KEYS].concat() {
                fields.shift_remove(key);
            }
        }
        let states_type = self.saved.transport.remote().is_none_or(|remote| remote.addressing != Addressing::Untyped);
        let changes_type = states_type && self.saved.transport_type() != self.before.transport_type();
        if self.switches_local_and_remote() || changes_type {
            self.write_type(fields, left_out);
        }
        if let Some(saved) = self.saved.transport.stdio() {
            let before = self.before.transport.stdio().cloned().unwrap_or_default();
            // Zed once nested these keys in `command`, with the program under `path`.
            match fields.get_mut("command").and_then(Value::as_object_mut) {
                Some(nested) => self.write_stdio(nested, "path", &before, saved, left_out),
                None => self.write_stdio(fields, "command", &before, saved, left_out),
            }
        } else if let Some(saved) = self.saved.transport.remote() {
            let before = self.before.transport.remote().cloned().unwrap_or_default();
            self.write_remote(fields, &before, saved, left_out);
        }
        let mut env_file = self.change(self.before.env_file.as_ref(), self.saved.env_file.as_ref());
        if !self.client.record().entry.takes_env_file {
            env_file = env_file.for_unsupported_key();
        }
        write_field(fields, "envFile", env_file, left_out);
    }

    fn write_type(&self, fields: &mut Map<String, Value>, left_out: &mut Vec<String>) {
        let types = &self.client.record().entry.types;
        let type_name = match self.saved.transport_type() {
            MCPTransportType::Stdio => types.stdio,
            MCPTransportType::Http => types.http,
            MCPTransportType::Sse => types.sse,
            MCPTransportType::Websocket => types.websocket,
        };
        match type_name {
            TypeName::Named(name) => {
                fields.insert("type".into(), json!(name));
            }
            TypeName::Implied => {
                fields.shift_remove("type");
            }
            TypeName::Unsupported => {
                left_out.push("transport".to_owned());
                return;
            }
        }
        fields.shift_remove("transportType");
        // Gemini CLI takes an `httpUrl` for Streamable HTTP, whatever the type says.
        if let Some(url) = fields.shift_remove("httpUrl") {
            fields.insert("url".into(), url);
        }
    }

    fn write_stdio(
        &self,
        fields: &mut Map<String, Value>,
        command_key: &str,
        before: &StdioTransportConfig,
        saved: &StdioTransportConfig,
        left_out: &mut Vec<String>,
    ) {
        if before.command != saved.command || before.args != saved.args {
            match self.command_line(saved, self.saved) {
                Some(words) if Some(&words) == self.command_line(before, self.before).as_ref() => {}
                Some(words) => self.write_command_line(fields, command_key, &words),
                None => left_out.push("command line".to_owned()),
            }
        }

        let mut cwd = self.change(before.cwd.as_ref(), saved.cwd.as_ref());
        if !self.client.record().entry.takes_cwd && !fields.contains_key("cwd") {
            cwd = cwd.for_unsupported_key();
        }
        write_field(fields, "cwd", cwd, left_out);

        self.write_variables(fields, &all_variables(before), &all_variables(saved), left_out);
    }

    fn write_command_line(&self, fields: &mut Map<String, Value>, command_key: &str, words: &[String]) {
        if self.client.record().entry.command == CommandStyle::LocalList {
            fields.insert("command".into(), json!(words));
        } else {
            fields.insert(command_key.into(), json!(words[0]));
            fields.insert("args".into(), json!(words[1..]));
        }
    }

    fn write_variables(
        &self,
        fields: &mut Map<String, Value>,
        before: &IndexMap<String, String>,
        saved: &IndexMap<String, String>,
        left_out: &mut Vec<String>,
    ) {
        for name in names_in_either(before, saved) {
            let mut change = self.change(before.get(name), saved.get(name));
            if self.client.passes_only_named_variables() && change != Change::Same {
                // Such a client has no references, but `NAME=${NAME}` can be said by listing the name in `env_vars`.
                let is_passed_on = saved.get(name).is_some_and(|value| sole_variable(value) == Some(name));
                if is_passed_on {
                    change = Change::Removed;
                }
                if change != Change::Unwritable {
                    set_listed(fields, "env_vars", name, is_passed_on);
                }
            }
            write_member(fields, self.client.record().entry.env_key, name, change, left_out);
        }
    }

    fn write_remote(
        &self,
        fields: &mut Map<String, Value>,
        before: &RemoteTransportConfig,
        saved: &RemoteTransportConfig,
        left_out: &mut Vec<String>,
    ) {
        let key_in_use = URL_KEYS.iter().copied().find(|key| fields.contains_key(*key));
        let url_key = key_in_use.unwrap_or(self.client.record().entry.url_key);
        write_field(fields, url_key, self.change(Some(&before.url), Some(&saved.url)), left_out);

        let before = self.all_headers(before).unwrap_or_default();
        let Some(saved) = self.all_headers(saved) else { return left_out.push("`headers`".to_owned()) };
        for name in names_in_either(&before, &saved) {
            let change = self.change(before.get(name), saved.get(name));
            if self.client.has(Quirk::HeadersInThreeKeys) {
                write_codex_header(fields, name, saved.get(name), change, left_out);
            } else {
                write_member(fields, "headers", name, change, left_out);
            }
        }
    }

    /// An entry's `headers`, with those that its `env_headers` and its token stand for.
    ///
    /// Gives `None` for a `basic` token that is known only at a launch, since no client would encode that.
    fn all_headers(&self, remote: &RemoteTransportConfig) -> Option<IndexMap<String, String>> {
        let mut headers = remote.headers.clone();
        for (header, variable) in &remote.env_headers {
            headers.insert(header.clone(), format!("${{{variable}}}"));
        }
        let has_authorization = crate::has_authorization_header(headers.keys());
        if !has_authorization && let Some(token) = &remote.auth_token {
            let spelt_out = with_secrets(token, self.secret);
            let is_known = references(&spelt_out, self.saved.bare_variables).is_empty();
            if !is_known && remote.auth_token_type == AuthTokenType::Basic {
                return None;
            }
            if let Some(value) = remote.auth_token_type.header_value(if is_known { &spelt_out } else { token }) {
                headers.insert("Authorization".to_owned(), value);
            }
        }
        Some(headers)
    }

    fn command_line(&self, stdio: &StdioTransportConfig, server: &MCPServerConfigV2) -> Option<Vec<String>> {
        std::iter::once(&stdio.command).chain(&stdio.args).map(|word| self.in_client_format(word, server)).collect()
    }

    fn change(&self, before: Option<&String>, saved: Option<&String>) -> Change {
        if before == saved {
            return Change::Same;
        }
        let Some(saved) = saved else { return Change::Removed };
        let Some(text) = self.in_client_format(saved, self.saved) else { return Change::Unwritable };
        let text_before = before.and_then(|before| self.in_client_format(before, self.before));
        if text_before.as_ref() == Some(&text) { Change::Same } else { Change::To(text) }
    }

    /// One value of `server`, with its secrets written out and its variables as the client writes them. Gives `None`
    /// if the client has no way to say one of its references.
    fn in_client_format(&self, text: &str, server: &MCPServerConfigV2) -> Option<String> {
        let mut result = String::new();
        let mut copied_up_to = 0;
        if text.starts_with("~/") {
            result += &self.home.to_string_lossy();
            copied_up_to = 1;
        }
        for reference in references(text, server.bare_variables) {
            let as_saved = &text[reference.span.clone()];
            result += &text[copied_up_to..reference.span.start];
            result += &self.reference_in_client_format(reference.source, reference.default, as_saved, server)?;
            copied_up_to = reference.span.end;
        }
        Some(result + &text[copied_up_to..])
    }

    fn reference_in_client_format(
        &self,
        source: Source,
        default: Option<&str>,
        as_saved: &str,
        server: &MCPServerConfigV2,
    ) -> Option<String> {
        let rules = &self.client.record().variables;
        match source {
            Source::Escape => Some("${".to_owned()),
            Source::Secret(name) => (self.secret)(name),
            Source::Input(name) => {
                self.if_already_in_entry(as_saved).or_else(|| (self.secret)(&secret_name(&server.name, name)))
            }
            Source::File(path) if self.client.has(Quirk::FileReferences) => Some(format!("{{file:{path}}}")),
            Source::File(_) => self.if_already_in_entry(as_saved),
            Source::Variable(name) if BuiltIn::named(name).is_some() => {
                if rules.takes_built_ins {
                    Some(as_saved.to_owned())
                } else {
                    self.if_already_in_entry(as_saved)
                }
            }
            Source::Variable(name) => match default {
                Some(default) if rules.takes_defaults => Some(format!("${{{name}:-{default}}}")),
                Some(_) => self.if_already_in_entry(as_saved),
                None => self.client.variable_reference(name).or_else(|| self.if_already_in_entry(as_saved)),
            },
        }
    }

    /// A reference that the user wrote in the client's entry can be written there again, whatever the client is.
    fn if_already_in_entry(&self, reference: &str) -> Option<String> {
        if self.written.to_string().contains(reference) { Some(reference.to_owned()) } else { None }
    }
}

/// An entry's `env`, and its `env_vars` as references.
fn all_variables(stdio: &StdioTransportConfig) -> IndexMap<String, String> {
    let passed_on = stdio.env_vars.iter().map(|name| (name.clone(), format!("${{{name}}}")));
    passed_on.chain(stdio.env.clone()).collect()
}

fn names_in_either<'a>(one: &'a IndexMap<String, String>, other: &'a IndexMap<String, String>) -> Vec<&'a str> {
    one.keys().chain(other.keys().filter(|name| !one.contains_key(*name))).map(String::as_str).collect()
}

/// The name of the variable that `text` consists of, if it does.
fn sole_variable(text: &str) -> Option<&str> {
    let reference = references(text, false).pop()?;
    let is_whole = reference.span == (0..text.len()) && reference.default.is_none();
    match reference.source {
        Source::Variable(name) if is_whole => Some(name),
        _ => None,
    }
}

/// Writes one header for Codex, which has no references. A plain value goes in `http_headers`, a variable in
/// `env_http_headers`, and a bearer token's variable in `bearer_token_env_var`.
fn write_codex_header(
    fields: &mut Map<String, Value>,
    name: &str,
    saved: Option<&String>,
    change: Change,
    left_out: &mut Vec<String>,
) {
    if change == Change::Same {
        return;
    }
    let is_authorization = name == "Authorization";
    let header_variable = saved.and_then(|value| sole_variable(value));
    let token = if is_authorization { saved.and_then(|value| value.strip_prefix("Bearer ")) } else { None };
    let token_variable = token.and_then(sole_variable);
    let literal = if header_variable.is_some() || token_variable.is_some() { Change::Removed } else { change };
    if literal == Change::Unwritable {
        left_out.push(format!("`{name}`"));
        return;
    }
    write_member(fields, "http_headers", name, literal, left_out);
    write_member(fields, "env_http_headers", name, Change::set_or_remove(header_variable), left_out);
    if is_authorization {
        write_field(fields, "bearer_token_env_var", Change::set_or_remove(token_variable), left_out);
    }
}

fn write_field(fields: &mut Map<String, Value>, key: &str, change: Change, left_out: &mut Vec<String>) {
    match change {
        Change::Same => {}
        Change::Removed => {
            fields.shift_remove(key);
        }
        Change::To(text) => {
            fields.insert(key.to_owned(), json!(text));
        }
        Change::Unwritable => left_out.push(format!("`{key}`")),
    }
}

/// Changes one member of the object under `key`. The object is added if it is needed, and removed if it is empty.
fn write_member(fields: &mut Map<String, Value>, key: &str, name: &str, change: Change, left_out: &mut Vec<String>) {
    if change == Change::Same {
        return;
    }
    let mut members = fields.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
    write_field(&mut members, name, change, left_out);
    if members.is_empty() {
        fields.shift_remove(key);
    } else {
        fields.insert(key.to_owned(), members.into());
    }
}

/// Adds `name` to the list under `key`, or removes it. An item is a name, or an object that has a `name`.
fn set_listed(fields: &mut Map<String, Value>, key: &str, name: &str, is_listed: bool) {
    let mut names = fields.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
    names.retain(|listed| listed != name && listed["name"] != name);
    if is_listed {
        names.push(json!(name));
    }
    if names.is_empty() {
        fields.shift_remove(key);
    } else {
        fields.insert(key.to_owned(), names.into());
    }
}
