//! Taking typed fields out of an entry, so that every complaint names its field and never quotes its value.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The fields of an entry that have not been taken yet.
pub(super) struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn has(&self, key: &str) -> bool {
        spellings(key).iter().any(|key| self.0.get(key).is_some_and(|value| !value.is_null()))
    }

    /// The field in either spelling, with the spelling found. `null` counts as absent.
    fn raw(&mut self, key: &str) -> Option<(String, Value)> {
        let mut taken = spellings(key).into_iter().filter_map(|key| self.0.shift_remove_entry(&key));
        taken.find(|(_, value)| !value.is_null())
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        self.raw(key).map(|(key, value)| typed(&key, &value)).transpose()
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T, String> {
        self.take(key).map(Option::unwrap_or_default)
    }

    pub fn seconds(&mut self, key: &str) -> Result<Option<f64>, String> {
        match self.raw(key) {
            None => Ok(None),
            Some((key, value)) => (value.as_f64().filter(|seconds| *seconds >= 0.0).map(Some))
                .ok_or_else(|| format!("`{key}` must be a number of seconds, 0 or more")),
        }
    }

    pub fn text_list(&mut self, key: &str) -> Result<Vec<String>, String> {
        match self.raw(key) {
            None => Ok(Vec::new()),
            Some((_, Value::Array(items))) => Ok(items.into_iter().map(as_text).collect()),
            Some((key, other)) => Err(format!("`{key}` must be a list, not {}", kind_of(&other))),
        }
    }

    pub fn text_map(&mut self, key: &str, warnings: &mut Vec<String>) -> Result<IndexMap<String, String>, String> {
        match self.raw(key) {
            None => Ok(IndexMap::new()),
            Some((key, Value::Object(map))) => {
                let (nulls, values): (Vec<_>, Vec<_>) = map.into_iter().partition(|(_, value)| value.is_null());
                warnings.extend(nulls.iter().map(|(name, _)| format!("`{key}.{name}` is null, so it is not set")));
                Ok(values.into_iter().map(|(name, value)| (name, as_text(value))).collect())
            }
            Some((key, other)) => Err(format!("`{key}` must be an object, not {}", kind_of(&other))),
        }
    }
}

/// `key` and its camelCase form.
pub(crate) fn spellings(key: &str) -> Vec<String> {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let camel = words.fold(first, |camel, word| {
        let (initial, rest) = word.split_at_checked(1).unwrap_or_default();
        camel + &initial.to_uppercase() + rest
    });
    if camel == key { vec![camel] } else { vec![key.to_owned(), camel] }
}

pub(super) fn typed<T: DeserializeOwned>(key: &str, value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match error.path().to_string() {
            path if path == "." => key.to_owned(),
            path if path.starts_with('[') => format!("{key}{path}"),
            path => format!("{key}.{path}"),
        };
        let problem = error.into_inner().to_string();
        let expected = match problem.rsplit_once(", expected ").map(|(_, expected)| expected) {
            None => return format!("`{field}`: {problem}"),
            Some("a boolean") => "true or false",
            Some("a sequence") => "a list",
            Some("u16") => "a port number",
            Some("u64" | "usize") => "a whole number, 0 or more",
            Some("string or map") => "a string",
            Some(other) if other.starts_with("struct") || other == "a map" => "an object",
            Some(other) => other,
        };
        format!("`{field}` must be {expected}")
    })
}

fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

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
