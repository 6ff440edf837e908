//! Environment variables: Patchbay's own, and what their names mean.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

/// The variable that marks a server's processes, so that those which leave its process group are still found.
pub const OWNER_VARIABLE: &str = "PATCHBAY_OWNER";

/// The variables that say where the user's folders are on Windows, as `HOME` does elsewhere.
pub(super) const WINDOWS_USER_FOLDERS: &[&str] = &["APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "USERPROFILE"];

/// An environment: values by name.
pub type Variables = HashMap<String, String>;

/// This process's variables, without any that are not Unicode.
pub fn own_variables() -> Arc<Variables> {
    static OWN: LazyLock<Arc<Variables>> = LazyLock::new(|| {
        let mut variables = Variables::new();
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Ok(value)) = (name.to_str(), value.into_string()) {
                variables.insert(canonical_name(name), value);
            }
        }
        Arc::new(variables)
    });
    OWN.clone()
}

/// Whether a terminal gets this variable from the desktop session or the network's set-up, and not from the shell.
pub fn is_desktop_session_variable(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "DBUS_SESSION_BUS_ADDRESS",
        "DISPLAY",
        "HOME",
        "LANG",
        "LOGNAME",
        "NODE_EXTRA_CA_CERTS",
        "PATH",
        "REQUESTS_CA_BUNDLE",
        "SHELL",
        "SSH_AUTH_SOCK",
        "TMPDIR",
        "TZ",
        "USER",
        "WAYLAND_DISPLAY",
        "XAUTHORITY",
        "ZDOTDIR",
    ];
    const PREFIXES: &[&str] = &["LC_", "SSL_CERT_", "WSL", "XDG_"];
    NAMES.contains(&name)
        || (cfg!(windows) && WINDOWS_USER_FOLDERS.contains(&name))
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.to_uppercase().ends_with("_PROXY")
}

/// Windows ignores the case of a variable's name, and spells `PATH` in several ways.
pub(super) fn canonical_name(name: &str) -> String {
    if cfg!(windows) { name.to_uppercase() } else { name.to_owned() }
}

/// One search path of several, with each folder once.
pub(super) fn join_paths(paths: &[Option<&String>]) -> String {
    let mut folders = Vec::new();
    for folder in paths.iter().flatten().flat_map(std::env::split_paths) {
        if !folders.contains(&folder) && !folder.as_os_str().is_empty() {
            folders.push(folder);
        }
    }
    std::env::join_paths(folders).unwrap_or_default().to_string_lossy().into_owned()
}
