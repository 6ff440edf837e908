//! Keeps a key that is exported for one server from the others.

use std::collections::HashSet;

use patchbay_config::{Endpoint, Launch, secrets_in_text};

use crate::manager::Shared;

impl Shared {
    /// Takes from what a process inherits the plainly secret variables that another entry names and its own does not.
    pub(crate) fn withhold_others_keys(&self, launch: &mut Launch, own: &[String]) {
        let Endpoint::Process(process) = &mut launch.endpoint else { return };
        let mut named = HashSet::new();
        for server in self.servers() {
            named.extend(server.definition.load().named_variables.iter().cloned());
        }
        process.inherited.retain(|name, value| !named.contains(name) || own.contains(name) || !is_secret(name, value));
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    !secrets_in_text(value, &serde_json::json!({name: value})).is_empty()
}
