//! What the user is shown, and allows, before a test makes a call that may change something.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A case that calls a tool which is not marked read-only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ChangingCall {
    pub suite: String,
    /// The case's place in the suite, such as `tools[0]`.
    pub place: String,
    pub tool: String,
    /// On one line of YAML, with variables as they are written and with secrets masked.
    pub arguments: String,
}
