//! Starting a server's process, and stopping it with all that it has started.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use patchbay_config::Process;
use patchbay_diagnosis::Diagnosis;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{sleep, timeout};

use crate::command;
use crate::exit::Exit;
use crate::tree::Tree;

// How long each step of a stop may take. Together they keep the usual stop within 5 s.
const TIMEOUT_AFTER_CLOSING_STDIN: Duration = Duration::from_millis(1500);
const TIMEOUT_AFTER_SIGTERM: Duration = Duration::from_millis(1500);
const TIMEOUT_AFTER_KILLING: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Child {
    child: Box<dyn ChildWrapper>,
    pid: u32,
    tree: Tree,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Child {
    pub async fn spawn(server: &str, process: &Process) -> Result<(Self, Pipes), Diagnosis> {
        let found = command::find(server, process).await?;
        let mut command = CommandWrap::with_new(&found.program, |command| {
            command.args(&process.args).current_dir(&process.cwd).env_clear();
            // On Windows a name keeps the spelling with which it is first set, which is to be that of the entry.
            command.envs(process.env.iter().cloned()).envs(&found.variables);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        let (mut child, tree) =
            Tree::spawn(&mut command).map_err(|error| command::explain_spawn(server, &found, &process.args, &error))?;
        let pid = child.id().expect("nothing has waited for it yet");
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            unreachable!("all three are piped")
        };
        Ok((Self { child, pid, tree }, Pipes { stdin, stdout, stderr }))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the process itself, whatever its children do.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        self.child.inner_mut().wait().await.ok()
    }

    async fn wait_for_whole_tree(&mut self) {
        self.wait().await;
        while self.tree.refresh_members().await {
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Closes stdin, then asks the whole tree to end, and then kills it.
    ///
    /// `exit_timeout` replaces the usual wait after closing stdin, for a caller that judges how the process ends.
    pub async fn stop(mut self, exit_timeout: Option<Duration>, close_stdin: impl FnOnce()) -> Exit {
        // Once a parent has ended, its children can no longer be found through it.
        self.tree.refresh_members().await;
        close_stdin();
        let by_itself = timeout(exit_timeout.unwrap_or(TIMEOUT_AFTER_CLOSING_STDIN), self.wait()).await.is_ok();
        if by_itself && exit_timeout.is_some() {
            // Children get time to end after their parent, so that they are not reported as left behind.
            let _ = timeout(TIMEOUT_AFTER_CLOSING_STDIN, self.wait_for_whole_tree()).await;
        }
        let had_survivors = self.tree.refresh_members().await;
        if had_survivors || !by_itself {
            self.tree.ask_to_end().await;
            let _ = timeout(TIMEOUT_AFTER_SIGTERM, self.wait_for_whole_tree()).await;
        }
        self.tree.kill();
        let _ = self.child.start_kill();
        let status = timeout(TIMEOUT_AFTER_KILLING, self.wait()).await.ok().flatten();
        Exit { status, by_itself, left_children: by_itself && had_survivors }
    }
}
