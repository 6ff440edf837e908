//! Remembers the tool definitions that the user has accepted, and compares a server's present tools with them. So a
//! server cannot change a tool unnoticed.

pub(crate) mod difference;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use patchbay_config::ServerId;
use patchbay_connection::MCPTool;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use patchbay_wire::Raw;

use self::difference::{ToolChange, digest};
use crate::canonical::is_same_json;
use crate::masking::mask_json;
use crate::stored::accepted_tools::{AcceptedTools, ToolDefinitions};

/// The review of one server's tools. It is empty until the server's first list, which is trusted.
pub(crate) struct ToolReview {
    server: ServerId,
    /// `None` if the manager has no home.
    files: Option<AcceptedTools>,
    /// Calls and listings read this without a lock. It is replaced whole while `updating` is held.
    comparison: ArcSwapOption<Comparison>,
    updating: Mutex<()>,
    /// Keeps the writes of the file in order.
    saving: Mutex<()>,
}

struct Comparison {
    accepted: ToolDefinitions,
    /// The present definition of each tool that differs. `None` if the tool is gone.
    changed: BTreeMap<String, Option<Raw>>,
}

/// How to treat the known tools that a new list lacks.
pub(crate) enum MissingTools<'a> {
    /// The server has one copy, so every missing tool has been removed.
    Removed,
    /// A server may offer a tool to one client alone, so a tool is removed only if the same copy had it before.
    RemovedIfAmong(&'a [MCPTool]),
}

impl ToolReview {
    pub(crate) fn new(server: ServerId, files: Option<AcceptedTools>) -> Self {
        Self { server, files, comparison: ArcSwapOption::empty(), updating: Mutex::default(), saving: Mutex::default() }
    }

    /// Sets the definitions that the user accepted in an earlier run.
    pub(crate) fn restore(&self, accepted: ToolDefinitions) {
        self.comparison.store(Some(Arc::new(Comparison { accepted, changed: BTreeMap::new() })));
    }

    /// `None` until the server's first list.
    pub(crate) fn accepted(&self) -> Option<ToolDefinitions> {
        Some(self.comparison.load().as_ref()?.accepted.clone())
    }

    /// Accepts in advance how `after` differs from `before`. A tool that was not accepted as it is in `before` stays
    /// unaccepted, since the user has seen only a part of its change.
    pub(crate) fn accept_differences(&self, before: &[MCPTool], after: &[MCPTool], masker: &Masker) {
        let Some(mut accepted) = self.accepted() else { return };
        let Comparison { accepted: before, changed } = Comparison::of_lists(before, after, masker);
        for (tool, now) in changed {
            let was_accepted = match (accepted.get(&tool), before.get(&tool)) {
                (Some(accepted), Some(before)) => is_same_json(accepted, before),
                (accepted, before) => accepted == before,
            };
            if was_accepted {
                apply_change(&mut accepted, &tool, now.as_ref());
            }
        }
        self.restore(accepted);
    }

    /// Whether a tool is new or changed.
    pub(crate) fn is_unaccepted(&self, tool: &str) -> bool {
        let comparison = self.comparison.load();
        let Some(comparison) = comparison.as_ref() else { return false };
        match comparison.changed.get(tool) {
            Some(now) => now.is_some(),
            // A server may answer to a name that it has never listed.
            None => !comparison.accepted.contains_key(tool),
        }
    }

    /// Whether a tool is new, changed or removed.
    pub(crate) fn has_changed(&self, tool: &str) -> bool {
        self.comparison.load().as_ref().is_some_and(|comparison| comparison.changed.contains_key(tool))
    }

    /// How many tools differ, and how many of those the server still lists.
    pub(crate) fn count_changes(&self) -> (usize, usize) {
        match self.comparison.load().as_ref() {
            Some(comparison) => (comparison.changed.len(), comparison.changed.values().flatten().count()),
            None => (0, 0),
        }
    }

    pub(crate) fn changes(&self, holds_changes: bool) -> Vec<ToolChange> {
        self.comparison.load_full().map(|comparison| comparison.changes(holds_changes)).unwrap_or_default()
    }

    /// Compares a list with the accepted definitions. Returns whether this is the server's first list, which is
    /// accepted as it is and which the caller must save.
    pub(crate) fn compare(&self, tools: &[MCPTool], missing: MissingTools<'_>, masker: &Masker) -> bool {
        let mut current = masked_definitions(tools, masker);
        let _updating = self.updating.lock();
        let Some(before) = self.comparison.load_full() else {
            self.comparison.store(Some(Arc::new(Comparison::between(current.clone(), &current))));
            return true;
        };
        if let MissingTools::RemovedIfAmong(listed_before) = missing {
            let listed_before: HashSet<&str> = listed_before.iter().map(MCPTool::name).collect();
            for (tool, definition) in before.current() {
                if !listed_before.contains(tool.as_str()) {
                    current.entry(tool).or_insert(definition);
                }
            }
        }
        self.comparison.store(Some(Arc::new(Comparison::between(before.accepted.clone(), &current))));
        false
    }

    /// Writes the accepted definitions to their file. This blocks.
    pub(crate) fn save(&self) {
        let _in_order = self.saving.lock();
        if let Some(files) = &self.files
            && let Some(comparison) = self.comparison.load_full()
            && let Err(error) = files.store(&self.server, &comparison.accepted)
        {
            tracing::warn!(%error, "a server's tool definitions were not remembered");
        }
    }

    /// Accepts the changes with these digests, and saves them. This blocks.
    pub(crate) fn accept(&self, server_name: &str, digests: &[String]) -> Result<(), Diagnosis> {
        let _in_order = self.saving.lock();
        let Some(shown) = self.comparison.load_full() else { return Ok(()) };
        let mut changes_by_digest = HashMap::new();
        for (tool, now) in &shown.changed {
            changes_by_digest.insert(digest(tool, now.as_ref()), (tool, now));
        }
        let mut accepted = shown.accepted.clone();
        for digest in digests {
            let Some(&(tool, now)) = changes_by_digest.get(digest) else {
                let message = format!("the tools of `{server_name}` have changed again");
                return Err(Diagnosis::new(Code::ChangedMeanwhile, message).hint("look at the new differences"));
            };
            apply_change(&mut accepted, tool, now.as_ref());
        }
        if let Some(files) = &self.files {
            files.store(&self.server, &accepted)?;
        }

        // The server may have been listed again while the file was written.
        let _updating = self.updating.lock();
        let latest = self.comparison.load_full().unwrap_or(shown);
        self.comparison.store(Some(Arc::new(Comparison::between(accepted, &latest.current()))));
        Ok(())
    }
}

/// How the tools of one install of a server differ from those of another.
pub fn tool_changes_between(before: &[MCPTool], after: &[MCPTool], masker: &Masker) -> Vec<ToolChange> {
    Comparison::of_lists(before, after, masker).changes(false)
}

impl Comparison {
    fn of_lists(before: &[MCPTool], after: &[MCPTool], masker: &Masker) -> Self {
        Self::between(masked_definitions(before, masker), &masked_definitions(after, masker))
    }

    fn changes(&self, holds_changes: bool) -> Vec<ToolChange> {
        let mut changes = Vec::new();
        for (tool, now) in &self.changed {
            let is_held = holds_changes && now.is_some();
            changes.push(ToolChange::between(tool, self.accepted.get(tool), now.as_ref(), is_held));
        }
        changes
    }

    fn between(mut accepted: ToolDefinitions, current: &ToolDefinitions) -> Self {
        let mut changed = BTreeMap::new();
        for (tool, now) in current {
            if let Some(before) = accepted.get_mut(tool)
                && (is_same_json(before, now) || is_same_once_mended(before, now))
            {
                // Sharing the catalog's bytes keeps one copy in memory.
                *before = now.clone();
            } else {
                changed.insert(tool.clone(), Some(now.clone()));
            }
        }
        for tool in accepted.keys() {
            if !current.contains_key(tool) {
                changed.insert(tool.clone(), None);
            }
        }
        Self { accepted, changed }
    }

    /// The tools as they are now.
    fn current(&self) -> ToolDefinitions {
        let mut current = self.accepted.clone();
        for (tool, now) in &self.changed {
            apply_change(&mut current, tool, now.as_ref());
        }
        current
    }
}

fn apply_change(definitions: &mut ToolDefinitions, tool: &str, now: Option<&Raw>) {
    match now {
        Some(now) => definitions.insert(tool.to_owned(), now.clone()),
        None => definitions.remove(tool),
    };
}

fn masked_definitions(tools: &[MCPTool], masker: &Masker) -> ToolDefinitions {
    let mut definitions = ToolDefinitions::new();
    for tool in tools {
        let has_secret = matches!(masker.mask(tool.json().as_str()), Cow::Owned(_));
        let definition = if has_secret { mask_json(masker, tool.json()) } else { tool.json().clone() };
        definitions.insert(tool.name().to_owned(), definition);
    }
    definitions
}

/// Patchbay now mends a flawed definition, and earlier releases stored it as the server sent it. A difference that
/// comes only from the mending is no change by the server.
fn is_same_once_mended(accepted: &Raw, now: &Raw) -> bool {
    MCPTool::new(accepted.clone()).is_ok_and(|mended| is_same_json(mended.json(), now))
}
