//! Which server is which, whatever they are called.
//!
//! A server's secrets, sign-in, lists, accepted tools, stop and recorded calls are stored under its [`ServerId`], which
//! never changes and is never given out again. So a rename moves none of them, and a new server finds none of them.
//! Only the suites are kept under the name, because people put files there themselves.

mod file;
mod labels;
mod matching;
mod secret_names;
mod suites;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use patchbay_storage::digest;
use serde::{Deserialize, Serialize};

pub(crate) use self::file::IdentitiesFile;
pub use self::suites::suites_folder;
use crate::{MCPServerConfigV2, secret_name};

const MAX_FORMER_NAMES: usize = 16;

/// The name that a server had at first, with a number added if another server has had it before: `api`, `api~2`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServerId(Arc<str>);

impl ServerId {
    /// The id as it is written in the home's files.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for ServerId {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for ServerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One server, through all its renames and edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What its state is stored under.
    pub id: ServerId,
    /// What it is called now, or was called last.
    pub name: Arc<str>,
    /// The oldest comes first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<String>,
    /// The names of the servers that had been deleted by hand when this one was added by hand, and that led to the same
    /// place. It may be one of them, renamed and edited at once. It gets nothing of theirs but their limits in profiles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) possible_former_names: Vec<String>,
    /// The name that AI clients' files still have, from a rename until they are brought up to date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name_in_clients: Option<String>,
    /// Its entry's [`MCPServerConfigV2::fingerprint`], when that could last be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    /// What its entry led to then. See [`target`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    /// For each `${secret:NAME}` in its entry, the name in the store. It is settled when the reference first appears.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    references: BTreeMap<String, String>,
    /// `None` while it is saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    removal: Option<Removal>,
}

/// How a server came to be gone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Removal {
    /// Its entry vanished from the file. The server returns if the entry does.
    ByHand,
    /// Not even the same entry brings it back.
    ForGood,
    /// The home has state under this name from before there were identities. It may never have been a server's.
    Leftover,
}

impl Identity {
    fn new(id: ServerId, name: &str) -> Self {
        Self {
            id,
            name: name.into(),
            former_names: Vec::new(),
            possible_former_names: Vec::new(),
            name_in_clients: None,
            fingerprint: None,
            target: None,
            references: BTreeMap::new(),
            removal: None,
        }
    }

    /// What its cached lists are stored under. Two servers with equal entries may be signed in as different people.
    pub fn lists_key(&self) -> Option<String> {
        Some(digest(&format!("{}\n{}", self.id, self.fingerprint.as_ref()?)))
    }

    /// Its name, and then its former names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.former_names.iter().map(String::as_str))
    }

    /// Its name, and its old one while profiles may not have followed a rename.
    pub(crate) fn names_in_profiles(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.name_in_clients.as_deref())
    }

    fn set_name(&mut self, name: &str) {
        if *self.name == *name {
            return;
        }
        self.name_in_clients.get_or_insert_with(|| self.name.to_string());
        self.former_names.retain(|former| former != name);
        self.former_names.push(self.name.to_string());
        if self.former_names.len() > MAX_FORMER_NAMES {
            self.former_names.remove(0);
        }
        self.name = name.into();
    }
}

/// The identities of a home's servers, past and present.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identities {
    /// By name.
    saved: BTreeMap<Arc<str>, Identity>,
    /// The latest comes last.
    removed: Vec<Identity>,
    /// Every id that has been given out.
    ids: BTreeSet<ServerId>,
    /// Secrets that were set for the next server to have a name that was used before, with their names in the store.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    set_in_advance: BTreeMap<String, String>,
}

impl Identities {
    /// The identity of the saved server of that name.
    pub fn get(&self, name: &str) -> Option<&Identity> {
        self.saved.get(name)
    }

    pub(crate) fn saved(&self) -> impl Iterator<Item = &Identity> {
        self.saved.values()
    }

    /// The server that a name stands for: the saved one, or else the last one that had the name.
    pub fn last_called(&self, name: &str) -> Option<&Identity> {
        if let Some(saved) = self.saved.get(name) {
            return Some(saved);
        }
        let mut others = self.saved.values().chain(self.removed.iter().rev());
        others.find(|identity| identity.names().any(|known| known == name))
    }

    /// The servers that are gone, and had that name last.
    pub fn removed_called(&self, name: &str) -> impl Iterator<Item = &Identity> {
        self.removed.iter().filter(move |removed| *removed.name == *name)
    }

    /// The servers whose state may be needed again: the saved ones, and those that return if their entry does.
    pub fn in_use(&self) -> impl Iterator<Item = &Identity> {
        self.saved.values().chain(self.removed.iter().filter(|removed| removed.removal == Some(Removal::ByHand)))
    }

    /// The identity that an entry has, or would have if it were saved.
    pub fn if_saved(&self, config: &MCPServerConfigV2) -> Identity {
        let mut identity = self.known_as(config).cloned().unwrap_or_else(|| self.newcomer(&config.name));
        self.note_entry(&mut identity, config);
        identity
    }

    /// The identity under which to run an entry, saved or not. `None` is an entry that cannot be read.
    ///
    /// An entry that is not saved shares the answers and the sign-in of a saved one only if it is that same server.
    pub fn identify(&self, name: &str, config: Option<&MCPServerConfigV2>) -> Identity {
        let Some(config) = config else {
            return self.saved.get(name).cloned().unwrap_or_else(|| self.newcomer(name));
        };
        if self.saved.get(name).is_some_and(|saved| saved.is_edited_as(config)) {
            return self.if_saved(config);
        }
        let mut identity = self.newcomer(name);
        for written in config.secret_references() {
            let stored = self.stored_name(&written);
            identity.references.insert(written, stored);
        }
        self.note_entry(&mut identity, config);
        identity
    }

    /// The renames that AI clients' files have yet to follow, each from the old name to the new.
    pub fn unfinished_renames(&self) -> Vec<(String, String)> {
        let mut renames = Vec::new();
        for identity in self.saved.values() {
            if let Some(old_name) = &identity.name_in_clients {
                renames.push((old_name.clone(), identity.name.to_string()));
            }
        }
        renames
    }

    /// The saved server that AI clients' files still ask for by that name, since they could not follow its rename.
    pub(crate) fn still_asked_for_as(&self, name: &str) -> Option<&Identity> {
        self.saved.values().find(|saved| saved.name_in_clients.as_deref() == Some(name))
    }

    /// Notes that AI clients' files have followed the server to that name.
    pub fn finish_rename(&mut self, name: &str) {
        if let Some(identity) = self.saved.get_mut(name) {
            identity.name_in_clients = None;
        }
    }

    /// Notes an entry that was added, or that was pasted over the one of its name and may be another server.
    pub(crate) fn add(&mut self, config: &MCPServerConfigV2) {
        let identity = self.if_saved(config);
        self.insert(identity);
    }

    /// Notes an edit of a saved server, which is still that server wherever it now leads.
    pub(crate) fn edit(&mut self, config: &MCPServerConfigV2) {
        let Some(mut identity) = self.saved.get(&*config.name).cloned() else { return self.add(config) };
        self.note_entry(&mut identity, config);
        self.insert(identity);
    }

    pub(crate) fn rename(&mut self, from: &str, to: &str) {
        if let Some(mut identity) = self.saved.remove(from) {
            identity.set_name(to);
            self.insert(identity);
        }
    }

    /// Ends a server for good: not even the same entry brings it back.
    pub fn remove(&mut self, name: &str) {
        if let Some(identity) = self.saved.remove(name) {
            let former_names = identity.former_names;
            self.removed.push(Identity {
                former_names,
                removal: Some(Removal::ForGood),
                ..Identity::new(identity.id, name)
            });
        }
    }

    /// Undoes [`Self::remove`]. `identity` is the server as it was before that.
    pub(crate) fn restore(&mut self, identity: Identity) {
        self.removed.retain(|removed| removed.id != identity.id);
        self.insert(identity);
    }

    /// Notes state that was left under `name` by a server which is long gone, so that no new one gets it.
    pub fn reserve(&mut self, name: &str) {
        if self.ids.insert(name.into()) {
            self.removed.push(Identity { removal: Some(Removal::Leftover), ..Identity::new(name.into(), name) });
        }
    }

    fn newcomer(&self, name: &str) -> Identity {
        Identity::new(self.unused_id(name), name)
    }

    fn unused_id(&self, name: &str) -> ServerId {
        let mut id = ServerId::from(name);
        let mut number = 1;
        while self.ids.contains(&id) {
            number += 1;
            id = ServerId::from(&*format!("{name}~{number}"));
        }
        id
    }

    /// Makes `identity` the saved server of its name. Another that had the name counts as deleted by hand.
    fn insert(&mut self, mut identity: Identity) {
        let id = identity.id.clone();
        if identity.removal.take().is_some() {
            self.removed.retain(|removed| removed.id != id);
        }
        if self.ids.insert(id.clone()) {
            let now_its_own = secret_name(id.as_str(), "");
            self.set_in_advance.retain(|_, stored| !stored.starts_with(&now_its_own));
        }
        if let Some(replaced) = self.saved.insert(identity.name.clone(), identity)
            && replaced.id != id
        {
            self.note_deleted_by_hand(replaced);
        }
    }

    fn note_deleted_by_hand(&mut self, identity: Identity) {
        self.removed.push(Identity { removal: Some(Removal::ByHand), ..identity });
    }

    /// Brings what `identity` remembers of its entry up to date.
    fn note_entry(&self, identity: &mut Identity, config: &MCPServerConfigV2) {
        let fingerprint = Some(config.fingerprint());
        if identity.fingerprint == fingerprint {
            return;
        }
        let mut references = BTreeMap::new();
        for written in config.secret_references() {
            let stored = identity.stored_name(&written).unwrap_or_else(|| self.stored_name_of_new_reference(&written));
            references.insert(written, stored);
        }
        identity.fingerprint = fingerprint;
        identity.target = target::of(config);
        identity.references = references;
    }
}
