//! Migrates the links that version 1 of `links.json` recorded. Their servers ran in the user's home folder with the
//! login shell's variables, and now run in their client's folder with its variables.
//!
//! Each stage can be repeated, and is recorded in the link once it is complete, so a crash at any point loses nothing.

use std::path::{Path, PathBuf};

use patchbay_config::client::Quirk;
use patchbay_config::{ClientKind, Document, Entry, MCPServerConfigV2, Profile, ServersFile, ToolChoice};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, read_text};

use super::editor::Editor;
use super::keys::{is_connection_key, unmergeable_key};
use super::losses::clash_with_overlay;
use super::merging::{reason_in_client_settings, tools_listed_in};
use super::record::{Links, Migration, Replaced, Step, WithdrawnTools};
use super::server_settings::{follow_client, save_settings};
use super::timeouts::Timeouts;
use super::undo::restore_linked;
use super::{Linker, Plan, leads_to, server_of};
use crate::client_settings::ClientSettings;
use crate::file::{ClientFile, Original};
use crate::paths::is_same_file;

/// The keys of a connection that Codex accepts beside a `command`.
const LOCAL_ENTRY_KEYS: &[&str] =
    &["command", "args", "env", "env_vars", "cwd", "experimental_environment", "environment_id"];

/// Whether `home` has a link that is not fully migrated, or [`WithdrawnTools`]. This reads one small file.
pub fn needs_migration(home: &Home) -> bool {
    let Ok(links) = Links::of(home).read() else { return false };
    !links.withdrawn.is_empty() || links.links.iter().any(|link| link.migration != Migration::Done)
}

impl Linker {
    /// The first stage: gives the adopted servers the settings that linking gives them now. Returns the files that are
    /// still to be migrated.
    pub fn migrate_servers(&self) -> Result<Vec<(ClientKind, PathBuf)>, Diagnosis> {
        Links::of(&self.home).update(|links| {
            let mut files = Vec::new();
            for link in links.links.iter_mut().filter(|link| link.migration != Migration::Done) {
                let Some(client) = link.client() else {
                    link.migration = Migration::Done;
                    continue;
                };
                if link.migration == Migration::NotBegun {
                    migrate_servers_of_file(self, client, &link.file, &link.steps)?;
                    link.migration = Migration::ServersDone;
                }
                files.push((client, link.file.clone()));
            }
            Ok(files)
        })
    }

    /// The second stage: works out what a linked `file` lacks. `profile` is the client's, if it has one.
    ///
    /// The plan's `merged_servers` are those that stay in the merged entry.
    pub fn migrate_file(&self, client: ClientKind, file: &Path, profile: Option<&Profile>) -> Result<Plan, Diagnosis> {
        let mut editor = Editor::open(self, client, file)?;
        if !editor.plan.file.is_editable() {
            return editor.plan.finish();
        }
        for entry in editor.entries.clone() {
            if self.is_for_this_home(&entry)
                && let Some(server) = server_of(&entry)
            {
                let was_unlinked = unlink_if_broken(&mut editor, &entry)?;
                if !was_unlinked {
                    editor.refresh_variables_and_timeouts(&entry, &[server], None)?;
                }
            }
        }
        if let Some(merged_entry) = editor.merged_entry.clone()
            && self.is_for_this_home(&merged_entry)
        {
            migrate_merged_entry(&mut editor, &merged_entry, profile)?;
        }
        editor.plan.finish()
    }

    /// The choices of tools that version 2 kept in `links.json`, and that belong in a profile's `hidden_servers`.
    pub fn withdrawn_tools(&self) -> Result<Vec<WithdrawnTools>, Diagnosis> {
        Ok(Links::of(&self.home).read()?.withdrawn)
    }

    pub fn forget_withdrawn_tools(&self) -> Result<(), Diagnosis> {
        Links::of(&self.home).update(|links| {
            links.withdrawn.clear();
            Ok(())
        })
    }

    /// Notes that `file` has been migrated.
    pub fn finish_migration(&self, file: &Path) -> Result<(), Diagnosis> {
        Links::of(&self.home).update(|links| {
            for link in links.links.iter_mut().filter(|link| is_same_file(&link.file, file)) {
                link.migration = Migration::Done;
            }
            Ok(())
        })
    }
}

fn migrate_servers_of_file(linker: &Linker, client: ClientKind, path: &Path, steps: &[Step]) -> Result<(), Diagnosis> {
    let adopted = adopted_servers(linker, client, path, steps);
    ServersFile::of(&linker.home).edit(|document| {
        let mut servers = document.parsed().servers;
        for (name, timeouts_of_entry) in adopted {
            let Some(server) = servers.iter_mut().find(|server| server.name == name) else { continue };
            let timeouts = match timeouts_of_entry {
                Some(timeouts) => timeouts,
                None => Timeouts::of_saved(&server.settings).longest(Timeouts::by_default(client)),
            };
            follow_client(server, document.entry(name), timeouts);
            save_settings(document, server)?;
            if client.has(Quirk::FileReferences)
                && let Some(folder) = path.parent()
            {
                save_anchored_file_references(document, server, folder)?;
            }
        }
        Ok(())
    })
}

/// The servers that `steps` adopted, each with the timeouts of its entry if that entry can be found.
fn adopted_servers<'a>(
    linker: &Linker,
    client: ClientKind,
    path: &Path,
    steps: &'a [Step],
) -> Vec<(&'a str, Option<Timeouts>)> {
    // If the client's file cannot be read, its servers are migrated all the same, since only their timeouts depend on
    // it.
    let Ok(file) = ClientFile::read(client, path) else {
        let replaced_entries = steps.iter().flat_map(|step| &step.replaced);
        return replaced_entries.map(|replaced| (replaced.server.as_str(), None)).collect();
    };
    let client_settings = ClientSettings::read(&file, &linker.machine);
    let linked_entries = file.config().map(|config| config.entries).unwrap_or_default();
    let mut adopted = Vec::new();
    for step in steps {
        let originals = entries_in_backup(linker, step, &file);
        for replaced in &step.replaced {
            let entry = linked_entries.iter().chain(&originals).find(|entry| entry.path == replaced.path);
            let timeouts = entry.map(|entry| Timeouts::for_entry(entry, client, &client_settings));
            adopted.push((replaced.server.as_str(), timeouts));
        }
    }
    adopted
}

fn save_anchored_file_references(
    document: &mut Document,
    server: &mut MCPServerConfigV2,
    folder: &Path,
) -> Result<(), Diagnosis> {
    let before = server.to_entry();
    server.anchor_file_references(folder);
    for (key, value) in server.to_entry().as_object().into_iter().flatten() {
        if before[key] != *value {
            document.set_field(&server.name, key, Some(value))?;
        }
    }
    Ok(())
}

/// The entries of a step's backup, without their secrets: reading those may make a keychain ask for a password.
fn entries_in_backup(linker: &Linker, step: &Step, file: &ClientFile) -> Vec<Entry> {
    let Some(name) = &step.backup else { return Vec::new() };
    let Ok(text) = read_text(&linker.backup(name).path()) else { return Vec::new() };
    file.config_in(&text).map(|config| config.entries).unwrap_or_default()
}

/// A step's backup with its secrets. A backup that is gone or spoilt gives `None` and no error, since trying the
/// migration again would not help.
fn read_original(editor: &Editor, step: &Step) -> Result<Option<Original>, Diagnosis> {
    let Some(name) = &step.backup else { return Ok(None) };
    let backup = editor.linker.backup(name);
    match backup.read(&step.before) {
        Ok(text) => Original::parse(&text, editor.plan.file.syntax).map(Some),
        Err(problem) if problem.code == Code::Unreadable || !backup.path().exists() => Ok(None),
        Err(problem) => Err(problem),
    }
}

/// Puts back the original of a linked entry that the client cannot run, and says whether it did.
fn unlink_if_broken(editor: &mut Editor, entry: &Entry) -> Result<bool, Diagnosis> {
    if !has_key_that_client_refuses(entry, editor.client) && clash_with_overlay(editor, entry).is_none() {
        return Ok(false);
    }
    let Some((step, replaced)) = latest_replacement(&editor.plan.steps, &entry.path) else { return Ok(false) };
    let Some(original) = read_original(editor, step)? else { return Ok(false) };
    let replaced = replaced.clone();
    let restored = restore_linked(&mut editor.plan, entry, &replaced, &original)?;
    editor.linker.bring_up_to_date(&mut editor.plan, &[restored])?;
    // `bring_up_to_date` adds the server to `merged_servers`, as `unlink` needs. In a migration that list has only the
    // servers that stay merged.
    editor.plan.merged_servers.clear();
    Ok(true)
}

fn has_key_that_client_refuses(entry: &Entry, client: ClientKind) -> bool {
    let Some(fields) = entry.written.as_object() else { return false };
    client.has(Quirk::RefusesRemoteKeysInLocalEntry)
        && fields.keys().any(|key| is_connection_key(key) && !LOCAL_ENTRY_KEYS.contains(&key.as_str()))
}

fn latest_replacement<'a>(steps: &'a [Step], path: &[String]) -> Option<(&'a Step, &'a Replaced)> {
    for step in steps.iter().rev() {
        if let Some(replaced) = step.replaced.iter().find(|replaced| replaced.path == path) {
            return Some((step, replaced));
        }
    }
    None
}

/// Gives a server its own entry again if the client's settings rely on its name, and has the merged entry ask for the
/// variables and timeouts of the servers that stay.
fn migrate_merged_entry(editor: &mut Editor, merged_entry: &Entry, profile: Option<&Profile>) -> Result<(), Diagnosis> {
    // Rules that were written for the merged names would miss a server that leaves the merged entry.
    let may_separate = !has_rules(editor, merged_entry);
    let mut timeouts = Timeouts::default();
    let mut seen_paths = Vec::new();
    let mut still_merged = Vec::new();
    for step in editor.plan.steps.clone().iter().rev() {
        let originals = entries_in_backup(editor.linker, step, &editor.plan.file);
        for Replaced { path, server, removed } in &step.replaced {
            let is_merged = *removed && !editor.had_entry_at(path) && is_in_profile(server, profile);
            if !is_merged || seen_paths.contains(path) {
                continue;
            }
            seen_paths.push(path.clone());
            if let Some(entry) = originals.iter().find(|entry| entry.path == *path) {
                let should_separate =
                    may_separate && entry.project.is_none() && reason_in_client_settings(editor, entry).is_some();
                if should_separate && let Some(original) = read_original(editor, step)? {
                    separate(editor, entry, server, &original)?;
                    continue;
                }
                timeouts = timeouts.longest(Timeouts::for_entry(entry, editor.client, &editor.client_settings));
            }
            still_merged.push((server.clone(), ToolChoice::default()));
        }
    }
    editor.plan.merged_servers = still_merged;
    let servers = servers_behind_merged_entry(editor, profile);
    editor.refresh_variables_and_timeouts(merged_entry, &servers, Some(timeouts))
}

fn has_rules(editor: &Editor, merged_entry: &Entry) -> bool {
    editor.client_settings.file_with_rule_for(&merged_entry.name, None).is_some()
        || unmergeable_key(&merged_entry.written, editor.client).is_some()
        || editor.merged_approval.is_some()
        || tools_listed_in(merged_entry) != ToolChoice::default()
}

/// Writes a linked entry for `server` in the place that `entry` had before it was merged.
fn separate(editor: &mut Editor, entry: &Entry, server: &str, original: &Original) -> Result<(), Diagnosis> {
    editor.write_link(&entry.path, &entry.name, server, Some(original.entry(&entry.path)))?;
    let entries_now = editor.plan.file.config()?.entries;
    if let Some(linked) = entries_now.iter().find(|linked| linked.path == entry.path) {
        unlink_if_broken(editor, linked)?;
    }
    editor.plan.separate_servers.push(server.to_owned());
    Ok(())
}

fn servers_behind_merged_entry(editor: &Editor, profile: Option<&Profile>) -> Vec<String> {
    let mut servers = Vec::new();
    for server in &editor.saved.servers {
        let name = &server.name;
        let was_merged = editor.plan.merged_tools_of(name).is_some();
        let has_own_entry =
            editor.plan.separate_servers.contains(name) || editor.entries.iter().any(|entry| leads_to(entry, name));
        if is_in_profile(name, profile) && (was_merged || !has_own_entry) {
            servers.push(name.clone());
        }
    }
    servers
}

/// A client that has no profile gets every server.
fn is_in_profile(server: &str, profile: Option<&Profile>) -> bool {
    profile.is_none_or(|profile| profile.servers.contains_key(server))
}
