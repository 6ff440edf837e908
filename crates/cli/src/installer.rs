//! What the Windows installer has `patchbay` do for it: see `src-tauri/installer-hooks.nsh`.

use patchbay_diagnosis::Diagnosis;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Installer {
    /// Add this program's folder to the user's PATH
    AddToPath,
    /// Take this program's folder off the user's PATH
    RemoveFromPath,
}

impl Installer {
    pub fn run(self) -> Outcome {
        let program = std::env::current_exe().map_err(|error| Diagnosis::io("find this program", &error))?;
        match self {
            Self::AddToPath => patchbay_hub::add_folder_to_path(&program)?,
            Self::RemoveFromPath => patchbay_hub::remove_folder_from_path(&program)?,
        }
        Ok(())
    }
}
