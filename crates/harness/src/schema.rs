//! JSON Schemas, as servers and suites write them. Nothing that one refers to is ever fetched.

use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

const MAX_VIOLATIONS: usize = 20;

/// A validator, or what is wrong with the schema.
pub(crate) fn compile(schema: &Value) -> Result<Validator, String> {
    let options = || jsonschema::options().offline();
    options().build(schema).or_else(|error| {
        // Until 2025-11-25 named a default, generators wrote draft 7 without saying so.
        let as_draft_7 = schema.get("$schema").is_none().then(|| options().with_draft(Draft::Draft7).build(schema));
        as_draft_7.and_then(Result::ok).ok_or_else(|| describe(&error))
    })
}

/// The ways in which `value` breaks the schema.
pub(crate) fn violations(validator: &Validator, value: &Value) -> Vec<String> {
    validator.iter_errors(value).take(MAX_VIOLATIONS).map(|error| describe(&error)).collect()
}

/// The first other document that the schema needs: the target of a `$ref`, or a dialect that is not a standard one.
pub(crate) fn foreign_document(schema: &Value) -> Option<&str> {
    let dialect = schema["$schema"].as_str().filter(|uri| !uri.contains("://json-schema.org/"));
    let references = parts(schema).into_iter().filter_map(|part| part["$ref"].as_str());
    references.filter(|target| !target.starts_with('#')).chain(dialect).next()
}

/// The schema and every schema within it.
pub(crate) fn parts(schema: &Value) -> Vec<&Value> {
    const MAPS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
    const OTHERS: [&str; 10] =
        ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "if", "then", "else"];
    let mut all = vec![schema];
    let mut next = 0;
    while let Some(&part) = all.get(next) {
        all.extend(MAPS.iter().filter_map(|key| part[key].as_object()).flat_map(|map| map.values()));
        for inner in OTHERS.iter().filter_map(|key| part.get(key)) {
            all.extend(inner.as_array().map_or(std::slice::from_ref(inner), Vec::as_slice));
        }
        next += 1;
    }
    all
}

fn describe(error: &ValidationError) -> String {
    match error.instance_path().as_str() {
        "" => error.to_string(),
        place => format!("at {place}: {error}"),
    }
}
