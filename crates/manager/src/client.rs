//! Whoever calls servers: an AI client's session, or the user.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use patchbay_connection::{Audience, Nobody};

use crate::catalog::OwnLists;
use crate::instance::{Claim, Instance, Lease};

/// Where a call comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The window or the tray.
    Window,
    /// The command line, or a program that uses this crate.
    CommandLine,
    /// An AI client, under the name that its token was made for.
    Client(Arc<str>),
}

impl Origin {
    /// Whether it is the user, who may call what is stopped or hidden from clients.
    pub fn is_user(&self) -> bool {
        !matches!(self, Self::Client(_))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Window => f.write_str("window"),
            Self::CommandLine => f.write_str("cli"),
            Self::Client(name) => write!(f, "client:{name}"),
        }
    }
}

/// One party that calls servers. While it lives, the servers that it has called count as in use.
pub struct Client {
    pub(crate) id: u64,
    pub(crate) origin: Origin,
    /// Answers `roots/list` for the copies that are this client's own.
    pub(crate) audience: Arc<dyn Audience>,
    folder: OnceLock<PathBuf>,
    leases: Mutex<Vec<Lease>>,
}

impl Client {
    /// A client. `audience` is asked for its roots, whether or not a call is in flight.
    pub fn new(origin: Origin, audience: Arc<dyn Audience>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, origin, audience, folder: OnceLock::new(), leases: Mutex::default() })
    }

    /// The user.
    pub fn user(origin: Origin) -> Arc<Self> {
        Self::new(origin, Arc::new(Nobody))
    }

    /// Tells clients apart.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Where its calls come from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The folder in which its `project` servers run.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.get().map(PathBuf::as_path)
    }

    /// Sets that folder, unless it has one.
    pub fn settle_in(&self, folder: PathBuf) {
        let _ = self.folder.set(std::fs::canonicalize(&folder).ok().filter(|_| cfg!(unix)).unwrap_or(folder));
    }

    /// Whether it has called that copy of a server.
    pub fn uses(&self, instance: u64) -> bool {
        self.leases.lock().iter().any(|lease| lease.instance.id == instance)
    }

    /// The lists of the copies that are its own.
    pub fn own_lists(&self) -> Vec<Arc<OwnLists>> {
        self.leases.lock().iter().filter_map(|lease| lease.instance.own_lists.load_full()).collect()
    }

    /// Tells the copies that are its own that its roots have changed.
    pub fn roots_changed(&self) {
        self.leases.lock().iter().for_each(|lease| lease.instance.roots_changed());
    }

    pub(crate) fn start_using(self: &Arc<Self>, instance: &Arc<Instance>) {
        let mut leases = self.leases.lock();
        if leases.iter().all(|lease| lease.instance.id != instance.id) {
            leases.retain(|lease| !lease.instance.is_retired());
            leases.push(instance.lease(Claim::Client(Arc::downgrade(self))));
        }
    }
}
