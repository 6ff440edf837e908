//! Answers `initialize` and `server/discover`. On `/mcp/SERVER` the client gets that server's own description, and on
//! `/mcp` Patchbay describes itself, with the instructions of all servers.

use futures_util::future::join_all;
use patchbay_connection::compatibility::{mend_capabilities, mend_server_info};
use patchbay_connection::{HandshakeResult, ListKind};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{ClientLists, Server};
use patchbay_wire::{Object, Outcome, Raw, Revision, meta};
use serde_json::json;

use super::errors::{as_error, invalid_params};
use super::lists::lists_of;
use super::request::ClientRequest;
use crate::route::Route;

struct ServerDescription {
    capabilities: Raw,
    server_info: Raw,
    instructions: Option<String>,
}

pub(super) async fn initialize(request: &ClientRequest, params: &Object) -> Outcome {
    let offered: String =
        params.read("protocolVersion").ok_or_else(|| invalid_params("there is no `protocolVersion`"))?;
    let revision = offered.parse().unwrap_or(Revision::NEWEST_LEGACY).min(Revision::NEWEST_LEGACY);
    request.session.client.set_legacy_revision(revision);
    let declared = params.object("capabilities").unwrap_or_default().to_raw();
    let ServerDescription { capabilities, server_info, instructions } = describe(request, &declared).await?;
    request.session.peer.introduce(revision, declared, params.object("clientInfo"));
    request.services.sessions.changes.send_replace(());
    let mut result = Object::new()
        .with("protocolVersion", Raw::of(&revision))
        .with("capabilities", capabilities)
        .with("serverInfo", server_info);
    if let Some(text) = instructions {
        result.set("instructions", Raw::of(&text));
    }
    Ok(result)
}

pub(super) async fn discover(request: &ClientRequest) -> Outcome {
    let ServerDescription { capabilities, server_info, instructions } =
        describe(request, &request.context.capabilities).await?;
    let mut result =
        Object::new().with("supportedVersions", Raw::of(&[Revision::NEWEST])).with("capabilities", capabilities);
    if let Some(text) = instructions {
        result.set("instructions", Raw::of(&text));
    }
    result.edit_meta(|meta| meta.set(meta::SERVER_INFO, server_info));
    Ok(result)
}

async fn describe(request: &ClientRequest, capabilities: &Raw) -> Result<ServerDescription, Object> {
    let servers = request.servers();
    let handshakes =
        join_all(servers.iter().map(|server| ClientLists { capabilities, ..lists_of(request, server) }.handshake()))
            .await;
    let mut sections = Vec::new();
    for (server, handshake) in servers.iter().zip(handshakes) {
        match (&request.session.route, handshake) {
            (Route::One(_), Ok(Some(handshake))) => return Ok(describe_one(server, handshake)),
            (Route::One(_), Err(cause)) if fails_handshake(server, &cause) => return Err(as_error(&cause)),
            (Route::Merged, Ok(Some(HandshakeResult { instructions: Some(text), .. }))) if !text.trim().is_empty() => {
                sections.push(format!("# {}\n\n{text}", server.name()));
            }
            _ => {}
        }
    }
    let instructions = match request.access().problem() {
        Some(cause) => Some(format!("Patchbay: {cause}")),
        None if sections.is_empty() => None,
        None => Some(sections.join("\n\n")),
    };
    Ok(describe_patchbay(instructions))
}

/// Whether a server's failure fails the client's handshake too. For a linked server it does, as it would without
/// Patchbay. But if the server only waits for the user, the client stays connected, and gets the tools as soon as the
/// user has acted.
fn fails_handshake(server: &Server, cause: &Diagnosis) -> bool {
    let waits_for_user = matches!(
        cause.code,
        Code::NeedsInput | Code::Unauthorized | Code::TokenExpired | Code::Stopped | Code::Disabled
    );
    server.runs_as_if_by_client() && !waits_for_user
}

fn describe_one(server: &Server, handshake: HandshakeResult) -> ServerDescription {
    let mut capabilities = handshake.capabilities;
    // A cached list may turn out to be out of date, and clients heed a change only if `listChanged` is declared.
    if server.runs_as_if_by_client() {
        for kind in ListKind::ANNOUNCED {
            if let Some(features) = capabilities.object(kind.capability()) {
                capabilities.set(kind.capability(), features.with("listChanged", Raw::of(&true)).to_raw());
            }
        }
    }
    ServerDescription {
        capabilities: mend_capabilities(&capabilities),
        server_info: mend_server_info(&handshake.server_info, &server.name()),
        instructions: handshake.instructions,
    }
}

fn describe_patchbay(instructions: Option<String>) -> ServerDescription {
    let capabilities = json!({
        "tools": {"listChanged": true},
        "prompts": {"listChanged": true},
        "resources": {"listChanged": true, "subscribe": true},
        "logging": {},
        "completions": {},
    });
    let server_info = json!({"name": "patchbay", "title": "Patchbay", "version": env!("CARGO_PKG_VERSION")});
    ServerDescription { capabilities: Raw::of(&capabilities), server_info: Raw::of(&server_info), instructions }
}
