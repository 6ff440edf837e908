//! Keeps a switch from copying a server's data while another of Patchbay's processes runs that server.
//!
//! With no hub, each command runs servers by itself. So a process that has started a server holds a shared lock on a
//! file for as long as it lives, and a switch takes that lock for itself.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use patchbay_diagnosis::{Code, Diagnosis};

const FILE_NAME: &str = ".in-use.lock";
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// The shared locks of this process, by the folder of the server's installs. Both methods block.
#[derive(Default)]
pub(crate) struct InUse(Mutex<HashMap<PathBuf, HeldFile>>);

pub(crate) struct HeldFile(File);

impl Drop for HeldFile {
    fn drop(&mut self) {
        // Closing is not enough: a child that has been forked and has not yet called exec would keep the lock.
        let _ = self.0.unlock();
    }
}

fn open(installs: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(installs.join(FILE_NAME))
}

impl InUse {
    /// Notes that this process runs the server, once any switch has ended.
    pub(crate) fn mark(&self, installs: &Path) {
        if self.0.lock().contains_key(installs) {
            return;
        }
        // A server that has never worked has no folder yet. In a home that cannot be written, nothing can switch.
        if let Ok(file) = open(installs)
            && file.lock_shared().is_ok()
        {
            self.0.lock().insert(installs.to_owned(), HeldFile(file));
        }
    }

    /// Waits until no other process runs the server. This process must have stopped its own copies.
    pub(crate) fn take_alone(&self, installs: &Path, server: &str) -> Result<HeldFile, Diagnosis> {
        let failed = |error: io::Error| Diagnosis::io(format_args!("lock {}", installs.display()), &error);
        let file = open(installs).map_err(failed)?;
        let deadline = Instant::now() + TIMEOUT;
        loop {
            self.0.lock().remove(installs);
            match file.try_lock() {
                Ok(()) => return Ok(HeldFile(file)),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(RETRY_PAUSE),
                Err(TryLockError::WouldBlock) => {
                    let message = format!("`{server}` was left as it was, as another Patchbay process is running it");
                    return Err(Diagnosis::new(Code::Busy, message).hint("try again"));
                }
            }
        }
    }
}
