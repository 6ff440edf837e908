//! What one client may see, by whichever route it comes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use patchbay_config::{Code, Diagnosis, Profile, Profiles, ToolChoice};
use patchbay_connection::ListKind;
use patchbay_manager::{OwnLists, Server, ToolCompleted};

use crate::gateway::Gateway;
use crate::names::Naming;
use crate::session::{Route, Session};

/// The profiles by name. One that cannot be read is `None`.
pub(crate) type KnownProfiles = HashMap<Arc<str>, Option<Arc<Profile>>>;

/// A client's rights and profile at one moment. Looking it up takes no lock, so every request does that afresh.
#[derive(Clone, PartialEq)]
pub(crate) struct Sight {
    pub(crate) reach: Reach,
    pub(crate) search: bool,
    pub(crate) naming: Naming,
    /// The merged route leaves out the servers that the client has an entry of its own for.
    pub(crate) is_merged: bool,
    /// The lists of the copies that are the client's own.
    pub(crate) own: Vec<Arc<OwnLists>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Reach {
    Everything,
    Profile(Arc<str>, Arc<Profile>),
    /// What it should see cannot be told, so it sees nothing.
    Nothing(Arc<Diagnosis>),
}

impl Reach {
    /// Like `==`, for the path of a call: it does not look inside a profile, so it may take an equal one for another.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Profile(_, one), Self::Profile(_, other)) => Arc::ptr_eq(one, other),
            _ => self == other,
        }
    }
}

impl Sight {
    /// The user's own.
    pub(crate) const EVERYTHING: Self = Self {
        reach: Reach::Everything,
        search: false,
        naming: Naming::WithHyphens,
        is_merged: false,
        own: Vec::new(),
    };

    pub(crate) fn has_server(&self, server: &str) -> bool {
        match &self.reach {
            Reach::Everything => true,
            Reach::Profile(_, profile) => self.choice_in(profile, server).is_some(),
            Reach::Nothing(_) => false,
        }
    }

    pub(crate) fn has_tool(&self, server: &str, tool: &str) -> bool {
        match &self.reach {
            Reach::Everything => true,
            Reach::Profile(_, profile) => self.choice_in(profile, server).is_some_and(|choice| choice.has(tool)),
            Reach::Nothing(_) => false,
        }
    }

    fn choice_in<'a>(&self, profile: &'a Profile, server: &str) -> Option<&'a ToolChoice> {
        profile.servers.get(server).filter(|choice| !(self.is_merged && choice.own_entry))
    }

    /// Whether the client is to list `tool`: neither the profile nor the server's own entry hides it.
    pub(crate) fn lists(&self, server: &Server, tool: &str) -> bool {
        server.offers(tool) && self.has_tool(server.name(), tool)
    }

    pub(crate) fn hears_of(&self, call: &ToolCompleted) -> bool {
        call.built_in || self.has_tool(&call.server, &call.tool)
    }

    /// Why it sees nothing, if that is not what the user chose.
    pub(crate) fn problem(&self) -> Option<&Diagnosis> {
        if let Reach::Nothing(cause) = &self.reach { Some(cause) } else { None }
    }

    /// The lists that a client on `route` should ask for again, now that its sight is no longer `before`.
    fn lists_changed_since(&self, before: &Self, route: &Route) -> &'static [ListKind] {
        let is_same = |server: &str| match (&self.reach, &before.reach) {
            (Reach::Profile(_, now), Reach::Profile(_, then)) => now.servers.get(server) == then.servers.get(server),
            (now, then) => now == then,
        };
        match route {
            Route::One(server) if is_same(server) => &[],
            _ if self.reach != before.reach => &ListKind::ANNOUNCED,
            _ if self.search != before.search => &[ListKind::Tools],
            _ => &[],
        }
    }
}

impl Gateway {
    /// Puts new profiles into effect, for open sessions too.
    pub fn set_profiles(&self, profiles: Profiles) {
        let known = profiles.by_name.into_iter().map(|(name, profile)| (name.into(), profile.ok().map(Arc::new)));
        let known = Arc::new(known.collect::<KnownProfiles>());
        if *self.profiles.load() != known {
            self.profiles.store(known);
            self.sight_changes.send_replace(());
        }
    }

    /// Says whether `servers.json` has yet to be read whole. Until it is, clients are told why they see no servers.
    pub fn set_lacks_config(&self, lacks_config: bool) {
        if self.lacks_config.swap(lacks_config, Ordering::Relaxed) != lacks_config {
            self.sight_changes.send_replace(());
        }
    }

    pub(crate) fn sight(&self, client: &str) -> Sight {
        // The client is told no more than this: the whole reason could name a server that is hidden from it.
        let blind = |code, reason: String, command: &str| {
            let cause = Diagnosis::new(code, format!("`{client}` is offered no servers, because {reason}"));
            Reach::Nothing(Arc::new(cause.hint(format!("`patchbay {command}` tells more"))))
        };
        let unreadable = |file, command| blind(Code::Unreadable, format!("Patchbay's {file} cannot be read"), command);
        let unusable = |code, name: &str, why| blind(code, format!("its profile `{name}` {why}"), "profile list");
        let (reach, search) = self.tokens.with_rights(client, |rights| {
            let Some(rights) = rights else { return (unreadable("clients.json", "profile list"), false) };
            if self.lacks_config.load(Ordering::Relaxed) {
                return (unreadable("servers.json", "status"), rights.search);
            }
            let Some(name) = rights.profile.as_deref() else { return (Reach::Everything, rights.search) };
            let reach = match self.profiles.load().get_key_value(name) {
                Some((name, Some(profile))) => Reach::Profile(name.clone(), profile.clone()),
                Some((_, None)) => unusable(Code::Unreadable, name, "cannot be read"),
                None => unusable(Code::NotFound, name, "does not exist"),
            };
            (reach, rights.search)
        });
        Sight { reach, search, naming: Naming::of(client), is_merged: false, own: Vec::new() }
    }

    /// What a session's client may see on that session's route.
    pub(crate) fn sight_of(&self, session: &Session) -> Sight {
        Sight { is_merged: matches!(session.route, Route::Merged), ..self.sight(&session.identity.name) }
    }

    /// The servers that a client may see.
    pub(crate) fn servers_in(&self, sight: &Sight) -> Vec<Arc<Server>> {
        self.manager
            .servers()
            .into_iter()
            .filter(|server| server.is_public() && sight.has_server(server.name()))
            .collect()
    }

    /// Tells a session whenever its profile or its rights change what it lists. It never ends.
    pub(crate) async fn follow_sight(&self, session: &Session, mut known: Sight) {
        let (mut rights, mut profiles) = (self.tokens.changes(), self.sight_changes.subscribe());
        loop {
            let now = self.sight(&session.identity.name);
            now.lists_changed_since(&known, &session.route).iter().for_each(|kind| session.announce(*kind));
            known = now;
            tokio::select! {
                _ = rights.changed() => {}
                _ = profiles.changed() => {}
            }
        }
    }
}
