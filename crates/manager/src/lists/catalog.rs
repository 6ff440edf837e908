//! What a server offers, as last listed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use patchbay_config::ServerId;
use patchbay_connection::compatibility::mend_stored_items;
use patchbay_connection::{Connection, HandshakeResult, ListKind, Listed, MCPTool};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::now_ms;
use patchbay_wire::{Raw, loose_spelling};
use serde::{Deserialize, Serialize};

use super::sources::SourceFile;

const MAX_WARNINGS_PER_LIST: usize = 20;

/// A server's handshake and its four lists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    #[serde(rename = "greeting")]
    pub handshake: HandshakeResult,
    pub tools: Vec<MCPTool>,
    pub resources: Vec<Raw>,
    pub templates: Vec<Raw>,
    pub prompts: Vec<Raw>,
    /// What was left out, by the key of each list.
    pub warnings: BTreeMap<String, Vec<String>>,
    /// When any list was last listed, as Unix time in milliseconds.
    pub listed_at_ms: u64,
    /// When the `ttlMs` of a modern server's list runs out, by the key of each list.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) expires_at_ms: BTreeMap<String, u64>,
    /// The files that the server was started from.
    #[serde(default)]
    pub(crate) sources: Vec<SourceFile>,
    /// Whether the server asks for roots once it has started, if that has been seen.
    #[serde(default)]
    pub(crate) asks_for_roots: Option<bool>,
    /// Whether the server has asked a question without saying for which call.
    #[serde(default)]
    pub(crate) asks_questions: bool,
}

/// The lists of a private copy, which may differ from those of any other copy.
#[derive(PartialEq)]
pub struct OwnLists {
    pub server: ServerId,
    pub copy_id: u64,
    /// `None` until the copy has been listed.
    pub catalog: Option<Arc<Catalog>>,
}

/// One list, as it came from the server.
pub(crate) enum FetchedList {
    Tools(Listed<MCPTool>),
    Other(ListKind, Listed<Raw>),
}

impl FetchedList {
    pub(crate) async fn fetch(connection: &Connection, kind: ListKind, timeout: Duration) -> Result<Self, Diagnosis> {
        match kind {
            ListKind::Tools => connection.list_tools(timeout).await.map(Self::Tools),
            _ => connection.list(kind, timeout).await.map(|listed| Self::Other(kind, listed)),
        }
    }

    pub(crate) fn ttl_ms(&self) -> Option<u64> {
        match self {
            Self::Tools(listed) => listed.ttl_ms,
            Self::Other(_, listed) => listed.ttl_ms,
        }
    }
}

impl Catalog {
    pub(crate) fn empty(handshake: HandshakeResult) -> Self {
        Self {
            handshake,
            tools: Vec::new(),
            resources: Vec::new(),
            templates: Vec::new(),
            prompts: Vec::new(),
            warnings: BTreeMap::new(),
            listed_at_ms: now_ms(),
            expires_at_ms: BTreeMap::new(),
            sources: Vec::new(),
            asks_for_roots: None,
            asks_questions: false,
        }
    }

    /// Whether the server's program or script has changed since it gave these lists.
    pub(crate) fn is_outdated(&self) -> bool {
        self.sources.iter().any(SourceFile::has_changed)
    }

    pub(crate) fn has_expired(&self, kind: ListKind) -> bool {
        self.expires_at_ms.get(kind.key()).is_some_and(|&expiry| expiry <= now_ms())
    }

    pub(crate) fn has_same_lists_as(&self, other: &Self) -> bool {
        self.warnings == other.warnings && ListKind::ALL.into_iter().all(|kind| self.items(kind) == other.items(kind))
    }

    pub fn items(&self, kind: ListKind) -> Vec<&Raw> {
        match kind {
            ListKind::Tools => self.tools.iter().map(MCPTool::json).collect(),
            ListKind::Resources => self.resources.iter().collect(),
            ListKind::Templates => self.templates.iter().collect(),
            ListKind::Prompts => self.prompts.iter().collect(),
        }
    }

    pub fn tool(&self, name: &str) -> Option<&MCPTool> {
        self.tools.iter().find(|tool| tool.name() == name)
    }

    /// Whether no tool has that name, but a lenient server could take it for the name of one.
    pub(crate) fn is_misspelling(&self, name: &str) -> bool {
        if self.tool(name).is_some() {
            return false;
        }
        let loose = loose_spelling(name);
        self.tools.iter().any(|tool| loose_spelling(tool.name()) == loose)
    }

    /// For a catalog from a file. Its tools were mended as they were read.
    pub(crate) fn with_items_mended(mut self) -> Self {
        mend_stored_items(ListKind::Resources, &mut self.resources);
        mend_stored_items(ListKind::Templates, &mut self.templates);
        mend_stored_items(ListKind::Prompts, &mut self.prompts);
        self
    }

    pub(crate) fn set_list(&mut self, list: FetchedList) {
        let ttl_ms = list.ttl_ms();
        let (kind, warnings) = match list {
            FetchedList::Tools(Listed { items, warnings, .. }) => {
                self.tools = items;
                (ListKind::Tools, warnings)
            }
            FetchedList::Other(kind, Listed { items, warnings, .. }) => {
                match kind {
                    ListKind::Resources => self.resources = items,
                    ListKind::Templates => self.templates = items,
                    _ => self.prompts = items,
                }
                (kind, warnings)
            }
        };
        self.set_warnings(kind, warnings);
        self.listed_at_ms = now_ms();
        match ttl_ms {
            Some(ttl_ms) => self.expires_at_ms.insert(kind.key().to_owned(), self.listed_at_ms.saturating_add(ttl_ms)),
            None => self.expires_at_ms.remove(kind.key()),
        };
    }

    pub(crate) fn set_warnings(&mut self, kind: ListKind, mut warnings: Vec<String>) {
        if warnings.len() > MAX_WARNINGS_PER_LIST {
            let more = warnings.split_off(MAX_WARNINGS_PER_LIST).len();
            warnings.push(format!("and {more} more like these"));
        }
        if warnings.is_empty() {
            self.warnings.remove(kind.key());
        } else {
            self.warnings.insert(kind.key().to_owned(), warnings);
        }
    }
}
