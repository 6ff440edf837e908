//! Finds out whether the connection to a remote server still works, when it has been quiet or a call has failed.
//!
//! Servers tell of a lost session in any status and any words, and a dead tunnel tells nothing. So the test is what
//! works: a session is given up only when a new connection is answered and this one is not. Checking must never harm
//! a server that works, however slow or busy it is.

use std::time::Duration;

use patchbay_config::{Endpoint, MCPTransportType};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{Object, Outcome, code};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use crate::backoff::{LONGEST_RETRY_AFTER, backoff};
use crate::connection::{Connection, Dialled};
use crate::health::{Condition, Health, Outage, ping_interval, ping_timeout};
use crate::open::open_trial;
use crate::remote::is_reachable;
use crate::transport::refusal::forgot_session;
use crate::unanswered::Unanswered;

/// A connection's last chance is as long as a whole new connection has just taken, and at least this.
const SHORTEST_LAST_CHANCE: Duration = Duration::from_secs(2);

enum Verdict {
    /// The connection works, or nothing shows that it does not.
    Keep,
    /// A new connection would do no better, so the session is kept for when the server is back.
    Down(Diagnosis),
    Lost(Diagnosis),
}

/// The checks of one connection, and what they have learnt of its server.
struct Checker<'a> {
    connection: &'a Connection,
    dialled: &'a Dialled,
    /// Cleared once a ping has failed where a list of tools did not.
    answers_ping: bool,
    /// The end of the last `Retry-After` that a probe got.
    paused_until: Instant,
}

impl Connection {
    /// Checks a remote server's connection until it is lost, and shows in `outage` when the server takes no requests.
    /// For a local server this returns at once.
    pub async fn keep_checking(&self, outage: watch::Sender<Option<Outage>>) {
        let Some(dialled) = &self.dialled else { return };
        let mut checker = Checker { connection: self, dialled, answers_ping: true, paused_until: Instant::now() };
        let health = self.health();
        let interval = ping_interval(dialled.launch.call_timeout);
        health.set_condition(Condition::Working);
        let mut failures = 0_u32;
        loop {
            let next_attempt = outage.borrow().as_ref().map(|outage| outage.until);
            match next_attempt {
                Some(time) => timeout_at(time, health.wait_until_check_is_requested()).await.unwrap_or_default(),
                None => wait_until_check_is_due(health, interval).await,
            }
            let mut was_rate_limited = false;
            while let Some(retry_after) = health.retry_after() {
                was_rate_limited = retry_after.cause.code == Code::RateLimited;
                outage.send_replace(Some(retry_after.clone()));
                sleep_until(retry_after.until).await;
            }
            // A ping could use up the one request that a limit allows.
            let verdict = if was_rate_limited { Verdict::Keep } else { checker.check().await };

            if self.channel.cause_of_loss().is_some() {
                return;
            }
            match verdict {
                Verdict::Lost(cause) => return self.channel.router.mark_lost(&cause),
                Verdict::Down(cause) => {
                    let until = health
                        .retry_after()
                        .map_or(Instant::now() + backoff(failures), |retry_after| retry_after.until);
                    outage.send_replace(Some(Outage { cause, until }));
                    failures = failures.saturating_add(1);
                    health.set_condition(Condition::Down);
                }
                Verdict::Keep => {
                    outage.send_if_modified(|outage| outage.take().is_some());
                    if failures > 0 {
                        self.channel.router.observer.may_have_missed_notifications();
                    }
                    failures = 0;
                    health.set_condition(if health.retry_after().is_some() {
                        Condition::CheckRequested
                    } else {
                        Condition::Working
                    });
                }
            }
        }
    }

    /// Asks for a check if the end of a call may mean trouble with the connection. Returns the reply for the caller.
    pub(crate) fn review_reply(&self, reply: Result<Outcome, Unanswered>) -> Result<Outcome, Unanswered> {
        let health = self.health();
        match &reply {
            Ok(Ok(_)) => health.note_served_call(),
            Ok(Err(error)) => {
                // A server that has lost the session may use any code, but then for every call.
                if self.channel.router.has_session() && (!is_callers_mistake(error) || health.was_last_answer_error()) {
                    health.request_check();
                }
                health.note_error_answer();
            }
            Err(Unanswered::Failed(cause)) if cause.retry_after.is_some() => health.note_refusal(cause),
            Err(Unanswered::Failed(cause)) if cause.code == Code::Timeout && self.is_quiet_for_a_whole_timeout() => {
                health.note_timeout_in_silence();
                health.require_check();
            }
            Err(Unanswered::Unread(cause) | Unanswered::Failed(cause)) if !shows_life(cause) => health.request_check(),
            Err(_) => {}
        }
        match reply {
            Err(Unanswered::Failed(cause)) if cause.code == Code::Timeout && health.is_silent() => Err(cause
                .hint(
                    "it answers no ping either, so it is stuck or the connection is dead; Patchbay is trying a new one",
                )
                .into()),
            reply => reply,
        }
    }

    fn is_quiet_for_a_whole_timeout(&self) -> bool {
        let quiet = self.health().last_heard().elapsed();
        self.dialled.as_ref().is_some_and(|dialled| quiet >= dialled.launch.call_timeout)
    }
}

impl Checker<'_> {
    async fn check(&mut self) -> Verdict {
        let connection = self.connection;
        let health = connection.health();
        let ping_timeout = ping_timeout(self.dialled.launch.call_timeout);
        let tries_ping = self.answers_ping && !health.is_silent();
        let ping = if connection.handshake.revision.is_modern() { "server/discover" } else { "ping" };
        if tries_ping && self.probe(ping, ping_timeout).await.is_ok() {
            return Verdict::Keep;
        }
        let Err(cause) = self.probe("tools/list", 2 * ping_timeout).await else {
            if tries_ping {
                self.answers_ping = false;
            }
            return Verdict::Keep;
        };
        if self.may_be_busy(&cause) {
            return Verdict::Keep;
        }
        if health.retry_after().is_some() || connection.channel.cause_of_loss().is_some() {
            return Verdict::Down(cause);
        }
        if cause.code != Code::Timeout {
            if !connection.channel.router.has_session() {
                return Verdict::Lost(cause);
            }
            health.require_check();
        }

        let trial_began = Instant::now();
        if !self.would_new_connection_work(2 * ping_timeout).await {
            return Verdict::Down(cause);
        }
        health.require_check();
        // The server may have come back only just now.
        match self.last_chance(trial_began.elapsed().max(SHORTEST_LAST_CHANCE), ping_timeout / 2).await {
            Ok(()) => Verdict::Keep,
            Err(cause) if self.may_be_busy(&cause) => Verdict::Keep,
            Err(cause) if cause.code == Code::Timeout => Verdict::Lost(cause),
            Err(cause) => Verdict::Lost(forgot_session(connection.server()).evidence([cause.message])),
        }
    }

    /// Whether a probe may have failed with `cause` only because the server does one thing at a time.
    fn may_be_busy(&self, cause: &Diagnosis) -> bool {
        let health = self.connection.health();
        if cause.code != Code::Timeout {
            return false;
        }
        if !health.is_silent() {
            return true;
        }
        if self.connection.running_calls.count() == 0 || health.has_timed_out_in_silence() {
            return false;
        }
        // Clients that give up early and call again never let a call time out, so their waits count together.
        health.note_waiting_call();
        health.calls_have_waited() < self.dialled.launch.call_timeout
            || self.connection.channel.router.in_flight().has_open_question()
    }

    async fn would_new_connection_work(&self, limit: Duration) -> bool {
        let launch = &self.dialled.launch;
        // A server on SSE may have room for only one stream, so that a second would break the first.
        if self.connection.channel.transport() == MCPTransportType::Sse
            && let Endpoint::Remote(remote) = &launch.endpoint
        {
            return timeout(limit, is_reachable(&launch.name, remote)).await.unwrap_or(false);
        }
        let Some(trial) = open_trial(self.dialled, self.connection.handshake.revision, limit).await else {
            return false;
        };
        // Dropping the trial ends its session.
        let reply = trial.request_once("tools/list", Object::new(), limit).await;
        judge_probe(&trial, "tools/list", reply).is_ok()
    }

    /// Probes for as long as `retry_for` if the failure is one that a proxy gives while the session's machine is away.
    async fn last_chance(&mut self, limit: Duration, retry_for: Duration) -> Result<(), Diagnosis> {
        let give_up_at = Instant::now() + retry_for;
        let mut failures = 0;
        loop {
            let Err(cause) = self.probe("tools/list", limit).await else { return Ok(()) };
            let may_be_transient = matches!(cause.code, Code::HttpStatus | Code::Disconnected | Code::Refused);
            let left = give_up_at.saturating_duration_since(Instant::now());
            if !may_be_transient || left.is_zero() {
                return Err(cause);
            }
            sleep(backoff(failures).min(left)).await;
            failures += 1;
        }
    }

    /// Sends a request that changes nothing, and fails if that does not get through to the server itself.
    async fn probe(&mut self, method: &str, limit: Duration) -> Result<(), Diagnosis> {
        if Instant::now() < self.paused_until {
            return Ok(());
        }
        let health = self.connection.health();
        let heard_before = health.last_heard();
        let reply = self.connection.request_once(method, Object::new(), limit).await;
        if let Err(Unanswered::Failed(cause)) = &reply {
            if let Some(pause) = cause.retry_after {
                // The limit may be on such requests alone. If it is not, the next call finds that out.
                self.paused_until = Instant::now() + pause.min(LONGEST_RETRY_AFTER);
                return Ok(());
            }
            if cause.code == Code::Timeout && health.last_heard() == heard_before {
                health.note_silence();
            }
        }
        judge_probe(self.connection, method, reply)
    }
}

fn judge_probe(connection: &Connection, method: &str, reply: Result<Outcome, Unanswered>) -> Result<(), Diagnosis> {
    match reply.map_err(Diagnosis::from) {
        Ok(Err(error)) if error.read("code") != Some(code::METHOD_NOT_FOUND) => Err(connection.refused(method, &error)),
        Err(cause) if cause.code == Code::Timeout => {
            Err(Diagnosis::new(Code::Timeout, format!("`{}` has gone silent", connection.server()))
                .hint("if it goes on, check the server and any proxy or tunnel on the way"))
        }
        Err(cause) if !shows_life(&cause) => Err(cause),
        _ => Ok(()),
    }
}

fn is_callers_mistake(error: &Object) -> bool {
    let mentions_session = error.text("message").is_some_and(|message| message.to_lowercase().contains("session"));
    matches!(error.read("code"), Some(code::METHOD_NOT_FOUND | code::INVALID_PARAMS | code::RESOURCE_NOT_FOUND))
        && !mentions_session
}

fn shows_life(cause: &Diagnosis) -> bool {
    matches!(cause.code, Code::RateLimited | Code::Busy | Code::TooLarge)
}

async fn wait_until_check_is_due(health: &Health, interval: Duration) {
    let mut quiet_at = Instant::now() + interval;
    while timeout_at(quiet_at, health.wait_until_check_is_requested()).await.is_err() {
        quiet_at = health.last_heard() + interval;
        if quiet_at <= Instant::now() {
            return;
        }
    }
}
