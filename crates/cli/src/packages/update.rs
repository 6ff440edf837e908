//! `patchbay update` tries a newer install beside the current one, shows what it changes, and switches if it passes.

use patchbay_config::quote;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, requests};
use patchbay_packages::Goal;
use patchbay_storage::Home;

use super::job::{Attempt, ServerOutcome, finish, take};
use super::outdated::ask_registries;
use super::report::{note_data, print_changes, print_remarks};
use crate::failure::{Failure, Outcome};
use crate::inputs::{ask_yes_or_no, can_ask};
use crate::output::{self, count};
use crate::source::with_saved_servers;

#[derive(clap::Args)]
pub struct Update {
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    server: Option<String>,
    /// Every locked server that has a newer release
    #[arg(long)]
    all: bool,
    /// This version, however young, in place of the newest that is a few days old
    #[arg(long, value_name = "VERSION", conflicts_with = "all")]
    to: Option<String>,
    /// Try it and show what would change, but do not switch
    #[arg(long)]
    dry_run: bool,
    /// Do not ask: run the server's suites, and switch if the trial passes
    #[arg(long, short)]
    yes: bool,
    /// Leave out the server's suites
    #[arg(long)]
    no_suites: bool,
    /// Run this package's install script. May be repeated
    #[arg(long, value_name = "PACKAGE")]
    allow_scripts: Vec<String>,
}

impl Update {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        if !self.yes && !self.dry_run && !can_ask() {
            let cause = Diagnosis::new(Code::Usage, "an update asks before it switches, and there is no terminal");
            return Err(cause.hint("add `--yes`, or `--dry-run` to see what would change").into());
        }
        with_saved_servers(home, async |api| {
            let mut names = Vec::from_iter(self.server.clone());
            let mut has_unasked_registry = false;
            if self.all {
                let findings = ask_registries(api).await?;
                names = findings.servers.into_iter().map(|server| server.name).collect();
                has_unasked_registry = !findings.errors.is_empty();
            }
            let mut outcomes = Vec::new();
            for name in names {
                outcomes.push(self.update(api, &name, json).await?);
            }
            finish(&outcomes, json)?;
            if has_unasked_registry { Err(Failure::Shown) } else { Ok(()) }
        })
        .await
    }

    async fn update(&self, api: &Api, server: &str, json: bool) -> Outcome<ServerOutcome> {
        let mut outcome = ServerOutcome::of(server);
        let attempt = Attempt {
            goal: Goal::Update { to: self.to.clone() },
            allow_scripts: self.allow_scripts.clone(),
            run_suites: self.wants_suites(api, server).await?,
        };
        let trial = match attempt.run(api, server).await? {
            Ok(trial) => trial,
            Err(cause) => {
                output::error(&cause);
                return Ok(ServerOutcome { error: Some(cause), ..outcome });
            }
        };
        if trial.install.is_none() && trial.problem.is_none() {
            output::note(format_args!("`{server}` is up to date, at {} {}.", trial.package, trial.to));
        } else if !json {
            print_changes(&trial)?;
        }
        print_remarks(&trial);

        if let Some(install) = trial.install {
            let question = format!("Switch `{server}` to the new install?");
            if !self.dry_run && (self.yes || ask_yes_or_no(&question).await) {
                take(api, install, &mut outcome).await;
            } else {
                api.send(requests::DropInstall { server: server.to_owned(), install }).await?;
                output::note(format_args!("The trial passed. `{server}` was left as it was."));
            }
        }
        if outcome.switched {
            let way_back = if trial.from.is_some() { "rollback" } else { "unlock" };
            let undo = format!("`patchbay {way_back} {}` goes back", quote(server));
            output::note(format_args!("`{server}` now runs {} {}. {undo}.", trial.package, trial.to));
            note_data(outcome.data.as_ref());
        }
        Ok(ServerOutcome { trial: Some(trial), ..outcome })
    }

    async fn wants_suites(&self, api: &Api, server: &str) -> Outcome<bool> {
        let suites = api.send(requests::ListSuites { server: server.to_owned() }).await?;
        if suites.is_empty() || self.no_suites {
            return Ok(false);
        }
        if self.yes {
            return Ok(true);
        }
        let suites = count(suites.len(), "suite");
        if can_ask() {
            let question = format!("`{server}` has {suites}. Make those calls, for real, on the new install?");
            return Ok(ask_yes_or_no(&question).await);
        }
        output::note(format_args!("`{server}` has {suites}, whose calls are real. They are made only with `--yes`."));
        Ok(false)
    }
}
