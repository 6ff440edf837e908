//! Moves a server to another install while its clients stay connected.
//!
//! Running calls end first, and new ones wait. The server's data is copied only while no process of it runs.

use std::sync::Arc;

use futures_util::future::join_all;
use patchbay_connection::{ListKind, MCPTool};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::{ACCEPTED_TOOLS_FILE, Install, Job, MovedData};
use patchbay_storage::blocking;
use tokio_util::sync::CancellationToken;

use crate::server::Server;
use crate::stored::accepted_tools::{load_from, store_at};

/// Where a server is to run from next.
pub enum Switch<'a> {
    /// A candidate that has passed its trial. `approved` are the tools before and after, if the user has seen how they
    /// differ and said yes.
    To { install: &'a Install, approved: Option<(&'a [MCPTool], &'a [MCPTool])> },
    /// The previous install, with the tools that were accepted for it.
    Back(&'a Install),
    /// The runner, as the entry is written.
    Unlock,
}

/// `cancel` counts only while running calls are waited for.
pub(crate) async fn switch(
    server: &Arc<Server>,
    job: &Job,
    switch: Switch<'_>,
    cancel: &CancellationToken,
) -> Result<MovedData, Diagnosis> {
    let _no_start_meanwhile = server.switching_installs.write().await;
    let stopping = join_all(server.copies.reload());
    if cancel.run_until_cancelled(stopping).await.is_none() {
        return Err(Diagnosis::new(Code::Cancelled, format!("`{}` was left as it was", server.name())));
    }

    if let Some(current) = job.current()
        && let Some(accepted) = server.review.accepted()
    {
        let file = job.folder_of(current).join(ACCEPTED_TOOLS_FILE);
        let id = server.id.clone();
        blocking(move || store_at(&file, &id, &accepted)).await?;
    }
    let moved = match switch {
        Switch::To { install, .. } | Switch::Back(install) => job.switch_to(install).await?,
        Switch::Unlock => job.unlock().await?,
    };

    // The tools are accepted before the server starts, so that none is held from clients in between.
    match switch {
        Switch::To { approved: Some((before, after)), .. } => {
            server.review.accept_differences(before, after, server.services.masker());
        }
        Switch::Back(install) => {
            let file = job.folder_of(install).join(ACCEPTED_TOOLS_FILE);
            if let Some(accepted) = blocking(move || load_from(&file)).await {
                server.review.restore(accepted);
            }
        }
        Switch::To { approved: None, .. } | Switch::Unlock => {}
    }
    let review = server.review.clone();
    blocking(move || review.save()).await;

    server.forget_lists().await;
    server.announce_lists(ListKind::ANNOUNCED);
    server.announce_status();
    Ok(moved)
}
