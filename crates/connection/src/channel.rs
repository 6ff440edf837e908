//! JSON-RPC with one server: requests, their replies, and the end of the conversation.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use patchbay_config::{Endpoint, Launch, MCPTransportType, Remote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::Exit;
use patchbay_wire::{Message, Notification, Object, Outcome, Raw, Request, Revision, meta};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use crate::backlog::{Reservation, busy};
use crate::in_flight::WaitingRequest;
use crate::observer::Observer;
use crate::options::Options;
use crate::outbox::{Outbox, Writer};
use crate::remote::RemoteServer;
use crate::request_events::{RequestEvent, RequestEvents};
use crate::router::Router;
use crate::transport::queue::Frame;
use crate::transport::sender::HttpSender;
use crate::transport::task::{OpenTransport, TransportTask};
use crate::transport::{self, sse, stdio, websocket};
use crate::unanswered::Unanswered;

/// An open channel to a server. Dropping it ends the server's process in the background; [`Channel::close`] waits.
pub struct Channel {
    outbox: Arc<Outbox>,
    pub(crate) router: Arc<Router>,
    pub(crate) task: TransportTask,
}

impl Channel {
    /// Starts the process, or connects by the first address of a remote server. No message is sent yet.
    pub async fn open(launch: &Launch, options: &Options) -> Result<Self, Diagnosis> {
        let transport = match &launch.endpoint {
            Endpoint::Process(process) => stdio::spawn(&launch.name, process, options.observer.clone()).await?,
            Endpoint::Remote(remote) => connect(launch, remote, options).await?,
        };
        Ok(Self::new(transport))
    }

    /// Talks over the stdout and stdin of a server that something else has started, and will stop.
    pub fn over(
        name: &str,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        stdin: impl AsyncWrite + Send + Unpin + 'static,
        observer: Arc<dyn Observer>,
    ) -> Self {
        Self::new(stdio::attach(name, stdout, stdin, observer))
    }

    fn new(OpenTransport { outbox, router, task }: OpenTransport) -> Self {
        Self { outbox, router, task }
    }

    pub(crate) fn server(&self) -> &str {
        &self.router.server
    }

    pub fn transport(&self) -> MCPTransportType {
        self.task.kind
    }

    /// The process at the other end, if this channel started it.
    pub fn pid(&self) -> Option<u32> {
        self.task.pid
    }

    /// The last lines that the process wrote besides protocol.
    pub fn last_output(&self) -> Vec<String> {
        self.task.last_output.lines()
    }

    /// Sends a request of Patchbay's own as it is, under a new id.
    pub fn request(&self, method: &str, params: Object) -> Result<PendingRequest, Unanswered> {
        self.request_for(None, method, params, HeaderMap::new())
    }

    /// Sends a request on behalf of `caller`. A failure to deliver it arrives as its reply.
    pub(crate) fn request_for(
        &self,
        caller: Option<u64>,
        method: &str,
        mut params: Object,
        extra_headers: HeaderMap,
    ) -> Result<PendingRequest, Unanswered> {
        let reservation = self.reserve(params.size())?;
        let events = Arc::<RequestEvents>::default();

        let mut in_flight = self.router.in_flight();
        if let Some(cause) = self.cause_of_loss() {
            return Err(Unanswered::Unread(cause));
        }
        let Some(id) = in_flight.add_request(WaitingRequest { caller, events: events.clone() }) else {
            return Err(Unanswered::Failed(busy(self.server())));
        };
        let is_only_call = caller.is_some() && in_flight.only_call() == Some(id);
        drop(in_flight);

        let progress_token = replace_progress_token(&mut params, id);
        let message = Message::Request(Request { id: Raw::of(&id), method: method.to_owned(), params });
        let mut http_stream = None;
        match (self.router.health.refusal_during_retry_after(), &self.outbox.writer) {
            (Some(refusal), _) => self.router.fail(id, refusal),
            (None, Writer::Queue(queue)) => {
                let bytes = self.outbox.encode(&message);
                let is_queued = queue.try_push(Frame::new(bytes, Some(id), reservation.clone()), is_only_call);
                if !is_queued {
                    self.router.fail(id, self.why_queue_refused());
                }
            }
            (None, Writer::Http(session)) => {
                let bytes = self.outbox.encode(&message);
                let mut headers = session.headers_for(&message);
                headers.extend(extra_headers);
                let stream = transport::http::spawn_request(session.clone(), self.router.clone(), id, headers, bytes);
                http_stream = Some(stream);
            }
        }
        Ok(PendingRequest {
            id,
            events,
            router: self.router.clone(),
            outbox: self.outbox.clone(),
            progress_token,
            is_cancellable: !matches!(method, "initialize" | "server/discover"),
            http_stream,
            _reservation: reservation,
        })
    }

    /// Whether a question is open that the requests of `caller` may be waiting on.
    pub(crate) fn awaits_answer(&self, caller: Option<u64>) -> bool {
        self.router.in_flight().awaits_answer(caller)
    }

    /// Sends a notification. Over HTTP, waits until the server has taken it.
    pub async fn notify(&self, notification: Notification) -> Result<(), Diagnosis> {
        let message = Message::Notification(notification);
        let bytes = self.outbox.encode(&message);
        let reservation = self.reserve(bytes.len())?;
        match &self.outbox.writer {
            Writer::Queue(queue) => {
                let is_queued = queue.try_push(Frame::new(bytes, None, reservation), false);
                if is_queued { Ok(()) } else { Err(self.why_queue_refused()) }
            }
            Writer::Http(session) => session.deliver(session.headers_for(&message), bytes).await,
        }
    }

    fn reserve(&self, size: usize) -> Result<Reservation, Diagnosis> {
        self.outbox.backlog.reserve(size).ok_or_else(|| busy(self.server()))
    }

    /// A queue that refuses a frame is either closed or full.
    fn why_queue_refused(&self) -> Diagnosis {
        self.cause_of_loss().unwrap_or_else(|| busy(self.server()))
    }

    /// Tells the transport which revision was agreed. Streamable HTTP names that revision in every later request.
    pub fn agree_on(&self, revision: Revision) {
        if let Writer::Http(session) = &self.outbox.writer {
            session.set_revision(revision);
        }
    }

    /// Whether a legacy server has a way to send a notification outside any request.
    pub fn carries_notifications(&self) -> bool {
        match &self.outbox.writer {
            Writer::Queue(_) => true,
            Writer::Http(session) => session.carries_notifications(),
        }
    }

    /// Waits until the channel is of no more use, and says why.
    pub async fn lost(&self) -> Diagnosis {
        self.router.lost().await
    }

    /// Why the channel is of no more use. `None` while it works.
    pub fn cause_of_loss(&self) -> Option<Diagnosis> {
        self.router.cause_of_loss()
    }

    /// Ends the conversation and the process tree, within 5 seconds. Says how the process ended, if there was one.
    pub async fn close(&self) -> Option<Exit> {
        // Over HTTP, the requests of a lost channel each end in their own way: some were refused unread.
        if self.cause_of_loss().is_none() {
            self.router.end(&Diagnosis::new(Code::Stopped, format!("`{}` was stopped", self.server())));
        }
        self.task.close().await
    }

    /// Like [`Channel::close`], but the process gets `timeout` to end by itself, so that a test can judge its exit.
    pub async fn close_with_exit_timeout(&self, timeout: Duration) -> Option<Exit> {
        let _ = self.task.exit_timeout.set(timeout);
        self.close().await
    }

    /// Leaves the next `count` request ids unused, for a conversation in which someone else has used ids.
    pub fn skip_ids(&self, count: u32) {
        self.router.in_flight().skip_ids(count);
    }
}

async fn connect(launch: &Launch, remote: &Remote, options: &Options) -> Result<OpenTransport, Diagnosis> {
    let Some(address) = remote.addresses.first() else {
        return Err(Diagnosis::new(Code::InvalidEntry, format!("`{}` has no address (`url`)", launch.name)));
    };
    let server = RemoteServer::new(&launch.name, &address.url, remote)?;
    let account = match &options.accounts {
        Some(accounts) => accounts.open(launch, remote).await?,
        None => None,
    };
    let sender = HttpSender { server, account };
    let observer = options.observer.clone();
    match address.transport {
        MCPTransportType::Sse => sse::connect(sender, observer).await,
        MCPTransportType::Websocket => websocket::connect(sender, observer).await,
        _ => Ok(transport::http::connect(sender, observer, launch.call_timeout)),
    }
}

/// Two callers may choose the same progress token, so the server is given the request's id. Returns the caller's token.
fn replace_progress_token(params: &mut Object, id: u64) -> Option<Raw> {
    let mut meta = params.object("_meta")?;
    let token = meta.get(meta::PROGRESS_TOKEN)?.clone();
    meta.set(meta::PROGRESS_TOKEN, Raw::of(&id));
    params.set("_meta", meta.to_raw());
    Some(token)
}

/// A request in flight. Dropping it before its reply cancels it.
pub struct PendingRequest {
    id: u64,
    events: Arc<RequestEvents>,
    router: Arc<Router>,
    outbox: Arc<Outbox>,
    /// The caller's own token, which is put back in each notification of progress.
    progress_token: Option<Raw>,
    is_cancellable: bool,
    /// Cancelling this token closes the request's own HTTP stream.
    http_stream: Option<CancellationToken>,
    _reservation: Reservation,
}

impl PendingRequest {
    /// Waits for the next event, with no timeout. No event follows [`RequestEvent::Reply`].
    pub async fn next(&mut self) -> RequestEvent {
        let mut event = self.events.next().await;
        if let RequestEvent::Notification(notification) = &mut event
            && notification.method == "notifications/progress"
            && let Some(token) = &self.progress_token
        {
            notification.params.set(meta::PROGRESS_TOKEN, token.clone());
        }
        event
    }

    /// Waits for the reply, and ignores every event before it.
    pub async fn reply(mut self) -> Result<Outcome, Unanswered> {
        loop {
            if let RequestEvent::Reply(reply) = self.next().await {
                return reply;
            }
        }
    }
}

impl Drop for PendingRequest {
    fn drop(&mut self) {
        let was_waiting = self.router.in_flight().abandon(self.id);
        if !was_waiting {
            return;
        }
        if let Some(stream) = &self.http_stream {
            stream.cancel();
        }
        let is_cancelled_by_closing = matches!(&self.outbox.writer, Writer::Http(session) if session.is_modern());
        if self.is_cancellable && !is_cancelled_by_closing {
            let params = Object::new().with("requestId", Raw::of(&self.id));
            self.outbox.send_and_forget(&Message::Notification(Notification::new("notifications/cancelled", params)));
        }
    }
}
