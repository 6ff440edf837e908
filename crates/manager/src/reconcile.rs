//! Brings the saved servers in line with what their file says, touching only the difference.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use patchbay_config::{Code, Diagnosis, Parsed, ServersFile, Start};
use patchbay_connection::ListKind;
use tokio::sync::oneshot;

use crate::blocking;
use crate::catalog::Catalog;
use crate::definition::Definition;
use crate::events::Event;
use crate::instance::Command;
use crate::manager::MCPServerManager;
use crate::server::Server;

/// What an edit means for a server.
#[derive(Debug, PartialEq)]
enum Change {
    None,
    /// It may go on running.
    Settings,
    /// It must stop, and start again if it was wanted and still may run.
    Relaunch,
}

fn compare(old: &Definition, new: &Definition) -> Change {
    let launch = |definition: &Definition| {
        let settings = &definition.settings;
        (definition.fingerprint.clone(), settings.disabled, settings.scope, settings.environment)
    };
    match old == new {
        true => Change::None,
        false if launch(old) == launch(new) => Change::Settings,
        false => Change::Relaunch,
    }
}

/// Each entry by name, those that were rejected too.
pub(crate) fn definitions(Parsed { servers, rejected, warnings }: Parsed) -> IndexMap<String, Definition> {
    let mut by_server: HashMap<String, Vec<String>> = HashMap::new();
    for warning in warnings {
        by_server.entry(warning.server.unwrap_or_default()).or_default().push(warning.message);
    }
    let mut definitions = IndexMap::new();
    for config in servers {
        let warnings = by_server.remove(&config.name).unwrap_or_default();
        definitions.insert(config.name.clone(), Definition::new(Ok(config), warnings));
    }
    for entry in rejected {
        match definitions.get_mut(&entry.name) {
            // A name that was given twice.
            Some(kept) => kept.warnings.push(entry.reason),
            None => {
                let cause = Diagnosis::new(Code::InvalidEntry, format!("`{}`: {}", entry.name, entry.reason));
                definitions.insert(entry.name, Definition::new(Err(cause.hint("mend its entry")), Vec::new()));
            }
        }
    }
    definitions
}

impl MCPServerManager {
    /// Makes `parsed` the saved servers. Nothing new is started, and temporary servers are left alone unless a saved
    /// one takes their name.
    pub async fn reconcile(&self, parsed: Parsed) {
        let _editing = self.0.editing.lock().await;
        let (wanted, before) = (definitions(parsed), self.0.servers.load_full());
        let saved = |name: &str| before.get(name).filter(|server| !server.temporary);
        let is_known = |name: &str, definition: &Definition| {
            saved(name).is_some_and(|server| server.definition.load().fingerprint == definition.fingerprint)
        };
        let (catalogs, stopped) = self.recall(&wanted, is_known).await;
        let new = wanted.keys().filter(|name| saved(name).is_none()).cloned().collect();
        let mut accepted = self.read_accepted(wanted.keys().cloned().collect(), new).await;

        let mut after = IndexMap::new();
        let mut changes = Vec::new();
        for (name, definition) in wanted {
            let (catalog, is_known) = (catalogs.get(&definition.fingerprint).cloned(), is_known(&name, &definition));
            let (server, change) = match saved(&name) {
                Some(server) => {
                    let change = compare(&server.definition.load(), &definition);
                    server.definition.store(Arc::new(definition));
                    (server.clone(), change)
                }
                None => {
                    let server = Server::new(&name, definition, false, self.shared());
                    server.stopped.store(stopped.contains(&name), Ordering::Release);
                    accepted.remove(&name).into_iter().for_each(|tools| server.recall_accepted(tools));
                    (server, Change::Relaunch)
                }
            };
            if !is_known {
                if let Some(catalog) = &catalog {
                    server.review_tools(&catalog.tools, None);
                }
                server.catalog.store(catalog);
            }
            changes.extend((change != Change::None).then(|| (server.clone(), change)));
            after.insert(server.name.clone(), server);
        }
        for server in before.values().filter(|server| server.temporary) {
            after.entry(server.name.clone()).or_insert_with(|| server.clone());
        }
        let is_kept = |server: &Arc<Server>| after.get(&server.name).is_some_and(|kept| Arc::ptr_eq(kept, server));
        let gone: Vec<_> = before.values().filter(|server| !is_kept(server)).collect();
        self.0.servers.store(Arc::new(after));

        gone.into_iter().for_each(|server| server.retire());
        for (server, change) in changes {
            if change == Change::Relaunch {
                server.reload_copies();
            } else {
                for instance in server.instances() {
                    instance.tell(Command::Review);
                }
            }
            server.announce();
            server.announce_lists(ListKind::ANNOUNCED);
        }
    }

    /// Has the tools that the user accepted of a server, and its stop, hold under a new name too. It blocks, and must
    /// come before the saved list has that name, or the server could start and have its list trusted as its first.
    pub fn carry_choices(&self, from: &str, to: &str) -> Result<(), Diagnosis> {
        self.carry_accepted_tools(from, to)?;
        let is_stopped = self.server(from).is_ok_and(|server| server.stopped.load(Ordering::Acquire));
        let Some(choices) = self.shared().choices.as_ref().filter(|_| is_stopped) else { return Ok(()) };
        choices.update(|choices| Ok(choices.stopped.insert(to.to_owned()))).map(drop)
    }

    /// Starts, in the background, the servers whose entries say `start: "always"`.
    pub fn start_those_kept_up(&self) {
        let is_kept_up = |server: &Arc<Server>| server.definition.load().settings.start == Start::Always;
        for server in self.servers().into_iter().filter(is_kept_up).filter(|server| server.may_run().is_ok()) {
            let lease = server.lease_common_copy();
            lease.instance.tell(Command::Need { try_afresh: false, reply: oneshot::channel().0 });
        }
    }

    /// Reads the cached catalogs of new definitions and the user's stops, and forgets those of servers that are gone.
    async fn recall(
        &self,
        wanted: &IndexMap<String, Definition>,
        is_known: impl Fn(&str, &Definition) -> bool,
    ) -> (HashMap<String, Arc<Catalog>>, HashSet<String>) {
        let (Some(cache), Some(choices)) = (self.shared().cache.clone(), self.shared().choices.clone()) else {
            return Default::default();
        };
        let names: HashSet<String> = wanted.keys().cloned().collect();
        let all = wanted.values().map(|definition| definition.fingerprint.clone()).collect();
        let new = wanted.iter().filter(|(name, definition)| !is_known(name, definition));
        let new: Vec<String> = new.map(|(_, definition)| definition.fingerprint.clone()).collect();
        let home = self.options().home.clone();
        blocking(move || {
            // The file may be gone only for a moment, as during a change of branch.
            let may_forget = home.is_some_and(|home| ServersFile::of(&home).path().exists());
            if may_forget {
                cache.keep_only(&all);
            }
            let catalogs =
                new.into_iter().filter_map(|new| cache.load(&new, None).map(|catalog| (new, Arc::new(catalog))));
            let stopped = choices.read().inspect_err(|error| tracing::warn!(%error, "no server counts as stopped"));
            let stopped: HashSet<String> = stopped.unwrap_or_default().stopped.into_iter().collect();
            if may_forget && !stopped.is_subset(&names) {
                let _ = choices.update(|choices| {
                    choices.stopped.retain(|name| names.contains(name));
                    Ok(())
                });
            }
            (catalogs.collect(), stopped)
        })
        .await
    }
}

impl Server {
    /// Ends a server that has been taken out of the manager.
    pub(crate) fn retire(&self) {
        self.retired.cancel();
        self.announce_lists(ListKind::ANNOUNCED);
        self.shared.publish(Event::ServerRemoved { name: self.name.to_string() });
    }
}
