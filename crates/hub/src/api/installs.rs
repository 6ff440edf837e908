//! The requests that lock, update, roll back and unlock a server.
//!
//! A new install takes two requests: `try_install` makes and tries it, and `take_install` switches to it. Each request
//! with a `job_id` sends `install_progress` events under that id, and `cancel_call` with it cancels the request.

use std::sync::Arc;

use patchbay_config::Launch;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{ChangingCall, Plan};
use patchbay_manager::{Server, Switch};
use patchbay_packages::{Goal, Installed, Job, MovedData, NewerReleases, Progress};
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::terminal::Terminal;
use super::{Effect, Request};
use crate::events::HubEvent;
use crate::hub::Hub;
use crate::installs::passed::PassedTrial;
use crate::installs::trial::{Trial, TrialRun};

impl Hub {
    fn progress_of(&self, job_id: &str) -> Progress {
        let events = self.events.clone();
        let job_id = job_id.to_owned();
        Arc::new(move |step| {
            let _ = events.send(HubEvent::InstallProgress { job_id: job_id.clone(), step: step.to_owned() });
        })
    }

    /// A trial that still waits for a decision is dropped, since the user has moved on.
    pub(super) async fn begin_job(
        &self,
        server: &Server,
        terminal: &Terminal,
        job_id: &str,
    ) -> Result<(Job, Launch), Diagnosis> {
        self.check_saves()?;
        self.passed_trials.discard(server.id()).await;
        self.manager.begin_install_job(server, &terminal.user(), self.progress_of(job_id)).await
    }

    /// Runs a switch in a task of its own, so that it is never cut off half way. If the sender leaves while it still
    /// waits for running calls, it is cancelled.
    async fn run_switch<F>(
        self: &Arc<Self>,
        job_id: String,
        switch: impl FnOnce(Arc<Self>, CancellationToken) -> F,
    ) -> Result<MovedData, Diagnosis>
    where
        F: Future<Output = Result<MovedData, Diagnosis>> + Send + 'static,
    {
        self.progress_of(&job_id)("Switching, once its running calls have ended");
        let cancel = self.quitting.child_token();
        let _registration = self.cancellations.register(job_id, cancel.clone());
        let _cancel_if_dropped = cancel.clone().drop_guard();
        let switched = tokio::spawn(switch(self.clone(), cancel)).await;
        switched.unwrap_or_else(|error| Err(Diagnosis::new(Code::HubUnavailable, error.to_string())))
    }
}

/// Installs a server's package beside what it runs now, and tries it.
#[derive(Serialize, Deserialize, TS)]
pub struct TryInstall {
    pub server: String,
    pub goal: Goal,
    /// The packages whose install scripts may run.
    pub allow_scripts: Vec<String>,
    /// Whether an update also runs the server's suites.
    pub run_suites: bool,
    /// If set, a case that may change something is skipped unless it is among these.
    pub allowed_calls: Option<Vec<ChangingCall>>,
    pub job_id: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for TryInstall {
    const METHOD: &str = "try_install";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = Trial;

    async fn run(self, hub: &Arc<Hub>) -> Result<Trial, Diagnosis> {
        let mut plan = Plan { allowed_changes: self.allowed_calls.clone(), ..hub.test_plan() };
        let _registration = hub.cancellations.register(self.job_id.clone(), plan.cancel.clone());
        if self.run_suites {
            plan.suites = hub.suites_of(&self.server, &plan).await?;
        }
        // The future is large, and would otherwise lie on the stack of every request.
        match plan.cancel.run_until_cancelled(Box::pin(self.install_and_try(hub, &plan))).await {
            Some(tried) => tried.map_err(|cause| plan.present(cause)),
            None => Err(Diagnosis::new(Code::Cancelled, format!("`{}` was left as it was", self.server))),
        }
    }
}

impl TryInstall {
    async fn install_and_try(&self, hub: &Arc<Hub>, plan: &Plan) -> Result<Trial, Diagnosis> {
        let server = hub.manager.server(&self.server)?;
        let transport = server.config()?.transport;
        let (job, launch) = hub.begin_job(&server, &self.terminal, &self.job_id).await?;
        let min_release_age_days = hub.settings.load().min_release_age_days;
        let Installed { candidate, waiting } =
            job.install(&self.goal, &self.allow_scripts, min_release_age_days).await?;

        let install = candidate.as_ref().map(|candidate| &candidate.install).or(job.current());
        let install = install.expect("a job makes a candidate unless there is a current install");
        let mut trial = Trial {
            server: self.server.clone(),
            package: install.package.clone(),
            from: job.current().map(|current| current.version.clone()),
            to: install.version.clone(),
            backdated_to_ms: if install.is_backdated { Some(install.as_of_ms) } else { None },
            waiting,
            pinned: job.recipe().pinned_version().filter(|pinned| *pinned != install.version).map(str::to_owned),
            skipped_scripts: install.skipped_scripts().iter().cloned().collect(),
            allowed_scripts: install.allowed_scripts().iter().cloned().collect(),
            ..Trial::default()
        };
        let Some(candidate) = candidate else { return Ok(trial) };
        trial.versions.clone_from(&candidate.version_changes);

        let progress = &hub.progress_of(&self.job_id);
        let run = TrialRun { manager: &hub.manager, server: &server, job: &job, launch: &launch, plan, progress };
        match run.run(&self.goal, &candidate, &mut trial).await {
            Ok(tools) => {
                trial.install = Some(candidate.install.number);
                // Only an update is put to the user with its differences before it is taken.
                let tools_to_approve = if matches!(self.goal, Goal::Update { .. }) { Some(tools) } else { None };
                hub.passed_trials
                    .keep(server.id().clone(), PassedTrial { candidate, job, transport, tools_to_approve });
            }
            Err(cause) => trial.problem = Some(cause.map_text(|text| hub.manager.masker().mask(text).into_owned())),
        }
        Ok(trial)
    }
}

/// Switches a server to the install that has passed its trial.
#[derive(Serialize, Deserialize, TS)]
pub struct TakeInstall {
    pub server: String,
    /// The trial's `install`.
    pub install: u32,
    pub job_id: String,
}

impl Request for TakeInstall {
    const METHOD: &str = "take_install";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = MovedData;

    async fn run(self, hub: &Arc<Hub>) -> Result<MovedData, Diagnosis> {
        let server = hub.manager.server(&self.server)?;
        let transport = server.config()?.transport;
        let trial = hub.passed_trials.take(server.id(), self.install);
        let Some(trial) = trial.filter(|trial| trial.transport == transport) else {
            let message = format!("the trial of `{}` is too old, or the server has changed since", self.server);
            return Err(Diagnosis::new(Code::ChangedMeanwhile, message).hint("try it again"));
        };
        hub.run_switch(self.job_id, |hub, cancel| async move {
            let approved = trial.tools_to_approve.as_ref().map(|(before, after)| (before.as_slice(), after.as_slice()));
            let to = Switch::To { install: &trial.candidate.install, approved };
            hub.manager.switch_install(&server, &trial.job, to, &cancel).await
        })
        .await
    }
}

/// Deletes an install that has passed its trial and is not wanted.
#[derive(Serialize, Deserialize, TS)]
pub struct DropInstall {
    pub server: String,
    /// The trial's `install`.
    pub install: u32,
}

impl Request for DropInstall {
    const METHOD: &str = "drop_install";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let trial = hub.passed_trials.take(hub.manager.server(&self.server)?.id(), self.install);
        blocking(move || drop(trial)).await;
        Ok(())
    }
}

/// Switches a server to its previous install. No registry is asked.
#[derive(Serialize, Deserialize, TS)]
pub struct RollBack {
    pub server: String,
    pub job_id: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for RollBack {
    const METHOD: &str = "roll_back";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = MovedData;

    async fn run(self, hub: &Arc<Hub>) -> Result<MovedData, Diagnosis> {
        let server = hub.manager.server(&self.server)?;
        let (job, _) = hub.begin_job(&server, &self.terminal, &self.job_id).await?;
        let Some(previous) = job.previous().cloned() else {
            let message = format!("`{}` has no earlier install to go back to", self.server);
            return Err(Diagnosis::new(Code::NotFound, message).hint("lock it as of an earlier date"));
        };
        hub.run_switch(self.job_id, |hub, cancel| async move {
            hub.manager.switch_install(&server, &job, Switch::Back(&previous), &cancel).await
        })
        .await
    }
}

/// Has a server run as its entry is written again.
#[derive(Serialize, Deserialize, TS)]
pub struct Unlock {
    pub server: String,
    pub job_id: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for Unlock {
    const METHOD: &str = "unlock";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = MovedData;

    async fn run(self, hub: &Arc<Hub>) -> Result<MovedData, Diagnosis> {
        let server = hub.manager.server(&self.server)?;
        let (job, _) = hub.begin_job(&server, &self.terminal, &self.job_id).await?;
        if !job.has_lock() {
            return Err(Diagnosis::new(Code::Usage, format!("`{}` is not locked", self.server)));
        }
        hub.run_switch(self.job_id, |hub, cancel| async move {
            hub.manager.switch_install(&server, &job, Switch::Unlock, &cancel).await
        })
        .await
    }
}

/// Asks the registry for a newer release of a locked server's package. The server's status shows the answer.
#[derive(Serialize, Deserialize, TS)]
pub struct CheckForUpdate {
    pub server: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for CheckForUpdate {
    const METHOD: &str = "check_for_update";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = NewerReleases;

    async fn run(self, hub: &Arc<Hub>) -> Result<Self::Reply, Diagnosis> {
        let server = hub.manager.server(&self.server)?;
        let min_release_age_days = hub.settings.load().min_release_age_days;
        Box::pin(hub.manager.check_for_update(&server, &self.terminal.user(), min_release_age_days)).await
    }
}
