//! Plans `patchbay unlink`: puts a client's original entries back from the backups, with any changes that were made to
//! their servers in Patchbay, such as a new API key or version.

use std::path::Path;

use patchbay_config::{ClientKind, Entry};
use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Map, Value, json};

use super::backup::digest_of;
use super::keys::own_keys;
use super::merging::tools_listed_in;
use super::record::{Replaced, Step, Taken};
use super::saved::SavedServers;
use super::{Kept, Linker, Plan, server_of};
use crate::file::Original;

/// An entry that the client runs by itself again, and the saved server that it led to.
pub(super) struct Restored {
    pub path: Vec<String>,
    pub server: String,
}

impl Linker {
    /// Puts back what linking, giving and taking did to `file`: byte for byte if nothing has changed since, and
    /// otherwise keeping the later edits, in the file and in Patchbay. The saved servers stay.
    pub fn unlink(&self, client: ClientKind, file: &Path) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        if plan.file.on_disk.text().is_none() && !plan.steps.is_empty() {
            let message =
                format!("{} no longer exists, so there is nothing to put the servers back in", file.display());
            let hint = format!("its backup is in {}", self.home.join("backups").display());
            return Err(Diagnosis::new(Code::NotFound, message).hint(hint));
        }
        if plan.file.is_editable() {
            let restored = self.undo(&mut plan)?;
            self.batch(|linker| linker.bring_up_to_date(&mut plan, &restored))?;
        } else if let Some(name) = plan.steps.first().and_then(|step| step.backup.as_deref()) {
            let note = format!("put the servers back by hand, from {}", self.backup(name).path().display());
            plan.preview.notes.push(note);
        }
        for entry in plan.file.config()?.entries.into_iter().filter(|entry| entry.connect().is_some()) {
            let reason = "it leads to Patchbay, but was not written by it: to remove it, edit the file".to_owned();
            plan.preview.kept.push(Kept { name: entry.name, reason, can_include: false });
        }
        plan.finish()
    }

    /// Undoes the recorded steps, the latest first.
    fn undo(&self, plan: &mut Plan) -> Result<Vec<Restored>, Diagnosis> {
        let taken: Vec<Taken> = plan.steps.iter().flat_map(|step| step.taken.clone()).collect();
        let mut restored = Vec::new();
        while let Some(step) = plan.steps.pop() {
            let original = step.backup.as_deref().map(|name| self.backup(name).read(&step.before)).transpose()?;
            let is_unchanged_since_step = digest_of(&plan.file) == step.after;
            match original {
                Some(original) if is_unchanged_since_step => {
                    plan.file.text = original;
                    restored.extend(
                        step.replaced.into_iter().map(|entry| Restored { path: entry.path, server: entry.server }),
                    );
                }
                original => {
                    plan.deletes_file = is_unchanged_since_step && plan.steps.is_empty();
                    let original = original.map(|text| Original::parse(&text, plan.file.syntax)).transpose()?;
                    restored.extend(undo_entries(plan, &step, &original.unwrap_or_default(), &taken)?);
                }
            }
        }
        Ok(restored)
    }

    /// Has the restored entries launch what their saved servers launch now.
    pub(super) fn bring_up_to_date(&self, plan: &mut Plan, restored: &[Restored]) -> Result<(), Diagnosis> {
        let saved_servers = SavedServers::read(self)?;
        let client = plan.file.client;
        for entry in plan.file.config()?.entries.iter().filter(|entry| entry.connect().is_none()) {
            let server = restored.iter().find(|restored| restored.path == entry.path);
            let Some(saved) = server.and_then(|restored| saved_servers.get(&restored.server)) else { continue };
            let identities = saved_servers.document.identities();
            if entry.server.as_ref().is_ok_and(|original| identities.is_successor(&saved.name, original)) {
                let note =
                    format!("`{}` is put back as it was: the saved `{}` is another server", entry.name, saved.name);
                plan.preview.notes.push(note);
                continue;
            }
            plan.merged_servers.push((saved.name.clone(), tools_listed_in(entry)));
            let (written_back, secrets) = self.write_back(client, entry, saved, identities)?;
            let name = &entry.name;
            if written_back.entry != entry.written {
                plan.file.set(&entry.path, &written_back.entry)?;
                plan.revealed_secrets.extend(secrets);
                plan.preview.notes.push(format!("`{name}` gets what was changed in Patchbay since it was linked"));
            }
            for part in written_back.left_out {
                let title = client.title();
                plan.preview
                    .notes
                    .push(format!("`{name}` keeps its old {part}: the saved one cannot be written for {title}"));
            }
        }
        Ok(())
    }
}

/// Undoes one step entry by entry, for a file that has been changed since or that has no backup. Only the entries that
/// still lead to Patchbay, or that Patchbay removed, are touched.
fn undo_entries(
    plan: &mut Plan,
    step: &Step,
    original: &Original,
    taken: &[Taken],
) -> Result<Vec<Restored>, Diagnosis> {
    for entry in plan.file.config()?.entries {
        if entry.connect().is_some() && step.added.contains(&entry.path) {
            plan.file.remove(&entry.path)?;
        }
    }
    let mut entries = plan.file.config()?.entries;
    let mut restored = Vec::new();
    for replaced in &step.replaced {
        let is_renamed = |entry: &Entry| {
            server_of(entry).as_ref() == Some(&replaced.server)
                && container_of(&entry.path) == container_of(&replaced.path)
                && step.replaced.iter().all(|other| other.path != entry.path)
        };
        let place = entries.iter().position(|entry| entry.path == replaced.path);
        let place = place.or_else(|| entries.iter().position(is_renamed));
        match place.map(|place| entries.remove(place)) {
            Some(entry) if entry.connect().is_some() => {
                restored.push(restore_linked(plan, &entry, replaced, original)?)
            }
            Some(entry) => {
                plan.preview.notes.push(format!("`{}` was rewritten since it was linked, and stays so", entry.name));
            }
            None if replaced.removed => {
                let rules = taken.iter().find(|taken| taken.path == replaced.path).map(|taken| taken.own_keys.clone());
                restore(plan, &replaced.path, replaced, original, rules)?;
                restored.push(Restored { path: replaced.path.clone(), server: replaced.server.clone() });
            }
            None => {}
        }
    }
    Ok(restored)
}

fn container_of(path: &[String]) -> Option<&[String]> {
    path.split_last().map(|(_, container)| container)
}

/// Puts the original in place of a `linked` entry.
pub(super) fn restore_linked(
    plan: &mut Plan,
    linked: &Entry,
    replaced: &Replaced,
    original: &Original,
) -> Result<Restored, Diagnosis> {
    restore(plan, &linked.path, replaced, original, Some(own_keys(&linked.written)))?;
    Ok(Restored { path: linked.path.clone(), server: server_of(linked).unwrap_or_else(|| replaced.server.clone()) })
}

/// Writes the original at `path`, with the `rules` that the client has had for it since, such as a new approval.
fn restore(
    plan: &mut Plan,
    path: &[String],
    replaced: &Replaced,
    original: &Original,
    rules: Option<Map<String, Value>>,
) -> Result<(), Diagnosis> {
    plan.file.restore(path, original, &replaced.path)?;
    let Some(mut rules) = rules else { return Ok(()) };
    let mut entry = original.entry(&replaced.path).clone();
    let rules_before = own_keys(&entry);
    // Linking adds `"tools": ["*"]` for old releases of Copilot CLI, so that is not a rule of the user's.
    rules.retain(|key, value| rules_before.contains_key(key) || key != "tools" || *value != json!(["*"]));
    if rules != rules_before
        && let Some(fields) = entry.as_object_mut()
    {
        fields.retain(|key, _| !rules_before.contains_key(key) || rules.contains_key(key));
        fields.extend(rules);
        plan.file.set(path, &entry)?;
    }
    Ok(())
}
