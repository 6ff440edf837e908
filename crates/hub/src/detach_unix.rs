//! Separates the background hub from the program that starts it, on Linux and macOS.

use std::io::{self, BufRead, BufReader};
use std::os::fd::RawFd;
use std::path::Path;
use std::process::{Command, Stdio};

use patchbay_process::{Variables, patchbay_program};

/// Runs `patchbay serve --detach`, and gives the line in which the hub reports on its start.
pub(crate) fn run_detach(home: &Path, variables: Variables) -> io::Result<String> {
    let mut command = Command::new(patchbay_program());
    command.args(["serve", "--detach"]).current_dir(home).env_clear().envs(variables).env("PATCHBAY_HOME", home);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let stdout = child.stdout.take();
    let _ = child.wait();
    let mut report = String::new();
    if let Some(stdout) = stdout {
        let _ = BufReader::new(stdout).read_line(&mut report);
    }
    Ok(report)
}

/// The hub reports on the stdout that it inherits.
pub(crate) fn spawn_hub(hub: &mut Command) -> io::Result<()> {
    hub.spawn()?;
    Ok(())
}

/// Leaves the starter's session, and closes what the starter left open: a client that waits for the end of a pipe
/// would otherwise wait for the hub.
pub(crate) fn leave_starter() {
    let _ = rustix::process::setsid();
    let listing = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = listing.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // The listing's own descriptor is among them, and closed by now.
    for inherited in open.into_iter().filter(|fd| *fd > 2 && std::fs::metadata(format!("/dev/fd/{fd}")).is_ok()) {
        // SAFETY: this process has opened nothing yet, so no value owns the descriptor.
        #[expect(unsafe_code)]
        unsafe {
            rustix::io::close(inherited);
        }
    }
}
