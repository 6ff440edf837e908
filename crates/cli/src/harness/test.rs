//! `patchbay test`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{Plan, Progress, Selection, Suite, SuiteFolder, TestReport, TestTotals};
use patchbay_storage::{Home, TextFile};
use serde_json::{Map, Value, json};

use super::console::Console;
use super::target::{SavedServers, TargetArguments};
use super::{cancel_on_interrupt, json_object, verdict};
use crate::failure::{Failure, Outcome};
use crate::output::{print, print_bytes, print_json, safe_text};

#[derive(Args)]
pub(crate) struct Test {
    /// Run this suite, in YAML or JSON; repeatable
    #[arg(long, value_name = "SUITE")]
    config: Vec<PathBuf>,
    /// Draft a suite from the server's tools: into SUITE, with a saved server, or else on stdout
    #[arg(long, conflicts_with_all = ["all", "update", "junit", "skip", "tools_test", "test_tool", "resources_test", "test_resource"])]
    init: bool,
    /// Add call ID from Activity to its server's suite, and run nothing
    #[arg(long, value_name = "ID", group = "target", conflicts_with_all = ["config", "init", "update", "junit"])]
    save: Option<i64>,
    /// Save the tool definitions beside the suite, so that a later change fails
    #[arg(long)]
    update: bool,
    /// Run only tool discovery and the suite's tools
    #[arg(long)]
    tools_test: bool,
    /// Run only this tool's cases, or with no suite call it once; repeatable
    #[arg(long, value_name = "NAME")]
    test_tool: Vec<String>,
    /// The arguments for --test-tool, when there is no suite
    #[arg(long, value_name = "JSON", requires = "test_tool", value_parser = json_object)]
    args: Option<Map<String, Value>>,
    /// Run only resource discovery and the suite's resources
    #[arg(long)]
    resources_test: bool,
    /// Run only this resource's cases, or with no suite read it once; repeatable
    #[arg(long, value_name = "URI")]
    test_resource: Vec<String>,
    /// Leave out built-in checks, by id or group
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<String>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show every message and log line, on stderr
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    target: TargetArguments,
    /// Test every saved server that is not disabled
    #[arg(long, group = "target", conflicts_with_all = ["http", "stdio"])]
    all: bool,
}

struct Findings {
    reports: Vec<TestReport>,
    /// The first mistake of the user's that kept one of several servers from being tested.
    mistake: Option<Diagnosis>,
}

impl Test {
    pub(crate) async fn run(self, home: Home, json: bool) -> Outcome {
        if let Some(id) = self.save {
            return crate::activity::save_as_test(home, id, json).await;
        }
        // If this run fails early or is killed, CI must not show the report of the one before.
        if let Some(path) = &self.junit
            && path.is_file()
        {
            write_junit(
                path,
                &[TestReport { server: "patchbay".to_owned(), cancelled: true, ..TestReport::default() }],
            )?;
        }
        let console = Arc::new(Console::new(!json, self.verbose));
        let only = Selection {
            all_tools: self.tools_test,
            tools: self.test_tool.clone(),
            arguments: self.args.clone(),
            all_resources: self.resources_test,
            resources: self.test_resource.clone(),
        };
        let skip = self.skip.clone();
        let progress = Some(console.clone() as Arc<dyn Progress>);
        let mut plan = Plan { only, skip, progress, update: self.update, ..self.target.plan(&home)? };
        cancel_on_interrupt(&plan);
        let saved = if self.all || self.target.server.is_some() {
            Some(SavedServers::read(home, &mut plan).await?)
        } else {
            None
        };
        if self.init {
            return self.draft(saved, &plan, &console, json).await;
        }
        // Whatever is the server's fault is in a report, so an error here is the user's.
        let Findings { reports, mistake } =
            self.run_tests(saved.as_ref(), &mut plan, &console).await.map_err(Failure::Refused)?;
        console.finish();
        let totals: TestTotals = reports.iter().flat_map(|report| &report.results).collect();
        let ok = reports.iter().all(TestReport::passed) && !plan.cancel.is_cancelled();
        if reports.len() > 1 {
            console.grand_total(&reports, totals);
        }
        let printed = if json { print_json(&json!({"ok": ok, "totals": totals, "servers": reports})) } else { Ok(()) };
        if let Some(path) = &self.junit {
            write_junit(path, &reports)?;
        }
        if !plan.cancel.is_cancelled()
            && let Some(mistake) = mistake
        {
            return Err(Failure::Refused(mistake));
        }
        verdict(ok, &plan).and(printed)
    }

    async fn run_tests(
        &self,
        saved: Option<&SavedServers>,
        plan: &mut Plan,
        console: &Console,
    ) -> Result<Findings, Diagnosis> {
        for path in &self.config {
            let suite = Suite::read(path).map_err(|cause| plan.present(cause))?;
            plan.suites.push(suite);
        }
        let report = match (saved, &self.target.server) {
            (Some(saved), None) => return test_all(saved, plan, console).await,
            (Some(saved), Some(name)) => test_saved(saved, name, plan, console).await?,
            (None, _) => {
                let target = self.target.unsaved()?;
                console.heading(target.name());
                let report = patchbay_harness::test(target, plan).await?;
                console.summary(&report);
                report
            }
        };
        Ok(Findings { reports: vec![report], mistake: None })
    }

    async fn draft(&self, saved: Option<SavedServers>, plan: &Plan, console: &Console, json: bool) -> Outcome {
        let saved = saved.as_ref().zip(self.target.server.as_deref());
        let path = match (self.config.as_slice(), saved) {
            ([], None) => None,
            ([], Some((saved, name))) => Some(SuiteFolder::of(&saved.home, name).path(SuiteFolder::MAIN)?),
            ([path], _) => Some(path.clone()),
            _ => return Err(Failure::usage("`--init` drafts one suite, so give `--config` once")),
        };
        let file = path.as_deref().map(TextFile::read).transpose()?;
        // The ending of the name decides between YAML and JSON, on stdout too.
        let name = match &path {
            Some(path) => path.to_string_lossy(),
            None if json => "-.json".into(),
            None => "-".into(),
        };
        if file.as_ref().is_some_and(|file| file.text().is_some()) {
            return Err(Diagnosis::new(Code::Usage, format!("there already is {name}, and it was left as it is"))
                .hint("name another file with `--config`")
                .into());
        }
        let target = match saved {
            Some((saved, name)) => saved.target(name).await?,
            None => self.target.unsaved().map_err(Failure::Refused)?,
        };
        console.began("listing its tools");
        let text = patchbay_harness::draft(target, &name, plan).await?;
        console.finish();
        let Some(file) = file else { return print_bytes(text.as_bytes()) };
        file.replace(&text)?;
        if json { print_json(&json!({"suite": name})) } else { print(format_args!("drafted {}", safe_text(&name))) }
    }
}

/// The file is not replaced atomically: it may be a device, and CI reads it as another user.
fn write_junit(path: &Path, reports: &[TestReport]) -> Outcome {
    let xml = patchbay_harness::junit(reports)?;
    let refusal = |error| Failure::Refused(Diagnosis::io(format_args!("write {}", path.display()), &error));
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(refusal)?;
    }
    std::fs::write(path, xml).map_err(refusal)
}

/// Tests a saved server with the plan's suites, or else with its own. `--args` asks for a call in place of a suite.
async fn test_saved(saved: &SavedServers, name: &str, plan: &Plan, console: &Console) -> Result<TestReport, Diagnosis> {
    let target = match saved.target(name).await {
        Err(cause) if matches!(cause.code, Code::NotFound | Code::Disabled) => return Err(cause),
        target => target,
    };
    console.heading(name);
    let mut plan = plan.clone();
    if plan.suites.is_empty() && plan.only.arguments.is_none() {
        plan.suites = SuiteFolder::of(&saved.home, name).suites().map_err(|cause| plan.present(cause))?;
        if plan.suites.is_empty()
            && let Some(folder) = saved.suites_of_predecessor(name)
        {
            let note = format!("the suites of an earlier `{name}` are not run: they are in {}", folder.display());
            console.show(&format!("  {}\n", safe_text(&note)));
        }
    }
    let report = match target {
        Ok(target) => patchbay_harness::test(target, &plan).await?,
        Err(cause) => untried(name, cause, &plan, console),
    };
    console.summary(&report);
    Ok(report)
}

/// One server's trouble, even a suite that cannot be read, does not keep the others from being tested.
async fn test_all(saved: &SavedServers, plan: &Plan, console: &Console) -> Result<Findings, Diagnosis> {
    let mut reports = Vec::new();
    let mut mistake = None;
    let mut why_none = Diagnosis::new(Code::NotFound, "there is no saved server to test");
    for name in &saved.enabled() {
        if plan.cancel.is_cancelled() {
            break;
        }
        match test_saved(saved, name, plan, console).await {
            Ok(report) => reports.push(report),
            // The options are not for this server, but may be for another.
            Err(cause) if matches!(cause.code, Code::NotFound | Code::Usage) => {
                console.show(&format!("  left out: {}\n", safe_text(&cause.message)));
                why_none = cause;
            }
            Err(cause) => {
                reports.push(untried(name, cause.clone(), plan, console));
                mistake.get_or_insert(cause);
            }
        }
        console.show("\n");
    }
    if reports.is_empty() { Err(why_none) } else { Ok(Findings { reports, mistake }) }
}

fn untried(name: &str, cause: Diagnosis, plan: &Plan, console: &Console) -> TestReport {
    let report = TestReport::untried(name, cause, &plan.masker);
    for result in &report.results {
        console.ended(result);
    }
    report
}
