//! Making a saved server of a client's entry.

use patchbay_config::{ClientKind, Entry, EntryWarning, MCPServerConfigV2, Scope, Settings, WarningKind};
use patchbay_diagnosis::Diagnosis;

use super::Adoption;
use super::editor::Editor;
use super::server_settings::follow_client;
use super::timeouts::Timeouts;

/// The saved server that an entry is to lead to.
pub(super) struct Destination {
    pub name: String,
    /// The server to add under that name, if no saved server launches the same as the entry.
    new_server: Option<MCPServerConfigV2>,
}

impl Destination {
    pub fn is_saved(&self) -> bool {
        self.new_server.is_none()
    }
}

/// Finds the saved server that would serve the client as `entry` does, or else a name for a new server.
pub(super) fn find_destination(
    editor: &Editor,
    entry: &Entry,
    definition: &MCPServerConfigV2,
) -> Result<Destination, Diagnosis> {
    let mut server = definition.as_run_by(editor.client);
    for saved in candidates(editor, entry, &server) {
        if can_replace(editor, saved, entry, &server)? {
            return Ok(Destination { name: saved.name.clone(), new_server: None });
        }
    }
    server.name = free_server_name(editor, entry);
    // The tool lists stay with the client, in its entry or its profile, so that they bind no other client.
    server.settings.disabled_tools.clear();
    server.settings.enabled_tools = None;
    server.extra.clear();
    Ok(Destination { name: server.name.clone(), new_server: Some(server) })
}

/// The first of `NAME`, `NAME-CLIENT`, `NAME-CLIENT-2` and so on that no saved server has.
fn free_server_name(editor: &Editor, entry: &Entry) -> String {
    if !editor.saved.has(&entry.name) {
        return entry.name.clone();
    }
    let with_client = format!("{}-{}", entry.name, editor.client);
    let mut name = with_client.clone();
    let mut number = 2;
    while editor.saved.has(&name) {
        name = format!("{with_client}-{number}");
        number += 1;
    }
    name
}

/// Whether `saved` has a name that [`free_server_name`] may have given it for `entry`.
fn is_named_after(saved: &MCPServerConfigV2, entry: &Entry, client: ClientKind) -> bool {
    let Some(rest) = saved.name.strip_prefix(&entry.name) else { return false };
    rest.is_empty() || rest.starts_with(&format!("-{client}"))
}

/// The saved servers that are worth comparing with `entry`, whose server is `own`. The one of its name comes first.
fn candidates<'a>(editor: &'a Editor, entry: &Entry, own: &MCPServerConfigV2) -> Vec<&'a MCPServerConfigV2> {
    let own_values = own.launch_values();
    let values_as_remote = own.without_mcp_remote().map(|remote| remote.launch_values());
    let mut candidates = Vec::new();
    for (saved, values) in editor.saved.with_launch_values() {
        let is_candidate = is_named_after(saved, entry, editor.client)
            || values.may_equal(&own_values)
            || values_as_remote.as_ref().is_some_and(|as_remote| values.may_equal(as_remote));
        if is_candidate && !saved.settings.disabled {
            candidates.push(saved);
        }
    }
    candidates.sort_by_key(|saved| saved.name != entry.name);
    candidates
}

/// Whether `saved` launches the same as `entry`, whose server is `own`.
fn can_replace(
    editor: &Editor,
    saved: &MCPServerConfigV2,
    entry: &Entry,
    own: &MCPServerConfigV2,
) -> Result<bool, Diagnosis> {
    // Two entries that both ask for a value may be given different values.
    if saved.name != entry.name && own.asks_for_input() {
        return Ok(false);
    }
    let identities = editor.saved.document.identities();
    if editor.linker.secrets.launch_same(saved, own, identities)? {
        return Ok(true);
    }
    // An entry that `unlink` wrote says the same as its server, but in the client's format.
    let may_come_from_unlink = is_named_after(saved, entry, editor.client) || own.without_mcp_remote().is_some();
    if !may_come_from_unlink || saved.input_vars != own.input_vars {
        return Ok(false);
    }
    let (written_back, _secrets) = editor.linker.write_back(editor.client, entry, saved, identities)?;
    let own_oauth = own.transport.remote().and_then(|remote| remote.oauth.as_ref());
    let saved_oauth = saved.transport.remote().and_then(|remote| remote.oauth.as_ref());
    let keeps_oauth_settings = own_oauth.is_none() || own_oauth == saved_oauth;
    Ok(written_back.entry == entry.written && written_back.left_out.is_empty() && keeps_oauth_settings)
}

/// Plans to save the server of `entry`, or to fit the saved server to this client too.
pub(super) fn adopt(
    editor: &mut Editor,
    entry: &Entry,
    destination: Destination,
    accepted_losses: Vec<String>,
    needs_sign_in: bool,
) -> Result<(), Diagnosis> {
    let timeouts = Timeouts::for_entry(entry, editor.client, &editor.client_settings);
    let mut warnings = accepted_losses;
    for warning in &entry.warnings {
        if matters_when_linked(warning, entry, editor.client) {
            warnings.push(warning.message.clone());
        }
    }

    let Destination { name, new_server } = destination;
    let is_new = new_server.is_some();
    let mut secrets = Vec::new();
    if let Some(mut server) = new_server {
        if name != entry.name {
            warnings.push(format!("another server is saved as `{}`, so this one is saved as `{name}`", entry.name));
        }
        follow_client(&mut server, None, timeouts);
        secrets = add_server(editor, server)?;
    }

    let Some(saved) = editor.saved.servers.iter_mut().find(|saved| saved.name == name) else { return Ok(()) };
    let settings_before = saved.settings.clone();
    follow_client(saved, editor.saved.document.entry(&name), timeouts);
    if saved.settings != settings_before {
        editor.plan.changed_servers.push(saved.clone());
    }
    warnings.extend(warnings_about_settings(saved, &settings_before));
    editor.plan.preview.adopted.push(Adoption {
        entry: entry.name.clone(),
        server: name,
        target: saved.masked().target(),
        is_new,
        per_project: saved.settings.scope == Scope::Project,
        secrets,
        warnings,
        needs_sign_in,
    });
    Ok(())
}

/// Plans to save `server`, and returns the names under which its secrets go to the store.
fn add_server(editor: &mut Editor, server: MCPServerConfigV2) -> Result<Vec<String>, Diagnosis> {
    let identity = editor.saved.document.identities().if_saved(&server);
    let (without_secrets, secrets) = editor.linker.secrets.separate(&server, &identity)?;
    let names = secrets.iter().map(|secret| secret.name.clone()).collect();
    editor.plan.new_servers.push(without_secrets);
    editor.plan.new_secrets.extend(secrets);
    editor.saved.add(server);
    Ok(names)
}

fn warnings_about_settings(saved: &MCPServerConfigV2, settings_before: &Settings) -> Vec<String> {
    let name = &saved.name;
    let settings = &saved.settings;
    let mut warnings = Vec::new();
    if Timeouts::of_saved(settings) != Timeouts::of_saved(settings_before) {
        warnings.push(format!("the saved `{name}` gets longer time limits, to match this client's"));
    }
    if !settings.disabled_tools.is_empty() || settings.enabled_tools.is_some() {
        warnings
            .push(format!("the tools that are switched off for the saved `{name}` are hidden from this client too"));
    }
    if saved.transport.stdio().is_some() && settings.scope == Scope::Shared {
        warnings.push(format!(
            "the saved `{name}` is shared by all clients (`scope`), so it does not run in the client's folder"
        ));
    }
    warnings
}

/// An entry's warnings are written for importing. Linking loses less, since the entry stays in the client's file.
fn matters_when_linked(warning: &EntryWarning, entry: &Entry, client: ClientKind) -> bool {
    match warning.kind {
        // The linked entry keeps its approvals, its place and the rules that name it.
        WarningKind::ApprovalLeftOut | WarningKind::OnlyInOneProject | WarningKind::ToolsSwitchedOff => false,
        // The linked entry keeps the key, or the key has been counted among the losses.
        WarningKind::UnreadKey => false,
        WarningKind::ExpandsReferences => {
            let are_references_escaped = entry.server.as_ref().is_ok_and(|server| server.as_run_by(client) != *server);
            !are_references_escaped
        }
        // The entry's obstacle has been counted among the losses.
        WarningKind::Other => entry.obstacle.as_ref() != Some(&warning.message),
    }
}
