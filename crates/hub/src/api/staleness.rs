//! Says which of the replies that the UI has cached go stale, and when.
//!
//! A reply goes stale when a request or an event changes a topic that the reply reads. The UI gets the resulting
//! tables in `generated.ts`.

/// A part of the hub's state that cached replies are made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// All of `servers.json`: entries, profiles and settings.
    Config,
    Secrets,
    /// The tools, resources and prompts of any server.
    Lists,
    SignIns,
    /// The gateway's sessions, and the clients' tokens and rights.
    Clients,
    Approvals,
    Questions,
    Subscriptions,
    SuiteNames,
    SuiteTexts,
    /// Whether `patchbay` is on the user's PATH.
    UserPath,
}

/// What a request means for the replies that the UI has cached.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// The request's own reply goes stale when one of these topics changes.
    Reads(&'static [Topic]),
    /// The request makes stale every reply that reads one of these topics.
    Changes(&'static [Topic]),
    /// The request touches no topic. The UI follows servers' statuses, logs and calls by their events.
    Untracked,
}

/// The topics that each type of [`HubEvent`](crate::HubEvent) changes. The UI does not compile if a type is missing.
/// Only the test that writes `generated.ts` reads this.
#[cfg(test)]
pub(super) const EVENT_CHANGES: &[(&str, &[Topic])] = &[
    ("config_changed", &[Topic::Config]),
    ("secrets_changed", &[Topic::Secrets]),
    ("lists_changed", &[Topic::Lists]),
    ("clients_changed", &[Topic::Clients]),
    ("approval", &[Topic::Approvals]),
    ("approval_closed", &[Topic::Approvals]),
    ("question", &[Topic::Questions]),
    ("question_closed", &[Topic::Questions]),
    // After these two the UI reads everything again.
    ("hub", &[]),
    ("lagged", &[]),
    // The rest change no topic.
    ("activity", &[]),
    ("call_ended", &[]),
    ("install_progress", &[]),
    ("log", &[]),
    ("notification", &[]),
    ("pinged", &[]),
    ("progress", &[]),
    ("quit", &[]),
    ("refused", &[]),
    ("server", &[]),
    ("server_removed", &[]),
    ("server_renamed", &[]),
    ("subscribed", &[]),
    ("test_progress", &[]),
    ("tool_completed", &[]),
];
