//! One request from start to finish, in whichever era the server speaks.

use std::time::Duration;

use futures_util::future::{BoxFuture, try_join_all};
use http::HeaderMap;
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use patchbay_wire::{LogLevel, Notification, Object, Outcome, Raw, code, headers, meta};
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use crate::connection::{Connection, deadline_in};
use crate::handshake::CLIENT_INFO;
use crate::list_kind::ListKind;
use crate::observer::{Audience, Nobody, Question, nobody_answers};
use crate::request_events::RequestEvent;
use crate::unanswered::Unanswered;

/// How often one call may come back asking for more input.
const MAX_ROUNDS: usize = 32;

/// What is known about the caller of one request. The gateway reads it once, from the request or from the session's
/// handshake, and the manager and the connection get the same value.
#[derive(Clone)]
pub struct CallContext {
    /// The caller's MCP client capabilities, which say what questions it can answer.
    pub capabilities: Raw,
    /// The least severe log message that the caller wants.
    pub log_level: Option<LogLevel>,
    /// A modern caller takes an `input_required` result itself. Any other gets that result's requests as questions.
    pub is_modern: bool,
    /// Tells apart programs that count as one client, so that neither is asked the other's questions.
    pub program: u32,
    /// Whether the request came by the route that gives all servers as one.
    pub is_merged: bool,
}

impl Default for CallContext {
    /// A caller that can answer nothing.
    fn default() -> Self {
        Self { capabilities: Raw::EMPTY_OBJECT, log_level: None, is_modern: false, program: 0, is_merged: false }
    }
}

impl CallContext {
    /// A connection knows a caller by one number, which holds the ids of both the client and the program.
    fn caller_id(&self, client_id: u64) -> u64 {
        client_id << 32 | u64::from(self.program)
    }

    /// The id of the client behind a caller's id.
    pub fn client_id_in(caller_id: u64) -> u64 {
        caller_id >> 32
    }
}

/// What stays the same in every round of one request.
#[derive(Clone, Copy)]
struct Outgoing<'a> {
    method: &'a str,
    /// `None` for a request of Patchbay's own.
    caller_id: Option<u64>,
    audience: &'a dyn Audience,
    timeout: Duration,
}

impl Connection {
    /// Sends a client's request and waits for the reply. Dropping the future cancels the request.
    ///
    /// `audience` gets the request's notifications and questions. `timeout` is how long the server may be silent:
    /// progress restarts the clock, and an open question stops the clock.
    pub async fn call(
        &self,
        method: &str,
        params: Object,
        client_id: u64,
        context: &CallContext,
        audience: &dyn Audience,
        timeout: Duration,
    ) -> Result<Outcome, Unanswered> {
        if self.health().may_delay_calls() {
            Box::pin(self.health().wait_before_call(timeout)).await;
        }
        let _running = self.begin_call()?;
        self.health().note_waiting_call();
        let request = Outgoing { method, caller_id: Some(context.caller_id(client_id)), audience, timeout };
        self.review_reply(self.send_in_servers_era(request, params, context).await)
    }

    /// Sends a request of Patchbay's own. Nobody answers its questions, and a restart does not wait for it.
    pub async fn request(&self, method: &str, params: Object, timeout: Duration) -> Result<Outcome, Unanswered> {
        let mut reply = self.request_once(method, params.clone(), timeout).await;
        // Listing changes nothing, and a list that a passing 502 has cost would be missed until it next changes.
        if method.ends_with("/list") && matches!(&reply, Err(Unanswered::Failed(cause)) if self.may_pass_at_once(cause))
        {
            reply = self.request_once(method, params, timeout).await;
        }
        if let Err(Unanswered::Failed(cause)) = &reply {
            self.health().note_refusal(cause);
        }
        reply
    }

    /// Like [`Connection::request`], but whatever comes of it has no effect on other requests.
    pub(crate) async fn request_once(
        &self,
        method: &str,
        params: Object,
        timeout: Duration,
    ) -> Result<Outcome, Unanswered> {
        // A server may list other tools for other capabilities, so Patchbay states those of the connection's clients.
        let context = CallContext { capabilities: self.capabilities.clone(), ..CallContext::default() };
        let request = Outgoing { method, caller_id: None, audience: &Nobody, timeout };
        self.send_in_servers_era(request, params, &context).await
    }

    fn may_pass_at_once(&self, cause: &Diagnosis) -> bool {
        matches!(cause.code, Code::HttpStatus | Code::Disconnected)
            && cause.retry_after.is_none()
            && self.channel.cause_of_loss().is_none()
    }

    /// Like [`Connection::request`], but an error from the server is a failure like any other.
    pub async fn ask(&self, method: &str, params: Object, timeout: Duration) -> Result<Object, Diagnosis> {
        let outcome = self.request(method, params, timeout).await?;
        outcome.map_err(|error| self.refused(method, &error))
    }

    pub(crate) fn refused(&self, method: &str, error: &Object) -> Diagnosis {
        Diagnosis::new(Code::ServerError, format!("`{}` answered `{method}` with an error", self.server()))
            .evidence(error.read::<String>("message").map(|said| excerpt(said.as_bytes())))
    }

    async fn send_in_servers_era(
        &self,
        request: Outgoing<'_>,
        mut params: Object,
        context: &CallContext,
    ) -> Result<Outcome, Unanswered> {
        if !self.handshake.revision.is_modern() {
            remove_modern_meta(&mut params);
            return self.round(request, params, HeaderMap::new()).await;
        }

        self.add_modern_meta(&mut params, context);
        let headers = self.mirrored_arguments(request.method, &params);
        let mut outcome = self.round(request, params.clone(), headers.clone()).await?;
        if let Err(error) = &outcome
            && error.read("code") == Some(code::HEADER_MISMATCH)
            && request.method == "tools/call"
            && request.caller_id.is_some()
            && self.has_other_headers_now(&params, &headers, request.timeout).await
        {
            // The caller sends the call again, since the user may have to approve the changed tool first.
            self.channel
                .router
                .observer
                .notification(Notification::new(ListKind::Tools.changed_method(), Object::new()));
            return Err(Unanswered::Unread(self.refused(request.method, error)));
        }
        for _ in 0..MAX_ROUNDS {
            let input_required = match &outcome {
                Ok(result) if result.is_input_required() && !context.is_modern => result,
                _ => return Ok(outcome),
            };
            let retry = match params_with_input(&params, input_required, request.audience).await {
                Ok(retry) => retry,
                Err(refusal) => return Ok(Err(refusal)),
            };
            // The server has read the first round, so no later failure may count as `Unanswered::Unread`.
            outcome = self.round(request, retry, headers.clone()).await.map_err(Diagnosis::from)?;
        }
        let message = format!("`{}` still wanted more input after {MAX_ROUNDS} rounds", self.server());
        Err(Diagnosis::new(Code::BadReply, message).into())
    }

    /// A modern server has no handshake, and is told about its client in every request.
    fn add_modern_meta(&self, params: &mut Object, context: &CallContext) {
        params.edit_meta(|meta| {
            meta.set(meta::PROTOCOL_VERSION, Raw::of(&self.handshake.revision));
            meta.set_default(meta::CLIENT_INFO, || CLIENT_INFO.clone());
            meta.set_default(meta::CLIENT_CAPABILITIES, || context.capabilities.clone());
            if let Some(level) = context.log_level {
                meta.set_default(meta::LOG_LEVEL, || Raw::of(&level));
            }
        });
    }

    /// The headers that repeat a tool's arguments, where the tool's schema asks for that.
    fn mirrored_arguments(&self, method: &str, params: &Object) -> HeaderMap {
        let mut mirrored_headers = HeaderMap::new();
        if method == "tools/call"
            && let Some(tool) = params.text("name")
            && let Some(arguments) = self.mirrored.read().get(&*tool)
        {
            for argument in arguments {
                if let Some(value) = argument.value_in(params) {
                    mirrored_headers.append(argument.header.clone(), headers::encode(&value));
                }
            }
        }
        mirrored_headers
    }

    /// Lists the tools again, and tells whether a call now takes other headers than `sent`.
    ///
    /// The future is boxed because a listing is itself a request.
    fn has_other_headers_now<'a>(
        &'a self,
        params: &'a Object,
        sent: &'a HeaderMap,
        timeout: Duration,
    ) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            self.list_tools(timeout).await.is_ok() && self.mirrored_arguments("tools/call", params) != *sent
        })
    }

    /// Sends one JSON-RPC request, and passes on what the server says and asks before it replies.
    async fn round(&self, request: Outgoing<'_>, params: Object, headers: HeaderMap) -> Result<Outcome, Unanswered> {
        let Outgoing { method, caller_id, audience, timeout } = request;
        let mut pending = self.channel.request_for(caller_id, method, params, headers)?;
        let mut deadline = deadline_in(timeout);
        loop {
            let restarts_clock = match timeout_at(deadline, pending.next()).await {
                Ok(RequestEvent::Reply(reply)) => return reply,
                Ok(RequestEvent::Notification(notification)) => {
                    let is_progress = notification.method == "notifications/progress";
                    audience.notification(notification);
                    is_progress
                }
                Ok(RequestEvent::Question(question)) => {
                    audience.question(question);
                    true
                }
                Ok(RequestEvent::Answered) => true,
                Err(_) if self.channel.awaits_answer(caller_id) => true,
                Err(_) => {
                    let message = format!("`{}` did not answer `{method}` in {timeout:?}", self.server());
                    let hint = "if it is only slow, raise its call timeout (`call_timeout_s`)";
                    return Err(Diagnosis::new(Code::Timeout, message).hint(hint).into());
                }
            };
            if restarts_clock {
                deadline = deadline_in(timeout);
            }
        }
    }
}

/// Takes what only a modern server knows out of a modern client's request.
fn remove_modern_meta(params: &mut Object) {
    let is_modern = params.object("_meta").is_some_and(|meta| meta.get(meta::PROTOCOL_VERSION).is_some());
    if is_modern {
        params.edit_meta(|meta| {
            for key in [meta::PROTOCOL_VERSION, meta::CLIENT_CAPABILITIES, meta::CLIENT_INFO, meta::LOG_LEVEL] {
                meta.remove(key);
            }
        });
    }
}

/// The params for the round after an `input_required` result. The audience's first refusal is the error.
async fn params_with_input(params: &Object, input_required: &Object, audience: &dyn Audience) -> Outcome {
    let mut retry = params.clone();
    retry.remove("requestState");
    if let Some(state) = input_required.get("requestState") {
        retry.set("requestState", state.clone());
    }

    let requests = input_required.object("inputRequests").unwrap_or_default();
    let answers = try_join_all(requests.iter().map(|(_, request)| ask_audience(request, audience))).await?;
    let mut responses = Object::new();
    for ((key, _), answer) in requests.iter().zip(answers) {
        responses.set(key.to_owned(), answer.to_raw());
    }
    if !responses.is_empty() {
        retry.set("inputResponses", responses.to_raw());
    }
    Ok(retry)
}

async fn ask_audience(input_request: &Raw, audience: &dyn Audience) -> Outcome {
    let request = input_request.object().unwrap_or_default();
    let method: String = request.read("method").unwrap_or_default();
    let params = request.object("params").unwrap_or_default();
    let unanswered = nobody_answers(&method);
    let (answer, answered) = oneshot::channel();
    audience.question(Question { method, params, answer });
    answered.await.unwrap_or(Err(unanswered))
}
