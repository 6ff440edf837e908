//! Reading the entries of a client's config, with what the rest of the file says about them.

use patchbay_diagnosis::Diagnosis;
use serde_json::{Value, json};

use super::client::Quirk;
use super::containers::{self, Container, Search, has_servers_inside_mcp, is_entry, members};
use super::other_programs::has_ids_for_keys;
use super::syntax::Tree;
use super::translate::Translation;
use super::{ClientKind, Entry, EntryWarning, WarningKind};
use crate::MCPServerConfigV2;
use crate::container::{check_count, check_name};

/// The entries of `tree` in file order, or `None` if it has no container.
pub(super) fn read_all(
    tree: &Tree,
    client: Option<ClientKind>,
    search: Search,
) -> Result<Option<Vec<Entry>>, Diagnosis> {
    let config = &tree.value;
    let mut containers = containers::find(config, client, search);
    if containers.is_empty() {
        if search == Search::AllContainers && is_entry(config) {
            let name = config["name"].as_str().unwrap_or_default();
            return Ok(Some(vec![read_one(name, Vec::new(), config, config, client)]));
        }
        let allows_top_level_entries =
            search == Search::AllContainers || client.is_some_and(|client| client.has(Quirk::EntriesAtTopLevel));
        if !allows_top_level_entries || !members(config).iter().any(|(_, value)| is_entry(value)) {
            return Ok(None);
        }
        containers.push(Container { path: Vec::new(), value: config });
    }
    check_count(containers.iter().map(|container| members(container.value).len()).sum())?;

    let mut entries = Vec::new();
    for container in containers {
        // In OpenCode's second format, `mcp` holds `servers` and options, and perhaps entries of the first format.
        let holds_options = container.path == ["mcp"] && has_servers_inside_mcp(config);
        let has_inner_names = container.value.is_array() || (client.is_none() && has_ids_for_keys(container.value));
        for (key, written) in members(container.value) {
            let is_option = holds_options && (key == "servers" || !written["type"].is_string());
            if key == "$schema" || is_option {
                continue;
            }
            let inner_name = written["name"].as_str().or(written["key"].as_str()).filter(|_| has_inner_names);
            let name = inner_name.unwrap_or(if container.value.is_array() { "" } else { &key });
            let mut path = container.path.clone();
            path.push(key.clone());
            let mut entry = read_one(name, path, written, config, client);
            entry.shadows = tree.repeated.contains(&entry.path);
            entries.push(entry);
        }
    }
    Ok(Some(entries))
}

fn read_one(name: &str, path: Vec<String>, written: &Value, config: &Value, client: Option<ClientKind>) -> Entry {
    let project = match path.as_slice() {
        [projects, folder, _container, _name] if projects == "projects" => Some(folder.clone()),
        _ => None,
    };
    let mut warnings = Vec::new();
    let mut obstacle = None;
    let mut restriction = None;
    let server = translate(name, project.as_deref(), written, config, client).and_then(|translation| {
        restriction = translation.restriction;
        let (server, messages) =
            MCPServerConfigV2::from_entry(name, &translation.fields.into()).map_err(|rejected| rejected.reason)?;
        obstacle = translation.obstacle;
        warnings = translation.warnings;
        warnings.extend(messages.into_iter().map(|message| warning_of_reading(message, &server)));
        Ok(server)
    });
    let name = name.to_owned();
    let written = written.clone();
    let mut entry = Entry { name, path, project, written, server, warnings, obstacle, restriction, shadows: false };
    if client.is_some_and(|client| client.has(Quirk::OptionsForAllServers)) {
        entry.apply_tool_switches(config);
    }
    entry
}

fn translate(
    name: &str,
    project: Option<&str>,
    written: &Value,
    config: &Value,
    client: Option<ClientKind>,
) -> Result<Translation, String> {
    let mut translation = Translation::of(written, client)?;
    if !name.is_empty() {
        check_name(name).map_err(|rejected| rejected.reason)?;
    }
    apply_server_lists(&mut translation, name, project, config);
    if let Some(project) = project {
        translation.warn_of(WarningKind::OnlyInOneProject, format!("the client has it only in the project {project}"));
    }
    apply_inputs(&mut translation, config);
    if translation.has_quirk(Quirk::OptionsForAllServers) {
        apply_timeout_for_all_servers(&mut translation, config);
    }
    Ok(translation)
}

/// Gives a kind to a warning of `from_entry`. Each begins with the key that it is about, and the keys that were not
/// read are in `extra`.
fn warning_of_reading(message: String, server: &MCPServerConfigV2) -> EntryWarning {
    let is_about_unread_key = server.extra.keys().any(|key| message.starts_with(&format!("`{key}`")));
    let kind = if is_about_unread_key { WarningKind::UnreadKey } else { WarningKind::Other };
    EntryWarning { kind, message }
}

/// Applies Claude Code's list of a project's disabled servers, and Gemini CLI's lists of excluded and allowed ones.
fn apply_server_lists(translation: &mut Translation, name: &str, project: Option<&str>, config: &Value) {
    let disabled_in_project = project.and_then(|project| config["projects"][project]["disabledMcpServers"].as_array());
    let allowed = &config["mcp"]["allowed"];
    if disabled_in_project.is_some_and(|names| names.contains(&json!(name))) {
        translation.disable("`disabledMcpServers` keeps the client from using it");
    } else if is_in_gemini_list(&config["mcp"]["excluded"], name) {
        translation.disable("`mcp.excluded` keeps the client from using it");
    } else if allowed.is_array() && !is_in_gemini_list(allowed, name) {
        translation.disable_on_import("`mcp.allowed` keeps the client from using it");
    }
}

/// Parts of Gemini CLI ignore letter case, and spaces around a name.
fn is_in_gemini_list(list: &Value, name: &str) -> bool {
    let Some(list) = list.as_array() else { return false };
    let name = name.trim().to_lowercase();
    list.iter().filter_map(Value::as_str).any(|listed| listed.trim().to_lowercase() == name)
}

/// Gives an entry the descriptions of the VS Code `inputs` that it uses.
fn apply_inputs(translation: &mut Translation, config: &Value) {
    let entry_text = translation.text();
    let lists = [&config["inputs"], &config["mcp"]["inputs"], &config["mcp.inputs"]];
    for input in lists.into_iter().filter_map(Value::as_array).flatten() {
        let Some(id) = input["id"].as_str() else { continue };
        if !entry_text.contains(&format!("${{input:{id}}}")) {
            continue;
        }
        let is_password = input["password"] == true;
        let placeholder = if is_password { None } else { example_of_input(input) };
        let input_var = json!({
            "name": id,
            "type": "input",
            "description": input["description"].as_str(),
            "placeholder": placeholder,
            "password": is_password,
        });
        translation.push("input_vars", input_var);
    }
}

/// The default of a VS Code input, or else its choices.
fn example_of_input(input: &Value) -> Option<String> {
    if let Some(default) = input["default"].as_str() {
        return Some(default.to_owned());
    }
    let options = input["options"].as_array()?;
    let choices: Vec<&str> = options.iter().filter_map(|option| option.as_str().or(option["value"].as_str())).collect();
    if choices.is_empty() { None } else { Some(choices.join(" | ")) }
}

/// OpenCode's second format has a timeout for all servers.
fn apply_timeout_for_all_servers(translation: &mut Translation, config: &Value) {
    if let Some(millis) = config["mcp"]["timeout"].as_f64()
        && millis > 0.0
    {
        translation.set_if_absent("start_timeout_s", millis / 1000.0);
    }
}
