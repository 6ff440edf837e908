//! Giving servers their secrets and inputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use patchbay_config::{Code, Context, Diagnosis, Input};
use patchbay_secrets::SecretStore;

use crate::blocking;
use crate::manager::MCPServerManager;
use crate::server::Server;

impl MCPServerManager {
    /// The values that a server is waiting for, optional ones included.
    pub async fn missing_inputs(&self, name: &str) -> Result<Vec<Input>, Diagnosis> {
        let config = self.server(name)?.config()?;
        self.shared().in_context(config, None, |config, context| config.missing_inputs(context)).await
    }

    /// Stores secrets by name. Each server that uses one of them starts again, once, if it was wanted.
    pub async fn set_secrets(&self, values: BTreeMap<String, String>) -> Result<(), Diagnosis> {
        let (store, names) = (self.store()?, values.keys().cloned().collect());
        let masker = self.masker().clone();
        let set = move |(name, value): (String, String)| store.set(&name, &value).map(|()| masker.learn([value]));
        let stored = blocking(move || values.into_iter().try_for_each(set)).await;
        self.secrets_changed(names).await;
        stored
    }

    /// [`Self::set_secrets`], for as long as this manager lives. Nothing is stored.
    pub async fn lend_secrets(&self, values: BTreeMap<String, String>) {
        let names = values.keys().cloned().collect();
        self.masker().learn(values.values());
        self.shared().lent_secrets.lock().extend(values);
        self.secrets_changed(names).await;
    }

    /// Deletes a secret, and takes it from the servers that use it.
    pub async fn remove_secret(&self, name: &str) -> Result<(), Diagnosis> {
        let (store, owned) = (self.store()?, name.to_owned());
        blocking(move || match store.names()?.contains(&owned) {
            true => store.remove(&owned),
            false => Err(Diagnosis::new(Code::NotFound, format!("there is no secret `{owned}`"))
                .hint("`patchbay secret list` lists them")),
        })
        .await?;
        self.secrets_changed(vec![name.to_owned()]).await;
        Ok(())
    }

    pub(crate) fn store(&self) -> Result<SecretStore, Diagnosis> {
        self.options().secrets.clone().ok_or_else(|| Diagnosis::new(Code::Usage, "this manager has no secret store"))
    }

    async fn secrets_changed(&self, names: Vec<String>) {
        let names: Arc<[String]> = names.into();
        for server in self.servers() {
            if server.reads_any(names.clone()).await {
                server.forget_lists().await;
            }
        }
    }
}

impl Server {
    /// Expands the definition against a stand-in for the store, which only notes what it is asked for.
    async fn reads_any(&self, names: Arc<[String]>) -> bool {
        let Ok(config) = self.config() else { return false };
        let reading = self.shared.in_context(config, None, move |config, context| {
            let is_read = std::cell::Cell::new(false);
            let secret = |name: &str| {
                is_read.set(is_read.get() || names.iter().any(|changed| changed == name));
                Ok(None)
            };
            let _ = config.missing_inputs(&Context { secret: &secret, ..*context });
            is_read.get()
        });
        reading.await
    }
}
