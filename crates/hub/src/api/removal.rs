//! Removing a server, and putting it back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::Identity;
use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::terminal::Terminal;
use super::{Effect, Request, Topic};
use crate::hub::Hub;
use crate::undoable_removals::Removal;

/// How long a removal can be undone. It is longer than the window shows its Undo button.
const UNDO_TIMEOUT: Duration = Duration::from_secs(60);

/// Gives the folder in which a locked server's data stays, if it has any. The removal goes ahead whatever happens here.
async fn leave_data_with_runner(hub: &Hub, name: &str) -> Option<PathBuf> {
    let server = hub.manager.server(name).ok()?;
    server.status().package?.locked?;
    let (job, _) = hub.begin_job(&server, &Terminal::default(), "").await.ok()?;
    Box::pin(job.leave_data_with_runner()).await.ok()?
}

async fn take_out(hub: &Hub, name: String, kept_state: Option<Arc<Identity>>) -> Result<Removal, Diagnosis> {
    let server = hub.manager.server(&name).ok();
    let from_file = hub.edit(move |document| document.take_out(&name)).await?;
    Ok(Removal { from_file, server, _kept_state: kept_state })
}

/// Removes a server, saved or temporary. Answers with what the user should know about the clients that had it.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveServer {
    pub name: String,
}

impl Request for RemoveServer {
    const METHOD: &str = "remove_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        if hub.manager.server(&self.name).is_ok_and(|server| server.status().temporary) {
            hub.manager.stop_server(&self.name).await?;
            return Ok(Vec::new());
        }
        let data_folder = leave_data_with_runner(hub, &self.name).await;
        let signed_out = take_out(hub, self.name.clone(), None).await?.sign_out(&hub.manager).await;
        let mut notes = notes_on_leftover_entries(hub, &self.name).await;
        if let Some(folder) = data_folder {
            notes.push(format!("the data that it stored among its own files stays in {}", folder.display()));
        }
        if let Err(cause) = signed_out {
            notes.push(format!("its sign-in is still stored: {}", cause.message));
        }
        Ok(notes)
    }
}

/// Removes a saved server. For a minute `restore_server` can put it back, and only then is it signed out.
/// Answers with the removal's id.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveServerWithUndo {
    pub name: String,
}

impl Request for RemoveServerWithUndo {
    const METHOD: &str = "remove_server_with_undo";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = u32;

    async fn run(self, hub: &Arc<Hub>) -> Result<u32, Diagnosis> {
        leave_data_with_runner(hub, &self.name).await;
        let mut undoable = hub.undoable_removals.lock().await;
        let removal = take_out(hub, self.name.clone(), hub.manager.keep_state_of(&self.name)).await?;
        let id = undoable.add(removal);
        drop(undoable);

        let weak_hub = Arc::downgrade(hub);
        tokio::spawn(async move {
            tokio::time::sleep(UNDO_TIMEOUT).await;
            if let Some(hub) = weak_hub.upgrade() {
                hub.undoable_removals.lock().await.finish_up_to(id, &hub.manager).await;
            }
        });
        Ok(id)
    }
}

/// Puts a removed server back, with its settings, secrets, sign-in, lists, suites, calls and places in the profiles.
#[derive(Serialize, Deserialize, TS)]
pub struct RestoreServer {
    /// What `remove_server_with_undo` gave.
    pub id: u32,
}

impl Request for RestoreServer {
    const METHOD: &str = "restore_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let mut undoable = hub.undoable_removals.lock().await;
        let Some(removal) = undoable.get(self.id) else {
            return Err(Diagnosis::new(Code::NotFound, "it is too late to put that server back").hint("add it again"));
        };
        let from_file = removal.from_file.clone();
        hub.edit(move |document| document.restore(&from_file)).await?;
        undoable.forget(self.id);
        Ok(())
    }
}

async fn notes_on_leftover_entries(hub: &Arc<Hub>, server: &String) -> Vec<String> {
    let Ok((_, files)) = hub.clients_files().await else { return Vec::new() };
    let mut notes = Vec::new();
    for found in files.iter().filter(|found| found.given.contains(server)) {
        let title = found.client.title();
        let file = found.file.display();
        notes.push(format!(
            "{title} still lists it, and will fail to reach it or get the next server of that name: \
            remove it from {file}, or unlink {title}"
        ));
    }
    notes
}
