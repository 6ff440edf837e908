//! A number among a server's arguments, variables or headers is passed on as text. Read as a number first, `1.10`
//! would lose its zero and a long id its last digits.

use std::collections::HashSet;

use jsonc_parser::ast;
use patchbay_diagnosis::Diagnosis;
use serde_json::{Number, Value};

use super::syntax::syntax_tree;

/// The keys, in any client's format, whose items or members are passed on as text.
const KEYS_OF_TEXTS: &[&str] = &["args", "command", "env", "envs", "environment", "custom_env", "headers"];

/// Gives each such number in `value`, which was read from the JSON `text`, as the text that was typed for it. A number
/// that reads back as it was typed stays a number.
pub(crate) fn keep_typed_numbers(text: &str, value: &mut Value) -> Result<(), Diagnosis> {
    restore(&syntax_tree(text)?, value, "", "");
    Ok(())
}

/// `value` is the member or an item of `key`, and that is a member of `outer_key`.
fn restore(typed: &ast::Value, value: &mut Value, key: &str, outer_key: &str) {
    match typed {
        ast::Value::NumberLit(number) if KEYS_OF_TEXTS.contains(&outer_key) => {
            let is_unaltered = number.value.parse::<Number>().is_ok_and(|read| read.to_string() == number.value);
            if !is_unaltered {
                *value = number.value.into();
            }
        }
        ast::Value::Array(typed_items) => {
            for (typed_item, item) in typed_items.elements.iter().zip(value.as_array_mut().into_iter().flatten()) {
                restore(typed_item, item, "", key);
            }
        }
        ast::Value::Object(object) => {
            // A server may be called `env`, and its timeout is a number all the same.
            let is_server = object.get("command").is_some() || object.get("url").is_some();
            // Of a repeated key, the last counts.
            let mut seen = HashSet::new();
            for property in object.properties.iter().rev() {
                let name = property.name.as_str();
                if seen.insert(name)
                    && let Some(member) = value.get_mut(name)
                {
                    restore(&property.value, member, name, if is_server { "" } else { key });
                }
            }
        }
        _ => {}
    }
}
