//! Takes typed values out of an entry's JSON. Every error names its key, and never quotes the value, which may be
//! secret.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::setting_in_words;

/// An entry that is being read. A key may be in snake_case or camelCase, and `null` counts as absent.
pub(super) struct Fields {
    pub unread: Map<String, Value>,
    pub warnings: Vec<String>,
}

impl Fields {
    pub fn new(entry: Map<String, Value>) -> Self {
        Self { unread: entry, warnings: Vec::new() }
    }

    pub fn has(&self, key: &str) -> bool {
        spellings(key).iter().any(|spelling| self.unread.get(spelling).is_some_and(|value| !value.is_null()))
    }

    /// Gives the spelling that was found, with its value. A second spelling stays unread.
    fn take_json(&mut self, key: &str) -> Option<(String, Value)> {
        for spelling in spellings(key) {
            if let Some(value) = self.unread.shift_remove(&spelling)
                && !value.is_null()
            {
                return Some((spelling, value));
            }
        }
        None
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let Some((spelling, value)) = self.take_json(key) else { return Ok(None) };
        deserialize_field(&spelling, &value).map(Some)
    }

    /// Like [`Self::take`], with the type's default for an absent key.
    pub fn typed<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T, String> {
        Ok(self.take(key)?.unwrap_or_default())
    }

    pub fn seconds(&mut self, key: &str) -> Result<Option<f64>, String> {
        let Some((spelling, value)) = self.take_json(key) else { return Ok(None) };
        match value.as_f64() {
            Some(seconds) if seconds >= 0.0 => Ok(Some(seconds)),
            _ => Err(format!("{} must be a number of seconds, 0 or more", setting_in_words(&spelling))),
        }
    }

    /// An item that is not a string becomes its JSON text.
    pub fn text_list(&mut self, key: &str) -> Result<Vec<String>, String> {
        match self.take_json(key) {
            None => Ok(Vec::new()),
            Some((_, Value::Array(items))) => Ok(items.into_iter().map(as_text).collect()),
            Some((spelling, other)) => {
                Err(format!("{} must be a list, not {}", setting_in_words(&spelling), kind_of(&other)))
            }
        }
    }

    /// A value that is not a string becomes its JSON text, but `null` is left out with a warning.
    pub fn text_map(&mut self, key: &str) -> Result<IndexMap<String, String>, String> {
        let mut texts = IndexMap::new();
        let Some((spelling, object)) = self.take_json(key) else { return Ok(texts) };
        let Value::Object(members) = object else {
            return Err(format!("{} must be an object, not {}", setting_in_words(&spelling), kind_of(&object)));
        };
        for (name, value) in members {
            if value.is_null() {
                self.warnings.push(format!("`{spelling}.{name}` is null, so it is not set"));
            } else {
                texts.insert(name, as_text(value));
            }
        }
        Ok(texts)
    }

    /// Takes the variables that are `null` out of the object at `key`, and gives their names.
    pub fn take_unset_variables(&mut self, key: &str) -> Vec<String> {
        let mut names = Vec::new();
        for spelling in spellings(key) {
            let Some(Value::Object(variables)) = self.unread.get_mut(&spelling) else { continue };
            for (name, value) in variables.iter() {
                if value.is_null() {
                    names.push(name.clone());
                }
            }
            variables.retain(|_, value| !value.is_null());
        }
        names
    }
}

/// `key`, and its camelCase form if that differs.
pub(crate) fn spellings(key: &str) -> Vec<String> {
    let mut words = key.split('_');
    let mut camel_case = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (initial, rest) = word.split_at_checked(1).unwrap_or_default();
        camel_case += &initial.to_uppercase();
        camel_case += rest;
    }
    if camel_case == key { vec![camel_case] } else { vec![key.to_owned(), camel_case] }
}

/// Deserializes the value of `key`, and puts serde's complaint in the user's words.
pub(super) fn deserialize_field<T: DeserializeOwned>(key: &str, value: &Value) -> Result<T, String> {
    let error = match serde_path_to_error::deserialize(value) {
        Ok(typed) => return Ok(typed),
        Err(error) => error,
    };
    let field = match error.path().to_string() {
        path if path == "." => key.to_owned(),
        path if path.starts_with('[') => format!("{key}{path}"),
        path => format!("{key}.{path}"),
    };
    let field = setting_in_words(&field);
    let problem = error.into_inner().to_string();
    let Some((_, expected)) = problem.rsplit_once(", expected ") else {
        return Err(format!("{field}: {problem}"));
    };
    let expected = match expected {
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a map" => "an object",
        "u16" => "a port number",
        "u64" | "usize" => "a whole number, 0 or more",
        "string or map" => "a string",
        other if other.starts_with("struct") => "an object",
        other => other,
    };
    Err(format!("{field} must be {expected}"))
}

fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// What to call the type of a value in a message.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
