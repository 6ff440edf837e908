//! Keeps a running server's catalog true.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_config::{Code, Diagnosis};
use patchbay_connection::{Connection, ListKind};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::catalog::{Catalog, Fresh};
use crate::events::now_ms;
use crate::server::Server;

/// How long the lists other than tools may hold up a start. After that they are fetched in the background.
const AT_START: Duration = Duration::from_secs(3);
const IN_BACKGROUND: Duration = Duration::from_secs(60);
/// How long a client's listing waits for a refresh.
const FOR_A_CLIENT: Duration = Duration::from_secs(2);
/// Some servers announce a change whenever they are listed.
const BETWEEN_REFRESHES: Duration = Duration::from_millis(100);

/// The lists that are known or suspected to have changed.
#[derive(Default)]
pub(crate) struct Staleness(watch::Sender<Marks>);

#[derive(Default)]
struct Marks {
    /// For each list, whether the server said so itself.
    waiting: BTreeMap<ListKind, bool>,
    made: u64,
    settled: u64,
}

impl Staleness {
    pub(super) fn mark(&self, kind: ListKind, announced: bool) {
        self.0.send_modify(|marks| {
            *marks.waiting.entry(kind).or_default() |= announced;
            marks.made += 1;
        });
    }

    /// Takes the marks made so far, and the number with which to settle them.
    fn take(&self) -> (BTreeMap<ListKind, bool>, u64) {
        let mut taken = Default::default();
        self.0.send_modify(|marks| taken = (std::mem::take(&mut marks.waiting), marks.made));
        taken
    }

    fn settle(&self, made: u64) {
        self.0.send_modify(|marks| marks.settled = marks.settled.max(made));
    }
}

impl Server {
    /// Waits a moment for a list of a running server to be up to date. A server that does not run is not started.
    pub async fn freshen(&self, kind: ListKind) {
        let Some(catalog) = self.catalog() else { return };
        if !self.instances().iter().any(|instance| instance.connection().is_some()) {
            return;
        }
        let (greeting, capability) = (&catalog.greeting, kind.capability());
        let trusted_ms = if kind == ListKind::Tools { 60_000 } else { 1000 };
        let is_old = now_ms().saturating_sub(catalog.listed_at_ms) > trusted_ms;
        if is_old && greeting.offers(capability) && !greeting.supports(capability, "listChanged") {
            self.staleness.mark(kind, false);
        }
        let mut marks = self.staleness.0.subscribe();
        let made = marks.borrow().made;
        let _ = timeout(FOR_A_CLIENT, marks.wait_for(|marks| marks.settled >= made)).await;
    }

    fn catalog_to_update(&self, connection: &Connection) -> Catalog {
        let greeting = connection.greeting().clone();
        match self.catalog() {
            Some(current) => Catalog { greeting, ..Arc::unwrap_or_clone(current) },
            None => Catalog::empty(greeting),
        }
    }

    /// Makes `catalog` the current one, unless the definition has changed since it was listed.
    fn adopt(self: &Arc<Self>, catalog: Catalog, fingerprint: &str, announced: &[ListKind]) {
        if self.definition.load().fingerprint != fingerprint {
            return;
        }
        self.review_tools(&catalog.tools);
        let catalog = Arc::new(catalog);
        let before = self.catalog.swap(Some(catalog.clone()));
        let differs =
            |kind| before.as_ref().map(|before| before.items(kind)).unwrap_or_default() != catalog.items(kind);
        let mut changed = ListKind::ALL.map(|kind| (differs(kind) || announced.contains(&kind)).then_some(kind));
        if changed[ListKind::Resources as usize].is_some() {
            changed[ListKind::Templates as usize] = None;
        }
        let is_news = changed.iter().any(Option::is_some) || before.is_none_or(|old| old.greeting != catalog.greeting);
        if is_news {
            self.announce_lists(changed.into_iter().flatten());
        }
        self.announce();
        if let Some(cache) = self.shared.cache.clone().filter(|_| !self.temporary) {
            let (fingerprint, masker) = (fingerprint.to_owned(), self.shared.masker.clone());
            self.shared.tasks.spawn_blocking(move || cache.store(&fingerprint, &catalog, &masker));
        }
    }
}

pub(super) async fn list_all(
    server: &Arc<Server>,
    connection: &Connection,
    patience: Duration,
    fingerprint: &str,
) -> Result<(), Diagnosis> {
    let (_, made) = server.staleness.take();
    let patience = |kind| if kind == ListKind::Tools { patience } else { AT_START };
    let lists = join_all(ListKind::ALL.map(|kind| Fresh::fetch(connection, kind, patience(kind)))).await;
    let mut catalog = server.catalog_to_update(connection);
    for (kind, list) in ListKind::ALL.into_iter().zip(lists) {
        match list {
            Ok(fresh) => catalog.put(fresh),
            Err(cause) if kind == ListKind::Tools => return Err(cause),
            Err(cause) if cause.code == Code::Timeout => server.staleness.mark(kind, false),
            Err(cause) => catalog.warn(kind, vec![cause.message]),
        }
    }
    server.adopt(catalog, fingerprint, &[]);
    server.staleness.settle(made);
    Ok(())
}

pub(super) async fn keep_fresh(server: Arc<Server>, connection: Arc<Connection>) {
    let fingerprint = server.definition.load().fingerprint.clone();
    let mut marks = server.staleness.0.subscribe();
    while marks.wait_for(|marks| !marks.waiting.is_empty()).await.is_ok() {
        let (stale, made) = server.staleness.take();
        let lists = join_all(stale.keys().map(|&kind| Fresh::fetch(&connection, kind, IN_BACKGROUND))).await;
        let mut catalog = server.catalog_to_update(&connection);
        for (&kind, list) in stale.keys().zip(lists) {
            match list {
                Ok(fresh) => catalog.put(fresh),
                Err(cause) => catalog.warn(kind, vec![cause.message]),
            }
        }
        let announced: Vec<ListKind> = stale.into_iter().filter_map(|(kind, said)| said.then_some(kind)).collect();
        server.adopt(catalog, &fingerprint, &announced);
        server.staleness.settle(made);
        sleep(BETWEEN_REFRESHES).await;
    }
}
