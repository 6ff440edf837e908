//! Works out what a client may see, from its rights in `clients.json` and the profiles in `servers.json`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;
use patchbay_config::{Profile, Profiles};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{Permissions, PermissionsLookup, ToolCompleted};
use patchbay_storage::blocking;
use tokio::sync::watch;

use crate::access::Access;
use crate::names::Naming;
use crate::route::Route;
use crate::tokens::{Rights, Tokens};
use crate::unknown_clients::unknown_name;

/// A profile that cannot be read is `None`.
type ProfilesByName = HashMap<Arc<str>, Option<Arc<Profile>>>;

/// No look-up here takes a lock, so every request works out its access anew.
pub(crate) struct AccessPolicy {
    pub(crate) tokens: Tokens,
    profiles: ArcSwap<ProfilesByName>,
    /// Whether `servers.json` has any profiles, even if they cannot be read.
    has_profiles: AtomicBool,
    /// Whether the servers and profiles are unknown, because their file has never been readable.
    lacks_config: AtomicBool,
    /// Changes with any of the three fields above.
    pub(crate) config_changes: watch::Sender<()>,
}

impl AccessPolicy {
    pub(crate) fn new(tokens: Tokens) -> Self {
        Self {
            tokens,
            profiles: ArcSwap::default(),
            has_profiles: AtomicBool::new(false),
            lacks_config: AtomicBool::new(false),
            config_changes: watch::Sender::new(()),
        }
    }

    pub(crate) fn set_profiles(&self, profiles: Profiles) {
        let has_profiles = !profiles.by_name.is_empty() || profiles.problem.is_some();
        let had_profiles = self.has_profiles.swap(has_profiles, Ordering::Relaxed);
        let mut by_name = ProfilesByName::new();
        for (name, profile) in profiles.by_name {
            by_name.insert(name.into(), profile.ok().map(Arc::new));
        }
        if **self.profiles.load() != by_name || has_profiles != had_profiles {
            self.profiles.store(Arc::new(by_name));
            self.config_changes.send_replace(());
        }
    }

    pub(crate) fn has_profile(&self, name: &str) -> bool {
        self.profiles.load().contains_key(name)
    }

    pub(crate) fn set_lacks_config(&self, lacks_config: bool) {
        let lacked_config = self.lacks_config.swap(lacks_config, Ordering::Relaxed);
        if lacked_config != lacks_config {
            self.config_changes.send_replace(());
        }
    }

    /// What a client may see by any of its routes.
    pub(crate) fn access(&self, client: &str) -> Access {
        self.tokens.with_rights(client, |rights| Access {
            permissions: self.permissions_from(client, rights),
            search: rights.is_some_and(|rights| rights.search),
            naming: Naming::of(client),
            is_merged: false,
            own_lists: Vec::new(),
        })
    }

    pub(crate) fn access_on(&self, client: &str, route: &Route) -> Access {
        Access { is_merged: *route == Route::Merged, ..self.access(client) }
    }

    fn permissions(&self, client: &str) -> Permissions {
        self.tokens.with_rights(client, |rights| self.permissions_from(client, rights))
    }

    /// `rights` is `None` while `clients.json` cannot be read.
    fn permissions_from(&self, client: &str, rights: Option<&Rights>) -> Permissions {
        let Some(rights) = rights else {
            return nothing(client, Code::Unreadable, "Patchbay's clients.json cannot be read", "profile list");
        };
        if self.lacks_config.load(Ordering::Relaxed) {
            return nothing(client, Code::Unreadable, "Patchbay's servers.json cannot be read", "status");
        }
        if self.refuses_name(client) {
            return Permissions::Nothing(Arc::new(unknown_name(&self.tokens, client)));
        }
        let Some(name) = rights.profile.as_deref() else { return Permissions::Everything };
        match self.profiles.load().get_key_value(name) {
            Some((name, Some(profile))) => Permissions::Profile(name.clone(), profile.clone()),
            Some((_, None)) => {
                nothing(client, Code::Unreadable, &format!("its profile `{name}` cannot be read"), "profile list")
            }
            None => nothing(client, Code::NotFound, &format!("its profile `{name}` does not exist"), "profile list"),
        }
    }

    /// How the manager learns that client's permissions, each time that it needs them.
    pub(crate) fn permissions_lookup(self: &Arc<Self>, client: Arc<str>) -> PermissionsLookup {
        let policy = self.clone();
        Arc::new(move || policy.permissions(&client))
    }

    /// Whether a client may be told that a call has finished.
    pub(crate) fn shows_call(&self, client: &str, call: &ToolCompleted) -> bool {
        call.built_in || self.permissions(client).has_tool(&call.server, &call.tool)
    }

    /// An unknown name gets nothing once profiles are in use, since it may be a mistyped name that has a profile.
    ///
    /// A saved profile counts even if no client has it, since `servers.json` may have been copied from another home.
    pub(crate) fn refuses_name(&self, client: &str) -> bool {
        !self.tokens.knows(client) && self.refuses_unknown_names()
    }

    pub(crate) fn refuses_unknown_names(&self) -> bool {
        self.has_profiles.load(Ordering::Relaxed) || self.tokens.has_client_with_profile()
    }

    pub(crate) async fn check_name(&self, client: &str) -> Result<(), Diagnosis> {
        if !self.refuses_name(client) {
            return Ok(());
        }
        // The client may have been linked a moment ago.
        let tokens = self.tokens.clone();
        blocking(move || tokens.reload()).await?;
        if !self.refuses_name(client) {
            return Ok(());
        }
        let tokens = self.tokens.clone();
        let name = client.to_owned();
        // The client is refused even if its name cannot be noted.
        let _ = blocking(move || tokens.note_refusal(&name)).await;
        Err(unknown_name(&self.tokens, client))
    }
}

/// Permissions that hide everything, with a hint to run `patchbay COMMAND`. The client is told only `reason`, since the
/// whole cause could name a server that is hidden from the client.
fn nothing(client: &str, code: Code, reason: &str, command: &str) -> Permissions {
    let cause = Diagnosis::new(code, format!("`{client}` is offered no servers, because {reason}"));
    Permissions::Nothing(Arc::new(cause.terminal_hint(format!("`patchbay {command}` tells more"))))
}
