//! `patchbay rollback` and `patchbay unlock`, which install nothing and so work with no network.

use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Terminal, requests};
use patchbay_packages::MovedData;
use patchbay_storage::Home;

use super::job::{ServerOutcome, finish, job_id, send_job, servers_with_packages};
use super::report::note_data;
use crate::failure::Outcome;
use crate::output;
use crate::source::with_saved_servers;

pub async fn roll_back(home: Home, server: String, json: bool) -> Outcome {
    with_saved_servers(home, async |api| {
        let request = requests::RollBack { server: server.clone(), job_id: job_id(), terminal: Terminal::current() };
        let data = send_job(api, &server, request).await?;
        let package = api.send(requests::GetServer { name: server.clone() }).await?.package.unwrap_or_default();
        let version = package.locked.unwrap_or_default();
        output::note(format_args!("`{server}` is back at {} {version}.", package.name.unwrap_or_default()));
        note_data(Some(&data));
        finish(&[outcome_of(&server, Ok(data))], json)
    })
    .await
}

#[derive(clap::Args)]
pub struct Unlock {
    #[arg(value_name = "SERVER", required_unless_present = "all", conflicts_with = "all")]
    servers: Vec<String>,
    /// Every enabled server that is locked
    #[arg(long)]
    all: bool,
}

impl Unlock {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| {
            let mut names = self.servers.clone();
            for name in &names {
                api.send(requests::GetServer { name: name.clone() }).await?;
            }
            if self.all {
                let servers = servers_with_packages(api).await?.into_iter();
                names = servers.filter(|(_, package)| package.locked.is_some()).map(|(name, _)| name).collect();
            }
            if names.is_empty() {
                output::note("No server is locked.");
            }
            let mut outcomes = Vec::new();
            for server in names {
                let request =
                    requests::Unlock { server: server.clone(), job_id: job_id(), terminal: Terminal::current() };
                let unlocked = send_job(api, &server, request).await;
                match &unlocked {
                    Ok(_) => output::note(format_args!("`{server}` is unlocked, and runs as its settings say.")),
                    Err(cause) => output::error(cause),
                }
                note_data(unlocked.as_ref().ok());
                outcomes.push(outcome_of(&server, unlocked));
            }
            finish(&outcomes, json)
        })
        .await
    }
}

fn outcome_of(server: &str, switched: Result<MovedData, Diagnosis>) -> ServerOutcome {
    match switched {
        Ok(data) => ServerOutcome { switched: true, data: Some(data), ..ServerOutcome::of(server) },
        Err(cause) => ServerOutcome { error: Some(cause), ..ServerOutcome::of(server) },
    }
}
