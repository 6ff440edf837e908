//! `patchbay status` prints a table of the servers with their states, and says which hubs are running.

use anstyle::Style;
use patchbay_config::quote;
use patchbay_hub::{Api, HubInfo, HubKind, ServedFile, requests, served_files};
use patchbay_manager::{ServerStatus, State};
use patchbay_storage::Home;
use serde_json::{Value, json};

use crate::failure::Outcome;
use crate::output::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::source::{note_waiting_restart, with_saved_servers};
use crate::table::Table;

pub async fn run(home: Home, json: bool) -> Outcome {
    let served_files = served_files(&home);
    with_saved_servers(home, async |api| show(api, &served_files, json).await).await
}

async fn show(api: &Api, served_files: &[ServedFile], json: bool) -> Outcome {
    let hub = api.send(requests::GetHubInfo {}).await?;
    let servers = api.send(requests::ListServers {}).await?;
    if json {
        output::print_json(&json!({"servers": servers, "hub": hub_as_json(&hub), "served_files": served_files}))?;
    } else if servers.is_empty() {
        output::note("There are no servers yet: add some with `patchbay import FILE` or `patchbay add`.");
    } else {
        table_of(&servers).print()?;
    }
    for server in &servers {
        if server.state == State::FinishingCalls && !json {
            note_waiting_restart(&server.name);
        }
        warn_about_tools(server);
    }
    if !json {
        note_running_hubs(&hub, served_files);
    }
    if let Some(problem) = &hub.config_problem {
        output::warning(format_args!("the last edit is not in effect: {problem}"));
    }
    Ok(())
}

/// `null` if no hub runs but this command's own.
fn hub_as_json(hub: &HubInfo) -> Value {
    if hub.kind == HubKind::Command {
        return Value::Null;
    }
    json!({"kind": hub.kind, "pid": hub.pid, "port": hub.port, "version": hub.version})
}

fn warn_about_tools(server: &ServerStatus) {
    let name = &server.name;
    for rule in &server.unmatched_rules {
        output::warning(format_args!("`{name}`: {rule}"));
    }
    if let Some(version) = server.package.as_ref().and_then(|package| package.outgrown.as_ref()) {
        output::warning(format_args!(
            "`{name}` was locked at {version}, and is not now that its command has changed. Any data inside its package \
            stays behind until `patchbay lock {}`",
            quote(name)
        ));
    }
    if server.changed_tools > 0 {
        let count = output::count(server.changed_tools, "changed tool");
        output::warning(format_args!("`{name}` has {count}: see `patchbay approve {} --dry-run`", quote(name)));
    }
}

fn note_running_hubs(hub: &HubInfo, served_files: &[ServedFile]) {
    if hub.kind != HubKind::Command {
        output::note(format_args!("\nThe gateway, the address for clients, is at http://127.0.0.1:{}/mcp", hub.port));
    }
    for served in served_files {
        output::note(describe_served_file(served, hub.pid));
    }
}

fn describe_served_file(ServedFile { config, port, pid }: &ServedFile, pid_of_shown_hub: u32) -> String {
    if *pid == pid_of_shown_hub {
        return format!("It serves {config}, in place of the saved servers.");
    }
    let file = quote(config);
    format!(
        "Another Patchbay process serves {config} at http://127.0.0.1:{port}/mcp: see `patchbay status --hub {file}`."
    )
}

fn table_of(servers: &[ServerStatus]) -> Table {
    let mut table = Table::new(&["SERVER", "STATE", "TOOLS", "PID", "DETAIL"]);
    for server in servers {
        let tools = if server.listed_at_ms.is_some() { server.tools.to_string() } else { "-".to_owned() };
        let pid = match server.pid {
            Some(pid) if server.instances > 1 => format!("{pid} +{}", server.instances - 1),
            Some(pid) => pid.to_string(),
            None => "-".to_owned(),
        };
        let target = match server.package.as_ref().and_then(|package| package.locked.as_ref()) {
            Some(version) => format!("locked at {version}: {}", server.target),
            None => server.target.clone(),
        };
        let detail = match &server.problem {
            Some(problem) => (PLAIN, problem.message.as_str()),
            None => (DIM, target.as_str()),
        };
        let state = server.state.to_string();
        table.row([(BOLD, &server.name), (style_of(server.state), &state), (PLAIN, &tools), (PLAIN, &pid), detail]);
    }
    table
}

fn style_of(state: State) -> Style {
    match state {
        State::Running => GOOD,
        State::Failed => BAD,
        State::Idle | State::Stopped | State::Disabled => DIM,
        State::Starting
        | State::FinishingCalls
        | State::Stopping
        | State::BackingOff
        | State::NeedsInput
        | State::NeedsSignIn => WARN,
    }
}
