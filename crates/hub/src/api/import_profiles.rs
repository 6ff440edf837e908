//! Imports the profiles too when the imported text is another home's `servers.json`.

use std::collections::{BTreeSet, HashMap, HashSet};

use patchbay_config::{Document, Profile, Profiles, Warning, parse_json};
use patchbay_diagnosis::{Code, Diagnosis};

use super::import::{Choice, Comparison, ImportReport};

/// The profiles in an imported text. No AI client has a `profiles` key at the top of its JSON config, so such a key is
/// Patchbay's.
pub(super) fn profiles_in(text: &str) -> Profiles {
    match parse_json(text) {
        Ok(config) if config["mcpServers"].is_object() || config["servers"].is_array() => {
            Profiles::read(config.get("profiles"))
        }
        _ => Profiles::default(),
    }
}

/// Adds each profile whose name is free, and says in `report` what became of it. The servers must have been imported
/// before. A saved profile is never changed, since it decides what its clients may do.
pub(super) fn add_profiles(
    profiles: &Profiles,
    choices: &HashMap<String, Choice>,
    document: &mut Document,
    report: &mut ImportReport,
) {
    let mut messages = Vec::new();
    if let Some(problem) = &profiles.problem {
        messages.push(problem.message.clone());
    }
    let arrived = arrived_servers(choices, report);
    for (name, profile) in &profiles.by_name {
        match profile.clone().and_then(|profile| add_profile(name, profile, choices, &arrived, document)) {
            Ok(notes) => messages.extend(notes),
            Err(problem) if problem.code == Code::NameTaken => {
                messages.push(format!("the profile `{name}` is left out: the saved one of that name stays as it is"));
            }
            Err(problem) => messages.push(format!("the profile `{name}` is left out: {}", problem.message)),
        }
    }
    report.warnings.extend(messages.into_iter().map(|message| Warning { server: None, message }));
}

/// The names under which the imported servers are saved, or in a dry run would be.
fn arrived_servers(choices: &HashMap<String, Choice>, report: &ImportReport) -> HashSet<String> {
    let mut names = HashSet::new();
    for server in &report.servers {
        let has_arrived = match (server.comparison, choices.get(&server.name)) {
            (Comparison::Same, _) | (_, Some(Choice::Replace)) => true,
            (Comparison::New, choice) => !matches!(choice, Some(Choice::Skip)),
            (Comparison::Clash, _) => false,
        };
        if has_arrived || server.saved {
            names.insert(server.name.clone());
        }
    }
    names
}

/// Adds one profile, with only the servers that were imported. Gives notes for the user.
fn add_profile(
    name: &str,
    mut imported: Profile,
    choices: &HashMap<String, Choice>,
    arrived: &HashSet<String>,
    document: &mut Document,
) -> Result<Vec<String>, Diagnosis> {
    let is_new_name =
        |server: &String| choices.values().any(|choice| matches!(choice, Choice::Rename { name } if name == server));
    let under_own_names: BTreeSet<&String> = arrived.iter().filter(|server| !is_new_name(server)).collect();
    imported.list_other_servers(under_own_names);
    let mut profile = Profile::default();
    let mut left_out = Vec::new();
    for (server, tools) in imported.servers {
        let saved_as = match choices.get(&server) {
            Some(Choice::Rename { name }) => name,
            _ => &server,
        };
        // In this home, the name of a server that did not arrive may stand for another server, now or later.
        if arrived.contains(saved_as) {
            profile.servers.insert(saved_as.clone(), tools);
        } else {
            left_out.push(format!("`{server}`"));
        }
    }
    // `other_servers` does not come along, since here it would stand for servers that the profile's author never saw.
    for (server, tools) in imported.hidden_servers {
        if arrived.contains(&server) && !profile.names(&server) {
            profile.hidden_servers.insert(server, tools);
        }
    }
    if document.profiles().get(name).is_ok_and(|saved| *saved == profile) {
        return Ok(Vec::new());
    }
    document.add_profile(name, &profile)?;
    let mut notes =
        vec![format!("the profile `{name}` is imported too, but no client has it until you assign it to one")];
    if !left_out.is_empty() {
        notes.push(format!("the profile `{name}` loses the servers that are not imported: {}", left_out.join(", ")));
    }
    Ok(notes)
}
