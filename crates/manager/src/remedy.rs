//! Suggests an edit of a server's entry that should mend a failure, such as adding `-y` to `npx`.
//!
//! This needs the entry as it was written. The `connection` crate, which reports the failure, sees the entry only with
//! its secrets filled in.

use patchbay_config::{Authorization, InputKind, InputVar, MCPServerConfigV2, TransportConfig, secret_name};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::{lacks_docker_stdin, missing_variable};
use serde_json::json;

/// Adds to a failure the change of the entry that should mend it, if there is one.
pub(crate) fn with_fix(config: &MCPServerConfigV2, cause: Diagnosis) -> Diagnosis {
    if cause.code == Code::Unauthorized && config.authorization() == Some(Authorization::Key) {
        return cause
            .hint("it does not accept the key that it was given: enter a new one, or sign in if it needs that too");
    }
    let TransportConfig::Stdio(stdio) = &config.transport else { return cause };
    match cause.code {
        Code::MissingKey => match missing_variable(&cause.evidence).map(str::to_owned) {
            Some(name) if !is_given(config, &name) => ask_for_variable(config, name, cause),
            Some(name) => cause.hint(format!("it was given {name}, so that value may be wrong: enter a new one")),
            None => cause,
        },
        Code::DockerWithoutStdin => match lacks_docker_stdin(&stdio.command, &stdio.args) {
            Some(index) => add_argument(config, index, "-i", cause),
            None => cause,
        },
        Code::WaitingOnPrompt
            if stdio.command == "npx" && !stdio.args.iter().any(|arg| arg == "-y" || arg == "--yes") =>
        {
            add_argument(config, 0, "-y", cause)
        }
        _ => cause,
    }
}

/// Whether the entry gives the variable `name` a value, or asks the user for one.
fn is_given(config: &MCPServerConfigV2, name: &str) -> bool {
    let written = config.transport.stdio().and_then(|stdio| stdio.env.get(name));
    let is_asked_for = |input: &InputVar| input.name == name && input.required && input.kind == InputKind::Env;
    written.is_some_and(|value| !value.is_empty()) || config.input_vars.iter().any(is_asked_for)
}

/// The fix makes the variable `name` a required input, so that Patchbay asks the user for its value.
fn ask_for_variable(config: &MCPServerConfigV2, name: String, cause: Diagnosis) -> Diagnosis {
    let label = format!("Enter {name}");
    let secret = secret_name(&config.name, &name);
    let hint =
        format!("add \"{name}\": \"${{secret:{secret}}}\" to its environment (`env`), and Patchbay asks for the value");
    let mut inputs = config.input_vars.clone();
    match inputs.iter_mut().find(|input| input.name == name) {
        Some(optional) => optional.required = true,
        None => inputs.push(InputVar { name, required: true, ..InputVar::default() }),
    }
    cause.terminal_hint(hint).fix(label, [("input_vars", json!(inputs))])
}

fn add_argument(config: &MCPServerConfigV2, index: usize, flag: &str, cause: Diagnosis) -> Diagnosis {
    // A fix goes out in events, so it must not carry a key that was typed into the arguments.
    if config.masked().to_entry()["args"] != config.to_entry()["args"] {
        return cause;
    }
    let mut fixed = config.clone();
    let TransportConfig::Stdio(stdio) = &mut fixed.transport else { return cause };
    stdio.args.insert(index, flag.to_owned());
    for input in &mut fixed.input_vars {
        if let Some(position) = &mut input.arg_index
            && *position >= index
        {
            *position += 1;
        }
    }
    // The fix sets `command` too, since the entry may have had its arguments written into `command`.
    let entry = fixed.to_entry();
    cause.fix(format!("Add {flag}"), ["command", "args", "input_vars"].map(|key| (key, entry[key].clone())))
}
