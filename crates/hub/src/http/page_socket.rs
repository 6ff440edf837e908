//! `/api/socket`: the one WebSocket over which a browser tab sends its requests and gets the hub's events.
//!
//! A browser opens only six HTTP connections to one address, for all its tabs together. A few running calls or open
//! tabs would use them up, and then even Cancel would wait. WebSockets do not count against that limit.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use axum::http::{HeaderMap, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::task::JoinSet;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::control::{MAX_REQUEST, parse_params};
use super::{Routes, guard};
use crate::api;
use crate::events::HubEvent;

const PROTOCOL: &str = "patchbay";

#[derive(Deserialize)]
struct FromPage {
    id: u64,
    method: String,
    /// Read later, so that params which cannot be read fail their request and not the socket.
    params: Box<RawValue>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ToPage {
    Events { events: Vec<HubEvent> },
    Reply { id: u64, reply: Value },
    Failure { id: u64, failure: Diagnosis },
}

/// A page can set no header on a WebSocket, so it names the token as a second protocol.
pub(super) fn offered_token(headers: &HeaderMap) -> Option<&str> {
    let protocols = headers.get(SEC_WEBSOCKET_PROTOCOL)?.to_str().ok()?;
    let (protocol, token) = protocols.split_once(',')?;
    if protocol == PROTOCOL { Some(token.trim()) } else { None }
}

impl Routes {
    /// Accepts a request whose token has been checked.
    pub(super) fn open_page_socket(self: Arc<Self>, request: Request<Body>) -> Result<Response, Diagnosis> {
        // `allowed_origins` is for the gateway alone, and a browser does not keep other origins from a WebSocket.
        let port = self.hub.port.get().copied().unwrap_or_default();
        if guard::check(request.headers(), port, &[]).is_err() {
            return Err(Diagnosis::new(Code::Forbidden, "this route is only for Patchbay's own page"));
        }
        let Some(key) = request.headers().get(SEC_WEBSOCKET_KEY) else {
            return Err(Diagnosis::new(Code::Usage, "this route is a WebSocket"));
        };
        let accept = derive_accept_key(key.as_bytes());
        tokio::spawn(async move {
            let Ok(upgraded) = hyper::upgrade::on(request).await else { return };
            let limits =
                WebSocketConfig::default().max_message_size(Some(MAX_REQUEST)).max_frame_size(Some(MAX_REQUEST));
            let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(limits)).await;
            let quitting = self.hub.quitting.clone();
            quitting.run_until_cancelled(self.serve_page(socket)).await;
        });
        let headers = [
            (CONNECTION, "upgrade"),
            (UPGRADE, "websocket"),
            (SEC_WEBSOCKET_PROTOCOL, PROTOCOL),
            (SEC_WEBSOCKET_ACCEPT, accept.as_str()),
        ];
        Ok((StatusCode::SWITCHING_PROTOCOLS, headers).into_response())
    }

    /// Returns when the page has gone, which cancels those of its requests that can be cancelled.
    async fn serve_page(self: Arc<Self>, mut socket: WebSocketStream<TokioIo<Upgraded>>) {
        let mut batches = self.hub.watch(true);
        let mut running = JoinSet::new();
        loop {
            let to_page = tokio::select! {
                Some(events) = batches.next() => ToPage::Events { events },
                Some(Ok(answer)) = running.join_next() => answer,
                message = socket.next() => {
                    let Some(Ok(message)) = message else { return };
                    if let Message::Text(text) = message {
                        let Ok(request) = serde_json::from_str(&text) else { return };
                        running.spawn(self.clone().answer_page(request));
                    }
                    continue;
                }
            };
            let Ok(text) = serde_json::to_string(&to_page) else { return };
            if socket.send(Message::text(text)).await.is_err() {
                return;
            }
        }
    }

    async fn answer_page(self: Arc<Self>, request: FromPage) -> ToPage {
        match self.run_for_page(&request).await {
            Ok(reply) => ToPage::Reply { id: request.id, reply },
            Err(failure) => ToPage::Failure { id: request.id, failure },
        }
    }

    async fn run_for_page(&self, request: &FromPage) -> Result<Value, Diagnosis> {
        self.check_home()?;
        let params = parse_params(request.params.get().as_bytes())?;
        api::dispatch(&self.hub, &request.method, params).await
    }
}
