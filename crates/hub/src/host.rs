//! A hub that holds its home's lock, listens, and follows its files.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::{Code, Diagnosis, Watch, watch};
use patchbay_connection::wire::random_hex;
use patchbay_manager::blocking;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::API_VERSION;
use crate::hub::{Hub, HubOptions};
use crate::lock::{Address, HubLock};

pub(crate) const DEFAULT_PORT: u16 = 34011;
/// An editor saves in several steps.
const SETTLING: Duration = Duration::from_millis(75);
/// Some editors move a file away before they write the new one.
const REAPPEARING: Duration = Duration::from_millis(600);

/// The one hub of a home, running in this process.
pub struct Host {
    pub(crate) hub: Arc<Hub>,
    lock: HubLock,
    tasks: JoinSet<()>,
    _watches: Vec<Watch>,
    /// What the user should know about how it started.
    pub warnings: Vec<String>,
}

impl Host {
    /// Takes the lock and starts listening. Fails with [`Code::HubRunning`] if another hub has the lock.
    pub async fn start(options: HubOptions) -> Result<Self, Diagnosis> {
        let lock = HubLock::acquire(&options.home).await?;
        let mut warnings = Vec::new();
        let listener = bind(&mut warnings).await?;
        let port = listener.local_addr().map_err(|error| Diagnosis::io("find the hub's port", &error))?.port();

        // The watches come first, so that no edit falls between reading a file and watching it.
        let (config_changed, tokens_changed) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
        let files = [(options.config_path(), &config_changed), (options.tokens_path(), &tokens_changed)];
        let watching = files.map(|(path, changed)| {
            let changed = changed.clone();
            watch(&path, move || changed.notify_one())
        });
        let watches = watching.into_iter().filter_map(|watch| watch.map_err(|cause| warnings.push(cause.message)).ok());
        let _watches = watches.collect();

        let hub = Hub::open(options).await?;
        let _ = hub.port.set(port);
        let tokens = hub.gateway.tokens().clone();
        warnings.extend(blocking(move || tokens.reload()).await.err().map(|cause| cause.message));

        let token = random_hex::<32>();
        let mut tasks = JoinSet::new();
        tasks.spawn(crate::http::serve(listener, hub.clone(), token.clone()));
        tasks.spawn(follow_config(hub.clone(), config_changed));
        tasks.spawn(follow_tokens(hub.clone(), tokens_changed));
        lock.publish(&Address { port, pid: std::process::id(), api: API_VERSION, token })?;
        tracing::info!(port, kind = ?hub.options.kind, version = env!("CARGO_PKG_VERSION"), "the hub is listening");
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(Self { hub, lock, tasks, _watches, warnings })
    }

    /// The port that it listens on, at 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.hub.port.get().copied().unwrap_or_default()
    }

    /// Waits until it is told to quit.
    pub async fn told_to_quit(&self) {
        self.hub.quitting.cancelled().await;
    }

    /// Ends its servers, then gives up the port and the lock.
    pub async fn shut_down(mut self) {
        self.lock.withdraw();
        self.hub.shut_down().await;
        // Long enough for the last events, and the answer to `quit`, to be written.
        let mut attached = self.hub.attached.subscribe();
        let _ = tokio::time::timeout(Duration::from_millis(300), attached.wait_for(|&count| count == 0)).await;
        sleep(Duration::from_millis(5)).await;
        self.tasks.shutdown().await;
        tracing::info!("the hub has quit");
    }
}

impl HubOptions {
    fn config_path(&self) -> std::path::PathBuf {
        self.config.clone().unwrap_or_else(|| patchbay_config::ServersFile::of(&self.home).path().to_owned())
    }

    fn tokens_path(&self) -> std::path::PathBuf {
        patchbay_gateway::Tokens::of(&self.home).path().to_owned()
    }
}

async fn bind(warnings: &mut Vec<String>) -> Result<TcpListener, Diagnosis> {
    let asked = std::env::var("PATCHBAY_PORT").ok().filter(|port| !port.is_empty()).map(|port| {
        port.parse().map_err(|_| Diagnosis::new(Code::Usage, format!("PATCHBAY_PORT is {port:?}, which is not a port")))
    });
    let asked: Option<u16> = asked.transpose()?;
    let port = asked.unwrap_or(DEFAULT_PORT);
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && asked.is_some() => {
            return Err(Diagnosis::new(Code::PortTaken, format!("port {port} is taken"))
                .hint("end the program that has it, or set PATCHBAY_PORT to another"));
        }
        Err(_) if asked.is_none() => {
            warnings.push(format!("port {port} is taken, so clients that were given that port will not find the hub"));
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await
        }
        bound => bound,
    };
    listener.map_err(|error| Diagnosis::io(format_args!("listen on port {port}"), &error))
}

async fn follow_config(hub: Arc<Hub>, changed: Arc<Notify>) {
    loop {
        changed.notified().await;
        sleep(SETTLING).await;
        if !hub.file.path().exists() {
            sleep(REAPPEARING).await;
        }
        let _shown_as_the_config_problem = hub.reload().await;
    }
}

async fn follow_tokens(hub: Arc<Hub>, changed: Arc<Notify>) {
    loop {
        changed.notified().await;
        let tokens = hub.gateway.tokens().clone();
        if let Err(problem) = blocking(move || tokens.reload()).await {
            tracing::warn!("no token is valid: {}", problem.message);
        }
    }
}
