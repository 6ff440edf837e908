//! The system's keychain, behind a time limit.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use keyring::{Entry, Error};
use patchbay_config::{Code, Diagnosis};

const PATIENCE: Duration = Duration::from_secs(8);
const MAX_WAITING: usize = 256;
static WAITING: AtomicUsize = AtomicUsize::new(0);

/// The keychain entries under one service name.
pub(crate) struct Keychain(pub String);

impl Keychain {
    /// A service name that no other home has.
    pub fn fresh() -> Result<Self, Diagnosis> {
        let id = getrandom::u64().map_err(|error| unavailable(&error.to_string()))?;
        Ok(Self(format!("patchbay-{id:016x}")))
    }

    pub fn exists() -> Result<bool, Diagnosis> {
        in_time(|| Ok(Entry::store_status().is_ok()))
    }

    pub fn get(self, name: &str) -> Result<Option<String>, Diagnosis> {
        let name = name.to_owned();
        in_time(move || match Entry::new(&self.0, &name)?.get_password() {
            Err(Error::NoEntry) => Ok(None),
            other => other.map(Some),
        })
    }

    pub fn set(self, name: &str, value: &str) -> Result<(), Diagnosis> {
        let (name, value) = (name.to_owned(), value.to_owned());
        in_time(move || Entry::new(&self.0, &name)?.set_password(&value))
    }

    pub fn remove(self, name: &str) -> Result<(), Diagnosis> {
        let name = name.to_owned();
        in_time(move || match Entry::new(&self.0, &name)?.delete_credential() {
            Err(Error::NoEntry) => Ok(()),
            other => other,
        })
    }
}

fn in_time<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Diagnosis> {
    if WAITING.load(Ordering::Relaxed) >= MAX_WAITING {
        return Err(unavailable("it has left earlier requests unanswered"));
    }
    let (send, receive) = mpsc::sync_channel(1);
    let run = move || {
        WAITING.fetch_add(1, Ordering::Relaxed);
        let _ = send.send(work());
        WAITING.fetch_sub(1, Ordering::Relaxed);
    };
    std::thread::Builder::new().name("keychain".into()).spawn(run).map_err(|error| unavailable(&error.to_string()))?;
    let answer = receive.recv_timeout(PATIENCE).map_err(|_| unavailable("it did not answer in time"))?;
    answer.map_err(|error| unavailable(&error.to_string()))
}

fn unavailable(cause: &str) -> Diagnosis {
    Diagnosis::new(Code::SecretStoreUnavailable, "the keychain is locked or cannot be reached")
        .evidence([cause])
        .hint("unlock the keychain and try again")
}
