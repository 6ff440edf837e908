//! Decides whether a call has the words that a person has searched for.
//!
//! Case and accents do not count, and neither does the way in which JSON has escaped the text.

use patchbay_config::ClientKind;
use patchbay_manager::CallOutcome;
use unicode_normalization::char::decompose_canonical;

/// A result's text is often JSON itself, in which a character is then escaped twice.
const MAX_ESCAPE_LEVELS: usize = 2;
/// What clients put before `SERVER__TOOL` when they show a tool's name.
const NAME_PREFIXES: [&str; 2] = ["mcp__", "patchbay__"];

/// The parts of a call that are searched.
pub(crate) struct SearchedCall<'a> {
    pub(crate) client: &'a str,
    /// The server's present name.
    pub(crate) server: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) outcome: CallOutcome,
    pub(crate) arguments: &'a str,
    pub(crate) result: &'a str,
}

/// Words and quoted phrases, all of which a call must have, in any order and in any of its parts.
pub(crate) struct Search {
    terms: Vec<String>,
}

impl Search {
    /// `None` if there is nothing to search for.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let mut terms = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (term, after) = first_term(rest);
            terms.push(folded(term));
            rest = after.trim_start();
        }
        if terms.is_empty() { None } else { Some(Self { terms }) }
    }

    pub(crate) fn matches(&self, call: &SearchedCall<'_>) -> bool {
        let SearchedCall { client, server, tool, outcome, arguments, result } = *call;
        let title = ClientKind::title_of(client);
        let names = folded(&format!("{client}\n{title}\n{server}__{tool}\n{server}/{tool}\n{server}.{tool}"));
        let outcome = outcome.to_string();
        let mut missing: Vec<&str> = self.terms.iter().map(String::as_str).collect();
        missing.retain(|term| *term != outcome && !names.contains(without_name_prefixes(term)));
        for body in [arguments, result] {
            strike_found_terms(&mut missing, body, MAX_ESCAPE_LEVELS);
        }
        missing.is_empty()
    }
}

/// Splits off the first word, or the first phrase in quotes. Any other quote is searched for, as in `"path":`.
fn first_term(text: &str) -> (&str, &str) {
    if let Some((phrase, after)) = text.strip_prefix('"').and_then(|quoted| quoted.split_once('"'))
        && !phrase.is_empty()
        && (after.is_empty() || after.starts_with(char::is_whitespace))
    {
        return (phrase, after);
    }
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn without_name_prefixes(mut term: &str) -> &str {
    for prefix in NAME_PREFIXES {
        if let Some(rest) = term.strip_prefix(prefix).filter(|rest| !rest.is_empty()) {
            term = rest;
        }
    }
    term
}

/// The text is searched as it stands and after each unescaping, because `C:\new` has no line break in it.
fn strike_found_terms(missing: &mut Vec<&str>, text: &str, escape_levels: usize) {
    if missing.is_empty() {
        return;
    }
    let searched = folded(text);
    missing.retain(|term| !searched.contains(term));
    if escape_levels > 0 && !missing.is_empty() && text.contains('\\') {
        strike_found_terms(missing, &unescaped(text), escape_levels - 1);
    }
}

/// The text in lower case and without accents.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii() {
            folded.push(character.to_ascii_lowercase());
            continue;
        }
        for lower in character.to_lowercase() {
            decompose_canonical(lower, |part| match part {
                // These are the accents, once they stand apart from their letters.
                '\u{300}'..='\u{36f}' => {}
                'ß' => folded.push_str("ss"),
                'ς' => folded.push('σ'),
                _ => folded.push(part),
            });
        }
    }
    folded
}

/// Replaces JSON's escapes with their characters. A parser would not do, since a recorded text may be cut short.
fn unescaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(backslash) = rest.find('\\') {
        plain.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (character, length) = first_escape(rest).unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
    }
    plain + rest
}

/// The character of the escape with which `text` starts, and the escape's length.
fn first_escape(text: &str) -> Option<(char, usize)> {
    let character = match *text.as_bytes().get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        b'u' => {
            let unit_at = |start: usize| u16::from_str_radix(text.get(start..start + 6)?.strip_prefix("\\u")?, 16).ok();
            // A character beyond U+FFFF takes two escapes.
            let units = std::iter::once(unit_at(0)?).chain(unit_at(6));
            let character = char::decode_utf16(units).next()?.ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
        _ => return None,
    };
    Some((character, 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(text: &str, arguments: &str) -> bool {
        let call = SearchedCall {
            client: "gemini",
            server: "files",
            tool: "read_text_file",
            outcome: CallOutcome::Refused,
            arguments,
            result: "",
        };
        Search::of(text).unwrap().matches(&call)
    }

    #[test]
    fn a_word_is_found_however_it_was_escaped_composed_or_capitalised() {
        for written in [r"Müller", r"M\u00fcller", r"M\\u00FCller", "Mu\u{308}ller", "MÜLLER"] {
            for typed in ["Müller", "MÜLLER", "muller"] {
                assert!(finds(typed, written), "{typed} in {written}");
            }
        }
        assert!(finds("😀", r"\ud83d\ude00"));
        assert!(finds(r"C:\new\users", r#"{"path":"C:\\new\\users"}"#));
        assert!(finds("https://a/b", r"https:\/\/a\/b"));
        assert!(!finds("Möller", r"M\u00fcller \ud83d \u00é \u12"));
    }

    #[test]
    fn a_client_is_found_by_the_title_that_the_window_shows() {
        assert!(finds("Gemini CLI", "{}"));
    }

    #[test]
    fn a_tool_is_found_by_the_names_that_clients_show() {
        for name in ["files__read_text_file", "mcp__patchbay__files__read_text_file", "files / read_text_file"] {
            assert!(finds(name, "{}"), "{name}");
        }
        for other in ["notes__read_text_file", "mcp", "mcp__"] {
            assert!(!finds(other, "{}"), "{other}");
        }
    }

    #[test]
    fn every_word_must_be_there_and_a_phrase_must_be_whole() {
        let arguments = r#"{"path":"yearly report.txt"}"#;
        for found in ["report  gemini yearly", "refused read", r#""yearly report""#, r#""path": "yearly report.txt""#] {
            assert!(finds(found, arguments), "{found}");
        }
        for absent in ["report monthly", r#""report yearly""#] {
            assert!(!finds(absent, arguments), "{absent}");
        }
        assert!(Search::of(" \t").is_none());
    }
}
