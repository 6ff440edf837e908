//! The list of the files that an install made, by which they are later told from a server's data.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::Stored;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::place::Place;

pub(crate) const MANIFEST_FILE: &str = "files.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// Where the files are, from the install's folder. It is `None` if the manifest is missing.
    pub(crate) place: Option<Place>,
    files: BTreeMap<String, InstalledFile>,
}

#[derive(Serialize, Deserialize)]
struct InstalledFile {
    size: u64,
    modified_ms: u64,
    sha256: String,
}

impl Manifest {
    fn file_in(folder: &Path) -> Stored<Self> {
        Stored::new(folder.join(MANIFEST_FILE), VERSION)
    }

    pub(crate) fn read(folder: &Path) -> Result<Self, Diagnosis> {
        Self::file_in(folder).read()
    }

    /// Lists the files of an install that has just been made in `folder`.
    pub(crate) fn write(folder: &Path, place: &Place) -> Result<(), Diagnosis> {
        let installed = place.within(folder);
        let mut files = BTreeMap::new();
        for (path, metadata) in installed.files()? {
            let sha256 = hash(&installed.root.join(&path))?;
            files.insert(
                key(&path),
                InstalledFile { size: metadata.len(), modified_ms: modified_ms(&metadata), sha256 },
            );
        }
        Self::file_in(folder).replace(&Self { place: Some(place.clone()), files })
    }

    pub(crate) fn has(&self, file: &Path) -> bool {
        self.files.contains_key(&key(file))
    }

    /// The files in `place` that the install did not make, or that have changed since.
    pub(crate) fn other_files(&self, place: &Place) -> Result<Vec<PathBuf>, Diagnosis> {
        let mut others = Vec::new();
        for (path, metadata) in place.files()? {
            if !self.is_as_installed(place, &path, &metadata)? {
                others.push(path);
            }
        }
        Ok(others)
    }

    /// Deletes every file that is still as the install made it, and leaves any other where it is.
    pub(crate) fn remove_installed_files(&self, place: &Place) -> Result<(), Diagnosis> {
        for (path, metadata) in place.files()? {
            if self.is_as_installed(place, &path, &metadata)? {
                remove_file(&place.root.join(path))?;
            }
        }
        place.remove_caches_and_empty_folders();
        Ok(())
    }

    /// Copying a home gives every file a new time, so a file with another time is compared by its content.
    fn is_as_installed(&self, place: &Place, file: &Path, metadata: &Metadata) -> Result<bool, Diagnosis> {
        let Some(installed) = self.files.get(&key(file)) else { return Ok(false) };
        if installed.size != metadata.len() {
            return Ok(false);
        }
        Ok(installed.modified_ms == modified_ms(metadata) || installed.sha256 == hash(&place.root.join(file))?)
    }
}

fn key(file: &Path) -> String {
    file.to_string_lossy().into_owned()
}

fn modified_ms(metadata: &Metadata) -> u64 {
    let since_epoch = metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since_epoch.unwrap_or_default().as_millis() as u64
}

/// A link is known by where it leads, and not by what is there.
pub(super) fn hash(file: &Path) -> Result<String, Diagnosis> {
    if let Ok(target) = file.read_link() {
        return Ok(hex::encode(Sha256::digest(target.as_os_str().as_encoded_bytes())));
    }
    let read = || -> io::Result<String> {
        let mut reader = BufReader::new(File::open(file)?);
        let mut hasher = Sha256::new();
        loop {
            let bytes = reader.fill_buf()?;
            if bytes.is_empty() {
                return Ok(hex::encode(hasher.finalize()));
            }
            hasher.update(bytes);
            let length = bytes.len();
            reader.consume(length);
        }
    };
    read().map_err(|error| Diagnosis::io(format_args!("read {}", file.display()), &error))
}

pub(super) fn remove_file(file: &Path) -> Result<(), Diagnosis> {
    std::fs::remove_file(file).map_err(|error| Diagnosis::io(format_args!("delete {}", file.display()), &error))
}
