//! Brings the manager's servers in line with their file: adds, changes and removes servers, and leaves the rest
//! running.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use patchbay_config::{Identities, Parsed, ServerId};
use patchbay_connection::ListKind;
use patchbay_storage::blocking;

use crate::copies::copy::Command;
use crate::definition::{Definition, definitions_in};
use crate::events::Event;
use crate::lists::catalog::Catalog;
use crate::server::Server;
use crate::server_table::{ServerTable, ServersByName};
use crate::services::Services;
use crate::stored::accepted_tools::ToolDefinitions;

type ServersById = HashMap<ServerId, Arc<Server>>;

/// What an edit means for a server.
#[derive(PartialEq)]
enum Change {
    None,
    /// The server may go on running.
    Settings,
    /// The server must stop, and start again if it was wanted and still may run.
    Relaunch,
}

/// The state that earlier runs have stored on disk, and that is not in memory yet.
#[derive(Default)]
struct Loaded {
    catalogs: HashMap<ServerId, Arc<Catalog>>,
    accepted_tools: HashMap<ServerId, ToolDefinitions>,
    stopped: BTreeSet<ServerId>,
}

pub(crate) async fn reconcile(table: &ServerTable, parsed: Parsed, identities: Identities) {
    let edit = table.edit().await;
    let services = &table.services;
    let wanted: Vec<Definition> = definitions_in(parsed, &identities).into_values().collect();
    let before = edit.servers();
    let mut unmatched = ServersById::new();
    for server in before.values().filter(|server| !server.is_temporary) {
        unmatched.insert(server.id.clone(), server.clone());
    }
    let mut loaded = load_stored_state(table, &wanted, &unmatched, &identities).await;
    table.identities.store(Arc::new(identities));

    let mut after = ServersByName::new();
    let mut changes = Vec::new();
    for definition in wanted {
        let (server, change) = match unmatched.remove(&definition.identity.id) {
            Some(server) => {
                let change = compare(&server.definition.load(), &definition);
                server.redefine(definition);
                (server, change)
            }
            None => (new_saved_server(services, definition, &mut loaded), Change::Relaunch),
        };
        if let Some(catalog) = loaded.catalogs.remove(&server.id) {
            server.review_tools(&catalog.tools, &[]);
            server.catalog.store(Some(catalog));
        }
        if change != Change::None {
            changes.push((server.clone(), change));
        }
        after.insert(server.name(), server);
    }
    // A temporary server stays, unless a saved server has taken its name.
    let mut gone: Vec<Arc<Server>> = unmatched.into_values().collect();
    for server in before.values().filter(|server| server.is_temporary) {
        if after.contains_key(&server.name()) {
            gone.push(server.clone());
        } else {
            after.insert(server.name(), server.clone());
        }
    }
    edit.replace(after);

    for server in gone {
        server.retire();
    }
    // The window and the command line know servers by name. Two servers may have swapped names, so all renames are
    // published before any status.
    for (old_name, server) in &before {
        if *old_name != server.name() {
            services.events.publish(Event::ServerRenamed { from: old_name.to_string(), to: server.name().to_string() });
        }
    }
    for (server, change) in changes {
        apply(&server, change);
    }
}

fn compare(old: &Definition, new: &Definition) -> Change {
    if old == new {
        return Change::None;
    }
    let is_same_launch = old.fingerprint == new.fingerprint && !old.settings.needs_restart_for(&new.settings);
    if is_same_launch { Change::Settings } else { Change::Relaunch }
}

fn apply(server: &Server, change: Change) {
    if change == Change::Relaunch {
        server.copies.reload();
    } else {
        for copy in server.copies.all() {
            copy.tell(Command::CheckUse);
        }
    }
    server.announce_status();
    server.announce_lists(ListKind::ANNOUNCED);
}

fn new_saved_server(services: &Arc<Services>, definition: Definition, loaded: &mut Loaded) -> Arc<Server> {
    let server = Server::new(definition, false, services);
    server.is_stopped.store(loaded.stopped.contains(&server.id), Ordering::Release);
    if let Some(tools) = loaded.accepted_tools.remove(&server.id) {
        server.review.restore(tools);
    }
    server
}

/// Reads the state of the `wanted` servers that `known` lacks, and deletes that of servers which are gone for good.
async fn load_stored_state(
    table: &ServerTable,
    wanted: &[Definition],
    known: &ServersById,
    identities: &Identities,
) -> Loaded {
    let Some(stored) = table.services.stored.clone() else { return Loaded::default() };
    let mut new_servers = Vec::new();
    let mut new_launches = Vec::new();
    let mut with_packages = Vec::new();
    for definition in wanted {
        let id = &definition.identity.id;
        let server = known.get(id);
        if server.is_none() {
            new_servers.push(id.clone());
        }
        if server.is_none_or(|server| !server.has_fingerprint(&definition.fingerprint)) {
            new_launches.push((id.clone(), definition.fingerprint.clone()));
            if definition.recipe.is_some() {
                with_packages.push(id.clone());
            }
        }
    }
    let mut ids_in_use = HashSet::new();
    let mut fingerprints_in_use = HashSet::new();
    let mut kept = table.kept_identities();
    kept.extend(wanted.iter().map(|definition| definition.identity.clone()));
    for identity in kept.iter().map(|identity| &**identity).chain(identities.in_use()) {
        ids_in_use.insert(identity.id.clone());
        fingerprints_in_use.extend(identity.lists_key());
    }

    let locks = table.services.launcher.locks.clone();
    blocking(move || {
        if let Some(locks) = locks {
            for id in with_packages {
                // A lock that cannot be read is reported when its server is started.
                let _ = locks.read(&id);
            }
        }
        stored.keep_only(&ids_in_use, &fingerprints_in_use);
        let mut loaded = Loaded { stopped: stored.stops.load(), ..Loaded::default() };
        for (id, fingerprint) in new_launches {
            if let Some(catalog) = stored.catalogs.load(&fingerprint, None) {
                loaded.catalogs.insert(id, Arc::new(catalog));
            }
        }
        for id in new_servers {
            if let Some(tools) = stored.accepted_tools.load(&id) {
                loaded.accepted_tools.insert(id, tools);
            }
        }
        loaded
    })
    .await
}
