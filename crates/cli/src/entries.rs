//! The commands that edit the saved servers: `add`, `remove`, `rename`, `enable` and `disable`.

use std::path::{Path, PathBuf};

use patchbay_config::{MCPServerConfigV2, quote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Request, requests};
use patchbay_process::program_outside_login_path;
use patchbay_storage::Home;
use serde_json::{Map, Value};

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::source::change_saved;

#[derive(clap::Args)]
#[command(
    override_usage = "patchbay add [OPTIONS] <NAME> <URL>\n       patchbay add [OPTIONS] <NAME> -- <COMMAND> [ARGS]..."
)]
pub struct Add {
    /// What to call the server
    name: String,
    /// Its URL; or, after `--`, its command and arguments
    #[arg(required = true, value_name = "URL|COMMAND")]
    target: Vec<String>,
    /// An environment variable for the command
    #[arg(short, long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for the URL
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Send its key even to a public http:// or ws:// address
    #[arg(long)]
    allow_unencrypted_credentials: bool,
    /// How to reach it, where the URL does not tell
    #[arg(short, long, value_parser = ["stdio", "http", "sse", "websocket"])]
    transport: Option<String>,
    /// The folder to run the command in [default: this one if it names a file here, or else your home]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Whether one copy runs for all clients, for each project, or for each connection
    #[arg(long, value_parser = ["shared", "project", "session"])]
    scope: Option<String>,
}

impl Add {
    pub async fn run(self, home: Home) -> Outcome {
        let mut entry = Value::from(self.entry()?);
        let folder = self.folder_of_relative_paths(&entry);
        if let Some(folder) = &folder {
            entry["cwd"] = folder.as_str().into();
        }
        let pinned = pin_program(&mut entry).await;
        edit(
            home,
            requests::SaveServer { name: self.name.clone(), entry: entry.to_string(), replacing: None, base: None },
        )
        .await?;
        if let Some(program) = pinned {
            output::note(format_args!("It will run {}, as this terminal would.", program.display()));
        }
        let place = folder.map(|folder| format!(", to run in {folder}")).unwrap_or_default();
        output::note(format_args!("Added `{}`{place}. Try it with `patchbay tools {}`.", self.name, quote(&self.name)));
        Ok(())
    }

    /// The current folder, if the entry needs that as its `cwd`. A user who types `./server.js` means the file in this
    /// folder, and the hub would look for it in the user's home folder.
    fn folder_of_relative_paths(&self, entry: &Value) -> Option<String> {
        let (server, _) = MCPServerConfigV2::from_entry(&self.name, entry).ok()?;
        let has_folder = self.cwd.is_some() || self.scope.as_deref() == Some("project");
        let is_here = server.relative_paths().iter().any(|path| Path::new(path).exists());
        if has_folder || !is_here {
            return None;
        }
        std::env::current_dir().ok()?.into_os_string().into_string().ok()
    }

    fn entry(&self) -> Outcome<Map<String, Value>> {
        let Some((first, arguments)) = self.target.split_first() else {
            return Err(Failure::usage("name a URL or a command"));
        };
        let is_url = ["http://", "https://", "ws://", "wss://"].iter().any(|scheme| first.starts_with(scheme));
        let is_remote = self.transport.as_ref().map_or(is_url, |transport| transport != "stdio");
        if is_remote && (!arguments.is_empty() || self.cwd.is_some()) {
            return Err(Failure::usage("a URL takes neither arguments nor `--cwd`"));
        }
        if !is_remote && !self.header.is_empty() {
            return Err(Failure::usage("`--header` is for a URL; a command takes `--env`"));
        }
        let mut entry = Map::new();
        if let Some(transport) = &self.transport {
            entry.insert("transport".into(), transport.as_str().into());
        }
        let target_key = if is_remote { "url" } else { "command" };
        // A `command` with no `args` is split at its spaces, unless it is in quotes.
        let is_program_with_spaces = arguments.is_empty() && first.contains(' ') && Path::new(first).is_file();
        let target = if is_program_with_spaces { format!("'{}'", first.replace('\'', r"'\''")) } else { first.clone() };
        entry.insert(target_key.into(), target.into());
        if !arguments.is_empty() {
            entry.insert("args".into(), arguments.into());
        }
        if !self.env.is_empty() {
            entry.insert("env".into(), parse_pairs(&self.env, '=', "`--env` takes NAME=VALUE")?);
        }
        if !self.header.is_empty() {
            entry.insert("headers".into(), parse_pairs(&self.header, ':', "`--header` takes \"NAME: VALUE\"")?);
        }
        if is_remote && self.allow_unencrypted_credentials {
            entry.insert("allow_unencrypted_credentials".into(), true.into());
        }
        if let Some(cwd) = &self.cwd {
            let cwd = std::path::absolute(cwd).unwrap_or_else(|_| cwd.clone());
            entry.insert("cwd".into(), cwd.to_string_lossy().into());
        }
        if let Some(scope) = &self.scope {
            entry.insert("scope".into(), scope.as_str().into());
        }
        Ok(entry)
    }
}

/// Makes an entry run the program that its command means in this terminal, if the hub would find another or none. That
/// is so in a virtual environment, or after `nvm use`. Gives the program if the entry was changed.
async fn pin_program(entry: &mut Value) -> Option<PathBuf> {
    if entry["env"].get("PATH").is_some() {
        return None;
    }
    let program = program_outside_login_path(entry["command"].as_str()?).await?;
    let folder = program.parent()?;
    // The folder goes on the PATH, since the program may need others from there, as `npx` needs `node`.
    let path = std::env::join_paths([folder, Path::new("${PATH}")]).ok()?;
    entry["env"]["PATH"] = path.to_str()?.into();
    Some(program)
}

/// The error does not quote the pair, which may be a secret that was typed without its name.
fn parse_pairs(given: &[String], separator: char, complaint: &str) -> Outcome<Value> {
    let mut pairs = Map::new();
    for pair in given {
        let Some((name, value)) = pair.split_once(separator).filter(|(name, _)| !name.trim().is_empty()) else {
            return Err(Failure::usage(complaint));
        };
        let is_header = separator == ':';
        let value = if is_header { value.trim() } else { value };
        pairs.insert(name.trim().to_owned(), value.into());
    }
    Ok(pairs.into())
}

pub async fn remove(home: Home, name: String) -> Outcome {
    let notes = edit(home, requests::RemoveServer { name: name.clone() }).await?;
    output::note(format_args!("Removed `{name}`."));
    output::warnings(notes);
    Ok(())
}

pub async fn rename(home: Home, from: String, to: String) -> Outcome {
    let notes = edit(home, requests::RenameServer { from: from.clone(), to: to.clone() }).await?;
    output::note(format_args!("`{from}` is now `{to}`."));
    for note in notes {
        output::note(format_args!("note: {note}"));
    }
    Ok(())
}

pub async fn set_enabled(home: Home, name: String, on: bool) -> Outcome {
    let set = Map::from_iter([("disabled".to_owned(), if on { Value::Null } else { true.into() })]);
    edit(home, requests::ChangeServer { name: name.clone(), set }).await?;
    output::note(format_args!("`{name}` is {}.", if on { "enabled" } else { "disabled" }));
    Ok(())
}

/// Sends a request that edits the saved list.
pub async fn edit<R: Request>(home: Home, request: R) -> Outcome<R::Reply> {
    let as_failure = |cause: Diagnosis| match cause.code {
        Code::InvalidEntry | Code::TooLarge => Failure::Refused(cause),
        _ => cause.into(),
    };
    change_saved(home, async |api| api.send(request).await.map_err(as_failure)).await
}
