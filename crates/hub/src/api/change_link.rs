//! The request that links a client (points the entries in its config file at Patchbay), unlinks it, gives it a server
//! or takes one away. The change is planned first, so that it can be previewed.

use std::path::PathBuf;
use std::sync::Arc;

use patchbay_clients::{Linker, Plan, Preview};
use patchbay_config::ClientKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::client_profiles::{ClientProfiles, ProfileChange};
use super::link_profiles::PlannedLink;
use super::link_target::{LinkTarget, TargetChoice};
use super::terminal::Terminal;
use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::Hub;

/// What to do to a client's file.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum LinkChange {
    /// Adopt the client's servers, and have each entry run `connect`; or with `merged`, one entry for them all. An
    /// entry that would lose something is left, unless `include` names it.
    Link {
        merged: bool,
        #[serde(default)]
        #[ts(as = "Option<Vec<String>>", optional)]
        include: Vec<String>,
        /// Whether the servers that the client's profile hides stay hidden. Otherwise the client keeps what it had.
        #[serde(default)]
        #[ts(as = "Option<bool>", optional)]
        keep_hidden: bool,
    },
    /// Put the entries back.
    Unlink,
    /// Give the client a saved server.
    Give { server: String },
    /// Take a saved server away from the client.
    Take { server: String },
}

/// Changes a client's file, and its profile as far as that is needed for the client to have what the file says.
#[derive(Serialize, Deserialize, TS)]
pub struct ChangeLink {
    pub client: ClientKind,
    /// The absolute path of the client's file, if that is not the usual one.
    pub file: Option<PathBuf>,
    pub change: LinkChange,
    /// Whether only to say what would happen.
    pub dry_run: bool,
    /// The `basis` of the preview that the user agreed to. Nothing is done if the file has changed since.
    pub basis: Option<String>,
    /// The terminal's folder may be a project, and its variables may move the client's files.
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for ChangeLink {
    const METHOD: &str = "change_link";
    const EFFECT: Effect = Effect::Changes(&[Topic::Config, Topic::Clients]);
    type Reply = Preview;

    async fn run(self, hub: &Arc<Hub>) -> Result<Preview, Diagnosis> {
        hub.check_saves()?;
        let _in_this_process = hub.changing_clients.lock().await;
        let is_dry_run = self.dry_run;
        let _across_processes = if is_dry_run { None } else { Some(hub.take_linking_lock().await?) };
        let prepared = self.prepare(hub).await?;
        if is_dry_run {
            return Ok(prepared.plan.preview);
        }
        prepared.apply(hub).await
    }
}

impl ChangeLink {
    async fn prepare(self, hub: &Hub) -> Result<PreparedChange, Diagnosis> {
        let Self { client, file, change, basis, terminal, .. } = self;
        let machine = terminal.apply_to(hub.machine().await?);
        let linker = hub.linker(&machine);
        let choice = TargetChoice { client, named_file: file, change: change.clone() };
        let target = LinkTarget::find(linker.clone(), machine, choice).await?;

        let profiles = match ClientProfiles::read(hub).await {
            Ok(profiles) => Some(profiles),
            // Unlinking must work even when the clients' rights cannot be read.
            Err(_) if matches!(change, LinkChange::Unlink) => None,
            Err(problem) => return Err(problem),
        };
        let available = profiles.as_ref().map(|profiles| available_servers(hub, profiles, client)).unwrap_or_default();
        let mut plan = target.clone().plan(hub, change.clone(), &available).await?;
        if basis.is_some_and(|basis| basis != plan.preview.basis) {
            let message = format!("{} has changed since the preview was made", plan.preview.file.display());
            let hint = "look at the new preview, and try again";
            return Err(Diagnosis::new(Code::ChangedMeanwhile, message).hint(hint));
        }

        let mut profile_change = None;
        if let Some(profiles) = &profiles {
            let planned = PlannedLink { profiles, plan: &plan, files: &target.files };
            profile_change = plan_profile_change(&change, &planned)?;
            plan.preview.hidden_by_profile = planned.hidden_by_profile();
        }
        if let Some(profile_change) = &profile_change
            && needs_a_note(&change, profile_change)
        {
            plan.preview.notes.push(profile_change.describe());
        }
        if matches!(change, LinkChange::Link { .. }) {
            target.note_what_is_left(&mut plan, available);
        }
        Ok(PreparedChange { linker, change, plan, profile_change })
    }
}

/// A change that has been worked out, and of which nothing is written yet.
struct PreparedChange {
    linker: Linker,
    change: LinkChange,
    plan: Plan,
    profile_change: Option<ProfileChange>,
}

impl PreparedChange {
    async fn apply(self, hub: &Hub) -> Result<Preview, Diagnosis> {
        let Self { linker, change, plan, mut profile_change } = self;
        // A client may start its new entry the moment that the file is written, so the profile changes first. On
        // unlinking the file comes first, since the profile holds the client's rules until the file has them again.
        let change_before_file = if matches!(change, LinkChange::Unlink) { None } else { profile_change.take() };
        if let Some(profile_change) = change_before_file {
            profile_change.apply(hub).await?;
        }
        let home = hub.options.home.clone();
        let written: Result<Preview, Diagnosis> = blocking(move || {
            home.create()?;
            linker.apply(&plan)?;
            Ok(plan.preview)
        })
        .await;
        if written.is_ok()
            && let Some(profile_change) = profile_change
        {
            profile_change.apply(hub).await?;
        }

        hub.try_reload().await;
        hub.publish(HubEvent::ClientsChanged);
        written
    }
}

/// Giving or taking a server is meant to change the profile, so only a new profile is news then.
fn needs_a_note(change: &LinkChange, profile_change: &ProfileChange) -> bool {
    match change {
        LinkChange::Link { .. } => true,
        LinkChange::Unlink => false,
        LinkChange::Give { .. } | LinkChange::Take { .. } => profile_change.creates_profile(),
    }
}

/// The saved servers that are switched on, and that the client's profile does not hide.
fn available_servers(hub: &Hub, profiles: &ClientProfiles, client: ClientKind) -> Vec<String> {
    let client = client.to_string();
    let mut servers = profiles.saved_servers.clone();
    servers.retain(|name| hub.manager.server(name).is_ok_and(|server| server.is_visible_to_clients()));
    if profiles.profile_of(&client).is_some() {
        servers.retain(|name| profiles.tools_of(&client, name).is_some());
    }
    servers
}

fn plan_profile_change(change: &LinkChange, planned: &PlannedLink<'_>) -> Result<Option<ProfileChange>, Diagnosis> {
    match change {
        LinkChange::Link { keep_hidden, .. } => planned.after_linking(*keep_hidden),
        LinkChange::Unlink => planned.after_unlinking(),
        LinkChange::Take { server } => planned.after_taking(server),
        LinkChange::Give { server } => planned.after_giving(server),
    }
}
