//! Secrets that are known only by their names and forms.

use patchbay_config::{mask_secrets_in_json, mask_secrets_in_text, secrets_in_text};
use serde_json::{Value, json};

use crate::{World, server};

const PEM: &str = "-----BEGIN RSA PRIVATE KEY-----\nMIIEmadeUp1\nMIIEmadeUp2\n-----END RSA PRIVATE KEY-----\n";

fn masked(call: &Value) -> Value {
    serde_json::from_str(&mask_secrets_in_json(&call.to_string()).0).unwrap()
}

#[test]
fn a_value_is_masked_by_its_name_at_any_depth() {
    for name in ["password", "new_password", "apiKey", "X-Api-Key", "access_token", "client_secret", "OPENAI_KEY"] {
        assert_eq!(masked(&json!({"a": [{name: "pw1"}], "b": "kept"})), json!({"a": [{name: "••••"}], "b": "kept"}));
        let inner = |value| json!({"text": json!({name: value}).to_string()});
        assert_eq!(masked(&inner("pw1")), inner("••••"));
    }
    assert_eq!(masked(&json!({"password": 1234, "n": 5})), json!({"password": "••••", "n": 5}));
    assert_eq!(masked(&json!({"name": "API_KEY", "value": "abc"})), json!({"name": "API_KEY", "value": "••••"}));
}

#[test]
fn what_only_sounds_secret_is_kept() {
    let call = json!({
        "page_token": "eyJvZmZzZXQiOjEwMCwicGFnZSI6Mn0", "nextPageToken": "page-number-two", "max_tokens": 100,
        "key": "PROJ-12345", "issue_key": "PROJ-12345", "token": "USDC", "author": "someone", "pwd": "/home/u",
        "text": "Basic Authentication needs a password: string. See http://host:8080\nor me@host.",
    });
    assert_eq!(masked(&call), call);
}

#[test]
fn a_secret_in_text_is_masked_by_its_form_or_its_place() {
    for (text, expected) in [
        ("A=1\nDB_PASSWORD=a&b;c\nB=2", "A=1\nDB_PASSWORD=••••\nB=2"),
        ("one\nghp_MadeUp0123456789MadeUp two", "one\n•••• two"),
        ("to postgres://app:s3cr3t7@localhost/db", "to postgres://app:••••@localhost/db"),
        ("Authorization: Basic bWU6a2V5", "Authorization: Basic ••••"),
        ("https://h/?api_key=abcd&page=2", "https://h/?api_key=••••&page=2"),
        ("Bearer ${secret:s/TOKEN}", "Bearer ${secret:s/TOKEN}"),
        (PEM, "••••\n"),
    ] {
        assert_eq!(mask_secrets_in_text(text), expected);
        assert_eq!(masked(&json!({"text": text})), json!({"text": expected}));
    }
}

#[test]
fn a_call_that_was_cut_anywhere_keeps_no_secret() {
    let call = json!({"password": "QQ\"é\u{1}QQ", "text": format!("é\n{}", PEM.replace("madeUp", "Q"))}).to_string();
    for (end, _) in call.char_indices() {
        assert!(!mask_secrets_in_json(&call[..end]).0.contains('Q'), "{}", &call[..end]);
    }
}

#[test]
fn a_private_key_in_an_entry_is_a_secret_under_any_name() {
    for name in ["GITHUB_PRIVATE_KEY", "IDENTITY"] {
        let entry = json!({"command": "a", "env": {name: PEM}});
        let (safe, secrets) = server(entry.clone()).without_secrets();
        assert!(!safe.to_entry().to_string().contains("madeUp"));
        let world = World::default().secret(&secrets[0].name, &secrets[0].value);
        assert_eq!(world.process(safe.to_entry()).env, [(name.to_owned(), PEM.to_owned())]);

        let mut text = entry.to_string();
        for span in secrets_in_text(&text, &entry).into_iter().rev() {
            text.replace_range(span, "");
        }
        assert!(!text.contains("madeUp"), "{text}");
    }
}
