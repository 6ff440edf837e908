//! The AI clients on this computer, and their links to Patchbay.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use patchbay_clients::{Installed, Linker, Machine, Plan, Preview, discover};
use patchbay_config::{Code, Connect, DEFAULT_PORT, Diagnosis, Dialect, Profile, Settings};
use patchbay_gateway::{Entrance, Inventory};
use patchbay_manager::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Request;
use super::access::{Access, Reprofiling};
use crate::background;
use crate::events::HubEvent;
use crate::hub::Hub;

/// One config file of a client on this computer.
#[derive(Serialize, Deserialize, TS)]
pub struct FoundClient {
    /// The client.
    pub client: Dialect,
    /// Its name as its makers write it.
    pub title: String,
    /// The file, which may not exist yet.
    pub file: PathBuf,
    /// Whether Patchbay edits it. For a YAML file it gives lines to paste.
    pub editable: bool,
    /// The names of the servers that the client runs by itself.
    pub own: Vec<String>,
    /// The saved servers that it has an entry for.
    pub given: Vec<String>,
    /// Whether it has an entry for its whole profile.
    pub merged: bool,
    /// Whether `unlink` has something to put back.
    pub can_unlink: bool,
    /// Why the file could not be read.
    pub problem: Option<Diagnosis>,
}

impl Hub {
    /// This computer, with the variables that servers get: a window that is opened from a dock has few of its own.
    pub(super) async fn machine(&self) -> Result<Machine, Diagnosis> {
        Ok(Machine {
            env: Arc::unwrap_or_clone(self.manager.options().environment.variables().await),
            ..Machine::current()?
        })
    }

    pub(super) fn gateway_port(&self) -> u16 {
        self.port.get().copied().unwrap_or(DEFAULT_PORT)
    }

    fn linker(&self, machine: &Machine) -> Linker {
        Linker::new(&self.options.home, &self.secrets, &background::program(), machine)
            .gateway_port(self.gateway_port())
    }

    /// The clients' usual files, and then any other that has been linked, such as a project's.
    pub(super) async fn clients_files(self: &Arc<Self>) -> Result<(Linker, Vec<Installed>), Diagnosis> {
        let (machine, hub) = (self.machine().await?, self.clone());
        blocking(move || {
            let (linker, mut files) = (hub.linker(&machine), discover(&machine));
            for (client, file) in linker.changed_files() {
                let Ok(real) = file.canonicalize() else { continue };
                if files.iter().all(|found| found.file.canonicalize().ok().as_ref() != Some(&real)) {
                    files.push(Installed::read(client, &file));
                }
            }
            Ok((linker, files))
        })
        .await
    }
}

/// The clients on this computer. A client's first file is the one to link.
#[derive(Serialize, Deserialize, TS)]
pub struct FindClients {}

impl Request for FindClients {
    const METHOD: &str = "find_clients";
    type Reply = Vec<FoundClient>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<FoundClient>, Diagnosis> {
        let (linker, files) = hub.clients_files().await?;
        blocking(move || {
            let describe = |found: Installed| FoundClient {
                client: found.client,
                title: found.client.title().to_owned(),
                can_unlink: linker.has_changed(&found.file),
                file: found.file,
                editable: found.editable,
                own: found.own.servers.into_iter().map(|server| server.name).collect(),
                given: found.given,
                merged: found.merged,
                problem: found.problem,
            };
            Ok(files.into_iter().map(describe).collect())
        })
        .await
    }
}

/// What to do to a client's file.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum LinkChange {
    /// Adopt its servers, and have each entry run `connect`; or with `merged`, one entry for them all.
    Link { merged: bool },
    /// Put the entries back.
    Unlink,
    /// Add an entry for a saved server.
    Give { server: String },
    /// Remove the entries for a saved server.
    Take { server: String },
}

/// Changes a client's file, and its profile as far as that is needed for the client to have what the file says.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeLink {
    /// The client.
    pub client: Dialect,
    /// The absolute path of its file, if that is not the usual one.
    pub file: Option<PathBuf>,
    /// What to do.
    pub change: LinkChange,
    /// Whether only to say what would happen.
    pub dry_run: bool,
    /// The `basis` of the preview that the user agreed to. Nothing is done if the file has changed since.
    pub basis: Option<String>,
}

impl Request for ChangeLink {
    const METHOD: &str = "change_link";
    type Reply = Preview;

    async fn run(self, hub: &Arc<Hub>) -> Result<Preview, Diagnosis> {
        let Self { client, file, change, dry_run, basis } = self;
        hub.check_saves()?;
        let _one_at_a_time = hub.changing_clients.lock().await;
        let (machine, own, wanted) = (hub.machine().await?, hub.clone(), change.clone());
        let (linker, mut plan, files) = blocking(move || {
            let linker = own.linker(&machine);
            let plan = plan(&linker, client, &file.unwrap_or_else(|| machine.file(client)), &wanted)?;
            let mut files = machine.files(client);
            files.extend(Some(plan.preview.file.clone()).filter(|file| !files.contains(file)));
            let is_merging = matches!(wanted, LinkChange::Link { merged: true });
            let files = files.iter().filter(|_| is_merging).map(|file| Installed::read(client, file));
            Ok::<_, Diagnosis>((linker, plan, files.collect::<Vec<_>>()))
        })
        .await?;
        if basis.is_some_and(|basis| basis != plan.preview.basis) {
            let message = format!("{} has changed since its difference was shown", plan.preview.file.display());
            return Err(
                Diagnosis::new(Code::ChangedMeanwhile, message).hint("look at the new difference, and try again")
            );
        }
        let reprofiling = match change {
            LinkChange::Unlink | LinkChange::Take { .. } => None,
            _ => reprofile(&Access::read(hub).await?, &change, &plan, &files)?,
        };
        plan.preview.notes.extend(reprofiling.iter().map(Reprofiling::describe));
        if dry_run {
            return Ok(plan.preview);
        }
        // The profile comes first: a client may start its new entry the moment that the file is written.
        if let Some(reprofiling) = reprofiling {
            reprofiling.apply(hub).await?;
        }
        let home = hub.options.home.clone();
        let applied = blocking(move || home.create().and_then(|()| linker.apply(&plan)).map(|()| plan.preview)).await;
        let _shown_as_the_config_problem = hub.reload().await;
        hub.publish(HubEvent::ClientsChanged);
        applied
    }
}

fn plan(linker: &Linker, client: Dialect, file: &Path, change: &LinkChange) -> Result<Plan, Diagnosis> {
    match change {
        LinkChange::Link { merged: false } if !file.exists() => {
            let message = format!("{} does not exist, so {} has no servers to link", file.display(), client.title());
            Err(Diagnosis::new(Code::NotFound, message)
                .hint("name its file with `--file`, or give it all your servers with `--merged`"))
        }
        LinkChange::Link { merged } => linker.link(client, file, *merged),
        LinkChange::Unlink => linker.unlink(client, file),
        LinkChange::Give { server } => linker.give(client, file, server),
        LinkChange::Take { server } => linker.take(client, file, server),
    }
}

/// What the client's profile must become for it to have the servers that it had, or is given, and no others.
fn reprofile(
    access: &Access,
    change: &LinkChange,
    Plan { preview, tool_choices, .. }: &Plan,
    files: &[Installed],
) -> Result<Option<Reprofiling>, Diagnosis> {
    let client = preview.client.to_string();
    let adopted = preview.adopted.iter().map(|adoption| adoption.server.clone());
    let needed: Vec<String> = match change {
        LinkChange::Link { merged: true } => preview.servers.iter().cloned().chain(adopted).collect(),
        LinkChange::Give { server } => vec![server.clone()],
        _ => adopted.collect(),
    };
    if needed.is_empty() {
        return Ok(None);
    }
    let starts_merging = matches!(change, LinkChange::Link { merged: true }) && files.iter().all(|file| !file.merged);
    let fill = |profile: &mut Profile| {
        for server in needed {
            profile.servers.entry(server).or_default();
        }
        for (server, tools) in tool_choices {
            profile.servers.entry(server.clone()).or_default().narrow(tools);
        }
    };
    if !starts_merging || access.profile_of(&client).is_some() {
        return access.change(&client, fill);
    }
    let mut profile = Profile::default();
    fill(&mut profile);
    for server in files.iter().flat_map(|file| &file.given) {
        profile.servers.entry(server.clone()).or_default();
    }
    Ok(Some(access.create(&client, profile)))
}

/// A client's exact tool list: through the entries in its files, or if it has none, through `/mcp`.
#[derive(Serialize, Deserialize, TS)]
pub struct GetClientTools {
    /// The client's name.
    pub client: String,
}

impl Request for GetClientTools {
    const METHOD: &str = "get_client_tools";
    const CANCELLABLE: bool = true;
    type Reply = Inventory;

    async fn run(self, hub: &Arc<Hub>) -> Result<Inventory, Diagnosis> {
        let tokens = hub.gateway.tokens().clone();
        let _shown_as_the_inventorys_problem = blocking(move || tokens.reload()).await;
        let (known, (_, mut files)) = (self.client.parse::<Dialect>().ok(), hub.clients_files().await?);
        files.retain(|found| Some(found.client) == known);
        let mut entrances: Vec<Entrance> = Vec::new();
        for entry in files.iter().flat_map(|file| &file.links) {
            // Several projects or files may have the same entry, and the client uses one of them at a time.
            if let Some(wants) = entry.as_connect().filter(|_| entrances.iter().all(|known| known.name != entry.name)) {
                entrances.push(Entrance { name: entry.name.clone(), wants, settings: entry.settings.clone() });
            }
        }
        let is_unlinked = entrances.is_empty();
        if is_unlinked {
            let wants = Connect { server: None };
            entrances.push(Entrance { name: "patchbay".to_owned(), wants, settings: Settings::default() });
        }
        let mut inventory = hub.gateway.inventory(&self.client, &entrances).await;
        let has_token = hub.gateway.tokens().list().iter().any(|token| token.name == self.client);
        let warnings = &mut inventory.warnings;
        warnings.extend(files.iter().filter_map(|file| Some(file.problem.as_ref()?.message.clone())));
        if is_unlinked && !has_token {
            warnings
                .push("it has neither a link nor a token: this is what `patchbay connect` would give it".to_owned());
        }
        let own = files.iter().flat_map(|file| &file.own.servers).filter(|server| !server.settings.disabled);
        let own: Vec<String> = own.map(|server| format!("`{}`", server.name)).collect();
        if !own.is_empty() {
            warnings
                .push(format!("the tools of the servers that it runs by itself are not counted: {}", own.join(", ")));
        }
        Ok(inventory)
    }
}
