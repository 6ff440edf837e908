//! The requests that find the AI clients on this computer and show which tools each gets, with the helpers that all
//! linking requests share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use patchbay_clients::{Installed, Linker, Machine, UnlinkedServer, discover};
use patchbay_config::{ClientKind, Connect, DEFAULT_PORT, Settings};
use patchbay_diagnosis::Diagnosis;
use patchbay_gateway::{GatewayEntry, Inventory};
use patchbay_storage::{FileLock, blocking};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// The wait is long because a command may queue behind the `link` of every other client, and each `link` waits for
/// remote servers and the keychain.
const LINKING_LOCK_TIMEOUT: Duration = Duration::from_secs(300);

/// One config file of a client on this computer.
#[derive(Serialize, Deserialize, TS)]
pub struct FoundClient {
    pub client: ClientKind,
    /// The client's name as its makers write it.
    pub title: String,
    /// The file may not exist yet.
    pub file: PathBuf,
    /// Whether Patchbay edits the file. For a YAML file it gives lines to paste.
    pub editable: bool,
    /// The names of the servers that the client runs by itself.
    pub own: Vec<String>,
    /// More about each server that is not linked.
    pub unlinked: Vec<UnlinkedServer>,
    /// The saved servers that the file has an entry for.
    pub given: Vec<String>,
    /// Whether the file has one entry for the client's whole profile.
    pub merged: bool,
    /// Whether `unlink` has something to put back.
    pub can_unlink: bool,
    /// Why the file could not be read.
    pub problem: Option<Diagnosis>,
}

impl Hub {
    /// Describes this computer, for finding clients' files. It has the variables that servers get, since an app that is
    /// opened from a dock has few of its own.
    pub(super) async fn machine(&self) -> Result<Machine, Diagnosis> {
        let variables = self.manager.options().environment.variables().await;
        Ok(Machine { env: Arc::unwrap_or_clone(variables), ..Machine::current()? })
    }

    pub(super) fn gateway_port(&self) -> u16 {
        self.port.get().copied().unwrap_or(DEFAULT_PORT)
    }

    pub(super) fn linker(&self, machine: &Machine) -> Linker {
        Linker::new(&self.options.home, &self.secrets, &patchbay_process::patchbay_program(), machine)
            .gateway_port(self.gateway_port())
    }

    /// Keeps other processes from changing clients' files and profiles, and reloads what they have saved meanwhile.
    ///
    /// With no hub running, each command has a hub of its own, so a mutex is not enough. A plan for a link picks free
    /// server names and builds on the profiles, so no other plan may be carried out meanwhile. The caller locks
    /// `changing_clients` first.
    pub(super) async fn take_linking_lock(&self) -> Result<FileLock, Diagnosis> {
        let home = self.options.home.clone();
        let lock = blocking(move || {
            home.create()?;
            FileLock::acquire_within(&home.join("linking"), LINKING_LOCK_TIMEOUT)
        })
        .await?;
        self.try_reload().await;
        Ok(lock)
    }

    /// The clients' usual files, and then any other file that has been linked, such as a project's.
    pub(super) async fn clients_files(self: &Arc<Self>) -> Result<(Linker, Vec<Installed>), Diagnosis> {
        let machine = self.machine().await?;
        let hub = self.clone();
        blocking(move || {
            let linker = hub.linker(&machine);
            let mut files = discover(&machine);
            for (client, file) in linker.changed_files() {
                add_file_once(&mut files, client, &file);
            }
            Ok((linker, files))
        })
        .await
    }
}

/// Reads `file` into `files`, unless it does not exist or is there already under any path.
pub(super) fn add_file_once(files: &mut Vec<Installed>, client: ClientKind, file: &Path) {
    let Ok(real_path) = file.canonicalize() else { return };
    let is_known = files.iter().any(|known| known.file.canonicalize().is_ok_and(|path| path == real_path));
    if !is_known {
        files.push(Installed::read(client, file));
    }
}

/// The clients on this computer. A client's first file is the one to link.
#[derive(Serialize, Deserialize, TS)]
pub struct FindClients {}

impl Request for FindClients {
    const METHOD: &str = "find_clients";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config]);
    type Reply = Vec<FoundClient>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<FoundClient>, Diagnosis> {
        // A link saves its servers first, which makes the window ask. It must not be shown the link half made.
        drop(hub.changing_clients.lock().await);
        let (linker, files) = hub.clients_files().await?;
        Ok(blocking(move || files.into_iter().map(|found| describe(found, &linker)).collect()).await)
    }
}

fn describe(found: Installed, linker: &Linker) -> FoundClient {
    let unlinked = unlinked_servers(&found, linker);
    FoundClient {
        unlinked,
        client: found.client,
        title: found.client.title().to_owned(),
        can_unlink: linker.has_changed(&found.file),
        file: found.file,
        editable: found.editable,
        own: found.own.servers.into_iter().map(|server| server.name).collect(),
        given: found.given,
        merged: found.merged,
        problem: found.problem,
    }
}

fn unlinked_servers(found: &Installed, linker: &Linker) -> Vec<UnlinkedServer> {
    if found.own.servers.is_empty() {
        return Vec::new();
    }
    // This fails while `servers.json` or `links.json` cannot be read, which linking will then report.
    linker.unlinked_servers(found.client, &found.file).unwrap_or_else(|_| {
        let names = found.own.servers.iter().map(|server| server.name.clone());
        names.map(|name| UnlinkedServer { name, saved_as: None, left_because: None }).collect()
    })
}

/// A client's exact tool list: through the entries in its files, or if it has none, through `/mcp`.
#[derive(Serialize, Deserialize, TS)]
pub struct GetClientTools {
    pub client: String,
}

impl Request for GetClientTools {
    const METHOD: &str = "get_client_tools";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config, Topic::Lists, Topic::Clients]);
    const CANCELLABLE: bool = true;
    type Reply = Inventory;

    async fn run(self, hub: &Arc<Hub>) -> Result<Inventory, Diagnosis> {
        // A failure shows as the inventory's problem.
        let _ = hub.reload_tokens().await;
        let kind = self.client.parse::<ClientKind>().ok();
        let (_, mut files) = hub.clients_files().await?;
        files.retain(|found| Some(found.client) == kind);

        let mut entries = linked_entries(&files);
        let is_linked = !entries.is_empty();
        if !is_linked {
            let wants = Connect { server: None };
            entries.push(GatewayEntry { name: "patchbay".to_owned(), wants, settings: Settings::default() });
        }
        let mut inventory = hub.gateway.inventory(&self.client, &entries).await;

        let warnings = &mut inventory.warnings;
        for problem in files.iter().filter_map(|file| file.problem.as_ref()) {
            warnings.push(problem.message.clone());
        }
        let has_token = hub.gateway.tokens().list().iter().any(|token| token.name == self.client);
        if !is_linked && !has_token {
            let warning =
                "it is not linked and has no access token: these are the tools that it gets if it is connected by hand";
            warnings.push(warning.to_owned());
        }
        warnings.extend(warning_of_own_servers(&files));
        Ok(inventory)
    }
}

/// The entries in a client's files that run `patchbay connect`.
fn linked_entries(files: &[Installed]) -> Vec<GatewayEntry> {
    let mut entries: Vec<GatewayEntry> = Vec::new();
    for entry in files.iter().flat_map(|file| &file.links) {
        // Several projects or files may have the same entry, and the client uses one of them at a time.
        let is_known = entries.iter().any(|known| known.name == entry.name);
        if !is_known && let Some(wants) = entry.as_connect() {
            entries.push(GatewayEntry { name: entry.name.clone(), wants, settings: entry.settings.clone() });
        }
    }
    entries
}

fn warning_of_own_servers(files: &[Installed]) -> Option<String> {
    let enabled = files.iter().flat_map(|file| &file.own.servers).filter(|server| !server.settings.disabled);
    let names: Vec<String> = enabled.map(|server| format!("`{}`", server.name)).collect();
    if names.is_empty() {
        return None;
    }
    Some(format!("the tools of servers that are not linked are not counted: {}", names.join(", ")))
}
