//! The table of a manager's servers by name. Calls read it without a lock, and one edit at a time replaces it whole.

use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use indexmap::IndexMap;
use patchbay_config::{Identities, Identity};
use patchbay_diagnosis::Diagnosis;
use tokio::sync::{Mutex, MutexGuard};

use crate::client::Client;
use crate::gate::{Permissions, no_such_server};
use crate::server::Server;
use crate::services::Services;

/// The saved servers in their file's order, then the temporary ones.
pub(crate) type ServersByName = IndexMap<Arc<str>, Arc<Server>>;

pub(crate) struct ServerTable {
    pub(crate) services: Arc<Services>,
    pub(crate) identities: ArcSwap<Identities>,
    /// The servers whose stored state stays even if they are removed.
    kept: parking_lot::Mutex<Vec<Weak<Identity>>>,
    /// Every call reads this without a lock. It is replaced whole while `editing` is held.
    by_name: ArcSwap<ServersByName>,
    editing: Mutex<()>,
}

/// The right to change the table, which one task has at a time.
pub(crate) struct Edit<'a> {
    table: &'a ServerTable,
    _editing: MutexGuard<'a, ()>,
}

impl ServerTable {
    pub(crate) fn new(services: Arc<Services>) -> Self {
        Self {
            services,
            identities: ArcSwap::default(),
            kept: parking_lot::Mutex::default(),
            by_name: ArcSwap::default(),
            editing: Mutex::default(),
        }
    }

    pub(crate) fn all(&self) -> Vec<Arc<Server>> {
        self.by_name.load().values().cloned().collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Arc<Server>, Diagnosis> {
        self.by_name.load().get(name).cloned().ok_or_else(|| no_such_server(name))
    }

    /// Like [`Self::get`], but a client that may see no server at all is told why, in place of "there is no server".
    pub(crate) fn get_for(&self, name: &str, client: &Client) -> Result<Arc<Server>, Diagnosis> {
        self.get(name).map_err(|absent| match client.permissions() {
            Permissions::Nothing(cause) => Arc::unwrap_or_clone(cause),
            Permissions::Everything | Permissions::Profile(..) => absent,
        })
    }

    pub(crate) fn keep_state_of(&self, name: &str) -> Option<Arc<Identity>> {
        let identity = Arc::new(self.identities.load().get(name)?.clone());
        let mut kept = self.kept.lock();
        kept.retain(|other| other.strong_count() > 0);
        kept.push(Arc::downgrade(&identity));
        Some(identity)
    }

    pub(crate) fn kept_identities(&self) -> Vec<Arc<Identity>> {
        self.kept.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) async fn edit(&self) -> Edit<'_> {
        Edit { table: self, _editing: self.editing.lock().await }
    }
}

impl Edit<'_> {
    pub(crate) fn servers(&self) -> ServersByName {
        ServersByName::clone(&self.table.by_name.load())
    }

    pub(crate) fn replace(&self, servers: ServersByName) {
        let definitions = servers.values().map(|server| server.definition.load_full()).collect();
        self.table.services.launcher.set_entries(definitions);
        self.table.by_name.store(Arc::new(servers));
    }
}

/// The servers end with the last clone of their manager.
impl Drop for ServerTable {
    fn drop(&mut self) {
        self.services.shutdown.cancel();
    }
}
