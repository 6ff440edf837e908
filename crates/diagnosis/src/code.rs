//! The kinds of failure.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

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

    // Locking and updating.
    /// The server's command line is of a kind that cannot be locked.
    NotLockable,
    /// npm, uv or Docker could not install the server's package.
    InstallFailed,
    /// The package does not work without install scripts that the user has not allowed.
    NeedsScripts,
    /// Most of the server's tools have lost their arguments.
    EmptySchemas,
    /// A new install starts, but fails its tests.
    TrialFailed,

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
