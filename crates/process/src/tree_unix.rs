//! Tracks and signals all the processes of one server on Unix. The server gets a Unix session of its own (`setsid`). On
//! Linux, a process that leaves that session is still found by its parent or by a variable that marks it.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::process_list::{LivingProcess, living_processes};
use crate::variables::OWNER_VARIABLE;
use crate::watchdog;

pub(super) struct Tree {
    leader: Pid,
    /// The value of [`OWNER_VARIABLE`] in this tree's processes.
    mark: String,
    members: Vec<Pid>,
    killed: bool,
}

impl Tree {
    pub(super) fn spawn(command: &mut CommandWrap) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        static SPAWNED: AtomicU64 = AtomicU64::new(0);
        let mark = format!("{}-{}", watchdog::start()?, SPAWNED.fetch_add(1, Ordering::Relaxed));
        command.command_mut().env(OWNER_VARIABLE, &mark);
        // A new session has no terminal, so a prompt for a password fails at once and Ctrl-C reaches only Patchbay.
        let child = command.wrap(ProcessSession).spawn()?;
        let leader = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())).expect("a new child has an id");
        watchdog::guard(leader);
        Ok((child, Self { leader, mark, members: Vec::new(), killed: false }))
    }

    /// Finds the processes that are in the tree now, and returns whether there are any.
    pub(super) async fn refresh_members(&mut self) -> bool {
        if !cfg!(target_os = "linux") {
            return rustix::process::test_kill_process_group(self.leader).is_ok();
        }
        self.members = self.members_among(&living_processes().await);
        !self.members.is_empty()
    }

    /// The processes that are in the session, carry the mark or were members before, and all their descendants.
    fn members_among(&self, living: &[LivingProcess]) -> Vec<Pid> {
        let (inside, outside): (Vec<&LivingProcess>, Vec<&LivingProcess>) = living.iter().partition(|process| {
            process.session == Some(self.leader)
                || self.members.contains(&process.pid)
                || process.mark.as_deref() == Some(self.mark.as_bytes())
        });
        let mut members: Vec<Pid> = inside.into_iter().map(|process| process.pid).collect();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            members.extend(outside.iter().filter(|process| process.parent == Some(member)).map(|process| process.pid));
            next += 1;
        }
        members
    }

    pub(super) async fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub(super) fn kill(&mut self) {
        if !self.killed {
            self.killed = true;
            self.signal(Signal::KILL);
            watchdog::release(self.leader);
        }
    }

    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.leader, signal);
        for &member in &self.members {
            let has_left_group = rustix::process::getpgid(Some(member)) != Ok(self.leader);
            if has_left_group {
                let _ = kill_process(member, signal);
            }
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}
