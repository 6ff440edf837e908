//! Sends the requests of an install, and shows their progress.

use futures_util::StreamExt;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, HubEvent, Request, Terminal, Trial, requests};
use patchbay_manager::{PackageStatus, State};
use patchbay_packages::{Goal, MovedData};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::inputs::{ask_yes_or_no, can_ask};
use crate::output;
use crate::waiting::Waiting;

/// What a command has done with one server, as `--json` prints it.
#[derive(Default, Serialize)]
pub struct ServerOutcome {
    pub name: String,
    /// Whether the server now runs from another install than before.
    pub switched: bool,
    pub trial: Option<Trial>,
    pub data: Option<MovedData>,
    /// Why there was no trial, or no switch after one that passed.
    pub error: Option<Diagnosis>,
}

impl ServerOutcome {
    pub fn of(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn failure(&self) -> Option<&Diagnosis> {
        self.error.as_ref().or_else(|| self.trial.as_ref()?.problem.as_ref())
    }
}

/// Prints the JSON, and fails if any server has. Their errors have been shown.
pub fn finish(outcomes: &[ServerOutcome], json: bool) -> Outcome {
    if json {
        output::print_json(&serde_json::json!({"servers": outcomes}))?;
    }
    if outcomes.iter().any(|outcome| outcome.failure().is_some()) { Err(Failure::Shown) } else { Ok(()) }
}

/// The enabled servers that a runner of packages would start.
pub async fn servers_with_packages(api: &Api) -> Outcome<Vec<(String, PackageStatus)>> {
    let mut servers = Vec::new();
    for server in api.send(requests::ListServers {}).await? {
        if let Some(package) = server.package
            && server.state != State::Disabled
        {
            servers.push((server.name, package));
        }
    }
    Ok(servers)
}

pub fn job_id() -> String {
    format!("command-{}", std::process::id())
}

/// Sends a request that carries [`job_id`]. Its steps go on the spinner, or with no terminal each on a line.
pub async fn send_job<R: Request>(api: &Api, server: &str, request: R) -> Result<R::Reply, Diagnosis> {
    let mut batches = api.events_unattended();
    // The first batch says that the events have begun, so no step is missed.
    batches.next().await;
    Waiting::on(server, async |waiting| {
        let showing = async {
            while let Some(batch) = batches.next().await {
                for event in batch {
                    if let HubEvent::InstallProgress { job_id: id, step } = event
                        && id == job_id()
                    {
                        waiting.show_or_note(&format!("{server}: {step}"));
                    }
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            reply = api.send(request) => reply,
            never = showing => never,
        }
    })
    .await
}

/// What to install for a server, and how to try it.
pub struct Attempt {
    pub goal: Goal,
    pub allow_scripts: Vec<String>,
    pub run_suites: bool,
}

impl Attempt {
    /// Installs and tries. A person at a terminal is asked about install scripts, and it is done again if they allow one.
    pub async fn run(mut self, api: &Api, server: &str) -> Outcome<Result<Trial, Diagnosis>> {
        let mut asked: Vec<String> = Vec::new();
        loop {
            let request = requests::TryInstall {
                server: server.to_owned(),
                goal: self.goal.clone(),
                allow_scripts: self.allow_scripts.clone(),
                run_suites: self.run_suites,
                allowed_calls: None,
                job_id: job_id(),
                terminal: Terminal::current(),
            };
            let tried = send_job(api, server, request).await;
            let with_scripts = match &tried {
                Ok(trial) if trial.install.is_some() || trial.problem.is_some() => trial.skipped_scripts.clone(),
                Err(cause) if cause.code == Code::NeedsScripts => cause.evidence.clone(),
                // A mistake in the command is the same for every server.
                Err(cause) if cause.code == Code::Usage => return Err(cause.clone().into()),
                _ => Vec::new(),
            };
            let allowed_before = self.allow_scripts.len();
            for package in with_scripts {
                if can_ask() && !asked.contains(&package) {
                    let question = format!("{package} has an install script, which can do all that you can. Run it?");
                    if ask_yes_or_no(&question).await {
                        self.allow_scripts.push(package.clone());
                    }
                    asked.push(package);
                }
            }
            if self.allow_scripts.len() == allowed_before {
                return Ok(tried);
            }
        }
    }
}

/// Switches to the install with that number, and notes the result in `outcome`.
pub async fn take(api: &Api, install: u32, outcome: &mut ServerOutcome) {
    let request = requests::TakeInstall { server: outcome.name.clone(), install, job_id: job_id() };
    match send_job(api, &outcome.name, request).await {
        Ok(data) => {
            outcome.switched = true;
            outcome.data = Some(data);
        }
        Err(cause) => {
            output::error(&cause);
            outcome.error = Some(cause);
        }
    }
}
