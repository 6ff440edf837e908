//! Finds a server's program as the user's terminal would, or says why it cannot run.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use patchbay_config::Process;
use patchbay_diagnosis::{Code, Diagnosis};

use crate::login_shell;
use crate::search::{is_path, search};
use crate::variables::{Variables, canonical_name, join_paths, own_variables};

pub(super) struct FoundProgram {
    pub(super) program: PathBuf,
    pub(super) variables: Variables,
}

/// The file that would be run for `process`.
pub async fn find_program(server: &str, process: &Process) -> Result<PathBuf, Diagnosis> {
    Ok(find(server, process).await?.program)
}

/// The program that `command` names on this process's `PATH`, if the login shell's `PATH` gives another or none. That
/// happens in a virtual environment, for example.
pub async fn program_outside_login_path(command: &str) -> Option<PathBuf> {
    if is_path(command) {
        return None;
    }
    let own = search(command, own_variables().get("PATH"), Path::new("."))?;
    let login = login_shell::variables().await?;
    let Some(from_login) = search(command, login.get("PATH"), Path::new(".")) else { return Some(own) };
    // Only the folders are followed through links: a virtual environment's `python3` is a link to the system's.
    let folder = |program: &Path| program.parent()?.canonicalize().ok();
    if folder(&own) == folder(&from_login) { None } else { Some(own) }
}

pub(super) async fn find(server: &str, process: &Process) -> Result<FoundProgram, Diagnosis> {
    let Process { command, cwd, inherited, env, .. } = process;
    if !cwd.is_dir() {
        return Err(Diagnosis::new(Code::NoSuchFolder, format!("`{server}`: there is no folder {}", cwd.display()))
            .hint("create it, or correct the folder (`cwd`) in the server's settings"));
    }
    let mut variables: Variables =
        inherited.iter().map(|(name, value)| (canonical_name(name), value.clone())).collect();
    let base_path = variables.get("PATH").cloned();
    variables.extend(env.iter().map(|(name, value)| (canonical_name(name), value.clone())));
    if let Some(program) = search(command, variables.get("PATH"), cwd) {
        return Ok(FoundProgram { program, variables });
    }

    let is_path = is_path(command);
    let login = if is_path { None } else { login_shell::variables().await };
    let login_path = login.as_ref().and_then(|login| login.get("PATH"));
    let path = join_paths(&[variables.get("PATH"), base_path.as_ref(), login_path]);
    if let Some(program) = search(command, Some(&path), cwd) {
        // The program's interpreter, as `node` is for `npx`, is likely to be in the same place.
        variables.insert("PATH".to_owned(), path);
        return Ok(FoundProgram { program, variables });
    }
    let folders: Vec<PathBuf> = if is_path { vec![cwd.clone()] } else { std::env::split_paths(&path).collect() };
    if let Some(file) = folders.iter().map(|folder| folder.join(command)).find(|file| file.exists()) {
        return Err(not_executable(server, &file));
    }
    let searched = if is_path { cwd.join(command).display().to_string() } else { path };
    let not_found = Diagnosis::new(Code::CommandNotFound, format!("`{server}`: the command `{command}` was not found"))
        .evidence([format!("searched: {searched}")]);
    if !is_path && login.is_none() {
        return Err(not_found
            .evidence(["your login shell did not say in time what its PATH is"])
            .hint("try again, or give its full path as the command (`command`)"));
    }
    Err(not_found.hint(how_to_install(command)))
}

pub(super) fn how_to_install(command: &str) -> &'static str {
    match Path::new(command).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default() {
        "node" | "npx" | "npm" => "install Node.js from https://nodejs.org",
        "uv" | "uvx" => "install uv: https://docs.astral.sh/uv/getting-started/installation",
        "python" | "python3" => {
            "install Python from https://www.python.org, or try the other of `python` and `python3`"
        }
        "pnpm" | "pnpx" => "install pnpm: https://pnpm.io/installation",
        "bun" | "bunx" => "install Bun: https://bun.sh/docs/installation",
        "pipx" => "install pipx: https://pipx.pypa.io/stable/installation",
        "docker" => "install Docker: https://docs.docker.com/get-started/get-docker",
        _ => "install it, or give its full path as the command (`command`)",
    }
}

fn not_executable(server: &str, file: &Path) -> Diagnosis {
    const NAME_ITS_RUNNER: &str = "make the program that runs it, such as `node` or `python3`, the command (`command`), \
        and the file an argument (`args`)";
    let cannot_run = Diagnosis::new(Code::NotExecutable, format!("`{server}`: {} cannot be run", file.display()));
    if cfg!(windows) {
        return cannot_run.hint(format!("Windows starts only .exe, .cmd and .bat files, so {NAME_ITS_RUNNER}"));
    }
    cannot_run
        .hint(format!("make it executable with `chmod +x`; or {NAME_ITS_RUNNER}"))
        .window_hint(format!("make the file executable; or {NAME_ITS_RUNNER}"))
}

pub(super) fn explain_spawn(server: &str, found: &FoundProgram, args: &[String], error: &io::Error) -> Diagnosis {
    /// `ERROR_BAD_EXE_FORMAT` or `ENOEXEC`, for which `io::ErrorKind` has no variant.
    const EXEC_FORMAT_ERROR: i32 = if cfg!(windows) { 193 } else { 8 };
    let program = &found.program;
    match error.kind() {
        // The program itself was just found, so the missing file is its interpreter.
        io::ErrorKind::NotFound => {
            let message = format!("`{server}`: the program that runs {} is missing", program.display());
            Diagnosis::new(Code::InterpreterMissing, message)
                .evidence(shebang_line(program))
                .hint("install the program that the script's first line names, or correct that line")
        }
        io::ErrorKind::ArgumentListTooLong => too_large_to_start(server, &found.variables, args),
        io::ErrorKind::InvalidInput if cfg!(windows) && args.iter().any(|arg| arg.contains(['\r', '\n'])) => {
            let message = format!("`{server}`: {} cannot take an argument with a line break", program.display());
            Diagnosis::new(Code::Usage, message).hint("put that argument (`args`) on one line")
        }
        io::ErrorKind::PermissionDenied => not_executable(server, program),
        _ if error.raw_os_error() == Some(EXEC_FORMAT_ERROR) => not_executable(server, program),
        _ => Diagnosis::io(format_args!("start `{server}`"), error),
    }
}

fn shebang_line(script: &Path) -> Option<String> {
    let file = std::fs::File::open(script).ok()?;
    let mut first_line = String::new();
    io::BufReader::new(file.take(256)).read_line(&mut first_line).ok()?;
    if first_line.starts_with("#!") { Some(first_line.trim_end().to_owned()) } else { None }
}

/// The system does not say which value it refused, or whether it was their sum, so the largest are named.
fn too_large_to_start(server: &str, variables: &Variables, args: &[String]) -> Diagnosis {
    const MAX_VALUES_NAMED: usize = 3;
    let mut sizes = Vec::new();
    for (name, value) in variables {
        sizes.push((value.len(), format!("the variable `{name}`")));
    }
    for (index, argument) in args.iter().enumerate() {
        sizes.push((argument.len(), format!("argument {}", index + 1)));
    }
    sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let largest = sizes.iter().take(MAX_VALUES_NAMED).map(|(size, what)| format!("{what} has {size} bytes"));
    Diagnosis::new(Code::TooLarge, format!("`{server}`: its variables and arguments are too large for the system"))
        .evidence(largest)
        .hint("put a large value in a file and give the server its path; Linux takes 128 KiB for one value")
}
