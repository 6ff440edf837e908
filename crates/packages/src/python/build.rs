//! Has uv write a list of requirements with their hashes, and make a virtual environment from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::read_text;

use super::command::{compile, library_of, metadata_folder, normalized, python_option, requirement, uv, uv_pip};
use crate::data::Place;
use crate::install::{Built, Runtime, Start};
use crate::recipe::{Runner, Unlockable, Versions};
use crate::step::{Choice, Step};
use crate::time::timestamp;
use crate::tools::words;
use crate::versions::Tree;

pub(crate) const LOCK_FILE: &str = "requirements.txt";
/// The version of Python that the lock file is for. It is empty until one is chosen.
pub(crate) const PYTHON_FILE: &str = "python.txt";

const ENVIRONMENT: &str = "venv";
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// uvx runs a tool that the user has installed, which may have come from anywhere.
pub(crate) async fn check_source(step: Step<'_>) -> Result<(), Diagnosis> {
    let recipe = &step.tools.recipe;
    if recipe.runner != Runner::Uvx || recipe.versions != Versions::Any {
        return Ok(());
    }
    let installed = Path::new(uv(step, words(&["tool", "dir"])).await?.trim()).join(normalized(&recipe.name));
    if installed.exists() {
        let reason = format!("it runs the package that is installed in {}", installed.display());
        return Err(Unlockable(reason).diagnosis(&step.tools.server));
    }
    Ok(())
}

pub(crate) async fn choose_versions(step: Step<'_>, choice: &Choice) -> Result<(), Diagnosis> {
    let recipe = &step.tools.recipe;
    let mut requirements = vec![requirement(recipe, choice.version.as_deref())];
    for other in &recipe.wanted.other_packages {
        requirements.push(other.trim_end_matches("@latest").replace('@', "=="));
    }
    let mut options = words(&["--generate-hashes"]);
    options.extend(choice.as_of_ms.map(|time_ms| format!("--exclude-newer={}", timestamp(time_ms))));
    let (locked, python) = compile(step, &requirements, recipe.wanted.python.clone(), options).await?;
    step.write(LOCK_FILE, &locked)?;
    step.write(PYTHON_FILE, &python.unwrap_or_default())
}

pub(crate) async fn build(step: Step<'_>) -> Result<Built, Diagnosis> {
    make_environment(step).await?;
    let mut args = words(&["install", "--requirements", LOCK_FILE, "--no-deps", "--require-hashes"]);
    // Without `copy` the files are shared with uv's cache, where a server that changes one would change it for all.
    args.extend(words(&["--python", ENVIRONMENT, "--compile-bytecode", "--link-mode=copy"]));
    // uv asks the registry even for what it has cached, so it is first tried without.
    if uv_pip(step, [args.clone(), words(&["--offline"])].concat()).await.is_err() {
        uv_pip(step, args).await?;
    }

    let python = program_file("python");
    let program = step.folder.join(&python);
    let version = step.tools.run(&program.to_string_lossy(), words(&["--version"]), step.folder).await?;
    let runtime = Runtime { path: python, version: version.trim().to_owned() };
    step.write(PYTHON_FILE, &Runtime::series(&runtime.version))?;

    let installed = tree(step.folder)?;
    let is_installed = |name: &&String| installed.contains_key(&normalized(name));
    let library = library_of(&step.folder.join(ENVIRONMENT)).unwrap_or_default();
    let start = Start::Program {
        interpreter: Vec::new(),
        file: find_program(step)?,
        programs: Path::new(ENVIRONMENT).join(PROGRAMS),
        files: Place { root: ENVIRONMENT.into(), library },
    };
    let allowed_scripts = step.allowed_scripts.iter().filter(is_installed).cloned().collect();
    Ok(Built { start, runtime: Some(runtime), allowed_scripts, skipped_scripts: BTreeSet::new() })
}

/// The environment is relocatable, so that it still works after the home has been moved.
async fn make_environment(step: Step<'_>) -> Result<(), Diagnosis> {
    let make = |python: Option<&str>| {
        let args = words(&["venv", ENVIRONMENT, "--no-project", "--relocatable"]);
        uv(step, [args, Vec::from_iter(python_option(python))].concat())
    };
    // The folder is there only if an earlier build is being replaced.
    let _ = std::fs::remove_dir_all(step.folder.join(ENVIRONMENT));
    let asked = step.tools.recipe.wanted.python.as_deref();
    let locked_for = read_text(&step.folder.join(PYTHON_FILE))?;
    if asked.is_none() && !locked_for.is_empty() && make(Some(&locked_for)).await.is_ok() {
        return Ok(());
    }
    make(asked).await?;
    Ok(())
}

fn program_file(name: &str) -> PathBuf {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    Path::new(ENVIRONMENT).join(PROGRAMS).join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

/// The program that the entry names, or the one that has the package's name, or else the package's only one.
fn find_program(step: Step<'_>) -> Result<PathBuf, Diagnosis> {
    let recipe = &step.tools.recipe;
    let name = recipe.wanted.program.as_ref().unwrap_or(&recipe.name);
    let file = program_file(name);
    if step.folder.join(&file).is_file() {
        return Ok(file);
    }
    if recipe.wanted.program.is_none()
        && let [only] = &programs_of_package(step)[..]
    {
        return Ok(program_file(only));
    }
    Err(Unlockable(format!("{} has no program `{name}`", recipe.name)).diagnosis(&step.tools.server))
}

fn programs_of_package(step: Step<'_>) -> Vec<String> {
    let Some(metadata) = metadata_folder(&step.folder.join(ENVIRONMENT), &step.tools.recipe.name) else {
        return Vec::new();
    };
    // Each line of this file begins with a path from `site-packages`, such as `../../../bin/server,`.
    let installed_files = read_text(&metadata.join("RECORD")).unwrap_or_default();
    let mut programs = Vec::new();
    for line in installed_files.lines() {
        let path = line.split(',').next().unwrap_or_default();
        if let Some((_, program)) = path.split_once(&format!("../{PROGRAMS}/")) {
            programs.push(program.to_owned());
        }
    }
    programs
}

/// Reads lines such as `anyio==4.9.0 \`. The lines with the hashes are indented.
pub(crate) fn tree(folder: &Path) -> Result<Tree, Diagnosis> {
    let mut tree = Tree::new();
    for line in read_text(&folder.join(LOCK_FILE))?.lines() {
        let pinned = line.split(' ').next().unwrap_or_default();
        if let Some((name, version)) = pinned.split_once("==") {
            let name = name.split('[').next().unwrap_or(name);
            tree.entry(normalized(name)).or_default().insert(version.to_owned());
        }
    }
    Ok(tree)
}

pub(crate) fn locked_version(step: Step<'_>) -> Result<String, Diagnosis> {
    let name = &step.tools.recipe.name;
    let version = tree(step.folder)?.remove(&normalized(name)).and_then(|mut versions| versions.pop_first());
    version.ok_or_else(|| step.tools.failure(&format!("uv did not lock {name}")))
}
