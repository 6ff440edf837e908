//! The requests about the hub itself: its version and port, its settings, a link to its web UI, and quitting.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::{Hub, HubKind};
use crate::invitations::INVITATION_TIMEOUT;
use crate::settings::read_settings;

/// What a hub says of itself.
#[derive(Serialize, Deserialize, TS)]
pub struct HubInfo {
    pub version: String,
    /// The port on 127.0.0.1.
    pub port: u16,
    pub pid: u32,
    pub kind: HubKind,
    /// The file that the servers come from.
    pub config_path: PathBuf,
    /// Why that file's latest text is not in effect.
    pub config_problem: Option<Diagnosis>,
    /// What in that file has no effect, outside its entries.
    pub config_warnings: Vec<Diagnosis>,
    /// Where a server with no `cwd` runs.
    pub default_cwd: PathBuf,
    /// The `patchbay` program.
    pub command: PathBuf,
    /// The variables that `patchbay connect` needs to find this hub.
    pub connect_env: BTreeMap<String, String>,
    /// Whether `patchbay_ping` is offered.
    pub ping_tool: bool,
    /// Whether the registries are asked once a day for newer releases.
    pub check_for_updates: bool,
    pub min_release_age_days: u32,
}

impl Hub {
    pub(super) fn default_cwd(&self) -> PathBuf {
        self.manager.options().default_cwd.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }
}

/// What the hub says of itself.
#[derive(Serialize, Deserialize, TS)]
pub struct GetHubInfo {}

impl Request for GetHubInfo {
    const METHOD: &str = "hub_info";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config]);
    type Reply = HubInfo;

    async fn run(self, hub: &Arc<Hub>) -> Result<HubInfo, Diagnosis> {
        let home = &hub.options.home;
        let mut connect_env = BTreeMap::new();
        if !home.is_default() {
            connect_env.insert("PATCHBAY_HOME".to_owned(), home.path().display().to_string());
        }
        Ok(HubInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            port: hub.port.get().copied().unwrap_or_default(),
            pid: std::process::id(),
            kind: hub.options.kind,
            config_path: hub.file.path().to_owned(),
            config_problem: hub.config_problem.lock().clone(),
            config_warnings: hub.config_warnings.lock().clone(),
            default_cwd: hub.default_cwd(),
            command: patchbay_process::patchbay_program(),
            connect_env,
            ping_tool: hub.gateway.settings().ping_tool,
            check_for_updates: hub.settings.load().check_for_updates,
            min_release_age_days: hub.settings.load().min_release_age_days,
        })
    }
}

/// Changes one key of `settings` in the saved list.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeSetting {
    pub key: String,
    /// `null` puts back the default.
    #[ts(type = "unknown")]
    pub value: Value,
}

impl Request for ChangeSetting {
    const METHOD: &str = "change_setting";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let value = if self.value.is_null() { None } else { Some(self.value) };
        if let Some(value) = &value {
            read_settings(&json!({&self.key: value}))?;
        }
        hub.edit(move |document| document.set_path(&["settings", &self.key], value.as_ref())).await
    }
}

/// Makes a link to the web UI that works once, for two minutes.
#[derive(Serialize, Deserialize, TS)]
pub struct Invite {}

impl Request for Invite {
    const METHOD: &str = "invite";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let port = hub
            .port
            .get()
            .ok_or_else(|| Diagnosis::new(Code::HubUnavailable, "Patchbay is not running in the background"))?;
        let code = hub.invitations.create();
        // A background hub may quit once nothing is attached to it, and must not while the link still works.
        let attachment = hub.attach();
        tokio::spawn(hub.quitting.clone().run_until_cancelled_owned(async move {
            tokio::time::sleep(INVITATION_TIMEOUT).await;
            drop(attachment);
        }));
        // The code is in the fragment, which a browser sends to nobody.
        Ok(format!("http://127.0.0.1:{port}/#enter={code}"))
    }
}

/// Ends the hub. Answers once its servers have ended.
#[derive(Serialize, Deserialize, TS)]
pub struct Quit {}

impl Request for Quit {
    const METHOD: &str = "quit";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.publish(HubEvent::Quit);
        hub.shut_down().await;
        Ok(())
    }
}
