//! Checks the token of an HTTP request and routes it: `/mcp` and `/mcp/SERVER` speak Streamable HTTP, with sessions and
//! without, and `/events` streams finished tool calls.

pub(crate) mod headers;
mod modern;
mod post;
pub(crate) mod respond;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Body;
use axum::http::header::{ALLOW, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use patchbay_wire::event_of;
use patchbay_wire::headers::SESSION;
use percent_encoding::percent_decode_str;

use self::headers::{bearer_token, session_of};
use self::post::{post, record_refused_call};
use self::respond::{Refusal, event_stream, refuse};
use crate::route::Route;
use crate::services::Services;
use crate::session::Session;
use crate::sessions::next_completion;
use crate::tokens::Requester;
use crate::unknown_clients::ANONYMOUS_CLIENT;

pub(crate) struct HttpEndpoint {
    services: Arc<Services>,
    allow_anonymous: bool,
    has_served: AtomicBool,
}

impl HttpEndpoint {
    pub(crate) fn new(services: Arc<Services>, allow_anonymous: bool) -> Self {
        Self { services, allow_anonymous, has_served: AtomicBool::new(false) }
    }

    pub(crate) fn has_served(&self) -> bool {
        self.has_served.load(Ordering::Relaxed)
    }

    pub(crate) async fn serve(&self, request: Request<Body>) -> Response {
        let is_for_events = request.uri().path() == "/events";
        let requester = match bearer_token(request.headers()) {
            Some(token) => self.services.policy.tokens.identify(token),
            None if self.allow_anonymous && !is_for_events => Some(Requester::trusted(ANONYMOUS_CLIENT)),
            None => None,
        };
        let Some(requester) = requester else {
            let refusal =
                refuse(StatusCode::UNAUTHORIZED, "this needs an access token: `patchbay token create NAME` makes one");
            return ([(WWW_AUTHENTICATE, "Bearer realm=\"patchbay\"")], refusal).into_response();
        };
        if let Err(cause) = self.services.policy.check_name(&requester.name).await {
            return refuse(StatusCode::FORBIDDEN, &cause.to_string()).into_response();
        }
        self.has_served.store(true, Ordering::Relaxed);
        if is_for_events {
            return self.events(request.method(), requester).into_response();
        }
        self.serve_mcp(request, requester).await.into_response()
    }

    async fn serve_mcp(&self, request: Request<Body>, requester: Requester) -> Result<Response, Refusal> {
        let route = match request.uri().path().strip_prefix("/mcp/").filter(|name| !name.is_empty()) {
            None => Route::Merged,
            Some(name) => {
                let name = percent_decode_str(name).decode_utf8_lossy().into_owned();
                match self.route_to(&name, request.headers(), &requester) {
                    Ok(route) => route,
                    Err(refusal) => {
                        Box::pin(record_refused_call(&self.services, request, &requester, &name)).await;
                        return Err(refusal);
                    }
                }
            }
        };
        let has_session = || request.headers().contains_key(SESSION);
        match *request.method() {
            Method::POST => post(&self.services, request, requester, route).await,
            Method::GET if has_session() => {
                Ok(listen(&session_of(&self.services, request.headers(), &requester, &route)?))
            }
            Method::DELETE if has_session() => {
                session_of(&self.services, request.headers(), &requester, &route)?.ended.cancel();
                Ok(StatusCode::OK.into_response())
            }
            _ => {
                let refusal = refuse(StatusCode::METHOD_NOT_ALLOWED, "without a session there is only POST");
                Ok(([(ALLOW, "POST")], refusal).into_response())
            }
        }
    }

    /// Finds the route for `/mcp/NAME`. A server that the client's profile hides gets the same 404 as one that does not
    /// exist. A session that is already open on that server keeps its route, though.
    fn route_to(&self, name: &str, request: &HeaderMap, requester: &Requester) -> Result<Route, Refusal> {
        let mut route = Route::to_server(name, &self.services.manager);
        let session = session_of(&self.services, request, requester, &route).ok();
        if let Some(session) = &session {
            route = session.route.clone();
        }
        let server = match &route {
            Route::One(asked) => asked.server().filter(|server| server.is_visible_to_clients()),
            Route::Merged => None,
        };
        if server.is_some() && session.is_some() {
            return Ok(route);
        }
        let access = self.services.policy.access(&requester.name);
        if server.is_some_and(|server| access.lists_server(&server)) {
            return Ok(route);
        }
        let reason = access.problem().map_or_else(|| format!("there is no server `{name}`"), ToString::to_string);
        Err(refuse(StatusCode::NOT_FOUND, &reason))
    }

    fn events(&self, method: &Method, requester: Requester) -> Result<Response, Refusal> {
        if method != Method::GET {
            return Err(refuse(StatusCode::METHOD_NOT_ALLOWED, "events are read with GET"));
        }
        if !self.services.policy.tokens.rights(&requester.name).events {
            return Err(refuse(StatusCode::FORBIDDEN, "this needs an access token that was made with `--events`"));
        }
        let listener = (self.services.manager.completions(), self.services.policy.clone(), requester.name.clone());
        let events = stream::unfold(listener, |(mut completions, policy, client)| async move {
            let event = next_completion(&mut completions, &policy, &client).await?;
            Some((event_of(event.to_raw().as_bytes()), (completions, policy, client)))
        });
        let tokens = self.services.policy.tokens.clone();
        Ok(event_stream(events.take_until(async move { tokens.revoked(&requester).await })))
    }
}

/// Opens a session's stream of notifications, in place of any that it had.
fn listen(session: &Arc<Session>) -> Response {
    let current = session.ended.child_token();
    let earlier = std::mem::replace(&mut session.state.lock().stream, current.clone());
    earlier.cancel();
    let messages = stream::unfold(session.begin_stream(), |in_use| async move {
        Some((event_of(&in_use.session.peer.mailbox.next().await), in_use))
    });
    event_stream(messages.take_until(current.cancelled_owned()))
}
