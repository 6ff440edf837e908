//! A path to the `patchbay` program that will still be there when a client starts it, and having entries follow
//! the program when it has moved.

use std::path::{Path, PathBuf};

use patchbay_config::{ClientKind, Entry};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::Home;

use super::connect_entry::ConnectCommand;
use super::{Linker, Plan};
use crate::Machine;

/// An AppImage is mounted anew at each start, macOS runs a downloaded app from a folder that it then removes, and its
/// disk image gets ejected.
const TEMPORARY_FOLDER_MARKS: &[&str] =
    &["/.mount_", "/AppTranslocation/", "/appimage_extracted_", "/Volumes/Patchbay/"];

/// Whether `program` is in a folder that goes away when it has ended.
pub fn is_in_temporary_folder(program: &Path) -> bool {
    TEMPORARY_FOLDER_MARKS.iter().any(|mark| program.to_string_lossy().contains(mark))
}

/// The program as clients are to name it.
#[derive(Clone)]
pub(super) struct Program {
    pub path: PathBuf,
    /// The running program, if that is in a temporary folder and must be copied to `path`.
    copy_from: Option<PathBuf>,
    /// Where such a copy is kept.
    copy_in_home: PathBuf,
}

impl Program {
    /// Prefers a link on `PATH`: package managers keep that, while the versioned file behind it goes with an upgrade.
    pub fn locate(running: &Path, home: &Home, machine: &Machine) -> Self {
        let copy_in_home = home.join("bin").join(running.file_name().unwrap_or_default());
        if is_in_temporary_folder(running) {
            return Self { path: copy_in_home.clone(), copy_from: Some(running.to_owned()), copy_in_home };
        }
        let path = link_on_path(running, machine).unwrap_or_else(|| running.to_owned());
        Self { path, copy_from: None, copy_in_home }
    }

    /// Whether a linked `entry` runs a program that is gone, or the copy in the home while there is an installed one.
    /// No upgrade would reach that copy.
    pub fn replaces_that_of(&self, entry: &Entry) -> bool {
        let Some(stdio) = entry.server.as_ref().ok().and_then(|server| server.transport.stdio()) else { return false };
        let named = Path::new(&stdio.command);
        named.is_absolute() && named != self.path && (named == self.copy_in_home || !named.exists())
    }

    pub fn install(&self) -> Result<(), Diagnosis> {
        let Some(source) = &self.copy_from else { return Ok(()) };
        let failed = |error| Diagnosis::io(format!("copy {} to {}", source.display(), self.path.display()), &error);
        let bytes = std::fs::read(source).map_err(failed)?;
        if !std::fs::read(&self.path).is_ok_and(|copied| copied == bytes) {
            patchbay_storage::write_atomically(&self.path, &bytes)?;
        }
        let permissions = source.metadata().map_err(failed)?.permissions();
        std::fs::set_permissions(&self.path, permissions).map_err(failed)
    }
}

impl Linker {
    /// Has the linked entries in `file` run this program, if theirs has moved, and changes nothing else.
    pub fn follow_program(&self, client: ClientKind, file: &Path) -> Result<(), Diagnosis> {
        let plan = self.plan_following_program(client, file)?;
        if plan.changes_file() { self.apply(&plan) } else { self.program.install() }
    }

    fn plan_following_program(&self, client: ClientKind, file: &Path) -> Result<Plan, Diagnosis> {
        let mut plan = self.plan(client, file)?;
        let program = self.program.path.to_string_lossy();
        let command = ConnectCommand { client, program: &program, home: &self.home };
        for entry in plan.file.config()?.entries {
            let is_linked = entry.connect().is_some() && self.is_for_this_home(&entry);
            if is_linked && plan.file.is_editable() && self.program.replaces_that_of(&entry) {
                let mut written = entry.written.clone();
                command.set_program(&mut written);
                plan.file.set(&entry.path, &written)?;
            }
        }
        plan.finish()
    }
}

/// The first file on `PATH` that has the name of `program` and leads to it.
fn link_on_path(program: &Path, machine: &Machine) -> Option<PathBuf> {
    let real_path = program.canonicalize().ok()?;
    for folder in std::env::split_paths(machine.env.get("PATH")?) {
        let link = folder.join(program.file_name()?);
        if folder.is_absolute() && link.canonicalize().is_ok_and(|target| target == real_path) {
            return Some(link);
        }
    }
    None
}
