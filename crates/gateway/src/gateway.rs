//! [`Gateway`] is the hub's MCP endpoint for AI clients. Each of its methods only hands over to the part that has the
//! state.

use std::sync::Arc;

use axum::body::Body;
use axum::http::Request;
use axum::response::Response;
use futures_util::future::BoxFuture;
use indexmap::IndexSet;
use patchbay_config::Profiles;
use patchbay_connection::ListKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_manager::{MCPServerManager, Origin};
use patchbay_wire::Object;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

use crate::access::Access;
use crate::http::HttpEndpoint;
use crate::inventory::{self, GatewayEntry, Inventory};
use crate::lines::{self, Bridge};
use crate::notices::pass_notices_on;
use crate::ping;
use crate::route::Route;
use crate::services::Services;
use crate::session::SessionInfo;
use crate::settings::GatewaySettings;
use crate::tokens::Tokens;

/// One MCP endpoint for all of a manager's servers.
pub struct Gateway {
    services: Arc<Services>,
    http: HttpEndpoint,
}

impl Gateway {
    /// With `allow_anonymous`, a request to `/mcp` may come without a token.
    pub fn new(manager: MCPServerManager, tokens: Tokens, allow_anonymous: bool) -> Arc<Self> {
        let services = Services::new(manager, tokens);
        tokio::spawn(pass_notices_on(services.manager.notices(), Arc::downgrade(&services)));
        Arc::new(Self { http: HttpEndpoint::new(services.clone(), allow_anonymous), services })
    }

    /// Whether a path is one of the gateway's.
    pub fn serves(path: &str) -> bool {
        path == "/mcp" || path.starts_with("/mcp/") || path == "/events"
    }

    /// Answers a request for such a path. The caller has checked the request's `Host` and `Origin`.
    ///
    /// The future is boxed so that it is compiled in this crate, which is built for speed, and not in its caller's.
    pub fn serve_http(&self, request: Request<Body>) -> BoxFuture<'_, Response> {
        Box::pin(self.http.serve(request))
    }

    /// Whether a client has ever come over HTTP. Such a client cannot start a hub, so it needs this hub to stay.
    pub fn has_served_http(&self) -> bool {
        self.http.has_served()
    }

    /// Serves one `patchbay connect` until it hangs up. The caller has made sure that it is the user's.
    pub async fn serve_lines(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite, bridge: Bridge) {
        lines::serve(&self.services, stream, bridge).await;
    }

    pub fn settings(&self) -> Arc<GatewaySettings> {
        self.services.settings.load_full()
    }

    /// Changes the settings, for open sessions too.
    pub fn configure(&self, settings: GatewaySettings) {
        let has_ping_tool = settings.ping_tool;
        let before = self.services.settings.swap(Arc::new(settings));
        if before.ping_tool == has_ping_tool {
            return;
        }
        for session in self.services.sessions.all() {
            if session.route == Route::Merged {
                session.send_list_changed(ListKind::Tools);
            }
        }
    }

    /// Puts new profiles into effect, for open sessions too.
    pub fn set_profiles(&self, profiles: Profiles) {
        self.services.policy.set_profiles(profiles);
    }

    /// Says whether `servers.json` has yet to be read whole. Until it is, clients are told why they see no servers.
    pub fn set_lacks_config(&self, lacks_config: bool) {
        self.services.policy.set_lacks_config(lacks_config);
    }

    pub fn tokens(&self) -> &Tokens {
        &self.services.policy.tokens
    }

    /// Turns away a client whose name is unknown while profiles are in use, and notes the name for the user.
    pub async fn check_name(&self, client: &str) -> Result<(), Diagnosis> {
        self.services.policy.check_name(client).await
    }

    /// The names that were turned away, and those of open sessions that get nothing since profiles came into use.
    pub fn refused_names(&self) -> Vec<String> {
        let mut names: IndexSet<String> = self.tokens().refused().into_iter().collect();
        names.extend(self.connected_clients().into_iter().map(|session| session.client));
        names.into_iter().filter(|name| self.services.policy.refuses_name(name)).collect()
    }

    pub fn refuses_unknown_names(&self) -> bool {
        self.services.policy.refuses_unknown_names()
    }

    /// Whether any client has a session, even one that has been quiet for long.
    pub fn has_sessions(&self) -> bool {
        self.services.sessions.all().iter().any(|session| session.info().is_some())
    }

    /// The sessions whose clients are there now, oldest first.
    pub fn connected_clients(&self) -> Vec<SessionInfo> {
        let mut present = self.services.sessions.all();
        present.retain(|session| !session.is_away());
        let mut sessions: Vec<_> = present.iter().filter_map(|session| session.info()).collect();
        sessions.sort_by_key(|session| session.id);
        sessions
    }

    /// Changes whenever [`Gateway::connected_clients`] does.
    pub fn session_changes(&self) -> watch::Receiver<()> {
        self.services.sessions.changes.subscribe()
    }

    /// What `client` gets through these entries. Servers that have never been listed are started for this.
    pub async fn inventory(&self, client: &str, entries: &[GatewayEntry]) -> Inventory {
        inventory::take(&self.services, client, entries).await
    }

    /// Calls `patchbay_ping` for the user.
    pub fn ping(&self) -> Object {
        ping::call(&self.services.manager, &Access::EVERYTHING, &Origin::Window)
    }

    /// Ends every session.
    pub fn close(&self) {
        for session in self.services.sessions.all() {
            session.ended.cancel();
        }
    }
}
