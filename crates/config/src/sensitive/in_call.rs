//! Masking what is plainly secret in a call or a log, although Patchbay has never been told it.
//!
//! This takes fewer names for secrets than the search of a config in `detect.rs` does. In a config a `key` is a
//! credential, but in a call it most often names a row or an issue.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::detect::{
    MASK, NAME_BEFORE_VALUE, PREFIXED_KEY, PRIVATE_KEY, TOKEN_AFTER_SCHEME, URL_PASSWORD, could_be_secret,
    first_groups, scheme_length,
};
use crate::pattern::pattern;
use crate::secret_words::{is_secret_name, words_of_name};

/// A result's text is often JSON itself, which may again hold JSON in a string.
const MAX_NESTED_JSON: usize = 4;
/// A longer JSON key is never taken for a secret's name. Checking it again for each item of its list would take
/// quadratic time.
const MAX_NAME_BYTES: usize = 200;
/// Enough of the start of a value to hold a scheme such as `Bearer `.
const SCHEME_SEARCH_BYTES: usize = 8;
/// A shorter value with no quotes is taken for source code.
const MIN_UNQUOTED_BYTES: usize = 4;
const MIN_TOKEN_BYTES: usize = 8;

/// Only a text with one of these can have a secret that its name or its place gives away.
static SECRET_KEYWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i-u)pass|pwd|secret|token|key|auth|credential|cookie|jwt|bearer|basic|@"));

/// Matches any text that might hold a secret, so that one pass rules out most calls. A backslash matches too: in raw
/// JSON a key may follow `\n`, and `PREFIXED_KEY` would see no word boundary after that `n`.
static POSSIBLE_SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:{})|{}|\\", SECRET_KEYWORD.as_str(), PREFIXED_KEY.as_str())));

/// Before `token`, these words mean that it is no credential: `page_token`, `idempotency_token`, `stop_token`.
const NOT_A_CREDENTIAL: &str = "page paging pagination next prev previous continuation continue cursor sync delta \
    resume resumption progress skip scroll start end stop eos bos pad idempotency cancel cancellation";

/// Before `key`, these words mean that it is a credential: `api_key`, `signing_key`.
const KINDS_OF_KEY: &str = "api access secret private signing encryption license master auth ssh client app service \
    account subscription admin deploy consumer hmac jwt wallet openai anthropic gemini stripe aws";

/// These may follow the word that says what a value is, as in `secret_value`.
const SUFFIXES: &str = "value string text header confirm confirmation base pem";

/// Words that follow `password:` in source code and in prose, and are not a password.
const NOT_A_VALUE: &str = "string number boolean required optional undefined missing invalid expired";

/// `json` with [`MASK`] for each value that is secret by its name or its form, and those values.
///
/// The text may be cut short. If it is valid JSON it stays so, and what is not masked stays byte for byte.
pub fn mask_secrets_in_json(json: &str) -> (Cow<'_, str>, Vec<String>) {
    let mut found = Vec::new();
    let masked = mask_json(json, 0, &mut found);
    (masked, found)
}

/// `text` with [`MASK`] for each part that is secret by its form or by where it stands, however short it is.
pub fn mask_secrets_in_text(text: &str) -> Cow<'_, str> {
    mask_text(text, 0, &mut Vec::new())
}

fn mask_json<'a>(json: &'a str, depth: usize, found: &mut Vec<String>) -> Cow<'a, str> {
    if !POSSIBLE_SECRET.is_match(json) {
        return json.into();
    }
    let mut replacements = Vec::new();
    // The key whose value is being read.
    let mut name = String::new();
    // The `API_KEY` of `{"name": "API_KEY", "value": "…"}`.
    let mut label = String::new();
    let mut position = 0;
    while let Some(&byte) = json.as_bytes().get(position) {
        let start = position;
        position += 1;
        match byte {
            b'"' => {
                let JsonString { text, written_length, is_closed } = read_string(&json[start..]);
                position = start + written_length;
                let is_key = json[position..].trim_start().starts_with(':');
                if is_key {
                    name = if text == "value" && !label.is_empty() { label.clone() } else { text.to_string() };
                } else if name == "name" || name == "key" {
                    label = text.to_string();
                }
                let masked = if !is_key && is_secret(&name, &text) {
                    found.push(text[scheme_length(&text)..].to_owned());
                    Cow::Borrowed(MASK)
                } else {
                    mask_text(&text, depth, found)
                };
                if masked != text {
                    let mut quoted = serde_json::Value::from(masked).to_string();
                    if !is_closed {
                        quoted.pop();
                    }
                    replacements.push((start..position, quoted));
                }
            }
            b'-' | b'0'..=b'9' => {
                position += json[position..].bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                if is_password_name(&name) {
                    found.push(json[start..position].to_owned());
                    replacements.push((start..position, format!("\"{MASK}\"")));
                }
            }
            b'}' | b']' => {
                name.clear();
                label.clear();
            }
            _ => {}
        }
    }
    replace(json, replacements)
}

struct JsonString<'a> {
    /// Without its quotes and escapes.
    text: Cow<'a, str>,
    written_length: usize,
    /// It is `false` where the JSON was cut short inside the string.
    is_closed: bool,
}

/// Reads the string that `json` starts with.
fn read_string(json: &str) -> JsonString<'_> {
    let bytes = json.as_bytes();
    let mut end = 1;
    while end < bytes.len() && bytes[end] != b'"' {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    let is_closed = end < bytes.len();
    let text = unescape(&json[1..end.min(bytes.len())], is_closed);
    JsonString { text, written_length: if is_closed { end + 1 } else { bytes.len() }, is_closed }
}

fn unescape(written: &str, is_closed: bool) -> Cow<'_, str> {
    if !written.contains('\\') {
        return written.into();
    }
    // A string that was cut short may end inside an escape, or between the two escapes of one character. So up to two
    // escapes are dropped from its end.
    let attempts = if is_closed { 1 } else { 3 };
    let mut rest = written;
    for _ in 0..attempts {
        if let Ok(text) = serde_json::from_str::<String>(&format!("\"{rest}\"")) {
            return text.into();
        }
        rest = &rest[..rest.rfind('\\').unwrap_or(0)];
    }
    // The string has an unpaired surrogate, which no Rust string can hold. Its lines are still worth searching.
    written.replace("\\n", "\n").into()
}

fn mask_text<'a>(text: &'a str, depth: usize, found: &mut Vec<String>) -> Cow<'a, str> {
    if !POSSIBLE_SECRET.is_match(text) {
        return text.into();
    }
    let is_json = text.trim_start().starts_with(['{', '[']) && depth < MAX_NESTED_JSON;
    if is_json && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() {
        return mask_json(text, depth + 1, found);
    }
    let mut spans = spans_by_form(text);
    if SECRET_KEYWORD.is_match(text) {
        spans.extend(spans_by_name(text));
    }
    spans.sort_by_key(|span| span.start);

    let mut replacements: Vec<(Range<usize>, String)> = Vec::new();
    for span in spans {
        found.push(text[span.clone()].to_owned());
        match replacements.last_mut() {
            Some((last, _)) if span.start < last.end => last.end = last.end.max(span.end),
            _ => replacements.push((span, MASK.to_owned())),
        }
    }
    replace(text, replacements)
}

fn spans_by_form(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = PRIVATE_KEY.find_iter(text).map(|key| key.range()).collect();
    for password in first_groups(&URL_PASSWORD, text) {
        if !is_mask_or_reference(password.as_str()) {
            spans.push(password.range());
        }
    }
    for token in first_groups(&TOKEN_AFTER_SCHEME, text) {
        // "Basic Authentication" is prose.
        let is_word = token.as_str().bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b".-/".contains(&byte));
        if !is_word {
            spans.push(token.range());
        }
    }
    for key in PREFIXED_KEY.find_iter(text) {
        // A JSON object in base64, such as a cursor, usually starts with `eyJ`. Only a JSON web token also has two dots.
        let is_whole = !key.as_str().starts_with("eyJ") || key.as_str().matches('.').count() >= 2;
        if is_whole && key.as_str().contains(|letter: char| letter.is_ascii_digit() || letter.is_ascii_uppercase()) {
            spans.push(key.range());
        }
    }
    spans
}

/// The values of `NAME=value`, `Name: value`, `"name": "value"` and `--name value`.
fn spans_by_name(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut searched_up_to = 0;
    for pair in NAME_BEFORE_VALUE.captures_iter(text) {
        let Some(name) = pair.get(1).or(pair.get(2)) else { continue };
        let before = &text[..name.start()];
        // `${secret:NAME}` is a reference to a secret, and holds none.
        if name.start() < searched_up_to || before.ends_with("${") || !is_credential_name(name.as_str()) {
            continue;
        }
        let after_name = pair.get_match().end();
        let start =
            after_name + scheme_length(&text[after_name..text.floor_char_boundary(after_name + SCHEME_SEARCH_BYTES)]);
        let rest = &text[start..];
        let quote = pair[3].chars().next();
        let is_in_query_string = before.ends_with(['?', '&', ';']);
        let is_cookie = name.as_str().to_lowercase().ends_with("cookie");
        let ends_value = |letter: char| match quote {
            Some(quote) => letter == quote || letter == '\n',
            None if is_cookie => "\r\n\"'".contains(letter),
            None => letter.is_whitespace() || "\"'`".contains(letter) || (is_in_query_string && "&;".contains(letter)),
        };
        let value = &rest[..rest.find(ends_value).unwrap_or(rest.len())];
        searched_up_to = start + value.len();
        let unpunctuated = value.trim_end_matches([',', ';', '.', ')']);
        let is_code = unpunctuated.len() < MIN_UNQUOTED_BYTES
            || unpunctuated.ends_with('(')
            || unpunctuated.starts_with('=')
            || is_among(unpunctuated, NOT_A_VALUE);
        if is_secret(name.as_str(), value) && (quote.is_some() || !is_code) {
            spans.push(start..searched_up_to);
        }
    }
    spans
}

fn is_secret(name: &str, value: &str) -> bool {
    if value.is_empty() || is_mask_or_reference(value) || !is_credential_name(name) {
        return false;
    }
    // A short `token` is a word of a text, or a currency.
    let is_too_short = name.eq_ignore_ascii_case("token") && value.len() < MIN_TOKEN_BYTES;
    !is_too_short && (could_be_secret(value) || (is_password_name(name) && value.starts_with(['/', '-'])))
}

fn is_mask_or_reference(value: &str) -> bool {
    value == MASK || value.starts_with("${")
}

fn is_password_name(name: &str) -> bool {
    let Some(last) = significant_words(name).pop() else { return false };
    ["password", "passwd", "passphrase", "passcode"].iter().any(|word| last.ends_with(word))
}

fn is_credential_name(name: &str) -> bool {
    let mut words = significant_words(name);
    let Some(last) = words.pop() else { return false };
    let before = words.pop().unwrap_or_default();
    let is_variable = !before.is_empty() && !name.contains(char::is_lowercase);
    if let Some(start) = last.strip_suffix("token") {
        let kind = if start.is_empty() { before.as_str() } else { start };
        return !is_among(kind, NOT_A_CREDENTIAL) && !kind.ends_with("page");
    }
    match last.as_str() {
        "key" => is_among(&before, KINDS_OF_KEY) || (is_variable && is_secret_name(name)),
        "pass" => is_variable || is_among(&before, "db user smtp admin"),
        "pwd" | "auth" | "authorization" | "credential" | "credentials" | "cookie" | "jwt" | "bearer" => true,
        _ => last.ends_with("secret") || last.ends_with("apikey") || is_password_name(name),
    }
}

/// The words of a name, up to the one that says what its value is. A name that cannot be a credential's has none.
fn significant_words(name: &str) -> Vec<String> {
    if name.len() > MAX_NAME_BYTES || !SECRET_KEYWORD.is_match(name) {
        return Vec::new();
    }
    let mut words = words_of_name(name);
    while words.last().is_some_and(|last| is_among(last, SUFFIXES)) {
        words.pop();
    }
    words
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The spans are in order, and do not overlap.
fn replace(text: &str, replacements: Vec<(Range<usize>, String)>) -> Cow<'_, str> {
    if replacements.is_empty() {
        return text.into();
    }
    let mut replaced = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for (span, new) in replacements {
        replaced.push_str(&text[copied_up_to..span.start]);
        replaced.push_str(&new);
        copied_up_to = span.end;
    }
    replaced.push_str(&text[copied_up_to..]);
    replaced.into()
}
