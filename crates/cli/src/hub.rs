//! The commands that run, reach or end a hub: `serve`, `connect`, `open` and `quit`.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::Path;

use patchbay_config::quote;
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, Bridge, Host, HubKind, HubOptions, log_to_file, requests, served_files};
use patchbay_storage::Home;
use serde_json::json;

use crate::failure::Outcome;
use crate::interrupt::interruption;
use crate::output;
use crate::source::{Source, failure_to_open_hub};
use crate::waiting::Waiting;

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    source: Source,
    /// Let any program on this computer use your servers without an access token
    #[arg(long)]
    allow_anonymous: bool,
    /// Run in the background, as other commands start it
    #[arg(long, hide = true, conflicts_with_all = ["config", "allow_anonymous"])]
    pub background: bool,
    /// Start Patchbay in the background, and end at once
    #[arg(long, hide = true, conflicts_with_all = ["config", "allow_anonymous", "background"])]
    pub detach: bool,
}

impl Serve {
    pub async fn run(self, home: Home) -> Outcome {
        let interruption = interruption();
        log_to_file(&home, "hub");
        let mut options = HubOptions::new(home, HubKind::Serve);
        options.config = self.source.config.clone().map(|path| std::path::absolute(&path).unwrap_or(path));
        options.allow_anonymous = self.allow_anonymous;
        let host = Host::start(options).await.map_err(failure_to_open_hub)?;
        output::warnings(&host.warnings);
        output::note(format_args!("The gateway is at http://127.0.0.1:{}/mcp", host.port()));
        if host.serves_only_its_file
            && let Some(file) = &self.source.config
        {
            output::note(format_args!(
                "Linked clients and commands still get the saved servers. For those of this file, add `--hub {}`.",
                quote(&file.to_string_lossy())
            ));
        }
        let ended = tokio::select! {
            () = interruption => Ok(()),
            ended = host.until_it_must_quit() => ended,
        };
        host.shut_down().await;
        Ok(ended?)
    }
}

pub fn detach() -> Outcome {
    Ok(patchbay_hub::detach_hub().map_err(|error| Diagnosis::io("start Patchbay in the background", &error))?)
}

pub fn serve_in_background(home: Home) -> Outcome {
    Ok(patchbay_hub::serve_in_background(home, interruption).map_err(|error| Diagnosis::io("start", &error))?)
}

#[derive(clap::Args)]
pub struct Connect {
    /// The client's name, which picks its profile and is shown in Activity
    #[arg(long, value_name = "NAME", default_value = "stdio")]
    client: String,
    /// Offer only this server, with the names of its tools unchanged
    #[arg(long)]
    server: Option<String>,
}

impl Connect {
    pub fn run(self, home: &Home) -> Outcome {
        if std::io::stdin().is_terminal() {
            output::note("This is for an AI client to launch: it speaks MCP on stdin and stdout. Ctrl-C ends it.");
        }
        let folder = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        Ok(patchbay_hub::connect(home, &Bridge { client: self.client, server: self.server, folder })?)
    }
}

#[derive(clap::Args)]
pub struct Open {
    /// Only print the link, which works once and for two minutes
    #[arg(long)]
    print: bool,
}

impl Open {
    pub async fn run(self, home: &Home, json: bool) -> Outcome {
        let link = Api::running_or_background(home).await?.send(requests::Invite {}).await?;
        if json {
            output::print_json(&json!({"url": link}))?;
        } else {
            output::print(&link)?;
        }
        if !self.print && !crate::browser::open(&link) {
            output::note(
                "Open that link within two minutes. From another computer, forward its port with `ssh -L` first.",
            );
        }
        Ok(())
    }
}

pub async fn quit(home: &Home) -> Outcome {
    let mut has_found_hub = quit_one(home).await?;
    if home.served_file().is_none() {
        for served in served_files(home) {
            has_found_hub |= quit_one(&home.with_hub_of(Path::new(&served.config))).await?;
        }
    }
    if !has_found_hub {
        output::note("Patchbay is not running.");
    }
    Ok(())
}

/// Gives whether the hub of `home` was running.
async fn quit_one(home: &Home) -> Outcome<bool> {
    let Some(api) = Api::running_of_any_release(home).await? else { return Ok(false) };
    let sessions = api.send(requests::ListClients {}).await.map(|clients| clients.sessions).unwrap_or_default();
    let clients: BTreeSet<String> = sessions.into_iter().map(|session| session.client).collect();
    if !clients.is_empty() {
        output::note(format_args!("Disconnecting {}.", Vec::from_iter(clients).join(", ")));
    }
    Waiting::on("stopping the servers", async |_| {
        api.send(requests::Quit {}).await?;
        // This waits for the lock to be given up, so that a hub can be started right after.
        Api::running_of_any_release(home).await?;
        Ok(true)
    })
    .await
}
