//! What would change if an imported entry took the place of a saved one.

use std::cell::RefCell;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::entry::label_of;
use crate::{MASK, MCPServerConfigV2};

/// The keys whose members are compared one by one.
const KEYS_WITH_MEMBERS: &[&str] = &["env", "custom_env", "headers", "env_headers"];

/// One value in which two entries differ. Secrets are masked.
#[derive(Serialize, Deserialize, TS)]
pub struct EntryDifference {
    pub key: String,
    /// What the window calls `key`.
    pub label: String,
    /// The variable or the header, for a key that holds several.
    pub member: Option<String>,
    pub saved: Option<String>,
    pub imported: Option<String>,
    /// Whether the saved value has a secret that the imported value lacks.
    pub loses_secret: bool,
}

impl MCPServerConfigV2 {
    /// Where `imported` differs from this saved entry. A secret counts by its value, be it written out or in the store,
    /// which `secret` reads.
    pub fn differences_from(&self, imported: &Self, secret: &dyn Fn(&str) -> Option<String>) -> Vec<EntryDifference> {
        let (_, written_secrets) = self.without_secrets();
        let saved_secrets = RefCell::new(Vec::from_iter(written_secrets.into_iter().map(|secret| secret.value)));
        let saved = Compared::of(self, &|name| {
            let value = secret(name)?;
            saved_secrets.borrow_mut().push(value.clone());
            Some(value)
        });
        let saved_secrets = saved_secrets.into_inner();
        let imported = Compared::of(imported, secret);

        let mut differences = Vec::new();
        for (key, member) in places(&saved.real, &imported.real) {
            let old = text_at(&saved.real, key, member);
            let new = text_at(&imported.real, key, member);
            if old == new {
                continue;
            }
            let has = |text: &Option<String>, secret: &str| text.as_ref().is_some_and(|text| text.contains(secret));
            let shown_old = text_at(&saved.masked, key, member);
            let shown_new = text_at(&imported.masked, key, member);
            let lacks_a_secret = saved_secrets.iter().any(|secret| has(&old, secret) && !has(&new, secret));
            differences.push(EntryDifference {
                key: key.to_owned(),
                label: label_of(key).unwrap_or(key).to_owned(),
                member: member.map(str::to_owned),
                loses_secret: has(&shown_old, MASK) && (lacks_a_secret || shown_old == shown_new),
                saved: shown_old,
                imported: shown_new,
            });
        }
        differences
    }
}

/// An entry as JSON, once with its stored secrets filled in and once fit to show.
struct Compared {
    real: Value,
    masked: Value,
}

impl Compared {
    fn of(server: &MCPServerConfigV2, secret: &dyn Fn(&str) -> Option<String>) -> Self {
        let real = server.with_stored_secrets(secret).to_entry();
        let masked = server.masked().with_stored_secrets(&|_| Some(MASK.to_owned())).to_entry();
        Self { real, masked }
    }
}

/// Each key, or key and member, that either entry has.
fn places<'a>(one: &'a Value, other: &'a Value) -> Vec<(&'a str, Option<&'a str>)> {
    let mut places = Vec::new();
    for key in keys_of_both(one, other) {
        if KEYS_WITH_MEMBERS.contains(&key) {
            places.extend(keys_of_both(&one[key], &other[key]).into_iter().map(|member| (key, Some(member))));
        } else {
            places.push((key, None));
        }
    }
    places
}

fn keys_of_both<'a>(one: &'a Value, other: &'a Value) -> IndexSet<&'a str> {
    let objects = [one, other].into_iter().filter_map(Value::as_object);
    objects.flat_map(|object| object.keys().map(String::as_str)).collect()
}

fn text_at(entry: &Value, key: &str, member: Option<&str>) -> Option<String> {
    let value = match member {
        Some(member) => entry.get(key)?.get(member)?,
        None => entry.get(key)?,
    };
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
