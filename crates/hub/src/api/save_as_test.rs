//! The request that adds a call to a suite.

use std::path::PathBuf;
use std::sync::Arc;

use patchbay_activity::{CallOutcome, CallRecord, mask_call};
use patchbay_config::MASK;
use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{RecordedCall, Reply, SuiteFolder};
use patchbay_manager::blocking;
use patchbay_secrets::Masker;
use patchbay_wire::Raw;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::recorded_call::whole_arguments;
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
    pub warning: Option<String>,
}

/// Adds a recorded call to its server's main suite.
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
        let call = masked_again(hub.recorded_call(self.id).await?, hub.manager.masker());
        let Some(arguments) = whole_arguments(&call)?.read() else {
            let message = format!("the arguments of call {} cannot be written in a suite", call.id);
            return Err(Diagnosis::new(Code::Usage, message));
        };
        if hub.manager.server(&call.server)?.status().temporary {
            return Err(Diagnosis::new(Code::Usage, format!("`{}` is not saved, so it has no suite", call.server)));
        }
        let reply = whole_reply(&call);
        let warning = warning_about_case(&call, reply.as_ref());
        let case = RecordedCall { kind: ListKind::Tools, subject: call.tool, arguments, reply };
        let suite_folder = SuiteFolder::of(&hub.options.home, &call.server);
        let path = suite_folder.path(SuiteFolder::MAIN)?;
        let masker = hub.manager.masker().clone();
        let case = blocking(move || suite_folder.append(SuiteFolder::MAIN, &case, &masker)).await?;
        Ok(SavedTest { server: call.server, path, case, warning })
    }
}

/// A suite is meant to be shared, and the record may have been written before one of the call's secrets was known.
fn masked_again(mut call: CallRecord, masker: &Masker) -> CallRecord {
    let recorded_arguments = call.arguments.as_deref().unwrap_or_default();
    let recorded_result = call.result.as_deref().unwrap_or_default();
    let [arguments, result] = mask_call(masker, recorded_arguments, recorded_result).map(String::from);
    call.arguments_masked |= arguments != recorded_arguments;
    if call.arguments.is_some() {
        call.arguments = Some(arguments);
    }
    if call.result.is_some() {
        call.result = Some(result);
    }
    call
}

/// What the server answered, if it answered and the record has all of that.
fn whole_reply(call: &CallRecord) -> Option<Reply> {
    if call.result_cut {
        return None;
    }
    let body = Raw::parse(call.result.clone()?).ok()?.object()?;
    match call.outcome {
        CallOutcome::Ok | CallOutcome::Error => Some(Reply(Ok(body))),
        CallOutcome::Rejected => Some(Reply(Err(body))),
        CallOutcome::Failed | CallOutcome::Denied | CallOutcome::Cancelled => None,
    }
}

fn warning_about_case(call: &CallRecord, reply: Option<&Reply>) -> Option<String> {
    if call.arguments_masked {
        return Some(format!("It is skipped until you put ${{secret:NAME}} in place of {MASK}."));
    }
    let warning = match reply {
        None => "No whole answer was recorded, so it only expects that there is no error.",
        Some(reply) if reply.is_error() => {
            "The call failed, so the case fails until it succeeds. If it is meant to fail, expect `error: true`."
        }
        Some(_) => return None,
    };
    Some(warning.to_owned())
}
