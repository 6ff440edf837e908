//! [`Hub`] puts together the manager, the gateway and the record of calls for one home, and keeps them in step with
//! `servers.json`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use patchbay_activity::Activity;
use patchbay_config::{Document, Identities, Profiles, Saved, ServerId, ServersFile};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::{Gateway, Tokens};
use patchbay_manager::{MCPServerManager, ManagerOptions, Subscription};
use patchbay_packages::Locks;
use patchbay_process::Environment;
use patchbay_secrets::SecretStore;
use patchbay_storage::{Home, blocking};
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::cancellations::Cancellations;
use crate::events::HubEvent;
use crate::installs::passed::PassedTrials;
use crate::invitations::Invitations;
use crate::settings::{HubSettings, has_unread_limits, read_settings, warnings_of_unknown_keys};
use crate::undoable_removals::UndoableRemovals;

/// How many of the hub's events a watcher may fall behind before it loses some.
const EVENT_BACKLOG: usize = 1024;

/// Who runs a hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum HubKind {
    /// The desktop app, in its own process.
    Desktop,
    /// A detached process that a command started, and that leaves when it is no longer needed.
    Background,
    /// `patchbay serve`.
    Serve,
    /// One command, for itself alone. Such a hub takes no lock and has no port.
    Command,
}

impl HubKind {
    /// Where servers get their variables. A hub that was not started from a terminal lacks the user's variables, so it
    /// asks the login shell.
    pub fn environment(self) -> Environment {
        if self.has_terminal() { Environment::Inherited } else { Environment::Login }
    }

    fn has_terminal(self) -> bool {
        matches!(self, Self::Serve | Self::Command)
    }
}

/// How a hub is set up.
#[derive(Clone)]
#[non_exhaustive]
pub struct HubOptions {
    pub home: Home,
    pub kind: HubKind,
    /// A file to take the servers from, in place of the saved ones. Nothing is saved then.
    pub config: Option<PathBuf>,
    /// Whether `/mcp` may be used without a token.
    pub allow_anonymous: bool,
}

impl HubOptions {
    /// A hub of the saved servers.
    pub fn new(home: Home, kind: HubKind) -> Self {
        Self { home, kind, config: None, allow_anonymous: false }
    }
}

/// What a [`Request`](crate::Request) runs against.
pub struct Hub {
    pub(crate) options: HubOptions,
    pub(crate) manager: MCPServerManager,
    pub(crate) gateway: Arc<Gateway>,
    pub(crate) secrets: SecretStore,
    /// `None` for the servers of a `--config` file, of which nothing is saved.
    pub(crate) activity: Option<Activity>,
    pub(crate) file: ServersFile,
    pub(crate) port: OnceLock<u16>,
    pub(crate) settings: arc_swap::ArcSwap<HubSettings>,
    /// Why the file's latest text is not in effect.
    pub(crate) config_problem: Mutex<Option<Diagnosis>>,
    pub(crate) config_warnings: Mutex<Vec<Diagnosis>>,
    pub(crate) events: broadcast::Sender<HubEvent>,
    pub(crate) cancellations: Cancellations,
    /// The user's subscriptions, by server and URI.
    pub(crate) subscriptions: Mutex<HashMap<(ServerId, String), Subscription>>,
    pub(crate) invitations: Invitations,
    pub(crate) passed_trials: PassedTrials,
    /// The setting `check_for_updates`, for the task that waits until it is on.
    pub(crate) checks_for_updates: watch::Sender<bool>,
    /// How many requests, streams and bridges are open.
    pub(crate) attached: watch::Sender<usize>,
    pub(crate) quitting: CancellationToken,
    /// Held by a change that spans a client's file, its profile and its rights.
    pub(crate) changing_clients: tokio::sync::Mutex<()>,
    pub(crate) undoable_removals: tokio::sync::Mutex<UndoableRemovals>,
    /// Keeps edits and reloads apart.
    editing: tokio::sync::Mutex<()>,
    /// The file's time and size when it was last read. A reload holds this lock until it is done.
    last_read: tokio::sync::Mutex<Option<(SystemTime, u64)>>,
}

/// Counts one open request, stream or bridge. A background hub does not quit while an `Attachment` exists.
pub(crate) struct Attachment(watch::Sender<usize>);

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Hub {
    /// Reads the servers, and starts none.
    ///
    /// An unreadable file fails `serve` and a command. Any other hub opens all the same, so that a window can show why.
    pub(crate) async fn open(options: HubOptions) -> Result<Arc<Self>, Diagnosis> {
        crate::open_file_limit::raise_limit();
        let HubOptions { home, kind, config, allow_anonymous } = &options;
        let secrets = SecretStore::new(home);
        let mut manager_options = ManagerOptions::default();
        manager_options.secrets = Some(secrets.clone());
        manager_options.environment = kind.environment();
        if config.is_none() {
            manager_options.home = Some(home.clone());
            manager_options.locks = Some(Locks::of(home));
            manager_options.default_cwd = std::env::home_dir();
        }
        let manager = MCPServerManager::with_options(manager_options);
        let secrets = secrets.teaching(manager.masker().clone());
        let events = broadcast::Sender::new(EVENT_BACKLOG);
        let activity = if config.is_none() { Some(start_recording(home, &manager, events.clone())) } else { None };
        let hub = Arc::new(Self {
            gateway: Gateway::new(manager.clone(), Tokens::of(home), *allow_anonymous),
            file: config.as_ref().map_or_else(|| ServersFile::of(home), ServersFile::at),
            manager,
            secrets,
            port: OnceLock::new(),
            settings: arc_swap::ArcSwap::default(),
            config_problem: Mutex::default(),
            config_warnings: Mutex::default(),
            events,
            activity,
            cancellations: Cancellations::default(),
            subscriptions: Mutex::default(),
            invitations: Invitations::default(),
            passed_trials: PassedTrials::default(),
            checks_for_updates: watch::Sender::new(false),
            attached: watch::Sender::new(0),
            quitting: CancellationToken::new(),
            changing_clients: tokio::sync::Mutex::default(),
            undoable_removals: tokio::sync::Mutex::default(),
            editing: tokio::sync::Mutex::default(),
            last_read: tokio::sync::Mutex::default(),
            options,
        });
        hub.gateway.set_lacks_config(true);
        hub.migrate_identities().await;
        hub.migrate_links().await;
        hub.follow_moved_program().await;
        if let Err(problem) = hub.reload().await
            && hub.options.kind.has_terminal()
        {
            return Err(problem);
        }
        hub.follow_renames().await;
        Ok(hub)
    }

    fn time_and_size_of_file(&self) -> Option<(SystemTime, u64)> {
        let file = std::fs::metadata(self.file.path()).ok()?;
        Some((file.modified().ok()?, file.len()))
    }

    /// Applies an edit that the watch has yet to report, so that a script can edit the file and go straight on.
    pub(crate) async fn reload_if_changed(&self) {
        let last_read = *self.last_read.lock().await;
        if self.time_and_size_of_file().is_some_and(|stamp| Some(stamp) != last_read) {
            self.try_reload().await;
        }
    }

    /// Reloads for a caller that goes on either way. The user learns of a failure from `config_problem`.
    pub(crate) async fn try_reload(&self) {
        let _ = self.reload().await;
    }

    /// Reads the clients' tokens and rights again.
    pub(crate) async fn reload_tokens(&self) -> Result<(), Diagnosis> {
        let tokens = self.gateway.tokens().clone();
        blocking(move || tokens.reload()).await
    }

    /// Applies what the file says now. A file that cannot be read changes nothing.
    pub(crate) async fn reload(&self) -> Result<(), Diagnosis> {
        let _no_edit_meanwhile = self.editing.lock().await;
        let mut last_read = self.last_read.lock().await;
        *last_read = self.time_and_size_of_file();
        self.migrate_identities().await;
        let file = self.file.clone();
        let HubOptions { home, config, .. } = self.options.clone();
        let read = blocking(move || {
            let Some(config) = config else { return file.read() };
            // `servers.json` may be absent or have no servers yet. For a file that the user named, either is an error.
            patchbay_config::parse_text(&patchbay_storage::read_text(&config)?)?;
            // The named file's servers may refer to the secrets of saved servers.
            Ok(Saved { identities: Identities::read(&home)?, ..file.read()? })
        });
        let applied = match read.await {
            Ok(saved) => self.apply(saved).await,
            Err(problem) => Err(problem),
        };
        if let Err(problem) = &applied {
            tracing::warn!(code = %problem.code, "{}", problem.message);
        }
        *self.config_problem.lock() = applied.clone().err();
        self.publish(HubEvent::ConfigChanged);
        applied
    }

    async fn apply(&self, Saved { parsed, identities, rest, is_absent }: Saved) -> Result<(), Diagnosis> {
        // A file that was named with `--config` may be a client's, with keys of its own beside the servers.
        *self.config_warnings.lock() =
            if self.options.config.is_none() { warnings_of_unknown_keys(&rest) } else { Vec::new() };
        let mut profiles = Profiles::read(rest.get("profiles"));
        let saved_servers: Vec<String> = parsed.servers.iter().map(|server| server.name.clone()).collect();
        profiles.list_other_servers(&saved_servers, &identities);
        self.manager.reconcile(parsed, identities).await;
        // Profiles refer to servers by name, so nothing may be awaited between `reconcile`, which may rename a server,
        // and this.
        self.gateway.set_profiles(profiles);
        self.gateway.set_lacks_config(false);
        if self.options.kind != HubKind::Command {
            self.manager.start_always_on_servers();
        }
        let settings = rest.get("settings").cloned().unwrap_or_else(|| serde_json::json!({}));
        let (for_gateway, for_hub) = read_settings(&settings).map_err(|cause| Diagnosis {
            message: format!("{}: {}", self.file.path().display(), cause.message),
            ..cause
        })?;
        self.gateway.configure(for_gateway);
        // If the user's own limits were not read, the default limits could delete calls that the user wants kept.
        let are_limits_known = !is_absent && !has_unread_limits(&rest);
        if are_limits_known && let Some(activity) = &self.activity {
            activity.set_retention(for_hub.activity);
        }
        let checks_for_updates = for_hub.check_for_updates;
        self.settings.store(Arc::new(for_hub));
        if *self.checks_for_updates.borrow() != checks_for_updates {
            self.checks_for_updates.send_replace(checks_for_updates);
        }
        Ok(())
    }

    /// Edits `servers.json`, and applies the result.
    pub(crate) async fn edit<R: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Document) -> Result<R, Diagnosis> + Send + 'static,
    ) -> Result<R, Diagnosis> {
        self.check_saves()?;
        let home = self.options.home.clone();
        let file = self.file.clone();
        let outcome = {
            let _editing = self.editing.lock().await;
            blocking(move || {
                home.create()?;
                file.edit(change)
            })
            .await?
        };
        self.try_reload().await;
        Ok(outcome)
    }

    /// Fails if the hub runs a `--config` file, since such a hub saves nothing.
    pub(crate) fn check_saves(&self) -> Result<(), Diagnosis> {
        let Some(config) = &self.options.config else { return Ok(()) };
        let message = format!("Patchbay was started with the servers of {}, so it saves nothing", config.display());
        Err(Diagnosis::new(Code::Usage, message).hint("edit that file, or start Patchbay without `--config`"))
    }

    pub(crate) fn publish(&self, event: HubEvent) {
        // This fails only if nobody listens.
        let _ = self.events.send(event);
    }

    pub(crate) fn attach(&self) -> Attachment {
        self.attached.send_modify(|count| *count += 1);
        Attachment(self.attached.clone())
    }

    /// Ends every session and server, and waits for that.
    pub(crate) async fn shut_down(&self) {
        self.quitting.cancel();
        self.gateway.close();
        self.undoable_removals.lock().await.finish_up_to(u32::MAX, &self.manager).await;
        self.manager.shutdown().await;
        self.passed_trials.discard_all().await;
        if let Some(activity) = self.activity.clone() {
            // The calls that have just lost their servers are recorded when their own tasks next run.
            tokio::task::yield_now().await;
            blocking(move || activity.close()).await;
        }
    }
}

fn start_recording(home: &Home, manager: &MCPServerManager, events: broadcast::Sender<HubEvent>) -> Activity {
    let activity = Activity::new(home, manager.masker().clone(), move || {
        let _ = events.send(HubEvent::Activity);
    });
    manager.record_with(Arc::new(activity.clone()));
    activity
}
