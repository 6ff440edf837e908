//! Editing one saved server.

use std::collections::BTreeSet;
use std::sync::Arc;

use patchbay_config::{Document, EntryText, Identity, MCPServerConfigV2, Secret};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::SecretStore;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::secrets::secrets_of_rejected_servers;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// A saved server's entry as it is written, with its comments.
#[derive(Serialize, Deserialize, TS)]
pub struct GetEntry {
    pub name: String,
}

impl Request for GetEntry {
    const METHOD: &str = "get_entry";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let file = hub.file.clone();
        blocking(move || entry_text_of(&file.document()?, &self.name)).await
    }
}

pub(super) fn entry_of<'a>(document: &'a Document, name: &str) -> Result<&'a Value, Diagnosis> {
    document.entry(name).ok_or_else(|| not_saved(name))
}

pub(super) fn entry_text_of(document: &Document, name: &str) -> Result<String, Diagnosis> {
    document.entry_text(name).ok_or_else(|| not_saved(name))
}

fn not_saved(name: &str) -> Diagnosis {
    Diagnosis::new(Code::NotFound, format!("there is no saved server `{name}`"))
}

/// The saved server of that name, if there is one and its entry is valid.
pub(super) fn saved_server(document: &Document, name: &str) -> Option<MCPServerConfigV2> {
    let (server, _warnings) = MCPServerConfigV2::from_entry(name, document.entry(name)?).ok()?;
    Some(server)
}

/// Adds a server or replaces its entry, with the comments and the layout that were typed. Values that are plainly
/// secret go to the secret store. Answers as `rename_server` does.
#[derive(Serialize, Deserialize, TS)]
pub struct SaveServer {
    pub name: String,
    /// JSON that may have comments.
    pub entry: String,
    /// The name that the server was saved under, if it is being edited.
    pub replacing: Option<String>,
    /// What `get_entry` gave when the edit began. If the entry has changed since, nothing is saved.
    #[serde(default)]
    #[ts(optional)]
    pub base: Option<String>,
}

impl Request for SaveServer {
    const METHOD: &str = "save_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Secrets]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let Self { name, entry, replacing, base } = self;
        let mut typed = EntryText::parse(&entry)?;
        check_is_one_server(typed.value())?;
        let replaceable = match &replacing {
            Some(old_name) => replaceable_secrets(hub, old_name, typed.value()).await,
            None => BTreeSet::new(),
        };
        let store = hub.secrets.clone();
        let saving = hub.edit_and_finish_renames(move |document| {
            let Some(old_name) = replacing else {
                save_as_typed(document, &store, &name, typed, SaveMode::Add, &replaceable)?;
                return Ok(Vec::new());
            };
            if base.is_some() && base != Some(entry_text_of(document, &old_name)?) {
                let message = format!("the settings of `{old_name}` were changed elsewhere, so nothing was saved");
                return Err(Diagnosis::new(Code::ChangedMeanwhile, message).hint("look at them again"));
            }
            document.rename(&old_name, &name)?;
            if typed.value()["name"] == old_name {
                let mut renamed = typed.value().clone();
                renamed["name"] = name.as_str().into();
                typed.set_value(&renamed)?;
            }
            let mut secrets = save_as_typed(document, &store, &name, typed, SaveMode::Edit, &replaceable)?;
            secrets.retain(|secret| replaceable.contains(&secret.name));
            Ok(secrets)
        });
        let (replaced, notes) = saving.await?;
        restart_users_of(hub, replaced).await?;
        Ok(notes)
    }
}

/// People paste the whole snippet from a server's README where one server's settings belong.
fn check_is_one_server(entry: &Value) -> Result<(), Diagnosis> {
    let says_how_to_reach = ["command", "url", "port"].iter().any(|key| entry.get(key).is_some());
    if says_how_to_reach || (entry.get("mcpServers").is_none() && entry.get("servers").is_none()) {
        return Ok(());
    }
    Err(Diagnosis::new(Code::InvalidEntry, "this is a list of servers, not the settings of one")
        .hint("paste it into Import, or keep only the braces that hold `command` or `url`"))
}

/// The stored names of the secrets that a key which is typed into `edited` may take the place of. No other server uses
/// them.
async fn replaceable_secrets(hub: &Hub, name: &str, edited: &Value) -> BTreeSet<String> {
    let mut replaceable = BTreeSet::new();
    let Ok((edited, _)) = MCPServerConfigV2::from_entry(name, edited) else { return replaceable };
    let (_, typed_keys) = edited.without_secrets();
    if typed_keys.is_empty() {
        return replaceable;
    }
    let identities = hub.manager.identities();
    let Some(identity) = identities.get(name) else { return replaceable };
    let stored_names = |config: &MCPServerConfigV2| -> BTreeSet<String> {
        config.secret_references().iter().filter_map(|written| identity.stored_name(written)).collect()
    };
    let still_referred_to = stored_names(&edited);
    let Ok(used_by_rejected) = secrets_of_rejected_servers(hub).await else { return replaceable };
    for (stored_name, users) in hub.manager.secrets_in_use().await {
        let [user] = &users[..] else { continue };
        // A secret that is in use with no reference is the answer to an input, which the edited entry may still ask for.
        let was_referred_to = user.config().is_ok_and(|saved| stored_names(&saved).contains(&stored_name));
        let is_still_used = still_referred_to.contains(&stored_name) || (!was_referred_to && edited.asks_for_input());
        if *user.name() == *name && !is_still_used && !used_by_rejected.contains_key(&stored_name) {
            replaceable.insert(stored_name);
        }
    }
    replaceable
}

/// An entry whose key was replaced in the store reads as it did before, so the edit has restarted nothing.
async fn restart_users_of(hub: &Arc<Hub>, replaced: Vec<Secret>) -> Result<(), Diagnosis> {
    if replaced.is_empty() {
        return Ok(());
    }
    let stored_names = replaced.iter().map(|secret| secret.name.clone()).collect();
    let names = hub.manager.identities().written_names(stored_names);
    hub.manager.set_secrets(names.into_iter().zip(replaced.into_iter().map(|secret| secret.value)).collect()).await
}

/// How a server that is being saved relates to the saved server of its name.
#[derive(Clone, Copy)]
pub(super) enum SaveMode {
    /// The name must be free.
    Add,
    /// It is the same server, as the user has edited it.
    Edit,
    /// It comes from elsewhere, and may be another server.
    PasteOver,
}

impl SaveMode {
    fn identity(self, document: &Document, server: &MCPServerConfigV2) -> Identity {
        match (self, document.identities().get(&server.name)) {
            (Self::Edit, Some(saved)) => saved.clone(),
            _ => document.identities().if_saved(server),
        }
    }

    fn put(self, document: &mut Document, name: &str, entry: &Value) -> Result<(), Diagnosis> {
        match self {
            Self::Add => document.add(name, entry),
            Self::Edit => document.replace(name, entry),
            Self::PasteOver => document.paste_over(name, entry),
        }
    }
}

/// Puts `server` into the document, and its secrets into the store.
///
/// The secrets are stored before the caller writes the document, so that no reference ever leads nowhere.
pub(super) fn save(
    document: &mut Document,
    store: &SecretStore,
    server: &MCPServerConfigV2,
    mode: SaveMode,
) -> Result<(), Diagnosis> {
    let (without_secrets, secrets) = store.separate(server, &mode.identity(document, server))?;
    mode.put(document, &server.name, &without_secrets.to_entry())?;
    store.set_separated(&secrets)
}

/// Like [`save`], for an entry in the user's own spelling. Gives the secrets that it has stored.
pub(super) fn save_as_typed(
    document: &mut Document,
    store: &SecretStore,
    name: &str,
    mut typed: EntryText,
    mode: SaveMode,
    replaceable: &BTreeSet<String>,
) -> Result<Vec<Secret>, Diagnosis> {
    let (server, _warnings) = MCPServerConfigV2::from_entry(name, &typed.exact_value())
        .map_err(|rejected| Diagnosis::new(Code::InvalidEntry, format!("`{name}`: {}", rejected.reason)))?;
    let (without_secrets, secrets) =
        store.separate_replacing(&server, &mode.identity(document, &server), replaceable)?;
    if !secrets.is_empty() {
        typed.hide_secrets(&server, &without_secrets)?;
    }
    typed.check_comments_for_secrets(document.text())?;
    mode.put(document, name, typed.value())?;
    if matches!(mode, SaveMode::Edit) || typed.has_own_layout() {
        document.write_as_typed(name, typed)?;
    }
    store.set_separated(&secrets)?;
    Ok(secrets)
}

/// Sets some keys of a saved server's entry.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeServer {
    pub name: String,
    /// The new value of each key. `null` removes the key.
    #[ts(type = "Record<string, unknown>")]
    pub set: Map<String, Value>,
}

impl Request for ChangeServer {
    const METHOD: &str = "change_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.edit(move |document| {
            let mut entry = entry_of(document, &self.name)?.as_object().cloned().unwrap_or_default();
            for (key, value) in &self.set {
                if value.is_null() {
                    entry.shift_remove(key);
                } else {
                    entry.insert(key.clone(), value.clone());
                }
            }
            if saved_server(document, &self.name).is_some() {
                // The keys change all at once, since a change of transport is valid only when it is whole.
                return document.replace(&self.name, &entry.into());
            }
            // An entry that is invalid already may still be switched off, or mended one key at a time.
            for key in self.set.keys() {
                document.set_field(&self.name, key, entry.get(key))?;
            }
            Ok(())
        })
        .await
    }
}

/// Saves the built-in demo server, unless it is saved already, and gives its name.
#[derive(Serialize, Deserialize, TS)]
pub struct AddDemoServer {}

impl Request for AddDemoServer {
    const METHOD: &str = "add_demo_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let entry = json!({"command": patchbay_process::patchbay_program(), "args": ["demo-server"]});
        hub.edit(move |document| {
            let mut name = "demo".to_owned();
            let mut number = 2;
            while let Some(saved) = document.entry(&name) {
                if saved["args"] == entry["args"] {
                    return Ok(name);
                }
                name = format!("demo-{number}");
                number += 1;
            }
            document.add(&name, &entry)?;
            Ok(name)
        })
        .await
    }
}
