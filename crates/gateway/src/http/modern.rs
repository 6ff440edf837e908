//! Answers an HTTP request of the modern era (2026-07-28). Such a request has no session, and repeats its revision,
//! method and name in headers, which must agree with the body.

use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, StatusCode};
use patchbay_connection::{CallContext, ListKind, MCPTool};
use patchbay_wire::headers::{self, MirroredArgument};
use patchbay_wire::{Message, Object, Request, code, error};

use super::headers::takes_streams;
use super::respond::{Answering, Refusal, too_many_sessions};
use crate::mailbox::Mailbox;
use crate::relay::context::{modern_context, note_modern_client};
use crate::relay::dispatch::{Cancelling, answer_request};
use crate::route::Route;
use crate::services::Services;
use crate::tokens::Requester;
use crate::view::Target;

/// `stated` is the revision in the request's `_meta`.
pub(super) fn answer_modern(
    services: &Arc<Services>,
    request_headers: &HeaderMap,
    request: Request,
    stated: Option<String>,
    requester: Requester,
    route: Route,
) -> Result<Answering, Refusal> {
    let id = request.id.clone();
    let context = match checked_context(services, request_headers, &request, stated, &requester, &route) {
        Ok(context) => context,
        Err(error) => {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, &Message::Response { id, outcome: Err(error) }));
        }
    };
    // Requests of one token on one route share a session, which the client never learns of.
    let session = services.sessions.shared_session(requester, route).ok_or_else(too_many_sessions)?;
    note_modern_client(services, &session, &request, &context);
    let mailbox = Arc::<Mailbox>::default();
    let pending_outcome =
        answer_request(services, &session, request, context, mailbox.clone(), Cancelling::OnlyByHangingUp);
    let own_mailbox = if takes_streams(request_headers) { Some(mailbox) } else { None };
    let is_modern = true;
    Ok(Answering::new(&session, id, pending_outcome, own_mailbox, is_modern))
}

/// The request's context, if every header agrees with the body.
fn checked_context(
    services: &Services,
    request_headers: &HeaderMap,
    request: &Request,
    stated: Option<String>,
    requester: &Requester,
    route: &Route,
) -> Result<CallContext, Object> {
    if stated.is_some() {
        check_header(request_headers, &headers::PROTOCOL_VERSION, stated.as_deref())?;
    }
    let context = modern_context(request, route)?;
    check_header(request_headers, &headers::METHOD, Some(&request.method))?;
    let Some(subject) = headers::subject(&request.method, &request.params) else { return Ok(context) };
    check_header(request_headers, &headers::NAME, Some(&subject))?;
    if request.method == "tools/call"
        && let Some(tool) = definition_of_tool(services, requester, route, &subject)
    {
        for argument in MirroredArgument::all_in(&tool.input_schema()).unwrap_or_default() {
            check_header(request_headers, &argument.header, argument.value_in(&request.params).as_deref())?;
        }
    }
    Ok(context)
}

fn check_header(request_headers: &HeaderMap, name: &HeaderName, in_body: Option<&str>) -> Result<(), Object> {
    match (request_headers.get(name).map(headers::decode), in_body) {
        (None, None) => Ok(()),
        (Some(Some(in_header)), Some(in_body)) if in_header == in_body || is_same_number(&in_header, in_body) => Ok(()),
        _ => Err(error(code::HEADER_MISMATCH, format!("the header {name} does not match the body"))),
    }
}

/// `None` if the tool is unknown, or hidden from the client.
fn definition_of_tool(services: &Services, requester: &Requester, route: &Route, name: &str) -> Option<MCPTool> {
    let access = services.policy.access(&requester.name);
    let Target { server, name } = match route {
        Route::Merged => services.views.of(&access).find(ListKind::Tools, name)?,
        Route::One(server) => Target { server: server.name(), name: name.to_owned() },
    };
    let server = services.manager.server(&server).ok()?;
    if !access.lists_tool(&server, &name) {
        return None;
    }
    server.catalog()?.tool(&name).cloned()
}

/// An integer may be written `42` in one place and `42.0` in the other.
fn is_same_number(header: &str, body: &str) -> bool {
    let whole = |text: &str| text.strip_suffix(".0").unwrap_or(text).parse::<i64>().ok();
    whole(header).is_some_and(|number| whole(body) == Some(number))
}
