//! `patchbay bench`.

use std::convert::Infallible;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use patchbay_harness::{Load, LoadLimit, Measurement};
use patchbay_storage::Home;
use serde_json::{Map, Value};

use super::console::format_duration;
use super::target::{SavedServers, TargetArguments, seconds};
use super::{cancel_on_interrupt, json_object, verdict};
use crate::failure::{Failure, Outcome};
use crate::output::{BAD, BOLD, DIM, count, print, print_json};
use crate::waiting::Waiting;

const LONGEST_BAR: u64 = 40;

#[derive(Args)]
pub(crate) struct Bench {
    /// The tool to call. Every call is real, so choose one that changes nothing
    #[arg(long, value_name = "NAME")]
    tool: String,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = json_object)]
    args: Map<String, Value>,
    /// How many clients call at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    clients: usize,
    /// How long to go on
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    duration: Duration,
    /// Make this many calls in all, however long they take
    #[arg(long, value_name = "CALLS", conflicts_with = "duration", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    target: TargetArguments,
}

impl Bench {
    pub(crate) async fn run(self, home: Home, json: bool) -> Outcome {
        let mut plan = self.target.plan(&home)?;
        cancel_on_interrupt(&plan);
        let target = match &self.target.server {
            Some(name) => SavedServers::read(home, &mut plan).await?.target(name).await?,
            None => self.target.unsaved().map_err(Failure::Refused)?,
        };
        let limit = self.count.map_or(LoadLimit::Time(self.duration), LoadLimit::Calls);
        let load = Load { tool: self.tool, arguments: self.args, clients: self.clients, limit, begun: Arc::default() };
        let measured = Waiting::on("starting", async |waiting| {
            tokio::select! {
                measured = patchbay_harness::bench(target, &load, &plan) => measured,
                never = show_progress(&load, waiting) => match never {},
            }
        })
        .await;
        let measured = match measured {
            Err(_) if plan.cancel.is_cancelled() => return Err(Failure::Interrupted),
            measured => measured?,
        };
        let printed = if json { print_json(&measured) } else { print(render(&measured).trim_end()) };
        verdict(measured.errors == 0, &plan).and(printed)
    }
}

async fn show_progress(load: &Load, waiting: &Waiting) -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_millis(200)).await;
        let calls = load.begun.load(Ordering::Relaxed);
        if calls > 0 {
            waiting.show(&format!("{calls} calls"));
        }
    }
}

fn render(measured: &Measurement) -> String {
    let Measurement { server, tool, clients, calls, calls_per_second, errors, histogram, .. } = measured;
    let mut text = format!("{BOLD}{tool}{BOLD:#} of {server}, from {}\n", count(*clients, "client"));
    let mut row = |label: &str, value: String| text.push_str(&format!("  {DIM}{label:<9}{DIM:#} {value}\n"));
    let interrupted = if measured.cancelled { ", and then interrupted" } else { "" };
    let decimals = if *calls_per_second < 100.0 { 1 } else { 0 };
    row("start-up", format_duration(measured.startup_ms));
    row("calls", format!("{calls} in {}{interrupted}", format_duration(measured.duration_ms)));
    row("rate", format!("{BOLD}{calls_per_second:.decimals$} calls/s{BOLD:#}"));
    row("errors", errors.to_string());
    for (message, count) in &measured.error_messages {
        row("", format!("{BAD}{count} × {message}{BAD:#}"));
    }
    if let Some(latency) = measured.latency_ms {
        let [p50, p90, p99, max] = [latency.p50, latency.p90, latency.p99, latency.max].map(format_duration);
        row("latency", format!("p50 {p50}   p90 {p90}   p99 {p99}   max {max}\n"));
    }
    let most = histogram.iter().map(|bucket| bucket.calls).max().unwrap_or(1);
    for bucket in histogram {
        let bar = "█".repeat((bucket.calls * LONGEST_BAR).div_ceil(most) as usize);
        let _ = writeln!(text, "  ≤ {:>7} {bar} {DIM}{}{DIM:#}", format_duration(bucket.up_to_ms), bucket.calls);
    }
    text
}
