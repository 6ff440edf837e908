//! The types in which the window and `patchbay status` are told the state of a server and of its copies.

use std::collections::BTreeSet;
use std::fmt;

use patchbay_config::{Authorization, BaseEnvironment, MCPTransportType, Scope, ServerInfo};
use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::packages::status::PackageStatus;

/// What a server is doing. Of several copies, the one that sorts first speaks for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The server restarts once its running calls have ended. New calls wait for that.
    FinishingCalls,
    /// The server answers calls.
    Running,
    /// The server is being launched, greeted and listed.
    Starting,
    /// The server is being ended.
    Stopping,
    /// The server went away, and will be tried again.
    BackingOff,
    /// The server needs a value from the user, or another key than the one that it refused.
    NeedsInput,
    /// The server needs the user to sign in.
    NeedsSignIn,
    /// The server does not work.
    Failed,
    /// The server starts on its next call.
    Idle,
    /// The user stopped the server.
    Stopped,
    /// The entry switches the server off.
    Disabled,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FinishingCalls => "finishing calls",
            Self::Running => "running",
            Self::Starting => "starting",
            Self::Stopping => "stopping",
            Self::BackingOff => "retrying",
            Self::NeedsInput => "needs input",
            Self::NeedsSignIn => "needs sign-in",
            Self::Failed => "failed",
            Self::Idle => "idle",
            Self::Stopped => "stopped",
            Self::Disabled => "disabled",
        })
    }
}

/// A server at a glance. Times are Unix time in milliseconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ServerStatus {
    pub name: String,
    pub state: State,
    pub pid: Option<u32>,
    /// How many tools the server had when it was last listed.
    pub tools: usize,
    /// How many tools differ from the definitions that the user has accepted.
    pub changed_tools: usize,
    /// How many of the changed tools are withheld from clients.
    pub held_tools: usize,
    /// How many resources and templates.
    pub resources: usize,
    pub prompts: usize,
    /// `None` if the entry was rejected.
    pub transport: Option<MCPTransportType>,
    /// `None` unless the server is remote.
    pub authorization: Option<Authorization>,
    /// Whether the server has a key or another value that the user can enter again.
    pub has_keys: bool,
    /// The command line or URL, with secrets masked.
    pub target: String,
    /// `None` unless `npx`, `uvx` or their like would start the server.
    pub package: Option<PackageStatus>,
    /// Whether the server is unsaved, and hidden from clients.
    pub temporary: bool,
    pub scope: Scope,
    pub environment: BaseEnvironment,
    /// Whether each client gets a copy whatever the scope, because the server asks questions without saying for whom.
    pub asks_questions: bool,
    /// How many copies run.
    pub instances: usize,
    /// When the server entered its state.
    pub since_ms: u64,
    /// When the server will be tried again.
    pub retry_at_ms: Option<u64>,
    /// The reason for not running.
    pub problem: Option<Diagnosis>,
    /// What is odd about the entry or the lists.
    pub warnings: Vec<String>,
    /// The warnings that are about a rule which matches no tool.
    pub unmatched_rules: Vec<String>,
    /// When the server was last listed.
    pub listed_at_ms: Option<u64>,
    /// The revision that the server last spoke.
    pub protocol_version: Option<String>,
    /// What the server calls itself.
    #[ts(type = "{ name: string, version: string } | null")]
    pub server_info: Option<ServerInfo>,
}

/// One copy of a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct CopyStatus {
    pub id: u64,
    pub state: State,
    pub pid: Option<u32>,
    /// The resident bytes of the process and its descendants.
    pub memory: Option<u64>,
    /// The project that the copy is for.
    pub folder: Option<String>,
    /// The names of the AI clients that the copy serves.
    pub clients: BTreeSet<String>,
    /// How many connections of those clients share the copy.
    pub connections: usize,
    /// The reason for not running.
    pub problem: Option<Diagnosis>,
}
