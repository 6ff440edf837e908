//! Whether git tracks a file. A linked entry has this computer's paths, which would fail for whoever clones it.

use std::path::Path;
use std::process::{Command, Stdio};

/// For a symbolic link, this asks about the file behind the link, since that is the file that would be written.
pub(crate) fn is_tracked_by_git(file: &Path) -> bool {
    let Ok(file) = dunce::canonicalize(file) else { return false };
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
    // On macOS, merely running `git` may open a dialog that offers to install it.
    if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
        return false;
    }
    let mut git = Command::new("git");
    // A repository can name a program as its file system monitor, which `ls-files` would run.
    git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(name);
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    git.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // The hub has no console, so Windows would open a window for git's.
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut git, CREATE_NO_WINDOW);
    }
    // Status 1 means that git does not know the file. If git cannot tell, leaving the file alone is safer.
    !git.status().is_ok_and(|status| status.code() == Some(1))
}
