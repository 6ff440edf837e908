//! Carries the numbers in a case's arguments to the server exactly as they are written.
//!
//! A `Value` rounds a number of over 64 bits, and writes `1.10` as `1.1`. So before a text is parsed, each number that
//! would change is wrapped in a marked string. It is unwrapped when the value is written again.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Number, Value};

use super::outline;
use super::variables::map_strings;

const MARK: &str = "\0number:";
/// The mark as it is written in a quoted string, in JSON and in YAML.
const ESCAPED_MARK: &str = r"\u0000number:";
const NUMBER: &str = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?";

static WHOLE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{NUMBER}$")));
static WRAPPED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"([:,\[\s])"{}({NUMBER})""#, regex::escape(ESCAPED_MARK))));
static PLACE_OF_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:tools|prompts)\[[0-9]+\]\.arguments\."));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a valid pattern")
}

/// Reads the JSON arguments of a call, in such a way that a test sends every number as it is written.
pub fn parse_arguments(json: &str) -> Result<Map<String, Value>, serde_json::Error> {
    serde_json::from_str(&wrap("arguments.json", json, |_| true))
}

/// The text of a suite, with the numbers in its arguments wrapped.
pub(super) fn wrap_in_suite(name: &str, text: &str) -> String {
    wrap(name, text, |place| PLACE_OF_ARGUMENT.is_match(place))
}

fn wrap(name: &str, text: &str, is_wanted: fn(&str) -> bool) -> String {
    let mut wrapped = String::new();
    let mut copied_to = 0;
    outline::walk(name, text, &mut |node| {
        if let Some((start, number)) = node.unquoted
            && would_change(number)
            && is_wanted(node.place)
            && text.get(start..start + number.len()) == Some(number)
            && let Some(passed) = text.get(copied_to..start)
        {
            wrapped += &format!("{passed}\"{ESCAPED_MARK}{number}\"");
            copied_to = start + number.len();
        }
    });
    wrapped + &text[copied_to..]
}

fn would_change(text: &str) -> bool {
    let is_kept = text.parse::<Number>().is_ok_and(|number| number.to_string() == text);
    !is_kept && WHOLE_NUMBER.is_match(text)
}

/// The number that a string wraps, if it wraps one.
pub(super) fn unwrap(text: &str) -> Option<&str> {
    text.strip_prefix(MARK).filter(|number| WHOLE_NUMBER.is_match(number))
}

/// JSON text with its wrapped numbers as numbers again.
pub(crate) fn unwrap_in_json(json: &str) -> Cow<'_, str> {
    WRAPPED_NUMBER.replace_all(json, "$1$2")
}

/// The value with the nearest ordinary number in place of each wrapped one.
pub(super) fn rounded(value: &Value) -> Value {
    map_strings(value, &|text| match unwrap(text).and_then(|number| number.parse().ok()) {
        Some(number) => Value::Number(number),
        None => text.into(),
    })
}
