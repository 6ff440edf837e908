//! Editing one saved server.

use std::sync::Arc;

use patchbay_clients::Installed;
use patchbay_config::{Code, Diagnosis, Document, MCPServerConfigV2, parse_json};
use patchbay_connection::wire::{JsonText, Raw};
use patchbay_manager::blocking;
use patchbay_secrets::SecretStore;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::Request;
use crate::background;
use crate::hub::Hub;

/// A saved server's entry, with its variables unexpanded.
#[derive(Serialize, Deserialize, TS)]
pub struct GetEntry {
    /// The server's name.
    pub name: String,
}

impl Request for GetEntry {
    const METHOD: &str = "get_entry";
    type Reply = JsonText;

    async fn run(self, hub: &Arc<Hub>) -> Result<JsonText, Diagnosis> {
        let file = hub.file.clone();
        blocking(move || Ok(JsonText(Raw::of(entry_of(&file.document()?, &self.name)?)))).await
    }
}

pub(super) fn entry_of<'a>(document: &'a Document, name: &str) -> Result<&'a Value, Diagnosis> {
    document.entry(name).ok_or_else(|| Diagnosis::new(Code::NotFound, format!("there is no saved server `{name}`")))
}

/// Adds a server or replaces its entry. Values that are plainly secret go to the secret store. Answers as
/// `rename_server` does.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveServer {
    /// The server's name.
    pub name: String,
    /// The entry, as JSON that may have comments.
    pub entry: String,
    /// The name that it was saved under, if it is being edited.
    pub replacing: Option<String>,
}

impl Request for SaveServer {
    const METHOD: &str = "save_server";
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let (entry, secrets) = (parse_json(&self.entry)?, hub.secrets.clone());
        let (from, to) = (self.replacing.as_ref().unwrap_or(&self.name).clone(), self.name.clone());
        let change =
            move |document: &mut Document| save(document, &secrets, &self.name, entry, self.replacing.as_deref());
        hub.edit_and_rename(&from, &to, change).await
    }
}

/// The secrets are stored before the caller writes the document, so that no reference ever leads nowhere.
pub(super) fn save(
    document: &mut Document,
    store: &SecretStore,
    name: &str,
    mut entry: Value,
    replacing: Option<&str>,
) -> Result<(), Diagnosis> {
    let (server, _) = MCPServerConfigV2::from_entry(name, &entry)
        .map_err(|rejected| Diagnosis::new(Code::InvalidEntry, format!("`{name}`: {}", rejected.reason)))?;
    let (separated, secrets) = store.separate(&server)?;
    if !secrets.is_empty() {
        entry = separated.to_entry();
    }
    match replacing {
        None => document.add(name, &entry)?,
        Some(old) => {
            document.rename(old, name)?;
            document.replace(name, &entry)?;
        }
    }
    secrets.iter().try_for_each(|secret| store.set(&secret.name, &secret.value))
}

/// Sets some keys of a saved server's entry.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeServer {
    /// The server's name.
    pub name: String,
    /// The keys. `null` removes one.
    #[ts(type = "Record<string, unknown>")]
    pub set: Map<String, Value>,
}

impl Request for ChangeServer {
    const METHOD: &str = "change_server";
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.edit(move |document| {
            let before = entry_of(document, &self.name)?;
            let mut after = before.as_object().cloned().unwrap_or_default();
            for (key, value) in &self.set {
                if value.is_null() {
                    after.shift_remove(key);
                } else {
                    after.insert(key.clone(), value.clone());
                }
            }
            if MCPServerConfigV2::from_entry(&self.name, before).is_ok() {
                // All at once, since a change of transport is valid only when it is whole.
                return document.replace(&self.name, &after.into());
            }
            self.set.keys().try_for_each(|key| document.set_field(&self.name, key, after.get(key)))
        })
        .await
    }
}

/// Removes a server, saved or temporary. Answers with what the user should know about the clients that had it.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveServer {
    /// The server's name.
    pub name: String,
}

impl Request for RemoveServer {
    const METHOD: &str = "remove_server";
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        if hub.manager.server(&self.name).is_ok_and(|server| server.status().temporary) {
            return hub.manager.stop_server(&self.name).await.map(|()| Vec::new());
        }
        let name = self.name.clone();
        hub.edit(move |document| document.remove(&name)).await?;
        let signed_out = hub.manager.forget_sign_in(&self.name).await;
        let still_signed_in = signed_out.err().map(|cause| format!("its sign-in is still stored: {}", cause.message));
        let files = hub.clients_files().await.map(|(_, files)| files).unwrap_or_default();
        let note = |found: &Installed| {
            let (title, file) = (found.client.title(), found.file.display());
            format!(
                "{title} still has an entry for it, which will now fail: remove that from {file}, or unlink {title}"
            )
        };
        Ok(files.iter().filter(|found| found.given.contains(&self.name)).map(note).chain(still_signed_in).collect())
    }
}

/// Saves the built-in demo server, unless it is saved already, and gives its name.
#[derive(Serialize, Deserialize, TS)]
pub struct AddDemoServer {}

impl Request for AddDemoServer {
    const METHOD: &str = "add_demo_server";
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let entry = json!({"command": background::program(), "args": ["demo-server"]});
        hub.edit(move |document| {
            let mut name = "demo".to_owned();
            for number in 2.. {
                match document.entry(&name) {
                    None => document.add(&name, &entry)?,
                    Some(saved) if saved["args"] == entry["args"] => break,
                    Some(_) => name = format!("demo-{number}"),
                }
            }
            Ok(name)
        })
        .await
    }
}
