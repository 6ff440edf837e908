//! Reads the arguments of `npx`, `npm exec`, `pnpm dlx` and `bunx`.

use super::words::{Words, check_is_written_out, not_from_a_registry, program_in_install};
use super::{Ecosystem, Recipe, Runner, Unlockable, Versions, Wanted};

/// These options only say how the runner talks, or when it asks the registry.
const OPTIONS_WITHOUT_EFFECT: &[&str] = &[
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--prefer-offline",
    "--prefer-online",
    "--quiet",
    "--silent",
    "--yes",
    "-q",
    "-s",
    "-y",
];

pub(super) fn read(runner: Runner, mut words: Words) -> Result<Recipe, Unlockable> {
    let mut packages = Vec::new();
    let mut installer_options = Vec::new();
    let mut runs_on_bun = false;
    loop {
        // pnpm takes options on both sides of `dlx`.
        if runner == Runner::Pnpm {
            words.skip_one_of(&["dlx"]);
        }
        let Some(option) = words.next_option() else { break };
        match option.name {
            "--package" | "-p" => packages.push(words.value_of(&option)?),
            "--bun" if runner == Runner::Bunx => runs_on_bun = true,
            "--legacy-peer-deps" => installer_options.push(option.name.to_owned()),
            "--loglevel" => {
                words.value_of(&option)?;
            }
            name if name == "--registry" || name.starts_with("--@") && name.ends_with(":registry") => {
                installer_options.push(format!("{name}={}", words.value_of(&option)?));
            }
            name if OPTIONS_WITHOUT_EFFECT.contains(&name) => {}
            _ => return Err(option.unknown()),
        }
    }

    let subject = words.subject()?;
    let mut program = None;
    if packages.is_empty() {
        packages.push(subject);
    } else {
        program = Some(program_in_install(subject)?);
    }
    let package = packages.remove(0);
    let (name, versions) = read_package(package)?;
    for other in &packages {
        read_package(other)?;
    }
    let wanted = Wanted {
        ecosystem: Ecosystem::Npm,
        package: package.to_owned(),
        other_packages: packages.into_iter().map(str::to_owned).collect(),
        program,
        python: None,
    };
    Ok(Recipe { runner, wanted, name, versions, installer_options, runs_on_bun, first_argument: words.position })
}

/// Unlike `npx`, `npm exec` takes every option before `--` for its own, even one that follows the package.
pub(super) fn read_npm_exec(words: Words) -> Result<Recipe, Unlockable> {
    let start = words.position;
    let args = words.rest();
    let mut recipe = read(Runner::Npx, words)?;
    let (before_package_ends, after_package) = args.split_at(recipe.first_argument - start);
    if before_package_ends.iter().any(|word| word == "--") {
        return Ok(recipe);
    }
    if after_package.first().is_some_and(|word| word == "--") {
        recipe.first_argument += 1;
    } else if after_package.iter().any(|word| word.starts_with('-')) {
        return Err(Unlockable::because("`npm exec` takes the options after the package for its own"));
    }
    Ok(recipe)
}

/// Splits `@scope/name@1.2` into its name and its versions.
fn read_package(package: &str) -> Result<(String, Versions), Unlockable> {
    check_is_written_out(package)?;
    let (name, version) = match package.rsplit_once('@') {
        Some((name, version)) if !name.is_empty() => (name, version),
        _ => (package, ""),
    };
    let is_range_character = |c: char| c.is_ascii_alphanumeric() || " .+-^~<>=|*".contains(c);
    if !is_package_name(name) || version.starts_with('.') || !version.chars().all(is_range_character) {
        return Err(not_from_a_registry());
    }
    let exact = semver::Version::parse(version.trim_start_matches(['=', 'v']));
    let versions = match exact {
        Ok(exact) => Versions::Exactly(exact.to_string()),
        Err(_) if version.is_empty() => Versions::Any,
        Err(_) if is_tag(version) => Versions::Tag(version.to_owned()),
        Err(_) => Versions::Range(version.to_owned()),
    };
    Ok((name.to_owned(), versions))
}

/// `x` and `v1` are ranges.
fn is_tag(version: &str) -> bool {
    let is_numbered = version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    version.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_numbered && version != "x"
}

fn is_package_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name) && ![".tgz", ".tar", ".tar.gz"].iter().any(|ending| name.ends_with(ending)),
    }
}
