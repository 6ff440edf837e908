//! All servers as one: their lists merged, and the way back from each merged name.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_connection::ListKind;
use patchbay_connection::wire::Raw;
use patchbay_manager::Server;

use crate::gateway::Gateway;
use crate::names::{alias, fits_template, merged_name, unalias};
use crate::ping;

/// An item under its server's own name for it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) server: Arc<str>,
    pub(crate) name: String,
}

/// Built when it is first needed after a change, and shared until the next.
pub(crate) struct View {
    generation: u64,
    has_ping_tool: bool,
    lists: [List; 4],
}

struct List {
    json: Raw,
    targets: IndexMap<String, Target>,
}

impl Gateway {
    /// The servers that AI clients may see.
    pub(crate) fn public_servers(&self) -> Vec<Arc<Server>> {
        self.manager.servers().into_iter().filter(|server| server.is_public()).collect()
    }

    pub(crate) fn view(&self) -> Arc<View> {
        let (generation, has_ping_tool) = (self.manager.generation(), self.settings.load().ping_tool);
        let is_current = |view: &Arc<View>| (view.generation, view.has_ping_tool) == (generation, has_ping_tool);
        self.view.load_full().filter(is_current).unwrap_or_else(|| {
            let (servers, known) = (self.public_servers(), self.manager.servers());
            let known = known.iter().map(|server| &**server.name()).collect();
            let built_in = |kind| (kind == ListKind::Tools && has_ping_tool).then(ping::definition);
            let lists = ListKind::ALL.map(|kind| merge(kind, &servers, &known, built_in(kind)));
            let view = Arc::new(View { generation, has_ping_tool, lists });
            self.view.store(Some(view.clone()));
            view
        })
    }
}

fn merge(kind: ListKind, servers: &[Arc<Server>], known: &HashSet<&str>, built_in: Option<Raw>) -> List {
    let (mut items, mut targets) = (Vec::new(), IndexMap::new());
    for (server, catalog) in servers.iter().filter_map(|server| Some((server, server.catalog()?))) {
        for mut item in catalog.items(kind).into_iter().filter_map(Raw::object) {
            let name: String = item.read(kind.identity()).unwrap_or_default();
            let merged = match kind {
                ListKind::Tools if !server.offers(&name) => continue,
                ListKind::Tools | ListKind::Prompts => merged_name(server.name(), &name, |other| known.contains(other)),
                // A URI means something to a model, so it is changed only where it has to be.
                _ if targets.contains_key(&name) || unalias(&name).is_some() => alias(server.name(), &name),
                _ => name.clone(),
            };
            item.set(kind.identity(), Raw::of(&merged));
            targets.entry(merged).or_insert_with(|| {
                items.push(item.to_raw());
                Target { server: server.name().clone(), name }
            });
        }
    }
    List { json: Raw::array(items.iter().chain(&built_in)), targets }
}

impl View {
    pub(crate) fn list(&self, kind: ListKind) -> Raw {
        self.lists[kind as usize].json.clone()
    }

    pub(crate) fn find(&self, kind: ListKind, merged: &str) -> Option<Target> {
        self.lists[kind as usize].targets.get(merged).cloned()
    }

    /// Whose resource or template that is, as far as the lists tell.
    pub(crate) fn find_resource(&self, uri: &str) -> Option<Target> {
        if let Some((server, own)) = unalias(uri) {
            return Some(Target { server: server.into(), name: own.to_owned() });
        }
        self.find(ListKind::Resources, uri).or_else(|| self.find(ListKind::Templates, uri)).or_else(|| {
            let templates = self.lists[ListKind::Templates as usize].targets.iter().rev();
            let fitting = templates.filter(|(template, _)| fits_template(template, uri));
            let (_, closest) = fitting.max_by_key(|(template, _)| template.find('{'))?;
            Some(Target { server: closest.server.clone(), name: uri.to_owned() })
        })
    }
}
