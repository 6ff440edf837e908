//! Says what is wrong with a suite, and where.

use std::collections::HashMap;
use std::sync::LazyLock;

use patchbay_diagnosis::{Code, Diagnosis};
use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::outline::{self, Position};

/// How a parser's message names a position.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?: at )?line ([0-9]+)(?:,? column ([0-9]+))?(?:: )?").expect("it is a valid pattern")
});

/// A mistake in the text of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SuiteProblem {
    /// Counts from 1.
    pub line: usize,
    /// Counts characters, from 1.
    pub column: usize,
    pub problem: Diagnosis,
}

/// A mistake at a place in a suite's tree.
pub(super) struct Mistake {
    /// Such as `tools[0].expect`. It is empty for the suite as a whole.
    pub(super) place: String,
    pub(super) problem: Box<Diagnosis>,
}

impl Mistake {
    pub(super) fn at(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: place.into(), problem: Box::new(invalid_suite(problem)) }
    }

    pub(super) fn of_whole(problem: Diagnosis) -> Self {
        Self { place: String::new(), problem: Box::new(problem) }
    }

    /// The diagnosis, with a message that names the file, the place and its line.
    pub(super) fn in_file(self, name: &str, text: &str) -> Diagnosis {
        let Self { place, problem } = &self;
        let message = match positions(name, text, std::slice::from_ref(&self)).get(place) {
            _ if place.is_empty() => format!("{name}: {}", problem.message),
            Some(position) => format!("{name}: line {}: {place}: {}", position.line, problem.message),
            None => format!("{name}: {place}: {}", problem.message),
        };
        Diagnosis { message, ..*self.problem }
    }
}

fn positions(name: &str, text: &str, mistakes: &[Mistake]) -> HashMap<String, Position> {
    let mut found = HashMap::new();
    if mistakes.iter().any(|mistake| !mistake.place.is_empty()) {
        outline::walk_positions(name, text, &mut |place, position| {
            if mistakes.iter().any(|mistake| mistake.place == place) {
                found.insert(place.to_owned(), position);
            }
        });
    }
    found
}

/// Gives each mistake its position in the text.
pub(super) fn locate(name: &str, text: &str, mistakes: Vec<Mistake>) -> Vec<SuiteProblem> {
    let positions = positions(name, text, &mistakes);
    let mut problems = Vec::new();
    for Mistake { place, problem } in mistakes {
        let message = match (place.is_empty(), positions.contains_key(&place)) {
            (false, false) => format!("{place}: {}", problem.message),
            _ => problem.message.clone(),
        };
        let Position { line, column } = positions.get(&place).copied().unwrap_or(Position::START);
        problems.push(SuiteProblem { line, column, problem: Diagnosis { message, ..*problem } });
    }
    problems
}

/// Takes the position out of the message about a text that does not parse.
pub(super) fn locate_syntax_error(problem: Diagnosis) -> SuiteProblem {
    let found = POSITION.captures(&problem.message);
    let number = |group| found.as_ref().and_then(|found| found.get(group)?.as_str().parse().ok()).unwrap_or(1);
    let line = number(1);
    let column = number(2);
    let message = POSITION.replace(&problem.message, "").into_owned();
    SuiteProblem { line, column, problem: Diagnosis { message, ..problem } }
}

/// Reads the value at `place`, or says exactly where within it the trouble is.
pub(super) fn deserialize_at<T: DeserializeOwned>(place: &str, value: &Value) -> Result<T, Mistake> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let problem = in_plain_words(&error.inner().to_string());
        match error.path().to_string().as_str() {
            "." => Mistake::at(place, problem),
            within => Mistake::at(format!("{place}.{within}"), problem),
        }
    })
}

/// Rewords a message of serde's, which speaks of Rust's types.
fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    if let Some(key) = found.strip_prefix("unknown field ") {
        return unknown_key(key, expected.trim_start_matches("one of "));
    }
    let wanted = match expected {
        "a string" => "text (a number needs quotes to be text)",
        "a sequence" => "a list, with `-` before each item",
        "a map" => "keys with values, such as `{key: value}`",
        "a boolean" => "`true` or `false`",
        "a JSON number" => "a number",
        "u32" => "a whole number",
        other => other,
    };
    format!("it must be {wanted}")
}

pub(super) fn unknown_key(quoted_key: &str, known: &str) -> String {
    format!("there is no key {quoted_key} here; the keys are {known}")
}

pub(super) fn invalid_suite(problem: impl Into<String>) -> Diagnosis {
    Diagnosis::new(Code::Unreadable, problem)
}
