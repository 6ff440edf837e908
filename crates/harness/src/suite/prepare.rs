//! The cases that a run will make, chosen and given their variables before the server is started.

use std::collections::{HashMap, HashSet};

use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::Value;

use super::case::Case;
use super::variables::{Reference, Variables, as_text, escaped};
use super::{Suite, definitions};
use crate::checks::Listing;
use crate::plan::{Plan, Selection};

const NAMES_SHOWN: usize = 30;

/// The wanted part of a suite, with the values that come from outside it.
pub(crate) struct PreparedSuite {
    pub(super) suite: Suite,
    pub(super) variables: Variables,
    pub(super) recorded: Option<definitions::Recorded>,
}

impl PreparedSuite {
    pub(crate) fn covers(&self, kind: ListKind) -> bool {
        self.suite.cases.iter().any(|case| case.kind == kind)
    }
}

pub(crate) async fn prepare(plan: &Plan, server_name: &str) -> Result<Vec<PreparedSuite>, Diagnosis> {
    check_options(plan)?;
    if plan.suites.is_empty() {
        return Ok(Vec::new());
    }
    let only = &plan.only;
    check_each_name_has_a_case(plan)?;
    let mut prepared = Vec::new();
    for whole in &plan.suites {
        let cases = whole.cases.iter().filter(|case| is_wanted(case, only)).cloned().collect();
        let server = if only.is_everything() { whole.server.clone() } else { None };
        let suite = Suite { cases, server, name: distinct_name(whole, &plan.suites), path: whole.path.clone() };
        let variables = outside_variables(&suite, whole, plan, server_name).await?;
        let recorded = definitions::read(&suite, plan)?;
        prepared.push(PreparedSuite { suite, variables, recorded });
    }
    check_each_name_will_run(only, &prepared)?;
    Ok(prepared)
}

/// A suite goes by its file's name, or by its path if another file has that name too.
fn distinct_name(suite: &Suite, all: &[Suite]) -> String {
    let has_namesake = all.iter().any(|other| other.name == suite.name && other.path != suite.path);
    match &suite.path {
        Some(path) if has_namesake => path.display().to_string(),
        _ => suite.name.clone(),
    }
}

fn check_options(plan: &Plan) -> Result<(), Diagnosis> {
    let only = &plan.only;
    if plan.update && !plan.suites.iter().any(|suite| suite.path.is_some()) {
        let message = "`--update` saves the tool definitions beside a suite, and there is none";
        return Err(Diagnosis::new(Code::Usage, message).hint("name one with `--config`, or draft one with `--init`"));
    }
    if plan.update && !only.is_everything() && !only.all_tools {
        return Err(Diagnosis::new(Code::Usage, "`--update` needs all tools, and the filters leave some out"));
    }
    if only.arguments.is_some() && !plan.suites.is_empty() {
        return Err(Diagnosis::new(
            Code::Usage,
            "`--args` is for a test with no suite; a suite's cases have their own",
        ));
    }
    Ok(())
}

fn check_each_name_has_a_case(plan: &Plan) -> Result<(), Diagnosis> {
    for (kind, wanted) in [(ListKind::Tools, &plan.only.tools), (ListKind::Resources, &plan.only.resources)] {
        let cases = plan.suites.iter().flat_map(|suite| &suite.cases).filter(|case| case.kind == kind);
        let subjects: Vec<_> = cases.map(|case| case.subject.as_str()).collect();
        if let Some(name) = wanted.iter().find(|name| !subjects.contains(&name.as_str())) {
            return Err(unmatched(format!("no case under `{}` is about `{name}`", kind.key()), subjects));
        }
    }
    Ok(())
}

fn check_each_name_will_run(only: &Selection, suites: &[PreparedSuite]) -> Result<(), Diagnosis> {
    let running: Vec<_> = suites.iter().flat_map(|prepared| not_skipped(&prepared.suite)).collect();
    for (kind, wanted) in [(ListKind::Tools, &only.tools), (ListKind::Resources, &only.resources)] {
        for name in wanted {
            if running.iter().any(|case| case.kind == kind && case.subject == *name) {
                continue;
            }
            let hint = match kind {
                ListKind::Tools => "remove a `skip`, or call the tool without the suite, with `--args JSON`",
                _ => "remove a `skip`",
            };
            return Err(Diagnosis::new(Code::Usage, format!("every case about `{name}` is skipped")).hint(hint));
        }
    }
    Ok(())
}

/// The cases that are not marked `skip`, and need no variable from a case that is.
pub(super) fn not_skipped(suite: &Suite) -> Vec<&Case> {
    let mut running = Vec::new();
    let mut unsaved = HashSet::<&String>::new();
    for case in &suite.cases {
        let lacks_variable = case.references().iter().any(|reference| unsaved.contains(&reference.name));
        if case.skip.is_some() || lacks_variable {
            unsaved.extend(case.save.keys());
        } else {
            unsaved.retain(|name| !case.save.contains_key(*name));
            running.push(case);
        }
    }
    running
}

/// With no suite, a case for each tool and resource that the plan names.
pub(crate) fn suite_for_selection(plan: &Plan, tools: &Listing) -> Result<PreparedSuite, Diagnosis> {
    let plain = |kind, index, subject: &str| Case::plain(kind, index, &as_text(&escaped(&subject.into())));
    let mut cases = Vec::new();
    for (index, name) in plan.only.tools.iter().enumerate() {
        let mut case = plain(ListKind::Tools, index, name);
        let tool = tools.find(name);
        if tool.is_none() && (tools.is_whole() || tools.is_absent()) {
            return Err(no_such_tool(name, tools.items.iter().filter_map(|tool| tool["name"].as_str())));
        }
        let required = tool.and_then(|tool| tool["inputSchema"]["required"].as_array()).into_iter().flatten();
        let required: Vec<_> = required.map(as_text).collect();
        match &plan.only.arguments {
            Some(given) => case.arguments = given.iter().map(|(key, value)| (key.clone(), escaped(value))).collect(),
            None if required.is_empty() => {}
            None => {
                let example: Vec<_> = required.iter().map(|key| format!("{}: …", Value::from(key.as_str()))).collect();
                return Err(Diagnosis::new(Code::Usage, format!("`{name}` requires {}", required.join(", ")))
                    .hint(format!("give its arguments with `--args '{{{}}}'`", example.join(", "))));
            }
        }
        cases.push(case);
    }
    cases.extend(plan.only.resources.iter().enumerate().map(|(index, uri)| plain(ListKind::Resources, index, uri)));
    let suite = Suite { name: "selected".to_owned(), path: None, server: None, cases };
    Ok(PreparedSuite { suite, variables: Variables::default(), recorded: None })
}

pub(crate) fn no_such_tool<'a>(name: &str, tools: impl IntoIterator<Item = &'a str>) -> Diagnosis {
    unmatched(format!("the server has no tool `{name}`"), tools)
}

fn unmatched<'a>(message: String, candidates: impl IntoIterator<Item = &'a str>) -> Diagnosis {
    let candidates: indexmap::IndexSet<_> = candidates.into_iter().collect();
    let shown: Vec<_> = candidates.iter().copied().take(NAMES_SHOWN).collect();
    let more = if candidates.len() > shown.len() { ", …" } else { "" };
    let hint = if shown.is_empty() { None } else { Some(format!("there are: {}{more}", shown.join(", "))) };
    Diagnosis { hint, ..Diagnosis::new(Code::NotFound, message) }
}

fn is_wanted(case: &Case, only: &Selection) -> bool {
    only.is_everything()
        || match case.kind {
            ListKind::Tools => only.all_tools || only.tools.contains(&case.subject),
            ListKind::Resources => only.all_resources || only.resources.contains(&case.subject),
            _ => false,
        }
}

/// Looks up every variable that no earlier case saves. `whole` is the suite before its cases were chosen.
async fn outside_variables(suite: &Suite, whole: &Suite, plan: &Plan, server: &str) -> Result<Variables, Diagnosis> {
    let mut values = HashMap::new();
    for (index, case) in suite.cases.iter().enumerate().filter(|(_, case)| case.skip.is_none()) {
        let is_saved = |name: &String| suite.cases[..index].iter().any(|earlier| earlier.save.contains_key(name));
        for Reference { name, has_default } in case.references().into_iter().filter(|it| !is_saved(&it.name)) {
            match look_up(&name, plan, server).await? {
                Some(value) => {
                    values.insert(name, Value::String(value));
                }
                None if has_default => {}
                None => return Err(unset_variable(whole, case, &name)),
            }
        }
    }
    Ok(Variables::new(values))
}

fn unset_variable(whole: &Suite, case: &Case, name: &str) -> Diagnosis {
    let hint = if let Some(saver) = whole.cases.iter().find(|case| case.save.contains_key(name)) {
        format!("{} (`{}`) saves it, and must run first", saver.place, saver.subject)
    } else if let Some(secret) = name.strip_prefix("secret:") {
        format!("store it with `patchbay secret set {}`", patchbay_config::quote(secret))
    } else {
        format!(
            "set that environment variable, give it a default as in `${{{name}:-value}}`, or write `$${{` for a plain `${{`"
        )
    };
    let message = format!("{}: {} uses `${{{name}}}`, which has no value", whole.name, case.place);
    let problem = Diagnosis::new(Code::UnsetVariable, message).hint(hint);
    if name.starts_with("secret:") {
        return problem.window_hint("use the name of a secret that Preferences lists");
    }
    problem
}

async fn look_up(name: &str, plan: &Plan, server: &str) -> Result<Option<String>, Diagnosis> {
    if let Some(secret) = name.strip_prefix("secret:") {
        patchbay_config::check_secret_reference(secret)?;
        let secret = plan.identities.stored_name_for(server, secret);
        let Some(store) = plan.secrets.clone() else { return Ok(None) };
        let value = tokio::task::spawn_blocking(move || store.get(&secret)).await.unwrap_or(Ok(None))?;
        plan.masker.learn(&value);
        return Ok(value);
    }
    let name = name.strip_prefix("env:").unwrap_or(name);
    Ok(plan.environment.variables().await.get(name).cloned())
}
