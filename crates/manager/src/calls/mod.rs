//! The one path that every request takes: resolve, authorize, send, finish.

mod audience;
mod explanation;
mod open_call;
pub(crate) mod outcome;
pub(crate) mod result;

use std::sync::Arc;

use patchbay_connection::{Audience, CallContext, Connection, ListKind, Unanswered};
use patchbay_diagnosis::Diagnosis;
use patchbay_wire::Object;
use tracing::Instrument;

use self::audience::CallAudience;
use self::open_call::{OpenCall, PausedCalls};
use self::result::CallResult;
use crate::approvals::Approvals;
use crate::client::Client;
use crate::copies::choice::CopyChoice;
use crate::copies::copy::{Claim, Lease, ServerCopy};
use crate::events::ToolCompleted;
use crate::gate::Verdict;
use crate::lists::refresh::refresh_lists;
use crate::server::Server;
use crate::server::tasks::{other_copy_with_task, track_tasks};
use crate::server::verdict::verdict_on_message;
use crate::server_table::ServerTable;
use crate::subject::Subject;

/// One request to a server.
pub struct Call<'a> {
    pub server: &'a str,
    pub method: &'a str,
    pub params: Object,
    pub client: &'a Arc<Client>,
    pub context: &'a CallContext,
    /// Gets the request's notifications, and the questions that the caller's capabilities say it can answer.
    pub audience: &'a dyn Audience,
}

/// The state that calls share.
pub(crate) struct Calls {
    pub(crate) approvals: Approvals,
    pub(crate) paused: PausedCalls,
}

/// A call whose server has been found. Nothing changes its params once `subject` has been read from them.
struct Resolved<'a> {
    call: Call<'a>,
    server: Arc<Server>,
    subject: Subject,
}

impl Calls {
    pub(crate) fn new(approvals: Approvals) -> Self {
        Self { approvals, paused: PausedCalls::new() }
    }

    pub(crate) fn run<'a>(&'a self, servers: &'a ServerTable, call: Call<'a>) -> impl Future<Output = CallResult> + 'a {
        // Arguments may hold secrets, so the span never has them.
        let span = tracing::debug_span!(
            "call",
            client = %call.client.origin,
            server = call.server,
            method = call.method,
            tool = tracing::field::Empty,
        );
        self.take_steps(servers, call).instrument(span)
    }

    async fn take_steps(&self, servers: &ServerTable, call: Call<'_>) -> CallResult {
        let request = match resolve(servers, call) {
            Ok(request) => request,
            Err(cause) => return CallResult::Failed(cause),
        };
        let mut tool_call = self.open_tool_call(&request).await;

        // No server is started for a request that is refused, and no listener hears of it.
        if let Err(refused) = self.authorize(&request, tool_call.as_mut(), None).await {
            tracing::debug!("refused");
            return refused;
        }

        let result = self.send(&request, &mut tool_call).await.unwrap_or_else(CallResult::Failed);
        tracing::debug!(result = result.kind(), "ended");
        if let Some(tool_call) = tool_call {
            self.finish(&request, tool_call, &result);
        }
        result
    }

    /// Only tool calls are approved and recorded, so any other request gives `None`.
    async fn open_tool_call(&self, request: &Resolved<'_>) -> Option<OpenCall> {
        let Resolved { call, server, subject } = request;
        let Subject::Tool(tool) = subject else { return None };
        learn_secrets(server, call.client).await;
        if tracing::enabled!(tracing::Level::DEBUG) {
            tracing::Span::current().record("tool", &*server.services.masker().mask_start(tool, 256));
        }
        let mut tool_call = OpenCall::new(server.clone(), call.client, tool.clone(), &call.params);
        self.paused.resume(&mut tool_call, &call.params);
        Some(tool_call)
    }

    /// Takes a request through the gate, and asks the user if the gate says so. The error is the caller's reply, and
    /// a tool call has then been recorded.
    ///
    /// `copy` is the copy that is about to get the request, once that is known.
    async fn authorize(
        &self,
        request: &Resolved<'_>,
        mut tool_call: Option<&mut OpenCall>,
        copy: Option<&ServerCopy>,
    ) -> Result<(), CallResult> {
        let Resolved { call, server, subject } = request;
        // The rules may change while the user is asked, so the gate has the last word.
        loop {
            match verdict_on_message(server, call.client, call.context.is_merged, subject, copy) {
                Verdict::Allowed => return Ok(()),
                Verdict::Refused(refusal) => {
                    if let Some(tool_call) = &mut tool_call {
                        tool_call.record_refusal(call.client, Some(&refusal));
                    }
                    return Err(refusal.into_result(&server.name()));
                }
                Verdict::AskFirst => {}
            }
            let unapproved = match &mut tool_call {
                Some(tool_call) if !tool_call.is_approved => tool_call,
                _ => return Ok(()),
            };
            Box::pin(unapproved.ask_approval(&self.approvals)).await.map_err(CallResult::Failed)?;
        }
    }

    async fn send(&self, request: &Resolved<'_>, tool_call: &mut Option<OpenCall>) -> Result<CallResult, Diagnosis> {
        let Resolved { call, server, subject } = request;
        let Call { method, client, context, .. } = *call;
        let mut lease = CopyChoice::new(server, client, &context.capabilities).claim_for_call(call.audience).await?;
        let mut may_resend = true;
        loop {
            let connection = connect(request, &mut lease).await?;
            let copy = &lease.copy;
            if tool_call.is_some() && !client.origin.is_user() && server.holds_changes() {
                Box::pin(refresh_lists(copy, &[ListKind::Tools])).await;
            }
            // The server may have taken long to start, and only now is it known what it lists.
            if let Err(refused) = self.authorize(request, tool_call.as_mut(), Some(copy)).await {
                return Ok(refused);
            }

            tracing::debug!(copy = copy.id, "sending");
            if let Some(tool_call) = tool_call.as_mut() {
                tool_call.was_sent = true;
            }
            copy.usage.lock().served.add(&client.origin);
            let is_server_modern = connection.handshake().revision.is_modern();
            let audience =
                CallAudience { server, copy, subject, client, context, caller: call.audience, is_server_modern };
            let timeout = server.definition.load().settings.call_timeout();
            let reply = tokio::select! {
                biased;
                reply = connection.call(method, call.params.clone(), client.id, context, &audience, timeout) => reply,
                () = copy.stopped.notified() => return Err(server.stopped_by_user()),
            };
            match reply {
                Ok(mut outcome) => {
                    copy.usage.lock().has_answered = true;
                    if let Ok(result) = &mut outcome {
                        track_tasks(server, copy, method, result, &client.origin);
                    }
                    return Ok(outcome.into());
                }
                Err(Unanswered::Unread(_)) if may_resend => may_resend = false,
                Err(unanswered) => return Err(server.mask_diagnosis(unanswered.into())),
            }
        }
    }

    /// Records and publishes a tool call, unless its client is to come back with input.
    fn finish(&self, request: &Resolved<'_>, mut tool_call: OpenCall, result: &CallResult) {
        // The gate may have refused the call once the server had started.
        if !tool_call.needs_recording {
            return;
        }
        if let CallResult::Answered(result) = result
            && result.is_input_required()
        {
            return self.paused.pause(tool_call, result);
        }
        tool_call.record_result(result);
        let Resolved { call, server, .. } = request;
        let completed = || ToolCompleted::now(&server.name(), &tool_call.tool, &call.client.origin);
        server.services.events.publish_completion(completed);
    }
}

/// Records a call that the gateway has turned away, with the rule that stands in its way.
pub(crate) async fn record_refusal(server: Arc<Server>, client: &Client, is_merged: bool, tool: &str, params: &Object) {
    learn_secrets(&server, client).await;
    let verdict = verdict_on_message(&server, client, is_merged, &Subject::Tool(tool.to_owned()), None);
    let refusal = if let Verdict::Refused(refusal) = &verdict { Some(refusal) } else { None };
    OpenCall::new(server, client, tool.to_owned(), params).record_refusal(client, refusal);
}

/// A refused call launches nothing, but it is still shown and recorded, with its secrets masked.
async fn learn_secrets(server: &Server, client: &Client) {
    let launcher = &server.services.launcher;
    if !launcher.knows_secrets() {
        Box::pin(launcher.learn_secrets(client.variables())).await;
    }
}

/// Reads what a request is about, and finds its server.
fn resolve<'a>(servers: &ServerTable, mut call: Call<'a>) -> Result<Resolved<'a>, Diagnosis> {
    let subject = Subject::of_request(call.method, &mut call.params)?;
    let server = servers.get_for(call.server, call.client)?;
    Ok(Resolved { call, server, subject })
}

/// The connection of the copy that is to get a request. `lease` is moved to another copy if the first will not do.
async fn connect(request: &Resolved<'_>, lease: &mut Lease) -> Result<Arc<Connection>, Diagnosis> {
    let Resolved { call, server, subject } = request;
    let client = call.client;
    let is_user = client.origin.is_user();
    // A client may have moved to a copy of its own since it began a task.
    if let Subject::Task(task) = subject
        && let Some(copy) = other_copy_with_task(server, &lease.copy, task, &client.origin)
    {
        *lease = copy.lease(Claim::Call);
        return server.connect(lease, is_user).await;
    }
    loop {
        let connection = server.connect(lease, is_user).await?;
        if !lease.copy.context.offers_roots || connection.handshake().revision.is_modern() {
            return Ok(connection);
        }
        tokio::select! {
            biased;
            () = Box::pin(lease.copy.roots.settled()) => {}
            _ = Box::pin(connection.channel().lost()) => {}
        }
        // The server may just have been given the roots of another client that shares the copy.
        let earlier_copy = lease.copy.id;
        if !lease.copy.has_roots_for(client) {
            let choice = CopyChoice::new(server, client, &call.context.capabilities);
            *lease = Box::pin(choice.claim_for_call(call.audience)).await?;
        }
        if lease.copy.id == earlier_copy {
            return Ok(connection);
        }
    }
}
