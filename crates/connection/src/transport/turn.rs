//! Keeps a server that writes without pause from holding up the others, which are read on the same thread.

const PIECES_PER_TURN: usize = 32;
const BYTES_PER_TURN: usize = 256 << 10;

/// What a reader has handled since it last let the other tasks run.
///
/// Tokio counts only reads towards a task's turn, and one read can bring thousands of lines.
#[derive(Default)]
pub(super) struct Turn {
    pieces: usize,
    bytes: usize,
}

impl Turn {
    /// Counts a line or a message of `size` bytes. When the turn is used up, every other task gets one.
    pub(super) async fn count(&mut self, size: usize) {
        self.pieces += 1;
        self.bytes += size;
        if self.pieces >= PIECES_PER_TURN || self.bytes >= BYTES_PER_TURN {
            *self = Self::default();
            tokio::task::yield_now().await;
        }
    }
}
