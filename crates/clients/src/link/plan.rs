//! A change to a client's file that has been worked out and not yet made.

use std::path::PathBuf;

use patchbay_config::client::Quirk;
use patchbay_config::{MASK, MCPServerConfigV2, Secret, ToolChoice};
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::Difference;

use super::backup::{self, digest_of, masked};
use super::record::{Link, Replaced, Step};
use super::{Preview, RemoteEntry, is_merged_entry, server_of};
use crate::file::ClientFile;

/// A longer line of a difference is cut short.
const MAX_LINE_CHARS: usize = 2000;

/// A change that [`super::Linker::apply`] can make.
pub struct Plan {
    pub preview: Preview,
    /// The servers that go into the merged entry, or on unlinking come out of it, each with the tools that its own
    /// entry has. The client's profile must follow.
    pub merged_servers: Vec<(String, ToolChoice)>,
    /// The saved servers that have entries of their own afterwards.
    pub separate_servers: Vec<String>,
    /// Whether the file has a merged entry afterwards.
    pub has_merged_entry: bool,
    /// The remote entries whose need of a sign-in would change this plan. See `LinkOptions::sign_in_needs`.
    pub remote_entries: Vec<RemoteEntry>,
    /// The values that came out of the secret store. They are masked whether or not they look secret.
    pub(super) revealed_secrets: Vec<String>,
    pub(super) file: ClientFile,
    pub(super) deletes_file: bool,
    pub(super) new_servers: Vec<MCPServerConfigV2>,
    pub(super) new_secrets: Vec<Secret>,
    /// Saved servers with the settings that they are to have.
    pub(super) changed_servers: Vec<MCPServerConfigV2>,
    /// The path under which `steps_before` are recorded. If the file was copied, this is the path of the original.
    pub(super) recorded_as: PathBuf,
    /// The steps that were recorded for the file when the plan was made. A step is all the changes after one backup.
    pub(super) steps_before: Vec<Step>,
    /// The steps to record in their place.
    pub(super) steps: Vec<Step>,
    /// Whether this plan has added a step of its own to `steps`. Otherwise it amends the last one.
    pub(super) has_own_step: bool,
}

impl Plan {
    pub(super) fn new(file: ClientFile, link: Option<&Link>) -> Self {
        let steps = link.map(|link| link.steps.clone()).unwrap_or_default();
        let recorded_as = link.map_or(&file.path, |link| &link.file).clone();
        let preview = Preview {
            client: file.client,
            file: file.path.clone(),
            basis: digest_of(&file),
            difference: String::new(),
            paste: None,
            adopted: Vec::new(),
            kept: Vec::new(),
            servers: Vec::new(),
            not_given: Vec::new(),
            hidden_by_profile: Vec::new(),
            notes: Vec::new(),
        };
        Self {
            preview,
            merged_servers: Vec::new(),
            separate_servers: Vec::new(),
            has_merged_entry: false,
            remote_entries: Vec::new(),
            revealed_secrets: Vec::new(),
            file,
            deletes_file: false,
            new_servers: Vec::new(),
            new_secrets: Vec::new(),
            changed_servers: Vec::new(),
            recorded_as,
            steps_before: steps.clone(),
            steps,
            has_own_step: false,
        }
    }

    /// Whether applying the plan would change nothing.
    pub fn is_empty(&self) -> bool {
        !self.changes_file()
            && self.new_servers.is_empty()
            && self.changed_servers.is_empty()
            && self.steps == self.steps_before
    }

    pub(super) fn changes_file(&self) -> bool {
        self.deletes_file || digest_of(&self.file) != self.preview.basis
    }

    /// The tools that the merged entry gets of `server`, if this plan merges that server.
    pub(super) fn merged_tools_of(&self, server: &str) -> Option<&ToolChoice> {
        let (_, tools) = self.merged_servers.iter().find(|(merged, _)| merged == server)?;
        Some(tools)
    }

    /// The entries that any step has replaced.
    pub(super) fn replaced_entries(&self) -> impl Iterator<Item = &Replaced> {
        self.steps.iter().flat_map(|step| &step.replaced)
    }

    /// The step that this plan adds to the file's record in `links.json`, with a backup of the file as it is now. The
    /// first call adds it.
    pub(super) fn own_step(&mut self) -> &mut Step {
        if !self.has_own_step {
            self.has_own_step = true;
            let file_exists = self.file.on_disk.text().is_some();
            let backup = if file_exists { Some(backup::name_for(&self.file, self.steps.len())) } else { None };
            let basis = self.preview.basis.clone();
            self.steps.push(Step {
                backup,
                before: basis.clone(),
                after: basis,
                replaced: Vec::new(),
                added: Vec::new(),
                taken: Vec::new(),
            });
        }
        let last = self.steps.len() - 1;
        &mut self.steps[last]
    }

    /// The step in which to note a change that loses nothing, and so needs no backup of its own.
    pub(super) fn last_step(&mut self) -> &mut Step {
        if self.steps.is_empty() {
            return self.own_step();
        }
        let last = self.steps.len() - 1;
        &mut self.steps[last]
    }

    /// Completes the steps and the preview, once all edits are made.
    pub(super) fn finish(mut self) -> Result<Self, Diagnosis> {
        self.file.end_edits();
        self.finish_steps();
        self.list_servers()?;
        if self.changes_file() {
            self.preview.difference = self.difference()?;
            if self.file.client.has(Quirk::FragileConfig) {
                self.warn_of_fragile_config();
            }
        }
        Ok(self)
    }

    fn finish_steps(&mut self) {
        // A YAML file does not change until the user pastes, so asking twice must not back it up twice.
        if !self.file.is_editable() && self.steps_before.last().is_some_and(|step| step.before == self.preview.basis) {
            self.steps.clone_from(&self.steps_before);
        }
        // If someone else has changed the file since the last step, that step keeps its digest, so `unlink` can tell.
        if let Some(step) = self.steps.last_mut()
            && step.after == self.preview.basis
        {
            step.after = digest_of(&self.file);
        }
    }

    /// Works out which servers the client has afterwards.
    fn list_servers(&mut self) -> Result<(), Diagnosis> {
        let entries = self.file.config()?.entries;
        self.has_merged_entry = entries.iter().any(is_merged_entry);
        let mut with_own_entry: Vec<String> = entries.iter().filter_map(server_of).collect();
        // The entries of a YAML file are not there until the user has pasted them.
        for adoption in &self.preview.adopted {
            if self.merged_tools_of(&adoption.server).is_none() {
                with_own_entry.push(adoption.server.clone());
            }
        }
        for server in with_own_entry {
            if !self.separate_servers.contains(&server) {
                self.separate_servers.push(server);
            }
        }
        self.preview.servers.clone_from(&self.separate_servers);
        if self.has_merged_entry || self.preview.paste.is_some() {
            for (server, _) in &self.merged_servers {
                if !self.separate_servers.contains(server) {
                    self.preview.servers.push(server.clone());
                }
            }
        }
        Ok(())
    }

    fn warn_of_fragile_config(&mut self) {
        let title = self.file.client.title();
        let notes = &mut self.preview.notes;
        notes.push(format!(
            "{title} may overwrite this change while it runs, so quit it first, or restart it right afterwards"
        ));
        if !self.file.on_disk.bom().is_empty() {
            notes.push(format!("the file starts with a byte order mark, which can make {title} drop all servers"));
        }
    }

    /// The change to the file as a unified diff, with secrets masked.
    fn difference(&self) -> Result<String, Diagnosis> {
        let before = match self.file.on_disk.text() {
            Some(text) => masked(text, self.file.syntax)?,
            None => String::new(),
        };
        let mut after = if self.deletes_file { String::new() } else { masked(&self.file.text, self.file.syntax)? };
        for secret in self.revealed_secrets.iter().filter(|secret| !secret.is_empty()) {
            let quoted = serde_json::Value::from(secret.as_str()).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            after = after.replace(escaped, MASK).replace(secret, MASK);
        }
        let name = self.file.path.to_string_lossy();
        let diff = format!("--- {name}\n+++ {name}\n{}", Difference::between(&before, &after).unified());
        Ok(diff.lines().map(shortened_line).collect())
    }
}

fn shortened_line(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…\n", &line[..end]),
        None => format!("{line}\n"),
    }
}
