//! Separates the background hub from the program that starts it, on Windows.
//!
//! The hub must hold none of its starter's pipes, so it inherits no handle, and its report comes back in a file. It must
//! also be outside its starter's job, which some clients close when they exit, and so kill all that is in it.

use std::io::{self, BufRead, BufReader};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use patchbay_process::win32::{self, Jobs};
use patchbay_process::{Variables, patchbay_program};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

use crate::hub_environment::MAX_ANCESTORS;

/// Tells `patchbay serve --detach` which file the hub's report goes to.
const REPORT_VARIABLE: &str = "PATCHBAY_START_REPORT";

/// Runs `patchbay serve --detach`, and gives the line in which the hub reports on its start.
pub(crate) fn run_detach(home: &Path, mut variables: Variables) -> io::Result<String> {
    let report = tempfile::Builder::new().prefix(".start-").tempfile_in(home)?.into_temp_path();
    variables.insert(REPORT_VARIABLE.to_owned(), report.to_string_lossy().into_owned());
    variables.insert("PATCHBAY_HOME".to_owned(), home.to_string_lossy().into_owned());
    let run = |jobs| win32::run_detached(&patchbay_program(), "serve --detach", home, &variables, jobs);
    if !ways_out_of_job().into_iter().any(|jobs| run(jobs).is_ok()) {
        run(Jobs::Inherited)?;
    }
    std::fs::read_to_string(&report)
}

/// The ways to start a process outside this one's job, with the surest first.
///
/// A job may forbid breaking away. But a new process joins the jobs of its parent, and another process of the same user
/// can be named as that: the desktop's shell, or where there is none, an ancestor that is in no job.
fn ways_out_of_job() -> Vec<Jobs> {
    if !win32::is_in_job(std::process::id()).unwrap_or(true) {
        return Vec::new();
    }
    let mut ways: Vec<Jobs> = possible_parents().unwrap_or_default().into_iter().map(Jobs::OfProcess).collect();
    ways.push(Jobs::BreakAway);
    ways
}

fn possible_parents() -> Option<Vec<u32>> {
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let own = system.process(Pid::from_u32(std::process::id()))?;
    let own_user = own.user_id()?;

    let mut parents: Vec<&Process> =
        system.processes().values().filter(|process| process.name().eq_ignore_ascii_case("explorer.exe")).collect();
    let ancestors = std::iter::successors(Some(own), |process| system.process(process.parent()?));
    for ancestor in ancestors.take(MAX_ANCESTORS) {
        if !win32::is_in_job(ancestor.pid().as_u32()).unwrap_or(true) {
            parents.push(ancestor);
        }
    }
    // A process runs as its parent's user, and in its parent's session.
    parents.retain(|parent| parent.user_id() == Some(own_user) && parent.session_id() == own.session_id());
    Some(parents.iter().map(|parent| parent.pid().as_u32()).collect())
}

/// Waits for the hub's report, and copies it to the starter's file.
pub(crate) fn spawn_hub(hub: &mut Command) -> io::Result<()> {
    let file =
        std::env::var_os(REPORT_VARIABLE).ok_or_else(|| io::Error::other("`--detach` is for Patchbay itself"))?;
    hub.env_remove(REPORT_VARIABLE).creation_flags(DETACHED_PROCESS);
    hub.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut report = String::new();
    if let Some(stdout) = hub.spawn()?.stdout {
        BufReader::new(stdout).read_line(&mut report)?;
    }
    std::fs::write(file, report)
}

/// Servers are asked to end with Ctrl-C, so they must not ignore it because the hub's starter did.
pub(crate) fn leave_starter() {
    win32::stop_ignoring_ctrl_c();
}
