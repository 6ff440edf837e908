//! Keeps the gateway's table of sessions. Each session has a task that tells it of changed rights and finished calls,
//! and ends it when it is idle or its token is revoked.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use patchbay_manager::{Client, MCPServerManager, ToolCompleted};
use patchbay_wire::{Notification, Object, random_hex};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::access::Access;
use crate::client_state::ClientStates;
use crate::policy::AccessPolicy;
use crate::route::Route;
use crate::session::Session;
use crate::settings::CurrentSettings;
use crate::tokens::Requester;

/// When the table is full, a new session ends the one that has been unused longest.
const MAX_SESSIONS: usize = 2048;
/// The notification that tells a client of a finished tool call.
const EVENT_METHOD: &str = "patchbay.events.publish";
/// The bounds of the setting `session_idle_s`, in seconds. The upper bound is 30 days.
const MIN_IDLE_SECONDS: f64 = 0.1;
const MAX_IDLE_SECONDS: f64 = 30.0 * 86_400.0;
/// An HTTP client that holds no stream open counts as connected for this long after its last request.
const AWAY_AFTER: Duration = Duration::from_secs(30);

type ById = HashMap<String, Arc<Session>, RandomState>;

pub(crate) struct Sessions {
    manager: MCPServerManager,
    policy: Arc<AccessPolicy>,
    settings: CurrentSettings,
    client_states: ClientStates,
    /// Every request reads this without a lock. It is replaced whole while `editing` is held.
    by_id: ArcSwap<ById>,
    editing: Mutex<()>,
    pub(crate) changes: watch::Sender<()>,
}

impl Sessions {
    pub(crate) fn new(manager: MCPServerManager, policy: Arc<AccessPolicy>, settings: CurrentSettings) -> Self {
        Self {
            manager,
            policy,
            settings,
            client_states: ClientStates::default(),
            by_id: ArcSwap::default(),
            editing: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    pub(crate) fn all(&self) -> Vec<Arc<Session>> {
        self.by_id.load().values().cloned().collect()
    }

    /// A session is found only with the token and on the route with which it was opened.
    pub(crate) fn find(&self, id: &str, requester: &Requester, route: &Route) -> Option<Arc<Session>> {
        let sessions = self.by_id.load();
        let session = sessions.get(id)?;
        if session.requester != *requester || session.route != *route || session.ended.is_cancelled() {
            return None;
        }
        Some(session.clone())
    }

    /// Opens a session and gives its id, unless too many sessions are in use.
    pub(crate) fn open(self: &Arc<Self>, requester: Requester, route: Route) -> Option<(String, Arc<Session>)> {
        let id = random_hex::<16>();
        let session = self.register(id.clone(), self.new_session(requester, route, None))?;
        Some((id, session))
    }

    /// The session that all sessionless requests with one token on one route share.
    pub(crate) fn shared_session(self: &Arc<Self>, requester: Requester, route: Route) -> Option<Arc<Session>> {
        // No header can hold a line break, so no client can name such an id.
        let prefix = format!("\n{}\n", requester.name);
        let mut id = prefix.clone();
        if let Route::One(asked) = &route {
            // After a rename, the name may come to stand for another server.
            let server = asked.server().map(|server| server.id().to_string()).unwrap_or_default();
            id += &format!("{}\n{server}", asked.asked_name);
        }
        if let Some(session) = self.find(&id, &requester, &route) {
            return Some(session);
        }
        // To the manager, the token's requests on all routes are one client.
        let sessions = self.by_id.load();
        let on_other_route =
            sessions.iter().find(|(id, session)| id.starts_with(&prefix) && session.requester == requester);
        let client = on_other_route.map(|(_, session)| session.client.clone());
        self.register(id, self.new_session(requester, route, client))
    }

    fn new_session(&self, requester: Requester, route: Route, client: Option<Arc<Client>>) -> Arc<Session> {
        let client_state = self.client_states.of(&requester.name);
        let permissions = self.policy.permissions_lookup(requester.name.clone());
        Session::new(requester, route, client_state, permissions, client)
    }

    fn register(self: &Arc<Self>, id: String, session: Arc<Session>) -> Option<Arc<Session>> {
        self.edit(|sessions| {
            // Another request may have opened the same shared session meanwhile.
            if let Some(rival) = self.find(&id, &session.requester, &session.route) {
                return Some(rival);
            }
            if sessions.len() >= MAX_SESSIONS {
                let unused = sessions.iter().filter(|(_, session)| session.state.lock().in_use == 0);
                let (oldest_id, _) = unused.min_by_key(|(_, session)| session.state.lock().last_seen)?;
                let oldest_id = oldest_id.clone();
                sessions.remove(&oldest_id)?.ended.cancel();
            }
            sessions.insert(id.clone(), session.clone());
            // These are taken now, so that the task misses nothing that happens before it first runs.
            let access = self.policy.access(&session.requester.name);
            let completions = self.manager.completions();
            tokio::spawn(self.clone().watch_over(id, session.clone(), access, completions));
            Some(session)
        })
    }

    fn edit<R>(&self, change: impl FnOnce(&mut ById) -> R) -> R {
        let _editing = self.editing.lock();
        let mut sessions = ById::clone(&self.by_id.load());
        let result = change(&mut sessions);
        self.by_id.store(Arc::new(sessions));
        self.changes.send_replace(());
        result
    }

    /// Lives as long as the session, and clears up after it.
    async fn watch_over(
        self: Arc<Self>,
        id: String,
        session: Arc<Session>,
        access: Access,
        completions: Receiver<ToolCompleted>,
    ) {
        tokio::select! {
            () = session.ended.cancelled() => {}
            () = self.policy.tokens.revoked(&session.requester) => {}
            () = self.wait_until_expired(&session) => {}
            () = self.announce_presence(&session) => {}
            () = self.announce_access_changes(&session, access) => {}
            () = self.send_completions(&session, completions) => {}
        }
        session.ended.cancel();
        self.edit(|sessions| sessions.retain(|other_id, other| *other_id != id || !Arc::ptr_eq(other, &session)));
        // A parked call and its session hold each other, so neither would be freed without this.
        session.parked_calls.clear();
    }

    async fn wait_until_expired(&self, session: &Session) {
        loop {
            let seconds = self.settings.load().session_idle_s.clamp(MIN_IDLE_SECONDS, MAX_IDLE_SECONDS);
            let idle_timeout = Duration::from_secs_f64(seconds);
            match session.idle_since() {
                None => sleep(idle_timeout).await,
                Some(since) if since + idle_timeout > Instant::now() => sleep_until(since + idle_timeout).await,
                Some(_) => return,
            }
        }
    }

    /// Reports a change whenever the session's client leaves or comes back. This never returns.
    async fn announce_presence(&self, session: &Session) {
        loop {
            let quiet_since = session.idle_since().unwrap_or_else(Instant::now);
            let has_changed = tokio::select! {
                () = session.presence_changed.notified() => true,
                () = sleep_until(quiet_since + AWAY_AFTER), if !session.is_away() => {
                    session.mark_away_if_quiet_for(AWAY_AFTER)
                }
            };
            if has_changed {
                self.changes.send_replace(());
            }
        }
    }

    /// Tells a session whenever its profile or its rights change what it lists. This never returns.
    async fn announce_access_changes(&self, session: &Session, mut before: Access) {
        let mut rights_changes = self.policy.tokens.changes();
        let mut config_changes = self.policy.config_changes.subscribe();
        loop {
            let now = self.policy.access(&session.requester.name);
            for &kind in now.lists_changed_since(&before, &session.route) {
                session.send_list_changed(kind);
            }
            before = now;
            tokio::select! {
                _ = rights_changes.changed() => {}
                _ = config_changes.changed() => {}
            }
        }
    }

    /// Tells a session of finished tool calls, for as long as its client has the right to that.
    async fn send_completions(&self, session: &Session, since_opening: Receiver<ToolCompleted>) {
        let client = &session.requester.name;
        let mut rights_changes = self.policy.tokens.changes();
        let mut since_opening = Some(since_opening);
        loop {
            if !self.policy.tokens.rights(client).events {
                // While there is no receiver, a call does not even make the event.
                since_opening = None;
                let _ = rights_changes.changed().await;
                continue;
            }
            let mut completions = since_opening.take().unwrap_or_else(|| self.manager.completions());
            loop {
                let event = tokio::select! {
                    _ = rights_changes.changed() => break,
                    event = next_completion(&mut completions, &self.policy, client) => event,
                };
                let Some(event) = event else { return };
                session.send_hub_notification(&Notification::new(EVENT_METHOD, event));
            }
        }
    }
}

/// The next finished call that a client may be told of, or an event that says how many the client has missed. `None`
/// once the manager is gone.
pub(crate) async fn next_completion(
    completions: &mut Receiver<ToolCompleted>,
    policy: &AccessPolicy,
    client: &str,
) -> Option<Object> {
    loop {
        match completions.recv().await {
            Ok(call) if policy.shows_call(client, &call) => return Some(Object::of(&call)),
            Ok(_hidden) => {}
            Err(RecvError::Lagged(count)) => {
                return Some(Object::of(&serde_json::json!({"type": "Patchbay/EventsLost", "count": count})));
            }
            Err(RecvError::Closed) => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use patchbay_storage::Home;

    use super::*;
    use crate::tokens::Tokens;

    const MINUTE: Duration = Duration::from_secs(60);

    /// No file is read or written, so the home need not exist.
    fn open_session() -> (Arc<Sessions>, Arc<Session>) {
        let policy = Arc::new(AccessPolicy::new(Tokens::of(&Home::at("no-such-home"))));
        let sessions = Arc::new(Sessions::new(MCPServerManager::new(), policy, CurrentSettings::default()));
        let (_, session) = sessions.open(Requester::trusted("cursor"), Route::Merged).unwrap();
        (sessions, session)
    }

    #[tokio::test(start_paused = true)]
    async fn a_session_ends_an_hour_after_its_last_request() {
        let (sessions, session) = open_session();
        sleep(30 * MINUTE).await;
        drop(session.begin_stream());

        sleep(59 * MINUTE).await;
        assert!(!session.ended.is_cancelled());
        sleep(2 * MINUTE).await;
        assert!(session.ended.is_cancelled());
        assert!(sessions.all().is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_quiet_client_is_away_after_half_a_minute_and_back_with_a_request() {
        let (sessions, session) = open_session();
        let mut changes = sessions.changes.subscribe();
        sleep(AWAY_AFTER / 2).await;
        assert!(!session.is_away());
        changes.changed().await.unwrap();
        assert!(session.is_away() && !session.ended.is_cancelled());

        drop(session.begin_request(None));
        changes.changed().await.unwrap();
        assert!(!session.is_away());
    }

    #[tokio::test(start_paused = true)]
    async fn a_session_with_an_open_stream_does_not_expire() {
        let (_sessions, session) = open_session();
        let stream = session.begin_stream();
        sleep(605 * MINUTE).await;
        assert!(!session.ended.is_cancelled());

        drop(stream);
        sleep(61 * MINUTE).await;
        assert!(session.ended.is_cancelled());
    }
}
