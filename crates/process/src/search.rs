//! Looks for a command's file in the folders of a search path.

use std::path::{Path, PathBuf};

/// The endings of what Windows can start, in the order in which `cmd` tries them.
///
/// `PATHEXT` is not asked. Many clients do not pass it on, and it also lists `.js` and `.vbs`, which only a shell opens.
const WINDOWS_ENDINGS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// Whether the command names a file by its path, so that no search path applies.
pub(super) fn is_path(command: &str) -> bool {
    Path::new(command).components().count() > 1
}

/// The program that `command` names. A relative path, in `command` or in `search_path`, starts at `cwd`.
pub(super) fn search(command: &str, search_path: Option<&String>, cwd: &Path) -> Option<PathBuf> {
    if !cfg!(windows) {
        return which::which_in(command, search_path, cwd).ok();
    }
    let has_ending = WINDOWS_ENDINGS.iter().any(|ending| command.to_lowercase().ends_with(ending));
    let endings: &[&str] = if has_ending { &[""] } else { &WINDOWS_ENDINGS };
    let mut folders = Vec::new();
    if is_path(command) {
        folders.push(PathBuf::new());
    } else {
        folders.extend(std::env::split_paths(search_path?).filter(|folder| !folder.as_os_str().is_empty()));
    }
    for folder in folders {
        for ending in endings {
            let file = cwd.join(&folder).join(format!("{command}{ending}"));
            // The Microsoft Store's `python.exe` is a kind of link that cannot be followed, only started.
            if file.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                return std::path::absolute(file).ok();
            }
        }
    }
    None
}
