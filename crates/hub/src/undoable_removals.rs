//! The servers that are out of `servers.json`, and can still be put back.

use std::sync::Arc;

use patchbay_config::{Identity, RemovedServer};
use patchbay_diagnosis::Diagnosis;
use patchbay_manager::{MCPServerManager, Server};

/// A server that is out of the file, and has not been signed out yet.
pub(crate) struct Removal {
    pub(crate) from_file: RemovedServer,
    pub(crate) server: Option<Arc<Server>>,
    /// The manager deletes none of the server's stored state while this exists.
    pub(crate) _kept_state: Option<Arc<Identity>>,
}

impl Removal {
    pub(crate) async fn sign_out(self, manager: &MCPServerManager) -> Result<(), Diagnosis> {
        let Some(identity) = self.from_file.identity() else { return Ok(()) };
        manager.forget_sign_in(&identity.id, self.server.as_deref()).await
    }
}

#[derive(Default)]
pub(crate) struct UndoableRemovals {
    /// With their ids, the oldest first.
    removals: Vec<(u32, Removal)>,
    last_id: u32,
}

impl UndoableRemovals {
    /// Gives the removal's id.
    pub(crate) fn add(&mut self, removal: Removal) -> u32 {
        self.last_id += 1;
        self.removals.push((self.last_id, removal));
        self.last_id
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.removals.is_empty()
    }

    pub(crate) fn get(&self, id: u32) -> Option<&Removal> {
        let (_, removal) = self.removals.iter().find(|(known, _)| *known == id)?;
        Some(removal)
    }

    /// Forgets a removal that has been undone.
    pub(crate) fn forget(&mut self, id: u32) {
        self.removals.retain(|(known, _)| *known != id);
    }

    /// Makes the removal with that id, and every earlier one, final.
    pub(crate) async fn finish_up_to(&mut self, last_id: u32, manager: &MCPServerManager) {
        while self.removals.first().is_some_and(|(id, _)| *id <= last_id) {
            let (_, removal) = self.removals.remove(0);
            if let Err(cause) = removal.sign_out(manager).await {
                tracing::warn!("a removed server's sign-in is still stored: {}", cause.message);
            }
        }
    }
}
