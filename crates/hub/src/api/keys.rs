//! The requests with which the user enters a server's keys again, wherever the server has them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use patchbay_config::{Document, EntryText, Input, MCPServerConfigV2};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::SecretStore;
use patchbay_storage::{blocking, now_ms};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::entries::{SaveMode, entry_text_of, save_as_typed, saved_server};
use super::secrets::SetSecrets;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// The values of a server that can be entered: its secrets, its inputs, and the keys that are written out in its entry.
#[derive(Serialize, Deserialize, TS)]
pub struct ListKeys {
    pub name: String,
}

impl Request for ListKeys {
    const METHOD: &str = "list_keys";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<Input>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<Input>, Diagnosis> {
        let mut keys = hub.manager.all_inputs(&self.name).await?;
        let file = hub.file.clone();
        let store = hub.secrets.clone();
        keys.extend(blocking(move || written_out_keys(&file.document()?, &store, &self.name)).await?);
        Ok(keys)
    }
}

/// Each has the name that it gets when it is moved to the store.
fn written_out_keys(document: &Document, store: &SecretStore, name: &str) -> Result<Vec<Input>, Diagnosis> {
    let Some(server) = saved_server(document, name) else { return Ok(Vec::new()) };
    let Some(identity) = document.identities().get(name) else { return Ok(Vec::new()) };
    let (_, secrets) = store.separate(&server, identity)?;
    Ok(secrets.iter().map(|secret| Input::for_secret(identity.present_name(&secret.name))).collect())
}

/// Gives new values to some of the keys that `list_keys` names, and restarts the servers that use them.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeKeys {
    pub name: String,
    /// By the `secret` of each key.
    pub values: BTreeMap<String, String>,
}

impl Request for ChangeKeys {
    const METHOD: &str = "change_keys";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Secrets]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let Self { name, values } = self;
        let file = hub.file.clone();
        let store = hub.secrets.clone();
        let server = name.clone();
        let written_out = blocking(move || written_out_keys(&file.document()?, &store, &server)).await?;
        if written_out.iter().any(|key| values.contains_key(&key.secret)) {
            move_keys_to_store(hub, name.clone()).await?;
        }
        SetSecrets { values }.run(hub).await?;

        // The old token's expiry would keep the new one from being sent.
        if hub.manager.server(&name)?.config().is_ok_and(|server| has_expired(&server)) {
            hub.edit(move |document| document.set_field(&name, "expires_at", None)).await?;
        }
        Ok(())
    }
}

async fn move_keys_to_store(hub: &Hub, name: String) -> Result<(), Diagnosis> {
    let store = hub.secrets.clone();
    hub.edit(move |document| {
        let typed = EntryText::parse(&entry_text_of(document, &name)?)?;
        save_as_typed(document, &store, &name, typed, SaveMode::Edit, &BTreeSet::new())?;
        Ok(())
    })
    .await
}

fn has_expired(server: &MCPServerConfigV2) -> bool {
    let expires_at = server.transport.remote().and_then(|remote| remote.expires_at);
    expires_at.is_some_and(|expiry| expiry <= now_ms())
}
