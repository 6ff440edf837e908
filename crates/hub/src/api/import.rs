//! Importing servers from a file or from pasted text. It runs nothing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_config::{Diagnosis, Dialect, Document, MCPServerConfigV2, MCPTransportType, Parsed, Rejected, Warning};
use patchbay_connection::wire::{JsonText, Raw};
use patchbay_manager::blocking;
use patchbay_secrets::SecretStore;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Request;
use super::entries::save;
use crate::hub::Hub;

/// What an import found, and did.
#[derive(Serialize, Deserialize, TS)]
pub struct ImportReport {
    /// The usable entries, in order.
    pub servers: Vec<ImportedServer>,
    /// The others.
    pub rejected: Vec<Rejected>,
    /// What did not carry over as it was.
    pub warnings: Vec<Warning>,
}

/// One usable entry. Its secrets are masked unless they were asked for.
#[derive(Serialize, Deserialize, TS)]
pub struct ImportedServer {
    /// Its name, which is empty if it was pasted without one.
    pub name: String,
    /// How it is reached.
    pub transport: MCPTransportType,
    /// Whether it is switched on.
    pub enabled: bool,
    /// Its exact command line, or its URL.
    pub target: String,
    /// The folder that its relative paths will mean.
    pub cwd: Option<PathBuf>,
    /// Those paths.
    pub relative_paths: Vec<String>,
    /// The fields of its transport.
    #[serde(flatten)]
    pub reach: Reach,
    /// How it relates to what is saved.
    pub standing: Standing,
    /// The saved entry under that name, masked.
    pub existing: Option<JsonText>,
    /// The entry.
    pub entry: JsonText,
    /// The names under which its secrets go to the secret store.
    pub secrets: Vec<String>,
    /// Whether it was written.
    pub saved: bool,
}

/// How an imported server is reached.
#[derive(Serialize, Deserialize, TS)]
#[serde(untagged)]
#[expect(missing_docs, reason = "these are the keys of an entry")]
pub enum Reach {
    Process { command: String, args: Vec<String>, env: IndexMap<String, String> },
    Remote { url: String, headers: IndexMap<String, String> },
}

/// How an imported entry relates to the saved one of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// There is none.
    New,
    /// It launches the same thing.
    Same,
    /// It differs.
    Clash,
}

/// What to do with one entry.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Choice {
    /// Leave it out.
    Skip,
    /// Put it in place of the saved one.
    Replace,
    /// Save it under another name.
    Rename {
        /// That name.
        name: String,
    },
}

/// Adds the servers in some text. One whose name is taken is left out, unless a choice says otherwise.
#[derive(Serialize, Deserialize, TS)]
pub struct Import {
    /// A config file's text, or a paste.
    pub text: String,
    /// The file that it came from.
    pub path: Option<PathBuf>,
    /// The client that it came from.
    pub from: Option<Dialect>,
    /// Whether only to report what would happen.
    pub dry_run: bool,
    /// Whether to leave secrets unmasked in the report.
    pub reveal: bool,
    /// By the entry's name.
    pub choices: HashMap<String, Choice>,
}

impl Request for Import {
    const METHOD: &str = "import";
    type Reply = ImportReport;

    async fn run(self, hub: &Arc<Hub>) -> Result<ImportReport, Diagnosis> {
        let (store, file, cwd) = (hub.secrets.clone(), hub.file.clone(), hub.default_cwd());
        let port = hub.port.get().copied().unwrap_or(crate::host::DEFAULT_PORT);
        let is_dry_run = self.dry_run;
        let import = move |document: &mut Document| self.apply(document, &store, &cwd, port);
        if is_dry_run { blocking(move || import(&mut file.document()?)).await } else { hub.edit(import).await }
    }
}

impl Import {
    fn apply(
        &self,
        document: &mut Document,
        store: &SecretStore,
        cwd: &Path,
        port: u16,
    ) -> Result<ImportReport, Diagnosis> {
        let Parsed { servers, rejected, warnings } =
            patchbay_config::import(&self.text, self.from, self.path.as_deref())?;
        let mut report = ImportReport { servers: Vec::new(), rejected, warnings };
        for mut server in servers {
            if server.points_at_patchbay(port) {
                let message = "it leads back to Patchbay, so it is left out".to_owned();
                report.warnings.push(Warning { server: Some(server.name), message });
                continue;
            }
            let choice = self.choices.get(&server.name);
            if let Some(Choice::Rename { name }) = choice {
                server.name = name.clone();
            }
            let mut found = self.describe(&server, document, store, cwd)?;
            let is_wanted = match (choice, found.standing) {
                (Some(Choice::Skip), _) => false,
                (Some(Choice::Replace), _) | (_, Standing::New) => !server.name.is_empty(),
                (_, Standing::Same | Standing::Clash) => false,
            };
            if is_wanted && !self.dry_run {
                let replacing = found.existing.is_some().then_some(server.name.as_str());
                save(document, store, &server.name, server.to_entry(), replacing)?;
                found.saved = true;
            }
            report.servers.push(found);
        }
        Ok(report)
    }

    fn describe(
        &self,
        server: &MCPServerConfigV2,
        document: &Document,
        store: &SecretStore,
        cwd: &Path,
    ) -> Result<ImportedServer, Diagnosis> {
        let existing = document.entry(&server.name).map(|entry| MCPServerConfigV2::from_entry(&server.name, entry));
        let standing = match &existing {
            None => Standing::New,
            Some(Ok((saved, _))) if store.launch_same(saved, server)? => Standing::Same,
            Some(_) => Standing::Clash,
        };
        let masked = |(saved, _): (MCPServerConfigV2, _)| Raw::of(&saved.masked().to_entry());
        let shown = if self.reveal { server.clone() } else { server.masked() };
        let reach = match (shown.transport.stdio().cloned(), shown.transport.remote()) {
            (Some(stdio), _) => Reach::Process { command: stdio.command, args: stdio.args, env: stdio.env },
            (None, remote) => Reach::Remote {
                url: shown.target(),
                headers: remote.map(|remote| remote.headers.clone()).unwrap_or_default(),
            },
        };
        Ok(ImportedServer {
            name: server.name.clone(),
            transport: server.transport_type(),
            enabled: !server.settings.disabled,
            target: shown.target(),
            cwd: shown.transport.stdio().map(|stdio| match stdio.cwd.as_deref() {
                None => cwd.to_owned(),
                Some(own) if own.starts_with(['~', '$']) => own.into(),
                Some(own) => cwd.join(own),
            }),
            relative_paths: shown.relative_paths(),
            reach,
            standing,
            existing: existing.map(|saved| JsonText(saved.map_or(Raw::EMPTY_OBJECT, masked))),
            entry: JsonText(Raw::of(&shown.to_entry())),
            secrets: server.without_secrets().1.into_iter().map(|secret| secret.name).collect(),
            saved: false,
        })
    }
}
