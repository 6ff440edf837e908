//! Finds a rule, such as `disabled_tools`, that stands outside any entry and so would have no effect. No server of such
//! a config runs, since it would run without the rule.

use patchbay_wire::loose_spelling;
use serde_json::Value;

use super::keys::MCPServerConfigV2;
use super::rule_keys::{RULE_GROUPS, intended_rule, is_comment, is_rule_key};

/// The complaint, if a config in Patchbay's format has a rule at the top, in an object there, or beside the entries.
pub(crate) fn stray_rule(config: &Value) -> Option<String> {
    for (top_key, top_value) in members(config) {
        if is_stray_rule(top_key, top_value) {
            return Some(complaint(top_key, "at the top of the file"));
        }
        for (key, value) in members_to_check(top_key, top_value) {
            // A server may well be called `disabled_tools`.
            if is_stray_rule(key, value) && !is_entry(value) {
                return Some(complaint(key, &format!("in `{top_key}`")));
            }
        }
    }
    None
}

fn complaint(key: &str, place: &str) -> String {
    format!("the rule `{key}` stands {place}, and must be moved into a server's settings")
}

/// The members under one top-level key among which a stray rule could be.
fn members_to_check<'a>(top_key: &str, top_value: &'a Value) -> Vec<(&'a String, &'a Value)> {
    if top_key == "profiles" || is_comment(top_key) {
        return Vec::new();
    }
    match top_key {
        "mcpServers" | "settings" => members(top_value).collect(),
        "servers" => {
            let items = top_value.as_array().into_iter().flatten();
            items.filter(|item| item["name"].is_null() && !is_entry(item)).flat_map(members).collect()
        }
        // A client's own settings have switches too, such as `"telemetry": {"enabled": false}`.
        _ => members(top_value).filter(|(key, _)| is_rule_key(key) && loose_spelling(key).contains("tool")).collect(),
    }
}

/// Outside an entry, a word such as `ignore` or `tools` may be about anything, so it does not count by itself.
fn is_stray_rule(key: &str, value: &Value) -> bool {
    let letters = loose_spelling(key);
    if is_comment(key) || RULE_GROUPS.contains(&letters.as_str()) {
        return false;
    }
    let Some(rule) = intended_rule(&letters, value) else { return false };
    !rule.ends_with("_tools") || letters.contains("tool") || is_rule_key(key)
}

fn is_entry(value: &Value) -> bool {
    MCPServerConfigV2::from_entry("", value).is_ok()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
