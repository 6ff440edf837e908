//! Translates an entry's switch, timeouts and lists of tools.

use serde_json::{Value, json};

use super::Translation;
use crate::import::WarningKind;
use crate::import::client::{Quirk, TimeoutKey};

/// The keys that govern the client's own confirmation prompts.
const APPROVAL_KEYS: &[&str] = &[
    "autoApprove",
    "alwaysAllow",
    "trust",
    "approval_mode",
    "default_tools_approval_mode",
    "approvalPolicy",
    "disabledAutoApproveTools",
];

/// A `timeout` of an unknown unit is read as seconds up to this number, and as milliseconds above it.
const MAX_GUESSED_SECONDS: f64 = 3600.0;

impl Translation {
    pub(super) fn translate_enabled(&mut self) -> Result<(), String> {
        match self.take("enabled") {
            Some(Value::Bool(false)) => self.set("disabled", true),
            Some(Value::Bool(true)) | None => {}
            Some(_) => return Err("`enabled` must be true or false".into()),
        }
        Ok(())
    }

    pub(super) fn translate_timeouts(&mut self) {
        for (key, value) in &mut self.fields {
            if key.to_lowercase().contains("timeout")
                && let Some(number) = value.as_str().and_then(|text| text.parse::<u64>().ok())
            {
                *value = number.into();
            }
        }
        for key in ["startup_timeout_ms", "connectionTimeout"] {
            if let Some(millis) = self.take_positive_number(key) {
                self.set_if_absent("start_timeout_s", millis / 1000.0);
            }
        }
        let Some(amount) = self.take_positive_number("timeout") else { return };
        if amount < 1000.0 && self.has_quirk(Quirk::IgnoresTimeoutUnderOneSecond) {
            self.warn("`timeout` was left out: Claude Code ignores one under 1000 too");
            return;
        }
        match self.client.and_then(|client| client.record().timeouts.key) {
            Some(TimeoutKey::CallSeconds | TimeoutKey::StartAndCallSeconds) => {
                self.set_if_absent("call_timeout_s", amount);
            }
            Some(TimeoutKey::CallMillis | TimeoutKey::StartAndCallMillis) => {
                self.set_if_absent("call_timeout_s", amount / 1000.0);
            }
            Some(TimeoutKey::MillisByStage) => self.set_if_absent("start_timeout_s", amount / 1000.0),
            Some(TimeoutKey::StartupAndTool | TimeoutKey::ConnectionMillis) | None => {
                let is_millis = amount > MAX_GUESSED_SECONDS;
                let unit = if is_millis { "milliseconds" } else { "seconds" };
                self.warn(format!("`timeout` has no unit, and was read as {amount} {unit} for a call"));
                self.set_if_absent("call_timeout_s", if is_millis { amount / 1000.0 } else { amount });
            }
        }
    }

    pub(super) fn translate_tool_lists(&mut self) {
        if let Some(tools) = self.take("available_tools") {
            self.set_if_absent("enabled_tools", tools);
        }
        match self.fields.get("tools").cloned() {
            Some(Value::Array(tools)) if tools.iter().all(Value::is_string) => {
                self.take("tools");
                let is_filter = !tools.is_empty() || self.has_quirk(Quirk::EmptyToolListHidesAll);
                if is_filter && !tools.contains(&json!("*")) {
                    self.set_if_absent("enabled_tools", tools);
                }
            }
            Some(Value::Object(_)) if self.has_quirk(Quirk::ToolsKeyHoldsApprovals) => self.remove_approval("tools"),
            _ => {}
        }
        for key in APPROVAL_KEYS {
            self.remove_approval(key);
        }
    }

    fn remove_approval(&mut self, key: &str) {
        let was_set = self.take_if_set(key);
        if was_set {
            let message = format!("`{key}` was left out: it only tells the client when to ask you");
            self.warn_of(WarningKind::ApprovalLeftOut, message);
        }
    }
}
