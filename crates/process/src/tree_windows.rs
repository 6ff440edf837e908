//! A process tree on Windows: a job object, which the system ends when Patchbay's handle to it closes.

use std::any::Any;
use std::io;
use std::os::windows::io::AsHandle;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{
    ChildWrapper, CommandWrap, CreationFlags, JobObject, JobObjectChild, JobObjectHandle, KillOnDrop,
};
use tokio::process::Command;
use tokio::time::timeout;
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, DETACHED_PROCESS};

use crate::own_program::patchbay_program;
use crate::win32;

/// Starting a program can take seconds while a virus scanner reads it, and that must not use up the server's time.
const TIMEOUT_TO_PRESS_CTRL_C: Duration = Duration::from_secs(10);

pub(super) struct Tree {
    job: JobObjectHandle,
    members: Vec<u32>,
}

impl Tree {
    pub(super) fn spawn(command: &mut CommandWrap) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        // The server gets a hidden console of its own, so a Ctrl-C there reaches neither Patchbay nor another server.
        let child = command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let in_job = (&*child as &dyn Any).downcast_ref::<JobObjectChild>().expect("the job is the last wrapper");
        let job = in_job.job_handle().clone();
        Ok((child, Self { job, members: Vec::new() }))
    }

    /// Finds the processes that are in the tree now, and returns whether there are any.
    pub(super) async fn refresh_members(&mut self) -> bool {
        self.members = win32::processes_in_job(self.job.as_handle());
        !self.members.is_empty()
    }

    /// Windows has no SIGTERM, and Ctrl-C is what servers there handle. Only a process that is attached to their console
    /// can press it, and a process has one console at most, so another `patchbay` does that.
    pub(super) async fn ask_to_end(&self) {
        let mut command = Command::new(patchbay_program());
        command.arg("press-ctrl-c").args(self.members.iter().map(|pid| format!("--pid={pid}")));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).creation_flags(DETACHED_PROCESS);
        if let Ok(Err(error)) = timeout(TIMEOUT_TO_PRESS_CTRL_C, command.kill_on_drop(true).status()).await {
            tracing::warn!("could not ask a server to end: {error}");
        }
    }

    pub(super) fn kill(&mut self) {
        let _ = self.job.terminate(1);
    }
}
