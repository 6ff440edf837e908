//! The task that owns one copy of a server, and moves it from state to state.

mod observer;
pub(crate) mod policy;
mod roots;
pub(crate) mod start;
mod state;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use patchbay_config::{MCPTransportType, Start};
use patchbay_connection::{Connection, Outage};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::now_ms;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::policy::Failure;
use self::state::{AfterStop, Ending, Opening, State};
use crate::copies::copy::{Command, CopyState, Restart, ServerCopy, Waiter};
use crate::lists::refresh::keep_lists_fresh;
use crate::server::Server;
use crate::server::for_user::explain_failure;
use crate::server::log::LogSource;
use crate::status;

const MAX_WAITERS: usize = 4096;
/// For each server.
const MAX_RUNNING_COPIES: usize = 128;
/// For this long after a failure, a client's call gets that failure and causes no new attempt.
const COOLDOWN: Duration = Duration::from_secs(10);
/// A server that has run this long has recovered from whatever went before.
const STABLE: Duration = Duration::from_secs(30);

/// Starts a copy, and gives up when the token is cancelled. Tests put in one that needs no process.
type Open = Box<dyn FnMut(Arc<Server>, Arc<ServerCopy>, CancellationToken) -> Opening + Send>;

pub(crate) struct Supervisor {
    server: Arc<Server>,
    copy: Arc<ServerCopy>,
    commands: mpsc::UnboundedReceiver<Command>,
    open: Open,
    state: State,
    /// The callers that wait for the connection.
    waiters: Vec<Waiter>,
    waiting_for_stop: Vec<oneshot::Sender<()>>,
    /// The failures in a row.
    failures: u32,
    has_run: bool,
}

impl Supervisor {
    pub(crate) fn new(server: Arc<Server>, copy: Arc<ServerCopy>, commands: mpsc::UnboundedReceiver<Command>) -> Self {
        Self {
            server,
            copy,
            commands,
            open: Box::new(|server, copy, give_up| start::open(server, copy, give_up).boxed()),
            state: State::Idle,
            waiters: Vec::new(),
            waiting_for_stop: Vec::new(),
            failures: 0,
            has_run: false,
        }
    }

    pub(crate) async fn run(mut self) {
        let removed = self.server.removed.clone();
        while !self.leave_if_unused() {
            let idle_at = self.check_idleness();
            tokio::select! {
                biased;
                () = removed.cancelled() => break,
                ending = self.state.ending() => self.advance(ending),
                Some(command) = self.commands.recv() => self.handle_command(command),
                Some(()) = OptionFuture::from(idle_at.map(sleep_until)) => {}
            }
        }
        self.copy.usage.lock().connection = None;
        self.waiters.clear();
        self.state.close().await;
    }

    fn handle_command(&mut self, command: Command) {
        match command {
            Command::Connect { try_afresh, reply } => self.connect(try_afresh, reply),
            Command::Stop { done } => {
                self.answer(&Err(self.server.stopped_by_user()));
                self.waiting_for_stop.push(done);
                self.forget_history();
                self.stop(AfterStop::Rest);
            }
            Command::StopForRestart { when, done } => {
                self.waiting_for_stop.push(done);
                self.forget_history();
                match when {
                    Restart::AfterCalls => self.stop_after_calls(AfterStop::Rest),
                    Restart::Now => self.cut_off_calls_and_stop(),
                }
            }
            Command::Reload { stopped } => {
                self.waiting_for_stop.push(stopped);
                self.reload();
            }
            // The loop checks the copy's use after every command.
            Command::CheckUse => {}
        }
    }

    fn forget_history(&mut self) {
        self.failures = 0;
        self.has_run = false;
    }

    fn reload(&mut self) {
        self.copy.set_own_catalog(None);
        let was_wanted = match &self.state {
            State::Idle
            | State::FinishingCalls { then: AfterStop::Rest, .. }
            | State::Stopping { then: AfterStop::Rest, .. } => false,
            _ => self.copy.context.suits(&self.server.definition.load()),
        };
        self.forget_history();
        let then = if was_wanted { AfterStop::Start } else { AfterStop::Rest };
        if self.server.definition.load().settings.disabled {
            self.stop(then);
        } else {
            self.stop_after_calls(then);
        }
    }

    /// The error is what a caller gets at once, in place of waiting for the connection.
    fn check_may_wait(&self, try_afresh: bool) -> Result<(), Diagnosis> {
        self.server.may_run()?;
        if self.waiters.len() >= MAX_WAITERS {
            return Err(Diagnosis::new(Code::Busy, format!("too many calls are waiting for `{}`", self.server.name())));
        }
        match &self.state {
            State::BackingOff { cause, .. } if !try_afresh && cause.retry_after.is_some() => Err(cause.clone()),
            State::Failed { cause, since } if !try_afresh && since.elapsed() < COOLDOWN => Err(cause.clone()),
            _ => Ok(()),
        }
    }

    fn connect(&mut self, try_afresh: bool, reply: Waiter) {
        if self.waiters.len() >= MAX_WAITERS {
            self.waiters.retain(|waiter| !waiter.is_closed());
        }
        if let Err(refusal) = self.check_may_wait(try_afresh) {
            let _ = reply.send(Err(refusal));
            return;
        }
        self.waiters.push(reply);
        match &self.state {
            State::Running { connection, .. } => match connection.channel().cause_of_loss() {
                None => self.answer(&Ok(connection.clone())),
                Some(cause) => self.advance(Ending::Lost(cause)),
            },
            State::Starting { .. } | State::FinishingCalls { .. } | State::Stopping { .. } => {}
            // A crashed process is back in a moment. A remote server may be back already, and asking is cheap.
            State::BackingOff { .. } if !try_afresh && !self.server.is_remote() => {}
            State::Failed { .. } if try_afresh => {
                self.failures = 0;
                self.start();
            }
            State::Idle | State::BackingOff { .. } | State::Failed { .. } => self.start(),
        }
    }

    fn advance(&mut self, ending: Ending) {
        match ending {
            Ending::Opened(Ok(connection)) => self.on_opened(connection),
            Ending::Opened(Err(cause)) => self.on_failed_to_open(cause),
            Ending::Lost(cause) => self.on_lost(cause),
            Ending::OutageChanged(outage) => self.show_outage(outage),
            Ending::CallsEnded(then) => self.stop(then),
            Ending::Closed => self.on_closed(),
            Ending::PauseOver => self.start(),
        }
    }

    fn on_opened(&mut self, connection: Arc<Connection>) {
        self.has_run = true;
        self.copy.usage.lock().connection = Some(connection.clone());
        *self.server.copies.last_failure.lock() = None;
        let (outage_sender, outage) = watch::channel(None);
        let upkeep = tokio::spawn(keep_up(self.server.clone(), self.copy.clone(), connection.clone(), outage_sender));
        let _upkeep = AbortOnDropHandle::new(upkeep);
        self.enter(State::Running { connection: connection.clone(), since: Instant::now(), outage, _upkeep });
        self.answer(&Ok(connection));
    }

    fn on_failed_to_open(&mut self, cause: Diagnosis) {
        let cause = self.report(cause);
        // A server that no longer starts must not look well to the next client.
        if self.copy.context.is_for_linked_client()
            && let Some(stored) = self.server.services.stored.clone()
        {
            let fingerprint = self.server.fingerprint();
            let context = self.copy.context.cache_name();
            self.server.services.tasks.spawn_blocking(move || stored.catalogs.forget_context(&fingerprint, &context));
        }
        // The waiters get this failure and not the next attempt, but only once the status shows it.
        let waiters = std::mem::take(&mut self.waiters);
        self.recover(cause.clone());
        for waiter in waiters {
            let _ = waiter.send(Err(cause.clone()));
        }
    }

    fn on_lost(&mut self, cause: Diagnosis) {
        let has_answered = std::mem::take(&mut self.copy.usage.lock().has_answered);
        let was_stable = matches!(self.state, State::Running { since, .. } if since.elapsed() > STABLE);
        if has_answered || was_stable {
            self.failures = 0;
        }
        let cause = self.report(cause);
        // A connection that has gone silent may only be busy, so its calls get their full time beside the next one.
        // But a server on SSE may have room for only one stream.
        if cause.code == Code::Timeout
            && let Some(connection) = self.state.connection()
            && connection.channel().transport() != MCPTransportType::Sse
            && connection.refuse_new_calls() > 0
        {
            self.state = State::Idle;
            tokio::spawn(async move {
                connection.calls_ended().await;
                connection.close().await;
            });
        }
        self.stop(AfterStop::Recover(cause));
    }

    /// A remote server that is down keeps its connection, and with it its session. To the user it is backing off.
    fn show_outage(&mut self, outage: Option<Outage>) {
        let was_running = self.copy.state.lock().state == status::State::Running;
        let shown = match outage {
            Some(Outage { cause, until }) if was_running => backing_off(self.report(cause), until),
            Some(Outage { cause, until }) => backing_off(explain_failure(&self.server, cause), until),
            None => CopyState::new(status::State::Running),
        };
        *self.copy.state.lock() = shown;
        self.server.announce_status();
    }

    fn on_closed(&mut self) {
        let State::Stopping { then, .. } = std::mem::replace(&mut self.state, State::Idle) else { return };
        let waiting_for_stop = std::mem::take(&mut self.waiting_for_stop);
        match then {
            AfterStop::Rest if self.waiters.is_empty() => self.enter(State::Idle),
            AfterStop::Rest | AfterStop::Start => self.start(),
            AfterStop::Recover(cause) => self.recover(cause),
        }
        for done in waiting_for_stop {
            let _ = done.send(());
        }
    }

    fn start(&mut self) {
        if let Err(refusal) = self.server.may_run().and_then(|()| self.check_room()) {
            self.enter(State::Idle);
            return self.answer(&Err(refusal));
        }
        let give_up = CancellationToken::new();
        let opening = (self.open)(self.server.clone(), self.copy.clone(), give_up.clone());
        self.enter(State::Starting { opening, give_up });
    }

    fn check_room(&self) -> Result<(), Diagnosis> {
        let is_active = |copy: &&Arc<ServerCopy>| copy.state.lock().state <= status::State::Starting;
        if self.server.copies.all().iter().filter(is_active).count() < MAX_RUNNING_COPIES {
            return Ok(());
        }
        let message = format!("`{}` already has {MAX_RUNNING_COPIES} copies running", self.server.name());
        Err(Diagnosis::new(Code::Busy, message).hint("close some clients, or set its scope (`scope`) to `shared`"))
    }

    /// The next process does not start beside this one, since it may need a port or a lock that this one holds.
    fn stop_after_calls(&mut self, then: AfterStop) {
        let Some(connection) = self.state.connection() else { return self.stop(then) };
        if connection.refuse_new_calls() == 0 {
            return self.stop(then);
        }
        self.copy.usage.lock().connection = None;
        self.server.write_log(LogSource::Patchbay, "waiting for its running calls to end, to restart");
        self.enter(State::FinishingCalls { connection, then });
    }

    fn cut_off_calls_and_stop(&mut self) {
        if let Some(connection) = self.state.connection() {
            let message = format!("`{}` was restarted before it answered", self.server.name());
            let hint = "the call may have been carried out; if it is safe to repeat, call it again";
            connection.cut_off_calls(&Diagnosis::new(Code::Stopped, message).hint(hint));
        }
        self.stop(AfterStop::Rest);
    }

    fn stop(&mut self, then: AfterStop) {
        let mut usage = self.copy.usage.lock();
        usage.connection = None;
        if matches!(then, AfterStop::Rest) {
            usage.ever_called = !usage.callers.is_empty();
        }
        drop(usage);
        let closing = std::mem::replace(&mut self.state, State::Idle).close().boxed();
        self.enter(State::Stopping { closing, then });
    }

    fn recover(&mut self, cause: Diagnosis) {
        self.failures += 1;
        let is_remote = self.server.is_remote();
        let is_always_on = self.server.definition.load().settings.start == Start::Always;
        let failure =
            Failure { cause: &cause, failures: self.failures, has_run: self.has_run, is_remote, is_always_on };
        match failure.pause_before_retry() {
            Some(_) if is_remote && cause.retry_after.is_none() && !self.waiters.is_empty() => self.start(),
            Some(pause) => {
                if cause.retry_after.is_some() {
                    self.answer(&Err(cause.clone()));
                }
                self.enter(State::BackingOff { until: Instant::now() + pause, cause });
            }
            None => {
                self.enter(State::Failed { cause: cause.clone(), since: Instant::now() });
                self.answer(&Err(cause));
            }
        }
    }

    /// Stops a copy that has been idle for long enough; otherwise says when to look again.
    fn check_idleness(&mut self) -> Option<Instant> {
        if !matches!(self.state, State::Running { .. } | State::BackingOff { .. }) {
            return None;
        }
        let mut usage = self.copy.usage.lock();
        usage.check_use_when_free = false;
        let idle_at = policy::idle_at(&usage, &self.copy.context, &self.server.definition.load().settings)?;
        if idle_at > Instant::now() {
            return Some(idle_at);
        }
        if usage.calls > 0 {
            usage.check_use_when_free = true;
            return None;
        }
        usage.connection = None;
        drop(usage);
        match &self.state {
            State::BackingOff { cause, .. } => {
                self.enter(State::Failed { cause: cause.clone(), since: Instant::now() })
            }
            _ => self.stop(AfterStop::Rest),
        }
        None
    }

    /// A private copy that does not run and has no users is forgotten.
    fn leave_if_unused(&mut self) -> bool {
        if !self.copy.is_private() || !matches!(self.state, State::Idle | State::Failed { .. }) {
            return false;
        }
        let mut copies = self.server.copies.list.lock();
        let mut usage = self.copy.usage.lock();
        usage.check_use_when_free = usage.calls > 0;
        if usage.calls > 0 || !usage.attached.is_empty() {
            return false;
        }
        copies.retain(|other| other.id != self.copy.id);
        drop(usage);
        drop(copies);
        if matches!(self.state, State::Failed { .. }) {
            *self.server.copies.last_failure.lock() = Some(self.copy.state.lock().clone());
        }
        self.server.announce_status();
        true
    }

    fn answer(&mut self, answer: &Result<Arc<Connection>, Diagnosis>) {
        for waiter in self.waiters.drain(..) {
            let _ = waiter.send(answer.clone());
        }
    }

    fn report(&self, cause: Diagnosis) -> Diagnosis {
        let cause = explain_failure(&self.server, cause);
        tracing::warn!(server = &*self.server.name(), code = %cause.code, "{}", cause.message);
        self.server.write_log(LogSource::Patchbay, &cause.message);
        cause
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        if !matches!(self.state, State::Running { .. }) {
            self.copy.handshake.send_replace(None);
        }
        let mut shown = self.copy.state.lock();
        *shown = match &self.state {
            State::Idle => CopyState::new(status::State::Idle),
            // The last failure stays visible while it is tried again.
            State::Starting { .. } => {
                CopyState { problem: shown.problem.take(), ..CopyState::new(status::State::Starting) }
            }
            State::Running { connection, .. } => {
                CopyState { pid: connection.channel().pid(), ..CopyState::new(status::State::Running) }
            }
            State::FinishingCalls { .. } => {
                CopyState { pid: shown.pid, ..CopyState::new(status::State::FinishingCalls) }
            }
            State::Stopping { .. } => CopyState { pid: shown.pid, ..CopyState::new(status::State::Stopping) },
            State::BackingOff { until, cause } => backing_off(cause.clone(), *until),
            State::Failed { cause, .. } => {
                CopyState { problem: Some(cause.clone()), ..CopyState::new(policy::failed_state(cause)) }
            }
        };
        tracing::debug!(server = &*self.server.name(), state = %shown.state);
        drop(shown);
        self.server.announce_status();
    }
}

fn backing_off(cause: Diagnosis, until: Instant) -> CopyState {
    CopyState {
        retry_at_ms: Some(now_ms() + until.saturating_duration_since(Instant::now()).as_millis() as u64),
        problem: Some(cause),
        ..CopyState::new(status::State::BackingOff)
    }
}

/// The work that goes on beside the calls while a copy runs.
async fn keep_up(
    server: Arc<Server>,
    copy: Arc<ServerCopy>,
    connection: Arc<Connection>,
    outage: watch::Sender<Option<Outage>>,
) {
    let checking = Box::pin(connection.keep_checking(outage));
    let listing = keep_lists_fresh(&server, &copy, &connection);
    tokio::join!(checking, listing, roots::follow_roots(&server, &copy, &connection));
}
