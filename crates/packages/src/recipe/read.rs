//! Tells which runner a command is, and has that runner's arguments read.

use patchbay_config::program_name;

use super::words::Words;
use super::{Recipe, Runner, Unlockable, docker, npm, python};

impl Recipe {
    /// `None` if the command is no runner of packages.
    pub fn read(command: &str, args: &[String]) -> Option<Result<Self, Unlockable>> {
        let mut words = Words::new(args);
        let mut program = program_name(command).to_lowercase();
        // Many READMEs have Windows users write `cmd /c npx`.
        if program == "cmd" && words.skip_one_of(&["/c", "/C"]) {
            program = program_name(words.next()?).to_lowercase();
        }
        let recipe = match program.as_str() {
            "npx" => npm::read(Runner::Npx, words),
            "npm" if words.skip_one_of(&["exec", "x"]) => npm::read_npm_exec(words),
            "pnpx" => npm::read(Runner::Pnpm, words),
            "pnpm" if args.iter().any(|arg| arg == "dlx") => npm::read(Runner::Pnpm, words),
            "bunx" => npm::read(Runner::Bunx, words),
            "bun" if words.skip_one_of(&["x"]) => npm::read(Runner::Bunx, words),
            "yarn" if words.skip_one_of(&["dlx"]) => Err(Unlockable::because("Yarn has registry settings of its own")),
            "uvx" => python::read(Runner::Uvx, words),
            "uv" if words.skip_one_of(&["tool"]) && words.skip_one_of(&["run"]) => python::read(Runner::Uvx, words),
            "pipx" if words.skip_one_of(&["run"]) => python::read(Runner::Pipx, words),
            "docker" | "podman" if words.skip_one_of(&["run"]) => docker::read(words),
            _ => return None,
        };
        Some(recipe)
    }
}
