//! Moves a server's folder of test suites when the server is renamed or removed. The folder is `suites/NAME`.
//!
//! A folder moves in two steps, by way of `suites/ID.set-aside`. The first step comes before the new identities are
//! stored and the second after. So either can be repeated after a crash, and two servers can swap names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::Home;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Identities, Identity, Removal};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Where the suites of the server with that name are.
pub fn suites_folder(home: &Home, server: &str) -> PathBuf {
    let mut name = utf8_percent_encode(server, ESCAPED).to_string();
    if cfg!(windows) && is_windows_device(&name) {
        name = format!("%{:02X}{}", name.as_bytes()[0], &name[1..]);
    }
    home.join("suites").join(name)
}

/// No folder on Windows can have such a name.
fn is_windows_device(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"aux" | b"con" | b"nul" | b"prn" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}

impl Identity {
    /// Where the server's suites are in the middle of a rename, and after the server's removal.
    fn suites_set_aside(&self, home: &Home) -> PathBuf {
        suites_folder(home, self.id.as_str()).with_extension("set-aside")
    }
}

impl Identities {
    /// The folder with the suites of the last server that had this name before, if it left any.
    pub fn suites_of_predecessor(&self, home: &Home, name: &str) -> Option<PathBuf> {
        let predecessors = self.removed.iter().rev().filter(|removed| *removed.name == *name);
        predecessors.map(|removed| removed.suites_set_aside(home)).find(|folder| folder.exists())
    }

    /// The first step: sets aside the suites of each server that no longer has the name that it had in `before`.
    pub(super) fn set_suites_aside(&self, before: &Self, home: &Home) -> Result<(), Diagnosis> {
        let old_names: HashMap<_, _> = before.saved.values().map(|old| (&old.id, &*old.name)).collect();
        for identity in self.saved.values() {
            if let Some(old_name) = old_names.get(&identity.id).filter(|old_name| ***old_name != *identity.name) {
                move_path(&suites_folder(home, old_name), &identity.suites_set_aside(home))?;
            }
        }
        for identity in &self.removed {
            // A leftover folder predates identities and may never have been a server's, so it stays until a server
            // takes its name.
            let is_in_the_way = identity.removal == Some(Removal::Leftover)
                && self.saved.contains_key(&identity.name)
                && before.last_called(&identity.name).is_some_and(|last| last.id == identity.id);
            if is_in_the_way {
                move_path(&suites_folder(home, &identity.name), &identity.suites_set_aside(home))?;
            } else if let Some(old_name) = old_names.get(&identity.id) {
                move_path(&suites_folder(home, old_name), &identity.suites_set_aside(home))?;
            }
        }
        Ok(())
    }

    /// The second step: the moves that give the saved servers their suites back. If a server's folder exists already,
    /// its files are moved one by one.
    pub(super) fn suites_to_restore(&self, home: &Home) -> Vec<(PathBuf, PathBuf)> {
        let mut moves = Vec::new();
        for identity in self.saved.values() {
            let set_aside = identity.suites_set_aside(home);
            let Ok(files) = std::fs::read_dir(&set_aside) else { continue };
            let in_place = suites_folder(home, &identity.name);
            if in_place.exists() {
                moves.extend(files.flatten().map(|file| (file.path(), in_place.join(file.file_name()))));
            } else {
                moves.push((set_aside, in_place));
            }
        }
        moves.retain(|(_, to)| !to.exists());
        moves
    }
}

/// Does nothing if `from` is absent, or if `to` exists.
pub(super) fn move_path(from: &Path, to: &Path) -> Result<(), Diagnosis> {
    if !from.exists() || to.exists() {
        return Ok(());
    }
    patchbay_storage::retry_while_in_use(|| std::fs::rename(from, to))
        .map_err(|error| Diagnosis::io(format_args!("move {} to {}", from.display(), to.display()), &error))
}
