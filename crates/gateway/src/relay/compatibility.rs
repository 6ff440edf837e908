//! Gives a client a server's results and errors in the form that the client's era takes.

use patchbay_connection::ListKind;
use patchbay_connection::compatibility::{OutputSchema, convert_outcome};
use patchbay_wire::{Object, Outcome, Raw, Revision, code};

use super::request::ClientRequest;
use crate::route::Route;

/// `tool` is the server's own name for the tool, if the request was a tool call.
pub(super) fn convert_for_client(
    request: &ClientRequest,
    server: &str,
    method: &str,
    tool: Option<&Raw>,
    outcome: &mut Outcome,
) {
    let output_schema = || tool.and_then(|tool| output_schema_of(request, server, tool)).unwrap_or(OutputSchema::None);
    convert_outcome(method, outcome, revision_to_convert_to(request, server), output_schema);
    if method == "resources/read"
        && let Err(error) = outcome
        && !request.context.is_modern
        && is_modern_resource_not_found(request, server, error)
    {
        error.set("code", Raw::of(&code::RESOURCE_NOT_FOUND));
    }
    if method == "completion/complete"
        && request.session.route == Route::Merged
        && outcome.as_ref().is_err_and(|error| error.read("code") == Some(code::METHOD_NOT_FOUND))
    {
        *outcome = Ok(no_completions());
    }
}

/// The result for a server that completes nothing. On the merged route Patchbay declares completions for all servers.
pub(super) fn no_completions() -> Object {
    Object::of(&serde_json::json!({"completion": {"values": []}}))
}

fn revision_to_convert_to(request: &ClientRequest, server: &str) -> Revision {
    if request.context.is_modern {
        return Revision::NEWEST;
    }
    // A server with `environment: "client"` was told the client's revision, so its answer needs no change.
    if let Some(client) = request.session.peer.introduction.get()
        && client.revision < Revision::V2025_06_18
        && !request.services.manager.server(server).is_ok_and(|server| server.runs_as_if_by_client())
    {
        return client.revision;
    }
    Revision::NEWEST_LEGACY
}

fn output_schema_of(request: &ClientRequest, server: &str, tool: &Raw) -> Option<OutputSchema> {
    Some(request.catalog_of(server)?.tool(&tool.text()?)?.legacy_output_schema())
}

/// A modern server has no code for a missing resource. Only a `uri` tells that error from other wrong parameters.
fn is_modern_resource_not_found(request: &ClientRequest, server: &str, error: &Object) -> bool {
    let catalog = request.services.manager.server(server).ok().and_then(|server| server.catalog());
    catalog.is_some_and(|catalog| catalog.handshake.revision.is_modern())
        && error.read("code") == Some(code::INVALID_PARAMS)
        && error.object("data").is_some_and(|data| data.get("uri").is_some())
}

/// Gives an outcome the members that the client's era demands, whichever era it came from.
pub(super) fn with_members_of_era(mut outcome: Outcome, method: &str, is_client_modern: bool) -> Outcome {
    match &mut outcome {
        Ok(result) if is_client_modern => {
            result.set_default("resultType", || Raw::of("complete"));
            let is_cacheable = matches!(method, "server/discover" | "resources/read")
                || ListKind::ALL.iter().any(|kind| kind.method() == method);
            if is_cacheable && !result.is_input_required() {
                // Asking Patchbay again costs next to nothing, and what it answers depends on the token.
                result.set_default("ttlMs", || Raw::of(&0));
                result.set_default("cacheScope", || Raw::of("private"));
            }
        }
        Ok(result) if result.text("resultType").is_some_and(|kind| kind == "complete") => {
            result.remove("resultType");
        }
        Err(error) if is_client_modern && error.read("code") == Some(code::RESOURCE_NOT_FOUND) => {
            error.set("code", Raw::of(&code::INVALID_PARAMS));
        }
        Ok(_) | Err(_) => {}
    }
    outcome
}
