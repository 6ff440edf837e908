//! Runs test suites: sends each case's request, judges the reply, and saves the variables that later cases use.

use std::collections::HashMap;

use patchbay_connection::{HandshakeResult, ListKind};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::Masker;
use patchbay_wire::{Object, Raw};
use serde_json::{Value, json};

use super::case::Case;
use super::changes::changing_call;
use super::expect::pretty;
use super::unlisted::ListedSubject;
use super::variables::{Variables, as_text};
use super::{ExpectedServer, PreparedSuite, Suite, definitions, path};
use crate::checks::Listing;
use crate::mismatch::{Mismatch, difference};
use crate::plan::Plan;
use crate::reply::Reply;
use crate::report::{TestResult, TestStatus};
use crate::run::Run;
use crate::schema;
use crate::session::{Session, call_params};

const SERVER_TITLE: &str = "is the server that the suite expects";
const DEFINITIONS_TITLE: &str = "its tools match the saved tool definitions";
const SERVER_HINT: &str = "if this is the right server, change `server` in the suite";
const CASE_HINT: &str = "if the server is right, change the case's `arguments` or `expect`";

pub(crate) async fn run_suites(
    run: &mut Run<'_>,
    suites: Vec<PreparedSuite>,
    tools: &Listing,
) -> Result<(), Diagnosis> {
    let plan = run.plan;
    for PreparedSuite { suite, variables, recorded } in suites {
        let session = run.session().await;
        if let Some(expected) = &suite.server {
            let result = match &session {
                Ok(_) if plan.skip_init => TestResult::skip("the conversation was already open"),
                Ok(session) => compare_server(expected, session.handshake(), &plan.masker),
                Err(reason) => TestResult::skip(reason),
            };
            run.record(label(&suite, "server", SERVER_TITLE, result.or_hint(SERVER_HINT)));
        }
        if let Some(recorded) = recorded {
            run.record(label(&suite, "definitions", DEFINITIONS_TITLE, definitions::check(recorded, tools, plan)?));
        }
        if let Ok(session) = &session {
            session.prepare_for_calls().await;
        }
        run_cases(run, &suite, variables, tools).await;
    }
    Ok(())
}

fn label(suite: &Suite, id: &str, title: &str, result: TestResult) -> TestResult {
    TestResult { id: id.to_owned(), group: suite.name.clone(), title: title.to_owned(), ..result }
}

async fn run_cases(run: &mut Run<'_>, suite: &Suite, mut variables: Variables, tools: &Listing) {
    // By variable, the place of the case that should have saved it and did not.
    let mut unsaved: HashMap<&str, &str> = HashMap::new();
    let mut is_session_new = false;
    for case in &suite.cases {
        run.begin(&case.title());
        let skip_reason = case.skip.clone().or_else(|| missing_variable(case, &unsaved));
        let not_allowed = change_not_allowed(suite, case, tools, run.plan);
        for name in case.save.keys() {
            unsaved.insert(name, &case.place);
        }
        let result = match (skip_reason, run.session().await) {
            (Some(reason), _) | (None, Err(reason)) => TestResult::skip(reason),
            (None, Ok(_)) if not_allowed => TestResult::skip("it may change real data, and was not allowed"),
            (None, Ok(session)) => {
                if is_session_new {
                    session.prepare_for_calls().await;
                }
                let result = run_case(case, &session, &mut variables, tools, &run.plan.masker).await;
                if !result.has_failed() {
                    unsaved.retain(|name, _| !case.save.contains_key(*name));
                }
                // Only a server that has gone is replaced: later cases may rely on the state of one that is slow.
                is_session_new = result.has_failed() && session.is_lost();
                if is_session_new {
                    run.distrust_session();
                }
                result
            }
        };
        let result = TestResult { line: case.line, ..result.or_hint(CASE_HINT) };
        run.record(label(suite, &case.place, &case.title(), result));
    }
}

/// Whether the case may change something, in a run that makes only the changes that the user has allowed.
fn change_not_allowed(suite: &Suite, case: &Case, tools: &Listing, plan: &Plan) -> bool {
    let Some(allowed) = &plan.allowed_changes else { return false };
    changing_call(suite, case, tools, &plan.masker).is_some_and(|call| !allowed.contains(&call))
}

/// The reason to skip a case that needs a variable which an earlier case did not save.
fn missing_variable(case: &Case, unsaved: &HashMap<&str, &str>) -> Option<String> {
    for reference in case.references() {
        if let Some(saver) = unsaved.get(reference.name.as_str()) {
            return Some(format!("it needs `{}`, which {saver} did not save", reference.name));
        }
    }
    None
}

async fn run_case(
    case: &Case,
    session: &Session,
    variables: &mut Variables,
    tools: &Listing,
    masker: &Masker,
) -> TestResult {
    if let Err(problem) = variables.check_size_of(&case.references()) {
        return TestResult::fail(problem);
    }
    let subject = variables.fill_text(&case.subject, str::to_owned);
    let listed = ListedSubject::of(case, &subject, session, tools).await;
    if let Some(problem) = listed.unknown_argument(case) {
        return TestResult::fail(problem);
    }
    let arguments = variables.fill(&case.arguments.clone().into());
    let (method, params) = match case.kind {
        ListKind::Tools => ("tools/call", call_params(&subject, &arguments)),
        ListKind::Prompts => ("prompts/get", call_params(&subject, &as_strings(arguments))),
        _ => ("resources/read", Object::new().with("uri", Raw::of(&subject))),
    };
    let expect = case.expect.filled(variables);
    let exchange = session.exchange_within(case.timeout.unwrap_or(session.timeout), method, params).await;
    let result = exchange.judge(|reply| {
        if reply.is_error()
            && let Some(problem) = listed.unknown_subject(case, &subject)
        {
            return TestResult::fail(problem);
        }
        let tool = if case.kind == ListKind::Tools { tools.find(&subject) } else { None };
        let has_output_schema = tool.is_some_and(|tool| tool["outputSchema"].is_object());
        let needs_data = expect.needs_data() || !case.save.is_empty() || has_output_schema;
        if needs_data && let Some(obstacle) = reply.why_data_is_undecodable() {
            return TestResult::fail(format!("the reply's data was not tested: it {obstacle}"));
        }
        let mut failures = expect.failures(reply, exchange.took, masker);
        failures.extend(protocol_violations(case.kind, reply, tool).into_iter().map(TestResult::fail));
        save_variables(case, reply, variables, &mut failures);
        let differences: Vec<_> = failures.iter().filter_map(|failure| failure.difference.as_deref()).collect();
        let difference = if differences.is_empty() { None } else { Some(differences.join("\n")) };
        let mismatches = failures.iter().flat_map(|failure| failure.mismatches.clone()).collect();
        let problems = failures.into_iter().filter_map(|failure| failure.message);
        TestResult { difference, mismatches, ..TestResult::from_problems(TestStatus::Failed, problems) }
    });
    if result.has_failed() { result.with_expected(expect.shown()) } else { result }
}

fn save_variables(case: &Case, reply: &Reply, variables: &mut Variables, failures: &mut Vec<TestResult>) {
    for (name, source) in &case.save {
        let Some(value) = path::find(reply, source) else {
            // If an error reply has failed the case already, the missing value is not reported as a second failure.
            if !reply.is_error() || failures.is_empty() {
                failures.push(TestResult::fail(format!("the reply has nothing at `{source}` to save")));
            }
            continue;
        };
        if let Err(problem) = variables.save(name, value) {
            failures.push(TestResult::fail(problem));
            return;
        }
    }
}

/// A prompt's arguments are all strings, whatever they look like in YAML.
fn as_strings(arguments: Value) -> Value {
    let members = arguments.as_object().into_iter().flatten();
    members.map(|(key, value)| (key.clone(), Value::from(as_text(value)))).collect()
}

/// What is wrong with a result, whatever the case expects of it.
fn protocol_violations(kind: ListKind, reply: &Reply, tool: Option<&Value>) -> Vec<String> {
    if reply.is_error() {
        return Vec::new();
    }
    let key = match kind {
        ListKind::Tools => "content",
        ListKind::Resources | ListKind::Templates => "contents",
        ListKind::Prompts => "messages",
    };
    if reply.body().get(key).and_then(Raw::items).is_none() && reply.structured_json().is_none() {
        return vec![format!("the result has no list of `{key}`")];
    }
    let output_schema = tool.map(|tool| &tool["outputSchema"]).filter(|schema| schema.is_object());
    let Some(output_schema) = output_schema else { return Vec::new() };
    let Some(data) = reply.body().read("structuredContent") else {
        // A schema that does not compile has failed a check of its own.
        if schema::compile(output_schema).is_err() {
            return Vec::new();
        }
        return vec!["the tool promises data (`outputSchema`), but the result has no `structuredContent`".to_owned()];
    };
    let violations = schema::violations(output_schema, &data).into_iter();
    violations
        .map(|violation| format!("the result does not fit what the tool promises (`outputSchema`): {violation}"))
        .collect()
}

fn compare_server(expected: &ExpectedServer, handshake: &HandshakeResult, masker: &Masker) -> TestResult {
    let server_info = |key| handshake.server_info.read::<Value>(key).unwrap_or_default();
    let facts = [
        ("name", &expected.name, server_info("name")),
        ("version", &expected.version, server_info("version")),
        ("protocol", &expected.protocol, json!(handshake.revision)),
    ];
    let mut wanted = json!({});
    let mut actual = json!({});
    let mut problems = Vec::new();
    for (key, expected, stated) in facts {
        let Some(expected) = expected else { continue };
        wanted[key] = json!(expected);
        if stated != wanted[key] {
            problems.push(format!("its {key} is {stated}, not {}", wanted[key]));
        }
        actual[key] = stated;
    }
    if !expected.capabilities.is_empty() {
        let (declared, absent): (Vec<_>, Vec<_>) =
            expected.capabilities.iter().partition(|name| handshake.offers(name));
        problems.extend(absent.iter().map(|capability| format!("it does not declare `{capability}`")));
        wanted["capabilities"] = json!(expected.capabilities);
        actual["capabilities"] = json!(declared);
    }
    if problems.is_empty() {
        return TestResult::pass();
    }
    let difference = Some(difference(&pretty(&wanted), &pretty(&actual), masker));
    let mismatches = vec![Mismatch::between("the server", &pretty(&wanted), &pretty(&actual), masker)];
    TestResult { difference, mismatches, ..TestResult::from_problems(TestStatus::Failed, problems) }
}
