//! Finds the cases in which a runner does not take its package from npm's registry.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::read_text;
use serde_json::Value;

use super::command::{MANIFEST, ask_npm};
use crate::recipe::{Runner, Unlockable, Versions};
use crate::step::Step;
use crate::tools::{Tools, words};

pub(crate) async fn check_source(step: Step<'_>) -> Result<(), Diagnosis> {
    let tools = step.tools;
    let refuse = |reason: String| Err(Unlockable(reason).diagnosis(&tools.server));
    if let Some(project) = installed_in_project(tools) {
        return refuse(format!("it runs the package that is installed in {}", project.display()));
    }
    if tools.recipe.runner == Runner::Bunx
        && let Some(file) = bun_settings_with_a_registry(tools)
    {
        return refuse(format!("npm does not read the registry settings in {}", file.display()));
    }
    if tools.recipe.runner == Runner::Bunx && tools.variable("BUN_CONFIG_REGISTRY").is_some() {
        return refuse("npm does not read the registry in BUN_CONFIG_REGISTRY".to_owned());
    }
    if tools.recipe.runner == Runner::Pnpm && !pnpm_uses_same_registry(tools).await? {
        return refuse("pnpm is set to another registry than npm is".to_owned());
    }
    if tools.recipe.runner == Runner::Npx && tools.recipe.versions == Versions::Any {
        let global = tools.run(&tools.beside_runner("npm"), words(&["root", "--global"]), step.folder).await?;
        let modules = Path::new(global.trim());
        if has_global_copy(modules, &tools.recipe.name) {
            return refuse(format!("it runs the package that is installed in {}", modules.display()));
        }
    }
    Ok(())
}

async fn pnpm_uses_same_registry(tools: &Tools) -> Result<bool, Diagnosis> {
    let mut settings = vec!["registry".to_owned()];
    settings.extend(tools.recipe.name.split_once('/').map(|(scope, _)| format!("{scope}:registry")));
    for setting in settings {
        let question = words(&["config", "get", &setting]);
        let args = [question.clone(), tools.recipe.installer_options.clone()].concat();
        let of_pnpm = tools.run(&tools.beside_runner("pnpm"), args, &tools.process.cwd).await?;
        let of_npm = ask_npm(tools, question).await?;
        if of_pnpm.trim().trim_end_matches('/') != of_npm.trim().trim_end_matches('/') {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The project whose own copy of the package npx and bunx would run in the server's folder.
pub(crate) fn installed_in_project(tools: &Tools) -> Option<PathBuf> {
    let recipe = &tools.recipe;
    let pinned = match (&recipe.versions, recipe.runner) {
        // Whether a range takes the project's copy is left to the runner.
        (Versions::Any | Versions::Range(_), Runner::Npx | Runner::Bunx) => None,
        (Versions::Exactly(version), Runner::Npx) => Some(version),
        _ => return None,
    };
    for folder in tools.process.cwd.ancestors() {
        let modules = folder.join("node_modules");
        let installed = manifest_in(&modules.join(&recipe.name));
        let is_there = match pinned {
            Some(version) => installed["version"] == **version,
            None => {
                let own = manifest_in(folder);
                let is_projects_own = own["name"] == recipe.name || own["bin"].get(&recipe.name).is_some();
                !installed.is_null() || is_projects_own || modules.join(".bin").join(&recipe.name).exists()
            }
        };
        if is_there {
            return Some(folder.to_owned());
        }
    }
    None
}

/// `null` if there is none.
fn manifest_in(folder: &Path) -> Value {
    let text = read_text(&folder.join(MANIFEST)).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn has_global_copy(modules: &Path, name: &str) -> bool {
    let programs = if cfg!(windows) { modules.join("..") } else { modules.join("../../bin") };
    modules.join(name).exists() || programs.join(name).exists()
}

fn bun_settings_with_a_registry(tools: &Tools) -> Option<PathBuf> {
    let mut files = vec![tools.process.cwd.join("bunfig.toml"), tools.user_home().join(".bunfig.toml")];
    files.extend(tools.variable("XDG_CONFIG_HOME").map(|folder| Path::new(folder).join(".bunfig.toml")));
    files
        .into_iter()
        .find(|file| read_text(file).is_ok_and(|text| text.contains("registry") || text.contains("scopes")))
}
