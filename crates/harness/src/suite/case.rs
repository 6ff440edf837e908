//! Reads and checks one case of a test suite: a request, and what is expected of its reply.

use std::time::Duration;

use indexmap::IndexMap;
use patchbay_connection::ListKind;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::expect::Expect;
use super::invalid::{Mistake, deserialize_at};
use super::variables::{self, Reference};
use super::{numbers, path};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) kind: ListKind,
    /// The place of the case in the file, such as `tools[0]`.
    pub(super) place: String,
    pub(super) line: Option<usize>,
    pub(super) name: Option<String>,
    /// The tool's or prompt's name, or the resource's URI.
    pub(super) subject: String,
    pub(super) arguments: Map<String, Value>,
    /// Whether the case is meant to send a tool, a prompt or an argument that the server does not list.
    pub(super) unlisted: bool,
    pub(super) expect: Expect,
    /// Variables for later cases, each with the path of its value.
    pub(super) save: IndexMap<String, String>,
    pub(super) skip: Option<String>,
    pub(super) timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "keys with values, such as `tool: NAME`")]
struct WrittenCase {
    name: Option<String>,
    tool: Option<String>,
    uri: Option<String>,
    prompt: Option<String>,
    arguments: Option<Map<String, Value>>,
    #[serde(default)]
    unlisted: bool,
    expect: Option<Expect>,
    #[serde(default)]
    save: IndexMap<String, String>,
    #[serde(default)]
    skip: Value,
    timeout_s: Option<Value>,
}

/// The key that names what a case of this kind is about.
pub(super) fn subject_key(kind: ListKind) -> &'static str {
    match kind {
        ListKind::Tools => "tool",
        ListKind::Resources | ListKind::Templates => "uri",
        ListKind::Prompts => "prompt",
    }
}

impl Case {
    /// A request that is expected only to succeed, and is sent as it is given.
    pub(super) fn plain(kind: ListKind, index: usize, subject: &str) -> Self {
        Self {
            kind,
            place: format!("{}[{index}]", kind.key()),
            line: None,
            name: None,
            subject: subject.to_owned(),
            arguments: Map::new(),
            unlisted: true,
            expect: Expect::default(),
            save: IndexMap::new(),
            skip: None,
            timeout: None,
        }
    }

    pub(super) fn read(kind: ListKind, index: usize, value: &Value) -> Result<Self, Mistake> {
        let place = format!("{}[{index}]", kind.key());
        let key = subject_key(kind);
        let here = |problem: String| Mistake::at(&place, problem);
        let at_key = |key: &str, problem: String| Mistake::at(format!("{place}.{key}"), problem);
        if !value.is_object() {
            return Err(here(format!("a case is keys with values, such as `{key}: …`")));
        }
        if value["expect"].is_array() {
            return Err(at_key("expect", "`expect` takes keys with values, such as `{contains: text}`".to_owned()));
        }
        // An alias can bring a number from the arguments into any other key.
        let mut value = value.clone();
        for (key, member) in value.as_object_mut().into_iter().flatten() {
            if key != "arguments" {
                *member = numbers::rounded(member);
            }
        }
        let WrittenCase { name, tool, uri, prompt, arguments, unlisted, expect, save, skip, timeout_s } =
            deserialize_at(&place, &value)?;
        let subjects = [("tool", tool), ("uri", uri), ("prompt", prompt)];
        let mut given = subjects.into_iter().filter_map(|(key, subject)| Some((key, subject?)));
        let subject = match (given.next(), given.next()) {
            (Some((given, subject)), None) if given == key && !subject.is_empty() => subject,
            _ => {
                return Err(here(format!(
                    "a case under `{}` has a `{key}`, and just one of `tool`, `uri` and `prompt`",
                    kind.key()
                )));
            }
        };
        if kind == ListKind::Resources && arguments.is_some() {
            return Err(at_key("arguments", "a resource takes no `arguments`".to_owned()));
        }
        if kind == ListKind::Resources && unlisted {
            return Err(at_key("unlisted", "`unlisted` is for tools and prompts: any resource may be read".to_owned()));
        }
        let skip = match skip {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some("the case has `skip: true`".to_owned()),
            Value::String(reason) => Some(reason),
            _ => return Err(at_key("skip", "`skip` is `true` or a reason".to_owned())),
        };
        let seconds = timeout_s.as_ref().and_then(Value::as_f64).filter(|seconds| *seconds > 0.0);
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        if timeout_s.is_some() && timeout.is_none() {
            return Err(at_key("timeout_s", "`timeout_s` must be above 0, and a number without quotes".to_owned()));
        }
        let expect = expect.unwrap_or_default();
        expect.validate().map_err(|(key, problem)| at_key(&format!("expect.{key}"), problem))?;
        for (variable, source) in &save {
            if !variables::is_name(variable) {
                return Err(at_key("save", format!("the name `{variable}` may have only letters, digits and `_`")));
            }
            path::steps(source).map_err(|problem| at_key("save", problem.to_string()))?;
        }
        let arguments = arguments.unwrap_or_default();
        Ok(Self { kind, place, line: None, name, subject, arguments, unlisted, expect, save, skip, timeout })
    }

    pub(super) fn title(&self) -> String {
        let verb = match self.kind {
            ListKind::Tools => "call",
            ListKind::Resources | ListKind::Templates => "read",
            ListKind::Prompts => "get",
        };
        self.name.clone().unwrap_or_else(|| format!("{verb} {}", self.subject))
    }

    /// The variables that the case uses.
    pub(super) fn references(&self) -> Vec<Reference> {
        variables::references(&json!([self.subject, self.arguments, self.expect.templates()]))
    }
}
