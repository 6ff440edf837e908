//! The lists. They come from the cache where that holds for this client, and otherwise from the server.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{ClientLists, Server};
use patchbay_wire::{Object, Outcome, Raw};

use super::errors::{as_error, invalid_params, no_such_method};
use super::request::ClientRequest;
use crate::access::Access;
use crate::names::with_absolute_uri;
use crate::route::Route;

/// On the merged route, how long one server may keep the others' tools waiting, counted from its start.
const MERGED_START_TIMEOUT: Duration = Duration::from_secs(5);
/// The same for a linked server, which its client used to wait for. Most clients give up after 30 s.
const LINKED_START_TIMEOUT: Duration = Duration::from_secs(25);

pub(super) fn lists_of<'a>(request: &'a ClientRequest, server: &'a Arc<Server>) -> ClientLists<'a> {
    let start_timeout = match request.session.route {
        Route::One(_) => None,
        Route::Merged if server.runs_as_if_by_client() => Some(LINKED_START_TIMEOUT),
        Route::Merged => Some(MERGED_START_TIMEOUT),
    };
    ClientLists { server, client: &request.session.client, capabilities: &request.context.capabilities, start_timeout }
}

/// Waits for the client's servers that have no cached lists, and returns all its servers. Late lists are announced.
pub(super) async fn wait_for_lists(request: &ClientRequest) -> Vec<Arc<Server>> {
    let servers = request.servers();
    prepare_lists(request, &servers).await;
    servers
}

async fn prepare_lists(request: &ClientRequest, servers: &[Arc<Server>]) -> Vec<Result<(), Diagnosis>> {
    // Some clients leave out `notifications/initialized`.
    request.session.peer.ask_early_questions();
    join_all(servers.iter().map(|server| lists_of(request, server).prepare(request.audience()))).await
}

pub(super) async fn refresh_lists(request: &ClientRequest, servers: &[Arc<Server>], kind: ListKind) {
    join_all(servers.iter().map(|server| lists_of(request, server).refresh(kind))).await;
}

pub(super) async fn list(request: &ClientRequest, kind: ListKind, params: &Object) -> Outcome {
    if params.read::<String>("cursor").is_some_and(|cursor| !cursor.is_empty()) {
        return Err(invalid_params("no such cursor: the list has one page"));
    }
    let servers = request.servers();
    let prepared = prepare_lists(request, &servers).await;
    if let (Route::One(_), Some(Err(cause))) = (&request.session.route, prepared.first()) {
        return Err(as_error(cause));
    }
    refresh_lists(request, &servers, kind).await;
    let access = request.access();
    let items = match (&request.session.route, servers.first()) {
        (Route::Merged, _) => request.services.views.of(&access).list(kind, request.context.is_modern),
        (Route::One(_), Some(server)) if access.lists_server(server) => {
            list_of_one(server, kind, &access, request.context.is_modern)?
        }
        (Route::One(_), _) => match access.problem() {
            Some(cause) => return Err(as_error(cause)),
            None => Raw::array([]),
        },
    };
    Ok(Object::new().with(kind.key(), items))
}

fn list_of_one(server: &Server, kind: ListKind, access: &Access, is_modern: bool) -> Result<Raw, Object> {
    let Some(catalog) = server.catalog_for_client(&access.own_lists) else {
        let cause = Diagnosis::new(Code::ChangedMeanwhile, format!("`{}` was just edited", server.name()));
        return Err(as_error(&cause.hint("list it again")));
    };
    let items = catalog.items(kind);
    if items.is_empty() && !catalog.handshake.offers(kind.capability()) {
        return Err(no_such_method(kind.method()));
    }
    if kind == ListKind::Tools {
        let listed = catalog.tools.iter().filter(|tool| access.lists_tool(server, tool.name()));
        return Ok(Raw::array(listed.map(|tool| tool.json_for(is_modern))));
    }
    if kind == ListKind::Resources && !is_modern {
        let name = server.name();
        let resources: Vec<Raw> = items.into_iter().map(|resource| with_absolute_uri(&name, resource)).collect();
        return Ok(Raw::array(&resources));
    }
    Ok(Raw::array(items))
}
