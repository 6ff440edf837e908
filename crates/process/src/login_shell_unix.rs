//! Asks the user's login shell for its variables.

use std::process::Stdio;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use nix::unistd::{Uid, User};
use parking_lot::Mutex;
use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
use tokio::io::AsyncReadExt;
use tokio::sync::SetOnce;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout, timeout_at};

use crate::variables::{Variables, is_desktop_session_variable, own_variables};

/// How long a caller waits for the shell.
const CALLER_TIMEOUT: Duration = Duration::from_secs(5);
/// A shell that is always slow may go on for this long, so that later callers get its answer.
const SHELL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// Sets the variables apart from whatever the shell's start-up files print.
const FENCE: &str = "__PATCHBAY_ENVIRONMENT__";
/// What the shell starts with. Patchbay's own `PATH` may lead to the virtual environment of whoever started it.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

static CURRENT: LazyLock<Mutex<Arc<Reading>>> = LazyLock::new(Mutex::default);

/// One reading of the user's profile, which may take several attempts.
#[derive(Default)]
struct Reading {
    answer: SetOnce<Arc<Variables>>,
    latest_attempt: Mutex<Option<Attempt>>,
    /// The answer of the reading before, which stands in while the shell gives no new one.
    earlier_answer: Option<Arc<Variables>>,
}

struct Attempt {
    deadline: Instant,
    failed: Arc<SetOnce<()>>,
    task: JoinHandle<()>,
}

/// The login shell's variables. Only success is cached: after a failure, the next caller asks again.
pub(super) async fn variables() -> Option<Arc<Variables>> {
    let reading = CURRENT.lock().clone();
    if let Some(known) = reading.answer.get() {
        return Some(known.clone());
    }
    let (deadline, failed) = join_or_begin_attempt(&reading);
    tokio::select! {
        biased;
        Ok(variables) = timeout_at(deadline, reading.answer.wait()) => Some(variables.clone()),
        // This ends at a failure, and also at the deadline.
        _ = timeout_at(deadline, failed.wait()) => {
            tracing::warn!("the login shell did not give its variables; its last ones or Patchbay's own are used");
            reading.earlier_answer.clone()
        }
    }
}

/// Has the login shell asked again when its variables are next needed, since the user may have edited its profile.
pub fn outdate_login_variables() {
    let mut current = CURRENT.lock();
    // A reading that is under way goes on, so that servers which start together share one shell.
    if let Some(answer) = current.answer.get().cloned() {
        *current = Arc::new(Reading { earlier_answer: Some(answer), ..Reading::default() });
    }
}

fn join_or_begin_attempt(reading: &Arc<Reading>) -> (Instant, Arc<SetOnce<()>>) {
    let mut latest = reading.latest_attempt.lock();
    if let Some(attempt) = latest.as_ref()
        && attempt.deadline > Instant::now()
        && !attempt.task.is_finished()
    {
        return (attempt.deadline, attempt.failed.clone());
    }
    let deadline = Instant::now() + CALLER_TIMEOUT;
    let failed = Arc::new(SetOnce::new());
    let task = tokio::spawn(ask_and_report(reading.clone(), failed.clone()));
    *latest = Some(Attempt { deadline, failed: failed.clone(), task });
    (deadline, failed)
}

async fn ask_and_report(reading: Arc<Reading>, failed: Arc<SetOnce<()>>) {
    match timeout(SHELL_TIMEOUT, ask()).await {
        Ok(Some(variables)) => {
            let _ = reading.answer.set(Arc::new(variables));
        }
        Ok(None) | Err(_) => {
            let _ = failed.set(());
        }
    }
}

async fn ask() -> Option<Variables> {
    let own = own_variables();
    let mut command = CommandWrap::with_new(shell(&own), |command| {
        // Interactive too, since version managers such as nvm add to PATH only there.
        command.args(["-i", "-l", "-c", &format!("printf {FENCE}; /usr/bin/env -0; printf {FENCE}")]);
        command
            .env_clear()
            .envs(own.iter().filter(|(name, _)| is_desktop_session_variable(name)))
            .env("PATH", SYSTEM_PATH);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    });
    let mut shell = command.wrap(ProcessSession).wrap(KillOnDrop).spawn().ok()?;
    let mut stdout = shell.stdout().take()?.take(MAX_OUTPUT_BYTES);
    let mut output = Vec::new();
    // This does not read to the end of the pipe, which something that the shell started may hold open.
    loop {
        if let [_, listing, _, ..] = String::from_utf8_lossy(&output).split(FENCE).collect::<Vec<_>>()[..] {
            return Some(parse(listing));
        }
        if stdout.read_buf(&mut output).await.ok()? == 0 {
            return None;
        }
    }
}

fn parse(listing: &str) -> Variables {
    let mut variables = Variables::new();
    for (name, value) in listing.split('\0').filter_map(|entry| entry.split_once('=')) {
        if !matches!(name, "_" | "PWD" | "OLDPWD" | "SHLVL") {
            variables.insert(name.to_owned(), value.to_owned());
        }
    }
    variables
}

fn shell(own: &Variables) -> String {
    let usual = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/sh" };
    own.get("SHELL").cloned().or_else(shell_of_account).unwrap_or_else(|| usual.to_owned())
}

fn shell_of_account() -> Option<String> {
    let account = User::from_uid(Uid::current()).ok().flatten()?;
    account.shell.into_os_string().into_string().ok().filter(|shell| !shell.is_empty())
}
