//! Keeps each install that has passed its trial, until the user takes or drops it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use patchbay_config::{ServerId, TransportConfig};
use patchbay_connection::MCPTool;
use patchbay_packages::{Candidate, Job};
use patchbay_storage::blocking;

/// A waiting trial keeps other jobs from its server, so one that is forgotten must not stay for ever.
const DECISION_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub(crate) struct PassedTrial {
    /// Fields are dropped in order, so its folder is deleted while the job still holds its lock.
    pub(crate) candidate: Candidate,
    pub(crate) job: Job,
    /// How the entry started the server when it was tried.
    pub(crate) transport: TransportConfig,
    /// For an update, the tools before and after. The user sees how they differ, so taking the install accepts that.
    pub(crate) tools_to_approve: Option<(Vec<MCPTool>, Vec<MCPTool>)>,
}

#[derive(Clone, Default)]
pub(crate) struct PassedTrials(Arc<Mutex<HashMap<ServerId, (Instant, PassedTrial)>>>);

impl PassedTrials {
    pub(crate) fn keep(&self, server: ServerId, trial: PassedTrial) {
        let kept_at = Instant::now();
        self.0.lock().insert(server.clone(), (kept_at, trial));
        let trials = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(DECISION_TIMEOUT).await;
            let is_still_waiting = trials.0.lock().get(&server).is_some_and(|(since, _)| *since == kept_at);
            if is_still_waiting {
                trials.discard(&server).await;
            }
        });
    }

    /// The server's trial, if it is that of the install with that number.
    pub(crate) fn take(&self, server: &ServerId, number: u32) -> Option<PassedTrial> {
        let mut trials = self.0.lock();
        if trials.get(server)?.1.candidate.install.number != number {
            return None;
        }
        trials.remove(server).map(|(_, trial)| trial)
    }

    pub(crate) async fn discard(&self, server: &ServerId) {
        let trial = self.0.lock().remove(server);
        blocking(move || drop(trial)).await;
    }

    pub(crate) async fn discard_all(&self) {
        let trials = std::mem::take(&mut *self.0.lock());
        if !trials.is_empty() {
            blocking(move || drop(trials)).await;
        }
    }
}
