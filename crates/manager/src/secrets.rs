//! Sets and removes secrets, and restarts the servers that use them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use patchbay_config::{Input, ValueSources, is_internal_secret};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::blocking;

use crate::copies::context::CopyContext;
use crate::server::Server;
use crate::server_table::ServerTable;

pub(crate) async fn set(servers: &ServerTable, values: BTreeMap<String, String>) -> Result<(), Diagnosis> {
    for name in values.keys() {
        check_not_internal(name)?;
    }
    let store = servers.services.launcher.secret_store()?;
    let masker = servers.services.masker().clone();
    let identities = servers.identities.load_full();
    let names: Vec<String> = values.keys().cloned().collect();
    let stored = blocking(move || {
        for (name, value) in values {
            store.set(&identities.stored_name(&name), &value)?;
            masker.learn([value]);
        }
        Ok(())
    })
    .await;
    // Even after a failure, some of the secrets may have changed.
    reload_users_of(servers, &names).await;
    stored
}

/// Like [`set`], but the secrets stay in memory and are never stored.
pub(crate) async fn lend(servers: &ServerTable, values: BTreeMap<String, String>) {
    let names: Vec<String> = values.keys().cloned().collect();
    servers.services.launcher.lend_secrets(values);
    for server in servers.all() {
        if names_looked_up_by(&server).await.iter().any(|name| names.contains(name)) {
            server.forget_lists_and_restart().await;
        }
    }
}

/// Returns the servers that use the secret.
pub(crate) async fn remove(servers: &ServerTable, name: &str) -> Result<Vec<Arc<Server>>, Diagnosis> {
    check_not_internal(name)?;
    let store = servers.services.launcher.secret_store()?;
    let stored_name = servers.identities.load().stored_name(name);
    let not_found = Diagnosis::new(Code::NotFound, format!("there is no stored key `{name}`"))
        .terminal_hint("`patchbay secret list` lists them");
    let removing = blocking(move || {
        if !store.names()?.contains(&stored_name) {
            return Err(not_found);
        }
        store.remove(&stored_name)
    });
    removing.await?;
    Ok(reload_users_of(servers, &[name.to_owned()]).await)
}

fn check_not_internal(name: &str) -> Result<(), Diagnosis> {
    if !is_internal_secret(name) {
        return Ok(());
    }
    Err(Diagnosis::new(Code::Usage, format!("Patchbay keeps `{name}` for a sign-in, or for unlinking a client"))
        .hint("it is deleted when you sign out or unlink"))
}

/// The values that a server would ask for if none were stored, under the names by which the user must set them.
pub(crate) async fn all_inputs(server: &Server) -> Result<Vec<Input>, Diagnosis> {
    let definition = server.definition.load_full();
    let common_copy = CopyContext::default();
    let listing = server.services.launcher.with_values(&definition, &common_copy, |config, values| {
        // An answer wins over an inherited variable, so an input is listed even if its variable is set.
        let mut env = values.env.clone();
        env.retain(|name, _| config.input_vars.iter().all(|input| input.name != *name));
        let mut inputs = config.missing_inputs(&ValueSources { env: &env, secret: &|_| Ok(None), ..*values })?;
        // A reference that has a default is never missing.
        for secret in config.secret_references() {
            if inputs.iter().all(|input| input.secret != secret) {
                inputs.push(Input::for_secret(secret));
            }
        }
        Ok(inputs)
    });
    let mut inputs = listing.await?;
    for input in &mut inputs {
        input.secret = definition.identity.present_name(&input.secret);
    }
    Ok(inputs)
}

/// The servers that use each secret, by the secret's name in the store. That name has a server's id where the user
/// writes the server's name.
pub(crate) async fn users_by_stored_name(servers: &ServerTable) -> BTreeMap<String, Vec<Arc<Server>>> {
    let mut users: BTreeMap<String, Vec<Arc<Server>>> = BTreeMap::new();
    for server in servers.all() {
        let identity = server.definition.load().identity.clone();
        let names = names_looked_up_by(&server).await;
        let stored_names: BTreeSet<String> = names.iter().filter_map(|name| identity.stored_name(name)).collect();
        for stored_name in stored_names {
            users.entry(stored_name).or_default().push(server.clone());
        }
    }
    users
}

/// Restarts the servers that use any of these secrets, and returns those servers.
async fn reload_users_of(servers: &ServerTable, names: &[String]) -> Vec<Arc<Server>> {
    let identities = servers.identities.load_full();
    let mut users = users_by_stored_name(servers).await;
    let mut affected = BTreeMap::new();
    for name in names {
        for server in users.remove(&identities.stored_name(name)).unwrap_or_default() {
            affected.insert(server.name(), server);
        }
    }
    for server in affected.values() {
        server.forget_lists_and_restart().await;
    }
    affected.into_values().collect()
}

/// The secrets that a launch looks up, be they stored or not. The answers to the server's inputs are among them.
async fn names_looked_up_by(server: &Server) -> BTreeSet<String> {
    let definition = server.definition.load_full();
    let common_copy = CopyContext::default();
    // The entry is resolved with a look-up that finds no secret, and only notes each name that is asked for.
    let noting = server.services.launcher.with_values(&definition, &common_copy, |config, values| {
        // Resolving stops at a failure, such as a missing `env_file`, so the entry's references are counted first.
        let names = RefCell::new(config.secret_references());
        let only_note = |name: &str| {
            names.borrow_mut().insert(name.to_owned());
            Ok(None)
        };
        let _ = config.missing_inputs(&ValueSources { secret: &only_note, ..*values });
        Ok(names.into_inner())
    });
    noting.await.unwrap_or_default()
}
