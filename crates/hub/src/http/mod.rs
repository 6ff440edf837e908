//! The hub's one port: the gateway, the control API and the web UI, behind the same checks.

mod assets;
mod control;
mod cors;
mod guard;
mod page_socket;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::Gateway;
use tokio::io::BufWriter;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::home_check::HomeCheck;
use crate::hub::Hub;

const MAX_CONNECTIONS: usize = 4096;
/// A response up to this size is copied together, since the kernel takes one piece faster than a head and a body.
const SMALL_RESPONSE: usize = 4096;

struct Routes {
    hub: Arc<Hub>,
    owner_token: String,
    home_check: Arc<HomeCheck>,
}

/// Serves until this future is dropped, which also ends the connections.
pub(crate) async fn serve(listener: TcpListener, hub: Arc<Hub>, owner_token: String, home_check: Arc<HomeCheck>) {
    let routes = Arc::new(Routes { hub, owner_token, home_check });
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            Some(_) = connections.join_next() => continue,
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => accepted,
        };
        let Ok((stream, _)) = accepted else {
            // The process is most likely out of descriptors. Trying again at once would only spin.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        // Without this, an event on a stream waits 40 ms for a delayed ACK.
        let _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |request| routes.clone().answer(request));
        let stream = TokioIo::new(BufWriter::with_capacity(SMALL_RESPONSE, stream));
        let connection = http1::Builder::new().auto_date_header(false).serve_connection(stream, service);
        connections.spawn(connection.with_upgrades());
    }
}

impl Routes {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        let request = request.map(Body::new);
        let port = self.hub.port.get().copied().unwrap_or_default();
        if let Err(reason) = guard::check(request.headers(), port, &self.hub.settings.load().allowed_origins) {
            return Ok(failure(&Diagnosis::new(Code::Forbidden, reason)));
        }
        if let Err(cause) = self.check_home() {
            return Ok(failure(&cause));
        }
        Ok(match request.uri().path() {
            path if Gateway::serves(path) => cors::serve(&self.hub.gateway, request).await,
            path if path.starts_with("/api/") => {
                Box::pin(self.control(request)).await.unwrap_or_else(|cause| failure(&cause))
            }
            path => assets::serve(request.method(), path).unwrap_or_else(|cause| failure(&cause)),
        })
    }

    fn check_home(&self) -> Result<(), Diagnosis> {
        self.home_check.before_request();
        if self.home_check.lost.is_cancelled() {
            return Err(Diagnosis::new(Code::HubUnavailable, "Patchbay's folder has gone, so it is quitting"));
        }
        Ok(())
    }
}

fn json(status: StatusCode, value: &impl serde::Serialize) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], serde_json::to_vec(value).unwrap_or_default()).into_response()
}

/// A refusal of the request itself. What goes wrong while a request is carried out has the status 422, so that a
/// server's 401 is never taken for the hub's.
fn failure(cause: &Diagnosis) -> Response {
    let status = match cause.code {
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::HubUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_REQUEST,
    };
    let mut response = json(status, cause);
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"patchbay\""));
    }
    response
}
