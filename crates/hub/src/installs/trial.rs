//! Starts a new install beside the current one, and finds out whether it works and what it changes.

use patchbay_config::{Endpoint, Launch};
use patchbay_connection::{MCPTool, Options};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{Plan, TestReport, TestResult};
use patchbay_manager::{
    MCPServerManager, Revival, Server, ToolChange, empty_schemas, has_empty_schemas, tool_changes_between,
};
use patchbay_packages::{Candidate, Goal, Install, Job, Progress, VersionChange};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What came of trying a new install. Nothing has changed for the server yet.
#[derive(Default, Serialize, Deserialize, TS)]
pub struct Trial {
    pub server: String,
    pub package: String,
    /// The version that is locked now.
    pub from: Option<String>,
    pub to: String,
    /// The number by which to take the new install. `None` if it failed, or if the current one is all that was asked.
    pub install: Option<u32>,
    /// Why the new install is not to be taken.
    pub problem: Option<Diagnosis>,
    pub warnings: Vec<Diagnosis>,
    /// What else to try, if the server does not work as it is either.
    pub revivals: Vec<Revival>,
    /// The time to which the new install goes back.
    pub backdated_to_ms: Option<u64>,
    /// A newer release that was passed over, because it is too young.
    pub waiting: Option<String>,
    /// The version that the entry names, if that is another than `to`.
    pub pinned: Option<String>,
    pub versions: Vec<VersionChange>,
    pub tools: Vec<ToolChange>,
    /// The built-in checks and the suites. Only an update runs them.
    pub tests: Option<TestReport>,
    /// The ids of the failed checks that do not count, since the server did not pass them before.
    pub excused_checks: Vec<String>,
    /// The packages whose install scripts have not been run.
    pub skipped_scripts: Vec<String>,
    pub allowed_scripts: Vec<String>,
}

/// What a trial works with.
pub(crate) struct TrialRun<'a> {
    pub(crate) manager: &'a MCPServerManager,
    pub(crate) server: &'a Server,
    pub(crate) job: &'a Job,
    /// The server as its entry is written.
    pub(crate) launch: &'a Launch,
    pub(crate) plan: &'a Plan,
    pub(crate) progress: &'a Progress,
}

/// The server's tools, before and after.
pub(crate) type ToolsOfBoth = (Vec<MCPTool>, Vec<MCPTool>);

impl TrialRun<'_> {
    /// Fills in `trial`. An error is the reason for not taking the candidate.
    pub(crate) async fn run(
        &self,
        goal: &Goal,
        candidate: &Candidate,
        trial: &mut Trial,
    ) -> Result<ToolsOfBoth, Diagnosis> {
        (self.progress)("Starting the new install");
        self.job.lend_data(candidate).await?;
        let after = self.tools_of(&candidate.install).await;
        // The runner is never started for a comparison, since it would run install scripts.
        let listed_before = match self.job.current() {
            Some(current) => self.tools_of(current).await.ok(),
            None => None,
        };
        let starts_before = listed_before.is_some();
        let after = after.map_err(|cause| self.explain_failed_start(cause, starts_before, trial))?;
        let before = listed_before.or_else(|| self.server.catalog().map(|catalog| catalog.tools.clone()));
        if let Some(before) = &before {
            trial.tools = tool_changes_between(before, &after, self.manager.masker());
        }

        if has_empty_schemas(&after) {
            let cause = self.advise_revival(empty_schemas(&trial.server), trial);
            // Locking what runs today makes nothing worse.
            if *goal != Goal::Lock {
                return Err(cause);
            }
            trial.warnings.push(cause);
        }
        if matches!(goal, Goal::Update { .. }) {
            let baseline = if starts_before { self.job.current() } else { None };
            self.test(&candidate.install, baseline, trial).await?;
        }
        self.job.restore_after_trial(candidate).await?;
        Ok((before.unwrap_or_default(), after))
    }

    fn launch_of(&self, install: &Install) -> Launch {
        Launch { endpoint: Endpoint::Process(self.job.process_of(install)), ..self.launch.clone() }
    }

    async fn tools_of(&self, install: &Install) -> Result<Vec<MCPTool>, Diagnosis> {
        let launch = self.launch_of(install);
        let options = Options { capabilities: self.manager.default_capabilities(), ..Options::default() };
        let connection = self.manager.launcher().open(&launch, options).await?;
        let listed = connection.list_tools(launch.start_timeout).await;
        connection.close().await;
        Ok(listed?.items)
    }

    fn explain_failed_start(&self, cause: Diagnosis, starts_before: bool, trial: &mut Trial) -> Diagnosis {
        if starts_before {
            return cause.hint("the install that it has now still works; try again after the next release");
        }
        if self.manager.is_server_alive(&self.launch.name) {
            return cause.hint("a trial starts a second copy of the server; if it cannot run twice, stop it first");
        }
        self.advise_revival(cause, trial)
    }

    fn advise_revival(&self, cause: Diagnosis, trial: &mut Trial) -> Diagnosis {
        trial.revivals = self.server.revivals_after(&cause);
        self.server.advise_revival(cause)
    }

    /// Few servers pass every built-in check. One that fails counts only if `baseline` does better.
    async fn test(&self, install: &Install, baseline: Option<&Install>, trial: &mut Trial) -> Result<(), Diagnosis> {
        (self.progress)("Testing the new install");
        let report = patchbay_harness::test(self.launch_of(install).into(), self.plan).await?;
        let mut failed: Vec<&TestResult> = report.results.iter().filter(|result| result.has_failed()).collect();

        if failed.iter().any(|result| !result.is_case()) {
            let mut report_before = None;
            if let Some(baseline) = baseline {
                (self.progress)("Testing the present install, to compare");
                let checks_only = Plan { suites: Vec::new(), ..self.plan.clone() };
                report_before = Some(patchbay_harness::test(self.launch_of(baseline).into(), &checks_only).await?);
            }
            let failed_before = |id: &str| match &report_before {
                Some(before) => before.results.iter().any(|result| result.id == id && result.has_failed()),
                None => true,
            };
            for result in &failed {
                if !result.is_case() && failed_before(&result.id) {
                    trial.excused_checks.push(result.id.clone());
                }
            }
            failed.retain(|result| !trial.excused_checks.contains(&result.id));
        }

        let mut evidence = Vec::new();
        for result in failed {
            evidence.push(format!("{}: {}", result.title, result.message.as_deref().unwrap_or_default()));
        }
        trial.tests = Some(report);
        if evidence.is_empty() {
            return Ok(());
        }
        let message = format!("{} {} fails tests that `{}` has to pass", trial.package, trial.to, trial.server);
        let hint = "wait for the next release; or if a saved test is out of date, change that test";
        Err(Diagnosis::new(Code::TrialFailed, message).evidence(evidence).hint(hint))
    }
}
