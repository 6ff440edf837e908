//! A [`Definition`] is a server's entry as it was read from its file, accepted or rejected, with facts that are worked
//! out from the entry once.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_config::{
    Authorization, BaseEnvironment, Identities, Identity, MCPServerConfigV2, Parsed, Scope, Settings,
};
use patchbay_connection::MCPTool;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::{Recipe, Unlockable};

use crate::tool_rules::{settings_with_own_tool_names, unmatched_rules};

#[derive(Clone, PartialEq)]
pub(crate) struct Definition {
    pub(crate) identity: Arc<Identity>,
    pub(crate) config: Result<MCPServerConfigV2, Diagnosis>,
    pub(crate) settings: Settings,
    /// A digest of the server's id and of how it is launched. Its lists are cached under this, and an edit that changes
    /// it restarts the server. It is empty if the entry was rejected.
    pub(crate) fingerprint: String,
    pub(crate) warnings: Vec<String>,
    /// The command line or URL, with secrets masked.
    pub(crate) target: String,
    pub(crate) authorization: Option<Authorization>,
    pub(crate) has_keys: bool,
    /// Whether the entry uses `${workspaceFolder}`, or another name for that variable.
    pub(crate) names_the_project: bool,
    /// The variables that the entry asks to have from its environment.
    pub(crate) named_variables: Vec<String>,
    /// The package that the entry runs. `None` if its command is no runner of packages.
    pub(crate) recipe: Option<Result<Recipe, Unlockable>>,
}

impl Definition {
    pub(crate) fn new(
        name: &str,
        config: Result<MCPServerConfigV2, Diagnosis>,
        warnings: Vec<String>,
        identities: &Identities,
    ) -> Self {
        let accepted = config.as_ref().ok();
        let identity = identities.identify(name, accepted);
        Self {
            settings: accepted.map(|config| settings_with_own_tool_names(config, &identity)).unwrap_or_default(),
            fingerprint: accepted.and(identity.lists_key()).unwrap_or_default(),
            target: accepted.map(|config| config.masked().target()).unwrap_or_default(),
            authorization: accepted.and_then(MCPServerConfigV2::authorization),
            has_keys: accepted.is_some_and(MCPServerConfigV2::has_keys),
            names_the_project: accepted.is_some_and(MCPServerConfigV2::names_the_project),
            named_variables: accepted.map(named_variables).unwrap_or_default(),
            recipe: accepted.and_then(recipe),
            identity: Arc::new(identity),
            config,
            warnings,
        }
    }

    /// The error says why the entry was rejected.
    pub(crate) fn check_accepted(&self) -> Result<(), Diagnosis> {
        match &self.config {
            Ok(_) => Ok(()),
            Err(rejection) => Err(rejection.clone()),
        }
    }

    /// A sentence for each rule of the entry that matches none of these tools.
    pub(crate) fn unmatched_rules(&self, tools: &[MCPTool]) -> Vec<String> {
        match &self.config {
            Ok(config) => unmatched_rules(&config.settings, &self.identity, tools),
            Err(_) => Vec::new(),
        }
    }

    /// Whether the server is to behave as if its client ran it. `link` sets that up, by `environment: "client"`.
    pub(crate) fn runs_as_if_by_client(&self) -> bool {
        self.settings.environment == BaseEnvironment::Client
    }

    /// Whether the user and all clients share one copy.
    pub(crate) fn has_one_copy(&self) -> bool {
        self.settings.scope == Scope::Shared && !self.runs_as_if_by_client()
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.config.as_ref().is_ok_and(|config| config.transport.remote().is_some())
    }
}

fn recipe(config: &MCPServerConfigV2) -> Option<Result<Recipe, Unlockable>> {
    let stdio = config.transport.stdio()?;
    Recipe::read(&stdio.command, &stdio.args)
}

fn named_variables(config: &MCPServerConfigV2) -> Vec<String> {
    config.inherited_variables().into_iter().map(|variable| variable.name).collect()
}

/// Each entry by name, rejected entries included.
pub(crate) fn definitions_in(parsed: Parsed, identities: &Identities) -> IndexMap<String, Definition> {
    let Parsed { servers, rejected, warnings } = parsed;
    let mut warnings_by_server: HashMap<String, Vec<String>> = HashMap::new();
    for warning in warnings {
        warnings_by_server.entry(warning.server.unwrap_or_default()).or_default().push(warning.message);
    }
    let mut definitions = IndexMap::new();
    for config in servers {
        let warnings = warnings_by_server.remove(&config.name).unwrap_or_default();
        let name = config.name.clone();
        let definition = Definition::new(&name, Ok(config), warnings, identities);
        definitions.insert(name, definition);
    }
    for entry in rejected {
        match definitions.get_mut(&entry.name) {
            // The name was given twice.
            Some(kept) => kept.warnings.push(entry.reason),
            None => {
                let cause = Diagnosis::new(Code::InvalidEntry, format!("`{}`: {}", entry.name, entry.reason));
                let definition = Definition::new(
                    &entry.name,
                    Err(cause.hint("fix that in the server's settings")),
                    Vec::new(),
                    identities,
                );
                definitions.insert(entry.name, definition);
            }
        }
    }
    definitions
}
