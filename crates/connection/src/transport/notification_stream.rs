//! The stream on which a legacy server on Streamable HTTP sends what belongs to no request.
//!
//! The stream is optional, so trouble with it never ends a session. It only has the connection checked.

use std::sync::Arc;
use std::time::Duration;

use patchbay_wire::{Events, MAX_MESSAGE};
use tokio::time::{Instant, sleep};

use super::event_stream::read_events;
use super::http_session::HttpSession;
use crate::backoff::{FIRST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER, backoff};
use crate::router::Router;

/// For a stream that may not be on offer at all.
const MAX_ATTEMPTS: u32 = 7;
/// A stream that ends sooner than this counts as a failure, for the pause before the next.
const SHORTEST_HEALTHY_STREAM: Duration = Duration::from_secs(1);

/// Keeps the stream open, and returns if the server offers none.
pub(super) async fn read_notifications(session: &HttpSession, router: &Arc<Router>) {
    session.wait_until_initialized().await;
    if session.is_modern() {
        return;
    }
    // A quiet stream may be dead, but some servers end the session when it closes. So the lists are fetched instead.
    let refresh_lists = async {
        loop {
            sleep(session.silence_timeout).await;
            router.observer.may_have_missed_notifications();
        }
    };
    tokio::select! {
        () = keep_stream_open(session, router) => {}
        () = refresh_lists => {}
    }
}

async fn keep_stream_open(session: &HttpSession, router: &Arc<Router>) {
    let mut events = Events::new(MAX_MESSAGE);
    let mut has_been_open = false;
    let mut has_gap = false;
    let mut refusals = 0_u32;
    let mut short_streams = 0_u32;
    loop {
        let response = match session.open_stream(events.last_id.as_deref()).await {
            Ok(response) => response,
            Err(refusal) => {
                let gives_up = match (has_been_open, refusal.may_be_transient) {
                    (true, true) => false,
                    (false, false) => true,
                    _ => refusals + 1 >= MAX_ATTEMPTS,
                };
                if gives_up {
                    session.note_stream_refused();
                    return;
                }
                if has_been_open {
                    router.health.request_check();
                }
                if !refusal.may_be_transient {
                    // The server may no longer have the event to resume from.
                    events.last_id = None;
                }
                let asked_for = refusal.cause.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
                sleep(backoff(refusals).max(asked_for)).await;
                refusals = refusals.saturating_add(1);
                has_gap = true;
                continue;
            }
        };
        if has_gap {
            router.observer.may_have_missed_notifications();
        }
        has_been_open = true;
        has_gap = false;
        refusals = 0;

        let opened = Instant::now();
        read_events(router, response, &mut events, None, None).await;
        short_streams = if opened.elapsed() > SHORTEST_HEALTHY_STREAM { 0 } else { short_streams.saturating_add(1) };
        let pause = match events.retry {
            Some(wanted) => wanted.clamp(FIRST_PAUSE, LONGEST_PAUSE),
            None => backoff(short_streams),
        };
        sleep(pause).await;
    }
}
