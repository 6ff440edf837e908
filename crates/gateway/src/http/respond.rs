//! HTTP responses: plain JSON where that will do, and a stream where something comes before the answer.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, Stream, StreamExt};
use patchbay_connection::wire::{Message, Outcome, Raw, code, error, event_of};
use tokio::time::{sleep, timeout};

use crate::mailbox::Mailbox;
use crate::relay::invalid_request;

/// Clients give up on a response or a stream that is silent for five minutes.
const KEEPALIVE: Duration = Duration::from_secs(60);
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// A request that is turned away before it reaches the relay.
pub(super) struct Refusal(StatusCode, Vec<u8>);

impl Refusal {
    pub(super) fn new(status: StatusCode, error: &Message) -> Self {
        Self(status, error.encode())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        json(self.0, self.1)
    }
}

pub(super) fn refuse(status: StatusCode, reason: &str) -> Refusal {
    Refusal::new(status, &invalid_request(reason))
}

pub(super) fn json(status: StatusCode, body: Vec<u8>) -> Response {
    json_reusing(HeaderMap::new(), status, body)
}

/// hyper reads the next request into the last response's map, so one that goes round is allocated once a connection.
fn json_reusing(mut spare: HeaderMap, status: StatusCode, body: Vec<u8>) -> Response {
    spare.clear();
    spare.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let mut response = Response::new(Body::from(body));
    (*response.status_mut(), *response.headers_mut()) = (status, spare);
    response
}

/// A response of server-sent events, with a comment now and then to show that it is alive.
pub fn event_stream(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let kept_alive = stream::unfold(Box::pin(events), |mut events| async move {
        Some((timeout(KEEPALIVE, events.next()).await.unwrap_or(Some(COMMENT))?, events))
    });
    let body = Body::from_stream(kept_alive.map(Ok::<_, Infallible>));
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-store")], body).into_response()
}

/// A request whose answer is on its way.
pub(super) struct Answering {
    id: Raw,
    outcome: Option<BoxFuture<'static, Option<Outcome>>>,
    /// `None` if the client takes no stream.
    mailbox: Option<Arc<Mailbox>>,
    is_modern: bool,
}

enum Next {
    Interim(Vec<u8>),
    Done(Option<Outcome>),
}

impl Answering {
    pub(super) fn new(
        id: Raw,
        outcome: impl Future<Output = Option<Outcome>> + Send + 'static,
        mailbox: Option<Arc<Mailbox>>,
        is_modern: bool,
    ) -> Self {
        Self { id, outcome: Some(Box::pin(outcome)), mailbox, is_modern }
    }

    /// Only the memory of `spare` is used.
    pub(super) async fn respond(mut self, spare: HeaderMap) -> Response {
        let takes_streams = self.mailbox.is_some();
        let first = tokio::select! {
            biased;
            next = self.next() => next,
            () = sleep(KEEPALIVE), if takes_streams => None,
        };
        let opening = match first {
            Some(Next::Done(outcome)) => match (self.unread(), outcome) {
                (unread, Some(outcome)) if unread.is_empty() => return self.plain(outcome, spare),
                (_, None) if !takes_streams => {
                    return self.plain(Err(error(code::INTERNAL_ERROR, "the request was cancelled")), spare);
                }
                (unread, outcome) => self.closing(unread, outcome),
            },
            Some(Next::Interim(message)) => event_of(&message),
            None => COMMENT,
        };
        let rest = stream::unfold(self, |mut this| async move {
            let events = match this.next().await? {
                Next::Interim(message) => event_of(&message),
                Next::Done(outcome) => this.closing(this.unread(), outcome),
            };
            Some((events, this))
        });
        event_stream(stream::iter([opening]).chain(rest))
    }

    async fn next(&mut self) -> Option<Next> {
        let next = tokio::select! {
            biased;
            outcome = self.outcome.as_mut()? => Next::Done(outcome),
            Some(message) = async { Some(self.mailbox.as_ref()?.next().await) } => return Some(Next::Interim(message)),
        };
        self.outcome = None;
        Some(next)
    }

    fn unread(&self) -> Vec<Vec<u8>> {
        std::iter::from_fn(|| self.mailbox.as_ref()?.try_next()).collect()
    }

    /// The last events of a stream. A cancelled request gets no response.
    fn closing(&self, unread: Vec<Vec<u8>>, outcome: Option<Outcome>) -> Bytes {
        let response = outcome.map(|outcome| Message::Response { id: self.id.clone(), outcome }.encode());
        unread.iter().chain(&response).map(|message| event_of(message)).collect::<Vec<_>>().concat().into()
    }

    fn plain(&self, outcome: Outcome, spare: HeaderMap) -> Response {
        let status = match outcome.as_ref().err().filter(|_| self.is_modern).and_then(|error| error.read("code")) {
            Some(code::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY | code::UNSUPPORTED_VERSION) => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::OK,
        };
        json_reusing(spare, status, Message::Response { id: self.id.clone(), outcome }.encode())
    }
}

impl Drop for Answering {
    /// In the newer era, hanging up is how a client cancels. In the older it means nothing, and the call goes on.
    fn drop(&mut self) {
        if let Some(outcome) = self.outcome.take().filter(|_| !self.is_modern)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            // Its questions would reach nobody, and while one is open the call's clock stands still.
            self.mailbox.iter().for_each(|mailbox| mailbox.abandon());
            runtime.spawn(outcome);
        }
    }
}
