//! [`Host`] runs a hub in this process: it takes the home's lock, listens on a port, and reloads the config and the
//! tokens when their files change.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::{DEFAULT_PORT, ServersFile};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, Watch, blocking, watch};
use patchbay_wire::random_hex;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::API_VERSION;
use crate::home_check::HomeCheck;
use crate::hub::{Hub, HubOptions};
use crate::installs::upkeep::keep_up_installs;
use crate::lock::{Address, HubLock, has_hub_on_port};

/// How long a reload waits after a change, since an editor saves in several steps.
const SAVE_DELAY: Duration = Duration::from_millis(75);
/// How much longer a reload waits if the file is missing. Some editors move a file away before they write the new one.
const MISSING_FILE_DELAY: Duration = Duration::from_millis(600);
/// How long a hub that is quitting waits for its open requests and streams to end.
const DETACH_TIMEOUT: Duration = Duration::from_millis(300);
/// How long the last responses then get to reach their sockets.
const LAST_WRITE_DELAY: Duration = Duration::from_millis(5);

/// A hub that listens, running in this process.
pub struct Host {
    pub(crate) hub: Arc<Hub>,
    locks: Vec<HubLock>,
    home_check: Arc<HomeCheck>,
    tasks: JoinSet<()>,
    _watches: Vec<Watch>,
    /// Whether this hub serves a `--config` file and leaves the home's lock alone, so that linked clients and commands
    /// use a hub of their own. That is so if the home has saved servers or a running hub.
    pub serves_only_its_file: bool,
    /// What the user should know about how the hub started.
    pub warnings: Vec<String>,
}

impl Host {
    /// Takes the lock and starts listening. Fails with [`Code::HubRunning`] if another hub has the lock.
    pub async fn start(options: HubOptions) -> Result<Self, Diagnosis> {
        let file_home = options.config.as_ref().map(|file| options.home.with_hub_of(file));
        let (locks, serves_only_its_file) = take_locks(&options.home, file_home.as_ref()).await?;
        let mut warnings = Vec::new();
        let listener = bind(&options.home, serves_only_its_file, &mut warnings).await?;
        let port = listener.local_addr().map_err(|error| Diagnosis::io("find Patchbay's port", &error))?.port();

        // The watches come first, so that no edit falls between reading a file and watching it.
        let config_changed = Arc::new(Notify::new());
        let home_changed = Arc::new(Notify::new());
        let mut watches = Vec::new();
        let mut watch_file = |path: &Path, changed: &Arc<Notify>| {
            let changed = changed.clone();
            match watch(path, move || changed.notify_one()) {
                Ok(watch) => watches.push(watch),
                Err(cause) => warnings.push(cause.message),
            }
        };
        watch_file(&options.config_path(), &config_changed);
        watch_file(&options.tokens_path(), &home_changed);
        for lock in &locks {
            watch_file(&lock.files.address, &home_changed);
        }

        let hub = Hub::open(options).await?;
        let _ = hub.port.set(port);
        if let Err(cause) = hub.reload_tokens().await {
            warnings.push(cause.message);
        }

        let config = file_home.as_ref().and_then(Home::served_file).map(|file| file.to_string_lossy().into_owned());
        let address = Address { port, pid: std::process::id(), api: API_VERSION, token: random_hex::<32>(), config };
        for lock in &locks {
            lock.publish(&address)?;
        }
        let lock_files = locks.iter().map(|lock| lock.files.clone()).collect();
        let home_check = Arc::new(HomeCheck::new(hub.gateway.clone(), lock_files));
        let mut tasks = JoinSet::new();
        tasks.spawn(crate::http::serve(listener, hub.clone(), address.token.clone(), home_check.clone()));
        tasks.spawn(keep_up_installs(hub.clone()));
        tasks.spawn(follow_config(hub.clone(), config_changed));
        tasks.spawn(follow_home(hub.clone(), home_check.clone(), address.token, home_changed));
        tracing::info!(port, kind = ?hub.options.kind, version = env!("CARGO_PKG_VERSION"), "the hub is listening");
        for warning in &warnings {
            tracing::warn!("{warning}");
        }
        Ok(Self { hub, locks, home_check, tasks, _watches: watches, serves_only_its_file, warnings })
    }

    /// The hub's port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.hub.port.get().copied().unwrap_or_default()
    }

    /// Waits until the hub is told to quit, or fails once its home has been moved, deleted or replaced.
    pub async fn until_it_must_quit(&self) -> Result<(), Diagnosis> {
        tokio::select! {
            () = self.hub.quitting.cancelled() => Ok(()),
            () = self.home_check.lost.cancelled() => {
                let cause = home_is_lost(&self.hub.options.home);
                tracing::warn!("{}", cause.message);
                Err(cause)
            }
        }
    }

    /// Ends the hub's servers, then gives up the port and the lock.
    pub async fn shut_down(mut self) {
        let has_lost_home = self.home_check.lost.is_cancelled();
        if has_lost_home {
            // With the lock gone, the next hub does not wait for this one, so the port is given up first.
            self.tasks.shutdown().await;
        }
        // `quitting` is cancelled before `port.json` is removed, or `follow_home` would take the removal for a loss of
        // the home.
        self.hub.quitting.cancel();
        // In a lost home, `port.json` is another hub's, or belongs to a backup that is still being copied in.
        if !has_lost_home {
            for lock in &self.locks {
                lock.withdraw();
            }
        }
        self.hub.shut_down().await;
        // The last events, and the answer to `quit`, get a moment to be written.
        let mut attached = self.hub.attached.subscribe();
        let _ = tokio::time::timeout(DETACH_TIMEOUT, attached.wait_for(|&count| count == 0)).await;
        sleep(LAST_WRITE_DELAY).await;
        self.tasks.shutdown().await;
        tracing::info!("the hub has quit");
    }
}

impl HubOptions {
    fn config_path(&self) -> PathBuf {
        self.config.clone().unwrap_or_else(|| ServersFile::of(&self.home).path().to_owned())
    }

    fn tokens_path(&self) -> PathBuf {
        patchbay_gateway::Tokens::of(&self.home).path().to_owned()
    }
}

pub(crate) fn home_is_lost(home: &Home) -> Diagnosis {
    let message = format!("Patchbay has quit, because {} was moved, deleted or replaced", home.path().display());
    Diagnosis::new(Code::HubUnavailable, message).hint("start it again once that folder is in place")
}

/// Gives the locks, and whether this hub runs beside the home's hub.
///
/// The hub of a `--config` file takes the home's lock too, if the home has no servers and no running hub.
async fn take_locks(home: &Home, file_home: Option<&Home>) -> Result<(Vec<HubLock>, bool), Diagnosis> {
    let Some(file_home) = file_home else { return Ok((vec![HubLock::acquire(home).await?], false)) };
    let own = HubLock::acquire(file_home).await?;
    let saved = ServersFile::of(home);
    let saved = blocking(move || saved.read()).await;
    let has_no_servers = saved.is_ok_and(|saved| saved.parsed.servers.is_empty() && saved.parsed.rejected.is_empty());
    if has_no_servers && let Ok(of_home) = HubLock::acquire(home).await {
        return Ok((vec![own, of_home], false));
    }
    Ok((vec![own], true))
}

async fn bind(home: &Home, serves_only_its_file: bool, warnings: &mut Vec<String>) -> Result<TcpListener, Diagnosis> {
    let asked = port_from_environment()?;
    // The usual port is where HTTP clients expect the saved servers.
    let port = asked.unwrap_or(if serves_only_its_file { 0 } else { DEFAULT_PORT });
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && asked.is_some() && !has_hub_on_port(home, port) => {
            return Err(Diagnosis::new(Code::PortTaken, format!("port {port} is taken"))
                .hint("end the program that has it, or set PATCHBAY_PORT to another"));
        }
        Err(error) if asked.is_none() || error.kind() == ErrorKind::AddrInUse => {
            warnings.push(format!("port {port} is taken, so clients that were given that port will not find Patchbay"));
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await
        }
        bound => bound,
    };
    listener.map_err(|error| Diagnosis::io(format_args!("listen on port {port}"), &error))
}

fn port_from_environment() -> Result<Option<u16>, Diagnosis> {
    let text = std::env::var("PATCHBAY_PORT").unwrap_or_default();
    if text.is_empty() {
        return Ok(None);
    }
    match text.parse() {
        Ok(port) => Ok(Some(port)),
        Err(_) => Err(Diagnosis::new(Code::Usage, format!("PATCHBAY_PORT is {text:?}, which is not a port"))),
    }
}

async fn follow_config(hub: Arc<Hub>, changed: Arc<Notify>) {
    loop {
        changed.notified().await;
        sleep(SAVE_DELAY).await;
        if !hub.file.path().exists() {
            sleep(MISSING_FILE_DELAY).await;
        }
        hub.try_reload().await;
        hub.follow_renames().await;
    }
}

async fn follow_home(hub: Arc<Hub>, home_check: Arc<HomeCheck>, owner_token: String, changed: Arc<Notify>) {
    loop {
        changed.notified().await;
        if hub.quitting.is_cancelled() {
            return;
        }
        home_check.after_change(&owner_token);
        if let Err(problem) = hub.reload_tokens().await {
            tracing::warn!("no token is valid: {}", problem.message);
        }
    }
}
