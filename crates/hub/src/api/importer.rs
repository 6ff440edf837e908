//! Decides for each imported server whether it is saved, and describes it for the report.

use std::collections::HashMap;
use std::path::PathBuf;

use patchbay_clients::Offer;
use patchbay_config::{ClientKind, Document, MCPServerConfigV2, Profiles, Settings, setting_in_words};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::SecretStore;
use patchbay_storage::blocking;
use patchbay_wire::{JsonText, Raw};
use serde_json::{Map, Value, json};

use super::borrowing::borrowed_by;
use super::entries::{SaveMode, save, saved_server};
use super::import::{Choice, Clash, Comparison, ImportReport, ImportedServer, TransportFields};
use super::import_profiles::add_profiles;
use crate::hub::Hub;

/// [`Import`](super::requests::Import) explains these fields.
#[derive(Default)]
pub(super) struct ImportOptions {
    pub dry_run: bool,
    pub reveal: bool,
    pub choices: HashMap<String, Choice>,
    pub allowed: Vec<String>,
    pub native: bool,
    /// The profiles that come along with the servers.
    pub profiles: Profiles,
}

/// Saves the offered servers in one edit, and adds each to `report`.
pub(super) async fn import_offers(
    hub: &Hub,
    offers: Vec<Offer>,
    options: ImportOptions,
    mut report: ImportReport,
) -> Result<ImportReport, Diagnosis> {
    let is_dry_run = options.dry_run;
    let secrets = hub.secrets.clone();
    let default_cwd = hub.default_cwd();
    let gateway_port = hub.gateway_port();
    let import = move |document: &mut Document| {
        secrets.batch(|store| {
            let importer = Importer { options, store: store.clone(), default_cwd, gateway_port };
            for offer in offers {
                importer.import_one(offer, document, &mut report)?;
            }
            add_profiles(&importer.options.profiles, &importer.options.choices, document, &mut report);
            Ok(report)
        })
    };
    if is_dry_run {
        let file = hub.file.clone();
        return blocking(move || import(&mut file.document()?)).await;
    }
    hub.edit(import).await
}

struct Importer {
    options: ImportOptions,
    store: SecretStore,
    default_cwd: PathBuf,
    gateway_port: u16,
}

impl Importer {
    fn import_one(&self, offer: Offer, document: &mut Document, report: &mut ImportReport) -> Result<(), Diagnosis> {
        let Offer { mut server, clients } = offer;
        if server.points_at_patchbay(self.gateway_port) {
            report.warn(&server.name, "it points at Patchbay itself, so it is left out");
            return Ok(());
        }
        let offered_name = server.name.clone();
        let choice = self.options.choices.get(&offered_name);
        let is_replacing = matches!(choice, Some(Choice::Replace));
        if let Some(Choice::Rename { name }) = choice {
            server.name = name.clone();
        }
        let mut as_remote = server.without_mcp_remote();
        if self.options.native
            && let Some(remote) = &as_remote
        {
            server = remote.clone();
        }
        if is_replacing && let Some(saved) = saved_server(document, &server.name) {
            server.settings = merge_settings(&server.settings, saved.settings);
        }

        let as_written = transport_fields(&server);
        for warning in server.ask_for_blanks() {
            report.warn(&server.name, warning);
        }
        if let Some(remote) = &mut as_remote {
            remote.ask_for_blanks();
        }

        let mut imported = self.describe(&server, as_remote.as_ref(), document)?;
        if self.options.reveal {
            imported.transport_fields = as_written;
        }
        imported.borrows = borrowed_by(&server, &clients, document);
        if imported.comparison == Comparison::Clash {
            imported.clash = Some(self.describe_clash(&server, &clients, document));
        }
        imported.clients = clients;
        let stays_as_saved = imported.comparison == Comparison::Same && !is_replacing;
        if !stays_as_saved && let Err(rejected) = server.check_encryption() {
            report.rejected.push(rejected);
            return Ok(());
        }

        let is_repeated = check_repeated_name(&imported, report);
        if is_repeated || !self.is_wanted(&imported, &offered_name) {
            if imported.comparison == Comparison::Same {
                warn_of_unused_settings(&server, document, report);
            }
        } else if !self.options.dry_run {
            let mode = if imported.existing.is_some() { SaveMode::PasteOver } else { SaveMode::Add };
            save(document, &self.store, &server, mode)?;
            imported.saved = true;
        }
        report.servers.push(imported);
        Ok(())
    }

    /// `offered_name` is the name that the entry had before any choice renamed it.
    fn is_wanted(&self, imported: &ImportedServer, offered_name: &str) -> bool {
        let may_borrow = self.options.allowed.iter().any(|name| name == offered_name || *name == imported.name);
        if imported.name.is_empty() || (!imported.borrows.is_empty() && !may_borrow) {
            return false;
        }
        match self.options.choices.get(offered_name) {
            Some(Choice::Skip) => false,
            Some(Choice::Replace) => true,
            Some(Choice::Rename { .. }) | None => imported.comparison == Comparison::New,
        }
    }

    fn describe(
        &self,
        server: &MCPServerConfigV2,
        as_remote: Option<&MCPServerConfigV2>,
        document: &Document,
    ) -> Result<ImportedServer, Diagnosis> {
        let shown = if self.options.reveal { server.clone() } else { server.masked() };
        let (_, secrets) = server.without_secrets();
        Ok(ImportedServer {
            name: server.name.clone(),
            suggested_name: if server.name.is_empty() { Some(server.suggested_name()) } else { None },
            clients: Vec::new(),
            bridged_url: as_remote.map(|remote| remote.masked().target()),
            transport: server.transport_type(),
            enabled: !server.settings.disabled,
            target: shown.target(),
            cwd: self.working_folder(&shown),
            relative_paths: shown.relative_paths(),
            transport_fields: transport_fields(&shown),
            comparison: self.compare_with_saved(server, as_remote, document)?,
            existing: masked_saved_entry(document, &server.name),
            entry: JsonText(Raw::of(&shown.to_entry())),
            clash: None,
            secrets: secrets.into_iter().map(|secret| secret.name).collect(),
            borrows: Vec::new(),
            saved: false,
        })
    }

    fn describe_clash(&self, server: &MCPServerConfigV2, clients: &[ClientKind], document: &Document) -> Clash {
        let identity = document.identities().get(&server.name);
        let mut differences = Vec::new();
        if let Some(saved) = saved_server(document, &server.name) {
            let settings = merge_settings(&server.settings, saved.settings.clone());
            let replacement = MCPServerConfigV2 { settings, ..server.clone() };
            // A secret that cannot be read counts as different.
            differences = saved.differences_from(&replacement, &|name| self.store.get_for(identity?, name).ok()?);
        }
        let renamed = MCPServerConfigV2 { name: format!("{}-2", server.name), ..server.clone() };
        Clash {
            differences,
            is_another_server: identity.is_some_and(|saved| saved.id != document.identities().if_saved(server).id),
            borrows_if_renamed: borrowed_by(&renamed, clients, document),
        }
    }

    fn compare_with_saved(
        &self,
        server: &MCPServerConfigV2,
        as_remote: Option<&MCPServerConfigV2>,
        document: &Document,
    ) -> Result<Comparison, Diagnosis> {
        if document.entry(&server.name).is_none() {
            return Ok(Comparison::New);
        }
        let Some(saved) = saved_server(document, &server.name) else { return Ok(Comparison::Clash) };
        if self.store.launch_same(&saved, server, document.identities())? {
            return Ok(Comparison::Same);
        }
        if let Some(remote) = as_remote
            && self.store.launch_same(&saved, remote, document.identities())?
        {
            return Ok(Comparison::Same);
        }
        Ok(Comparison::Clash)
    }

    /// `None` for a remote server.
    fn working_folder(&self, server: &MCPServerConfigV2) -> Option<PathBuf> {
        Some(match server.transport.stdio()?.cwd.as_deref() {
            None => self.default_cwd.clone(),
            Some(cwd) if cwd.starts_with(['~', '$']) => cwd.into(),
            Some(cwd) => self.default_cwd.join(cwd),
        })
    }
}

fn transport_fields(server: &MCPServerConfigV2) -> TransportFields {
    if let Some(stdio) = server.transport.stdio().cloned() {
        return TransportFields::Process { command: stdio.command, args: stdio.args, env: stdio.env };
    }
    let headers = server.transport.remote().map(|remote| remote.headers.clone()).unwrap_or_default();
    TransportFields::Remote { url: server.target(), headers }
}

/// An invalid entry is shown as `{}`, since there is no telling where its secrets are.
fn masked_saved_entry(document: &Document, name: &str) -> Option<JsonText> {
    document.entry(name)?;
    Some(JsonText(match saved_server(document, name) {
        Some(saved) => Raw::of(&saved.masked().to_entry()),
        None => Raw::EMPTY_OBJECT,
    }))
}

/// Gives whether an earlier entry of this import has the same name, and warns if the two differ.
fn check_repeated_name(imported: &ImportedServer, report: &mut ImportReport) -> bool {
    if imported.name.is_empty() {
        return false;
    }
    let Some(earlier) = report.servers.iter().find(|earlier| earlier.name == imported.name) else { return false };
    if earlier.entry.0 != imported.entry.0 {
        let message = "another server has this name earlier in the text, so this one is left out; \
            to have both, give one of them another name";
        report.warn(&imported.name, message);
    }
    true
}

/// Warns of the settings that `imported` states, and in which the saved server that stays differs.
fn warn_of_unused_settings(imported: &MCPServerConfigV2, document: &Document, report: &mut ImportReport) {
    let Some(saved) = saved_server(document, &imported.name) else { return };
    let saved_settings = json!(saved.settings);
    let mut keys = Vec::new();
    for (key, value) in stated_settings(&imported.settings) {
        if saved_settings[&key] != value {
            keys.push(setting_in_words(&key));
        }
    }
    if !keys.is_empty() {
        let message =
            format!("the saved server differs in {}, and stays as it is unless it is replaced", keys.join(", "));
        report.warn(&imported.name, message);
    }
}

/// The `saved` settings with those that `imported` states. A newer snippet from a README knows nothing of the user's
/// rules, or of what linking has set.
fn merge_settings(imported: &Settings, saved: Settings) -> Settings {
    let mut merged = json!(saved);
    for (key, value) in stated_settings(imported) {
        merged[key] = value;
    }
    serde_json::from_value(merged).unwrap_or(saved)
}

/// The settings that differ from their defaults.
fn stated_settings(settings: &Settings) -> Map<String, Value> {
    let defaults = json!(Settings::default());
    let Value::Object(mut stated) = json!(settings) else { return Map::new() };
    stated.retain(|key, value| defaults[key] != *value);
    stated
}
