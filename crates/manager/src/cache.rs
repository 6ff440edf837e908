//! Catalogs on disk, a file for each definition, so that listing tools starts no server.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use patchbay_config::{Home, write_atomically};
use patchbay_secrets::Masker;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File<C> {
    version: u32,
    catalog: C,
}

/// Every failure here only costs a listing, so none is passed on.
#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn of(home: &Home) -> Self {
        Self { folder: home.join("catalogs") }
    }

    fn path(&self, fingerprint: &str) -> PathBuf {
        self.folder.join(format!("{fingerprint}.json"))
    }

    pub(crate) fn load(&self, fingerprint: &str) -> Option<Catalog> {
        let file: File<Catalog> = serde_json::from_slice(&std::fs::read(self.path(fingerprint)).ok()?).ok()?;
        (file.version == VERSION).then_some(file.catalog)
    }

    pub(crate) fn store(&self, fingerprint: &str, catalog: &Catalog, masker: &Masker) {
        let path = self.path(fingerprint);
        let Ok(text) = serde_json::to_string(&File { version: VERSION, catalog }) else { return };
        // A secret may be neither stored nor masked in what clients get, so such a catalog is not kept at all.
        if masker.mask(&text) != text {
            return self.forget(fingerprint);
        }
        if !is_newer(&path)
            && let Err(error) = write_atomically(&path, text.as_bytes())
        {
            tracing::warn!(%error, "a server's lists were not cached");
        }
    }

    pub(crate) fn forget(&self, fingerprint: &str) {
        let path = self.path(fingerprint);
        if !is_newer(&path) {
            let _ = std::fs::remove_file(path);
        }
    }

    pub(crate) fn keep_only(&self, fingerprints: &HashSet<String>) {
        for file in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = file.file_name();
            let fingerprint = name.to_str().and_then(|name| name.strip_suffix(".json"));
            fingerprint.filter(|found| !fingerprints.contains(*found)).inspect(|stale| self.forget(stale));
        }
    }
}

fn is_newer(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let found = std::fs::read(path).ok().and_then(|text| serde_json::from_slice::<Versioned>(&text).ok());
    found.is_some_and(|file| file.version > VERSION)
}
