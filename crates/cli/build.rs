//! On Linux, has the linker put the functions in `link-order.txt` side by side in a release build.
//!
//! The kernel maps a program in blocks of 64 KiB, so a hub whose few thousand functions lie scattered holds most of
//! the file in memory, and a call touches hundreds of pages. A line that matches nothing does no harm.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The starts of symbols, one a line, in groups with a blank line between: those of a call, then those of starting up.
/// Of each, the generic functions that have many copies come apart, so that they do not thin out the rest.
const ORDER: &str = include_str!("link-order.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    let script = out.join("link-order.ld");
    fs::write(&script, linker_script())?;
    let argument = format!("-T{}", script.display());
    if can_link_with(&argument, &out)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn linker_script() -> String {
    let sections = |symbol| format!(".text.{symbol}* .text.unlikely.{symbol}*\n");
    let groups = ORDER.split("\n\n").map(|group| format!("*({})\n", group.lines().map(sections).collect::<String>()));
    format!("SECTIONS {{ .text.hub : {{ {} }} }} INSERT BEFORE .text;\n", groups.collect::<String>())
}

/// Whether the linker in use takes such a script, as lld and GNU ld do, and mold and gold do not.
fn can_link_with(argument: &str, out: &Path) -> io::Result<bool> {
    let source = out.join("probe.rs");
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("--out-dir").arg(out).args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}
