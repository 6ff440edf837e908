//! Renames a server, and then updates what refers to it by name: profiles, and the entries in AI clients' files. All
//! other state is stored under the server's id, which stays.

use std::sync::Arc;

use patchbay_clients::{Installed, Linker};
use patchbay_config::{Document, Identities};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::Hub;

/// Gives a saved server another name. Answers with what the user should know about the clients that have it.
#[derive(Serialize, Deserialize, TS)]
pub struct RenameServer {
    /// Its name.
    pub from: String,
    /// Its new name.
    pub to: String,
}

impl Request for RenameServer {
    const METHOD: &str = "rename_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Clients]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let ((), notes) = hub.edit_and_finish_renames(move |document| document.rename(&self.from, &self.to)).await?;
        Ok(notes)
    }
}

impl Hub {
    /// Makes an edit that may rename a server. Gives what `change` gives, and what the user should know about the
    /// clients that have the server.
    pub(super) async fn edit_and_finish_renames<R: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Document) -> Result<R, Diagnosis> + Send + 'static,
    ) -> Result<(R, Vec<String>), Diagnosis> {
        let _one_at_a_time = self.changing_clients.lock().await;
        let outcome = self.edit(change).await?;
        Ok((outcome, self.finish_renames().await))
    }

    /// Finishes a rename that was made by hand, or that a crash has interrupted.
    pub(crate) async fn follow_renames(self: &Arc<Self>) {
        // Most reloads rename nothing, and must not wait for a `link` that is under way.
        if self.manager.identities().unfinished_renames().is_empty() {
            return;
        }
        let _one_at_a_time = self.changing_clients.lock().await;
        for note in self.finish_renames().await {
            tracing::info!("{note}");
        }
    }

    /// Points clients' entries at the new names of servers. Until then an old name leads to its server.
    async fn finish_renames(self: &Arc<Self>) -> Vec<String> {
        if self.manager.identities().unfinished_renames().is_empty() || self.options.config.is_some() {
            return Vec::new();
        }
        let _among_processes = match self.take_linking_lock().await {
            Ok(lock) => lock,
            Err(cause) => return vec![format!("its clients still ask for its old name: {}", cause.message)],
        };
        let identities = self.manager.identities();
        let renames = identities.unfinished_renames();
        let mut notes = Vec::new();
        let mut finished = Vec::new();
        for (from, to) in renames {
            let rename = Rename { from, to };
            // If the same edit gave the old name to another server, the user wants clients to get that other server. So
            // their entries stay.
            if identities.get(&rename.from).is_some() {
                finished.push(rename.to);
                continue;
            }
            let profiles_follow = self.rename_in_profiles(rename.clone()).await.is_ok();
            if self.rename_in_clients(&rename, &mut notes).await && profiles_follow {
                finished.push(rename.to);
            }
        }
        let file = self.file.clone();
        let note_as_finished = move |identities: &mut Identities| {
            for name in &finished {
                identities.finish_rename(name);
            }
        };
        // If this fails, the next start goes through these renames again, which does no harm.
        let _ = blocking(move || file.edit_identities(note_as_finished)).await;
        self.try_reload().await;
        self.publish(HubEvent::ClientsChanged);
        notes
    }

    /// A rename by hand leaves the old name in the profiles. A profile that has the new name has been changed
    /// already, by the user or by [`Document::rename`].
    async fn rename_in_profiles(&self, Rename { from, to }: Rename) -> Result<(), Diagnosis> {
        self.edit(move |document| {
            for (name, profile) in document.profiles().by_name {
                if profile.is_ok_and(|profile| !profile.names(&to)) {
                    document.change_profile(&name, |profile| profile.move_server(&from, Some(&to)))?;
                }
            }
            Ok(())
        })
        .await
    }

    /// Puts the new name into the clients' files. Gives whether that succeeded for every file that Patchbay may edit.
    async fn rename_in_clients(self: &Arc<Self>, rename: &Rename, notes: &mut Vec<String>) -> bool {
        let (linker, files) = match self.clients_files().await {
            Ok(found) => found,
            Err(cause) => {
                notes.push(format!("its clients still ask for `{}`: {}", rename.from, cause.message));
                return false;
            }
        };
        let rename = rename.clone();
        let outcomes =
            blocking(move || files.into_iter().map(|found| rename.in_file(found, &linker)).collect::<Vec<_>>());
        let mut is_finished = true;
        for outcome in outcomes.await {
            is_finished &= outcome.is_ok();
            notes.extend(outcome.unwrap_or_else(|cause| vec![cause.message]));
        }
        is_finished
    }
}

#[derive(Clone)]
struct Rename {
    from: String,
    to: String,
}

impl Rename {
    /// Only a file that was linked is edited. For an entry that was written by hand, the user is told what to change.
    fn in_file(&self, found: Installed, linker: &Linker) -> Result<Vec<String>, Diagnosis> {
        let Self { from, to } = self;
        let client = found.client.title();
        let by_hand = format!("change `--server {from}` to `--server {to}` in {}", found.file.display());
        let failed = |cause: Diagnosis| Diagnosis { message: format!("{}; {by_hand}", cause.message), ..cause };
        let is_linked = linker.has_changed(&found.file);
        // A linked file counts even if it has no entry for the server: `links.json` also names merged and removed ones.
        if !is_linked && !found.given.contains(from) {
            return Ok(Vec::new());
        }
        if let Some(problem) = found.problem {
            return Err(failed(problem));
        }
        let plan = linker.rename(found.client, &found.file, from, to).map_err(failed)?;
        let changes_file = !plan.preview.difference.is_empty();
        if changes_file && !is_linked {
            return Ok(vec![format!("{client} still asks for `{from}`: {by_hand}")]);
        }
        linker.apply(&plan).map_err(failed)?;
        let mut notes = plan.preview.notes;
        if changes_file {
            notes.insert(0, format!("{client} still shows `{to}` under its old name, which goes on working"));
        }
        Ok(notes)
    }
}
