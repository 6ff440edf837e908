//! The tool definitions that the user has accepted, in a file for each server.
//!
//! A file is named after the server's id and not after its entry. So when the entry changes, as for a new version of a
//! package, the new tools are still compared with the accepted ones.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use patchbay_config::ServerId;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{Home, Stored};
use patchbay_wire::Raw;
use serde::{Deserialize, Serialize};

use crate::review::difference::digest;

const VERSION: u32 = 1;

/// Each tool's definition by the tool's name, with known secrets masked.
pub(crate) type ToolDefinitions = BTreeMap<String, Raw>;

#[derive(Default, Serialize, Deserialize)]
struct File {
    server: String,
    tools: Option<ToolDefinitions>,
}

#[derive(Clone)]
pub(crate) struct AcceptedTools {
    home: Home,
    folder: PathBuf,
}

impl AcceptedTools {
    pub(super) fn of(home: &Home) -> Self {
        Self { home: home.clone(), folder: home.join("accepted-tools") }
    }

    fn path(&self, server: &ServerId) -> PathBuf {
        self.folder.join(format!("{}.json", digest(server.as_str(), None)))
    }

    /// `None` if the server has never been listed. A file that cannot be read accepts no tool, so each shows as new.
    pub(crate) fn load(&self, server: &ServerId) -> Option<ToolDefinitions> {
        load_from(&self.path(server))
    }

    pub(crate) fn store(&self, server: &ServerId, tools: &ToolDefinitions) -> Result<(), Diagnosis> {
        let file = File { server: server.to_string(), tools: Some(tools.clone()) };
        Stored::new(self.path(server), VERSION).replace_in(&self.home, &file)
    }

    /// Deletes the files of all other servers. A file that cannot be read stays, since a newer release may have written
    /// it.
    pub(super) fn keep_only(&self, servers: &HashSet<ServerId>) {
        let kept: HashSet<PathBuf> = servers.iter().map(|server| self.path(server)).collect();
        let Ok(listing) = std::fs::read_dir(&self.folder) else { return };
        for file in listing.flatten() {
            let path = file.path();
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            if is_json && !kept.contains(&path) && Stored::<File>::new(&path, VERSION).read().is_ok() {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

pub(crate) fn load_from(path: &Path) -> Option<ToolDefinitions> {
    match Stored::<File>::new(path, VERSION).read() {
        Ok(file) => file.tools,
        Err(error) => {
            tracing::warn!(%error, "none of a server's tools counts as accepted");
            Some(ToolDefinitions::new())
        }
    }
}

/// Keeps a copy beside an install, for a rollback to that install.
pub(crate) fn store_at(path: &Path, server: &ServerId, tools: &ToolDefinitions) -> Result<(), Diagnosis> {
    Stored::new(path, VERSION).replace(&File { server: server.to_string(), tools: Some(tools.clone()) })
}
