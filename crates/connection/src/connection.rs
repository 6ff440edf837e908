//! A channel after its handshake.
//!
//! What can be done with one has a file each: `open.rs`, `call.rs`, `listing.rs`, `subscriptions.rs` and
//! `health_check.rs`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use patchbay_config::Launch;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::Exit;
use patchbay_wire::Raw;
use patchbay_wire::headers::MirroredArgument;
use tokio::time::Instant;

use crate::channel::Channel;
use crate::handshake::HandshakeResult;
use crate::health::Health;
use crate::listener::Listener;
use crate::options::Options;
use crate::running_calls::{RunningCall, RunningCalls};
use crate::unanswered::Unanswered;

/// A conversation with a server of either era.
pub struct Connection {
    pub(crate) channel: Arc<Channel>,
    pub(crate) handshake: HandshakeResult,
    /// The client capabilities of the handshake. A modern server is told them again with each listing.
    pub(crate) capabilities: Raw,
    /// Only a modern server has a listener.
    pub(crate) listener: Option<Listener>,
    /// The arguments to repeat in HTTP headers, by tool, as of the last listing.
    pub(crate) mirrored: RwLock<HashMap<String, Vec<MirroredArgument>>>,
    pub(crate) running_calls: RunningCalls,
    /// Only for a remote server.
    pub(crate) dialled: Option<Box<Dialled>>,
}

/// How a remote server was reached, so that it can be reached in the same way again.
pub(crate) struct Dialled {
    pub(crate) launch: Launch,
    pub(crate) options: Options,
}

impl Connection {
    /// Continues a conversation whose handshake has been made.
    pub fn resume(channel: Channel, handshake: HandshakeResult) -> Self {
        channel.agree_on(handshake.revision);
        let channel = Arc::new(channel);
        let listener =
            if handshake.revision.is_modern() { Some(Listener::start(channel.clone(), &handshake)) } else { None };
        Self {
            channel,
            handshake,
            capabilities: Raw::EMPTY_OBJECT,
            listener,
            mirrored: RwLock::default(),
            running_calls: RunningCalls::default(),
            dialled: None,
        }
    }

    /// What the server said of itself.
    pub fn handshake(&self) -> &HandshakeResult {
        &self.handshake
    }

    pub fn channel(&self) -> &Channel {
        &self.channel
    }

    /// Whether the server has asked, by `Retry-After`, to be left alone for now.
    pub fn is_asked_to_wait(&self) -> bool {
        self.health().retry_after().is_some()
    }

    /// See [`Channel::close`].
    pub async fn close(&self) -> Option<Exit> {
        self.channel.close().await
    }

    pub(crate) fn server(&self) -> &str {
        self.channel.server()
    }

    pub(crate) fn health(&self) -> &Health {
        &self.channel.router.health
    }

    pub(crate) fn begin_call(&self) -> Result<RunningCall<'_>, Unanswered> {
        self.running_calls.begin().ok_or_else(|| {
            let message = format!("`{}` is restarting, so the call was not sent", self.server());
            Unanswered::Unread(Diagnosis::new(Code::Busy, message).hint("call it again"))
        })
    }

    /// Refuses every further call as [`Unanswered::Unread`], and says how many are still running. Patchbay's own
    /// requests are not calls.
    pub fn refuse_new_calls(&self) -> usize {
        self.running_calls.refuse_new()
    }

    /// After [`Connection::refuse_new_calls`], waits until the last call has ended. Each call has its own timeout.
    pub async fn calls_ended(&self) {
        self.running_calls.all_ended().await;
    }

    /// Fails the running calls with `cause`. The connection is of no more use, and must still be closed.
    pub fn cut_off_calls(&self, cause: &Diagnosis) {
        self.channel.router.end(cause);
    }
}

/// The end of a timeout that the user chose. It is at most a year away, so that an absurd timeout cannot overflow.
pub(crate) fn deadline_in(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(Duration::from_secs(365 * 24 * 3600))
}
