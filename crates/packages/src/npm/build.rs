//! Has npm write a lock file, and install from it. No install script runs unless the user has allowed it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::read_text;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::command::{LOCK_FILE, MANIFEST, run_npm};
use super::lock_file::read_packages;
use super::program::find_start;
use super::registry::own_age_limit_ms;
use crate::install::{Built, Runtime};
use crate::recipe::Unlockable;
use crate::step::{Choice, Step};
use crate::time::timestamp;
use crate::tools::words;

pub(crate) async fn choose_versions(step: Step<'_>, choice: &Choice) -> Result<(), Diagnosis> {
    let recipe = &step.tools.recipe;
    step.write(MANIFEST, r#"{"private": true}"#)?;
    if let Some(file) = &choice.start_from {
        step.write(LOCK_FILE, &read_text(file)?)?;
    }
    let mut args = words(&["install", "--package-lock-only", "--ignore-scripts", "--prefer-online"]);
    args.extend(words(&["--save", "--save-exact", "--omit-lockfile-registry-resolved"]));
    if let Some(as_of_ms) = choice.as_of_ms {
        // `--before` would override a stricter limit in the user's own settings.
        let own_limit_ms = own_age_limit_ms(step.tools).await?;
        args.push(format!("--before={}", timestamp(as_of_ms.min(own_limit_ms))));
    }
    match &choice.version {
        Some(version) => args.push(format!("{}@{version}", recipe.name)),
        None => args.push(recipe.wanted.package.clone()),
    }
    args.extend_from_slice(&recipe.wanted.other_packages);
    run_npm(step, args).await?;

    // npm runs the scripts of a package from Git even when it is told to run none.
    for package in read_packages(&step.folder.join(LOCK_FILE))? {
        if !package.is_locked_by_hash() {
            let reason = format!("it needs {}, which has no hash that npm checks", package.name);
            return Err(Unlockable(reason).diagnosis(&step.tools.server));
        }
    }
    Ok(())
}

pub(crate) async fn build(step: Step<'_>) -> Result<Built, Diagnosis> {
    // The cache may have all that is needed. `--prefer-offline` would fail on a cached list that lacks a new version.
    if run_npm(step, words(&["ci", "--ignore-scripts", "--offline"])).await.is_err() {
        run_npm(step, words(&["ci", "--ignore-scripts", "--prefer-online"])).await?;
    }

    let mut allowed_scripts = BTreeSet::new();
    let mut skipped_scripts = BTreeSet::new();
    let mut allowed_paths = Vec::new();
    let mut unbuilt = BTreeSet::new();
    for package in read_packages(&step.folder.join(LOCK_FILE))? {
        let folder = step.folder.join(&package.path);
        // The lock file also lists the optional packages of other systems.
        if !package.has_install_script || !folder.exists() {
            continue;
        }
        if step.allowed_scripts.contains(&package.name) {
            // A path is given and not a name, since any package can be installed under an allowed name.
            allowed_paths.push(format!("./{}", package.path));
            allowed_scripts.insert(package.name);
        } else if needs_compiling(&folder) {
            unbuilt.insert(package.name);
        } else {
            skipped_scripts.insert(package.name);
        }
    }
    if !unbuilt.is_empty() {
        return Err(step.needs_scripts(unbuilt));
    }

    let mut runtime = None;
    if !allowed_paths.is_empty() {
        step.tools.begin("Running the install scripts that you allowed");
        note_allowed_scripts(step, &allowed_scripts)?;
        run_npm(step, [words(&["rebuild", "--ignore-scripts=false"]), allowed_paths].concat()).await?;
        runtime = Some(node_in_use(step).await?);
    }
    Ok(Built { start: find_start(step)?, runtime, allowed_scripts, skipped_scripts })
}

/// Such a package lets its server start, and fails at the first call that uses it.
fn needs_compiling(package: &Path) -> bool {
    let is_compiled = |file: walkdir::DirEntry| file.path().extension().is_some_and(|extension| extension == "node");
    package.join("binding.gyp").exists() && !WalkDir::new(package).into_iter().flatten().any(is_compiled)
}

/// From version 12 on, npm runs only the scripts that the manifest allows.
fn note_allowed_scripts(step: Step<'_>, names: &BTreeSet<String>) -> Result<(), Diagnosis> {
    let mut manifest: BTreeMap<String, Value> =
        serde_json::from_str(&read_text(&step.folder.join(MANIFEST))?).unwrap_or_default();
    manifest.insert("allowScripts".to_owned(), names.iter().map(|name| (name.clone(), json!(true))).collect());
    step.write(MANIFEST, &json!(manifest).to_string())
}

async fn node_in_use(step: Step<'_>) -> Result<Runtime, Diagnosis> {
    let path = step.tools.run("node", words(&["--print", "process.execPath"]), step.folder).await?;
    let version = step.tools.run(path.trim(), words(&["--version"]), step.folder).await?;
    Ok(Runtime { path: path.trim().into(), version: version.trim().to_owned() })
}
