//! What is known of a remote server's health. Calls and transports report here, and `health_check.rs` acts on it.

use std::time::{Duration, SystemTime};

use patchbay_diagnosis::Diagnosis;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use crate::backoff::LONGEST_RETRY_AFTER;

/// A call waits out a `Retry-After` that ends within this time, and fails at once during a longer one.
const LONGEST_WAIT_FOR_RETRY_AFTER: Duration = Duration::from_secs(10);
/// A server that takes longer than this to answer a check may only be slow, and its calls must not be slower still.
const LONGEST_WAIT_FOR_REQUESTED_CHECK: Duration = Duration::from_secs(2);
const LONGEST_WAIT_FOR_REQUIRED_CHECK: Duration = Duration::from_secs(30);
const LONGEST_PING_INTERVAL: Duration = Duration::from_secs(30);

/// A time in which a remote server takes no requests, though the connection to it is kept.
#[derive(Clone, Debug)]
pub struct Outage {
    pub cause: Diagnosis,
    /// When the server is next tried.
    pub until: Instant,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    /// Nobody checks this connection: it is a local server's or a test run's, or is still being opened.
    Unchecked,
    Working,
    /// The last check found the server down, so the next call asks for another.
    Down,
    /// A check has been asked for. The connection most likely works, so new calls wait only a moment for the verdict.
    CheckRequested,
    /// A check has been asked for. The connection may well be replaced, so new calls wait for the verdict.
    CheckRequired,
}

pub(crate) struct Health {
    state: watch::Sender<State>,
}

struct State {
    condition: Condition,
    last_heard: Instant,
    /// The same by the time of day, which goes on while the computer sleeps.
    last_heard_by_clock: SystemTime,
    /// Whether a ping has timed out since the last message.
    is_silent: bool,
    /// Since when calls have waited with no message from the server.
    calls_wait_since: Option<Instant>,
    /// Whether a call has had its whole timeout with no message, and none has come since.
    has_timed_out_in_silence: bool,
    has_served_call: bool,
    /// Whether the last call that was answered got an error.
    was_last_answer_error: bool,
    /// The last `Retry-After`.
    retry_after: Option<Outage>,
}

impl Health {
    pub(crate) fn new() -> Self {
        let state = State {
            condition: Condition::Unchecked,
            last_heard: Instant::now(),
            last_heard_by_clock: SystemTime::now(),
            is_silent: false,
            calls_wait_since: None,
            has_timed_out_in_silence: false,
            has_served_call: false,
            was_last_answer_error: false,
            retry_after: None,
        };
        Self { state: watch::Sender::new(state) }
    }

    pub(crate) fn condition(&self) -> Condition {
        self.state.borrow().condition
    }

    pub(crate) fn set_condition(&self, condition: Condition) {
        self.state.send_modify(|state| state.condition = condition);
    }

    pub(crate) fn request_check(&self) {
        self.state.send_modify(|state| {
            state.condition = match state.condition {
                Condition::Working => Condition::CheckRequested,
                Condition::Down => Condition::CheckRequired,
                other => other,
            }
        });
    }

    /// Unlike a check that is only requested, this makes new calls wait for the verdict.
    pub(crate) fn require_check(&self) {
        self.state.send_modify(|state| {
            if state.condition != Condition::Unchecked {
                state.condition = Condition::CheckRequired;
            }
        });
    }

    pub(crate) async fn wait_until_check_is_requested(&self) {
        let _ = self
            .state
            .subscribe()
            .wait_for(|state| matches!(state.condition, Condition::CheckRequested | Condition::CheckRequired))
            .await;
    }

    /// Changes something other than the condition. That happens for every message, so nobody is woken.
    fn note(&self, change: impl FnOnce(&mut State)) {
        self.state.send_if_modified(|state| {
            change(state);
            false
        });
    }

    pub(crate) fn note_message(&self) {
        self.note(|state| {
            state.last_heard = Instant::now();
            state.last_heard_by_clock = SystemTime::now();
            state.is_silent = false;
            state.calls_wait_since = None;
            state.has_timed_out_in_silence = false;
        });
    }

    pub(crate) fn note_waiting_call(&self) {
        self.note(|state| state.calls_wait_since = state.calls_wait_since.or_else(|| Some(Instant::now())));
    }

    /// The server has been waiting for the user, so its time starts anew.
    pub(crate) fn note_answered_question(&self) {
        self.note(|state| state.calls_wait_since = None);
    }

    pub(crate) fn calls_have_waited(&self) -> Duration {
        self.state.borrow().calls_wait_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub(crate) fn note_timeout_in_silence(&self) {
        self.note(|state| state.has_timed_out_in_silence = true);
    }

    pub(crate) fn has_timed_out_in_silence(&self) -> bool {
        self.state.borrow().has_timed_out_in_silence
    }

    pub(crate) fn last_heard(&self) -> Instant {
        self.state.borrow().last_heard
    }

    pub(crate) fn note_served_call(&self) {
        self.note(|state| {
            state.has_served_call = true;
            state.was_last_answer_error = false;
        });
    }

    pub(crate) fn note_error_answer(&self) {
        self.note(|state| state.was_last_answer_error = true);
    }

    pub(crate) fn was_last_answer_error(&self) -> bool {
        self.state.borrow().was_last_answer_error
    }

    pub(crate) fn has_served_call(&self) -> bool {
        self.state.borrow().has_served_call
    }

    pub(crate) fn note_silence(&self) {
        self.note(|state| state.is_silent = true);
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.state.borrow().is_silent
    }

    /// If the refusal has a `Retry-After`, no request is sent until that has passed.
    pub(crate) fn note_refusal(&self, cause: &Diagnosis) {
        let Some(pause) = cause.retry_after else { return };
        let until = Instant::now() + pause.min(LONGEST_RETRY_AFTER);
        // A request that this `Retry-After` itself has refused names the same end, give or take a moment.
        if self.retry_after().is_none_or(|earlier| earlier.until + Duration::from_secs(1) < until) {
            self.state.send_modify(|state| state.retry_after = Some(Outage { cause: cause.clone(), until }));
        }
        self.request_check();
    }

    /// The `Retry-After` that is in force.
    pub(crate) fn retry_after(&self) -> Option<Outage> {
        self.state.borrow().retry_after.as_ref().filter(|retry_after| retry_after.until > Instant::now()).cloned()
    }

    /// What a request fails with while a `Retry-After` is in force.
    pub(crate) fn refusal_during_retry_after(&self) -> Option<Diagnosis> {
        let Outage { cause, until } = self.retry_after()?;
        let left = until.saturating_duration_since(Instant::now());
        let seconds = left.as_secs() + 1;
        let hint = format!("it has asked for a pause, so this request was not sent: try again in {seconds} s");
        Some(Diagnosis { retry_after: Some(left), ..cause.hint(hint) })
    }

    pub(crate) fn may_delay_calls(&self) -> bool {
        !matches!(self.condition(), Condition::Unchecked | Condition::Working)
            || self.retry_after().is_some()
            || self.has_slept()
    }

    /// A connection that is checked is never quiet for this long, unless the computer has slept or the server is busy.
    fn has_slept(&self) -> bool {
        let state = self.state.borrow();
        state.condition == Condition::Working
            && state.last_heard_by_clock.elapsed().is_ok_and(|quiet| quiet > 2 * LONGEST_PING_INTERVAL)
    }

    /// Lets a short `Retry-After` pass, and then a check. A call that waits here is not yet bound to this connection.
    pub(crate) async fn wait_before_call(&self, call_timeout: Duration) {
        if let Some(retry_after) = self.retry_after() {
            if retry_after.until > Instant::now() + call_timeout.min(LONGEST_WAIT_FOR_RETRY_AFTER) {
                return;
            }
            sleep_until(retry_after.until).await;
        }
        if self.condition() == Condition::Down || self.has_slept() {
            self.require_check();
        }
        let mut changes = self.state.subscribe();
        let _ = timeout(
            LONGEST_WAIT_FOR_REQUESTED_CHECK,
            changes.wait_for(|state| state.condition != Condition::CheckRequested),
        )
        .await;
        let verdict = changes.wait_for(|state| state.condition != Condition::CheckRequired);
        let _ = timeout(call_timeout.min(LONGEST_WAIT_FOR_REQUIRED_CHECK), verdict).await;
    }
}

/// How long a server may say nothing before it is pinged. Whoever gives calls little time learns of trouble sooner.
pub(crate) fn ping_interval(call_timeout: Duration) -> Duration {
    (call_timeout / 2).clamp(Duration::from_secs(1), LONGEST_PING_INTERVAL)
}

pub(crate) fn ping_timeout(call_timeout: Duration) -> Duration {
    (call_timeout / 3).clamp(Duration::from_secs(1), Duration::from_secs(10))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn the_first_call_after_sleep_waits_for_a_check() {
        let health = Health::new();
        health.set_condition(Condition::Working);
        assert!(!health.may_delay_calls());

        health.state.send_modify(|state| state.last_heard_by_clock -= Duration::from_secs(3600));
        assert!(health.may_delay_calls());
        let mut call = Box::pin(health.wait_before_call(Duration::from_secs(300)));
        assert!((&mut call).now_or_never().is_none());
        assert!(health.wait_until_check_is_requested().now_or_never().is_some());

        health.set_condition(Condition::Working);
        assert!(call.now_or_never().is_some());
    }
}
