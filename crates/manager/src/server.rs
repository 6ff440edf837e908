//! One server: its definition, catalog, log and running copies.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::{ArcSwap, ArcSwapOption};
use parking_lot::Mutex;
use patchbay_config::{Code, Diagnosis, MCPServerConfigV2, Scope, ServerInfo, Settings};
use patchbay_connection::wire::{JsonText, LogLevel, Notification, Raw};
use patchbay_connection::{Connection, ListKind};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::changes::Review;
use crate::client::Client;
use crate::events::{Event, Notice, now_ms};
use crate::frames::Tap;
use crate::instance::{Claim, Command, Instance, Key, Lease, View};
use crate::log::{Log, LogLine, LogSource};
use crate::manager::Shared;
use crate::status::{ServerStatus, State};
use crate::supervisor::Supervisor;

const MAX_INSTANCES: usize = 128;
/// Of a notification that is shown to the user.
const MAX_SHOWN: usize = 16 << 10;

/// An entry as it was read.
#[derive(Clone, PartialEq)]
pub(crate) struct Definition {
    pub(crate) config: Result<MCPServerConfigV2, Diagnosis>,
    pub(crate) settings: Settings,
    pub(crate) fingerprint: String,
    pub(crate) warnings: Vec<String>,
    target: String,
}

impl Definition {
    pub(crate) fn new(config: Result<MCPServerConfigV2, Diagnosis>, warnings: Vec<String>) -> Self {
        let known = config.as_ref().ok();
        Self {
            settings: known.map(|config| config.settings.clone()).unwrap_or_default(),
            fingerprint: known.map(MCPServerConfigV2::fingerprint).unwrap_or_default(),
            target: known.map(|config| config.masked().target()).unwrap_or_default(),
            config,
            warnings,
        }
    }
}

/// A server that the manager knows, running or not.
pub struct Server {
    pub(crate) name: Arc<str>,
    pub(crate) temporary: bool,
    pub(crate) shared: Arc<Shared>,
    pub(crate) definition: ArcSwap<Definition>,
    pub(crate) catalog: ArcSwapOption<Catalog>,
    pub(crate) review: Review,
    pub(crate) tap: Tap,
    pub(crate) stopped: AtomicBool,
    /// The most detailed level that any client has asked for.
    pub(crate) log_level: Mutex<Option<LogLevel>>,
    pub(crate) instances: Mutex<HashMap<Key, Arc<Instance>>>,
    /// Cancelled when the server is removed, or the manager shuts down.
    pub(crate) retired: CancellationToken,
    log: Mutex<Log>,
    announced: Mutex<Option<ServerStatus>>,
    known_since_ms: u64,
}

impl Server {
    pub(crate) fn new(name: &str, definition: Definition, temporary: bool, shared: &Arc<Shared>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            temporary,
            shared: shared.clone(),
            definition: ArcSwap::from_pointee(definition),
            catalog: ArcSwapOption::empty(),
            review: Review::default(),
            tap: Tap::default(),
            stopped: AtomicBool::new(false),
            log_level: Mutex::default(),
            instances: Mutex::default(),
            retired: shared.shutdown.child_token(),
            log: Mutex::default(),
            announced: Mutex::default(),
            known_since_ms: now_ms(),
        })
    }

    /// Its name.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its definition, or why its entry was rejected.
    pub fn config(&self) -> Result<MCPServerConfigV2, Diagnosis> {
        self.definition.load().config.clone()
    }

    /// Its lists, unless it has never been listed under this definition.
    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.catalog.load_full()
    }

    /// Whether AI clients may see it.
    pub fn is_public(&self) -> bool {
        !self.temporary && !self.definition.load().settings.disabled
    }

    /// Whether AI clients may list and call that tool.
    pub fn offers(&self, tool: &str) -> bool {
        !self.is_switched_off(tool) && !self.holds(tool)
    }

    /// Whether its entry hides that tool from AI clients.
    pub fn is_switched_off(&self, tool: &str) -> bool {
        !self.definition.load().settings.offers(tool)
    }

    /// Who shares a copy of it.
    pub fn scope(&self) -> Scope {
        self.definition.load().settings.scope
    }

    /// The last lines of its log.
    pub fn log(&self) -> Vec<LogLine> {
        self.log.lock().lines()
    }

    /// How it is now.
    pub fn status(&self) -> ServerStatus {
        let definition = self.definition.load();
        let views: Vec<View> = self.instances().iter().map(|instance| instance.view.lock().clone()).collect();
        let instances = views.iter().filter(|view| view.state == State::Running).count();
        let view = views.into_iter().min_by_key(|view| (view.state, view.since_ms));
        let mut view = view.unwrap_or(View { since_ms: self.known_since_ms, ..View::new(State::Idle) });
        if view.state > State::Stopping
            && let Err(cause) = self.may_run()
        {
            (view.state, view.problem) = match cause.code {
                Code::Disabled => (State::Disabled, None),
                Code::Stopped => (State::Stopped, None),
                _ => (State::Failed, Some(cause)),
            };
        }
        let catalog = self.catalog();
        let catalog = catalog.as_deref();
        let config = definition.config.as_ref().ok();
        let count = |count: fn(&Catalog) -> usize| catalog.map_or(0, count);
        let mask = |text: &str| self.shared.masker.mask(text).into_owned();
        let reported = catalog.and_then(|catalog| {
            let info = &catalog.greeting.server_info;
            let text = |key: &str| info.read::<String>(key).as_deref().map(mask);
            Some(ServerInfo { name: text("name")?, version: text("version").unwrap_or_default() })
        });
        let of_lists = catalog.into_iter().flat_map(|catalog| catalog.warnings.values().flatten());
        let (changed_tools, held_tools) = self.count_changes();
        ServerStatus {
            name: self.name.to_string(),
            state: view.state,
            pid: view.pid,
            tools: count(|catalog| catalog.tools.len()),
            changed_tools,
            held_tools,
            resources: count(|catalog| catalog.resources.len() + catalog.templates.len()),
            prompts: count(|catalog| catalog.prompts.len()),
            transport: config.map(MCPServerConfigV2::transport_type),
            target: mask(&definition.target),
            temporary: self.temporary,
            scope: definition.settings.scope,
            instances,
            since_ms: view.since_ms,
            retry_at_ms: view.retry_at_ms,
            problem: view.problem,
            warnings: definition.warnings.iter().chain(of_lists).map(|warning| mask(warning)).collect(),
            listed_at_ms: catalog.map(|catalog| catalog.listed_at_ms),
            protocol_version: catalog.map(|catalog| catalog.greeting.revision.to_string()),
            server_info: reported.or_else(|| config?.server_info.clone()),
        }
    }

    /// Why it must not be started, if it must not.
    pub(crate) fn may_run(&self) -> Result<(), Diagnosis> {
        let (name, definition) = (&self.name, self.definition.load());
        definition.config.as_ref().map_err(Clone::clone)?;
        if definition.settings.disabled {
            let hint = format!("switch it on in Patchbay, or with `patchbay enable {name}`");
            return Err(Diagnosis::new(Code::Disabled, format!("`{name}` is disabled")).hint(hint));
        }
        if self.stopped.load(Ordering::Acquire) {
            return Err(self.stopped_by_user());
        }
        Ok(())
    }

    pub(crate) fn stopped_by_user(&self) -> Diagnosis {
        Diagnosis::new(Code::Stopped, format!("`{}` was stopped by the user", self.name))
            .hint(format!("start it in Patchbay, or with `patchbay start {}`", self.name))
    }

    pub(crate) fn instances(&self) -> Vec<Arc<Instance>> {
        self.instances.lock().values().cloned().collect()
    }

    /// Which copy serves that client.
    pub(crate) fn key_for(&self, client: &Client) -> Result<Key, Diagnosis> {
        match (self.scope(), client.folder()) {
            (Scope::Project, Some(folder)) => Ok(Key::Project(folder.to_owned())),
            (Scope::Shared, _) => Ok(Key::Shared),
            _ if client.origin.is_user() => Ok(Key::Shared),
            (Scope::Session, _) => Ok(Key::Session(client.id)),
            (Scope::Project, None) => {
                let message =
                    format!("`{}` runs once for each project, and this client has named no folder", self.name);
                Err(Diagnosis::new(Code::NoProjectFolder, message)
                    .hint("connect through `patchbay connect`, have the client offer roots, or change the `scope`"))
            }
        }
    }

    /// Claims a copy for one call, setting up its supervisor if it has none.
    pub(crate) fn lease(self: &Arc<Self>, key: Key, client: Option<&Client>) -> Result<Lease, Diagnosis> {
        let mut instances = self.instances.lock();
        if let Some(instance) = instances.get(&key) {
            return Ok(instance.lease(Claim::Call));
        }
        if instances.len() >= MAX_INSTANCES {
            return Err(Diagnosis::new(Code::Busy, format!("`{}` already has {MAX_INSTANCES} copies", self.name))
                .hint("close some clients, or set its `scope` to `shared`"));
        }
        let folder = client.and_then(Client::folder).filter(|_| key != Key::Shared).map(ToOwned::to_owned);
        let (instance, commands) = Instance::new(key.clone(), folder);
        instances.insert(key, instance.clone());
        let lease = instance.lease(Claim::Call);
        self.shared.tasks.spawn(Supervisor::new(self.clone(), instance, commands).run());
        Ok(lease)
    }

    /// The connection of a leased copy, which is started if need be.
    pub(crate) async fn connect(&self, lease: &Lease, by_user: bool) -> Result<Arc<Connection>, Diagnosis> {
        if let Some(connection) = lease.instance.connection() {
            return Ok(connection);
        }
        let (reply, replied) = oneshot::channel();
        lease.instance.tell(Command::Need { by_user, reply });
        let gone = || Diagnosis::new(Code::Stopped, format!("`{}` was removed, or Patchbay is quitting", self.name));
        replied.await.unwrap_or_else(|_| Err(gone()))
    }

    /// Ends every copy, and waits for that.
    pub(crate) async fn stop_copies(&self) {
        let stopping = self.instances().into_iter().map(|instance| {
            let (done, stopped) = oneshot::channel();
            let mut usage = instance.usage.lock();
            (usage.started_by_hand, usage.connection) = (false, None);
            instance.stopped.notify_waiters();
            instance.tell(Command::Stop { done });
            stopped
        });
        futures_util::future::join_all(stopping).await;
    }

    /// See [`MCPServerManager::forget_lists`](crate::MCPServerManager::forget_lists).
    pub(crate) async fn forget_lists(&self) {
        self.catalog.store(None);
        if let Some(cache) = self.shared.cache.clone() {
            let fingerprint = self.definition.load().fingerprint.clone();
            crate::blocking(move || cache.forget(&fingerprint)).await;
        }
        self.instances().iter().for_each(|instance| instance.tell(Command::Reload));
        self.announce_lists(ListKind::ANNOUNCED);
        self.announce();
    }

    /// Publishes its status, if that has changed.
    pub(crate) fn announce(&self) {
        let mut announced = self.announced.lock();
        let status = self.status();
        if announced.as_ref() != Some(&status) && !self.retired.is_cancelled() {
            *announced = Some(status.clone());
            self.shared.publish(Event::Server { server: Box::new(status) });
        }
    }

    /// Says that what clients see of these lists has changed.
    pub(crate) fn announce_lists(&self, kinds: impl IntoIterator<Item = ListKind>) {
        self.announce_lists_to(None, kinds);
    }

    /// The same, to the clients of one private copy if one is named.
    pub(crate) fn announce_lists_to(&self, private_to: Option<u64>, kinds: impl IntoIterator<Item = ListKind>) {
        self.shared.generation.fetch_add(1, Ordering::AcqRel);
        self.shared.publish(Event::ListsChanged { server: self.name.to_string() });
        for kind in kinds.into_iter().filter(|_| !self.temporary) {
            let _ = self.shared.notices.send(Notice::ListChanged { server: self.name.clone(), private_to, kind });
        }
    }

    pub(crate) fn write_log(&self, source: LogSource, text: &str) {
        let line = self.log.lock().push(source, &self.shared.masker.mask(text));
        self.shared.publish(Event::Log { server: self.name.to_string(), line });
    }

    /// Shows a notification to the user.
    pub(crate) fn show(&self, Notification { method, params }: &Notification) {
        if method == "notifications/message" {
            let data = params.get("data").map(|data| data.read().unwrap_or_else(|| data.as_str().to_owned()));
            let level: String = params.read("level").unwrap_or_default();
            self.write_log(LogSource::Log, &format!("{level}: {}", data.unwrap_or_default()));
        }
        if self.shared.events.receiver_count() > 0 {
            let params = (params.size() <= MAX_SHOWN).then(|| self.shared.mask_json(&params.to_raw()));
            let params = JsonText(params.unwrap_or(Raw::EMPTY_OBJECT));
            let method = self.shared.masker.mask(method).chars().take(256).collect();
            self.shared.publish(Event::Notification { server: self.name.to_string(), method, params, ts: now_ms() });
        }
    }
}
