//! Writes recorded calls as JSON Lines or CSV. Arguments and results are copied as text, so no number in them changes.

use chrono::{DateTime, SecondsFormat};
use patchbay_manager::CallOutcome;
use patchbay_wire::{Object, Raw};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::entry::CallRecord;

/// Without the byte order mark, Excel does not read the file as UTF-8.
const CSV_HEADER: &str =
    "\u{feff}id,time,client,server,tool,outcome,duration_ms,arguments,result,arguments_cut,result_cut\r\n";
/// Excel spills what a cell has beyond 32,767 characters into further rows, where it could be read as a formula.
const MAX_CELL_BYTES: usize = 32_000;

/// The form of an exported file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    /// One line of JSON for each call.
    Jsonl,
    /// A table for a spreadsheet.
    Csv,
}

impl ExportFormat {
    /// What a file starts with.
    pub fn header(self) -> &'static str {
        match self {
            Self::Jsonl => "",
            Self::Csv => CSV_HEADER,
        }
    }

    /// One call, with the end of its line.
    pub fn line(self, call: &CallRecord) -> String {
        match self {
            // In JSON, a line break can only be spacing between values.
            Self::Jsonl => call.to_json().to_raw().as_str().replace(['\n', '\r'], " ") + "\n",
            Self::Csv => csv_row(call),
        }
    }
}

impl CallRecord {
    /// The call with its arguments and its result as JSON values, in place of strings.
    pub fn to_json(&self) -> Object {
        Object::of(&Self { arguments: None, result: None, ..self.clone() })
            .with("arguments", body_as_json(self.arguments.as_deref(), self.arguments_cut))
            .with("result", body_as_json(self.result.as_deref(), self.result_cut))
            .with("ok", Raw::of(&(self.outcome == CallOutcome::Ok)))
    }
}

/// A body that was cut is no longer JSON, and is given as a string.
fn body_as_json(body: Option<&str>, is_cut: bool) -> Raw {
    let Some(text) = body else { return Raw::NULL };
    if !is_cut && let Ok(json) = Raw::parse(text.to_owned()) {
        return json;
    }
    Raw::of(text)
}

fn csv_row(call: &CallRecord) -> String {
    let time = DateTime::from_timestamp_millis(call.ts).unwrap_or_default();
    let arguments = call.arguments.as_deref().unwrap_or_default();
    let result = call.result.as_deref().unwrap_or_default();
    let cells = [
        call.id.to_string(),
        time.to_rfc3339_opts(SecondsFormat::Millis, true),
        text_cell(&call.client),
        text_cell(&call.server),
        text_cell(&call.tool),
        call.outcome.to_string(),
        call.duration_ms.to_string(),
        text_cell(arguments),
        text_cell(result),
        (call.arguments_cut || arguments.len() > MAX_CELL_BYTES).to_string(),
        (call.result_cut || result.len() > MAX_CELL_BYTES).to_string(),
    ];
    cells.join(",") + "\r\n"
}

/// A quoted cell. An apostrophe goes before any text that a spreadsheet would take for something else.
fn text_cell(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_CELL_BYTES)];
    let apostrophe = if looks_like_formula(text) || looks_like_value(text) { "'" } else { "" };
    format!("\"{apostrophe}{}\"", text.replace('"', "\"\""))
}

fn looks_like_formula(text: &str) -> bool {
    let visible = text.trim_start_matches(|character: char| character.is_whitespace() || character.is_control());
    visible.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Whether the text could be read as a number, a date or a truth value, as `007`, `1e5`, `3-4` and `true` are.
fn looks_like_value(text: &str) -> bool {
    let has_digit = text.contains(|character: char| character.is_ascii_digit());
    let is_numeric = text.chars().all(|character| character.is_ascii_digit() || " .,:/-+%$()eE".contains(character));
    (has_digit && is_numeric) || text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_a_spreadsheet_would_change_gets_an_apostrophe() {
        for changed in ["=1+1", "+1", "-x", "@SUM(A1)", "\t=1", "007", "1e5", "3-4", "12345678901234567890", "TRUE"] {
            assert_eq!(text_cell(changed), format!("\"'{changed}\""));
        }
        for kept in ["", "e", "read_file", "1password", "a=b"] {
            assert_eq!(text_cell(kept), format!("\"{kept}\""));
        }
        assert_eq!(text_cell(r#"{"a":"b,c"}"#), r#""{""a"":""b,c""}""#);
    }
}
