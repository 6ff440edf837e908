//! From one entry in a client's format to a native entry. [`Translation::of`] lists the steps.

mod credentials;
mod foreign_keys;
mod layout;
mod settings;
mod values;

use serde_json::{Map, Value, json};

use super::client::Quirk;
use super::{ClientKind, EntryWarning, WarningKind};
use crate::entry::kind_of;

/// An entry on its way to the native format.
pub(super) struct Translation {
    client: Option<ClientKind>,
    pub fields: Map<String, Value>,
    pub warnings: Vec<EntryWarning>,
    /// See [`super::Entry::obstacle`].
    pub obstacle: Option<String>,
    /// See [`super::Entry::restriction`].
    pub restriction: Option<String>,
}

impl Translation {
    pub fn of(entry: &Value, client: Option<ClientKind>) -> Result<Self, String> {
        let Some(mut fields) = entry.as_object().cloned() else {
            return Err(format!("its settings must be an object in braces, not {}", kind_of(entry)));
        };
        fields.retain(|_, value| !value.is_null());
        let mut translation = Self { client, fields, warnings: Vec::new(), obstacle: None, restriction: None };
        translation.lift_nested_keys();
        translation.split_command_list();
        translation.rename_synonyms();
        translation.remove_empty_values();
        translation.translate_type()?;
        translation.check_there_is_something_to_launch()?;
        translation.translate_enabled()?;
        translation.translate_timeouts();
        translation.translate_tool_lists();
        translation.check_unquoted_values();
        translation.brace_own_variables();
        translation.check_references();
        translation.translate_tokens();
        translation.translate_variable_lists();
        translation.gather_oauth();
        translation.remove_oauth_state();
        translation.remove_client_only_keys();
        translation.remove_keys_with_foreign_meanings();
        Ok(translation)
    }

    pub fn has_quirk(&self, quirk: Quirk) -> bool {
        self.client.is_some_and(|client| client.has(quirk))
    }

    /// The entry as JSON, to search for a reference in any of its values.
    pub fn text(&self) -> String {
        Value::Object(self.fields.clone()).to_string()
    }

    fn has_key(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.fields.shift_remove(key)
    }

    /// Removes `key`, and says whether it had a value other than `false`.
    fn take_if_set(&mut self, key: &str) -> bool {
        self.take(key).is_some_and(|value| value != false)
    }

    /// Any other value stays in the entry.
    fn take_positive_number(&mut self, key: &str) -> Option<f64> {
        let number = self.fields.get(key)?.as_f64().filter(|number| *number > 0.0)?;
        self.take(key);
        Some(number)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.to_owned(), value.into());
    }

    pub fn set_if_absent(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.entry(key).or_insert_with(|| value.into());
    }

    pub fn push(&mut self, list: &str, item: Value) {
        if let Value::Array(items) = self.fields.entry(list).or_insert(json!([])) {
            items.push(item);
        }
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.warn_of(WarningKind::Other, message.into());
    }

    pub fn warn_of(&mut self, kind: WarningKind, message: String) {
        self.warnings.push(EntryWarning { kind, message });
    }

    /// Every obstacle is a warning, and the first is also kept as the entry's `obstacle`.
    fn note_loss(&mut self, reason: &str) {
        self.obstacle.get_or_insert_with(|| reason.to_owned());
        self.warn(reason);
    }

    /// Notes that the client holds the server back in a way that Patchbay would not.
    pub fn disable_on_import(&mut self, reason: &str) {
        self.restriction = Some(reason.to_owned());
        self.note_loss(reason);
    }

    /// Notes that the client has the server switched off, by something outside its entry.
    pub fn disable(&mut self, reason: &str) {
        self.set("disabled", true);
        self.restriction = Some(reason.to_owned());
    }
}
