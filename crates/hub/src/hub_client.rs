//! Finds or starts the hub in another process, and sends it requests over its HTTP control API.

use std::net::Ipv4Addr;
use std::time::Duration;

use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use axum::http::{Method, Request, Response};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, blocking};
use patchbay_wire::{Events, MAX_MESSAGE};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep};

use crate::events::HubEvent;
use crate::lock::{self, Address};
use crate::{API_VERSION, REQUESTS_VERSION, background};

/// How long a hub may hold the lock without an address: it is starting, or waiting for its servers to end.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);
/// How often such a hub is tried meanwhile.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A hub that has just been started may have quit again before it is found.
const MAX_START_ATTEMPTS: usize = 3;

#[derive(Clone)]
pub(crate) struct HubClient(pub(crate) Address);

/// What a hub is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// `patchbay connect` and `patchbay quit` also work with a hub of another release, if its `API_VERSION` is the
    /// same.
    ConnectOrQuit,
    /// Any other request needs the same `REQUESTS_VERSION` too.
    AnyRequest,
}

impl HubClient {
    /// The running hub, if there is one. An idle background hub of another release is asked to leave.
    pub(crate) async fn find(home: &Home, purpose: Purpose) -> Result<Option<Self>, Diagnosis> {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while lock::is_held(home) {
            if let Some(hub) = lock::read_address(home).map(Self)
                && hub.is_usable(purpose, deadline).await?
            {
                return Ok(Some(hub));
            }
            if Instant::now() >= deadline {
                let which = lock::read_address(home).map(|hub| format!(" (process {})", hub.pid)).unwrap_or_default();
                let message = format!("Patchbay{which} is running but does not answer");
                return Err(Diagnosis::new(Code::HubUnavailable, message).hint("end that process, and try again"));
            }
            sleep(POLL_INTERVAL).await;
        }
        Ok(None)
    }

    /// Gives false for a hub that does not answer or is leaving. Fails for a hub of another release that stays.
    async fn is_usable(&self, purpose: Purpose, deadline: Instant) -> Result<bool, Diagnosis> {
        let has_our_api = self.0.api == API_VERSION;
        // `hello` means the same in every release, and also shows whether the address is current.
        let Ok(answer) = tokio::time::timeout_at(deadline, self.say_hello(has_our_api)).await else { return Ok(false) };
        let reply = match answer {
            Ok(reply) => reply,
            Err(refusal) if !has_our_api && refusal.code == Code::NotFound => {
                return Err(other_release(&self.0, &Value::Null));
            }
            Err(_) => return Ok(false),
        };
        if reply["leaving"] == true {
            return Ok(false);
        }
        if has_our_api && (purpose == Purpose::ConnectOrQuit || takes_our_requests(&reply)) {
            return Ok(true);
        }
        Err(other_release(&self.0, &reply))
    }

    /// Says hello, and asks a hub of another release to leave if it is idle.
    async fn say_hello(&self, has_our_api: bool) -> Result<Value, Diagnosis> {
        if has_our_api {
            let reply = self.send("hello", json!({"make_way": false})).await?;
            if takes_our_requests(&reply) {
                return Ok(reply);
            }
        }
        self.send("hello", json!({"make_way": true})).await
    }

    /// The running hub, or a new one in the background. If two processes race to start a hub, both get the
    /// winner's.
    pub(crate) async fn find_or_start(home: &Home, purpose: Purpose) -> Result<Self, Diagnosis> {
        for _ in 0..MAX_START_ATTEMPTS {
            if let Some(hub) = Self::find(home, purpose).await? {
                return Ok(hub);
            }
            check_may_start_hub(home)?;
            let home = home.clone();
            if let Err(cause) = blocking(move || background::spawn(&home)).await
                && cause.code != Code::HubRunning
            {
                return Err(cause);
            }
        }
        Self::find(home, purpose).await?.ok_or_else(|| no_answer("it ends as soon as it has started"))
    }

    pub(crate) async fn send(&self, method: &str, params: Value) -> Result<Value, Diagnosis> {
        let response = self.open(Method::POST, &format!("/api/{method}"), params.to_string()).await?;
        let (head, body) = response.into_parts();
        let body = body.collect().await.map_err(no_answer)?.to_bytes();
        if head.status.is_success() {
            return serde_json::from_slice(&body).map_err(no_answer);
        }
        Err(serde_json::from_slice(&body).unwrap_or_else(|_| no_answer(head.status)))
    }

    /// The hub's events, until the hub goes away.
    pub(crate) async fn watch(&self, attend: bool) -> Result<BoxStream<'static, Vec<HubEvent>>, Diagnosis> {
        let path = if attend { "/api/events" } else { "/api/events?unattended" };
        let body = self.open(Method::GET, path, String::new()).await?.into_body().into_data_stream();
        let batches = stream::unfold((body, Events::new(MAX_MESSAGE)), |(mut body, mut events)| async move {
            loop {
                if let Some(event) = events.pop() {
                    let batch = serde_json::from_slice(&event.data).unwrap_or_else(|_| vec![HubEvent::Lagged]);
                    return Some((batch, (body, events)));
                }
                let chunk = body.next().await?.ok()?;
                events.push(&chunk);
            }
        });
        Ok(batches.boxed())
    }

    async fn open(&self, method: Method, path: &str, body: String) -> Result<Response<Incoming>, Diagnosis> {
        let Address { port, token, .. } = &self.0;
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, format!("127.0.0.1:{port}"))
            .header(AUTHORIZATION, format!("Bearer {token}"))
            .header(CONTENT_TYPE, "application/json")
            .body(Full::<Bytes>::from(body))
            .map_err(|_| Diagnosis::new(Code::Usage, format!("there is no request `{path}`")))?;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).await.map_err(no_answer)?;
        let _ = stream.set_nodelay(true);
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(no_answer)?;
        tokio::spawn(connection);
        sender.send_request(request).await.map_err(no_answer)
    }
}

/// Fails if `home` stands for the hub of a `--config` file, which only `serve --config` may start.
pub(crate) fn check_may_start_hub(home: &Home) -> Result<(), Diagnosis> {
    let Some(file) = home.served_file() else { return Ok(()) };
    Err(Diagnosis::new(Code::HubUnavailable, format!("Patchbay is not serving {}", file.display()))
        .hint("start it with `patchbay serve --config FILE`"))
}

pub(crate) fn no_answer(cause: impl ToString) -> Diagnosis {
    Diagnosis::new(Code::HubUnavailable, "Patchbay does not answer").evidence([cause.to_string()]).hint("try again")
}

fn takes_our_requests(hello_reply: &Value) -> bool {
    hello_reply["requests"] == REQUESTS_VERSION
}

fn other_release(hub: &Address, hello_reply: &Value) -> Diagnosis {
    if hub.api == API_VERSION {
        let message = format!("another release of Patchbay (process {}) is running, and in use", hub.pid);
        return Diagnosis::new(Code::HubVersion, message)
            .hint("end it with `patchbay quit`, and try again")
            .window_hint("quit that Patchbay from its tray icon, or end its process, and try again");
    }
    let theirs = hello_reply["version"].as_str().unwrap_or("unknown");
    let ours = env!("CARGO_PKG_VERSION");
    let message = format!(
        "the running Patchbay is version {theirs} (api {}) and in use; this is version {ours} (api {API_VERSION})",
        hub.api
    );
    Diagnosis::new(Code::HubVersion, message).hint(format!("quit that Patchbay (process {}), and try again", hub.pid))
}
