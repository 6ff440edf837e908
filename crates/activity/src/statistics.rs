//! Counts a server's calls and errors and works out its latency from the record, for the window's charts.

use patchbay_diagnosis::Diagnosis;
use patchbay_manager::CallOutcome;
use patchbay_storage::now_ms;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Activity;
use crate::entry::{mark, outcome_from_stored};

/// How many equal steps a span of time is split into. Each is one bar of a chart.
const STEPS: i64 = 30;
/// Ten years.
const MAX_SPAN_MS: i64 = 3650 * 86_400_000;

/// A stretch of time up to now, whole and in equal steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Statistics {
    /// When the first step starts, as Unix time in milliseconds.
    pub from_ms: i64,
    pub step_ms: i64,
    /// Each step, oldest first.
    pub steps: Vec<Figures>,
    /// All steps together.
    pub total: Figures,
}

/// The calls that ended in some stretch of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Figures {
    pub calls: usize,
    /// How many calls came to an error, were rejected or failed.
    pub errors: usize,
    /// The median duration of the calls that the server answered.
    pub p50_ms: Option<f64>,
    /// The 95th percentile of the same.
    pub p95_ms: Option<f64>,
}

#[derive(Clone, Default)]
struct Tally {
    calls: usize,
    errors: usize,
    durations_us: Vec<u32>,
}

impl Tally {
    fn add(&mut self, outcome: CallOutcome, duration_us: u32) {
        use CallOutcome::{Error, Failed, Ok, Rejected};
        self.calls += 1;
        self.errors += usize::from(matches!(outcome, Error | Rejected | Failed));
        if matches!(outcome, Ok | Error | Rejected) {
            self.durations_us.push(duration_us);
        }
    }

    fn figures(self) -> Figures {
        let Self { calls, errors, mut durations_us } = self;
        let mut percentile = |percent: usize| {
            let rank = (durations_us.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(f64::from(*durations_us.select_nth_unstable(rank).1) / 1000.0)
        };
        Figures { calls, errors, p50_ms: percentile(50), p95_ms: percentile(95) }
    }
}

impl Activity {
    /// A server's figures for the last `span_ms`.
    pub fn statistics(&self, server: &str, span_ms: i64) -> Result<Statistics, Diagnosis> {
        let step_ms = span_ms.clamp(STEPS, MAX_SPAN_MS) / STEPS;
        // Steps begin at multiples of their length, so that the bars stay put from one look to the next.
        let from_ms = (now_ms() as i64 / step_ms + 1 - STEPS) * step_ms;
        let (mut steps, total) = self.read(|connection| {
            let mut steps = vec![Tally::default(); STEPS as usize];
            let mut total = Tally::default();
            let sql =
                "SELECT ts, outcome, duration_us, marks FROM calls WHERE server = ? AND ts >= ? AND marks & ? = 0";
            let mut statement = connection.prepare(sql)?;
            let mut rows = statement.query((server, from_ms, mark::BUILT_IN))?;
            while let Some(row) = rows.next()? {
                let Some(outcome) = outcome_from_stored(row.get(1)?, row.get(3)?) else { continue };
                let step = ((row.get::<_, i64>(0)? - from_ms) / step_ms).min(STEPS - 1);
                let duration_us = u32::try_from(row.get::<_, i64>(2)?).unwrap_or(u32::MAX);
                steps[step as usize].add(outcome, duration_us);
                total.add(outcome, duration_us);
            }
            Ok((steps, total))
        })?;
        // If there is no database file yet, `read` has given no steps.
        steps.resize(STEPS as usize, Tally::default());
        let steps = steps.into_iter().map(Tally::figures).collect();
        Ok(Statistics { from_ms, step_ms, steps, total: Tally::figures(total) })
    }
}
