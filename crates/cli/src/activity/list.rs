//! `patchbay activity` lists, follows, exports or clears the record of tool calls.

use futures_util::StreamExt;
use patchbay_activity::{CallOutcome, CallRecord, Entry, ExportFormat, Filter, Gap, Page, Query};
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, ExportRange, HubEvent, requests};
use patchbay_storage::{Home, now_ms};

use super::export::{export, format_named};
use crate::failure::{Failure, Outcome};
use crate::output::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::source::{lasting_hub, with_saved_servers};
use crate::table::Table;

/// The most entries that the hub gives in one page.
const PAGE_SIZE: usize = 1000;
/// How many calls a person is shown, unless `--limit` says otherwise.
const DEFAULT_LIMIT: usize = 50;

#[derive(clap::Args)]
pub struct Activity {
    /// Show this call in full
    #[arg(conflicts_with_all = ["follow", "limit", "client", "server", "tool", "outcome", "failed", "search", "export", "clear"])]
    id: Option<i64>,
    /// Go on printing new calls
    #[arg(short, long)]
    follow: bool,
    /// Print only the last N [default: 50, and all with --json or --export]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only this client's calls
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Only this server's calls
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Only this tool's calls
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only calls that ended so: ok, error, rejected, failed, refused, held, cancelled, or denied, which includes
    /// refused and held
    #[arg(long, value_parser = outcome_named)]
    outcome: Option<CallOutcome>,
    /// Only calls that failed in any way: all but the outcome ok
    #[arg(long, conflicts_with = "outcome")]
    failed: bool,
    /// Only calls with all these words in their names, arguments or result
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Print the calls as a file: jsonl, or csv for a spreadsheet
    #[arg(long, value_name = "FORMAT", value_parser = format_named, conflicts_with = "follow")]
    export: Option<ExportFormat>,
    /// Delete all recorded calls, or with --server that server's
    #[arg(long, conflicts_with_all = ["follow", "limit", "client", "tool", "outcome", "failed", "search", "export"])]
    clear: bool,
}

fn outcome_named(name: &str) -> Result<CallOutcome, String> {
    let names = CallOutcome::ALL.map(|outcome| outcome.to_string());
    let found = names.iter().position(|known| known == name).map(|index| CallOutcome::ALL[index]);
    found.ok_or_else(|| format!("it must be one of {}", names.join(", ")))
}

impl Activity {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        let Self { id, follow, limit, client, server, tool, outcome, failed, search, export: format, clear } = self;
        if let Some(id) = id {
            return with_saved_servers(home, async |api| super::show::print_call(api, id, json).await).await;
        }
        if clear {
            with_saved_servers(home, async |api| Ok(api.send(requests::ClearActivity { server }).await?)).await?;
            output::note("Cleared.");
            return Ok(());
        }
        let filter = Filter { client, server, tool, outcome, failed: Some(failed), text: search };
        let mut reader = Reader { filter, json, after: 0, has_printed: false, problem: None };
        if let Some(format) = format {
            let export_last = async |api: &Api| {
                let range = reader.range_of_last(api, limit).await?;
                export(api, &reader.filter, format, range).await
            };
            return with_saved_servers(home, export_last).await;
        }
        let limit = if json { limit } else { Some(limit.unwrap_or(DEFAULT_LIMIT)) };
        if !follow {
            with_saved_servers(home, async |api| reader.print_last(api, limit).await).await?;
            if !reader.has_printed && !json {
                output::note("No such calls are recorded.");
            }
            return Ok(());
        }
        let api = lasting_hub(&home).await?;
        let mut batches = api.events_unattended();
        // The first batch shows that the hub is sending events, so that no call falls between reading and following.
        batches.next().await;
        reader.print_last(&api, limit).await?;
        while let Some(batch) = batches.next().await {
            if batch.iter().any(|event| matches!(event, HubEvent::Activity | HubEvent::Lagged)) {
                reader.print_until(&api, None).await?;
            }
        }
        Err(Failure::hub_has_quit())
    }
}

/// Goes through the record from old to new, a page at a time.
struct Reader {
    filter: Filter,
    json: bool,
    /// The id up to which the record has been dealt with.
    after: i64,
    has_printed: bool,
    /// Why calls are not being recorded, as the user was last told.
    problem: Option<Diagnosis>,
}

impl Reader {
    async fn page(&self, api: &Api, query: Query) -> Outcome<Page> {
        Ok(api.send(requests::ListActivity { query: Query { filter: self.filter.clone(), ..query } }).await?)
    }

    /// Prints the last `limit` calls, or all.
    async fn print_last(&mut self, api: &Api, limit: Option<usize>) -> Outcome {
        let ExportRange { after, before } = self.range_of_last(api, limit).await?;
        self.after = after;
        self.print_until(api, Some(before)).await
    }

    /// The ids between which the last `limit` calls lie, or all.
    async fn range_of_last(&self, api: &Api, limit: Option<usize>) -> Outcome<ExportRange> {
        // This pages backwards to find the oldest call. Even with no limit, one page tells the newest id.
        let mut calls_left = limit.unwrap_or(0);
        let mut oldest_id = None;
        let mut newest_id = None;
        while newest_id.is_none() || calls_left > 0 {
            let query = Query { before: oldest_id, limit: calls_left.min(PAGE_SIZE), ..Query::default() };
            let page = self.page(api, query).await?;
            newest_id.get_or_insert(page.last_id);
            calls_left -= page.entries.iter().filter(|entry| matches!(entry, Entry::Call(_))).count();
            oldest_id = page.entries.last().map(Entry::id).or(oldest_id);
            if !page.more {
                break;
            }
        }
        let newest_id = newest_id.unwrap_or(0);
        let after = if limit.is_some() { oldest_id.map_or(newest_id, |oldest| oldest - 1) } else { 0 };
        Ok(ExportRange { after, before: newest_id + 1 })
    }

    /// Prints what has not been printed yet, up to the id `before` or else to the end.
    async fn print_until(&mut self, api: &Api, before: Option<i64>) -> Outcome {
        loop {
            let query = Query {
                after: Some(self.after),
                before,
                limit: PAGE_SIZE,
                oldest_first: true,
                bodies: self.json,
                ..Query::default()
            };
            let Page { entries, more, last_id, problem, .. } = self.page(api, query).await?;
            self.print(&entries)?;
            if problem != self.problem
                && let Some(new) = &problem
            {
                output::warning(format_args!("calls are not being recorded: {new}"));
            }
            self.problem = problem;
            if !more {
                self.after = before.map_or(last_id, |before| before - 1);
                return Ok(());
            }
            self.after = entries.last().map_or(last_id, Entry::id);
        }
    }

    fn print(&mut self, entries: &[Entry]) -> Outcome {
        // A gap interrupts the table, so each run of calls gets a table of its own.
        for run in entries.chunk_by(|one, next| matches!((one, next), (Entry::Call(_), Entry::Call(_)))) {
            let headings = ["ID", "WHEN", "CLIENT", "SERVER", "TOOL", "OUTCOME", "TOOK", "ARGUMENTS"];
            let mut table = Table::new(if self.has_printed { &[] } else { &headings });
            for entry in run {
                match entry {
                    Entry::Gap(gap) => warn_of_gap(gap),
                    Entry::Call(call) if self.json => output::print_json(&call.to_json())?,
                    Entry::Call(call) => add_row(&mut table, call),
                }
            }
            if !self.json && matches!(run, [Entry::Call(_), ..]) {
                table.print()?;
                self.has_printed = true;
            }
        }
        Ok(())
    }
}

pub(super) fn warn_of_gap(Gap { calls, reason, .. }: &Gap) {
    let calls = calls.map_or("some calls".to_owned(), |calls| output::count(calls as usize, "call"));
    output::warning(format_args!("{calls} missing here: {reason}"));
}

fn add_row(table: &mut Table, call: &CallRecord) {
    let style = match call.outcome {
        CallOutcome::Ok => GOOD,
        CallOutcome::Error | CallOutcome::Rejected | CallOutcome::Failed => BAD,
        CallOutcome::Refused | CallOutcome::Held | CallOutcome::Denied | CallOutcome::Cancelled => WARN,
    };
    let when = match (now_ms() as i64 - call.ts) / 1000 {
        seconds @ ..60 => format!("{} s ago", seconds.max(0)),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..86_400 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} d ago", seconds / 86_400),
    };
    table.row([
        (PLAIN, &call.id.to_string()),
        (DIM, &when),
        (PLAIN, &call.client),
        (PLAIN, &call.server),
        (BOLD, &call.tool),
        (style, &call.outcome.to_string()),
        (PLAIN, &format!("{:.1} ms", call.duration_ms)),
        (DIM, call.arguments.as_deref().unwrap_or("(not recorded)")),
    ]);
}
