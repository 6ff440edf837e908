//! Asks uv which versions of a package there are, and when they came out.

use patchbay_diagnosis::Diagnosis;
use toml_edit::DocumentMut;

use super::command::{compile, requirement};
use crate::install::{Install, Runtime};
use crate::recipe::Versions;
use crate::step::Step;
use crate::time::{parse_timestamp, timestamp};
use crate::tools::words;
use crate::versions::{NewerReleases, Release};

/// The newest release that meets all of `requirements`, which name the server's package alone.
async fn newest(
    step: Step<'_>,
    requirements: &[String],
    python: Option<String>,
    as_of_ms: Option<u64>,
) -> Result<Release, Diagnosis> {
    let mut options = words(&["--no-deps", "--format=pylock.toml"]);
    options.extend(as_of_ms.map(|time_ms| format!("--exclude-newer={}", timestamp(time_ms))));
    let (text, _) = compile(step, requirements, python, options).await?;
    read_release(&text).ok_or_else(|| step.tools.failure("uv did not say which version it would take"))
}

fn read_release(pylock: &str) -> Option<Release> {
    let document: DocumentMut = pylock.parse().ok()?;
    let package = document.get("packages")?.get(0)?;
    let file = package.get("wheels").and_then(|wheels| wheels.get(0)).or_else(|| package.get("sdist"));
    let uploaded = file.and_then(|file| file.get("upload-time")?.as_datetime());
    Some(Release {
        version: package.get("version")?.as_str()?.to_owned(),
        published_ms: uploaded.and_then(|time| parse_timestamp(&time.to_string())),
    })
}

pub(crate) async fn release(step: Step<'_>, version: Option<&str>) -> Result<Release, Diagnosis> {
    let recipe = &step.tools.recipe;
    newest(step, &[requirement(recipe, version)], recipe.wanted.python.clone(), None).await
}

pub(crate) async fn newer_releases(
    step: Step<'_>,
    locked: Option<&Install>,
    published_by_ms: u64,
) -> Result<NewerReleases, Diagnosis> {
    let recipe = &step.tools.recipe;
    let locked_runtime = locked.and_then(|locked| locked.built.runtime.as_ref());
    let python = recipe.wanted.python.clone().or(locked_runtime.map(|runtime| Runtime::series(&runtime.version)));
    // An exact version in the entry does not hold an update back.
    let mut requirements = vec![recipe.name.clone()];
    if let Versions::Range(range) = &recipe.versions {
        requirements.push(format!("{}{range}", recipe.name));
    }

    // uv is left to compare the versions. The present one is among those that may be taken, so that there is an answer.
    let present = step.present_version(locked);
    requirements.extend(present.map(|version| format!("{}>={version}", recipe.name)));
    let is_newer = |release: &Release| present != Some(&release.version);
    let newest_of_all = newest(step, &requirements, python.clone(), None).await?;
    if !is_newer(&newest_of_all) {
        return Ok(NewerReleases::default());
    }
    if newest_of_all.published_ms.is_some_and(|time_ms| time_ms <= published_by_ms) {
        return Ok(NewerReleases { ready: Some(newest_of_all.version), waiting: None });
    }
    // The registry has just answered, so a failure now means that no release is old enough.
    let old_enough = newest(step, &requirements, python, Some(published_by_ms)).await.ok();
    let ready = old_enough.filter(is_newer).map(|release| release.version);
    Ok(NewerReleases { ready, waiting: Some(newest_of_all.version) })
}
