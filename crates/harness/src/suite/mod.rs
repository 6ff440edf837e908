//! Suites: files of calls with expectations. `docs/suite.schema.json` describes the same format for editors.

mod append;
mod case;
mod changes;
mod definitions;
mod draft;
mod expect;
mod folder;
mod format;
mod invalid;
mod json;
mod numbers;
mod outline;
mod path;
mod prepare;
mod run_cases;
mod size;
mod unlisted;
mod variables;
mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use patchbay_connection::ListKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::read_text;
use serde::Deserialize;
use serde_json::Value;

pub use self::append::{RecordedCall, append_case};
use self::case::Case;
pub use self::changes::changing_calls;
pub use self::definitions::save_definitions;
pub use self::draft::draft;
pub use self::folder::SuiteFolder;
use self::format::is_json;
pub use self::invalid::SuiteProblem;
use self::invalid::{Mistake, deserialize_at, invalid_suite, unknown_key};
pub use self::numbers::parse_arguments;
pub(crate) use self::numbers::unwrap_in_json;
pub(crate) use self::prepare::{PreparedSuite, no_such_tool, prepare, suite_for_selection};
pub(crate) use self::run_cases::run_suites;

const VERSION: u32 = 1;
/// How many mistakes are looked for in one text.
const MAX_MISTAKES: usize = 20;
const SECTIONS: [ListKind; 3] = [ListKind::Tools, ListKind::Resources, ListKind::Prompts];

/// Calls to make, in order, and what is expected of each.
#[derive(Clone, Debug)]
pub struct Suite {
    name: String,
    /// The suite's file. The recorded tool definitions are beside that file.
    path: Option<PathBuf>,
    server: Option<ExpectedServer>,
    cases: Vec<Case>,
}

/// What the handshake should say.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "keys with values: `name`, `version`, `protocol` or `capabilities`")]
struct ExpectedServer {
    name: Option<String>,
    version: Option<String>,
    protocol: Option<String>,
    #[serde(default)]
    capabilities: Vec<String>,
}

impl Suite {
    /// Reads a file: JSON if its name ends in `.json`, and otherwise YAML.
    pub fn read(path: &Path) -> Result<Self, Diagnosis> {
        let suite = Self::parse(&path.display().to_string(), &read_text(path)?)?;
        let name = path.file_name().map_or(suite.name, |name| name.to_string_lossy().into_owned());
        Ok(Self { name, path: Some(path.to_owned()), ..suite })
    }

    /// Reads the text of a file called `name`. Whatever can be known to be wrong without a server is an error here.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnosis> {
        let tree = parse_tree(name, text).map_err(|cause| Mistake::of_whole(cause).in_file(name, text))?;
        let mut mistakes = Vec::new();
        let mut suite = Self::of(name, &tree, &mut mistakes);
        if let Some(first) = mistakes.into_iter().next() {
            return Err(first.in_file(name, text));
        }
        suite.note_lines(text);
        Ok(suite)
    }

    /// What [`Suite::parse`] would refuse in the text, in the order of the text. A case gives only its first mistake.
    pub fn problems(name: &str, text: &str) -> Vec<SuiteProblem> {
        let tree = match parse_tree(name, text) {
            Ok(tree) => tree,
            Err(cause) => return vec![invalid::locate_syntax_error(cause)],
        };
        let mut mistakes = Vec::new();
        Self::of(name, &tree, &mut mistakes);
        mistakes.truncate(MAX_MISTAKES);
        invalid::locate(name, text, mistakes)
    }

    /// The suite without the parts that are wrong, which are added to `mistakes`.
    fn of(name: &str, tree: &Value, mistakes: &mut Vec<Mistake>) -> Self {
        let mut suite = Self { name: name.to_owned(), path: None, server: None, cases: Vec::new() };
        if let Err(problem) = check_kind_of_file(tree) {
            mistakes.push(Mistake::of_whole(problem));
            return suite;
        }
        for (key, value) in tree.as_object().into_iter().flatten() {
            if let Err(mistake) = suite.read_key(key, value, mistakes) {
                mistakes.push(mistake);
            }
        }
        if mistakes.is_empty() && suite.cases.is_empty() && suite.server.is_none() {
            let problem = invalid_suite("the suite is empty")
                .hint("`patchbay test --init` drafts one from the server's tools")
                .window_hint("add a case under `tools:`, such as `- tool: NAME`");
            mistakes.push(Mistake::of_whole(problem));
        }
        suite
    }

    fn read_key(&mut self, key: &str, value: &Value, mistakes_in_cases: &mut Vec<Mistake>) -> Result<(), Mistake> {
        match (key, SECTIONS.into_iter().find(|kind| kind.key() == key)) {
            (_, Some(kind)) => {
                let cases: Option<Vec<Value>> = deserialize_at(key, value)?;
                for (index, case) in cases.iter().flatten().enumerate() {
                    match Case::read(kind, index, case) {
                        Ok(case) => self.cases.push(case),
                        Err(mistake) => mistakes_in_cases.push(mistake),
                    }
                    if mistakes_in_cases.len() >= MAX_MISTAKES {
                        break;
                    }
                }
            }
            ("server", _) => {
                let expected: ExpectedServer = deserialize_at(key, value)?;
                if expected != ExpectedServer::default() {
                    self.server = Some(expected);
                }
            }
            ("version", _) => {
                deserialize_at::<u32>(key, value)?;
            }
            ("$schema" | "name" | "description", _) => {
                deserialize_at::<String>(key, value)?;
            }
            _ => {
                let known = "`tools`, `resources`, `prompts`, `server`, `name`, `description`, `version`";
                return Err(Mistake::at(key, unknown_key(&format!("`{key}`"), known)));
            }
        }
        Ok(())
    }

    fn note_lines(&mut self, text: &str) {
        let mut lines: HashMap<&str, &mut Option<usize>> = HashMap::new();
        for Case { place, line, .. } in &mut self.cases {
            lines.insert(place, line);
        }
        outline::walk_positions(&self.name, text, &mut |place, position| {
            if let Some(line) = lines.get_mut(place) {
                **line = Some(position.line);
            }
        });
    }
}

/// Refuses a file that is no suite at all, or is one of a later release.
fn check_kind_of_file(tree: &Value) -> Result<(), Diagnosis> {
    if let Some(version) = tree["version"].as_f64().filter(|&version| version > f64::from(VERSION)) {
        let message = format!("it is of version {version}, and this release of Patchbay reads up to {VERSION}");
        return Err(Diagnosis::new(Code::NewerFormat, message).hint("update Patchbay"));
    }
    if !tree.is_object() && !tree.is_null() {
        return Err(invalid_suite("a suite starts with `tools:`, `resources:`, `prompts:` or `server:`"));
    }
    if tree.get("mcpServers").is_some() || tree.get("servers").is_some() {
        return Err(invalid_suite("it is a list of servers, not a suite")
            .hint("`patchbay import` it, and then test a server with `--server NAME`")
            .window_hint("a suite lists calls under `tools:`. To add these servers, paste them under Add server"));
    }
    Ok(())
}

fn parse_tree(name: &str, text: &str) -> Result<Value, Diagnosis> {
    match text {
        blank if blank.trim().is_empty() => Ok(Value::Null),
        text if is_json(name) => json::parse(&numbers::wrap_in_suite(name, text)),
        text => yaml::parse(&numbers::wrap_in_suite(name, text)).map_err(|problem| {
            invalid_suite(format!("it cannot be read as YAML: {problem}"))
                .hint("check the indentation and the brackets, and put text that has `:` or `#` in quotes")
        }),
    }
}
