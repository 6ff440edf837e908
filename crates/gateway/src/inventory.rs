//! Works out a client's exact tool list for the user to see: which tools the client gets, how many of a model's tokens
//! they cost, and why others are withheld.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_clients::Limits;
use patchbay_config::{Connect, Settings};
use patchbay_connection::ListKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_manager::{Client, Origin, Permissions, Refusal, Server, Subject, Verdict};
use patchbay_wire::Raw;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use ts_rs::TS;

use crate::access::Access;
use crate::services::Services;

/// How long a server that has never been listed is waited for.
const FIRST_LISTING_TIMEOUT: Duration = Duration::from_secs(15);

const ASCII_CHARS_PER_TOKEN: usize = 4;

/// One of a client's ways into the gateway: an entry in its file, or a stand-in for a client that is not linked.
pub struct GatewayEntry {
    /// What the client calls the entry.
    pub name: String,
    /// What the entry asks for.
    pub wants: Connect,
    /// The client's own switches for the entry.
    pub settings: Settings,
}

/// What a client gets.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Inventory {
    /// The tools that the client lists, in order.
    pub tools: Vec<ListedTool>,
    /// The estimated tokens of all these tools.
    pub tokens: usize,
    pub withheld: Vec<Withheld>,
    /// The client's limits, if it is one of those that Patchbay knows.
    pub limits: Option<Limits>,
    /// Where the list as a whole goes beyond them.
    pub warnings: Vec<String>,
    /// Why the client gets nothing, if that is not what the user chose.
    pub problem: Option<Diagnosis>,
}

/// A tool as a client lists it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ListedTool {
    pub name: String,
    /// The client's entry under which the tool comes.
    pub entry: String,
    /// `None` is Patchbay itself.
    pub server: Option<String>,
    /// The estimated tokens of the tool's definition.
    pub tokens: usize,
    /// What the client is known to do to a tool like this.
    pub warning: Option<String>,
}

/// A tool, or a whole server, that a client does not list.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Withheld {
    pub server: String,
    /// The tool, under the server's own name for it. `None` is all of them.
    pub tool: Option<String>,
    pub reason: String,
}

/// Takes the inventory of what `client` gets through these entries. Servers that have never been listed are started for
/// this.
pub(crate) async fn take(services: &Services, client: &str, entries: &[GatewayEntry]) -> Inventory {
    let access = services.policy.access(client);
    let user = Client::user(Origin::Window);
    let mut reachable = access.servers_of(&services.manager);
    reachable.retain(|server| server.status().problem.is_none() && entries.iter().any(|entry| entry.leads_to(server)));
    join_all(
        reachable
            .iter()
            .map(|server| timeout(FIRST_LISTING_TIMEOUT, services.manager.list_if_never_listed(server, &user))),
    )
    .await;

    let limits = client.parse().ok().map(Limits::of);
    let mut inventory = Inventory { limits, problem: access.problem().cloned(), ..Inventory::default() };
    for entry in entries.iter().filter(|entry| !entry.settings.disabled) {
        for (server, definition) in listed_through(services, entry, &access) {
            inventory.add(entry, server.as_deref(), &definition);
        }
    }
    let servers = services.manager.servers();
    for server in servers.iter().filter(|server| !server.status().temporary) {
        inventory.explain(server, &access, entries);
    }
    for wanted in entries.iter().filter_map(|entry| entry.wants.server.as_deref()) {
        if servers.iter().all(|server| *server.name() != *wanted) {
            inventory.withhold(wanted, None, "it is in the client's file, but Patchbay has no server of that name");
        }
    }
    let count = inventory.tools.len();
    if let Some(most) = inventory.limits.as_ref().and_then(|limits| limits.max_tools).filter(|most| count > *most) {
        inventory.warnings.push(format!("{count} tools are more than the {most} that this client is known to take"));
    }
    inventory
}

/// The same definitions that `tools/list` would answer with, each with its server's name. A tool of Patchbay's own has
/// none.
fn listed_through(services: &Services, entry: &GatewayEntry, access: &Access) -> Vec<(Option<Arc<str>>, Raw)> {
    let Some(only) = &entry.wants.server else {
        let view = services.views.of(access);
        let owned = |definition: Raw| {
            let name = definition.object().and_then(|fields| fields.read::<String>("name")).unwrap_or_default();
            (view.find(ListKind::Tools, &name).map(|target| target.server), definition)
        };
        let is_client_modern = true;
        return view
            .list(ListKind::Tools, is_client_modern)
            .items()
            .unwrap_or_default()
            .into_iter()
            .map(owned)
            .collect();
    };
    let server = services.manager.server(only).ok();
    let Some((catalog, server)) = server.and_then(|server| Some((server.catalog()?, server))) else {
        return Vec::new();
    };
    let tools = catalog.tools.iter().filter(|tool| access.lists_tool(&server, tool.name()));
    tools.map(|tool| (Some(server.name()), tool.json().clone())).collect()
}

impl GatewayEntry {
    fn leads_to(&self, server: &Server) -> bool {
        self.wants.server.as_deref().is_none_or(|only| *only == *server.name())
    }
}

impl Inventory {
    fn add(&mut self, entry: &GatewayEntry, server: Option<&str>, definition: &Raw) {
        let fields = definition.object().unwrap_or_default();
        let name: String = fields.read("name").unwrap_or_default();
        let description: Option<String> = fields.read("description");
        if !entry.settings.offers(&name) {
            return self.withhold(server.unwrap_or(&entry.name), Some(&name), "switched off in the client's file");
        }
        let warning = self.limits.as_ref().and_then(|limits| {
            limits.name_problem(&entry.name, &name).or_else(|| limits.description_problem(description.as_deref()))
        });
        // Clients give a model these three, and keep icons, annotations and the like to themselves.
        let shown = ["name", "description", "inputSchema"].into_iter().filter_map(|key| fields.get(key));
        let tokens = shown.map(estimate_tokens).sum();
        self.tokens += tokens;
        self.tools.push(ListedTool {
            name,
            entry: entry.name.clone(),
            server: server.map(str::to_owned),
            tokens,
            warning,
        });
    }

    /// Says why the client does not list a server, or some of its tools.
    fn explain(&mut self, server: &Server, access: &Access, entries: &[GatewayEntry]) {
        let name = &server.name();
        let profile_reason = match &access.permissions {
            Permissions::Profile(profile, _) => format!("not in the profile `{profile}`"),
            Permissions::Everything | Permissions::Nothing(_) => "the client's profile cannot be used".to_owned(),
        };
        let mut its_entries: Vec<&GatewayEntry> = entries.iter().filter(|entry| entry.leads_to(server)).collect();
        if !server.is_visible_to_clients() {
            return self.withhold(name, None, "the server is disabled");
        }
        if its_entries.is_empty() {
            return self.withhold(name, None, "not added to this client");
        }
        its_entries.retain(|entry| !entry.settings.disabled);
        if its_entries.is_empty() {
            return self.withhold(name, None, "switched off in the client's file");
        }
        if !access.lists_server(server) {
            return self.withhold(name, None, &profile_reason);
        }
        let Some(catalog) = server.catalog() else {
            let problem = server.status().problem.map(|cause| cause.message);
            return self.withhold(name, None, problem.as_deref().unwrap_or("it has not listed its tools yet"));
        };

        let is_searched = access.search && its_entries.iter().all(|entry| entry.wants.server.is_none());
        for tool in catalog.tools.iter().map(|tool| tool.name()) {
            let reason = match access.verdict(server, &Subject::Tool(tool.to_owned())) {
                Verdict::Allowed | Verdict::AskFirst => continue,
                Verdict::Refused(Refusal::ToolSwitchedOff(_)) => "switched off for every client",
                Verdict::Refused(Refusal::ToolHeld(_)) => "new or changed, and held until you approve it",
                Verdict::Refused(_) => &profile_reason,
            };
            self.withhold(name, Some(tool), reason);
        }
        if is_searched {
            self.withhold(name, None, "found with search_tools, in place of being listed");
        }
    }

    fn withhold(&mut self, server: &str, tool: Option<&str>, reason: &str) {
        self.withheld.push(Withheld {
            server: server.to_owned(),
            tool: tool.map(str::to_owned),
            reason: reason.to_owned(),
        });
    }
}

/// Each model has a tokenizer of its own. Most make a token of four ASCII characters, or of one of another script.
fn estimate_tokens(json: &Raw) -> usize {
    let compact = json.read::<serde_json::Value>().map(|value| value.to_string());
    let text = compact.as_deref().unwrap_or(json.as_str());
    let weight = |c: char| if c.is_ascii() { 1 } else { ASCII_CHARS_PER_TOKEN };
    text.chars().map(weight).sum::<usize>().div_ceil(ASCII_CHARS_PER_TOKEN)
}
