//! Pointing a client's entries at Patchbay, and back.

mod adopt;
mod apply;
mod backup;
mod plan;
mod program;
mod record;
mod rename;
mod settings;
mod shape;
mod timeouts;
mod undo;
mod variables;

use std::path::{Path, PathBuf};

use patchbay_config::{
    Code, Connect, Diagnosis, Dialect, Entry, Home, MASK, MCPServerConfigV2, Rejected, ServersFile, ToolChoice,
};
use patchbay_secrets::SecretStore;
use serde_json::Value;

use adopt::{Adopter, adoptable};
use backup::Backup;
pub use plan::{Adoption, Plan, Preview};
use program::Program;
use record::{Links, Replaced};
use shape::Connector;
use timeouts::Timeouts;

use crate::Machine;
use crate::file::ClientFile;
use crate::limits::entry_name;

/// The name of the one entry of a merged link.
const MERGED: &str = "patchbay";

/// Plans and makes changes to clients' files, for one home.
#[derive(Clone)]
pub struct Linker {
    home: Home,
    secrets: SecretStore,
    program: Program,
    machine: Machine,
    gateway_port: u16,
}

impl Linker {
    /// `program` is the absolute path of the `patchbay` command. Clients get one that outlasts an upgrade, if there is one.
    pub fn new(home: &Home, secrets: &SecretStore, program: &Path, machine: &Machine) -> Self {
        let program = Program::locate(program, home, machine);
        Self {
            home: home.clone(),
            secrets: secrets.clone(),
            program,
            machine: machine.clone(),
            gateway_port: patchbay_config::DEFAULT_PORT,
        }
    }

    /// Says which port the gateway has, so that an entry for it is not adopted.
    #[must_use]
    pub fn gateway_port(self, gateway_port: u16) -> Self {
        Self { gateway_port, ..self }
    }

    /// Adopts the servers in a client's `file`, and has each entry run `connect` under its old name.
    ///
    /// With `merged`, one entry for the client's whole profile takes their place. Entries of a single project stay
    /// entries of that project either way.
    pub fn link(&self, client: Dialect, file: &Path, merged: bool) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        let mut adopter = Adopter::new(ServersFile::of(&self.home).document()?, &self.secrets);
        let entries = plan.file.config()?.entries;
        let mut merged_away = Vec::new();
        for entry in &entries {
            let stays = !merged || entry.project.is_some();
            let server = match (entry.connect(), adoptable(entry, self.gateway_port)) {
                (Some(Connect { server: Some(server) }), _) if !stays && !is_off(entry) => {
                    plan.tool_choices.extend(entry.server.iter().map(|own| {
                        let (enabled_tools, disabled_tools) =
                            (own.settings.enabled_tools.clone(), own.settings.disabled_tools.clone());
                        (server.clone(), ToolChoice { enabled_tools, disabled_tools, own_entry: false })
                    }));
                    server
                }
                (Some(Connect { server }), _) => {
                    let has_moved =
                        entry.server.as_ref().ok().and_then(|own| own.transport.stdio()).is_some_and(|stdio| {
                            Path::new(&stdio.command).is_absolute() && !Path::new(&stdio.command).exists()
                        });
                    if has_moved && server.as_ref().is_none_or(|server| adopter.has(server)) {
                        let servers = adopter.named(server.as_slice());
                        self.write(
                            &mut plan,
                            &entry.path,
                            &entry.name,
                            server.as_deref(),
                            Some(&entry.written),
                            &servers,
                        )?;
                    }
                    continue;
                }
                (None, Ok(server)) => adopter.adopt(&mut plan, entry, server, stays)?,
                (None, Err(reason)) => {
                    plan.preview.kept.push(Rejected { name: entry.name.clone(), reason });
                    continue;
                }
            };
            if stays {
                let servers = adopter.named(std::slice::from_ref(&server));
                self.write(&mut plan, &entry.path, &entry.name, Some(&server), Some(&entry.written), &servers)?;
            } else {
                remove(&mut plan, entry)?;
                merged_away.push(server.clone());
            }
            plan.own_step().replaced.push(Replaced { path: entry.path.clone(), server, removed: !stays });
        }
        if merged && !entries.iter().any(|entry| entry.connect() == Some(Connect { server: None })) {
            self.add(&mut plan, None, &adopter.named(&merged_away))?;
        }
        if !merged_away.is_empty() {
            plan.preview
                .notes
                .push("tools get new names in the client, so its permission rules may need changing".into());
        }
        advise(&mut plan);
        let mut plan = plan.finish()?;
        if merged {
            merged_away.sort();
            merged_away.dedup();
            plan.preview.servers = merged_away;
        }
        Ok(plan)
    }

    /// Puts back what linking, giving and taking did to `file`: byte for byte if nothing else has changed it, and
    /// otherwise keeping the later edits. The saved servers stay.
    pub fn unlink(&self, client: Dialect, file: &Path) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        if plan.file.on_disk.text().is_none() && !plan.steps.is_empty() {
            let message =
                format!("{} no longer exists, so there is nothing to put the entries back in", file.display());
            let hint = format!("its backup is in {}", self.home.join("backups").display());
            return Err(Diagnosis::new(Code::NotFound, message).hint(hint));
        }
        if plan.file.is_editable() {
            self.undo(&mut plan)?;
        } else if let Some(name) = plan.steps.first().and_then(|step| step.backup.as_deref()) {
            let note = format!("put the entries back by hand, from {}", self.backup(name).path().display());
            plan.preview.notes.push(note);
        }
        let left = plan.file.config()?.entries.into_iter().filter(|entry| entry.connect().is_some());
        let reason = "it leads to Patchbay, but was not written by it: remove it by hand";
        plan.preview.kept = left.map(|entry| Rejected { name: entry.name, reason: reason.into() }).collect();
        plan.finish()
    }

    /// Adds an entry for the saved `server`, under a name that the client accepts.
    pub fn give(&self, client: Dialect, file: &Path, server: &str) -> Result<Plan, Diagnosis> {
        let saved = ServersFile::of(&self.home).read()?.parsed.servers.into_iter().find(|saved| saved.name == server);
        let saved = saved
            .ok_or_else(|| Diagnosis::new(Code::NotFound, format!("there is no saved server called `{server}`")))?;
        if saved.settings.disabled {
            let message = format!("`{server}` is disabled, so {} could not use it", client.title());
            return Err(Diagnosis::new(Code::Disabled, message).hint("enable it first"));
        }
        let mut plan = self.plan(client, file)?;
        if !plan.file.config()?.entries.iter().any(|entry| leads_to(entry, server) && entry.project.is_none()) {
            self.add(&mut plan, Some(server), &[&saved])?;
            advise(&mut plan);
        }
        plan.finish()
    }

    /// Removes the entries that lead to the saved `server`.
    pub fn take(&self, client: Dialect, file: &Path, server: &str) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        for entry in plan.file.config()?.entries.iter().filter(|entry| leads_to(entry, server)) {
            remove(&mut plan, entry)?;
            let noted = plan.steps.iter_mut().flat_map(|step| &mut step.replaced);
            noted.filter(|replaced| replaced.path == entry.path).for_each(|replaced| replaced.removed = true);
        }
        advise(&mut plan);
        plan.finish()
    }

    /// Whether `file` has changes that [`Linker::unlink`] would undo.
    pub fn has_changed(&self, file: &Path) -> bool {
        Links::of(&self.home).read().is_ok_and(|links| !links.steps(file).is_empty())
    }

    /// The files that have such changes, wherever they are, each with its client.
    pub fn changed_files(&self) -> Vec<(Dialect, PathBuf)> {
        let links = Links::of(&self.home).read().unwrap_or_default().links.into_iter();
        links.filter_map(|link| Some((link.client.or_else(|| Dialect::of_path(&link.file))?, link.file))).collect()
    }

    fn plan(&self, client: Dialect, file: &Path) -> Result<Plan, Diagnosis> {
        let file = ClientFile::read(client, file)?;
        let steps = Links::of(&self.home).read()?.steps(&file.path);
        Ok(Plan::new(file, steps))
    }

    fn add(&self, plan: &mut Plan, server: Option<&str>, servers: &[&MCPServerConfigV2]) -> Result<(), Diagnosis> {
        let config = plan.file.config()?;
        let is_taken = |name: &str| config.entries.iter().any(|entry| entry.name == name && entry.project.is_none());
        let name = entry_name(plan.file.client, server.unwrap_or(MERGED), is_taken);
        let path = [config.container, vec![name.clone()]].concat();
        self.write(plan, &path, &name, server, None, servers)?;
        if !plan.last_step().added.contains(&path) {
            plan.last_step().added.push(path);
        }
        Ok(())
    }

    fn write(
        &self,
        plan: &mut Plan,
        path: &[String],
        name: &str,
        server: Option<&str>,
        old: Option<&Value>,
        servers: &[&MCPServerConfigV2],
    ) -> Result<(), Diagnosis> {
        let client = plan.file.client;
        let mut entry =
            Connector { client, program: &self.program.path.to_string_lossy(), home: &self.home }.entry(server, old);
        let mut timeouts = Timeouts::default();
        for saved in servers {
            variables::hand_over(&mut entry, client, saved, &self.machine);
            timeouts = timeouts
                .longest(Timeouts { start: saved.settings.start_timeout_s, call: saved.settings.call_timeout_s });
        }
        if server.is_none() {
            timeouts.make_room_in(&mut entry, client);
        }
        if plan.file.is_editable() {
            return plan.file.set(path, &entry);
        }
        let paste = plan.preview.paste.get_or_insert_with(|| format!("{}:\n", path.first().map_or("", String::as_str)));
        *paste += &shape::yaml_lines(client, name, &entry);
        *paste = backup::conceal(paste, plan.file.syntax, |_| MASK.into())?;
        if old.is_some() {
            plan.preview.notes.push(format!("replace the entry `{name}` with its new lines"));
        }
        Ok(())
    }

    fn backup<'a>(&'a self, name: &'a str) -> Backup<'a> {
        Backup { name, home: &self.home, secrets: &self.secrets }
    }
}

fn leads_to(entry: &Entry, server: &str) -> bool {
    entry.connect().is_some_and(|connect| connect.server.as_deref() == Some(server))
}

fn is_off(entry: &Entry) -> bool {
    entry.server.as_ref().is_ok_and(|server| server.settings.disabled)
}

fn remove(plan: &mut Plan, entry: &Entry) -> Result<(), Diagnosis> {
    if plan.file.is_editable() {
        return plan.file.remove(&entry.path);
    }
    plan.preview.notes.push(format!("remove the entry `{}` by hand", entry.name));
    Ok(())
}

/// Warns of what the client may do to the change.
fn advise(plan: &mut Plan) {
    if plan.file.client != Dialect::ClaudeDesktop || !plan.changes_file() {
        return;
    }
    plan.preview
        .notes
        .push("quit Claude Desktop and open it again: while it runs, it may overwrite this change".into());
    if plan.file.text.starts_with('\u{feff}') {
        plan.preview
            .notes
            .push("the file starts with a byte order mark, which can make Claude Desktop drop all servers".into());
    }
}
