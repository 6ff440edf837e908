//! The hub's events on their way to the page.

use std::future::ready;

use futures_util::StreamExt;
use patchbay_hub::{Api, HubEvent};
use tauri::ipc::Channel;
use tokio::sync::watch;

/// The page's subscription. A channel does not notice that its page has gone, so it must be ended.
#[derive(Default)]
pub struct Subscription(watch::Sender<()>);

impl Subscription {
    /// Ends the one before, and sends the events to `channel` from now on.
    pub fn begin(&self, api: Api, channel: Channel<Vec<HubEvent>>) {
        self.end();
        let mut ended = self.0.subscribe();
        tauri::async_runtime::spawn(async move {
            api.events().take_until(ended.changed()).all(|batch| ready(channel.send(batch).is_ok())).await
        });
    }

    pub fn end(&self) {
        self.0.send_replace(());
    }
}
