//! Prints everything that a command says. Results go to stdout and all else to stderr. A server's text is made safe
//! first, so that it cannot control the terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use patchbay_diagnosis::Diagnosis;
use serde::Serialize;

use crate::failure::{Failure, Outcome};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Text that is safe to show: colours are dropped, and any other control character but a line break or tab is
/// made visible.
pub fn safe_text(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let plain = without_colours(&text.replace("\r\n", "\n"));
    plain.replace('\u{1b}', "␛").replace(is_unsafe, "\u{fffd}").into()
}

fn is_unsafe(character: char) -> bool {
    let changes_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    changes_direction || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// `console::strip_ansi_codes` would also drop the codes that move the cursor or clear the screen, and so hide that a
/// server has sent them.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(after_colour) => plain.push_str(after_colour),
            None => plain.extend(["\u{1b}[", piece]),
        }
    }
    plain
}

/// [`safe_text`], on one line.
pub fn one_line(text: &str) -> String {
    safe_text(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn check_written(result: std::io::Result<()>) -> Outcome {
    result.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::ReaderLeft,
        _ => Failure::Failed(Diagnosis::io("write the result", &error)),
    })
}

/// Prints a line of our own, whose styles are dropped where they are not wanted.
pub fn print(line: impl Display) -> Outcome {
    check_written(writeln!(anstream::stdout().lock(), "{line}"))
}

/// Prints a server's text: made safe on a terminal, and exactly as it is into a file or a pipe.
pub fn print_content(text: &str) -> Outcome {
    let text = if std::io::stdout().is_terminal() { safe_text(text) } else { text.into() };
    print_bytes(text.as_bytes())?;
    if text.ends_with('\n') { Ok(()) } else { print_bytes(b"\n") }
}

pub fn print_bytes(bytes: &[u8]) -> Outcome {
    let mut stdout = std::io::stdout().lock();
    check_written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Prints a value as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Outcome {
    let text = serde_json::to_string(value).map_err(|error| Failure::usage(error.to_string()))?;
    // JSON lets U+007F to U+009F stand unescaped in a string, and some terminals obey them. A line break can only be
    // spacing between values.
    let mut line = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => line.push_str(&format!("\\u{:04x}", u32::from(c))),
            '\n' | '\r' => line.push(' '),
            _ => line.push(c),
        }
    }
    print_bytes((line + "\n").as_bytes())
}

/// Says something that is not the result.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{}", safe_text(&text.to_string()));
}

pub fn warning(text: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{WARN}warning:{WARN:#} {}", safe_text(&text.to_string()));
}

pub fn warnings(texts: impl IntoIterator<Item = impl Display>) {
    for text in texts {
        warning(text);
    }
}

pub fn error(diagnosis: &Diagnosis) {
    let _ = writeln!(anstream::stderr().lock(), "{BAD}error:{BAD:#} {}", safe_text(&diagnosis.to_string()));
}

/// "1 tool", "2 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
