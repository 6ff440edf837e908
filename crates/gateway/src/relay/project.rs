//! The folder in which a `project` server runs for a client that did not come by `patchbay connect`: its first root.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::Scope;
use patchbay_connection::wire::Object;
use patchbay_connection::{Nobody, Question};
use patchbay_manager::{Call, Client};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Relay;

const ROOTS_PATIENCE: Duration = Duration::from_secs(10);
const MAX_PROJECTS: usize = 128;

impl Relay {
    pub(super) fn needs_folder(&self, server: &str) -> bool {
        self.session.client.folder().is_none()
            && self.gateway.manager.server(server).is_ok_and(|server| server.scope() == Scope::Project)
    }

    /// Asks for the roots, and gives the client that is at home in the first.
    pub(super) async fn client_in_project(&self, call: Call<'_>) -> Option<Arc<Client>> {
        let folder = first_root(call).await?;
        if !self.is_sessionless {
            call.client.settle_in(folder);
            return Some(call.client.clone());
        }
        // One token serves an editor's every window, so each request must say which project it is from.
        let projects = &mut self.session.state.lock().projects;
        if projects.len() >= MAX_PROJECTS && !projects.contains_key(&folder) {
            projects.shift_remove_index(0);
        }
        let client = projects.entry(folder.clone()).or_insert_with(|| {
            let client = Client::new(call.client.origin().clone(), Arc::new(Nobody));
            client.settle_in(folder);
            client
        });
        Some(client.clone())
    }
}

async fn first_root(call: Call<'_>) -> Option<PathBuf> {
    call.capabilities.object()?.object("roots")?;
    let (answer, answered) = oneshot::channel();
    call.audience.question(Question { method: "roots/list".to_owned(), params: Object::new(), answer });
    let roots = timeout(ROOTS_PATIENCE, answered).await.ok()?.ok()?.ok()?.get("roots")?.items()?;
    let uri: String = roots.first()?.object()?.read("uri")?;
    url::Url::parse(&uri).ok().filter(|uri| uri.scheme() == "file")?.to_file_path().ok()
}
