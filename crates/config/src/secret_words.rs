//! Telling from a name, such as `API_KEY`, that its value is a secret.

const SECRET_WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "pass",
    "passphrase",
    "key",
    "apikey",
    "credential",
    "credentials",
    "authorization",
    "auth",
    "pat",
    "cookie",
    "bearer",
    "jwt",
    "sig",
    "signature",
];

/// A name that ends in one of these says something about a secret, and does not hold one.
const ABOUT_A_SECRET: &[&str] = &[
    "path", "file", "dir", "url", "uri", "endpoint", "id", "name", "type", "mode", "method", "limit", "count", "var",
    "env", "enabled", "required", "ttl", "timeout", "expiry", "length", "size", "host", "port", "user", "username",
    "scope", "scopes", "provider", "store", "prefix", "sock", "format", "domain", "server", "region", "email",
];

/// After one of these words, a secret word does not mean a secret: `PUBLIC_KEY`, `NO_AUTH`.
const HARMLESS_PREFIXES: &[&str] =
    &["public", "sort", "primary", "partition", "cache", "project", "space", "no", "skip", "use"];

pub fn is_secret_name(name: &str) -> bool {
    let is_working_folder = name == "PWD";
    let words = words_of_name(name);
    let Some(position) = words.iter().rposition(|word| is_secret_word(word)) else { return false };
    let is_about_a_secret = words.last().is_some_and(|last| ABOUT_A_SECRET.contains(&last.as_str()));
    let is_harmless = words[..position].last().is_some_and(|before| HARMLESS_PREFIXES.contains(&before.as_str()));
    !is_working_folder && !is_about_a_secret && !is_harmless
}

fn is_secret_word(word: &str) -> bool {
    SECRET_WORDS.contains(&word)
        || ["token", "secret", "password", "apikey"].iter().any(|ending| word.ends_with(ending))
}

/// The lower-case words of `API_KEY`, `--api-key` or `apiKey`.
pub fn words_of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = letter.is_lowercase();
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
