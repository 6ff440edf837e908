//! The request that tells the window which texts look like secrets, so that it conceals those fields and does not
//! remember those arguments.

use std::sync::Arc;

use patchbay_config::{mask_secrets_in_json, mask_secrets_in_text, secrets_in_text, words_of_name};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Effect, Request};
use crate::hub::Hub;

/// A value that looks like no secret. If a detector flags a field with this value, the field's name is the reason.
const ORDINARY_VALUE: &str = "ordinary-value";
/// The names of short codes that a person types into a form. The detectors leave such codes alone, since they would
/// mask the same few digits wherever those occur.
const SHORT_CODES: [&str; 3] = ["otp", "pin", "cvv"];
/// These may follow a short code's name, as in `pin_code`. After any other word, as in `pin_message`, it is no code.
const SHORT_CODE_SUFFIXES: [&str; 3] = ["code", "number", "value"];
/// Unlike `key` and `token`, these have no everyday meaning in a tool's arguments, wherever in a name they stand.
const UNAMBIGUOUS_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "secret", "pat"];

/// The texts that look secret, in three senses.
#[derive(Default, Serialize, Deserialize, TS)]
pub struct DetectedSecrets {
    /// The texts that, as the name of a variable or header, say that its value is a secret.
    pub names: Vec<String>,
    /// The texts that say so as the name of a call's argument. `page_token` and `issue_key` do not.
    pub argument_names: Vec<String>,
    /// The texts that hold something in the form of a secret.
    pub values: Vec<String>,
}

/// Judges texts by their looks alone. `spot_secrets` compares texts with the secrets that Patchbay knows.
#[derive(Serialize, Deserialize, TS)]
pub struct DetectSecrets {
    pub texts: Vec<String>,
}

impl Request for DetectSecrets {
    const METHOD: &str = "detect_secrets";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = DetectedSecrets;

    async fn run(self, _hub: &Arc<Hub>) -> Result<DetectedSecrets, Diagnosis> {
        Ok(blocking(move || detect(self.texts)).await)
    }
}

fn detect(texts: Vec<String>) -> DetectedSecrets {
    let mut detected = DetectedSecrets::default();
    for text in texts {
        if is_secret_name(&text) {
            detected.names.push(text.clone());
        }
        if is_secret_argument(&text) {
            detected.argument_names.push(text.clone());
        }
        if holds_secret(&text) {
            detected.values.push(text);
        }
    }
    detected
}

/// Whether a value under this name would be masked in a call or in an entry.
fn is_secret_name(name: &str) -> bool {
    // In a form, a bare `key` is most often the name of a row or an issue.
    is_secret_argument(name) || (is_masked_in_entry(name) && !name.eq_ignore_ascii_case("key"))
}

/// In an entry nearly every `…_KEY` and `…_TOKEN` is a credential, but in a call most name a row or a page.
fn is_secret_argument(name: &str) -> bool {
    let words = words_of_name(name);
    let has_unambiguous_word = words.iter().any(|word| UNAMBIGUOUS_WORDS.contains(&word.as_str()));
    is_masked_in_call(name) || names_short_code(&words) || (has_unambiguous_word && is_masked_in_entry(name))
}

fn is_masked_in_call(name: &str) -> bool {
    let field = json!({name: ORDINARY_VALUE}).to_string();
    let (_, found) = mask_secrets_in_json(&field);
    !found.is_empty()
}

fn is_masked_in_entry(name: &str) -> bool {
    !secrets_in_text(ORDINARY_VALUE, &json!({name: ORDINARY_VALUE})).is_empty()
}

/// Whether these are the words of a name such as `card_pin` or `otpCode`.
fn names_short_code(words: &[String]) -> bool {
    let last = words.iter().rfind(|word| !SHORT_CODE_SUFFIXES.contains(&word.as_str()));
    last.is_some_and(|word| SHORT_CODES.contains(&word.as_str()))
}

fn holds_secret(text: &str) -> bool {
    // Many tools take a request's body or headers as JSON in a string.
    mask_secrets_in_text(text) != text || serde_json::from_str(text).is_ok_and(|json| has_secret_name(&json))
}

fn has_secret_name(json: &Value) -> bool {
    match json {
        Value::Object(members) => {
            members.iter().any(|(name, value)| is_secret_argument(name) || has_secret_name(value))
        }
        Value::Array(items) => items.iter().any(has_secret_name),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_secret_by_its_words() {
        for name in ["apiKey", "db_password", "X-Auth-Token", "Authorization", "GITHUB_PAT", "passcode", "otpCode"] {
            assert!(is_secret_name(name), "{name}");
            assert!(is_secret_argument(name), "{name}");
        }
        for name in ["user", "max_tokens", "author", "key", "spinner", "name", "value", ""] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn an_argument_that_names_a_page_or_a_row_is_no_secret() {
        for name in ["page_token", "sort_key", "tokenName", "issueKey", "token_address", "signature", "pin_message"] {
            assert!(!is_secret_argument(name), "{name}");
        }
        for name in ["token", "password_old", "openai_key", "card_pin"] {
            assert!(is_secret_argument(name), "{name}");
        }
        assert!(is_secret_name("PAGE_TOKEN"));
    }

    #[test]
    fn a_value_is_secret_by_its_form() {
        let github_token = format!("ghp_{}", "a1".repeat(18));
        for text in ["postgres://me:hunter2@db/x", &github_token, r#"{"password":"x"}"#, r#"{"card":{"pin":1234}}"#] {
            assert!(holds_secret(text), "{text}");
        }
        for text in ["keep me", "postgres://db/x", r#"{"user":"me"}"#] {
            assert!(!holds_secret(text), "{text}");
        }
    }
}
