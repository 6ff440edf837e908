//! Importing servers from a file, from pasted text or from the clients on this computer. An import runs nothing.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_clients::{Installed, Offer, discover_for_import, offers};
use patchbay_config::{
    ClientKind, EntryDifference, MCPServerConfigV2, MCPTransportType, Parsed, Rejected, Scope, Warning,
};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use patchbay_wire::JsonText;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::import_profiles::profiles_in;
use super::importer::{ImportOptions, import_offers};
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// What an import found, and did.
#[derive(Default, Serialize, Deserialize, TS)]
pub struct ImportReport {
    /// The usable entries, in order.
    pub servers: Vec<ImportedServer>,
    pub rejected: Vec<Rejected>,
    /// What did not carry over as it was.
    pub warnings: Vec<Warning>,
}

impl ImportReport {
    pub(super) fn warn(&mut self, server: &str, message: impl Into<String>) {
        self.warnings.push(Warning { server: Some(server.to_owned()), message: message.into() });
    }

    /// Adds what was wrong in one file of a client.
    fn add_problems_of(&mut self, found: Installed) {
        let client = found.client.title();
        for entry in found.own.rejected {
            self.rejected.push(Rejected { reason: format!("in {client}: {}", entry.reason), ..entry });
        }
        for warning in found.own.warnings {
            self.warnings.push(Warning { message: format!("in {client}: {}", warning.message), ..warning });
        }
        if let Some(problem) = found.problem {
            self.warnings.push(Warning { server: None, message: format!("in {client}: {}", problem.message) });
        }
    }
}

/// One usable entry. Its secrets are masked unless the request says `reveal`.
#[derive(Serialize, Deserialize, TS)]
pub struct ImportedServer {
    /// Empty if the entry was pasted without a name.
    pub name: String,
    /// A name to propose for an entry that has none.
    pub suggested_name: Option<String>,
    /// The clients in which the entry was found, if clients were searched.
    pub clients: Vec<ClientKind>,
    /// The URL behind an `mcp-remote` bridge that Patchbay could do without.
    pub bridged_url: Option<String>,
    pub transport: MCPTransportType,
    pub enabled: bool,
    /// The exact command line, or the URL.
    pub target: String,
    /// The folder in which `relative_paths` will be looked for.
    pub cwd: Option<PathBuf>,
    pub relative_paths: Vec<String>,
    #[serde(flatten)]
    pub transport_fields: TransportFields,
    /// How the entry compares with the saved entry of its name.
    #[serde(rename = "standing")]
    pub comparison: Comparison,
    /// The saved entry of that name, masked.
    pub existing: Option<JsonText>,
    pub entry: JsonText,
    /// What replacing the saved entry would do, if the two clash.
    pub clash: Option<Clash>,
    /// The names under which the entry's secrets go to the secret store.
    pub secrets: Vec<String>,
    /// The files, and the secrets of other servers, that the server would be sent. With any, it must be `allowed`.
    pub borrows: Vec<String>,
    /// Whether the entry was written.
    pub saved: bool,
}

/// The consequences of the choices that a clash of names offers.
#[derive(Serialize, Deserialize, TS)]
pub struct Clash {
    /// What replacing changes. It is empty if the saved entry cannot be read.
    pub differences: Vec<EntryDifference>,
    /// Whether replacing makes it another server, without the saved one's secrets, sign-in, suites and calls.
    pub is_another_server: bool,
    /// What `borrows` is if the entry is saved under another name.
    pub borrows_if_renamed: Vec<String>,
}

// With `reveal` these are as the text has them, also where `entry` has an input for a placeholder.
#[derive(Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum TransportFields {
    Process { command: String, args: Vec<String>, env: IndexMap<String, String> },
    Remote { url: String, headers: IndexMap<String, String> },
}

/// How an imported entry compares with the saved entry of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// No saved entry has that name.
    New,
    /// Both launch the same thing.
    Same,
    /// They launch different things.
    Clash,
}

/// What to do with one entry.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Choice {
    Skip,
    /// Put the entry in place of the saved one.
    Replace,
    /// Save the entry under another name.
    Rename {
        name: String,
    },
}

/// Adds the servers in some text. A server whose name is taken is left out, unless a choice says otherwise.
#[derive(Serialize, Deserialize, TS)]
pub struct Import {
    /// A config file's text, or a paste.
    pub text: String,
    /// The file that the text came from.
    pub path: Option<PathBuf>,
    /// The folder in which the user typed the command, where relative paths may lead.
    #[ts(optional)]
    pub folder: Option<PathBuf>,
    /// The client that the text came from.
    pub from: Option<ClientKind>,
    /// Whether only to report what would happen.
    pub dry_run: bool,
    /// Whether to leave secrets unmasked in the report.
    pub reveal: bool,
    /// By the entry's name.
    pub choices: HashMap<String, Choice>,
    /// The entries that may have what they borrow.
    #[serde(default)]
    pub allowed: Vec<String>,
    /// Whether to save an `mcp-remote` bridge as the remote server behind it.
    #[serde(default)]
    pub native: bool,
}

impl Request for Import {
    const METHOD: &str = "import";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Secrets]);
    type Reply = ImportReport;

    async fn run(self, hub: &Arc<Hub>) -> Result<ImportReport, Diagnosis> {
        let Self { text, path, folder, from, dry_run, reveal, choices, allowed, native } = self;
        let file = match path {
            Some(path) => Some((path, hub.machine().await?)),
            None => None,
        };
        let (Parsed { servers, rejected, warnings }, profiles) = blocking(move || {
            let parsed = patchbay_clients::import(&text, from, file.as_ref(), folder.as_deref())?;
            Ok::<_, Diagnosis>((parsed, profiles_in(&text)))
        })
        .await?;
        let mut offers: Vec<_> = servers.into_iter().map(|server| Offer { server, clients: Vec::new() }).collect();
        let mut report = ImportReport { servers: Vec::new(), rejected, warnings };
        scope_to_projects(&mut offers, MCPServerConfigV2::names_the_project, &mut report);
        let options = ImportOptions { dry_run, reveal, choices, allowed, native, profiles };
        import_offers(hub, offers, options, report).await
    }
}

/// Adds the servers of all the clients on this computer, each once. The clients' files stay as they are.
#[derive(Default, Serialize, Deserialize, TS)]
pub struct ImportFound {
    /// Whether only to report what would happen.
    pub dry_run: bool,
    /// By the server's name in the report.
    pub choices: HashMap<String, Choice>,
    /// The entries that may have what they borrow.
    #[serde(default)]
    pub allowed: Vec<String>,
    /// Whether to save an `mcp-remote` bridge as the remote server behind it.
    pub native: bool,
}

impl Request for ImportFound {
    const METHOD: &str = "import_found";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Secrets]);
    type Reply = ImportReport;

    async fn run(self, hub: &Arc<Hub>) -> Result<ImportReport, Diagnosis> {
        let Self { dry_run, choices, allowed, native } = self;
        let machine = hub.machine().await?;
        let installed = blocking(move || discover_for_import(&machine)).await;
        let mut report = ImportReport::default();
        let mut offers = offers(&installed);
        make_names_unique(&mut offers);
        scope_to_projects(&mut offers, MCPServerConfigV2::depends_on_project, &mut report);
        for found in installed {
            report.add_problems_of(found);
        }
        let options = ImportOptions { dry_run, choices, allowed, native, ..ImportOptions::default() };
        import_offers(hub, offers, options, report).await
    }
}

fn scope_to_projects(offers: &mut [Offer], needs_project: fn(&MCPServerConfigV2) -> bool, report: &mut ImportReport) {
    for Offer { server, .. } in offers {
        if server.settings.scope == Scope::Shared && needs_project(server) {
            server.settings.scope = Scope::Project;
            report.warn(
                &server.name,
                "it depends on its folder, so it runs once for each project (`scope: \"project\"`)",
            );
        }
    }
}

/// Where clients mean different servers by one name, each later server gets its client's name added, as on linking.
fn make_names_unique(offers: &mut [Offer]) {
    let mut taken = HashSet::new();
    for Offer { server, clients } in offers {
        if taken.contains(&server.name) {
            let client = clients.first().map(ClientKind::to_string).unwrap_or_default();
            let stem = format!("{}-{client}", server.name);
            server.name = stem.clone();
            let mut number = 2;
            while taken.contains(&server.name) {
                server.name = format!("{stem}-{number}");
                number += 1;
            }
        }
        taken.insert(server.name.clone());
    }
}
