//! Finds where each value of a suite is in its text, which the parsed tree no longer says.

use std::fmt::Write;

use jsonc_parser::ast::Value as JsonNode;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use patchbay_config::parse_json;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::format::is_json;

/// One value in the text.
pub(super) struct Node<'a> {
    /// Its place in the tree, such as `tools[0].expect`.
    pub(super) place: &'a str,
    /// The byte at which it starts, or at which its key does.
    pub(super) offset: usize,
    /// The offset and the text of a value that has no quotes, such as a number.
    pub(super) unquoted: Option<(usize, &'a str)>,
}

/// Visits the values in the order of the text, as far as the text can be read.
pub(super) fn walk(name: &str, text: &str, visit: &mut dyn FnMut(Node)) {
    if !is_json(name) {
        return walk_yaml(text, visit);
    }
    // This goes first, because it bounds the size and the depth.
    if parse_json(text).is_err() {
        return;
    }
    let tree = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    if let Some(root) = tree.ok().and_then(|tree| tree.value) {
        walk_json(&root, &mut String::new(), root.start(), visit);
    }
}

fn walk_json(node: &JsonNode, place: &mut String, offset: usize, visit: &mut dyn FnMut(Node)) {
    let unquoted = node.as_number_lit().map(|number| (number.range.start, number.value));
    visit(Node { place, offset, unquoted });
    let own_length = place.len();
    match node {
        JsonNode::Array(array) => {
            for (index, element) in array.elements.iter().enumerate() {
                place.truncate(own_length);
                push_index(place, index);
                walk_json(element, place, element.start(), visit);
            }
        }
        JsonNode::Object(object) => {
            for member in &object.properties {
                place.truncate(own_length);
                push_key(place, member.name.as_str());
                walk_json(&member.value, place, member.range.start, visit);
            }
        }
        _ => {}
    }
}

/// A list or a mapping that has not ended yet. `place_length` is the length of its own place.
enum Parent {
    List { place_length: usize, next_index: usize },
    Mapping { place_length: usize, key_offset: Option<usize> },
}

fn walk_yaml(text: &str, visit: &mut dyn FnMut(Node)) {
    let mut place = String::new();
    let mut parents = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match event {
            Event::Scalar { .. } | Event::Alias { .. } | Event::SequenceStart { .. } | Event::MappingStart { .. } => {}
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                parents.pop();
                continue;
            }
            _ => continue,
        }
        let Some(start) = span.start.byte_offset() else { return };
        let mut offset = start;
        match parents.last_mut() {
            Some(Parent::List { place_length, next_index }) => {
                place.truncate(*place_length);
                push_index(&mut place, *next_index);
                *next_index += 1;
            }
            Some(Parent::Mapping { place_length, key_offset }) => {
                let Some(offset_of_key) = key_offset.take() else {
                    let Event::Scalar { value: key, .. } = &event else { return };
                    place.truncate(*place_length);
                    push_key(&mut place, key);
                    *key_offset = Some(start);
                    continue;
                };
                offset = offset_of_key;
            }
            None => {}
        }
        let unquoted = match &event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => Some((start, value.as_ref())),
            _ => None,
        };
        visit(Node { place: &place, offset, unquoted });
        match event {
            Event::SequenceStart { .. } => parents.push(Parent::List { place_length: place.len(), next_index: 0 }),
            Event::MappingStart { .. } => parents.push(Parent::Mapping { place_length: place.len(), key_offset: None }),
            _ => {}
        }
    }
}

fn push_index(place: &mut String, index: usize) {
    let _ = write!(place, "[{index}]");
}

fn push_key(place: &mut String, key: &str) {
    if !place.is_empty() {
        place.push('.');
    }
    place.push_str(key);
}

/// A place in a text. Both numbers count from 1, and a column counts characters.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
}

impl Position {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    /// The position that is reached by reading `text` from this one.
    fn after(mut self, text: &str) -> Self {
        for character in text.chars() {
            if character == '\n' {
                self = Self { line: self.line + 1, column: 1 };
            } else {
                self.column += 1;
            }
        }
        self
    }
}

/// Visits each place with its position.
pub(super) fn walk_positions(name: &str, text: &str, visit: &mut dyn FnMut(&str, Position)) {
    let mut position = Position::START;
    let mut read_to = 0;
    walk(name, text, &mut |node| {
        if let Some(passed) = text.get(read_to..node.offset) {
            position = position.after(passed);
            read_to = node.offset;
        }
        visit(node.place, position);
    });
}
