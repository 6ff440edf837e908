//! Secrets and inputs. No request gives a value back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use patchbay_config::{Diagnosis, Input};
use patchbay_connection::Accounts;
use patchbay_manager::blocking;
use patchbay_secrets::StoreKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Request;
use crate::events::HubEvent;
use crate::hub::{Hub, HubKind};

/// The secret store.
#[derive(Serialize, Deserialize, TS)]
pub struct Secrets {
    /// Which one is in use, or would be for the first secret.
    pub store: StoreKind,
    /// The file that holds the values, unless the keychain does.
    pub file: Option<PathBuf>,
    /// The names in it, sorted.
    pub names: Vec<String>,
}

/// Which store is in use, and the names in it.
#[derive(Serialize, Deserialize, TS)]
pub struct ListSecrets {}

impl Request for ListSecrets {
    const METHOD: &str = "list_secrets";
    type Reply = Secrets;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let secrets = hub.secrets.clone();
        blocking(move || {
            let (store, mut names) = (secrets.kind()?, secrets.names()?);
            names.retain(|name| !Accounts::keeps(name));
            Ok(Secrets { store, file: (store == StoreKind::File).then(|| secrets.path().to_owned()), names })
        })
        .await
    }
}

/// Stores secrets or the answers to inputs, and restarts the servers that use them.
#[derive(Serialize, Deserialize, TS)]
pub struct SetSecrets {
    /// By name.
    pub values: BTreeMap<String, String>,
}

impl Request for SetSecrets {
    const METHOD: &str = "set_secrets";
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        // A command with `--config` saves nothing.
        if hub.options.kind == HubKind::Command && hub.options.config.is_some() {
            hub.manager.lend_secrets(self.values).await;
            return Ok(());
        }
        let stored = hub.manager.set_secrets(self.values).await;
        hub.publish(HubEvent::SecretsChanged);
        stored
    }
}

/// Deletes a secret.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveSecret {
    /// The secret's name.
    pub name: String,
}

impl Request for RemoveSecret {
    const METHOD: &str = "remove_secret";
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        hub.manager.remove_secret(&self.name).await.map(|()| hub.publish(HubEvent::SecretsChanged))
    }
}

/// The values that a server is waiting for, optional ones included.
#[derive(Serialize, Deserialize, TS)]
pub struct ListInputs {
    /// The server's name.
    pub name: String,
}

impl Request for ListInputs {
    const METHOD: &str = "list_inputs";
    type Reply = Vec<Input>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        hub.manager.missing_inputs(&self.name).await
    }
}

/// For each text, whether it has a known secret in it.
#[derive(Serialize, Deserialize, TS)]
pub struct SpotSecrets {
    /// The texts.
    pub texts: Vec<String>,
}

impl Request for SpotSecrets {
    const METHOD: &str = "spot_secrets";
    type Reply = Vec<bool>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let masker = hub.manager.masker().clone();
        Ok(blocking(move || self.texts.iter().map(|text| masker.mask(text) != *text).collect()).await)
    }
}
