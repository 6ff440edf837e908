//! Holds all copies (running processes or connections) of one server, and stops, restarts or reloads them together.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::copy::{Command, CopyState, Restart, ServerCopy};

#[derive(Default)]
pub(crate) struct Copies {
    /// Code that needs both this lock and a copy's `usage` takes this lock first.
    pub(crate) list: Mutex<Vec<Arc<ServerCopy>>>,
    /// The state of the last copy that failed, so that the user still sees why once that copy's client has gone.
    pub(crate) last_failure: Mutex<Option<CopyState>>,
}

impl Copies {
    pub(crate) fn all(&self) -> Vec<Arc<ServerCopy>> {
        self.list.lock().clone()
    }

    pub(crate) fn contains(&self, copy: &ServerCopy) -> bool {
        self.list.lock().iter().any(|own| own.id == copy.id)
    }

    /// The state of each copy, and then the last failure.
    pub(crate) fn states(&self) -> Vec<CopyState> {
        let mut states: Vec<CopyState> = self.all().iter().map(|copy| copy.state.lock().clone()).collect();
        states.extend(self.last_failure.lock().clone());
        states
    }

    /// Ends every copy at once, and waits for that.
    pub(crate) async fn stop(&self) {
        *self.last_failure.lock() = None;
        let mut stopping = Vec::new();
        for copy in self.all() {
            let (done, stopped) = oneshot::channel();
            let mut usage = copy.usage.lock();
            usage.started_by_hand = false;
            usage.connection = None;
            copy.stopped.notify_waiters();
            copy.tell(Command::Stop { done });
            stopping.push(stopped);
        }
        join_all(stopping).await;
    }

    /// Ends every copy, and waits for that. A copy for which calls are waiting then starts again.
    pub(crate) async fn stop_for_restart(&self, when: Restart) {
        *self.last_failure.lock() = None;
        let mut stopping = Vec::new();
        for copy in self.all() {
            let (done, stopped) = oneshot::channel();
            let mut usage = copy.usage.lock();
            usage.started_by_hand = false;
            usage.connection = None;
            copy.tell(Command::StopForRestart { when, done });
            stopping.push(stopped);
        }
        join_all(stopping).await;
    }

    /// Has every copy forget its lists, stop once its calls have ended, and start again if it was wanted. Each of
    /// the results tells when one copy has stopped.
    pub(crate) fn reload(&self) -> Vec<oneshot::Receiver<()>> {
        *self.last_failure.lock() = None;
        let mut stopping = Vec::new();
        for copy in self.all() {
            copy.set_own_catalog(None);
            // The command is sent under this lock, so that the `Connect` of a call which finds no connection is queued
            // after the `Reload`.
            let mut usage = copy.usage.lock();
            usage.connection = None;
            let (stopped, has_stopped) = oneshot::channel();
            copy.tell(Command::Reload { stopped });
            stopping.push(has_stopped);
        }
        stopping
    }
}
