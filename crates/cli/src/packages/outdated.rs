//! `patchbay outdated` asks the registries which locked servers have a newer release.

use futures_util::StreamExt;
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, Terminal, requests};
use patchbay_storage::Home;
use serde::Serialize;

use super::job::servers_with_packages;
use crate::failure::{Failure, Outcome};
use crate::output::{self, BOLD, DIM, GOOD, PLAIN, count};
use crate::source::with_saved_servers;
use crate::table::Table;
use crate::waiting::Waiting;

const AT_ONCE: usize = 4;

#[derive(Default, Serialize)]
pub struct Findings {
    /// The servers that `update` would move to a newer release.
    pub servers: Vec<NewerRelease>,
    /// The releases that are too young to be taken unasked.
    waiting: Vec<NewerRelease>,
    pub errors: Vec<Diagnosis>,
}

#[derive(Serialize)]
pub struct NewerRelease {
    pub name: String,
    package: String,
    locked: String,
    latest: String,
}

pub async fn outdated(home: Home, json: bool) -> Outcome {
    with_saved_servers(home, async |api| {
        let findings = ask_registries(api).await?;
        if json {
            output::print_json(&findings)?;
        } else {
            print_table(&findings)?;
        }
        if findings.errors.is_empty() { Ok(()) } else { Err(Failure::Shown) }
    })
    .await
}

/// Errors are shown as they are found. So is the news that there is nothing newer.
pub async fn ask_registries(api: &Api) -> Outcome<Findings> {
    let mut locked = servers_with_packages(api).await?;
    locked.retain(|(_, package)| package.locked.is_some());
    let asking = futures_util::stream::iter(&locked)
        .map(|(name, _)| api.send(requests::CheckForUpdate { server: name.clone(), terminal: Terminal::current() }));
    let answers: Vec<_> =
        Waiting::on("asking the registries", async |_| asking.buffered(AT_ONCE).collect().await).await;

    let mut findings = Findings::default();
    for ((name, package), answer) in locked.iter().zip(answers) {
        let release = |latest| NewerRelease {
            name: name.clone(),
            package: package.name.clone().unwrap_or_default(),
            locked: package.locked.clone().unwrap_or_default(),
            latest,
        };
        match answer {
            Ok(newer) => {
                findings.servers.extend(newer.ready.map(release));
                findings.waiting.extend(newer.waiting.map(release));
            }
            Err(cause) => {
                output::error(&cause);
                findings.errors.push(cause);
            }
        }
    }
    if locked.is_empty() {
        output::note("No server is locked. `patchbay lock --all` locks all that can be.");
    } else if findings.servers.is_empty() && findings.errors.is_empty() {
        output::note(format_args!("Checked {}: there is no update to take.", count(locked.len(), "server")));
    }
    Ok(findings)
}

fn print_table(findings: &Findings) -> Outcome {
    if findings.servers.is_empty() && findings.waiting.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(&["SERVER", "PACKAGE", "LOCKED", "LATEST"]);
    for NewerRelease { name, package, locked, latest } in &findings.servers {
        table.row([(BOLD, name), (PLAIN, package), (PLAIN, locked), (GOOD, latest)]);
    }
    for NewerRelease { name, package, locked, latest } in &findings.waiting {
        let latest = format!("{latest} (waits until it is older)");
        table.row([(BOLD, name), (PLAIN, package), (PLAIN, locked), (DIM, &latest)]);
    }
    table.print()
}
