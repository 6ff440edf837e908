//! Runs uv with the settings that the server's runner would have, and knows how uv names and lays out packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;

use crate::recipe::{Recipe, Runner, Unlockable, Versions};
use crate::step::Step;
use crate::tools::{Tools, words};

const REQUEST_FILE: &str = "requirements.in";

pub(super) async fn uv(step: Step<'_>, args: Vec<String>) -> Result<String, Diagnosis> {
    step.tools.run(&step.tools.beside_runner("uv"), args, step.folder).await
}

/// Runs `uv pip`. Building a package from source runs its code, so that counts as an install script.
pub(super) async fn uv_pip(step: Step<'_>, args: Vec<String>) -> Result<String, Diagnosis> {
    let mut args = [words(&["pip"]), args, words(&["--only-binary=:all:"])].concat();
    args.extend(step.allowed_scripts.iter().map(|name| format!("--no-binary={name}")));
    args.extend_from_slice(&step.tools.recipe.installer_options);
    let mut tools = step.tools.clone();
    if tools.recipe.runner == Runner::Pipx {
        tools.process.env.extend(indexes_of_pip(step.tools).await?);
    }
    match uv(Step { tools: &tools, ..step }, args).await {
        Err(cause) => match text_after(&cause, "Wheels are required for `", '`') {
            Some(package) => Err(step.needs_scripts(BTreeSet::from([package]))),
            None => Err(cause),
        },
        done => done,
    }
}

/// Resolves `requirements`, and gives uv's output with the Python that they were resolved for. As uvx does, this moves
/// on to a newer Python if a package needs one.
pub(super) async fn compile(
    step: Step<'_>,
    requirements: &[String],
    python: Option<String>,
    options: Vec<String>,
) -> Result<(String, Option<String>), Diagnosis> {
    step.write(REQUEST_FILE, &requirements.join("\n"))?;
    let mut args = words(&["compile", REQUEST_FILE, "--no-header", "--no-annotate", "--system"]);
    args.push(format!("--refresh-package={}", step.tools.recipe.name));
    args.extend(options);
    let args_for = |python: &Option<String>| [args.clone(), Vec::from_iter(python_option(python.as_deref()))].concat();

    let mut python = python;
    let mut compiled = uv_pip(step, args_for(&python)).await;
    if step.tools.recipe.wanted.python.is_none()
        && let Err(cause) = &compiled
        && let Some(needed) = text_after(cause, "does not satisfy Python>=", ' ')
    {
        python = needed.split(',').next().map(str::to_owned);
        compiled = uv_pip(step, args_for(&python)).await;
    }
    let _ = std::fs::remove_file(step.folder.join(REQUEST_FILE));
    Ok((compiled?, python))
}

pub(super) fn python_option(python: Option<&str>) -> Option<String> {
    Some(format!("--python={}", python?))
}

/// uv breaks its messages into lines, so they are searched as one.
fn text_after(cause: &Diagnosis, start: &str, end: char) -> Option<String> {
    let words: Vec<&str> = cause.evidence.iter().flat_map(|line| line.split_whitespace()).collect();
    let text = words.join(" ");
    let (_, rest) = text.split_once(start)?;
    Some(rest.split(end).next()?.to_owned())
}

/// pipx installs with pip, whose settings uv does not read. This gives them as uv's variables.
async fn indexes_of_pip(tools: &Tools) -> Result<Vec<(String, String)>, Diagnosis> {
    let python = if cfg!(windows) { "python" } else { "python3" };
    let Ok(settings) = tools.run(python, words(&["-I", "-m", "pip", "config", "list"]), &tools.user_home()).await
    else {
        return Err(Unlockable::because("pip could not be asked which registry pipx uses").diagnosis(&tools.server));
    };
    let mut variables = Vec::new();
    // A later section overrides an earlier one.
    for section in ["global", "install", ":env:"] {
        for (setting, variable) in [("index-url", "UV_INDEX_URL"), ("extra-index-url", "UV_EXTRA_INDEX_URL")] {
            let start = format!("{section}.{setting}=");
            if let Some(value) = settings.lines().find_map(|line| line.strip_prefix(&start)) {
                variables.push((variable.to_owned(), value.trim_matches('\'').replace("\\n", " ").trim().to_owned()));
            }
        }
    }
    Ok(variables)
}

/// The server's package with its extras, at `version` or else as the entry asks for it.
pub(super) fn requirement(recipe: &Recipe, version: Option<&str>) -> String {
    let written = &recipe.wanted.package;
    let with_extras = written.find(']').map_or(recipe.name.as_str(), |end| &written[..=end]);
    match (version.or(recipe.pinned_version()), &recipe.versions) {
        (Some(version), _) => format!("{with_extras}=={version}"),
        (None, Versions::Range(range)) => format!("{with_extras}{range}"),
        (None, _) => with_extras.to_owned(),
    }
}

/// A package's name as the registry compares it.
pub(super) fn normalized(name: &str) -> String {
    let parts: Vec<&str> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_lowercase()
}

/// The folder of a virtual environment that holds `site-packages`, such as `lib/python3.11`.
pub(crate) fn library_of(environment: &Path) -> Option<PathBuf> {
    if cfg!(windows) {
        return Some("Lib".into());
    }
    let mut folders = std::fs::read_dir(environment.join("lib")).ok()?.flatten();
    let folder = folders.find(|folder| folder.path().join("site-packages").is_dir())?;
    Some(Path::new("lib").join(folder.file_name()))
}

/// The `.dist-info` folder of a package in a virtual environment.
pub(crate) fn metadata_folder(environment: &Path, package: &str) -> Option<PathBuf> {
    let packages = environment.join(library_of(environment)?).join("site-packages");
    for folder in std::fs::read_dir(packages).ok()?.flatten() {
        let name = folder.file_name().to_string_lossy().into_owned();
        if let Some((name, _version)) = name.strip_suffix(".dist-info").and_then(|stem| stem.split_once('-'))
            && normalized(name) == normalized(package)
        {
            return Some(folder.path());
        }
    }
    None
}
