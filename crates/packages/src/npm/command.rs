//! Runs npm with the settings that the server's runner would have.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;

use crate::step::Step;
use crate::tools::{Tools, words};

pub(crate) const MANIFEST: &str = "package.json";
pub(crate) const LOCK_FILE: &str = "package-lock.json";
const SETTINGS_FILE: &str = ".npmrc";

/// The user's settings must not switch off the lock file or the links to programs.
const FIXED_OPTIONS: &[&str] = &[
    "--package-lock=true",
    "--bin-links=true",
    "--global=false",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--loglevel=warn",
];

/// Runs npm in the server's project, for a question that installs nothing.
pub(crate) async fn ask_npm(tools: &Tools, args: Vec<String>) -> Result<String, Diagnosis> {
    run_in(project_of(tools).await?, tools, args).await
}

/// The folder whose `.npmrc` holds for the server. For a workspace of a larger repository, it is that repository.
async fn project_of(tools: &Tools) -> Result<&PathBuf, Diagnosis> {
    let asking = async || Ok(run_in(&tools.process.cwd, tools, words(&["prefix"])).await?.trim().into());
    tools.npm_project.get_or_try_init(asking).await
}

/// Runs npm in the install's folder. `--prefix` is not used for that, since it also hides npm's global settings.
pub(super) async fn run_npm(step: Step<'_>, args: Vec<String>) -> Result<String, Diagnosis> {
    // The project's settings may hold a key, so the copy lasts only as long as npm runs.
    let mut _settings = None;
    let file = project_of(step.tools).await?.join(SETTINGS_FILE);
    if file.is_file() {
        let failed = |error| Diagnosis::io(format_args!("copy {}", file.display()), &error);
        let copy = tempfile::Builder::new().prefix(SETTINGS_FILE).rand_bytes(0).tempfile_in(step.folder);
        let copy = copy.map_err(failed)?.into_temp_path();
        std::fs::copy(&file, &copy).map_err(failed)?;
        _settings = Some(copy);
    }
    run_in(step.folder, step.tools, args).await
}

async fn run_in(folder: &Path, tools: &Tools, mut args: Vec<String>) -> Result<String, Diagnosis> {
    args.extend(words(FIXED_OPTIONS));
    args.extend_from_slice(&tools.recipe.installer_options);
    tools.run(&tools.beside_runner("npm"), args, folder).await
}
