//! Puts into Activity the tool calls that the gateway turns away before they reach the manager.
//!
//! The client is told that such a tool does not exist. The user is to see that it was called, and why it was refused.

use std::sync::Arc;

use patchbay_manager::{MCPServerManager, Server};
use patchbay_wire::Object;

use super::request::ClientRequest;
use crate::names::{Naming, SEPARATOR, merged_name};

/// Records a call by a merged name. A name that leads to none of the user's servers is not recorded.
pub(super) async fn record_refused_name(request: &ClientRequest, naming: Naming, name: &str, params: &Object) {
    let manager = &request.services.manager;
    if let Some((server, tool)) = find_by_prefix(manager, name).or_else(|| find_in_lists(manager, naming, name)) {
        manager.record_refusal(server, &request.session.client, true, &tool, params).await;
    }
}

/// The prefix may be a name that the server had before a rename.
fn find_by_prefix(manager: &MCPServerManager, name: &str) -> Option<(Arc<Server>, String)> {
    /// No server has a name this long, and a client may send one of any length.
    const MAX_PREFIX_BYTES: usize = 256;
    for (position, _) in name.char_indices().take_while(|(position, _)| *position <= MAX_PREFIX_BYTES) {
        if let Some(tool) = name[position..].strip_prefix(SEPARATOR)
            && let Some(server) = manager.server_last_called(&name[..position])
        {
            return Some((server, tool.to_owned()));
        }
    }
    None
}

/// A name that had to be shortened does not start with its server's name.
fn find_in_lists(manager: &MCPServerManager, naming: Naming, name: &str) -> Option<(Arc<Server>, String)> {
    if !name.contains(SEPARATOR) {
        return None;
    }
    for server in manager.servers() {
        let Some(catalog) = server.catalog() else { continue };
        for tool in catalog.tools.iter() {
            if merged_name(&server.name(), tool.name(), naming, |other| manager.server(other).is_ok()) == name {
                return Some((server, tool.name().to_owned()));
            }
        }
    }
    None
}
