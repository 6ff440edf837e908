//! [`Server`] is one MCP server that Patchbay knows, running or not. It ties together the server's entry, copies,
//! lists, log and status.

pub(crate) mod for_user;
pub(crate) mod frames;
pub(crate) mod log;
mod status;
mod task_owners;
pub(crate) mod tasks;
pub(crate) mod verdict;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::{ArcSwap, ArcSwapOption};
use parking_lot::Mutex;
use patchbay_config::{MCPServerConfigV2, OnToolChange, Scope, ServerId, quote};
use patchbay_connection::{Connection, ListKind, MCPTool};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::Locks;
use patchbay_storage::{blocking, now_ms};
use patchbay_wire::LogLevel;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use self::frames::{Frame, Frames};
use self::log::{Log, LogLine, LogSource};
use self::status::status_of;
use self::task_owners::TaskOwners;
use crate::copies::copy::{Command, Lease, ServerCopy};
use crate::copies::set::Copies;
use crate::copies::status::status_of_copies;
use crate::definition::Definition;
use crate::events::{Event, Listeners, Notice};
use crate::lists::catalog::{Catalog, OwnLists};
use crate::masking::mask_diagnosis;
use crate::origin::Origin;
use crate::packages::revival::{Revival, revivals_after, with_revival_hint};
use crate::review::difference::ToolChange;
use crate::review::{MissingTools, ToolReview};
use crate::services::Services;
use crate::status::{CopyStatus, ServerStatus, State};

pub struct Server {
    pub(crate) id: ServerId,
    /// A temporary server is not saved, and is hidden from clients.
    pub(crate) is_temporary: bool,
    pub(crate) services: Arc<Services>,
    pub(crate) definition: ArcSwap<Definition>,
    /// The lists for the user, and for every client without a private copy.
    pub(crate) catalog: ArcSwapOption<Catalog>,
    pub(crate) copies: Copies,
    pub(crate) review: Arc<ToolReview>,
    pub(crate) frames: Frames,
    pub(crate) task_owners: TaskOwners,
    /// Whether the user has stopped the server. A client's call does not start such a server.
    pub(crate) is_stopped: AtomicBool,
    /// The most detailed level that any client has asked for.
    pub(crate) log_level: Mutex<Option<LogLevel>>,
    /// Cancelled when the server is removed, or the manager shuts down.
    pub(crate) removed: CancellationToken,
    /// Held for writing while the server moves to another install. No copy starts meanwhile.
    pub(crate) switching_installs: tokio::sync::RwLock<()>,
    log: Mutex<Log>,
    announced_status: Mutex<Option<ServerStatus>>,
    known_since_ms: u64,
}

// The entry.
impl Server {
    pub(crate) fn new(definition: Definition, is_temporary: bool, services: &Arc<Services>) -> Arc<Self> {
        let id = definition.identity.id.clone();
        let accepted_tools = services.stored.as_ref().map(|stored| stored.accepted_tools.clone());
        Arc::new(Self {
            review: Arc::new(ToolReview::new(id.clone(), accepted_tools)),
            id,
            is_temporary,
            services: services.clone(),
            definition: ArcSwap::from_pointee(definition),
            catalog: ArcSwapOption::empty(),
            copies: Copies::default(),
            frames: Frames::default(),
            task_owners: TaskOwners::default(),
            is_stopped: AtomicBool::new(false),
            log_level: Mutex::default(),
            removed: services.shutdown.child_token(),
            switching_installs: tokio::sync::RwLock::default(),
            log: Mutex::default(),
            announced_status: Mutex::default(),
            known_since_ms: now_ms(),
        })
    }

    /// A server may be renamed while it runs.
    pub fn name(&self) -> Arc<str> {
        self.definition.load().identity.name.clone()
    }

    /// What the server's state is stored under.
    pub fn id(&self) -> &ServerId {
        &self.id
    }

    /// The server's entry, or why the entry was rejected.
    pub fn config(&self) -> Result<MCPServerConfigV2, Diagnosis> {
        self.definition.load().config.clone()
    }

    /// Whether AI clients may see the server.
    pub fn is_visible_to_clients(&self) -> bool {
        !self.is_temporary && !self.definition.load().settings.disabled
    }

    /// Whether the entry hides that tool from AI clients.
    pub fn is_switched_off(&self, tool: &str) -> bool {
        !self.definition.load().settings.offers(tool)
    }

    pub fn scope(&self) -> Scope {
        self.definition.load().settings.scope
    }

    /// Whether the server is to behave as if its client ran it, as its entry says by `environment: "client"`.
    pub fn runs_as_if_by_client(&self) -> bool {
        self.definition.load().runs_as_if_by_client()
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.definition.load().is_remote()
    }

    /// Whether the entry asks to have that variable from its environment.
    pub fn refers_to_variable(&self, name: &str) -> bool {
        self.definition.load().named_variables.iter().any(|named| named == name)
    }

    pub(crate) fn fingerprint(&self) -> String {
        self.definition.load().fingerprint.clone()
    }

    pub(crate) fn has_fingerprint(&self, fingerprint: &str) -> bool {
        self.definition.load().fingerprint == fingerprint
    }

    pub(crate) fn redefine(&self, definition: Definition) {
        let before = self.definition.swap(Arc::new(definition));
        if !self.has_fingerprint(&before.fingerprint) {
            self.catalog.store(None);
        }
    }

    /// Whether that client has begun a task of that id on any copy.
    pub fn has_task(&self, task: &str, client: &Origin) -> bool {
        self.task_owners.has_task_on_any_copy(task, client)
    }

    /// Whether the server has been taken out of the manager, or the manager has shut down.
    pub fn is_removed(&self) -> bool {
        self.removed.is_cancelled()
    }

    /// Ends a server that has been taken out of the manager.
    pub(crate) fn retire(&self) {
        self.removed.cancel();
        self.announce_lists(ListKind::ANNOUNCED);
        self.services.events.publish(Event::ServerRemoved { name: self.name().to_string() });
    }
}

// Running and stopping.
impl Server {
    /// The error says why the server must not be started.
    pub(crate) fn may_run(&self) -> Result<(), Diagnosis> {
        let definition = self.definition.load();
        definition.check_accepted()?;
        if definition.settings.disabled {
            let name = self.name();
            let hint = format!("switch it on in Patchbay, or with `patchbay enable {}`", quote(&name));
            return Err(Diagnosis::new(Code::Disabled, format!("`{name}` is disabled"))
                .hint(hint)
                .window_hint("enable it first"));
        }
        if self.is_stopped.load(Ordering::Acquire) {
            return Err(self.stopped_by_user());
        }
        Ok(())
    }

    pub(crate) fn stopped_by_user(&self) -> Diagnosis {
        let name = self.name();
        Diagnosis::new(Code::Stopped, format!("`{name}` has been stopped"))
            .hint(format!(
                "it was stopped by the user: start it in Patchbay, or with `patchbay start {}`",
                quote(&name)
            ))
            .window_hint("it stays stopped until you start it")
    }

    /// Notes whether the user has stopped the server, also for later runs. No copy is started or ended by this.
    pub(crate) async fn set_stopped(&self, is_stopped: bool) -> Result<(), Diagnosis> {
        let was_stopped = self.is_stopped.swap(is_stopped, Ordering::AcqRel);
        // A repeated stop is stored again, since the first may have met a full disk.
        if !was_stopped && !is_stopped {
            return Ok(());
        }
        self.announce_status();
        // A client that came while the server was stopped has been given no lists.
        let restarted_copies = if is_stopped { Vec::new() } else { self.copies.all() };
        for copy in restarted_copies {
            if copy.is_private() && self.catalog_for_copy(&copy).is_none() {
                self.announce_lists_to(Listeners::OfCopy(copy.id), ListKind::ANNOUNCED);
            }
        }
        if !self.is_temporary
            && let Some(stored) = self.services.stored.clone()
        {
            let id = self.id.clone();
            blocking(move || stored.stops.set(id, is_stopped)).await?;
        }
        Ok(())
    }

    /// The connection of a leased copy, which is started if need be. With `try_afresh`, a start is tried even right
    /// after a failure.
    pub(crate) async fn connect(&self, lease: &Lease, try_afresh: bool) -> Result<Arc<Connection>, Diagnosis> {
        if let Some(connection) = lease.copy.connection() {
            return Ok(connection);
        }
        let (reply, mut replied) = oneshot::channel();
        lease.copy.tell(Command::Connect { try_afresh, reply });
        // A start has its own timeout. A restart waits for running calls, which can last for ever by reporting
        // progress, so the wait for that ends after the call timeout.
        let call_timeout = self.definition.load().settings.call_timeout();
        loop {
            if let Ok(reply) = tokio::time::timeout(call_timeout, &mut replied).await {
                return reply.unwrap_or_else(|_| {
                    let message = format!("`{}` was removed, or Patchbay is quitting", self.name());
                    Err(Diagnosis::new(Code::Stopped, message))
                });
            }
            if lease.copy.state.lock().state == State::FinishingCalls {
                let name = self.name();
                let message = format!("`{name}` restarts once an earlier call has ended, so this request was not sent");
                let hint =
                    format!("try again later, or cut that call off with `patchbay restart {} --now`", quote(&name));
                return Err(Diagnosis::new(Code::Busy, message)
                    .hint(hint)
                    .window_hint("try again later, or cut that call off with Restart now"));
            }
        }
    }
}

// The lists.
impl Server {
    /// `None` if the server has never been listed under this definition.
    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.catalog.load_full()
    }

    /// The lists as a client gets them, given that client's [`own_lists`](crate::Client::own_lists).
    pub fn catalog_for_client(&self, own_lists: &[Arc<OwnLists>]) -> Option<Arc<Catalog>> {
        // Under `on_tool_change: "hold"`, changes are found by comparing one list for the whole server, so no client
        // may be shown another list.
        match own_lists.iter().find(|own| own.server == self.id) {
            Some(own) if !self.holds_changes() => own.catalog.clone(),
            _ => self.catalog(),
        }
    }

    pub(crate) fn catalog_for_copy(&self, copy: &ServerCopy) -> Option<Arc<Catalog>> {
        if copy.is_private() && !self.holds_changes() { copy.own_catalog() } else { self.catalog() }
    }

    /// Whether the server has ever asked a question without saying for which call.
    pub(crate) fn needs_copy_per_client(&self) -> bool {
        self.catalog.load().as_ref().is_some_and(|catalog| catalog.asks_questions)
    }

    /// Whether the server asks for roots by itself, once it has started. `None` if that has yet to be seen.
    pub(crate) fn asks_for_roots(&self) -> Option<bool> {
        self.catalog.load().as_ref()?.asks_for_roots
    }

    /// Notes something that the server has been seen to do, such as asking for roots. The note is cached with the
    /// server's lists, for later runs.
    pub(crate) fn record_observed_behaviour(&self, note: impl FnOnce(&mut Catalog)) {
        let Some(catalog) = self.catalog() else { return };
        let mut catalog = Arc::unwrap_or_clone(catalog);
        note(&mut catalog);
        let catalog = Arc::new(catalog);
        self.catalog.store(Some(catalog.clone()));
        self.cache_lists(None, catalog);
        self.announce_status();
    }

    /// Writes lists to the cache in the background: under a copy's `context`, or with `None` as the server's latest
    /// lists.
    pub(crate) fn cache_lists(&self, context: Option<String>, catalog: Arc<Catalog>) {
        if self.is_temporary {
            return;
        }
        let Some(stored) = self.services.stored.clone() else { return };
        let fingerprint = self.fingerprint();
        let masker = self.services.masker().clone();
        let store = move || stored.catalogs.store(&fingerprint, context.as_deref(), &catalog, &masker);
        self.services.tasks.spawn_blocking(store);
    }

    /// Drops the lists and starts the server again if it was wanted: after a sign-in, or when a secret has changed.
    pub(crate) async fn forget_lists_and_restart(&self) {
        self.forget_lists().await;
        self.copies.reload();
        self.announce_lists(ListKind::ANNOUNCED);
        self.announce_status();
    }

    pub(crate) async fn forget_lists(&self) {
        self.catalog.store(None);
        for copy in self.copies.all() {
            copy.set_own_catalog(None);
        }
        if let Some(stored) = self.services.stored.clone() {
            let fingerprint = self.fingerprint();
            blocking(move || stored.catalogs.forget(&fingerprint)).await;
        }
    }

    /// Tells all clients that what they see of these lists has changed.
    pub(crate) fn announce_lists(&self, kinds: impl IntoIterator<Item = ListKind>) {
        self.announce_lists_to(Listeners::All, kinds);
    }

    pub(crate) fn announce_lists_to(&self, listeners: Listeners, kinds: impl IntoIterator<Item = ListKind>) {
        let events = &self.services.events;
        events.outdate_merged_lists();
        events.publish(Event::ListsChanged { server: self.name().to_string() });
        if self.is_temporary {
            return;
        }
        for kind in kinds {
            events.publish_notice(Notice::ListChanged { server: self.name(), listeners, kind });
        }
    }
}

// Changed tools.
impl Server {
    /// Whether new and changed tools are withheld from clients until the user approves them.
    pub(crate) fn holds_changes(&self) -> bool {
        self.definition.load().settings.on_tool_change == OnToolChange::Hold
    }

    /// Whether that tool differs from the definition that the user has accepted.
    pub fn has_changed(&self, tool: &str) -> bool {
        self.review.has_changed(tool)
    }

    pub fn tool_changes(&self) -> Vec<ToolChange> {
        self.review.changes(self.holds_changes())
    }

    /// Accepts changes by their [`ToolChange::digest`], so that none is accepted that the user has not been shown.
    pub async fn approve(&self, digests: Vec<String>) -> Result<(), Diagnosis> {
        let review = self.review.clone();
        let name = self.name();
        blocking(move || review.accept(&name, &digests)).await?;
        self.announce_status();
        self.announce_lists([ListKind::Tools]);
        Ok(())
    }

    /// Compares `tools` with the accepted definitions. This must run before clients can see `tools`. `listed_before` is
    /// what the same private copy listed before.
    pub(crate) fn review_tools(&self, tools: &[MCPTool], listed_before: &[MCPTool]) {
        if self.is_temporary {
            return;
        }
        let has_one_copy = self.definition.load().has_one_copy();
        let missing = if has_one_copy { MissingTools::Removed } else { MissingTools::RemovedIfAmong(listed_before) };
        let is_first_list = self.review.compare(tools, missing, self.services.masker());
        if is_first_list && self.services.stored.is_some() {
            let review = self.review.clone();
            self.services.tasks.spawn_blocking(move || review.save());
        }
    }
}

// The package.
impl Server {
    /// `None` if the server is not one that could be locked here.
    pub(crate) fn locks(&self) -> Option<&Locks> {
        if self.is_temporary {
            return None;
        }
        self.services.launcher.locks.as_ref()
    }

    /// The ways to revive the server after a failed start. There are none unless its package seems to be at fault.
    pub fn revivals_after(&self, cause: &Diagnosis) -> Vec<Revival> {
        match (&self.definition.load().recipe, self.locks()) {
            (Some(Ok(recipe)), Some(locks)) => revivals_after(cause, recipe, &locks.known(&self.id)),
            _ => Vec::new(),
        }
    }

    /// Gives a failed start those ways as its hint.
    pub fn advise_revival(&self, cause: Diagnosis) -> Diagnosis {
        let revivals = self.revivals_after(&cause);
        with_revival_hint(cause, &self.name(), &revivals)
    }
}

// The status and the log.
impl Server {
    pub fn status(&self) -> ServerStatus {
        status_of(self)
    }

    /// The copies that run or have failed, oldest first.
    pub async fn copies(&self) -> Vec<CopyStatus> {
        status_of_copies(self.copies.all()).await
    }

    /// The last lines of the log.
    pub fn log(&self) -> Vec<LogLine> {
        self.log.lock().lines()
    }

    /// The raw messages after the number `seq`. If there are none, this waits a while. With `None`, all kept frames
    /// come at once.
    pub async fn frames(&self, seq: Option<u64>) -> Vec<Frame> {
        self.frames.read(seq, self.services.masker(), &self.removed).await
    }

    /// All that is kept of the raw message with that number. `None` if it has been dropped.
    pub fn whole_frame(&self, seq: u64) -> Option<Frame> {
        self.frames.read_whole(seq, self.services.masker())
    }

    pub fn clear_frames(&self) {
        self.frames.clear();
    }

    /// Publishes the status if it has changed.
    pub(crate) fn announce_status(&self) {
        let mut announced = self.announced_status.lock();
        let status = self.status();
        if announced.as_ref() != Some(&status) && !self.is_removed() {
            *announced = Some(status.clone());
            self.services.events.publish(Event::Server { server: Box::new(status) });
        }
    }

    pub(crate) fn write_log(&self, source: LogSource, text: &str) {
        let text = self.services.masker().mask(text);
        let line = self.log.lock().push(source, &text);
        self.services.events.publish(Event::Log { server: self.name().to_string(), line });
    }

    pub(crate) fn mask_diagnosis(&self, cause: Diagnosis) -> Diagnosis {
        mask_diagnosis(self.services.masker(), cause)
    }
}
