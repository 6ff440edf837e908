//! Migrates a home of the first release, which stored all state under servers' names, to ids that outlast a rename.
//!
//! A server's id is the name that it has now, so its state stays where it is. What removed servers have left behind is
//! reserved, so that no new server of such a name gets it. The one write of `identities.json` completes the migration.
//!
//! This file spells out how the first release named secrets, suites and lists. That must stay as it is, even if those
//! names change elsewhere.

use std::collections::BTreeSet;
use std::fs;

use patchbay_activity::Activity;
use patchbay_config::{Identities, Saved, ServersFile};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{Home, Stored, blocking, write_atomically};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::hub::Hub;

impl Hub {
    /// If `servers.json` or `secrets.json` cannot be read now, the next reload tries again.
    pub(crate) async fn migrate_identities(&self) {
        let home = self.options.home.clone();
        if self.options.config.is_some() || !home.path().exists() || Identities::are_stored(&home) {
            return;
        }
        let file = self.file.clone();
        let activity = self.activity.clone();
        if let Err(problem) = blocking(move || migrate(&home, &file, activity.as_ref())).await {
            tracing::warn!(code = %problem.code, "the servers have no identities yet: {}", problem.message);
        }
    }
}

fn migrate(home: &Home, file: &ServersFile, activity: Option<&Activity>) -> Result<(), Diagnosis> {
    let saved = file.read()?;
    let mut names_with_state = BTreeSet::new();
    // Without `servers.json` there is no telling which servers are gone.
    if !saved.is_absent {
        names_with_state.extend(servers_with_secrets(home)?);
        names_with_state.extend(servers_with_suites(home));
        names_with_state.extend(activity.map(servers_with_recorded_calls).unwrap_or_default());
    }
    copy_catalogs(home, &saved);
    file.edit_identities(|identities| {
        // A name that is a saved server's id stays that server's.
        for name in &names_with_state {
            identities.reserve(name);
        }
        distrust_reused_names(identities, &names_with_state, &saved);
    })
}

/// A newer home that has lost its `identities.json` is migrated too. State under an id such as `api~2` then shows that
/// two servers have had the name `api`. The state under `api` may be the earlier server's, so the server that is now
/// called `api` starts with none.
fn distrust_reused_names(identities: &mut Identities, names_with_state: &BTreeSet<String>, saved: &Saved) {
    for id in names_with_state {
        if let Some((name, number)) = id.rsplit_once('~')
            && number.parse::<u32>().is_ok()
            && saved.identities.get(id).is_none()
        {
            identities.remove(name);
        }
    }
}

/// A damaged record must not hold up the migration, on which the secrets depend.
fn servers_with_recorded_calls(activity: &Activity) -> BTreeSet<String> {
    match activity.facets(None) {
        Ok(facets) => facets.servers,
        Err(problem) => {
            tracing::warn!("the names in the record of calls were not reserved: {}", problem.message);
            BTreeSet::new()
        }
    }
}

/// The first release called a secret `SERVER/NAME`, and a sign-in `sign-in:SERVER`. `backups/…` had the secrets of clients' files.
fn servers_with_secrets(home: &Home) -> Result<Vec<String>, Diagnosis> {
    let file = Value::from(Stored::<Map<String, Value>>::new(home.join("secrets.json"), 1).read()?);
    let in_keychain = file["store"]["names"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let in_file = file["store"]["values"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let mut servers = Vec::new();
    for secret in in_keychain.chain(in_file) {
        if let Some(server) = secret.strip_prefix("sign-in:") {
            servers.push(server.to_owned());
        } else if let Some((server, _)) = secret.rsplit_once('/').filter(|(server, _)| *server != "backups") {
            servers.push(unescaped(server));
        }
    }
    Ok(servers)
}

fn servers_with_suites(home: &Home) -> Vec<String> {
    let mut servers = Vec::new();
    for folder in fs::read_dir(home.join("suites")).into_iter().flatten().flatten() {
        let name = folder.file_name().to_string_lossy().into_owned();
        // Only a home that has lost its `identities.json` has folders with this ending.
        servers.push(unescaped(name.trim_end_matches(".set-aside")));
    }
    servers
}

fn unescaped(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}

/// Copies cached lists to their new names. The first release cached them by the entry's fingerprint alone. If a copy
/// fails, the server is just listed again.
fn copy_catalogs(home: &Home, saved: &Saved) {
    let path = |key: &str| home.join("catalogs").join(format!("{key}.json"));
    for server in &saved.parsed.servers {
        if let Some(key) = saved.identities.get(&server.name).and_then(|identity| identity.lists_key())
            && let Ok(catalog) = fs::read(path(&server.fingerprint()))
        {
            let _ = write_atomically(&path(&key), &catalog);
        }
    }
}
