//! The lock that allows one hub for each home, and `port.json`, which has that hub's address and counts only while the
//! lock is held.
//!
//! The hub of a `serve --config` has such a pair of its own, in a folder under `served/`.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, write_atomically};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::file_stamp::FileId;

const LOCK_FILE: &str = "hub.lock";
const ADDRESS_FILE: &str = "port.json";
const SERVED_FOLDER: &str = "served";
/// A process that looks for a hub holds the lock for an instant, so one refusal proves nothing.
const LOCK_ATTEMPTS: usize = 20;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(5);

/// How to reach the running hub.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) port: u16,
    pub(crate) pid: u32,
    /// The hub's `API_VERSION`.
    pub(crate) api: u32,
    /// The owner token, which the control API demands.
    pub(crate) token: String,
    /// The file of `serve --config`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config: Option<String>,
}

/// A running `serve --config`.
#[derive(Serialize)]
pub struct ServedFile {
    /// The file that the servers come from.
    pub config: String,
    /// The port on 127.0.0.1.
    pub port: u16,
    pub pid: u32,
}

/// The system releases this lock when the process ends, however that happens.
pub(crate) struct HubLock {
    _file: File,
    pub(crate) files: LockFiles,
}

/// Where a hub has left its lock and its address.
#[derive(Clone)]
pub(crate) struct LockFiles {
    lock: PathBuf,
    lock_id: FileId,
    pub(crate) address: PathBuf,
}

impl LockFiles {
    /// Whether the file that the hub has locked is still the one at the lock's path, which other processes would try to
    /// lock.
    pub(crate) fn is_lock_in_place(&self) -> bool {
        match std::fs::metadata(&self.lock) {
            Ok(found) => FileId::of(&found) == self.lock_id,
            Err(error) => !is_absent(&error),
        }
    }

    /// Whether the address has been deleted, or is now that of a hub with another token.
    pub(crate) fn is_address_lost(&self, token: &str) -> bool {
        match std::fs::read(&self.address) {
            Ok(found) => serde_json::from_slice::<Address>(&found).is_ok_and(|found| found.token != token),
            Err(error) => is_absent(&error),
        }
    }
}

/// Any other error, such as a lack of descriptors, says nothing about the file.
fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl HubLock {
    pub(crate) async fn acquire(home: &Home) -> Result<Self, Diagnosis> {
        home.create()?;
        let folder = folder_of(home);
        let path = folder.join(LOCK_FILE);
        let failed = |error| Diagnosis::io(format_args!("lock {}", path.display()), &error);
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let file = File::options().create(true).truncate(false).write(true).open(&path).map_err(failed)?;
        for _ in 0..LOCK_ATTEMPTS {
            match file.try_lock() {
                Ok(()) => {
                    let address = folder.join(ADDRESS_FILE);
                    let _ = std::fs::remove_file(&address);
                    let lock_id = FileId::of(&file.metadata().map_err(failed)?);
                    return Ok(Self { _file: file, files: LockFiles { lock: path, lock_id, address } });
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY_DELAY).await,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        let which = read_address(home).map(|hub| format!(" (process {}, port {})", hub.pid, hub.port));
        Err(Diagnosis::new(Code::HubRunning, format!("Patchbay is already running{}", which.unwrap_or_default()))
            .hint("use that one, or end it with `patchbay quit`"))
    }

    pub(crate) fn publish(&self, address: &Address) -> Result<(), Diagnosis> {
        write_atomically(&self.files.address, &serde_json::to_vec(address).expect("an address is plain data"))
    }

    /// Removes `port.json`, so that no new client comes. The lock still keeps a new hub from starting.
    pub(crate) fn withdraw(&self) {
        // In a home that has been replaced, the address may be a newer hub's.
        if self.files.is_lock_in_place() {
            let _ = std::fs::remove_file(&self.files.address);
        }
    }
}

pub(crate) fn is_held(home: &Home) -> bool {
    is_held_in(&folder_of(home))
}

pub(crate) fn read_address(home: &Home) -> Option<Address> {
    read_address_in(&folder_of(home))
}

/// Every `serve --config` that runs in this home.
pub fn served_files(home: &Home) -> Vec<ServedFile> {
    let mut served = Vec::new();
    for folder in std::fs::read_dir(home.join(SERVED_FOLDER)).into_iter().flatten().flatten() {
        if let Some(Address { config: Some(config), port, pid, .. }) = running_in(&folder.path()) {
            served.push(ServedFile { config, port, pid });
        }
    }
    served.sort_by(|one, other| one.config.cmp(&other.config));
    served
}

/// Whether any hub of this home listens on that port.
pub(crate) fn has_hub_on_port(home: &Home, port: u16) -> bool {
    running_in(home.path()).is_some_and(|hub| hub.port == port) || served_files(home).iter().any(|hub| hub.port == port)
}

fn folder_of(home: &Home) -> PathBuf {
    let Some(file) = home.served_file() else { return home.path().to_owned() };
    let digest: [u8; 32] = Sha256::digest(file.to_string_lossy().as_bytes()).into();
    let name = hex::encode(&digest[..8]);
    home.join(SERVED_FOLDER).join(name)
}

fn running_in(folder: &Path) -> Option<Address> {
    let address = read_address_in(folder)?;
    if is_held_in(folder) { Some(address) } else { None }
}

fn is_held_in(folder: &Path) -> bool {
    File::open(folder.join(LOCK_FILE)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn read_address_in(folder: &Path) -> Option<Address> {
    serde_json::from_slice(&std::fs::read(folder.join(ADDRESS_FILE)).ok()?).ok()
}
