//! Reading a line of `claude mcp add`, and the like in Codex and Gemini CLI.

use std::iter::Peekable;

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Map, Value, json};

use super::words::{command_entry, is_url, program_name, variable_assignment};
use crate::{parse_json, split_command_line};

const SCOPES: &[&str] = &["user", "project", "local"];

/// The options that Gemini CLI, and Qwen Code after it, take for themselves wherever they stand.
const GEMINI_OPTIONS: &[&str] = &["--include-tools", "--exclude-tools", "--timeout", "--trust", "--description"];

/// Reads the words after `mcp add`: a name, then a URL or a command line, with options anywhere among them.
pub(super) fn read(client: &str, words: &[&str], warnings: &mut Vec<String>) -> Result<Value, Diagnosis> {
    let has_separator = words.contains(&"--");
    let mut options = Options::default();
    let mut positional: Vec<&str> = Vec::new();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            positional.extend(words.by_ref());
            break;
        }
        let command = positional.get(1).filter(|target| !has_separator && !options.is_address(target));
        let is_for_server = command.is_some_and(|command| !is_for_client(client, command, word, words.peek().copied()));
        if !word.starts_with('-') || is_for_server {
            positional.push(word);
            continue;
        }
        let (option, attached_value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (word, None),
        };
        if matches!(option, "--trust" | "--client-secret") {
            warnings.push(format!("`{option}` was left out"));
            continue;
        }
        let Some(value) = attached_value.or_else(|| words.next()) else {
            return Err(unreadable(format!("`{option}` has no value")));
        };
        options.read(option, value, &mut words)?;
        // A list of tools goes on to the next option, unless the server's name and command are still to come.
        if matches!(option, "--include-tools" | "--exclude-tools") && positional.len() >= 2 {
            while let Some(tools) = words.next_if(|word| !word.starts_with('-')) {
                options.read(option, tools, &mut words)?;
            }
        }
    }
    options.into_entry(&positional)
}

/// In a line with no `--`, what follows the server's command is for that command. But clients other than Codex pick
/// out their own scope and variables there, and Gemini CLI its other options too.
fn is_for_client(client: &str, command: &str, option: &str, value: Option<&str>) -> bool {
    let has_its_arguments = words_of_quoted_command(command).len() > 1;
    if has_its_arguments {
        return true;
    }
    let (option, value) = option.split_once('=').map_or((option, value), |(option, value)| (option, Some(value)));
    if (client.contains("gemini") || client.contains("qwen")) && GEMINI_OPTIONS.contains(&option) {
        return true;
    }
    let Some(value) = value.filter(|_| client != "codex") else { return false };
    match option {
        "-s" | "--scope" => SCOPES.contains(&value),
        "-e" | "--env" => {
            variable_assignment(value).is_some() && !["docker", "podman"].contains(&program_name(command))
        }
        _ => false,
    }
}

/// Reads the words after `mcp add-json`.
pub(super) fn read_json(words: &[&str]) -> Result<Value, Diagnosis> {
    let Some(json_index) = words.iter().position(|word| word.trim_start().starts_with('{')) else {
        return Err(unreadable("`mcp add-json` has no JSON object: paste the server's JSON itself".into()));
    };
    let name = words[..json_index].iter().rfind(|word| !word.starts_with('-') && !SCOPES.contains(word));
    let mut entry = parse_json(words[json_index])
        .map_err(|error| Diagnosis { message: format!("in its JSON, {}", error.message), ..error })?;
    entry["name"] = json!(name);
    Ok(entry)
}

#[derive(Default)]
struct Options {
    env: Map<String, Value>,
    headers: Map<String, Value>,
    /// The other keys of the entry.
    fields: Map<String, Value>,
}

impl Options {
    /// `--env` and `--header` take any further values from the `following` words.
    fn read<'a>(
        &mut self,
        option: &str,
        value: &str,
        following: &mut Peekable<impl Iterator<Item = &'a str>>,
    ) -> Result<(), Diagnosis> {
        match option {
            "-t" | "--transport" | "--type" => self.set("type", json!(value)),
            "--url" => self.set("url", json!(value)),
            // Only Gemini CLI has this option, in milliseconds.
            "--timeout" => match value.parse::<u64>() {
                Ok(millis) => self.set("call_timeout_s", json!(millis as f64 / 1000.0)),
                Err(_) => self.set("call_timeout_s", json!(value)),
            },
            "--description" => self.set("description", json!(value)),
            "--bearer-token-env-var" => self.set("bearer_token_env_var", json!(value)),
            "--include-tools" => self.add_tools("enabled_tools", value),
            "--exclude-tools" => self.add_tools("disabled_tools", value),
            "--client-id" => self.set_oauth("client_id", json!(value)),
            "--callback-port" => match value.parse::<u64>() {
                Ok(port) => self.set_oauth("callback_port", json!(port)),
                Err(_) => self.set_oauth("callback_port", json!(value)),
            },
            "-s" | "--scope" => {}
            "-e" | "--env" => {
                self.add_variable(option, value)?;
                while let Some(word) = following.next_if(|word| variable_assignment(word).is_some()) {
                    self.add_variable(option, word)?;
                }
            }
            "-H" | "--header" => {
                self.add_header(option, value)?;
                while let Some(word) = following.next_if(|word| word.contains(": ")) {
                    self.add_header(option, word)?;
                }
            }
            _ => return Err(unreadable(format!("`{option}` is not an option of `mcp add` that Patchbay knows"))),
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: Value) {
        self.fields.insert(key.to_owned(), value);
    }

    fn add_tools(&mut self, key: &str, list: &str) {
        if let Value::Array(tools) = self.fields.entry(key).or_insert(json!([])) {
            tools.extend(list.split(',').map(str::trim).filter(|tool| !tool.is_empty()).map(Value::from));
        }
    }

    fn set_oauth(&mut self, key: &str, value: Value) {
        let oauth = self.fields.entry("oauth").or_insert(json!({}));
        oauth[key] = value;
    }

    fn add_variable(&mut self, option: &str, word: &str) -> Result<(), Diagnosis> {
        let Some((name, value)) = variable_assignment(word) else {
            return Err(unreadable(format!("`{option}` takes NAME=value")));
        };
        self.env.insert(name, value);
        Ok(())
    }

    fn add_header(&mut self, option: &str, word: &str) -> Result<(), Diagnosis> {
        let Some((name, value)) = word.split_once(':') else {
            return Err(unreadable(format!("`{option}` takes \"Name: value\"")));
        };
        self.headers.insert(name.trim().to_owned(), json!(value.trim()));
        Ok(())
    }

    /// Whether the word after the server's name is its address, which may be a variable or a placeholder.
    fn is_address(&self, target: &str) -> bool {
        is_url(target) || self.fields.get("type").is_some_and(|kind| kind != "stdio")
    }

    fn into_entry(self, positional: &[&str]) -> Result<Value, Diagnosis> {
        let (name, target) = match positional {
            [name, target @ ..] if !is_url(name) => (Some(*name), target),
            _ => (None, positional),
        };
        let mut entry = match target {
            [] => json!({ "env": self.env }),
            [url] if self.is_address(url) => json!({ "url": url, "env": self.env }),
            [url, ..] if is_url(url) => return Err(unreadable("there are words after the server's URL".into())),
            [option, ..] if option.starts_with('-') => {
                return Err(unreadable("`mcp add` needs the server's name before its command".into()));
            }
            [command, args @ ..] => {
                let words = words_of_quoted_command(command);
                let args: Vec<&str> = words[1..].iter().map(String::as_str).chain(args.iter().copied()).collect();
                command_entry(&words[0], &args, self.env)
            }
        };
        // With a name such as `<name>`, the user is asked for a real one.
        entry["name"] = json!(name.filter(|name| !name.starts_with('<')));
        if !self.headers.is_empty() {
            entry["headers"] = self.headers.into();
        }
        for (key, value) in self.fields {
            entry[key] = value;
        }
        Ok(entry)
    }
}

/// Some clients take a whole command line in one pair of quotes. A path with spaces stays one word.
fn words_of_quoted_command(command: &str) -> Vec<String> {
    match split_command_line(command) {
        Some(words) if words.len() > 1 && !words[0].contains(['/', '\\', '$']) => words,
        _ => vec![command.to_owned()],
    }
}

fn unreadable(message: String) -> Diagnosis {
    Diagnosis::new(Code::Unreadable, message)
}
