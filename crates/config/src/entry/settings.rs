//! How Patchbay runs and shares a server, whatever its transport.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::fields::Fields;

/// Stands for "no limit", and is still small enough to add to any clock.
const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

/// The keys that both entry formats share. Only a change of `disabled`, `scope` or `environment` restarts the server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Never started, and hidden from clients.
    pub disabled: bool,
    /// When it starts.
    pub start: Start,
    /// Seconds without a call or subscription after which it stops; 0 for never.
    pub idle_stop_s: Option<f64>,
    /// Who shares one instance.
    pub scope: Scope,
    /// The variables that the entry's own `env` is laid over.
    pub environment: BaseEnvironment,
    /// Seconds allowed for the handshake; 0 for no limit.
    pub start_timeout_s: Option<f64>,
    /// Seconds of silence allowed in a call; 0 for no limit.
    pub call_timeout_s: Option<f64>,
    /// Tools that clients neither see nor call.
    pub disabled_tools: Vec<String>,
    /// If given, the only tools that clients see. `disabled_tools` wins over it.
    pub enabled_tools: Option<Vec<String>>,
    /// Tools whose calls from a client wait for the user's yes. `!NAME` makes an exception of one.
    pub ask_tools: Vec<String>,
    /// Seconds that such a call waits before it is denied; 0 for no limit.
    pub ask_timeout_s: Option<f64>,
    /// What happens to a new or changed tool.
    pub on_tool_change: OnToolChange,
    /// How much of a call is recorded.
    pub record: Record,
}

/// When a server starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// On its first call.
    #[default]
    #[serde(alias = "on_demand", alias = "onDemand")]
    OnDemand,
    /// With the hub, and it is kept running.
    Always,
}

/// Who shares one instance of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Everyone.
    #[default]
    Shared,
    /// The clients in one folder, where it is started.
    Project,
    /// One client connection.
    Session,
}

/// The variables that a server inherits, and from which `${NAME}` in its entry is filled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum BaseEnvironment {
    /// The user's, as their login shell has them.
    #[default]
    Login,
    /// Those of the `patchbay connect` or the terminal that calls the server. `link` sets this.
    Client,
    /// Only what any program needs to run. `${NAME}` is still filled in from the login shell.
    Minimal,
}

/// What happens when a server's tools change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum OnToolChange {
    /// The user is told.
    #[default]
    Notify,
    /// The tool is withheld from clients until the user approves it.
    Hold,
}

/// How much of a server's calls is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "Recording")]
pub enum Record {
    /// Arguments and results too.
    #[default]
    Full,
    /// Only who called what, when, and how it went.
    Metadata,
}

impl Settings {
    /// How long the handshake may take.
    pub fn start_timeout(&self) -> Duration {
        limit(self.start_timeout_s.unwrap_or(120.0))
    }

    /// How long a call may be silent.
    pub fn call_timeout(&self) -> Duration {
        limit(self.call_timeout_s.unwrap_or(300.0))
    }

    /// Whether clients may see and call `tool`.
    pub fn offers(&self, tool: &str) -> bool {
        lets_through(self.enabled_tools.as_deref(), &self.disabled_tools, tool)
    }

    /// Whether a client's call of `tool` waits for the user.
    pub fn asks(&self, tool: &str) -> bool {
        lists(&self.ask_tools, tool) && self.ask_tools.iter().all(|name| name.strip_prefix('!') != Some(tool))
    }

    /// How long it waits. Many clients give up after a minute, and their model would never learn why.
    pub fn ask_timeout(&self) -> Duration {
        limit(self.ask_timeout_s.unwrap_or(55.0))
    }

    pub(super) fn take(fields: &mut Fields) -> Result<Self, String> {
        // In OpenCode's files, `environment` is an object of variables. That is not this setting.
        let is_opencodes = fields.0.get("environment").is_some_and(serde_json::Value::is_object);
        let environment = if is_opencodes { BaseEnvironment::default() } else { fields.or_default("environment")? };
        let enabled_tools: Option<Vec<String>> = fields.take("enabled_tools")?;
        check_enabled_tools(enabled_tools.as_deref())?;
        Ok(Self {
            disabled: fields.or_default("disabled")?,
            start: fields.or_default("start")?,
            idle_stop_s: fields.seconds("idle_stop_s")?,
            scope: fields.or_default("scope")?,
            environment,
            start_timeout_s: fields.seconds("start_timeout_s")?,
            call_timeout_s: fields.seconds("call_timeout_s")?,
            disabled_tools: fields.or_default("disabled_tools")?,
            enabled_tools,
            ask_tools: fields.or_default("ask_tools")?,
            ask_timeout_s: fields.seconds("ask_timeout_s")?,
            on_tool_change: fields.or_default("on_tool_change")?,
            record: fields.or_default("record")?,
        })
    }
}

fn limit(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero()).unwrap_or(A_YEAR).min(A_YEAR)
}

pub(crate) fn lets_through(enabled: Option<&[String]>, disabled: &[String], tool: &str) -> bool {
    !lists(disabled, tool) && enabled.is_none_or(|only| lists(only, tool))
}

/// Only `ask_tools` has exceptions. Here `["*", "!wipe"]` would offer the very tool that it is meant to hide.
pub(crate) fn check_enabled_tools(names: Option<&[String]>) -> Result<(), String> {
    if names.unwrap_or_default().iter().any(|name| name.starts_with('!')) {
        return Err("`enabled_tools` takes no `!NAME`: put that tool in `disabled_tools`".into());
    }
    Ok(())
}

fn lists(patterns: &[String], tool: &str) -> bool {
    patterns.iter().any(|pattern| fits(pattern, tool))
}

/// Each `*` stands for any text, or none. `fits` in the window's `tools/choice.ts` must agree with this.
fn fits(pattern: &str, tool: &str) -> bool {
    let Some((start, after_start)) = pattern.split_once('*') else { return pattern == tool };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(mut rest) = tool.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
    for part in middle.split('*') {
        let Some((_, after_part)) = rest.split_once(part) else { return false };
        rest = after_part;
    }
    true
}
