//! The record of tool calls, in SQLite.
//!
//! The thread that carries a call only copies what will be kept into a bounded queue. One writer thread, started by
//! the first call, masks secrets and inserts in batches. Whatever cannot be written becomes a [`Gap`], and no failure
//! here ever reaches a call.

mod database;
mod entry;
mod export;
mod masking;
mod queue;
mod reading;
mod retention;
mod search;
mod statistics;
mod writer;

use std::sync::Arc;

use patchbay_diagnosis::Diagnosis;
pub use patchbay_manager::CallOutcome;
use patchbay_manager::{EndedCall, Recorder};
use patchbay_secrets::Masker;
use patchbay_storage::Home;
use rusqlite::Connection;

use crate::database::{Database, DatabaseError};
pub use crate::entry::{CallRecord, Entry, Gap};
pub use crate::export::ExportFormat;
pub use crate::masking::mask_call;
use crate::queue::{Command, Queue};
pub use crate::reading::{Facets, Filter, Page, Query};
pub use crate::retention::Retention;
pub use crate::statistics::{Figures, Statistics};

/// The most that is kept of a call's arguments, and of its result, in bytes.
pub const MAX_BODY: usize = 64_000;

/// The record of one home. Clones share it. Every method but [`Recorder::record`] and [`Activity::set_retention`] may block.
#[derive(Clone)]
pub struct Activity(Arc<Queue>);

impl Activity {
    /// Touches nothing yet. `on_change` runs on the writer's thread after each batch.
    pub fn new(home: &Home, masker: Masker, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(Queue::new(Database::of(home), masker, Box::new(on_change))))
    }

    /// Sets how much is kept. Until then nothing is deleted, since the user's limits may be above the defaults.
    pub fn set_retention(&self, retention: Retention) {
        self.0.set_retention(retention);
    }

    /// Deletes the calls of one server, or all, and leaves none of their text in the file.
    pub fn clear(&self, server: Option<String>) -> Result<(), Diagnosis> {
        self.0.run(Command::Clear(server))
    }

    /// Writes what is queued, and closes the file until the next call.
    pub fn close(&self) {
        if self.0.has_started() {
            // The writer logs a failure.
            let _ = self.0.run(Command::Close);
        }
    }

    /// Runs a query on everything that has been recorded so far.
    fn read<T: Default>(&self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, Diagnosis> {
        // What is in the file may be readable even though nothing can be added.
        let _ = self.0.run(Command::Flush);
        let database = &self.0.shared.database;
        let attempt = || -> Result<T, DatabaseError> {
            match database.open_for_reading()? {
                Some(connection) => Ok(query(&connection)?),
                None => Ok(T::default()),
            }
        };
        let mut result = attempt();
        if result.as_ref().is_err_and(DatabaseError::is_damage) {
            self.0.run(Command::ReplaceDamagedFile)?;
            result = attempt();
        }
        result.map_err(|failure| database.diagnose("read", failure))
    }
}

impl Recorder for Activity {
    fn record(&self, call: EndedCall<'_>) {
        self.0.push(&call);
    }
}
