//! Copies a server's data from one install to another. The source is never changed, so a kill loses nothing.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use patchbay_diagnosis::Diagnosis;

use super::manifest::{Manifest, hash, remove_file};
use super::place::Place;

/// An installed file with one of these endings is never replaced by that of another version, even if that was edited.
const CODE_ENDINGS: &[&str] =
    &[".cjs", ".js", ".mjs", ".node", ".pth", ".py", ".pyd", ".so", ".ts", ".wasm", "package.json", "pyvenv.cfg"];

/// The same holds for anything in these.
const PROGRAM_FOLDERS: &[&str] = &[".bin", "Scripts", "bin", "lib64"];

/// The files that a server has written in one place.
pub(crate) struct Data {
    pub(crate) place: Place,
    /// Their paths from the place's root.
    pub(crate) files: Vec<PathBuf>,
}

impl Data {
    /// The data in an install of Patchbay's, which is in `folder`.
    pub(crate) fn in_install(folder: &Path, place: Place) -> Result<Self, Diagnosis> {
        let manifest = Manifest::read(folder)?;
        if manifest.place.is_none() && place.root.exists() {
            let error = io::ErrorKind::NotFound.into();
            return Err(Diagnosis::io(format_args!("read the list of the files in {}", folder.display()), &error)
                .hint(
                    "without it, data cannot be told from code: save any data of the server's, and delete that folder",
                ));
        }
        Ok(Self { files: manifest.other_files(&place)?, place })
    }

    /// The data in a runner's own install, of which only the time is known at which it was finished.
    pub(crate) fn written_after(finished: SystemTime, place: Place) -> Result<Self, Diagnosis> {
        let mut files = Vec::new();
        for (path, metadata) in place.files()? {
            if metadata.modified().is_ok_and(|modified| modified > finished) {
                files.push(path);
            }
        }
        Ok(Self { place, files })
    }

    /// When the latest file was written.
    pub(crate) fn last_written(&self) -> Option<SystemTime> {
        self.files.iter().filter_map(|file| self.place.root.join(file).metadata().ok()?.modified().ok()).max()
    }

    /// Deletes the files that the install did not make. Gives whether some that it did make have changed too.
    pub(crate) fn remove_added(&self, manifest: &Manifest) -> Result<bool, Diagnosis> {
        let mut has_changed_files = false;
        for file in &self.files {
            if manifest.has(file) {
                has_changed_files = true;
            } else {
                remove_file(&self.place.root.join(file))?;
            }
        }
        Ok(has_changed_files)
    }
}

/// Copies `data` into `target`, and gives the paths of the files there.
pub(crate) fn carry(data: &Data, target: &Place) -> Result<Vec<PathBuf>, Diagnosis> {
    let mut carried = Vec::new();
    for file in &data.files {
        let path = data.place.path_in(target, file);
        let copy = target.root.join(&path);
        let is_code = CODE_ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
            || PROGRAM_FOLDERS.iter().any(|folder| path.starts_with(folder));
        if !(is_code && copy.exists()) {
            copy_file(&data.place.root.join(file), &copy)?;
            carried.push(path);
        }
    }
    Ok(carried)
}

/// Saves in `folder` those files of `old` that `new` does not have alike, and gives whether there were any.
///
/// A newer version may have rewritten its data in a form that the older one cannot read.
pub(crate) fn set_aside(old: &Data, new: &Data, folder: &Path) -> Result<bool, Diagnosis> {
    let mut has_saved_any = false;
    for file in &old.files {
        let old_file = old.place.root.join(file);
        let new_file = new.place.root.join(old.place.path_in(&new.place, file));
        if hash(&new_file).ok() != Some(hash(&old_file)?) {
            copy_file(&old_file, &folder.join(file))?;
            has_saved_any = true;
        }
    }
    Ok(has_saved_any)
}

/// Deletes those files of `old` that `new` no longer has.
pub(crate) fn remove_stale(old: &Data, new: &Data) -> Result<(), Diagnosis> {
    for file in &old.files {
        if new.place.root.join(old.place.path_in(&new.place, file)).symlink_metadata().is_err() {
            remove_file(&old.place.root.join(file))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> Result<(), Diagnosis> {
    let copy = || -> io::Result<()> {
        std::fs::create_dir_all(to.parent().unwrap_or(to))?;
        // A file in a runner's install may be a hard link into a cache that other installs share.
        let _ = std::fs::remove_file(to);
        #[cfg(unix)]
        if let Ok(target) = from.read_link() {
            return std::os::unix::fs::symlink(from.canonicalize().unwrap_or(target), to);
        }
        let mut source = File::open(from)?;
        let mut copy = File::create(to)?;
        copy.set_permissions(source.metadata()?.permissions())?;
        io::copy(&mut source, &mut copy)?;
        copy.sync_all()
    };
    copy().map_err(|error| Diagnosis::io(format_args!("copy {} to {}", from.display(), to.display()), &error))
}
