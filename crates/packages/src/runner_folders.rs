//! Finds where a runner has installed a package by itself, since the server's data may be there.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use sha2::{Digest, Sha512};

use crate::data::{Data, Place};
use crate::recipe::{Ecosystem, Runner};
use crate::tools::{Tools, words};
use crate::{npm, python};

/// What npm, pnpm and Bun change at the end of an install, after any install script has run.
const CHANGED_AT_THE_END: &[&str] = &[npm::MANIFEST, npm::LOCK_FILE, "node_modules", "node_modules/.modules.yaml"];

/// The lock file of what npx runs today, if npm's cache is in the usual place or a variable names it.
pub(crate) fn npx_lock_file(tools: &Tools) -> Option<PathBuf> {
    if tools.recipe.runner != Runner::Npx {
        return None;
    }
    let cache = match (tools.variable("npm_config_cache"), tools.variable("LOCALAPPDATA")) {
        (Some(cache), _) => PathBuf::from(cache),
        (None, Some(local)) if cfg!(windows) => Path::new(local).join("npm-cache"),
        (None, _) => tools.user_home().join(".npm"),
    };
    Some(npx_folder(tools, &cache).join(npm::LOCK_FILE)).filter(|file| file.is_file())
}

/// npx names its folder by a hash of the packages as they are written.
fn npx_folder(tools: &Tools, cache: &Path) -> PathBuf {
    let wanted = &tools.recipe.wanted;
    let mut packages = wanted.other_packages.clone();
    packages.push(wanted.package.clone());
    packages.sort();
    cache.join("_npx").join(hex::encode(&Sha512::digest(packages.join("\n"))[..8]))
}

/// The runner's install of the server's package, with the data in it. Of several, it is the one last written to.
pub(crate) async fn runner_install(tools: &Tools) -> Result<Option<Data>, Diagnosis> {
    let folders = possible_folders(tools).await?;
    let recipe = tools.recipe.clone();
    blocking(move || {
        let mut installs = Vec::new();
        for folder in folders {
            let found = match recipe.wanted.ecosystem {
                Ecosystem::Python => python_install(&folder, &recipe.name),
                Ecosystem::Npm | Ecosystem::Docker => npm_install(&folder, &recipe.name),
            };
            if let Some((finished, place)) = found {
                installs.push((finished, Data::written_after(finished, place)?));
            }
        }
        Ok(installs.into_iter().max_by_key(|(finished, data)| (data.last_written(), *finished)).map(|(_, data)| data))
    })
    .await
}

async fn possible_folders(tools: &Tools) -> Result<Vec<PathBuf>, Diagnosis> {
    let ask = async |program: &str, args: &[&str]| -> Result<PathBuf, Diagnosis> {
        let answer = tools.run(&tools.beside_runner(program), words(args), &tools.process.cwd).await?;
        Ok(answer.trim().into())
    };
    Ok(match tools.recipe.runner {
        Runner::Npx => {
            let cache = npm::ask_npm(tools, words(&["config", "get", "cache"])).await?;
            vec![npx_folder(tools, Path::new(cache.trim()))]
        }
        Runner::Pnpm => {
            let mut installs = Vec::new();
            for cache in pnpm_caches(tools) {
                installs.extend(paths_in(&cache.join("dlx")).iter().flat_map(|folder| paths_in(folder)));
            }
            installs
        }
        Runner::Bunx => {
            // Under these is a folder for each package, or for each scope with the packages in it.
            let mut folders = folders_of_bunx(tools);
            let mut level = folders.clone();
            for _ in 0..2 {
                level = level.iter().flat_map(|folder| paths_in(folder)).collect();
                folders.extend_from_slice(&level);
            }
            folders
        }
        Runner::Uvx => paths_in(&ask("uv", &["cache", "dir"]).await?.join("archive-v0")),
        Runner::Pipx => paths_in(&ask("pipx", &["environment", "--value", "PIPX_VENV_CACHEDIR"]).await?),
        Runner::Docker => Vec::new(),
    })
}

fn pnpm_caches(tools: &Tools) -> Vec<PathBuf> {
    let home = tools.user_home();
    let mut caches = vec![home.join(".cache/pnpm"), home.join("Library/Caches/pnpm")];
    caches.extend(tools.variable("XDG_CACHE_HOME").map(|folder| Path::new(folder).join("pnpm")));
    caches.extend(tools.variable("LOCALAPPDATA").map(|folder| Path::new(folder).join("pnpm-cache")));
    caches
}

/// bunx installs in Bun's cache, and older versions of it in the folder for temporary files.
fn folders_of_bunx(tools: &Tools) -> Vec<PathBuf> {
    let home = tools.user_home();
    let mut parents = vec![home.join(".bun/install/cache")];
    parents.extend(tools.variable("BUN_INSTALL_CACHE_DIR").map(PathBuf::from));
    parents.extend(tools.variable("BUN_INSTALL").map(|folder| Path::new(folder).join("install/cache")));
    parents.extend(tools.variable("XDG_CACHE_HOME").map(|folder| Path::new(folder).join(".bun/install/cache")));
    parents.push(tools.variable("TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from));
    let paths = parents.iter().flat_map(|parent| paths_in(parent));
    paths.filter(|path| is_folder_of_bunx(path) && has_same_owner(path, &home)).collect()
}

fn is_folder_of_bunx(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().trim_start_matches('.').starts_with("bunx-"))
}

/// Other users can put their folders among the temporary files.
#[cfg(unix)]
fn has_same_owner(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((one.symlink_metadata(), other.metadata()), (Ok(one), Ok(other)) if one.uid() == other.uid())
}

/// On Windows each user has a folder of their own for temporary files.
#[cfg(not(unix))]
fn has_same_owner(_one: &Path, _other: &Path) -> bool {
    true
}

fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().map(|entry| entry.path()).collect()
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.symlink_metadata().ok()?.modified().ok()
}

/// When the install in `folder` was finished and where its files are, if it has the package.
fn npm_install(folder: &Path, package: &str) -> Option<(SystemTime, Place)> {
    // pnpm links the package to a folder in another `node_modules`.
    let real_package = folder.join("node_modules").join(package).canonicalize().ok()?;
    let root = real_package.ancestors().nth(package.split('/').count())?.to_owned();
    // The programs are linked once all packages are unpacked.
    let unpacked = paths_in(&folder.join("node_modules/.bin")).iter().filter_map(|link| modified(link)).max()?;
    // npx writes its lock file again at later starts, after the server may have written data. So the earliest counts.
    let ends = CHANGED_AT_THE_END.iter().filter_map(|path| modified(&folder.join(path)));
    let finished = ends.filter(|time| *time >= unpacked).min().unwrap_or(unpacked);
    Some((finished, Place { root, library: PathBuf::new() }))
}

fn python_install(folder: &Path, package: &str) -> Option<(SystemTime, Place)> {
    let metadata = python::metadata_folder(folder, package)?;
    // An installer writes each package's `RECORD` last. pipx then adds a file of its own.
    let mut last_files: Vec<PathBuf> = paths_in(metadata.parent()?).iter().map(|other| other.join("RECORD")).collect();
    last_files.push(folder.join("pipx_metadata.json"));
    let finished = last_files.iter().filter_map(|file| modified(file)).max()?;
    Some((finished, Place { root: folder.to_owned(), library: python::library_of(folder)? }))
}
