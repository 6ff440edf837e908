//! Clears away the installs that are no longer needed. No data of a server is ever deleted.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;

use crate::data::{MANIFEST_FILE, Manifest};
use crate::recipe::Ecosystem;

/// Marks an install that has been current. Any other has only been tried, on a copy of the data.
pub(crate) const WAS_USED_FILE: &str = "was-used";
/// The tools that the user had accepted when an install was last current. The manager writes it.
pub const ACCEPTED_TOOLS_FILE: &str = "accepted-tools.json";

/// The numbered folders among a server's installs.
pub(crate) fn numbered_folders(installs: &Path) -> Vec<(u32, PathBuf)> {
    let Ok(entries) = std::fs::read_dir(installs) else { return Vec::new() };
    entries.flatten().filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path()))).collect()
}

/// What cannot be cleared now is tried again by the next job.
pub(crate) fn clear_installs(installs: &Path, kept: &[u32]) {
    for (number, folder) in numbered_folders(installs) {
        if kept.contains(&number) {
            continue;
        }
        if !folder.join(WAS_USED_FILE).exists() {
            let _ = std::fs::remove_dir_all(&folder);
        } else if let Err(cause) = remove_all_but_data(&folder) {
            tracing::warn!("an old install stays: {}", cause.message);
        }
    }
}

fn remove_all_but_data(folder: &Path) -> Result<(), Diagnosis> {
    let manifest = Manifest::read(folder)?;
    if let Some(place) = &manifest.place {
        manifest.remove_installed_files(&place.within(folder))?;
    }
    let lock_files = [Ecosystem::Npm, Ecosystem::Python, Ecosystem::Docker].map(Ecosystem::lock_files).concat();
    for name in lock_files.into_iter().chain([MANIFEST_FILE, ACCEPTED_TOOLS_FILE]) {
        let _ = std::fs::remove_file(folder.join(name));
    }
    let is_only_mark_left = std::fs::read_dir(folder).is_ok_and(|files| files.count() == 1);
    if is_only_mark_left {
        let _ = std::fs::remove_dir_all(folder);
    }
    Ok(())
}
