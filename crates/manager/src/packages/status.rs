//! What the window and `patchbay status` are told about the package that a server runs.

use std::path::PathBuf;

use patchbay_diagnosis::Diagnosis;
use patchbay_packages::{Lock, Recipe, Unlockable};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::revival::{Revival, has_empty_schemas, revivals_after, ways_to_revive};
use crate::lists::catalog::Catalog;

/// The package of a server that `npx`, `uvx` or their like would start. Times are Unix time in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct PackageStatus {
    /// `None` if the server cannot be locked.
    pub name: Option<String>,
    /// This completes the sentence "It cannot be locked, because …".
    pub unlockable: Option<String>,
    /// The version that the server runs from its own install.
    pub locked: Option<String>,
    /// Where its installs are, with any data that it keeps in them.
    pub folder: PathBuf,
    /// The time to which the locked install has gone back.
    pub backdated_to_ms: Option<u64>,
    /// The version that was locked until the entry was edited to ask for something else.
    pub outgrown: Option<String>,
    /// The version that a rollback would bring.
    pub previous: Option<String>,
    /// The newer release that was found when the registry was last asked.
    pub latest: Option<String>,
    pub checked_ms: Option<u64>,
    /// The packages whose install scripts have not been run.
    pub skipped_scripts: Vec<String>,
    /// Whether most of the server's tools have lost their arguments.
    pub has_empty_schemas: bool,
    /// Whether an older install can be chosen by its date.
    pub can_go_back: bool,
    /// What may make the server work again, best first. It is empty unless the package seems to be at fault.
    pub revivals: Vec<Revival>,
}

/// `failure` is why the server has been given up.
pub(crate) fn package_status(
    recipe: &Result<Recipe, Unlockable>,
    lock: &Lock,
    folder: PathBuf,
    catalog: Option<&Catalog>,
    failure: Option<&Diagnosis>,
) -> PackageStatus {
    let recipe = match recipe {
        Ok(recipe) => recipe,
        Err(Unlockable(reason)) => {
            return PackageStatus { unlockable: Some(reason.clone()), ..PackageStatus::default() };
        }
    };
    let has_empty_schemas = catalog.is_some_and(|catalog| has_empty_schemas(&catalog.tools));
    let mut status = PackageStatus {
        name: Some(recipe.name.clone()),
        folder,
        outgrown: lock.outgrown(recipe).map(|install| install.version.clone()),
        previous: lock.previous(recipe).map(|install| install.version.clone()),
        has_empty_schemas,
        can_go_back: recipe.can_go_back(),
        ..PackageStatus::default()
    };
    if let Some(install) = lock.current(recipe) {
        status.locked = Some(install.version.clone());
        status.backdated_to_ms = if install.is_backdated { Some(install.as_of_ms) } else { None };
        status.latest.clone_from(&lock.latest);
        status.checked_ms = lock.checked_ms;
        status.skipped_scripts = install.skipped_scripts().iter().cloned().collect();
    }
    if let Some(failure) = failure {
        status.revivals = revivals_after(failure, recipe, lock);
    } else if has_empty_schemas {
        status.revivals = ways_to_revive(recipe, lock);
    }
    status
}
