//! The variables that servers start with.

use std::collections::HashMap;
use std::sync::LazyLock;

use tokio::sync::OnceCell;

type Variables = HashMap<String, String>;

/// Where a server's variables, `PATH` among them, come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    /// This process's own. A command that is not on its `PATH` is also looked for on the login shell's.
    #[default]
    Inherited,
    /// The login shell's, so that nothing depends on which program started Patchbay.
    Login,
}

static INHERITED: LazyLock<Variables> = LazyLock::new(|| {
    let text =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    text.map(|(name, value)| (canonical(&name), value)).collect()
});

/// Windows ignores the case of a variable's name, and spells `PATH` in several ways.
pub(super) fn canonical(name: &str) -> String {
    if cfg!(windows) { name.to_uppercase() } else { name.to_owned() }
}

impl Environment {
    /// The variables. The login shell is asked once, and for a few seconds at most.
    pub async fn variables(self) -> &'static Variables {
        static LOGIN: OnceCell<Option<Variables>> = OnceCell::const_new();
        match self {
            Self::Inherited => &INHERITED,
            Self::Login => LOGIN.get_or_init(login::variables).await.as_ref().unwrap_or(&INHERITED),
        }
    }
}

#[cfg(windows)]
mod login {
    /// A program on Windows gets the user's variables however it is started.
    pub(super) async fn variables() -> Option<super::Variables> {
        None
    }
}

#[cfg(unix)]
mod login {
    use std::process::Stdio;
    use std::time::Duration;

    use process_wrap::tokio::{CommandWrap, ProcessSession};
    use tokio::io::AsyncReadExt;

    use super::{INHERITED, Variables};

    const TIME_LIMIT: Duration = Duration::from_secs(5);
    /// Sets the variables apart from whatever the shell's start-up files print.
    const FENCE: &str = "__PATCHBAY_ENVIRONMENT__";

    /// What a terminal gets from the desktop session or the network's set-up, and not from the shell.
    fn is_of_the_session(name: &str) -> bool {
        const NAMES: &str = "HOME USER LOGNAME SHELL PATH LANG TZ TMPDIR ZDOTDIR DISPLAY WAYLAND_DISPLAY XAUTHORITY \
            DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE";
        NAMES.split_whitespace().any(|known| known == name)
            || ["LC_", "XDG_", "SSL_CERT_", "WSL"].iter().any(|prefix| name.starts_with(prefix))
            || name.to_uppercase().ends_with("_PROXY")
    }

    fn shell() -> String {
        let from_account = || {
            let uid = rustix::process::getuid().as_raw().to_string();
            let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
            let own = accounts.lines().find(|line| line.split(':').nth(2) == Some(&uid))?;
            own.rsplit(':').next().map(str::to_owned)
        };
        let usual = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/sh" };
        INHERITED.get("SHELL").cloned().or_else(from_account).unwrap_or_else(|| usual.to_owned())
    }

    pub(super) async fn variables() -> Option<Variables> {
        let mut command = CommandWrap::with_new(shell(), |command| {
            // Interactive too, since version managers such as nvm add to PATH only there.
            command.args(["-i", "-l", "-c", &format!("printf {FENCE}; /usr/bin/env -0; printf {FENCE}")]);
            command.env_clear().envs(INHERITED.iter().filter(|(name, _)| is_of_the_session(name)));
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        });
        let mut shell = command.wrap(ProcessSession).spawn().ok()?;
        let mut stdout = shell.stdout().take()?.take(4 << 20);
        // Not to the end of the pipe, which something that the shell started may hold open.
        let read = async {
            let mut output = Vec::new();
            loop {
                if let [_, listing, _, ..] = String::from_utf8_lossy(&output).split(FENCE).collect::<Vec<_>>()[..] {
                    return Some(listing.to_owned());
                }
                stdout.read_buf(&mut output).await.ok().filter(|&count| count > 0)?;
            }
        };
        let Ok(Some(listing)) = tokio::time::timeout(TIME_LIMIT, read).await else {
            tracing::warn!("the login shell did not give its environment; servers get Patchbay's own");
            let _ = shell.start_kill();
            return None;
        };
        let pairs = listing.split('\0').filter_map(|entry| entry.split_once('='));
        let pairs = pairs.filter(|(name, _)| !matches!(*name, "_" | "PWD" | "OLDPWD" | "SHLVL"));
        let mut variables: Variables = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let path = super::join_paths(&[variables.get("PATH"), INHERITED.get("PATH")]);
        variables.insert("PATH".to_owned(), path);
        Some(variables)
    }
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
