//! The requests that edit profiles (named sets of servers and tools), assign them to clients, and switch a client's
//! search mode.

use std::sync::Arc;

use indexmap::IndexSet;
use patchbay_config::{Profile, ToolChoice};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::Rights;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::client_profiles::ClientProfiles;
use super::entries::entry_of;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// A profile, and who has it.
#[derive(Serialize, Deserialize, TS)]
pub struct ProfileInfo {
    pub name: String,
    #[serde(flatten)]
    pub profile: Profile,
    /// Why the profile hides everything: it cannot be read, or it is assigned and does not exist.
    pub problem: Option<Diagnosis>,
    pub clients: Vec<String>,
}

/// Every profile that is saved, or that a client has.
#[derive(Serialize, Deserialize, TS)]
pub struct ListProfiles {}

impl Request for ListProfiles {
    const METHOD: &str = "list_profiles";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config, Topic::Clients]);
    type Reply = Vec<ProfileInfo>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<ProfileInfo>, Diagnosis> {
        let current = ClientProfiles::read(hub).await?;
        let assigned = current.rights.values().filter_map(|rights| rights.profile.as_ref());
        let names: IndexSet<&String> = current.profiles.by_name.keys().chain(assigned).collect();
        if names.is_empty()
            && let Some(problem) = &current.profiles.problem
        {
            return Err(problem.clone());
        }
        let mut profiles = Vec::new();
        for name in names {
            let (profile, problem) = match current.profiles.get(name) {
                Ok(profile) => (profile.clone(), None),
                Err(problem) => (Profile::default(), Some(problem)),
            };
            profiles.push(ProfileInfo { name: name.clone(), profile, problem, clients: current.clients_of(name) });
        }
        Ok(profiles)
    }
}

/// Adds a profile.
#[derive(Serialize, Deserialize, TS)]
pub struct CreateProfile {
    pub name: String,
    /// The profile has all the tools of each.
    pub servers: Vec<String>,
}

impl Request for CreateProfile {
    const METHOD: &str = "create_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.edit(move |document| {
            for server in &self.servers {
                entry_of(document, server)?;
            }
            document.add_profile(&self.name, &Profile::of(self.servers))
        })
        .await
    }
}

/// Puts a server into a profile, changes which of the server's tools the profile has, or takes the server out.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeProfile {
    /// The profile's name.
    pub name: String,
    pub server: String,
    /// `null` takes the server out, and forgets its choice of tools.
    pub tools: Option<ToolChoice>,
}

impl Request for ChangeProfile {
    const METHOD: &str = "change_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let Self { name, server, tools } = self;
        hub.edit(move |document| {
            if !document.profiles().get(&name)?.names(&server) {
                entry_of(document, &server)?;
            }
            document.change_profile(&name, |profile| match tools {
                Some(tools) => {
                    // Choosing tools must not bring a server into the merged list, where the client's rules miss it.
                    let choice = profile.show(&server);
                    *choice = ToolChoice { own_entry: choice.own_entry, ..tools };
                }
                None => {
                    *profile.show(&server) = ToolChoice::default();
                    profile.hide(&server);
                }
            })
        })
        .await
    }
}

/// Ticks or unticks a server in a profile. A server that is ticked again has the tools that it had.
#[derive(Serialize, Deserialize, TS)]
pub struct TickInProfile {
    /// The profile's name.
    pub name: String,
    /// `null` stands for the servers that are added later.
    pub server: Option<String>,
    pub on: bool,
}

impl Request for TickInProfile {
    const METHOD: &str = "tick_in_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let Self { name, server, on } = self;
        hub.edit(move |document| {
            let Some(server) = server else {
                let parsed = document.parsed();
                let mut saved: Vec<String> = parsed.servers.into_iter().map(|server| server.name).collect();
                saved.extend(parsed.rejected.into_iter().map(|rejected| rejected.name));
                return document.change_profile(&name, |profile| profile.set_other_servers(on, &saved));
            };
            if !on {
                return document.change_profile(&name, |profile| profile.hide(&server));
            }
            if !document.profiles().get(&name)?.names(&server) {
                entry_of(document, &server)?;
            }
            document.change_profile(&name, |profile| {
                profile.show(&server);
            })
        })
        .await
    }
}

/// Adds a profile that was removed, as `list_profiles` gave it.
#[derive(Serialize, Deserialize, TS)]
pub struct RestoreProfile {
    pub name: String,
    pub profile: Profile,
}

impl Request for RestoreProfile {
    const METHOD: &str = "restore_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.edit(move |document| document.add_profile(&self.name, &self.profile)).await
    }
}

/// Removes a profile that no client has.
#[derive(Serialize, Deserialize, TS)]
pub struct RemoveProfile {
    pub name: String,
}

impl Request for RemoveProfile {
    const METHOD: &str = "remove_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let clients = ClientProfiles::read(hub).await?.clients_of(&self.name);
        if !clients.is_empty() {
            let message = format!("`{}` is the profile of {}", self.name, clients.join(", "));
            return Err(Diagnosis::new(Code::Usage, message).hint("give them another profile, or none, first"));
        }
        hub.edit(move |document| document.remove_profile(&self.name)).await
    }
}

/// Gives a client a profile, at once for its open connections too.
#[derive(Serialize, Deserialize, TS)]
pub struct AssignProfile {
    pub client: String,
    /// The profile's name. With `null` the client sees every server.
    pub profile: Option<String>,
}

impl Request for AssignProfile {
    const METHOD: &str = "assign_profile";
    const EFFECT: Effect = Effect::Changes(&[Topic::Clients]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.check_profile(self.profile.as_deref()).await?;
        hub.change_rights(self.client, |rights| rights.profile = self.profile).await
    }
}

/// Switches a client's search mode on or off.
#[derive(Serialize, Deserialize, TS)]
pub struct SetSearch {
    pub client: String,
    /// Whether the client gets `search_tools` and `call_tool` in place of the merged list.
    pub search: bool,
}

impl Request for SetSearch {
    const METHOD: &str = "set_search";
    const EFFECT: Effect = Effect::Changes(&[Topic::Clients]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.change_rights(self.client, move |rights| rights.search = self.search).await
    }
}

impl Hub {
    /// Fails unless the profile exists and can be read. It also reloads `servers.json`, so that a profile which was
    /// saved a moment ago is in effect.
    pub(super) async fn check_profile(self: &Arc<Self>, name: Option<&str>) -> Result<(), Diagnosis> {
        let Some(name) = name else { return Ok(()) };
        ClientProfiles::read(self).await?.profiles.get(name)?;
        self.try_reload().await;
        Ok(())
    }

    pub(super) async fn change_rights(
        &self,
        client: String,
        change: impl FnOnce(&mut Rights) + Send + 'static,
    ) -> Result<(), Diagnosis> {
        let home = self.options.home.clone();
        let tokens = self.gateway.tokens().clone();
        blocking(move || {
            home.create()?;
            tokens.change_rights(&client, change)
        })
        .await
    }
}
