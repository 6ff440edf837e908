//! Builds the web UI for a release build, which embeds it, so that `cargo install` is all that a user runs.
//!
//! Any other build runs no npm, and serves `ui/dist` from the disk. `scripts/build-ui` makes that.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("PROFILE").as_deref() != Ok("release") {
        return Ok(());
    }
    let ui = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("../../ui");
    for source in
        ["src", "index.html", "package-lock.json", "vite.config.ts", "../icons/icon.svg", "../docs/suite.schema.json"]
    {
        println!("cargo::rerun-if-changed={}", ui.join(source).display());
    }
    match npm(&ui, &["ci", "--include=dev"]).and_then(|()| npm(&ui, &["run", "build"])) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            println!("cargo::warning=npm was not found, so this build has no web UI");
            Ok(())
        }
        outcome => outcome,
    }
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(arguments).current_dir(folder).stdout(io::stderr()).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("`npm {}` failed", arguments.join(" "))));
    }
    Ok(())
}
