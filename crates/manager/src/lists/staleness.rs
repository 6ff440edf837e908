//! Which lists of a copy are known or suspected to have changed.

use std::collections::BTreeMap;
use std::time::Duration;

use patchbay_connection::ListKind;
use patchbay_storage::now_ms;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

#[derive(Default)]
pub(crate) struct Staleness(watch::Sender<Marks>);

#[derive(Default)]
struct Marks {
    stale: StaleLists,
    /// How many marks have ever been made.
    made: u64,
    /// How many of those have been dealt with.
    settled: u64,
    /// When the fetch began that is under way.
    fetching_since: Option<Instant>,
    last_fetches: BTreeMap<ListKind, Fetch>,
}

/// When a list was last asked for, and what the server said of how long it holds.
#[derive(Clone, Copy)]
pub(super) struct Fetch {
    /// The time of day, since the other clock stands still while the computer sleeps.
    at_ms: u64,
    pub(super) ttl_ms: Option<u64>,
}

impl Fetch {
    pub(super) fn age_ms(self) -> u64 {
        now_ms().abs_diff(self.at_ms)
    }
}

/// For each stale list, whether the server has announced the change itself.
pub(super) type StaleLists = BTreeMap<ListKind, bool>;

impl Staleness {
    pub(crate) fn mark_announced(&self, kind: ListKind) {
        self.mark(kind, true);
    }

    pub(crate) fn mark_suspected(&self, kind: ListKind) {
        self.mark(kind, false);
    }

    fn mark(&self, kind: ListKind, is_announced: bool) {
        self.0.send_modify(|marks| {
            *marks.stale.entry(kind).or_default() |= is_announced;
            marks.made += 1;
        });
    }

    pub(super) fn is_announced(&self, kind: ListKind) -> bool {
        self.0.borrow().stale.get(&kind) == Some(&true)
    }

    pub(super) fn note_fetch(&self, kind: ListKind, ttl_ms: Option<u64>) {
        self.0.send_modify(|marks| {
            marks.last_fetches.insert(kind, Fetch { at_ms: now_ms(), ttl_ms });
        });
    }

    pub(super) fn last_fetch(&self, kind: ListKind) -> Option<Fetch> {
        self.0.borrow().last_fetches.get(&kind).copied()
    }

    /// Takes the stale lists, and the number to give to [`Staleness::settle`] once they have been fetched.
    pub(super) fn take(&self) -> (StaleLists, u64) {
        let mut taken = Default::default();
        self.0.send_modify(|marks| {
            marks.fetching_since = Some(Instant::now());
            taken = (std::mem::take(&mut marks.stale), marks.made);
        });
        taken
    }

    pub(super) fn settle(&self, made: u64) {
        self.0.send_modify(|marks| {
            marks.fetching_since = None;
            marks.settled = marks.settled.max(made);
        });
    }

    pub(super) async fn wait_until_stale(&self) {
        let _ = self.0.subscribe().wait_for(|marks| !marks.stale.is_empty()).await;
    }

    /// Waits for the marks that have been made so far, and not for later ones.
    ///
    /// `timeout` counts from the start of a fetch that is under way, so a server that hangs holds up only one listing.
    pub(super) async fn wait_until_settled(&self, timeout: Duration) {
        let made = self.0.borrow().made;
        let began = self.0.borrow().fetching_since.unwrap_or_else(Instant::now);
        let _ = timeout_at(began + timeout, self.0.subscribe().wait_for(|marks| marks.settled >= made)).await;
    }
}
