//! `patchbay approve` shows how a server's tools differ from those that the user has accepted, and accepts the changes.

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, requests};
use patchbay_manager::{ChangeKind, ToolChange};
use patchbay_storage::Home;
use serde_json::json;

use super::print_difference;
use crate::failure::Outcome;
use crate::output::{self, BOLD};
use crate::source::with_saved_servers;

#[derive(clap::Args)]
pub struct Approve {
    server: String,
    /// Only this tool's change
    tool: Option<String>,
    /// Show the differences, and accept none
    #[arg(long)]
    dry_run: bool,
}

impl Approve {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| self.approve(api, json).await).await
    }

    async fn approve(&self, api: &Api, json: bool) -> Outcome {
        let mut changes = api.send(requests::GetToolChanges { name: self.server.clone() }).await?;
        if let Some(tool) = &self.tool {
            changes.retain(|change| change.tool == *tool);
            if changes.is_empty() {
                let message = format!("`{}` has no new or changed tool `{tool}`", self.server);
                return Err(Diagnosis::new(Code::NotFound, message)
                    .hint("`--dry-run` with no tool shows them all")
                    .into());
            }
        }
        if !json {
            for change in &changes {
                print_tool_change(change)?;
            }
        }
        if changes.is_empty() {
            output::note(format_args!("The tools of `{}` have not changed.", self.server));
        } else if !self.dry_run {
            let digests = changes.iter().map(|change| change.digest.clone()).collect();
            api.send(requests::ApproveTools { name: self.server.clone(), digests }).await?;
            output::note(format_args!("Approved {}.", output::count(changes.len(), "change")));
        }
        if json { output::print_json(&json!({"changes": changes, "approved": !self.dry_run})) } else { Ok(()) }
    }
}

pub fn print_tool_change(ToolChange { tool, kind, held, lines, .. }: &ToolChange) -> Outcome {
    let what = match kind {
        ChangeKind::New => "is new",
        ChangeKind::Changed => "has changed",
        ChangeKind::Removed => "is gone",
    };
    let held = if *held { ", and is withheld from clients" } else { "" };
    output::print(format_args!("{BOLD}{}{BOLD:#} {what}{held}", output::one_line(tool)))?;
    if *kind == ChangeKind::Removed { Ok(()) } else { print_difference(lines) }
}
