//! Finds the parts of a config value that are plainly secret: by their name, such as `API_KEY`, or by their form, such
//! as `ghp_…`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

use crate::pattern::pattern;
use crate::placeholders::holes;
use crate::secret_words::is_secret_name;

/// What is shown in place of a secret.
pub const MASK: &str = "••••";

/// Keys that their issuers mark with a prefix, and JSON web tokens.
pub(super) static PREFIXED_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u:\b)(?:(?:sk|xox[a-z]|xapp|glpat|tvly|pplx)-|(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|hf|ntn|",
        r"lin_api|sbp|figd|dop_v1|sntry[su]|ctx7sk)_|AKIA|AIza|eyJ)[A-Za-z0-9_.-]{16,}"
    ))
});

/// A private key in PEM or PGP armour, to the end of the text if that was cut short.
pub(super) static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z0-9 ]*-----|\z)")
});

pub(super) static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[^/:@ \r\n"']*:([^/ \r\n"']+)@"#));
pub(super) static TOKEN_AFTER_SCHEME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u:\b)(?:Bearer|Basic) +([A-Za-z0-9._~+/=-]{8,})"));
static PATH_SEGMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"/([A-Za-z0-9_=-]{24,})"));

/// The start of `NAME=value`, `Name: value`, `"name": "value"` or `--name value`.
///
/// Group 1 is the name, or group 2 if it is an option. Group 3 is the quote that opens the value, or is empty.
pub(super) static NAME_BEFORE_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:([A-Za-z][A-Za-z0-9_.-]*)["']?(?: *= *|: *)|--([A-Za-z][A-Za-z0-9_-]*)(?: +|", *))(["']?)"#)
});

/// A secret within a value, and what to call it.
pub(crate) struct Found {
    pub span: Range<usize>,
    pub name: String,
}

/// The secrets in `value`, which goes by `name`, in order and never overlapping a reference or a placeholder.
pub(crate) fn find_secrets(name: &str, value: &str) -> Vec<Found> {
    let mut findings = Findings { value, taken_bytes: None, found: Vec::new() };
    if is_secret_name(name) && could_be_secret(value) {
        findings.add(name, scheme_length(value)..value.len());
    }
    for key in PRIVATE_KEY.find_iter(value) {
        findings.add(name, key.range());
    }
    for password in first_groups(&URL_PASSWORD, value) {
        findings.add("password", password.range());
    }
    for pair in NAME_BEFORE_VALUE.captures_iter(value) {
        if let Some(found) = secret_after_name(value, &pair) {
            findings.add(&found.name, found.span);
        }
    }
    for token in first_groups(&TOKEN_AFTER_SCHEME, value) {
        if token.as_str().contains(|c: char| !c.is_ascii_lowercase()) {
            findings.add(name, token.range());
        }
    }
    for key in PREFIXED_KEY.find_iter(value) {
        if key.as_str().contains(|c: char| c.is_ascii_digit()) {
            findings.add(name, key.range());
        }
    }
    if value.starts_with("http") {
        for segment in first_groups(&PATH_SEGMENT, value) {
            if looks_random(segment.as_str()) {
                findings.add(name, segment.range());
            }
        }
    }
    findings.found.sort_by_key(|found| found.span.start);
    findings.found
}

/// The texts of what [`find_secrets`] finds.
pub(crate) fn secret_values(name: &str, value: &str) -> Vec<String> {
    find_secrets(name, value).into_iter().map(|found| value[found.span].to_owned()).collect()
}

/// What the first group of `pattern` captures in each match.
pub(super) fn first_groups<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Match<'a>> {
    pattern.captures_iter(text).filter_map(|captures| captures.get(1))
}

/// The secrets that have been found in one value. Where two overlap, the earlier finding stands.
struct Findings<'a> {
    value: &'a str,
    /// For each byte, whether it is in a reference, a placeholder or an earlier finding. Most values have no secret, so
    /// this is made on first use.
    taken_bytes: Option<Vec<bool>>,
    found: Vec<Found>,
}

impl Findings<'_> {
    fn add(&mut self, name: &str, span: Range<usize>) {
        let text = &self.value[span.clone()];
        let is_variable_of_a_script = text.starts_with("$${") && text.ends_with('}');
        if text.is_empty() || text == MASK || is_variable_of_a_script {
            return;
        }
        let taken_bytes = self.taken_bytes.get_or_insert_with(|| bytes_in_holes(self.value));
        if !taken_bytes[span.clone()].contains(&true) {
            taken_bytes[span.clone()].fill(true);
            self.found.push(Found { span, name: name.to_owned() });
        }
    }
}

fn bytes_in_holes(value: &str) -> Vec<bool> {
    let mut is_in_hole = vec![false; value.len()];
    for hole in holes(value) {
        // An escaped `${` is plain text, and may be part of a password.
        if &value[hole.clone()] != "$${" {
            is_in_hole[hole].fill(true);
        }
    }
    is_in_hole
}

/// The value that follows a match of [`NAME_BEFORE_VALUE`] in `text`, if the name is a secret's.
fn secret_after_name(text: &str, pair: &Captures) -> Option<Found> {
    let name = pair.get(1).or(pair.get(2))?;
    if !is_secret_name(name.as_str()) {
        return None;
    }
    let start = pair.get_match().end();
    let rest = &text[start..];
    let scheme = scheme_length(rest);
    let is_whole_text = pair.get(1).is_some() && text[..name.start()].trim_start_matches('-').is_empty();
    let end = match pair[3].chars().next() {
        Some(quote) => rest.find(quote),
        None if is_whole_text => None,
        None => rest[scheme..].find(['&', ';', ' ', '"', '\'', '#']).map(|end| scheme + end),
    };
    let length = end.unwrap_or(rest.len());
    if !could_be_secret(&rest[..length]) {
        return None;
    }
    Some(Found { span: start + scheme.min(length)..start + length, name: name.as_str().to_owned() })
}

/// The length of a leading `Bearer ` or the like, which is not part of the secret.
pub(super) fn scheme_length(value: &str) -> usize {
    let Some((word, _)) = value.split_once(' ') else { return 0 };
    let is_scheme = ["bearer", "basic", "token"].iter().any(|scheme| scheme.eq_ignore_ascii_case(word));
    if is_scheme { word.len() + 1 } else { 0 }
}

/// Rules out switches, and the paths of files that hold keys.
pub(super) fn could_be_secret(value: &str) -> bool {
    const SWITCHES: &[&str] = &["true", "false", "yes", "no", "on", "off", "none", "null", "0", "1", "oauth"];
    let is_option = value.starts_with("--") && !PRIVATE_KEY.is_match(value);
    !is_path(value) && !is_option && !SWITCHES.contains(&value.to_lowercase().as_str())
}

pub(crate) fn is_path(value: &str) -> bool {
    let is_rooted =
        ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start)) || value.get(1..3) == Some(":\\");
    // Base64 may start with a slash too.
    is_rooted && (value.contains(['.', '\\']) || !looks_random(value))
}

/// Whether `text` mixes upper case, lower case and digits, as a generated key does and a word does not.
fn looks_random(text: &str) -> bool {
    let count = |kind: fn(&u8) -> bool| text.bytes().filter(kind).count();
    count(u8::is_ascii_uppercase) >= 4 && count(u8::is_ascii_lowercase) >= 4 && count(u8::is_ascii_digit) >= 1
}
