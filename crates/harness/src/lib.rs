//! Tests and load-tests any MCP server.
//!
//! A [`Target`] says how a server is reached, and nothing else here cares. [`test()`] runs the built-in checks and
//! the [`Suite`]s of a [`Plan`] on it, [`bench()`] puts it under a [`Load`], and a [`Session`] is for assertions of
//! your own:
//!
//! ```no_run
//! use patchbay_harness::{Plan, Session, Target};
//! # async fn example() -> Result<(), patchbay_diagnosis::Diagnosis> {
//! let report = patchbay_harness::test(Target::command("node server.js")?, &Plan::default()).await?;
//! assert!(report.passed(), "{report}");
//!
//! let session = Session::open(Target::command("node server.js")?, &Plan::default()).await?;
//! assert_eq!(session.call("echo", serde_json::json!({"text": "hi"})).await?.text(), "hi");
//! session.close().await;
//! # Ok(()) }
//! ```

mod bench;
mod changing_call;
mod checks;
mod junit;
mod mismatch;
mod plan;
mod reply;
mod report;
mod run;
mod schema;
mod sequence;
mod session;
mod suite;
mod target;
mod transcript;

pub use bench::{Bucket, Latency, Load, LoadLimit, Measurement, bench};
pub use changing_call::ChangingCall;
pub use junit::junit;
pub use mismatch::Mismatch;
pub use plan::{Plan, Progress, Selection};
pub use reply::Reply;
pub use report::{TestReport, TestResult, TestStatus, TestTotals};
pub use schema::{check_argument_name, combined_schemas};
pub use sequence::test;
pub use session::Session;
pub use suite::{
    RecordedCall, Suite, SuiteFolder, SuiteProblem, append_case, changing_calls, draft, parse_arguments,
    save_definitions,
};
pub use target::Target;
