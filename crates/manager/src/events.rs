//! The manager's broadcast channels: events for the user, notices for AI clients, and two about tool calls that end.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use patchbay_connection::ListKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::now_ms;
use patchbay_wire::{JsonText, Notification, random_hex};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;
use ts_rs::TS;

use crate::calls::outcome::CallOutcome;
use crate::origin::Origin;
use crate::server::log::LogLine;
use crate::status::ServerStatus;

/// How many events a reader may fall behind. Past that it loses some, and is told so.
const BACKLOG: usize = 1024;
pub(crate) const MAX_TOOL_NAME_CHARS: usize = 256;

/// Sending fails only when nobody listens, so no failure is passed on.
pub(crate) struct Events {
    pub(crate) for_user: broadcast::Sender<Event>,
    pub(crate) for_clients: broadcast::Sender<Notice>,
    /// The calls that were let through and have finished. Clients may listen to these.
    pub(crate) completions: broadcast::Sender<ToolCompleted>,
    /// Every call that has ended, in whatever way. These are for the user alone.
    pub(crate) ended_calls: broadcast::Sender<CallSummary>,
    /// Grows whenever any server's lists change. The gateway compares this to tell whether its merged lists are
    /// current.
    lists_generation: AtomicU64,
}

impl Events {
    pub(crate) fn new() -> Self {
        Self {
            for_user: broadcast::Sender::new(BACKLOG),
            for_clients: broadcast::Sender::new(BACKLOG),
            completions: broadcast::Sender::new(BACKLOG),
            ended_calls: broadcast::Sender::new(BACKLOG),
            lists_generation: AtomicU64::new(0),
        }
    }

    pub(crate) fn publish(&self, event: Event) {
        let _ = self.for_user.send(event);
    }

    pub(crate) fn publish_notice(&self, notice: Notice) {
        let _ = self.for_clients.send(notice);
    }

    /// The event is not even made if nobody listens, since every tool call comes here.
    pub(crate) fn publish_completion(&self, event: impl FnOnce() -> ToolCompleted) {
        if self.completions.receiver_count() > 0 {
            let _ = self.completions.send(event());
        }
    }

    pub(crate) fn lists_generation(&self) -> u64 {
        self.lists_generation.load(Ordering::Acquire)
    }

    /// Makes the gateway merge the servers' lists again.
    pub(crate) fn outdate_merged_lists(&self) {
        self.lists_generation.fetch_add(1, Ordering::AcqRel);
    }
}

/// Something for a person to see. Known secrets are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A server was added, or its status changed.
    Server {
        server: Box<ServerStatus>,
    },
    ServerRemoved {
        name: String,
    },
    /// The server's status under its new name follows.
    ServerRenamed {
        from: String,
        to: String,
    },
    /// A temporary server could not be added.
    Refused {
        name: String,
        problem: Diagnosis,
    },
    /// A server's tools, resources or prompts changed.
    ListsChanged {
        server: String,
    },
    /// A line was added to a server's log.
    Log {
        server: String,
        line: LogLine,
    },
    /// A server sent a notification at the time `ts`.
    Notification {
        server: String,
        method: String,
        params: JsonText,
        ts: u64,
    },
    /// A server asks the user something.
    Question {
        question: Question,
    },
    /// A question was answered or withdrawn.
    QuestionClosed {
        id: u64,
    },
    /// A client's call waits for the user.
    Approval {
        approval: Approval,
    },
    /// A call waits for the user no longer.
    ApprovalClosed {
        id: u64,
    },
}

/// A server's request for a form to be filled in or a page to be visited, put to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Question {
    pub id: u64,
    pub server: String,
    /// The client whose call caused the question, if that is known.
    pub client: Option<String>,
    /// The parameters of `elicitation/create`.
    pub params: JsonText,
}

/// A client's call that waits for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Approval {
    pub id: u64,
    pub client: String,
    pub server: String,
    pub tool: String,
    /// The arguments as JSON, with known secrets masked.
    pub arguments: String,
    /// Whether `arguments` is only their start.
    pub arguments_cut: bool,
    /// When the call is denied for want of an answer, as Unix time in milliseconds.
    pub expires_ms: u64,
}

/// Something to pass on to AI clients, with nothing masked.
#[derive(Clone, Debug)]
pub enum Notice {
    /// What clients see of one list of a server has changed.
    ListChanged { server: Arc<str>, listeners: Listeners, kind: ListKind },
    /// A server sent a notification that belongs to no call.
    Notification {
        server: Arc<str>,
        /// The copy that sent it, unless that is the common copy. See [`Client::uses`](crate::Client::uses).
        private_copy: Option<u64>,
        /// If this is set, only that client gets the notification.
        only_for: Option<Origin>,
        notification: Notification,
    },
}

/// Which of a server's clients a notice is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listeners {
    All,
    /// The clients that have no private copy.
    OfCommonCopy,
    /// The clients that use the copy with this id.
    OfCopy(u64),
}

/// A tool call that has ended, for the live feed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct CallSummary {
    /// Unix time in milliseconds.
    pub ts: u64,
    /// `None` for a tool of Patchbay's own.
    pub server: Option<String>,
    /// The server's own name for the tool, with known secrets masked.
    pub tool: String,
    /// `None` if the user made the call.
    pub client: Option<String>,
    pub outcome: CallOutcome,
}

/// A tool call has finished, well or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename = "MCP/ToolCompleted", rename_all = "camelCase")]
#[ts(rename = "ToolCompleted")]
pub struct ToolCompleted {
    /// The server's own name for the tool.
    pub tool: String,
    pub server: String,
    /// Unix time in milliseconds.
    pub ts: u64,
    /// Unique to the call.
    pub correlation_id: String,
    /// Who called: `window`, `cli` or `client:NAME`.
    pub origin: String,
    /// Whether the tool is Patchbay's own, which no server can make true by its choice of names.
    #[serde(skip)]
    pub built_in: bool,
}

impl ToolCompleted {
    /// The event for a call of a server's tool that has just finished.
    pub fn now(server: &str, tool: &str, origin: &Origin) -> Self {
        // The random prefix keeps the ids of one hub apart from those of the next.
        static RUN: LazyLock<String> = LazyLock::new(random_hex::<6>);
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Self {
            tool: tool.chars().take(MAX_TOOL_NAME_CHARS).collect(),
            server: server.to_owned(),
            ts: now_ms(),
            correlation_id: format!("{}-{}", *RUN, COUNT.fetch_add(1, Ordering::Relaxed)),
            origin: origin.to_string(),
            built_in: false,
        }
    }
}
