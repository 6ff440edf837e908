//! Makes freshly fetched lists the current ones, and tells the clients whom that concerns.

use std::sync::Arc;

use patchbay_connection::ListKind;

use super::catalog::Catalog;
use crate::copies::copy::ServerCopy;
use crate::events::Listeners;
use crate::server::Server;

/// Makes `catalog` a copy's current one. Returns whether any list differs from what it was.
///
/// `announced` are the lists that the server has said have changed. Clients are told of those even if they are the
/// same.
pub(super) fn publish_for_copy(server: &Server, copy: &ServerCopy, catalog: Catalog, announced: &[ListKind]) -> bool {
    if !copy.is_private() {
        server.review_tools(&catalog.tools, &[]);
        return publish_for_all(server, catalog, announced);
    }
    let before = copy.own_catalog();
    server.review_tools(&catalog.tools, before.as_ref().map(|before| before.tools.as_slice()).unwrap_or_default());
    let catalog = Arc::new(catalog);
    copy.set_own_catalog(Some(catalog.clone()));
    if server.holds_changes() {
        return publish_for_all(server, Catalog::clone(&catalog), announced);
    }
    let differing = differing_lists(before.as_deref(), &catalog);
    server.announce_lists_to(Listeners::OfCopy(copy.id), lists_to_announce(&differing, announced));
    server.announce_status();
    !differing.is_empty()
}

/// Saves the lists that a private copy gave before anyone used it: in the cache for its context, and as the lists that
/// the window shows.
pub(super) fn publish_first_lists(server: &Server, copy: &ServerCopy) {
    let Some(catalog) = copy.own_catalog() else { return };
    server.cache_lists(Some(copy.context.cache_name()), catalog.clone());
    if server.holds_changes() {
        return;
    }
    let mut general = Catalog::clone(&catalog);
    // The resources are likely to be one project's files, so the general list keeps those that it had.
    if copy.context.key.folder.is_some() {
        general.resources = server.catalog().map(|before| before.resources.clone()).unwrap_or_default();
    }
    publish_for_all(server, general, &[]);
}

/// Makes `catalog` the one for the user and for every client without a private copy. Under `on_tool_change: "hold"` it
/// is the one for all clients. Returns whether any list differs.
pub(super) fn publish_for_all(server: &Server, mut catalog: Catalog, announced: &[ListKind]) -> bool {
    catalog.asks_for_roots = server.asks_for_roots();
    catalog.asks_questions = server.needs_copy_per_client();
    let catalog = Arc::new(catalog);
    let before = server.catalog.swap(Some(catalog.clone()));
    let differing = differing_lists(before.as_deref(), &catalog);
    let changed = lists_to_announce(&differing, announced);
    if !changed.is_empty() || before.is_none_or(|before| before.handshake != catalog.handshake) {
        let listeners = if server.holds_changes() { Listeners::All } else { Listeners::OfCommonCopy };
        server.announce_lists_to(listeners, changed);
    }
    server.announce_status();
    server.cache_lists(None, catalog);
    !differing.is_empty()
}

fn differing_lists(before: Option<&Catalog>, after: &Catalog) -> Vec<ListKind> {
    let differs = |kind: &ListKind| before.map(|before| before.items(*kind)).unwrap_or_default() != after.items(*kind);
    ListKind::ALL.into_iter().filter(differs).collect()
}

/// The lists to tell clients about. Resources and templates share one notification, so only one of the two is given.
fn lists_to_announce(differing: &[ListKind], announced: &[ListKind]) -> Vec<ListKind> {
    let is_due =
        |kind: &ListKind| differing.iter().chain(announced).any(|changed| changed.capability() == kind.capability());
    ListKind::ANNOUNCED.into_iter().filter(is_due).collect()
}
