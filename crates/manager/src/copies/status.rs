//! A server's copies as the user is shown them: whom each one serves, and how much memory it takes.

use std::collections::BTreeSet;
use std::sync::Arc;

use patchbay_storage::blocking;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::copy::ServerCopy;
use crate::origin::Origin;
use crate::status::{CopyStatus, State};

/// Idle copies are left out.
pub(crate) async fn status_of_copies(copies: Vec<Arc<ServerCopy>>) -> Vec<CopyStatus> {
    let mut statuses: Vec<CopyStatus> = copies.iter().map(|copy| status_of(copy)).collect();
    statuses.retain(|status| status.state != State::Idle);
    if statuses.iter().all(|status| status.pid.is_none()) {
        return statuses;
    }
    blocking(move || with_memory(statuses)).await
}

fn status_of(copy: &ServerCopy) -> CopyStatus {
    let current = copy.state.lock().clone();
    let mut clients = BTreeSet::new();
    let mut connections = BTreeSet::new();
    for client in copy.clients() {
        if let Origin::Client(name) = &client.origin {
            clients.insert(name.to_string());
            connections.insert(client.id);
        }
    }
    let key = &copy.context.key;
    CopyStatus {
        id: copy.id,
        state: current.state,
        pid: current.pid,
        memory: None,
        folder: key.workspace.as_ref().or(key.folder.as_ref()).map(|folder| folder.display().to_string()),
        clients,
        connections: connections.len(),
        problem: current.problem,
    }
}

fn with_memory(mut copies: Vec<CopyStatus>) -> Vec<CopyStatus> {
    let Ok(mut system) = System::new() else { return copies };
    let wanted = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    for copy in &mut copies {
        copy.memory = copy.pid.map(|pid| memory_of_tree(&system, Pid::from_u32(pid)));
    }
    copies
}

/// The resident bytes of a process and all its descendants.
fn memory_of_tree(system: &System, root: Pid) -> u64 {
    let mut tree = vec![root];
    let mut next = 0;
    while let Some(&member) = tree.get(next) {
        for process in system.processes().values() {
            if process.parent() == Some(member) && !tree.contains(&process.pid()) {
                tree.push(process.pid());
            }
        }
        next += 1;
    }
    tree.iter().filter_map(|&pid| system.process(pid)).map(|process| process.memory()).sum()
}
