//! Finds the file that npx would run, and what runs it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use patchbay_config::program_name;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::read_text;
use serde_json::Value;

use super::command::{LOCK_FILE, MANIFEST};
use super::lock_file::read_packages;
use crate::data::Place;
use crate::install::Start;
use crate::recipe::Unlockable;
use crate::step::Step;

const MODULES: &str = "node_modules";

pub(super) fn find_start(step: Step<'_>) -> Result<Start, Diagnosis> {
    let recipe = &step.tools.recipe;
    let file = match &recipe.wanted.program {
        Some(program) => named_program(step, program)?,
        None => main_program(step.folder, &recipe.name),
    };
    let Some(file) = file.filter(|file| step.folder.join(file).is_file()) else {
        let reason = match &recipe.wanted.program {
            Some(program) => format!("its packages have no program `{program}`"),
            None => format!("{} does not say which program to run", recipe.name),
        };
        return Err(Unlockable(reason).diagnosis(&step.tools.server));
    };
    Ok(Start::Program {
        interpreter: interpreter_of(&step.folder.join(&file)),
        file,
        programs: Path::new(MODULES).join(".bin"),
        files: Place { root: MODULES.into(), library: PathBuf::new() },
    })
}

/// npx runs a package's only file, or else the program that has the package's name.
fn main_program(install: &Path, package: &str) -> Option<PathBuf> {
    let mut programs = programs_of(install, package);
    let files: BTreeSet<&PathBuf> = programs.values().collect();
    if files.len() == 1 {
        return programs.into_values().next();
    }
    programs.remove(without_scope(package))
}

/// The program may be that of any package at the top of the install. The server's own comes first.
fn named_program(step: Step<'_>, program: &str) -> Result<Option<PathBuf>, Diagnosis> {
    let mut packages = vec![step.tools.recipe.name.clone()];
    for package in read_packages(&step.folder.join(LOCK_FILE))? {
        if package.path == format!("{MODULES}/{}", package.name) {
            packages.push(package.name);
        }
    }
    Ok(packages.iter().find_map(|package| programs_of(step.folder, package).remove(program)))
}

/// The files of a package's programs, by the programs' names.
fn programs_of(install: &Path, package: &str) -> BTreeMap<String, PathBuf> {
    let folder = Path::new(MODULES).join(package);
    let text = read_text(&install.join(&folder).join(MANIFEST)).unwrap_or_default();
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let written = match &manifest["bin"] {
        Value::Object(files) => files.iter().map(|(name, file)| (name.as_str(), file)).collect(),
        file => vec![(package, file)],
    };
    let mut programs = BTreeMap::new();
    for (name, file) in written {
        let Some(file) = file.as_str() else { continue };
        // As npm does, this leaves out any part of the path that would lead out of the package.
        let inside: PathBuf =
            Path::new(file).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        programs.insert(without_scope(name).to_owned(), folder.join(inside));
    }
    programs
}

fn without_scope(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// Reads a first line such as `#!/usr/bin/env node`, which Windows would not. Any other file runs by itself.
fn interpreter_of(file: &Path) -> Vec<String> {
    let mut first_line = String::new();
    if let Ok(file) = std::fs::File::open(file) {
        // A compiled program is not text, and leaves the line empty.
        let _ = BufReader::new(file.take(256)).read_line(&mut first_line);
    }
    let Some(line) = first_line.strip_prefix("#!") else {
        let is_javascript = file.extension().is_some_and(|ending| ending == "js" || ending == "mjs" || ending == "cjs");
        return if is_javascript { vec!["node".to_owned()] } else { Vec::new() };
    };
    let mut words = line.split_whitespace().skip_while(|word| program_name(word) == "env" || *word == "-S");
    match words.next().map(program_name) {
        Some(program @ ("node" | "bun")) => [program].into_iter().chain(words).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}
