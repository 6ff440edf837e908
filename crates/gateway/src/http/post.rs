//! Handles a POST to `/mcp`, which carries one JSON-RPC message or batch from a client of either era.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Request as HttpRequest, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use patchbay_connection::Nobody;
use patchbay_manager::{Client, Origin, resembles_checked_request};
use patchbay_wire::{MAX_MESSAGE, Message, Request, Revision, headers, split_batch};
use tokio::time::timeout;

use super::headers::{session_of, takes_streams, text_of};
use super::modern::answer_modern;
use super::respond::{Answering, Refusal, json, refuse, too_many_sessions};
use crate::mailbox::Mailbox;
use crate::relay::context::{legacy_context, stated_revision};
use crate::relay::dispatch::{Cancelling, answer_request, take_notification};
use crate::relay::errors::{malformed_response, too_large};
use crate::relay::messages::take_batch;
use crate::route::Route;
use crate::services::Services;
use crate::session::Session;
use crate::tokens::Requester;

/// How long the rest of a body that is too large is read and thrown away.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn post(
    services: &Arc<Services>,
    request: HttpRequest<Body>,
    requester: Requester,
    route: Route,
) -> Result<Response, Refusal> {
    let (Parts { headers: request_headers, .. }, body) = request.into_parts();
    let body = read_json(&request_headers, body).await?;
    let has_session = request_headers.contains_key(headers::SESSION);
    let is_sessionless = !has_session && names_modern_revision(&request_headers);

    if let Some(batch) = split_batch(&body) {
        if !has_session {
            return Err(refuse(StatusCode::BAD_REQUEST, "only a session of revision 2025-03-26 has batches"));
        }
        return answer_batch(services, &session_of(services, &request_headers, &requester, &route)?, batch).await;
    }
    match Message::parse(&body) {
        Ok(Message::Request(request)) => {
            let stated = stated_revision(&request);
            if request.method == "initialize" && stated.is_none() {
                return Box::pin(initialize(services, request, requester, route)).await;
            }
            let answering = if is_sessionless || stated.is_some() || request.method == "server/discover" {
                answer_modern(services, &request_headers, request, stated, requester, route)?
            } else {
                let session = session_of(services, &request_headers, &requester, &route)?;
                answer_in_session(services, &session, &request_headers, request)
            };
            return Ok(answering.respond(request_headers).await);
        }
        Ok(Message::Notification(notification)) => {
            if resembles_checked_request(&notification.method) {
                return Err(refuse(StatusCode::BAD_REQUEST, "that is a request, and needs an `id`"));
            }
            let session = if is_sessionless {
                services.sessions.shared_session(requester, route)
            } else {
                Some(session_of(services, &request_headers, &requester, &route)?)
            };
            if let Some(session) = session {
                take_notification(services, &session, notification);
            }
        }
        Ok(Message::Response { id, outcome }) => {
            session_of(services, &request_headers, &requester, &route)?.peer.take_answer(&id, outcome)
        }
        Err(malformed) => return Err(Refusal::new(StatusCode::BAD_REQUEST, &malformed_response(&body, malformed))),
    }
    Ok(StatusCode::ACCEPTED.into_response())
}

fn names_modern_revision(request_headers: &HeaderMap) -> bool {
    request_headers
        .get(headers::PROTOCOL_VERSION)
        .is_some_and(|revision| text_of(revision).parse().is_ok_and(Revision::is_modern))
}

async fn answer_batch(
    services: &Arc<Services>,
    session: &Arc<Session>,
    batch: Vec<Bytes>,
) -> Result<Response, Refusal> {
    let answering =
        take_batch(services, session, batch).map_err(|refusal| Refusal::new(StatusCode::BAD_REQUEST, &refusal))?;
    Ok(match answering.await {
        Some(responses) => json(StatusCode::OK, session.peer.mailbox.count_until_sent(responses.into())),
        None => StatusCode::ACCEPTED.into_response(),
    })
}

async fn initialize(
    services: &Arc<Services>,
    request: Request,
    requester: Requester,
    route: Route,
) -> Result<Response, Refusal> {
    let (session_id, session) = services.sessions.open(requester, route).ok_or_else(too_many_sessions)?;
    let end_unless_initialized = session.ended.clone().drop_guard();
    let id = request.id.clone();
    let context = legacy_context(&session);
    let outcome =
        answer_request(services, &session, request, context, Arc::default(), Cancelling::OnlyByHangingUp).await;
    let outcome = outcome.ok_or_else(|| refuse(StatusCode::SERVICE_UNAVAILABLE, "the session has ended"))?;
    let is_initialized = outcome.is_ok();
    let mut response = json(StatusCode::OK, Message::Response { id, outcome }.encode());
    if is_initialized {
        end_unless_initialized.disarm();
        response.headers_mut().insert(headers::SESSION, headers::encode(&session_id));
    }
    Ok(response)
}

fn answer_in_session(
    services: &Arc<Services>,
    session: &Arc<Session>,
    request_headers: &HeaderMap,
    request: Request,
) -> Answering {
    // If the client accepts no stream as the response, this request's notifications and questions go to the session's
    // stream.
    let own_mailbox = if takes_streams(request_headers) { Some(Arc::<Mailbox>::default()) } else { None };
    let mailbox = own_mailbox.clone().unwrap_or_else(|| session.peer.mailbox.clone());
    let id = request.id.clone();
    let outcome = answer_request(services, session, request, legacy_context(session), mailbox, Cancelling::ById);
    Answering::new(session, id, outcome, own_mailbox, false)
}

/// Puts a tool call into Activity that was sent to the address of a server which the client may not see.
pub(super) async fn record_refused_call(
    services: &Services,
    request: HttpRequest<Body>,
    requester: &Requester,
    server: &str,
) {
    // The body is read even if there is no such server, so that a hidden server is answered in the same way.
    let (Parts { headers: request_headers, .. }, body) = request.into_parts();
    let Ok(body) = read_json(&request_headers, body).await else { return };
    let Ok(Message::Request(Request { method, params, .. })) = Message::parse(&body) else { return };
    if method != "tools/call" {
        return;
    }
    let Some(tool) = params.read::<String>("name") else { return };
    let Some(server) = services.manager.server_last_called(server) else { return };
    let permissions = services.policy.permissions_lookup(requester.name.clone());
    let client = Client::new(Origin::Client(requester.name.clone()), Arc::new(Nobody), permissions);
    services.manager.record_refusal(server, &client, false, &tool, &params).await;
}

async fn read_json(request_headers: &HeaderMap, mut body: Body) -> Result<Bytes, Refusal> {
    let stated = request_headers.get(CONTENT_TYPE).and_then(|value| text_of(value).split(';').next());
    if !stated.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json"));
    }
    if axum::body::HttpBody::size_hint(&body).lower() <= MAX_MESSAGE as u64
        && let Ok(whole) = Limited::new(&mut body, MAX_MESSAGE).collect().await
    {
        return Ok(whole.to_bytes());
    }
    // Hanging up on a client that is still sending would give it a broken pipe in place of the refusal.
    tokio::spawn(timeout(DRAIN_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
    Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, &too_large()))
}
