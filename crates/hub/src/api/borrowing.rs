//! Finds what an imported entry would be given that is not its own: other servers' secrets, and local files. A
//! stranger's snippet could steal those, so it gets them only with the user's yes.

use patchbay_config::{ClientKind, Document, MCPServerConfigV2};

/// Describes each such secret and file for the user. `clients` are the AI clients on this computer in whose files the
/// entry was found.
pub(super) fn borrowed_by(server: &MCPServerConfigV2, clients: &[ClientKind], document: &Document) -> Vec<String> {
    let mut borrowed = Vec::new();
    for secret in document.identities().foreign_secrets(server) {
        borrowed.push(format!("the key `{secret}`"));
    }
    // An entry from one of the user's own clients is given its files already, by that client.
    if !clients.is_empty() {
        return borrowed;
    }
    let already_sent = match document.entry(&server.name).map(|entry| MCPServerConfigV2::from_entry("", entry)) {
        Some(Ok((saved, _))) if saved.target() == server.target() => saved.file_references(),
        _ => Default::default(),
    };
    for path in server.file_references().difference(&already_sent) {
        borrowed.push(format!("the file `{path}`"));
    }
    borrowed
}
