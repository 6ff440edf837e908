//! Asks npm which versions of a package there are, and when they came out.

use std::collections::BTreeMap;

use patchbay_diagnosis::Diagnosis;
use semver::Version;
use serde_json::Value;

use super::command::ask_npm;
use crate::install::Install;
use crate::recipe::Versions;
use crate::step::Step;
use crate::time::{days_ago_ms, parse_timestamp};
use crate::tools::{Tools, words};
use crate::versions::{NewerReleases, Release};

/// A package as its registry lists it.
struct Listing {
    /// Each version, with the time at which it was published.
    versions: BTreeMap<Version, Option<u64>>,
    tags: Value,
}

async fn view(tools: &Tools, package: &str, fields: &[&str]) -> Result<Value, Diagnosis> {
    // When the registry is down, npm answers from its cache, and the server would seem to be up to date.
    let empty_cache = tempfile::tempdir().map_err(|error| Diagnosis::io("create a temporary folder", &error))?;
    let cache_option = format!("--cache={}", empty_cache.path().display());
    let args = [words(&["view", "--json", &cache_option, package]), words(fields)].concat();
    Ok(serde_json::from_str(&ask_npm(tools, args).await?).unwrap_or_default())
}

/// npm prints a list of one version as that version alone.
fn versions_in(list: &Value) -> Vec<Version> {
    let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    items.iter().filter_map(|item| item.as_str()?.parse().ok()).collect()
}

impl Listing {
    async fn fetch(tools: &Tools) -> Result<Self, Diagnosis> {
        let answer = view(tools, &tools.recipe.name, &["name", "versions", "dist-tags", "time"]).await?;
        // npm 12 gives a list even for one package.
        let answer = answer.get(0).unwrap_or(&answer);
        let mut versions = BTreeMap::new();
        for version in versions_in(&answer["versions"]) {
            let published_ms = answer["time"][version.to_string()].as_str().and_then(parse_timestamp);
            versions.insert(version, published_ms);
        }
        Ok(Self { versions, tags: answer["dist-tags"].clone() })
    }

    fn tagged(&self, tag: &str) -> Option<Version> {
        self.tags[tag].as_str()?.parse().ok()
    }

    /// The versions that an update may take, oldest first. An exact version in the entry does not hold it back.
    async fn eligible(&self, tools: &Tools) -> Result<Vec<Version>, Diagnosis> {
        let tag = match &tools.recipe.versions {
            Versions::Range(_) => {
                let mut in_range = versions_in(&view(tools, &tools.recipe.wanted.package, &["version"]).await?);
                in_range.sort();
                return Ok(in_range);
            }
            Versions::Tag(tag) => tag,
            Versions::Any | Versions::Exactly(_) => "latest",
        };
        let Some(tagged) = self.tagged(tag) else { return Err(no_such_version(tools, tag)) };
        let is_like_tagged = |version: &&Version| version.pre.is_empty() || !tagged.pre.is_empty();
        Ok(self.versions.keys().filter(|version| **version <= tagged).filter(is_like_tagged).cloned().collect())
    }
}

fn no_such_version(tools: &Tools, version: &str) -> Diagnosis {
    tools.failure(&format!("the registry has no version `{version}` of {}", tools.recipe.name))
}

pub(crate) async fn release(step: Step<'_>, version: Option<&str>) -> Result<Release, Diagnosis> {
    let tools = step.tools;
    let listing = Listing::fetch(tools).await?;
    let asked = version.or(tools.recipe.pinned_version());
    let found = match asked {
        Some(asked) => asked.trim_start_matches('v').parse().ok().or_else(|| listing.tagged(asked)),
        None => listing.eligible(tools).await?.pop(),
    };
    match found.and_then(|version| listing.versions.get_key_value(&version)) {
        Some((version, &published_ms)) => Ok(Release { version: version.to_string(), published_ms }),
        None => Err(no_such_version(tools, asked.unwrap_or(&tools.recipe.wanted.package))),
    }
}

pub(crate) async fn newer_releases(
    step: Step<'_>,
    locked: Option<&Install>,
    published_by_ms: u64,
) -> Result<NewerReleases, Diagnosis> {
    let listing = Listing::fetch(step.tools).await?;
    let published_by_ms = published_by_ms.min(own_age_limit_ms(step.tools).await?);
    let present: Option<Version> = step.present_version(locked).and_then(|version| version.parse().ok());
    let mut newer = NewerReleases::default();
    for version in listing.eligible(step.tools).await? {
        if present.as_ref().is_some_and(|present| version <= *present) {
            continue;
        }
        let published_ms = listing.versions.get(&version).copied().flatten();
        if published_ms.is_some_and(|time_ms| time_ms <= published_by_ms) {
            newer = NewerReleases { ready: Some(version.to_string()), waiting: None };
        } else {
            newer.waiting = Some(version.to_string());
        }
    }
    Ok(newer)
}

/// The latest time of publishing that the user's own `min-release-age` and `before` allow.
pub(super) async fn own_age_limit_ms(tools: &Tools) -> Result<u64, Diagnosis> {
    let settings: Value =
        serde_json::from_str(&ask_npm(tools, words(&["config", "list", "--json"])).await?).unwrap_or_default();
    let by_age = settings["min-release-age"].as_f64().map(|days| days_ago_ms(days.ceil() as u32));
    let by_date = settings["before"].as_str().and_then(parse_timestamp);
    Ok(by_age.into_iter().chain(by_date).min().unwrap_or(u64::MAX))
}
