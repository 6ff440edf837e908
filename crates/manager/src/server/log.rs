//! Keeps the last lines of a server's log in memory.

use std::collections::VecDeque;

use patchbay_process::Output;
use patchbay_storage::now_ms;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The oldest lines are dropped once the log has more lines or more bytes than this.
const MAX_LINES: usize = 2000;
const MAX_BYTES: usize = 512 << 10;
/// A longer line is cut, and ends in `…`.
const MAX_LINE_BYTES: usize = 4000;

/// One line of a server's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct LogLine {
    /// Counts up from 1 for each server.
    pub seq: u64,
    /// Unix time in milliseconds.
    pub ts: u64,
    pub source: LogSource,
    /// The text, with known secrets masked. It may hold escape sequences.
    pub text: String,
}

/// Where a line of the log came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum LogSource {
    /// The process's stderr.
    Stderr,
    /// Noise among the messages, which was skipped.
    Stdout,
    /// An MCP log message.
    Log,
    /// Patchbay's own remark.
    Patchbay,
}

impl LogSource {
    pub(crate) fn of(stream: Output) -> Self {
        if stream == Output::Noise { Self::Stdout } else { Self::Stderr }
    }
}

#[derive(Default)]
pub(crate) struct Log {
    lines: VecDeque<LogLine>,
    bytes: usize,
}

impl Log {
    pub(crate) fn push(&mut self, source: LogSource, text: &str) -> LogLine {
        let seq = self.lines.back().map_or(1, |last| last.seq + 1);
        let start = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        let ellipsis = if start.len() < text.len() { "…" } else { "" };
        let line = LogLine { seq, ts: now_ms(), source, text: format!("{start}{ellipsis}") };
        self.bytes += line.text.len();
        self.lines.push_back(line.clone());
        while self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES {
            self.bytes -= self.lines.pop_front().map_or(0, |oldest| oldest.text.len());
        }
        line
    }

    pub(crate) fn lines(&self) -> Vec<LogLine> {
        self.lines.iter().cloned().collect()
    }
}
