//! Gives a command its hub: the running one, or one of the command's own for the saved servers or a `--config` file.
//! The servers of a command's own hub end with the command.

use std::path::PathBuf;

use patchbay_config::{ServersFile, quote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, requests};
use patchbay_manager::State;
use patchbay_storage::Home;

use crate::failure::{Failure, Outcome};
use crate::interrupt::interruption;
use crate::output;

#[derive(clap::Args, Default)]
pub struct Source {
    /// Use this file's servers in place of the saved ones, and save nothing
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Source {
    /// Runs `work` against the file's servers, the running hub, or the saved servers, in that order.
    pub async fn with<T>(&self, home: Home, work: impl AsyncFnOnce(&Api) -> Outcome<T>) -> Outcome<T> {
        let interruption = interruption();
        let api = match &self.config {
            Some(config) => Api::for_config(home, config.clone()).await,
            None => Api::running_or_own(home).await,
        };
        let api = api.map_err(failure_to_open_hub)?;
        check_has_read_servers(&api).await?;
        let outcome = tokio::select! {
            outcome = work(&api) => outcome,
            () = interruption => Err(Failure::Interrupted),
        };
        api.leave().await;
        outcome
    }
}

/// Runs `work` against the saved servers.
pub async fn with_saved_servers<T>(home: Home, work: impl AsyncFnOnce(&Api) -> Outcome<T>) -> Outcome<T> {
    Source::default().with(home, work).await
}

/// Like [`with_saved_servers`], for `work` that may restart servers. Afterwards the user is told which servers have yet
/// to restart.
pub async fn change_saved<T>(home: Home, work: impl AsyncFnOnce(&Api) -> Outcome<T>) -> Outcome<T> {
    with_saved_servers(home, async |api| {
        let outcome = work(api).await?;
        for server in api.send(requests::ListServers {}).await.unwrap_or_default() {
            if server.state == State::FinishingCalls {
                note_waiting_restart(&server.name);
            }
        }
        Ok(outcome)
    })
    .await
}

pub fn note_waiting_restart(name: &str) {
    output::note(format_args!(
        "`{name}` is waiting for a running call to end, and will then restart. `patchbay restart {} --now` cuts it off.",
        quote(name)
    ));
}

/// A hub that outlives this command: the running hub, or a new one if the saved servers can be read.
pub async fn lasting_hub(home: &Home) -> Outcome<Api> {
    if let Some(api) = Api::running(home).await? {
        check_has_read_servers(&api).await?;
        return Ok(api);
    }
    ServersFile::of(home).read().map_err(Failure::Refused)?;
    Ok(Api::running_or_background(home).await?)
}

/// Fails if the hub has no servers because it was started on a file that cannot be read.
async fn check_has_read_servers(api: &Api) -> Outcome {
    let Some(problem) = api.send(requests::GetHubInfo {}).await?.config_problem else { return Ok(()) };
    if api.send(requests::ListServers {}).await?.is_empty() {
        return Err(Failure::Refused(problem));
    }
    Ok(())
}

/// A hub that does not open counts as wrong input, unless another hub or the port is in its way.
pub fn failure_to_open_hub(cause: Diagnosis) -> Failure {
    match cause.code {
        Code::HubUnavailable | Code::HubRunning | Code::HubVersion | Code::PortTaken => Failure::Failed(cause),
        _ => Failure::Refused(cause),
    }
}
