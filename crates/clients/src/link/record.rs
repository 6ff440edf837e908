//! `links.json`: what was done to each client's file, so that it can be undone.

use std::path::{Path, PathBuf};

use patchbay_config::{ClientKind, ToolChoice};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{Home, Stored};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::paths::is_same_file;

/// The content of `links.json`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Links {
    pub links: Vec<Link>,
    /// Only version 2 wrote these. They stay until they have been moved into the clients' profiles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<WithdrawnTools>,
}

/// The tools that a client's profile had of a server that was then taken out of it.
#[derive(Serialize, Deserialize)]
pub struct WithdrawnTools {
    pub client: String,
    pub server: String,
    pub tools: ToolChoice,
}

/// All that Patchbay has done to one file of a client.
#[derive(Serialize, Deserialize)]
pub(super) struct Link {
    pub file: PathBuf,
    /// If this is absent, the client is told from the file's path.
    client: Option<ClientKind>,
    /// The home that wrote this link. A home that finds another path here knows that it was copied or moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<PathBuf>,
    #[serde(default)]
    pub migration: Migration,
    /// Oldest first. Each `link` that replaces entries adds a step; giving and taking mostly amend the last.
    pub steps: Vec<Step>,
}

/// How far a link has come from version 1, which did not have this key.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Migration {
    #[default]
    NotBegun,
    /// Its saved servers have their settings, and its client's file is still to be brought up to date.
    ServersDone,
    Done,
}

/// The changes that were made to a file after one backup of it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    /// The name of the backup, unless there was no file.
    pub backup: Option<String>,
    /// The digest of the text in the backup.
    pub before: String,
    /// The digest of the text that Patchbay left. While the file has this digest, nobody else has changed it.
    pub after: String,
    pub replaced: Vec<Replaced>,
    /// The paths of the entries that Patchbay added.
    pub added: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<Taken>,
}

impl Step {
    /// Whether this step wrote the entry at `path`, which leads to `server`, or with no server to the whole profile.
    pub fn has_written(&self, path: &[String], server: Option<&str>) -> bool {
        self.added.iter().any(|added| added == path)
            || self.replaced.iter().any(|replaced| replaced.path == path && Some(replaced.server.as_str()) == server)
    }
}

/// An entry of the backup that is no longer in the file as it was.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Replaced {
    pub path: Vec<String>,
    /// The saved server that took its place.
    pub server: String,
    /// Whether Patchbay has ever taken the entry out. An entry that only the user took out is not put back.
    ///
    /// This stays set when the entry returns: `links.json` is written before the client's file, so clearing it could
    /// lose the entry in a crash.
    pub removed: bool,
}

/// A linked entry that was taken away, and that comes back as it was if its server is given again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Taken {
    pub path: Vec<String>,
    pub server: String,
    /// Its approvals, tool lists and timeouts.
    pub own_keys: Map<String, Value>,
    /// Whether the entry had more than can be written anew from `own_keys`, and so is in the backup of its step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_backup: bool,
}

impl Links {
    pub fn of(home: &Home) -> Stored<Self> {
        Stored::new(home.join("links.json"), 3)
    }

    /// Records the `steps` of `file`, in place of any link for that file or for the path `recorded_as`.
    pub fn set(&mut self, recorded_as: &Path, client: ClientKind, file: &Path, home: &Home, steps: Vec<Step>) {
        let is_earlier = |link: &Link| is_same_file(&link.file, recorded_as) || is_same_file(&link.file, file);
        let migration = self.links.iter().find(|link| is_earlier(link)).map_or(Migration::Done, |link| link.migration);
        self.links.retain(|link| !is_earlier(link));
        if !steps.is_empty() {
            let home = Some(home.path().to_owned());
            self.links.push(Link { file: file.to_owned(), client: Some(client), home, migration, steps });
        }
    }
}

impl Link {
    /// Taking a hand-written entry out of a file does not link its client, which must not become known by that.
    fn has_only_taken(&self) -> bool {
        let has_written = self.steps.iter().any(|step| !step.replaced.is_empty() || !step.added.is_empty());
        !has_written && self.steps.iter().any(|step| !step.taken.is_empty())
    }

    pub fn client(&self) -> Option<ClientKind> {
        self.client.or_else(|| ClientKind::of_path(&self.file))
    }
}

/// The clients that have a linked file, in any release's record.
pub fn linked_clients(home: &Home) -> Result<Vec<ClientKind>, Diagnosis> {
    let links = Links::of(home).read()?.links;
    Ok(links.iter().filter(|link| !link.has_only_taken()).filter_map(Link::client).collect())
}
