//! Hands each finished tool call to a [`Recorder`]. In a hub, that is the `activity` crate's record of calls.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use patchbay_config::{Record, ServerId};
use patchbay_wire::Raw;

use crate::calls::outcome::CallOutcome;
use crate::calls::result::CallResult;
use crate::origin::Origin;

pub trait Recorder: Send + Sync {
    /// Runs on the thread that carries the call, so it may not block.
    fn record(&self, call: EndedCall<'_>);
}

/// A tool call that has just ended. Nothing in it is masked yet.
pub struct EndedCall<'a> {
    pub origin: &'a Origin,
    /// `None` for a tool of Patchbay's own.
    pub server: Option<&'a ServerId>,
    /// The server's own name for the tool.
    pub tool: &'a str,
    pub arguments: &'a Raw,
    pub outcome: CallOutcome,
    /// `None` if the caller gave up. If the call was not let through, this says why in words for the user.
    pub result: Option<&'a CallResult>,
    /// This includes the server's start, but not the wait for the user's yes.
    pub duration: Duration,
    /// How much of the call may be kept.
    pub detail: Record,
}

/// Nothing is recorded until there is a recorder.
#[derive(Default)]
pub(crate) struct Recording(OnceLock<Arc<dyn Recorder>>);

impl Recording {
    /// Only the first recorder counts.
    pub(crate) fn start(&self, recorder: Arc<dyn Recorder>) {
        let _ = self.0.set(recorder);
    }

    pub(crate) fn record(&self, call: EndedCall<'_>) {
        if let Some(recorder) = self.0.get() {
            recorder.record(call);
        }
    }
}
