//! The requests about one recorded call: reading it in order to make it again, and comparing its result with a later
//! one.

use std::sync::Arc;

use patchbay_activity::{CallRecord, MAX_BODY, mask_call};
use patchbay_config::Shell;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::DiffLine;
use patchbay_storage::blocking;
use patchbay_wire::{JsonText, Raw};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request};
use crate::hub::Hub;

/// A recorded call, with what has to be known before it is made again.
#[derive(Serialize, Deserialize, TS)]
pub struct CallDetail {
    pub call: CallRecord,
    /// Whether the tool is marked read-only, in a definition that the user has accepted.
    pub read_only: bool,
    /// Why the arguments cannot be sent again, if they cannot.
    pub obstacle: Option<Diagnosis>,
    /// The same call as a line for a POSIX shell, unless that would send a mask in place of a secret.
    pub command: Option<String>,
}

/// One recorded call.
#[derive(Serialize, Deserialize, TS)]
pub struct GetCall {
    pub id: i64,
}

impl Request for GetCall {
    const METHOD: &str = "get_call";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = CallDetail;

    async fn run(self, hub: &Arc<Hub>) -> Result<CallDetail, Diagnosis> {
        let call = hub.recorded_call(self.id).await?;
        let arguments = whole_arguments(&call);
        let command = match &arguments {
            Ok(arguments) if !call.arguments_masked => command_line(&call, arguments),
            _ => None,
        };
        Ok(CallDetail {
            read_only: is_read_only(hub, &call.server, &call.tool),
            command,
            obstacle: arguments.err(),
            call,
        })
    }
}

pub(super) fn is_read_only(hub: &Hub, server: &str, tool: &str) -> bool {
    let Ok(server) = hub.manager.server(server) else { return false };
    if server.has_changed(tool) {
        return false;
    }
    let Some(catalog) = server.catalog() else { return false };
    let annotations = catalog.tool(tool).and_then(|tool| tool.fields().object("annotations"));
    annotations.is_some_and(|annotations| annotations.is_true("readOnlyHint"))
}

/// The call's arguments, if the record has all of them.
pub(super) fn whole_arguments(call: &CallRecord) -> Result<Raw, Diagnosis> {
    let refusal = |why: &str| Diagnosis::new(Code::Usage, format!("call {} cannot be made again: {why}", call.id));
    if call.built_in {
        return Err(refusal("its tool is Patchbay's own"));
    }
    let Some(text) = call.arguments.clone() else {
        return Err(refusal("only its metadata was recorded, and not its arguments"));
    };
    if call.arguments_cut {
        let why = format!("its arguments were cut at {} kB, of {} bytes", MAX_BODY / 1000, call.arguments_size);
        return Err(refusal(&why));
    }
    match Raw::parse(text) {
        Ok(json) if json == Raw::NULL => Ok(Raw::EMPTY_OBJECT),
        Ok(json) if json.object().is_some() => Ok(json),
        _ => Err(refusal("its arguments are not an object")),
    }
}

/// The `patchbay call` line that makes the call again. `None` if a name would not be safe to paste.
fn command_line(call: &CallRecord, arguments: &Raw) -> Option<String> {
    let shell = Shell::OF_THIS_SYSTEM;
    let names = [call.server.as_str(), &call.tool];
    if !names.iter().all(|name| shell.can_quote(name)) {
        return None;
    }
    let json = shell.quotable_json(arguments.as_str());
    let option: &[&str] = if json == "{}" { &[] } else { &["--args", &json] };
    let name_looks_like_option = names.iter().any(|name| name.starts_with('-'));
    let words = if name_looks_like_option { [option, &["--"], &names].concat() } else { [&names, option].concat() };
    let quoted: Vec<String> = words.into_iter().map(|word| shell.quote(word)).collect();
    Some(format!("patchbay call {}", quoted.join(" ")))
}

/// Compares a recorded call's result with a later result.
#[derive(Serialize, Deserialize, TS)]
pub struct CompareResults {
    /// The recorded call.
    pub id: i64,
    /// The later result, or JSON-RPC error.
    pub result: JsonText,
}

impl Request for CompareResults {
    const METHOD: &str = "compare_results";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<DiffLine>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<DiffLine>, Diagnosis> {
        let recorded = hub.recorded_call(self.id).await?.result.unwrap_or_default();
        let masker = hub.manager.masker().clone();
        blocking(move || {
            // The later result is masked and cut as the record is, or every secret would show as a difference.
            let [_, later] = mask_call(&masker, "", self.result.0.as_str());
            Ok(DiffLine::between(&unfolded(&recorded), &unfolded(&later)))
        })
        .await
    }
}

/// Spreads a result over several lines. Most results are one long string, so a comparison by lines could not otherwise
/// show where two differ.
fn unfolded(result: &str) -> String {
    let Some(mut object) = Raw::parse(result.to_owned()).ok().and_then(|json| json.object()) else {
        return result.replace("\\n", "\\n\n");
    };
    if let Some(blocks) = object.get("content").and_then(Raw::items) {
        let blocks: Vec<Raw> = blocks.into_iter().map(|block| unfolded_block(&block).unwrap_or(block)).collect();
        object.set("content", Raw::array(&blocks));
    }
    object.to_raw().as_str().to_owned()
}

/// `None` if the block has no text, or its text is one line that is not JSON.
fn unfolded_block(block: &Raw) -> Option<Raw> {
    let block = block.object()?;
    let text: String = block.read("text")?;
    if text.starts_with(['{', '['])
        && let Ok(json) = Raw::parse(text.clone())
    {
        return Some(block.with("text", json).to_raw());
    }
    if !text.contains('\n') {
        return None;
    }
    let lines: Vec<&str> = text.split('\n').collect();
    Some(block.with("text", Raw::of(&lines)).to_raw())
}
