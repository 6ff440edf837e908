//! Who gets what a server sends besides its replies.
//!
//! No method here may block, because the task that reads from the server calls them.

use patchbay_process::Output;
use patchbay_wire::{Notification, Object, Outcome, code, error};
use tokio::sync::oneshot;

/// A request from a server, in either era: an elicitation, sampling or the roots.
#[derive(Debug)]
pub struct Question {
    pub method: String,
    pub params: Object,
    /// Takes the answer, and closes when the server no longer wants one. Dropping it tells the server that
    /// nobody could answer.
    pub answer: oneshot::Sender<Outcome>,
}

/// What a server is told when its question found nobody to answer it.
pub(crate) fn nobody_answers(method: &str) -> Object {
    error(code::METHOD_NOT_FOUND, format!("this request did not come from a client that can answer `{method}`"))
}

/// The receiver of notifications and questions, for one call or for a whole channel.
pub trait Audience: Send + Sync {
    fn notification(&self, _notification: Notification) {}

    fn question(&self, _question: Question) {}

    /// Whether the audience can be asked something while no call of its own is in flight.
    fn takes_questions_between_calls(&self) -> bool {
        false
    }
}

/// Which way a frame went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the server.
    Sent,
    /// From the server.
    Received,
}

/// The owner of a channel. As an [`Audience`] it gets whatever belongs to no one call.
pub trait Observer: Audience {
    /// The server's process has started.
    fn spawned(&self, _pid: u32) {}

    /// Whether a notification that names no call may be taken to be about the only call in flight.
    fn may_guess_call(&self) -> bool {
        true
    }

    /// The server asks something without saying which call it is for. `caller` is the id of the
    /// only one with calls in flight, if there is such a one. Returns whether that caller may be taken to be meant.
    fn asked_without_call(&self, _question: &Question, _caller: Option<u64>) -> bool {
        true
    }

    /// The stream of notifications is open again after a gap, in which any list may have changed.
    fn may_have_missed_notifications(&self) {}

    /// The server wrote a line that is not protocol.
    fn output(&self, _stream: Output, _line: &str) {}

    /// A message was sent or received.
    fn frame(&self, _direction: Direction, _frame: &[u8]) {}
}

/// Ignores every notification and answers no question.
pub struct Nobody;

impl Audience for Nobody {}

impl Observer for Nobody {}
