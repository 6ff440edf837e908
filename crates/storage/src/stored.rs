//! State files that carry the version of their format.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use patchbay_diagnosis::{Code, Diagnosis};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FileLock, Home, in_file, make_private, write_atomically};

/// A small state file: a JSON object with a `version` and the fields of `T`.
pub struct Stored<T> {
    path: PathBuf,
    version: u32,
    content: PhantomData<fn() -> T>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Value>,
}

impl<T> Clone for Stored<T> {
    fn clone(&self) -> Self {
        Self::new(&self.path, self.version)
    }
}

impl<T> Stored<T> {
    /// The file at `path`, of which this release writes `version`. Nothing is read or created yet.
    pub fn new(path: impl Into<PathBuf>, version: u32) -> Self {
        Self { path: path.into(), version, content: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's bytes, once they are known not to be of a newer version.
    fn read_bytes(&self) -> Result<Option<Vec<u8>>, Diagnosis> {
        let bytes = match crate::retry_while_in_use(|| std::fs::read(&self.path)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Diagnosis::io(format!("read {}", self.path.display()), &error)),
        };
        let header: Header = serde_json::from_slice(&bytes).map_err(|error| self.damaged(&error))?;
        check_version(header.version.as_ref(), self.version).map_err(|error| in_file(&self.path, error))?;
        Ok(Some(bytes))
    }

    /// The message gives only the place: serde's own message quotes the value, which may be a secret.
    fn damaged(&self, error: &serde_json::Error) -> Diagnosis {
        let message = format!("{} is damaged at line {}, column {}", self.path.display(), error.line(), error.column());
        Diagnosis::new(Code::Unreadable, message)
            .hint("fix that line, or move the file away so that Patchbay starts a new one")
    }
}

impl<T: Serialize + DeserializeOwned + Default> Stored<T> {
    /// What the file holds, or the default if there is none.
    pub fn read(&self) -> Result<T, Diagnosis> {
        let Some(bytes) = self.read_bytes()? else { return Ok(T::default()) };
        serde_json::from_slice(&bytes).map_err(|error| self.damaged(&error))
    }

    /// Reads, changes and writes the file under a lock. A newer or damaged file is left alone.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R, Diagnosis>) -> Result<R, Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        let mut content = self.read()?;
        let before = self.encode(&content)?;
        let result = change(&mut content)?;
        let after = self.encode(&content)?;
        if after != before {
            make_private(&self.path);
            write_atomically(&self.path, &after)?;
        }
        Ok(result)
    }

    /// Overwrites the file, even a damaged one, but never a newer one.
    pub fn replace(&self, content: &T) -> Result<(), Diagnosis> {
        self.prepare_to_replace()?;
        write_atomically(&self.path, &self.encode(content)?)
    }

    /// Like [`Self::replace`], but by [`Home::write`], which makes no new home.
    pub fn replace_in(&self, home: &Home, content: &T) -> Result<(), Diagnosis> {
        self.prepare_to_replace()?;
        home.write(&self.path, &self.encode(content)?)
    }

    fn prepare_to_replace(&self) -> Result<(), Diagnosis> {
        if let Err(error) = self.read_bytes()
            && error.code == Code::NewerFormat
        {
            return Err(error);
        }
        // The new file takes the permissions of the old one.
        make_private(&self.path);
        Ok(())
    }

    fn encode(&self, content: &T) -> Result<Vec<u8>, Diagnosis> {
        let mut bytes = serde_json::to_vec_pretty(&Versioned { version: self.version, content })
            .map_err(|error| Diagnosis::io(format!("write {}", self.path.display()), &error.into()))?;
        bytes.push(b'\n');
        Ok(bytes)
    }
}

/// Accepts a `version` that is absent, or no later than `known`.
pub fn check_version(version: Option<&Value>, known: u32) -> Result<(), Diagnosis> {
    let Some(version) = version else { return Ok(()) };
    match version.as_f64().or_else(|| version.as_str()?.parse().ok()) {
        Some(number) if number <= f64::from(known) => Ok(()),
        Some(_) => {
            let message = format!(
                "a newer Patchbay wrote it: its format is version {version}, and this release reads up to {known}"
            );
            Err(Diagnosis::new(Code::NewerFormat, message).hint("update Patchbay; the file was left as it is"))
        }
        None => Err(Diagnosis::new(Code::Unreadable, "`version` must be a number")),
    }
}
