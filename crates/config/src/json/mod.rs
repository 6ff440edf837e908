//! JSON with comments and trailing commas, read with the place of every value.

mod edit;
mod node;
mod reparse;
mod syntax;
mod typed_numbers;

use std::ops::Range;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::without_bom;
use serde_json::Value;

pub(crate) use self::node::MAX_REPEATED_KEYS;
use self::node::Node;
use self::syntax::{comment_spans, syntax_tree};

/// Reads any JSON text, allowing comments, trailing commas and a byte order mark.
pub fn parse_json(text: &str) -> Result<Value, Diagnosis> {
    syntax_tree(without_bom(text)).map(Value::from)
}

/// [`parse_json`], with the path of every key that an object holds more than once.
pub(crate) fn parse_noting_repeats(text: &str) -> Result<(Value, Vec<Vec<String>>), Diagnosis> {
    let tree = syntax_tree(text)?;
    let repeated = Node::of(&tree).repeated_keys();
    Ok((tree.into(), repeated))
}

/// What lies at `path` in `value`. The path is one of a [`JsonDocument`].
pub(crate) fn value_at<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

/// A JSON text that can be changed one value at a time, keeping every other byte.
///
/// A path names object keys, and array positions in decimal. Of a repeated key, the last counts.
#[derive(Clone)]
pub struct JsonDocument {
    text: String,
    value: Value,
    root: Node,
}

impl JsonDocument {
    /// Reads `text`. A syntax error names its line and column.
    pub fn parse(text: impl Into<String>) -> Result<Self, Diagnosis> {
        let text = text.into();
        let tree = syntax_tree(&text)?;
        let root = Node::of(&tree);
        let value = tree.into();
        Ok(Self { text, value, root })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the whole text says.
    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        value_at(&self.value, path)
    }

    /// Where the comments lie in the text.
    pub(crate) fn comment_spans(&self) -> Vec<Range<usize>> {
        comment_spans(&self.text)
    }

    /// The value at `path` as it is written, comments included.
    pub fn source(&self, path: &[&str]) -> Option<&str> {
        self.node(path).map(|node| &self.text[node.span.clone()])
    }

    /// The text before the outermost value, the text of that value, and the text after it.
    pub(crate) fn split_at_root(&self) -> (&str, &str, &str) {
        let span = &self.root.span;
        (&self.text[..span.start], &self.text[span.clone()], &self.text[span.end..])
    }

    /// The path of every key that an object holds more than once.
    pub(crate) fn repeated_keys(&self) -> Vec<Vec<String>> {
        self.root.repeated_keys()
    }

    fn node(&self, path: &[&str]) -> Option<&Node> {
        let mut node = &self.root;
        for key in path {
            node = &node.members.iter().rfind(|member| member.key == *key)?.node;
        }
        Some(node)
    }
}
