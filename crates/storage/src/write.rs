//! Replacing a file so that a reader or a crash sees the old one or the new one, whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};

use crate::in_use::retry_while_in_use;

// A draft is the new content, in a file beside the old one, before it is renamed over that.
const DRAFT_PREFIX: &str = ".patchbay-";
const DRAFT_SUFFIX: &str = ".draft";
/// A draft of this age is deleted, since no write takes so long. If a write did, it would fail and leave the old file.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// Replaces the file at `path`, or the one that it links to, keeping its permissions.
///
/// A new file, and any folder made for it, is for its owner only.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnosis> {
    write_atomically_if(path, bytes, || Ok(()))
}

/// Like [`write_atomically`], but fails if `root`, a folder above `path`, is gone.
pub(super) fn write_atomically_below(root: &Path, path: &Path, bytes: &[u8]) -> Result<(), Diagnosis> {
    let folders: Vec<&Path> = folder_of(path).ancestors().take_while(|folder| *folder != root).collect();
    for folder in folders.into_iter().rev() {
        // An error is ignored here, because writing the file then fails and reports it.
        let _ = private_folder_builder().create(folder);
    }
    replace_file(path, bytes, || Ok(()))
}

/// `last_check` runs after the slow part, at the last moment before the file is replaced.
pub(super) fn write_atomically_if(
    path: &Path,
    bytes: &[u8],
    last_check: impl Fn() -> Result<(), Diagnosis>,
) -> Result<(), Diagnosis> {
    create_folder(folder_of(path))?;
    replace_file(path, bytes, last_check)
}

fn replace_file(path: &Path, bytes: &[u8], last_check: impl Fn() -> Result<(), Diagnosis>) -> Result<(), Diagnosis> {
    let failed = |error: io::Error| Diagnosis::io(format!("write {}", path.display()), &error);
    let target = match fs::canonicalize(path) {
        Ok(target) => target,
        Err(_) if path.is_symlink() => {
            let message = format!("could not write {}: it is a link to a file that does not exist", path.display());
            return Err(
                Diagnosis::new(Code::Io, message).hint("point the link at a file that exists, or remove the link")
            );
        }
        Err(_) => path.to_owned(),
    };
    let folder = folder_of(&target);
    remove_abandoned_drafts(folder);
    let mut draft =
        tempfile::Builder::new().prefix(DRAFT_PREFIX).suffix(DRAFT_SUFFIX).tempfile_in(folder).map_err(failed)?;
    draft.as_file_mut().write_all(bytes).map_err(failed)?;
    if let Ok(old) = fs::metadata(&target) {
        // The new file keeps the old one's owner. That can fail for users other than root, who do not need it.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    draft.as_file().sync_all().map_err(failed)?;
    // `persist` is not used: unlike `fs::rename`, it cannot replace a file on Windows that a reader has agreed to share.
    let (_, draft) = draft.keep().map_err(|error| failed(error.error))?;
    // The program that keeps the file open may change it, so each attempt checks again.
    let renamed = retry_while_in_use(|| match last_check() {
        Ok(()) => fs::rename(&draft, &target).map(Ok),
        Err(changed) => Ok(Err(changed)),
    });
    if let Err(failure) = renamed.unwrap_or_else(|error| Err(failed(error))) {
        let _ = fs::remove_file(&draft);
        return Err(failure);
    }
    // This makes the rename durable where folders can be synced; the write has succeeded either way.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// A writer that is killed leaves its draft behind, which may hold secrets. A process cleans each folder only once.
fn remove_abandoned_drafts(folder: &Path) {
    static SEARCHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let is_first_search = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned());
    if !is_first_search {
        return;
    }
    let Ok(files) = fs::read_dir(folder) else { return };
    for file in files.flatten() {
        let name = file.file_name();
        let is_draft = name.to_str().is_some_and(|name| name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_SUFFIX));
        if is_draft && age_of(&file).is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_file(file.path());
        }
    }
}

fn age_of(file: &fs::DirEntry) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.elapsed().ok()
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn create_folder(path: &Path) -> Result<(), Diagnosis> {
    let created = private_folder_builder().recursive(true).create(path);
    created.map_err(|error| Diagnosis::io(format!("create {}", path.display()), &error))
}

#[cfg(unix)]
fn private_folder_builder() -> fs::DirBuilder {
    let mut builder = fs::DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

#[cfg(not(unix))]
fn private_folder_builder() -> fs::DirBuilder {
    fs::DirBuilder::new()
}
