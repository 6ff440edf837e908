//! Gives the work on a server's installs the values that the server itself would be started with, and clears the
//! installs of removed servers.

use std::collections::HashSet;

use patchbay_config::{Launch, ServersFile};
use patchbay_diagnosis::Diagnosis;
use patchbay_packages::{Locks, Tools, Unlockable};
use patchbay_storage::{Home, blocking};

use crate::client::Client;
use crate::copies::choice::context_for_user;
use crate::launcher::locking::tools_for;
use crate::server::Server;
use crate::server_table::ServerTable;

/// The locks, what an install for the server would work with, and the server's launch as its entry is written.
pub(crate) async fn tools_of<'a>(server: &'a Server, user: &Client) -> Result<(&'a Locks, Tools, Launch), Diagnosis> {
    let launcher = &server.services.launcher;
    let Some(locks) = server.locks() else {
        return Err(Unlockable::because("it is not a saved server").diagnosis(&server.name()));
    };
    let definition = server.definition.load_full();
    let launch = launcher.fill_in(&definition, &context_for_user(server, user)?).await?;
    let tools = tools_for(&definition, &launch).map_err(|reason| reason.diagnosis(&launch.name))?;
    Ok((locks, tools, launch))
}

pub(crate) async fn clear_installs_of_removed_servers(servers: &ServerTable, home: &Home) {
    let Some(locks) = servers.services.launcher.locks.clone() else { return };
    let file = ServersFile::of(home);
    blocking(move || {
        // `servers.json` may be gone or damaged only for a moment, as during a change of branch.
        if let Ok(saved) = file.read()
            && !saved.is_absent
        {
            let in_use: HashSet<_> = saved.identities.in_use().map(|identity| identity.id.clone()).collect();
            locks.keep_only(&in_use);
        }
    })
    .await;
}
