//! Defines the events that a hub sends to the window and the command line, and gathers them into batches.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use patchbay_harness::TestResult;
use patchbay_manager::{Attendance, CallSummary, Event, ToolCompleted};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::{RecvError, TryRecvError};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::hub::{Attachment, Hub};

/// Events travel in batches, so that a busy hub costs its window a few messages a second and not thousands.
const BATCH_INTERVAL: Duration = Duration::from_millis(20);
/// More finished calls than this in one batch are more than a person can watch. The newest are kept.
const MAX_COMPLETIONS: usize = 50;
/// The most log lines and notifications in one batch for a person. The newest are kept.
const MAX_LINES: usize = 1000;
/// A batch of this many events means that the hub is busy.
const BUSY_BATCH_SIZE: usize = 8;
/// When a person watches a busy hub, a batch takes this many intervals. The desktop app's channel to its page has no
/// limit, so frequent batches would pile up there if the page fell behind.
const INTERVALS_WHEN_BUSY: usize = 12;

/// Something that happened in a hub.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum HubEvent {
    /// The hub has been reached or lost. Once it is reached, anything may have changed.
    Hub { connected: bool },
    /// A call that was given this id has made progress.
    Progress { call_id: String, progress: f64, total: Option<f64>, message: Option<String> },
    /// The subscription that `hold_subscription` asked for under this id has begun.
    Subscribed { subscription_id: String },
    /// A test run has begun a step, or has the result of one.
    TestProgress { run_id: String, step: Option<String>, result: Option<Box<TestResult>> },
    /// The work on a server's installs that was given this id has begun a step.
    InstallProgress { job_id: String, step: String },
    /// A tool call has finished.
    ToolCompleted { event: ToolCompleted },
    /// A tool call has ended in any way: it may also have been refused, held, denied or cancelled.
    CallEnded { call: CallSummary },
    /// `patchbay_ping` has been called, which asks the app to show its dashboard.
    Pinged,
    /// The saved list has been read again.
    ConfigChanged,
    /// A secret has been set or deleted.
    SecretsChanged,
    /// A client or a token has come or gone.
    ClientsChanged,
    /// The record of calls has changed.
    Activity,
    /// Some events were not read in time, and are lost.
    Lagged,
    /// The hub has been told to quit.
    Quit,
    /// An event of the manager, about a server.
    #[serde(untagged)]
    Manager(Event),
}

/// The channels from which one watcher's batches are made.
struct Watcher {
    manager: Receiver<Event>,
    completions: Receiver<ToolCompleted>,
    ended_calls: Receiver<CallSummary>,
    /// The events that the hub itself publishes.
    own: Receiver<HubEvent>,
    sessions: watch::Receiver<()>,
    tokens: watch::Receiver<()>,
    quitting: CancellationToken,
    _attachment: Attachment,
    /// `Some` if a person watches.
    attendance: Option<Attendance>,
    is_busy: bool,
}

impl Hub {
    /// The hub's events from now until it quits. `attend` says that a person will see them, and can be asked questions.
    pub(crate) fn watch(&self, attend: bool) -> BoxStream<'static, Vec<HubEvent>> {
        let watcher = Watcher {
            manager: self.manager.events(),
            completions: self.manager.completions(),
            ended_calls: self.manager.ended_calls(),
            own: self.events.subscribe(),
            sessions: self.gateway.session_changes(),
            tokens: self.gateway.tokens().changes(),
            quitting: self.quitting.clone(),
            _attachment: self.attach(),
            attendance: if attend { Some(self.manager.attend()) } else { None },
            is_busy: false,
        };
        let batches =
            stream::unfold(watcher, |mut watcher| async move { Some((watcher.next_batch().await?, watcher)) });
        stream::iter([vec![HubEvent::Hub { connected: true }]]).chain(batches).boxed()
    }
}

impl Watcher {
    /// `None` once the hub is quitting.
    async fn next_batch(&mut self) -> Option<Vec<HubEvent>> {
        let mut batch = Batch::default();
        self.wait_for_first_event(&mut batch).await?;
        let is_for_person = self.attendance.is_some();
        let intervals = if self.is_busy && is_for_person { INTERVALS_WHEN_BUSY } else { 1 };
        // The channels are emptied after each interval. During one long sleep they would overflow, and might drop a
        // question.
        for _ in 0..intervals {
            tokio::time::sleep(BATCH_INTERVAL).await;
            self.take_arrived_events(&mut batch);
            if is_for_person {
                batch.has_lost_lines |= drop_oldest_lines(&mut batch.events);
            }
        }
        let events = batch.finish();
        self.is_busy = events.len() >= BUSY_BATCH_SIZE;
        Some(events)
    }

    async fn wait_for_first_event(&mut self, batch: &mut Batch) -> Option<()> {
        tokio::select! {
            biased;
            event = self.own.recv() => batch.events.push(event.unwrap_or(HubEvent::Lagged)),
            () = self.quitting.cancelled() => return None,
            event = self.manager.recv() => batch.events.push(event.map_or(HubEvent::Lagged, HubEvent::Manager)),
            Ok(()) = self.sessions.changed() => batch.events.push(HubEvent::ClientsChanged),
            Ok(()) = self.tokens.changed() => batch.events.push(HubEvent::ClientsChanged),
            completion = self.completions.recv() => match completion {
                Ok(completion) => batch.completions.push(completion),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            },
            call = self.ended_calls.recv() => match call {
                Ok(call) => batch.ended_calls.push(call),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            },
        }
        Some(())
    }

    fn take_arrived_events(&mut self, batch: &mut Batch) {
        for event in arrived(&mut self.manager) {
            batch.events.push(event.map_or(HubEvent::Lagged, HubEvent::Manager));
        }
        for event in arrived(&mut self.own) {
            batch.events.push(event.unwrap_or(HubEvent::Lagged));
        }
        batch.completions.extend(arrived(&mut self.completions).into_iter().flatten());
        batch.is_pinged |= batch.completions.iter().any(|completion| completion.built_in);
        let surplus = batch.completions.len().saturating_sub(MAX_COMPLETIONS);
        batch.completions.drain(..surplus);
        batch.ended_calls.extend(arrived(&mut self.ended_calls).into_iter().flatten());
        let surplus = batch.ended_calls.len().saturating_sub(MAX_COMPLETIONS);
        batch.ended_calls.drain(..surplus);
    }
}

/// A batch while it is being gathered.
#[derive(Default)]
struct Batch {
    events: Vec<HubEvent>,
    completions: Vec<ToolCompleted>,
    ended_calls: Vec<CallSummary>,
    is_pinged: bool,
    has_lost_lines: bool,
}

impl Batch {
    fn finish(self) -> Vec<HubEvent> {
        let mut events = self.events;
        events.extend(self.completions.into_iter().map(|event| HubEvent::ToolCompleted { event }));
        events.extend(self.ended_calls.into_iter().map(|call| HubEvent::CallEnded { call }));
        if self.is_pinged {
            events.push(HubEvent::Pinged);
        }
        if self.has_lost_lines {
            events.push(HubEvent::Lagged);
        }
        events
    }
}

/// Keeps the newest [`MAX_LINES`] log lines and notifications, and gives whether there were more.
fn drop_oldest_lines(batch: &mut Vec<HubEvent>) -> bool {
    let surplus = batch.iter().filter(|event| is_line(event)).count().saturating_sub(MAX_LINES);
    let mut lines_seen = 0;
    batch.retain(|event| {
        if !is_line(event) {
            return true;
        }
        lines_seen += 1;
        lines_seen > surplus
    });
    surplus > 0
}

fn is_line(event: &HubEvent) -> bool {
    matches!(event, HubEvent::Manager(Event::Log { .. } | Event::Notification { .. }))
}

/// The items that are in the channel already. `None` stands where some were lost.
fn arrived<T: Clone>(receiver: &mut Receiver<T>) -> Vec<Option<T>> {
    let mut items = Vec::new();
    for _ in 0..receiver.len() {
        match receiver.try_recv() {
            Ok(item) => items.push(Some(item)),
            Err(TryRecvError::Lagged(_)) => items.push(None),
            Err(TryRecvError::Empty | TryRecvError::Closed) => break,
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use patchbay_manager::{LogLine, LogSource};

    use super::*;

    #[test]
    fn a_flood_loses_its_oldest_lines_and_nothing_else() {
        let line = |seq| LogLine { seq, ts: 0, source: LogSource::Stderr, text: String::new() };
        let logged = |seq| HubEvent::Manager(Event::Log { server: "alpha".into(), line: line(seq) });
        let mut batch: Vec<_> = (1..=MAX_LINES as u64 + 2).map(logged).collect();
        batch.insert(1, HubEvent::Quit);

        assert!(drop_oldest_lines(&mut batch));
        assert!(matches!(&batch[..2], [HubEvent::Quit, HubEvent::Manager(Event::Log { line, .. })] if line.seq == 3));
        assert!(!drop_oldest_lines(&mut batch));
        assert_eq!(batch.len(), MAX_LINES + 1);
    }
}
