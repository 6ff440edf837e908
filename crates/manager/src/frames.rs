//! The messages to and from a server as they went by, kept only while somebody looks.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use patchbay_connection::Direction;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use ts_rs::TS;

use crate::events::now_ms;
use crate::server::Server;

const MAX_FRAMES: usize = 500;
const MAX_FRAME: usize = 4 << 10;
/// How long a reader waits for a frame before it has to ask again.
const WAITING: Duration = Duration::from_secs(15);
/// How long frames are kept after the last reader has asked. It covers the time between two of its requests, and a
/// visit to another tab to make a call.
const LINGERING: Duration = Duration::from_secs(60);

/// One message to or from a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Frame {
    /// Counts up from 1 for each server.
    pub seq: u64,
    /// Unix time in milliseconds.
    pub ts: u64,
    /// Whether it went to the server.
    pub sent: bool,
    /// Its start, with known secrets masked.
    pub text: String,
    /// Its whole length in bytes.
    pub size: usize,
    /// Whether there was more than `text`.
    pub cut: bool,
}

#[derive(Default)]
pub(crate) struct Tap {
    is_open: AtomicBool,
    kept: Mutex<Kept>,
    arrived: Notify,
}

#[derive(Default)]
struct Kept {
    until: Option<Instant>,
    last_seq: u64,
    frames: VecDeque<Frame>,
}

impl Server {
    /// The frames after `seq`, for which it waits a while. With `None` it answers at once, with all that are kept.
    pub async fn frames(&self, seq: Option<u64>) -> Vec<Frame> {
        let tap = &self.tap;
        let after = || {
            let mut kept = tap.kept.lock();
            kept.until = Some(Instant::now() + LINGERING);
            tap.is_open.store(true, Ordering::Relaxed);
            // A number from the future is of an earlier hub.
            let seen = seq.filter(|&seq| seq <= kept.last_seq).unwrap_or(0);
            kept.frames.iter().filter(|frame| frame.seq > seen).cloned().collect::<Vec<_>>()
        };
        let arrived = tap.arrived.notified();
        let frames = after();
        if seq.is_none() || !frames.is_empty() {
            return frames;
        }
        let _ = self.retired.run_until_cancelled(tokio::time::timeout(WAITING, arrived)).await;
        after()
    }

    pub(crate) fn note_frame(&self, direction: Direction, frame: &[u8]) {
        let (tap, masker) = (&self.tap, &self.shared.masker);
        if !tap.is_open.load(Ordering::Relaxed) {
            return;
        }
        let mut kept = tap.kept.lock();
        if kept.until.is_none_or(|until| until < Instant::now()) {
            tap.is_open.store(false, Ordering::Relaxed);
            kept.frames = VecDeque::new();
            return;
        }
        let start = String::from_utf8_lossy(&frame[..frame.len().min(MAX_FRAME + masker.longest())]);
        let (text, size) = (masker.mask_start(&start, MAX_FRAME).into_owned(), frame.len());
        kept.last_seq += 1;
        let (seq, sent) = (kept.last_seq, direction == Direction::Sent);
        kept.frames.push_back(Frame { seq, ts: now_ms(), sent, text, size, cut: size > MAX_FRAME });
        if kept.frames.len() > MAX_FRAMES {
            kept.frames.pop_front();
        }
        tap.arrived.notify_waiters();
    }
}
