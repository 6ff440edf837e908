//! Works out how a client's profile must change when its config file is linked, unlinked or edited, so that the client
//! gets just what the file says.
//!
//! The file has either an entry for each server, or one merged entry that lists the servers of the client's profile. A
//! server with `own_entry` in the profile has an entry of its own, and is left out of the merged entry.

use patchbay_clients::{Adoption, Installed, Plan};
use patchbay_config::{Profile, ToolChoice};
use patchbay_diagnosis::Diagnosis;

use super::client_profiles::{ClientProfiles, ProfileChange};

/// A planned change of one of a client's files.
pub(super) struct PlannedLink<'a> {
    pub profiles: &'a ClientProfiles,
    pub plan: &'a Plan,
    /// All the client's files as they are before the plan, the file that the plan changes included.
    pub files: &'a [Installed],
}

impl PlannedLink<'_> {
    pub fn client(&self) -> String {
        self.plan.preview.client.to_string()
    }

    fn other_files(&self) -> impl Iterator<Item = &Installed> {
        self.files.iter().filter(|found| found.file != self.plan.preview.file)
    }

    fn has_profile(&self) -> bool {
        self.profiles.profile_of(&self.client()).is_some()
    }

    fn was_merged(&self) -> bool {
        self.files.iter().any(|found| found.merged)
    }

    fn will_be_merged(&self) -> bool {
        // The merged entry of a YAML file is not there until the user has pasted it.
        let is_to_be_pasted = self.plan.preview.paste.is_some() && !self.plan.merged_servers.is_empty();
        self.plan.has_merged_entry || is_to_be_pasted || self.other_files().any(|found| found.merged)
    }

    /// The servers that will have entries of their own, in any of the client's files.
    fn separate_servers(&self) -> Vec<&String> {
        self.plan.separate_servers.iter().chain(self.other_files().flat_map(|found| &found.given)).collect()
    }

    /// The servers that the client has run by itself so far, and that its profile would hide once they are linked.
    pub fn hidden_by_profile(&self) -> Vec<String> {
        let Some(name) = self.profiles.profile_of(&self.client()) else { return Vec::new() };
        let Ok(profile) = self.profiles.profiles.get(name) else { return Vec::new() };
        let mut hidden = Vec::new();
        for Adoption { server, .. } in &self.plan.preview.adopted {
            let is_let_in = profile.other_servers && !profile.names(server);
            if !profile.servers.contains_key(server) && !is_let_in && !hidden.contains(server) {
                hidden.push(server.clone());
            }
        }
        hidden
    }

    /// Plans the profile with which the client keeps the servers and tools that it had, and gets no others. With
    /// `keep_hidden`, it loses those that are [`Self::hidden_by_profile`].
    pub fn after_linking(&self, keep_hidden: bool) -> Result<Option<ProfileChange>, Diagnosis> {
        let client = self.client();
        let kept_hidden = if keep_hidden { self.hidden_by_profile() } else { Vec::new() };
        if !self.will_be_merged() {
            return self.profiles.change(&client, |profile| {
                for adoption in &self.plan.preview.adopted {
                    if !kept_hidden.contains(&adoption.server) {
                        profile.show(&adoption.server);
                    }
                }
            });
        }
        if self.has_profile() || self.was_merged() {
            return self
                .profiles
                .change_or_create(&client, |profile| self.add_servers_for_merging(profile, &kept_hidden));
        }
        let had_no_entries = self.separate_servers().is_empty()
            && self.plan.merged_servers.is_empty()
            && self.plan.preview.kept.is_empty();
        if had_no_entries {
            return Ok(None);
        }
        let mut profile = Profile::default();
        self.add_servers_for_merging(&mut profile, &kept_hidden);
        Ok(Some(self.profiles.create(&client, profile)))
    }

    fn add_servers_for_merging(&self, profile: &mut Profile, kept_hidden: &[String]) {
        for server in self.separate_servers() {
            // A server that the merged entry has listed so far stays in the merged entry.
            let is_listed = self.was_merged() && profile.servers.contains_key(server);
            if !is_listed && !kept_hidden.contains(server) && !self.stays_hidden(profile, server) {
                profile.show(server).own_entry = true;
            }
        }
        for (server, tools) in &self.plan.merged_servers {
            if !kept_hidden.contains(server) && !self.stays_hidden(profile, server) {
                let choice = profile.show(server);
                choice.narrow(tools);
                choice.own_entry = false;
            }
        }
    }

    /// A server that was linked before, and that the client's profile hides, stays hidden.
    fn stays_hidden(&self, profile: &Profile, server: &str) -> bool {
        let is_adopted_now = self.plan.preview.adopted.iter().any(|adoption| adoption.server == server);
        self.has_profile() && !is_adopted_now && !profile.servers.contains_key(server)
    }

    pub fn after_giving(&self, server: &str) -> Result<Option<ProfileChange>, Diagnosis> {
        let joins_merged_entry = !self.plan.merged_servers.is_empty();
        let own_entry = self.will_be_merged() && !joins_merged_entry;
        self.profiles.change(&self.client(), |profile| {
            let was_in_profile = profile.servers.contains_key(server);
            let choice = profile.show(server);
            if joins_merged_entry || !was_in_profile {
                choice.own_entry = own_entry;
            }
        })
    }

    /// Removing the server's entry is enough, unless a merged entry would go on listing the server.
    pub fn after_taking(&self, server: &str) -> Result<Option<ProfileChange>, Diagnosis> {
        if !self.will_be_merged() {
            return Ok(None);
        }
        self.profiles.change_or_create(&self.client(), |profile| profile.hide(server))
    }

    /// Merging moved the entries' choices of tools into the profile. Unlinking puts them back into the entries, so they
    /// leave the profile.
    pub fn after_unlinking(&self) -> Result<Option<ProfileChange>, Diagnosis> {
        let client = self.client();
        let has_usable_profile =
            self.profiles.profile_of(&client).is_some_and(|name| self.profiles.profiles.get(name).is_ok());
        if !has_usable_profile || !self.was_merged() || self.will_be_merged() {
            return Ok(None);
        }
        self.profiles.change(&client, |profile| {
            for (server, choice) in &mut profile.servers {
                choice.own_entry = false;
                if self.plan.merged_servers.iter().any(|(merged, tools)| merged == server && tools == choice) {
                    *choice = ToolChoice::default();
                }
            }
        })
    }
}
