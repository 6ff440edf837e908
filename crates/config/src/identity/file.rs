//! Reads and writes `identities.json`, which changes together with `servers.json` and under that file's lock.
//!
//! An edit has three steps, so that a crash cannot leave the two files at odds: `prepare` stores the new identities
//! beside the old ones, the caller writes `servers.json`, and `commit` drops the old ones.

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, Stored, digest};
use serde::{Deserialize, Serialize};

use super::Identities;
use super::suites::move_path;

/// Version 1 lacks `possible_former_names`, and is read as it is.
const VERSION: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Contents {
    #[serde(flatten)]
    identities: Identities,
    /// This is present only while an edit is being saved, or after a crash in the middle of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

/// The identities that hold once `servers.json` has the text with this digest. Writing that file is the commit point.
#[derive(Clone, Serialize, Deserialize)]
struct Next {
    servers_digest: String,
    identities: Identities,
}

/// The file as it was read.
pub(crate) struct IdentitiesFile {
    home: Home,
    contents: Contents,
}

impl Identities {
    /// A home that the first release made has no `identities.json` until it is migrated.
    pub fn are_stored(home: &Home) -> bool {
        stored(home).path().exists()
    }

    /// The stored identities as they are, without a look at `servers.json`.
    pub fn read(home: &Home) -> Result<Self, Diagnosis> {
        Ok(IdentitiesFile::read(home)?.contents.identities)
    }
}

impl IdentitiesFile {
    pub(crate) fn read(home: &Home) -> Result<Self, Diagnosis> {
        let contents = stored(home).read().map_err(|cause: Diagnosis| match cause.code {
            Code::Unreadable => {
                cause.hint("restore it from a backup: without it, renamed servers ask for their keys again")
            }
            _ => cause,
        })?;
        Ok(Self { home: home.clone(), contents })
    }

    /// The identities that go with that text of `servers.json`. [`Identities::follow`] then applies edits by hand.
    pub(crate) fn identities_for(&self, servers_text: &str) -> Identities {
        match &self.contents.next {
            Some(next) if next.servers_digest == digest(servers_text) => next.identities.clone(),
            _ => self.contents.identities.clone(),
        }
    }

    /// Whether a reader can skip [`Self::commit`]. It can if the file is absent, since creating it is left to the
    /// migration.
    pub(crate) fn has_nothing_to_commit(&self, identities: &Identities) -> bool {
        let is_up_to_date = self.is_stored_as(identities) && identities.suites_to_restore(&self.home).is_empty();
        is_up_to_date || !Identities::are_stored(&self.home)
    }

    /// Stores `identities` as those that will hold once `servers.json` has `servers_text`. Call this before writing
    /// that text.
    pub(crate) fn prepare(&mut self, identities: &Identities, servers_text: &str) -> Result<(), Diagnosis> {
        if self.is_stored_as(identities) {
            return Ok(());
        }
        self.contents.next = Some(Next { servers_digest: digest(servers_text), identities: identities.clone() });
        stored(&self.home).replace(&self.contents)
    }

    /// Stores the identities, and moves the suites to match.
    pub(crate) fn commit(&mut self, identities: &Identities) -> Result<(), Diagnosis> {
        if !self.is_stored_as(identities) {
            identities.set_suites_aside(&self.contents.identities, &self.home)?;
            self.contents = Contents { identities: identities.clone(), next: None };
            stored(&self.home).replace(&self.contents)?;
        }
        for (from, to) in identities.suites_to_restore(&self.home) {
            move_path(&from, &to)?;
        }
        Ok(())
    }

    /// Writes the file if there is none. A home that never had a server has none.
    pub(crate) fn create(&self) -> Result<(), Diagnosis> {
        if Identities::are_stored(&self.home) { Ok(()) } else { stored(&self.home).replace(&self.contents) }
    }

    fn is_stored_as(&self, identities: &Identities) -> bool {
        self.contents.next.is_none() && self.contents.identities == *identities
    }
}

fn stored(home: &Home) -> Stored<Contents> {
    Stored::new(home.join("identities.json"), VERSION)
}
