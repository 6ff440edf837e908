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
use crate::definition::Definition;
use crate::launcher::locking::tools_for;
use crate::lists::refresh::list_at_start;
use crate::lists::sources::{SourceFile, source_files};
use crate::packages::revival::has_empty_schemas;
use crate::server::Server;
use crate::server::log::LogSource;

/// How long a server has to take a subscription or a log level.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn open(
    server: Arc<Server>,
    copy: Arc<ServerCopy>,
    give_up: CancellationToken,
) -> Result<Arc<Connection>, Diagnosis> {
    let opened = connect_and_list(&server, &copy, give_up).await;
    opened.map_err(|cause| server.advise_revival(cause))
}

async fn connect_and_list(
    server: &Arc<Server>,
    copy: &Arc<ServerCopy>,
    give_up: CancellationToken,
) -> Result<Arc<Connection>, Diagnosis> {
    let definition = server.definition.load_full();
    let launcher = &server.services.launcher;
    let resolving = async {
        // A start waits while the server moves to another install.
        drop(server.switching_installs.read().await);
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
    let last_lists = if copy.context.is_for_linked_client() { server.catalog_for_copy(copy) } else { server.catalog() };

    copy.roots.expect_new_process();
    copy.usage.lock().served = Served::Nobody;
    // A new process may use the old one's task ids again.
    if !server.is_remote() {
        server.task_owners.forget_tasks_of(copy.id);
    }
    let options = Options {
        capabilities: copy.context.capabilities(),
        remembered: last_lists.map(|catalog| catalog.handshake.best_revision),
        observer: Arc::new(CopyObserver { server: server.clone(), copy: Arc::downgrade(copy) }),
        give_up: give_up.clone(),
        ..Options::default()
    };
    let connection = launcher.open(&launch, options).await?;
    copy.handshake.send_replace(Some(connection.handshake().clone()));

    let preparing = prepare(server, copy, &connection, &launch, &definition.fingerprint, sources);
    if let Err(cause) = give_up.run_until_cancelled(preparing).await.unwrap_or_else(|| Err(server.stopped_by_user())) {
        connection.close().await;
        return Err(cause);
    }
    let revision = connection.handshake().revision;
    let transport = connection.channel().transport();
    server.write_log(LogSource::Patchbay, &format!("running, over {transport} with MCP {revision}"));
    note_working(server, copy, &definition, &launch);
    Ok(Arc::new(connection))
}

/// Remembers what a runner has just started with success, for `lock --as-of last-good`.
fn note_working(server: &Server, copy: &ServerCopy, definition: &Definition, launch: &Launch) {
    let Some(locks) = server.locks().cloned() else { return };
    let Ok(tools) = tools_for(definition, launch) else { return };
    if server.catalog_for_copy(copy).is_none_or(|catalog| has_empty_schemas(&catalog.tools)) {
        return;
    }
    let id = server.id.clone();
    server.services.tasks.spawn_blocking(move || {
        if let Err(cause) = locks.note_working(&id, &tools) {
            tracing::warn!("that a server works was not remembered: {}", cause.message);
        }
    });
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
