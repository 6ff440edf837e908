//! Keeps a running server's catalog true.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_config::{Code, Diagnosis, Scope};
use patchbay_connection::{Connection, ListKind};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::catalog::{Catalog, Fresh, OwnLists};
use crate::events::now_ms;
use crate::instance::Instance;
use crate::server::Server;

/// How long the lists other than tools may hold up a start. After that they are fetched in the background.
const AT_START: Duration = Duration::from_secs(3);
const IN_BACKGROUND: Duration = Duration::from_secs(60);
/// How long a client's listing waits for a refresh.
const FOR_A_CLIENT: Duration = Duration::from_secs(2);
const BETWEEN_REFRESHES: Duration = Duration::from_millis(100);
/// Some servers announce a change whenever they are listed. After this many such in a row, one goes unheeded.
const MAX_ECHOES: u32 = 5;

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
    /// Waits a moment for a list to be up to date, in each copy that runs. None is started for this.
    pub async fn freshen(&self, kind: ListKind) {
        let instances = self.instances();
        let running = instances.iter().filter(|instance| instance.connection().is_some());
        join_all(running.map(|instance| self.freshen_copy(instance, kind))).await;
    }

    async fn freshen_copy(&self, instance: &Instance, kind: ListKind) {
        let Some(catalog) = self.catalog_of(instance) else { return };
        let (greeting, capability) = (&catalog.greeting, kind.capability());
        let trusted_ms = if kind == ListKind::Tools { 60_000 } else { 1000 };
        let is_old = now_ms().saturating_sub(catalog.listed_at_ms) > trusted_ms;
        if is_old && greeting.offers(capability) && !greeting.supports(capability, "listChanged") {
            instance.staleness.mark(kind, false);
        }
        let mut marks = instance.staleness.0.subscribe();
        let made = marks.borrow().made;
        let _ = timeout(FOR_A_CLIENT, marks.wait_for(|marks| marks.settled >= made)).await;
    }

    /// Its lists as a client gets them, given that client's [`own_lists`](crate::Client::own_lists).
    pub fn catalog_among(&self, own: &[Arc<OwnLists>]) -> Option<Arc<Catalog>> {
        // Changes are held against one list for the whole server, so no client may be shown another.
        let own = own.iter().find(|own| own.server == self.name).filter(|_| !self.holds_changes());
        own.map(|own| own.catalog.clone()).or_else(|| self.catalog())
    }

    fn catalog_of(&self, instance: &Instance) -> Option<Arc<Catalog>> {
        self.catalog_among(instance.own_lists.load().as_slice())
    }

    fn catalog_to_update(&self, instance: &Instance, connection: &Connection) -> Catalog {
        let greeting = connection.greeting().clone();
        match self.catalog_of(instance) {
            Some(current) => Catalog { greeting, ..Arc::unwrap_or_clone(current) },
            None => Catalog::empty(greeting),
        }
    }

    /// Makes `catalog` a copy's current one, and tells whether any list differs from what it was.
    fn adopt(self: &Arc<Self>, instance: &Instance, catalog: Catalog, announced: &[ListKind]) -> bool {
        self.review_tools(&catalog.tools);
        let (catalog, before) = (Arc::new(catalog), self.catalog_of(instance));
        let private_to = instance.private_id().filter(|_| !self.holds_changes());
        if private_to.is_none() {
            return self.share(catalog, announced);
        }
        let own = OwnLists { server: self.name.clone(), instance: instance.id, catalog: catalog.clone() };
        if instance.own_lists.swap(Some(Arc::new(own))).is_none() {
            // What a copy offers before anyone has used it stands for those not yet started, but for a project's files.
            let resources =
                if instance.folder.is_some() && self.scope() == Scope::Project { &[][..] } else { &catalog.resources };
            self.share(Arc::new(Catalog { resources: resources.to_vec(), ..Catalog::clone(&catalog) }), &[]);
        }
        let differing = differences(before.as_deref(), &catalog);
        self.announce_lists_to(private_to, to_announce(&differing, announced));
        !differing.is_empty()
    }

    /// Makes `catalog` the one that is cached, and that every client without a copy of its own gets.
    fn share(&self, catalog: Arc<Catalog>, announced: &[ListKind]) -> bool {
        let before = self.catalog.swap(Some(catalog.clone()));
        let differing = differences(before.as_deref(), &catalog);
        let changed = to_announce(&differing, announced);
        if !changed.is_empty() || before.is_none_or(|old| old.greeting != catalog.greeting) {
            self.announce_lists(changed);
        }
        self.announce();
        if let Some(cache) = self.shared.cache.clone().filter(|_| !self.temporary) {
            let (fingerprint, masker) = (self.definition.load().fingerprint.clone(), self.shared.masker.clone());
            self.shared.tasks.spawn_blocking(move || cache.store(&fingerprint, &catalog, &masker));
        }
        !differing.is_empty()
    }
}

fn differences(before: Option<&Catalog>, after: &Catalog) -> Vec<ListKind> {
    let differs = |kind: &ListKind| before.map(|before| before.items(*kind)).unwrap_or_default() != after.items(*kind);
    ListKind::ALL.into_iter().filter(differs).collect()
}

/// One list for each notification that is due.
fn to_announce(differing: &[ListKind], announced: &[ListKind]) -> Vec<ListKind> {
    let is_due = |kind: &ListKind| differing.iter().chain(announced).any(|it| it.capability() == kind.capability());
    ListKind::ANNOUNCED.into_iter().filter(is_due).collect()
}

pub(super) async fn list_all(
    server: &Arc<Server>,
    instance: &Instance,
    connection: &Connection,
    patience: Duration,
    fingerprint: &str,
) -> Result<(), Diagnosis> {
    let (_, made) = instance.staleness.take();
    let patience = |kind| if kind == ListKind::Tools { patience } else { AT_START };
    let lists = join_all(ListKind::ALL.map(|kind| Fresh::fetch(connection, kind, patience(kind)))).await;
    let mut catalog = server.catalog_to_update(instance, connection);
    for (kind, list) in ListKind::ALL.into_iter().zip(lists) {
        match list {
            Ok(fresh) => catalog.put(fresh),
            Err(cause) if kind == ListKind::Tools => return Err(cause),
            Err(cause) if cause.code == Code::Timeout => instance.staleness.mark(kind, false),
            Err(cause) => catalog.warn(kind, vec![cause.message]),
        }
    }
    if server.definition.load().fingerprint == fingerprint {
        server.adopt(instance, catalog, &[]);
    }
    instance.staleness.settle(made);
    Ok(())
}

pub(super) async fn keep_fresh(server: Arc<Server>, instance: Arc<Instance>, connection: Arc<Connection>) {
    let fingerprint = server.definition.load().fingerprint.clone();
    let (staleness, mut echoes) = (&instance.staleness, 0);
    let mut marks = staleness.0.subscribe();
    while marks.wait_for(|marks| !marks.waiting.is_empty()).await.is_ok() {
        let (stale, made) = staleness.take();
        let lists = join_all(stale.keys().map(|&kind| Fresh::fetch(&connection, kind, IN_BACKGROUND))).await;
        let mut catalog = server.catalog_to_update(&instance, &connection);
        for (&kind, list) in stale.keys().zip(lists) {
            match list {
                Ok(fresh) => catalog.put(fresh),
                Err(cause) => catalog.warn(kind, vec![cause.message]),
            }
        }
        let announced: Vec<ListKind> = stale.into_iter().filter_map(|(kind, said)| said.then_some(kind)).collect();
        let is_current = server.definition.load().fingerprint == fingerprint;
        let differs = is_current && server.adopt(&instance, catalog, &announced);
        staleness.settle(made);
        sleep(BETWEEN_REFRESHES).await;
        let is_echo = !differs && announced.iter().any(|kind| marks.borrow().waiting.get(kind) == Some(&true));
        echoes = if is_echo { echoes + 1 } else { 0 };
        if echoes >= MAX_ECHOES {
            staleness.settle(staleness.take().1);
        }
    }
}
