//! Renaming a server, with all that goes by its name.

use std::collections::BTreeMap;
use std::sync::Arc;

use patchbay_clients::WithdrawnTools;
use patchbay_config::{Diagnosis, Document, secret_name};
use patchbay_harness::Shelf;
use patchbay_manager::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Request;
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
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let (from, to) = (self.from.clone(), self.to.clone());
        hub.edit_and_rename(&self.from, &self.to, move |document| document.rename(&from, &to)).await
    }
}

impl Hub {
    /// Makes an edit by which the server `from` comes to be called `to`, and takes along all that goes by its name.
    ///
    /// Once the entry is renamed, what cannot follow it is a note and no failure. That stays whole under the old name.
    pub(super) async fn edit_and_rename(
        self: &Arc<Self>,
        from: &str,
        to: &str,
        change: impl FnOnce(&mut Document) -> Result<(), Diagnosis> + Send + 'static,
    ) -> Result<Vec<String>, Diagnosis> {
        if from == to {
            return self.edit(change).await.map(|()| Vec::new());
        }
        let (manager, old, new) = (self.manager.clone(), from.to_owned(), to.to_owned());
        self.edit(move |document| change(document).and_then(|()| manager.carry_choices(&old, &new))).await?;

        let (old, new) = (Shelf::of(&self.options.home, from), Shelf::of(&self.options.home, to));
        let left_behind = |what: &str, cause: Diagnosis| format!("{what} did not follow it: {}", cause.message);
        let mut notes = Vec::new();
        notes.extend(self.manager.move_sign_in(from, to).await.err().map(|cause| left_behind("its sign-in", cause)));
        notes.extend(blocking(move || old.move_to(&new)).await.err().map(|cause| left_behind("its suites", cause)));
        notes.extend(self.move_answers(from, to).await.err().map(|cause| left_behind("its inputs", cause)));
        notes.extend(self.move_links(from, to).await.unwrap_or_else(|cause| vec![left_behind("its clients", cause)]));
        Ok(notes)
    }

    /// The answer to an input is stored under its server's name. It replaces one that a removed server left there.
    async fn move_answers(&self, from: &str, to: &str) -> Result<(), Diagnosis> {
        let needed = self.manager.server(to)?.secret_names().await;
        let (old, new) = (secret_name(from, ""), secret_name(to, ""));
        let (store, file) = (self.secrets.clone(), self.file.clone());
        let (answers, unused) = blocking(move || {
            let (document, mut answers, mut unused) = (file.document()?, BTreeMap::new(), Vec::new());
            let is_named = |name: &String| document.text().contains(&format!("secret:{name}"));
            for after in needed.into_iter().filter(|name| !is_named(name)) {
                let Some(before) = after.strip_prefix(&new).map(|name| format!("{old}{name}")) else { continue };
                let Some(answer) = store.get(&before)? else { continue };
                answers.insert(after, answer);
                unused.extend(Some(before).filter(|name| !is_named(name)));
            }
            Ok::<_, Diagnosis>((answers, unused))
        })
        .await?;
        if answers.is_empty() {
            return Ok(());
        }
        self.manager.set_secrets(answers).await?;
        for name in unused {
            self.manager.remove_secret(&name).await?;
        }
        self.publish(HubEvent::SecretsChanged);
        Ok(())
    }

    /// Only a file that was linked is edited. For an entry that was written by hand, the user is told what to change.
    async fn move_links(self: &Arc<Self>, from: &str, to: &str) -> Result<Vec<String>, Diagnosis> {
        let _one_at_a_time = self.changing_clients.lock().await;
        let (linker, files) = self.clients_files().await?;
        let (from, to) = (from.to_owned(), to.to_owned());
        let withdrawn = WithdrawnTools::of(&self.options.home);
        let notes = blocking(move || {
            let mut notes = Vec::from_iter(withdrawn.rename(&from, &to).err().map(|cause| cause.message));
            for found in files {
                let (title, file, is_linked) = (found.client.title(), &found.file, linker.has_changed(&found.file));
                let by_hand = format!("change `--server {from}` to `--server {to}` in {}", file.display());
                let outcome = match found.problem {
                    Some(problem) if is_linked => Err(problem),
                    // The record of a merged or removed entry names the server too.
                    _ if !is_linked && !found.given.contains(&from) => continue,
                    _ => linker.rename(found.client, file, &from, &to),
                };
                let outcome = outcome.and_then(|plan| match plan.preview.difference.is_empty() {
                    false if !is_linked => Ok(vec![format!("{title} still asks for `{from}`: {by_hand}")]),
                    false => linker.apply(&plan).map(|()| {
                        [vec![format!("{title} now asks for `{to}`: restart it")], plan.preview.notes].concat()
                    }),
                    true => linker.apply(&plan).map(|()| plan.preview.notes),
                });
                notes.extend(outcome.unwrap_or_else(|cause| vec![format!("{}; {by_hand}", cause.message)]));
            }
            notes
        })
        .await;
        self.publish(HubEvent::ClientsChanged);
        Ok(notes)
    }
}
