//! What a case expects of a reply, and how a reply falls short of it.

use std::time::Duration;

use patchbay_secrets::Masker;
use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Number, Value, json};

use super::path;
use super::variables::{Variables, as_text};
use crate::mismatch::{MAX_MISMATCHES, Mismatch, difference};
use crate::reply::Reply;
use crate::report::{MAX_TEXT_BYTES, TestResult, milliseconds};
use crate::schema;

/// Parsing a pattern takes about a hundred times its size in memory, and a variable can make one of any size.
const MAX_PATTERN_BYTES: usize = 256 << 10;

/// Makes a mismatch from its subject, the expected text and the actual one.
type Compare = fn(&str, &str, &str, &Masker) -> Mismatch;

/// A key that is there with no value is kept as `null`, so that it cannot pass for one that is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "keys with values, such as `{contains: text}`")]
pub(super) struct Expect {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    contains: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    equals: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    matches: Option<String>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    json: Option<Map<String, Value>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    schema: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    max_ms: Option<Number>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Expect {
    /// Refuses an expectation that makes no sense, or that nothing could fail. The error is its key and the problem.
    pub(super) fn validate(&self) -> Result<(), (&'static str, String)> {
        let is_text =
            |value: &Value| value.is_number() || value.is_boolean() || value.as_str().is_some_and(|it| !it.is_empty());
        if self.contains.is_some()
            && (self.texts_to_contain().is_empty() || !self.texts_to_contain().iter().all(is_text))
        {
            return Err(("contains", "it takes some text, or a list of texts".to_owned()));
        }
        // The parser has already turned `1.10` into `1.1`, which a reply with `1.15` would contain too.
        if self.texts_to_contain().iter().any(Value::is_f64) {
            return Err((
                "contains",
                r#"a number with a fraction is not kept as written: quote it, as in "1.10""#.to_owned(),
            ));
        }
        if let Some(pattern) = &self.matches {
            let pattern = Variables::default().fill_text(pattern, |_| "x".to_owned());
            compile_pattern(&pattern).map_err(|problem| ("matches", problem.to_string()))?;
        }
        if self.json.as_ref().is_some_and(Map::is_empty) {
            return Err(("json", "it takes at least one `path: value`".to_owned()));
        }
        for path in self.json.iter().flat_map(Map::keys) {
            path::steps(path).map_err(|problem| ("json", problem.to_string()))?;
        }
        if let Some(expected) = &self.schema {
            schema::compile(expected).map_err(|flaw| ("schema", flaw))?;
        }
        if self.error.as_ref().is_some_and(|error| !error.is_boolean() && !error.is_i64() && !error.is_string()) {
            return Err((
                "error",
                "it takes `true`, `false`, an error code, or text that the message contains".to_owned(),
            ));
        }
        if self.max_ms.as_ref().and_then(Number::as_f64).is_some_and(|limit| limit < 0.0) {
            return Err(("max_ms", "it cannot be below 0".to_owned()));
        }
        Ok(())
    }

    /// The parts in which variables are filled in.
    pub(super) fn templates(&self) -> Value {
        json!([self.contains, self.equals, self.matches, self.json, self.error])
    }

    pub(super) fn filled(&self, variables: &Variables) -> Self {
        let fill = |value: &Value| variables.fill(value);
        Self {
            contains: self.contains.as_ref().map(fill),
            equals: self.equals.as_ref().map(fill),
            matches: self.matches.as_ref().map(|pattern| variables.fill_text(pattern, regex::escape)),
            json: self.json.as_ref().map(|all| all.iter().map(|(path, value)| (path.clone(), fill(value))).collect()),
            error: self.error.as_ref().map(fill),
            ..self.clone()
        }
    }

    /// Whether the expectation looks at the reply's data, and not only at its text.
    pub(super) fn needs_data(&self) -> bool {
        self.json.is_some() || self.schema.is_some() || self.equals.as_ref().is_some_and(|equals| !equals.is_string())
    }

    /// The expectation, for a report.
    pub(super) fn shown(&self) -> String {
        let json = json!(self).to_string();
        if json == "{}" { "no error".to_owned() } else { json }
    }

    /// Each way in which the reply falls short, as a failure of its own.
    pub(super) fn failures(&self, reply: &Reply, took: Duration, masker: &Masker) -> Vec<TestResult> {
        let text = reply.text();
        if let Some(problem) = self.wrong_outcome(reply, &text) {
            return vec![TestResult::fail(problem)];
        }
        let mut differences = 0;
        let mut failure_with_difference =
            |problem: String, compare: Compare, subject: &str, expected: &str, actual: &str| {
                let mut failure = TestResult::fail(problem);
                if differences < MAX_MISMATCHES {
                    differences += 1;
                    failure.difference = Some(difference(expected, actual, masker));
                    failure.mismatches.push(compare(subject, expected, actual, masker));
                }
                failure
            };
        let mut found = Vec::new();
        // A result may be structured and have no text.
        let searched = match reply.structured_json() {
            Some(json) if text.is_empty() => {
                reply.structured().map_or_else(|| json.as_str().to_owned(), |data| data.to_string())
            }
            _ => text.clone(),
        };
        for needle in self.texts_to_contain().iter().map(as_text).filter(|needle| !searched.contains(needle)) {
            found.push(failure_with_difference(
                format!("the text does not contain {}", json!(needle)),
                Mismatch::described,
                "a part of the text",
                &needle,
                &searched,
            ));
        }
        if let Some(pattern) = &self.matches {
            match compile_pattern(pattern) {
                Ok(regex) if regex.is_match(&searched) => {}
                Ok(_) => found.push(failure_with_difference(
                    format!("the text does not match /{pattern}/"),
                    Mismatch::described,
                    "a pattern in the text",
                    pattern,
                    &searched,
                )),
                Err(problem) => found.push(TestResult::fail(problem)),
            }
        }
        if let Some(expected) = &self.equals
            && !reply_equals(reply, &text, expected)
        {
            let (expected, actual) = match expected {
                Value::String(expected) => (expected.clone(), text.clone()),
                _ => (pretty(expected), reply.data().as_ref().map_or_else(|| text.clone(), pretty)),
            };
            found.push(failure_with_difference(
                "the reply is not as expected".to_owned(),
                Mismatch::between,
                "the reply",
                &expected,
                &actual,
            ));
        }
        for (path, expected) in self.json.iter().flatten() {
            match path::find(reply, path) {
                Some(actual) if is_equal_json(expected, &actual) => {}
                Some(actual) => {
                    let problem = format!("`{path}` is {}, not {}", quoted(&actual), quoted(expected));
                    found.push(failure_with_difference(
                        problem,
                        Mismatch::between,
                        &format!("`{path}`"),
                        &pretty(expected),
                        &pretty(&actual),
                    ));
                }
                None => found.push(TestResult::fail(format!("the reply has nothing at `{path}`"))),
            }
        }
        if let Some(expected) = &self.schema {
            let violations = schema::violations(expected, &reply.data().unwrap_or_else(|| text.into()));
            found.extend(
                violations.iter().map(|it| TestResult::fail(format!("the reply does not fit the schema: {it}"))),
            );
        }
        let took = milliseconds(took);
        if let Some(limit) = self.max_ms.as_ref().filter(|limit| limit.as_f64().is_some_and(|limit| took > limit)) {
            found.push(TestResult::fail(format!("it took {took:.1} ms, and {limit} are allowed")));
        }
        found
    }

    fn texts_to_contain(&self) -> &[Value] {
        match &self.contains {
            Some(Value::Array(several)) => several,
            one => one.as_slice(),
        }
    }

    fn wrong_outcome(&self, reply: &Reply, text: &str) -> Option<String> {
        match (self.error.as_ref().filter(|error| **error != false), reply.is_error()) {
            (None, true) => Some(format!("it answered with an error: {text}")),
            (Some(_), false) => Some("it succeeded, and an error was expected".to_owned()),
            (Some(Value::Number(code)), true) if code.as_i64() != reply.error_code() => {
                Some(match reply.error_code() {
                    Some(actual) => format!("the error has the code {actual}, not {code}"),
                    None => format!("the error has no code, and {code} was expected"),
                })
            }
            (Some(Value::String(words)), true) if !text.contains(words) => {
                Some(format!("the error does not say {}", json!(words)))
            }
            _ => None,
        }
    }
}

/// The data may be large, so only one decoded form of it is held at a time.
fn reply_equals(reply: &Reply, text: &str, expected: &Value) -> bool {
    if let Value::String(expected) = expected {
        return expected == text || reply.structured().is_some_and(|data| data == *expected);
    }
    reply.structured().is_some_and(|data| is_equal_json(expected, &data))
        || reply.text_as_json().is_some_and(|data| is_equal_json(expected, &data))
}

fn compile_pattern(pattern: &str) -> Result<Regex, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("the pattern is over the limit of {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    match Regex::new(pattern) {
        _ if pattern.is_empty() => Err("the pattern is empty".to_owned()),
        Ok(regex) => Ok(regex),
        Err(error) => {
            let explanation = error.to_string();
            let cause = explanation.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("/{pattern}/ is not a valid pattern: {cause}"))
        }
    }
}

/// Equality in which the order of keys does not count, and `1` is `1.0`.
fn is_equal_json(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equal_json(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_equal_json(a, b)))
        }
        _ => one == other,
    }
}

/// A value for a message. A large one is left out and not cut short, since half a secret would go unmasked.
fn quoted(value: &Value) -> String {
    let json = value.to_string();
    if json.len() > MAX_TEXT_BYTES { format!("a value of {} bytes", json.len()) } else { json }
}

/// JSON with sorted keys and a member a line, which makes for a small difference.
pub(super) fn pretty(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    format!("{sorted:#}")
}
