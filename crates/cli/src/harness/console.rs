//! Shows a test run on the terminal: each result on stdout as it comes, and a spinner with the current step on stderr.

use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use patchbay_connection::Direction;
use patchbay_harness::{Progress, TestReport, TestResult, TestStatus, TestTotals};

use crate::output::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, one_line};

const SPINNER_TICK: Duration = Duration::from_millis(100);
/// A step that is quicker than this is shown without its time.
const NOTABLE_MS: f64 = 100.0;

pub(super) struct Console {
    spinner: ProgressBar,
    shows_results: bool,
    shows_traffic: bool,
    /// The suite whose cases are being shown.
    suite: Mutex<Option<String>>,
}

impl Console {
    pub(super) fn new(shows_results: bool, shows_traffic: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        spinner.enable_steady_tick(SPINNER_TICK);
        Self { spinner, shows_results, shows_traffic, suite: Mutex::default() }
    }

    pub(super) fn heading(&self, server: &str) {
        self.show(&format!("{BOLD}{}{BOLD:#}\n", one_line(server)));
    }

    /// The totals of a server.
    pub(super) fn summary(&self, report: &TestReport) {
        let cancelled = if report.cancelled { ", and then interrupted" } else { "" };
        let style = match (report.passed(), report.skipped_every_case()) {
            (false, _) => BAD.bold(),
            (true, true) => WARN.bold(),
            (true, false) => GOOD.bold(),
        };
        self.show(&format!(
            "\n{style}{}{cancelled}{style:#} in {}\n",
            report.totals,
            format_duration(report.duration_ms)
        ));
        if report.skipped_every_case() {
            self.show(&format!("{WARN}No case ran: every case of the suites was skipped.{WARN:#}\n"));
        }
    }

    pub(super) fn grand_total(&self, reports: &[TestReport], totals: TestTotals) {
        let failed: Vec<_> =
            reports.iter().filter(|report| !report.passed()).map(|report| report.server.as_str()).collect();
        let took = format_duration(reports.iter().map(|report| report.duration_ms).sum());
        self.show(&format!("{BOLD}{} servers: {totals}{BOLD:#} in {took}\n", reports.len()));
        if !failed.is_empty() {
            self.show(&format!("{BAD}failing: {}{BAD:#}\n", failed.join(", ")));
        }
    }

    pub(super) fn show(&self, text: &str) {
        if self.shows_results {
            // If stdout has been closed, the run still goes on, for its exit status and its JUnit file.
            let _ = self.spinner.suspend(|| write!(anstream::stdout(), "{text}"));
        }
    }

    /// Takes the spinner away, before anything else is printed.
    pub(super) fn finish(&self) {
        self.spinner.finish_and_clear();
    }

    fn trace(&self, mark: char, line: &str) {
        let _ = self.spinner.suspend(|| writeln!(anstream::stderr(), "{DIM}{mark} {line}{DIM:#}"));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Progress for Console {
    fn began(&self, title: &str) {
        self.spinner.set_message(title.to_owned());
    }

    fn ended(&self, result: &TestResult) {
        // The id of a built-in check begins with its group. The group of a case is its suite.
        let is_built_in = result.id.starts_with(&format!("{}.", result.group));
        let suite = if is_built_in { None } else { Some(result.group.clone()) };
        if let Ok(mut shown_suite) = self.suite.lock()
            && *shown_suite != suite
        {
            if let Some(name) = &suite {
                self.show(&format!("  {BOLD}{name}{BOLD:#}\n"));
            }
            *shown_suite = suite;
        }
        let indent = if is_built_in { "  " } else { "    " };
        self.show(&render(result).lines().map(|line| format!("{indent}{line}\n")).collect::<String>());
    }

    fn wants_traffic(&self) -> bool {
        self.shows_traffic
    }

    fn frame(&self, direction: Direction, frame: &str) {
        self.trace(if direction == Direction::Sent { '→' } else { '←' }, frame);
    }

    fn output(&self, line: &str) {
        self.trace('|', line);
    }
}

fn render(result: &TestResult) -> String {
    let TestResult { id, title, message, .. } = result;
    let (word, style) = match result.status {
        TestStatus::Passed => ("pass", GOOD),
        TestStatus::Warned => ("warn", WARN.bold()),
        TestStatus::Failed => ("FAIL", BAD.bold()),
        TestStatus::Skipped => ("skip", DIM),
    };
    let is_problem = matches!(result.status, TestStatus::Warned | TestStatus::Failed);
    let aside = match message {
        _ if is_problem => format!(" [{id}]"),
        Some(message) => format!(": {message}"),
        None => String::new(),
    };
    let took = if result.duration_ms < NOTABLE_MS {
        String::new()
    } else {
        format!(" ({})", format_duration(result.duration_ms))
    };
    let mut text = format!("{style}{word}{style:#}  {title}{DIM}{aside}{took}{DIM:#}\n");
    if is_problem && let Some(message) = message {
        let _ = writeln!(text, "      {message}");
    }
    for line in &result.details {
        let _ = writeln!(text, "      {line}");
    }
    for (label, evidence) in result.evidence() {
        for (index, line) in evidence.lines().enumerate() {
            let style = match (label, line.chars().next()) {
                ("difference", Some('-')) => BAD,
                ("difference", Some('+')) => GOOD,
                _ => PLAIN,
            };
            let shown_label = if index == 0 { label } else { "" };
            let _ = writeln!(text, "      {DIM}{shown_label:<10}{DIM:#}  {style}{line}{style:#}");
        }
    }
    text
}

/// A duration to three figures, in the unit that suits it.
pub(super) fn format_duration(milliseconds: f64) -> String {
    // Each bound is where rounding would give a fourth figure, as 999.5 ms would be shown as 1000 ms.
    let (amount, unit) = match milliseconds {
        ..0.9995 => (milliseconds * 1000.0, "µs"),
        ..999.5 => (milliseconds, "ms"),
        _ => (milliseconds / 1000.0, "s"),
    };
    let decimals = match amount {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{amount:.decimals$} {unit}")
}
