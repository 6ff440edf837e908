//! Why an entry cannot be linked, or not without loss. Such an entry stays in the client, and goes on working there.

use std::path::Path;

use patchbay_config::client::{Quirk, StoredInput};
use patchbay_config::{ClientKind, Entry, MCPServerConfigV2, ValueSources};

use super::adopt::Destination;
use super::editor::Editor;
use super::keys::{is_blank, is_connection_key, own_keys};
use crate::Machine;
use crate::client_settings::{PolicyChange, PolicyEntry};

/// Any client may be written for Node, which reads this variable.
const NODE_TLS_VARIABLE: &str = "NODE_TLS_REJECT_UNAUTHORIZED";

/// The server of `entry`, or why there is no sense in linking the entry, whatever the user asks.
pub(super) fn linkable_server<'a>(editor: &Editor, entry: &'a Entry) -> Result<&'a MCPServerConfigV2, String> {
    let server = entry.server.as_ref().map_err(String::clone)?;
    if entry.name.is_empty() {
        return Err("it has no name".into());
    }
    if server.points_at_patchbay(editor.linker.gateway_port) {
        return Err("it already points at Patchbay".into());
    }
    if server.settings.disabled {
        return Err("it is switched off in the client".into());
    }
    let project = entry.project.as_ref().map(Path::new);
    if let Some(file) = editor.client_settings.file_that_blocks(&PolicyEntry::of(entry), project) {
        return Err(format!("it is switched off in the client, by {}", file.display()));
    }
    if entry.shadows {
        return Err("it is defined more than once".into());
    }
    if entry.path.first().is_some_and(|container| container == "powers") {
        return Err("it belongs to a power, which Kiro manages".into());
    }
    if entry.written["remoteConfigured"] == true {
        return Err("it belongs to your organisation's config, which Cline manages".into());
    }
    Ok(server)
}

/// Why Patchbay would refuse to send the credentials of an entry, going by the variables that it can see now.
pub(super) fn unencrypted_credentials(
    editor: &Editor,
    own: &MCPServerConfigV2,
    destination: &Destination,
) -> Option<String> {
    let server = editor.saved.get(&destination.name).unwrap_or(own);
    server.transport.remote()?;
    let Machine { env, home, folder, .. } = &editor.linker.machine;
    let default_cwd = folder.as_ref().unwrap_or(home);
    let context = ValueSources { env, home, default_cwd, workspace: None, secret: &|_| Ok(None) };
    server.check_encryption_in(&context).err().map(|rejected| rejected.reason)
}

/// What would be lost by linking `entry`, apart from a sign-in.
pub(super) fn losses_of(
    editor: &Editor,
    entry: &Entry,
    server: &MCPServerConfigV2,
    destination: &Destination,
) -> Vec<String> {
    let title = editor.client.title();
    let mut losses = Vec::new();
    if editor.is_tracked_by_git() {
        losses.push("git tracks this file, and a linked server works only on this computer".to_owned());
    }
    losses.extend(entry.obstacle.clone());
    for key in lost_keys(entry, server, editor.client) {
        losses.push(format!("`{key}` cannot be carried over: Patchbay has nothing like it"));
    }
    // A saved server has its own answers, or has already asked for them.
    if !destination.is_saved() && uses_stored_input(entry, editor.client) {
        losses.push(format!("{title} holds a value that it asks for, which Patchbay would have to ask for again"));
    }
    losses.extend(clash_with_overlay(editor, entry));
    let linked_entry = editor.policy_entry(&entry.name, Some(&destination.name));
    match editor.client_settings.policy_change(entry, &linked_entry) {
        Some(PolicyChange::Blocks(file)) => {
            losses.push(format!("the allow-list in {} would block it once it is linked", file.display()));
        }
        Some(PolicyChange::Bypasses(file)) => {
            losses.push(format!("{} blocks it, and would not block it once it is linked", file.display()));
        }
        None => {}
    }
    if server.transport.remote().is_some_and(|remote| !remote.url.starts_with("http://")) {
        for name in tls_variables_in_use(editor.client, &editor.linker.machine) {
            losses.push(format!("{title} may rely on {name} to reach it, which Patchbay does not read"));
        }
    }
    losses
}

/// Some clients combine the entries of one name from several files, key by key. Says so if another file's command, URL
/// or the like would be mixed into the linked entry.
pub(super) fn clash_with_overlay(editor: &Editor, entry: &Entry) -> Option<String> {
    for overlay in editor.client_settings.overlays(entry) {
        let Some(fields) = overlay.written.as_object() else { continue };
        if let Some(key) = fields.keys().find(|key| is_connection_key(key)) {
            let file = overlay.file.display();
            let title = editor.client.title();
            return Some(format!("{file} also sets its `{key}`, and {title} would mix that into the linked server"));
        }
    }
    None
}

/// The keys that say how the server is reached, and that neither the saved server nor the linked entry would have.
fn lost_keys<'a>(entry: &Entry, server: &'a MCPServerConfigV2, client: ClientKind) -> Vec<&'a String> {
    let staying_in_entry = own_keys(&entry.written);
    let is_remote = server.transport.remote().is_some();
    let mut keys = Vec::new();
    for (key, value) in &server.extra {
        // A key such as `verifySsl` says something by being false.
        let has_effect = !is_blank(value) || (*value == false && key.to_lowercase().contains("verify"));
        let is_read_by_client = match key.as_str() {
            "experimental_environment" | "environment_id" => value != "local",
            "dev" => client.has(Quirk::DevelopmentMode),
            // A client ignores a local server's keys in a remote entry, and a remote server's in a local entry.
            "cwd" | "args" | "env_vars" => false,
            _ => is_remote,
        };
        if has_effect && is_read_by_client && !staying_in_entry.contains_key(key) {
            keys.push(key);
        }
    }
    keys
}

/// Whether the entry asks for a value that the client keeps in a store of its own.
fn uses_stored_input(entry: &Entry, client: ClientKind) -> bool {
    match client.record().variables.stored_input {
        Some(StoredInput::Reference(start)) => entry.written.to_string().contains(start),
        Some(StoredInput::ListedUnder(key)) => !is_blank(&entry.written[key]),
        None => false,
    }
}

/// The variables that are set, and by which `client` secures its connections in a way that Patchbay does not.
fn tls_variables_in_use(client: ClientKind, machine: &Machine) -> Vec<&'static str> {
    let mut names = client.record().variables.for_tls.to_vec();
    names.push(NODE_TLS_VARIABLE);
    // `1` is Node's default.
    names.retain(|name| machine.env.get(*name).is_some_and(|value| !value.is_empty() && value != "1"));
    names
}
