//! A number among a server's arguments, variables or headers is passed on as text. Read as a number first, `1.10`
//! would lose its zero and a long id its last digits.

use std::collections::HashSet;

use serde_json::{Number, Value};

use super::JsonDocument;
use super::node::Node;

/// The keys, in any client's format, whose items or members are passed on as text.
const KEYS_OF_TEXTS: &[&str] = &["args", "command", "env", "envs", "environment", "custom_env", "headers"];

impl JsonDocument {
    /// [`Self::value`], in which each such number is the text that was typed for it. A number that reads back as it
    /// was typed stays a number.
    pub(crate) fn value_with_typed_numbers(&self) -> Value {
        let mut value = self.value.clone();
        self.restore_numbers(&self.root, &mut value, "", "");
        value
    }

    /// `value` lies at `node`. It is the member or an item of `key`, and that is a member of `outer_key`.
    fn restore_numbers(&self, node: &Node, value: &mut Value, key: &str, outer_key: &str) {
        let typed = &self.text[node.span.clone()];
        match value {
            Value::Array(items) => {
                for (member, item) in node.members.iter().zip(items) {
                    self.restore_numbers(&member.node, item, "", key);
                }
            }
            Value::Object(fields) => {
                // A server may be called `env`, and its timeout is a number all the same.
                let is_server = fields.contains_key("command") || fields.contains_key("url");
                // Of a repeated key, the last counts.
                let mut seen = HashSet::new();
                for member in node.members.iter().rev() {
                    if seen.insert(&member.key)
                        && let Some(field) = fields.get_mut(&member.key)
                    {
                        self.restore_numbers(&member.node, field, &member.key, if is_server { "" } else { key });
                    }
                }
            }
            _ if KEYS_OF_TEXTS.contains(&outer_key) && is_altered_by_reading(typed) => *value = typed.into(),
            _ => {}
        }
    }
}

fn is_altered_by_reading(typed: &str) -> bool {
    let is_number = typed.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    is_number && !typed.parse::<Number>().is_ok_and(|read| read.to_string() == typed)
}
