//! Makes a case of a call that really happened, and adds it to a suite without disturbing the rest of the file.

use std::path::Path;
use std::sync::LazyLock;

use patchbay_config::{JsonDocument, MASK};
use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use patchbay_storage::TextFile;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::case::subject_key;
use super::changes::SKIP_FOR_CHANGES;
use super::format::is_json;
use super::numbers::unwrap_in_json;
use super::variables::{as_text, escaped, is_name};
use super::{SECTIONS, Suite, VERSION, parse_tree, yaml};
use crate::reply::Reply;

/// The longest text that is expected whole.
const MAX_EXACT_BYTES: usize = 200;
/// How much of a longer text is expected with `contains`.
const MAX_EXCERPT_BYTES: usize = 80;
/// How many values of a JSON reply are expected.
const MAX_JSON_PATHS: usize = 6;

/// A call, as it was seen.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// Whether it was of a tool, a resource or a prompt.
    pub kind: ListKind,
    /// The tool's or prompt's name, or the resource's URI.
    pub subject: String,
    /// As [`parse_arguments`](crate::parse_arguments) gives them.
    pub arguments: Map<String, Value>,
    /// The reply, if that was recorded whole. With none, the case expects only that there is no error.
    pub reply: Option<Reply>,
    /// Whether the call may change something, and the user has not asked for tests to make it.
    pub skip_for_changes: bool,
}

/// Adds a case for `call` to the suite at `path`, which need not exist, and gives the case as YAML.
///
/// Known secrets are masked. A case whose arguments then lack one is marked `skip`, since it cannot work as it is.
pub fn append_case(path: &Path, call: &RecordedCall, masker: &Masker) -> Result<String, Diagnosis> {
    let (file, text, case) = prepare_to_append(path, call, masker)?;
    file.replace(&text)?;
    Ok(case)
}

/// What [`append_case`] would give. Nothing is written.
pub(super) fn preview_case(path: &Path, call: &RecordedCall, masker: &Masker) -> Result<String, Diagnosis> {
    let (_, _, case) = prepare_to_append(path, call, masker)?;
    Ok(case)
}

/// The file, its new text, and the case as YAML.
fn prepare_to_append(
    path: &Path,
    call: &RecordedCall,
    masker: &Masker,
) -> Result<(TextFile, String, String), Diagnosis> {
    let file = TextFile::read(path)?;
    let name = path.display().to_string();
    let case = case_for(call, masker);
    let text = with_case(&name, file.text().unwrap_or_default(), call.kind.capability(), &case)?;
    Ok((file, text, yaml::item(&case, "")))
}

/// Carries the cases that were appended to a file over to an edit of its earlier text, `before`. `None` if the file
/// has changed in any other way, or the edit cannot take them.
pub(super) fn with_appended_cases(name: &str, before: &str, current: &str, edited: &str) -> Option<String> {
    let old_tree = parse_tree(name, before).ok()?;
    let new_tree = parse_tree(name, current).ok()?;
    let mut replayed = before.to_owned();
    let mut merged = edited.to_owned();
    for kind in SECTIONS {
        let section = kind.key();
        let old_count = old_tree[section].as_array().map_or(0, Vec::len);
        for case in new_tree[section].as_array().into_iter().flatten().skip(old_count) {
            replayed = with_case(name, &replayed, section, case).ok()?;
            merged = with_case(name, &merged, section, case).ok()?;
        }
    }
    if replayed == current { Some(merged) } else { None }
}

/// The text of the suite `name` with one more case at the end of `section`.
fn with_case(name: &str, before: &str, section: &str, case: &Value) -> Result<String, Diagnosis> {
    let in_file = |cause: Diagnosis| Diagnosis { message: format!("{name}: {}", cause.message), ..cause };
    let mut wanted = parse_tree(name, before).map_err(in_file)?;
    let can_take_case = wanted.is_null() || (wanted.is_object() && is_list(&wanted[section]));
    if !can_take_case {
        // The file is not a valid suite, so parsing it fails with the reason.
        Suite::parse(name, before)?;
    }
    let mut cases = wanted[section].as_array().cloned().unwrap_or_default();
    let position = cases.len().to_string();
    cases.push(case.clone());
    let after = if before.trim().is_empty() {
        wanted = json!({"version": VERSION, section: cases});
        if is_json(name) {
            unwrap_in_json(&format!("{wanted:#}\n")).into_owned()
        } else {
            format!("version: {VERSION}\n{section}:\n{}", yaml::item(case, "  "))
        }
    } else {
        let is_first = cases.len() == 1;
        wanted[section] = cases.into();
        match JsonDocument::parse(before).ok().filter(|json| json.value().is_object()) {
            Some(mut json) => {
                if is_first {
                    json.set(&[section], &wanted[section])?;
                } else {
                    json.set(&[section, &position], case)?;
                }
                unwrap_in_json(json.text()).into_owned()
            }
            None => with_case_inserted(before, section, case),
        }
    };
    if parse_tree(name, &after).ok().as_ref() != Some(&wanted) {
        let message =
            format!("{name}: a case cannot be added to `{section}` as it is laid out, so nothing was changed");
        let lines = yaml::item(case, "");
        return Err(Diagnosis::new(Code::Unreadable, message)
            .evidence(lines.lines())
            .hint("add these lines by hand, or write each case of that list on lines of its own, after a `-`"));
    }
    Suite::parse(name, &after)?;
    Ok(after)
}

fn is_list(value: &Value) -> bool {
    value.is_array() || value.is_null()
}

/// `text` with `case` after the last item of the block list under the top-level key `section`.
fn with_case_inserted(text: &str, section: &str, case: &Value) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let key_line = match lines.iter().position(|line| key_of(line) == section) {
        Some(index) => index,
        None => {
            lines.push(format!("{section}:"));
            lines.len() - 1
        }
    };
    // An empty list in flow style becomes a block list.
    lines[key_line] = lines[key_line].replacen(" []", "", 1);

    let mut indent = None;
    let mut last_line = key_line;
    for (index, line) in lines.iter().enumerate().skip(key_line + 1) {
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let is_in_list = line.starts_with([' ', '-']) && !line.starts_with("---");
        if !is_in_list {
            break;
        }
        last_line = index;
        let content = line.trim_start();
        if indent.is_none() && content.starts_with('-') {
            indent = line.strip_suffix(content);
        }
    }
    let item = yaml::item(case, indent.unwrap_or("  "));
    let end = last_line + 1;
    lines.splice(end..end, item.lines().map(str::to_owned));
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(line_ending) + line_ending
}

fn key_of(line: &str) -> &str {
    line.split(':').next().unwrap_or_default().trim_matches(['"', '\''])
}

fn case_for(call: &RecordedCall, masker: &Masker) -> Value {
    let mut case = json!({subject_key(call.kind): call.subject});
    if !call.arguments.is_empty() && call.kind.capability() != "resources" {
        case["arguments"] = call.arguments.clone().into();
    }
    let text = masker.mask(&case.to_string()).into_owned();
    let mut case = escaped(&serde_json::from_str(&text).unwrap_or_default());
    case["expect"] = call.reply.as_ref().map_or(json!({"error": false}), |reply| escaped(&suggest(reply, masker)));
    let remedy = format!("put ${{secret:NAME}} in place of {MASK}, and remove this `skip` line");
    match (text.contains(MASK), call.skip_for_changes) {
        (true, true) => case["skip"] = format!("it may change real data, and a secret was masked: {remedy}").into(),
        (true, false) => case["skip"] = format!("a secret was masked: {remedy}").into(),
        (false, true) => case["skip"] = SKIP_FOR_CHANGES.into(),
        (false, false) => {}
    }
    case
}

/// An expectation that the reply meets, without what is secret or looks different every time. An error reply is the
/// exception: a failed call is saved to catch its bug, so its case expects success and fails until the bug is fixed.
fn suggest(reply: &Reply, masker: &Masker) -> Value {
    if reply.is_error() {
        return json!({"error": false});
    }
    let is_repeatable = |text: &str| !masker.mask(text).contains(MASK) && !changes_every_time(text);
    if let Some(data) = reply.data().filter(|data| data.is_object() || data.is_array()) {
        let mut leaves = Map::new();
        collect_leaves(&data, "", &is_repeatable, &mut leaves);
        return if leaves.is_empty() { json!({"error": false}) } else { json!({"json": leaves}) };
    }
    let text = reply.text();
    if !text.is_empty() && text.len() <= MAX_EXACT_BYTES && is_repeatable(&text) {
        return json!({"equals": text});
    }
    let masked = masker.mask(&text);
    match masked.lines().map(str::trim).find(|line| !line.is_empty() && is_repeatable(line)) {
        Some(line) => json!({"contains": line[..line.floor_char_boundary(MAX_EXCERPT_BYTES)]}),
        None => json!({"error": false}),
    }
}

fn collect_leaves(value: &Value, path: &str, is_repeatable: &dyn Fn(&str) -> bool, leaves: &mut Map<String, Value>) {
    match value {
        _ if leaves.len() >= MAX_JSON_PATHS => {}
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| is_name(key) && is_repeatable(key)) {
                collect_leaves(member, format!("{path}.{key}").trim_start_matches('.'), is_repeatable, leaves);
            }
        }
        Value::Array(items) => {
            if let Some(first) = items.first() {
                collect_leaves(first, &format!("{path}[0]"), is_repeatable, leaves);
            }
        }
        leaf => {
            let text = as_text(leaf);
            if text.len() <= MAX_EXACT_BYTES && is_repeatable(&text) {
                leaves.insert(path.to_owned(), leaf.clone());
            }
        }
    }
}

/// Whether `text` has a date, a time of day, a timestamp or a random id in it.
fn changes_every_time(text: &str) -> bool {
    static CHANGING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d{10}|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|[0-9a-f]{16}")
            .expect("it is a valid pattern")
    });
    CHANGING.is_match(text)
}
