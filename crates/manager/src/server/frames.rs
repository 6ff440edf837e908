//! Keeps the last raw messages (frames) to and from a server in memory, for the user to inspect.
//!
//! Every message comes through here, so keeping one only copies it. Its secrets are masked when it is read.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use patchbay_config::{Record, mask_secrets_in_json};
use patchbay_connection::Direction;
use patchbay_secrets::Masker;
use patchbay_storage::now_ms;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

/// The oldest frames are dropped once a server has more frames or more bytes than this.
const MAX_FRAMES: usize = 500;
const MAX_BYTES: usize = 2_500_000;
/// Only this much of each message is kept.
const MAX_FRAME_BYTES: usize = 1_000_000;
/// A list of frames has only this much of each.
const PREVIEW_BYTES: usize = 2000;
/// How long a reader waits for a frame before it has to ask again.
const READ_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the frames count as watched after a read. This covers the time between two reads by the window, and the
/// user's visit to another tab to make a call.
const WATCHED_FOR_MS: u64 = 60_000;

/// One message to or from a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Frame {
    /// Counts up from 1 for each server.
    pub seq: u64,
    /// Unix time in milliseconds.
    pub ts: u64,
    /// Whether the message went to the server.
    pub sent: bool,
    /// The start of the message, with secrets masked.
    pub text: String,
    /// The whole length in bytes.
    pub size: usize,
    /// Whether there was more than `text`.
    pub cut: bool,
}

#[derive(Clone)]
struct KeptFrame {
    seq: u64,
    ts: u64,
    direction: Direction,
    /// The start of the message. Nothing in it is masked yet.
    start: Arc<[u8]>,
    size: usize,
}

impl KeptFrame {
    fn masked(&self, limit: usize, masker: &Masker) -> Frame {
        // The masker must see the whole of a secret that the cut runs through.
        let start = String::from_utf8_lossy(&self.start[..self.start.len().min(limit + masker.longest())]);
        let without_known_secrets = masker.mask_start(&start, limit);
        let (text, _) = mask_secrets_in_json(&without_known_secrets);
        Frame {
            seq: self.seq,
            ts: self.ts,
            sent: self.direction == Direction::Sent,
            text: text.into_owned(),
            size: self.size,
            cut: self.size > limit,
        }
    }
}

#[derive(Default)]
pub(crate) struct Frames {
    kept: Mutex<Kept>,
    arrived: Notify,
}

#[derive(Default)]
struct Kept {
    /// Unix time in milliseconds. Each read puts this off.
    watched_until: u64,
    last_seq: u64,
    frames: VecDeque<KeptFrame>,
    bytes: usize,
}

impl Kept {
    fn clear(&mut self) {
        self.frames.clear();
        self.bytes = 0;
    }
}

impl Frames {
    pub(super) fn clear(&self) {
        self.kept.lock().clear();
    }

    /// Gives the start of each frame whose `seq` is above `after`, and waits a while if there are none. With `None`, it
    /// gives all at once.
    pub(super) async fn read(&self, after: Option<u64>, masker: &Masker, removed: &CancellationToken) -> Vec<Frame> {
        let arrived = self.arrived.notified();
        let mut frames = self.watch_and_read(after);
        if after.is_some() && frames.is_empty() {
            let _ = removed.run_until_cancelled(tokio::time::timeout(READ_TIMEOUT, arrived)).await;
            frames = self.watch_and_read(after);
        }
        frames.iter().map(|frame| frame.masked(PREVIEW_BYTES, masker)).collect()
    }

    /// All that is kept of one frame. `None` if it has been dropped.
    pub(super) fn read_whole(&self, seq: u64, masker: &Masker) -> Option<Frame> {
        let frame = self.kept.lock().frames.iter().find(|frame| frame.seq == seq)?.clone();
        Some(frame.masked(MAX_FRAME_BYTES, masker))
    }

    fn watch_and_read(&self, after: Option<u64>) -> Vec<KeptFrame> {
        let mut kept = self.kept.lock();
        kept.watched_until = now_ms() + WATCHED_FOR_MS;
        // A number that has not been reached yet is from an earlier hub.
        let seen = after.filter(|&seq| seq <= kept.last_seq).unwrap_or(0);
        kept.frames.iter().filter(|frame| frame.seq > seen).cloned().collect()
    }

    /// If the user wants no arguments or results of the server recorded, its frames are kept only while watched.
    pub(crate) fn note(&self, direction: Direction, message: &[u8], detail: Record, masker: &Masker) {
        let ts = now_ms();
        let mut kept = self.kept.lock();
        let is_watched = ts <= kept.watched_until;
        if detail != Record::Full && !is_watched {
            return kept.clear();
        }

        let size = message.len();
        let kept_size = if size > MAX_FRAME_BYTES { size.min(MAX_FRAME_BYTES + masker.longest()) } else { size };
        let start: Arc<[u8]> = message[..kept_size].into();
        kept.last_seq += 1;
        let seq = kept.last_seq;
        kept.frames.push_back(KeptFrame { seq, ts, direction, start, size });
        kept.bytes += kept_size;
        while kept.frames.len() > MAX_FRAMES || kept.bytes > MAX_BYTES {
            let Some(oldest) = kept.frames.pop_front() else { break };
            kept.bytes -= oldest.start.len();
        }
        drop(kept);
        if is_watched {
            self.arrived.notify_waiters();
        }
    }
}
