//! Changes which install is current, and takes the server's data along.
//!
//! The data is copied first and `lock.json` is replaced last, so a kill or a full disk leaves the old install current
//! and whole. The caller must have stopped the server, or it could write between the two.

use std::path::PathBuf;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{blocking, now_ms, write_atomically};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clearing::WAS_USED_FILE;
use crate::data::{Data, Manifest, carry, remove_stale, set_aside};
use crate::in_use::HeldFile;
use crate::install::Install;
use crate::job::{Candidate, Job, build};
use crate::runner_folders::runner_install;
use crate::step::Step;
use crate::time::date_of;

/// What became of the data that a server keeps inside its package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct MovedData {
    /// How many files came along.
    pub files: usize,
    /// Where older data is, which the server no longer sees.
    pub set_aside_in: Option<PathBuf>,
    /// Where the data stays, if the server may not find it.
    pub left_in: Option<PathBuf>,
}

impl Job {
    async fn data_in_current(&self) -> Result<Option<Data>, Diagnosis> {
        let Some(current) = self.current() else { return Ok(None) };
        // If the user has deleted the install, that says nothing about the data that the server should have.
        Ok(self.data_in(current).await?.filter(|data| data.place.root.exists()))
    }

    /// The data that the server has now.
    async fn present_data(&self) -> Result<Option<Data>, Diagnosis> {
        if self.current().is_some() {
            return self.data_in_current().await;
        }
        if let Some(data) = runner_install(&self.tools).await?
            && !data.files.is_empty()
        {
            return Ok(Some(data));
        }
        self.data_from_when_locked().await
    }

    /// The data of a server that is not locked, from before it was unlocked or its entry got another version.
    async fn data_from_when_locked(&self) -> Result<Option<Data>, Diagnosis> {
        let mut earlier = self.lock.current.iter().chain(&self.lock.previous);
        match earlier.find(|install| install.package == self.tools.recipe.name) {
            Some(install) if self.current().is_none() => self.data_in(install).await,
            _ => Ok(None),
        }
    }

    async fn data_in(&self, install: &Install) -> Result<Option<Data>, Diagnosis> {
        let folder = self.folder_of(install);
        let Some(place) = install.files(&folder) else { return Ok(None) };
        Ok(Some(blocking(move || Data::in_install(&folder, place)).await?))
    }

    /// Gives a candidate a copy of the server's data, so that a trial shows whether it can read that.
    pub async fn lend_data(&self, candidate: &Candidate) -> Result<(), Diagnosis> {
        if let Some(target) = candidate.install.files(&candidate.folder.path)
            && let Some(data) = self.present_data().await?
        {
            blocking(move || carry(&data, &target)).await?;
        }
        Ok(())
    }

    /// Undoes whatever a trial has written, so that no test's data is taken for the user's.
    pub async fn restore_after_trial(&self, candidate: &Candidate) -> Result<(), Diagnosis> {
        let Some(data) = self.data_in(&candidate.install).await? else { return Ok(()) };
        let folder = candidate.folder.path.clone();
        let has_changed_files = blocking(move || data.remove_added(&Manifest::read(&folder)?)).await?;
        if has_changed_files {
            let allowed_scripts = candidate.install.allowed_scripts();
            build(Step { tools: &self.tools, folder: &candidate.folder.path, allowed_scripts }).await?;
        }
        Ok(())
    }

    async fn wait_for_other_processes(&self) -> Result<HeldFile, Diagnosis> {
        let locks = self.locks.clone();
        let installs = locks.folder(&self.server);
        let name = self.tools.server.clone();
        blocking(move || locks.in_use.take_alone(&installs, &name)).await
    }

    /// Makes `install` the current one. It is a candidate's, or the previous one.
    pub async fn switch_to(&self, install: &Install) -> Result<MovedData, Diagnosis> {
        let _alone = self.wait_for_other_processes().await?;
        let moved = self.move_data_to(install).await?;
        let install = install.clone();
        self.update_lock(move |lock| {
            let is_rollback = lock.previous.as_ref() == Some(&install);
            if lock.current.as_ref().is_none_or(|current| current.version != install.version) {
                lock.latest = None;
                lock.checked_ms = None;
            }
            let replaced = lock.current.replace(install);
            if replaced.is_some() || is_rollback {
                lock.previous = replaced;
            }
        })
        .await?;
        Ok(moved)
    }

    /// Like [`Self::switch_to`], for an install that takes the place of one which no longer starts.
    pub(crate) async fn replace_current(&self, install: &Install) -> Result<(), Diagnosis> {
        self.move_data_to(install).await?;
        let install = install.clone();
        self.update_lock(move |lock| lock.current = Some(install)).await
    }

    async fn move_data_to(&self, install: &Install) -> Result<MovedData, Diagnosis> {
        let folder = self.folder_of(install);
        let present = self.present_data().await?;
        let in_target = self.data_in(install).await?;
        let from_when_locked = self.data_from_when_locked().await?;
        let aside = self.folder_for_setting_aside();
        blocking(move || {
            let mut moved = MovedData::default();
            if let (Some(present), Some(in_target)) = (present, in_target)
                && present.place != in_target.place
            {
                for older in from_when_locked.iter().chain([&in_target]) {
                    if set_aside(older, &present, &aside)? {
                        moved.set_aside_in = Some(aside.clone());
                    }
                }
                // A file that the server has since deleted must not come back. It could be a database's old journal.
                in_target.remove_added(&Manifest::read(&folder)?)?;
                moved.files = carry(&present, &in_target.place)?.len();
            }
            write_atomically(&folder.join(WAS_USED_FILE), b"")?;
            Ok(moved)
        })
        .await
    }

    /// Has the runner start the server again. The install stays as the previous one.
    pub async fn unlock(&self) -> Result<MovedData, Diagnosis> {
        let _alone = self.wait_for_other_processes().await?;
        let mut moved = MovedData::default();
        if let Some(present) = self.data_in_current().await? {
            moved = self.move_data_to_runner(present).await?;
        }
        self.update_lock(|lock| {
            lock.latest = None;
            if let Some(current) = lock.current.take() {
                lock.previous = Some(current);
            }
        })
        .await?;
        Ok(moved)
    }

    /// For a locked server that is about to be removed. Its data is then where the runner looks, should the same command
    /// be added again. Gives the folder in which the data also stays, if there is any.
    pub async fn leave_data_with_runner(&self) -> Result<Option<PathBuf>, Diagnosis> {
        let Some(present) = self.data_in_current().await?.filter(|data| !data.files.is_empty()) else {
            return Ok(None);
        };
        let folder = present.place.root.clone();
        self.move_data_to_runner(present).await?;
        Ok(Some(folder))
    }

    async fn move_data_to_runner(&self, present: Data) -> Result<MovedData, Diagnosis> {
        // A runner that is gone has no install either.
        let in_runner = runner_install(&self.tools).await.ok().flatten();
        let mut moved = MovedData::default();
        // A runner replaces its install, with any data, when it finds a newer version.
        let is_runners_install_lasting = in_runner.is_some() && self.tools.recipe.pinned_version().is_some();
        if !is_runners_install_lasting && !present.files.is_empty() {
            moved.left_in = Some(present.place.root.clone());
        }
        let Some(in_runner) = in_runner else { return Ok(moved) };
        let aside = self.folder_for_setting_aside();
        blocking(move || {
            if set_aside(&in_runner, &present, &aside)? {
                moved.set_aside_in = Some(aside);
            }
            remove_stale(&in_runner, &present)?;
            moved.files = carry(&present, &in_runner.place)?.len();
            Ok(moved)
        })
        .await
    }

    fn folder_for_setting_aside(&self) -> PathBuf {
        let now_ms = now_ms();
        self.locks.folder(&self.server).join("set-aside").join(format!("{}-{now_ms}", date_of(now_ms)))
    }
}
