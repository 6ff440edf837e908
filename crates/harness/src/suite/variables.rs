//! `${NAME}` in a case: a value that an earlier case saved, or one from the environment or the secret store.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A reference, or `$${`, which stands for a plain `${`.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$\{|\$\{((?:env:)?[A-Za-z0-9_]+|secret:[^}]+?)(?::-([^}]*))?\}").expect("it is a valid pattern")
});

pub(super) struct Reference {
    /// With its `env:` or `secret:`, if it has one.
    pub(super) name: String,
    pub(super) has_default: bool,
}

/// Values by the name that a [`Reference`] has.
#[derive(Default)]
pub(super) struct Variables(pub(super) HashMap<String, Value>);

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The references in every string of `value`.
pub(super) fn references(value: &Value) -> Vec<Reference> {
    let read =
        |it: Captures| Some(Reference { name: it.get(1)?.as_str().to_owned(), has_default: it.get(2).is_some() });
    match value {
        Value::String(text) => SYNTAX.captures_iter(text).filter_map(read).collect(),
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(members) => members.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// A value that [`Variables::fill`] turns back into `value`.
pub(super) fn escaped(value: &Value) -> Value {
    map_strings(value, &|text| text.replace("${", "$${").into())
}

/// A string as it is, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Variables {
    /// Fills in every string of `value`. One that is a single reference takes the type of the variable.
    pub(super) fn fill(&self, value: &Value) -> Value {
        map_strings(value, &|text| match SYNTAX.captures(text) {
            Some(found) if found[0].len() == text.len() => self.value_of(&found),
            _ => self.fill_text(text, str::to_owned).into(),
        })
    }

    /// Fills in `text`, passing each value through `quote`.
    pub(super) fn fill_text(&self, text: &str, quote: fn(&str) -> String) -> String {
        SYNTAX.replace_all(text, |found: &Captures| quote(&as_text(&self.value_of(found)))).into_owned()
    }

    fn value_of(&self, found: &Captures) -> Value {
        let Some(name) = found.get(1) else { return "${".into() };
        match (self.0.get(name.as_str()), found.get(2)) {
            (Some(value), default) if *value != "" || default.is_none() => value.clone(),
            (_, default) => default.map_or("", |default| default.as_str()).into(),
        }
    }
}

pub(super) fn map_strings(value: &Value, change: &dyn Fn(&str) -> Value) -> Value {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(members) => members.iter().map(|(key, it)| (key.clone(), map_strings(it, change))).collect(),
        other => other.clone(),
    }
}
