//! HTTP+SSE, the transport of 2024-11-05: one stream from the server, whose first event says where to POST.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use http::Method;
use http::header::CONTENT_TYPE;
use patchbay_config::MCPTransportType;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{Event, Events, MAX_MESSAGE};
use reqwest::Response;
use tokio::sync::mpsc;
use tokio::time::timeout;
use url::Url;

use super::deliveries::Deliveries;
use super::http_session::{EVENT_STREAM, headers_for_stream};
use super::queue::{Frame, MAX_QUEUED, queue_for_task};
use super::read_budget::ReadBudget;
use super::refusal::{Refusal, forgot_session};
use super::sender::HttpSender;
use super::task::{OpenTransport, TransportTask};
use crate::health::Condition;
use crate::observer::Observer;
use crate::outbox::{Outbox, Writer};
use crate::remote::response::{has_content_type, next_chunk};
use crate::remote::{RemoteServer, static_headers};
use crate::router::Router;
use crate::unanswered::Unanswered;

const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a POST waits for the one before it, to keep their order. Some servers answer a POST only when its work is
/// done, so the wait must be short. While such a POST is under way, no other waits.
const ORDERING_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) async fn connect(sender: HttpSender, observer: Arc<dyn Observer>) -> Result<OpenTransport, Diagnosis> {
    let server = &sender.server;
    let response = sender.send(Method::GET, &server.url, headers_for_stream(), None).await?;
    if !response.status().is_success() || !has_content_type(&response, EVENT_STREAM) {
        return Err(server.read_and_explain(response).await);
    }
    let mut stream = EventStream { response, events: Events::new(MAX_MESSAGE) };
    let endpoint = wait_for_endpoint(server, &mut stream).await?;

    let (queue, frames) = queue_for_task();
    let outbox = Outbox::new(Writer::Queue(queue), observer.clone());
    let router = Router::new(&server.name, observer, outbox.clone());
    let task = TransportTask::spawn(MCPTransportType::Sse, |closing| {
        let router = router.clone();
        async move {
            tokio::select! {
                () = closing.cancelled() => {}
                () = read_messages(&mut stream, &router) => {}
                () = post_frames(frames, &sender, &endpoint, &router) => {}
            }
            router.end(&sender.server.disconnected());
            // There is no process, and so no exit status.
            None
        }
    });
    Ok(OpenTransport { outbox, router, task })
}

struct EventStream {
    response: Response,
    events: Events,
}

impl EventStream {
    /// `None` when the stream has ended or broken.
    async fn next(&mut self) -> Option<Event> {
        loop {
            if let Some(event) = self.events.pop() {
                return Some(event);
            }
            let Ok(Some(chunk)) = next_chunk(&mut self.response).await else { return None };
            self.events.push(&chunk);
        }
    }

    async fn next_endpoint(&mut self) -> Option<Url> {
        loop {
            let event = self.next().await?;
            if event.name == "endpoint" {
                return self.response.url().join(str::from_utf8(&event.data).ok()?.trim()).ok();
            }
        }
    }
}

async fn wait_for_endpoint(server: &RemoteServer, stream: &mut EventStream) -> Result<Url, Diagnosis> {
    let name = &server.name;
    let Ok(Some(endpoint)) = timeout(ENDPOINT_TIMEOUT, stream.next_endpoint()).await else {
        return Err(Diagnosis::new(
            Code::WrongTransport,
            format!("`{name}` opened a stream but did not say where to send messages"),
        )
        .hint("it may speak Streamable HTTP: set the transport (`transport`) to `http`"));
    };
    if endpoint.origin() != server.url.origin() {
        let other_origin = endpoint.origin().ascii_serialization();
        return Err(Diagnosis::new(Code::Redirected, format!("`{name}` wants its messages sent to {other_origin}"))
            .hint("keys are sent only to the address that you gave; if you trust the other one, make it the address (`url`)"));
    }
    Ok(endpoint)
}

async fn read_messages(stream: &mut EventStream, router: &Arc<Router>) {
    let mut budget = ReadBudget::default();
    while let Some(event) = stream.next().await {
        router.receive_event(&event, None);
        budget.spend(event.data.len()).await;
    }
}

async fn post_frames(mut frames: mpsc::Receiver<Frame>, sender: &HttpSender, endpoint: &Url, router: &Arc<Router>) {
    let deliveries = Deliveries::new();
    let mut slow_posts = FuturesUnordered::new();
    loop {
        let frame = tokio::select! {
            Some(()) = slow_posts.next() => continue,
            frame = frames.recv(), if slow_posts.len() < MAX_QUEUED => frame,
        };
        let Some(frame) = frame else { return };
        let mut posting = Box::pin(async {
            if frame.request_id.is_some() {
                Box::pin(post(frame, sender, endpoint, router)).await;
            } else {
                // Nobody waits for a notification or a response, so there is nobody to tell of a failure.
                let _ = deliveries.run(|| post(frame, sender, endpoint, router)).await;
            }
        });
        let is_done = slow_posts.is_empty() && timeout(ORDERING_TIMEOUT, &mut posting).await.is_ok();
        if !is_done {
            slow_posts.push(posting);
        }
    }
}

async fn post(frame: Frame, sender: &HttpSender, endpoint: &Url, router: &Arc<Router>) {
    let id = frame.request_id;
    if let Err(unanswered) = try_post(frame, sender, endpoint, router).await {
        router.fail_to_post(id, unanswered);
    }
}

async fn try_post(frame: Frame, sender: &HttpSender, endpoint: &Url, router: &Arc<Router>) -> Result<(), Unanswered> {
    let headers = static_headers([(CONTENT_TYPE, "application/json")]);
    let response = match frame.request_id {
        Some(_) => sender.send(Method::POST, endpoint, headers.clone(), Some(frame.bytes.into())).await?,
        None => sender.deliver(endpoint, headers.clone(), frame.bytes.into()).await?,
    };
    if response.status().is_success() {
        return Ok(());
    }
    let refusal = Refusal::read(response, sender).await;
    if !refusal.is_of_session(router, sender, endpoint, headers).await {
        return refusal.answer_or_fail(router, frame.request_id);
    }
    // While a connection is opened, and in a test run, the refusal itself is reported and not a lost session.
    if router.health.condition() == Condition::Unchecked {
        return Err(Unanswered::Unread(refusal.cause));
    }
    Err(Unanswered::Unread(forgot_session(&sender.server.name).evidence([refusal.cause.message])))
}
