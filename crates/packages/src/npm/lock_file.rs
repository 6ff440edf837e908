//! Reads npm's `package-lock.json`.

use std::collections::BTreeMap;
use std::path::Path;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::read_text;
use serde::Deserialize;
use serde_json::Value;

use super::command::LOCK_FILE;
use crate::step::Step;
use crate::versions::Tree;

#[derive(Deserialize)]
struct LockFile {
    packages: BTreeMap<String, LockedPackage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct LockedPackage {
    /// Where it is installed, such as `node_modules/a/node_modules/b`.
    #[serde(skip)]
    pub(super) path: String,
    /// Its name in the registry, even if it is installed under another.
    pub(super) name: String,
    version: String,
    integrity: Option<String>,
    resolved: Option<String>,
    in_bundle: bool,
    pub(super) has_install_script: bool,
}

impl LockedPackage {
    /// A bundled package is covered by the hash of the one that holds it. npm does not check the hash of one from Git.
    pub(super) fn is_locked_by_hash(&self) -> bool {
        let is_from_git = self.resolved.as_ref().is_some_and(|source| source.starts_with("git"));
        self.in_bundle || self.integrity.is_some() && !is_from_git
    }
}

pub(super) fn read_packages(file: &Path) -> Result<Vec<LockedPackage>, Diagnosis> {
    let lock_file: LockFile = serde_json::from_str(&read_text(file)?).map_err(|error| {
        Diagnosis::new(Code::InstallFailed, format!("{} cannot be read: {error}", file.display()))
            .hint("locking needs npm 7 or later")
    })?;
    let mut packages = Vec::new();
    for (path, mut package) in lock_file.packages {
        // The install's own folder is listed too, under an empty path.
        let Some((_, folder_name)) = path.rsplit_once("node_modules/") else { continue };
        if package.name.is_empty() {
            folder_name.clone_into(&mut package.name);
        }
        packages.push(LockedPackage { path, ..package });
    }
    Ok(packages)
}

pub(crate) fn tree(folder: &Path) -> Result<Tree, Diagnosis> {
    let mut tree = Tree::new();
    for package in read_packages(&folder.join(LOCK_FILE))? {
        tree.entry(package.name).or_default().insert(package.version);
    }
    Ok(tree)
}

/// The version of a package that a lock file has at its top.
pub(crate) fn version_in(file: &Path, name: &str) -> Option<String> {
    let path = format!("node_modules/{name}");
    let package = read_packages(file).ok()?.into_iter().find(|package| package.path == path)?;
    Some(package.version)
}

pub(crate) fn locked_version(step: Step<'_>) -> Result<String, Diagnosis> {
    let name = &step.tools.recipe.name;
    version_in(&step.folder.join(LOCK_FILE), name)
        .ok_or_else(|| step.tools.failure(&format!("npm did not lock {name}")))
}

/// The text of a lock file without the addresses of its registry, which may have a key in them.
pub(crate) fn without_addresses(file: &Path) -> Option<String> {
    let mut lock_file: Value = serde_json::from_str(&read_text(file).ok()?).ok()?;
    // Older versions of npm list every package a second time, under this key.
    lock_file.as_object_mut()?.shift_remove("dependencies");
    for package in lock_file["packages"].as_object_mut()?.values_mut().filter_map(Value::as_object_mut) {
        if package.get("resolved").and_then(Value::as_str).is_some_and(|address| address.contains("/-/")) {
            package.shift_remove("resolved");
        }
    }
    Some(lock_file.to_string())
}
