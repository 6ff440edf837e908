//! Starts one copy of a server for its supervisor: fills in the entry, connects, and fetches the lists.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_config::Launch;
use patchbay_connection::{Connection, Options};
use patchbay_diagnosis::Diagnosis;
use patchbay_wire::{Object, Raw};
use tokio_util::sync::CancellationToken;

use super::observer::CopyObserver;
use crate::copies::copy::{Served, ServerCopy};
use crate::lists::refresh::list_at_start;
use crate::lists::sources::{SourceFile, source_files};
use crate::server::Server;
use crate::server::log::LogSource;

/// How long a server has to take a subscription or a log level.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn open(
    server: Arc<Server>,
    copy: Arc<ServerCopy>,
    give_up: CancellationToken,
) -> Result<Arc<Connection>, Diagnosis> {
    let definition = server.definition.load_full();
    let launcher = &server.services.launcher;
    let resolving = async {
        let launch = launcher.resolve(&definition, &copy.context).await?;
        let sources = source_files(&launch).await;
        Ok::<_, Diagnosis>((launch, sources))
    };
    let (mut launch, sources) =
        give_up.run_until_cancelled(resolving).await.ok_or_else(|| server.stopped_by_user())??;

    if launch.pinned_revision.is_none() {
        launch.pinned_revision = copy.context.key.revision.map(|revision| revision.to_string());
    }
    // The last lists tell which revision to try. A linked client's copy goes only by its own, since another client's
    // copy may have been held to a legacy revision.
    let last_lists =
        if copy.context.is_for_linked_client() { server.catalog_for_copy(&copy) } else { server.catalog() };

    copy.roots.expect_new_process();
    copy.usage.lock().served = Served::Nobody;
    // A new process may use the old one's task ids again.
    if !server.is_remote() {
        server.task_owners.forget_tasks_of(copy.id);
    }
    let options = Options {
        capabilities: copy.context.capabilities(),
        remembered: last_lists.map(|catalog| catalog.handshake.best_revision),
        observer: Arc::new(CopyObserver { server: server.clone(), copy: Arc::downgrade(&copy) }),
        give_up: give_up.clone(),
        ..Options::default()
    };
    let connection = launcher.open(&launch, options).await?;
    copy.handshake.send_replace(Some(connection.handshake().clone()));

    let preparing = prepare(&server, &copy, &connection, &launch, &definition.fingerprint, sources);
    if let Err(cause) = give_up.run_until_cancelled(preparing).await.unwrap_or_else(|| Err(server.stopped_by_user())) {
        connection.close().await;
        return Err(cause);
    }
    let revision = connection.handshake().revision;
    let transport = connection.channel().transport();
    server.write_log(LogSource::Patchbay, &format!("running, over {transport} with MCP {revision}"));
    Ok(Arc::new(connection))
}

/// Lists the server, and gives it back the subscriptions and the log level that its clients had asked for.
async fn prepare(
    server: &Server,
    copy: &ServerCopy,
    connection: &Connection,
    launch: &Launch,
    fingerprint: &str,
    sources: Vec<SourceFile>,
) -> Result<(), Diagnosis> {
    connection.wait_until_listening().await;
    let uris: Vec<String> = copy.usage.lock().subscriptions.keys().cloned().collect();
    let subscribing = join_all(uris.iter().map(|uri| connection.subscribe(uri, true, RESTORE_TIMEOUT)));
    let listing = list_at_start(server, copy, connection, launch.start_timeout, fingerprint, sources);
    let (listed, _, ()) = tokio::join!(listing, subscribing, send_log_level(server, connection));
    listed
}

/// Sends a legacy server the log level that its clients want. A modern server is told the level with each request
/// instead.
pub(crate) async fn send_log_level(server: &Server, connection: &Connection) {
    let Some(level) = *server.log_level.lock() else { return };
    let handshake = connection.handshake();
    if !handshake.revision.is_modern() && handshake.offers("logging") {
        let params = Object::new().with("level", Raw::of(&level));
        let _ = connection.ask("logging/setLevel", params, RESTORE_TIMEOUT).await;
    }
}
