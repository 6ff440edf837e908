//! A [`Launch`], and the process or the address that it leads to.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use url::Url;

use super::network::Network;
use crate::{MCPTransportType, OAuth, ServerId};

/// An entry with every value filled in.
#[derive(Clone, PartialEq)]
pub struct Launch {
    pub name: String,
    /// The server's id, under which its sign-in is stored.
    pub id: ServerId,
    pub endpoint: Endpoint,
    /// The protocol revision, if the entry states one.
    pub pinned_revision: Option<String>,
    /// How long the handshake may take.
    pub start_timeout: Duration,
    /// How long a call may be silent.
    pub call_timeout: Duration,
    /// Every value that came from the store or is plainly secret, for masking.
    pub secrets: Vec<String>,
    /// Those of `secrets` that are in the store only because every answer is: the files and folders that the user entered.
    pub entered_paths: Vec<String>,
}

/// What to start or connect to.
#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    Process(Process),
    Remote(Remote),
}

/// A child process to start.
#[derive(Clone, PartialEq)]
pub struct Process {
    /// The program, not yet looked up in `PATH`.
    pub command: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The variables that the process inherits.
    pub inherited: HashMap<String, String>,
    /// The entry's own variables, to lay over the inherited ones.
    pub env: Vec<(String, String)>,
}

/// A server to connect to.
#[derive(Clone, PartialEq)]
pub struct Remote {
    /// The addresses to try, in order. There is at least one.
    pub addresses: Vec<RemoteAddress>,
    /// Valid headers for every request, `Authorization` included.
    pub headers: Vec<(String, String)>,
    /// When the token in `headers` expires.
    pub expires_at: Option<SystemTime>,
    pub oauth: Option<Box<OAuth>>,
    pub network: Network,
    /// Whether the entry lets its credentials go unencrypted to a public address.
    pub allow_unencrypted_credentials: bool,
}

/// One way to reach a remote server.
#[derive(Clone, PartialEq)]
pub struct RemoteAddress {
    pub transport: MCPTransportType,
    pub url: Url,
}

// These types hold real secrets, so their debug output shows only what cannot be one.

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("name", &self.name).field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Process").field("command", &self.command).field("cwd", &self.cwd).finish_non_exhaustive()
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").field("addresses", &self.addresses).finish_non_exhaustive()
    }
}

impl fmt::Debug for RemoteAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.transport, self.url.origin().ascii_serialization())
    }
}
