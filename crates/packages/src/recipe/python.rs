//! Reads the arguments of `uvx`, `uv tool run` and `pipx run`.

use super::words::{Words, check_is_written_out, not_from_a_registry, program_in_install};
use super::{Ecosystem, Recipe, Runner, Unlockable, Versions, Wanted, is_plain_version};

/// These options only say how the runner talks, or when it asks the registry.
const OPTIONS_WITHOUT_EFFECT: &[&str] =
    &["--isolated", "--no-cache", "--no-progress", "--quiet", "--refresh", "--upgrade", "-U", "-n", "-q"];

/// uv takes these, each with a value, for an install as it does for a run.
const INSTALLER_OPTIONS: &[&str] = &[
    "--allow-insecure-host",
    "--default-index",
    "--extra-index-url",
    "--index",
    "--index-strategy",
    "--index-url",
    "--keyring-provider",
    "--prerelease",
];

pub(super) fn read(runner: Runner, mut words: Words) -> Result<Recipe, Unlockable> {
    let mut from = None;
    let mut other_packages = Vec::new();
    let mut python = None;
    let mut installer_options = Vec::new();
    while let Some(option) = words.next_option() {
        match option.name {
            "--from" | "--spec" => from = Some(words.value_of(&option)?),
            "--with" | "-w" => other_packages.extend(split_requirements(words.value_of(&option)?)),
            "--python" | "-p" => python = Some(words.value_of(&option)?),
            "--refresh-package" | "--upgrade-package" => {
                words.value_of(&option)?;
            }
            "--native-tls" | "--system-certs" => installer_options.push(option.name.to_owned()),
            "-i" => installer_options.push(format!("--index-url={}", words.value_of(&option)?)),
            name if INSTALLER_OPTIONS.contains(&name) => {
                installer_options.push(format!("{name}={}", words.value_of(&option)?));
            }
            name if OPTIONS_WITHOUT_EFFECT.contains(&name) => {}
            _ => return Err(option.unknown()),
        }
    }

    let subject = words.subject()?;
    let package = from.unwrap_or(subject);
    let (name, versions) = read_requirement(package)?;
    if name == "python" {
        return Err(Unlockable::because("it runs Python itself, and not a package"));
    }
    for other in &other_packages {
        read_requirement(other)?;
    }
    if let Some(python) = python {
        check_is_written_out(python)?;
    }
    let wanted = Wanted {
        ecosystem: Ecosystem::Python,
        package: package.to_owned(),
        other_packages,
        program: if from.is_some() { Some(program_in_install(subject)?) } else { None },
        python: python.map(str::to_owned),
    };
    Ok(Recipe { runner, wanted, name, versions, installer_options, runs_on_bun: false, first_argument: words.position })
}

/// A comma parts two packages, except inside `[extras]` and in a range such as `>=1,<2`.
fn split_requirements(list: &str) -> Vec<String> {
    let mut requirements: Vec<String> = Vec::new();
    for part in list.split(',') {
        let continues_range = part.trim_start().starts_with(['<', '>', '=', '!', '~']);
        match requirements.last_mut() {
            Some(last) if continues_range || last.contains('[') && !last.contains(']') => *last += &format!(",{part}"),
            _ => requirements.push(part.trim().to_owned()),
        }
    }
    requirements
}

/// Splits `name[extra]==1.2` or `name@1.2` into its name and its versions.
fn read_requirement(requirement: &str) -> Result<(String, Versions), Unlockable> {
    check_is_written_out(requirement)?;
    let is_name_character = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let name_end = requirement.find(|c| !is_name_character(c)).unwrap_or(requirement.len());
    let name = &requirement[..name_end];
    let is_file = [".py", ".whl", ".zip", ".tar.gz"].iter().any(|ending| name.ends_with(ending));
    let has_only_plain_characters = requirement.chars().all(|c| is_name_character(c) || " []@<>=!~,*+".contains(c));
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || is_file || !has_only_plain_characters {
        return Err(not_from_a_registry());
    }

    let after_name = &requirement[name_end..];
    let constraint = after_name.rsplit(']').next().unwrap_or_default().trim();
    let exact = constraint.strip_prefix('@').or_else(|| constraint.strip_prefix("==")).map(str::trim);
    let versions = match exact {
        Some("latest") => Versions::Tag("latest".to_owned()),
        Some(version) if is_plain_version(version) => Versions::Exactly(version.to_owned()),
        _ if constraint.is_empty() => Versions::Any,
        _ if constraint.starts_with(['<', '>', '=', '!', '~']) => Versions::Range(constraint.to_owned()),
        _ => return Err(not_from_a_registry()),
    };
    Ok((name.to_owned(), versions))
}
