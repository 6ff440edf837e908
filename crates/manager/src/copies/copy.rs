//! One copy of a server as its callers see it: who is using it, and the way to its supervisor.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use patchbay_config::ServerId;
use patchbay_connection::{Connection, HandshakeResult};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::now_ms;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::Instant;

use super::context::CopyContext;
use super::roots_state::CopyRoots;
use crate::client::Client;
use crate::lists::catalog::{Catalog, OwnLists};
use crate::lists::staleness::Staleness;
use crate::origin::Origin;
use crate::status::State;

pub(crate) type Waiter = oneshot::Sender<Result<Arc<Connection>, Diagnosis>>;

pub(crate) enum Command {
    /// Someone wants the connection. The user and a new client get a fresh attempt where others get the last failure.
    Connect {
        try_afresh: bool,
        reply: Waiter,
    },
    Stop {
        done: oneshot::Sender<()>,
    },
    /// Unlike `Stop`, this keeps the calls that wait for the connection.
    StopForRestart {
        when: Restart,
        done: oneshot::Sender<()>,
    },
    /// The definition, a secret, the sign-in or the install has changed. `stopped` is told once the process has ended.
    Reload {
        stopped: oneshot::Sender<()>,
    },
    /// The copy's use or settings have changed, so it may be due to stop.
    CheckUse,
}

/// What a restart does about the calls that are running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Restart {
    /// The calls end first.
    AfterCalls,
    /// The calls are cut off.
    Now,
}

pub(crate) struct ServerCopy {
    pub(crate) id: u64,
    pub(crate) context: CopyContext,
    pub(crate) roots: CopyRoots,
    /// The one client that may go on using the copy, once the server has turned out to need a copy for each.
    pub(crate) sole_client: Mutex<Option<u64>>,
    /// What the server said of itself, from its handshake until it is stopped.
    pub(crate) handshake: watch::Sender<Option<HandshakeResult>>,
    pub(crate) usage: Mutex<Usage>,
    pub(crate) state: Mutex<CopyState>,
    pub(crate) staleness: Staleness,
    /// The lists of a private copy, which are for its own clients alone.
    pub(crate) own_lists: ArcSwap<OwnLists>,
    /// Ends the calls in flight, even those on a connection that has since been replaced.
    pub(crate) stopped: Notify,
    /// The supervisor takes each command at once, in every state, so this does not grow.
    commands: mpsc::UnboundedSender<Command>,
}

/// The connection is given out and withdrawn under the same lock as calls are counted, so an idle stop cuts off no call.
pub(crate) struct Usage {
    pub(crate) connection: Option<Arc<Connection>>,
    pub(crate) calls: usize,
    /// The clients that have listed or called the copy.
    pub(crate) attached: Vec<Weak<Client>>,
    /// The attached clients that have called the copy.
    pub(crate) callers: Vec<Weak<Client>>,
    pub(crate) served: Served,
    /// How many clients have ever been attached.
    pub(crate) clients_so_far: usize,
    /// Whether a client has come that has yet to ask for the lists.
    pub(crate) has_new_client: bool,
    pub(crate) subscriptions: HashMap<String, usize>,
    /// Those of the subscriptions to which the server has agreed.
    pub(crate) granted_subscriptions: HashSet<String>,
    pub(crate) started_by_hand: bool,
    /// Whether the copy has been called since it was last idle.
    pub(crate) ever_called: bool,
    /// Whether the copy has answered a call since its connection was last lost.
    pub(crate) has_answered: bool,
    pub(crate) last_used: Instant,
    pub(crate) last_left: Instant,
    /// Set by a supervisor that waits for the calls to end. Otherwise a call never wakes the supervisor.
    pub(crate) check_use_when_free: bool,
}

/// Who has called a process since it started. Connections under one client's name count as one client.
#[derive(Clone, PartialEq)]
pub(crate) enum Served {
    Nobody,
    One(Origin),
    Several,
}

impl Served {
    pub(crate) fn add(&mut self, caller: &Origin) {
        match self {
            Self::Nobody => *self = Self::One(caller.clone()),
            Self::One(first) if first == caller => {}
            Self::One(_) | Self::Several => *self = Self::Several,
        }
    }
}

/// The supervisor's state, as the user is shown it.
#[derive(Clone)]
pub(crate) struct CopyState {
    pub(crate) state: State,
    pub(crate) since_ms: u64,
    pub(crate) pid: Option<u32>,
    pub(crate) retry_at_ms: Option<u64>,
    pub(crate) problem: Option<Diagnosis>,
}

impl CopyState {
    pub(crate) fn new(state: State) -> Self {
        Self { state, since_ms: now_ms(), pid: None, retry_at_ms: None, problem: None }
    }
}

impl ServerCopy {
    pub(crate) fn new(server: ServerId, context: CopyContext) -> (Arc<Self>, mpsc::UnboundedReceiver<Command>) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (commands, inbox) = mpsc::unbounded_channel();
        let usage = Mutex::new(Usage {
            connection: None,
            calls: 0,
            attached: Vec::new(),
            callers: Vec::new(),
            served: Served::Nobody,
            clients_so_far: 0,
            has_new_client: false,
            subscriptions: HashMap::new(),
            granted_subscriptions: HashSet::new(),
            started_by_hand: false,
            ever_called: false,
            has_answered: false,
            last_used: Instant::now(),
            last_left: Instant::now(),
            check_use_when_free: false,
        });
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let copy = Self {
            id,
            context,
            roots: CopyRoots::default(),
            sole_client: Mutex::default(),
            handshake: watch::Sender::new(None),
            usage,
            state: Mutex::new(CopyState::new(State::Idle)),
            staleness: Staleness::default(),
            own_lists: ArcSwap::from_pointee(OwnLists { server, copy_id: id, catalog: None }),
            stopped: Notify::new(),
            commands,
        };
        (Arc::new(copy), inbox)
    }

    pub(crate) fn tell(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Whether the copy's supervisor has ended.
    pub(crate) fn is_retired(&self) -> bool {
        self.commands.is_closed()
    }

    /// Whether this is any other than the common copy.
    pub(crate) fn is_private(&self) -> bool {
        !self.context.is_common()
    }

    pub(crate) fn private_id(&self) -> Option<u64> {
        if self.is_private() { Some(self.id) } else { None }
    }

    pub(crate) fn own_catalog(&self) -> Option<Arc<Catalog>> {
        self.own_lists.load().catalog.clone()
    }

    pub(crate) fn set_own_catalog(&self, catalog: Option<Arc<Catalog>>) {
        let server = self.own_lists.load().server.clone();
        self.own_lists.store(Arc::new(OwnLists { server, copy_id: self.id, catalog }));
    }

    /// The callers, and then all attached clients. A client may come twice.
    pub(crate) fn clients(&self) -> Vec<Arc<Client>> {
        let usage = self.usage.lock();
        let clients = [usage.callers.as_slice(), usage.attached.as_slice()].concat();
        // Dropping the last reference to a client takes this lock.
        drop(usage);
        clients.iter().filter_map(Weak::upgrade).collect()
    }

    /// The connection, if the copy is running now.
    pub(crate) fn connection(&self) -> Option<Arc<Connection>> {
        self.usage.lock().connection.clone().filter(|connection| connection.channel().cause_of_loss().is_none())
    }

    pub(crate) async fn wait_for_handshake(&self) {
        let _ = self.handshake.subscribe().wait_for(Option::is_some).await;
    }

    /// Whether the program was edited after it started. A client that started its own process would get the new code.
    pub(super) fn runs_old_code(&self) -> bool {
        self.context.is_for_linked_client()
            && self.connection().is_some()
            && self.own_catalog().is_some_and(|catalog| catalog.is_outdated())
    }

    /// Whether the copy's roots are sure to be right for a client, without asking that client anything.
    pub(crate) fn has_roots_for(&self, client: &Client) -> bool {
        let state = self.roots.state.borrow();
        let Some(own) = &state.roots else { return true };
        state.owner == Some(client.id) || client.known_roots().is_some_and(|roots| roots.uris() == own.uris())
    }

    pub(crate) fn roots_changed(&self, client: &Client) {
        if self.context.offers_roots {
            let is_only_client = self.usage.lock().attached.len() == 1;
            self.roots.changed_by(client.id, is_only_client);
        }
    }

    pub(crate) fn lease(self: &Arc<Self>, claim: Claim) -> Lease {
        let mut usage = self.usage.lock();
        match &claim {
            Claim::Call => usage.calls += 1,
            Claim::Attached(client) => {
                usage.attached.push(client.clone());
                usage.clients_so_far += 1;
                usage.has_new_client = true;
            }
            Claim::Caller(client) => {
                usage.callers.push(client.clone());
                usage.ever_called = true;
            }
        }
        Lease { copy: self.clone(), claim }
    }
}

pub(crate) enum Claim {
    /// A call, or a wait for the server to start.
    Call,
    /// A client that is served by this copy. That does not keep its process running.
    Attached(Weak<Client>),
    /// A client that has called the copy, which keeps the process running.
    Caller(Weak<Client>),
}

/// Counts a copy as in use until it is dropped.
pub(crate) struct Lease {
    pub(crate) copy: Arc<ServerCopy>,
    claim: Claim,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut usage = self.copy.usage.lock();
        let may_be_unused = match &self.claim {
            Claim::Call => {
                usage.calls -= 1;
                usage.last_used = Instant::now();
                usage.calls == 0 && std::mem::take(&mut usage.check_use_when_free)
            }
            Claim::Attached(client) => {
                remove_one(&mut usage.attached, client);
                usage.attached.is_empty()
            }
            Claim::Caller(client) => {
                remove_one(&mut usage.callers, client);
                usage.last_left = Instant::now();
                usage.callers.is_empty()
            }
        };
        if may_be_unused {
            self.copy.tell(Command::CheckUse);
        }
    }
}

fn remove_one(clients: &mut Vec<Weak<Client>>, client: &Weak<Client>) {
    if let Some(index) = clients.iter().position(|other| other.ptr_eq(client)) {
        clients.remove(index);
    }
}
