//! What people copy from a README: a fenced block, a fragment, a URL, a command line, an `mcp add` line.

use serde_json::{Map, Value, json};

use super::syntax::{Syntax, Tree};
use crate::{Code, Diagnosis, parse_json, split_command_line};

const RUNNERS: &[&str] = &[
    "npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "node", "deno", "uv", "uvx", "pipx", "python", "python3",
    "py", "docker", "podman", "java", "dotnet", "dnx", "go", "cargo", "ruby", "php", "cmd", "wsl", "sh", "bash", "env",
    "ssh",
];

/// The contents of the fenced code blocks in `text`.
pub(super) fn fenced_blocks(text: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut open: Option<String> = None;
    for line in text.lines() {
        match (line.trim_start().starts_with("```"), &mut open) {
            (true, None) => open = Some(String::new()),
            (true, Some(_)) => blocks.extend(open.take()),
            (false, Some(block)) => block.extend([line, "\n"]),
            (false, None) => {}
        }
    }
    blocks.extend(open);
    blocks
}

/// Undoes what word processors and web pages do to code.
pub(super) fn straightened(text: &str) -> String {
    let plain = |c| match c {
        '“' | '”' | '„' | '″' => Some('"'),
        '‘' | '’' => Some('\''),
        '\u{a0}' | '\u{202f}' => Some(' '),
        '\u{200b}' | '\u{feff}' => None,
        other => Some(other),
    };
    text.chars().filter_map(plain).collect()
}

/// JSON that may lack its outer braces, or end in a comma.
pub(super) fn json_fragment(text: &str) -> Result<Tree, Diagnosis> {
    let text = text.trim_end().trim_end_matches(',');
    Syntax::Json.tree(text).or_else(|error| {
        let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
        if !first.is_some_and(|line| line.starts_with('"')) {
            return Err(error);
        }
        // The brace takes the place of a leading space where there is one, so that columns stay true.
        Syntax::Json.tree(&format!("{{{}\n}}", text.strip_prefix(' ').unwrap_or(text)))
    })
}

fn logical_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut continues = false;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let body = line.strip_suffix(['\\', '^', '`']).filter(|body| body.ends_with(' '));
        match lines.last_mut().filter(|_| continues) {
            Some(last) => last.extend([" ", body.unwrap_or(line)]),
            None => lines.push(body.unwrap_or(line).trim_start_matches("$ ").trim_matches('`').to_owned()),
        }
        continues = body.is_some()
            || lines.last().is_some_and(|last| last.len() < 65_536 && split_command_line(last).is_none());
    }
    lines
}

/// Reads lines that are each a URL or a command, as a list of entries. `None` if `text` is something else.
pub(super) fn command_lines(text: &str, warnings: &mut Vec<String>) -> Option<Result<Value, Diagnosis>> {
    let lines: Vec<_> = logical_lines(text).iter().map(|line| split_command_line(line)).collect::<Option<_>>()?;
    let entries: Vec<_> = lines.iter().map(|words| entry(words, warnings)).collect::<Option<_>>()?;
    (!entries.is_empty()).then(|| entries.into_iter().collect())
}

fn entry(words: &[String], warnings: &mut Vec<String>) -> Option<Result<Value, Diagnosis>> {
    match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [url] if is_url(url) => Some(Ok(json!({ "url": url }))),
        [_, "mcp", "add", rest @ ..] => Some(added(rest, warnings)),
        [_, "mcp", "add-json", rest @ ..] => {
            let at = rest.iter().position(|word| word.trim_start().starts_with('{'))?;
            let name =
                rest[..at].iter().rfind(|word| !word.starts_with('-') && !["user", "project", "local"].contains(word));
            Some(parse_json(rest[at]).map(|mut entry| {
                entry["name"] = json!(name);
                entry
            }))
        }
        [_, "--add-mcp", entry] => Some(parse_json(entry)),
        words => {
            let start = words.iter().position(|word| assignment(word).is_none())?;
            let env: Map<_, _> = words[..start].iter().filter_map(|word| assignment(word)).collect();
            let (command, args) = (words[start], &words[start + 1..]);
            let is_name = command.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            let is_path =
                command.starts_with(['/', '.', '~']) && !command.starts_with("//") && !command.starts_with("/*")
                    || command.get(1..3).is_some_and(|drive| drive == ":\\" || drive == ":/");
            let is_program = RUNNERS.contains(&command)
                || command.contains("mcp")
                || args.iter().any(|arg| arg.starts_with("--") || ["mcp", "serve", "stdio"].contains(arg));
            let is_command = is_path || is_name && is_program && args.first() != Some(&"=");
            is_command.then(|| Ok(launching(command, args, env)))
        }
    }
}

/// The words after `claude mcp add`, and the like in Codex and Gemini CLI.
fn added(words: &[&str], warnings: &mut Vec<String>) -> Result<Value, Diagnosis> {
    let unreadable = |message: String| Diagnosis::new(Code::Unreadable, message);
    let (mut env, mut headers, mut fields) = (Map::new(), Map::new(), Map::new());
    let mut positional: Vec<&str> = Vec::new();
    let mut words = words.iter().copied().peekable();
    let has_separator = words.clone().any(|word| word == "--");
    while let Some(word) = words.next() {
        if word == "--" {
            positional.extend(words.by_ref());
            break;
        }
        let is_for_server = !has_separator && positional.get(1).is_some_and(|target| !is_url(target));
        if !word.starts_with('-') || is_for_server {
            positional.push(word);
            continue;
        }
        let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        if matches!(option, "--trust" | "--client-secret") {
            warnings.push(format!("`{option}` was left out"));
            continue;
        }
        let value = attached.or_else(|| words.next()).ok_or_else(|| unreadable(format!("`{option}` has no value")))?;
        let number = || value.parse().map_or(json!(value), |number: u64| json!(number));
        let mut set = |key: &str, value: Value| drop(fields.insert(key.to_owned(), value));
        match option {
            "-t" | "--transport" => set("type", json!(value)),
            "--url" => set("url", json!(value)),
            "--timeout" => set("timeout", number()),
            "--description" => set("description", json!(value)),
            "--bearer-token-env-var" => set("bearer_token_env_var", json!(value)),
            "--include-tools" => set("enabled_tools", value.split(',').collect()),
            "--exclude-tools" => set("disabled_tools", value.split(',').collect()),
            "--client-id" => fields.entry("oauth").or_insert(json!({}))["client_id"] = json!(value),
            "--callback-port" => fields.entry("oauth").or_insert(json!({}))["callback_port"] = number(),
            "-s" | "--scope" => {}
            "-e" | "--env" => {
                env.extend([assignment(value).ok_or_else(|| unreadable(format!("`{option}` takes NAME=value")))?]);
                env.extend(std::iter::from_fn(|| assignment(words.next_if(|word| assignment(word).is_some())?)));
            }
            "-H" | "--header" => {
                let (name, value) =
                    value.split_once(':').ok_or_else(|| unreadable(format!("`{option}` takes \"Name: value\"")))?;
                headers.insert(name.trim().to_owned(), json!(value.trim()));
            }
            _ => return Err(unreadable(format!("`{option}` is not an option of `mcp add` that Patchbay knows"))),
        }
    }
    let mut entry = match positional.as_slice() {
        [_, url] if is_url(url) => json!({ "url": url, "env": env }),
        [_, command, args @ ..] => launching(command, args, env),
        _ => json!({ "env": env }),
    };
    entry["name"] = json!(positional.first());
    if !headers.is_empty() {
        entry["headers"] = headers.into();
    }
    fields.into_iter().for_each(|(key, value)| entry[key] = value);
    Ok(entry)
}

fn launching(command: &str, args: &[&str], env: Map<String, Value>) -> Value {
    let command = if args.is_empty() && command.contains(' ') { crate::entry::quote(command) } else { command.into() };
    json!({ "command": command, "args": args, "env": env })
}

fn assignment(word: &str) -> Option<(String, Value)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), json!(value)))
}

pub(super) fn is_url(word: &str) -> bool {
    ["http://", "https://", "ws://", "wss://"].iter().any(|scheme| word.starts_with(scheme))
}
