//! `installs/` in the home: a folder for each server, with its numbered installs and the `lock.json` that says which
//! of them is current.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use patchbay_config::ServerId;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{FileLock, Home, Stored, digest, now_ms, read_text};
use serde::{Deserialize, Serialize};

use crate::clearing::clear_installs;
use crate::in_use::InUse;
use crate::install::Install;
use crate::npm::{installed_in_project, without_addresses};
use crate::recipe::{Recipe, Wanted};
use crate::runner_folders::npx_lock_file;
use crate::time::HOUR_MS;
use crate::tools::Tools;

const LOCK_FILE: &str = "lock.json";
const VERSION: u32 = 1;
/// A copy of npx's own lock file, from when the server last worked.
pub(crate) const LAST_GOOD_FILE: &str = "last-good.json";

/// One server's `lock.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    pub(crate) current: Option<Install>,
    /// What a rollback goes back to.
    pub(crate) previous: Option<Install>,
    last_worked: Option<LastWorked>,
    /// The newer release that was found when the registry was last asked.
    pub latest: Option<String>,
    /// When that was.
    pub checked_ms: Option<u64>,
}

/// When the server last worked without a lock, and what its entry asked for then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LastWorked {
    wanted: Wanted,
    time_ms: u64,
}

impl Lock {
    /// The install that the server runs from. There is none once its entry has been edited to ask for another package.
    pub fn current(&self, recipe: &Recipe) -> Option<&Install> {
        self.current.as_ref().filter(|install| install.serves(recipe))
    }

    /// The install that a rollback would switch to.
    pub fn previous(&self, recipe: &Recipe) -> Option<&Install> {
        self.previous.as_ref().filter(|install| install.serves(recipe))
    }

    /// The install that is not used, because the entry has been edited since.
    pub fn outgrown(&self, recipe: &Recipe) -> Option<&Install> {
        self.current.as_ref().filter(|install| !install.serves(recipe))
    }

    pub fn last_worked_ms(&self, recipe: &Recipe) -> Option<u64> {
        self.last_worked.as_ref().filter(|worked| worked.wanted == recipe.wanted).map(|worked| worked.time_ms)
    }
}

/// The locks of one home. Clones share what has been read. Every method but [`Locks::known`] blocks.
#[derive(Clone)]
pub struct Locks {
    home: Home,
    known: Arc<Mutex<HashMap<ServerId, Arc<Lock>>>>,
    pub(crate) in_use: Arc<InUse>,
}

impl Locks {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), known: Arc::default(), in_use: Arc::default() }
    }

    fn root(&self) -> PathBuf {
        self.home.join("installs")
    }

    /// The folder of a server's installs. The digest keeps apart the ids that a file system would take for one.
    pub fn folder(&self, server: &ServerId) -> PathBuf {
        let readable: String = server.as_str().chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        self.root().join(format!("{readable}-{}", &digest(server.as_str())[..12]))
    }

    pub fn folder_of_install(&self, server: &ServerId, install: &Install) -> PathBuf {
        self.folder(server).join(install.number.to_string())
    }

    /// The lock as it was when it was last read or written.
    pub fn known(&self, server: &ServerId) -> Arc<Lock> {
        self.known.lock().get(server).cloned().unwrap_or_default()
    }

    pub fn read(&self, server: &ServerId) -> Result<Arc<Lock>, Diagnosis> {
        let lock = Arc::new(lock_file(&self.folder(server)).read()?);
        self.known.lock().insert(server.clone(), lock.clone());
        Ok(lock)
    }

    pub(crate) fn update(&self, server: &ServerId, change: impl FnOnce(&mut Lock)) -> Result<(), Diagnosis> {
        lock_file(&self.folder(server)).update(|lock| {
            change(lock);
            Ok(())
        })?;
        self.read(server)?;
        Ok(())
    }

    /// Notes that a server has just worked as its runner installed it.
    pub fn note_working(&self, server: &ServerId, tools: &Tools) -> Result<(), Diagnosis> {
        // A background write must not make a home again that the user has moved away.
        if !self.home.path().exists() || installed_in_project(tools).is_some() {
            return Ok(());
        }
        let copy = self.folder(server).join(LAST_GOOD_FILE);
        let runners_lock = npx_lock_file(tools).and_then(|file| without_addresses(&file));
        let is_as_before = runners_lock == read_text(&copy).ok();
        let noted_ms = self.read(server)?.last_worked_ms(&tools.recipe);
        if is_as_before && noted_ms.is_some_and(|time_ms| now_ms() < time_ms + HOUR_MS) {
            return Ok(());
        }
        match runners_lock {
            Some(text) => self.home.write(&copy, text.as_bytes())?,
            // There is usually no such file.
            None => drop(std::fs::remove_file(&copy)),
        }
        let worked = LastWorked { wanted: tools.recipe.wanted.clone(), time_ms: now_ms() };
        self.update(server, |lock| lock.last_worked = Some(worked))?;
        // The folder may not have been there when the server was launched.
        self.in_use.mark(&self.folder(server));
        Ok(())
    }

    /// Clears away the installs of all other servers. Their data stays.
    pub fn keep_only(&self, servers: &HashSet<ServerId>) {
        let kept: HashSet<PathBuf> = servers.iter().map(|server| self.folder(server)).collect();
        let Ok(folders) = std::fs::read_dir(self.root()) else { return };
        for folder in folders.flatten().map(|folder| folder.path()) {
            let file = lock_file(&folder);
            // A lock that cannot be read may be that of a newer release.
            if kept.contains(&folder) || !file.path().exists() || file.read().is_err() {
                continue;
            }
            if let Ok(_no_job_meanwhile) = try_to_begin_job(&folder) {
                let _ = std::fs::remove_file(file.path());
                let _ = std::fs::remove_file(folder.join(LAST_GOOD_FILE));
                clear_installs(&folder, &[]);
            }
        }
    }
}

fn lock_file(folder: &Path) -> Stored<Lock> {
    Stored::new(folder.join(LOCK_FILE), VERSION)
}

/// One job at a time works on a server's installs, among all of Patchbay's processes.
pub(crate) fn try_to_begin_job(folder: &Path) -> Result<FileLock, Diagnosis> {
    FileLock::acquire_within(&folder.join("job"), Duration::ZERO)
}
