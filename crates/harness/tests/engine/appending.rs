use std::fs;

use patchbay_connection::ListKind;
use patchbay_diagnosis::Code;
use patchbay_harness::{Plan, RecordedCall, Reply, Session, SuiteFolder, TestStatus, append_case};
use patchbay_secrets::Masker;
use patchbay_storage::Home;
use patchbay_wire::Object;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::library::{run, scripted};

const CASE: &str = "- tool: echo\n  arguments: {text: hi}\n  expect: {equals: hi}\n";

fn call(arguments: Value, text: &str) -> RecordedCall {
    let reply = Reply(Ok(Object::of(&json!({"content": [{"type": "text", "text": text}]}))));
    let arguments = arguments.as_object().unwrap().clone();
    RecordedCall {
        kind: ListKind::Tools,
        subject: "echo".to_owned(),
        arguments,
        reply: Some(reply),
        skip_for_changes: false,
    }
}

/// Whether adding a case to a file with `before` in it worked, and what is in the file then.
fn appended(name: &str, before: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, before).unwrap();
    let worked = append_case(&path, &call(json!({"text": "hi"}), "hi"), &Masker::default()).is_ok();
    (worked, fs::read_to_string(path).unwrap())
}

fn indented(by: &str) -> String {
    CASE.lines().map(|line| format!("{by}{line}\n")).collect()
}

#[test]
fn a_case_is_added_in_the_layout_of_the_file_and_comments_stay() {
    let (head, tail) = ("# mine\ntools: # calls\n    - tool: a # first\n", "\n# reads\nresources:\n- uri: b\n");
    assert_eq!(appended("s.yaml", &format!("{head}{tail}")), (true, format!("{head}{}{tail}", indented("    "))));
    assert_eq!(appended("s.yaml", "tools:\n- tool: a").1, format!("tools:\n- tool: a\n{CASE}"));
    assert_eq!(appended("s.yaml", "tools: []\n").1, format!("tools:\n{}", indented("  ")));
    let other = "prompts:\n  - prompt: p\n";
    let both = format!("{other}tools:\n{}", indented("  "));
    assert_eq!(appended("s.yaml", &other.replace('\n', "\r\n")).1, both.replace('\n', "\r\n"));
    let (worked, json) = appended("s.json", "{\n  // mine\n  \"tools\": [{\"tool\": \"a\"}]\n}\n");
    assert!(worked && json.contains("// mine") && json.contains("\"equals\""), "{json}");
}

#[test]
fn a_file_that_cannot_take_a_case_is_left_as_it_is() {
    for before in ["tools: [{tool: a}]\n", "tools: [", "just words", "version: 2\ntools:\n- tool: a\n", "tools: 3\n"] {
        assert_eq!(appended("s.yaml", before), (false, before.to_owned()));
    }
}

#[test]
fn a_suggested_expectation_leaves_out_secrets_and_what_changes_every_time() {
    let folder = tempfile::tempdir().unwrap();
    let (suite_folder, masker) = (SuiteFolder::of(&Home::at(folder.path()), "../odd name"), Masker::default());
    masker.learn(["marker-7f3a-secret"]);
    let text = r#"{"key":"marker-7f3a-secret","at":"2026-12-25T10:00:00Z","items":[{"ok":true}]}"#;
    let case =
        suite_folder.append(SuiteFolder::MAIN, &call(json!({"key": "marker-7f3a-secret"}), text), &masker).unwrap();
    assert!(case.contains(r#"expect: {json: {"items[0].ok": true}}"#) && case.contains("skip: "), "{case}");
    let path = suite_folder.path(SuiteFolder::MAIN).unwrap();
    assert_eq!(path, folder.path().join("suites/%2E%2E%2Fodd%20name/main.yaml"));
    assert!(!fs::read_to_string(path).unwrap().contains("marker"));
    assert_eq!(suite_folder.path("../main.yaml").unwrap_err().code, Code::Usage);
}

#[tokio::test]
async fn a_recorded_call_passes_as_a_case_unless_it_failed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.yaml");
    let session = Session::open(scripted(), &Plan::default()).await.unwrap();
    let calls = [
        ("echo", json!({"text": "costs ${PRICE} or $${MORE}: no\n\u{1b}[2J"})),
        ("echo", json!({"text": "long ".repeat(100)})),
        ("reflect", json!({"count": 9007199254740993_u64, "list": [{"a": null}], "text": "007"})),
        ("fail", json!({})),
        ("refuse", json!({})),
    ];
    for (tool, arguments) in &calls {
        let reply = session.call(tool, arguments.clone()).await.ok();
        let recorded = RecordedCall { subject: (*tool).to_owned(), reply, ..call(arguments.clone(), "") };
        append_case(&path, &recorded, &Masker::default()).unwrap();
    }
    session.close().await;
    let report = run(&path).await;
    let cases = report.results.iter().filter(|result| result.group == "s.yaml");
    let statuses: Vec<TestStatus> = cases.map(|result| result.status).collect();
    assert_eq!(statuses, [[TestStatus::Passed; 3].as_slice(), &[TestStatus::Failed; 2]].concat(), "{report}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::with_cases(100) })]

    /// Adding reads the file back, and fails unless it says what was meant.
    #[test]
    fn any_arguments_can_be_written_as_yaml(key in "\\PC{0,6}|[ -~]{0,4}", text in "(?s).{0,12}|[a-zE.0-9]{1,4}", number in -1e12..1e12) {
        let folder = tempfile::tempdir().unwrap();
        let recorded = call(json!({key: [text, (number as i64 as f64) / 4.0]}), &text);
        let added = append_case(&folder.path().join("s.yaml"), &recorded, &Masker::default());
        prop_assert!(added.is_ok(), "{added:?}");
    }
}
