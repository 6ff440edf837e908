//! What the user wants of a new install, and which versions that comes to.

use std::path::Path;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::now_ms;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::install::Install;
use crate::locks::{LAST_GOOD_FILE, Lock};
use crate::npm;
use crate::recipe::is_plain_version;
use crate::runner_folders::npx_lock_file;
use crate::step::{Choice, Step};
use crate::time::{DAY_MS, HOUR_MS, date_of, days_ago_ms, parse_date};
use crate::versions::Release;

/// The packages of one project are published one after another, and the server's own need not be the last.
const AFTER_RELEASE_MS: u64 = HOUR_MS;

/// What a new install is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(rename = "InstallGoal")]
pub enum Goal {
    /// What the server runs today.
    Lock,
    /// What the runner would have installed at the end of that day.
    AsOf { date: String },
    /// What the runner would have installed just after the server's version came out.
    Release,
    /// What ran when the server last worked here without a lock.
    LastGood,
    /// That version, or else the newest that is old enough.
    Update { to: Option<String> },
}

/// Where the lock files of a new install come from.
pub(crate) enum Plan<'a> {
    /// They are those of this install.
    Repeat(&'a Install),
    Choose(Choice),
}

/// What a goal is weighed against.
pub(crate) struct Situation<'a> {
    pub(crate) lock: &'a Lock,
    /// The install that the server runs from.
    pub(crate) locked: Option<&'a Install>,
    /// The folder of all the server's installs.
    pub(crate) installs: &'a Path,
    pub(crate) min_release_age_days: u32,
}

impl Goal {
    pub fn goes_back(&self) -> bool {
        matches!(self, Self::AsOf { .. } | Self::Release | Self::LastGood)
    }

    /// Also gives a newer release that the plan passes over, because it is too young.
    pub(crate) async fn plan<'a>(
        &self,
        step: Step<'_>,
        now: &Situation<'a>,
    ) -> Result<(Plan<'a>, Option<String>), Diagnosis> {
        if self.goes_back() && !step.tools.recipe.can_go_back() {
            let cause = step.tools.failure("an image cannot be chosen by its date");
            return Err(cause.hint("name an older tag in its arguments (`args`)"));
        }
        let choice = match self {
            Self::Lock => match now.locked {
                Some(locked) => return Ok((Plan::Repeat(locked), None)),
                // npx keeps the dependencies that it first installed, and today's may not work.
                None => Choice { start_from: npx_lock_file(step.tools), ..Choice::default() },
            },
            Self::AsOf { date } => as_of(step, time_in_the_past(date)?).await?,
            Self::Release => {
                let release = step.release(now.locked.map(|locked| locked.version.as_str())).await?;
                let as_of_ms = published(step, &release)? + AFTER_RELEASE_MS;
                Choice { version: Some(release.version), as_of_ms: Some(as_of_ms), start_from: None }
            }
            Self::LastGood => last_good(step, now).await?,
            Self::Update { to: Some(version) } => update_to(step, now, version).await?,
            Self::Update { to: None } => return update(step, now).await,
        };
        Ok((Plan::Choose(choice), None))
    }
}

fn time_in_the_past(date: &str) -> Result<u64, Diagnosis> {
    let Some(time_ms) = parse_date(date.trim()) else {
        let hint = "write a day as 2025-08-21, or give `release` or `last-good`";
        return Err(Diagnosis::new(Code::Usage, format!("`{date}` is not a date")).hint(hint));
    };
    // It is already tomorrow in some places.
    if time_ms > now_ms() + 2 * DAY_MS {
        return Err(Diagnosis::new(Code::Usage, format!("{date} is in the future")));
    }
    Ok(time_ms.min(now_ms()))
}

fn published(step: Step<'_>, release: &Release) -> Result<u64, Diagnosis> {
    release.published_ms.ok_or_else(|| {
        let what = format!("the registry does not say when {} was published", step.tools.recipe.name);
        step.tools.failure(&what).hint("name an older version in its arguments (`args`)")
    })
}

async fn as_of(step: Step<'_>, time_ms: u64) -> Result<Choice, Diagnosis> {
    // On a registry without dates, npm would silently install today's versions.
    let release = step.release(None).await?;
    let published_ms = published(step, &release)?;
    if step.tools.recipe.pinned_version().is_some() && published_ms > time_ms {
        let what = format!("it asks for version {}, which came out only on {}", release.version, date_of(published_ms));
        return Err(step.tools.failure(&what).hint("give a later date"));
    }
    Ok(Choice { as_of_ms: Some(time_ms), ..Choice::default() })
}

async fn last_good(step: Step<'_>, now: &Situation<'_>) -> Result<Choice, Diagnosis> {
    let Some(worked_ms) = now.lock.last_worked_ms(&step.tools.recipe) else {
        let message = format!("Patchbay has not seen `{}` work with these settings", step.tools.server);
        return Err(Diagnosis::new(Code::NotFound, message).hint("go back to its release date, or to a day you know"));
    };
    // What npx ran then may be much older than that day, so its lock file says more than the date does.
    let lock_file = now.installs.join(LAST_GOOD_FILE);
    match npm::version_in(&lock_file, &step.tools.recipe.name) {
        Some(version) => Ok(Choice { version: Some(version), as_of_ms: Some(worked_ms), start_from: Some(lock_file) }),
        None => as_of(step, worked_ms).await,
    }
}

/// Dependencies wait as long as the server's own releases do. But none goes back to before the present install.
fn dependencies_as_of_ms(now: &Situation<'_>) -> u64 {
    let locked_ms = now.locked.map_or(0, |locked| locked.as_of_ms);
    days_ago_ms(now.min_release_age_days).max(locked_ms)
}

async fn update_to(step: Step<'_>, now: &Situation<'_>, version: &str) -> Result<Choice, Diagnosis> {
    if !is_plain_version(version) {
        return Err(Diagnosis::new(Code::Usage, format!("`{version}` is not a version")));
    }
    choose_release(step, now, version).await
}

async fn choose_release(step: Step<'_>, now: &Situation<'_>, version: &str) -> Result<Choice, Diagnosis> {
    let Release { version, published_ms } = step.release(Some(version)).await?;
    let Some(published_ms) = published_ms else {
        // Without dates no dependency can be known to be old enough, so npm keeps those that are locked.
        let lock_file = now.locked.map(|locked| now.installs.join(locked.number.to_string()).join(npm::LOCK_FILE));
        return Ok(Choice {
            version: Some(version),
            as_of_ms: None,
            start_from: lock_file.filter(|file| file.exists()),
        });
    };
    let as_of_ms = dependencies_as_of_ms(now).max(published_ms + AFTER_RELEASE_MS);
    Ok(Choice { version: Some(version), as_of_ms: Some(as_of_ms), start_from: None })
}

async fn update<'a>(step: Step<'_>, now: &Situation<'a>) -> Result<(Plan<'a>, Option<String>), Diagnosis> {
    let newer = step.newer_releases(now.locked, days_ago_ms(now.min_release_age_days)).await?;
    let present = step.present_version(now.locked);
    // A runner takes the newest release however young it is, so any other would be a step back.
    if present.is_none()
        && let Some(newest) = &newer.waiting
    {
        let what = format!("it already runs the newest release, {newest}, which is not known to be old enough");
        return Err(step.tools.failure(&what).hint("lock it as it is, or ask for a release by its version"));
    }
    let Some(version) = newer.ready.as_deref().or(present) else {
        return Err(step.tools.failure(&format!("the registry has no release of {}", step.tools.recipe.name)));
    };
    Ok((Plan::Choose(choose_release(step, now, version).await?), newer.waiting))
}
