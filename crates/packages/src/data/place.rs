//! The folder in which a package is installed, and the files in it.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// `node_modules`, or a virtual environment.
    pub(crate) root: PathBuf,
    /// The path from `root` that is named after a version of Python, and so differs between installs. It may be empty.
    pub(crate) library: PathBuf,
}

impl Place {
    pub(crate) fn within(&self, folder: &Path) -> Self {
        Self { root: folder.join(&self.root), library: self.library.clone() }
    }

    /// Every file and link with its path from `root`, apart from those that npm and Python make again by themselves.
    pub(crate) fn files(&self) -> Result<Vec<(PathBuf, std::fs::Metadata)>, Diagnosis> {
        let failed = |error: walkdir::Error| Diagnosis::io(format_args!("read {}", self.root.display()), &error.into());
        let mut files = Vec::new();
        if !self.root.exists() {
            return Ok(files);
        }
        for entry in WalkDir::new(&self.root).into_iter().filter_entry(|entry| !is_cache(entry)) {
            let entry = entry.map_err(failed)?;
            if entry.file_type().is_file() || entry.path_is_symlink() {
                let path = entry.path().strip_prefix(&self.root).expect("the walk stays below its root");
                files.push((path.to_owned(), entry.metadata().map_err(failed)?));
            }
        }
        Ok(files)
    }

    /// The path that a file of this place has in `other`.
    pub(crate) fn path_in(&self, other: &Self, file: &Path) -> PathBuf {
        match file.strip_prefix(&self.library) {
            Ok(in_library) => other.library.join(in_library),
            Err(_) => file.to_owned(),
        }
    }

    /// Deletes the caches, and then every folder that is empty.
    pub(crate) fn remove_caches_and_empty_folders(&self) {
        for entry in WalkDir::new(&self.root).contents_first(true).into_iter().flatten() {
            // What cannot be deleted stays, and a folder with a file in it cannot.
            let _ = match (entry.file_type().is_dir(), is_cache(&entry)) {
                (true, true) => std::fs::remove_dir_all(entry.path()),
                (true, false) => std::fs::remove_dir(entry.path()),
                (false, true) => std::fs::remove_file(entry.path()),
                (false, false) => Ok(()),
            };
        }
    }
}

fn is_cache(entry: &DirEntry) -> bool {
    entry.file_name() == "__pycache__" || entry.file_name() == ".package-lock.json"
}
