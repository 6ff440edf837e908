//! Writing and removing the entries that lead to Patchbay, in a plan's copy of a client's file.
//!
//! An entry leads either to one server or, as the merged entry, to all the servers of the client's profile. Nothing is
//! written to disk here: `apply.rs` does that.

use std::cell::OnceCell;
use std::path::Path;

use patchbay_config::client::Quirk;
use patchbay_config::{ClientKind, Entry};
use patchbay_diagnosis::Diagnosis;
use serde_json::Value;

use super::backup::masked;
use super::connect_entry::{ConnectCommand, yaml_lines};
use super::keys::{BlanketApproval, blanket_approval, shared_blanket_approval};
use super::saved::SavedServers;
use super::timeouts::Timeouts;
use super::variables::pass_on_variables;
use super::{Linker, Plan, is_merged_entry, server_of};
use crate::client_settings::{ClientSettings, PolicyEntry, is_tracked_by_git};
use crate::limits::entry_name;

/// The name of the one entry of a merged link.
const MERGED_ENTRY_NAME: &str = "patchbay";

/// A plan that is being worked out, with all that it depends on.
pub(super) struct Editor<'a> {
    pub linker: &'a Linker,
    pub client: ClientKind,
    pub plan: Plan,
    pub saved: SavedServers,
    pub client_settings: ClientSettings,
    /// The file's entries as they were before the plan.
    pub entries: Vec<Entry>,
    /// The entry among them that asks for the client's whole profile.
    pub merged_entry: Option<Entry>,
    /// The merged entry's approval of all its tools at once. A new merged entry gets one only if every entry has the
    /// same.
    pub merged_approval: Option<BlanketApproval>,
    /// The keys that lead to where a new entry belongs.
    container: Vec<String>,
    program: String,
    is_tracked_by_git: OnceCell<bool>,
}

impl<'a> Editor<'a> {
    pub fn open(linker: &'a Linker, client: ClientKind, file: &Path) -> Result<Self, Diagnosis> {
        let plan = linker.plan(client, file)?;
        let config = plan.file.config()?;
        let merged_entry = config.entries.iter().find(|entry| is_merged_entry(entry)).cloned();
        let merged_approval = match &merged_entry {
            Some(merged_entry) => blanket_approval(&merged_entry.written, client),
            None => shared_blanket_approval(&config.entries, client),
        };
        Ok(Self {
            linker,
            client,
            saved: SavedServers::read(linker)?,
            client_settings: ClientSettings::read(&plan.file, &linker.machine),
            plan,
            entries: config.entries,
            merged_entry,
            merged_approval,
            container: config.container,
            program: linker.program.path.to_string_lossy().into_owned(),
            is_tracked_by_git: OnceCell::new(),
        })
    }

    pub fn is_tracked_by_git(&self) -> bool {
        *self.is_tracked_by_git.get_or_init(|| is_tracked_by_git(&self.plan.file.path))
    }

    /// Whether the file is in OpenCode's second format, which has its entries in `mcp.servers`. Releases differ in what
    /// a `timeout` means there.
    pub fn is_in_second_format(&self) -> bool {
        self.client.has(Quirk::EntriesAlsoInMcpServers) && self.container.len() > 1
    }

    /// Whether the file had an entry at `path` before the plan.
    pub fn had_entry_at(&self, path: &[String]) -> bool {
        self.entries.iter().any(|entry| entry.path == path)
    }

    /// Whether a linked entry is this home's: it names this home, or this home wrote it before moving to a new path.
    pub fn belongs_to_this_home(&self, entry: &Entry) -> bool {
        self.linker.is_for_this_home(entry) || self.is_recorded(entry)
    }

    fn is_recorded(&self, entry: &Entry) -> bool {
        let server = server_of(entry);
        self.plan.steps_before.iter().any(|step| step.has_written(&entry.path, server.as_deref()))
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.plan.preview.notes.push(note.into());
    }

    fn connect_command(&self) -> ConnectCommand<'_> {
        ConnectCommand { client: self.client, program: &self.program, home: &self.linker.home }
    }

    /// How the client's allow-lists would see a linked entry called `name`. With no `server`, it is the merged entry.
    pub fn policy_entry(&self, name: &str, server: Option<&str>) -> PolicyEntry {
        PolicyEntry::linked(name, self.connect_command().words(server))
    }

    /// The name of the merged entry, or the name that a new merged entry would get.
    pub fn merged_entry_name(&self) -> String {
        match &self.merged_entry {
            Some(merged_entry) => merged_entry.name.clone(),
            None => self.free_name(MERGED_ENTRY_NAME),
        }
    }

    /// A name like `wanted` for a new entry, which the client accepts and none of its entries has.
    pub fn free_name(&self, wanted: &str) -> String {
        entry_name(self.client, wanted, |name| self.is_name_taken(name))
    }

    fn is_name_taken(&self, name: &str) -> bool {
        let is_in_file = self.entries.iter().any(|entry| entry.name == name && entry.project.is_none());
        let new_steps = self.plan.steps.iter().skip(self.plan.steps_before.len());
        let is_added = new_steps.flat_map(|step| &step.added).any(|path| path.last().is_some_and(|last| last == name));
        let would_be_overlaid =
            self.client.has(Quirk::OverlaysEntries) && !self.client_settings.namesakes(name).is_empty();
        is_in_file || is_added || would_be_overlaid
    }

    pub fn path_for_new_entry(&self, name: &str) -> Vec<String> {
        let mut path = self.container.clone();
        path.push(name.to_owned());
        path
    }

    /// Makes the entry at `path` ask for `server`. It keeps the client's own keys of `old_entry`.
    pub fn write_link(
        &mut self,
        path: &[String],
        name: &str,
        server: &str,
        old_entry: Option<&Value>,
    ) -> Result<(), Diagnosis> {
        let entry = self.link_to(server, old_entry);
        self.write(path, name, &entry)
    }

    /// The entry that [`Self::write_link`] writes.
    pub fn link_to(&self, server: &str, old_entry: Option<&Value>) -> Value {
        let mut entry = self.connect_command().entry(Some(server), old_entry);
        self.add_variables(&mut entry, server);
        entry
    }

    /// Adds the entry for the client's whole profile, into which `servers` are merged.
    pub fn add_merged_entry(&mut self, servers: &[String], timeouts: Timeouts) -> Result<(), Diagnosis> {
        let name = self.free_name(MERGED_ENTRY_NAME);
        let mut entry = self.connect_command().entry(None, None);
        if !servers.is_empty()
            && let Some(BlanketApproval { key, value }) = self.merged_approval.clone()
        {
            entry[key] = value;
            self.note(format!(
                "the combined server gets the `{key}` that all servers had, for every server in its profile"
            ));
        }
        self.add_variables_and_timeouts(&mut entry, servers, Some(timeouts));
        let path = self.path_for_new_entry(&name);
        self.write(&path, &name, &entry)?;
        self.record_added(path);
        Ok(())
    }

    /// Brings a linked entry up to date with its `servers`, and with a home or a program that has moved. What the user
    /// added to the entry stays.
    pub fn refresh(&mut self, entry: &Entry, servers: &[String], timeouts: Option<Timeouts>) -> Result<(), Diagnosis> {
        let mut written = entry.written.clone();
        let has_home_moved = !self.linker.is_for_this_home(entry) && self.is_recorded(entry);
        if has_home_moved {
            self.connect_command().set_home(&mut written);
        }
        if has_home_moved || self.linker.program.replaces_that_of(entry) {
            self.connect_command().set_program(&mut written);
        }
        self.add_variables_and_timeouts(&mut written, servers, timeouts);
        self.write_if_changed(entry, &written)
    }

    /// Like [`Self::refresh`], but leaves the paths of the home and the program as they are.
    pub fn refresh_variables_and_timeouts(
        &mut self,
        entry: &Entry,
        servers: &[String],
        timeouts: Option<Timeouts>,
    ) -> Result<(), Diagnosis> {
        let mut written = entry.written.clone();
        self.add_variables_and_timeouts(&mut written, servers, timeouts);
        self.write_if_changed(entry, &written)
    }

    /// `timeouts` are given only for a merged entry. Any other keeps the timeouts that it had before it was linked.
    fn add_variables_and_timeouts(&self, entry: &mut Value, servers: &[String], timeouts: Option<Timeouts>) {
        for server in servers {
            self.add_variables(entry, server);
        }
        if let Some(timeouts) = timeouts
            && !self.is_in_second_format()
        {
            let for_all_servers = Timeouts::both(self.client_settings.timeout_for_all_servers());
            timeouts.longest(for_all_servers).lengthen_merged_entry(entry, self.client);
        }
    }

    fn add_variables(&self, entry: &mut Value, server: &str) {
        if let Some(saved) = self.saved.get(server) {
            pass_on_variables(entry, self.client, saved, &self.linker.machine);
        }
    }

    pub fn record_added(&mut self, path: Vec<String>) {
        let added = &mut self.plan.last_step().added;
        if !added.contains(&path) {
            added.push(path);
        }
    }

    fn write_if_changed(&mut self, entry: &Entry, written: &Value) -> Result<(), Diagnosis> {
        if *written == entry.written {
            return Ok(());
        }
        self.write(&entry.path, &entry.name, written)
    }

    /// Writes the entry in the plan's copy of the file. For a YAML file, adds it to the lines for the user to paste.
    fn write(&mut self, path: &[String], name: &str, entry: &Value) -> Result<(), Diagnosis> {
        if self.plan.file.is_editable() {
            return self.plan.file.set(path, entry);
        }
        let container = path.first().map_or("", String::as_str);
        let mut paste = self.plan.preview.paste.take().unwrap_or_else(|| format!("{container}:\n"));
        paste += &yaml_lines(self.client, name, entry);
        self.plan.preview.paste = Some(masked(&paste, self.plan.file.syntax)?);
        if self.had_entry_at(path) {
            self.note(format!("replace the server `{name}` with its new lines"));
        }
        Ok(())
    }

    pub fn remove(&mut self, entry: &Entry) -> Result<(), Diagnosis> {
        if self.plan.file.is_editable() {
            return self.plan.file.remove(&entry.path);
        }
        self.note(format!("remove the server `{}` from the file by hand", entry.name));
        Ok(())
    }
}
