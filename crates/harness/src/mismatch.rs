//! What was expected beside what came, for a failed result.

use patchbay_secrets::Masker;
use patchbay_storage::Difference;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::report::{MAX_TEXT_BYTES, cut, one_line, presentable};

/// Each mismatch may repeat much of the reply, so a result has only this many.
pub(crate) const MAX_MISMATCHES: usize = 20;
/// How much of each text a difference covers. Comparing takes some fifty bytes for each line, however short.
const MAX_COMPARED_BYTES: usize = 1 << 20;
/// Texts of up to this many lines are easily compared by eye.
const MAX_LINES_WITHOUT_DIFFERENCE: usize = 5;

/// A text that is not as expected. Secrets are masked, and a long text is cut short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Mismatch {
    /// What was compared, such as a path in the reply or a tool's name.
    pub subject: String,
    pub expected: String,
    pub actual: String,
    /// Whether the two should be equal. Otherwise `expected` only describes the text, as a pattern does.
    pub must_equal: bool,
    /// For long texts, the lines that differ: `-` before an expected one, and `+` before an actual one.
    pub changed_lines: Option<String>,
}

impl Mismatch {
    /// For an expectation that only describes the text, such as a pattern.
    pub(crate) fn described(subject: &str, expected: &str, actual: &str, masker: &Masker) -> Self {
        Self {
            subject: one_line(subject, masker),
            expected: cut(presentable(expected, masker), MAX_TEXT_BYTES),
            actual: cut(presentable(actual, masker), MAX_TEXT_BYTES),
            must_equal: false,
            changed_lines: None,
        }
    }

    /// For two texts that should be equal.
    pub(crate) fn between(subject: &str, expected: &str, actual: &str, masker: &Masker) -> Self {
        let mut mismatch = Self { must_equal: true, ..Self::described(subject, expected, actual, masker) };
        let is_long = |text: &str| text.lines().nth(MAX_LINES_WITHOUT_DIFFERENCE).is_some();
        if is_long(expected) || is_long(actual) {
            let unified = difference(expected, actual, masker);
            let lines: Vec<_> = unified.lines().skip(1).map(without_hunk_header).collect();
            if !lines.is_empty() {
                mismatch.changed_lines = Some(cut(presentable(&lines.join("\n"), masker), MAX_TEXT_BYTES));
            }
        }
        mismatch
    }

    /// The labelled pieces that a report in plain text shows.
    pub(crate) fn evidence(&self) -> Vec<(&'static str, String)> {
        // Without quotes, texts that differ only in spaces or line breaks would look alike.
        let look_alike = self.expected.split_whitespace().eq(self.actual.split_whitespace());
        let shown = |text: &str| if look_alike || text.is_empty() { json!(text).to_string() } else { text.to_owned() };
        match &self.changed_lines {
            Some(lines) => vec![("difference", format!("- expected\n+ actual\n\n{lines}"))],
            None => vec![("expected", shown(&self.expected)), ("actual", shown(&self.actual))],
        }
    }
}

fn without_hunk_header(line: &str) -> &str {
    if line.starts_with("@@") { " …" } else { line }
}

/// A unified diff of two texts. Secrets are masked first, since the diff would split one that spans lines.
pub(crate) fn difference(expected: &str, actual: &str, masker: &Masker) -> String {
    let expected = cut(masker.mask(expected).into_owned(), MAX_COMPARED_BYTES) + "\n";
    let actual = cut(masker.mask(actual).into_owned(), MAX_COMPARED_BYTES) + "\n";
    Difference::between(&expected, &actual).unified().trim_end_matches('\n').to_owned()
}
