//! Reading and replacing the whole text of `servers.json`, so that a file that does not parse can be fixed in the window.

use std::sync::Arc;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// The text of the file of servers, whether or not it parses.
#[derive(Serialize, Deserialize, TS)]
pub struct GetServersFile {}

impl Request for GetServersFile {
    const METHOD: &str = "get_servers_file";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let file = hub.file.clone();
        blocking(move || file.text()).await
    }
}

/// Replaces the file of servers with a text that parses, as an editor would.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveServersFile {
    pub text: String,
    /// The text that the edit began from. Nothing is saved if the file has changed since.
    pub base: String,
}

impl Request for SaveServersFile {
    const METHOD: &str = "save_servers_file";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let file = hub.file.clone();
        blocking(move || file.replace_text(&self.base, &self.text)).await?;
        hub.try_reload().await;
        Ok(())
    }
}
