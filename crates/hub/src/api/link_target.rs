//! Chooses which of a client's config files a [`LinkChange`] is for, and plans the edit of that file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use patchbay_clients::{Installed, LinkOptions, Linker, Machine, Plan};
use patchbay_config::ClientKind;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::blocking;

use super::change_link::LinkChange;
use super::links::add_file_once;
use crate::hub::Hub;

/// What the user has said about the file to change.
pub(super) struct TargetChoice {
    pub client: ClientKind,
    pub named_file: Option<PathBuf>,
    pub change: LinkChange,
}

/// The file that a change is for, with its client's other files.
pub(super) struct LinkTarget {
    linker: Linker,
    client: ClientKind,
    file: PathBuf,
    /// Whether the client is installed and would read `file`, which need not exist yet.
    is_usual_file: bool,
    /// All the client's files that exist, `file` among them.
    pub files: Vec<Installed>,
}

impl LinkTarget {
    pub async fn find(linker: Linker, machine: Machine, choice: TargetChoice) -> Result<Arc<Self>, Diagnosis> {
        blocking(move || Self::find_on_disk(linker, &machine, choice).map(Arc::new)).await
    }

    fn find_on_disk(linker: Linker, machine: &Machine, choice: TargetChoice) -> Result<Self, Diagnosis> {
        let TargetChoice { client, named_file, change } = choice;
        let usual_files = machine.files(client);
        let mut files = Vec::new();
        for file in named_file.iter().chain(&usual_files) {
            add_file_once(&mut files, client, file);
        }
        for (owner, file) in linker.changed_files() {
            if owner == client {
                add_file_once(&mut files, client, &file);
            }
        }

        let is_named = named_file.is_some();
        let fitting =
            files.iter().find(|found| usual_files.contains(&found.file) && belongs_in(&change, found, &linker));
        let file = match (named_file, fitting) {
            (Some(file), _) => file,
            (None, Some(found)) => found.file.clone(),
            (None, None) => machine.file(client),
        };
        let file =
            std::path::absolute(&file).map_err(|error| Diagnosis::io(format!("find {}", file.display()), &error))?;
        let has_folder = file.parent().is_some_and(|folder| folder != machine.home && folder.is_dir());
        let is_usual_file = !is_named && (has_folder || file.exists());
        Ok(Self { linker, client, file, is_usual_file, files })
    }

    /// `available` are the saved servers that the client may be given.
    pub async fn plan(self: Arc<Self>, hub: &Hub, change: LinkChange, available: &[String]) -> Result<Plan, Diagnosis> {
        match change {
            LinkChange::Link { merged, include, .. } => self.plan_link(hub, merged, include, available).await,
            LinkChange::Unlink => blocking(move || self.linker.unlink(self.client, &self.file)).await,
            LinkChange::Give { server } => blocking(move || self.linker.give(self.client, &self.file, &server)).await,
            LinkChange::Take { server } => blocking(move || self.linker.take(self.client, &self.file, &server)).await,
        }
    }

    async fn plan_link(
        self: Arc<Self>,
        hub: &Hub,
        merged: bool,
        include: Vec<String>,
        available: &[String],
    ) -> Result<Plan, Diagnosis> {
        let has_servers = self.files.iter().any(|found| found.is_linked() || !found.own.servers.is_empty());
        let give_if_empty = if self.is_usual_file && !has_servers { available.to_vec() } else { Vec::new() };
        if !merged && give_if_empty.is_empty() && !self.file.exists() {
            return Err(nothing_to_link(self.client, &self.file));
        }
        let mut options = LinkOptions { merged, include, give_if_empty, ..LinkOptions::default() };
        // The first plan tells which remote servers to ask. If one needs a sign-in, the plan is made again.
        let plan = self.clone().plan_link_with(options.clone()).await?;
        options.sign_in_needs = hub.sign_in_needs(&plan.remote_entries).await;
        if options.sign_in_needs.is_empty() {
            return Ok(plan);
        }
        self.plan_link_with(options).await
    }

    async fn plan_link_with(self: Arc<Self>, options: LinkOptions) -> Result<Plan, Diagnosis> {
        blocking(move || self.linker.link(self.client, &self.file, &options)).await
    }

    /// Says which saved servers the client still lacks, and which of its other files still has servers to link.
    pub fn note_what_is_left(&self, plan: &mut Plan, available: Vec<String>) {
        let other_files: Vec<&Installed> = self.files.iter().filter(|found| found.file != self.file).collect();
        let preview = &mut plan.preview;
        let is_merged = plan.has_merged_entry || other_files.iter().any(|found| found.merged);
        if !is_merged {
            let mut not_given = available;
            not_given.retain(|server| {
                let is_run_by_client = preview.kept.iter().any(|kept| kept.name == *server);
                let is_given_elsewhere = other_files.iter().any(|found| found.given.contains(server));
                !is_run_by_client && !preview.servers.contains(server) && !is_given_elsewhere
            });
            preview.not_given = not_given;
        }
        for found in other_files {
            if self.is_usual_file && !found.own.servers.is_empty() {
                preview.notes.push(format!("{} has servers too, and must be linked separately", found.file.display()));
            }
        }
    }
}

/// Whether the change belongs in this file rather than in the client's default file.
fn belongs_in(change: &LinkChange, found: &Installed, linker: &Linker) -> bool {
    match change {
        LinkChange::Link { .. } => false,
        LinkChange::Unlink => linker.has_changed(&found.file),
        LinkChange::Give { .. } => found.merged,
        LinkChange::Take { server } => found.given.contains(server),
    }
}

fn nothing_to_link(client: ClientKind, file: &Path) -> Diagnosis {
    let message = format!("{} does not exist, so {} has no servers to link", file.display(), client.title());
    Diagnosis::new(Code::NotFound, message)
        .hint("name its file with `--file`, give it a server with `--add SERVER`, or all of them with `--merged`")
        .window_hint("tick “Combine into one server” to give it your servers")
}
