//! The arguments of `patchbay test` and `patchbay bench` that say which server to run against, and how to reach it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{ArgGroup, Args};
use patchbay_config::{Identities, ServersFile, quote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_harness::{Plan, Target};
use patchbay_hub::{Api, HubKind, Terminal, requests};
use patchbay_manager::{MCPServerManager, ManagerOptions};
use patchbay_packages::Locks;
use patchbay_secrets::SecretStore;
use patchbay_storage::Home;
use patchbay_wire::Revision;

#[derive(Args)]
#[command(next_help_heading = "Target", group = ArgGroup::new("target"))]
pub(super) struct TargetArguments {
    /// The server's address: Streamable HTTP, HTTP+SSE or WebSocket
    #[arg(group = "target", conflicts_with = "stdio")]
    url: Option<String>,
    /// Reach it at URL (the default)
    #[arg(long, conflicts_with_all = ["stdio", "command", "stdin_fd", "process_id"])]
    http: bool,
    /// Reach it over stdio, by --command, --stdin-fd or --process-id
    #[arg(long)]
    stdio: bool,
    /// Start it with this command line
    #[arg(long, group = "target", value_name = "LINE")]
    command: Option<String>,
    /// Write to its stdin on this inherited descriptor
    #[arg(long, group = "target", value_name = "N", requires = "stdout_fd")]
    stdin_fd: Option<i32>,
    /// Read its stdout from this inherited descriptor
    #[arg(long, value_name = "N", requires = "stdin_fd", conflicts_with_all = ["url", "command", "process_id", "server"])]
    stdout_fd: Option<i32>,
    /// Attach to the pipes of a running process (Linux)
    #[arg(long, group = "target", value_name = "PID")]
    process_id: Option<u32>,
    /// Start or connect to a saved server once more, with its real settings and data
    #[arg(long, group = "target", value_name = "NAME", conflicts_with_all = ["http", "stdio"])]
    pub(super) server: Option<String>,
    /// Send this header to URL; repeatable
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Send a key even if URL is a public http:// or ws:// address
    #[arg(long, requires = "url")]
    allow_unencrypted_credentials: bool,
    /// Continue a conversation that is already open
    #[arg(long)]
    skip_init: bool,
    /// Speak this revision of MCP
    #[arg(long, value_name = "REVISION")]
    protocol: Option<Revision>,
    /// The limit of each step [default: 30, and 120 for starting]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl TargetArguments {
    /// The part of a plan that is about reaching a server.
    pub(super) fn plan(&self, home: &Home) -> Result<Plan, Diagnosis> {
        if !self.header.is_empty() && self.url.is_none() {
            return Err(Diagnosis::new(Code::Usage, "`--header` is for a server that is given by its URL"));
        }
        let secrets = Some(SecretStore::new(home));
        Ok(Plan {
            timeout: self.timeout,
            protocol: self.protocol,
            skip_init: self.skip_init,
            secrets,
            identities: Arc::new(Identities::read(home)?),
            ..Plan::default()
        })
    }

    /// The target, when it is not a saved server.
    pub(super) fn unsaved(&self) -> Result<Target, Diagnosis> {
        if let Some(url) = &self.url {
            return self.url_target(url);
        }
        if let Some(line) = &self.command {
            return Target::command(line);
        }
        if let (Some(stdin), Some(stdout)) = (self.stdin_fd, self.stdout_fd) {
            return Target::descriptors(stdin, stdout);
        }
        if let Some(pid) = self.process_id {
            return Target::process(pid);
        }
        let hint = if self.stdio {
            "add `--command \"LINE\"`, `--stdin-fd N --stdout-fd N` or `--process-id PID`"
        } else {
            "give a URL, `--stdio --command \"LINE\"` or `--server NAME`"
        };
        Err(Diagnosis::new(Code::Usage, "no server was named").hint(hint))
    }

    fn url_target(&self, url: &str) -> Result<Target, Diagnosis> {
        if !url.contains([':', '/', '$']) {
            let hint = "name a saved server with `--server NAME`, or a program with `--command \"LINE\"`";
            return Err(Diagnosis::new(Code::Usage, "that is not a URL").hint(hint));
        }
        let headers = self.header.iter().map(|text| parse_header(text)).collect::<Result<Vec<_>, _>>()?;
        if self.allow_unencrypted_credentials {
            Target::url_allowing_unencrypted_credentials(url, &headers)
        } else {
            Target::url(url, &headers)
        }
    }
}

/// The saved servers, as the hub would launch them. None is started.
pub(super) struct SavedServers {
    pub(super) home: Home,
    manager: MCPServerManager,
}

impl SavedServers {
    /// Reads the servers, and gives `plan` their sign-ins and what is known of their secrets.
    pub(super) async fn read(home: Home, plan: &mut Plan) -> Result<Self, Diagnosis> {
        let mut options = ManagerOptions::default();
        options.secrets = plan.secrets.clone();
        options.environment = kind_of_hub(&home).await.environment();
        options.locks = Some(Locks::of(&home));
        options.default_cwd = std::env::home_dir();
        let manager = MCPServerManager::with_options(options);
        let saved = ServersFile::of(&home).read()?;
        manager.reconcile(saved.parsed, saved.identities).await;
        plan.identities = manager.identities();
        plan.capabilities = Some(manager.default_capabilities());
        plan.masker = manager.masker().clone();
        plan.accounts = manager.accounts().cloned();
        Ok(Self { home, manager })
    }

    /// The names of the servers that are not disabled.
    pub(super) fn enabled(&self) -> Vec<String> {
        let servers = self.manager.servers().into_iter();
        let enabled = servers.filter(|server| !server.config().is_ok_and(|config| config.settings.disabled));
        enabled.map(|server| server.name().to_string()).collect()
    }

    /// The folder of suites that a removed server of the same name has left, if there is one.
    pub(super) fn suites_of_predecessor(&self, name: &str) -> Option<PathBuf> {
        self.manager.identities().suites_of_predecessor(&self.home, name)
    }

    pub(super) async fn target(&self, name: &str) -> Result<Target, Diagnosis> {
        let config = self.manager.server(name)?.config()?;
        if config.settings.disabled {
            return Err(Diagnosis::new(Code::Disabled, format!("`{name}` is disabled"))
                .hint(format!("switch it on with `patchbay enable {}`", quote(name))));
        }
        self.manager.launch_for(name, &Terminal::current().user()).await.map(Target::from)
    }
}

/// The kind of hub that `patchbay call` would use now, which decides a server's variables. A hub that does not answer
/// is no reason to refuse a test run.
async fn kind_of_hub(home: &Home) -> HubKind {
    if let Ok(Some(api)) = Api::running(home).await
        && let Ok(info) = api.send(requests::GetHubInfo {}).await
    {
        return info.kind;
    }
    HubKind::Command
}

/// The error does not quote the header, which may be a key.
fn parse_header(text: &str) -> Result<(String, String), Diagnosis> {
    let (name, value) =
        text.split_once(':').ok_or_else(|| Diagnosis::new(Code::Usage, "a `--header` has the form `Name: value`"))?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number of seconds above 0")
}
