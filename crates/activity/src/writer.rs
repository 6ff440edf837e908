//! The one thread that writes.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use patchbay_config::ServerId;
use patchbay_diagnosis::Diagnosis;
use patchbay_manager::Origin;
use patchbay_secrets::Masker;
use patchbay_storage::now_ms;
use rusqlite::{Connection, Statement, TransactionBehavior, params};

use crate::database::DatabaseError;
use crate::entry::{GAP, mark, stored_outcome};
use crate::masking::mask_call;
use crate::queue::{BATCH_BYTES, Command, MAX_TOOL_BYTES, Message, QueueState, QueuedCall};
use crate::{MAX_BODY, retention};

/// How long calls gather before they are written. It is all that a kill can lose.
const BATCH_DELAY: Duration = Duration::from_millis(200);
/// The file is closed after this long with nothing to write, which frees SQLite's memory and empties its log.
const CLOSE_AFTER: Duration = Duration::from_secs(5);
const OVERFLOW: &str = "calls came faster than they could be written";

/// A gap that is not in the file yet. `calls` is 0 if their number is unknown.
struct OwedGap {
    calls: i64,
    reason: String,
}

pub(crate) struct Writer {
    shared: Arc<QueueState>,
    connection: Option<Connection>,
    owed_gaps: Vec<OwedGap>,
    /// Outlives a damaged file, so that whoever follows the record never sees an id again.
    last_id: i64,
    /// When the oldest call is due to be deleted, counted from the last write.
    next_expiry: Option<Duration>,
    /// When all calls were last searched for expired ones.
    last_sweep: Option<Instant>,
}

impl Writer {
    pub(crate) fn new(shared: Arc<QueueState>) -> Self {
        Self { shared, connection: None, owed_gaps: Vec::new(), last_id: 0, next_expiry: None, last_sweep: None }
    }

    pub(crate) fn run(mut self, messages: Receiver<Message>) {
        while let Some(first) = self.wait(&messages) {
            // The thread parks and does not wait on the channel, so that the calls which come meanwhile wake nobody.
            if matches!(first, Message::Call(_)) && self.shared.queued_bytes.load(Ordering::Relaxed) < BATCH_BYTES {
                std::thread::park_timeout(BATCH_DELAY);
            }
            let mut calls = Vec::new();
            let mut weight = 0;
            let mut command = None;
            for message in std::iter::once(first).chain(messages.try_iter()) {
                match message {
                    Message::Call(call) => {
                        weight += call.weight();
                        calls.push(call);
                    }
                    Message::Command(asked, reply) => command = Some((asked, reply)),
                }
                if command.is_some() || weight >= 4 * BATCH_BYTES {
                    break;
                }
            }
            // Dropped calls came after all queued ones, so their gap waits until the queue is empty.
            let is_drained = self.shared.queued_bytes.load(Ordering::Relaxed) == weight;
            let dropped = if is_drained { self.shared.dropped.swap(0, Ordering::Relaxed) } else { 0 };
            let written = self.write(&calls, dropped);
            drop(calls);
            self.shared.queued_bytes.fetch_sub(weight, Ordering::Relaxed);
            if let Some((command, reply)) = command {
                let _ = reply.send(self.carry_out(command, written));
            }
        }
    }

    /// Sleeps until there is a message, and wakes otherwise only to close the file or to delete what has expired.
    fn wait(&mut self, messages: &Receiver<Message>) -> Option<Message> {
        loop {
            let timeout = if self.connection.is_some() { Some(CLOSE_AFTER) } else { self.next_expiry };
            let Some(timeout) = timeout else {
                return messages.recv().ok();
            };
            match messages.recv_timeout(timeout) {
                Ok(message) => return Some(message),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) if self.connection.is_some() => self.connection = None,
                Err(RecvTimeoutError::Timeout) => {
                    let _ = self.write(&[], 0);
                }
            }
        }
    }

    fn carry_out(&mut self, command: Command, written: Result<(), Diagnosis>) -> Result<(), Diagnosis> {
        match command {
            Command::Flush => written,
            Command::Close => {
                self.connection = None;
                written
            }
            Command::ReplaceDamagedFile => self.replace_damaged_file().and_then(|()| self.write(&[], 0)),
            Command::Clear(server) => self.clear(server.as_deref()),
        }
    }

    fn clear(&mut self, server: Option<&str>) -> Result<(), Diagnosis> {
        let shared = self.shared.clone();
        if shared.database.exists() {
            let mut cleared = self.connect().and_then(|file| Ok(retention::clear(file, server)?));
            if cleared.as_ref().is_err_and(DatabaseError::may_be_lack_of_room) {
                cleared = self.clear_on_full_disk(server);
            }
            cleared.map_err(|failure| shared.database.diagnose("write", failure))?;
        }
        if server.is_none() {
            self.owed_gaps.clear();
            let _ = std::fs::remove_file(shared.database.damaged());
        }
        (shared.on_change)();
        Ok(())
    }

    /// SQLite logs each page that it changes, so deleting calls in the usual way takes as much room as they do.
    fn clear_on_full_disk(&mut self, server: Option<&str>) -> Result<(), DatabaseError> {
        self.connection = None;
        let database = &self.shared.database;
        let connection = database.open_alone()?;
        if let Some(server) = server {
            return Ok(retention::clear_in_place(&connection, server)?);
        }
        self.last_id = self.last_id.max(retention::last_id(&connection)?);
        drop(connection);
        database.remove()?;
        // The calls are gone even if a new file has no room. The ids that it hands out may then be old ones.
        let renewed = database.open_alone().and_then(|file| Ok(retention::retire_ids(&file, self.last_id)?));
        if renewed.is_err() {
            let _ = database.remove();
        }
        Ok(())
    }

    /// Writes `calls`, then a gap for those `dropped` after them. What cannot be written is owed as a gap.
    fn write(&mut self, calls: &[QueuedCall], dropped: i64) -> Result<(), Diagnosis> {
        self.next_expiry = None;
        let has_news = !calls.is_empty() || dropped > 0 || !self.owed_gaps.is_empty();
        if !has_news && !self.shared.database.exists() {
            return Ok(());
        }
        let last_id = self.last_id;
        let mut committed = self.commit(calls, dropped);
        if committed.as_ref().is_err_and(DatabaseError::is_damage) {
            committed =
                self.replace_damaged_file().map_err(DatabaseError::from).and_then(|()| self.commit(calls, dropped));
        }
        let is_committed = committed.is_ok();
        let has_deleted = committed.and_then(|()| self.prune()).map_err(|failure| self.recover(failure));
        if !is_committed && let Err(cause) = &has_deleted {
            let lost: i64 = calls.iter().map(|call| 1 + call.dropped_before).sum();
            self.owe_gap(lost + dropped, &cause.message);
        }
        let is_new_problem = self.set_problem(has_deleted.as_ref().err());
        if self.last_id != last_id || is_new_problem || matches!(has_deleted, Ok(true)) {
            (self.shared.on_change)();
        }
        has_deleted?;
        Ok(())
    }

    /// Closes the file after a failure, and says what went wrong.
    fn recover(&mut self, failure: DatabaseError) -> Diagnosis {
        self.connection = None;
        if failure.is_damage() {
            // If this fails too, it is tried again with the next batch.
            let _ = self.replace_damaged_file();
        }
        self.shared.database.diagnose("write", failure)
    }

    /// Returns whether the problem differs from that of the last batch.
    fn set_problem(&self, problem: Option<&Diagnosis>) -> bool {
        let before = std::mem::replace(&mut *self.shared.problem.lock(), problem.cloned());
        let has_changed = before.as_ref() != problem;
        if has_changed && let Some(problem) = problem {
            tracing::warn!(code = %problem.code, "calls are not being recorded: {}", problem.message);
        }
        has_changed
    }

    fn owe_gap(&mut self, calls: i64, reason: &str) {
        if let Some(last) = self.owed_gaps.last_mut()
            && last.calls > 0
        {
            last.calls += calls;
        } else if calls > 0 {
            self.owed_gaps.push(OwedGap { calls, reason: reason.to_owned() });
        }
    }

    fn replace_damaged_file(&mut self) -> Result<(), Diagnosis> {
        self.connection = None;
        let database = &self.shared.database;
        database.set_aside()?;
        let reason =
            format!("the file of recorded calls was damaged, and was moved to {}", database.damaged().display());
        tracing::warn!("{reason}");
        self.owed_gaps.retain(|gap| gap.calls > 0);
        self.owed_gaps.insert(0, OwedGap { calls: 0, reason });
        Ok(())
    }

    fn connect(&mut self) -> Result<&mut Connection, DatabaseError> {
        // Writing on into a file that the user has deleted would lose every call unnoticed.
        let connection = match self.connection.take() {
            Some(connection) if self.shared.database.exists() => connection,
            stale => {
                drop(stale);
                self.shared.database.open()?
            }
        };
        Ok(self.connection.insert(connection))
    }

    fn commit(&mut self, calls: &[QueuedCall], dropped: i64) -> Result<(), DatabaseError> {
        self.connect()?;
        if calls.is_empty() && dropped == 0 && self.owed_gaps.is_empty() {
            return Ok(());
        }
        let Self { connection: Some(connection), owed_gaps, last_id, shared, .. } = self else { return Ok(()) };
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut statement = transaction.prepare_cached("INSERT INTO calls VALUES (?,?,?,?,?,?,?,?,?,?,?,?)")?;
        let mut rows = Rows { insert: &mut statement, id: retention::last_id(&transaction)?.max(*last_id) };
        for OwedGap { calls, reason } in &*owed_gaps {
            rows.gap(*calls, reason)?;
        }
        for call in calls {
            if call.dropped_before > 0 {
                rows.gap(call.dropped_before, OVERFLOW)?;
            }
            rows.call(call, &shared.masker)?;
        }
        if dropped > 0 {
            rows.gap(dropped, OVERFLOW)?;
        }
        let id = rows.id;
        drop(statement);
        transaction.commit()?;
        *last_id = id;
        owed_gaps.clear();
        Ok(())
    }

    /// Returns whether anything was deleted.
    fn prune(&mut self) -> Result<bool, DatabaseError> {
        let Some(retention) = *self.shared.retention.lock() else { return Ok(false) };
        let since_sweep = self.last_sweep.map(|time| time.elapsed());
        let pruned = retention.apply(self.connect()?, since_sweep)?;
        if pruned.has_swept || since_sweep.is_none() {
            self.last_sweep = Some(Instant::now());
        }
        self.next_expiry = pruned.next_expiry;
        Ok(pruned.has_deleted)
    }
}

struct Rows<'a, 'connection> {
    insert: &'a mut Statement<'connection>,
    id: i64,
}

impl Rows<'_, '_> {
    fn gap(&mut self, calls: i64, reason: &str) -> rusqlite::Result<()> {
        self.id += 1;
        self.insert.execute(params![
            self.id,
            now_ms() as i64,
            GAP,
            0,
            0,
            0,
            calls,
            "",
            "",
            "",
            None::<&str>,
            reason
        ])?;
        Ok(())
    }

    fn call(&mut self, call: &QueuedCall, masker: &Masker) -> rusqlite::Result<()> {
        let [tool, arguments, result] = call.texts();
        let arguments_cut = arguments.len() > MAX_BODY;
        let result_cut = result.len() > MAX_BODY;
        let [arguments, result] = mask_call(masker, arguments, result);
        let (outcome, outcome_mark) = stored_outcome(call.outcome);
        let marks = [
            (true, outcome_mark),
            (call.origin.is_user(), mark::BY_USER),
            (call.server.is_none(), mark::BUILT_IN),
            (arguments_cut, mark::ARGUMENTS_CUT),
            (matches!(arguments, Cow::Owned(_)), mark::ARGUMENTS_MASKED),
            (result_cut, mark::RESULT_CUT),
        ];
        let client = match &call.origin {
            Origin::Window => "window",
            Origin::CommandLine => "cli",
            Origin::Client(name) => name,
        };
        self.id += 1;
        self.insert.execute(params![
            self.id,
            call.ts,
            outcome,
            marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| mark).sum::<u8>(),
            call.duration_us,
            call.arguments_size as i64,
            call.result_size as i64,
            client,
            call.server.as_ref().map_or("patchbay", ServerId::as_str),
            &*masker.mask_start(tool, MAX_TOOL_BYTES),
            Some(&*arguments).filter(|body| !body.is_empty()),
            Some(&*result).filter(|body| !body.is_empty()),
        ])?;
        Ok(())
    }
}
