//! Starting the app at login. Tauri's plugin for this writes the program's path unquoted, so that a space breaks it.

use auto_launch::{AutoLaunch, AutoLaunchBuilder, WindowsEnableMode};
use patchbay_diagnosis::{Code, Diagnosis};

use crate::HIDDEN;

/// The Windows uninstaller removes the entry of this name, which is `productName` in tauri.conf.json.
const ENTRY_NAME: &str = "Patchbay";

pub fn is_enabled() -> bool {
    entry().and_then(|entry| entry.is_enabled()).unwrap_or(false)
}

pub fn set_enabled(enabled: bool) -> Result<(), Diagnosis> {
    let changed = entry().and_then(|entry| if enabled { entry.enable() } else { entry.disable() });
    changed.map_err(|error| Diagnosis::new(Code::Io, format!("could not change what starts at login: {error}")))
}

fn entry() -> auto_launch::Result<AutoLaunch> {
    let program = std::env::current_exe()?;
    AutoLaunchBuilder::new()
        .set_app_name(ENTRY_NAME)
        .set_app_path(&quoted(&program.to_string_lossy()))
        .set_args(&[HIDDEN])
        // The default is to start the app for every user, if this one is an administrator.
        .set_windows_enable_mode(WindowsEnableMode::CurrentUser)
        .build()
}

#[cfg(windows)]
fn quoted(program: &str) -> String {
    format!("\"{program}\"")
}

/// A launch agent has the path as an argument of its own.
#[cfg(target_os = "macos")]
fn quoted(program: &str) -> String {
    program.to_owned()
}

/// The Desktop Entry Specification unescapes `Exec` twice: as a string, and then as a command.
#[cfg(target_os = "linux")]
fn quoted(program: &str) -> String {
    let mut in_command = program.to_owned();
    for special in ['\\', '"', '`', '$'] {
        in_command = in_command.replace(special, &format!("\\{special}"));
    }
    format!("\"{}\"", in_command.replace('\\', r"\\").replace('%', "%%"))
}
