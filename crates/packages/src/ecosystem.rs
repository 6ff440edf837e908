//! The steps of an install, each handed to npm, uv or Docker.

use std::path::Path;

use patchbay_diagnosis::Diagnosis;

use crate::install::{Built, Install};
use crate::recipe::Ecosystem;
use crate::step::{Choice, Step};
use crate::versions::{NewerReleases, Release, Tree};
use crate::{docker, npm, python};

impl Step<'_> {
    fn ecosystem(self) -> Ecosystem {
        self.tools.recipe.wanted.ecosystem
    }

    /// Fails if the runner would not take the package from the registry that npm or uv will ask. The package of that
    /// name there may be a stranger's.
    pub(crate) async fn check_source(self) -> Result<(), Diagnosis> {
        match self.ecosystem() {
            Ecosystem::Npm => npm::check_source(self).await,
            Ecosystem::Python => python::check_source(self).await,
            Ecosystem::Docker => Ok(()),
        }
    }

    /// The release of that version, or with `None` the one that the runner would take today.
    pub(crate) async fn release(self, version: Option<&str>) -> Result<Release, Diagnosis> {
        self.tools.begin("Asking the registry");
        match self.ecosystem() {
            Ecosystem::Npm => npm::release(self, version).await,
            Ecosystem::Python => python::release(self, version).await,
            Ecosystem::Docker => Ok(Release { version: version.unwrap_or_default().to_owned(), published_ms: None }),
        }
    }

    /// The releases after [`Step::present_version`]. Without such a version, any release counts.
    pub(crate) async fn newer_releases(
        self,
        locked: Option<&Install>,
        published_by_ms: u64,
    ) -> Result<NewerReleases, Diagnosis> {
        self.tools.begin("Asking the registry");
        match self.ecosystem() {
            Ecosystem::Npm => npm::newer_releases(self, locked, published_by_ms).await,
            Ecosystem::Python => python::newer_releases(self, locked, published_by_ms).await,
            Ecosystem::Docker => docker::newer_releases(self, locked).await,
        }
    }

    /// Writes the lock files, which have every package with its hash.
    pub(crate) async fn choose_versions(self, choice: &Choice) -> Result<(), Diagnosis> {
        self.tools.begin("Choosing versions");
        match self.ecosystem() {
            Ecosystem::Npm => npm::choose_versions(self, choice).await,
            Ecosystem::Python => python::choose_versions(self, choice).await,
            Ecosystem::Docker => docker::choose_digest(self, choice).await,
        }
    }

    pub(crate) fn copy_lock_files(self, from: &Path) -> Result<(), Diagnosis> {
        for name in self.ecosystem().lock_files() {
            let file = from.join(name);
            std::fs::copy(&file, self.folder.join(name))
                .map_err(|error| Diagnosis::io(format_args!("copy {}", file.display()), &error))?;
        }
        Ok(())
    }

    /// Installs exactly what the lock files say, in place of whatever is installed in the folder.
    pub(crate) async fn build(self) -> Result<Built, Diagnosis> {
        self.tools.begin("Installing");
        match self.ecosystem() {
            Ecosystem::Npm => npm::build(self).await,
            Ecosystem::Python => python::build(self).await,
            Ecosystem::Docker => docker::build(self),
        }
    }

    /// The version of the server's own package in the lock files.
    pub(crate) fn locked_version(self) -> Result<String, Diagnosis> {
        match self.ecosystem() {
            Ecosystem::Npm => npm::locked_version(self),
            Ecosystem::Python => python::locked_version(self),
            Ecosystem::Docker => docker::locked_version(self.folder),
        }
    }
}

impl Ecosystem {
    /// The files from which an install can be made again.
    pub(crate) fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &[npm::MANIFEST, npm::LOCK_FILE],
            Self::Python => &[python::LOCK_FILE, python::PYTHON_FILE],
            Self::Docker => &[docker::LOCK_FILE],
        }
    }

    pub(crate) fn tree(self, folder: &Path) -> Result<Tree, Diagnosis> {
        match self {
            Self::Npm => npm::tree(folder),
            Self::Python => python::tree(folder),
            Self::Docker => docker::tree(folder),
        }
    }
}
