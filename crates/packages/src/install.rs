//! The record of one finished install, and how a server is started from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use patchbay_config::Process;
use serde::{Deserialize, Serialize};

use crate::data::Place;
use crate::recipe::{Recipe, Wanted};
use crate::tools::{Tools, words};

/// One install of a server's package, in the folder of its `number`. Its paths start from that folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Install {
    pub number: u32,
    pub(crate) wanted: Wanted,
    pub package: String,
    pub version: String,
    /// Nothing in it was published after this time.
    pub as_of_ms: u64,
    /// Whether that time was chosen in order to go back.
    pub is_backdated: bool,
    #[serde(flatten)]
    pub(crate) built: Built,
}

/// What npm, uv or Docker has made of a lock file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Built {
    pub(crate) start: Start,
    /// The Node.js or Python without which the install does not work. Plain JavaScript needs no particular one.
    pub(crate) runtime: Option<Runtime>,
    /// The packages whose install scripts the user has allowed.
    pub(crate) allowed_scripts: BTreeSet<String>,
    /// The packages whose install scripts did not run.
    pub(crate) skipped_scripts: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Start {
    Program {
        /// Such as `node`, with its options. It is empty for a program that runs by itself.
        interpreter: Vec<String>,
        file: PathBuf,
        /// The folder of the install's other programs, which the runner would put on the `PATH`.
        programs: PathBuf,
        files: Place,
    },
    Image {
        /// `NAME@sha256:…`
        reference: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Runtime {
    pub(crate) path: PathBuf,
    /// What it prints for `--version`.
    pub(crate) version: String,
}

impl Runtime {
    /// Node.js keeps its interface for compiled modules within a major version, and Python within a minor one.
    pub(crate) fn series(version: &str) -> String {
        match version.strip_prefix("Python ") {
            Some(number) => Vec::from_iter(number.split('.').take(2)).join("."),
            None => version.split('.').next().unwrap_or_default().to_owned(),
        }
    }
}

impl Install {
    /// Whether the entry still asks for what was installed.
    pub fn serves(&self, recipe: &Recipe) -> bool {
        self.wanted == recipe.wanted
    }

    pub fn allowed_scripts(&self) -> &BTreeSet<String> {
        &self.built.allowed_scripts
    }

    pub fn skipped_scripts(&self) -> &BTreeSet<String> {
        &self.built.skipped_scripts
    }

    /// Where the installed files are. An image has none here.
    pub(crate) fn files(&self, folder: &Path) -> Option<Place> {
        match &self.built.start {
            Start::Program { files, .. } => Some(files.within(folder)),
            Start::Image { .. } => None,
        }
    }

    /// Whether the install still has its program, and the runtime that it was made for.
    pub(crate) async fn can_start(&self, folder: &Path, tools: &Tools) -> bool {
        let Start::Program { file, .. } = &self.built.start else { return true };
        if !folder.join(file).is_file() {
            return false;
        }
        let Some(runtime) = &self.built.runtime else { return true };
        let answer = tools.run(&folder.join(&runtime.path).to_string_lossy(), words(&["--version"]), folder).await;
        answer.is_ok_and(|version| Runtime::series(version.trim()) == Runtime::series(&runtime.version))
    }

    /// The server's process, with this install in place of the runner.
    pub(crate) fn process(&self, folder: &Path, tools: &Tools) -> Process {
        let mut process = tools.process.clone();
        let (interpreter, file, programs) = match &self.built.start {
            Start::Program { interpreter, file, programs, .. } => (interpreter, file, programs),
            Start::Image { reference } => {
                process.args[tools.recipe.first_argument - 1].clone_from(reference);
                return process;
            }
        };

        let mut words = interpreter.clone();
        if tools.recipe.runs_on_bun && !words.is_empty() {
            words = vec![tools.beside_runner("bun")];
        } else if let Some(runtime) = &self.built.runtime
            && words.first().is_some_and(|program| program == "node")
        {
            words[0] = runtime.path.to_string_lossy().into_owned();
        }
        words.push(folder.join(file).to_string_lossy().into_owned());
        words.extend_from_slice(tools.recipe.server_arguments(&tools.process.args));
        process.command = words.remove(0);
        process.args = words;
        process.env.push(("PATH".to_owned(), tools.search_path(Some(folder.join(programs)))));
        process
    }
}
