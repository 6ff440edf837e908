//! Teaches the masker every secret at hand, since one server's key can turn up in a call to another.
//!
//! Nothing is read before the first launch or call, so that a hub starts without opening the keychain.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use patchbay_process::{Environment, Variables};
use patchbay_secrets::{Masker, SecretStore};
use patchbay_storage::blocking;
use tokio::sync::{Mutex, OnceCell, oneshot};

use super::entries::Entries;

/// How long the first launch waits for stored secrets that it may not need.
const STORE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct KnownSecrets {
    pub(super) masker: Masker,
    store_was_awaited: OnceCell<()>,
    /// The entries that were read last. Every edit makes a new `Entries`, so comparing pointers shows a change.
    entries_read: Mutex<Weak<Entries>>,
    has_learnt_once: AtomicBool,
}

impl KnownSecrets {
    pub(super) fn has_learnt_once(&self) -> bool {
        self.has_learnt_once.load(Ordering::Acquire)
    }

    pub(super) async fn learn_from_store(&self, store: Option<&SecretStore>) {
        self.store_was_awaited.get_or_init(|| read_store(self.masker.clone(), store.cloned())).await;
    }

    pub(super) async fn learn_from_variables(
        &self,
        environment: Environment,
        client_variables: Option<Arc<Variables>>,
    ) {
        let reading_environment = read_environment(self.masker.clone(), environment);
        let Some(client_variables) = client_variables else { return reading_environment.await };
        // A server that gets its client's variables does not wait for the login shell.
        tokio::spawn(reading_environment);
        read_variables(self.masker.clone(), client_variables).await;
    }

    /// Learns the secrets that are written into entries. This is the last step of learning.
    pub(super) async fn learn_from_entries(&self, entries: Arc<Entries>) {
        let mut entries_read = self.entries_read.lock().await;
        let these_entries = Arc::downgrade(&entries);
        if entries_read.ptr_eq(&these_entries) {
            return;
        }
        let masker = self.masker.clone();
        blocking(move || {
            masker.learn(entries.literal_secrets());
            masker.learn_ordinary(entries.public_words());
        })
        .await;
        *entries_read = these_entries;
        self.has_learnt_once.store(true, Ordering::Release);
    }
}

async fn read_environment(masker: Masker, environment: Environment) {
    read_variables(masker, environment.variables().await).await;
}

async fn read_variables(masker: Masker, variables: Arc<Variables>) {
    blocking(move || masker.recognise(variables.iter())).await;
}

async fn read_store(masker: Masker, store: Option<SecretStore>) {
    let (done, finished) = oneshot::channel();
    // The keychain may show a prompt and block. The process waits for tokio's threads when it exits, so this read gets
    // a plain thread.
    let _ = std::thread::Builder::new().name("secrets".into()).spawn(move || {
        let values = store.as_ref().map(SecretStore::readable_values).unwrap_or_default();
        masker.learn_stored(&values);
        let _ = done.send(());
    });
    let _ = tokio::time::timeout(STORE_TIMEOUT, finished).await;
}
