//! Reads and writes the system's keychain, with a timeout, because a locked keychain blocks while it shows a prompt.

#[cfg(not(any(target_os = "macos", windows)))]
mod encoding;
mod sealed;
mod security_tool;
#[cfg_attr(any(target_os = "macos", windows), path = "native.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "secret_service.rs")]
mod system;

use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use patchbay_diagnosis::{Code, Diagnosis};

pub(crate) use self::sealed::SealedFile;

/// macOS asks for the user's password, and may ask again at the next request if the answer came too late. Elsewhere a
/// late answer leaves the keychain unlocked, so that the next request succeeds.
const TIMEOUT: Duration = Duration::from_secs(if cfg!(target_os = "macos") { 120 } else { 8 });

/// Held for each request, so that servers which start together raise one unlock prompt, not one each.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Where the values of a home that uses the keychain are.
pub(crate) enum Values {
    /// Each is an item of the keychain.
    Items(Keychain),
    /// They are in a file, and the keychain has its key.
    Sealed(Box<SealedFile>),
}

impl Values {
    pub fn get(&self, name: &str) -> Result<Option<String>, Diagnosis> {
        match self {
            Self::Items(keychain) => keychain.clone().get(name),
            Self::Sealed(file) => file.get(name),
        }
    }

    pub fn set(&self, name: &str, value: &str) -> Result<(), Diagnosis> {
        match self {
            Self::Items(keychain) => keychain.clone().set(name, value),
            Self::Sealed(file) => file.set(name, value),
        }
    }

    pub fn remove(&self, name: &str) -> Result<(), Diagnosis> {
        match self {
            Self::Items(keychain) => keychain.clone().remove(name),
            Self::Sealed(file) => file.remove(name),
        }
    }
}

/// The keychain entries under one service name.
#[derive(Clone)]
pub(crate) struct Keychain {
    service: String,
}

/// Tells a keychain request whether its caller is still waiting. If the user answers an unlock prompt after the
/// timeout, the write that was reported as failed must not happen after all.
struct Caller(Weak<()>);

impl Caller {
    fn still_waits(&self) -> Result<(), String> {
        if self.0.strong_count() > 0 { Ok(()) } else { Err("nobody is waiting any longer".into()) }
    }
}

impl Keychain {
    pub fn named(service: &str) -> Self {
        Self { service: service.to_owned() }
    }

    /// A service name that no other home has.
    pub fn new_service_name() -> Result<String, Diagnosis> {
        let id = getrandom::u64().map_err(|error| unavailable(&error.to_string()))?;
        Ok(format!("patchbay-{id:016x}"))
    }

    /// Whether this computer has a keychain, locked or not. It is an error if the keychain does not answer in time.
    pub fn exists() -> Result<bool, Diagnosis> {
        with_timeout(|_| Ok(system::exists()))
            .map_err(|error| error.hint("unlock the keychain, or set PATCHBAY_SECRETS=file to do without it"))
    }

    pub fn get(self, name: &str) -> Result<Option<String>, Diagnosis> {
        let name = name.to_owned();
        let bytes = with_timeout(move |_| system::get(&self.service, &name))?;
        bytes.map(String::from_utf8).transpose().map_err(|_| unavailable("what it holds is not text"))
    }

    pub fn set(self, name: &str, value: &str) -> Result<(), Diagnosis> {
        let name = name.to_owned();
        let value = value.to_owned();
        with_timeout(move |caller| system::set(&self.service, &name, value.as_bytes(), caller))
    }

    pub fn remove(self, name: &str) -> Result<(), Diagnosis> {
        let name = name.to_owned();
        with_timeout(move |caller| system::remove(&self.service, &name, caller))
    }
}

/// Runs `work` on a thread of its own, and abandons that thread after [`TIMEOUT`], since a keychain request cannot be
/// interrupted. Only the thread that holds the lock can stay stuck: the others give up waiting for the lock.
fn with_timeout<T: Send + 'static>(
    work: impl FnOnce(&Caller) -> Result<T, String> + Send + 'static,
) -> Result<T, Diagnosis> {
    let waiting = Arc::new(());
    let caller = Caller(Arc::downgrade(&waiting));
    let (send, receive) = mpsc::sync_channel(1);
    let run = move || {
        if let Some(_turn) = ONE_AT_A_TIME.try_lock_for(TIMEOUT) {
            let _ = send.send(caller.still_waits().and_then(|()| work(&caller)));
        }
    };
    std::thread::Builder::new().name("keychain".into()).spawn(run).map_err(|error| unavailable(&error.to_string()))?;
    match receive.recv_timeout(TIMEOUT) {
        Ok(answer) => answer.map_err(|cause| unavailable(&cause)),
        Err(_) => Err(unavailable("it did not answer in time, and may be showing a prompt")),
    }
}

fn unavailable(cause: &str) -> Diagnosis {
    Diagnosis::new(Code::SecretStoreUnavailable, "the keychain is locked or cannot be reached")
        .evidence([cause])
        .hint("unlock the keychain, or log in to the desktop session that runs it, and try again")
}
