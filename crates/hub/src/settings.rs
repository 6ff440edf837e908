//! Reads `settings` in `servers.json`, and warns of keys in that file which nothing reads.

use patchbay_activity::Retention;
use patchbay_config::OTHER_KEYS;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::GatewaySettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The hub's part of `settings`.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HubSettings {
    /// Web pages, besides the hub's own, whose requests are let in.
    pub(crate) allowed_origins: Vec<String>,
    /// How much of the record of calls is kept.
    pub(crate) activity: Retention,
    /// Whether the registries are asked once a day for newer releases of the locked servers.
    pub(crate) check_for_updates: bool,
    /// How old a release must be before an update takes it unasked. Most harmful releases are withdrawn within days.
    pub(crate) min_release_age_days: u32,
}

impl Default for HubSettings {
    fn default() -> Self {
        Self {
            allowed_origins: Vec::new(),
            activity: Retention::default(),
            check_for_updates: false,
            min_release_age_days: 3,
        }
    }
}

pub(crate) fn read_settings(settings: &Value) -> Result<(GatewaySettings, HubSettings), Diagnosis> {
    Ok((read_part(settings)?, read_part(settings)?))
}

fn read_part<'a, T: Deserialize<'a>>(settings: &'a Value) -> Result<T, Diagnosis> {
    serde_path_to_error::deserialize(settings)
        .map_err(|error| Diagnosis::new(Code::Unreadable, format!("`settings`: {error}")))
}

/// The known settings. They come from the two types' defaults, so that a new setting needs no list to be kept.
fn setting_names() -> Vec<String> {
    let defaults = [json!(GatewaySettings::default()), json!(HubSettings::default())];
    defaults.iter().filter_map(Value::as_object).flat_map(Map::keys).cloned().collect()
}

/// The members beside the servers that nothing reads.
fn unknown_top_level(beside_servers: &Map<String, Value>) -> Vec<(&String, &Value)> {
    beside_servers.iter().filter(|(key, _)| !OTHER_KEYS.contains(&key.as_str())).collect()
}

/// The members of `settings` that nothing reads.
fn unknown_settings(beside_servers: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let Some(Value::Object(settings)) = beside_servers.get("settings") else { return Vec::new() };
    let known = setting_names();
    settings.iter().filter(|(key, _)| !known.contains(key)).collect()
}

pub(crate) fn warnings_of_unknown_keys(beside_servers: &Map<String, Value>) -> Vec<Diagnosis> {
    let mut warnings = Vec::new();
    for (key, _) in unknown_top_level(beside_servers) {
        warnings.push(unknown_key(key));
    }
    for (key, _) in unknown_settings(beside_servers) {
        let hint = format!("the settings are `{}`", setting_names().join("`, `"));
        warnings.push(unknown_key(&format!("settings.{key}")).hint(hint));
    }
    warnings
}

fn unknown_key(key: &str) -> Diagnosis {
    Diagnosis::new(Code::InvalidEntry, format!("`{key}` in servers.json is kept, but means nothing to Patchbay"))
}

/// Whether an unknown key seems to hold limits on how long calls are recorded, as a misspelt `setings` or a misplaced
/// `settings.max_days` would. The hub then deletes no calls by the default limits.
pub(crate) fn has_unread_limits(beside_servers: &Map<String, Value>) -> bool {
    let unknown = [unknown_top_level(beside_servers), unknown_settings(beside_servers)].concat();
    unknown.into_iter().any(|(key, value)| is_or_holds_a_limit(key, value))
}

fn is_or_holds_a_limit(key: &str, value: &Value) -> bool {
    if let Some(members) = value.as_object() {
        return members.iter().any(|(key, value)| is_or_holds_a_limit(key, value));
    }
    let key = key.to_lowercase().replace(['_', '-'], "");
    key.ends_with("days") || key.ends_with("maxmb")
}
