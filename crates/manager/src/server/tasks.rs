//! Keeps each MCP task (a long-running request) with the client that began it, so that no other client sees the task.

use std::sync::Arc;

use patchbay_wire::{Object, Raw};

use super::Server;
use super::task_owners::related_task;
use crate::copies::copy::ServerCopy;
use crate::origin::Origin;

fn owner_of_task(server: &Server, copy: &ServerCopy, task: &str) -> Option<Origin> {
    let owner = server.task_owners.owner(copy.id, task);
    // A remote server may keep a task from one session to the next.
    if owner.is_none() && server.is_remote() { server.task_owners.last_owner_on_any_copy(task) } else { owner }
}

/// Who began the task that a server's notification or question is about, if it is about a task.
pub(crate) fn owner_of_related_task(
    server: &Server,
    copy: &ServerCopy,
    method: &str,
    params: &Object,
) -> Option<Origin> {
    owner_of_task(server, copy, &related_task(method, params)?)
}

pub(super) fn is_task_of(server: &Server, copy: &ServerCopy, task: &str, caller: &Origin) -> bool {
    match owner_of_task(server, copy, task) {
        Some(owner) => owner == *caller,
        // A task with no known owner may be from before the hub started. A client that is linked to a remote server
        // could have fetched such a task without Patchbay too.
        None => server.runs_as_if_by_client() && server.is_remote(),
    }
}

/// The running copy on which the caller began that task. `None` also if the task is on `usual`, the copy that the
/// caller gets anyway.
pub(crate) fn other_copy_with_task(
    server: &Server,
    usual: &ServerCopy,
    task: &str,
    caller: &Origin,
) -> Option<Arc<ServerCopy>> {
    let has_task = |copy: &ServerCopy| server.task_owners.owner(copy.id, task).as_ref() == Some(caller);
    if has_task(usual) {
        return None;
    }
    server.copies.all().into_iter().find(|copy| has_task(copy) && copy.connection().is_some())
}

/// Notes a task that a result begins, and takes other clients' tasks out of a list.
pub(crate) fn track_tasks(server: &Server, copy: &ServerCopy, method: &str, result: &mut Object, caller: &Origin) {
    if !method.starts_with("tasks/") {
        server.task_owners.note_task_in(result, copy.id, caller);
    } else if method == "tasks/list" && !caller.is_user() {
        let mut tasks = result.get("tasks").and_then(Raw::items).unwrap_or_default();
        tasks.retain(|task| {
            let id = task.object().and_then(|task| task.read::<String>("taskId"));
            id.is_some_and(|id| owner_of_task(server, copy, &id).as_ref() == Some(caller))
        });
        result.set("tasks", Raw::array(&tasks));
        result.drop_repeats("tasks");
    }
}
