//! Predicts whether Ajv, the JSON Schema validator of the TypeScript SDKs, can compile a schema.
//!
//! The SDK 1.x compiles every tool's `outputSchema` while it lists tools, and one schema that throws fails the whole
//! listing. A general validator cannot tell which schemas will throw: Ajv refuses some valid ones, and reads patterns
//! as JavaScript does.

use std::collections::{HashMap, HashSet};

use patchbay_wire::Raw;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::patterns::is_javascript_pattern;
use super::schema_ids::{Located, named_subschemas};
use super::schema_uris::resolve;

pub(super) const JSON_TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "null", "object", "array"];

/// Ajv recurses through subschemas and references, and runs out of stack not far beyond this.
const MAX_DEPTH: usize = 400;
/// Ajv nests the code for the alternatives of one `anyOf` or `oneOf`, so too many of them also overflow its stack.
const MAX_ALTERNATIVES: usize = 2000;

/// Says why Ajv would throw, in words that follow "because".
pub(super) fn check_compiles(schema: &Raw) -> Result<(), String> {
    let schema: Value = schema.read().ok_or("it holds a number that is out of range")?;
    let root = Located::root(&schema)?;
    if root.base.fragment().is_some() {
        return Err("its `$id` names a part of a schema".to_owned());
    }
    let mut named = named_subschemas(&root)?;
    named.insert(root.base.clone(), root.clone());
    Checker { named, checked: HashSet::new(), followed: HashSet::new() }.check(&root, 0)
}

struct Checker<'a> {
    /// The root, and each part that has an `$id` or an anchor, by address.
    named: HashMap<Url, Located<'a>>,
    /// The parts that have been checked, by their place in memory, so that a recursive schema is walked once.
    checked: HashSet<*const Value>,
    /// The targets of references from which further references have been followed to their end.
    followed: HashSet<*const Value>,
}

impl<'a> Checker<'a> {
    fn check(&mut self, located: &Located<'a>, depth: usize) -> Result<(), String> {
        let keywords = match located.schema {
            Value::Bool(_) => return Ok(()),
            Value::Object(keywords) => keywords,
            _ => return Err("one of its parts is not a schema".to_owned()),
        };
        if !self.checked.insert(located.schema) {
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err("it is nested too deeply".to_owned());
        }
        // Ajv recurses without end when it looks up a part that has both `$id` and `$ref`.
        if depth > 0 && keywords.contains_key("$ref") && has_address_of_its_own(keywords) {
            return Err("one of its parts has both `$id` and `$ref`".to_owned());
        }
        for (keyword, value) in keywords {
            if !is_valid_value(keyword, value, keywords) {
                return Err(format!("validators refuse its `{keyword}`"));
            }
            for subschema in subschemas(keyword, value) {
                self.check(&Located::below(&located.base, subschema)?, depth + 1)?;
            }
        }
        if let Some(target) = self.target_of(located)? {
            if self.followed.insert(target.schema) {
                self.check_references_end(&target)?;
            }
            self.check(&target, depth + 1)?;
        }
        Ok(())
    }

    /// What the schema's `$ref` names, if it has one.
    fn target_of(&self, located: &Located<'a>) -> Result<Option<Located<'a>>, String> {
        let Some(reference) = located.schema["$ref"].as_str() else { return Ok(None) };
        let missing = || format!("its reference `{reference}` leads to nothing within it");
        let mut address = resolve(&located.base, reference)?;
        if let Some(target) = self.named.get(&address) {
            return Ok(Some(target.clone()));
        }
        let pointer = address.fragment().and_then(|fragment| fragment.strip_prefix('/')).ok_or_else(missing)?;
        let pointer = pointer.to_owned();
        address.set_fragment(None);
        let mut target = self.named.get(&address).ok_or_else(missing)?.clone();
        for step in pointer.split('/') {
            let key = percent_decode_str(step).decode_utf8_lossy().replace("~1", "/").replace("~0", "~");
            let next = match target.schema {
                Value::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
                other => other.get(&key),
            };
            target = Located::below(&target.base, next.ok_or_else(missing)?)?;
        }
        Ok(Some(target))
    }

    /// Ajv follows a reference to a reference at once, so a ring of them overflows its stack.
    fn check_references_end(&self, start: &Located<'a>) -> Result<(), String> {
        let mut current = start.clone();
        for _ in 0..MAX_DEPTH {
            match self.target_of(&current)? {
                Some(next) => current = next,
                None => return Ok(()),
            }
        }
        Err("its references go round in a circle".to_owned())
    }
}

fn has_address_of_its_own(keywords: &Map<String, Value>) -> bool {
    keywords.get("$id").and_then(Value::as_str).is_some_and(|id| !id.starts_with('#'))
}

/// The schemas that a keyword applies. Definitions are not among them: Ajv compiles only those that are referred to.
fn subschemas<'a>(keyword: &str, value: &'a Value) -> Vec<&'a Value> {
    match (keyword, value) {
        ("allOf" | "anyOf" | "oneOf" | "items" | "prefixItems", Value::Array(schemas)) => schemas.iter().collect(),
        ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => named.values().collect(),
        ("dependencies", Value::Object(named)) => named.values().filter(|value| !value.is_array()).collect(),
        ("not" | "if" | "then" | "else" | "items" | "contains" | "propertyNames", _)
        | ("additionalItems" | "additionalProperties" | "unevaluatedItems" | "unevaluatedProperties", _) => vec![value],
        _ => Vec::new(),
    }
}

fn is_valid_value(keyword: &str, value: &Value, siblings: &Map<String, Value>) -> bool {
    match keyword {
        "type" => type_names(value).is_some(),
        "nullable" => {
            let names = siblings.get("type").and_then(type_names).unwrap_or_default();
            value.as_bool().is_some_and(|is_nullable| !names.is_empty() && (is_nullable || !names.contains(&"null")))
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "minLength" | "maxLength"
        | "minItems" | "maxItems" | "minProperties" | "maxProperties" | "minContains" | "maxContains" => {
            value.is_number()
        }
        "uniqueItems" => value.is_boolean(),
        "format" | "$ref" | "$id" => value.is_string(),
        "pattern" => value.as_str().is_some_and(is_javascript_pattern),
        "patternProperties" => {
            value.as_object().is_some_and(|named| named.keys().all(|key| is_javascript_pattern(key)))
        }
        "properties" | "dependencies" | "dependentSchemas" | "dependentRequired" => value.is_object(),
        "required" | "allOf" | "prefixItems" => value.is_array(),
        "anyOf" | "oneOf" => value.as_array().is_some_and(|schemas| schemas.len() <= MAX_ALTERNATIVES),
        "enum" => value.as_array().is_some_and(|choices| !choices.is_empty()),
        "formatMinimum" | "formatMaximum" | "formatExclusiveMinimum" | "formatExclusiveMaximum" => {
            let format = siblings.get("format").and_then(Value::as_str);
            value.is_string() && matches!(format, Some("date" | "time" | "date-time"))
        }
        // The first is draft 4's name for `$id`. The second would make a validator that gives promises.
        "id" | "$async" => false,
        _ => true,
    }
}

/// The names in a `type`, if all are known.
fn type_names(value: &Value) -> Option<Vec<&str>> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    names.iter().map(|name| name.as_str().filter(|name| JSON_TYPES.contains(name))).collect()
}
