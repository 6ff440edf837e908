//! Asks whether a locked server has a newer release. This is no job, so a slow registry holds up no rollback.

use patchbay_config::ServerId;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{blocking, now_ms};

use crate::locks::Locks;
use crate::step::Step;
use crate::time::days_ago_ms;
use crate::tools::Tools;
use crate::versions::NewerReleases;

/// The answer is also noted in the server's lock.
pub async fn check_for_newer(
    locks: &Locks,
    server: &ServerId,
    tools: &Tools,
    min_release_age_days: u32,
) -> Result<NewerReleases, Diagnosis> {
    let lock = locks.known(server);
    let Some(current) = lock.current(&tools.recipe) else { return Ok(NewerReleases::default()) };
    // uv reads settings from the folders above its own, so the system's folder for temporary files will not do.
    let installs = locks.folder(server);
    let folder = tempfile::tempdir_in(&installs)
        .map_err(|error| Diagnosis::io(format_args!("create a folder in {}", installs.display()), &error))?;
    let step = Step { tools, folder: folder.path(), allowed_scripts: current.allowed_scripts() };
    let newer = step.newer_releases(Some(current), days_ago_ms(min_release_age_days)).await?;

    let locks = locks.clone();
    let server = server.clone();
    let checked = current.version.clone();
    let latest = newer.ready.clone();
    blocking(move || {
        locks.update(&server, |lock| {
            // The server may have been updated while the registry was asked.
            if lock.current.as_ref().is_some_and(|current| current.version == checked) {
                lock.latest = latest;
                lock.checked_ms = Some(now_ms());
            }
        })
    })
    .await?;
    Ok(newer)
}
