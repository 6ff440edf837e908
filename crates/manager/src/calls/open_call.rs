//! Follows a tool call until it ends, so that the call is approved once and recorded once, however many requests it
//! takes.

use std::sync::Arc;
use std::time::Instant;

use patchbay_diagnosis::Diagnosis;
use patchbay_wire::{Object, Raw};

use super::explanation::RefusedCall;
use super::outcome::CallOutcome;
use super::result::CallResult;
use crate::approvals::{ApprovalRequest, Approvals};
use crate::canonical::is_same_json;
use crate::client::Client;
use crate::gate::Refusal;
use crate::origin::Origin;
use crate::recording::EndedCall;
use crate::server::Server;
use crate::waiting_calls::WaitingCalls;

/// The most calls that may wait for their clients' input at once. Past that, the oldest is dropped.
const MAX_PAUSED: usize = 1024;

/// Dropping a call that has not been recorded records that its caller gave up.
pub(super) struct OpenCall {
    server: Arc<Server>,
    client_id: u64,
    origin: Origin,
    pub(super) tool: String,
    arguments: Raw,
    began: Instant,
    pub(super) is_approved: bool,
    pub(super) was_sent: bool,
    pub(super) needs_recording: bool,
}

impl OpenCall {
    pub(super) fn new(server: Arc<Server>, client: &Client, tool: String, params: &Object) -> Self {
        Self {
            server,
            client_id: client.id,
            origin: client.origin.clone(),
            tool,
            arguments: params.get("arguments").cloned().unwrap_or(Raw::EMPTY_OBJECT),
            began: Instant::now(),
            is_approved: false,
            was_sent: false,
            needs_recording: true,
        }
    }

    /// Only a client's call is put to the user. The error is for the model, and the call has then been recorded as denied.
    pub(super) async fn ask_approval(&mut self, approvals: &Approvals) -> Result<(), Diagnosis> {
        if let Origin::Client(client) = &self.origin {
            let server = self.server.name();
            let timeout = self.server.definition.load().settings.ask_timeout();
            let request = ApprovalRequest {
                client,
                server: &server,
                tool: &self.tool,
                arguments: &self.arguments,
                timeout,
                server_removed: &self.server.removed,
            };
            if let Err(denial) = approvals.ask(request).await {
                // The recorded duration leaves out the wait for the user.
                self.began = Instant::now();
                self.record(CallOutcome::Denied, Some(&CallResult::Failed(denial.for_user())));
                return Err(denial.for_model(&server, &self.tool, self.server.services.masker()));
            }
        }
        self.is_approved = true;
        self.began = Instant::now();
        Ok(())
    }

    pub(super) fn record_result(&mut self, result: &CallResult) {
        self.record(CallOutcome::of(result, self.was_sent), Some(result));
    }

    /// `refusal` is `None` if no rule stands in the way, and the client has only used a name that it is not offered.
    pub(super) fn record_refusal(&mut self, client: &Client, refusal: Option<&Refusal>) {
        let client_name = if let Origin::Client(name) = &self.origin { &**name } else { "" };
        let cause = RefusedCall {
            client: client_name,
            permissions: &client.permissions(),
            server: &self.server.name(),
            tool: &self.tool,
        }
        .explain(refusal);
        let is_held = matches!(refusal, Some(Refusal::ToolHeld(_)));
        let outcome = if is_held { CallOutcome::Held } else { CallOutcome::Refused };
        self.record(outcome, Some(&CallResult::Failed(cause)));
    }

    fn record(&mut self, outcome: CallOutcome, result: Option<&CallResult>) {
        if !self.needs_recording {
            return;
        }
        self.needs_recording = false;
        let call = EndedCall {
            origin: &self.origin,
            server: Some(&self.server.id),
            tool: &self.tool,
            arguments: &self.arguments,
            outcome,
            result,
            duration: self.began.elapsed(),
            detail: self.server.definition.load().settings.record,
        };
        self.server.services.report_ended_call(Some(&self.server.name()), call);
    }

    fn is_same_call_as(&self, other: &Self) -> bool {
        self.client_id == other.client_id
            && self.tool == other.tool
            && Arc::ptr_eq(&self.server, &other.server)
            && is_same_json(&self.arguments, &other.arguments)
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        self.record(CallOutcome::Cancelled, None);
    }
}

/// The tool calls that a server has answered with `input_required`. A retry that continues one keeps its approval.
pub(crate) struct PausedCalls(WaitingCalls<PausedCall>);

struct PausedCall {
    call: OpenCall,
    request_state: Option<String>,
}

impl PausedCalls {
    pub(super) fn new() -> Self {
        Self(WaitingCalls::new(MAX_PAUSED))
    }

    pub(super) fn pause(&self, call: OpenCall, input_required: &Object) {
        self.0.add(PausedCall { call, request_state: input_required.read("requestState") });
    }

    /// Lets `retry` take the place of the call that it continues, if there is one. A client can put a `requestState`
    /// into any call, so only the same client, tool, arguments and state count as the call that the user has allowed.
    pub(super) fn resume(&self, retry: &mut OpenCall, params: &Object) {
        if params.get("requestState").is_none() && params.get("inputResponses").is_none() {
            return;
        }
        let request_state: Option<String> = params.read("requestState");
        let paused = self.0.take(|paused| paused.request_state == request_state && paused.call.is_same_call_as(retry));
        let Some(PausedCall { mut call, .. }) = paused else { return };
        // The retry will be recorded, so dropping the paused call must not record it too.
        call.needs_recording = false;
        retry.began = call.began;
        retry.is_approved = call.is_approved;
    }

    /// Records every paused call as one whose client gave up.
    pub(crate) fn abandon_all(&self) {
        self.0.clear();
    }
}
