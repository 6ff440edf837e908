//! Changes to a [`JsonDocument`], made as splices that copy the layout around them.
//!
//! jsonc-parser's `cst` edits JSON too, but it is a tree of `Rc`s, which cannot be kept in a plan that moves between
//! threads. It also chooses the layout of what it inserts and removes, while `unlink` must put a text back exactly as it
//! was written. `fuzz/fuzz_targets/json_edits.rs` checks these edits.

use std::ops::Range;

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Value, json};

use super::JsonDocument;
use super::node::{Member, Node};

/// A part of the text, and what takes its place.
type Splice = (Range<usize>, String);

impl JsonDocument {
    /// Makes `path` hold `value`, creating objects on the way. Within an object, only the keys that differ are
    /// touched. The position just past an array's end appends to it.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<(), Diagnosis> {
        match (self.get(path).cloned(), value) {
            (Some(old), new) if old == *new => Ok(()),
            (Some(Value::Object(old)), Value::Object(new)) if !old.is_empty() => {
                for (key, member) in new {
                    self.set(&child_path(path, key), member)?;
                }
                for key in old.keys().filter(|key| !new.contains_key(*key)) {
                    self.remove(&child_path(path, key))?;
                }
                Ok(())
            }
            (Some(Value::Array(old)), Value::Array(new)) if old.len() == new.len() => {
                for (index, item) in new.iter().enumerate() {
                    self.set(&child_path(path, &index.to_string()), item)?;
                }
                Ok(())
            }
            (Some(_), _) => self.overwrite(path, value),
            (None, _) => self.append(path, value),
        }
    }

    /// Writes `value` in place of all that is at `path`, which must exist.
    pub fn overwrite(&mut self, path: &[&str], value: &Value) -> Result<(), Diagnosis> {
        let start = self.node(path).ok_or_else(|| absent(path))?.span.start;
        let is_one_line = !self.text.trim_end().contains('\n');
        let indent = if is_one_line { None } else { Some(self.indent_at(start)) };
        self.set_source(path, &self.render(value, indent))
    }

    /// Puts the JSON text `source`, exactly as given, in place of what is at `path`, which must exist.
    pub fn set_source(&mut self, path: &[&str], source: &str) -> Result<(), Diagnosis> {
        let span = self.node(path).ok_or_else(|| absent(path))?.span.clone();
        self.splice(vec![(span, source.to_owned())])
    }

    /// The text of the value at `path`, without the indentation of its place, and with `\n` between its lines.
    pub(crate) fn outdented_source(&self, path: &[&str]) -> Option<String> {
        let span = self.node(path)?.span.clone();
        let line_start = format!("\n{}", self.indent_at(span.start));
        Some(self.text[span].replace("\r\n", "\n").replace(&line_start, "\n"))
    }

    /// The inverse of [`Self::outdented_source`]. `path` must exist.
    pub(crate) fn set_outdented_source(&mut self, path: &[&str], source: &str) -> Result<(), Diagnosis> {
        if self.outdented_source(path).is_some_and(|present| present == source) {
            return Ok(());
        }
        let start = self.node(path).ok_or_else(|| absent(path))?.span.start;
        let mut indented = String::new();
        for (index, line) in source.split('\n').enumerate() {
            if index > 0 {
                indented += self.newline();
                indented += if line.is_empty() { "" } else { self.indent_at(start) };
            }
            indented += line;
        }
        self.set_source(path, &indented)
    }

    /// Removes what is at `path`, if anything, and every repeat of its key. Comments around it stay.
    pub fn remove(&mut self, path: &[&str]) -> Result<(), Diagnosis> {
        let Some((key, parent)) = path.split_last() else { return Ok(()) };
        while let Some(node) = self.node(parent)
            && let Some(index) = node.members.iter().position(|member| member.key == *key)
        {
            let is_item = node.members[index].key_span.is_empty();
            self.splice(self.splices_to_remove(node, index))?;
            // In an array, the next item has now taken this index.
            if is_item {
                break;
            }
        }
        Ok(())
    }

    /// Gives the property at `path` another key.
    pub fn rename(&mut self, path: &[&str], to: &str) -> Result<(), Diagnosis> {
        let (key, parent) = path.split_last().ok_or_else(|| absent(path))?;
        let members = self.node(parent).ok_or_else(|| absent(path))?.members.iter();
        let named = members.filter(|member| member.key == *key);
        self.splice(named.map(|member| (member.key_span.clone(), json!(to).to_string())).collect())
    }

    fn append(&mut self, path: &[&str], value: &Value) -> Result<(), Diagnosis> {
        let (key, parent) = path.split_last().ok_or_else(|| absent(path))?;
        let label = match self.get(parent) {
            None | Some(Value::Null) => return self.set(parent, &json!({ *key: value })),
            Some(Value::Object(_)) => format!("{}: ", json!(key)),
            Some(Value::Array(items)) if key.parse() == Ok(items.len()) => String::new(),
            Some(_) => {
                return Err(Diagnosis::new(Code::Unreadable, format!("`{}` is not an object", parent.join("."))));
            }
        };
        let node = self.node(parent).ok_or_else(|| absent(parent))?;
        self.splice(self.splices_to_append(node, &label, value))
    }

    /// What to insert so that `node` gets a last member, laid out like the one before it. `label` is `"key": `, or is
    /// empty in an array.
    fn splices_to_append(&self, node: &Node, label: &str, value: &Value) -> Vec<Splice> {
        let Some(last) = node.members.last() else {
            return vec![self.splice_for_first_member(node, label, value)];
        };
        let end = last.node.span.end;
        if !self.starts_line(last.key_span.start) {
            return vec![insert(end, format!(", {label}{}", self.render(value, None)))];
        }
        let member = self.render_on_new_line(label, value, self.indent_at(last.key_span.start));
        match self.comma_after(last) {
            Some(comma) => vec![insert(self.past_trailing_comments(comma + 1), member + ",")],
            None => vec![insert(end, ",".into()), insert(self.past_trailing_comments(end), member)],
        }
    }

    fn splice_for_first_member(&self, node: &Node, label: &str, value: &Value) -> Splice {
        let opening = node.span.start;
        let closing = node.span.end - 1;
        let outer_indent = self.indent_at(opening);
        let after_comments = opening + self.text[opening..closing].trim_end().len();
        let mut member = self.render_on_new_line(label, value, &format!("{outer_indent}{}", self.indent_unit()));
        if !self.text[after_comments..closing].contains('\n') {
            member += self.newline();
            member += outer_indent;
        }
        insert(after_comments, member)
    }

    /// What to cut so that one member and one comma go, with the space that would be left over.
    fn splices_to_remove(&self, node: &Node, index: usize) -> Vec<Splice> {
        let member = &node.members[index];
        let mut start = member.key_span.start;
        let mut end = member.node.span.end;
        let mut splices = Vec::new();
        // A last member has no comma of its own, so the comma before it is removed.
        let own_comma = self.comma_after(member);
        match own_comma.or_else(|| self.comma_after(node.members[..index].last()?)) {
            Some(comma) if comma == end => end += 1,
            Some(comma) => splices.push((comma..comma + 1, String::new())),
            None => {}
        }

        let between_brackets = node.span.start + 1..node.span.end - 1;
        let leaves_only_space = node.members.len() == 1
            && self.text[between_brackets.start..start].trim().is_empty()
            && self.text[end..between_brackets.end].trim().is_empty();
        let before = self.text[..start].trim_end_matches([' ', '\t']);
        let after = self.text[end..].trim_start_matches([' ', '\t']);
        let has_lines_to_itself = self.starts_line(start) && after.starts_with(['\r', '\n']);
        if leaves_only_space {
            start = between_brackets.start;
            end = between_brackets.end;
        } else if has_lines_to_itself {
            start = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before).len();
        } else if own_comma.is_some() && (index + 1 < node.members.len() || self.starts_line(start)) {
            end = self.text.len() - after.len();
        } else {
            start = before.len();
        }
        splices.push((start..end, String::new()));
        splices
    }

    /// The result is parsed again, so no edit can leave a broken text behind.
    fn splice(&mut self, mut splices: Vec<Splice>) -> Result<(), Diagnosis> {
        splices.sort_by_key(|(range, _)| range.start);
        let (Some((first, _)), Some((last, _))) = (splices.first(), splices.last()) else { return Ok(()) };
        let changed = first.start..last.end;
        let mut text = self.text.clone();
        for (range, new) in splices.into_iter().rev() {
            text.replace_range(range, &new);
        }
        self.replace_text(text, &changed)
    }

    fn render_on_new_line(&self, label: &str, value: &Value, indent: &str) -> String {
        format!("{}{indent}{label}{}", self.newline(), self.render(value, Some(indent)))
    }

    /// The value is spread over lines if the `indent` of its first line is given. A list of plain values stays on one.
    fn render(&self, value: &Value, indent: Option<&str>) -> String {
        let is_plain_list =
            value.as_array().is_some_and(|items| items.iter().all(|item| !item.is_object() && !item.is_array()));
        let indent = if is_plain_list { None } else { indent };
        let inner_indent = indent.map(|indent| format!("{indent}{}", self.indent_unit()));
        let mut parts = Vec::new();
        let (open, close) = match value {
            Value::Object(members) => {
                for (key, member) in members {
                    parts.push(format!("{}: {}", json!(key), self.render(member, inner_indent.as_deref())));
                }
                ('{', '}')
            }
            Value::Array(items) => {
                for item in items {
                    parts.push(self.render(item, inner_indent.as_deref()));
                }
                ('[', ']')
            }
            plain => return plain.to_string(),
        };
        if let (Some(indent), Some(inner_indent)) = (indent, inner_indent)
            && !parts.is_empty()
        {
            let newline = self.newline();
            let lines = parts.join(&format!(",{newline}{inner_indent}"));
            return format!("{open}{newline}{inner_indent}{lines}{newline}{indent}{close}");
        }
        format!("{open}{}{close}", parts.join(", "))
    }

    fn newline(&self) -> &'static str {
        if self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    fn indent_unit(&self) -> &str {
        let first = self.root.members.first().map(|member| self.indent_at(member.key_span.start));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn line_before(&self, at: usize) -> &str {
        self.text[..at].rsplit('\n').next().unwrap_or_default()
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = self.line_before(at);
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(&self, at: usize) -> bool {
        self.line_before(at) == self.indent_at(at)
    }

    fn comma_after(&self, member: &Member) -> Option<usize> {
        let mut rest = self.text[member.node.span.end..].trim_start();
        while let Some(length) = comment_length(rest) {
            rest = rest[length..].trim_start();
        }
        if rest.starts_with(',') { Some(self.text.len() - rest.len()) } else { None }
    }

    /// Skips the comments that begin on the line of `at`: they are about what stands before them.
    fn past_trailing_comments(&self, mut at: usize) -> usize {
        loop {
            let rest = self.text[at..].trim_start_matches([' ', '\t']);
            let Some(length) = comment_length(rest) else { return at };
            at = self.text.len() - rest.len() + length;
        }
    }
}

/// The length of the comment that `text` starts with, without its line ending, which may be a lone CR.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        Some(text.find(['\r', '\n']).unwrap_or(text.len()))
    } else {
        text.strip_prefix("/*")?.find("*/").map(|end| end + 4)
    }
}

fn child_path<'a>(path: &[&'a str], key: &'a str) -> Vec<&'a str> {
    [path, &[key]].concat()
}

fn insert(at: usize, text: String) -> Splice {
    (at..at, text)
}

fn absent(path: &[&str]) -> Diagnosis {
    Diagnosis::new(Code::NotFound, format!("there is no `{}` to change", path.join(".")))
}
