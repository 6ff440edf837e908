//! All servers as one: their lists merged, and the way back from each merged name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use patchbay_connection::ListKind;
use patchbay_connection::wire::Raw;
use patchbay_manager::{MCPTool, Server, blocking};
use tokio::sync::OnceCell;

use crate::gateway::Gateway;
use crate::names::{Naming, alias, fits_template, merged_name, unalias};
use crate::ping;
use crate::search::{self, Shelf};
use crate::sight::{Reach, Sight};

/// An item under its server's own name for it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) server: Arc<str>,
    pub(crate) name: String,
}

/// The views in use. Clients that have the same profile and get the same names share one.
pub(crate) type Views = ArcSwap<HashMap<Key, Arc<View>, RandomState>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    profile: Option<Arc<str>>,
    search: bool,
    naming: Naming,
    /// The private copies whose lists are in it.
    copies: Vec<u64>,
}

/// Built when it is first needed after a change, and shared until the next.
pub(crate) struct View {
    generation: u64,
    has_ping_tool: bool,
    reach: Reach,
    lists: [List; 4],
    /// In search mode, the tools that are not listed.
    findable: Vec<(Arc<str>, MCPTool)>,
    shelf: OnceCell<Shelf>,
}

struct List {
    json: Raw,
    targets: Targets,
}

/// By merged name.
type Targets = IndexMap<String, Target, RandomState>;

impl Gateway {
    pub(crate) fn view(&self, sight: &Sight) -> Arc<View> {
        let (generation, has_ping_tool) = (self.manager.generation(), self.settings.load().ping_tool);
        let profile = match &sight.reach {
            Reach::Everything => None,
            Reach::Profile(name, _) => Some(name.clone()),
            Reach::Nothing(_) => return Arc::new(self.build_view(sight, generation, has_ping_tool)),
        };
        let copies = sight.own.iter().map(|own| own.instance).collect();
        let key = Key { profile, search: sight.search, naming: sight.naming, copies };
        let is_recent = |view: &View| (view.generation, view.has_ping_tool) == (generation, has_ping_tool);
        if let Some(view) = self.views.load().get(&key).filter(|view| is_recent(view) && view.reach.is(&sight.reach)) {
            return view.clone();
        }
        let view = Arc::new(self.build_view(sight, generation, has_ping_tool));
        let profiles = self.profiles.load();
        self.views.rcu(|views| {
            let mut views = HashMap::clone(views);
            views.retain(|key, view| is_recent(view) && key.profile.iter().all(|name| profiles.contains_key(name)));
            views.insert(key.clone(), view.clone());
            views
        });
        view
    }

    fn build_view(&self, sight: &Sight, generation: u64, has_ping_tool: bool) -> View {
        let sight = &Sight { is_merged: true, ..sight.clone() };
        // Hidden servers count here too, so that a tool has the same name under every profile.
        let (servers, known) = (self.servers_in(sight), self.manager.servers());
        let known = known.iter().map(|server| &**server.name()).collect();
        let findable = if sight.search { tools_of(&servers, sight) } else { Vec::new() };
        let lists = ListKind::ALL.map(|kind| {
            let (mut items, targets) = merge(kind, &servers, &known, sight);
            if kind == ListKind::Tools && sight.search {
                let names: Vec<&str> = findable.chunk_by(|a, b| a.0 == b.0).map(|tools| &*tools[0].0).collect();
                items = search::definitions(&names).into();
            }
            items.extend((kind == ListKind::Tools && has_ping_tool).then(ping::definition));
            List { json: Raw::array(&items), targets }
        });
        View { generation, has_ping_tool, reach: sight.reach.clone(), lists, findable, shelf: OnceCell::new() }
    }
}

fn tools_of(servers: &[Arc<Server>], sight: &Sight) -> Vec<(Arc<str>, MCPTool)> {
    let mut tools = Vec::new();
    for (server, catalog) in servers.iter().filter_map(|server| Some((server, server.catalog_among(&sight.own)?))) {
        let listed = catalog.tools.iter().filter(|tool| sight.lists(server, tool.name()));
        tools.extend(listed.map(|tool| (server.name().clone(), tool.clone())));
    }
    tools
}

fn merge(kind: ListKind, servers: &[Arc<Server>], known: &HashSet<&str>, sight: &Sight) -> (Vec<Raw>, Targets) {
    let (mut items, mut targets) = (Vec::new(), Targets::default());
    for (server, catalog) in servers.iter().filter_map(|server| Some((server, server.catalog_among(&sight.own)?))) {
        for mut item in catalog.items(kind).into_iter().filter_map(Raw::object) {
            let name: String = item.read(kind.identity()).unwrap_or_default();
            let merged = match kind {
                ListKind::Tools if !sight.lists(server, &name) => continue,
                ListKind::Tools | ListKind::Prompts => {
                    merged_name(server.name(), &name, sight.naming, |other| known.contains(other))
                }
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
    (items, targets)
}

impl View {
    /// The tools of search mode, indexed at the first search.
    pub(crate) async fn shelf(&self) -> &Shelf {
        let index = || {
            let tools = self.findable.clone();
            blocking(|| Shelf::of(tools))
        };
        self.shelf.get_or_init(index).await
    }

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
