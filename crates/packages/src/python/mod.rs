//! Locks and installs a Python package, with uv itself.

mod build;
mod command;
mod registry;

pub(crate) use self::build::{LOCK_FILE, PYTHON_FILE, build, check_source, choose_versions, locked_version, tree};
pub(crate) use self::command::{library_of, metadata_folder};
pub(crate) use self::registry::{newer_releases, release};
