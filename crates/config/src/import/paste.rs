//! Undoing what copying from a README does to a config: fences around it, typographic quotes, lost braces, and
//! dots for what is left out.

use std::sync::LazyLock;

use patchbay_diagnosis::Diagnosis;
use regex::{Captures, Regex};

use super::syntax::{Syntax, Tree};
use crate::JsonDocument;
use crate::pattern::pattern;

static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(?i-u:\s*(?:jsonc?|toml|ya?ml|copy(?: code)?)\r?\n)+"));
static LINE_OF_DOTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mR)^[ \t]*(?:\.\.\.|…),?[ \t]*$"));
/// Group 1 is a string or a comment, which stays. The rest are dots, with any words and any comma after them.
static DOTS_IN_JSON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/)|(?:\.\.\.|…)[^\n"{}\[\],/]*,?"#));

/// The line that begins a shell's here-document. Group 1 is the word that ends it.
static HERE_DOCUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^[ \t$]*(?:sudo )?(?:cat|tee) [^\n<]*<<-? *['"]?([A-Za-z_]+).*\n"#));

/// A text that has code fences.
pub(super) struct Fenced {
    /// The contents of each block. The last need not be closed.
    pub blocks: Vec<String>,
    pub outside: String,
}

pub(super) fn split_at_fences(text: &str) -> Option<Fenced> {
    let mut blocks: Vec<String> = Vec::new();
    let mut outside = String::new();
    let mut is_in_block = false;
    for line in text.lines() {
        if is_fence(line) {
            is_in_block = !is_in_block;
            if is_in_block {
                blocks.push(String::new());
            }
            continue;
        }
        let part = blocks.last_mut().filter(|_| is_in_block).unwrap_or(&mut outside);
        part.push_str(line);
        part.push('\n');
    }
    if blocks.is_empty() { None } else { Some(Fenced { blocks, outside }) }
}

/// A line that also ends its code with backticks is no fence.
fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("~~~") || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

/// What the first `cat > FILE <<EOF` in `text` writes. Lines keep their numbers.
pub(super) fn here_document(text: &str) -> Option<String> {
    let start = HERE_DOCUMENT.captures(text)?;
    let (before, after) = text.split_at(start.get_match().end());
    let lines: Vec<&str> = after.lines().take_while(|line| line.trim() != &start[1]).collect();
    Some("\n".repeat(before.matches('\n').count()) + &lines.join("\n"))
}

/// Removes the language and the Copy button that a web page shows above a code block. Lines keep their numbers.
pub(super) fn without_label(text: &str) -> String {
    LABEL.replace(text, |label: &Captures| "\n".repeat(label[0].matches('\n').count())).into_owned()
}

/// Removes the `...` that stands for the rest of a config. Lines keep their numbers.
pub(super) fn without_dots(text: &str) -> String {
    let text = LINE_OF_DOTS.replace_all(text, "");
    if Syntax::of_text(&text) != Some(Syntax::Json) {
        return text.into_owned();
    }
    let blanked = |found: &Captures| match found.get(1) {
        Some(kept) => kept.as_str().to_owned(),
        None => " ".repeat(found[0].chars().count()),
    };
    DOTS_IN_JSON.replace_all(&text, blanked).into_owned()
}

/// Replaces the quotes and spaces that word processors and web pages put into code.
pub(super) fn with_plain_characters(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '“' | '”' | '„' | '″' => plain.push('"'),
            '‘' | '’' => plain.push('\''),
            '\u{a0}' | '\u{202f}' => plain.push(' '),
            '\u{200b}' | '\u{feff}' => {}
            other => plain.push(other),
        }
    }
    plain
}

/// Reads JSON that may lack its outer braces, or end in a comma.
pub(super) fn json_fragment(text: &str) -> Result<Tree, Diagnosis> {
    let text = text.trim_end().trim_end_matches(',');
    let as_written = json_as_typed(text);
    if as_written.is_ok() || !starts_with_a_key(text) {
        return as_written;
    }
    // The brace takes the place of a leading space, if there is one, so that an error still names the right column.
    let members = text.strip_prefix(' ').unwrap_or(text);
    json_as_typed(&format!("{{{members}\n}}"))
}

fn json_as_typed(text: &str) -> Result<Tree, Diagnosis> {
    let json = JsonDocument::parse(text)?;
    Ok(Tree { value: json.value_with_typed_numbers(), repeated: json.repeated_keys() })
}

fn starts_with_a_key(text: &str) -> bool {
    let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
    first_line.is_some_and(|line| line.starts_with('"'))
}
