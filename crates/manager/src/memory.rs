//! How much memory a server takes.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::blocking;
use crate::server::Server;

impl Server {
    /// The resident bytes of every copy's process and its descendants. `None` if it has no process.
    pub async fn memory(&self) -> Option<u64> {
        let pids = self.instances().into_iter().filter_map(|instance| instance.view.lock().pid);
        let mut tree: Vec<Pid> = pids.map(Pid::from_u32).collect();
        if tree.is_empty() {
            return None;
        }
        blocking(move || {
            let mut system = System::new().ok()?;
            let wanted = ProcessRefreshKind::nothing().with_memory().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
            let mut next = 0;
            while let Some(&member) = tree.get(next) {
                let children = system.processes().values().filter(|process| process.parent() == Some(member));
                let new: Vec<Pid> = children.map(|child| child.pid()).filter(|pid| !tree.contains(pid)).collect();
                tree.extend(new);
                next += 1;
            }
            Some(tree.iter().filter_map(|&pid| system.process(pid)).map(|process| process.memory()).sum())
        })
        .await
    }
}
