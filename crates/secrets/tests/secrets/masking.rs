use patchbay_secrets::Masker;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn knowing(secrets: &[&str]) -> Masker {
    let masker = Masker::default();
    masker.clone().learn(secrets);
    masker
}

#[test]
fn a_secret_is_masked_however_it_is_printed_back() {
    let masker = knowing(&["p\"ss/wörd 1"]);
    for printed in
        ["p\"ss/wörd 1", r#"p\"ss/wörd 1"#, r#"p\"ss/w\u00f6rd 1"#, "p%22ss%2Fw%C3%B6rd%201", "p%22ss%2Fw%C3%B6rd+1"]
    {
        assert_eq!(masker.mask(&format!("<{printed}>")), "<••••>");
    }
}

#[test]
fn a_short_value_is_not_masked() {
    assert_eq!(knowing(&["1234567"]).mask("1234567"), "1234567");
}

#[test]
fn a_password_that_is_an_ordinary_word_is_masked_only_where_it_stands_as_a_secret() {
    let masker = knowing(&["postgres", "inventory", "sunflower"]);
    masker.learn_ordinary(["inventory"]);
    for (text, masked) in [
        ("postgres-mcp inventory-mcp sunflower-mcp", "postgres-mcp inventory-mcp ••••-mcp"),
        ("postgres://postgres:postgres@db/postgres", "postgres://postgres:••••@db/postgres"),
        (r#"{"user":"inventory","PGPASSWORD":"inventory"}"#, r#"{"user":"inventory","PGPASSWORD":"••••"}"#),
        ("the password is postgres", "the password is ••••"),
        ("mysql -ppostgres -p postgres", "mysql -p•••• -p ••••"),
    ] {
        assert_eq!(masker.mask(text), masked);
    }
}

#[test]
fn overlapping_secrets_leave_no_end_showing() {
    assert_eq!(knowing(&["aaaabbbb", "bbbbcccc", "aaaabbbbccccdddd!"]).mask("-aaaabbbbcccc-"), "-••••-");
}

#[test]
fn each_line_of_a_long_key_is_masked_alone() {
    assert_eq!(knowing(&["first-line\nsecond-line"]).mask("got second-line"), "got ••••");
}

#[test]
fn neither_long_files_nor_refreshed_tokens_push_out_another_secret() {
    let masker = knowing(&["a-stored-secret"]);
    masker.learn_changing("quiet sign-in", ["a-long-lived-token"]);
    let lines_of = |file: usize| (0..500).map(move |line| format!("line-{file}-{line}-end")).collect::<Vec<_>>();
    masker.learn((0..41).map(|file| lines_of(file).join("\n")));
    masker.learn_changing("busy sign-in", (0..=20_000).map(|number| format!("token-{number}-end")));
    let masked = masker.mask("a-stored-secret a-long-lived-token token-20000-end token-0-end");
    assert_eq!(masked, "•••• •••• •••• token-0-end");
}

#[test]
fn a_number_that_is_secret_becomes_a_string() {
    assert_eq!(knowing(&["12345678"]).mask(r#"{"pin":12345678,"n":1}"#), r#"{"pin":"••••","n":1}"#);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn masked_json_is_still_json(texts in prop::collection::vec("[a-c\"\\\\\n,:1]{0,12}", 3), start in 0..30_usize) {
        let text = json!({"k": texts[0], "list": [texts[1], 1234567890, {"k": texts[2]}]}).to_string();
        let masked = knowing(&[&text[start..start + 8], &texts[1]]).mask(&text).into_owned();
        prop_assert!(serde_json::from_str::<Value>(&masked).is_ok(), "{masked}");
        prop_assert_ne!(masked, text);
    }
}
