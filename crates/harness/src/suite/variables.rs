//! `${NAME}` in a case: a value that an earlier case saved, or one from the environment or the secret store.
//!
//! This is not the grammar of a server's entry. A saved name may start with a digit, and `${file:…}`, `${input:…}`
//! and OpenCode's `{env:…}` are plain text here: a suite sends such text to servers, and must not be able to read a
//! file.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::numbers;
use super::size::Size;

/// A reference, or `$${`, which stands for a plain `${`.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$\{|\$\{(secret:[^}]+?|(?:env:)?[A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("it is a valid pattern")
});

pub(super) struct Reference {
    /// With its `env:` or `secret:`, if it has one.
    pub(super) name: String,
    pub(super) has_default: bool,
}

/// Values by the name that a [`Reference`] has.
#[derive(Default)]
pub(super) struct Variables {
    values: HashMap<String, Value>,
    total: Size,
}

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
    match value {
        Value::String(text) => numbers::unwrap(text).unwrap_or(text).to_owned(),
        other => numbers::unwrap_in_json(&other.to_string()).into_owned(),
    }
}

impl Variables {
    pub(super) fn new(values: HashMap<String, Value>) -> Self {
        let total = values.values().map(Size::of).fold(Size::default(), |total, size| total + size);
        Self { values, total }
    }

    /// Gives a variable its value, unless all of them together would then be past the limit.
    pub(super) fn save(&mut self, name: &str, value: Value) -> Result<(), String> {
        let replaced = self.values.get(name).map(Size::of).unwrap_or_default();
        let total = self.total - replaced + Size::of(&value);
        if let Some(limit) = total.exceeded_limit() {
            return Err(format!("with `{name}`, the suite's variables would be over the limit of {limit}"));
        }
        self.total = total;
        self.values.insert(name.to_owned(), value);
        Ok(())
    }

    /// Refuses references that would fill in more than the limit. A saved value can multiply with each case.
    pub(super) fn check_size_of(&self, references: &[Reference]) -> Result<(), String> {
        let mut filled = Size::default();
        for Reference { name, .. } in references {
            filled = filled + self.values.get(name).map(Size::of).unwrap_or_default();
            if let Some(limit) = filled.exceeded_limit() {
                return Err(format!("with `{name}` filled in, the case would be over the limit of {limit}"));
            }
        }
        Ok(())
    }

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
        match (self.values.get(name.as_str()), found.get(2)) {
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
