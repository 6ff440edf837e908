//! The text of `servers.json`, edited in place.

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::check_version;
use serde_json::{Map, Value, json};

use crate::container::{
    check_count, check_name, check_repeated_keys, count_entries, entries_of, parse_document, paths_of,
};
use crate::entry::{key_named, spellings, stray_rule};
use crate::{EntryText, Identities, JsonDocument, MCPServerConfigV2, Parsed};

const VERSION: u32 = 1;
const CONTAINERS: [&str; 2] = ["mcpServers", "servers"];

/// The keys that may stand beside the servers. A file with only these has no servers yet; with any other, the
/// container is more likely misspelt.
pub const OTHER_KEYS: &[&str] = &["version", "$schema", "profiles", "settings", "clients"];

/// The text of a [`ServersFile`](crate::ServersFile). A change touches only its own part of the text.
#[derive(Clone)]
pub struct Document {
    pub(crate) json: JsonDocument,
    pub(crate) identities: Identities,
}

impl Document {
    pub(crate) fn parse(text: &str) -> Result<Self, Diagnosis> {
        let mut json = JsonDocument::parse(text)?;
        check_version(json.value().get("version"), VERSION)?;
        if let Some(top_level) = json.value().as_object()
            && top_level.keys().all(|key| OTHER_KEYS.contains(&key.as_str()))
        {
            json.set(&["mcpServers"], &json!({}))?;
        }
        entries_of(json.value())?;
        check_repeated_keys(&json.repeated_keys())?;
        Ok(Self { json, identities: Identities::default() })
    }

    pub fn text(&self) -> &str {
        self.json.text()
    }

    /// The servers, with the changes that have been made to this document.
    pub fn parsed(&self) -> Parsed {
        // Parsing cannot fail here, because every change keeps the container usable.
        parse_document(&self.json).unwrap_or_default()
    }

    /// The servers' identities, with the changes that have been made to this document.
    pub fn identities(&self) -> &Identities {
        &self.identities
    }

    /// Fails if a rule stands outside the entries, so that no server of this file runs.
    pub fn check_for_stray_rule(&self) -> Result<(), Diagnosis> {
        match stray_rule(self.json.value()) {
            Some(reason) => Err(Diagnosis::new(Code::InvalidEntry, format!("in servers.json, {reason}"))),
            None => Ok(()),
        }
    }

    /// The top-level keys besides the version and the servers.
    pub(crate) fn rest(&self) -> Map<String, Value> {
        let mut rest = Map::new();
        for (key, value) in self.json.value().as_object().into_iter().flatten() {
            if key != "version" && !CONTAINERS.contains(&key.as_str()) {
                rest.insert(key.clone(), value.clone());
            }
        }
        rest
    }

    /// The value at a path of top-level keys.
    pub(crate) fn get_path(&self, path: &[&str]) -> Option<&Value> {
        self.json.get(path)
    }

    /// The entry of `name`, usable or not.
    pub fn entry(&self, name: &str) -> Option<&Value> {
        let [container, key] = self.entry_paths(name).pop()?;
        self.json.get(&[&container, &key])
    }

    /// The entry of `name` as it is written, with its comments, and indented as if it stood alone.
    pub fn entry_text(&self, name: &str) -> Option<String> {
        let [container, key] = self.entry_paths(name).pop()?;
        self.json.outdented_source(&[&container, &key])
    }

    /// Gives the entry of `name` the comments, layout and spelling of `typed`. What the entry says stays the same.
    pub fn write_as_typed(&mut self, name: &str, mut typed: EntryText) -> Result<(), Diagnosis> {
        let [container, key] = self.last_entry_path(name)?;
        typed.set_value(self.entry(name).unwrap_or(&Value::Null))?;
        self.json.set_outdented_source(&[&container, &key], &typed.between_braces())
    }

    /// Adds a server after the others.
    pub fn add(&mut self, name: &str, entry: &Value) -> Result<(), Diagnosis> {
        self.check_free(name)?;
        if let Some(renamed) = self.identities.still_asked_for_as(name) {
            let message = format!("a linked client still asks for `{}` by its old name, `{name}`", renamed.name);
            let hint = "choose another name, or fix the client's file that `patchbay clients` names";
            let window_hint = "choose another name, or change the old name in that client's file";
            return Err(Diagnosis::new(Code::NameTaken, message).hint(hint).window_hint(window_hint));
        }
        let (config, _) = MCPServerConfigV2::from_entry(name, entry)?;
        config.check_encryption()?;
        self.append_entry(name, entry)?;
        self.identities.add(&config);
        Ok(())
    }

    /// Writes an entry, usable or not, after the others.
    pub(crate) fn append_entry(&mut self, name: &str, entry: &Value) -> Result<(), Diagnosis> {
        let count = count_entries(self.json.value());
        check_count(count + 1)?;
        if self.json.get(&["mcpServers"]).is_some_and(Value::is_object) {
            self.json.set(&["mcpServers", name], entry)
        } else {
            self.json.set(&["servers", &count.to_string()], &with_name(name, entry))
        }
    }

    /// Makes the entry of `name` equal to `entry`, touching only the keys that differ.
    pub fn replace(&mut self, name: &str, entry: &Value) -> Result<(), Diagnosis> {
        let config = self.set_entry(name, entry)?;
        self.identities.edit(&config);
        Ok(())
    }

    /// Like [`Self::replace`], for an imported entry. If that entry leads to another address or program, the server
    /// gets a new identity.
    pub fn paste_over(&mut self, name: &str, entry: &Value) -> Result<(), Diagnosis> {
        let config = self.set_entry(name, entry)?;
        self.identities.add(&config);
        Ok(())
    }

    fn set_entry(&mut self, name: &str, entry: &Value) -> Result<MCPServerConfigV2, Diagnosis> {
        let [container, key] = self.last_entry_path(name)?;
        let (config, _) = MCPServerConfigV2::from_entry(name, entry)?;
        config.check_encryption()?;
        let entry = if container == "servers" { &with_name(name, entry) } else { entry };
        self.json.set(&[&container, &key], entry)?;
        Ok(config)
    }

    /// Gives a server another name, in the profiles too.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), Diagnosis> {
        self.last_entry_path(from)?;
        if from == to {
            return Ok(());
        }
        self.check_free(to)?;
        for [container, key] in self.entry_paths(from) {
            if self.json.get(&[&container, &key, "name"]).is_some_and(|inner| inner == from) {
                self.json.set(&[&container, &key, "name"], &json!(to))?;
            }
            if container == "mcpServers" {
                self.json.rename(&[&container, &key], to)?;
            }
        }
        self.identities.rename(from, to);
        self.move_in_profiles(from, Some(to))
    }

    /// Removes a server, any earlier entry of the same name, and its place in the profiles.
    pub fn remove(&mut self, name: &str) -> Result<(), Diagnosis> {
        self.last_entry_path(name)?;
        for [container, key] in self.entry_paths(name).iter().rev() {
            self.json.remove(&[container, key])?;
        }
        self.identities.remove(name);
        self.move_in_profiles(name, None)
    }

    /// Sets one key of an entry, in the spelling that it already has there. `None` removes it.
    ///
    /// The change is refused if it would spoil a usable entry.
    pub fn set_field(&mut self, name: &str, key: &str, value: Option<&Value>) -> Result<(), Diagnosis> {
        let [container, entry_key] = self.last_entry_path(name)?;
        let mut spellings_in_use = match key_named(key) {
            Some(known) => known.spellings(),
            None => spellings(key),
        };
        spellings_in_use.retain(|spelling| self.json.get(&[&container, &entry_key, spelling]).is_some());

        let mut changed = self.json.clone();
        if let Some(value) = value {
            let spelling = if spellings_in_use.is_empty() { key.to_owned() } else { spellings_in_use.remove(0) };
            changed.set(&[&container, &entry_key, &spelling], value)?;
        }
        for spelling in &spellings_in_use {
            changed.remove(&[&container, &entry_key, spelling])?;
        }

        let path = [container.as_str(), entry_key.as_str()];
        let was_usable = MCPServerConfigV2::from_entry(name, self.json.get(&path).unwrap_or(&Value::Null)).is_ok();
        match MCPServerConfigV2::from_entry(name, changed.get(&path).unwrap_or(&Value::Null)) {
            Ok((config, _)) => self.identities.edit(&config),
            Err(rejected) if was_usable => return Err(rejected.into()),
            Err(_) => {}
        }
        self.json = changed;
        Ok(())
    }

    /// Sets a value outside the servers, such as `["settings", "ping_tool"]`. `None` removes it.
    pub fn set_path(&mut self, path: &[&str], value: Option<&Value>) -> Result<(), Diagnosis> {
        if path.first().is_none_or(|first| *first == "version" || CONTAINERS.contains(first)) {
            return Err(Diagnosis::new(Code::Usage, format!("`{}` is not a setting", path.join("."))));
        }
        match value {
            Some(value) => self.json.set(path, value),
            None => self.json.remove(path),
        }
    }

    /// The path of every entry called `name`. An edit changes the last.
    fn entry_paths(&self, name: &str) -> Vec<[String; 2]> {
        paths_of(self.json.value(), name)
    }

    fn last_entry_path(&self, name: &str) -> Result<[String; 2], Diagnosis> {
        let last = self.entry_paths(name).pop();
        last.ok_or_else(|| Diagnosis::new(Code::NotFound, format!("there is no saved server called `{name}`")))
    }

    fn check_free(&self, name: &str) -> Result<(), Diagnosis> {
        check_name(name)?;
        if self.entry_paths(name).is_empty() {
            return Ok(());
        }
        let message = format!("there is already a server called `{name}`");
        Err(Diagnosis::new(Code::NameTaken, message).hint("choose another name, or change the existing server"))
    }
}

fn with_name(name: &str, entry: &Value) -> Value {
    let mut named = entry.as_object().cloned().unwrap_or_default();
    named.shift_insert(0, "name".into(), json!(name));
    Value::Object(named)
}
