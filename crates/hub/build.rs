//! Builds the web UI, and lists its files for the hub to embed.
//!
//! With `PATCHBAY_PREBUILT_UI` set, or where there is no npm, `ui/dist` is taken as it is, even if it is absent.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let ui = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("../../ui");
    let dist = ui.join("dist");
    println!("cargo::rerun-if-env-changed=PATCHBAY_PREBUILT_UI");
    if env::var_os("PATCHBAY_PREBUILT_UI").is_some_and(|value| !value.is_empty()) {
        fs::create_dir_all(&dist)?;
        println!("cargo::rerun-if-changed={}", dist.display());
    } else {
        for source in ["src", "index.html", "package-lock.json", "vite.config.ts", "../icons/icon.svg"] {
            println!("cargo::rerun-if-changed={}", ui.join(source).display());
        }
        match build(&ui) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                println!("cargo::warning=npm was not found, so this build has no web UI");
            }
            built => built?,
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut table = String::new();
    embed(&dist, "", &out, &mut table)?;
    fs::write(out.join("assets.rs"), format!("&[{table}]"))
}

fn build(ui: &Path) -> io::Result<()> {
    let modified = |path: &str| fs::metadata(ui.join(path)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(ui, &["ci", "--include=dev"])?;
    }
    npm(ui, &["run", "build"])
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(arguments).current_dir(folder).stdout(io::stderr()).status()?;
    status.success().then_some(()).ok_or_else(|| io::Error::other(format!("`npm {}` failed", arguments.join(" "))))
}

/// The files are copied, since another build of the UI may replace them while this crate compiles.
fn embed(folder: &Path, route: &str, out: &Path, table: &mut String) -> io::Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let entry = entry?;
        let route = format!("{route}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            embed(&entry.path(), &route, out, table)?;
        } else {
            let copy = out.join(route.replace('/', "_"));
            fs::copy(entry.path(), &copy)?;
            let _ = write!(table, "({route:?}, include_bytes!({copy:?})),");
        }
    }
    Ok(())
}
