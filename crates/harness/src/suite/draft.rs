//! Drafts a first suite from a server's tools, for `patchbay test --init`.

use patchbay_connection::MCPTool;
use patchbay_diagnosis::Diagnosis;
use serde_json::{Map, Value, json};

use super::changes::SKIP_FOR_CHANGES;
use super::format::is_json;
use super::variables::{escaped, map_strings};
use super::{VERSION, yaml};
use crate::plan::Plan;
use crate::session::Session;
use crate::target::Target;

/// How many levels of a schema are followed to make up an argument.
const MAX_DEPTH: usize = 4;
const MAX_ARGUMENTS: usize = 100;
const MAX_NESTED_MEMBERS: usize = 10;
const HEADER: &str = "\
# Each case calls a tool, and passes unless the tool gives an error. Say more with `expect`:
# contains, equals, matches, json (path: value), schema, error, max_ms.
";

/// The text of a suite with a case for each of the target's tools, for a file called `name`. No tool is called, and
/// a case is marked `skip` unless its tool is read-only and its arguments are not made up.
pub async fn draft(target: Target, name: &str, plan: &Plan) -> Result<String, Diagnosis> {
    let session = Session::open(target, plan).await?;
    let tools = session.tools().await;
    session.close().await;
    let cases: Vec<Value> = tools.map_err(|cause| plan.present(cause))?.iter().map(case).collect();
    let server = match session.handshake().server_info.read::<String>("name") {
        Some(name) => json!({"name": name}),
        None => json!({"protocol": session.handshake().revision}),
    };
    let suite = json!({"version": VERSION, "server": server, "tools": cases});
    let suite = map_strings(&suite, &|text| plan.masker.mask(text).into());
    if is_json(name) {
        return Ok(format!("{suite:#}\n"));
    }
    let cases: String = suite["tools"].as_array().into_iter().flatten().map(|case| yaml::item(case, "  ")).collect();
    Ok(format!("{HEADER}version: {VERSION}\nserver: {}\ntools:\n{cases}", yaml::flow(&suite["server"])))
}

fn case(tool: &MCPTool) -> Value {
    let schema: Value = tool.input_schema().read().unwrap_or_default();
    let mut sampler = Sampler { root: &schema, made_up: false };
    let arguments = sampler.members(&schema, 0);
    let mut case = json!({"tool": tool.name()});
    if !arguments.is_empty() {
        case["arguments"] = arguments.into();
    }
    case["expect"] = json!({"error": false});
    if !tool.fields().object("annotations").is_some_and(|hints| hints.is_true("readOnlyHint")) {
        case["skip"] = SKIP_FOR_CHANGES.into();
    } else if sampler.made_up {
        case["skip"] = "its arguments are made up: correct them, and remove this `skip` line".into();
    }
    escaped(&case)
}

/// Finds values for the required parts of a schema.
struct Sampler<'a> {
    root: &'a Value,
    /// Whether a value was needed that the schema does not suggest.
    made_up: bool,
}

impl Sampler<'_> {
    fn members(&mut self, schema: &Value, depth: usize) -> Map<String, Value> {
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let required: indexmap::IndexSet<_> =
            required.take(if depth == 0 { MAX_ARGUMENTS } else { MAX_NESTED_MEMBERS }).collect();
        required.into_iter().map(|key| (key.to_owned(), self.value(&schema["properties"][key], depth + 1))).collect()
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        let suggestions = [&schema["const"], &schema["default"], &schema["examples"][0], &schema["enum"][0]];
        if let Some(suggested) = suggestions.into_iter().find(|value| !value.is_null()) {
            return suggested.clone();
        }
        let referred = schema["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?));
        let inner = referred.or_else(|| ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].get(0)));
        if let Some(inner) = inner
            && depth < MAX_DEPTH
        {
            return self.value(inner, depth + 1);
        }
        self.made_up = true;
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("object") if depth < MAX_DEPTH => self.members(schema, depth).into(),
            Some("object") => json!({}),
            Some("array") if depth < MAX_DEPTH && schema["items"].is_object() => {
                json!([self.value(&schema["items"], depth + 1)])
            }
            Some("array") => json!([]),
            Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
            Some("boolean") => json!(false),
            _ => json!("text"),
        }
    }
}
