//! A snapshot of a server's tool definitions, kept beside a suite. The suite fails if the tools differ from the
//! snapshot, and `patchbay test --update` writes a new one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use patchbay_storage::Stored;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Suite;
use super::expect::pretty;
use crate::checks::Listing;
use crate::mismatch::{MAX_MISMATCHES, Mismatch, difference};
use crate::plan::Plan;
use crate::report::{TestResult, TestStatus, counted};
use crate::target::Target;

pub(super) const EXTENSION: &str = "tools.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Definitions {
    tools: BTreeMap<String, Value>,
}

impl Definitions {
    fn of(tools: &Listing, masker: &Masker) -> Self {
        let masked = |tool: &Value| serde_json::from_str::<Value>(&masker.mask(&pretty(tool))).ok();
        let named = |tool: Value| Some((tool["name"].as_str()?.to_owned(), tool));
        Self { tools: tools.items.iter().filter_map(masked).filter_map(named).collect() }
    }
}

pub(super) struct Recorded {
    file: Stored<Definitions>,
    before: Definitions,
}

pub(super) fn beside(suite: &Path) -> PathBuf {
    suite.with_extension(EXTENSION)
}

/// The snapshot of a suite, if there is one to compare with or one is to be made.
pub(super) fn read(suite: &Suite, plan: &Plan) -> Result<Option<Recorded>, Diagnosis> {
    let Some(path) = suite.path.as_deref().map(beside) else { return Ok(None) };
    let lists_all_tools = plan.only.is_everything() || plan.only.all_tools;
    if !lists_all_tools || !(plan.update || path.exists()) {
        return Ok(None);
    }
    let file = Stored::new(path, VERSION);
    let before = if plan.update { Definitions::default() } else { file.read()? };
    Ok(Some(Recorded { file, before }))
}

/// Saves the target's tools as the snapshot of the suite at `suite`, and gives their number. No tool is called.
pub async fn save_definitions(target: Target, suite: &Path, plan: &Plan) -> Result<usize, Diagnosis> {
    let tools = Listing::tools_of(target, plan).await?;
    if !tools.is_whole() && !tools.is_absent() {
        let problem = Diagnosis::new(Code::BadReply, "the server's tools could not be listed, so nothing was saved");
        return Err(problem.hint("run the tests to see why"));
    }
    let definitions = Definitions::of(&tools, &plan.masker);
    Stored::new(beside(suite), VERSION).replace(&definitions)?;
    Ok(definitions.tools.len())
}

/// Compares the server's tools with the snapshot, or with `--update` saves them as the snapshot.
pub(super) fn check(
    Recorded { file, before }: Recorded,
    tools: &Listing,
    plan: &Plan,
) -> Result<TestResult, Diagnosis> {
    if !tools.is_whole() && !tools.is_absent() {
        return Ok(TestResult::skip("its tools could not be listed"));
    }
    let now = Definitions::of(tools, &plan.masker);
    let count = counted(now.tools.len(), "tool");
    if plan.update {
        file.replace(&now)?;
        return Ok(TestResult::found(format!("saved {count} in {}", file.path().display())));
    }
    let mut changes = Vec::new();
    let mut differences = Vec::new();
    let mut mismatches = Vec::new();
    for name in before.tools.keys().chain(now.tools.keys()).collect::<BTreeSet<_>>() {
        let old = before.tools.get(name).map(pretty);
        let new = now.tools.get(name).map(pretty);
        let change = match (&old, &new) {
            _ if old == new => continue,
            (None, _) => "is new",
            (_, None) => "is gone",
            _ => "has changed",
        };
        changes.push(format!("`{name}` {change}"));
        let old = old.unwrap_or_default();
        let new = new.unwrap_or_default();
        differences.push(format!("{name}\n{}", difference(&old, &new, &plan.masker)));
        if mismatches.len() < MAX_MISMATCHES {
            mismatches.push(Mismatch::between(&format!("`{name}`"), &old, &new, &plan.masker));
        }
    }
    if changes.is_empty() {
        return Ok(TestResult::found(count));
    }
    Ok(TestResult {
        difference: Some(differences.join("\n")),
        mismatches,
        hint: Some("if the changes are intended, save the tool definitions again with `--update`".to_owned()),
        window_hint: Some("if the changes are intended, save the tool definitions again".to_owned()),
        ..TestResult::from_problems(TestStatus::Failed, changes)
    })
}
