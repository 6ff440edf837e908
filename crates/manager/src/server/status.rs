//! Puts a server's status together from its entry, its lists and its copies.

use patchbay_config::{Authorization, MCPServerConfigV2, ServerInfo};
use patchbay_diagnosis::Code;

use super::Server;
use crate::copies::copy::CopyState;
use crate::lists::catalog::Catalog;
use crate::packages::status::package_status;
use crate::status::{ServerStatus, State};

/// The most that the user is shown of a notification, or of one text in a status.
pub(super) const MAX_SHOWN_BYTES: usize = 16 << 10;

pub(super) fn status_of(server: &Server) -> ServerStatus {
    let definition = server.definition.load();
    let config = definition.config.as_ref().ok();
    let states = server.copies.states();
    let running = states.iter().filter(|copy| matches!(copy.state, State::FinishingCalls | State::Running)).count();
    let overall = overall_state(server, states);
    let catalog = server.catalog();
    let catalog = catalog.as_deref();

    let unmatched_rules = catalog.map(|catalog| definition.unmatched_rules(&catalog.tools)).unwrap_or_default();
    let mut warnings: Vec<&String> = definition.warnings.iter().chain(&unmatched_rules).collect();
    if let Some(catalog) = catalog {
        warnings.extend(catalog.warnings.values().flatten());
    }
    let (changed_tools, still_listed) = server.review.count_changes();
    let reported_info = catalog.and_then(|catalog| reported_info(server, catalog));
    let mut package = None;
    if let (Some(recipe), Some(locks)) = (&definition.recipe, server.locks()) {
        let failure = if overall.state == State::Failed { overall.problem.as_ref() } else { None };
        package = Some(package_status(recipe, &locks.known(&server.id), locks.folder(&server.id), catalog, failure));
    }
    ServerStatus {
        name: server.name().to_string(),
        state: overall.state,
        pid: overall.pid,
        tools: catalog.map_or(0, |catalog| catalog.tools.len()),
        changed_tools,
        held_tools: if server.holds_changes() { still_listed } else { 0 },
        resources: catalog.map_or(0, |catalog| catalog.resources.len() + catalog.templates.len()),
        prompts: catalog.map_or(0, |catalog| catalog.prompts.len()),
        transport: config.map(MCPServerConfigV2::transport_type),
        authorization: definition.authorization,
        has_keys: definition.has_keys,
        target: masked(server, &definition.target),
        package,
        temporary: server.is_temporary,
        scope: definition.settings.scope,
        environment: definition.settings.environment,
        asks_questions: server.needs_copy_per_client(),
        instances: running,
        since_ms: overall.since_ms,
        retry_at_ms: overall.retry_at_ms,
        problem: overall.problem,
        warnings: warnings.into_iter().map(|warning| masked(server, warning)).collect(),
        unmatched_rules,
        listed_at_ms: catalog.map(|catalog| catalog.listed_at_ms),
        protocol_version: catalog.map(|catalog| catalog.handshake.revision.to_string()),
        server_info: reported_info.or_else(|| config?.server_info.clone()),
    }
}

/// The state of the most active copy. If no copy is active, a reason why none may start comes first.
fn overall_state(server: &Server, states: Vec<CopyState>) -> CopyState {
    // `State` sorts from the most active to the least, so a state after `Stopping` means that nothing runs.
    let most_active = states.into_iter().min_by_key(|copy| (copy.state, copy.since_ms));
    let mut overall =
        most_active.unwrap_or(CopyState { since_ms: server.known_since_ms, ..CopyState::new(State::Idle) });
    if overall.state > State::Stopping
        && let Err(cause) = server.may_run()
    {
        (overall.state, overall.problem) = match cause.code {
            Code::Disabled => (State::Disabled, None),
            Code::Stopped => (State::Stopped, None),
            _ => (State::Failed, Some(cause)),
        };
    }
    // A sign-in is no remedy for a key that the server has refused.
    if overall.state == State::NeedsSignIn && server.definition.load().authorization != Some(Authorization::SignIn) {
        overall.state = State::NeedsInput;
    }
    overall
}

fn reported_info(server: &Server, catalog: &Catalog) -> Option<ServerInfo> {
    let info = &catalog.handshake.server_info;
    let name: String = info.read("name")?;
    let version: String = info.read("version").unwrap_or_default();
    Some(ServerInfo { name: masked(server, &name), version: masked(server, &version) })
}

fn masked(server: &Server, text: &str) -> String {
    server.services.masker().mask_start(text, MAX_SHOWN_BYTES).into_owned()
}
