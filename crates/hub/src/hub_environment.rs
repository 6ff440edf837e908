//! Chooses the environment variables that a background hub starts with.
//!
//! The process that starts the hub may be a client's child: with a project's keys among its variables, or with so
//! few variables that the keychain cannot be reached. The hub serves every client, so it gets the variables of the
//! user's login session and nothing else.

use std::ffi::OsString;
use std::path::Path;

use patchbay_process::{OWNER_VARIABLE, Variables, is_desktop_session_variable, own_variables};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// How many processes up the tree are searched.
pub(crate) const MAX_ANCESTORS: usize = 32;

pub(crate) fn variables_for_hub() -> Variables {
    let mut variables = Variables::clone(&own_variables());
    if cfg!(unix) {
        add_variables_of_ancestors(&mut variables);
    }
    variables.retain(|name, _| is_desktop_session_variable(name) || name.starts_with("PATCHBAY_"));
    // Windows itself needs many more, such as `SYSTEMROOT`.
    #[cfg(windows)]
    for (name, value) in patchbay_process::user_variables() {
        variables.entry(name).or_insert(value);
    }
    // If a server started this command, the hub must not be taken for part of that server.
    variables.remove(OWNER_VARIABLE);
    variables
}

/// Adds the variables that a client kept from this process, by reading those of its ancestors. An ancestor with another
/// `HOME` is of another session, and ends the search.
fn add_variables_of_ancestors(variables: &mut Variables) {
    let Ok(mut system) = System::new() else { return };
    let Some(home) = std::env::home_dir() else { return };
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always).without_tasks();
    let mut pid = Pid::from_u32(std::process::id());
    for generation in 0..MAX_ANCESTORS {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
        let Some(process) = system.process(pid) else { return };
        let theirs = parse(process.environ());
        if generation > 0 && theirs.get("HOME").map(Path::new) != Some(&home) {
            return;
        }
        for (name, value) in theirs {
            variables.entry(name).or_insert(value);
        }
        let Some(parent) = process.parent() else { return };
        pid = parent;
    }
}

fn parse(environment: &[OsString]) -> Variables {
    let pairs = environment.iter().filter_map(|entry| entry.to_str()?.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}
