//! The launcher's `prepare` step: puts a server's locked install in the place of its runner.

use std::time::Duration;

use patchbay_config::{Process, ServerId};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::blocking;

use crate::goal::Goal;
use crate::job::Job;
use crate::locks::Locks;
use crate::npm::installed_in_project;
use crate::tools::Tools;

const BUSY_PAUSE: Duration = Duration::from_millis(200);

/// The process that starts a server from its install. `None` if the server runs as its entry is written.
///
/// An install that cannot start, because its Python is gone for example, is first made again from its lock files.
pub async fn locked_process(locks: &Locks, server: &ServerId, tools: &Tools) -> Result<Option<Process>, Diagnosis> {
    loop {
        let reading = (locks.clone(), server.clone(), tools.clone());
        let install = blocking(move || {
            let (locks, server, tools) = reading;
            locks.in_use.mark(&locks.folder(&server));
            let install = locks.read(&server)?.current(&tools.recipe).cloned();
            // A linked server runs in its client's project, which may have its own copy of the package.
            if install.is_some() && installed_in_project(&tools).is_some() {
                return Ok(None);
            }
            Ok::<_, Diagnosis>(install)
        });
        let Some(install) = install.await? else { return Ok(None) };
        let folder = locks.folder_of_install(server, &install);
        if install.can_start(&folder, tools).await {
            return Ok(Some(install.process(&folder, tools)));
        }
        match Job::begin(locks, server, tools.clone()).await {
            Ok(job) => return install_again(&job).await.map_err(|cause| explain(&tools.server, cause)),
            // Another copy of the server has got there first.
            Err(cause) if cause.code == Code::Busy => tokio::time::sleep(BUSY_PAUSE).await,
            Err(cause) => return Err(cause),
        }
    }
}

async fn install_again(job: &Job) -> Result<Option<Process>, Diagnosis> {
    let Some(current) = job.current() else { return Ok(None) };
    let Some(candidate) = job.install(&Goal::Lock, &[], 0).await?.candidate else {
        return Ok(Some(job.process_of(current)));
    };
    job.replace_current(&candidate.install).await?;
    Ok(Some(job.process_of(&candidate.install)))
}

fn explain(server: &str, cause: Diagnosis) -> Diagnosis {
    let message =
        format!("the locked install of `{server}` has lost its files or its runtime, and could not be made again");
    Diagnosis::new(Code::InstallFailed, message)
        .evidence([cause.message])
        .evidence(cause.evidence)
        .hint("update it, or unlock it")
}
