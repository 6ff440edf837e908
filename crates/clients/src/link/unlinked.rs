//! Describes the servers that a client still runs without Patchbay.

use std::path::Path;

use patchbay_config::ClientKind;
use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Linker;
use super::adopt::find_destination;
use super::editor::Editor;
use super::losses::linkable_server;

/// A server in a client's file that does not go through Patchbay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct UnlinkedServer {
    /// Its name in the client.
    pub name: String,
    /// The saved server that launches the same thing, under whatever name.
    pub saved_as: Option<String>,
    /// Why linking always leaves it, such as that it is switched off.
    pub left_because: Option<String>,
}

impl Linker {
    /// The servers of `file` that are not linked, matched with the saved servers as [`Linker::link`] would match them.
    pub fn unlinked_servers(&self, client: ClientKind, file: &Path) -> Result<Vec<UnlinkedServer>, Diagnosis> {
        self.batch(|linker| {
            let editor = Editor::open(linker, client, file)?;
            let mut servers = Vec::new();
            for entry in editor.entries.iter().filter(|entry| entry.connect().is_none()) {
                let mut server = UnlinkedServer { name: entry.name.clone(), saved_as: None, left_because: None };
                match linkable_server(&editor, entry) {
                    Ok(definition) => {
                        // With a locked secret store there is no match, and the server is listed all the same.
                        let destination = find_destination(&editor, entry, definition).ok();
                        server.saved_as = destination.filter(|found| found.is_saved()).map(|found| found.name);
                    }
                    Err(reason) => server.left_because = Some(reason),
                }
                servers.push(server);
            }
            Ok(servers)
        })
    }
}
