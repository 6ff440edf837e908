//! Adds and removes temporary servers. Such a server is not saved: the user sees it, clients do not, and it is gone
//! once stopped.

use std::sync::Arc;

use patchbay_diagnosis::{Code, Diagnosis};

use crate::definition::Definition;
use crate::events::Event;
use crate::server::Server;
use crate::server_table::ServerTable;

const MAX_TEMPORARY: usize = patchbay_config::MAX_SERVERS;

/// Makes sure that `name` stands for `definition`. Returns the temporary server that was replaced for that.
pub(crate) async fn add(
    table: &ServerTable,
    name: &str,
    definition: Definition,
) -> Result<Option<Arc<Server>>, Diagnosis> {
    let edit = table.edit().await;
    let mut servers = edit.servers();
    if let Some(known) = servers.get(name) {
        if definition.config.is_ok() && known.has_fingerprint(&definition.fingerprint) {
            if known.is_temporary {
                known.redefine(definition);
            }
            return Ok(None);
        }
        if !known.is_temporary {
            let message = format!("`{name}` is the name of a saved server with different settings");
            let cause = Diagnosis::new(Code::NameTaken, message).hint("give this server another name");
            table.services.events.publish(Event::Refused { name: name.to_owned(), problem: cause.clone() });
            return Err(cause);
        }
    } else if servers.values().filter(|server| server.is_temporary).count() >= MAX_TEMPORARY {
        return Err(Diagnosis::new(Code::TooLarge, format!("there are {MAX_TEMPORARY} temporary servers already")));
    }

    let server = Server::new(definition, true, &table.services);
    let replaced = servers.insert(server.name(), server.clone());
    edit.replace(servers);
    if let Some(replaced) = &replaced {
        replaced.retire();
    }
    server.announce_status();
    Ok(replaced)
}

/// Does nothing if another server has taken the name meanwhile.
pub(crate) async fn remove(table: &ServerTable, server: &Arc<Server>) {
    let edit = table.edit().await;
    let mut servers = edit.servers();
    let removed = servers.shift_remove(&server.name());
    if removed.is_some_and(|removed| Arc::ptr_eq(&removed, server)) {
        edit.replace(servers);
        server.retire();
    }
}
