//! Waits for a file that another program has open.
//!
//! Windows refuses to replace, move or delete such a file, and may refuse to read it. An editor, a virus scanner or a
//! sync client has a file open for a moment after each change.

use std::io;
use std::time::{Duration, Instant};

use patchbay_diagnosis::may_be_in_use;

const TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// Runs `operation`, and on Windows runs it again for a few seconds while its file seems to be in use.
pub fn retry_while_in_use<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        match operation() {
            Err(error) if may_be_in_use(&error) && Instant::now() < deadline => std::thread::sleep(RETRY_PAUSE),
            outcome => return outcome,
        }
    }
}
