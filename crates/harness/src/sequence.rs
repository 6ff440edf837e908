//! A run from start to finish: the order of its checks and suites.

use std::time::Instant;

use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;

use crate::checks::{
    self, Listing, capabilities, concurrency, discovery, errors, handshake, http, lifecycle, revisions,
};
use crate::plan::Plan;
use crate::report::{TestReport, milliseconds, one_line};
use crate::run::Run;
use crate::suite::{self, PreparedSuite};
use crate::target::Target;

/// Runs the plan on the target.
///
/// Whatever is wrong with the server is in the report. An error means that the plan is wrong: it has a filter that
/// matches nothing, say, or a suite needs a variable that is not set.
pub async fn test(target: Target, plan: &Plan) -> Result<TestReport, Diagnosis> {
    plan.learn_secrets(&target).await;
    checks::check_skip_names(&plan.skip)?;
    let suites = suite::prepare(plan, target.name()).await.map_err(|cause| plan.present(cause))?;
    let began = Instant::now();
    let mut run = Run::new(plan, target);

    // The start is outside `run_until_cancelled`, because it handles cancelling itself: it stops the process before it
    // returns.
    lifecycle::start(&mut run).await;
    let outcome = if plan.only.is_everything() {
        plan.cancel.run_until_cancelled(run_everything(&mut run, suites)).await
    } else {
        plan.cancel.run_until_cancelled(run_selection(&mut run, suites)).await
    };
    if let Ok(session) = &run.session {
        session.close().await;
    }
    let cancelled = outcome.is_none();
    if let Some(Err(cause)) = outcome {
        return Err(plan.present(cause));
    }
    let totals = run.report.results.iter().collect();
    let case_totals = run.report.results.iter().filter(|result| result.is_case()).collect();
    Ok(TestReport { totals, case_totals, cancelled, duration_ms: milliseconds(began.elapsed()), ..run.report })
}

impl TestReport {
    /// The report of a server that could not even be tried, as when its entry lacks a value.
    pub fn untried(server: &str, cause: Diagnosis, masker: &Masker) -> Self {
        let results = vec![checks::START.label(cause.into()).made_presentable(masker)];
        Self { server: one_line(server, masker), totals: results.iter().collect(), results, ..Self::default() }
    }
}

async fn run_everything(run: &mut Run<'_>, suites: Vec<PreparedSuite>) -> Result<(), Diagnosis> {
    handshake::server_info(run).await;
    let tools = discovery::tools(run).await;
    let resources = discovery::resources(run).await;
    let prompts = discovery::prompts(run).await;
    let listings = [&tools, &resources, &prompts];
    capabilities::check(run, listings).await;
    let known_good = listings.into_iter().find(|listing| listing.is_whole()).map(|listing| listing.kind.method());
    errors::check(run, &tools, known_good).await;
    concurrency::check(run, listings).await;
    suite::run_suites(run, suites, &tools).await?;
    http::check(run).await;
    lifecycle::end(run).await;
    revisions::check(run, known_good).await;
    Ok(())
}

async fn run_selection(run: &mut Run<'_>, mut suites: Vec<PreparedSuite>) -> Result<(), Diagnosis> {
    let plan = run.plan;
    let only = &plan.only;
    let tools = if only.all_tools {
        discovery::tools(run).await
    } else if only.tools.is_empty() {
        Listing::new(ListKind::Tools)
    } else {
        discovery::fetch_list(run, ListKind::Tools).await
    };
    let resources = if only.all_resources { Some(discovery::resources(run).await) } else { None };

    let mut whole_lists = Vec::new();
    if only.all_tools {
        whole_lists.push(&tools);
    }
    whole_lists.extend(&resources);
    let has_nothing = |listing: &Listing| listing.is_absent() && !suites.iter().any(|suite| suite.covers(listing.kind));
    if only.tools.is_empty() && only.resources.is_empty() && whole_lists.iter().all(|listing| has_nothing(listing)) {
        let kinds: Vec<_> = whole_lists.iter().map(|listing| listing.kind.key()).collect();
        let message = format!("there is nothing to test: `{}` has no {}", run.target.name(), kinds.join(" or "));
        return Err(Diagnosis::new(Code::NotFound, message));
    }
    if plan.suites.is_empty() {
        suites = vec![suite::suite_for_selection(plan, &tools)?];
    }
    suite::run_suites(run, suites, &tools).await
}
