//! Plans adding one saved server to a client's file (`give`), or removing it from that file (`take`).
//!
//! A removed entry is remembered in `links.json`, so that giving the server again brings back its approvals and tool
//! lists. One that has more than that, such as a variable that the user added, is kept in a backup of the file.
//! The merged entry is the single entry that serves a client's whole profile.

use std::path::Path;

use patchbay_config::client::Quirk;
use patchbay_config::{ClientKind, Entry, Syntax, ToolChoice};
use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Value, json};

use super::backup::masked;
use super::editor::Editor;
use super::keys::own_keys;
use super::merging::reason_to_keep_name;
use super::record::Taken;
use super::rename::pointed_at;
use super::timeouts::Timeouts;
use super::{Linker, Plan, leads_to};
use crate::file::Original;
use crate::limits::entry_name;

impl Linker {
    /// Gives the saved `server` to a client: by the entry that it last had, by its merged entry, or by a new entry.
    pub fn give(&self, client: ClientKind, file: &Path, server: &str) -> Result<Plan, Diagnosis> {
        let mut editor = Editor::open(self, client, file)?;
        give_server(&mut editor, server)?;
        if editor.plan.changes_file() && editor.is_tracked_by_git() {
            editor.note("git tracks this file, and the added server works only on this computer");
        }
        editor.plan.finish()
    }

    /// Removes the entries that lead to the saved `server`, and remembers the client's rules in them.
    pub fn take(&self, client: ClientKind, file: &Path, server: &str) -> Result<Plan, Diagnosis> {
        let mut editor = Editor::open(self, client, file)?;
        let mut entries = editor.entries.clone();
        entries.retain(|entry| leads_to(entry, server));
        if entries.is_empty() && !editor.saved.has(server) {
            return Err(not_saved(server));
        }
        for entry in &entries {
            check_no_file_builds_on(&editor, entry)?;
            editor.remove(entry)?;
            record_taken(&mut editor, entry, server);
        }
        editor.plan.finish()
    }
}

pub(super) fn give_server(editor: &mut Editor, server: &str) -> Result<(), Diagnosis> {
    let saved = editor.saved.get(server).ok_or_else(|| not_saved(server))?;
    if saved.settings.disabled {
        let message = format!("`{server}` is disabled, so {} could not use it", editor.client.title());
        return Err(Diagnosis::new(Code::Disabled, message).hint("enable it first"));
    }
    let timeouts = Timeouts::of_saved(&saved.settings);
    let has_it_already = editor.entries.iter().any(|entry| leads_to(entry, server) && entry.project.is_none());
    if has_it_already {
        return Ok(());
    }
    let former_entries = former_entries(editor, server)?;
    if !former_entries.is_empty() {
        return put_back(editor, former_entries);
    }
    if let Some(merged_entry) = editor.merged_entry.clone()
        && can_join_merged_entry(editor, server)
    {
        editor.plan.merged_servers.push((server.to_owned(), ToolChoice::default()));
        return editor.refresh(&merged_entry, &[server.to_owned()], Some(timeouts));
    }
    add_entry(editor, server)
}

/// The entries that the file once had for `server`, and whose places are free.
fn former_entries(editor: &Editor, server: &str) -> Result<Vec<Taken>, Diagnosis> {
    if !editor.plan.file.is_editable() {
        return Ok(Vec::new());
    }
    let mut entries: Vec<Taken> = editor.plan.steps.iter().flat_map(|step| step.taken.clone()).collect();
    entries.retain(|taken| taken.server == server);
    if entries.is_empty() && editor.merged_entry.is_none() {
        entries = former_entries_in_backups(editor, server)?;
    }
    entries.retain(|taken| !editor.had_entry_at(&taken.path));
    Ok(entries)
}

/// The entries for `server` that linking replaced and that are gone, with the rules that they had then.
fn former_entries_in_backups(editor: &Editor, server: &str) -> Result<Vec<Taken>, Diagnosis> {
    let mut entries: Vec<Taken> = Vec::new();
    for step in editor.plan.steps.iter().rev() {
        let Some(backup) = &step.backup else { continue };
        for replaced in step.replaced.iter().filter(|replaced| replaced.server == server) {
            let is_in_later_backup = entries.iter().any(|taken| taken.path == replaced.path);
            if editor.had_entry_at(&replaced.path) || is_in_later_backup {
                continue;
            }
            let text = editor.linker.backup(backup).read(&step.before)?;
            let original = Original::parse(&text, editor.plan.file.syntax)?;
            let own_keys = own_keys(original.entry(&replaced.path));
            entries.push(Taken {
                path: replaced.path.clone(),
                server: server.to_owned(),
                own_keys,
                is_in_backup: false,
            });
        }
    }
    Ok(entries)
}

fn put_back(editor: &mut Editor, former_entries: Vec<Taken>) -> Result<(), Diagnosis> {
    for taken in former_entries {
        if taken.is_in_backup {
            put_back_from_backup(editor, &taken)?;
            continue;
        }
        let Taken { path, server, own_keys, .. } = taken;
        let name = path.last().cloned().unwrap_or_default();
        editor.write_link(&path, &name, &server, Some(&Value::Object(own_keys)))?;
        let has_original = editor.plan.replaced_entries().any(|replaced| replaced.path == path);
        if !has_original {
            editor.record_added(path);
        }
    }
    Ok(())
}

/// Restores an entry as it was written, and has it follow what has been renamed or moved since.
fn put_back_from_backup(editor: &mut Editor, taken: &Taken) -> Result<(), Diagnosis> {
    let Some(step) = editor.plan.steps.iter().find(|step| step.taken.contains(taken)) else { return Ok(()) };
    let Some(backup) = &step.backup else { return Ok(()) };
    let text = editor.linker.backup(backup).read(&step.before)?;
    let original = Original::parse(&text, editor.plan.file.syntax)?;
    editor.plan.file.restore(&taken.path, &original, &taken.path)?;

    let entries = editor.plan.file.config()?.entries;
    let Some(mut entry) = entries.into_iter().find(|entry| entry.path == taken.path) else { return Ok(()) };
    if !leads_to(&entry, &taken.server)
        && let Some(renamed) = pointed_at(&entry.written, &taken.server)
    {
        editor.plan.file.set(&taken.path, &renamed)?;
        entry.written = renamed;
    }
    editor.refresh(&entry, std::slice::from_ref(&taken.server), None)
}

fn can_join_merged_entry(editor: &Editor, server: &str) -> bool {
    let name_as_own_entry = entry_name(editor.client, server, |_| false);
    if reason_to_keep_name(editor, &name_as_own_entry).is_some() {
        return false;
    }
    // The merged entry may approve all its tools at once. A server gets that approval only if it once had an entry in
    // this file.
    let once_had_entry = editor.plan.replaced_entries().any(|replaced| replaced.server == server && replaced.removed);
    editor.merged_approval.is_none() || once_had_entry
}

fn add_entry(editor: &mut Editor, server: &str) -> Result<(), Diagnosis> {
    let name = editor.free_name(server);
    if let Some(file) = editor.client_settings.file_that_blocks(&editor.policy_entry(&name, Some(server)), None) {
        let message = format!("{} would block `{server}`", file.display());
        return Err(Diagnosis::new(Code::Disabled, message).hint(format!("allow `{name}` there first")));
    }
    let path = editor.path_for_new_entry(&name);
    editor.write_link(&path, &name, server, None)?;
    editor.record_added(path);
    Ok(())
}

/// Fails if another file has an entry of the same name that is incomplete without `entry`.
fn check_no_file_builds_on(editor: &Editor, entry: &Entry) -> Result<(), Diagnosis> {
    if !editor.client.has(Quirk::RefusesPartialEntries) {
        return Ok(());
    }
    for overlay in editor.client_settings.overlays(entry) {
        if overlay.written["command"].is_null() && overlay.written["url"].is_null() {
            let name = &entry.name;
            let file = overlay.file.display();
            let message = format!("{file} builds on the server `{name}`, and Codex would not start there without it");
            return Err(Diagnosis::new(Code::Usage, message).hint(format!("remove `{name}` from that file first")));
        }
    }
    Ok(())
}

fn record_taken(editor: &mut Editor, entry: &Entry, server: &str) {
    let mut own_keys = own_keys(&entry.written);
    // `links.json` is no place for a secret. No rule is lost by this, since no rule holds a secret.
    own_keys.retain(|key, value| !holds_a_secret(key, value));
    let can_be_written_anew = editor.link_to(server, Some(&Value::Object(own_keys.clone()))) == entry.written;

    let plan = &mut editor.plan;
    for step in &mut plan.steps {
        step.taken.retain(|taken| taken.path != entry.path);
        for replaced in &mut step.replaced {
            if replaced.path == entry.path {
                replaced.removed = true;
            }
        }
    }
    let is_in_backup = plan.file.is_editable() && (plan.steps.is_empty() || !can_be_written_anew);
    if is_in_backup {
        plan.own_step();
    }
    let Some(last_step) = plan.steps.last_mut() else { return };
    last_step.taken.push(Taken { path: entry.path.clone(), server: server.to_owned(), own_keys, is_in_backup });
}

fn holds_a_secret(key: &str, value: &Value) -> bool {
    let text = json!({ key: value }).to_string();
    masked(&text, Syntax::Json).is_ok_and(|masked_text| masked_text != text)
}

fn not_saved(server: &str) -> Diagnosis {
    Diagnosis::new(Code::NotFound, format!("there is no saved server called `{server}`"))
        .terminal_hint("`patchbay status` shows them")
}
