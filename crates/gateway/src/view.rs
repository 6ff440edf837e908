//! All servers as one: their lists merged, and the way back from each merged name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use patchbay_connection::ListKind;
use patchbay_connection::compatibility::SchemaIds;
use patchbay_manager::{MCPServerManager, MCPTool, Permissions, Server};
use patchbay_storage::blocking;
use patchbay_wire::{Object, Raw};
use tokio::sync::OnceCell;

use crate::access::Access;
use crate::names::{Naming, alias, alias_template, merged_name, unalias, with_absolute_uri};
use crate::ping;
use crate::policy::AccessPolicy;
use crate::search::{self, SearchIndex};
use crate::settings::CurrentSettings;
use crate::templates;
use crate::uris::{IN_TOOL, replace_uris};

/// An item under its server's own name for it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) server: Arc<str>,
    pub(crate) name: String,
}

/// The views in use. Clients that have the same profile and get the same names share one.
pub(crate) struct Views {
    manager: MCPServerManager,
    policy: Arc<AccessPolicy>,
    settings: CurrentSettings,
    by_key: ArcSwap<HashMap<Key, Arc<View>, RandomState>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    profile: Option<Arc<str>>,
    search: bool,
    naming: Naming,
    /// The private copies whose lists are in the view.
    copies: Vec<u64>,
}

/// A view is built when it is first needed after a change, and shared until the next.
pub(crate) struct View {
    generation: u64,
    has_ping_tool: bool,
    permissions: Permissions,
    lists: [List; 4],
    app_owners: AppOwners,
    /// In search mode, the tools that are not listed.
    findable: Vec<(Arc<str>, MCPTool)>,
    search_index: OnceCell<SearchIndex>,
}

struct List {
    for_modern_clients: Raw,
    for_legacy_clients: Raw,
    targets: Targets,
}

/// The items of a merged list, in the form for each era.
#[derive(Default)]
struct Items {
    modern: Vec<Raw>,
    legacy: Vec<Raw>,
}

impl Items {
    fn push_for_both(&mut self, item: Raw) {
        self.modern.push(item.clone());
        self.legacy.push(item);
    }

    fn into_list(self, targets: Targets) -> List {
        let for_modern_clients = Raw::array(&self.modern);
        // The two forms are nearly always the same, and then they share their memory.
        let for_legacy_clients =
            if self.legacy == self.modern { for_modern_clients.clone() } else { Raw::array(&self.legacy) };
        List { for_modern_clients, for_legacy_clients, targets }
    }
}

/// For each URI that a tool names as its MCP App, the server to which it leads. It need not be in any list.
type AppOwners = HashMap<String, Arc<str>, RandomState>;

/// By merged name.
type Targets = IndexMap<String, Target, RandomState>;

impl Views {
    pub(crate) fn new(manager: MCPServerManager, policy: Arc<AccessPolicy>, settings: CurrentSettings) -> Self {
        Self { manager, policy, settings, by_key: ArcSwap::default() }
    }

    pub(crate) fn of(&self, access: &Access) -> Arc<View> {
        let generation = self.manager.lists_generation();
        let has_ping_tool = self.settings.load().ping_tool;
        let profile = match &access.permissions {
            Permissions::Everything => None,
            Permissions::Profile(name, _) => Some(name.clone()),
            Permissions::Nothing(_) => return Arc::new(self.build(access, generation, has_ping_tool)),
        };
        let copies = access.own_lists.iter().map(|own| own.copy_id).collect();
        let key = Key { profile, search: access.search, naming: access.naming, copies };
        let is_current = |view: &View| view.generation == generation && view.has_ping_tool == has_ping_tool;
        if let Some(view) = self.by_key.load().get(&key)
            && is_current(view)
            && are_same_permissions(&view.permissions, &access.permissions)
        {
            return view.clone();
        }
        let view = Arc::new(self.build(access, generation, has_ping_tool));
        self.by_key.rcu(|views| {
            let mut views = HashMap::clone(views);
            views.retain(|key, view| {
                is_current(view) && key.profile.as_ref().is_none_or(|name| self.policy.has_profile(name))
            });
            views.insert(key.clone(), view.clone());
            views
        });
        view
    }

    fn build(&self, access: &Access, generation: u64, has_ping_tool: bool) -> View {
        let access = &Access { is_merged: true, ..access.clone() };
        let servers = access.servers_of(&self.manager);
        // Hidden servers count here too, so that a tool has the same name under every profile.
        let known = self.manager.servers().iter().map(|server| server.name()).collect();
        let findable = if access.search { tools_of(&servers, access) } else { Vec::new() };
        let app_owners = app_owners(&servers, access);
        let lists = ListKind::ALL.map(|kind| {
            let (mut items, targets) = merge(kind, &servers, &known, access, &app_owners);
            if kind == ListKind::Tools && access.search {
                let names: Vec<&str> = findable.chunk_by(|a, b| a.0 == b.0).map(|tools| &*tools[0].0).collect();
                items = Items::default();
                for definition in search::definitions(&names) {
                    items.push_for_both(definition);
                }
            }
            if kind == ListKind::Tools && has_ping_tool {
                items.push_for_both(ping::definition());
            }
            items.into_list(targets)
        });
        View {
            generation,
            has_ping_tool,
            permissions: access.permissions.clone(),
            lists,
            app_owners,
            findable,
            search_index: OnceCell::new(),
        }
    }
}

/// Like `==`, but quick enough for every call: two profiles that are equal but were read apart count as different.
fn are_same_permissions(one: &Permissions, other: &Permissions) -> bool {
    match (one, other) {
        (Permissions::Profile(_, one), Permissions::Profile(_, other)) => Arc::ptr_eq(one, other),
        _ => one == other,
    }
}

fn tools_of(servers: &[Arc<Server>], access: &Access) -> Vec<(Arc<str>, MCPTool)> {
    let mut tools = Vec::new();
    for server in servers {
        let Some(catalog) = server.catalog_for_client(&access.own_lists) else { continue };
        let listed = catalog.tools.iter().filter(|tool| access.lists_tool(server, tool.name()));
        tools.extend(listed.map(|tool| (server.name(), tool.clone())));
    }
    tools
}

/// A URI goes to the first server that lists it as a resource, or else to the first whose tool names it.
fn app_owners(servers: &[Arc<Server>], access: &Access) -> AppOwners {
    let mut owners = AppOwners::default();
    for (server, tool) in tools_of(servers, access) {
        replace_uris(&mut tool.fields(), IN_TOOL, &mut |uri| {
            owners.entry(uri.to_owned()).or_insert_with(|| server.clone());
            None
        });
    }
    if owners.is_empty() {
        return owners;
    }
    for server in servers.iter().rev() {
        let Some(catalog) = server.catalog_for_client(&access.own_lists) else { continue };
        for resource in catalog.items(ListKind::Resources) {
            let uri = resource.object().and_then(|fields| fields.read::<String>("uri"));
            if let Some(owner) = uri.and_then(|uri| owners.get_mut(&uri)) {
                *owner = server.name();
            }
        }
    }
    owners
}

fn merge(
    kind: ListKind,
    servers: &[Arc<Server>],
    known: &HashSet<Arc<str>>,
    access: &Access,
    app_owners: &AppOwners,
) -> (Items, Targets) {
    let mut items = Items::default();
    let mut targets = Targets::default();
    let mut schema_ids = SchemaIds::default();
    // `db://{table}` and `db://{name}` expand to the same URIs, which lead to the first server with either.
    let mut template_owners = HashMap::new();
    for server in servers {
        let Some(catalog) = server.catalog_for_client(&access.own_lists) else { continue };
        for (index, item) in catalog.items(kind).into_iter().enumerate() {
            let Some(fields) = item.object() else { continue };
            let name: String = fields.read(kind.identifying_key()).unwrap_or_default();
            // A URI means something to a model, so it is changed only where it has to be.
            let is_taken = || targets.contains_key(&name) || unalias(&name).is_some();
            let merged = match kind {
                ListKind::Tools if !access.lists_tool(server, &name) => continue,
                ListKind::Tools | ListKind::Prompts => {
                    merged_name(&server.name(), &name, access.naming, |other| known.contains(other))
                }
                ListKind::Resources if is_taken() => alias(&server.name(), &name),
                ListKind::Resources => name.clone(),
                ListKind::Templates => {
                    let owner = *template_owners.entry(templates::pattern_of(&name)).or_insert(server.id());
                    if is_taken() || owner != server.id() {
                        alias_template(&server.name(), &name)
                    } else {
                        name.clone()
                    }
                }
            };
            if targets.contains_key(&merged) {
                continue;
            }
            let rename = |mut fields: Object| {
                if kind == ListKind::Tools {
                    replace_uris(&mut fields, IN_TOOL, &mut |uri| {
                        let owner = app_owners.get(uri);
                        let leads_back = owner.is_some_and(|owner| *owner == server.name()) && unalias(uri).is_none();
                        if leads_back { None } else { Some(alias(&server.name(), uri)) }
                    });
                }
                fields.with(kind.identifying_key(), Raw::of(&merged)).to_raw()
            };
            let renamed = rename(fields);
            match kind {
                ListKind::Tools => push_tool(&mut items, &catalog.tools[index], renamed, rename, &mut schema_ids),
                ListKind::Resources => {
                    items.legacy.push(with_absolute_uri(&server.name(), &renamed));
                    items.modern.push(renamed);
                }
                ListKind::Templates | ListKind::Prompts => items.push_for_both(renamed),
            }
            targets.insert(merged, Target { server: server.name(), name });
        }
    }
    (items, targets)
}

/// `renamed` is what `rename` has made of the tool's definition, which as a rule serves both eras.
fn push_tool(
    items: &mut Items,
    tool: &MCPTool,
    renamed: Raw,
    rename: impl Fn(Object) -> Raw,
    schema_ids: &mut SchemaIds,
) {
    let without_schema = schema_ids.resolve_clash(tool);
    if without_schema.is_none() && tool.json_for(true) == tool.json_for(false) {
        return items.push_for_both(renamed);
    }
    let tool = without_schema.as_ref().unwrap_or(tool);
    items.modern.push(rename(tool.json_for(true).object().unwrap_or_default()));
    items.legacy.push(rename(tool.json_for(false).object().unwrap_or_default()));
}

impl View {
    /// The tools of search mode, indexed at the first search.
    pub(crate) async fn search_index(&self) -> &SearchIndex {
        let index = || {
            let tools = self.findable.clone();
            blocking(|| SearchIndex::of(tools))
        };
        self.search_index.get_or_init(index).await
    }

    pub(crate) fn list(&self, kind: ListKind, is_client_modern: bool) -> Raw {
        let list = &self.lists[kind as usize];
        if is_client_modern { list.for_modern_clients.clone() } else { list.for_legacy_clients.clone() }
    }

    pub(crate) fn find(&self, kind: ListKind, merged: &str) -> Option<Target> {
        self.lists[kind as usize].targets.get(merged).cloned()
    }

    /// Whose resource or template that is, as far as the lists tell.
    pub(crate) fn find_resource(&self, uri: &str) -> Option<Target> {
        if let Some((server, own)) = unalias(uri) {
            return Some(Target { server: server.into(), name: own });
        }
        if let Some(server) = self.app_owners.get(uri) {
            return Some(Target { server: server.clone(), name: uri.to_owned() });
        }
        if let Some(target) = self.find(ListKind::Resources, uri).or_else(|| self.find(ListKind::Templates, uri)) {
            return Some(target);
        }
        let listed = &self.lists[ListKind::Templates as usize].targets;
        let closest = templates::closest(listed.keys().map(String::as_str), uri)?;
        Some(Target { server: listed.get(closest)?.server.clone(), name: uri.to_owned() })
    }
}
