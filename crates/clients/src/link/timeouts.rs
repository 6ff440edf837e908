//! Works out how long a client waits for a server, and lengthens the timeouts of the saved server and of the merged
//! entry to match. So linking never makes a timeout shorter.

use patchbay_config::client::TimeoutKey;
use patchbay_config::{ClientKind, Entry, Settings};
use serde_json::{Value, json};

use crate::client_settings::ClientSettings;

/// The least start timeout of a merged entry. The gateway may wait 25 seconds for a server whose tools it has never
/// listed.
const MERGED_START_SECONDS: f64 = 30.0;

/// How long a client waits for a call, unless its record has a longer `default_call`.
const USUAL_CALL_SECONDS: f64 = 60.0;

/// Timeouts in seconds. `None` is a timeout that is not stated, and infinity is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Timeouts {
    pub start: Option<f64>,
    pub call: Option<f64>,
}

impl Timeouts {
    /// The same timeout for the start and for a call.
    pub fn both(seconds: Option<f64>) -> Self {
        Self { start: seconds, call: seconds }
    }

    /// The timeouts that `client` has for `entry`, in whichever project they are longest.
    pub fn for_entry(entry: &Entry, client: ClientKind, client_settings: &ClientSettings) -> Self {
        let for_all_servers = Self::both(client_settings.timeout_for_all_servers());
        let mut timeouts = Self::stated_in(&entry.written, client).or(for_all_servers);
        for overlay in client_settings.overlays(entry) {
            let in_overlay = Self::stated_in(overlay.written, client);
            // An overlay is an entry of the same name in another file, such as a project's. Other projects may go by
            // the default, so an overlay never gives less than Patchbay's default.
            timeouts = timeouts.longest(Self {
                start: in_overlay.start.map(|start| start.max(patchbay_start_seconds())),
                call: in_overlay.call.map(|call| call.max(patchbay_call_seconds())),
            });
        }
        timeouts.or(Self::by_default(client))
    }

    /// What a saved server states.
    pub fn of_saved(settings: &Settings) -> Self {
        Self { start: settings.start_timeout_s, call: settings.call_timeout_s }
    }

    /// What an entry in a file of `client` states.
    fn stated_in(entry: &Value, client: ClientKind) -> Self {
        let Some(key) = client.record().timeouts.key else { return Self::default() };
        let timeout = &entry["timeout"];
        match key {
            TimeoutKey::CallSeconds => Self { start: None, call: from_seconds(timeout) },
            // Claude Code ignores a timeout of less than a second.
            TimeoutKey::CallMillis => Self { start: None, call: from_millis(timeout).filter(|call| *call >= 1.0) },
            TimeoutKey::StartAndCallSeconds => Self::both(from_seconds(timeout)),
            TimeoutKey::StartAndCallMillis => Self::both(from_millis(timeout)),
            TimeoutKey::MillisByStage => match timeout.as_object() {
                Some(stages) => {
                    let longest_millis = stages.values().filter_map(Value::as_f64).reduce(f64::max);
                    Self::both(longest_millis.map(|millis| millis / 1000.0))
                }
                None => Self::both(from_millis(timeout)),
            },
            TimeoutKey::StartupAndTool => Self {
                start: from_seconds(&entry["startup_timeout_sec"]).or(from_millis(&entry["startup_timeout_ms"])),
                call: from_seconds(&entry["tool_timeout_sec"]),
            },
            TimeoutKey::ConnectionMillis => Self { start: from_millis(&entry["connectionTimeout"]), call: None },
        }
    }

    /// The timeouts that `client` has for an entry that states none, where they are longer than Patchbay's.
    pub fn by_default(client: ClientKind) -> Self {
        let rules = &client.record().timeouts;
        Self { start: rules.default_start, call: rules.default_call }
    }

    fn or(self, fallback: Self) -> Self {
        Self { start: self.start.or(fallback.start), call: self.call.or(fallback.call) }
    }

    /// The longer start timeout and the longer call timeout of the two.
    pub fn longest(self, other: Self) -> Self {
        Self { start: longer(self.start, other.start), call: longer(self.call, other.call) }
    }

    /// Makes a saved server's timeouts at least as long as these. One that is not stated counts as Patchbay's default.
    pub fn lengthen_saved(self, settings: &mut Settings) {
        lengthen_setting(&mut settings.start_timeout_s, self.start, patchbay_start_seconds());
        lengthen_setting(&mut settings.call_timeout_s, self.call, patchbay_call_seconds());
    }

    /// Makes the timeouts of a merged `entry` at least as long as these. Patchbay still applies each server's own
    /// timeouts.
    pub fn lengthen_merged_entry(self, entry: &mut Value, client: ClientKind) {
        let rules = &client.record().timeouts;
        let Some(key) = rules.key else { return };
        let default_call = rules.default_call.unwrap_or(USUAL_CALL_SECONDS);
        let longer_call = match self.call {
            // Releases of a client differ in their default, so what is written is never less than Patchbay's own.
            Some(call) if call.is_finite() && call > default_call => Some(call.max(patchbay_call_seconds())),
            _ => None,
        };
        if longer_call.is_none() && !rules.start_default_may_be_too_short {
            return;
        }
        let start = self.start.unwrap_or_default().max(MERGED_START_SECONDS);
        let start_and_call = start.max(longer_call.unwrap_or(default_call)).min(rules.max);
        let stated = Self::stated_in(entry, client);
        match key {
            TimeoutKey::CallSeconds | TimeoutKey::StartAndCallSeconds => {
                raise(entry, "timeout", Unit::Seconds, stated.call, start_and_call);
            }
            TimeoutKey::CallMillis | TimeoutKey::StartAndCallMillis | TimeoutKey::MillisByStage => {
                raise(entry, "timeout", Unit::Millis, stated.call, start_and_call);
            }
            TimeoutKey::StartupAndTool => {
                raise(entry, "startup_timeout_sec", Unit::Seconds, stated.start, start);
                if let Some(call) = longer_call {
                    raise(entry, "tool_timeout_sec", Unit::Seconds, stated.call, call);
                }
            }
            TimeoutKey::ConnectionMillis => raise(entry, "connectionTimeout", Unit::Millis, stated.start, start),
        }
    }
}

enum Unit {
    Seconds,
    Millis,
}

/// Writes `needed_seconds` under `key`, unless the entry already states a timeout that is long enough.
fn raise(entry: &mut Value, key: &str, unit: Unit, stated_seconds: Option<f64>, needed_seconds: f64) {
    if stated_seconds.is_some_and(|stated| stated >= needed_seconds) {
        return;
    }
    let amount = match unit {
        Unit::Seconds => needed_seconds,
        Unit::Millis => needed_seconds * 1000.0,
    };
    entry[key] = json!(amount.ceil() as u64);
}

/// In a saved server's settings, 0 means no limit, and an absent timeout means `default`.
fn lengthen_setting(setting: &mut Option<f64>, needed: Option<f64>, default: f64) {
    let current = setting.unwrap_or(default);
    if current == 0.0 || current >= needed.unwrap_or(default) {
        return;
    }
    *setting = needed.map(|seconds| if seconds.is_finite() { seconds } else { 0.0 });
}

fn longer(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.max(other)),
        _ => one.or(other),
    }
}

fn from_seconds(amount: &Value) -> Option<f64> {
    amount.as_f64().filter(|seconds| *seconds > 0.0)
}

fn from_millis(amount: &Value) -> Option<f64> {
    amount.as_f64().filter(|millis| *millis > 0.0).map(|millis| millis / 1000.0)
}

fn patchbay_start_seconds() -> f64 {
    Settings::default().start_timeout().as_secs_f64()
}

fn patchbay_call_seconds() -> f64 {
    Settings::default().call_timeout().as_secs_f64()
}
