//! Putting a client's entries back.

use patchbay_config::{Diagnosis, Entry};

use super::backup::digest;
use super::record::{Replaced, Step};
use super::shape::own_keys;
use super::{Linker, Plan};
use crate::file::Original;

impl Linker {
    /// Undoes the recorded steps, the latest first.
    pub(super) fn undo(&self, plan: &mut Plan) -> Result<(), Diagnosis> {
        while let Some(step) = plan.steps.pop() {
            let original = step.backup.as_deref().map(|name| self.backup(name).read(&step.before)).transpose()?;
            match original {
                Some(original) if digest(&plan.file.text) == step.after => plan.file.text = original,
                None if digest(&plan.file.text) == step.after => {
                    plan.deletes_file = plan.steps.is_empty();
                    undo_entries(plan, &step, &Original::default())?;
                }
                original => {
                    let original = original.map(|text| Original::parse(&text, plan.file.syntax)).transpose()?;
                    undo_entries(plan, &step, &original.unwrap_or_default())?;
                }
            }
        }
        Ok(())
    }
}

/// For a file that has been changed since: only entries that still lead to Patchbay are touched.
fn undo_entries(plan: &mut Plan, step: &Step, original: &Original) -> Result<(), Diagnosis> {
    let leads_here = |entry: &Entry| entry.connect().is_some();
    for entry in
        plan.file.config()?.entries.iter().filter(|entry| leads_here(entry) && step.added.contains(&entry.path))
    {
        plan.file.remove(&entry.path)?;
    }
    let mut entries = plan.file.config()?.entries;
    for replaced in &step.replaced {
        let is_renamed = |entry: &Entry| {
            entry.connect().is_some_and(|connect| connect.server.as_ref() == Some(&replaced.server))
                && entry.path.split_last().map(|(_, container)| container)
                    == replaced.path.split_last().map(|(_, container)| container)
                && step.replaced.iter().all(|other| other.path != entry.path)
        };
        let place = entries.iter().position(|entry| entry.path == replaced.path);
        match &place.or_else(|| entries.iter().position(is_renamed)).map(|place| entries.remove(place)) {
            Some(entry) if leads_here(entry) => restore(plan, entry, replaced, original)?,
            Some(entry) => {
                plan.preview.notes.push(format!("`{}` was rewritten since it was linked, and stays so", entry.name))
            }
            None if replaced.removed => plan.file.restore(&replaced.path, original, &replaced.path)?,
            None => {}
        }
    }
    Ok(())
}

/// Keeps what was changed in the entry itself meanwhile, such as an approval or the client's off switch.
fn restore(plan: &mut Plan, linked: &Entry, replaced: &Replaced, original: &Original) -> Result<(), Diagnosis> {
    plan.file.restore(&linked.path, original, &replaced.path)?;
    let mut entry = original.entry(&replaced.path).clone();
    let (then, mut now) = (own_keys(&entry), own_keys(&linked.written));
    // Link itself adds this, for old releases of Copilot CLI.
    now.retain(|key, value| then.contains_key(key) || key != "tools" || *value != serde_json::json!(["*"]));
    if let Some(fields) = entry.as_object_mut().filter(|_| then != now) {
        fields.retain(|key, _| !then.contains_key(key) || now.contains_key(key));
        fields.extend(now);
        plan.file.set(&linked.path, &entry)?;
    }
    Ok(())
}
