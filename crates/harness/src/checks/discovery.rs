//! A server's tools, resources and prompts: every page of them, and their names.

use std::collections::HashSet;

use patchbay_connection::ListKind;
use serde_json::Value;

use super::{
    Check, INPUT_SCHEMAS, Listing, OUTPUT_SCHEMAS, PORTABILITY, PROMPT_NAMES, PROMPT_PAGES, RESOURCE_NAMES,
    RESOURCE_PAGES, TOOL_FIELDS, TOOL_NAMES, TOOL_PAGES, tools,
};
use crate::report::TestStatus::{Failed, Warned};
use crate::report::{TestResult, TestStatus};
use crate::run::Run;

pub(crate) async fn tools(run: &mut Run<'_>) -> Listing {
    let listing = unjudged(run, ListKind::Tools).await;
    let is_modern = run.session.as_ref().is_ok_and(|session| session.is_modern());
    let each = |flaws: &dyn Fn(&Value) -> Vec<String>| about_each(&listing, flaws);
    let names = [each(&tools::name_flaws), repeats(&listing)].concat();
    judge(run, &TOOL_NAMES, &listing, Failed, names);
    judge(run, &TOOL_FIELDS, &listing, Failed, each(&tools::field_flaws));
    judge(run, &INPUT_SCHEMAS, &listing, Failed, each(&tools::input_flaws));
    if listing.items.is_empty() || listing.items.iter().any(|tool| !tool["outputSchema"].is_null()) {
        judge(run, &OUTPUT_SCHEMAS, &listing, Failed, each(&|tool| tools::output_flaws(tool, is_modern)));
    } else {
        run.conclude(&OUTPUT_SCHEMAS, TestResult::skip("no tool has one"));
    }
    judge(run, &PORTABILITY, &listing, Warned, each(&tools::obstacles));
    listing
}

pub(crate) async fn resources(run: &mut Run<'_>) -> Listing {
    let (mut resources, mut templates) = (Listing::new(ListKind::Resources), Listing::new(ListKind::Templates));
    run.begin(RESOURCE_PAGES.title);
    let mut result = fetch(run, &mut resources).await;
    if resources.is_whole() {
        let second = fetch(run, &mut templates).await;
        result = match second.status {
            Failed => second,
            TestStatus::Passed => {
                TestResult::found([result.message, second.message].map(Option::unwrap_or_default).join(", "))
            }
            _ => result,
        };
    }
    run.conclude(&RESOURCE_PAGES, result);
    let flaws = |listing: &Listing| {
        let identity = listing.kind.identity();
        let flaws = |item: &Value| {
            let is_valid = |uri: &str| listing.kind == ListKind::Templates || url::Url::parse(uri).is_ok();
            let invalid = !item[identity].as_str().is_some_and(is_valid);
            let invalid = invalid.then(|| format!("its `{identity}` is missing or is not a URI"));
            invalid.into_iter().chain((!item["name"].is_string()).then(|| "it has no `name`".to_owned())).collect()
        };
        [about_each(listing, &flaws), repeats(listing)].concat()
    };
    let flaws = [flaws(&resources), flaws(&templates)].concat();
    resources.items.append(&mut templates.items);
    judge(run, &RESOURCE_NAMES, &resources, Failed, flaws);
    resources
}

pub(crate) async fn prompts(run: &mut Run<'_>) -> Listing {
    let listing = unjudged(run, ListKind::Prompts).await;
    let flaws = |prompt: &Value| {
        let is_nameless = |item: &Value| item["name"].as_str().is_none_or(str::is_empty);
        let arguments = &prompt["arguments"];
        let are_named = arguments.is_null() || arguments.as_array().is_some_and(|all| !all.iter().any(is_nameless));
        let flaws =
            [(is_nameless(prompt), "it has no `name`"), (!are_named, "its `arguments` are not a list of names")];
        flaws.into_iter().filter(|(applies, _)| *applies).map(|(_, flaw)| flaw.to_owned()).collect()
    };
    judge(run, &PROMPT_NAMES, &listing, Failed, [about_each(&listing, &flaws), repeats(&listing)].concat());
    listing
}

/// Lists the tools or prompts, with no check of what is in the list.
pub(crate) async fn unjudged(run: &mut Run<'_>, kind: ListKind) -> Listing {
    let check = if kind == ListKind::Tools { &TOOL_PAGES } else { &PROMPT_PAGES };
    let mut listing = Listing::new(kind);
    run.begin(check.title);
    let result = fetch(run, &mut listing).await;
    run.conclude(check, result);
    listing
}

/// Fetches a list even if its check is left out: others need it.
async fn fetch(run: &mut Run<'_>, listing: &mut Listing) -> TestResult {
    match run.session().await {
        Ok(session) => listing.fetch(&session).await,
        Err(reason) => TestResult::skip(reason),
    }
}

fn judge(run: &mut Run<'_>, check: &Check, listing: &Listing, status: TestStatus, flaws: Vec<String>) {
    let result = match &run.session {
        _ if !listing.items.is_empty() => TestResult::unless(status, flaws),
        Err(reason) => TestResult::skip(reason),
        Ok(_) => TestResult::skip(format!("it listed no {}", listing.kind.key())),
    };
    run.conclude(check, result);
}

/// The flaws of every item, each saying which item it is about.
fn about_each(listing: &Listing, flaws: &dyn Fn(&Value) -> Vec<String>) -> Vec<String> {
    let about = |(index, item): (usize, &Value)| {
        let name = item[listing.kind.identity()].as_str().filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("{}[{index}]", listing.kind.key()), |name| format!("`{name}`"));
        flaws(item).into_iter().map(move |flaw| format!("{name}: {flaw}"))
    };
    listing.items.iter().enumerate().flat_map(about).collect()
}

fn repeats(listing: &Listing) -> Vec<String> {
    let (mut seen, mut named) = (HashSet::new(), HashSet::new());
    let names = listing.items.iter().filter_map(|item| item[listing.kind.identity()].as_str());
    let repeated = names.filter(|name| !seen.insert(*name) && named.insert(*name));
    repeated.map(|name| format!("`{name}` is listed more than once")).collect()
}
