//! Works out an entry's target: its address, or the package, image, script or program that its command runs.
//! `matching.rs` uses the target to tell an edited server from a new one.
//!
//! Two entries with different targets are different servers. A new version, another runner (`bunx` for `npx`), other
//! arguments and other variables make no difference.

use url::Url;

use crate::MCPServerConfigV2;

/// Programs that can run any server, and their subcommands, such as the `c` of `cmd /c`.
#[rustfmt::skip]
const WORDS_BEFORE_THE_TARGET: &[&str] = &[
    "bash", "bun", "bunx", "c", "cargo", "cmd", "deno", "dlx", "dnx", "docker", "dotnet", "env", "exec", "go",
    "java", "mcp-proxy", "mcp-remote", "node", "npm", "npx", "pipx", "pnpm", "podman", "py", "python", "python3", "run",
    "sh", "supergateway", "tool", "tsx", "uv", "uvx", "wsl", "yarn", "zsh",
];

/// The runners' options whose value does not say which server it is.
#[rustfmt::skip]
const OPTIONS_WITH_A_VALUE: &[&str] = &[
    "--add-host", "--cpus", "--entrypoint", "--env", "--env-file", "--import", "--index", "--index-url", "--label",
    "--loader", "--memory", "--mount", "--name", "--network", "--platform", "--publish", "--pull", "--python",
    "--registry", "--require", "--user", "--volume", "--with", "--workdir", "-e", "-l", "-p", "-r", "-v", "-w",
];

/// The entry's target, with whatever is plainly secret masked. It is `None` if the command has nothing but runners.
pub(super) fn of(config: &MCPServerConfigV2) -> Option<String> {
    let config = config.masked();
    let Some(stdio) = config.transport.stdio() else { return Some(address(&config.target())) };
    let mut words = vec![stdio.command.as_str()];
    for argument in &stdio.args {
        if words.last().is_some_and(|option| ["-c", "-lc", "/c"].contains(option)) {
            words.extend(argument.split_whitespace());
        } else {
            words.push(argument);
        }
    }
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if OPTIONS_WITH_A_VALUE.contains(&word) {
            words.next();
        } else if word.contains("://") {
            return Some(address(word));
        } else if !word.starts_with('-') && !is_assignment(word) && !is_runner(without_version(word)) {
            return Some(without_version(word).replace('\\', "/"));
        }
    }
    None
}

/// Whether two targets are equal, or one is the other with its folder written out, as `/srv/app.js` is for `app.js`.
pub(super) fn are_the_same(one: &str, other: &str) -> bool {
    let is_spelt_out = |long: &str, short: &str| {
        let is_absolute = long.starts_with(['/', '~', '$']) || long.get(1..2) == Some(":");
        is_absolute && long.ends_with(&format!("/{}", short.trim_start_matches("./")))
    };
    one == other || is_spelt_out(one, other) || is_spelt_out(other, one)
}

/// The host, port and path. The parts of a path that only choose a version or a transport are left out.
fn address(url: &str) -> String {
    let Ok(parsed) = Url::parse(url) else { return url.split('?').next().unwrap_or(url).to_owned() };
    let mut path = String::new();
    for part in parsed.path().split('/') {
        let is_version = part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        if !is_version && !["", "mcp", "sse", "ws"].contains(&part) {
            path += &format!("/{part}");
        }
    }
    let port = parsed.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("//{}{port}{path}", parsed.host_str().unwrap_or_default())
}

/// Takes `@1.2`, `==1.2` or `:latest` from the last part of a word.
fn without_version(word: &str) -> &str {
    let name_start = word.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let name = &word[name_start..];
    match name.find("==").or_else(|| name.find(['@', ':'])) {
        Some(version_start) if version_start > 0 => &word[..name_start + version_start],
        _ => word,
    }
}

/// As in `env DEBUG=1 server`.
fn is_assignment(word: &str) -> bool {
    word.contains('=') && !word.contains("==")
}

fn is_runner(word: &str) -> bool {
    let file_name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    let program = file_name.trim_end_matches(".exe").trim_end_matches(".cmd");
    let is_runner_package = word == "@smithery/cli";
    is_runner_package
        || !word.starts_with('@') && WORDS_BEFORE_THE_TARGET.contains(&program)
        || program.starts_with("python3.")
}
