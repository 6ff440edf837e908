//! Holds a client's call of a tool in `ask_tools` until the user allows or denies it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use patchbay_storage::now_ms;
use patchbay_wire::Raw;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::events::{Approval, Event, Events};
use crate::questions::Questions;

/// The most calls that may wait for the user at once. A further call is denied.
const MAX_WAITING: usize = 64;
/// The user is shown only this much of a call's arguments, and of its tool's name.
const MAX_ARGUMENTS_BYTES: usize = 64 << 10;
const MAX_TOOL_NAME_BYTES: usize = 256;

pub(crate) struct Approvals {
    events: Arc<Events>,
    /// Tells whether there is a user to ask.
    questions: Arc<Questions>,
    masker: Masker,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    last_id: u64,
    waiting: BTreeMap<u64, (Approval, oneshot::Sender<bool>)>,
}

/// The call that the user is asked about. Nothing in it is masked yet.
pub(crate) struct ApprovalRequest<'a> {
    pub(crate) client: &'a str,
    pub(crate) server: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) arguments: &'a Raw,
    pub(crate) timeout: Duration,
    pub(crate) server_removed: &'a CancellationToken,
}

/// Why a call that needed the user's yes did not get it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Denial {
    ByUser,
    NobodyToAsk,
    NoAnswerIn(Duration),
    TooManyWaiting,
    ServerRemoved,
}

impl Denial {
    pub(crate) fn for_model(self, server: &str, tool: &str, masker: &Masker) -> Diagnosis {
        let (why, hint) = match self {
            Self::ByUser => ("the user did not allow it".to_owned(), "do not try again unless the user asks you to"),
            Self::NobodyToAsk => (
                "it needs the user's approval, and the Patchbay app is not running to ask for it".to_owned(),
                "ask the user to open Patchbay, then call it again",
            ),
            Self::NoAnswerIn(timeout) => (
                format!("it needs the user's approval, and there was no answer in {timeout:?}"),
                "ask the user to watch for Patchbay's question, then call it again",
            ),
            Self::TooManyWaiting => (
                format!("{MAX_WAITING} calls wait for the user's approval already"),
                "call it again when they have been answered",
            ),
            Self::ServerRemoved => {
                ("the server was removed, or Patchbay is quitting".to_owned(), "ask the user about it")
            }
        };
        let tool = masker.mask_start(tool, MAX_TOOL_NAME_BYTES);
        Diagnosis::new(Code::Denied, format!("the call of `{tool}` of `{server}` was denied: {why}"))
            .terminal_hint(hint)
    }

    /// What Activity says of the call.
    pub(crate) fn for_user(self) -> Diagnosis {
        let unanswered = |why: &str| Diagnosis::new(Code::Denied, format!("the call needed your approval, but {why}"));
        match self {
            Self::ByUser => Diagnosis::new(Code::Denied, "you denied this call, so it was not sent to the server"),
            Self::NobodyToAsk => unanswered("Patchbay was not open to ask you"),
            Self::NoAnswerIn(timeout) => unanswered(&format!("you did not answer within {} s", timeout.as_secs_f64())),
            Self::TooManyWaiting => unanswered(&format!("{MAX_WAITING} others were waiting for it already")),
            Self::ServerRemoved => unanswered("the server was removed, or Patchbay quit, before you answered"),
        }
    }
}

/// Withdraws an approval when its call stops waiting, for whatever reason.
struct WithdrawOnDrop<'a> {
    approvals: &'a Approvals,
    id: u64,
}

impl Drop for WithdrawOnDrop<'_> {
    fn drop(&mut self) {
        self.approvals.table.lock().waiting.remove(&self.id);
        self.approvals.events.publish(Event::ApprovalClosed { id: self.id });
    }
}

impl Approvals {
    pub(crate) fn new(events: Arc<Events>, questions: Arc<Questions>, masker: Masker) -> Self {
        Self { events, questions, masker, table: Mutex::default() }
    }

    /// The oldest comes first.
    pub(crate) fn waiting(&self) -> Vec<Approval> {
        self.table.lock().waiting.values().map(|(approval, _)| approval.clone()).collect()
    }

    pub(crate) fn decide(&self, id: u64, allow: bool) -> Result<(), Diagnosis> {
        let too_late = || Diagnosis::new(Code::NotFound, "that call no longer waits");
        let (_, decision) = self.table.lock().waiting.remove(&id).ok_or_else(too_late)?;
        decision.send(allow).map_err(|_| too_late())
    }

    /// Waits until the user allows a call.
    pub(crate) async fn ask(&self, request: ApprovalRequest<'_>) -> Result<(), Denial> {
        let ApprovalRequest { client, server, tool, arguments, timeout, server_removed } = request;
        if !self.questions.is_attended() {
            return Err(Denial::NobodyToAsk);
        }

        let mut approval = Approval {
            id: 0,
            client: client.to_owned(),
            server: server.to_owned(),
            tool: self.masker.mask_start(tool, MAX_TOOL_NAME_BYTES).into_owned(),
            arguments: self.masker.mask_start(arguments.as_str(), MAX_ARGUMENTS_BYTES).into_owned(),
            arguments_cut: arguments.as_bytes().len() > MAX_ARGUMENTS_BYTES,
            expires_ms: now_ms() + timeout.as_millis() as u64,
        };
        let decision = self.add(&mut approval).ok_or(Denial::TooManyWaiting)?;
        let _withdraw = WithdrawOnDrop { approvals: self, id: approval.id };
        self.events.publish(Event::Approval { approval });

        match server_removed.run_until_cancelled(tokio::time::timeout(timeout, decision)).await {
            Some(Ok(Ok(true))) => Ok(()),
            Some(Ok(_)) => Err(Denial::ByUser),
            Some(Err(_)) => Err(Denial::NoAnswerIn(timeout)),
            None => Err(Denial::ServerRemoved),
        }
    }

    /// Gives the approval its id. Returns `None` if too many are waiting.
    fn add(&self, approval: &mut Approval) -> Option<oneshot::Receiver<bool>> {
        let mut table = self.table.lock();
        if table.waiting.len() >= MAX_WAITING {
            return None;
        }
        table.last_id += 1;
        approval.id = table.last_id;
        let (decide, decision) = oneshot::channel();
        table.waiting.insert(approval.id, (approval.clone(), decide));
        Some(decision)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{Instant, sleep};

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(120);

    fn approvals() -> Approvals {
        let events = Arc::new(Events::new());
        let questions = Arc::new(Questions::new(events.clone(), Masker::default()));
        Approvals::new(events, questions, Masker::default())
    }

    async fn ask(approvals: &Approvals) -> Result<(), Denial> {
        let arguments = Raw::EMPTY_OBJECT;
        let server_removed = CancellationToken::new();
        let request = ApprovalRequest {
            client: "cursor",
            server: "files",
            tool: "wipe",
            arguments: &arguments,
            timeout: TIMEOUT,
            server_removed: &server_removed,
        };
        approvals.ask(request).await
    }

    #[tokio::test(start_paused = true)]
    async fn an_unanswered_call_is_denied_at_its_timeout_and_withdrawn() {
        let approvals = approvals();
        let _user = approvals.questions.attend();
        let began = Instant::now();

        let denial = ask(&approvals).await.unwrap_err();
        assert_eq!(began.elapsed(), TIMEOUT);
        let told = denial.for_model("files", "wipe", &Masker::default());
        assert!(told.message.contains("no answer in 120s"), "{told}");
        assert_eq!(approvals.waiting(), []);
    }

    #[tokio::test(start_paused = true)]
    async fn a_yes_just_before_the_timeout_counts() {
        let approvals = approvals();
        let _user = approvals.questions.attend();
        let say_yes = async {
            sleep(TIMEOUT - Duration::from_secs(1)).await;
            approvals.decide(approvals.waiting()[0].id, true)
        };
        assert_eq!(tokio::join!(ask(&approvals), say_yes), (Ok(()), Ok(())));
    }

    #[tokio::test(start_paused = true)]
    async fn with_no_user_to_ask_a_call_is_denied_at_once() {
        let began = Instant::now();
        assert_eq!(ask(&approvals()).await, Err(Denial::NobodyToAsk));
        assert_eq!(began.elapsed(), Duration::ZERO);
    }
}
