//! One entry as the user has typed it, with its comments, its layout and the spelling of its numbers.

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::Value;

use crate::json::value_at;
use crate::{JsonDocument, MCPServerConfigV2, secrets_in_text};

/// The text of one entry, indented as if it stood alone.
#[derive(Clone)]
pub struct EntryText {
    json: JsonDocument,
    has_own_layout: bool,
}

impl EntryText {
    /// Fails if a key is repeated, since one of its values would be ignored without a word.
    pub fn parse(text: &str) -> Result<Self, Diagnosis> {
        let text = patchbay_storage::without_bom(text).replace("\r\n", "\n");
        let json = JsonDocument::parse(text)?;
        if let Some(path) = json.repeated_keys().first() {
            let message = format!("`{}` is given more than once", path.join("."));
            return Err(Diagnosis::new(Code::InvalidEntry, message).hint("rename or remove one of them"));
        }
        let compact = json.value().to_string();
        Ok(Self { has_own_layout: json.text() != compact, json })
    }

    /// False for the compact JSON that a program writes, which has no comment, layout or spelling to keep.
    pub fn has_own_layout(&self) -> bool {
        self.has_own_layout
    }

    pub fn value(&self) -> &Value {
        self.json.value()
    }

    /// [`Self::value`], with every digit of the numbers among the arguments, variables and headers.
    pub fn exact_value(&self) -> Value {
        self.json.value_with_typed_numbers()
    }

    /// Fails if a comment has a secret that is not in `file` already. A comment has no place in the secret store.
    pub fn check_comments_for_secrets(&self, file: &str) -> Result<(), Diagnosis> {
        let text = self.json.text();
        let without_comments = self.value().to_string();
        let comments = self.json.comment_spans();
        for span in secrets_in_text(text, &Value::Null) {
            let secret = &text[span.clone()];
            let is_in_comment = comments.iter().any(|comment| comment.contains(&span.start));
            if is_in_comment && !without_comments.contains(secret) && !file.contains(secret) {
                let line_number = text[..span.start].matches('\n').count() + 1;
                let message = format!("line {line_number} has a key in a comment, which would be saved as plain text");
                return Err(Diagnosis::new(Code::InvalidEntry, message).hint("take the key out of the comment"));
            }
        }
        Ok(())
    }

    /// Makes the text say `value`, and touches only what differs.
    pub fn set_value(&mut self, value: &Value) -> Result<(), Diagnosis> {
        self.json.set(&[], value)
    }

    /// Puts references in the place of secrets. `server` is what the text says now, and `without_secrets` what it is to
    /// say.
    pub fn hide_secrets(
        &mut self,
        server: &MCPServerConfigV2,
        without_secrets: &MCPServerConfigV2,
    ) -> Result<(), Diagnosis> {
        let exact = self.exact_value();
        let wanted = without_secrets.to_entry();
        let mut changes = Vec::new();
        collect_changes(&server.to_entry(), &wanted, &mut Vec::new(), &mut changes);

        // The text may spell the first key of a path in another way, such as `authToken`, so each key is tried.
        let keys: Vec<String> = self.value().as_object().into_iter().flat_map(|entry| entry.keys().cloned()).collect();
        for Change { path, old, new } in changes {
            for key in &keys {
                let mut typed_path = vec![key.as_str()];
                typed_path.extend(path.iter().skip(1).map(String::as_str));
                if value_at(&exact, &typed_path).is_some_and(|typed| as_text(typed) == as_text(&old)) {
                    self.json.set(&typed_path, &new)?;
                }
            }
        }

        // A secret may have no place of its own in the text, as in a `command` that is a whole command line.
        let read_again = MCPServerConfigV2::from_entry(&server.name, &self.exact_value());
        if read_again.is_ok_and(|(read, _)| read == *without_secrets) { Ok(()) } else { self.set_value(&wanted) }
    }

    /// The text from brace to brace. A comment outside the braces is moved inside, where it stays with the entry.
    pub(crate) fn between_braces(&self) -> String {
        let (before, object, after) = self.json.split_at_root();
        let before = before.trim();
        let after = after.trim();
        let Some(inside) = object.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return object.to_owned();
        };
        let mut inside = inside.to_owned();
        if !before.is_empty() {
            let line_break = if inside.starts_with('\n') { "" } else { "\n  " };
            inside = format!("\n  {before}{line_break}{inside}");
        }
        if !after.is_empty() {
            inside = format!("{}\n  {after}\n", inside.trim_end());
        }
        format!("{{{inside}}}")
    }
}

/// A text that differs between two entries of the same shape.
struct Change {
    path: Vec<String>,
    old: Value,
    new: Value,
}

fn collect_changes(old: &Value, new: &Value, path: &mut Vec<String>, changes: &mut Vec<Change>) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, member) in old {
                path.push(key.clone());
                collect_changes(member, new.get(key).unwrap_or(member), path, changes);
                path.pop();
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for (index, (old_item, new_item)) in old.iter().zip(new).enumerate() {
                path.push(index.to_string());
                collect_changes(old_item, new_item, path, changes);
                path.pop();
            }
        }
        _ if old != new => changes.push(Change { path: path.clone(), old: old.clone(), new: new.clone() }),
        _ => {}
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
