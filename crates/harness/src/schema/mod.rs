//! JSON Schemas, as servers and suites write them. Nothing that one refers to is ever fetched.

mod argument_names;
mod chains;
mod references;
mod step_limit;
mod wording;

use jsonschema::{Draft, ValidationOptions, Validator};
use serde_json::Value;

pub use self::argument_names::check_argument_name;
use self::chains::{MAX_CHAIN, has_long_chain};
use self::step_limit::{MAX_STEPS, Purpose, StepLimit, VALIDATION_TIMEOUT};
use self::wording::describe;

const MAX_VIOLATIONS: usize = 20;
/// Room for the longest chain of references at every level of the deepest value. Only what is used takes memory.
const VALIDATOR_STACK: usize = 32 << 20;

/// A validator, or what is wrong with the schema.
pub(crate) fn compile(schema: &Value) -> Result<Validator, String> {
    compile_with(schema, || jsonschema::options().offline())
}

fn compile_with(schema: &Value, options: impl Fn() -> ValidationOptions<'static>) -> Result<Validator, String> {
    options().build(schema).or_else(|error| {
        // Before MCP 2025-11-25 set a default dialect, generators wrote draft 7 without saying so.
        if schema.get("$schema").is_none()
            && let Ok(validator) = options().with_draft(Draft::Draft7).build(schema)
        {
            return Ok(validator);
        }
        Err(describe(&error))
    })
}

/// The ways in which `value` breaks the schema. A schema that does not compile gives none: it fails a check
/// of its own.
pub(crate) fn violations(schema: &Value, value: &Value) -> Vec<String> {
    if has_long_chain(schema) {
        return vec![format!("it cannot be checked: references and unions are chained over the limit of {MAX_CHAIN}")];
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(VALIDATOR_STACK);
        match thread.spawn_scoped(scope, || validate(schema, value)) {
            Ok(validating) => validating.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => vec![format!("it cannot be checked: {error}")],
        }
    })
}

fn validate(schema: &Value, value: &Value) -> Vec<String> {
    let Ok(validator) = compile(schema) else { return Vec::new() };
    let limit = StepLimit::starting_now();
    let counting_schema = step_limit::with_counters(schema, Purpose::Verdict);
    let validator = compile_with(&counting_schema, || limit.options().offline()).unwrap_or(validator);
    match limit.run(|| validator.is_valid(value)) {
        Some(true) => return Vec::new(),
        Some(false) => {}
        None => return vec![format!("it cannot be checked: that takes over the limit of {VALIDATION_TIMEOUT:?}")],
    }
    match find_violations(schema, value) {
        Some(violations) if !violations.is_empty() => violations,
        _ => vec![format!("the search for the place was stopped at the limit of {MAX_STEPS} steps")],
    }
}

/// All violations, or only the first if finding all takes too many steps. `None` if even that does.
fn find_violations(schema: &Value, value: &Value) -> Option<Vec<String>> {
    let limit = StepLimit::starting_now();
    let counting_schema = step_limit::with_counters(schema, Purpose::Violations);
    let validator = compile_with(&counting_schema, || limit.options().offline()).ok()?;
    let all = || validator.iter_errors(value).take(MAX_VIOLATIONS).map(|error| describe(&error)).collect();
    let first = || validator.validate(value).err().iter().map(describe).collect();
    limit.run(all).or_else(|| limit.run(first))
}

/// The first other document that the schema needs: the target of a `$ref`, or a dialect that is not a standard one.
pub(crate) fn foreign_document(schema: &Value) -> Option<&str> {
    let dialect = schema["$schema"].as_str().filter(|uri| !uri.contains("://json-schema.org/"));
    let references = subschemas(schema).into_iter().filter_map(|part| part["$ref"].as_str());
    references.filter(|target| !target.starts_with('#')).chain(dialect).next()
}

/// The schema and every schema within it.
pub(crate) fn subschemas(schema: &Value) -> Vec<&Value> {
    const KEYWORDS_WITH_NAMED_SCHEMAS: &[&str] =
        &["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
    #[rustfmt::skip]
    const KEYWORDS_WITH_SCHEMAS: &[&str] = &[
        "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
        "unevaluatedProperties", "propertyNames", "anyOf", "oneOf", "allOf", "not", "if", "then", "else",
    ];
    let mut all = vec![schema];
    let mut next = 0;
    while let Some(&part) = all.get(next) {
        all.extend(
            KEYWORDS_WITH_NAMED_SCHEMAS.iter().filter_map(|key| part[key].as_object()).flat_map(|map| map.values()),
        );
        for inner in KEYWORDS_WITH_SCHEMAS.iter().filter_map(|key| part.get(key)) {
            all.extend(inner.as_array().map_or(std::slice::from_ref(inner), Vec::as_slice));
        }
        next += 1;
    }
    all
}

/// The schemas that a part of `root` combines or refers to.
pub fn combined_schemas<'a>(schema: &'a Value, root: &'a Value) -> impl Iterator<Item = &'a Value> {
    let referred = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten().chain(referred)
}
