//! Runs npm, uv and Docker for one server, with that server's own variables, so that the user's registry settings hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::{Process, program_name};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::{Child, Pipes};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::OnceCell;

use crate::recipe::Recipe;

const TIMEOUT: Duration = Duration::from_secs(20 * 60);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_EVIDENCE_LINES: usize = 15;

/// Is told each step of an install as it begins, in words for the user.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// All that is needed to install one server's package.
#[derive(Clone)]
pub struct Tools {
    pub(crate) server: String,
    pub(crate) recipe: Recipe,
    /// The server as its entry would start it.
    pub(crate) process: Process,
    pub(crate) progress: Progress,
    /// npm is asked for this once.
    pub(crate) npm_project: OnceCell<PathBuf>,
}

impl Tools {
    pub fn new(server: &str, recipe: Recipe, process: Process) -> Self {
        Self { server: server.to_owned(), recipe, process, progress: Arc::new(|_| {}), npm_project: OnceCell::new() }
    }

    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    pub(crate) fn begin(&self, step: &str) {
        (self.progress)(step);
    }

    /// The value that the server would get for a variable. Case is ignored, as it is by npm and by Windows.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let own = self.process.env.iter().map(|(name, value)| (name, value));
        let (_, value) = own.chain(&self.process.inherited).find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub(crate) fn user_home(&self) -> PathBuf {
        let named = self.variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
        named.map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default()
    }

    /// The folder of the entry's command, if that is written as a path. Its `npm` or `uv` is then not on the `PATH`.
    pub(crate) fn folder_of_runner(&self) -> Option<PathBuf> {
        let folder = Path::new(&self.process.command).parent().filter(|folder| !folder.as_os_str().is_empty())?;
        Some(self.process.cwd.join(folder))
    }

    /// The server's `PATH`, with one folder before it and the runner's own after it.
    pub(crate) fn search_path(&self, first: Option<PathBuf>) -> String {
        let mut folders = Vec::from_iter(first);
        folders.extend(self.variable("PATH").into_iter().flat_map(std::env::split_paths));
        folders.extend(self.folder_of_runner());
        match std::env::join_paths(folders) {
            Ok(path) => path.to_string_lossy().into_owned(),
            // A folder with the separator in its name cannot be on a `PATH`.
            Err(_) => self.variable("PATH").unwrap_or_default().to_owned(),
        }
    }

    /// A program that came with the runner, as `npm` does with `npx`.
    pub(crate) fn beside_runner(&self, program: &str) -> String {
        let Some(folder) = self.folder_of_runner() else { return program.to_owned() };
        for ending in [".cmd", ".exe", ""] {
            let file = folder.join(format!("{program}{ending}"));
            if file.is_file() {
                return file.to_string_lossy().into_owned();
            }
        }
        program.to_owned()
    }

    /// Runs a program to its end, and gives its stdout. Dropping the future kills it, with all that it has started.
    pub(crate) async fn run(&self, program: &str, args: Vec<String>, folder: &Path) -> Result<String, Diagnosis> {
        let mut process = Process { command: program.to_owned(), args, cwd: folder.to_owned(), ..self.process.clone() };
        process.env.push(("PATH".to_owned(), self.search_path(None)));
        process.env.push(("NO_COLOR".to_owned(), "1".to_owned()));
        let (mut child, Pipes { stdin, stdout, stderr }) = Child::spawn(&self.server, &process).await?;
        drop(stdin);
        let exiting = async move {
            let status = child.wait().await;
            // A process that an install script has left behind would hold the pipes open.
            drop(child);
            status
        };
        let running = async { tokio::join!(exiting, read_output(stdout), read_output(stderr)) };

        let name = program_name(program);
        let Ok((status, stdout, stderr)) = tokio::time::timeout(TIMEOUT, running).await else {
            let message = format!("`{}`: {name} did not finish within {} minutes", self.server, TIMEOUT.as_secs() / 60);
            return Err(Diagnosis::new(Code::Timeout, message).hint("check the connection to the registry"));
        };
        // When the disk fills up while it unpacks, npm only warns, and leaves files cut short.
        let has_cut_files = stderr.contains("TAR_ENTRY_ERROR ENOSPC") || stderr.contains("TAR_ENTRY_ERROR EDQUOT");
        if status.is_some_and(|status| status.success()) && !has_cut_files {
            return Ok(stdout);
        }
        Err(self.explain_failure(name, &stderr))
    }

    pub(crate) fn failure(&self, what: &str) -> Diagnosis {
        Diagnosis::new(Code::InstallFailed, format!("`{}`: {what}", self.server))
    }

    fn explain_failure(&self, program: &str, stderr: &str) -> Diagnosis {
        let is_noise = |line: &&str| line.trim().is_empty() || line.contains("A complete log of this run");
        let lines: Vec<&str> = stderr.lines().filter(|line| !is_noise(line)).collect();
        let last_lines = lines[lines.len().saturating_sub(MAX_EVIDENCE_LINES)..].iter().copied();
        let said = stderr.to_lowercase();
        for (phrases, what, hint) in KNOWN_FAILURES {
            if phrases.iter().any(|phrase| said.contains(phrase)) {
                return self.failure(&format!("{program} failed, as {what}")).evidence(last_lines).hint(*hint);
            }
        }
        self.failure(&format!("{program} failed")).evidence(last_lines)
    }
}

/// Phrases in the output of npm, uv and Docker, each with the cause that they show and its remedy.
const KNOWN_FAILURES: &[(&[&str], &str, &str)] = &[
    (&["enospc", "edquot", "no space left"], "the disk is full", "free some disk space and try again"),
    (
        &["eintegrity", "hash mismatch"],
        "a download does not match its hash",
        "do not use that download: the registry or a cache on the way has changed it",
    ),
    (
        &["code e401", "code e403", "401 unauthorized", "403 forbidden"],
        "the registry did not let it in",
        "sign in to the registry, as you would to install the package yourself",
    ),
    (
        &["econnrefused", "econnreset", "enotfound", "eai_again", "etimedout", "error sending request"],
        "the registry does not answer",
        "check the connection and try again",
    ),
    (
        &["code e404", "code etarget", "code enoversions", "not found in the package registry", "is no version of"],
        "the registry has no such package or version",
        "check the name, the version and the date",
    ),
    (&["docker daemon", "docker api"], "Docker does not answer", "start Docker and try again"),
];

async fn read_output(mut pipe: impl AsyncRead + Unpin) -> String {
    let mut bytes = Vec::new();
    // A pipe that breaks has ended. The rest of a long output is read too, or the program would wait for ever.
    let _ = (&mut pipe).take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await;
    let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(crate) fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
