//! The requests that list, set and remove secrets, and that list the inputs which a server lacks. No request gives a
//! secret's value back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use patchbay_config::{Identities, Input, ServersFile, is_internal_secret};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::StoreKind;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::{Hub, HubKind};

/// How many similar names are suggested when no server uses the name that was set.
const MAX_SUGGESTIONS: usize = 3;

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
    const EFFECT: Effect = Effect::Reads(&[Topic::Config, Topic::Secrets]);
    type Reply = Secrets;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let secrets = hub.secrets.clone();
        let identities = hub.manager.identities();
        blocking(move || {
            let store = secrets.kind()?;
            let mut stored_names = secrets.names()?;
            stored_names.retain(|name| !is_internal_secret(name));
            let mut names = identities.written_names(stored_names);
            names.sort();
            // A secret that was set in advance hides a removed server's secret of the same name, so that name is listed
            // once.
            names.dedup();
            Ok(Secrets { store, file: (store == StoreKind::File).then(|| secrets.path().to_owned()), names })
        })
        .await
    }
}

/// For the name of each secret that any server uses, the names of those servers.
#[derive(Serialize, Deserialize, TS)]
pub struct ListSecretUsers {}

impl Request for ListSecretUsers {
    const METHOD: &str = "list_secret_users";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config, Topic::Secrets]);
    type Reply = BTreeMap<String, Vec<String>>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        // The window says so itself if the file cannot be read.
        let mut users = secrets_of_rejected_servers(hub).await.unwrap_or_default();
        for (stored_name, servers) in hub.manager.secrets_in_use().await {
            users.entry(stored_name).or_default().extend(servers.iter().map(|server| server.name().to_string()));
        }
        let names = hub.manager.identities().written_names(users.keys().cloned().collect());
        Ok(names.into_iter().zip(users.into_values()).collect())
    }
}

/// By each secret's name in the store, the servers that refer to it but have a mistake in their settings. The manager
/// does not count those as users, but they need the secret once they are fixed.
pub(super) async fn secrets_of_rejected_servers(hub: &Hub) -> Result<BTreeMap<String, Vec<String>>, Diagnosis> {
    let file = hub.file.clone();
    let document = blocking(move || file.document()).await?;
    let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for rejected in document.parsed().rejected {
        let text = document.entry_text(&rejected.name).unwrap_or_default();
        for reference in text.split("${secret:").skip(1) {
            let Some((written, _)) = reference.split_once('}') else { continue };
            users.entry(document.identities().stored_name(written)).or_default().push(rejected.name.clone());
        }
    }
    Ok(users)
}

/// Stores secrets or the answers to inputs, and restarts the servers that use them. Answers with a warning for each
/// name that may not be the one which the user meant.
#[derive(Serialize, Deserialize, TS)]
pub struct SetSecrets {
    /// By name.
    pub values: BTreeMap<String, String>,
}

impl Request for SetSecrets {
    const METHOD: &str = "set_secrets";
    const EFFECT: Effect = Effect::Changes(&[Topic::Secrets]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        // A command with `--config` saves nothing.
        if hub.options.kind == HubKind::Command && hub.options.config.is_some() {
            hub.manager.lend_secrets(self.values).await;
            return Ok(Vec::new());
        }
        let names: Vec<String> = self.values.keys().cloned().collect();
        hub.prepare_to_set_secrets(names.clone()).await?;
        let stored = hub.manager.set_secrets(self.values).await;
        hub.publish(HubEvent::SecretsChanged);
        stored?;

        let identities = hub.manager.identities();
        let in_use = hub.manager.secrets_in_use().await;
        let stored_in_use: Vec<String> = in_use.into_keys().collect();
        let names_in_use = identities.written_names(stored_in_use.clone());
        let mut warnings = Vec::new();
        for name in names {
            let stored_name = identities.stored_name(&name);
            let Some(index) = stored_in_use.iter().position(|stored| *stored == stored_name) else {
                warnings.push(no_server_uses(&name, &names_in_use));
                continue;
            };
            let present_name = &names_in_use[index];
            if *present_name != name {
                warnings.push(format!("`{name}` is another name for `{present_name}`, which has changed"));
            }
        }
        Ok(warnings)
    }
}

fn no_server_uses(name: &str, names_in_use: &[String]) -> String {
    let last_part = |name: &str| name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let mut warning = format!("no server uses the name `{name}`");
    for meant in names_in_use.iter().filter(|in_use| last_part(in_use) == last_part(name)).take(MAX_SUGGESTIONS) {
        warning += &format!("; `{meant}` is in use, and was not changed");
    }
    warning
}

impl Hub {
    /// Updates `identities.json` so that each of these secrets goes to the right server. A secret may be set before its
    /// server is added, even under a name that a removed server has had.
    async fn prepare_to_set_secrets(&self, names: Vec<String>) -> Result<(), Diagnosis> {
        let home = self.options.home.clone();
        let prepare = move |identities: &mut Identities| {
            for name in &names {
                identities.prepare_to_set(name);
            }
        };
        let known = self.manager.identities();
        let mut prepared = Identities::clone(&known);
        prepare(&mut prepared);
        // A new home needs `identities.json` before its first secret. Otherwise the next start would migrate the home
        // as one of the first release, and take the secret for the leftover of a removed server.
        let is_new_home = !Identities::are_stored(&home) && !ServersFile::of(&home).path().exists();
        if prepared == *known && !is_new_home {
            return Ok(());
        }
        blocking(move || ServersFile::of(&home).edit_identities(prepare)).await?;
        self.reload().await
    }
}

/// Deletes a secret. Answers with the names of the servers that use it.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveSecret {
    /// The secret's name.
    pub name: String,
}

impl Request for RemoveSecret {
    const METHOD: &str = "remove_secret";
    const EFFECT: Effect = Effect::Changes(&[Topic::Secrets]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let users = hub.manager.remove_secret(&self.name).await?;
        hub.publish(HubEvent::SecretsChanged);
        Ok(users.iter().map(|server| server.name().to_string()).collect())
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
    const EFFECT: Effect = Effect::Untracked;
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
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<bool>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let masker = hub.manager.masker().clone();
        Ok(blocking(move || self.texts.iter().map(|text| masker.mask(text) != *text).collect()).await)
    }
}
