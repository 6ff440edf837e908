//! Changes which servers one client has by editing its profile. A client that shares its profile gets a copy first, so
//! no other client is affected.

use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_config::{Profile, Profiles, ToolChoice};
use patchbay_diagnosis::Diagnosis;
use patchbay_gateway::Rights;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::entries::entry_of;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// A new profile is named after its client, cut to this length. That leaves room for a suffix such as `-2` within the
/// limit on a profile's name.
const MAX_NAME_STEM_CHARS: usize = 58;

/// The profiles and which client has which, as their files say now.
pub(crate) struct ClientProfiles {
    pub saved_servers: Vec<String>,
    pub profiles: Profiles,
    pub rights: IndexMap<String, Rights>,
    /// A removed server that is put back must find the profiles that hid it.
    may_undo_removal: bool,
}

/// What one client's profile is to become. Nothing is saved before [`ProfileChange::apply`].
pub(crate) struct ProfileChange {
    client: String,
    profile_name: String,
    profile: Profile,
    kind: ChangeKind,
}

enum ChangeKind {
    Edit {
        /// The servers that the profile did not have before.
        added: Vec<String>,
    },
    Create {
        /// The profile that the client has shared with others so far.
        in_place_of: Option<String>,
        /// Once there is a profile, clients with unknown names are refused.
        is_first: bool,
    },
    /// The profile was made for this client, and no longer hides anything.
    Remove,
}

impl ClientProfiles {
    pub async fn read(hub: &Hub) -> Result<Self, Diagnosis> {
        let file = hub.file.clone();
        let tokens = hub.gateway.tokens().clone();
        // The lock is held while a server is being removed, which may in turn wait for this.
        let may_undo_removal = !hub.undoable_removals.try_lock().is_ok_and(|removals| removals.is_empty());
        blocking(move || {
            tokens.reload()?;
            let document = file.document()?;
            let saved_servers: Vec<String> = document.parsed().servers.into_iter().map(|server| server.name).collect();
            let mut profiles = document.profiles();
            profiles.list_other_servers(&saved_servers, document.identities());
            Ok(Self { saved_servers, profiles, rights: tokens.all_rights(), may_undo_removal })
        })
        .await
    }

    pub fn profile_of(&self, client: &str) -> Option<&str> {
        self.rights.get(client)?.profile.as_deref()
    }

    pub fn clients_of(&self, profile: &str) -> Vec<String> {
        self.rights.keys().filter(|client| self.profile_of(client) == Some(profile)).cloned().collect()
    }

    /// The tools of `server` in the client's profile, if the client has a profile with that server.
    pub fn tools_of(&self, client: &str, server: &str) -> Option<ToolChoice> {
        let profile = self.profiles.get(self.profile_of(client)?).ok()?;
        profile.servers.get(server).cloned()
    }

    /// Plans an edit of the client's profile, unless the client has none or the edit makes no difference.
    /// A client that shares its profile with others gets a copy.
    pub fn change(&self, client: &str, edit: impl FnOnce(&mut Profile)) -> Result<Option<ProfileChange>, Diagnosis> {
        let Some(profile_name) = self.profile_of(client) else { return Ok(None) };
        let before = self.profiles.get(profile_name)?;
        let mut profile = before.clone();
        edit(&mut profile);
        if profile == *before {
            return Ok(None);
        }
        if self.clients_of(profile_name).len() > 1 {
            return Ok(Some(self.create(client, profile)));
        }
        let is_needless = profile.hides_nothing() && profile_name == name_stem(client) && !self.may_undo_removal;
        let added = profile.servers.keys().filter(|server| !before.servers.contains_key(*server)).cloned().collect();
        let kind = if is_needless { ChangeKind::Remove } else { ChangeKind::Edit { added } };
        Ok(Some(ProfileChange { client: client.to_owned(), profile_name: profile_name.to_owned(), profile, kind }))
    }

    /// Like [`Self::change`], but for a client with no profile too. Such a client sees every server, so it gets a
    /// profile if the edit hides anything, and still gets the servers that are added later.
    pub fn change_or_create(
        &self,
        client: &str,
        edit: impl FnOnce(&mut Profile),
    ) -> Result<Option<ProfileChange>, Diagnosis> {
        if self.profile_of(client).is_some() {
            return self.change(client, edit);
        }
        let mut profile = Profile { other_servers: true, ..Profile::of(self.saved_servers.clone()) };
        edit(&mut profile);
        if profile.hides_nothing() {
            return Ok(None);
        }
        Ok(Some(self.create(client, profile)))
    }

    /// Plans a new profile, named after its client.
    pub fn create(&self, client: &str, profile: Profile) -> ProfileChange {
        ProfileChange {
            client: client.to_owned(),
            profile_name: self.free_profile_name(client),
            profile,
            kind: ChangeKind::Create {
                in_place_of: self.profile_of(client).map(str::to_owned),
                is_first: self.profiles.by_name.is_empty(),
            },
        }
    }

    fn free_profile_name(&self, client: &str) -> String {
        let stem = name_stem(client);
        let mut name = stem.clone();
        let mut number = 2;
        while self.profiles.by_name.contains_key(&name) || !self.clients_of(&name).is_empty() {
            name = format!("{stem}-{number}");
            number += 1;
        }
        name
    }
}

fn name_stem(client: &str) -> String {
    let stem: String = client.trim().chars().take(MAX_NAME_STEM_CHARS).collect();
    stem.trim_end().to_owned()
}

impl ProfileChange {
    pub fn creates_profile(&self) -> bool {
        matches!(self.kind, ChangeKind::Create { .. })
    }

    pub fn describe(&self) -> String {
        let name = &self.profile_name;
        let servers = describe_servers(&self.profile);
        match &self.kind {
            ChangeKind::Edit { added } if added.is_empty() => {
                format!("the client's profile `{name}` then has {servers}")
            }
            ChangeKind::Edit { added } => {
                let added = added.join("`, `");
                format!("the client's profile `{name}` no longer hides `{added}`, and then has {servers}")
            }
            ChangeKind::Remove => format!("the client's profile `{name}` then hides nothing, and is deleted"),
            ChangeKind::Create { in_place_of, is_first } => {
                let mut description = format!("the client gets a new profile, `{name}`, with {servers}");
                if let Some(shared) = in_place_of {
                    description += &format!(". It no longer follows `{shared}`, which other clients have too");
                }
                if *is_first {
                    description += ". Once there is a profile, a client that is not linked and has no access token is \
                        refused until you allow it";
                }
                description
            }
        }
    }

    pub async fn apply(self, hub: &Hub) -> Result<(), Diagnosis> {
        let Self { client, profile_name, profile, kind } = self;
        match kind {
            ChangeKind::Edit { .. } => {
                hub.edit(move |document| document.change_profile(&profile_name, |saved| *saved = profile)).await
            }
            ChangeKind::Create { .. } => {
                let assigned = Some(profile_name.clone());
                hub.edit(move |document| document.add_profile(&profile_name, &profile)).await?;
                hub.change_rights(client, |rights| rights.profile = assigned).await
            }
            ChangeKind::Remove => {
                hub.change_rights(client, |rights| rights.profile = None).await?;
                hub.edit(move |document| document.remove_profile(&profile_name)).await
            }
        }
    }
}

fn describe_servers(profile: &Profile) -> String {
    let listed = if profile.other_servers { &profile.hidden_servers } else { &profile.servers };
    let names = listed.keys().map(|server| format!("`{server}`")).collect::<Vec<_>>().join(", ");
    match (profile.other_servers, listed.is_empty()) {
        (true, true) => "every server, also those that you add later".to_owned(),
        (true, false) => format!("every server but {names}, also those that you add later"),
        (false, true) => "no servers".to_owned(),
        (false, false) => format!("only {names}"),
    }
}

/// Gives or takes a server by way of a client's profile. A client with none, or with a shared one, gets its own, and
/// the reply then says so in words.
#[derive(Serialize, Deserialize, TS)]
pub struct ShareServer {
    pub client: String,
    pub server: String,
    /// Whether the client is to have the server.
    pub shared: bool,
    /// Whether only to say what would happen.
    #[serde(default)]
    pub dry_run: bool,
}

impl Request for ShareServer {
    const METHOD: &str = "share_server";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Clients]);
    type Reply = Option<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Option<String>, Diagnosis> {
        let Self { client, server, shared, dry_run } = self;
        let _in_this_process = hub.changing_clients.lock().await;
        let _across_processes = hub.take_linking_lock().await?;
        let profiles = ClientProfiles::read(hub).await?;
        let file = hub.file.clone();
        let document = blocking(move || file.document()).await?;
        entry_of(&document, &server)?;

        let change = if shared {
            profiles.change(&client, |profile| {
                profile.show(&server);
            })?
        } else {
            profiles.change_or_create(&client, |profile| profile.hide(&server))?
        };
        let Some(change) = change else { return Ok(None) };
        let new_profile = change.creates_profile().then(|| change.describe());
        if !dry_run {
            change.apply(hub).await?;
        }
        Ok(new_profile)
    }
}
