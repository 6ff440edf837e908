//! What is known of a package's versions: in a registry, and in an install.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) struct Release {
    pub(crate) version: String,
    /// `None` if the registry does not say.
    pub(crate) published_ms: Option<u64>,
}

/// The releases that are newer than a locked one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct NewerReleases {
    /// The newest that is old enough to be taken.
    pub ready: Option<String>,
    /// A newer one still, which is too young or has no date.
    pub waiting: Option<String>,
}

/// The versions of each package in an install. npm can install several of one.
pub(crate) type Tree = BTreeMap<String, BTreeSet<String>>;

/// A package that differs between two installs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct VersionChange {
    pub package: String,
    /// `None` if the package is new.
    pub from: Option<String>,
    /// `None` if the package is gone.
    pub to: Option<String>,
}

pub(crate) fn changes_between(before: &Tree, after: &Tree) -> Vec<VersionChange> {
    let in_words = |versions: &BTreeSet<String>| Vec::from_iter(versions.iter().cloned()).join(", ");
    let packages: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut changes = Vec::new();
    for package in packages {
        let from = before.get(package).map(in_words);
        let to = after.get(package).map(in_words);
        if from != to {
            changes.push(VersionChange { package: package.clone(), from, to });
        }
    }
    changes
}
