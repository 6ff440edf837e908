//! Which package an entry's command line runs, and where the server's own arguments begin. `read.rs` reads that.

mod docker;
mod npm;
mod python;
mod read;
mod words;

use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};

/// A program that fetches a package and runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    Npx,
    Pnpm,
    Bunx,
    Uvx,
    Pipx,
    Docker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ecosystem {
    Npm,
    Python,
    Docker,
}

/// The part of a command line that decides what is installed. An install serves only an entry that wants the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wanted {
    pub(crate) ecosystem: Ecosystem,
    /// The server's package as it is written, such as `server@1.2`.
    pub(crate) package: String,
    /// The packages that are installed beside it.
    pub(crate) other_packages: Vec<String>,
    /// The program to run, if the command line names one.
    pub(crate) program: Option<String>,
    /// The value of `--python`.
    pub(crate) python: Option<String>,
}

/// Which versions of its package a command line accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Versions {
    /// It names none, so a copy that is already installed will do.
    Any,
    Exactly(String),
    /// Such as `latest`.
    Tag(String),
    /// Such as `^1.2` or `>=1,<2`.
    Range(String),
}

/// What a command line such as `npx -y server@1.2 --flag` asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub(crate) runner: Runner,
    pub(crate) wanted: Wanted,
    /// The package or image, without its version.
    pub name: String,
    pub(crate) versions: Versions,
    /// The options that npm or uv must be given too, such as a registry. They may hold a key, so they are not stored.
    pub(crate) installer_options: Vec<String>,
    /// Whether `bunx --bun` asks for Bun in place of Node.js.
    pub(crate) runs_on_bun: bool,
    /// Where the server's own arguments begin, among those of the command.
    pub(crate) first_argument: usize,
}

/// Why a command line cannot be locked. It completes the sentence "It cannot be locked, because …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unlockable(pub String);

impl Unlockable {
    pub fn because(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }

    pub fn diagnosis(&self, server: &str) -> Diagnosis {
        Diagnosis::new(Code::NotLockable, format!("`{server}` cannot be locked, because {}", self.0))
            .hint("it runs as before")
    }
}

impl Recipe {
    pub fn wants_the_same_as(&self, other: &Self) -> bool {
        self.wanted == other.wanted
    }

    /// The version that the command line names, if it names exactly one.
    pub fn pinned_version(&self) -> Option<&str> {
        match &self.versions {
            Versions::Exactly(version) => Some(version),
            _ => None,
        }
    }

    /// Whether older releases can be chosen by their date. A registry of images does not say when a tag moved.
    pub fn can_go_back(&self) -> bool {
        self.wanted.ecosystem != Ecosystem::Docker
    }

    pub fn server_arguments<'a>(&self, args: &'a [String]) -> &'a [String] {
        &args[self.first_argument..]
    }
}

/// Whether a text can only be a version or a tag. Anything else could be taken for an option or another package.
pub(crate) fn is_plain_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._+-!".contains(c))
}
