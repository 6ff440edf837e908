//! Matches the entries of `servers.json` to the stored identities. People edit that file by hand, and a server that
//! they rename or edit must keep its id, and with that its secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Identities, Identity, Removal, target};
use crate::{MCPServerConfigV2, Parsed};

/// A usable entry that has not been matched to an identity yet.
struct Unmatched<'a> {
    config: &'a MCPServerConfigV2,
    fingerprint: Option<String>,
}

/// The tests by which an entry is matched to an identity, the surest first. An equal fingerprint counts for more than
/// an equal name, so that two servers whose names were swapped keep their secrets.
const MATCH_TESTS: [fn(&Identity, &Unmatched) -> bool; 3] = [is_renamed, is_edited, is_renamed_and_edited];

fn is_renamed(identity: &Identity, entry: &Unmatched) -> bool {
    identity.fingerprint == entry.fingerprint
}

fn is_edited(identity: &Identity, entry: &Unmatched) -> bool {
    *identity.name == *entry.config.name && identity.is_edited_as(entry.config)
}

fn is_renamed_and_edited(identity: &Identity, entry: &Unmatched) -> bool {
    identity.shares_a_reference(entry.config) && identity.has_target_of(entry.config)
}

impl Identity {
    /// Whether `config`, which has this server's name, is an edit of this server and not another one put in its place.
    pub(super) fn is_edited_as(&self, config: &MCPServerConfigV2) -> bool {
        self.has_target_of(config) || self.shares_a_reference(config)
    }

    /// Whether `config` leads to this server's address, package or script. Any entry does if this server has never had
    /// a readable entry.
    pub(super) fn has_target_of(&self, config: &MCPServerConfigV2) -> bool {
        match (&self.target, target::of(config)) {
            (Some(known), Some(given)) => target::are_the_same(known, &given),
            (known, given) => self.fingerprint.is_none() || known.is_none() && given.is_none(),
        }
    }

    fn shares_a_reference(&self, config: &MCPServerConfigV2) -> bool {
        !self.references.is_empty() && config.secret_references().iter().any(|name| self.references.contains_key(name))
    }
}

impl Identities {
    /// Whether the server that is saved as `name` is not the one that `earlier_entry` led to, but has taken over its
    /// name. `unlink` then leaves the client's old entry as it was.
    pub fn is_successor(&self, name: &str, earlier_entry: &MCPServerConfigV2) -> bool {
        let Some(saved) = self.saved.get(name) else { return false };
        let mut others = self.saved.values().chain(&self.removed).filter(|other| other.id != saved.id);
        // A server that was overwritten by hand does not count: the user meant its clients to get the new server.
        let had_the_name =
            |other: &Identity| other.removal != Some(Removal::ByHand) && other.names().any(|known| known == name);
        !saved.has_target_of(earlier_entry) && others.any(had_the_name)
    }

    /// The identity with the name of `config` that `config` belongs to: the saved one, or a removed one whose entry is
    /// back.
    pub(super) fn known_as(&self, config: &MCPServerConfigV2) -> Option<&Identity> {
        if let Some(saved) = self.saved.get(&*config.name).filter(|saved| saved.is_edited_as(config)) {
            return Some(saved);
        }
        let mut namesakes = self.removed.iter().rev().filter(|removed| *removed.name == *config.name).peekable();
        namesakes.peek()?;
        let fingerprint = Some(config.fingerprint());
        namesakes.find(|removed| removed.fingerprint == fingerprint)
    }

    /// Brings the identities up to date with `entries`: notes the servers that were renamed, edited, added or deleted.
    pub(crate) fn follow(&mut self, entries: &Parsed) {
        let mut unclaimed = std::mem::take(&mut self.saved);
        let mut unmatched = Vec::new();
        for config in &entries.servers {
            let fingerprint = Some(config.fingerprint());
            if unclaimed.get(&*config.name).is_some_and(|identity| identity.fingerprint == fingerprint) {
                self.saved.extend(unclaimed.remove_entry(&*config.name));
            } else {
                unmatched.push(Unmatched { config, fingerprint });
            }
        }
        // An entry that cannot be read is most likely in the middle of an edit.
        for entry in &entries.rejected {
            self.saved.extend(unclaimed.remove_entry(&*entry.name));
            if !self.saved.contains_key(&*entry.name) && !self.ids.contains(&(&*entry.name).into()) {
                self.insert(self.newcomer(&entry.name));
            }
        }

        let mut changed = Vec::new();
        for is_match in MATCH_TESTS {
            for (old_name, config) in take_sure_pairs(&unclaimed, &mut unmatched, is_match) {
                if let Some(mut identity) = unclaimed.remove(&old_name) {
                    identity.set_name(&config.name);
                    self.saved.insert(identity.name.clone(), identity);
                    changed.push(config);
                }
            }
        }
        for identity in unclaimed.into_values() {
            self.note_deleted_by_hand(identity);
        }

        // Every server gets its identity first, since one entry may name the secret of another.
        for Unmatched { config, .. } in unmatched {
            let identity = self.known_as(config).cloned().unwrap_or_else(|| self.newcomer(&config.name));
            self.insert(identity);
            changed.push(config);
        }
        for config in changed {
            self.note_possible_former_names(config);
            self.edit(config);
        }
    }

    /// A server that is renamed and edited at once cannot be told from a second account of the same service. So it
    /// counts as new, and gets no secrets, but profiles must know whose place it may have taken.
    fn note_possible_former_names(&mut self, config: &MCPServerConfigV2) {
        let Some(identity) = self.saved.get_mut(&*config.name) else { return };
        let is_new = identity.fingerprint.is_none();
        if !is_new {
            return;
        }
        for removed in &self.removed {
            if removed.removal == Some(Removal::ByHand) && removed.has_target_of(config) {
                identity.possible_former_names.push(removed.name.to_string());
            }
        }
    }
}

/// Takes out of `unmatched` each entry that matches just one identity, which in turn matches no other entry. Gives each
/// with that identity's name. So two accounts of one service are never taken for each other.
fn take_sure_pairs<'a>(
    unclaimed: &BTreeMap<Arc<str>, Identity>,
    unmatched: &mut Vec<Unmatched<'a>>,
    is_match: fn(&Identity, &Unmatched) -> bool,
) -> Vec<(Arc<str>, &'a MCPServerConfigV2)> {
    let mut pairs = Vec::new();
    for entry in unmatched.iter() {
        let servers: Vec<&Identity> = unclaimed.values().filter(|identity| is_match(identity, entry)).collect();
        if let [server] = servers[..]
            && unmatched.iter().filter(|other| is_match(server, other)).count() == 1
        {
            pairs.push((server.name.clone(), entry.config));
        }
    }
    unmatched.retain(|entry| pairs.iter().all(|(_, config)| config.name != entry.config.name));
    pairs
}
