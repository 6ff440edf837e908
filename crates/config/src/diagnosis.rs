//! The one shape that every failure takes, from a config file to a tool call.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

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
        Self { code, message: message.into(), evidence: Vec::new(), hint: None, fix: None, retry_after: None }
    }

    /// A failed file operation. `action` completes "could not …".
    pub fn io(action: impl fmt::Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let diagnosis = Self::new(Code::Io, format!("could not {action}: {error}"));
        match error.kind() {
            StorageFull | QuotaExceeded => diagnosis.hint("free some disk space and try again"),
            PermissionDenied | ReadOnlyFilesystem => diagnosis.hint("check the permissions of the file and its folder"),
            _ => diagnosis,
        }
    }

    /// Says what to do.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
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
        for text in [&mut self.message].into_iter().chain(&mut self.evidence).chain(&mut self.hint) {
            *text = change(text);
        }
        self
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in &self.evidence {
            write!(f, "\n  | {line}")?;
        }
        self.hint.as_ref().map_or(Ok(()), |hint| write!(f, "\n  hint: {hint}"))
    }
}

impl std::error::Error for Diagnosis {}

/// The kinds of failure. Their names, in snake case, are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    // Input and files.
    /// A request or an argument makes no sense as given.
    Usage,
    /// A file or pasted text does not parse.
    Unreadable,
    /// One server's entry is wrong.
    InvalidEntry,
    /// A file was written by a later release.
    NewerFormat,
    /// A file changed between reading and writing it.
    ChangedMeanwhile,
    /// Something is past one of Patchbay's limits.
    TooLarge,
    /// The system refused a file operation.
    Io,
    /// Another server already has that name.
    NameTaken,
    /// No such server, client, profile or call.
    NotFound,

    // Resolving a definition.
    /// A variable in the entry has no value.
    UnsetVariable,
    /// The entry needs a value from the user.
    NeedsInput,
    /// The secret store is locked or cannot be reached.
    SecretStoreUnavailable,
    /// The entry's token is past its `expires_at`.
    TokenExpired,
    /// A project server was called by a client whose folder is not known.
    NoProjectFolder,

    // Launching.
    /// The command is in none of the folders searched.
    CommandNotFound,
    /// The command lacks permission to run.
    NotExecutable,
    /// The command is a script whose interpreter is absent.
    InterpreterMissing,
    /// The entry's `cwd` does not exist.
    NoSuchFolder,
    /// The server's process ended.
    Exited,
    /// The server ended because a key or variable that it needs is not set.
    MissingKey,
    /// The package runner does not know the package.
    PackageNotFound,
    /// The server could not load one of its dependencies.
    ImportError,
    /// The Docker daemon does not answer.
    DockerNotRunning,
    /// `docker run` lacks `-i`, so the server has no stdin.
    DockerWithoutStdin,
    /// The process is asking a question on its terminal.
    WaitingOnPrompt,
    /// The process listens on HTTP and ignores stdin.
    ListensOnHttp,
    /// The server writes logs where only protocol belongs.
    LogsOnStdout,

    // Connecting.
    /// The host's name does not resolve.
    Dns,
    /// Nothing listens at the address.
    Refused,
    /// The server's certificate is not trusted.
    Certificate,
    /// The connection broke.
    Disconnected,
    /// HTTP 401.
    Unauthorized,
    /// HTTP 403.
    Forbidden,
    /// HTTP 404.
    NoSuchEndpoint,
    /// HTTP 429.
    RateLimited,
    /// Another HTTP status that is not a success.
    HttpStatus,
    /// The address serves a web page.
    HtmlPage,
    /// The server speaks another transport than the entry says.
    WrongTransport,
    /// The server redirects to another origin.
    Redirected,
    /// The server no longer knows the session.
    SessionExpired,
    /// Signing in did not succeed.
    SignInFailed,

    // Talking.
    /// The handshake did not finish in time.
    NoHandshake,
    /// The server speaks no revision that Patchbay does.
    NoCommonRevision,
    /// The server's message is not what the protocol asks for.
    BadReply,
    /// The server answered with a JSON-RPC error.
    ServerError,
    /// The server fell silent during a call.
    Timeout,
    /// The caller gave up.
    Cancelled,
    /// Too much is already waiting.
    Busy,

    // The user's choices.
    /// The user stopped the server.
    Stopped,
    /// The server or tool is switched off.
    Disabled,
    /// The tool changed and awaits approval.
    Held,
    /// The user did not allow the call.
    Denied,

    // The hub.
    /// No hub runs, or it does not answer.
    HubUnavailable,
    /// A hub already runs for this home.
    HubRunning,
    /// The running hub is of another release.
    HubVersion,
    /// The port that was asked for is in use.
    PortTaken,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
