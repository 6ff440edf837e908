//! The request that puts back every file that was linked, as before Patchbay is removed.

use std::path::PathBuf;
use std::sync::Arc;

use patchbay_clients::Preview;
use patchbay_config::ClientKind;
use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::change_link::{ChangeLink, LinkChange};
use super::links::FindClients;
use super::terminal::Terminal;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// Unlinks every file of every client. A file that cannot be put back does not keep the others from being put back.
#[derive(Serialize, Deserialize, TS)]
pub struct UnlinkAll {
    /// Whether only to say what would happen.
    pub dry_run: bool,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

#[derive(Default, Serialize, Deserialize, TS)]
pub struct UnlinkReport {
    pub unlinked: Vec<Preview>,
    pub failed: Vec<UnlinkFailure>,
}

/// A file that is still linked.
#[derive(Serialize, Deserialize, TS)]
pub struct UnlinkFailure {
    pub client: ClientKind,
    pub file: PathBuf,
    pub error: Diagnosis,
}

impl Request for UnlinkAll {
    const METHOD: &str = "unlink_all";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Clients]);
    type Reply = UnlinkReport;

    async fn run(self, hub: &Arc<Hub>) -> Result<UnlinkReport, Diagnosis> {
        let mut files = FindClients {}.run(hub).await?;
        files.retain(|found| found.can_unlink && found.file.exists());
        let mut report = UnlinkReport::default();
        for found in files {
            let unlink = ChangeLink {
                client: found.client,
                file: Some(found.file.clone()),
                change: LinkChange::Unlink,
                dry_run: self.dry_run,
                basis: None,
                terminal: self.terminal.clone(),
            };
            match unlink.run(hub).await {
                Ok(preview) => report.unlinked.push(preview),
                Err(error) => report.failed.push(UnlinkFailure { client: found.client, file: found.file, error }),
            }
        }
        Ok(report)
    }
}
