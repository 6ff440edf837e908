//! A tool's definition.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::wire::{Object, Raw};

/// A tool's JSON, whole, known to have a name and a schema.
#[derive(Clone, Debug, PartialEq)]
pub struct MCPTool {
    name: String,
    json: Raw,
}

impl MCPTool {
    /// Checks a definition as far as clients do: most of them refuse a whole list for one malformed tool.
    pub fn new(json: Raw) -> Result<Self, String> {
        let fields = json.object().ok_or("a tool is not an object")?;
        let name = fields.read::<String>("name").filter(|name| !name.is_empty()).ok_or("a tool has no name")?;
        match flaw(&fields) {
            Some(flaw) => Err(format!("the tool `{name}` is left out: {flaw}")),
            None => Ok(Self { name, json }),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its definition.
    pub fn json(&self) -> &Raw {
        &self.json
    }

    /// The members of its definition.
    pub fn fields(&self) -> Object {
        self.json.object().unwrap_or_default()
    }

    /// What it says it does.
    pub fn description(&self) -> Option<String> {
        self.fields().read("description")
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(&self) -> Raw {
        self.fields().remove("inputSchema").unwrap_or(Raw::EMPTY_OBJECT)
    }
}

fn flaw(fields: &Object) -> Option<String> {
    let is_amiss = |object: &Object, key: &str, starts: &[u8]| {
        object.get(key).is_some_and(|value| *value != Raw::NULL && !starts.contains(&value.as_bytes()[0]))
    };
    if fields.object("inputSchema").is_none() {
        return Some("its `inputSchema` is not an object".to_owned());
    }
    let annotations = fields.object("annotations").unwrap_or_default();
    let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
    let amiss = (["title", "description"].into_iter().find(|key| is_amiss(fields, key, b"\"")))
        .or(["outputSchema", "annotations"].into_iter().find(|key| is_amiss(fields, key, b"{")))
        .or(hints.into_iter().find(|key| is_amiss(&annotations, key, b"tf")));
    amiss.map(|key| format!("its `{key}` is of the wrong type"))
}

impl Serialize for MCPTool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for MCPTool {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Raw::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
