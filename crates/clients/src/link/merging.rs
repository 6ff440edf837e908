//! Decides which entries `link --merged` can replace with the merged entry, a single entry that serves the client's
//! whole profile. An entry stays separate if the client would lose a rule or a setting by that.

use patchbay_config::{Entry, ToolChoice};

use super::editor::Editor;
use super::keys::{blanket_approval, unmergeable_key};
use crate::Installed;
use crate::client_settings::{PolicyChange, PolicyEntry};
use crate::paths::is_same_file;

/// Why the file cannot have a merged entry at all.
pub(super) fn obstacle_to_merging(editor: &Editor) -> Option<String> {
    if let Some(file) = editor.client_settings.file_that_blocks(&merged_policy_entry(editor), None) {
        return Some(format!("{} would block the combined server", file.display()));
    }
    if editor.merged_entry.is_some() {
        return None;
    }
    // A client has one profile, so the merged entries of two files would each list the other's servers.
    for (client, file) in editor.linker.changed_files() {
        let is_other_file_of_client = client == editor.client && !is_same_file(&file, &editor.plan.file.path);
        if is_other_file_of_client && Installed::read(client, &file).merged {
            return Some(format!("{} has a combined server, which would list this file's servers too", file.display()));
        }
    }
    None
}

/// Why `entry` must stay an entry of its own beside the merged entry.
pub(super) fn reason_to_stay_separate(editor: &Editor, entry: &Entry) -> Option<String> {
    if let Some(project) = &entry.project {
        return Some(format!("it belongs to the project {project}"));
    }
    if entry.server.as_ref().is_ok_and(|server| server.settings.disabled) {
        return Some("it is switched off in the client".to_owned());
    }
    if let Some(key) = unmergeable_key(&entry.written, editor.client) {
        return Some(format!("its `{key}` would not hold for the combined server"));
    }
    // In OpenCode's second format, Patchbay gives a merged entry no timeout.
    if editor.is_in_second_format() && !entry.written["timeout"].is_null() {
        return Some("its `timeout` would not hold for the combined server".to_owned());
    }
    if blanket_approval(&entry.written, editor.client) != editor.merged_approval
        && let Some(key) = editor.client.record().entry.approval_key
    {
        return Some(format!("its `{key}` is not that of the combined server"));
    }
    if let Some(file) = editor.client_settings.unreadable_file() {
        return Some(format!("{} may have rules for it, and cannot be read", file.display()));
    }
    reason_in_client_settings(editor, entry)
}

/// The part of [`reason_to_stay_separate`] that lies outside the entry itself.
pub(super) fn reason_in_client_settings(editor: &Editor, entry: &Entry) -> Option<String> {
    match editor.client_settings.policy_change(entry, &merged_policy_entry(editor)) {
        Some(PolicyChange::Blocks(file)) => Some(format!("{} would block the combined server", file.display())),
        Some(PolicyChange::Bypasses(file)) => Some(format!("{} switches it off by name", file.display())),
        None => reason_to_keep_name(editor, &entry.name),
    }
}

/// Says where the client relies on having an entry called `name`.
pub(super) fn reason_to_keep_name(editor: &Editor, name: &str) -> Option<String> {
    if let Some(file) = editor.client_settings.file_with_rule_for(name, Some(&editor.merged_entry_name())) {
        return Some(format!("a rule in {} names it or its tools", file.display()));
    }
    let namesakes = editor.client_settings.namesakes(name);
    Some(format!("another server in {} has its name", namesakes.first()?.file.display()))
}

/// How the client's allow-lists see the merged entry, or would see a new one.
fn merged_policy_entry(editor: &Editor) -> PolicyEntry {
    match &editor.merged_entry {
        Some(merged_entry) => PolicyEntry::of(merged_entry),
        None => editor.policy_entry(&editor.merged_entry_name(), None),
    }
}

/// The tools that the client has through `entry`.
pub(super) fn tools_through(editor: &Editor, entry: &Entry) -> ToolChoice {
    let hidden_tools = editor.client_settings.tools_hidden_everywhere();
    let mut tools = tools_listed_in(entry);
    tools.narrow(&ToolChoice { disabled_tools: hidden_tools, ..ToolChoice::default() });
    tools
}

/// The tools that `entry` itself switches on and off.
pub(super) fn tools_listed_in(entry: &Entry) -> ToolChoice {
    let Ok(server) = &entry.server else { return ToolChoice::default() };
    let mut enabled_tools = server.settings.enabled_tools.clone();
    for name in enabled_tools.iter_mut().flatten() {
        // Gemini CLI allows `TOOL(…)` in its list, and goes by the name alone.
        if let Some(parenthesis) = name.find('(') {
            name.truncate(parenthesis);
        }
    }
    ToolChoice { enabled_tools, disabled_tools: server.settings.disabled_tools.clone(), own_entry: false }
}

/// A note for the user, if the merged `servers` now see variables that their client gave to only one of them.
pub(super) fn note_on_shared_variables(editor: &Editor, servers: &[String]) -> Option<String> {
    if servers.len() < 2 || !editor.client.withholds_variables() {
        return None;
    }
    let mut names = Vec::new();
    for server in servers.iter().filter_map(|server| editor.saved.get(server)) {
        names.extend(server.inherited_variables().into_iter().map(|variable| variable.name));
    }
    if names.is_empty() {
        return None;
    }
    names.sort();
    names.dedup();
    Some(format!("every local server behind the combined server can read {}", names.join(", ")))
}
