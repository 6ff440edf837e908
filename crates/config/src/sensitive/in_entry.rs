//! The secrets that are written out in an entry: hiding them, and replacing them with references to the store.

use std::fmt;
use std::ops::Range;

use super::detect::{Found, MASK, find_secrets};
use super::store_names::secret_name;
use crate::MCPServerConfigV2;
use crate::references::{Reference, references, secret_reference, with_secrets};

/// A value that belongs in the secret store.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    /// The name to store it under, as in `${secret:NAME}`.
    pub name: String,
    pub value: String,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret({:?})", self.name)
    }
}

impl MCPServerConfigV2 {
    /// A copy that is fit to show: what is plainly secret, by its name or its form, is [`MASK`]. References stay.
    pub fn masked(&self) -> Self {
        let mut masked = self.clone();
        masked.each_value(&mut |name, value| {
            let found = find_secrets(name, value);
            replace_secrets(value, found, |_, _| MASK.to_owned());
        });
        masked
    }

    /// The words in the server's name, program, package and folder. A password that equals one of them is no secret
    /// from anyone who sees the server.
    pub fn public_words(&self) -> Vec<String> {
        let masked = self.masked();
        let mut texts = vec![&self.name];
        if let Some(stdio) = masked.transport.stdio() {
            // A single word, an option or a script may well have a password in it.
            let is_package_or_path =
                |arg: &&String| arg.contains(['-', '/']) && !arg.starts_with('-') && !arg.contains([' ', '=', ':']);
            texts.push(&stdio.command);
            texts.extend(&stdio.cwd);
            texts.extend(stdio.args.iter().filter(is_package_or_path));
        }
        let words = texts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        words.filter(|word| is_plain_word(word)).map(str::to_owned).collect()
    }

    /// A copy in which what is plainly secret is a `${secret:SERVER/NAME}` reference, and the values to store.
    ///
    /// No name is used that the entry already refers to.
    pub fn without_secrets(&self) -> (Self, Vec<Secret>) {
        self.without_secrets_avoiding(&|_| false)
    }

    /// Like [`Self::without_secrets`], but skips each name for which `is_taken` is true.
    pub fn without_secrets_avoiding(&self, is_taken: &dyn Fn(&Secret) -> bool) -> (Self, Vec<Secret>) {
        let mut names =
            SecretNames { server: &self.name, entry_text: self.to_entry().to_string(), is_taken, chosen: Vec::new() };
        let mut server = self.clone();
        server.each_value(&mut |name, value| {
            let mut found = find_secrets(name, value);
            // A `$NAME` is a variable here, and would not be expanded once it is in the store.
            if self.bare_variables {
                let variables = references(value, true);
                found.retain(|secret| !overlaps_any(&secret.span, &variables));
            }
            // Nothing is expanded in a stored value, so it has no escapes.
            replace_secrets(value, found, |label, secret| {
                secret_reference(&names.choose(label, &secret.replace("$${", "${")))
            });
        });
        (server, names.chosen)
    }

    /// Whether both reach the same server in the same way, whether a secret is written out or is in the store. A
    /// URL's stated transport and `allow_unencrypted_credentials` make no difference.
    pub fn launches_same(&self, other: &Self, secret: &dyn Fn(&str) -> Option<String>) -> bool {
        if self.portable_fingerprint() == other.portable_fingerprint() {
            return true;
        }
        // The secret store is read only if the entries could be equal once their secrets are filled in.
        if !self.launch_values().may_equal(&other.launch_values()) {
            return false;
        }
        self.with_stored_secrets(secret).portable_fingerprint()
            == other.with_stored_secrets(secret).portable_fingerprint()
    }

    pub(crate) fn with_stored_secrets(&self, secret: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut server = self.clone();
        let escaped = |name: &str| secret(name).map(|value| value.replace("${", "$${"));
        server.each_launch_value(&mut |_, value| *value = with_secrets(value, &escaped));
        server
    }

    /// The entry's texts, with which most other servers can be ruled out faster than by [`Self::launches_same`].
    pub fn launch_values(&self) -> LaunchValues {
        let mut values = Vec::new();
        self.clone().each_launch_value(&mut |name, value| {
            values.push(LaunchValue {
                name: name.to_owned(),
                text: value.clone(),
                has_secret: value.contains("${secret:"),
            });
        });
        values.sort_by(|one, other| one.name.cmp(&other.name));
        LaunchValues(values)
    }
}

/// The texts of an entry that decide what it launches, sorted by their names.
pub struct LaunchValues(Vec<LaunchValue>);

struct LaunchValue {
    name: String,
    text: String,
    has_secret: bool,
}

impl LaunchValues {
    /// Whether both are equal for some values of the stored secrets that they refer to.
    pub fn may_equal(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(ours, theirs)| ours.may_equal(theirs))
    }
}

impl LaunchValue {
    fn may_equal(&self, other: &Self) -> bool {
        (self.has_secret || other.has_secret || self.text == other.text) && self.name == other.name
    }
}

/// Chooses the names under which one entry's secrets go to the store.
struct SecretNames<'a> {
    server: &'a str,
    /// The entry as JSON, in which to look for the names that it refers to already.
    entry_text: String,
    is_taken: &'a dyn Fn(&Secret) -> bool,
    chosen: Vec<Secret>,
}

impl SecretNames<'_> {
    /// `SERVER/LABEL`, with a number added if that is in use. Equal values get one name.
    fn choose(&mut self, label: &str, value: &str) -> String {
        if let Some(known) = self.chosen.iter().find(|secret| secret.value == value) {
            return known.name.clone();
        }
        let plain_name = secret_name(self.server, label);
        let mut secret = Secret { name: plain_name.clone(), value: value.to_owned() };
        let mut number = 1;
        while self.is_in_use(&secret.name) || (self.is_taken)(&secret) {
            number += 1;
            secret.name = format!("{plain_name}-{number}");
        }
        self.chosen.push(secret.clone());
        secret.name
    }

    fn is_in_use(&self, name: &str) -> bool {
        self.entry_text.contains(&format!("secret:{name}}}")) || self.chosen.iter().any(|secret| secret.name == name)
    }
}

/// `references` are in the order of their text.
fn overlaps_any(span: &Range<usize>, references: &[Reference]) -> bool {
    let first_not_before = references.partition_point(|reference| reference.span.end <= span.start);
    references.get(first_not_before).is_some_and(|reference| reference.span.start < span.end)
}

/// `replacement` is given what to call each secret, and the secret itself.
fn replace_secrets(value: &mut String, secrets: Vec<Found>, mut replacement: impl FnMut(&str, &str) -> String) {
    let mut replaced = String::new();
    let mut copied_up_to = 0;
    for found in secrets {
        replaced += &value[copied_up_to..found.span.start];
        replaced += &replacement(&found.name, &value[found.span.clone()]);
        copied_up_to = found.span.end;
    }
    *value = replaced + &value[copied_up_to..];
}

/// Whether `word` could be one of a language. A generated key is longer, or has digits or capitals inside it.
fn is_plain_word(word: &str) -> bool {
    const MAX_LETTERS: usize = 15;
    word.chars().count() <= MAX_LETTERS
        && word.starts_with(char::is_alphabetic)
        && word.chars().skip(1).all(char::is_lowercase)
}
