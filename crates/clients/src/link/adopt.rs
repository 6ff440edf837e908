//! Making a saved server of a client's entry.

use patchbay_config::{Diagnosis, Document, Entry, MCPServerConfigV2, Scope};
use patchbay_secrets::SecretStore;
use serde_json::Value;

use super::settings::follow_client;
use super::shape::own_keys;
use super::timeouts::Timeouts;
use super::{Adoption, Plan};

/// Why `entry` stays in the client, or else its definition.
pub(super) fn adoptable(entry: &Entry, gateway_port: u16) -> Result<&MCPServerConfigV2, String> {
    let server = entry.server.as_ref().map_err(String::clone)?;
    let reason = if entry.name.is_empty() {
        "it has no name"
    } else if server.points_at_patchbay(gateway_port) {
        "it already points at Patchbay"
    } else if server.settings.disabled {
        "it is switched off in the client"
    } else if entry.shadows {
        "it is defined more than once"
    } else if entry.path.first().is_some_and(|container| container == "powers") {
        "it belongs to a power, which Kiro manages"
    } else {
        return entry.obstacle.clone().map_or(Ok(server), Err);
    };
    Err(reason.into())
}

/// The saved servers, with those that a plan adds.
pub(super) struct Adopter<'a> {
    document: Document,
    servers: Vec<MCPServerConfigV2>,
    secrets: &'a SecretStore,
}

impl<'a> Adopter<'a> {
    pub fn new(document: Document, secrets: &'a SecretStore) -> Self {
        Self { servers: document.parsed().servers, document, secrets }
    }

    pub fn has(&self, name: &str) -> bool {
        self.document.entry(name).is_some() || self.servers.iter().any(|server| server.name == name)
    }

    pub fn named(&self, names: &[String]) -> Vec<&MCPServerConfigV2> {
        self.servers.iter().filter(|server| names.contains(&server.name)).collect()
    }

    /// Finds or adds the saved server for an entry, and gives its name.
    ///
    /// An entry that stays in the client keeps its tool lists there, so they do not bind other clients.
    pub fn adopt(
        &mut self,
        plan: &mut Plan,
        entry: &Entry,
        server: &MCPServerConfigV2,
        stays: bool,
    ) -> Result<String, Diagnosis> {
        let mut server = server.clone();
        let mut warnings = entry.warnings.clone();
        if stays {
            (server.settings.disabled_tools, server.settings.enabled_tools) = (Vec::new(), None);
            warnings.retain(|warning| !warning.contains("client's own prompts") && !warning.contains("is kept, but"));
            let unknown = Value::Object(std::mem::take(&mut server.extra));
            let (all, staying) = (unknown.as_object().into_iter().flatten(), own_keys(&unknown));
            let lost = all.filter(|(key, _)| !staying.contains_key(*key));
            warnings.extend(lost.map(|(key, _)| format!("`{key}` was left out: it means nothing to Patchbay")));
        }
        let client = plan.file.client;
        let timeouts = Timeouts::stated_in(&entry.written, client).or(Timeouts::by_default(client));
        let mut secrets = Vec::new();
        let known = self.find(&server, stays)?;
        let saved = match known {
            Some(index) => &mut self.servers[index],
            None => {
                let others = (1..).map(|n| {
                    if n == 1 { format!("{}-{client}", entry.name) } else { format!("{}-{client}-{n}", entry.name) }
                });
                server.name =
                    std::iter::once(entry.name.clone()).chain(others).find(|name| !self.has(name)).unwrap_or_default();
                if server.name != entry.name {
                    warnings.push(format!(
                        "another server is saved as `{}`, so this one is saved as `{}`",
                        entry.name, server.name
                    ));
                }
                follow_client(&mut server, None, timeouts);
                let (safe, moved) = self.secrets.separate(&server)?;
                secrets = moved.iter().map(|secret| secret.name.clone()).collect();
                plan.new_servers.push(safe);
                plan.new_secrets.extend(moved);
                self.servers.push_mut(server)
            }
        };
        let settings_before = saved.settings.clone();
        follow_client(saved, self.document.entry(&saved.name), timeouts);
        if saved.settings != settings_before {
            plan.changed_servers.push(saved.clone());
        }
        if stays && (!saved.settings.disabled_tools.is_empty() || saved.settings.enabled_tools.is_some()) {
            warnings.push(format!(
                "the tools that are switched off for the saved `{}` are hidden from this client too",
                saved.name
            ));
        }
        plan.preview.adopted.push(Adoption {
            entry: entry.name.clone(),
            server: saved.name.clone(),
            target: saved.masked().target(),
            is_new: known.is_none(),
            per_project: saved.settings.scope == Scope::Project,
            secrets,
            warnings,
        });
        Ok(saved.name.clone())
    }

    /// The saved server that would serve the client as its entry does, by preference the one of the same name.
    fn find(&self, server: &MCPServerConfigV2, stays: bool) -> Result<Option<usize>, Diagnosis> {
        let mut candidates: Vec<_> =
            self.servers.iter().enumerate().filter(|(_, saved)| !saved.settings.disabled).collect();
        candidates.sort_by_key(|(_, saved)| saved.name != server.name);
        let native = server.without_bridge();
        for (index, saved) in candidates {
            let (ours, theirs) = (&saved.settings, &server.settings);
            let offers_the_same =
                ours.disabled_tools == theirs.disabled_tools && ours.enabled_tools == theirs.enabled_tools;
            // Two entries that both ask for a value may be given different ones.
            let may_be_shared = saved.name == server.name || !server.asks_for_input();
            // An `mcp-remote` bridge may have been imported as the server behind it.
            for form in std::iter::once(server).chain(&native) {
                if (stays || offers_the_same) && may_be_shared && self.secrets.launch_same(saved, form)? {
                    return Ok(Some(index));
                }
            }
        }
        Ok(None)
    }
}
