//! How a process ended, and its last words.

use std::collections::VecDeque;
use std::process::ExitStatus;

use parking_lot::Mutex;
use patchbay_config::{Code, Diagnosis, Process};

use crate::observer::Output;
use crate::router::excerpt;

const LINES_KEPT: usize = 20;

/// How a server's process ended once its link was closed.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    /// Its status, if that could be had.
    pub status: Option<ExitStatus>,
    /// Whether it needed nothing more than its stdin closed.
    pub by_itself: bool,
    /// Whether it ended but left other processes running. They are gone now.
    pub left_children: bool,
}

/// The last lines that a process wrote besides protocol.
#[derive(Default)]
pub(crate) struct LastOutput(Mutex<Written>);

#[derive(Default)]
struct Written {
    lines: VecDeque<String>,
    /// A line with no ending yet, on each stream. That is what a prompt looks like.
    unfinished: [String; 2],
}

impl LastOutput {
    pub(crate) fn push(&self, line: String) {
        let lines = &mut self.0.lock().lines;
        lines.extend(Some(line).filter(|line| !line.is_empty()));
        if lines.len() > LINES_KEPT {
            lines.pop_front();
        }
    }

    pub(crate) fn set_unfinished(&self, stream: Output, line: &[u8]) {
        self.0.lock().unfinished[stream as usize] = if line.is_empty() { String::new() } else { excerpt(line) };
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let written = self.0.lock();
        written.lines.iter().chain(&written.unfinished).filter(|line| !line.is_empty()).cloned().collect()
    }
}

/// Explains an exit that nobody asked for.
pub(crate) fn explain_exit(
    server: &str,
    _process: &Process,
    status: Option<ExitStatus>,
    said: Vec<String>,
) -> Diagnosis {
    let how = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("exit status {code}"),
        Some((status, None)) => status.to_string().replace(':', ""),
        None => "status unknown".to_owned(),
    };
    Diagnosis::new(Code::Exited, format!("`{server}` exited ({how})"))
        .evidence(said)
        .hint("read its log in Patchbay, or run its command in a terminal")
}
