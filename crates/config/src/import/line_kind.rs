//! Telling from its words what a pasted command is for.

use super::words::{is_url, program_name, variable_assignment};

/// A line that begins with one of these words is a command, and not a sentence.
const COMMAND_BEGINNINGS: &[&str] = &[
    "npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "node", "deno", "uv", "uvx", "pipx", "python", "python3",
    "py", "docker", "podman", "java", "dotnet", "dnx", "go", "cargo", "ruby", "php", "cmd", "wsl", "sh", "bash", "env",
    "ssh",
];

/// Programs that are never a server.
const UTILITIES: &[&str] = &[
    "apt", "apt-get", "brew", "cat", "chmod", "choco", "cp", "curl", "echo", "git", "ln", "ls", "mkdir", "mv", "nvm",
    "pip", "pip3", "rm", "scoop", "source", ".", "tar", "touch", "unzip", "wget", "which", "winget",
];

/// Packages that install or try out another server, which is named in their arguments.
const INSTALLERS: &[&str] = &["add-mcp", "install-mcp", "@michaellatman/mcp-get", "@modelcontextprotocol/inspector"];

/// What a client's `mcp` command does besides adding a server, or being one.
const OTHER_MCP_COMMANDS: &[&str] =
    &["list", "ls", "get", "remove", "rm", "login", "logout", "auth", "enable", "disable"];

pub(super) enum LineKind<'a> {
    /// `claude mcp add`, and the like in other clients.
    Add {
        client: &'a str,
        words: &'a [&'a str],
    },
    AddJson(&'a [&'a str]),
    /// VS Code's `--add-mcp`, with its JSON.
    AddMcp(&'a str),
    Url(&'a str),
    /// The command that starts a server.
    Server {
        command: &'a str,
        args: &'a [&'a str],
    },
    /// Only `NAME=value` words, with or without `export`.
    Variables,
    ChangeFolder(&'a str),
    /// A command that prepares for a server or checks on one.
    SetUp,
    Unknown,
}

impl<'a> LineKind<'a> {
    pub fn of(words: &'a [&'a str]) -> Self {
        let words = &words[words.iter().take_while(|word| variable_assignment(word).is_some()).count()..];
        let launchers = words.iter().take_while(|word| ["sudo", "npx", "bunx", "-y"].contains(word)).count();
        match &words[launchers..] {
            [client, "mcp", "add", words @ ..] => return Self::Add { client, words },
            [_, "mcp", "add-json", words @ ..] => return Self::AddJson(words),
            [_, "--add-mcp", entry] => return Self::AddMcp(entry),
            _ => {}
        }
        match words {
            [] => Self::Variables,
            ["export" | "set", rest @ ..] if rest.iter().all(|word| variable_assignment(word).is_some()) => {
                Self::Variables
            }
            ["cd" | "pushd", folder] | ["cd", "/d", folder] => Self::ChangeFolder(folder),
            ["cd"] => Self::ChangeFolder("~"),
            ["popd"] => Self::ChangeFolder("-"),
            // Markdown writes a link as `<URL>`.
            [link] if is_url(link.trim_start_matches('<')) => Self::Url(link.trim_matches(['<', '>'])),
            ["sudo", rest @ ..] if is_set_up(rest) => Self::SetUp,
            _ if is_set_up(words) => Self::SetUp,
            [command, args @ ..] if is_path(command) || looks_like_a_command(command, args) => {
                Self::Server { command, args }
            }
            _ => Self::Unknown,
        }
    }

    /// Whether the line asks a client to add a server.
    pub fn adds_a_server(&self) -> bool {
        matches!(self, Self::Add { .. } | Self::AddJson(_) | Self::AddMcp(_))
    }
}

fn is_set_up(words: &[&str]) -> bool {
    let is_installer = |word: &&str| INSTALLERS.contains(&word.trim_end_matches("@latest"));
    let installs_itself = |pair: &[&str]| match pair {
        ["mcp" | "fastmcp", "dev" | "inspect"] => true,
        [program, "install" | "uninstall" | "setup" | "init"] => program.contains("mcp") && !program.starts_with('-'),
        _ => false,
    };
    match words {
        _ if words.windows(2).any(installs_itself) => true,
        ["npm" | "pnpm" | "yarn" | "bun", "install" | "i" | "add" | "ci" | "link" | "test" | "build", ..]
        | ["npm" | "pnpm" | "yarn" | "bun", "run", "build" | "test" | "lint" | "setup", ..]
        | ["pipx" | "cargo" | "go" | "gem" | "dotnet" | "poetry", "install" | "build" | "test" | "get", ..]
        | ["uv" | "dotnet", "tool" | "pip", "install", ..]
        | ["uv", "add" | "sync" | "venv" | "init", ..]
        | ["python" | "python3" | "py", "-m", "pip" | "venv", ..]
        | ["docker" | "podman", "pull" | "build" | "login", ..]
        | ["/mcp", ..] => true,
        [_, "mcp", action, ..] => OTHER_MCP_COMMANDS.contains(action),
        [.., "--help" | "--version"] => true,
        ["npx" | "bunx", rest @ ..] => {
            let is_smithery = rest.iter().any(|word| word.starts_with("@smithery/cli"));
            rest.iter().any(is_installer) || (is_smithery && rest.contains(&"install"))
        }
        [program, ..] => {
            UTILITIES.contains(program) || ["install", "setup", "activate"].contains(&program_name(program))
        }
        [] => false,
    }
}

fn is_path(word: &str) -> bool {
    let is_comment = word.starts_with("//") || word.starts_with("/*");
    let has_drive = matches!(word.get(1..3), Some(":\\" | ":/"));
    let has_name = word.contains(char::is_alphanumeric);
    let starts_with_variable = word.starts_with("${") && word.contains(['/', '\\']);
    (word.starts_with(['/', '.', '~']) && has_name && !is_comment) || has_drive || starts_with_variable
}

/// Whether the line is what a server or its runner printed, which is often copied along with the command.
fn is_output(first: &str, rest: &[&str]) -> bool {
    if COMMAND_BEGINNINGS.contains(&first) {
        return first == "npm" && matches!(rest, ["warn" | "WARN" | "notice" | "error" | "ERR!", ..]);
    }
    let before_options: Vec<&str> = rest.iter().copied().take_while(|word| !word.starts_with('-')).collect();
    let begins_a_sentence = first.starts_with(char::is_uppercase) && first.chars().all(char::is_alphabetic);
    let reports = |word: &&str| ["running", "listening", "started", "starting", "ready", "on"].contains(word);
    (begins_a_sentence && before_options.len() > 1) || before_options.iter().any(reports)
}

fn looks_like_a_command(command: &str, args: &[&str]) -> bool {
    let is_name = command.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let is_toml_key = args.first() == Some(&"=");
    // A sentence may mention `claude mcp add`.
    let mentions_adding = args.windows(2).any(|pair| pair == ["mcp", "add"]);
    if !is_name || is_toml_key || mentions_adding {
        return false;
    }
    if is_output(command, args) {
        return false;
    }
    // A word such as `bash` by itself is the label of a code block, which was copied along with it.
    if COMMAND_BEGINNINGS.contains(&command) {
        return !args.is_empty();
    }
    command.contains("mcp") || args.iter().any(|arg| arg.starts_with("--") || ["mcp", "serve", "stdio"].contains(arg))
}
