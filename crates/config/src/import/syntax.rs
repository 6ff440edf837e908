//! JSON, TOML and YAML, all read into the same kind of value.

use std::path::Path;
use std::sync::LazyLock;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::line_and_column;
use regex::Regex;
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;
use toml_edit::{Item, TableLike};

use crate::json::parse_noting_repeats;
use crate::pattern::pattern;

/// This is far below the limit for JSON, because the parsers of TOML and YAML take much more memory for each byte. Only
/// JSON configs grow large, by holding a client's history.
const MAX_TOML_OR_YAML_BYTES: usize = 1024 * 1024;

static LOOKS_LIKE_JSON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\A(?:\{|//|/\*|\[[ \t\r\n]*[{\]]|["“][^\n"”]*["”] *:)"#));
static LOOKS_LIKE_TOML: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:\[[^\n]+\][ \t]*(?:#.*)?\r?$|[A-Za-z_.]+ += )"));
static LOOKS_LIKE_YAML: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:- )?[A-Za-z0-9_.-]+:(?: |\r?$)"));

/// The syntax of a config file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// JSON, with comments and trailing commas.
    Json,
    Toml,
    Yaml,
}

/// A parsed text.
pub(super) struct Tree {
    pub value: Value,
    /// The paths of the keys that the text gives more than once.
    pub repeated: Vec<Vec<String>>,
}

impl Tree {
    pub fn without_repeats(value: Value) -> Self {
        Self { value, repeated: Vec::new() }
    }
}

impl Syntax {
    /// The syntax that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "json" | "jsonc" | "json5" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    pub(super) fn of_text(text: &str) -> Option<Self> {
        let text = text.trim_start();
        if LOOKS_LIKE_JSON.is_match(text) {
            Some(Self::Json)
        } else if LOOKS_LIKE_TOML.is_match(text) {
            Some(Self::Toml)
        } else if LOOKS_LIKE_YAML.is_match(text) {
            Some(Self::Yaml)
        } else {
            None
        }
    }

    /// An error gives the line and column, and never quotes the text, which may hold a secret.
    pub fn parse(self, text: &str) -> Result<Value, Diagnosis> {
        self.tree(text).map(|tree| tree.value)
    }

    pub(super) fn tree(self, text: &str) -> Result<Tree, Diagnosis> {
        match self {
            Self::Json => parse_noting_repeats(text).map(|(value, repeated)| Tree { value, repeated }),
            _ if text.len() > MAX_TOML_OR_YAML_BYTES => {
                Err(Diagnosis::new(Code::TooLarge, "it is larger than the limit of 1 MiB for TOML and YAML"))
            }
            Self::Toml => parse_toml(text).map(Tree::without_repeats),
            Self::Yaml => parse_yaml(text),
        }
    }
}

fn parse_toml(text: &str) -> Result<Value, Diagnosis> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let place = line_and_column(text, error.span().map_or(0, |span| span.start));
        Diagnosis::new(Code::Unreadable, format!("{place}: this is not valid TOML: {}", error.message()))
            .hint("check that line for a missing quote, bracket or `=`")
    })?;
    Ok(toml_table(document.as_table()))
}

fn toml_table(table: &dyn TableLike) -> Value {
    table.iter().map(|(key, item)| (key, toml_item(item))).collect()
}

fn toml_item(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => toml_value(value),
        Item::Table(table) => toml_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| toml_table(table)).collect(),
    }
}

fn toml_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::{Array, Boolean, Datetime, Float, InlineTable, Integer, String};
    match value {
        String(text) => text.value().as_str().into(),
        Integer(number) => (*number.value()).into(),
        Float(number) => (*number.value()).into(),
        Boolean(flag) => (*flag.value()).into(),
        Datetime(moment) => moment.value().to_string().into(),
        Array(items) => items.iter().map(toml_value).collect(),
        InlineTable(table) => toml_table(table),
    }
}

fn parse_yaml(text: &str) -> Result<Tree, Diagnosis> {
    if let Ok(value) = yaml_value(text, DuplicateKeyPolicy::Error) {
        return Ok(Tree::without_repeats(value));
    }
    // The parser does not say which keys are repeated, so they are found by comparing two readings.
    let with_first_values = yaml_value(text, DuplicateKeyPolicy::FirstWins)?;
    let with_last_values = yaml_value(text, DuplicateKeyPolicy::LastWins)?;
    let repeated = differing_paths(&with_first_values, &with_last_values);
    Ok(Tree { value: with_last_values, repeated })
}

fn yaml_value(text: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<Value, Diagnosis> {
    let mut options = serde_saphyr::Options::default();
    options.duplicate_keys = duplicate_keys;
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.with_snippet = false;
    // Many servers may share one anchor. What the aliases expand to has limits of its own.
    options.budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let problem = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Diagnosis::new(Code::Unreadable, format!("this is not valid YAML: {problem}"))
            .hint("check the indentation there, and put a value with `:` or `#` in quotes")
    })
}

/// The paths at which two values differ, two keys long at most. That is as deep as a YAML client's entries lie.
fn differing_paths(first: &Value, last: &Value) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    for outer_key in differing_keys(first, last) {
        let inner_keys = differing_keys(&first[outer_key], &last[outer_key]);
        if inner_keys.is_empty() {
            paths.push(vec![outer_key.clone()]);
        }
        for inner_key in inner_keys {
            paths.push(vec![outer_key.clone(), inner_key.clone()]);
        }
    }
    paths
}

fn differing_keys<'a>(first: &Value, last: &'a Value) -> Vec<&'a String> {
    let Some(members) = last.as_object() else { return Vec::new() };
    members.keys().filter(|&key| first[key] != last[key]).collect()
}
