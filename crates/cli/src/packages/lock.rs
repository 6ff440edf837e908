//! `patchbay lock` installs a server's package, so that it starts from that install from then on.

use patchbay_diagnosis::Code;
use patchbay_hub::{Api, Trial, requests};
use patchbay_packages::{Goal, date_of};
use patchbay_storage::Home;

use super::job::{Attempt, ServerOutcome, finish, servers_with_packages, take};
use super::report::{note_data, print_changes, print_remarks};
use crate::failure::Outcome;
use crate::output;
use crate::source::with_saved_servers;

#[derive(clap::Args)]
pub struct Lock {
    #[arg(value_name = "SERVER", required_unless_present = "all", conflicts_with = "all")]
    servers: Vec<String>,
    /// Every enabled server that can be locked
    #[arg(long)]
    all: bool,
    /// Install it as of a day (2025-08-21), of its `release`, or as it last worked here (`last-good`)
    #[arg(long, value_name = "DATE|release|last-good")]
    as_of: Option<String>,
    /// Run this package's install script. May be repeated
    #[arg(long, value_name = "PACKAGE")]
    allow_scripts: Vec<String>,
}

impl Lock {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| {
            let mut outcomes = Vec::new();
            for server in self.chosen_servers(api).await? {
                outcomes.push(self.lock(api, &server, json).await?);
            }
            self.warn_of_unused_names(&outcomes);
            finish(&outcomes, json)
        })
        .await
    }

    async fn chosen_servers(&self, api: &Api) -> Outcome<Vec<String>> {
        if !self.all {
            // A misspelt name is refused before anything is installed.
            for name in &self.servers {
                api.send(requests::GetServer { name: name.clone() }).await?;
            }
            return Ok(self.servers.clone());
        }
        let mut names = Vec::new();
        for (name, package) in servers_with_packages(api).await? {
            match package.unlockable {
                Some(reason) => output::note(format_args!("`{name}` cannot be locked, because {reason}.")),
                None => names.push(name),
            }
        }
        if names.is_empty() {
            output::note(
                "There is no server to lock. Locking is for those that npx, uvx, Docker and their like start.",
            );
        }
        Ok(names)
    }

    fn goal(&self) -> Goal {
        match self.as_of.as_deref() {
            None => Goal::Lock,
            Some("release") => Goal::Release,
            Some("last-good") => Goal::LastGood,
            Some(date) => Goal::AsOf { date: date.to_owned() },
        }
    }

    async fn lock(&self, api: &Api, server: &str, json: bool) -> Outcome<ServerOutcome> {
        let mut outcome = ServerOutcome::of(server);
        let attempt = Attempt { goal: self.goal(), allow_scripts: self.allow_scripts.clone(), run_suites: false };
        let trial = match attempt.run(api, server).await? {
            Ok(trial) => trial,
            Err(cause) if self.all && cause.code == Code::NotLockable => {
                output::note(format_args!("{}.", cause.message));
                return Ok(outcome);
            }
            Err(cause) => {
                output::error(&cause);
                return Ok(ServerOutcome { error: Some(cause), ..outcome });
            }
        };
        if let Some(install) = trial.install {
            let has_changes = !trial.versions.is_empty() || !trial.tools.is_empty();
            if has_changes && !json {
                print_changes(&trial)?;
            }
            take(api, install, &mut outcome).await;
        } else if trial.problem.is_none() {
            output::note(format_args!("`{server}` is locked already, at {} {}.", trial.package, trial.to));
        }
        if outcome.switched {
            note_locked(&trial);
            note_data(outcome.data.as_ref());
        }
        print_remarks(&trial);
        Ok(ServerOutcome { trial: Some(trial), ..outcome })
    }

    fn warn_of_unused_names(&self, outcomes: &[ServerOutcome]) {
        if outcomes.iter().any(|outcome| outcome.error.is_some()) {
            return;
        }
        let trials: Vec<&Trial> = outcomes.iter().filter_map(|outcome| outcome.trial.as_ref()).collect();
        for name in &self.allow_scripts {
            if !trials.iter().any(|trial| trial.allowed_scripts.contains(name)) {
                output::warning(format_args!("no package `{name}` with an install script was installed"));
            }
        }
    }
}

fn note_locked(trial: &Trial) {
    let locked = format!("`{}` is locked at {} {}", trial.server, trial.package, trial.to);
    match trial.backdated_to_ms {
        Some(time_ms) => output::note(format_args!(
            "{locked}, as of {}. Going back also brings back old bugs and security holes.",
            date_of(time_ms)
        )),
        None => output::note(format_args!("{locked}.")),
    }
}
