//! The hub's events on their way to the page.

use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use patchbay_hub::{Api, HubEvent};
use patchbay_manager::Event;
use tauri::ipc::Channel;
use tokio::sync::watch;

/// A batch of this many events means that the hub is busy.
const BUSY: usize = 8;
/// A channel queues without limit for a page that falls behind, so a busy hub's batches are sent as a few large ones.
const GATHERING: Duration = Duration::from_millis(250);
const MAX_COMPLETIONS: usize = 50;
const MAX_LINES: usize = 1000;

/// The page's subscription. A channel does not notice that its page has gone, so it must be ended.
#[derive(Default)]
pub struct Subscription(watch::Sender<()>);

impl Subscription {
    /// Ends the one before, and sends the events to `channel` from now on.
    pub fn begin(&self, api: Api, channel: Channel<Vec<HubEvent>>) {
        self.end();
        let mut ended = self.0.subscribe();
        tauri::async_runtime::spawn(async move { forward(api.events().take_until(ended.changed()), channel).await });
    }

    pub fn end(&self) {
        self.0.send_replace(());
    }
}

async fn forward(batches: impl Stream<Item = Vec<HubEvent>>, channel: Channel<Vec<HubEvent>>) {
    let mut batches = pin!(batches.fuse());
    let mut is_busy = false;
    while let Some(mut events) = batches.next().await {
        if is_busy {
            events.extend(batches.by_ref().take_until(tokio::time::sleep(GATHERING)).concat().await);
        }
        is_busy = events.len() >= BUSY;
        keep_newest(&mut events, MAX_COMPLETIONS, |event| matches!(event, HubEvent::ToolCompleted { .. }));
        if keep_newest(&mut events, MAX_LINES, is_line) {
            events.push(HubEvent::Lagged);
        }
        if channel.send(events).is_err() {
            return;
        }
    }
}

fn is_line(event: &HubEvent) -> bool {
    matches!(event, HubEvent::Manager(Event::Log { .. } | Event::Notification { .. }))
}

/// Drops the oldest events of a kind until `limit` are left, and says whether there were any to drop.
fn keep_newest(events: &mut Vec<HubEvent>, limit: usize, is_kind: fn(&HubEvent) -> bool) -> bool {
    let surplus = events.iter().filter(|event| is_kind(event)).count().saturating_sub(limit);
    let mut seen = 0;
    events.retain(|event| {
        seen += usize::from(is_kind(event));
        !is_kind(event) || seen > surplus
    });
    surplus > 0
}
