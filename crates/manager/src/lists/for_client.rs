//! Gets a server's handshake and lists ready for a client: from the cache if they hold there, or else from the server.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use patchbay_connection::{Audience, HandshakeResult, ListKind};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{blocking, now_ms};
use patchbay_wire::Raw;
use tokio::time::{sleep, timeout};

use super::catalog::Catalog;
use super::refresh::{REFRESH_TIMEOUT, refresh_lists};
use crate::client::Client;
use crate::copies::choice::{CopyChoice, lease_common_copy};
use crate::copies::copy::{Claim, Lease, ServerCopy};
use crate::roots::{offers_roots, real_folder};
use crate::server::Server;
use crate::status::State;

/// Cached lists are checked after this pause, so that starting the server does not slow the client's own start.
const BEFORE_CHECKING: Duration = Duration::from_secs(1);
/// The cached lists of a server that is not linked are checked only once they are this old.
const TRUSTED_FOR_MS: u64 = 24 * 3600 * 1000;

/// One server's lists, as one client is about to get them.
#[derive(Clone, Copy)]
pub struct ClientLists<'a> {
    pub server: &'a Arc<Server>,
    pub client: &'a Arc<Client>,
    pub capabilities: &'a Raw,
    /// How long to wait for the server, counted from when its start began. Lists that come later are announced.
    /// `None` is as long as the server may take to start.
    pub start_timeout: Option<Duration>,
}

impl<'a> ClientLists<'a> {
    /// What the server says of itself to a client that is in its handshake, and so cannot be asked anything yet.
    /// `None` means that the handshake is not known yet.
    pub async fn handshake(self) -> Result<Option<HandshakeResult>, Diagnosis> {
        let server = self.server;
        if self.must_wait_for_roots() {
            let mut handshake = server.catalog().map(|catalog| catalog.handshake.clone());
            if let Some(handshake) = &mut handshake
                && server.runs_as_if_by_client()
            {
                // The instructions may be about another project.
                handshake.instructions = None;
            }
            return Ok(handshake);
        }
        let copy = if self.uses_common_copy() { None } else { self.choice().attach(None).ok() };
        let Some(copy) = copy.filter(|copy| copy.is_private()) else {
            self.list_common_copy().await?;
            return Ok(server.catalog().map(|catalog| catalog.handshake.clone()));
        };
        // The server may not list anything until it has the roots, which the client gives only after its handshake.
        tokio::select! {
            biased;
            listed = self.list_private_copy(&copy) => listed?,
            () = copy.wait_for_handshake() => {}
        }
        let of_this_start = copy.handshake.borrow().clone();
        Ok(of_this_start.or_else(|| server.catalog_for_copy(&copy).map(|catalog| catalog.handshake.clone())))
    }

    /// Makes sure that [`Server::catalog_for_client`] has the client's lists, and starts the server if that is needed.
    pub async fn prepare(self, audience: &dyn Audience) -> Result<(), Diagnosis> {
        let copy = if self.uses_common_copy() { None } else { self.choice().choose(audience).await.ok() };
        match copy {
            Some(copy) if copy.is_private() => self.list_private_copy(&copy).await,
            // A client with no folder may still see what a `project` server offers. Its call tells it what is missing.
            _ => self.list_common_copy().await,
        }
    }

    /// After [`ClientLists::prepare`], waits a moment for one list to be up to date. No process is started for this.
    pub async fn refresh(self, kind: ListKind) {
        let mut copies = self.server.copies.all();
        let has_private_copy = self.client.has_private_copy_of(&self.server.id);
        copies.retain(|copy| if copy.is_private() { self.client.uses(copy.id) } else { !has_private_copy });
        if !has_private_copy && copies.is_empty() && self.must_connect_for(kind, self.server.catalog()) {
            copies.push(lease_common_copy(self.server).copy.clone());
        }
        join_all(copies.iter().map(|copy| self.refresh_copy(copy, kind))).await;
    }

    async fn refresh_copy(self, copy: &Arc<ServerCopy>, kind: ListKind) {
        if copy.connection().is_some() {
            refresh_lists(copy, &[kind]).await;
        } else if self.must_connect_for(kind, self.server.catalog_for_copy(copy)) {
            // A server that cannot be reached shows that in its status, and the client gets the old list.
            let briefly = Self { start_timeout: Some(REFRESH_TIMEOUT), ..self };
            let _ = briefly.wait_for_start(&copy.lease(Claim::Call), false).await;
        }
    }

    /// Reaching a remote server costs little, so its `ttlMs` holds while it is idle too.
    fn must_connect_for(self, kind: ListKind, cached: Option<Arc<Catalog>>) -> bool {
        self.server.is_remote() && self.server.may_run().is_ok() && cached.is_some_and(|it| it.has_expired(kind))
    }

    fn choice(self) -> CopyChoice<'a> {
        CopyChoice::new(self.server, self.client, self.capabilities)
    }

    fn uses_common_copy(self) -> bool {
        let has_moved = self.server.needs_copy_per_client() && self.client.has_private_copy_of(&self.server.id);
        self.server.definition.load().has_one_copy() && !has_moved
    }

    /// Whether only the client's roots can tell which project it is in.
    fn must_wait_for_roots(self) -> bool {
        let is_in_a_project = self.client.folder().is_some_and(|folder| {
            let home = std::env::home_dir().map(real_folder);
            folder.parent().is_some() && Some(folder) != home
        });
        self.choice().depends_on_roots() && !is_in_a_project && offers_roots(self.capabilities)
    }

    async fn list_common_copy(self) -> Result<(), Diagnosis> {
        let server = self.server;
        if let Some(catalog) = server.catalog() {
            let is_running = server.copies.all().iter().any(|copy| !copy.is_private() && copy.connection().is_some());
            if is_running || server.may_run().is_err() {
                return Ok(());
            }
            if !catalog.is_outdated() {
                if is_old(catalog.listed_at_ms) {
                    check_soon(server.clone(), lease_common_copy(server).copy.clone());
                }
                return Ok(());
            }
        }
        self.wait_for_start(&lease_common_copy(server), false).await
    }

    async fn list_private_copy(self, copy: &Arc<ServerCopy>) -> Result<(), Diagnosis> {
        let server = self.server;
        let has_new_client = std::mem::take(&mut copy.usage.lock().has_new_client);
        if copy.connection().is_some() {
            return Ok(());
        }
        if server.catalog_for_copy(copy).is_none() {
            load_cached_lists(server, copy).await;
        }
        if let Some(catalog) = server.catalog_for_copy(copy)
            && !catalog.is_outdated()
        {
            // `npx` may bring a new version at any start, and nothing on disk tells of that.
            if has_new_client && (server.runs_as_if_by_client() || is_old(catalog.listed_at_ms)) {
                check_soon(server.clone(), copy.clone());
            }
            return Ok(());
        }
        self.wait_for_start(&copy.lease(Claim::Call), has_new_client).await
    }

    async fn wait_for_start(self, lease: &Lease, try_afresh: bool) -> Result<(), Diagnosis> {
        let starting = self.server.connect(lease, try_afresh);
        let Some(start_timeout) = self.start_timeout else {
            starting.await?;
            return Ok(());
        };
        let current = lease.copy.state.lock().clone();
        let time_left = if current.problem.is_some() && !try_afresh {
            Duration::ZERO
        } else if matches!(current.state, State::Starting | State::FinishingCalls) {
            start_timeout.saturating_sub(Duration::from_millis(now_ms().saturating_sub(current.since_ms)))
        } else {
            start_timeout
        };
        // A server that is still starting has not failed.
        if let Ok(started) = timeout(time_left, starting).await {
            started?;
        }
        Ok(())
    }
}

/// Gives a copy the lists that were cached for its context.
async fn load_cached_lists(server: &Server, copy: &ServerCopy) {
    let Some(stored) = server.services.stored.clone() else { return };
    let fingerprint = server.fingerprint();
    let fingerprint_to_load = fingerprint.clone();
    let context = copy.context.cache_name();
    let cached = blocking(move || stored.catalogs.load(&fingerprint_to_load, Some(&context))).await;
    let is_still_wanted = server.has_fingerprint(&fingerprint) && copy.own_catalog().is_none();
    if let Some(catalog) = cached
        && is_still_wanted
        && !catalog.is_outdated()
    {
        copy.set_own_catalog(Some(Arc::new(catalog)));
        server.services.events.outdate_merged_lists();
    }
}

/// Starts a copy in a moment, which lists it again and announces any difference.
fn check_soon(server: Arc<Server>, copy: Arc<ServerCopy>) {
    tokio::spawn(async move {
        sleep(BEFORE_CHECKING).await;
        let is_wanted = !copy.is_private() || !copy.usage.lock().attached.is_empty();
        if is_wanted {
            // A failure shows in the server's status.
            let _ = server.connect(&copy.lease(Claim::Call), copy.is_private()).await;
        }
    });
}

fn is_old(listed_at_ms: u64) -> bool {
    now_ms().saturating_sub(listed_at_ms) > TRUSTED_FOR_MS
}
