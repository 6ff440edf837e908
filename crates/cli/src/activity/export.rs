//! `patchbay activity --export` prints the calls that match the filters as a file of JSON Lines or CSV.

use patchbay_activity::{ExportFormat, Filter};
use patchbay_hub::{Api, ExportRange, requests};

use super::list::warn_of_gap;
use crate::failure::Outcome;
use crate::output;

pub(super) fn format_named(name: &str) -> Result<ExportFormat, String> {
    match name.to_ascii_lowercase().as_str() {
        "jsonl" => Ok(ExportFormat::Jsonl),
        "csv" => Ok(ExportFormat::Csv),
        _ => Err("it must be jsonl or csv".to_owned()),
    }
}

pub(super) async fn export(api: &Api, filter: &Filter, format: ExportFormat, range: ExportRange) -> Outcome {
    let mut range = Some(range);
    let mut is_first = true;
    let mut calls = 0;
    while range.is_some() {
        let part = api.send(requests::ExportActivity { filter: filter.clone(), format, range, is_first }).await?;
        if !part.text.is_empty() {
            output::print_content(&part.text)?;
        }
        for gap in &part.gaps {
            warn_of_gap(gap);
        }
        calls += part.calls;
        range = part.rest;
        is_first = false;
    }
    output::note(format_args!("Exported {}.", output::count(calls, "call")));
    Ok(())
}
