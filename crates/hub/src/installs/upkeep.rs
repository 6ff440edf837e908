//! What a running hub does for its installs unasked. It asks no registry unless `check_for_updates` is on.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use patchbay_manager::State;
use patchbay_storage::now_ms;

use crate::api::Request;
use crate::api::requests::CheckForUpdate;
use crate::api::types::Terminal;
use crate::hub::Hub;

const CHECK_EVERY_MS: u64 = 24 * 3600 * 1000;
/// A check that has failed is tried again after this time.
const LOOK_EVERY: Duration = Duration::from_secs(3600);

pub(crate) async fn keep_up_installs(hub: Arc<Hub>) {
    hub.manager.clear_installs_of_removed_servers().await;
    let mut is_on = hub.checks_for_updates.subscribe();
    loop {
        let mut next_look = None;
        if *is_on.borrow_and_update() {
            check_servers_that_are_due(&hub).await;
            next_look = Some(tokio::time::sleep(LOOK_EVERY));
        }
        tokio::select! {
            _ = is_on.changed() => {}
            Some(()) = OptionFuture::from(next_look) => {}
        }
    }
}

async fn check_servers_that_are_due(hub: &Arc<Hub>) {
    for server in hub.manager.servers() {
        let status = server.status();
        let Some(package) = status.package.filter(|package| package.locked.is_some()) else { continue };
        let is_due = package.checked_ms.is_none_or(|checked_ms| now_ms() >= checked_ms + CHECK_EVERY_MS);
        if is_due && status.state != State::Disabled {
            let request = CheckForUpdate { server: status.name, terminal: Terminal::default() };
            if let Err(cause) = request.run(hub).await {
                tracing::warn!("no update could be looked for: {}", cause.message);
            }
        }
    }
}
