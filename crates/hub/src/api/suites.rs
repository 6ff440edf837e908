//! The requests that edit a server's suites (files of test cases), and that run the test harness on the server.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock};

use patchbay_config::Launch;
use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{ChangingCall, Plan, Progress, Suite, SuiteFolder, SuiteProblem, TestReport, TestResult};
use patchbay_secrets::Masker;
use patchbay_storage::{blocking, read_text};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::entries::GetEntry;
use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::Hub;

impl Hub {
    fn suite_folder(&self, server: &str) -> Result<SuiteFolder, Diagnosis> {
        self.manager.server(server)?;
        Ok(SuiteFolder::of(&self.options.home, server))
    }

    async fn launch_of(&self, server: &str) -> Result<Launch, Diagnosis> {
        self.manager.resolve(self.manager.server(server)?.config()?).await
    }

    /// The masker, once it knows this server's secrets even if the server has never run.
    pub(super) async fn masker_for(&self, server: &str) -> Masker {
        // Filling in the entry teaches the masker the entry's secrets. If that fails, the secrets could not be read
        // anyway.
        let _ = self.launch_of(server).await;
        self.manager.masker().clone()
    }

    pub(super) fn test_plan(&self) -> Plan {
        Plan {
            environment: self.manager.options().environment,
            secrets: Some(self.secrets.clone()),
            capabilities: Some(self.manager.default_capabilities()),
            identities: self.manager.identities(),
            accounts: self.manager.accounts().cloned(),
            masker: self.manager.masker().clone(),
            cancel: self.quitting.child_token(),
            ..Plan::default()
        }
    }

    pub(super) async fn suites_of(&self, server: &str, plan: &Plan) -> Result<Vec<Suite>, Diagnosis> {
        let suite_folder = self.suite_folder(server)?;
        blocking(move || suite_folder.suites()).await.map_err(|cause| plan.present(cause))
    }
}

/// The file names of a server's suites.
#[derive(Serialize, Deserialize, TS)]
pub struct ListSuites {
    pub server: String,
}

impl Request for ListSuites {
    const METHOD: &str = "list_suites";
    const EFFECT: Effect = Effect::Reads(&[Topic::SuiteNames]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let suite_folder = hub.suite_folder(&self.server)?;
        blocking(move || suite_folder.names()).await
    }
}

/// The text of a suite, with known secrets masked.
#[derive(Serialize, Deserialize, TS)]
pub struct GetSuite {
    pub server: String,
    /// The suite's file name.
    pub name: String,
}

impl Request for GetSuite {
    const METHOD: &str = "get_suite";
    const EFFECT: Effect = Effect::Reads(&[Topic::SuiteTexts]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let path = hub.suite_folder(&self.server)?.path(&self.name)?;
        let masker = hub.masker_for(&self.server).await;
        blocking(move || Ok(masker.mask(&read_text(&path)?).into_owned())).await
    }
}

/// The mistakes in the text of a suite. Nothing is saved.
#[derive(Serialize, Deserialize, TS)]
pub struct CheckSuite {
    /// The suite's file name.
    pub name: String,
    /// YAML, or JSON if the name says so.
    pub text: String,
}

impl Request for CheckSuite {
    const METHOD: &str = "check_suite";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<SuiteProblem>;

    async fn run(self, _hub: &Arc<Hub>) -> Result<Vec<SuiteProblem>, Diagnosis> {
        Ok(blocking(move || Suite::problems(&self.name, &self.text)).await)
    }
}

/// Saves a suite, if it is valid and has no known secret in it. Answers with the saved text, which also has any cases
/// that were appended to the file during the edit.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveSuite {
    pub server: String,
    /// The suite's file name.
    pub name: String,
    /// YAML, or JSON if the name says so.
    pub text: String,
    /// The text that the edit began from, which the file must still have. `null` stands for a new suite.
    pub before: Option<String>,
}

impl Request for SaveSuite {
    const METHOD: &str = "save_suite";
    const EFFECT: Effect = Effect::Changes(&[Topic::SuiteNames, Topic::SuiteTexts]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let suite_folder = hub.suite_folder(&self.server)?;
        let masker = hub.masker_for(&self.server).await;
        blocking(move || suite_folder.save(&self.name, &self.text, self.before.as_deref(), &masker)).await
    }
}

/// Deletes a suite.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveSuite {
    pub server: String,
    /// The suite's file name.
    pub name: String,
}

impl Request for RemoveSuite {
    const METHOD: &str = "remove_suite";
    const EFFECT: Effect = Effect::Changes(&[Topic::SuiteNames]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let suite_folder = hub.suite_folder(&self.server)?;
        blocking(move || suite_folder.remove(&self.name)).await
    }
}

/// The YAML of a suite with a case for each of a server's tools. Nothing is saved, and no tool is called.
#[derive(Serialize, Deserialize, TS)]
pub struct DraftSuite {
    pub server: String,
}

impl Request for DraftSuite {
    const METHOD: &str = "draft_suite";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        patchbay_harness::draft(hub.launch_of(&self.server).await?.into(), SuiteFolder::MAIN, &hub.test_plan()).await
    }
}

/// Saves the server's tool definitions with a suite, which then fails if they change. Answers with their number. No
/// tool is called.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveToolDefinitions {
    pub server: String,
    /// The suite's file name.
    pub name: String,
}

impl Request for SaveToolDefinitions {
    const METHOD: &str = "save_tool_definitions";
    const EFFECT: Effect = Effect::Changes(&[Topic::SuiteTexts]);
    type Reply = usize;

    async fn run(self, hub: &Arc<Hub>) -> Result<usize, Diagnosis> {
        let suite = hub.suite_folder(&self.server)?.path(&self.name)?;
        let launch = hub.launch_of(&self.server).await?;
        patchbay_harness::save_definitions(launch.into(), &suite, &hub.test_plan()).await
    }
}

/// Digests of what the results of a test run depend on. The results are out of date once one of them differs.
#[derive(Serialize, Deserialize, TS)]
pub struct TestInputs {
    pub suites: String,
    /// Of the server's entry and its secrets.
    pub settings: String,
    /// `null` until the server's tools are known.
    pub tools: Option<String>,
}

/// What a test run of the server would depend on now.
#[derive(Serialize, Deserialize, TS)]
pub struct GetTestInputs {
    pub server: String,
}

impl Request for GetTestInputs {
    const METHOD: &str = "get_test_inputs";
    const EFFECT: Effect =
        Effect::Reads(&[Topic::Config, Topic::Secrets, Topic::Lists, Topic::SuiteNames, Topic::SuiteTexts]);
    type Reply = TestInputs;

    async fn run(self, hub: &Arc<Hub>) -> Result<TestInputs, Diagnosis> {
        // The key is random, so that a digest says nothing about a secret.
        static DIGESTS: LazyLock<RandomState> = LazyLock::new(RandomState::new);

        let suite_folder = hub.suite_folder(&self.server)?;
        let suites = blocking(move || {
            let mut hasher = DIGESTS.build_hasher();
            suite_folder.hash_contents(&mut hasher).map(|()| hasher.finish().to_string())
        });
        let suites = suites.await?;

        let entry = GetEntry { name: self.server.clone() }.run(hub).await.ok();
        let mut secrets = hub.launch_of(&self.server).await.map(|launch| launch.secrets).unwrap_or_default();
        secrets.sort();
        let settings = DIGESTS.hash_one((entry.as_deref(), secrets)).to_string();

        let tools = hub.manager.server(&self.server)?.catalog().map(|catalog| {
            let mut hasher = DIGESTS.build_hasher();
            for tool in catalog.items(ListKind::Tools) {
                tool.as_str().hash(&mut hasher);
            }
            hasher.finish().to_string()
        });
        Ok(TestInputs { suites, settings, tools })
    }
}

/// The calls in a server's suites that may change something, which `run_tests` makes only if they are allowed. No tool
/// is called.
#[derive(Serialize, Deserialize, TS)]
pub struct ListChangingCalls {
    pub server: String,
    /// An id of the sender's choosing, for `cancel_call`.
    pub run_id: String,
}

impl Request for ListChangingCalls {
    const METHOD: &str = "list_changing_calls";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<ChangingCall>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<ChangingCall>, Diagnosis> {
        let mut plan = hub.test_plan();
        let _registration = hub.cancellations.register(self.run_id, plan.cancel.clone());
        let launch = hub.launch_of(&self.server).await?;
        plan.suites = hub.suites_of(&self.server, &plan).await?;
        let calls = patchbay_harness::changing_calls(launch.into(), &plan).await?;
        if plan.cancel.is_cancelled() {
            return Err(Diagnosis::new(Code::Cancelled, "the tests were cancelled"));
        }
        Ok(calls)
    }
}

/// Runs the built-in checks and a server's suites, on another process or connection than the one that clients use.
#[derive(Serialize, Deserialize, TS)]
pub struct RunTests {
    pub server: String,
    /// An id of the sender's choosing, for the run's `test_progress` events and for `cancel_call`.
    pub run_id: String,
    /// The calls from `list_changing_calls` that the user has allowed. Any other that may change something is skipped.
    #[serde(default)]
    pub allowed: Vec<ChangingCall>,
}

impl Request for RunTests {
    const METHOD: &str = "run_tests";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = TestReport;

    async fn run(self, hub: &Arc<Hub>) -> Result<TestReport, Diagnosis> {
        let progress = Arc::new(ProgressEvents { hub: hub.clone(), run_id: self.run_id.clone() });
        let mut plan = Plan { allowed_changes: Some(self.allowed), progress: Some(progress), ..hub.test_plan() };
        let _registration = hub.cancellations.register(self.run_id, plan.cancel.clone());
        let launch = hub.launch_of(&self.server).await?;
        plan.suites = hub.suites_of(&self.server, &plan).await?;
        patchbay_harness::test(launch.into(), &plan).await
    }
}

/// Publishes a run's progress as events.
struct ProgressEvents {
    hub: Arc<Hub>,
    run_id: String,
}

impl Progress for ProgressEvents {
    fn began(&self, title: &str) {
        let step = Some(title.to_owned());
        self.hub.publish(HubEvent::TestProgress { run_id: self.run_id.clone(), step, result: None });
    }

    fn ended(&self, result: &TestResult) {
        let result = Some(Box::new(result.clone()));
        self.hub.publish(HubEvent::TestProgress { run_id: self.run_id.clone(), step: None, result });
    }
}
