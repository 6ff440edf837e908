//! Secrets that are also ordinary text, such as the password `postgres`. Masking each occurrence would hide commands,
//! names and folders, and would give the password away by what is hidden. So the `Masker` hides such a value only
//! where the text presents it as a secret.

use std::ops::Range;

use patchbay_config::is_secret_name;

/// The passwords that products ship with, and that their READMEs use. Shorter ones are not masked anyway.
const WELL_KNOWN_PASSWORDS: &[&str] = &[
    "administrator",
    "cassandra",
    "changeme",
    "clickhouse",
    "database",
    "development",
    "elasticsearch",
    "influxdb",
    "keycloak",
    "localhost",
    "minioadmin",
    "opensearch",
    "password",
    "postgres",
    "postgresql",
    "rabbitmq",
    "supabase",
    "wordpress",
];

/// How far before a value its name is looked for.
const MAX_BYTES_BEFORE: usize = 80;

pub(crate) fn is_well_known_password(value: &str) -> bool {
    WELL_KNOWN_PASSWORDS.iter().any(|password| password.eq_ignore_ascii_case(value))
}

/// Whether `span` is the password in a URL, or follows a secret's name on the same line, as in `PGPASSWORD=…`,
/// `"token": "…"`, `-p …` or `the password is …`.
pub(crate) fn stands_as_secret(text: &str, span: Range<usize>) -> bool {
    let before = &text[text.ceil_char_boundary(span.start.saturating_sub(MAX_BYTES_BEFORE))..span.start];
    if before.ends_with(':') && text[span.end..].starts_with('@') {
        return true;
    }
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let mut names = line.rsplit(|c| !is_in_a_name(c)).filter(|name| !["", "is", "was"].contains(name));
    names.next().is_some_and(|name| name == "-p" || is_secret_name(name))
}
