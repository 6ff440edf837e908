//! Updates the entries that an earlier release's `link` wrote into clients' files, and those clients' profiles, before
//! a hub runs any server.

use std::path::PathBuf;

use patchbay_clients::{Installed, Linker, Machine, WithdrawnTools, needs_migration};
use patchbay_config::ClientKind;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{FileLock, blocking};

use crate::api::client_profiles::ClientProfiles;
use crate::hub::Hub;

impl Hub {
    /// A failure is logged, and the migration is tried again at the next start. Waiting does a link no harm.
    pub(crate) async fn migrate_links(&self) {
        if self.options.config.is_some() || !needs_migration(&self.options.home) {
            return;
        }
        if let Err(problem) = self.migrate_all_links().await {
            tracing::warn!(code = %problem.code, "the links were not migrated: {}", problem.message);
        }
    }

    async fn migrate_all_links(&self) -> Result<(), Diagnosis> {
        // A command and a background hub may start at the same moment.
        let lock_path = self.options.home.join("migration");
        let _one_at_a_time = blocking(move || FileLock::acquire(&lock_path)).await?;
        // `links.json` has the files' paths, so there is no need to wait for a login shell's variables.
        let linker =
            Linker::new(&self.options.home, &self.secrets, &patchbay_process::patchbay_program(), &Machine::current()?);
        let for_servers = linker.clone();
        for (client, file) in blocking(move || for_servers.migrate_servers()).await? {
            if let Err(problem) = self.migrate_file(linker.clone(), client, file.clone()).await {
                tracing::warn!(code = %problem.code, "{} was not migrated: {}", file.display(), problem.message);
            }
        }
        self.migrate_withdrawn_tools(linker).await
    }

    /// Has each client's profile remember the tools of the servers that were taken out of it.
    async fn migrate_withdrawn_tools(&self, linker: Linker) -> Result<(), Diagnosis> {
        let reader = linker.clone();
        let withdrawn = blocking(move || reader.withdrawn_tools()).await?;
        let profiles = ClientProfiles::read(self).await?;
        for WithdrawnTools { client, server, tools } in withdrawn {
            let Some(name) = profiles.profile_of(&client).map(str::to_owned) else { continue };
            // A client whose profile is missing or unreadable has no tools at all.
            if profiles.profiles.get(&name).is_err() {
                continue;
            }
            self.edit(move |document| {
                document.change_profile(&name, |profile| {
                    if !profile.names(&server) {
                        profile.hidden_servers.insert(server, tools);
                    }
                })
            })
            .await?;
        }
        blocking(move || linker.forget_withdrawn_tools()).await
    }

    async fn migrate_file(&self, linker: Linker, client: ClientKind, file: PathBuf) -> Result<(), Diagnosis> {
        let profiles = ClientProfiles::read(self).await?;
        let name = client.to_string();
        let profile = profiles.profile_of(&name).map(|profile| profiles.profiles.get(profile).cloned()).transpose()?;
        let planner = linker.clone();
        let path = file.clone();
        let (plan, given_elsewhere) = blocking(move || {
            let mut given_elsewhere = Vec::new();
            for (owner, other) in planner.changed_files() {
                if owner == client && other != path {
                    given_elsewhere.extend(Installed::read(client, &other).given);
                }
            }
            planner.migrate_file(client, &path, profile.as_ref()).map(|plan| (plan, given_elsewhere))
        })
        .await?;
        if plan.has_merged_entry {
            // The merged entry used to list, in every project, the servers that only one project has an entry for.
            // `own_entry` takes those out of the merged list.
            let profile_change = profiles.change_or_create(&name, |profile| {
                for server in plan.separate_servers.iter().chain(&given_elsewhere) {
                    let is_merged = plan.merged_servers.iter().any(|(merged, _)| merged == server);
                    if !is_merged && let Some(choice) = profile.servers.get_mut(server) {
                        choice.own_entry = true;
                    }
                }
            })?;
            if let Some(profile_change) = profile_change {
                profile_change.apply(self).await?;
            }
        }
        blocking(move || linker.apply(&plan).and_then(|()| linker.finish_migration(&file))).await
    }
}
