use std::path::{Path, PathBuf};

use super::make_private;
use super::write::create_folder;
use crate::{Code, Diagnosis};

/// The one folder that holds all of Patchbay's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// `PATCHBAY_HOME`, made absolute, or else the system's usual place.
    pub fn locate() -> Result<Self, Diagnosis> {
        match std::env::var_os("PATCHBAY_HOME").filter(|path| !path.is_empty()) {
            Some(path) => {
                std::path::absolute(path).map(Self).map_err(|error| Diagnosis::io("locate PATCHBAY_HOME", &error))
            }
            None => dirs::config_local_dir().map(|folder| Self(folder.join("patchbay"))).ok_or_else(|| {
                Diagnosis::new(Code::Usage, "this user has no home folder").hint("set PATCHBAY_HOME to a folder")
            }),
        }
    }

    /// The home at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file in the home.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Creates the folder unless it exists, and makes it its owner's only.
    pub fn create(&self) -> Result<(), Diagnosis> {
        create_folder(&self.0)?;
        make_private(&self.0);
        Ok(())
    }

    /// Whether a program with a bare environment, as AI clients give their servers, would find this home.
    pub fn is_default(&self) -> bool {
        let usual = if cfg!(target_os = "linux") {
            dirs::home_dir().map(|home| home.join(".config"))
        } else {
            dirs::config_local_dir()
        };
        usual.is_some_and(|folder| folder.join("patchbay") == self.0)
    }
}
