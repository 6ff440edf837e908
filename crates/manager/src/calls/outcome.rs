//! How a tool call ended, in the one word that Activity, the live feed and the command line show for it.

use std::fmt;

use patchbay_diagnosis::Code;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::result::CallResult;

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    /// With a result.
    Ok,
    /// With a result that has `isError`.
    Error,
    /// With a JSON-RPC error from the server.
    Rejected,
    /// With no answer: the server did not start, ended or fell silent.
    Failed,
    /// One of the user's rules did not let the call reach the server.
    Refused,
    /// The tool is new or has changed, and the user has yet to approve it.
    Held,
    /// The call needed the user's yes, and did not get it.
    Denied,
    /// The caller gave up.
    Cancelled,
}

impl CallOutcome {
    pub const ALL: [Self; 8] =
        [Self::Ok, Self::Error, Self::Rejected, Self::Failed, Self::Refused, Self::Held, Self::Denied, Self::Cancelled];

    /// The outcome of a call that the gate has let through. `was_sent` says whether it went to the server.
    /// `OpenCall` records the others: the gate's refusal, an approval that was not given, and a dropped call.
    pub(crate) fn of(result: &CallResult, was_sent: bool) -> Self {
        match result {
            CallResult::Answered(result) if result.is_true("isError") => Self::Error,
            CallResult::Answered(_) => Self::Ok,
            CallResult::Rejected(_) => Self::Rejected,
            // A call that a stop has cut off may have been carried out, so it does not count as refused.
            CallResult::Failed(cause) if !was_sent && matches!(cause.code, Code::Stopped | Code::Disabled) => {
                Self::Refused
            }
            CallResult::Failed(_) => Self::Failed,
        }
    }
}

impl fmt::Display for CallOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
