//! Locks and installs an npm package, with npm itself.

mod build;
mod command;
mod lock_file;
mod program;
mod registry;
mod source;

pub(crate) use self::build::{build, choose_versions};
pub(crate) use self::command::{LOCK_FILE, MANIFEST, ask_npm};
pub(crate) use self::lock_file::{locked_version, tree, version_in, without_addresses};
pub(crate) use self::registry::{newer_releases, release};
pub(crate) use self::source::{check_source, installed_in_project};
