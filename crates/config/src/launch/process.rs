//! From a local entry, with its variables expanded, to the process to start.

use std::collections::HashMap;

use super::endpoint::Process;
use crate::{BaseEnvironment, StdioTransportConfig};

/// All that a server inherits under `environment: "minimal"`, besides the `LC_` variables of its locale.
const MINIMAL_VARIABLES: &[&str] = &[
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    // The rest are those of Windows.
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

pub(super) fn build_process(
    stdio: &StdioTransportConfig,
    base: BaseEnvironment,
    environment: &HashMap<String, String>,
) -> Result<Process, String> {
    if stdio.command.trim().is_empty() {
        return Err("the command (`command`) is empty".into());
    }
    if stdio.args.iter().chain([&stdio.command]).chain(stdio.env.values()).any(|text| text.contains('\0')) {
        return Err("its command, arguments or environment have a NUL character in them".into());
    }
    let mut inherited = environment.clone();
    if base == BaseEnvironment::Minimal {
        inherited.retain(|name, _| name.starts_with("LC_") || MINIMAL_VARIABLES.contains(&name.as_str()));
    }
    let mut env = stdio.env.clone();
    for unset in &stdio.unset_env {
        inherited.retain(|name, _| !is_same_variable(name, unset));
        env.retain(|name, _| !is_same_variable(name, unset));
    }
    Ok(Process {
        command: stdio.command.clone(),
        args: stdio.args.clone(),
        cwd: stdio.cwd.clone().unwrap_or_default().into(),
        inherited,
        env: env.into_iter().collect(),
    })
}

fn is_same_variable(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}
