//! `/api/…`: the [`Api`](crate::Api) over HTTP, for the owner's token only.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CONNECTION, UPGRADE};
use axum::http::{Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use hyper_util::rt::TokioIo;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::{Bridge, bearer_token, event_stream};
use patchbay_wire::{MAX_MESSAGE, event_of, headers};
use serde_json::{Value, json};
use tokio_util::io::InspectReader;

use super::{Routes, json, page_socket};
use crate::bridge::{BRIDGE_HEADER, UPGRADE_TO};
use crate::hub::HubKind;
use crate::invitations::is_same_secret;
use crate::{REQUESTS_VERSION, api};

/// The limit in bytes for `enter` and `hello`.
const MAX_SMALL_REQUEST: usize = 1024;
/// A request carries an MCP message as a JSON string, whose escapes can double its size.
pub(super) const MAX_REQUEST: usize = 2 * MAX_MESSAGE;

impl Routes {
    pub(super) async fn control(self: Arc<Self>, request: Request<Body>) -> Result<Response, Diagnosis> {
        let method = request.uri().path().trim_start_matches("/api/").to_owned();
        if request.method() == Method::POST && method == "enter" {
            return self.enter(&read_json(request, MAX_SMALL_REQUEST).await?);
        }
        let token = bearer_token(request.headers()).or_else(|| page_socket::offered_token(request.headers()));
        if !token.is_some_and(|token| is_same_secret(token, &self.owner_token)) {
            return Err(Diagnosis::new(Code::Unauthorized, "this needs the owner's token").hint("run `patchbay open`"));
        }
        if self.hub.quitting.is_cancelled() {
            return Err(Diagnosis::new(Code::HubUnavailable, "Patchbay is quitting"));
        }
        let _attachment = self.hub.attach();
        match (request.method().clone(), method.as_str()) {
            (Method::GET, "events") => {
                let batches = self.hub.watch(request.uri().query() != Some("unattended"));
                Ok(event_stream(batches.map(|batch| event_of(&serde_json::to_vec(&batch).unwrap_or_default()))))
            }
            (Method::GET, "socket") => self.open_page_socket(request),
            (Method::GET, "connect") => self.connect(request).await,
            (Method::POST, "hello") => {
                self.hub.reload_if_changed().await;
                Ok(self.hello(&read_json(request, MAX_SMALL_REQUEST).await?))
            }
            (Method::POST, method) if api::exists(method) => {
                Ok(match api::dispatch(&self.hub, method, read_json(request, MAX_REQUEST).await?).await {
                    Ok(reply) => json(StatusCode::OK, &reply),
                    Err(cause) => json(StatusCode::UNPROCESSABLE_ENTITY, &cause),
                })
            }
            (verb, _) => Err(Diagnosis::new(Code::NotFound, format!("there is no request `{verb} {method}`"))),
        }
    }

    /// Trades the code of a one-time link for the owner's token.
    fn enter(&self, params: &Value) -> Result<Response, Diagnosis> {
        let code = params["code"].as_str().unwrap_or_default();
        if !self.hub.invitations.redeem(code) {
            let message = "this link has been used, or has expired";
            return Err(Diagnosis::new(Code::Unauthorized, message).hint("run `patchbay open` again"));
        }
        Ok(json(StatusCode::OK, &json!({"token": self.owner_token})))
    }

    /// The one request that every release understands. With `make_way`, it asks an idle background hub to quit.
    fn hello(&self, params: &Value) -> Response {
        let hub = &self.hub;
        let leaving = params["make_way"] == true && hub.options.kind == HubKind::Background && !hub.is_in_use(1);
        if leaving {
            hub.quitting.cancel();
        }
        json(
            StatusCode::OK,
            &json!({"version": env!("CARGO_PKG_VERSION"), "requests": REQUESTS_VERSION, "leaving": leaving}),
        )
    }

    async fn connect(&self, request: Request<Body>) -> Result<Response, Diagnosis> {
        let bridge = request.headers().get(BRIDGE_HEADER).and_then(headers::decode);
        let bridge = bridge.and_then(|bridge| serde_json::from_str::<Bridge>(&bridge).ok());
        let bridge = bridge.ok_or_else(|| Diagnosis::new(Code::Usage, "this route is for `patchbay connect`"))?;
        self.hub.gateway.check_name(&bridge.client).await?;
        if let Some(name) = &bridge.server
            && self.hub.manager.server_last_called(name).is_none()
        {
            // If the config could not be read, that is the better reason why the server is unknown.
            let unreadable = self.hub.config_problem.lock().clone();
            self.hub.manager.server(name).map_err(|absent| unreadable.unwrap_or(absent))?;
        }
        let gateway = self.hub.gateway.clone();
        let attachment = self.hub.attach();
        let home_check = self.home_check.clone();
        let quitting = self.hub.quitting.clone();
        tokio::spawn(async move {
            if let Ok(upgraded) = hyper::upgrade::on(request).await {
                let stream = InspectReader::new(TokioIo::new(upgraded), move |_| home_check.before_request());
                // A session that opened after the hub had ended the others would find every server stopped.
                quitting.run_until_cancelled(gateway.serve_lines(stream, bridge)).await;
            }
            drop(attachment);
        });
        Ok((StatusCode::SWITCHING_PROTOCOLS, [(CONNECTION, "upgrade"), (UPGRADE, UPGRADE_TO)]).into_response())
    }
}

async fn read_json(request: Request<Body>, limit: usize) -> Result<Value, Diagnosis> {
    let body = axum::body::to_bytes(request.into_body(), limit).await;
    let body = body.map_err(|_| Diagnosis::new(Code::TooLarge, format!("the request is over {limit} bytes")))?;
    if body.is_empty() {
        return Ok(json!({}));
    }
    parse_params(&body)
}

pub(super) fn parse_params(json: &[u8]) -> Result<Value, Diagnosis> {
    serde_json::from_slice(json)
        .map_err(|error| Diagnosis::new(Code::Usage, format!("the request is not JSON: {error}")))
}
