//! One copy of a server as its callers see it: who is using it, and the way to its supervisor.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use patchbay_config::{Diagnosis, Scope};
use patchbay_connection::Connection;
use patchbay_connection::wire::{Notification, Object};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;

use crate::catalog::OwnLists;
use crate::client::Client;
use crate::events::now_ms;
use crate::status::State;
use crate::supervisor::Staleness;

/// Whose copy it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// Everyone's; of a server that is not shared, the user's own.
    Shared,
    Project(PathBuf),
    Session(u64),
}

impl Key {
    /// Whether a server of that scope has such a copy.
    pub(crate) fn suits(&self, scope: Scope) -> bool {
        matches!(
            (self, scope),
            (Self::Shared, _) | (Self::Project(_), Scope::Project) | (Self::Session(_), Scope::Session)
        )
    }
}

pub(crate) type Waiter = oneshot::Sender<Result<Arc<Connection>, Diagnosis>>;

pub(crate) enum Command {
    /// Someone wants the connection. The user gets a fresh attempt where a client gets the last failure.
    Need {
        by_user: bool,
        reply: Waiter,
    },
    Stop {
        done: oneshot::Sender<()>,
    },
    /// The definition has changed.
    Reload,
    /// Its use or its settings have changed.
    Review,
}

pub(crate) struct Instance {
    pub(crate) id: u64,
    pub(crate) key: Key,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) usage: Mutex<Usage>,
    pub(crate) view: Mutex<View>,
    pub(crate) staleness: Staleness,
    /// The lists of a private copy, which are for its own clients alone.
    pub(crate) own_lists: ArcSwapOption<OwnLists>,
    /// Ends the calls in flight, even those on a connection that has since been replaced.
    pub(crate) stopped: Notify,
    /// The supervisor takes each command at once, in every state, so this does not grow.
    commands: mpsc::UnboundedSender<Command>,
}

/// The connection is given out and withdrawn under the same lock as calls are counted, so none is cut off as idle.
pub(crate) struct Usage {
    pub(crate) connection: Option<Arc<Connection>>,
    pub(crate) calls: usize,
    pub(crate) clients: Vec<Weak<Client>>,
    pub(crate) subscriptions: HashMap<String, usize>,
    pub(crate) started_by_hand: bool,
    pub(crate) ever_called: bool,
    /// Whether it has answered a call since it last went away.
    pub(crate) has_served: bool,
    pub(crate) last_used: Instant,
    pub(crate) last_left: Instant,
    /// Set by a supervisor that waits for the calls to end. Otherwise a call never wakes it.
    pub(crate) review_when_free: bool,
}

#[derive(Clone)]
pub(crate) struct View {
    pub(crate) state: State,
    pub(crate) since_ms: u64,
    pub(crate) pid: Option<u32>,
    pub(crate) retry_at_ms: Option<u64>,
    pub(crate) problem: Option<Diagnosis>,
}

impl View {
    pub(crate) fn new(state: State) -> Self {
        Self { state, since_ms: now_ms(), pid: None, retry_at_ms: None, problem: None }
    }
}

impl Instance {
    pub(crate) fn new(key: Key, folder: Option<PathBuf>) -> (Arc<Self>, mpsc::UnboundedReceiver<Command>) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (commands, inbox) = mpsc::unbounded_channel();
        let usage = Mutex::new(Usage {
            connection: None,
            calls: 0,
            clients: Vec::new(),
            subscriptions: HashMap::new(),
            started_by_hand: false,
            ever_called: false,
            has_served: false,
            last_used: Instant::now(),
            last_left: Instant::now(),
            review_when_free: false,
        });
        let (id, view) = (NEXT.fetch_add(1, Ordering::Relaxed), Mutex::new(View::new(State::Idle)));
        let (staleness, own_lists) = Default::default();
        (Arc::new(Self { id, key, folder, usage, view, staleness, own_lists, stopped: Notify::new(), commands }), inbox)
    }

    pub(crate) fn tell(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.commands.is_closed()
    }

    /// Its id, unless everyone shares it.
    pub(crate) fn private_id(&self) -> Option<u64> {
        (self.key != Key::Shared).then_some(self.id)
    }

    /// The connection, if it is running now.
    pub(crate) fn connection(&self) -> Option<Arc<Connection>> {
        self.usage.lock().connection.clone().filter(|connection| connection.link().cause_of_loss().is_none())
    }

    pub(crate) fn lease(self: &Arc<Self>, claim: Claim) -> Lease {
        let mut usage = self.usage.lock();
        match &claim {
            Claim::Call => usage.calls += 1,
            Claim::Client(client) => {
                usage.clients.push(client.clone());
                usage.ever_called = true;
            }
        }
        Lease { instance: self.clone(), claim }
    }

    pub(crate) fn roots_changed(&self) {
        let own = self.connection().filter(|_| self.key != Key::Shared);
        if let Some(connection) = own.filter(|connection| !connection.greeting().revision.is_modern()) {
            let changed = Notification::new("notifications/roots/list_changed", Object::new());
            tokio::spawn(async move { connection.link().notify(changed).await });
        }
    }
}

pub(crate) enum Claim {
    /// A call, or a wait for the server to start.
    Call,
    Client(Weak<Client>),
}

/// Counts an instance as in use until it is dropped.
pub(crate) struct Lease {
    pub(crate) instance: Arc<Instance>,
    claim: Claim,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut usage = self.instance.usage.lock();
        let review = match &self.claim {
            Claim::Call => {
                usage.calls -= 1;
                usage.last_used = Instant::now();
                usage.calls == 0 && std::mem::take(&mut usage.review_when_free)
            }
            Claim::Client(client) => {
                usage.clients.retain(|other| !other.ptr_eq(client));
                usage.last_left = Instant::now();
                usage.clients.is_empty()
            }
        };
        if review {
            self.instance.tell(Command::Review);
        }
    }
}
