//! Finds Patchbay's own command line, to start it again.

use std::path::PathBuf;

/// The `patchbay` program: this one, or the one beside the desktop app.
pub fn patchbay_program() -> PathBuf {
    let name = format!("patchbay{}", std::env::consts::EXE_SUFFIX);
    let own = std::env::current_exe().unwrap_or_default();
    let is_desktop = own.file_stem().is_some_and(|stem| stem.to_string_lossy().contains("desktop"));
    if !is_desktop && own.is_file() {
        return own;
    }
    // After an upgrade Linux calls the running file "patchbay (deleted)", and the new file stands beside it.
    let beside = own.with_file_name(&name);
    if beside.is_file() { beside } else { name.into() }
}
