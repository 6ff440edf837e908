//! Keeps `clients.json`: the clients that the gateway knows, each with its rights and the hash of its token.

use std::path::Path;
use std::sync::Arc;

use arc_swap::ArcSwap;
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use patchbay_clients::linked_clients;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, Stored, now_ms};
use patchbay_wire::random_hex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use ts_rs::TS;

const MAX_CLIENTS: usize = 1000;
const MAX_NAME_CHARS: usize = 64;
/// How many refused names are kept for the user to see. The oldest are forgotten first.
const MAX_REFUSED: usize = 32;
const FORMAT_VERSION: u32 = 1;

/// What a client may do, by whichever way it comes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Rights {
    /// Whether the client is told of every finished tool call.
    pub events: bool,
    /// Whether the client gets `search_tools` and `call_tool` in place of the servers' tools.
    pub search: bool,
    /// The profile that limits what the client sees.
    pub profile: Option<String>,
}

/// A client that has a token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct TokenInfo {
    pub name: String,
    /// When the token was made, as Unix time in milliseconds.
    pub created_ms: u64,
    #[serde(flatten)]
    pub rights: Rights,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct File {
    /// An empty entry says that the client is known, and has no profile.
    clients: IndexMap<Arc<str>, KnownClient>,
    /// The unknown names that have been turned away.
    #[serde(default, skip_serializing_if = "IndexSet::is_empty")]
    refused: IndexSet<String>,
    /// The clients that `links.json` names. They are known even without an entry in `clients`.
    #[serde(skip)]
    linked: IndexSet<String>,
    #[serde(skip)]
    is_unreadable: bool,
}

impl File {
    fn knows(&self, name: &str) -> bool {
        self.clients.contains_key(name) || self.linked.contains(name)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct KnownClient {
    #[serde(flatten)]
    rights: Rights,
    token: Option<Token>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Token {
    sha256: Arc<str>,
    created_ms: u64,
}

/// The client that a request is from. Two are equal only if they came with the same token.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Requester {
    pub(crate) name: Arc<str>,
    /// The hash of the token.
    token: Option<Arc<str>>,
}

impl Requester {
    /// A client that has been let in without a token of its own.
    pub(crate) fn trusted(name: &str) -> Self {
        Self { name: name.into(), token: None }
    }
}

/// `clients.json`, and a copy of it in memory. Clones share both. The methods that return a `Result` block.
#[derive(Clone)]
pub struct Tokens(Arc<Inner>);

struct Inner {
    home: Home,
    file: Stored<File>,
    known: ArcSwap<File>,
    reading: Mutex<()>,
    changes: watch::Sender<()>,
}

impl Tokens {
    /// Reads nothing yet, so no token is known until [`Tokens::reload`].
    pub fn of(home: &Home) -> Self {
        let file = Stored::new(home.join("clients.json"), FORMAT_VERSION);
        Self(Arc::new(Inner {
            home: home.clone(),
            file,
            known: ArcSwap::default(),
            reading: Mutex::new(()),
            changes: watch::Sender::new(()),
        }))
    }

    pub fn path(&self) -> &Path {
        self.0.file.path()
    }

    /// Reads the file. If it cannot be read, no token is valid and no client sees a server until it can.
    pub fn reload(&self) -> Result<(), Diagnosis> {
        let _in_order = self.0.reading.lock();
        let read = self.0.file.read();
        let mut known = read.clone().unwrap_or_else(|_| File { is_unreadable: true, ..File::default() });
        // An unreadable `links.json` makes no client known, and must not lock out the others.
        known.linked = linked_clients(&self.0.home).unwrap_or_default().iter().map(ToString::to_string).collect();
        let known = Arc::new(known);
        if self.0.known.swap(known.clone()) != known {
            self.0.changes.send_replace(());
        }
        read?;
        Ok(())
    }

    /// Makes a token for a client. Any earlier token stops working.
    ///
    /// The client's profile and search mode stay unless `rights` names another, so that a new token never shows more.
    pub fn create(&self, name: &str, rights: Rights) -> Result<String, Diagnosis> {
        self.create_with(name, |earlier| Rights {
            events: rights.events,
            search: rights.search || earlier.search,
            profile: rights.profile.or(earlier.profile),
        })
    }

    /// Like [`Self::create`], for a user who has been shown the client's rights and has chosen these.
    pub fn create_with_exactly(&self, name: &str, rights: Rights) -> Result<String, Diagnosis> {
        self.create_with(name, |_earlier| rights)
    }

    fn create_with(&self, name: &str, new_rights: impl FnOnce(Rights) -> Rights) -> Result<String, Diagnosis> {
        let token = format!("pb_{}", random_hex::<24>());
        let sha256 = String::from_utf8_lossy(&hash(&token)).into();
        self.change(name, |client| {
            client.rights = new_rights(std::mem::take(&mut client.rights));
            client.token = Some(Token { sha256, created_ms: now_ms() });
        })?;
        Ok(token)
    }

    /// Ends a client's token, and the sessions that were opened with it.
    pub fn revoke(&self, name: &str) -> Result<(), Diagnosis> {
        self.edit(|file| {
            let revoked = file.clients.get_mut(name).and_then(|client| client.token.take());
            // The client's limits stay, since they also hold for `patchbay connect --client`.
            if file.clients.get(name) == Some(&KnownClient::default()) {
                file.clients.shift_remove(name);
            }
            if revoked.is_none() {
                let message = format!("there is no access token for `{name}`");
                return Err(Diagnosis::new(Code::NotFound, message).terminal_hint("`patchbay token list` shows them"));
            }
            Ok(())
        })
    }

    /// The clients that have a token.
    pub fn list(&self) -> Vec<TokenInfo> {
        let info = |(name, client): (&Arc<str>, &KnownClient)| {
            let created_ms = client.token.as_ref()?.created_ms;
            Some(TokenInfo { name: name.to_string(), created_ms, rights: client.rights.clone() })
        };
        self.0.known.load().clients.iter().filter_map(info).collect()
    }

    /// What the client of that name may do.
    pub fn rights(&self, name: &str) -> Rights {
        self.0.known.load().clients.get(name).map(|client| client.rights.clone()).unwrap_or_default()
    }

    /// The clients that have a token, or whose rights the user has set.
    pub fn all_rights(&self) -> IndexMap<String, Rights> {
        self.0.known.load().clients.iter().map(|(name, client)| (name.to_string(), client.rights.clone())).collect()
    }

    /// Changes what a client may do, whether or not it has a token.
    pub fn change_rights(&self, name: &str, change: impl FnOnce(&mut Rights)) -> Result<(), Diagnosis> {
        self.change(name, |client| change(&mut client.rights))
    }

    /// The clients that have a linked file.
    pub fn linked(&self) -> Vec<String> {
        self.0.known.load().linked.iter().cloned().collect()
    }

    /// The names that were turned away, and are still unknown.
    pub fn refused(&self) -> Vec<String> {
        let known = self.0.known.load();
        known.refused.iter().filter(|name| !known.knows(name)).cloned().collect()
    }

    /// Drops all that is kept under a name: its rights, its token, and that it was turned away.
    pub fn forget(&self, name: &str) -> Result<(), Diagnosis> {
        if self.0.known.load().linked.contains(name) {
            // The client would stay known, and so go from its profile to every server.
            let message = format!("`{name}` is linked");
            let hint = format!("run `patchbay unlink {}` first", patchbay_config::quote(name));
            return Err(Diagnosis::new(Code::Usage, message).hint(hint).window_hint("unlink it first"));
        }
        self.edit(|file| {
            let was_known = file.clients.shift_remove(name).is_some();
            let was_refused = file.refused.shift_remove(name);
            if !was_known && !was_refused {
                let message = format!("there is no client `{name}`");
                return Err(Diagnosis::new(Code::NotFound, message).terminal_hint("`patchbay clients` lists them"));
            }
            Ok(())
        })
    }

    pub(crate) fn note_refusal(&self, name: &str) -> Result<(), Diagnosis> {
        self.edit(|file| {
            file.refused.insert(name.chars().take(MAX_NAME_CHARS).collect());
            if file.refused.len() > MAX_REFUSED {
                file.refused.shift_remove_index(0);
            }
            Ok(())
        })
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.0.known.load().knows(name)
    }

    pub(crate) fn has_client_with_profile(&self) -> bool {
        self.0.known.load().clients.values().any(|client| client.rights.profile.is_some())
    }

    /// Looks at a client's rights without copying them. They are `None` while the file cannot be read.
    pub(crate) fn with_rights<R>(&self, name: &str, look: impl FnOnce(Option<&Rights>) -> R) -> R {
        let known = self.0.known.load();
        let default_rights = Rights::default();
        let rights = known.clients.get(name).map_or(&default_rights, |client| &client.rights);
        look(if known.is_unreadable { None } else { Some(rights) })
    }

    /// Changes whenever the clients or their tokens do.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changes.subscribe()
    }

    pub(crate) fn identify(&self, token: &str) -> Option<Requester> {
        let hash = hash(token);
        let known = self.0.known.load();
        // Every hash is compared, each in constant time.
        let mut found = None;
        for (name, client) in &known.clients {
            if let Some(token) = &client.token
                && is_same(token.sha256.as_bytes(), &hash)
            {
                found = Some((name, token));
            }
        }
        found.map(|(name, token)| Requester { name: name.clone(), token: Some(token.sha256.clone()) })
    }

    /// Waits until the token behind a requester has been revoked or replaced.
    pub(crate) async fn revoked(&self, requester: &Requester) {
        let current = || Some(self.0.known.load().clients.get(&requester.name)?.token.as_ref()?.sha256.clone());
        let mut changes = self.changes();
        while requester.token.is_none() || current() == requester.token {
            let _ = changes.changed().await;
        }
    }

    fn change(&self, name: &str, change: impl FnOnce(&mut KnownClient)) -> Result<(), Diagnosis> {
        if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
            return Err(Diagnosis::new(Code::Usage, "a client's name has 1 to 64 characters, none of them invisible"));
        }
        self.edit(|file| {
            change(file.clients.entry(name.into()).or_default());
            file.refused.shift_remove(name);
            if file.clients.len() > MAX_CLIENTS {
                return Err(Diagnosis::new(Code::TooLarge, format!("there are {MAX_CLIENTS} clients already")));
            }
            Ok(())
        })
    }

    fn edit(&self, change: impl FnOnce(&mut File) -> Result<(), Diagnosis>) -> Result<(), Diagnosis> {
        self.0.file.update(change)?;
        self.reload()
    }
}

/// A token is random and long, so a fast hash is enough.
fn hash(token: &str) -> [u8; 64] {
    let mut digits = [0; 64];
    hex::encode_to_slice(Sha256::digest(token), &mut digits).expect("32 bytes are 64 digits");
    digits
}

/// Compares in constant time. It takes sixteen bytes at a time, since the `subtle` crate has a fixed cost for each
/// piece.
fn is_same(known: &[u8], hash: &[u8; 64]) -> bool {
    let words =
        |hash: &[u8; 64]| -> [u128; 4] { std::array::from_fn(|at| u128::from_ne_bytes(hash.as_chunks().0[at])) };
    known.try_into().is_ok_and(|known| words(known).ct_eq(&words(hash)).into())
}
