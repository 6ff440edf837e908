//! Parses a suite's YAML, and writes a case as a person would: a few lines long, with each value on one line.

use std::fmt::Write;

use patchbay_wire::MAX_VALUES;
use serde_json::Value;

use super::numbers;
use crate::report::is_unprintable;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    // These options give YAML 1.2, in which `no` and `007` are text. An error quotes no snippet, which might show a
    // secret.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        with_snippet: false,
        // Many cases may share one anchor. What the aliases expand to is counted, and that bounds the memory.
        budget: serde_saphyr::budget! {
            enforce_alias_anchor_ratio: false,
            max_nodes: MAX_VALUES,
            max_aliases: MAX_VALUES,
            max_anchors: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
        },
    };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
}

/// The members of `mapping` as one item of a block list whose dashes stand after `indent`.
pub(super) fn item(mapping: &Value, indent: &str) -> String {
    let mut lines = String::new();
    for (key, value) in mapping.as_object().into_iter().flatten() {
        let dash = if lines.is_empty() { '-' } else { ' ' };
        let _ = writeln!(lines, "{indent}{dash} {key}: {}", flow(value));
    }
    lines
}

/// A value on one line.
///
/// serde_saphyr can write flow style too, but leaves marks such as U+202E unescaped. Much of this text comes from a
/// server, which could hide part of a case with those marks.
pub(super) fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => numbers::unwrap(text).map_or_else(|| scalar(text), str::to_owned),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(flow).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(members) => {
            let members: Vec<_> =
                members.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{{}}}", members.join(", "))
        }
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 12] =
        ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    if is_word && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text)) {
        return text.to_owned();
    }
    // A JSON string is a YAML string, but for some characters that JSON allows bare.
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        let _ = if is_unprintable(c) { write!(quoted, "\\u{:04x}", u32::from(c)) } else { quoted.write_char(c) };
    }
    quoted
}
