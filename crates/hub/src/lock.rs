//! The lock that allows one hub for each home, and `port.json`, which is true only while the lock is held.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use patchbay_config::{Code, Diagnosis, Home, write_atomically};
use serde::{Deserialize, Serialize};

const LOCK: &str = "hub.lock";
const ADDRESS: &str = "port.json";

/// How to reach the running hub.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) port: u16,
    pub(crate) pid: u32,
    pub(crate) api: u32,
    pub(crate) token: String,
}

/// The system releases it when the process ends, however that happens.
pub(crate) struct HubLock {
    _file: File,
    address: PathBuf,
}

impl HubLock {
    pub(crate) async fn acquire(home: &Home) -> Result<Self, Diagnosis> {
        home.create()?;
        let path = home.join(LOCK);
        let failed = |error| Diagnosis::io(format_args!("lock {}", path.display()), &error);
        let file = File::options().create(true).truncate(false).write(true).open(&path).map_err(failed)?;
        // Whoever looks for a hub holds the lock for an instant.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => {
                    let address = home.join(ADDRESS);
                    let _ = std::fs::remove_file(&address);
                    return Ok(Self { _file: file, address });
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        let which = read_address(home).map(|hub| format!(" (process {}, port {})", hub.pid, hub.port));
        Err(Diagnosis::new(Code::HubRunning, format!("a hub is already running{}", which.unwrap_or_default()))
            .hint("use that one, or end it with `patchbay quit`"))
    }

    pub(crate) fn publish(&self, address: &Address) -> Result<(), Diagnosis> {
        write_atomically(&self.address, &serde_json::to_vec(address).expect("an address is plain data"))
    }

    /// Stops new clients from coming, while the lock still keeps a new hub from starting.
    pub(crate) fn withdraw(&self) {
        let _ = std::fs::remove_file(&self.address);
    }
}

pub(crate) fn is_held(home: &Home) -> bool {
    File::open(home.join(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(crate) fn read_address(home: &Home) -> Option<Address> {
    serde_json::from_slice(&std::fs::read(home.join(ADDRESS)).ok()?).ok()
}
