//! Diagnoses a server's process that ends, or stays silent, before its first message. The cause is mostly guessed from
//! phrases in the process's output (`said`), so the caller adds that output as evidence.

use std::path::Path;

use patchbay_config::Process;
use patchbay_diagnosis::{Code, Diagnosis};

use super::command::how_to_install;

/// The cause of an exit during the start, if it is a known one. `how` is its status in words.
pub(super) fn of_exit(server: &str, process: &Process, how: &str, said: &[String]) -> Option<Diagnosis> {
    let line_with = |phrases: &[&str]| said.iter().rfind(|line| has_any(line, phrases));
    let found = |code, what: &str, hint: &str| {
        Some(Diagnosis::new(code, format!("`{server}` stopped while starting ({how}): {what}")).hint(hint))
    };
    if line_with(DOCKER_IS_DOWN).is_some() {
        let hint = "start Docker Desktop or the Docker service, and check that your user is allowed to use Docker";
        return found(Code::DockerNotRunning, "Docker does not answer", hint);
    }
    if line_with(NO_SUCH_PACKAGE).is_some() {
        let hint = "check the spelling of its name and version in the arguments (`args`); for a private package, sign in to its registry";
        return found(Code::PackageNotFound, "its package was not found", hint);
    }
    if let Some(interpreter) = said.iter().find_map(|line| missing_interpreter(line)) {
        let what = format!("it needs the program `{interpreter}`, which is missing");
        return found(Code::InterpreterMissing, &what, how_to_install(interpreter));
    }
    if let Some(line) = line_with(&["cannot find module", "can't open file"])
        && process.args.iter().any(|arg| {
            let is_path = is_script(arg) || Path::new(arg).is_absolute();
            is_path && line.contains(&format!("{}'", arg.trim_start_matches("./")))
        })
    {
        let hint = "check the path in the arguments (`args`): a relative one starts from the folder (`cwd`)";
        return found(Code::CommandNotFound, "its script was not found", hint);
    }
    if line_with(FAILED_IMPORT).is_some() {
        let hint = "install its dependencies, or try another version of the server, or of Node.js or Python";
        return found(Code::ImportError, "it could not load one of its dependencies", hint);
    }
    // A shell exits with status 127 when it cannot find a command.
    let is_from_sh = how.ends_with(" 127") && line_with(&[": not found", "command not found"]).is_some();
    // The words of `cmd` are in the user's language, and its status is 9009 only in a script.
    let is_from_cmd = how.ends_with(" 9009") || line_with(&["as an internal or external command"]).is_some();
    if is_from_sh || is_from_cmd {
        return found(Code::CommandNotFound, "a command that it runs was not found", "install it, or add it to PATH");
    }
    if let Some(variable) = missing_variable(said) {
        let hint = format!("add {variable} to its environment (`env`)");
        return found(Code::MissingKey, &format!("it needs {variable}"), &hint);
    }
    if let Some(field) = required_field(said) {
        let hint = format!(
            "add {} to its environment (`env`); its documentation says whether the name needs a prefix",
            field.to_uppercase()
        );
        return found(Code::MissingKey, &format!("it needs its setting `{field}`"), &hint);
    }
    if complaints(said).iter().any(|line| has_any(line, KEY_PHRASES)) {
        return found(
            Code::MissingKey,
            "it needs a key",
            "its documentation says where the key goes: in the environment (`env`) or the arguments (`args`)",
        );
    }
    docker_without_stdin(server, process)
}

const DOCKER_IS_DOWN: &[&str] = &[
    "cannot connect to the docker daemon",
    "failed to connect to the docker api",
    "is the docker daemon running",
    "docker daemon is not running",
    "while trying to connect to the docker",
    "docker: error during connect",
    "cannot connect to podman",
];
const NO_SUCH_PACKAGE: &[&str] = &[
    "code e404",
    "code etarget",
    "err_pnpm_fetch_404",
    "not found in the package registry",
    "there is no version of",
    "no matching distribution found",
    "pull access denied",
    "manifest unknown",
];
const FAILED_IMPORT: &[&str] = &[
    "modulenotfounderror",
    "importerror",
    "no module named",
    "cannot find module",
    "cannot find package",
    "module_not_found",
    "err_require_esm",
    "err_package_path_not_exported",
    "does not provide an export named",
    "error while loading shared libraries",
];
const KEY_PHRASES: &[&str] = &["api key", "api-key", "apikey", "access token", "auth token", "credentials"];
const MISSING_PHRASES: &[&str] = &[
    "required",
    "missing",
    "not set",
    "not provided",
    "not defined",
    "not configured",
    "must be set",
    "must be provided",
    "please set",
    "please provide",
    "unbound variable",
    "keyerror",
];
/// These phrases also occur in unrelated errors, so they count only for a key, or in a line about the environment.
const WEAK_MISSING_PHRASES: &[&str] = &[
    "not found",
    "requires",
    "needs",
    "is empty",
    "be empty",
    "is unset",
    "is undefined",
    "no api key",
    "no access token",
];
const FIELD_REQUIRED: &str = "field required";

fn has_any(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}

fn is_script(arg: &str) -> bool {
    [".js", ".mjs", ".cjs", ".ts", ".py"].iter().any(|ending| arg.ends_with(ending))
}

/// Reads `/usr/bin/env: 'node': No such file or directory`, in the quotes of any locale.
fn missing_interpreter(line: &str) -> Option<&str> {
    let (program, rest) = line.split_once(": ")?;
    if !program.ends_with("env") {
        return None;
    }
    let name = rest.strip_suffix(": No such file or directory")?;
    Some(name.trim_matches(['\'', '‘', '’']))
}

/// The environment variable that a server's last output says is missing.
pub fn missing_variable(said: &[String]) -> Option<&str> {
    if let Some(field) = required_field(said)
        && is_variable(field)
    {
        return Some(field);
    }
    for line in complaints(said).into_iter().rev() {
        let is_any_variable_meant = has_any(line, MISSING_PHRASES) || has_any(line, &["environment", "env var"]);
        // Colour codes are dropped first, because the `m` that ends one would join the word after it.
        let plain_parts = console::AnsiCodeIterator::new(line).filter(|(_, is_escape_code)| !is_escape_code);
        for word in plain_parts.flat_map(|(text, _)| text.split(|c: char| !is_name_char(c))) {
            if is_variable(word) && (is_any_variable_meant || names_a_key(word)) {
                return Some(word);
            }
        }
    }
    None
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_variable(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && !word.contains(|c: char| c.is_ascii_lowercase())
        && (word.contains('_') || word.ends_with("KEY") || word.ends_with("TOKEN"))
        && !word.starts_with("ERR_")
}

fn names_a_key(name: &str) -> bool {
    let name = name.to_lowercase();
    ["key", "token", "secret", "password"].iter().any(|ending| name.ends_with(ending))
}

/// The lines that may say that something is missing. Warnings are skipped, and so is source code in a traceback.
fn complaints(said: &[String]) -> Vec<&str> {
    let mut complaints = Vec::new();
    let mut is_in_traceback = false;
    for line in said {
        let is_indented = line.starts_with([' ', '\t']);
        let begins_frame = line.trim_start().starts_with("File ") && line.contains(", line ");
        is_in_traceback = is_indented && (is_in_traceback || begins_frame);
        let is_call = line.ends_with(')') && line.split_once('(').is_some_and(|(name, _)| name.ends_with(is_name_char));
        let is_source_code = is_in_traceback || (is_indented && is_call);
        if is_source_code || has_any(line, &["warn", FIELD_REQUIRED]) {
            continue;
        }
        let is_instruction = line.starts_with("Set ") || line.contains(". Set ");
        if has_any(line, MISSING_PHRASES) || has_any(line, WEAK_MISSING_PHRASES) || is_instruction {
            complaints.push(line.as_str());
        }
    }
    complaints
}

/// The setting that pydantic lacks, which it names on the line before its complaint.
fn required_field(said: &[String]) -> Option<&str> {
    let pairs = said.iter().zip(said.iter().skip(1));
    let mut fields = pairs.filter(|(_, next)| has_any(next, &[FIELD_REQUIRED])).map(|(field, _)| field.trim());
    fields.find(|field| field.chars().all(is_name_char) && (names_a_key(field) || is_variable(field)))
}

/// Where `-i` belongs among the arguments, if this is a `docker run` without it.
pub fn lacks_docker_stdin(command: &str, args: &[String]) -> Option<usize> {
    let program = Path::new(command).file_stem()?.to_str()?;
    if !matches!(program, "docker" | "podman") {
        return None;
    }
    let run = args.iter().position(|arg| arg == "run")?;
    // `-i` may be joined with other short options of `docker run`, as in `-it`.
    let keeps_stdin = |arg: &String| match arg.strip_prefix('-') {
        Some("-interactive" | "-interactive=true") => true,
        Some(letters) => letters.contains('i') && letters.chars().all(|letter| "ditPqe".contains(letter)),
        None => false,
    };
    // `docker compose run` and `docker mcp gateway run` keep stdin by themselves.
    let is_plain = !args[..run].iter().any(|arg| arg == "compose" || arg == "mcp");
    if is_plain && !args[run..].iter().any(keeps_stdin) { Some(run + 1) } else { None }
}

fn docker_without_stdin(server: &str, process: &Process) -> Option<Diagnosis> {
    lacks_docker_stdin(&process.command, &process.args)?;
    let message = format!("`{server}` runs in a container without `-i`, so Patchbay's messages do not reach it");
    Some(Diagnosis::new(Code::DockerWithoutStdin, message).hint("add `-i` after `run` in the arguments (`args`)"))
}

/// What a living process has shown so far.
pub(super) struct Silence<'a> {
    pub(super) said: &'a [String],
    /// A line that it has begun and not ended.
    pub(super) unfinished: Option<&'a str>,
    pub(super) wrote_on_stdout: bool,
    pub(super) port: Option<u16>,
}

/// The cause of a silence during the start, if it is a known one.
pub(super) fn of_silence(server: &str, process: &Process, seen: &Silence) -> Option<Diagnosis> {
    if seen.unfinished.is_some_and(is_prompt) || seen.said.last().is_some_and(|line| is_asking(line)) {
        return Some(prompt(server));
    }
    // A program such as `mcp-remote` also listens on a port while its user signs in, for the browser's redirect.
    let awaits_browser = seen.said.iter().any(|line| has_any(line, &["authoriz", "oauth"]));
    let port = seen.port.or_else(|| seen.said.iter().find_map(|line| announced_port(line)));
    if let Some(port) = port
        && !awaits_browser
    {
        let message = format!("`{server}` listens on port {port} and does not answer on stdin");
        let path = if seen.said.iter().any(|line| line.contains("/sse")) { "sse" } else { "mcp" };
        let url = format!("http://localhost:{port}/{path}");
        let hint = format!(
            "add its option for stdio to the arguments (`args`), often `--transport stdio`; or run it yourself and use {url}"
        );
        let unset = ["command", "args", "env", "cwd", "transport"].map(|key| (key, serde_json::Value::Null));
        let cause = Diagnosis::new(Code::ListensOnHttp, message).hint(hint);
        return Some(
            cause.fix(format!("Use {url}, and run it myself"), unset.into_iter().chain([("url", url.into())])),
        );
    }
    if let Some(cause) = docker_without_stdin(server, process) {
        return Some(cause);
    }
    if seen.wrote_on_stdout {
        let message = format!("`{server}` prints text, but does not answer as an MCP server");
        let hint =
            "check that this command starts an MCP server; if you wrote the server, have it log to stderr, not stdout";
        return Some(Diagnosis::new(Code::LogsOnStdout, message).hint(hint));
    }
    None
}

const YES_OR_NO: &[&str] = &["[y/n]", "(y/n)", "(yes/no", "? (y)", "press enter", "press any key"];

pub(super) fn asks_for_input(line: &str) -> bool {
    has_any(line, YES_OR_NO)
}

/// Whether a whole line, followed by silence, reads as a prompt.
fn is_asking(line: &str) -> bool {
    asks_for_input(line) || line.ends_with('?') || line.ends_with(':') && has_any(line, &["enter ", "password"])
}

fn is_prompt(unfinished: &str) -> bool {
    unfinished.ends_with([':', '?', '>']) || asks_for_input(unfinished)
}

pub(super) fn prompt(server: &str) -> Diagnosis {
    Diagnosis::new(Code::WaitingOnPrompt, format!("`{server}` asks a question that nobody can answer here")).hint(
        "add the answer to the arguments (`args`), such as `-y`; or run its command once in a terminal and answer it",
    )
}

/// The port in a line such as `Uvicorn running on http://127.0.0.1:8000`.
fn announced_port(line: &str) -> Option<u16> {
    let line = line.to_lowercase();
    let (_, place) =
        ["listening", "running on", "running at", "started on"].iter().find_map(|verb| line.split_once(verb))?;
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|&port| port >= 80);
    place.split("port ").skip(1).chain(place.split(':').skip(1)).find_map(number)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn process(line: &str) -> Process {
        let mut words = line.split(' ').map(str::to_owned);
        Process {
            command: words.next().unwrap(),
            args: words.collect(),
            cwd: "/".into(),
            inherited: Default::default(),
            env: Vec::new(),
        }
    }

    fn cause(command: &str, said: &str) -> Option<Code> {
        let said: Vec<_> = said.lines().map(str::to_owned).collect();
        of_exit("s", &process(command), "exit status 1", &said).map(|cause| cause.code)
    }

    #[test]
    fn a_missing_variable_is_named_however_the_server_puts_it() {
        for said in [
            "Error: BRAVE_API_KEY environment variable is required",
            "\u{1b}[1;31mBRAVE_API_KEY\u{1b}[0m is not set",
            "KeyError: 'BRAVE_API_KEY'",
            "No API key provided. Set BRAVE_API_KEY.",
            "BRAVE_API_KEY not found in environment",
            "This server requires the BRAVE_API_KEY environment variable",
            "BRAVE_API_KEY is empty",
            "  - BRAVE_API_KEY is required (see the README)",
            "Please set BRAVE_API_KEY and try again",
            "ERROR Missing environment variable: BRAVE_API_KEY",
            "run.sh: line 3: BRAVE_API_KEY: unbound variable",
        ] {
            assert_eq!(missing_variable(&[said.to_owned()]), Some("BRAVE_API_KEY"), "{said}");
        }
    }

    #[test]
    fn a_key_that_pydantic_requires_is_missing() {
        let lacking = |field| cause("uvx a", &format!("1 validation error\n{field}\n  Field required [type=missing]"));
        assert_eq!([lacking("api_key"), lacking("DATABASE_URL")], [Some(Code::MissingKey); 2]);
        assert_eq!(lacking("title"), None);
    }

    #[test]
    fn an_unknown_failure_is_given_no_cause() {
        assert_eq!(cause("uvx a", "    connect(DEFAULT_HOST, required=True)\nConnectionRefusedError"), None);
        assert_eq!(cause("uvx a", "  File \"a.py\", line 3, in f\n    if API_KEY in missing:\nTypeError"), None);
        assert_eq!(cause("uvx a", "table USER_DATA not found"), None);
        assert_eq!(cause("node a.js", "TypeError: x is not a function"), None);
        assert_eq!(cause("node a.js", "Warning: LOG_LEVEL is not set\nSegmentation fault"), None);
        assert_eq!(cause("node a.js", "TypeError [ERR_MISSING_ARGS]: an argument is missing"), None);
    }

    #[test]
    fn only_a_plain_docker_run_needs_to_be_told_to_keep_stdin() {
        for fine in ["docker run -i x", "docker run --rm -it x", "docker compose run x", "docker exec x", "uv run x"] {
            assert_eq!(cause(fine, ""), None, "{fine}");
        }
        for deaf in ["docker run --rm --init x", "/usr/bin/podman run x", "docker run --interactive=false x"] {
            assert_eq!(cause(deaf, ""), Some(Code::DockerWithoutStdin), "{deaf}");
        }
    }

    #[test]
    fn a_port_is_read_from_an_announcement_and_not_from_a_time() {
        assert_eq!(announced_port("INFO: Uvicorn running on http://127.0.0.1:8000 (Press CTRL+C)"), Some(8000));
        assert_eq!(announced_port("12:30:45 Server listening on port 3001"), Some(3001));
        assert_eq!(announced_port("Server running on stdio at 12:30:45"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn any_output_can_be_read(said in prop::collection::vec("(listening|env: |missing |port |:|İ|\\PC){0,12}", 0..4)) {
            let seen = Silence { said: &said, unfinished: None, wrote_on_stdout: false, port: None };
            let process = process("node a.js");
            for cause in of_exit("s", &process, "exit status 127", &said).into_iter().chain(of_silence("s", &process, &seen)) {
                prop_assert!(cause.hint.is_some());
            }
        }
    }
}
