//! Quotes a word of a command, so that a shell reads it back as it is.

/// What `cmd` or PowerShell acts on even between double quotes. PowerShell takes curly quotes for straight ones.
const ACTIVE_IN_WINDOWS_QUOTES: [char; 7] = ['%', '!', '$', '`', '“', '”', '„'];
const POWERSHELL_SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// Quotes a word of a command that the user is to type, if this system's shell needs that.
pub fn quote(word: &str) -> String {
    Shell::OF_THIS_SYSTEM.quote(word)
}

/// Whose rules a word is quoted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    /// `sh`, `bash` and `zsh`.
    Posix,
    /// `cmd` and PowerShell both, as Patchbay cannot know which of them a command is pasted into.
    Windows,
    /// The `command` of an entry, which is read the same on every system. Patchbay expands a `~` there in any case.
    Entry,
}

impl Shell {
    pub const OF_THIS_SYSTEM: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    /// On Windows, a word for which [`Shell::can_quote`] is false is quoted for PowerShell alone.
    pub fn quote(self, word: &str) -> String {
        if self.is_plain(word) {
            return word.to_owned();
        }
        if self != Self::Windows {
            return format!("'{}'", word.replace('\'', r"'\''"));
        }
        if self.can_quote(word) {
            return format!("\"{}\"", word.replace('"', "\"\""));
        }
        let mut quoted = String::from("'");
        for character in word.chars() {
            if POWERSHELL_SINGLE_QUOTES.contains(&character) {
                quoted.push(character);
            }
            quoted.push(character);
        }
        quoted + "'"
    }

    /// Whether the quoted word is safe to paste, even if a server chose it. A terminal would obey a control character.
    pub fn can_quote(self, word: &str) -> bool {
        // A backslash before a quote must be doubled for `cmd`, and must not be for PowerShell.
        let has_backslash_before_quote = word.contains("\\\"") || word.ends_with('\\');
        let shells_differ = has_backslash_before_quote || word.contains(ACTIVE_IN_WINDOWS_QUOTES);
        !(word.contains(char::is_control) || (self == Self::Windows && shells_differ))
    }

    /// The same JSON value, spelt so that [`Shell::can_quote`] holds.
    pub fn quotable_json(self, json: &str) -> String {
        let mut spelt = String::new();
        let mut characters = json.chars();
        while let Some(character) = characters.next() {
            let to_escape = match character {
                // These three can only be spacing between values. Whatever else is escaped here is in a string.
                '\n' | '\r' | '\t' => None,
                '\\' => match characters.next() {
                    Some(escaped @ ('"' | '\\')) if self == Self::Windows => Some(escaped),
                    escaped => {
                        spelt.push('\\');
                        spelt.extend(escaped);
                        None
                    }
                },
                _ if !self.can_quote(character.encode_utf8(&mut [0; 4])) => Some(character),
                _ => {
                    spelt.push(character);
                    None
                }
            };
            if let Some(character) = to_escape {
                spelt += &format!("\\u{:04x}", u32::from(character));
            }
        }
        spelt
    }

    /// The dots of a masked secret need no quotes.
    fn is_plain(self, word: &str) -> bool {
        let (plain_signs, has_special_start) = match self {
            Self::Posix => ("_-+=@%:,./~•", word.starts_with(['~', '='])),
            // PowerShell splits a word such as `-a.b` in two.
            Self::Windows => ("_-:./\\•", word.starts_with('-') && word.contains(['.', ':'])),
            Self::Entry => ("_-+=@%:,./~•", false),
        };
        !word.is_empty() && !has_special_start && word.chars().all(|c| c.is_alphanumeric() || plain_signs.contains(c))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_word_is_quoted_by_the_rules_of_its_shell() {
        for (word, posix, windows) in [
            ("files", "files", "files"),
            ("", "''", r#""""#),
            ("my notes", "'my notes'", r#""my notes""#),
            ("~root", "'~root'", r#""~root""#),
            ("it's a&b", r"'it'\''s a&b'", r#""it's a&b""#),
            (r"C:\mcp.json", r"'C:\mcp.json'", r"C:\mcp.json"),
            (r#"{"a":1}"#, r#"'{"a":1}'"#, r#""{""a"":1}""#),
            ("it's $5", r"'it'\''s $5'", "'it''s $5'"),
        ] {
            assert_eq!(Shell::Posix.quote(word), posix);
            assert_eq!(Shell::Windows.quote(word), windows);
        }
    }

    proptest! {
        #[test]
        fn any_json_can_be_quoted_and_keeps_its_value(text in "[a\"\\\\%!$`“'\n\u{7f}\u{9b} ]{0,8}") {
            let value = json!({&text: [&text]});
            for shell in [Shell::Posix, Shell::Windows] {
                let spelt = shell.quotable_json(&format!("{value:#}"));
                prop_assert!(shell.can_quote(&spelt), "{spelt}");
                prop_assert_eq!(&serde_json::from_str::<Value>(&spelt).unwrap(), &value);
            }
        }
    }
}
