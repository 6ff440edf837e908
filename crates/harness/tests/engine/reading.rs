use patchbay_diagnosis::Code;
use patchbay_harness::Suite;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

const FIXTURE: &str = include_str!("../fixtures/version-1.yaml");

/// Mistakes that the published schema can express too.
const MISSHAPEN: &[(&str, &str)] = &[
    ("", "the suite is empty"),
    ("# later\ntools: []", "the suite is empty"),
    ("server: {}", "the suite is empty"),
    ("- tool: a", "a suite starts with"),
    ("tool: [{tool: a}]", "there is no key `tool`"),
    ("mcpServers: {}", "a list of servers, not a suite"),
    ("tools: {tool: a}", "tools: it must be a list"),
    ("tools: [a]", "tools[0]: a case is keys with values"),
    ("tools: [{uri: a}]", "tools[0]: a case under `tools` has a `tool`"),
    ("tools: [{tool: a, args: {}}]", "there is no key `args`"),
    ("tools: [{tool: a, arguments: [1]}]", "tools[0].arguments: it must be keys with values"),
    ("resources: [{uri: a, arguments: {}}]", "takes no `arguments`"),
    ("tools: [{tool: a}, {tool: b, expect: {contain: x}}]", "tools[1].expect.contain: there is no key"),
    ("tools: [{tool: a, expect: {contains: }}]", "expect.contains: it takes some text"),
    ("tools: [{tool: a, expect: {contains: []}}]", "expect.contains: it takes some text"),
    ("tools: [{tool: a, expect: {contains: 1.10}}]", "quote it"),
    ("tools: [{tool: a, expect: {contains: [a, 1.10]}}]", "quote it"),
    ("tools: [{tool: a, expect: {matches: }}]", "expect.matches: it must be text"),
    ("tools: [{tool: a, expect: {json: {}}}]", "at least one"),
    ("tools: [{tool: a, expect: {error: [1]}}]", "expect.error: it takes"),
    ("tools: [{tool: a, expect: {max_ms: soon}}]", "expect.max_ms: it must be a number"),
    ("tools: [{tool: a, expect: []}]", "`expect` takes keys"),
    ("tools: [{tool: a, timeout_s: 0}]", "must be above 0"),
    ("tools: [{tool: a, timeout_s: '5'}]", "a number without quotes"),
    ("tools: [{tool: a, save: {a b: c}}]", "only letters, digits"),
    ("server: {nmae: a}", "server.nmae: there is no key"),
];

const NONSENSICAL: &[(&str, &str)] = &[
    ("tools: [{tool: a, expect: {matches: '('}}]", "unclosed group"),
    ("tools: [{tool: a, expect: {json: {'a[x': 1}}}]", "is not a path"),
    ("tools: [{tool: a, expect: {schema: {type: text}}}]", "expect.schema: "),
    ("tools:\n  - tool: a\n   expect: {", "line 3"),
    ("tools: [{tool: a}]\ntools: [{tool: b}]", "duplicate mapping key `tools` is not allowed"),
];

fn published_schema_accepts(yaml: &str) -> bool {
    let schema = serde_json::from_str(include_str!("../../../../docs/suite.schema.json")).unwrap();
    jsonschema::is_valid(&schema, &serde_saphyr::from_str::<Value>(yaml).unwrap_or_default())
}

#[test]
fn a_mistake_in_a_suite_is_named_with_its_place() {
    for (text, words) in MISSHAPEN.iter().chain(NONSENSICAL) {
        let problem = Suite::parse("s.yaml", text).expect_err(text);
        assert!(problem.message.starts_with("s.yaml: ") && problem.message.contains(words), "{text}: {problem}");
    }
}

#[test]
fn each_mistake_has_its_line_and_column() {
    let positions = |name, text| -> Vec<_> {
        Suite::problems(name, text).iter().map(|problem| (problem.line, problem.column)).collect()
    };
    let yaml = "# é\ntools:\n  - {tool: é, args: 1}\n  - tool: b\n    expect:\n      matches: (\nother: 1\n";
    assert_eq!(positions("s.yaml", yaml), [(3, 15), (6, 7), (7, 1)]);
    assert_eq!(positions("s.yaml", "tools:\n  - tool: a\n   expect: {"), [(3, 4)]);
    assert_eq!(positions("s.json", "{\"tools\": [\n  {\"tool\": 1}]}"), [(2, 4)]);
    assert_eq!(positions("s.json", "{\"tools\": [\n  }"), [(2, 3)]);
    assert_eq!(positions("s.yaml", FIXTURE), []);
}

#[test]
fn the_published_schema_agrees_with_the_reader() {
    assert!(published_schema_accepts(FIXTURE));
    for (text, _) in MISSHAPEN {
        assert!(!published_schema_accepts(text), "{text}");
    }
}

#[test]
fn a_suite_in_json_is_refused_rather_than_read_with_a_loss() {
    let with = |members: &str| {
        Suite::parse("s.json", &format!(r#"{{"tools": [{{"tool": "a",{}"arguments": {{{members}}}}}]}}"#, '\n'))
    };
    with(r#""a": 18446744073709551615, "b": -9223372036854775808, "c": 1e30, "d": {"a": 1}"#).unwrap();
    assert_eq!(with(r#""a": 1, "a": 2"#).unwrap_err().message, "s.json: line 2: duplicate key `a`");
    with(r#""a": [123456789012345678901234567891]"#).unwrap();
    let expecting = r#"{"tools": [{"tool": "a", "expect": {"equals": 123456789012345678901234567891}}]}"#;
    assert!(Suite::parse("s.json", expecting).unwrap_err().message.contains("over 64 bits"));
}

#[test]
fn a_suite_of_a_later_version_is_refused_for_that_reason() {
    assert_eq!(Suite::parse("s.yaml", "version: 2\nsteps: []").unwrap_err().code, Code::NewerFormat);
}

#[test]
fn a_byte_order_mark_windows_line_endings_and_comments_in_json_are_no_obstacle() {
    let folder = tempfile::tempdir().unwrap();
    let yaml = FIXTURE.replace('\n', "\r\n");
    for (name, text) in [("s.yaml", yaml.as_str()), ("s.json", "{ // one case\n\"tools\": [{\"tool\": \"a\"},]}")] {
        let path = folder.path().join(name);
        std::fs::write(&path, format!("\u{feff}{text}")).unwrap();
        Suite::read(&path).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn a_damaged_suite_is_read_or_refused_by_name(at in 0..FIXTURE.len(), cut in 0..12usize, junk in r#"[\[\]{}:,$"'&*!\-\n é]{0,4}"#) {
        let text = format!("{}{junk}{}", &FIXTURE[..at], &FIXTURE[FIXTURE.len().min(at + cut)..]);
        if let Err(problem) = Suite::parse("s.yaml", &text) {
            prop_assert!(problem.message.starts_with("s.yaml: "));
        }
    }
}
