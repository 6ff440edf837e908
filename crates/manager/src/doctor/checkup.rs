//! The result of `patchbay doctor` for one server: each stage of starting the server, and how that stage went.

use std::fmt;

use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::packages::revival::Revival;

/// A stage of starting a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Filling in its variables, secrets and inputs.
    Resolve,
    /// Starting its process.
    Launch,
    /// Reaching its address.
    Connect,
    /// Agreeing on a revision.
    Handshake,
    /// Being let in.
    SignIn,
    /// Listing its tools.
    List,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Resolve => "resolve",
            Self::Launch => "launch",
            Self::Connect => "connect",
            Self::Handshake => "handshake",
            Self::SignIn => "sign-in",
            Self::List => "list",
        })
    }
}

/// How a stage went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StageOutcome {
    Passed,
    Failed,
    /// A failure kept the stage from being tried.
    NotReached,
}

/// One stage of a [`Checkup`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "CheckupStep")]
pub struct Step {
    pub stage: Stage,
    pub outcome: StageOutcome,
    /// What was seen, in a few words.
    pub detail: Option<String>,
}

/// What the doctor found of one server. Secrets are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Checkup {
    pub server: String,
    /// The stages that apply to the server, in order.
    pub steps: Vec<Step>,
    /// Why the server does not work.
    pub problem: Option<Diagnosis>,
    /// What may make the server work again, if its package seems to be at fault.
    pub revivals: Vec<Revival>,
    /// What the server gets away with here, and may not with other clients.
    pub warnings: Vec<Diagnosis>,
}
