//! The `$id`s in output schemas: what each names within its schema, and which clash within a list.

use std::collections::HashMap;

use memchr::memmem;
use serde_json::Value;
use url::Url;

use super::schema_uris::{is_anchor, resolve, resolve_id};
use crate::tool::MCPTool;

/// Stands for the address of a schema that has no `$id`. Nothing is ever fetched.
const NO_ADDRESS: &str = "unnamed://schema/";

/// A schema within a schema, with the address from which its references start.
#[derive(Clone)]
pub(super) struct Located<'a> {
    pub(super) schema: &'a Value,
    pub(super) base: Url,
}

impl<'a> Located<'a> {
    pub(super) fn root(schema: &'a Value) -> Result<Self, String> {
        Self::below(&Url::parse(NO_ADDRESS).expect("the constant is a URL"), schema)
    }

    /// `schema`, which stands within a schema whose address is `outer`.
    pub(super) fn below(outer: &Url, schema: &'a Value) -> Result<Self, String> {
        let base = match schema.get("$id").and_then(Value::as_str) {
            Some(id) => resolve_id(outer, id)?,
            None => outer.clone(),
        };
        Ok(Self { schema, base })
    }
}

/// The schemas below the root that have an `$id` or an anchor, by their addresses.
pub(super) fn named_subschemas<'a>(root: &Located<'a>) -> Result<HashMap<Url, Located<'a>>, String> {
    let mut named = HashMap::new();
    let mut pending: Vec<Located> = children(root)?;
    while let Some(located) = pending.pop() {
        let mut addresses = Vec::new();
        if located.schema["$id"].is_string() {
            addresses.push(located.base.clone());
        }
        for keyword in ["$anchor", "$dynamicAnchor"] {
            if let Some(anchor) = located.schema[keyword].as_str() {
                if !is_anchor(anchor) {
                    return Err(format!("`{anchor}` is not a valid anchor"));
                }
                addresses.push(resolve(&located.base, &format!("#{anchor}"))?);
            }
        }
        for address in addresses {
            if address == root.base || named.insert(address, located.clone()).is_some() {
                return Err("two of its parts have the same `$id` or anchor".to_owned());
            }
        }
        pending.extend(children(&located)?);
    }
    Ok(named)
}

/// Where Ajv looks for names: under unknown keywords too, but in no array other than those of draft 7.
fn children<'a>(parent: &Located<'a>) -> Result<Vec<Located<'a>>, String> {
    let mut values = Vec::new();
    for (keyword, value) in parent.schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("const" | "default", _) => {}
            ("items" | "allOf" | "anyOf" | "oneOf", Value::Array(schemas)) => values.extend(schemas),
            ("$defs" | "definitions" | "properties" | "patternProperties" | "dependencies", Value::Object(named)) => {
                values.extend(named.values());
            }
            _ => values.push(value),
        }
    }
    values.into_iter().filter(|value| value.is_object()).map(|value| Located::below(&parent.base, value)).collect()
}

/// The `$id`s that the output schemas of one list have used so far.
///
/// The TypeScript SDKs keep all schemas of a connection in one table, by `$id`. Of two that clash, the second makes
/// the listing throw, or has its results checked against the first.
#[derive(Default)]
pub struct SchemaIds(HashMap<Url, Holder>);

#[derive(PartialEq)]
enum Holder {
    /// This whole schema has the id.
    Root(Value),
    /// Parts of schemas have it, which may share one.
    Parts,
}

impl SchemaIds {
    /// Notes the tool's ids. If one clashes with an earlier tool's, it gives the tool without its `outputSchema`.
    pub fn resolve_clash(&mut self, tool: &MCPTool) -> Option<MCPTool> {
        memmem::find(tool.json().as_bytes(), br#""$id""#)?;
        let schema: Value = tool.fields().read("outputSchema")?;
        let root = Located::root(&schema).ok()?;
        let mut ids = Vec::new();
        for (address, _) in named_subschemas(&root).ok()? {
            ids.push((address, Holder::Parts));
        }
        if schema["$id"].is_string() {
            ids.push((root.base, Holder::Root(schema.clone())));
        }
        if ids.iter().any(|(address, holder)| self.0.get(address).is_some_and(|earlier| earlier != holder)) {
            return Some(tool.without_output_schema());
        }
        self.0.extend(ids);
        None
    }
}
