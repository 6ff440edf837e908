//! Reads the record of calls: a filtered page of entries, one call, or the names to filter by.

use std::collections::{BTreeSet, HashMap};

use patchbay_config::ServerId;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::CallOutcome;
use rusqlite::{OptionalExtension, Row, named_params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Activity;
use crate::entry::{CallRecord, Entry, GAP, outcome_from_stored, stored_outcome};
use crate::search::{Search, SearchedCall};

const MAX_PAGE_ENTRIES: usize = 1000;
const MAX_PAGE_BYTES: usize = 4 << 20;
/// How much of a call's arguments a page gives when it is asked for no bodies.
const PREVIEW_CHARS: usize = 200;
const MAX_SEARCH_BYTES: usize = 1000;
/// The most tools that are offered to filter by.
const MAX_FACET_TOOLS: usize = 2000;

/// Which calls are wanted. A gap, which stands for calls that were not recorded, matches any filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(rename = "ActivityFilter", optional_fields)]
pub struct Filter {
    pub client: Option<String>,
    /// The server's name in a request, and its id once the hub passes it here.
    pub server: Option<String>,
    pub tool: Option<String>,
    /// `denied` stands for every call that was not let through, and so for `refused` and `held` too.
    pub outcome: Option<CallOutcome>,
    /// If true, only the calls whose outcome is not `ok`.
    pub failed: Option<bool>,
    /// Words that must all be in the names, the arguments or the result. Case and accents do not count.
    pub text: Option<String>,
}

/// One stretch of the record.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Query {
    pub filter: Filter,
    /// Only entries with a lower id.
    pub before: Option<i64>,
    /// Only entries with a higher id.
    pub after: Option<i64>,
    /// The most entries to give. No page has more than 1,000.
    pub limit: usize,
    /// Whether to start at the old end.
    pub oldest_first: bool,
    /// Whether to give arguments and results. Otherwise there is only the start of the arguments.
    pub bodies: bool,
}

/// What a [`Query`] found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[ts(rename = "ActivityPage")]
pub struct Page {
    /// The entries, in the order that was asked for.
    pub entries: Vec<Entry>,
    /// Whether more match beyond the last.
    pub more: bool,
    /// The lowest id in the record, matching or not; 0 if it is empty.
    pub first_id: i64,
    /// The highest id in the record.
    pub last_id: i64,
    /// Why calls are not being recorded now.
    pub problem: Option<Diagnosis>,
}

/// The names that occur in the record, to filter by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Facets {
    pub clients: BTreeSet<String>,
    pub servers: BTreeSet<String>,
    pub tools: BTreeSet<String>,
}

impl Activity {
    /// The entries that match. A search goes by `server_names`, since the record has only the servers' ids.
    pub fn page(&self, query: &Query, server_names: &HashMap<ServerId, String>) -> Result<Page, Diagnosis> {
        let Query { filter, before, after, limit, oldest_first, bodies } = query;
        let text = filter.text.as_deref().unwrap_or_default();
        if text.len() > MAX_SEARCH_BYTES {
            return Err(Diagnosis::new(
                Code::TooLarge,
                format!("the text to search for is over {MAX_SEARCH_BYTES} bytes"),
            ));
        }
        let search = Search::of(text);
        let outcome = filter.outcome.map(stored_outcome);
        let bodies = if *bodies {
            "arguments, result".to_owned()
        } else {
            format!("substr(arguments, 1, {PREVIEW_CHARS}), CASE outcome WHEN {GAP} THEN result END")
        };
        let searched_bodies = if search.is_some() { ", arguments, result" } else { "" };
        let sql = format!(
            "SELECT id, ts, outcome, marks, duration_us, arguments_size, result_size, client, server, tool,
                {bodies} {searched_bodies}
            FROM calls WHERE id > :after AND id < :before AND (outcome = {GAP} OR (
                (:client IS NULL OR client = :client) AND (:server IS NULL OR server = :server)
                AND (:tool IS NULL OR tool = :tool) AND (:other_than IS NULL OR outcome != :other_than)
                AND (:outcome IS NULL OR (outcome = :outcome AND (marks & :outcome_mark) = :outcome_mark))))
            ORDER BY id {}",
            if *oldest_first { "ASC" } else { "DESC" }
        );
        let page = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            let ends = "SELECT coalesce((SELECT min(id) FROM calls), 0), coalesce((SELECT max(id) FROM calls), 0)";
            let (first_id, last_id) = snapshot.query_row(ends, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let mut statement = snapshot.prepare(&sql)?;
            let mut rows = statement.query(named_params! {
                ":after": after.unwrap_or(0),
                ":before": before.unwrap_or(i64::MAX),
                ":client": filter.client,
                ":server": filter.server,
                ":tool": filter.tool,
                ":outcome": outcome.map(|(number, _)| number),
                ":outcome_mark": outcome.map(|(_, mark)| mark),
                ":other_than": filter.failed.filter(|is_on| *is_on).map(|_| stored_outcome(CallOutcome::Ok).0),
            })?;
            let mut page = Page { first_id, last_id, ..Page::default() };
            let mut bytes = 0;
            while let Some(row) = rows.next()? {
                if let Some(search) = &search
                    && !is_found(row, search, server_names)?
                {
                    continue;
                }
                page.more = page.entries.len() >= MAX_PAGE_ENTRIES.min(*limit) || bytes > MAX_PAGE_BYTES;
                if page.more {
                    break;
                }
                let entry = Entry::from_row(row)?;
                if let Entry::Call(call) = &entry {
                    bytes += call.arguments.iter().chain(&call.result).map(String::len).sum::<usize>();
                }
                page.entries.push(entry);
            }
            Ok(page)
        })?;
        Ok(Page { problem: self.0.shared.problem.lock().clone(), ..page })
    }

    /// One call, with its bodies.
    pub fn call(&self, id: i64) -> Result<CallRecord, Diagnosis> {
        match self.read(|file| file.query_row("SELECT * FROM calls WHERE id = ?", [id], Entry::from_row).optional())? {
            Some(Entry::Call(call)) => Ok(call),
            _ => Err(Diagnosis::new(Code::NotFound, format!("there is no recorded call {id}"))
                .hint("`patchbay activity` lists them")
                .window_hint("It may have been cleared, or deleted for its age.")),
        }
    }

    /// The clients, server ids and tools in the record. The tools are those of `server`, if one is given.
    pub fn facets(&self, server: Option<&str>) -> Result<Facets, Diagnosis> {
        self.read(|connection| {
            let mut statement = connection.prepare(&format!(
                "SELECT DISTINCT client, server, tool FROM calls WHERE outcome != {GAP} ORDER BY id DESC"
            ))?;
            let mut rows = statement.query([])?;
            let mut facets = Facets::default();
            while let Some(row) = rows.next()? {
                let its_server: String = row.get(1)?;
                if server.is_none_or(|server| server == its_server) && facets.tools.len() < MAX_FACET_TOOLS {
                    facets.tools.insert(row.get(2)?);
                }
                facets.clients.insert(row.get(0)?);
                facets.servers.insert(its_server);
            }
            Ok(facets)
        })
    }
}

/// Whether a row of a page's query matches a search. Its last two columns are the whole arguments and result.
fn is_found(row: &Row<'_>, search: &Search, server_names: &HashMap<ServerId, String>) -> rusqlite::Result<bool> {
    let Some(outcome) = outcome_from_stored(row.get(2)?, row.get(3)?) else { return Ok(true) };
    let text = |column: usize| row.get::<_, Option<String>>(column).map(Option::unwrap_or_default);
    let server_id = text(8)?;
    let server = server_names.get(&ServerId::from(server_id.as_str())).unwrap_or(&server_id);
    Ok(search.matches(&SearchedCall {
        client: &text(7)?,
        server,
        tool: &text(9)?,
        outcome,
        arguments: &text(12)?,
        result: &text(13)?,
    }))
}
