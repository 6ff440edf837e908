//! Makes a new install beside the current one. `switch.rs` then makes it the current one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use patchbay_config::{Process, ServerId};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{FileLock, blocking, now_ms};

use crate::clearing::{WAS_USED_FILE, clear_installs, numbered_folders};
use crate::data::Manifest;
use crate::goal::{Goal, Plan, Situation};
use crate::install::{Built, Install, Start};
use crate::locks::{Lock, Locks, try_to_begin_job};
use crate::recipe::Recipe;
use crate::step::{Choice, Step};
use crate::tools::Tools;
use crate::versions::{VersionChange, changes_between};

/// The right to change one server's installs, which one job has at a time.
pub struct Job {
    pub(crate) locks: Locks,
    pub(crate) server: ServerId,
    pub(crate) tools: Tools,
    /// The lock as it was when the job began.
    pub(crate) lock: Arc<Lock>,
    _exclusive: FileLock,
}

/// An install that is not current yet. It is deleted when it is dropped, unless it has been switched to.
pub struct Candidate {
    pub install: Install,
    /// The packages that differ from the current install. It is empty if there is none.
    pub version_changes: Vec<VersionChange>,
    pub(crate) folder: NewFolder,
}

/// What a job has made of a goal.
pub struct Installed {
    /// `None` if the current install is all that the goal asks for.
    pub candidate: Option<Candidate>,
    /// A newer release that was passed over, because it is too young.
    pub waiting: Option<String>,
}

pub(crate) struct NewFolder {
    pub(crate) path: PathBuf,
    number: u32,
}

impl Drop for NewFolder {
    fn drop(&mut self) {
        if !self.path.join(WAS_USED_FILE).exists() {
            // What stays is cleared by the next job.
            let _ = std::fs::remove_dir_all(&self.path);
        }
    }
}

impl Job {
    /// Fails with [`Code::Busy`] while another job works on that server.
    pub async fn begin(locks: &Locks, server: &ServerId, tools: Tools) -> Result<Self, Diagnosis> {
        let locks = locks.clone();
        let server = server.clone();
        let beginning = blocking(move || {
            let _exclusive = try_to_begin_job(&locks.folder(&server)).map_err(|cause| match cause.code {
                Code::Busy => Diagnosis::new(Code::Busy, format!("`{}` is being installed already", tools.server))
                    .hint("wait until that has ended"),
                _ => cause,
            })?;
            Ok::<_, Diagnosis>(Self { lock: locks.read(&server)?, locks, server, tools, _exclusive })
        });
        let job = beginning.await?;
        job.clear_old_installs().await;
        Ok(job)
    }

    pub fn recipe(&self) -> &Recipe {
        &self.tools.recipe
    }

    /// The install that the server runs from.
    pub fn current(&self) -> Option<&Install> {
        self.lock.current(&self.tools.recipe)
    }

    /// Whether the lock names an install, even one that the entry no longer asks for.
    pub fn has_lock(&self) -> bool {
        self.lock.current.is_some()
    }

    /// The install that a rollback would switch to.
    pub fn previous(&self) -> Option<&Install> {
        self.lock.previous(&self.tools.recipe)
    }

    pub fn folder_of(&self, install: &Install) -> PathBuf {
        self.locks.folder_of_install(&self.server, install)
    }

    /// The server's process, as it would be started from `install`.
    pub fn process_of(&self, install: &Install) -> Process {
        install.process(&self.folder_of(install), &self.tools)
    }

    /// Installs what `goal` asks for. The scripts that were allowed for the current install stay allowed.
    pub async fn install(
        &self,
        goal: &Goal,
        allow_scripts: &[String],
        min_release_age_days: u32,
    ) -> Result<Installed, Diagnosis> {
        let current = self.current();
        let folder = self.new_folder()?;
        let mut allowed_scripts: BTreeSet<String> = allow_scripts.iter().cloned().collect();
        allowed_scripts.extend(current.iter().flat_map(|current| current.allowed_scripts()).cloned());
        let step = Step { tools: &self.tools, folder: &folder.path, allowed_scripts: &allowed_scripts };
        if current.is_none() {
            step.check_source().await?;
        }

        let installs = self.locks.folder(&self.server);
        let situation = Situation { lock: &self.lock, locked: current, installs: &installs, min_release_age_days };
        let (plan, waiting) = goal.plan(step, &situation).await?;
        let (as_of_ms, is_backdated) = match plan {
            Plan::Repeat(install) => {
                // If the user has deleted the lock files too, the version and the date come closest.
                if step.copy_lock_files(&self.folder_of(install)).is_err() {
                    let version = Some(install.version.clone());
                    step.choose_versions(&Choice { version, as_of_ms: Some(install.as_of_ms), start_from: None })
                        .await?;
                }
                (install.as_of_ms, install.is_backdated)
            }
            Plan::Choose(choice) => {
                step.choose_versions(&choice).await?;
                (choice.as_of_ms.unwrap_or(u64::MAX).min(now_ms()), goal.goes_back())
            }
        };

        let mut version_changes = Vec::new();
        if let Some(current) = current {
            let ecosystem = current.wanted.ecosystem;
            // If the user has deleted the current install, everything is new.
            let before = ecosystem.tree(&self.folder_of(current)).unwrap_or_default();
            version_changes = changes_between(&before, &ecosystem.tree(&folder.path)?);
            let allows_more = current.skipped_scripts().iter().any(|name| allowed_scripts.contains(name));
            if version_changes.is_empty()
                && !allows_more
                && current.can_start(&self.folder_of(current), &self.tools).await
            {
                return Ok(Installed { candidate: None, waiting });
            }
        }
        let install = Install {
            number: folder.number,
            wanted: self.tools.recipe.wanted.clone(),
            package: self.tools.recipe.name.clone(),
            version: step.locked_version()?,
            as_of_ms,
            is_backdated,
            built: build(step).await?,
        };
        Ok(Installed { candidate: Some(Candidate { install, version_changes, folder }), waiting })
    }

    pub(crate) async fn update_lock(&self, change: impl FnOnce(&mut Lock) + Send + 'static) -> Result<(), Diagnosis> {
        let locks = self.locks.clone();
        let server = self.server.clone();
        blocking(move || locks.update(&server, change)).await
    }

    fn new_folder(&self) -> Result<NewFolder, Diagnosis> {
        let installs = self.locks.folder(&self.server);
        let on_disk = numbered_folders(&installs).into_iter().map(|(number, _)| number);
        let number = on_disk.chain(numbers_in(&self.lock)).max().unwrap_or(0).saturating_add(1);
        let path = installs.join(number.to_string());
        std::fs::create_dir(&path).map_err(|error| Diagnosis::io(format_args!("create {}", path.display()), &error))?;
        Ok(NewFolder { path, number })
    }

    /// Clears away every install but the current and the previous one, and what a killed job has left.
    pub async fn clear_old_installs(&self) {
        let locks = self.locks.clone();
        let server = self.server.clone();
        blocking(move || {
            if let Ok(lock) = locks.read(&server) {
                clear_installs(&locks.folder(&server), &numbers_in(&lock));
            }
        })
        .await;
    }
}

fn numbers_in(lock: &Lock) -> Vec<u32> {
    lock.current.iter().chain(&lock.previous).map(|install| install.number).collect()
}

/// Installs from the lock files, and lists the files that this has made.
pub(crate) async fn build(step: Step<'_>) -> Result<Built, Diagnosis> {
    let built = step.build().await?;
    if let Start::Program { files, .. } = &built.start {
        let folder = step.folder.to_owned();
        let place = files.clone();
        blocking(move || Manifest::write(&folder, &place)).await?;
    }
    Ok(built)
}
