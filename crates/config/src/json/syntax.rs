//! Parsing JSON with comments and trailing commas, within limits.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{MAX_FILE_BYTES, line_and_column, too_large};

pub(super) const MAX_NESTING: usize = 128;
/// This bounds memory: a value can be written in two bytes, and takes some hundred once it is parsed. A real config of
/// 32 MiB has fewer values.
const MAX_VALUES: usize = 1_000_000;

const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn syntax_tree(text: &str) -> Result<ast::Value<'_>, Diagnosis> {
    if text.len() > MAX_FILE_BYTES {
        return Err(too_large("the text"));
    }
    check_limits(text)?;
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSONC)
        .map_err(|error| syntax_error(text, error.range().start, &error.kind().to_string()))?
        .value
        .ok_or_else(|| Diagnosis::new(Code::Unreadable, "there is no JSON in it: it is empty or only comments"))
}

pub(super) fn comment_spans(text: &str) -> Vec<Range<usize>> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut spans = Vec::new();
    while let Ok(Some(token)) = scanner.scan() {
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            spans.push(scanner.token_start()..scanner.token_end());
        }
    }
    spans
}

/// This runs before the parser, which recurses and allocates. A token that does not scan is left for it to report.
fn check_limits(text: &str) -> Result<(), Diagnosis> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut depth: usize = 0;
    let mut values = 0;
    let mut follows_opening = false;
    while let Ok(Some(token)) = scanner.scan() {
        let opens = matches!(token, Token::OpenBrace | Token::OpenBracket);
        let closes = matches!(token, Token::CloseBrace | Token::CloseBracket);
        if opens {
            depth += 1;
        } else if closes {
            depth = depth.saturating_sub(1);
        }
        if token == Token::Comma || (follows_opening && !closes) {
            values += 1;
        }
        follows_opening = opens;

        let problem = if depth > MAX_NESTING {
            format!("nested more than {MAX_NESTING} levels deep")
        } else if values > MAX_VALUES {
            "it has more than the limit of a million values".to_owned()
        } else {
            continue;
        };
        let place = line_and_column(text, scanner.token_start());
        return Err(Diagnosis::new(Code::TooLarge, format!("{place}: {problem}")));
    }
    Ok(())
}

/// The line itself is not quoted: it may hold a key.
fn syntax_error(text: &str, offset: usize, problem: &str) -> Diagnosis {
    let offset = text.floor_char_boundary(offset);
    let error =
        Diagnosis::new(Code::Unreadable, format!("{}: {}", line_and_column(text, offset), in_plain_words(problem)));
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    if line.contains(['“', '”', '„', '‘', '’']) {
        error.hint("this line has typographic quotes (“ ”): replace them with straight ones (\")")
    } else if problem.contains("escape") {
        error.hint(r#"a backslash is written twice in JSON, as in "C:\\Users""#)
    } else {
        error
    }
}

/// The mistake behind one of the parser's messages.
fn in_plain_words(problem: &str) -> String {
    let mistake = match problem {
        "Unterminated object" => "this `{` is never closed with `}`",
        "Unterminated array" => "this `[` is never closed with `]`",
        "Unterminated comment block" => "this comment is never closed with `*/`",
        "Unterminated string literal" => "this text has no closing quote",
        "Expected comma" => "a comma is missing",
        "Unexpected comma" => "there is a comma too many",
        "Expected colon after the string or word in object property" => "a colon is missing after the name",
        "Expected value after colon in object property" => "a value is missing after the colon",
        "Expected string for object property" => "a name must be in double quotes",
        "Single-quoted strings are not allowed" => "JSON needs double quotes, not single ones",
        "Unexpected word" => "text must be in double quotes",
        "Unexpected close brace" => "this `}` comes too early, or is one too many",
        "Unexpected close bracket" => "this `]` comes too early, or is one too many",
        "Unexpected token in object" => "a name in double quotes, or `}`, is missing here",
        "Unexpected token" => "this character is not valid JSON outside double quotes",
        "Text cannot contain more than one JSON value" => {
            "more text follows the end of the JSON: check its braces, or give one snippet at a time"
        }
        other => return format!("this is not valid JSON: {}", other.to_lowercase()),
    };
    mistake.to_owned()
}
