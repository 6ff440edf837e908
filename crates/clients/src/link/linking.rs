//! Plans `patchbay link`: saves a client's servers in Patchbay (adopts them), and has its entries run `patchbay
//! connect`.

use std::collections::HashMap;
use std::path::Path;

use patchbay_config::{ClientKind, Entry, MCPServerConfigV2};
use patchbay_diagnosis::{Code, Diagnosis};

use super::adopt::{Destination, adopt, find_destination};
use super::editor::Editor;
use super::giving::give_server;
use super::losses::{linkable_server, losses_of, unencrypted_credentials};
use super::record::Replaced;
use super::sign_in::{Authentication, lost_sign_in, uses_variables_or_files};
use super::timeouts::Timeouts;
use super::{Kept, Linker, Plan, RemoteEntry, SignInNeed, is_merged_entry, merging, server_of};
use crate::client_settings::StoredSignIns;

#[derive(Clone, Debug, Default)]
pub struct LinkOptions {
    /// Whether one entry for the client's whole profile takes the place of the entries that can go into it.
    pub merged: bool,
    /// The names of the entries to link even though something is lost by it.
    pub include: Vec<String>,
    /// What is known of the [`Plan::remote_entries`] of an earlier plan, by their paths.
    pub sign_in_needs: HashMap<Vec<String>, SignInNeed>,
    /// The saved servers to give to a client that has none at all.
    pub give_if_empty: Vec<String>,
}

impl Linker {
    /// Adopts the servers in a client's `file`, and has each entry run `connect` under its old name.
    ///
    /// An entry that would lose something stays as it is, and the preview says why.
    pub fn link(&self, client: ClientKind, file: &Path, options: &LinkOptions) -> Result<Plan, Diagnosis> {
        self.batch(|linker| {
            let editor = Editor::open(linker, client, file)?;
            // A rule outside the entries of `servers.json` rejects every saved server, so linking would swap the
            // client's working servers for rejected ones.
            editor.saved.document.check_for_stray_rule()?;
            check_included_names(&options.include, &editor.entries, file)?;
            Linking::new(editor, options).into_plan()
        })
    }
}

fn check_included_names(names: &[String], entries: &[Entry], file: &Path) -> Result<(), Diagnosis> {
    for name in names {
        if !entries.iter().any(|entry| entry.name == *name) {
            let message = format!("{} has no server called `{name}`", file.display());
            return Err(
                Diagnosis::new(Code::NotFound, message).terminal_hint("`--dry-run` lists the servers that are left")
            );
        }
    }
    Ok(())
}

/// One run of `link` over one file.
struct Linking<'a> {
    editor: Editor<'a>,
    options: &'a LinkOptions,
    /// Whether the user asked for a merged entry, and the file can have one.
    is_merging: bool,
    stored_sign_ins: StoredSignIns,
    /// The longest timeouts of the entries that go into the merged entry.
    merged_timeouts: Timeouts,
}

impl<'a> Linking<'a> {
    fn new(mut editor: Editor<'a>, options: &'a LinkOptions) -> Self {
        let mut is_merging = options.merged;
        if is_merging && let Some(obstacle) = merging::obstacle_to_merging(&editor) {
            editor.note(format!("each server stays separate: {obstacle}"));
            is_merging = false;
        }
        let stored_sign_ins = StoredSignIns::read(editor.client, &editor.linker.machine);
        Self { editor, options, is_merging, stored_sign_ins, merged_timeouts: Timeouts::default() }
    }

    fn into_plan(mut self) -> Result<Plan, Diagnosis> {
        for entry in self.editor.entries.clone() {
            if let Some(server) = server_of(&entry) {
                self.update_linked_entry(&entry, server)?;
            } else if !is_merged_entry(&entry) {
                self.link_entry(&entry)?;
            }
        }
        self.write_merged_entry()?;
        self.give_servers_to_empty_client();
        self.editor.plan.finish()
    }

    /// Links an entry that the client still runs by itself, unless something would be lost.
    fn link_entry(&mut self, entry: &Entry) -> Result<(), Diagnosis> {
        let definition = match linkable_server(&self.editor, entry) {
            Ok(definition) => definition,
            Err(reason) => {
                self.keep(Kept { name: entry.name.clone(), reason, can_include: false });
                return Ok(());
            }
        };
        let destination = find_destination(&self.editor, entry, definition)?;
        if let Some(reason) = unencrypted_credentials(&self.editor, definition, &destination) {
            self.keep(Kept { name: entry.name.clone(), reason, can_include: false });
            return Ok(());
        }

        let accepts_losses = self.options.include.contains(&entry.name);
        let mut losses = losses_of(&self.editor, entry, definition, &destination);
        let mut needs_sign_in = false;
        // To learn whether a sign-in is needed, the caller may have to contact the server. That is skipped for an entry
        // that will not be linked anyway.
        if losses.is_empty() || accepts_losses {
            let sign_in_loss = self.check_sign_in(entry, definition, &destination);
            if let Some(mut loss) = sign_in_loss {
                needs_sign_in = true;
                if accepts_losses {
                    loss += &format!(": after linking, sign in to `{}` in Patchbay", destination.name);
                }
                losses.push(loss);
            }
        }
        if !losses.is_empty() && !accepts_losses {
            self.keep(Kept { name: entry.name.clone(), reason: losses.join("; "), can_include: true });
            return Ok(());
        }
        if self.sign_in_need(entry) == Some(SignInNeed::Unknown) {
            losses.push("it could not be reached, so Patchbay cannot tell whether it needs a sign-in".to_owned());
        }

        let server = destination.name.clone();
        adopt(&mut self.editor, entry, destination, losses, needs_sign_in)?;
        let was_merged = self.try_to_merge(entry, &server)?;
        if !was_merged {
            self.editor.write_link(&entry.path, &entry.name, &server, Some(&entry.written))?;
            self.editor.plan.own_step().replaced.push(Replaced { path: entry.path.clone(), server, removed: false });
        }
        Ok(())
    }

    /// Lists a remote entry in the plan, so that the caller can find out whether it needs a sign-in and plan again.
    /// Returns why linking would lose a sign-in, if that is known already.
    fn check_sign_in(
        &mut self,
        entry: &Entry,
        definition: &MCPServerConfigV2,
        destination: &Destination,
    ) -> Option<String> {
        let authentication = Authentication::of(entry, definition.transport.remote()?, &self.stored_sign_ins);
        self.editor.plan.remote_entries.push(RemoteEntry {
            path: entry.path.clone(),
            server: definition.clone(),
            saved_as: if destination.is_saved() { Some(destination.name.clone()) } else { None },
            may_be_asked: authentication == Authentication::NoneKnown && !uses_variables_or_files(definition),
        });
        lost_sign_in(self.editor.client, authentication, self.sign_in_need(entry))
    }

    fn sign_in_need(&self, entry: &Entry) -> Option<SignInNeed> {
        self.options.sign_in_needs.get(&entry.path).copied()
    }

    /// Merges an entry that is linked already, or else brings it up to date.
    fn update_linked_entry(&mut self, entry: &Entry, server: String) -> Result<(), Diagnosis> {
        if !self.editor.saved.has(&server) || !self.editor.belongs_to_this_home(entry) {
            return Ok(());
        }
        let was_merged = self.try_to_merge(entry, &server)?;
        if !was_merged {
            self.editor.refresh(entry, &[server], None)?;
        }
        Ok(())
    }

    /// Takes `entry` out in favour of the merged entry if it can, and says whether it did.
    fn try_to_merge(&mut self, entry: &Entry, server: &str) -> Result<bool, Diagnosis> {
        if !self.is_merging {
            return Ok(false);
        }
        let editor = &mut self.editor;
        let tools = merging::tools_through(editor, entry);
        let mut reason = merging::reason_to_stay_separate(editor, entry);
        if reason.is_none() && editor.plan.merged_tools_of(server).is_some_and(|merged_tools| *merged_tools != tools) {
            reason = Some("the client has the same server twice, with different tools".to_owned());
        }
        if let Some(reason) = reason {
            editor.note(format!("`{}` stays a separate server: {reason}", entry.name));
            return Ok(false);
        }

        let timeouts = Timeouts::for_entry(entry, editor.client, &editor.client_settings);
        self.merged_timeouts = self.merged_timeouts.longest(timeouts);
        editor.remove(entry)?;
        // The backup of this plan has the entry's latest rules, so those from an earlier `take` are out of date.
        for step in &mut editor.plan.steps {
            step.taken.retain(|taken| taken.path != entry.path);
        }
        if editor.plan.merged_tools_of(server).is_none() {
            editor.plan.merged_servers.push((server.to_owned(), tools));
        }
        let replaced = Replaced { path: entry.path.clone(), server: server.to_owned(), removed: true };
        editor.plan.own_step().replaced.push(replaced);
        Ok(true)
    }

    fn write_merged_entry(&mut self) -> Result<(), Diagnosis> {
        let editor = &mut self.editor;
        let servers: Vec<String> = editor.plan.merged_servers.iter().map(|(server, _)| server.clone()).collect();
        if let Some(entry) = editor.merged_entry.clone() {
            if editor.belongs_to_this_home(&entry) {
                let timeouts = if self.is_merging { Some(self.merged_timeouts) } else { None };
                editor.refresh(&entry, &servers, timeouts)?;
            }
        } else if self.is_merging && servers.is_empty() && editor.is_tracked_by_git() {
            editor
                .note("no Patchbay server is added: git tracks this file, and that server works only on this computer");
        } else if self.is_merging {
            editor.add_merged_entry(&servers, self.merged_timeouts)?;
        }
        if !servers.is_empty() {
            editor.note("tools are now called `SERVER__TOOL` in the client, which may ask again before it calls them");
        }
        if let Some(note) = merging::note_on_shared_variables(editor, &servers) {
            editor.note(note);
        }
        Ok(())
    }

    fn give_servers_to_empty_client(&mut self) {
        let editor = &mut self.editor;
        let is_empty_and_never_linked = editor.entries.is_empty() && editor.plan.steps_before.is_empty();
        if !is_empty_and_never_linked || self.options.merged || editor.is_tracked_by_git() {
            return;
        }
        for server in &self.options.give_if_empty {
            if let Err(refusal) = give_server(editor, server) {
                editor.note(refusal.message);
            }
        }
    }

    fn keep(&mut self, kept: Kept) {
        self.editor.plan.preview.kept.push(kept);
    }
}
