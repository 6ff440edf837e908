//! The hub that a command starts when none runs, and that leaves when it is no longer needed.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{Event, State};
use patchbay_process::patchbay_program;
use patchbay_storage::Home;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::detach;
use crate::host::Host;
use crate::hub::{Hub, HubKind, HubOptions};
use crate::hub_environment::variables_for_hub;

/// How long an unused hub stays, so that a run of commands shares one.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts a background hub, and blocks until it listens or has failed.
pub(crate) fn spawn(home: &Home) -> Result<(), Diagnosis> {
    home.create()?;
    let report = detach::run_detach(home.path(), variables_for_hub())
        .map_err(|error| Diagnosis::io("start Patchbay in the background", &error))?;
    serde_json::from_str(&report).unwrap_or_else(|_| {
        Err(Diagnosis::new(Code::HubUnavailable, "Patchbay quit as soon as it was started in the background")
            .hint("run `patchbay serve` to see why"))
    })
}

/// Starts the background hub, and lets its report reach the starter. This process must then end.
///
/// Some clients end all their descendants when they exit. With its parent gone, the hub is no client's descendant.
pub fn detach_hub() -> std::io::Result<()> {
    detach::spawn_hub(Command::new(patchbay_program()).args(["serve", "--background"]))
}

/// Runs the background hub until `interrupted`, until it is told to quit, or until it has been unused for a while.
///
/// This closes the descriptors that the process inherited, so it must be called before anything is opened. One line
/// on stdout reports how the hub's start went.
pub fn serve_in_background<F: Future>(home: Home, interrupted: impl FnOnce() -> F) -> std::io::Result<()> {
    detach::leave_starter();
    crate::log_to_file(&home, "hub");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let interrupted = interrupted();
        let started = Host::start(HubOptions::new(home, HubKind::Background)).await;
        let report = serde_json::to_string(&started.as_ref().map(drop)).unwrap_or_default();
        let _ = writeln!(std::io::stdout(), "{report}");
        let Ok(host) = started else { return };
        tokio::select! {
            _ = interrupted => {}
            _ = host.until_it_must_quit() => {}
            () = host.hub.until_unused() => {}
        }
        host.shut_down().await;
        patchbay_connection::finish_renewals().await;
    });
    runtime.shutdown_background();
    Ok(())
}

impl Hub {
    /// Whether a server runs or anyone would miss the hub. The caller's own attachments do not count.
    pub(crate) fn is_in_use(&self, own_attachments: usize) -> bool {
        *self.attached.borrow() > own_attachments
            || self.gateway.has_sessions()
            || self.manager.servers().iter().any(|server| is_active(server.status().state))
    }

    /// A client that has used HTTP cannot start a hub again, so a hub that has served one stays.
    fn may_leave(&self) -> bool {
        !self.gateway.has_served_http() && !self.is_in_use(0)
    }

    /// Ends once the hub has been unused for [`IDLE_TIMEOUT`].
    async fn until_unused(&self) {
        let mut attached = self.attached.subscribe();
        let mut events = self.manager.events();
        loop {
            tokio::select! {
                _ = attached.changed() => {}
                () = next_change_of_state(&mut events) => {}
                () = tokio::time::sleep(IDLE_TIMEOUT), if self.may_leave() => {
                    if self.may_leave() {
                        return;
                    }
                }
            }
        }
    }
}

fn is_active(state: State) -> bool {
    matches!(state, State::FinishingCalls | State::Running | State::Starting | State::Stopping | State::BackingOff)
}

async fn next_change_of_state(events: &mut Receiver<Event>) {
    loop {
        if let Ok(Event::Server { .. } | Event::ServerRemoved { .. }) | Err(RecvError::Lagged(_)) = events.recv().await
        {
            return;
        }
    }
}
