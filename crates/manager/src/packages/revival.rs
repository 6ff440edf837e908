//! Tells when a server's package or a dependency seems to be what broke it, and what may make it work again.

use patchbay_config::quote;
use patchbay_connection::MCPTool;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::{Lock, Recipe, date_of};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What Python and Node.js say when a library no longer has what its caller expects.
const MARKS_OF_A_CHANGED_LIBRARY: &[&str] = &[
    "has no attribute",
    "unexpected keyword argument",
    "required positional argument",
    "PydanticUserError",
    "is not a function",
    "is not a constructor",
    "Class extends value undefined",
];

/// A way to make a server work again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Revival {
    Rollback { version: String },
    Update,
    LastGood { time_ms: u64 },
    Release,
}

/// Whether most tools have a schema that says nothing. A library that turns types into schemas does that when it meets
/// a newer version of the types than it knows, and the server still starts.
pub fn has_empty_schemas(tools: &[MCPTool]) -> bool {
    // The text is searched and not parsed, since every status comes here. A tool that takes no arguments on purpose has
    // empty `properties`, or no `$schema`.
    let is_empty = |tool: &&MCPTool| {
        let text = tool.json().as_str();
        text.contains("\"$schema\"") && !text.contains("\"properties\"")
    };
    let empty_count = tools.iter().filter(is_empty).count();
    empty_count >= 2 && empty_count * 2 > tools.len()
}

pub(crate) fn revivals_after(failure: &Diagnosis, recipe: &Recipe, lock: &Lock) -> Vec<Revival> {
    let has_mark = |line: &String| MARKS_OF_A_CHANGED_LIBRARY.iter().any(|mark| line.contains(mark));
    let has_worked = lock.current(recipe).is_some() || lock.last_worked_ms(recipe).is_some();
    let is_package_suspected = match failure.code {
        Code::ImportError | Code::InstallFailed | Code::EmptySchemas => true,
        Code::Exited | Code::NoHandshake | Code::BadReply | Code::ServerError => {
            has_worked || failure.evidence.iter().any(has_mark)
        }
        _ => false,
    };
    if is_package_suspected { ways_to_revive(recipe, lock) } else { Vec::new() }
}

/// An update comes before going back by date, which also brings back old bugs.
pub(crate) fn ways_to_revive(recipe: &Recipe, lock: &Lock) -> Vec<Revival> {
    let mut ways = Vec::new();
    if let Some(previous) = lock.previous(recipe) {
        ways.push(Revival::Rollback { version: previous.version.clone() });
    }
    ways.push(Revival::Update);
    if recipe.can_go_back() {
        if let Some(time_ms) = lock.last_worked_ms(recipe) {
            ways.push(Revival::LastGood { time_ms });
        }
        ways.push(Revival::Release);
    }
    ways
}

/// Gives a failure the commands for these revivals as its hint. The window has buttons for them.
pub(crate) fn with_revival_hint(cause: Diagnosis, server: &str, revivals: &[Revival]) -> Diagnosis {
    if revivals.is_empty() {
        return cause;
    }
    let server = quote(server);
    let mut hint = "a change in its package or in a dependency may be the cause. Try these in turn:".to_owned();
    for revival in revivals {
        hint += "\n    ";
        hint += &match revival {
            Revival::Rollback { version } => format!("`patchbay rollback {server}` goes back to {version}"),
            Revival::Update => format!("`patchbay update {server}` tries the newest release"),
            Revival::LastGood { time_ms } => {
                format!("`patchbay lock {server} --as-of last-good` installs it as it worked on {}", date_of(*time_ms))
            }
            Revival::Release => format!("`patchbay lock {server} --as-of release` installs it as of its release date"),
        };
    }
    if revivals != [Revival::Update] {
        hint += "\n    Going back also brings back old bugs and security holes.";
    }
    cause.terminal_hint(hint)
}

pub fn empty_schemas(server: &str) -> Diagnosis {
    let message = format!("most tools of `{server}` have lost their arguments, so a model cannot call them rightly");
    Diagnosis::new(Code::EmptySchemas, message)
        .evidence(["their input schemas are empty, which is the mark of a dependency that has changed"])
}
