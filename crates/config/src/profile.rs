//! Profiles: named sets of servers and tools, under `profiles` in `servers.json`.

use indexmap::{IndexMap, IndexSet};
use patchbay_diagnosis::{Code, Diagnosis};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::entry::kind_of;
use crate::tool_patterns::{check_enabled_tools, is_offered, matches_any};
use crate::{Document, Identities};

const PROFILES_KEY: &str = "profiles";
const KEYS_OF_A_PROFILE: [&str; 3] = ["servers", "hidden_servers", "other_servers"];
const MAX_PROFILES: usize = 1000;

/// All that a client with this profile sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Profile {
    /// Its servers, by name. A name that no server has stands for nothing.
    pub servers: IndexMap<String, ToolChoice>,
    /// The servers that were unticked, each with the tools that it has when it is ticked again.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[ts(as = "Option<IndexMap<String, ToolChoice>>", optional)]
    pub hidden_servers: IndexMap<String, ToolChoice>,
    /// Whether it also has every server that neither list names, such as one that is added later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub other_servers: bool,
}

/// Which tools of one server a profile has. A `*` in a name stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
// A misspelt key would otherwise show what it was meant to hide.
#[serde(deny_unknown_fields)]
pub struct ToolChoice {
    /// The only ones, if not all.
    #[serde(default, alias = "enabledTools", skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub enabled_tools: Option<Vec<String>>,
    /// Those that it never has.
    #[serde(default, alias = "disabledTools", skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub disabled_tools: Vec<String>,
    /// Whether the client has the server only through an entry of its own, and so not among the merged ones.
    #[serde(default, alias = "ownEntry", skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub own_entry: bool,
}

impl ToolChoice {
    /// Whether the profile has `tool`.
    pub fn has(&self, tool: &str) -> bool {
        is_offered(self.enabled_tools.as_deref(), &self.disabled_tools, tool)
    }

    /// Leaves only the tools that `other` has too.
    pub fn narrow(&mut self, other: &Self) {
        if let Some(theirs) = &other.enabled_tools {
            self.enabled_tools = match &self.enabled_tools {
                Some(ours) => Some(union(&patterns_within(ours, theirs), &patterns_within(theirs, ours))),
                None => Some(theirs.clone()),
            };
        }
        self.disabled_tools = union(&self.disabled_tools, &other.disabled_tools);
    }

    fn read(written: &Value) -> Result<Self, String> {
        let choice = Self::deserialize(written).map_err(|error| error.to_string())?;
        check_enabled_tools(choice.enabled_tools.as_deref())?;
        Ok(choice)
    }
}

/// The `patterns` that one of `outer` matches as if they were names, as `read_*` matches `read_file*`. Two patterns
/// that merely overlap, as `a*` and `*b` do, do not count, which errs towards fewer tools.
fn patterns_within(patterns: &[String], outer: &[String]) -> Vec<String> {
    patterns.iter().filter(|pattern| matches_any(outer, pattern)).cloned().collect()
}

fn union(first: &[String], second: &[String]) -> Vec<String> {
    let distinct: IndexSet<&String> = first.iter().chain(second).collect();
    distinct.into_iter().cloned().collect()
}

impl Profile {
    /// A profile of these servers, each with all its tools.
    pub fn of(servers: impl IntoIterator<Item = String>) -> Self {
        let servers = servers.into_iter().map(|server| (server, ToolChoice::default())).collect();
        Self { servers, ..Self::default() }
    }

    /// Whether either list names `server`.
    pub fn names(&self, server: &str) -> bool {
        self.servers.contains_key(server) || self.hidden_servers.contains_key(server)
    }

    /// Puts a server into the profile. One that was hidden comes back with the tools that it had.
    pub fn show(&mut self, server: &str) -> &mut ToolChoice {
        let tools = self.hidden_servers.shift_remove(server).unwrap_or_default();
        self.servers.entry(server.to_owned()).or_insert(tools)
    }

    /// Takes a server out of the profile, and keeps its choice of tools for [`Self::show`].
    pub fn hide(&mut self, server: &str) {
        let tools = self.servers.shift_remove(server).or_else(|| self.hidden_servers.shift_remove(server));
        let tools = tools.unwrap_or_default();
        if self.other_servers || tools != ToolChoice::default() {
            self.hidden_servers.insert(server.to_owned(), tools);
        }
    }

    /// Lists under `servers` those of the `saved` servers that the profile has by `other_servers`.
    pub fn list_other_servers<'a>(&mut self, saved: impl IntoIterator<Item = &'a String>) {
        if !self.other_servers {
            return;
        }
        for server in saved {
            if !self.names(server) {
                self.show(server);
            }
        }
    }

    /// A server that `other_servers` would let in gets the limits of the servers that it may be a rename of.
    fn carry_limits_over(&mut self, identities: &Identities) {
        if !self.other_servers {
            return;
        }
        for identity in identities.saved() {
            let former_names = &identity.possible_former_names;
            if former_names.is_empty() || identity.names_in_profiles().any(|name| self.names(name)) {
                continue;
            }
            let mut tools = ToolChoice::default();
            let mut is_hidden = false;
            for former in former_names {
                if let Some(former_tools) = self.servers.get(former).or(self.hidden_servers.get(former)) {
                    tools.narrow(former_tools);
                    is_hidden |= !self.servers.contains_key(former);
                }
            }
            let list = if is_hidden { &mut self.hidden_servers } else { &mut self.servers };
            list.insert(identity.name.to_string(), tools);
        }
    }

    /// Says whether servers that are added later are in the profile. Each of the `saved` servers stays in or out.
    pub fn set_other_servers(&mut self, other_servers: bool, saved: &[String]) {
        self.list_other_servers(saved);
        self.other_servers = other_servers;
        for server in saved {
            if !self.servers.contains_key(server) {
                self.hide(server);
            }
        }
    }

    /// Gives a server its new name in both lists, or with `None` takes it out of them.
    pub fn move_server(&mut self, server: &str, new_name: Option<&str>) {
        if let Some(new_name) = new_name
            && new_name != server
            && self.names(server)
        {
            // What was left under the new name was said of another server.
            self.servers.shift_remove(new_name);
            self.hidden_servers.shift_remove(new_name);
        }
        for servers in [&mut self.servers, &mut self.hidden_servers] {
            if let Some((position, _, choice)) = servers.shift_remove_full(server)
                && let Some(new_name) = new_name
            {
                servers.insert_before(position, new_name.to_owned(), choice);
            }
        }
    }

    /// Whether having this profile is the same as having none.
    pub fn hides_nothing(&self) -> bool {
        let has_every_tool = self.servers.values().all(|tools| *tools == ToolChoice::default());
        self.other_servers && self.hidden_servers.is_empty() && has_every_tool
    }

    fn read(written: &Value) -> Result<Self, String> {
        let fields = written.as_object().ok_or_else(|| format!("it is {}, not an object", kind_of(written)))?;
        if let Some(other) = fields.keys().find(|key| !KEYS_OF_A_PROFILE.contains(&key.as_str())) {
            return Err(format!(
                "it has the key `{other}`, and a profile has only `{}`",
                KEYS_OF_A_PROFILE.join("`, `")
            ));
        }
        let mut profile = Self { servers: read_servers(written, "servers")?, ..Self::default() };
        if fields.contains_key("hidden_servers") {
            profile.hidden_servers = read_servers(written, "hidden_servers")?;
        }
        if let Some(value) = fields.get("other_servers") {
            profile.other_servers = value.as_bool().ok_or("`other_servers` must be true or false")?;
        }
        if let Some(server) = profile.servers.keys().find(|server| profile.hidden_servers.contains_key(*server)) {
            return Err(format!("`{server}` is in both `servers` and `hidden_servers`"));
        }
        Ok(profile)
    }
}

/// Reads one of a profile's lists of servers.
fn read_servers(profile: &Value, key: &str) -> Result<IndexMap<String, ToolChoice>, String> {
    let mut servers = IndexMap::new();
    match &profile[key] {
        Value::Object(choices) => {
            for (server, choice) in choices {
                if !choice.is_object() {
                    return Err(format!("`{server}` is {}: write {{}} for all its tools", kind_of(choice)));
                }
                let choice = ToolChoice::read(choice).map_err(|reason| format!("`{server}`: {reason}"))?;
                servers.insert(server.clone(), choice);
            }
        }
        Value::Array(names) => {
            for name in names {
                let name = name.as_str().ok_or_else(|| format!("`{key}` has an item that is not a name"))?;
                servers.insert(name.to_owned(), ToolChoice::default());
            }
        }
        _ => return Err(format!("it has no object or list called `{key}`")),
    }
    Ok(servers)
}

/// The profiles of a file. One that cannot be read spoils no other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles {
    /// In file order.
    pub by_name: IndexMap<String, Result<Profile, Diagnosis>>,
    /// Why there are none, if `profiles` itself cannot be read.
    pub problem: Option<Diagnosis>,
}

impl Profiles {
    /// Reads the value of `profiles`, if there is one.
    pub fn read(written: Option<&Value>) -> Self {
        let mut profiles = Self::default();
        match written {
            None | Some(Value::Null) => {}
            Some(Value::Object(all)) if all.len() > MAX_PROFILES => {
                profiles.problem = Some(unreadable(format!("there are more than {MAX_PROFILES} profiles")));
            }
            Some(Value::Object(all)) => {
                for (name, written) in all {
                    let profile = Profile::read(written)
                        .map_err(|reason| unreadable(format!("the profile `{name}` cannot be read: {reason}")));
                    profiles.by_name.insert(name.clone(), profile);
                }
            }
            Some(other) => {
                profiles.problem = Some(unreadable(format!("`profiles` is {}, not an object", kind_of(other))));
            }
        }
        profiles
    }

    /// Lists in each profile those of the `saved` servers that it has by `other_servers`.
    ///
    /// A server that a profile still knows by an old name is no new one, and must not escape what the profile says of it.
    pub fn list_other_servers(&mut self, saved: &[String], identities: &Identities) {
        let renames = identities.unfinished_renames();
        for profile in self.by_name.values_mut().flatten() {
            profile.carry_limits_over(identities);
            let mut others: Vec<&String> = saved.iter().collect();
            others.retain(|server| !renames.iter().any(|(from, to)| to == *server && profile.names(from)));
            profile.list_other_servers(others);
        }
    }

    /// Fails if there is no such profile, or if it cannot be read.
    pub fn get(&self, name: &str) -> Result<&Profile, Diagnosis> {
        match self.by_name.get(name) {
            Some(Ok(profile)) => Ok(profile),
            Some(Err(problem)) => Err(problem.clone()),
            None => Err(self.why_absent(name)),
        }
    }

    fn why_absent(&self, name: &str) -> Diagnosis {
        if let Some(problem) = &self.problem {
            return problem.clone();
        }
        Diagnosis::new(Code::NotFound, format!("there is no profile `{name}`"))
            .terminal_hint("`patchbay profile list` shows them")
    }
}

fn unreadable(message: String) -> Diagnosis {
    Diagnosis::new(Code::Unreadable, message).hint("fix it under `profiles` in servers.json")
}

impl Document {
    /// The profiles as they now stand.
    pub fn profiles(&self) -> Profiles {
        Profiles::read(self.get_path(&[PROFILES_KEY]))
    }

    pub fn add_profile(&mut self, name: &str, profile: &Profile) -> Result<(), Diagnosis> {
        if name.trim() != name || !(1..=64).contains(&name.chars().count()) || name.contains(char::is_control) {
            let message = "a profile's name has 1 to 64 visible characters, with no space at either end";
            return Err(Diagnosis::new(Code::Usage, message));
        }
        let Profiles { by_name, problem } = self.profiles();
        if let Some(problem) = problem {
            return Err(problem);
        }
        if by_name.contains_key(name) {
            return Err(Diagnosis::new(Code::NameTaken, format!("there is already a profile called `{name}`"))
                .hint("choose another name"));
        }
        if by_name.len() >= MAX_PROFILES {
            return Err(Diagnosis::new(Code::TooLarge, format!("there are {MAX_PROFILES} profiles already")));
        }
        self.set_path(&[PROFILES_KEY, name], Some(&json!(profile)))
    }

    /// Changes a profile, touching only what differs. A plain list of names stays one while it can.
    pub fn change_profile(&mut self, name: &str, change: impl FnOnce(&mut Profile)) -> Result<(), Diagnosis> {
        let before = self.profiles().get(name)?.clone();
        let mut after = before.clone();
        after.carry_limits_over(self.identities());
        change(&mut after);
        if !after.servers.iter().eq(&before.servers) {
            self.set_servers(&[PROFILES_KEY, name, "servers"], &after.servers)?;
        }
        if after.hidden_servers != before.hidden_servers {
            let path = [PROFILES_KEY, name, "hidden_servers"];
            if after.hidden_servers.is_empty() {
                self.set_path(&path, None)?;
            } else {
                self.set_servers(&path, &after.hidden_servers)?;
            }
        }
        if after.other_servers != before.other_servers {
            self.set_path(&[PROFILES_KEY, name, "other_servers"], after.other_servers.then_some(&Value::Bool(true)))?;
        }
        Ok(())
    }

    fn set_servers(&mut self, path: &[&str], servers: &IndexMap<String, ToolChoice>) -> Result<(), Diagnosis> {
        let stays_a_list = self.get_path(path).is_some_and(Value::is_array)
            && servers.values().all(|choice| *choice == ToolChoice::default());
        let written = if stays_a_list { json!(servers.keys().collect::<Vec<_>>()) } else { json!(servers) };
        self.set_path(path, Some(&written))
    }

    /// Removes a profile, readable or not.
    pub fn remove_profile(&mut self, name: &str) -> Result<(), Diagnosis> {
        let profiles = self.profiles();
        if !profiles.by_name.contains_key(name) {
            return Err(profiles.why_absent(name));
        }
        self.set_path(&[PROFILES_KEY, name], None)
    }

    /// Gives a server its new name in every profile, or with `None` takes it out of them. A later server that takes
    /// the old name must not inherit its clients.
    pub(crate) fn move_in_profiles(&mut self, server: &str, new_name: Option<&str>) -> Result<(), Diagnosis> {
        for (name, readable) in self.profiles().by_name {
            if readable.is_err() {
                continue;
            }
            self.change_profile(&name, |profile| profile.move_server(server, new_name))?;
        }
        Ok(())
    }
}
