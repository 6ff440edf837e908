//! Reads the hub's state, and builds the tray's menu from it. `mod.rs` handles the clicks.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_config::ClientKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, HubKind, requests};
use patchbay_manager::{ServerStatus, State};
use serde::{Deserialize, Serialize};
use tauri::menu::{Menu, MenuBuilder, MenuId, MenuItem, Submenu};
use tauri::{AppHandle, Wry};

/// What an item does. Its JSON is the item's id.
#[derive(Serialize, Deserialize)]
pub enum Item {
    Open,
    /// Opens the window, where a call waits for approval or a server for an answer.
    Answer,
    /// Opens the window, which says what is wrong with `servers.json`.
    FixFile,
    /// Opens the dashboard, where the user can review this server's changed tools.
    Review(String),
    /// Opens the dashboard, which lists the servers that can be updated.
    Updates,
    Ping,
    StartAll,
    StopAll,
    Start(String),
    Stop(String),
    Restart {
        name: String,
        now: bool,
    },
    SignIn(String),
    Assign {
        client: String,
        profile: Option<String>,
    },
    Quit,
}

impl Item {
    pub fn with_id(id: &MenuId) -> Option<Self> {
        serde_json::from_str(id.as_ref()).ok()
    }

    fn build(&self, app: &AppHandle, label: &str, enabled: bool) -> tauri::Result<MenuItem<Wry>> {
        MenuItem::with_id(app, serde_json::to_string(self)?, escape_label(label), enabled, None::<&str>)
    }
}

/// All that the menu shows. The default is that of a hub that cannot be reached.
#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    is_hub_reachable: bool,
    is_file_broken: bool,
    /// How many approvals and questions wait for the user.
    waiting: usize,
    servers: Vec<(String, State)>,
    changes: Vec<ToolChanges>,
    /// How many locked servers have a newer release.
    updates: usize,
    /// The clients that quitting would cut off.
    clients: BTreeSet<String>,
    profiles: Vec<String>,
    /// The profile of each client that has a token, rights or a connection.
    assigned: BTreeMap<String, Option<String>>,
}

#[derive(Clone, PartialEq)]
struct ToolChanges {
    server: String,
    changed: usize,
    /// How many of the changed tools are withheld from clients.
    held: usize,
}

impl ToolChanges {
    fn label(&self) -> String {
        let Self { server, changed, held } = self;
        let plural = if *changed == 1 { "" } else { "s" };
        let held = if *held > 0 { format!(", {held} held") } else { String::new() };
        format!("▲ {server}: {changed} tool{plural} changed{held}…")
    }
}

impl Contents {
    pub async fn read(api: &Api) -> Result<Self, Diagnosis> {
        let servers = api.send(requests::ListServers {}).await?;
        let info = api.send(requests::GetHubInfo {}).await?;
        let outlives_app = info.kind == HubKind::Serve;
        let approvals = api.send(requests::ListApprovals {}).await?;
        let questions = api.send(requests::ListQuestions {}).await?;
        // An error here comes from a file that cannot be read. The window shows it, and the rest of the menu still
        // works.
        let profiles = api.send(requests::ListProfiles {}).await.unwrap_or_default();
        let known = api.send(requests::ListClients {}).await.map(|all| (all.sessions, all.linked, all.rights));
        let (sessions, linked, rights) = known.unwrap_or_default();
        let connected: BTreeSet<String> = sessions.into_iter().map(|session| session.client).collect();
        let mut assigned: BTreeMap<_, _> =
            connected.iter().chain(&linked).map(|client| (client.clone(), None)).collect();
        assigned.extend(rights.into_iter().map(|(client, rights)| (client, rights.profile)));
        let changed = servers.iter().filter(|server| server.changed_tools > 0);
        Ok(Self {
            is_hub_reachable: true,
            is_file_broken: info.config_problem.is_some(),
            waiting: approvals.len() + questions.len(),
            updates: servers.iter().filter(|server| has_update(server)).count(),
            changes: changed
                .map(|server| ToolChanges {
                    server: server.name.clone(),
                    changed: server.changed_tools,
                    held: server.held_tools,
                })
                .collect(),
            servers: servers.into_iter().map(|server| (server.name, server.state)).collect(),
            clients: if outlives_app { BTreeSet::new() } else { connected },
            profiles: profiles
                .into_iter()
                .filter(|profile| profile.problem.is_none())
                .map(|profile| profile.name)
                .collect(),
            assigned,
        })
    }

    pub fn build(&self, app: &AppHandle) -> tauri::Result<Menu<Wry>> {
        let mut menu = MenuBuilder::new(app)
            .item(&Item::Open.build(app, "Open Patchbay", true)?)
            .item(&Item::Ping.build(app, "Show the dashboard", self.is_hub_reachable)?)
            .separator();
        if self.is_file_broken {
            menu = menu.item(&Item::FixFile.build(app, "▲ Your file of servers has a mistake…", true)?);
        }
        if self.waiting > 0 {
            menu =
                menu.item(&Item::Answer.build(app, &format!("▲ {} waiting for your answer…", self.waiting), true)?);
        }
        for changes in &self.changes {
            menu = menu.item(&Item::Review(changes.server.clone()).build(app, &changes.label(), true)?);
        }
        if self.updates > 0 {
            let plural = if self.updates == 1 { "" } else { "s" };
            menu =
                menu.item(&Item::Updates.build(app, &format!("↑ {} update{plural} available…", self.updates), true)?);
        }
        if self.is_file_broken || self.waiting > 0 || !self.changes.is_empty() || self.updates > 0 {
            menu = menu.separator();
        }
        if self.servers.is_empty() && !self.is_file_broken {
            let why = if self.is_hub_reachable { "No servers yet" } else { "Patchbay is starting…" };
            menu = menu.item(&MenuItem::new(app, why, false, None::<&str>)?);
        }
        for (name, state) in &self.servers {
            menu = menu.item(&server_menu(app, name, *state)?);
            if *state == State::NeedsSignIn {
                menu = menu.item(&Item::SignIn(name.clone()).build(app, &format!("Sign in to {name}…"), true)?);
            }
        }
        let any = |can: fn(State) -> bool| self.servers.iter().any(|(_, state)| can(*state));
        menu = menu
            .separator()
            .item(&Item::StartAll.build(app, "Start all", any(can_start))?)
            .item(&Item::StopAll.build(app, "Stop all", any(can_stop))?);
        if !self.profiles.is_empty() && !self.assigned.is_empty() {
            menu = menu.separator().item(&self.profile_menu(app)?);
        }
        menu.separator().item(&Item::Quit.build(app, &self.quit_label(), true)?).build()
    }

    fn profile_menu(&self, app: &AppHandle) -> tauri::Result<Submenu<Wry>> {
        let menu = Submenu::new(app, "Profiles", true)?;
        for (client, current) in &self.assigned {
            let label = format!("{}: {}", ClientKind::title_of(client), current.as_deref().unwrap_or("no profile"));
            let choices = Submenu::new(app, escape_label(&label), true)?;
            for profile in std::iter::once(None).chain(self.profiles.iter().cloned().map(Some)) {
                let label = profile.clone().unwrap_or_else(|| "No profile".into());
                let is_other = profile != *current;
                choices.append(&Item::Assign { client: client.clone(), profile }.build(app, &label, is_other)?)?;
            }
            menu.append(&choices)?;
        }
        Ok(menu)
    }

    fn quit_label(&self) -> String {
        const MAX_CLIENTS_NAMED: usize = 4;
        let titles = self.clients.iter().map(|client| ClientKind::title_of(client));
        let named = titles.take(MAX_CLIENTS_NAMED).collect::<Vec<_>>().join(", ");
        match self.clients.len() {
            0 => "Quit".to_owned(),
            1..=MAX_CLIENTS_NAMED => format!("Quit and disconnect {named}"),
            count => format!("Quit and disconnect {named} and {} more", count - MAX_CLIENTS_NAMED),
        }
    }
}

fn has_update(server: &ServerStatus) -> bool {
    server.state != State::Disabled && server.package.as_ref().is_some_and(|package| package.latest.is_some())
}

fn server_menu(app: &AppHandle, name: &str, state: State) -> tauri::Result<Submenu<Wry>> {
    let start = Item::Start(name.to_owned()).build(app, "Start", can_start(state))?;
    let stop = Item::Stop(name.to_owned()).build(app, "Stop", can_stop(state))?;
    let now = state == State::FinishingCalls;
    let restart_label = if now { "Restart now, and cut off its calls" } else { "Restart" };
    let restart = Item::Restart { name: name.to_owned(), now }.build(app, restart_label, can_stop(state))?;
    let (mark, word) = mark_and_word(state);
    Submenu::with_items(app, escape_label(&format!("{mark} {name}: {word}")), true, &[&start, &stop, &restart])
}

fn can_stop(state: State) -> bool {
    matches!(state, State::Starting | State::Running | State::FinishingCalls | State::BackingOff)
}

fn can_start(state: State) -> bool {
    !can_stop(state) && !matches!(state, State::Disabled | State::Stopping)
}

fn mark_and_word(state: State) -> (char, &'static str) {
    match state {
        State::Running => ('●', "running"),
        State::Idle => ('○', "idle"),
        State::Starting => ('◐', "starting"),
        State::FinishingCalls => ('◐', "finishing calls"),
        State::Stopping => ('◐', "stopping"),
        State::Stopped => ('■', "stopped"),
        State::Disabled => ('–', "disabled"),
        State::BackingOff => ('◌', "retrying"),
        State::Failed => ('✕', "failed"),
        State::NeedsInput => ('▲', "needs input"),
        State::NeedsSignIn => ('▲', "needs sign-in"),
    }
}

/// In a label `&` marks a mnemonic, and a tab begins the accelerator.
fn escape_label(text: &str) -> String {
    text.replace('&', "&&").replace(char::is_control, " ")
}
