//! One conversation with the server under test, in which every request has a timeout. It is the harness's own, and is
//! not a client's session with the gateway.

use std::sync::Arc;
use std::time::{Duration, Instant};

use patchbay_config::{Launch, MCPTransportType};
use patchbay_connection::{Channel, Connection, HandshakeResult, MCPTool, Options};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{MAX_VALUES, Object, Raw, Revision, Undecodable};
use serde_json::Value;
use tokio::time::timeout;

use crate::plan::Plan;
use crate::reply::Reply;
use crate::report::TestResult;
use crate::suite::unwrap_in_json;
use crate::target::Target;
use crate::transcript::Transcript;

/// How long to wait for an answer that a server is free not to give.
pub(crate) const SHORT_TIMEOUT: Duration = Duration::from_secs(3);
const UNAUTHORIZED_HINT: &str = "give it a key that it takes, with `--header \"Authorization: Bearer …\"`; \
    or `patchbay add` it, sign in, and test it with `--server NAME`";
const SLOW_HINT: &str = "if it is only slow, allow more time with `--timeout`";
const SLOW_START_WINDOW_HINT: &str = "if it is only slow, give it more time to start in its settings";
const SLOW_ANSWER_WINDOW_HINT: &str = "the server may be stuck. If it is only slow, a case can allow more seconds, \
    as in `timeout_s: 120`";

/// An open conversation with a server. Dropping it ends a process that it started; [`Session::close`] waits for that.
pub struct Session {
    pub(crate) connection: Connection,
    pub(crate) target: Arc<Target>,
    pub(crate) timeout: Duration,
}

/// A request, and what came of it.
pub(crate) struct Exchange {
    pub(crate) method: &'static str,
    params: Object,
    pub(crate) reply: Result<Reply, Diagnosis>,
    pub(crate) took: Duration,
}

impl Session {
    /// Starts or reaches the target and makes the handshake, with the plan's timeout and revision.
    pub async fn open(target: Target, plan: &Plan) -> Result<Self, Diagnosis> {
        plan.learn_secrets(&target).await;
        Self::open_with_transcript(Arc::new(target), plan, Transcript::new(plan), None)
            .await
            .map_err(|cause| plan.present(cause))
    }

    /// `remembered` is the revision of an earlier conversation, which saves probing for it again.
    pub(crate) async fn open_with_transcript(
        target: Arc<Target>,
        plan: &Plan,
        transcript: Arc<Transcript>,
        remembered: Option<Revision>,
    ) -> Result<Self, Diagnosis> {
        let limit = start_timeout(&target, plan);
        let options = Options { remembered, ..plan.options(transcript) };
        let connection = match target.launch() {
            Some(launch) if !plan.skip_init => {
                let pinned_revision = plan.protocol.map(|it| it.to_string()).or(launch.pinned_revision.clone());
                Connection::open(&Launch { pinned_revision, start_timeout: limit, ..launch.clone() }, &options).await
            }
            _ => {
                let joining = async { join(target.open_channel(&options).await?, plan).await };
                let joined = plan.cancel.run_until_cancelled(timeout(limit, joining)).await;
                joined.and_then(Result::ok).unwrap_or_else(|| Err(Diagnosis::new(Code::NoHandshake, "")))
            }
        };
        match connection {
            Ok(connection) => Ok(Self { connection, target, timeout: plan.request_timeout() }),
            Err(cause) if cause.code == Code::NoHandshake => {
                let message = format!("`{}` did not finish starting in {limit:?}", target.name());
                Err(Diagnosis { message, ..cause }.hint(hint_for_silence(&target)).window_hint(SLOW_START_WINDOW_HINT))
            }
            Err(cause) if cause.code == Code::Unauthorized && !target.is_saved() => Err(cause.hint(UNAUTHORIZED_HINT)),
            Err(cause) => Err(cause),
        }
    }

    /// What the server said of itself.
    pub fn handshake(&self) -> &HandshakeResult {
        self.connection.handshake()
    }

    /// The server's usable tools, from every page.
    pub async fn tools(&self) -> Result<Vec<MCPTool>, Diagnosis> {
        let listing = timeout(self.timeout, self.connection.list_tools(Duration::MAX)).await;
        Ok(listing.map_err(|_| self.too_slow("tools/list", self.timeout))??.items)
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Reply, Diagnosis> {
        self.request("tools/call", call_params(tool, &arguments), self.timeout).await
    }

    pub async fn read(&self, uri: &str) -> Result<Reply, Diagnosis> {
        self.request("resources/read", Object::new().with("uri", Raw::of(uri)), self.timeout).await
    }

    pub async fn prompt(&self, name: &str, arguments: Value) -> Result<Reply, Diagnosis> {
        self.request("prompts/get", call_params(name, &arguments), self.timeout).await
    }

    /// Ends the conversation, and the server's process if this session started it.
    pub async fn close(&self) {
        self.connection.close().await;
    }

    /// Sends any request. Progress does not extend `limit`.
    pub(crate) async fn request(&self, method: &str, params: Object, limit: Duration) -> Result<Reply, Diagnosis> {
        match timeout(limit, self.connection.request(method, params, Duration::MAX)).await {
            Ok(outcome) => Ok(Reply(outcome?)),
            Err(_) => Err(self.too_slow(method, limit)),
        }
    }

    pub(crate) async fn exchange(&self, method: &'static str, params: Object) -> Exchange {
        self.exchange_within(self.timeout, method, params).await
    }

    pub(crate) async fn exchange_within(&self, limit: Duration, method: &'static str, params: Object) -> Exchange {
        let began = Instant::now();
        let mut reply = self.request(method, params.clone(), limit).await;
        let took = began.elapsed();
        // Checks and cases decode what they judge, so this one limit bounds the memory of them all.
        if reply.as_ref().is_ok_and(|reply| reply.value_count() > MAX_VALUES) {
            let message = format!("the reply to `{method}` was not tested: it {}", Undecodable::TooManyValues);
            reply = Err(Diagnosis::new(Code::TooLarge, message).hint("ask it for less at a time"));
        }
        Exchange { method, params, reply, took }
    }

    /// Over HTTP with a modern server, a call repeats some arguments as headers, and only the list says which.
    pub(crate) async fn prepare_for_calls(&self) {
        if self.is_modern() && self.transport() == MCPTransportType::Http {
            let _ = self.tools().await;
        }
    }

    pub(crate) fn transport(&self) -> MCPTransportType {
        self.connection.channel().transport()
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.handshake().revision.is_modern()
    }

    /// The request that asks for nothing but an answer.
    pub(crate) fn lightest_method(&self) -> &'static str {
        if self.is_modern() { "server/discover" } else { "ping" }
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.connection.channel().cause_of_loss().is_some()
    }

    fn too_slow(&self, method: &str, limit: Duration) -> Diagnosis {
        let message = format!("`{}` did not answer `{method}` in {limit:?}", self.target.name());
        Diagnosis::new(Code::Timeout, message).hint(hint_for_silence(&self.target)).window_hint(SLOW_ANSWER_WINDOW_HINT)
    }
}

impl Exchange {
    /// Adds the request and the reply to a result.
    pub(crate) fn attach_to(&self, result: TestResult) -> TestResult {
        let request = Object::new().with("method", Raw::of(self.method)).with("params", self.params.to_raw());
        let reply = self.reply.as_ref().ok().map(Reply::shown);
        TestResult { request: Some(request.to_raw().as_str().to_owned()), reply, ..result }
    }

    /// Judges the reply. A request that got no reply has failed.
    pub(crate) fn judge(&self, verdict: impl FnOnce(&Reply) -> TestResult) -> TestResult {
        let result = match &self.reply {
            Ok(reply) => verdict(reply),
            Err(cause) => TestResult::from(cause.clone()),
        };
        if result.has_failed() { self.attach_to(result) } else { result }
    }
}

/// The parameters of `tools/call` and `prompts/get`.
pub(crate) fn call_params(name: &str, arguments: &Value) -> Object {
    let exact = Raw::parse(unwrap_in_json(&arguments.to_string()).into_owned());
    Object::new().with("name", Raw::of(name)).with("arguments", exact.unwrap_or_else(|_| Raw::of(arguments)))
}

pub(crate) fn start_timeout(target: &Target, plan: &Plan) -> Duration {
    let limit = plan.timeout.or(target.launch().map(|launch| launch.start_timeout)).unwrap_or(plan.request_timeout());
    // A legacy server may ignore `server/discover`, and the wait for that answer is added to the timeout.
    if target.launch().is_some() && !plan.skip_init { limit.saturating_add(SHORT_TIMEOUT) } else { limit }
}

fn hint_for_silence(target: &Target) -> &'static str {
    match target.launch() {
        Some(_) => SLOW_HINT,
        None => "nothing else may read its stdout meanwhile; if it is only slow, allow more time with `--timeout`",
    }
}

/// Joins a conversation that may have begun without us.
async fn join(channel: Channel, plan: &Plan) -> Result<Connection, Diagnosis> {
    // A reply that an earlier client left unread must not pass for one of ours. So this run's ids start at a multiple
    // of a million that depends on its process id.
    channel.skip_ids(1_000_000 + std::process::id() % 1000 * 1_000_000);
    // Some servers die of the modern handshake, and the test cannot restart this one.
    let revision = plan.protocol.unwrap_or(Revision::NEWEST_LEGACY);
    let handshake = if plan.skip_init {
        HandshakeResult {
            revision,
            best_revision: revision,
            capabilities: Object::new(),
            server_info: Object::new(),
            instructions: None,
        }
    } else {
        patchbay_connection::perform_handshake(&channel, &Raw::EMPTY_OBJECT, Some(revision)).await?
    };
    Ok(Connection::resume(channel, handshake))
}
