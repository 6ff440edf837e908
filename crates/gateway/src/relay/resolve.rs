//! Finds out where a request belongs, and puts the server's own names into it. Nothing is carried out here,
//! but a tool call that is turned away is recorded.

use std::borrow::Cow;
use std::sync::Arc;

use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{Object, Raw};

use super::compatibility::no_completions;
use super::errors::{as_error, as_tool_error, invalid_params, no_such_method, tool_misuse};
use super::lists::wait_for_lists;
use super::refusals::record_refused_name;
use super::request::ClientRequest;
use super::resources::owners_of;
use crate::access::Access;
use crate::names::{SEPARATOR, behind_stand_in};
use crate::ping;
use crate::route::Route;
use crate::search::{CALL_TOOL, SEARCH_TOOLS, unwrap_call};
use crate::view::Target;

pub(super) enum Destination {
    Server(Arc<str>),
    /// A resource by the URI that the client knows. Several servers may have to be asked for it.
    Resource(String),
    BuiltIn(BuiltIn),
    /// No server is asked, and this is the result.
    Nowhere(Object),
}

pub(super) enum BuiltIn {
    Ping(Access),
    SearchTools,
}

/// The error is a JSON-RPC error for the client.
pub(super) async fn resolve(request: &ClientRequest, method: &str, params: &mut Object) -> Result<Destination, Object> {
    if let Route::One(server) = &request.session.route {
        let server = server.name();
        if method == "resources/read"
            && let Some(uri) = params.read::<String>("uri")
            && behind_stand_in(&server, &uri).is_some()
        {
            return Ok(Destination::Resource(uri));
        }
        return Ok(Destination::Server(server));
    }
    match method {
        "tools/call" => resolve_tool(request, params).await,
        "prompts/get" => {
            let target = find(request, &request.access(), ListKind::Prompts, &text(params, "name")?).await?;
            params.set("name", Raw::of(&target.name));
            Ok(Destination::Server(target.server))
        }
        "resources/read" => Ok(Destination::Resource(text(params, "uri")?.into_owned())),
        "completion/complete" => Box::pin(resolve_completion(request, params)).await,
        "tasks/get" | "tasks/result" | "tasks/cancel" | "tasks/update" => {
            resolve_task(request, &text(params, "taskId")?)
        }
        _ => Err(no_such_method(method)),
    }
}

async fn resolve_tool(request: &ClientRequest, params: &mut Object) -> Result<Destination, Object> {
    let merged_name = text(params, "name")?;
    let access = request.access();
    if merged_name == ping::NAME && request.services.settings.load().ping_tool {
        return Ok(Destination::BuiltIn(BuiltIn::Ping(access)));
    }
    if let Some(cause) = access.problem() {
        Box::pin(record_refused_name(request, access.naming, &merged_name, params)).await;
        return Ok(Destination::Nowhere(as_tool_error(cause)));
    }
    if access.search && merged_name == SEARCH_TOOLS {
        return Ok(Destination::BuiltIn(BuiltIn::SearchTools));
    }
    if access.search && merged_name == CALL_TOOL {
        return Ok(Box::pin(resolve_found_tool(request, &access, params)).await);
    }
    let target = match find(request, &access, ListKind::Tools, &merged_name).await {
        Ok(target) => target,
        Err(unknown) => {
            Box::pin(record_refused_name(request, access.naming, &merged_name, params)).await;
            return Err(unknown);
        }
    };
    params.set("name", Raw::of(&target.name));
    Ok(Destination::Server(target.server))
}

/// In search mode, `call_tool` names the real tool in its arguments.
async fn resolve_found_tool(request: &ClientRequest, access: &Access, params: &mut Object) -> Destination {
    let (name, tool) = match unwrap_call(params) {
        Ok(names) => names,
        Err(reason) => return Destination::Nowhere(tool_misuse(reason)),
    };
    let manager = &request.services.manager;
    if let Ok(server) = manager.server(&name) {
        if access.knows_of_tool(&server, &tool) {
            return Destination::Server(name.into());
        }
        manager.record_refusal(server, &request.session.client, true, &tool, params).await;
    }
    let unknown = Diagnosis::new(Code::NotFound, format!("there is no tool `{tool}` of a server `{name}`"));
    Destination::Nowhere(as_tool_error(&unknown.hint("find one with search_tools")))
}

async fn resolve_completion(request: &ClientRequest, params: &mut Object) -> Result<Destination, Object> {
    let mut reference = params.object("ref").unwrap_or_default();
    let (key, target) = match reference.text("uri") {
        Some(uri) => ("uri", owners_of(request, &uri).await?.swap_remove(0)),
        None => ("name", find(request, &request.access(), ListKind::Prompts, &text(&reference, "name")?).await?),
    };
    if !request.catalog_of(&target.server).is_some_and(|catalog| catalog.handshake.may_complete()) {
        return Ok(Destination::Nowhere(no_completions()));
    }
    reference.set(key, Raw::of(&target.name));
    params.set("ref", reference.to_raw());
    Ok(Destination::Server(target.server))
}

fn resolve_task(request: &ClientRequest, task: &str) -> Result<Destination, Object> {
    let mut servers = request.servers();
    servers.retain(|server| server.has_task(task, request.session.client.origin()));
    match servers.as_slice() {
        [server] => Ok(Destination::Server(server.name())),
        [] => Err(invalid_params("there is no such task")),
        _ => Err(invalid_params("several servers have a task of that id: ask for it at /mcp/SERVER")),
    }
}

/// The tool or prompt behind a merged name.
async fn find(request: &ClientRequest, access: &Access, kind: ListKind, merged_name: &str) -> Result<Target, Object> {
    let views = &request.services.views;
    if let Some(target) = views.of(access).find(kind, merged_name).or_else(|| find_by_prefix(request, merged_name)) {
        return Ok(target);
    }
    Box::pin(wait_for_lists(request)).await;
    if let Some(target) = views.of(access).find(kind, merged_name) {
        return Ok(target);
    }
    if let Some(cause) = access.problem() {
        return Err(as_error(cause));
    }
    let item = if kind == ListKind::Tools { "tool" } else { "prompt" };
    Err(invalid_params(format!("Unknown {item}: {merged_name}")))
}

/// A name in no list may be of a server that is not listed yet, or that cannot be listed and has a diagnosis to give.
fn find_by_prefix(request: &ClientRequest, merged_name: &str) -> Option<Target> {
    let mut candidates = Vec::new();
    for server in request.servers() {
        let server = server.name();
        if let Some(name) = merged_name.strip_prefix(&*server).and_then(|rest| rest.strip_prefix(SEPARATOR)) {
            candidates.push(Target { server, name: name.to_owned() });
        }
    }
    candidates.into_iter().min_by_key(|target| target.server.len())
}

fn text<'a>(object: &'a Object, key: &str) -> Result<Cow<'a, str>, Object> {
    object.text(key).ok_or_else(|| invalid_params(format!("there is no `{key}`")))
}
