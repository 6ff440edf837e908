//! Turning the locations in a client's record into paths on one computer.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use patchbay_config::ClientKind;
use patchbay_config::client::{Location, Quirk, System};
use patchbay_diagnosis::{Code, Diagnosis};

use crate::paths::{below, contents_of, is_same_file};

/// The names of the settings folders of VS Code and of the editors that are built on it.
const EDITORS: &[&str] = &["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];

/// What decides where clients' files are.
#[derive(Clone)]
pub struct Machine {
    pub system: System,
    /// The user's home folder.
    pub home: PathBuf,
    pub env: HashMap<String, String>,
    /// The folder in which the user typed the command, which may be a project that has config files of its own.
    pub folder: Option<PathBuf>,
}

impl Machine {
    /// This computer, as this process sees it.
    pub fn current() -> Result<Self, Diagnosis> {
        let system = match std::env::consts::OS {
            "macos" => System::Macos,
            "windows" => System::Windows,
            _ => System::Linux,
        };
        let home = std::env::home_dir().ok_or_else(|| Diagnosis::new(Code::Usage, "this user has no home folder"))?;
        let env = Arc::unwrap_or_clone(patchbay_process::own_variables());
        Ok(Self { system, home, env, folder: None })
    }

    /// The file to link for `client`: the first of its files that exists, or else where it would look for one.
    pub fn file(&self, client: ClientKind) -> PathBuf {
        let files = self.files(client);
        // A client that reads all its files often has one with nothing but a `$schema`, beside the one that has its
        // servers.
        if client.has(Quirk::ReadsAllUserFiles)
            && let Some(with_servers) = files.iter().find(|file| mentions_mcp(file))
        {
            return with_servers.clone();
        }
        let in_use = files.iter().find(|file| file.exists() || is_in_installed_package(file));
        in_use.or(files.first()).cloned().unwrap_or_default()
    }

    /// Every place where `client` may keep a user's config, with the place that it prefers first.
    pub fn files(&self, client: ClientKind) -> Vec<PathBuf> {
        client.record().config.locations.iter().flat_map(|location| self.paths_of(location)).collect()
    }

    pub(crate) fn is_user_file(&self, client: ClientKind, file: &Path) -> bool {
        self.files(client).iter().any(|user_file| is_same_file(user_file, file))
    }

    pub(crate) fn paths_of(&self, location: &Location) -> Vec<PathBuf> {
        match *location {
            Location::Absolute(path) => vec![path.into()],
            Location::Home(path) => vec![below(&self.home, path)],
            Location::XdgConfig(path) => vec![below(&self.xdg_config(), path)],
            Location::AppData(path) => vec![below(&self.app_data(), path)],
            Location::Variable(name, path) => below_each(self.path_in_variable(name), path),
            Location::InEachEditor(path) => below_each(self.editor_folders(), path),
            Location::InEachSubfolder(folder, path) => {
                below_each(self.paths_of(folder).iter().flat_map(|folder| contents_of(folder)), path)
            }
            Location::InWindowsPackage { name_starts_with, path } => {
                below_each(self.app_data_of_packages(name_starts_with), path)
            }
            Location::On(system, location) if system == self.system => self.paths_of(location),
            Location::On(..) => Vec::new(),
            Location::FirstOf(locations) => {
                let mut alternatives = locations.iter().map(|location| self.paths_of(location));
                alternatives.find(|paths| !paths.is_empty()).unwrap_or_default()
            }
            Location::IfItExists(location) => {
                self.paths_of(location).into_iter().filter(|file| file.exists()).collect()
            }
            Location::IfItMentionsMcp(location) => {
                self.paths_of(location).into_iter().filter(|file| mentions_mcp(file)).collect()
            }
        }
    }

    pub(crate) fn xdg_data(&self) -> PathBuf {
        self.folder_named_by("XDG_DATA_HOME", ".local/share")
    }

    fn xdg_config(&self) -> PathBuf {
        self.folder_named_by("XDG_CONFIG_HOME", ".config")
    }

    fn app_data(&self) -> PathBuf {
        match self.system {
            System::Linux => self.xdg_config(),
            System::Macos => below(&self.home, "Library/Application Support"),
            System::Windows => self.folder_named_by("APPDATA", "AppData/Roaming"),
        }
    }

    fn editor_folders(&self) -> Vec<PathBuf> {
        let app_data = self.app_data();
        let mut folders: Vec<PathBuf> = EDITORS.iter().map(|editor| app_data.join(editor).join("User")).collect();
        folders.push(below(&self.home, ".vscode-server/data/User"));
        folders
    }

    /// Windows gives a packaged app a folder of its own in place of `%APPDATA%`.
    fn app_data_of_packages(&self, name_start: &str) -> Vec<PathBuf> {
        if self.system != System::Windows {
            return Vec::new();
        }
        let mut packages = contents_of(&self.folder_named_by("LOCALAPPDATA", "AppData/Local").join("Packages"));
        packages
            .retain(|package| package.file_name().is_some_and(|name| name.to_string_lossy().starts_with(name_start)));
        below_each(packages, "LocalCache/Roaming")
    }

    /// The folder that `variable` names, or else `default` below the home folder.
    fn folder_named_by(&self, variable: &str, default: &str) -> PathBuf {
        self.path_in_variable(variable).unwrap_or_else(|| below(&self.home, default))
    }

    fn path_in_variable(&self, name: &str) -> Option<PathBuf> {
        self.env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    }
}

fn below_each(folders: impl IntoIterator<Item = PathBuf>, path: &str) -> Vec<PathBuf> {
    folders.into_iter().map(|folder| below(&folder, path)).collect()
}

/// A packaged Windows app that has made its folder reads its config from there, even before that file exists.
fn is_in_installed_package(file: &Path) -> bool {
    file.components().any(|part| part.as_os_str() == "LocalCache") && file.parent().is_some_and(Path::is_dir)
}

fn mentions_mcp(file: &Path) -> bool {
    patchbay_storage::read_text(file).is_ok_and(|text| text.contains("\"mcp\"") || text.contains("\"mcp.servers\""))
}
