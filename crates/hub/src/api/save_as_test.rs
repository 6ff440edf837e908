//! The requests that add a call to a suite: one from Activity, or one that is on screen.

use std::path::PathBuf;
use std::sync::Arc;

use patchbay_activity::{CallOutcome, CallRecord, MAX_BODY, mask_call};
use patchbay_config::MASK;
use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{RecordedCall, Reply, SuiteFolder, parse_arguments};
use patchbay_storage::blocking;
use patchbay_wire::{JsonText, Raw};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::recorded_call::{is_read_only, whole_arguments};
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// A case that was added to a suite.
#[derive(Serialize, Deserialize, TS)]
pub struct SavedTest {
    pub server: String,
    /// The suite's file.
    pub path: PathBuf,
    /// The case as YAML, with the expectation that was suggested.
    pub case: String,
    /// Whether the tool is not marked read-only.
    pub may_change: bool,
    pub warning: Option<String>,
}

/// Adds a recorded call to its server's main suite. If it may change something, the case is marked `skip`.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveAsTest {
    /// The recorded call.
    pub id: i64,
}

impl Request for SaveAsTest {
    const METHOD: &str = "save_as_test";
    const EFFECT: Effect = Effect::Changes(&[Topic::SuiteNames, Topic::SuiteTexts]);
    type Reply = SavedTest;

    async fn run(self, hub: &Arc<Hub>) -> Result<SavedTest, Diagnosis> {
        let call = hub.recorded_call(self.id).await?;
        let arguments = JsonText(whole_arguments(&call)?);
        let (result, error) = match call.outcome {
            CallOutcome::Ok | CallOutcome::Error => (whole_answer(&call), None),
            CallOutcome::Rejected => (None, whole_answer(&call)),
            _ => (None, None),
        };
        let request = AddCase {
            server: call.server,
            tool: call.tool,
            arguments,
            result,
            error,
            suite: SuiteFolder::MAIN.to_owned(),
            allow_changes: false,
            dry_run: false,
        };
        request.run(hub).await
    }
}

/// What the server answered, if the record has all of that.
fn whole_answer(call: &CallRecord) -> Option<JsonText> {
    if call.result_cut {
        return None;
    }
    Raw::parse(call.result.clone()?).ok().map(JsonText)
}

/// Adds a call to a suite, with its secrets masked as they are in Activity.
#[derive(Serialize, Deserialize, TS)]
pub struct AddCase {
    pub server: String,
    pub tool: String,
    pub arguments: JsonText,
    /// The call's result, if it had one.
    pub result: Option<JsonText>,
    /// The JSON-RPC error that the server answered with, if it did.
    pub error: Option<JsonText>,
    /// The suite's file name. It need not exist.
    pub suite: String,
    /// Whether the case is to run although its tool is not marked read-only. Otherwise it is marked `skip`.
    pub allow_changes: bool,
    /// Only answer with the case, and save nothing.
    pub dry_run: bool,
}

impl Request for AddCase {
    const METHOD: &str = "add_case";
    const EFFECT: Effect = Effect::Changes(&[Topic::SuiteNames, Topic::SuiteTexts]);
    type Reply = SavedTest;

    async fn run(self, hub: &Arc<Hub>) -> Result<SavedTest, Diagnosis> {
        let Self { server, tool, arguments, result, error, suite, allow_changes, dry_run } = self;
        if hub.manager.server(&server)?.status().temporary {
            let problem = Diagnosis::new(Code::Usage, format!("`{server}` is not saved, so it has no suite"));
            return Err(problem.hint("save the server first"));
        }
        if arguments.0.as_bytes().len() > MAX_BODY {
            let message = format!("the arguments are over {} kB, which is too long for a test", MAX_BODY / 1000);
            return Err(Diagnosis::new(Code::TooLarge, message).hint("make the call with shorter ones, and save that"));
        }

        // A suite is meant to be shared. Even a recorded call is masked again, since a secret may be known only now.
        let masker = hub.masker_for(&server).await;
        let answer = result.as_ref().or(error.as_ref()).map_or("", |answer| answer.0.as_str());
        let arguments = if arguments.0 == Raw::NULL { "{}" } else { arguments.0.as_str() };
        let [arguments, answer] = mask_call(&masker, arguments, answer).map(String::from);
        let is_masked = arguments.contains(MASK);
        let Ok(arguments) = parse_arguments(&arguments) else {
            return Err(Diagnosis::new(Code::Usage, "the arguments of this call cannot be written in a suite"));
        };
        // An answer that masking has cut short no longer parses.
        let body = Raw::parse(answer).ok().and_then(|json| json.object());
        let reply = body.map(|body| Reply(if result.is_some() { Ok(body) } else { Err(body) }));

        let may_change = !is_read_only(hub, &server, &tool);
        let skip_for_changes = may_change && !allow_changes;
        let call = RecordedCall { kind: ListKind::Tools, subject: tool, arguments, reply, skip_for_changes };
        let warning = warning_about_case(&call, is_masked);
        let suite_folder = SuiteFolder::of(&hub.options.home, &server);
        let path = suite_folder.path(&suite)?;
        let case = blocking(move || {
            let added = if dry_run {
                suite_folder.preview(&suite, &call, &masker)
            } else {
                suite_folder.append(&suite, &call, &masker)
            };
            added.map_err(|cause| cause.map_text(|text| masker.mask(text).into_owned()))
        });
        Ok(SavedTest { server, path, case: case.await?, may_change, warning })
    }
}

fn warning_about_case(call: &RecordedCall, is_masked: bool) -> Option<String> {
    let mut warnings = Vec::new();
    if call.skip_for_changes {
        warnings.push("The tool may change real data, so the case is skipped until you remove its `skip` line.".into());
    }
    if is_masked {
        warnings.push(format!("It is skipped until you put ${{secret:NAME}} in place of {MASK}."));
    }
    match &call.reply {
        None => warnings.push("There is no complete answer to compare with, so it only expects no error.".into()),
        Some(reply) if reply.is_error() => warnings.push(
            "The call failed, so the case fails until it succeeds. If it is meant to fail, expect `error: true`."
                .into(),
        ),
        Some(_) => {}
    }
    if warnings.is_empty() { None } else { Some(warnings.join(" ")) }
}
