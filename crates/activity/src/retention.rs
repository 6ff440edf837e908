//! Deleting: what is too old, what is too much, and what the user clears.

use std::time::Duration;

use patchbay_storage::now_ms;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use serde::{Deserialize, Deserializer, Serialize, de};
use ts_rs::TS;

const DAY_MS: f64 = 86_400_000.0;
/// An idle writer deletes what has expired no more often than this.
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);
/// A file up to this size is searched so quickly that even a short command can do it.
const QUICK_SWEEP_BYTES: f64 = 16e6;

/// How much of the record is kept: `settings.activity` in `servers.json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Older calls are deleted.
    #[serde(deserialize_with = "positive")]
    pub max_days: f64,
    /// The oldest calls are deleted to keep the file under this many megabytes.
    #[serde(deserialize_with = "positive")]
    pub max_mb: f64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_days: 7.0, max_mb: 200.0 }
    }
}

fn positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    if number > 0.0 { Ok(number) } else { Err(de::Error::custom("it must be more than 0")) }
}

pub(crate) struct Pruned {
    pub(crate) has_deleted: bool,
    pub(crate) has_swept: bool,
    pub(crate) next_expiry: Option<Duration>,
}

impl Retention {
    /// `since_sweep` is `None` the first time that a process applies the limits.
    pub(crate) fn apply(self, connection: &Connection, since_sweep: Option<Duration>) -> rusqlite::Result<Pruned> {
        let cutoff = (now_ms() as f64 - self.max_days * DAY_MS) as i64;
        let max_bytes = self.max_mb.max(0.25) * 1e6;
        // The rest is room for the next batch and for SQLite's log.
        let wanted_bytes = 0.9 * max_bytes;
        let has_swept = is_sweep_due(connection, since_sweep)?;
        let mut has_expired = has_swept && sweep(connection, cutoff)?;
        let mut has_deleted = has_expired;
        let mut oldest;
        loop {
            oldest = connection
                .prepare_cached("SELECT id, ts FROM calls ORDER BY id LIMIT 1")?
                .query_row([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))
                .optional()?;
            let keep_from = match oldest {
                Some((_, ts)) if ts < cutoff => connection
                    .query_row("SELECT id FROM calls WHERE ts >= ? ORDER BY id LIMIT 1", [cutoff], |row| row.get(0))
                    .optional()?
                    .unwrap_or(i64::MAX),
                // Half a percent of the calls go in each round.
                Some((id, _)) if used_bytes(connection)? > wanted_bytes => id + 1 + (last_id(connection)? - id) / 200,
                _ => break,
            };
            delete(connection, "id < ?", keep_from)?;
            has_expired |= oldest.is_some_and(|(_, ts)| ts < cutoff);
            has_deleted = true;
        }
        if has_deleted && bytes(connection, "page_count")? > max_bytes {
            compact(connection)?;
        } else if has_expired {
            // Until a checkpoint, the overwritten pages are only in the log, and the file still has the text.
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE);")?;
        }
        let next_expiry =
            oldest.map(|(_, ts)| Duration::from_millis(ts.abs_diff(cutoff)).clamp(SWEEP_INTERVAL, 24 * SWEEP_INTERVAL));
        Ok(Pruned { has_deleted, has_swept, next_expiry })
    }
}

/// Calls expire from the start of the table, unless one that was recorded under a wrong clock stands in their way.
/// Finding the calls behind that one reads the whole file, which is too slow to do for every batch.
fn is_sweep_due(connection: &Connection, since_sweep: Option<Duration>) -> rusqlite::Result<bool> {
    if let Some(elapsed) = since_sweep {
        return Ok(elapsed >= SWEEP_INTERVAL);
    }
    let first: Option<i64> =
        connection.query_row("SELECT ts FROM calls ORDER BY id LIMIT 1", [], |row| row.get(0)).optional()?;
    Ok(first.is_some_and(|ts| ts > now_ms() as i64) || bytes(connection, "page_count")? <= QUICK_SWEEP_BYTES)
}

/// Deletes every call from before `cutoff`, wherever it stands. Returns whether there was one.
fn sweep(connection: &Connection, cutoff: i64) -> rusqlite::Result<bool> {
    let has_expired = connection.prepare("SELECT 1 FROM calls WHERE ts < ?")?.exists([cutoff])?;
    if has_expired {
        delete(connection, "ts < ?", cutoff)?;
    }
    Ok(has_expired)
}

pub(crate) fn clear(connection: &Connection, server: Option<&str>) -> rusqlite::Result<()> {
    delete(connection, "?1 IS NULL OR server = ?1", server)?;
    compact(connection)
}

/// Like [`clear`], but it writes nothing beside the file, so a kill in the middle can damage the record.
pub(crate) fn clear_in_place(connection: &Connection, server: &str) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY;")?;
    let cleared = clear(connection, Some(server));
    cleared.and(connection.execute_batch("PRAGMA journal_mode = WAL;"))
}

/// Keeps the ids up to `last_id` from being used again.
pub(crate) fn retire_ids(connection: &Connection, last_id: i64) -> rusqlite::Result<()> {
    connection.execute("UPDATE retired SET last_id = ?", [last_id])?;
    Ok(())
}

/// The highest id that has ever been used.
pub(crate) fn last_id(connection: &Connection) -> rusqlite::Result<i64> {
    let sql = "SELECT max(coalesce((SELECT max(id) FROM calls), 0), coalesce((SELECT last_id FROM retired), 0))";
    connection.prepare_cached(sql)?.query_row([], |row| row.get(0))
}

fn delete(connection: &Connection, condition: &str, value: impl rusqlite::ToSql) -> rusqlite::Result<()> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    retire_ids(&transaction, last_id(&transaction)?)?;
    transaction.execute(&format!("DELETE FROM calls WHERE {condition}"), [value])?;
    transaction.commit()
}

/// Gives deleted pages back to the system, which also takes their text out of the file.
fn compact(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
}

fn used_bytes(connection: &Connection) -> rusqlite::Result<f64> {
    Ok(bytes(connection, "page_count")? - bytes(connection, "freelist_count")?)
}

/// `pages` is the pragma that gives a number of pages.
fn bytes(connection: &Connection, pages: &str) -> rusqlite::Result<f64> {
    let value = |pragma| connection.pragma_query_value(None, pragma, |row| row.get::<_, f64>(0));
    Ok(value(pages)? * value("page_size")?)
}
