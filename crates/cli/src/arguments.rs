//! Reads a tool's arguments from the command line: JSON from `--args`, and `KEY=VALUE` pairs, whose types come from the
//! tool's schema.

use std::io::Read;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{MAX_MESSAGE, Object, Raw};
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::schema_types::SchemaTypes;

/// Windows PowerShell takes the quotes out of an argument, even between single quotes.
const ADVICE_ON_LOST_QUOTES: &str =
    ". Your shell may have removed its quotes: give KEY=VALUE instead, or pipe the JSON to `--args -`";

#[derive(clap::Args)]
pub struct Arguments {
    /// Arguments one by one, such as path=notes.txt
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,
    /// Arguments as a JSON object, or - to read one from stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
}

/// Arguments that have been parsed, but whose pairs are still text.
pub struct UntypedArguments {
    object: Object,
    pairs: Vec<(String, String)>,
}

impl Arguments {
    pub fn read(&self) -> Outcome<UntypedArguments> {
        self.read_over("{}")
    }

    /// Whether `--args` was given, which takes the place of any earlier arguments.
    pub fn is_whole(&self) -> bool {
        self.args.is_some()
    }

    /// [`Self::read`], with `earlier` in place of `--args` unless that was given.
    pub fn read_over(&self, earlier: &str) -> Outcome<UntypedArguments> {
        let text = match self.args.as_deref() {
            Some("-") => read_stdin()?,
            given => given.unwrap_or(earlier).to_owned(),
        };
        let has_lost_quotes = text.contains(':') && !text.contains('"');
        let json = Raw::parse(text).map_err(|error| {
            let advice = if has_lost_quotes { ADVICE_ON_LOST_QUOTES } else { "" };
            Failure::usage(format!("`--args` is not JSON: {error}{advice}"))
        })?;
        let object = json.object().ok_or_else(|| Failure::usage("`--args` is not a JSON object"))?;
        let mut pairs = Vec::new();
        for pair in &self.pairs {
            let Some((key, value)) = pair.split_once('=') else {
                return Err(Failure::usage(format!("`{pair}` is not KEY=VALUE")));
            };
            pairs.push((key.to_owned(), value.to_owned()));
        }
        Ok(UntypedArguments { object, pairs })
    }
}

fn read_stdin() -> Outcome<String> {
    let mut bytes = Vec::new();
    let unreadable = |error: &dyn std::fmt::Display| Failure::usage(format!("`--args`: {error}"));
    std::io::stdin().take(MAX_MESSAGE as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if bytes.len() > MAX_MESSAGE {
        return Err(Failure::usage(format!("`--args` is over the limit of {} MiB", MAX_MESSAGE >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| unreadable(&error))
}

impl UntypedArguments {
    pub fn needs_schema(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// Converts each pair to the type that the schema gives it, or else leaves it as text, and gives all arguments as
    /// one object.
    pub fn typed_by(mut self, schema: &Value) -> Outcome<Raw> {
        let mut schema_types = SchemaTypes::new(schema);
        for (key, text) in self.pairs {
            if let Err(problem) = patchbay_harness::check_argument_name(&key, schema) {
                let hint = "nothing was called; `--args JSON` sends arguments unchecked";
                return Err(Failure::Refused(Diagnosis::new(Code::Usage, format!("the tool {problem}")).hint(hint)));
            }
            let types = schema_types.of(&schema["properties"][&key]);
            let Some(value) = typed_value(&text, &types) else {
                return Err(Failure::usage(format!("`{key}` must be of type {}, not `{text}`", types.join(" or "))));
            };
            self.object.set(key, value);
        }
        Ok(self.object.to_raw())
    }
}

/// `None` if the text is of none of the types.
fn typed_value(text: &str, types: &[&str]) -> Option<Raw> {
    let takes_text = types.is_empty() || types.contains(&"string");
    // If the schema also allows a string, the value stays text, unless it is `null`.
    if let Ok(json) = Raw::parse(text.to_owned())
        && types.iter().any(|kind| is_of_type(&json, kind))
        && (json == Raw::NULL || !takes_text)
    {
        return Some(json);
    }
    if takes_text { Some(Raw::of(text)) } else { None }
}

fn is_of_type(json: &Raw, kind: &str) -> bool {
    match json.as_bytes()[0] {
        b'{' => kind == "object",
        b'[' => kind == "array",
        b't' | b'f' => kind == "boolean",
        b'n' => kind == "null",
        b'"' => false,
        _ => kind == "number" || (kind == "integer" && !json.as_str().contains('.')),
    }
}
