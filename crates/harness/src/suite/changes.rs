//! Finds the cases that may change something, so that the user can be asked before they run.

use patchbay_connection::ListKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::Masker;
use serde_json::Value;

use super::case::Case;
use super::prepare::{not_skipped, prepare};
use super::{Suite, yaml};
use crate::changing_call::ChangingCall;
use crate::checks::Listing;
use crate::plan::Plan;
use crate::report::presentable;
use crate::target::Target;

/// The `skip` of a case that Patchbay wrote for a tool which is not marked read-only.
pub(super) const SKIP_FOR_CHANGES: &str = "it may change real data: remove this `skip` line to have it called";

/// `None` if the case only reads. A tool that is not listed, as when a variable names it, may change anything.
pub(super) fn changing_call(suite: &Suite, case: &Case, tools: &Listing, masker: &Masker) -> Option<ChangingCall> {
    if case.kind != ListKind::Tools || tools.find(&case.subject).is_some_and(is_read_only) {
        return None;
    }
    Some(ChangingCall {
        suite: suite.name.clone(),
        place: case.place.clone(),
        tool: presentable(&case.subject, masker),
        arguments: presentable(&yaml::flow(&case.arguments.clone().into()), masker),
    })
}

fn is_read_only(tool: &Value) -> bool {
    tool["annotations"]["readOnlyHint"] == true
}

/// The calls that may change something, among those that the plan's suites would make. No tool is called.
pub async fn changing_calls(target: Target, plan: &Plan) -> Result<Vec<ChangingCall>, Diagnosis> {
    plan.learn_secrets(&target).await;
    let suites = prepare(plan, target.name()).await.map_err(|cause| plan.present(cause))?;
    if !suites.iter().any(|prepared| prepared.covers(ListKind::Tools)) {
        return Ok(Vec::new());
    }
    // If the server cannot be started, the run itself reports that.
    let Ok(tools) = Listing::tools_of(target, plan).await else { return Ok(Vec::new()) };
    let mut calls = Vec::new();
    for prepared in &suites {
        for case in not_skipped(&prepared.suite) {
            calls.extend(changing_call(&prepared.suite, case, &tools, &plan.masker));
        }
    }
    Ok(calls)
}
