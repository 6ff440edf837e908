//! A [`Session`] is one client's connection to the gateway. It holds the client's open requests and subscriptions, and
//! decides which notifications the client gets.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use parking_lot::Mutex;
use patchbay_connection::ListKind;
use patchbay_manager::{Client, Origin, PermissionsLookup, Roots, Subscription, WaitingCalls};
use patchbay_storage::now_ms;
use patchbay_wire::{LogLevel, Notification, Object, Raw, meta};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::client_state::ClientState;
use crate::mailbox::Mailbox;
use crate::names::alias;
use crate::notifications::{is_at_least, is_hub_method};
use crate::parked_call::ParkedCall;
use crate::peer::Peer;
use crate::route::Route;
use crate::tokens::Requester;

/// The most calls of one session that may wait for the client's answer to a question.
pub(crate) const MAX_PARKED_CALLS: usize = 256;
/// The most lists of roots that one session keeps a client for. The oldest is dropped first.
const MAX_PROJECTS: usize = 128;

/// A connected client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SessionInfo {
    /// Tells sessions apart. It is not the session's secret id.
    pub id: u64,
    /// The name that the client's token was made for.
    pub client: String,
    /// What the program calls itself.
    pub program: Option<String>,
    pub protocol_version: String,
    /// The one server that the client is connected to, if not to all.
    pub server: Option<String>,
    /// The project folder, if that is known.
    pub folder: Option<String>,
    /// When the client connected, as Unix time in milliseconds.
    pub since_ms: u64,
}

/// A modern client has no session of its own, so all requests with one token and route share one.
pub(crate) struct Session {
    pub(crate) requester: Requester,
    pub(crate) route: Route,
    pub(crate) client: Arc<Client>,
    pub(crate) client_state: Arc<ClientState>,
    pub(crate) peer: Arc<Peer>,
    pub(crate) ended: CancellationToken,
    pub(crate) parked_calls: WaitingCalls<ParkedCall>,
    pub(crate) state: Mutex<SessionState>,
    /// Notified when the client hangs up its stream, and when it is back.
    pub(crate) presence_changed: Notify,
    number: u64,
    since_ms: u64,
}

pub(crate) struct SessionState {
    pub(crate) log_level: Option<LogLevel>,
    /// The requests that `notifications/cancelled` can name.
    pub(crate) cancellable: HashMap<Raw, CancellationToken, RandomState>,
    /// From `resources/subscribe`, by the URI as the client knows it.
    pub(crate) subscriptions: HashMap<String, Subscribed>,
    pub(crate) listens: Vec<Arc<Listen>>,
    /// For sessionless requests to `project` servers, a client for each list of roots.
    projects: IndexMap<Vec<String>, Arc<Client>>,
    /// Replaced when the client opens a new stream for notifications.
    pub(crate) stream: CancellationToken,
    /// How many requests and streams are open.
    pub(crate) in_use: usize,
    pub(crate) last_seen: Instant,
    /// Whether the client seems to have left. Few HTTP clients end their session, and it stays in case they return.
    is_away: bool,
}

pub(crate) struct Subscribed {
    pub(crate) subscription: Subscription,
    /// Whether the client knows the resource by an alias, and not by the server's own URI.
    pub(crate) is_aliased: bool,
}

/// An open `subscriptions/listen` request.
pub(crate) struct Listen {
    pub(crate) id: Raw,
    pub(crate) lists: Vec<ListKind>,
    pub(crate) subscriptions: Vec<Subscribed>,
    pub(crate) mailbox: Arc<Mailbox>,
}

impl Listen {
    pub(crate) fn tag(&self, mut notification: Notification) -> Notification {
        notification.params.edit_meta(|meta| meta.set(meta::SUBSCRIPTION_ID, self.id.clone()));
        notification
    }
}

/// Counts a session as in use until this is dropped.
pub(crate) struct InUse {
    pub(crate) session: Arc<Session>,
    /// The id by which the request can be cancelled.
    request_id: Option<Raw>,
    /// Whether this is the stream that a client keeps open for as long as it runs.
    is_stream: bool,
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut state = self.session.state.lock();
        if let Some(id) = &self.request_id {
            state.cancellable.remove(id);
        }
        state.in_use -= 1;
        state.last_seen = Instant::now();
        if self.is_stream && state.in_use == 0 {
            state.is_away = true;
            self.session.presence_changed.notify_one();
        }
    }
}

impl Session {
    /// With `client`, this session shares the `Client` of another session, so that the manager takes both for one
    /// client.
    pub(crate) fn new(
        requester: Requester,
        route: Route,
        client_state: Arc<ClientState>,
        permissions: PermissionsLookup,
        client: Option<Arc<Client>>,
    ) -> Arc<Self> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        let ended = CancellationToken::new();
        let peer = Arc::new(Peer::new(Mailbox::of(client_state.clone()), ended.clone()));
        let client =
            client.unwrap_or_else(|| Client::new(Origin::Client(requester.name.clone()), peer.clone(), permissions));
        let state = SessionState {
            log_level: None,
            cancellable: HashMap::default(),
            subscriptions: HashMap::new(),
            listens: Vec::new(),
            projects: IndexMap::new(),
            stream: CancellationToken::new(),
            in_use: 0,
            last_seen: Instant::now(),
            is_away: false,
        };
        Arc::new(Self {
            requester,
            route,
            client,
            client_state,
            peer,
            ended,
            parked_calls: WaitingCalls::new(MAX_PARKED_CALLS),
            state: Mutex::new(state),
            presence_changed: Notify::new(),
            number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed),
            since_ms: now_ms(),
        })
    }

    /// Counts a stream as using the session.
    pub(crate) fn begin_stream(self: &Arc<Self>) -> InUse {
        let (mut in_use, _) = self.begin_request(None);
        in_use.is_stream = true;
        in_use
    }

    /// Counts a request as using the session, and says how many requests and streams now do.
    ///
    /// `cancellable` is the id by which the client may cancel the request, and the token to cancel then.
    pub(crate) fn begin_request(self: &Arc<Self>, cancellable: Option<(Raw, CancellationToken)>) -> (InUse, usize) {
        let mut state = self.state.lock();
        state.in_use += 1;
        if std::mem::take(&mut state.is_away) {
            self.presence_changed.notify_one();
        }
        let mut request_id = None;
        if let Some((id, cancelled)) = cancellable {
            state.cancellable.insert(id.clone(), cancelled);
            request_id = Some(id);
        }
        (InUse { session: self.clone(), request_id, is_stream: false }, state.in_use)
    }

    /// `None` while the session has a request, a stream or a parked call.
    pub(crate) fn idle_since(&self) -> Option<Instant> {
        let state = self.state.lock();
        if state.in_use == 0 && self.parked_calls.is_empty() { Some(state.last_seen) } else { None }
    }

    pub(crate) fn is_away(&self) -> bool {
        self.state.lock().is_away
    }

    /// Takes the client to have left if it has been quiet for that long, and says whether it has.
    pub(crate) fn mark_away_if_quiet_for(&self, quiet: Duration) -> bool {
        let mut state = self.state.lock();
        if state.in_use == 0 && self.parked_calls.is_empty() && state.last_seen.elapsed() >= quiet {
            state.is_away = true;
        }
        state.is_away
    }

    /// The client that stands for all sessionless requests with these roots.
    pub(crate) fn client_with_roots(&self, roots: Option<Roots>) -> Arc<Client> {
        let uris = roots.as_ref().map(|roots| roots.uris().to_vec()).unwrap_or_default();
        let projects = &mut self.state.lock().projects;
        if projects.len() >= MAX_PROJECTS && !projects.contains_key(&uris) {
            projects.shift_remove_index(0);
        }
        let client = projects.entry(uris).or_insert_with(|| self.client.sibling());
        if let Some(roots) = roots {
            client.set_roots(Arc::new(roots));
        }
        client.clone()
    }

    pub(crate) fn info(&self) -> Option<SessionInfo> {
        let introduction = self.peer.introduction.get()?;
        Some(SessionInfo {
            id: self.number,
            client: self.requester.name.to_string(),
            program: introduction.program.clone(),
            protocol_version: introduction.revision.to_string(),
            server: if let Route::One(server) = &self.route { Some(server.name().to_string()) } else { None },
            folder: self.client.folder().map(|folder| folder.display().to_string()),
            since_ms: self.since_ms,
        })
    }

    pub(crate) fn send_list_changed(&self, kind: ListKind) {
        let changed = || Notification::new(kind.changed_method(), Object::new());
        if self.peer.is_legacy() {
            self.peer.mailbox.push_unless_unread(changed());
        }
        for listen in &self.state.lock().listens {
            if listen.lists.iter().any(|wanted| wanted.changed_method() == kind.changed_method()) {
                listen.mailbox.push_unless_unread(listen.tag(changed()));
            }
        }
    }

    pub(crate) fn send_hub_notification(&self, notification: &Notification) {
        if self.peer.is_legacy() {
            self.peer.mailbox.push_if_room(notification.clone());
        }
        for listen in &self.state.lock().listens {
            listen.mailbox.push_if_room(listen.tag(notification.clone()));
        }
    }

    /// Passes on what a server said outside any call, if that is for this client.
    pub(crate) fn send_server_notification(
        &self,
        server: &str,
        private_copy: Option<u64>,
        notification: &Notification,
    ) {
        let uses_the_copy = private_copy.is_none_or(|copy| self.client.uses(copy));
        if !self.route.includes(server) || !uses_the_copy || is_hub_method(&notification.method) {
            return;
        }
        let is_wanted = match notification.method.as_str() {
            "notifications/resources/updated" => return self.send_resource_update(server, private_copy, notification),
            "notifications/message" => {
                is_at_least(notification, self.state.lock().log_level.unwrap_or(LogLevel::Debug))
            }
            "notifications/elicitation/complete" => true,
            _ => self.route != Route::Merged,
        };
        if is_wanted && self.peer.is_legacy() {
            self.peer.mailbox.push_if_room(notification.clone());
        }
    }

    /// An update has the URI in the form in which the client subscribed to it.
    fn send_resource_update(&self, server: &str, private_copy: Option<u64>, notification: &Notification) {
        let uri: String = notification.params.read("uri").unwrap_or_default();
        let update_for = |subscribed: &Subscribed| {
            if !subscribed.subscription.covers(server, private_copy, &uri) {
                return None;
            }
            let mut update = notification.clone();
            if subscribed.is_aliased {
                update.params.set("uri", Raw::of(&alias(server, &uri)));
            }
            Some(update)
        };
        let state = self.state.lock();
        if let Some(update) = state.subscriptions.values().find_map(update_for) {
            self.peer.mailbox.push_if_room(update);
        }
        for listen in &state.listens {
            if let Some(update) = listen.subscriptions.iter().find_map(update_for) {
                listen.mailbox.push_if_room(listen.tag(update));
            }
        }
    }
}
