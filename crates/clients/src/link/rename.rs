//! Having a client's entries follow a server to its new name.

use std::path::Path;

use patchbay_config::ClientKind;
use patchbay_diagnosis::Diagnosis;
use serde_json::Value;

use super::connect_entry::{connection_of, server_option};
use super::{Linker, Plan, leads_to};

impl Linker {
    /// Points the entries for the server `from` at `to`. The entries keep their names, so the client's names for their
    /// tools do not change.
    ///
    /// An entry that cannot be changed is among the preview's `notes`.
    pub fn rename(&self, client: ClientKind, file: &Path, from: &str, to: &str) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        let entries = plan.file.config()?.entries;
        for entry in &entries {
            if !leads_to(entry, from) || !self.is_for_this_home(entry) {
                continue;
            }
            match pointed_at(&entry.written, to) {
                Some(changed) if plan.file.is_editable() => plan.file.set(&entry.path, &changed)?,
                _ => plan.preview.notes.push(format!(
                    "`{}` in {} still has `--server {from}`: change that to `--server {to}`",
                    entry.name,
                    file.display()
                )),
            }
        }
        for step in &mut plan.steps {
            let replaced = step.replaced.iter_mut().map(|replaced| &mut replaced.server);
            let taken = step.taken.iter_mut().map(|taken| &mut taken.server);
            for server in replaced.chain(taken) {
                if server == from {
                    *server = to.to_owned();
                }
            }
        }
        plan.finish()
    }
}

/// `entry` with another `--server`, and all else as it is.
pub(super) fn pointed_at(entry: &Value, server: &str) -> Option<Value> {
    let mut entry = entry.clone();
    let connection = connection_of(&mut entry);
    let key = ["args", "command"].into_iter().find(|key| connection[key].is_array())?;
    let words = connection[key].as_array_mut()?;
    let is_option = |word: &str| word == "--server" || word.starts_with("--server=");
    let start = words.iter().position(|word| word.as_str().is_some_and(is_option))?;
    let end = if words[start] == "--server" { start + 2 } else { start + 1 };
    words.splice(start..end.min(words.len()), server_option(server).into_iter().map(Value::from));
    Some(entry)
}
