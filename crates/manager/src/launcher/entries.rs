//! What the launcher has to know about the entries of all servers together: their secrets, and the variables that they
//! name.

use std::collections::HashSet;
use std::sync::Arc;

use patchbay_config::{Endpoint, Launch, secrets_in_text};

use crate::definition::Definition;

/// The launcher makes a new `Entries` after each edit of the servers.
#[derive(Default)]
pub(super) struct Entries {
    definitions: Vec<Arc<Definition>>,
    /// The variables that any entry asks to have from its environment.
    named_variables: HashSet<String>,
}

impl Entries {
    pub(super) fn new(definitions: Vec<Arc<Definition>>) -> Self {
        let mut named_variables = HashSet::new();
        for definition in &definitions {
            named_variables.extend(definition.named_variables.iter().cloned());
        }
        Self { definitions, named_variables }
    }

    /// The secrets that are written out in the entries.
    pub(super) fn literal_secrets(&self) -> Vec<String> {
        let mut values = Vec::new();
        for definition in &self.definitions {
            if let Ok(config) = &definition.config {
                let (_, secrets) = config.without_secrets();
                values.extend(secrets.into_iter().map(|secret| secret.value));
            }
        }
        values
    }

    /// See [`patchbay_config::MCPServerConfigV2::public_words`].
    pub(super) fn public_words(&self) -> Vec<String> {
        let configs = self.definitions.iter().filter_map(|definition| definition.config.as_ref().ok());
        configs.flat_map(|config| config.public_words()).collect()
    }

    /// Keeps a key that is exported for one server from the others: a process does not inherit a plainly secret
    /// variable that another entry names and its own entry does not.
    pub(super) fn withhold_others_keys(&self, launch: &mut Launch, own: &Definition) {
        let Endpoint::Process(process) = &mut launch.endpoint else { return };
        process.inherited.retain(|name, value| {
            let is_anothers = self.named_variables.contains(name) && !own.named_variables.contains(name);
            !(is_anothers && is_secret(name, value))
        });
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    !secrets_in_text(value, &serde_json::json!({name: value})).is_empty()
}
