//! `links.json`: what was done to each client's file, so that it can be undone.

use std::path::{Path, PathBuf};

use patchbay_config::{Dialect, Home, Stored};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Links {
    pub links: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Link {
    pub file: PathBuf,
    /// Whose file it is. Without this, its path must say.
    pub client: Option<Dialect>,
    /// Oldest first. Each adoption adds one; giving and taking amend the last.
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    /// The name of the backup, unless there was no file.
    pub backup: Option<String>,
    /// The digest of the text in the backup.
    pub before: String,
    /// The digest of the text that Patchbay left. While the file has it, nobody else has changed it.
    pub after: String,
    pub replaced: Vec<Replaced>,
    /// The paths of the entries that Patchbay added.
    pub added: Vec<Vec<String>>,
}

/// An entry of the backup that is no longer in the file as it was.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Replaced {
    pub path: Vec<String>,
    /// The saved server that took its place.
    pub server: String,
    /// Whether Patchbay took the entry out. One that the user took out is not put back.
    pub removed: bool,
}

impl Links {
    pub fn of(home: &Home) -> Stored<Self> {
        Stored::new(home.join("links.json"), 1)
    }

    pub fn steps(&self, file: &Path) -> Vec<Step> {
        self.links.iter().find(|link| is_same_file(&link.file, file)).map(|link| link.steps.clone()).unwrap_or_default()
    }

    pub fn set(&mut self, client: Dialect, file: &Path, steps: Vec<Step>) {
        self.links.retain(|link| !is_same_file(&link.file, file));
        self.links.extend((!steps.is_empty()).then(|| Link { file: file.to_owned(), client: Some(client), steps }));
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|real| other.canonicalize().is_ok_and(|other| other == real))
}
