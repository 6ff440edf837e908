//! Locks an image by its digest. The image itself stays with Docker or Podman.

use std::collections::BTreeSet;
use std::path::Path;

use patchbay_config::program_name;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::read_text;
use serde_json::Value;

use crate::install::{Built, Install, Start};
use crate::recipe::Unlockable;
use crate::step::{Choice, Step};
use crate::tools::words;
use crate::versions::{NewerReleases, Tree};

/// Holds `NAME@sha256:…`.
pub(crate) const LOCK_FILE: &str = "image.txt";
const DIGEST_PREFIX: &str = "sha256:";

async fn docker(step: Step<'_>, args: Vec<String>) -> Result<String, Diagnosis> {
    let process = &step.tools.process;
    // In `cmd /c docker run`, the program is the second argument.
    let is_behind_cmd = program_name(&process.command).eq_ignore_ascii_case("cmd");
    let program = if is_behind_cmd { &process.args[1] } else { &process.command };
    step.tools.run(program, args, &process.cwd).await
}

pub(crate) async fn choose_digest(step: Step<'_>, choice: &Choice) -> Result<(), Diagnosis> {
    let recipe = &step.tools.recipe;
    let image = match &choice.version {
        Some(digest) if digest.starts_with(DIGEST_PREFIX) => format!("{}@{digest}", recipe.name),
        Some(tag) => format!("{}:{tag}", recipe.name),
        None => recipe.wanted.package.clone(),
    };
    let inspect = || docker(step, words(&["image", "inspect", "--format", "{{json .RepoDigests}}", &image]));
    // Without a version, the image that runs today is the one to lock.
    if choice.version.is_some() || inspect().await.is_err() {
        docker(step, [words(&["pull", "--quiet"]), recipe.installer_options.clone(), words(&[&image])].concat())
            .await?;
    }
    if image.contains('@') {
        return step.write(LOCK_FILE, &image);
    }

    let references: Vec<String> = serde_json::from_str(&inspect().await?).unwrap_or_default();
    // An image has a digest for each repository that it is in. Docker and Podman differ in how they spell a name.
    let is_of_this_name = |name: &str| name.ends_with(&recipe.name) || recipe.name.ends_with(name);
    let mut digests = references.iter().filter_map(|reference| reference.split_once('@'));
    let Some((_, digest)) = digests.find(|(name, _)| is_of_this_name(name)) else {
        return Err(Unlockable::because("its image was built here, and so has no digest").diagnosis(&step.tools.server));
    };
    step.write(LOCK_FILE, &format!("{}@{digest}", recipe.name))
}

pub(crate) fn build(step: Step<'_>) -> Result<Built, Diagnosis> {
    let start = Start::Image { reference: read_text(&step.folder.join(LOCK_FILE))? };
    Ok(Built { start, runtime: None, allowed_scripts: BTreeSet::new(), skipped_scripts: BTreeSet::new() })
}

/// The digest that the entry's tag has now. A registry does not say since when, so an image never waits.
pub(crate) async fn newer_releases(step: Step<'_>, locked: Option<&Install>) -> Result<NewerReleases, Diagnosis> {
    let image = &step.tools.recipe.wanted.package;
    let args = words(&["buildx", "imagetools", "inspect", "--format", "{{json .Manifest}}", image]);
    let manifest: Value = serde_json::from_str(&docker(step, args).await?).unwrap_or_default();
    let Some(digest) = manifest["digest"].as_str().filter(|digest| digest.starts_with(DIGEST_PREFIX)) else {
        return Err(step.tools.failure(&format!("Docker did not say which digest {image} has")));
    };
    let is_newer = locked.is_none_or(|locked| locked.version != digest);
    Ok(NewerReleases { ready: if is_newer { Some(digest.to_owned()) } else { None }, waiting: None })
}

fn name_and_digest(folder: &Path) -> Result<(String, String), Diagnosis> {
    let reference = read_text(&folder.join(LOCK_FILE))?;
    let (name, digest) = reference.split_once('@').unwrap_or_default();
    Ok((name.to_owned(), digest.to_owned()))
}

pub(crate) fn locked_version(folder: &Path) -> Result<String, Diagnosis> {
    Ok(name_and_digest(folder)?.1)
}

pub(crate) fn tree(folder: &Path) -> Result<Tree, Diagnosis> {
    let (name, digest) = name_and_digest(folder)?;
    Ok(Tree::from([(name, BTreeSet::from([digest]))]))
}
