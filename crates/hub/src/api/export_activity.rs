//! The request that exports recorded calls, a part of the file at a time.

use std::borrow::Cow;
use std::sync::Arc;

use patchbay_activity::{CallRecord, Entry, ExportFormat, Filter, Gap, Query, mask_call};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::Masker;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::activity::ListActivity;
use super::{Effect, Request};
use crate::hub::Hub;

/// The calls that are yet to be exported: those whose ids lie between these two.
#[derive(Clone, Copy, Serialize, Deserialize, TS)]
pub struct ExportRange {
    pub after: i64,
    pub before: i64,
}

/// A part of an exported file.
#[derive(Serialize, Deserialize, TS)]
pub struct ExportPart {
    pub text: String,
    /// How many calls are in `text`.
    pub calls: usize,
    /// The places in this part where calls could not be recorded. The text has no line for them.
    pub gaps: Vec<Gap>,
    /// The `range` of the next part. `null` after the last.
    pub rest: Option<ExportRange>,
}

/// The calls that match a filter as the text of a file, oldest first. Calls that end meanwhile are left out.
#[derive(Serialize, Deserialize, TS)]
pub struct ExportActivity {
    pub filter: Filter,
    pub format: ExportFormat,
    /// `null` stands for all calls so far.
    pub range: Option<ExportRange>,
    /// Whether this part is the start of the file.
    pub is_first: bool,
}

impl Request for ExportActivity {
    const METHOD: &str = "export_activity";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ExportPart;

    async fn run(self, hub: &Arc<Hub>) -> Result<ExportPart, Diagnosis> {
        let Self { filter, format, range, is_first } = self;
        let query = Query {
            filter,
            after: range.map(|range| range.after),
            before: range.map(|range| range.before),
            limit: usize::MAX,
            oldest_first: true,
            bodies: true,
        };
        let page = ListActivity { query }.run(hub).await?;
        let mut part = ExportPart { text: String::new(), calls: 0, gaps: Vec::new(), rest: None };
        if is_first {
            part.text.push_str(format.header());
        }
        if page.more
            && let Some(last) = page.entries.last()
        {
            let before = range.map_or(page.last_id + 1, |range| range.before);
            part.rest = Some(ExportRange { after: last.id(), before });
        }

        let masker = hub.manager.masker().clone();
        let write = move || {
            for entry in page.entries {
                match entry {
                    Entry::Gap(gap) => part.gaps.push(gap),
                    Entry::Call(call) => {
                        part.text.push_str(&format.line(&masked_again(call, &masker)));
                        part.calls += 1;
                    }
                }
            }
            part
        };
        Ok(blocking(write).await)
    }
}

/// An export is made to be handed on, and a call may have been recorded before one of its secrets was known.
fn masked_again(mut call: CallRecord, masker: &Masker) -> CallRecord {
    let recorded_arguments = call.arguments.as_deref().unwrap_or_default();
    let recorded_result = call.result.as_deref().unwrap_or_default();
    let [arguments, result] = mask_call(masker, recorded_arguments, recorded_result).map(Cow::into_owned);
    call.arguments_masked |= arguments != recorded_arguments;
    call.arguments = call.arguments.and(Some(arguments));
    call.result = call.result.and(Some(result));
    call
}
