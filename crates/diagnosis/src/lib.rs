//! `Diagnosis`, the error type of every crate. The same value is shown in the terminal, in the window and to a model.

mod code;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

pub use self::code::Code;

/// A failure as a person needs it: what happened, the evidence, and what to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Diagnosis {
    /// The kind of failure. Scripts may match on it.
    pub code: Code,
    /// What happened, in one sentence.
    pub message: String,
    /// What was seen: the last lines of stderr, a response body, the folders searched.
    pub evidence: Vec<String>,
    /// What to do about it.
    pub hint: Option<String>,
    /// What the window says in place of a `hint` that is for a terminal or a model. Empty if it says nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub window_hint: Option<Box<str>>,
    /// A change to the server's entry that should mend it.
    pub fix: Option<Box<Fix>>,
    /// How long the server asked to be left alone.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

/// A change to a server's entry, offered with a [`Diagnosis`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Fix {
    /// The words for its button.
    pub label: String,
    /// The keys to set. `null` removes one.
    #[ts(type = "Record<string, unknown>")]
    pub set: Map<String, Value>,
}

impl Diagnosis {
    /// A diagnosis with no evidence and no hint yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message, evidence: Vec::new(), hint: None, window_hint: None, fix: None, retry_after: None }
    }

    /// A failed file operation. `action` completes "could not …".
    pub fn io(action: impl fmt::Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{
            IsADirectory, NotADirectory, NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let system_message = error.to_string();
        let cause = match error.kind() {
            IsADirectory => "it is a folder, not a file",
            NotADirectory => "a part of its path is a file, not a folder",
            _ => system_message.split(" (os error ").next().unwrap_or_default(),
        };
        let diagnosis = Self::new(Code::Io, format!("could not {action}: {cause}"));
        match error.kind() {
            _ if may_be_in_use(error) => {
                diagnosis.hint("close any program that has the file open, and check the permissions of the file")
            }
            StorageFull | QuotaExceeded => diagnosis.hint("free some disk space and try again"),
            PermissionDenied | ReadOnlyFilesystem => diagnosis.hint("check the permissions of the file and its folder"),
            IsADirectory | NotADirectory | NotFound => diagnosis.hint("check the path"),
            _ => diagnosis,
        }
    }

    /// Replaces any earlier hint, in the window too.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self.window_hint = None;
        self
    }

    /// Gives the window other words than the hint that was just set.
    #[must_use]
    pub fn window_hint(mut self, hint: impl Into<String>) -> Self {
        self.window_hint = Some(hint.into().into_boxed_str());
        self
    }

    /// Sets a hint that the window leaves out, because it names a command or speaks to a model.
    #[must_use]
    pub fn terminal_hint(self, hint: impl Into<String>) -> Self {
        self.hint(hint).window_hint("")
    }

    /// Adds lines of evidence.
    #[must_use]
    pub fn evidence(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.evidence.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Offers a change to the server's entry.
    #[must_use]
    pub fn fix<'a>(mut self, label: impl Into<String>, set: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let set = set.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        self.fix = Some(Box::new(Fix { label: label.into(), set }));
        self
    }

    /// Passes every piece of prose through `change`, to mask secrets in it.
    #[must_use]
    pub fn map_text(mut self, change: impl Fn(&str) -> String) -> Self {
        self.message = change(&self.message);
        for line in &mut self.evidence {
            *line = change(line);
        }
        self.hint = self.hint.as_deref().map(&change);
        self.window_hint = self.window_hint.map(|hint| change(&hint).into_boxed_str());
        self
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in &self.evidence {
            write!(f, "\n  | {line}")?;
        }
        if let Some(hint) = &self.hint {
            write!(f, "\n  hint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnosis {}

/// The start of some bytes, as text fit for a log.
pub fn excerpt(bytes: &[u8]) -> String {
    const MAX_BYTES: usize = 2000;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES)]);
    let ellipsis = if bytes.len() > MAX_BYTES { "…" } else { "" };
    format!("{}{ellipsis}", text.trim_end())
}

/// Whether Windows may have refused a file because another program has it open. Replacing an open file gives the same
/// error as lacking the right to do so.
pub fn may_be_in_use(error: &std::io::Error) -> bool {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    const ERROR_LOCK_VIOLATION: i32 = 33;
    cfg!(windows)
        && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION))
}
