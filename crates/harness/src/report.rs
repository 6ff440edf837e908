//! The results of a test run, and the masking and shortening that make their texts fit to show.

use std::fmt::{self, Write};
use std::time::Duration;

use indexmap::IndexMap;
use patchbay_config::MCPTransportType;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::mismatch::Mismatch;

const MAX_LINE_BYTES: usize = 1000;
pub(crate) const MAX_TEXT_BYTES: usize = 16_000;
const MAX_DETAILS: usize = 50;

/// How a check or case came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    /// All is well.
    #[default]
    Passed,
    /// The protocol allows it, but it will trouble some clients. The run still passes.
    Warned,
    /// It is wrong.
    Failed,
    /// It does not apply.
    Skipped,
}

/// One built-in check, or one case of a suite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct TestResult {
    /// A check's stable name, such as `tools.names`, or a case's place in its suite, such as `tools[0]`.
    pub id: String,
    /// The group of a check, or the name of a case's suite.
    pub group: String,
    /// The line of its suite on which a case starts.
    pub line: Option<usize>,
    /// What is tested.
    pub title: String,
    /// How it came out.
    pub status: TestStatus,
    /// What is wrong, why it was skipped, or what was found.
    pub message: Option<String>,
    /// The kind of failure, if the server could not be reached or did not answer.
    pub code: Option<Code>,
    /// Further findings, a line each.
    pub details: Vec<String>,
    /// What was sent.
    pub request: Option<String>,
    /// What came back.
    pub reply: Option<String>,
    /// The expected reply.
    pub expected: Option<String>,
    /// From the expected (`-`) to the actual (`+`), as a unified diff.
    pub difference: Option<String>,
    /// Each text that is not as expected, beside the expected one.
    pub mismatches: Vec<Mismatch>,
    /// The last lines of the server's stderr.
    pub stderr: Vec<String>,
    /// What to do about a failure or a warning.
    pub hint: Option<String>,
    /// What the window says in place of `hint`. An empty one says nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub window_hint: Option<String>,
    /// How long it took.
    pub duration_ms: f64,
}

impl TestResult {
    fn with_message(status: TestStatus, message: impl Into<String>) -> Self {
        Self { status, message: Some(message.into()), ..Self::default() }
    }

    pub(crate) fn pass() -> Self {
        Self::default()
    }

    pub(crate) fn found(fact: impl Into<String>) -> Self {
        Self::with_message(TestStatus::Passed, fact)
    }

    pub(crate) fn warn(problem: impl Into<String>) -> Self {
        Self::with_message(TestStatus::Warned, problem)
    }

    pub(crate) fn fail(problem: impl Into<String>) -> Self {
        Self::with_message(TestStatus::Failed, problem)
    }

    pub(crate) fn skip(reason: impl Into<String>) -> Self {
        Self::with_message(TestStatus::Skipped, reason)
    }

    /// A pass if there are no `problems`. Otherwise the first is the message, and the rest are details.
    pub(crate) fn from_problems(status: TestStatus, problems: impl IntoIterator<Item = String>) -> Self {
        let mut problems = problems.into_iter();
        match problems.next() {
            Some(first) => Self::with_message(status, first).with_details(problems),
            None => Self::pass(),
        }
    }

    pub(crate) fn with_details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    pub(crate) fn with_expected(self, expected: impl Into<String>) -> Self {
        Self { expected: Some(expected.into()), ..self }
    }

    /// Says what to do about a failure or a warning, unless the result says so already.
    pub(crate) fn or_hint(mut self, hint: &str) -> Self {
        if matches!(self.status, TestStatus::Failed | TestStatus::Warned) && self.hint.is_none() {
            self.hint = Some(hint.to_owned());
        }
        self
    }

    /// Whether this is the result of a suite's case, whose id is a place such as `tools[0]`.
    pub fn is_case(&self) -> bool {
        self.id.ends_with(']')
    }

    pub fn has_failed(&self) -> bool {
        self.status == TestStatus::Failed
    }

    /// Makes every text fit to show. Nothing may be cut short before this, or half a secret would go unmasked.
    pub(crate) fn made_presentable(mut self, masker: &Masker) -> Self {
        if self.details.len() > MAX_DETAILS {
            let more = self.details.drain(MAX_DETAILS..).count();
            self.details.push(format!("and {more} more"));
        }
        let lines = [&mut self.group, &mut self.title].into_iter().chain(&mut self.message);
        let lines = lines.chain(&mut self.hint).chain(&mut self.window_hint);
        for line in lines.chain(&mut self.details).chain(&mut self.stderr) {
            *line = one_line(line, masker);
        }
        for text in [&mut self.request, &mut self.reply, &mut self.expected, &mut self.difference].into_iter().flatten()
        {
            *text = cut(presentable(text, masker), MAX_TEXT_BYTES);
        }
        self
    }

    /// The evidence that there is, each piece with its label.
    pub fn evidence(&self) -> Vec<(&'static str, String)> {
        let mut pieces = Vec::new();
        for mismatch in &self.mismatches {
            if self.mismatches.len() > 1 {
                pieces.push(("about", mismatch.subject.clone()));
            }
            pieces.extend(mismatch.evidence());
        }
        let expected = if self.mismatches.is_empty() { self.expected.clone() } else { None };
        let stderr = if self.stderr.is_empty() { None } else { Some(self.stderr.join("\n")) };
        let others = [
            ("expected", expected),
            ("request", self.request.clone()),
            ("reply", self.reply.clone()),
            ("server log", stderr),
            ("hint", self.hint.clone()),
        ];
        pieces.extend(others.into_iter().filter_map(|(label, piece)| Some((label, piece?))));
        pieces
    }
}

impl From<Diagnosis> for TestResult {
    fn from(cause: Diagnosis) -> Self {
        let mut result = Self { code: Some(cause.code), ..Self::fail(cause.message) }.with_details(cause.evidence);
        // The hint for a plain exit points to the log of the shared copy, and a result has its own.
        if cause.code == Code::Exited {
            return result.or_hint("the last lines of the server's log may say why it stopped");
        }
        result.hint = cause.hint;
        result.window_hint = cause.window_hint.map(String::from);
        result
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in self.message.iter().chain(&self.details) {
            writeln!(f, "{line}")?;
        }
        for (label, text) in self.evidence() {
            writeln!(f, "{label}:\n  {}", text.replace('\n', "\n  "))?;
        }
        Ok(())
    }
}

/// How many results came out each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TestTotals {
    pub passed: u32,
    pub warned: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl<'a> FromIterator<&'a TestResult> for TestTotals {
    fn from_iter<I: IntoIterator<Item = &'a TestResult>>(results: I) -> Self {
        let mut totals = Self::default();
        for result in results {
            match result.status {
                TestStatus::Passed => totals.passed += 1,
                TestStatus::Warned => totals.warned += 1,
                TestStatus::Failed => totals.failed += 1,
                TestStatus::Skipped => totals.skipped += 1,
            }
        }
        totals
    }
}

impl fmt::Display for TestTotals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, warned, failed, skipped } = self;
        write!(f, "{passed} passed, {failed} failed, {warned} warned, {skipped} skipped")
    }
}

/// The results of one server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct TestReport {
    /// The target's name.
    pub server: String,
    /// The transport used, if the server was reached.
    pub transport: Option<MCPTransportType>,
    /// The revision used, if the server was reached.
    pub protocol: Option<String>,
    /// For each revision that the server was offered, its answer in words.
    pub revisions: IndexMap<String, String>,
    /// Every check and case, in the order that they ran.
    pub results: Vec<TestResult>,
    /// Their count by status.
    pub totals: TestTotals,
    /// The count of the suites' cases alone.
    pub case_totals: TestTotals,
    /// Whether the run was ended early.
    pub cancelled: bool,
    /// How long it all took.
    pub duration_ms: f64,
}

impl TestReport {
    /// Whether the run came to its end and nothing failed.
    pub fn passed(&self) -> bool {
        self.totals.failed == 0 && !self.cancelled
    }

    /// Whether the suites have cases, and none of them ran.
    pub fn skipped_every_case(&self) -> bool {
        let TestTotals { passed, warned, failed, skipped } = self.case_totals;
        skipped > 0 && passed + warned + failed == 0
    }
}

/// The failures and the totals.
impl fmt::Display for TestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for result in self.results.iter().filter(|result| result.has_failed()) {
            writeln!(f, "{} ({}): {result}", result.title, result.id)?;
        }
        write!(f, "{}: {}", self.server, self.totals)
    }
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Masks secrets, and spells out whatever would steer a terminal or spoil an XML file.
pub(crate) fn presentable(text: &str, masker: &Masker) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in masker.mask(text).chars() {
        if is_unprintable(c) && !matches!(c, '\n' | '\t') {
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn one_line(text: &str, masker: &Masker) -> String {
    cut(presentable(text, masker).replace('\n', "\\n"), MAX_LINE_BYTES)
}

pub(crate) fn cut(mut text: String, limit: usize) -> String {
    let length = text.len();
    if length > limit {
        text.truncate(text.floor_char_boundary(limit));
        let _ = write!(text, "… ({length} bytes in all)");
    }
    text
}
