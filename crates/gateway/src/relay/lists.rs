//! The handshake and the lists, which come from the catalogs and start no server that has one.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_connection::ListKind;
use patchbay_connection::wire::{Object, Outcome, Raw, Revision, meta};
use patchbay_manager::{Server, State, now_ms};
use serde_json::json;
use tokio::time::timeout;

use super::{Relay, as_error, invalid_params, no_such_method};
use crate::session::Route;
use crate::sight::Sight;

/// How long a server that has never been listed may keep clients waiting, counted from its start.
const FIRST_LISTING: Duration = Duration::from_secs(5);

struct Introduction {
    capabilities: Raw,
    server_info: Raw,
    instructions: Option<String>,
}

impl Relay {
    /// The servers that this client may see on its route.
    pub(super) fn servers(&self) -> Vec<Arc<Server>> {
        self.gateway.servers_in(&self.sight()).into_iter().filter(|server| self.session.sees(server.name())).collect()
    }

    /// [`Relay::servers`], after a short wait for those that have never been listed. Late ones are announced.
    pub(super) async fn listed_servers(&self) -> Vec<Arc<Server>> {
        let servers = self.servers();
        let unlisted = servers.iter().filter(|server| server.catalog().is_none()).map(|server| {
            let status = server.status();
            let waited = Duration::from_millis(now_ms().saturating_sub(status.since_ms));
            let patience = match status.state {
                _ if status.problem.is_some() => Duration::ZERO,
                State::Starting => FIRST_LISTING.saturating_sub(waited),
                _ => FIRST_LISTING,
            };
            timeout(patience, self.gateway.manager.discover(server, &self.session.client))
        });
        join_all(unlisted).await;
        servers
    }

    pub(super) async fn initialize(&self, params: &Object) -> Outcome {
        let offered: String =
            params.read("protocolVersion").ok_or_else(|| invalid_params("there is no `protocolVersion`"))?;
        let revision = offered.parse().unwrap_or(Revision::NEWEST_LEGACY).min(Revision::NEWEST_LEGACY);
        let Introduction { capabilities, server_info, instructions } = self.introduce().await;
        let declared = params.object("capabilities").unwrap_or_default().to_raw();
        self.gateway.greet(&self.session, revision, declared, params.object("clientInfo"));
        let mut result = Object::new()
            .with("protocolVersion", Raw::of(&revision))
            .with("capabilities", capabilities)
            .with("serverInfo", server_info);
        instructions.into_iter().for_each(|text| result.set("instructions", Raw::of(&text)));
        Ok(result)
    }

    pub(super) async fn discover(&self) -> Object {
        let Introduction { capabilities, server_info, instructions } = self.introduce().await;
        let mut result =
            Object::new().with("supportedVersions", Raw::of(&[Revision::NEWEST])).with("capabilities", capabilities);
        instructions.into_iter().for_each(|text| result.set("instructions", Raw::of(&text)));
        result.edit_meta(|meta| meta.set(meta::SERVER_INFO, server_info));
        result
    }

    async fn introduce(&self) -> Introduction {
        let servers = self.listed_servers().await;
        let catalogs = || servers.iter().filter_map(|server| Some((server.name(), server.catalog()?)));
        if let (Route::One(_), Some((name, catalog))) = (&self.session.route, catalogs().next()) {
            let greeting = &catalog.greeting;
            // Clients refuse a handshake without these two, though Patchbay does not.
            let mut server_info = greeting.server_info.clone();
            server_info.set_default("name", || Raw::of(name));
            server_info.set_default("version", || Raw::of(""));
            let (capabilities, instructions) = (greeting.capabilities.to_raw(), greeting.instructions.clone());
            return Introduction { capabilities, server_info: server_info.to_raw(), instructions };
        }
        let sections = catalogs().filter_map(|(name, catalog)| {
            let text = catalog.greeting.instructions.as_deref().filter(|text| !text.trim().is_empty())?;
            Some(format!("# {name}\n\n{text}"))
        });
        let problem = self.sight().problem().map(|cause| format!("Patchbay: {cause}"));
        let changes = json!({"listChanged": true});
        let resources = json!({"listChanged": true, "subscribe": true});
        let all =
            json!({"tools": changes, "prompts": changes, "resources": resources, "logging": {}, "completions": {}});
        Introduction {
            capabilities: Raw::of(&all),
            server_info: Raw::of(
                &json!({"name": "patchbay", "title": "Patchbay", "version": env!("CARGO_PKG_VERSION")}),
            ),
            instructions: problem.or_else(|| sections.reduce(|all, next| all + "\n\n" + &next)),
        }
    }

    pub(super) async fn list(&self, kind: ListKind, params: &Object) -> Outcome {
        if params.read::<String>("cursor").is_some_and(|cursor| !cursor.is_empty()) {
            return Err(invalid_params("no such cursor: the list has one page"));
        }
        let servers = self.listed_servers().await;
        join_all(servers.iter().map(|server| server.freshen(kind))).await;
        let sight = self.sight();
        let items = match (&self.session.route, servers.first()) {
            (Route::Merged, _) => self.gateway.view(&sight).list(kind),
            (Route::One(_), Some(server)) if sight.has_server(server.name()) => list_of_one(server, kind, &sight)?,
            (Route::One(_), _) => sight.problem().map_or(Ok(Raw::array([])), |cause| Err(as_error(cause)))?,
        };
        Ok(Object::new().with(kind.key(), items))
    }
}

fn list_of_one(server: &Server, kind: ListKind, sight: &Sight) -> Result<Raw, Object> {
    let Some(catalog) = server.catalog_among(&sight.own) else {
        return server.status().problem.map_or(Ok(Raw::array([])), |cause| Err(as_error(&cause)));
    };
    let mut items = catalog.items(kind);
    if items.is_empty() && !catalog.greeting.offers(kind.capability()) {
        return Err(no_such_method(kind.method()));
    }
    if kind == ListKind::Tools {
        items = catalog.tools.iter().filter(|tool| sight.lists(server, tool.name())).map(|tool| tool.json()).collect();
    }
    Ok(Raw::array(items))
}
