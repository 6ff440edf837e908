//! Keeps a server process's last lines of output, and turns its exit or its silence into a diagnosis.

use std::collections::VecDeque;
use std::process::ExitStatus;

use parking_lot::Mutex;
use patchbay_config::Process;
use patchbay_diagnosis::{Code, Diagnosis, excerpt};

use super::ports;
use super::symptoms::{self, Silence};

/// A stream of text from a server's process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The server's log.
    Stderr,
    /// Text on stdout that is not a message.
    Noise,
}

const LINES_KEPT: usize = 20;

/// How a server's process ended once its channel was closed.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    /// `None` if the status could not be read.
    pub status: Option<ExitStatus>,
    /// Whether the process needed nothing more than its stdin closed.
    pub by_itself: bool,
    /// Whether the process ended but left other processes running. They are gone now.
    pub left_children: bool,
}

/// The last lines that a process wrote besides protocol.
#[derive(Default)]
pub struct LastOutput(Mutex<KeptOutput>);

#[derive(Default)]
struct KeptOutput {
    lines: VecDeque<String>,
    /// For each [`Output`] stream, the line that has no ending yet. A prompt for input looks like that.
    unfinished: [String; 2],
    has_sent_message: bool,
    has_text_on_stdout: bool,
}

impl LastOutput {
    pub fn push(&self, line: String) {
        let lines = &mut self.0.lock().lines;
        if !line.is_empty() {
            lines.push_back(line);
        }
        if lines.len() > LINES_KEPT {
            lines.pop_front();
        }
    }

    /// Keeps a line of stdout that is not a JSON-RPC message.
    pub fn push_noise(&self, line: String) {
        self.0.lock().has_text_on_stdout = true;
        self.push(line);
    }

    /// Notes that the process has sent a message, so that it did start.
    pub fn note_first_message(&self) {
        self.0.lock().has_sent_message = true;
    }

    pub fn set_unfinished(&self, stream: Output, line: &[u8]) {
        self.0.lock().unfinished[stream as usize] = if line.is_empty() { String::new() } else { excerpt(line) };
    }

    pub fn lines(&self) -> Vec<String> {
        let written = self.0.lock();
        written.lines.iter().chain(&written.unfinished).filter(|line| !line.is_empty()).cloned().collect()
    }
}

/// Explains an exit that nobody asked for.
pub fn explain_exit(server: &str, process: &Process, status: Option<ExitStatus>, output: &LastOutput) -> Diagnosis {
    let how = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("exit status {code}"),
        Some((status, None)) => status.to_string().replace(':', ""),
        None => "status unknown".to_owned(),
    };
    let said = output.lines();
    let written = output.0.lock();
    // The output is searched for a cause only after a failed start. It does not explain the exit of a server that had
    // been working, or of one that a signal killed.
    let is_failed_start = !written.has_sent_message && status.is_some_and(|status| status.code().is_some());
    if is_failed_start {
        if let Some(cause) = symptoms::of_exit(server, process, &how, &said) {
            return cause.evidence(said);
        }
        if said.last().is_some_and(|line| symptoms::asks_for_input(line)) {
            return symptoms::prompt(server).evidence(said);
        }
    }
    Diagnosis::new(Code::Exited, format!("`{server}` exited ({how})"))
        .hint("read its log in Patchbay, or run its command in a terminal")
        .window_hint("its last lines of output usually say why")
        .evidence(said)
}

/// Explains why a living process has said nothing in the protocol, if the cause shows.
pub async fn explain_silence(server: &str, process: &Process, pid: u32, output: &LastOutput) -> Option<Diagnosis> {
    let port = tokio::task::spawn_blocking(move || ports::listened_on(pid)).await.ok().flatten();
    let said = output.lines();
    let written = output.0.lock();
    if written.has_sent_message {
        return None;
    }
    let unfinished = written.unfinished.iter().map(String::as_str).rfind(|line| !line.is_empty());
    let seen = Silence { said: &said, unfinished, wrote_on_stdout: written.has_text_on_stdout, port };
    symptoms::of_silence(server, process, &seen).map(|cause| cause.evidence(&said))
}
