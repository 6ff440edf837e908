//! Puts the `patchbay` command on the user's PATH, with no need for an administrator.

#[cfg(any(windows, test))]
mod folder_list;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::{Path, PathBuf};

use patchbay_clients::{Machine, is_in_temporary_folder};
use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use self::system::mend_link;
#[cfg(windows)]
pub use self::system::{add_folder_to_path, remove_folder_from_path};

/// What `patchbay` means in a new terminal.
#[derive(Serialize, Deserialize, TS)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum PathStatus {
    OnPath,
    Missing,
    /// The PATH leads to another copy of the program.
    OtherCopy {
        program: PathBuf,
    },
}

pub(crate) fn status(program: &Path, machine: &Machine) -> PathStatus {
    // Windows calls the variable `Path`.
    let path = machine.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value.as_str());
    let name = program.file_name().unwrap_or_default();
    let mut candidates = std::env::split_paths(path.unwrap_or_default()).map(|folder| folder.join(name));
    match candidates.find(|candidate| candidate.is_absolute() && candidate.is_file()) {
        Some(found) if found.canonicalize().ok() == program.canonicalize().ok() => PathStatus::OnPath,
        Some(found) => PathStatus::OtherCopy { program: found },
        // The variables of this process are from before the change.
        None if system::was_added(program, machine) => PathStatus::OnPath,
        None => PathStatus::Missing,
    }
}

/// Gives a sentence or two about what was changed.
pub(crate) fn add(program: &Path, machine: &Machine) -> Result<String, Diagnosis> {
    if !program.is_absolute() {
        let message = "the `patchbay` program is not beside the app";
        return Err(Diagnosis::new(Code::NotFound, message).hint("install Patchbay again"));
    }
    if is_in_temporary_folder(program) {
        let hint = "move Patchbay to your Applications folder, open it there, and try again";
        return Err(Diagnosis::new(Code::Usage, "Patchbay is running from a temporary folder").hint(hint));
    }
    system::add(program, machine)
}
