//! Finds and creates the home, which is the folder where Patchbay keeps its state.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::{Code, Diagnosis};

use super::make_private;
use super::write::{create_folder, write_atomically_below};

/// The one folder that holds all of Patchbay's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    path: PathBuf,
    served_file: Option<PathBuf>,
}

impl Home {
    /// `PATCHBAY_HOME`, made absolute, or else the system's usual place.
    pub fn locate() -> Result<Self, Diagnosis> {
        if let Some(path) = std::env::var_os("PATCHBAY_HOME")
            && !path.is_empty()
        {
            let path =
                std::path::absolute(path).map_err(|error| Diagnosis::io("find the folder in PATCHBAY_HOME", &error))?;
            return Ok(Self::at(path));
        }
        let Some(folder) = dirs::config_local_dir() else {
            return Err(
                Diagnosis::new(Code::Usage, "this user has no home folder").hint("set PATCHBAY_HOME to a folder")
            );
        };
        Ok(Self::at(folder.join("patchbay")))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), served_file: None }
    }

    /// The same home, for a command that talks to the hub of `serve --config FILE` and not to the home's own hub.
    pub fn with_hub_of(&self, file: &Path) -> Self {
        let file = dunce::canonicalize(file).or_else(|_| std::path::absolute(file)).unwrap_or_else(|_| file.to_owned());
        Self { path: self.path.clone(), served_file: Some(file) }
    }

    /// The file that was given to [`Home::with_hub_of`].
    pub fn served_file(&self) -> Option<&Path> {
        self.served_file.as_deref()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of a file in the home.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Creates the folder unless it exists, and closes it to other users.
    pub fn create(&self) -> Result<(), Diagnosis> {
        create_folder(&self.path)?;
        make_private(&self.path);
        Ok(())
    }

    /// Replaces a file in the home atomically, and fails if the home is gone. This is for background writes, which must
    /// not create the home again: a user who has moved it away may be about to put a copy in its place.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Diagnosis> {
        write_atomically_below(&self.path, path, bytes)
    }

    /// Whether a program with a bare environment, as AI clients give their servers, would find this home.
    pub fn is_default(&self) -> bool {
        // On Linux the usual place depends on `XDG_CONFIG_HOME`, which such a program would not have.
        let usual = if cfg!(target_os = "linux") {
            dirs::home_dir().map(|home| home.join(".config"))
        } else {
            dirs::config_local_dir()
        };
        usual.is_some_and(|folder| folder.join("patchbay") == self.path)
    }
}
