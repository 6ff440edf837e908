//! What the user is shown of a plan.

use std::path::PathBuf;

use patchbay_config::ClientKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a [`Plan`] would do, fit to show: secrets are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "LinkPreview")]
pub struct Preview {
    /// The client whose file the plan is for.
    pub client: ClientKind,
    /// The absolute path of that file.
    pub file: PathBuf,
    /// A digest of the file as it was read. A plan made later is the one that was shown only if this is equal.
    pub basis: String,
    /// The change to the file, as a unified diff. Empty if there is none.
    pub difference: String,
    /// For a file that Patchbay does not edit, the lines for the user to paste.
    pub paste: Option<String>,
    /// The entries that Patchbay takes over.
    pub adopted: Vec<Adoption>,
    /// The entries that stay as they are, and why.
    pub kept: Vec<Kept>,
    /// The saved servers that the client has entries for afterwards, and those that go into its merged entry.
    pub servers: Vec<String>,
    /// The saved servers that the client still lacks, and could be given.
    pub not_given: Vec<String>,
    /// The adopted servers that the client's profile hides so far.
    pub hidden_by_profile: Vec<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// An entry that is left as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "KeptEntry")]
pub struct Kept {
    /// The entry's name in the client.
    pub name: String,
    /// Why the entry is not changed.
    pub reason: String,
    /// Whether the entry is linked all the same if the user asks for it by name.
    pub can_include: bool,
}

/// One entry of a client that becomes a saved server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Adoption {
    /// The entry's name in the client, which stays.
    pub entry: String,
    /// The server's name in Patchbay.
    pub server: String,
    /// The server's command line or URL.
    pub target: String,
    /// Whether the server is added, and was not saved already.
    pub is_new: bool,
    /// Whether the server runs once for each project folder.
    pub per_project: bool,
    /// The names under which the entry's secrets go to the store.
    pub secrets: Vec<String>,
    /// What did not carry over as it was.
    pub warnings: Vec<String>,
    /// Whether the server works only once the user has signed in to it in Patchbay.
    pub needs_sign_in: bool,
}
