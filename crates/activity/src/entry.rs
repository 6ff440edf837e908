//! The entries of the record of calls (a call, or a gap where calls are missing), and how each is read from its SQLite
//! row.

use patchbay_manager::CallOutcome;
use rusqlite::Row;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The bits of the `marks` column.
pub(crate) mod mark {
    pub(crate) const BY_USER: u8 = 1;
    pub(crate) const BUILT_IN: u8 = 2;
    pub(crate) const ARGUMENTS_CUT: u8 = 4;
    pub(crate) const ARGUMENTS_MASKED: u8 = 8;
    pub(crate) const RESULT_CUT: u8 = 16;
    pub(crate) const REFUSED: u8 = 32;
    pub(crate) const HELD: u8 = 64;
}

/// The `outcome` of a row that is a gap. In such a row, `result_size` is the number of missing calls, and `result` is
/// the reason.
pub(crate) const GAP: u8 = 0;

/// A call, or a place where calls are missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase")]
#[ts(rename = "ActivityEntry")]
pub enum Entry {
    Call(CallRecord),
    Gap(Gap),
}

/// A tool call, with its secrets masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct CallRecord {
    /// Grows with each entry, and is not used again.
    pub id: i64,
    /// When the call ended, as Unix time in milliseconds.
    pub ts: i64,
    /// The name that the client's token was made for, or `window` or `cli`.
    pub client: String,
    /// Whether the user made the call, which no client can make true by its name.
    pub by_user: bool,
    pub server: String,
    /// Whether the tool is Patchbay's own.
    pub built_in: bool,
    /// The server's own name for the tool.
    pub tool: String,
    pub outcome: CallOutcome,
    pub duration_ms: f64,
    /// The arguments, which are JSON unless they are cut. `None` if only metadata was recorded.
    pub arguments: Option<String>,
    /// The arguments' whole length in bytes.
    pub arguments_size: i64,
    /// Whether only the arguments' start was kept.
    pub arguments_cut: bool,
    /// Whether a secret in the arguments was masked.
    pub arguments_masked: bool,
    /// The result, the JSON-RPC error or the diagnosis, as `outcome` says. `None` if there is none, or it was not kept.
    pub result: Option<String>,
    /// The result's whole length in bytes.
    pub result_size: i64,
    /// Whether only the result's start was kept.
    pub result_cut: bool,
}

/// An outcome as it is stored: the `outcome` column, and a bit for the `marks` column or 0.
///
/// The calls that were not let through share a number, so that a release which knows only `denied` still reads them.
pub(crate) fn stored_outcome(outcome: CallOutcome) -> (u8, u8) {
    match outcome {
        CallOutcome::Ok => (1, 0),
        CallOutcome::Error => (2, 0),
        CallOutcome::Rejected => (3, 0),
        CallOutcome::Failed => (4, 0),
        CallOutcome::Denied => (5, 0),
        CallOutcome::Refused => (5, mark::REFUSED),
        CallOutcome::Held => (5, mark::HELD),
        CallOutcome::Cancelled => (6, 0),
    }
}

/// `None` for a gap.
pub(crate) fn outcome_from_stored(number: u8, marks: u8) -> Option<CallOutcome> {
    let stored = (number, marks & (mark::REFUSED | mark::HELD));
    CallOutcome::ALL.into_iter().find(|outcome| stored_outcome(*outcome) == stored)
}

/// Calls that were made and are not in the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Gap {
    /// The gap's place among the calls.
    pub id: i64,
    /// When the gap was noted, as Unix time in milliseconds.
    pub ts: i64,
    /// How many calls are missing, if that is known.
    pub calls: Option<i64>,
    pub reason: String,
}

impl Entry {
    /// The entry's place in the record.
    pub fn id(&self) -> i64 {
        match self {
            Self::Call(call) => call.id,
            Self::Gap(gap) => gap.id,
        }
    }

    /// Reads the columns in the order of the table.
    pub(crate) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let id: i64 = row.get(0)?;
        let ts: i64 = row.get(1)?;
        let marks: u8 = row.get(3)?;
        let result_size: i64 = row.get(6)?;
        let result: Option<String> = row.get(11)?;
        let Some(outcome) = outcome_from_stored(row.get(2)?, marks) else {
            let calls = if result_size > 0 { Some(result_size) } else { None };
            return Ok(Self::Gap(Gap { id, ts, calls, reason: result.unwrap_or_default() }));
        };
        Ok(Self::Call(CallRecord {
            id,
            ts,
            outcome,
            // The column holds microseconds.
            duration_ms: row.get::<_, f64>(4)? / 1000.0,
            arguments_size: row.get(5)?,
            result_size,
            client: row.get(7)?,
            server: row.get(8)?,
            tool: row.get(9)?,
            arguments: row.get(10)?,
            result,
            by_user: marks & mark::BY_USER != 0,
            built_in: marks & mark::BUILT_IN != 0,
            arguments_cut: marks & mark::ARGUMENTS_CUT != 0,
            arguments_masked: marks & mark::ARGUMENTS_MASKED != 0,
            result_cut: marks & mark::RESULT_CUT != 0,
        }))
    }
}
