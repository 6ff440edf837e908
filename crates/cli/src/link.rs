//! `patchbay link` points the entries in an AI client's config file at Patchbay, and `patchbay unlink` puts them back.

use std::path::PathBuf;

use patchbay_config::{ClientKind, quote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, LinkChange, LinkPreview, Terminal, requests};
use patchbay_storage::Home;
use serde_json::json;

use crate::entries::edit;
use crate::failure::{Failure, Outcome};
use crate::output::{self, BAD, DIM, GOOD, PLAIN, count};
use crate::source::with_saved_servers;

#[derive(clap::Args)]
pub struct Link {
    /// The client, as `patchbay clients` names it
    client: ClientKind,
    /// Combine the client's servers into one, named patchbay
    #[arg(long)]
    merged: bool,
    /// Link this server even though something is lost by it. May be repeated
    #[arg(long, value_name = "SERVER")]
    include: Vec<String>,
    /// Do not add the linked servers to the client's profile, if that hides them
    #[arg(long)]
    keep_hidden: bool,
    /// Only give this saved server to the client. May be repeated
    #[arg(long, value_name = "SERVER", conflicts_with_all = ["merged", "include", "keep_hidden"])]
    add: Vec<String>,
    /// Only take this server away from the client. May be repeated
    #[arg(long, value_name = "SERVER", conflicts_with_all = ["merged", "include", "keep_hidden"])]
    remove: Vec<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Unlink {
    /// The client, as `patchbay clients` names it
    #[arg(required_unless_present = "all")]
    client: Option<ClientKind>,
    /// Put back every file of every client
    #[arg(long, conflicts_with_all = ["client", "file"])]
    all: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// The client's config file, if that is not the usual one
    #[arg(long)]
    file: Option<PathBuf>,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Link {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        let mut changes: Vec<LinkChange> = self.remove.into_iter().map(|server| LinkChange::Take { server }).collect();
        changes.extend(self.add.into_iter().map(|server| LinkChange::Give { server }));
        if changes.is_empty() {
            changes.push(LinkChange::Link {
                merged: self.merged,
                include: self.include,
                keep_hidden: self.keep_hidden,
            });
        }
        self.options.change(home, self.client, changes, json).await
    }
}

impl Unlink {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        match self.client {
            Some(client) => self.options.change(home, client, vec![LinkChange::Unlink], json).await,
            None => with_saved_servers(home, async |api| self.options.unlink_all(api, json).await).await,
        }
    }
}

impl Options {
    fn request(&self, client: ClientKind, change: LinkChange) -> requests::ChangeLink {
        let file = self.file.as_ref().map(|file| std::path::absolute(file).unwrap_or_else(|_| file.clone()));
        let terminal = Terminal::current();
        requests::ChangeLink { client, file, change, dry_run: self.dry_run, basis: None, terminal }
    }

    async fn change(&self, home: Home, client: ClientKind, changes: Vec<LinkChange>, json: bool) -> Outcome {
        // Every change gets a dry run first, so that a mistake in the last name does not leave the first changes made.
        if changes.len() > 1 && !self.dry_run {
            for change in &changes {
                let trial = requests::ChangeLink { dry_run: true, ..self.request(client, change.clone()) };
                edit(home.clone(), trial).await?;
            }
        }
        let mut previews = Vec::new();
        for change in changes {
            let preview = edit(home.clone(), self.request(client, change.clone())).await?;
            self.report(&preview, &change, json)?;
            previews.push(preview);
        }
        if !json {
            return Ok(());
        }
        match previews.as_slice() {
            [preview] => output::print_json(preview),
            _ => output::print_json(&json!({"changes": previews})),
        }
    }

    async fn unlink_all(&self, api: &Api, json: bool) -> Outcome {
        let report = api.send(requests::UnlinkAll { dry_run: self.dry_run, terminal: Terminal::current() }).await?;
        for preview in &report.unlinked {
            self.report(preview, &LinkChange::Unlink, json)?;
        }
        for failure in &report.failed {
            output::warning(&failure.error);
        }
        if json {
            output::print_json(&report)?;
        }
        if !report.failed.is_empty() {
            let message = format!("{} could not be put back", count(report.failed.len(), "file"));
            return Err(Failure::Failed(Diagnosis::new(Code::Io, message)));
        }
        if report.unlinked.is_empty() {
            output::note("No client is linked.");
        }
        Ok(())
    }

    fn report(&self, preview: &LinkPreview, change: &LinkChange, json: bool) -> Outcome {
        if !json {
            print_difference(preview)?;
        }
        let client = preview.client;
        let title = client.title();
        let file = preview.file.display();
        let target = match self.file {
            Some(_) => format!("{client} --file {}", quote(&preview.file.to_string_lossy())),
            None => client.to_string(),
        };
        print_notes(preview, &target);
        if let LinkChange::Link { keep_hidden, .. } = change
            && !preview.hidden_by_profile.is_empty()
        {
            let servers = preview.hidden_by_profile.join("`, `");
            if *keep_hidden {
                output::note(format_args!("note: the client's profile goes on hiding `{servers}`"));
            } else if self.dry_run {
                output::note(format_args!("hint: with `--keep-hidden`, the profile goes on hiding `{servers}`"));
            }
        }
        let changes_file = !preview.difference.is_empty();
        let restart = if changes_file { format!(" Restart {title}.") } else { String::new() };
        output::note(match change {
            _ if preview.paste.is_some() => format!("Patchbay does not edit YAML: put these lines into {file}."),
            LinkChange::Link { .. } | LinkChange::Unlink if !changes_file => {
                format!("There is nothing to change in {file}.")
            }
            _ if self.dry_run => "Nothing was changed.".to_owned(),
            LinkChange::Link { .. } => format!("Linked.{restart} `patchbay unlink {target}` undoes it."),
            LinkChange::Unlink => format!("Unlinked.{restart} Its servers are still saved in Patchbay."),
            LinkChange::Give { server } => format!("{title} has `{server}`.{restart}"),
            LinkChange::Take { server } => format!("{title} does not get `{server}` from Patchbay.{restart}"),
        });
        Ok(())
    }
}

fn print_difference(preview: &LinkPreview) -> Outcome {
    for line in preview.difference.lines() {
        let style = match line.as_bytes() {
            [b'@', ..] | [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => DIM,
            [b'+', ..] => GOOD,
            [b'-', ..] => BAD,
            _ => PLAIN,
        };
        output::print(format_args!("{style}{}{style:#}", output::safe_text(line)))?;
    }
    if let Some(lines) = &preview.paste {
        output::print_content(lines)?;
    }
    Ok(())
}

/// `target` is how the client and its file are named on a command line.
fn print_notes(preview: &LinkPreview, target: &str) {
    for adoption in &preview.adopted {
        let entry = &adoption.entry;
        if !adoption.is_new && adoption.server != *entry {
            output::note(format_args!("`{entry}` is the server that is saved as `{}`", adoption.server));
        }
        if !adoption.secrets.is_empty() {
            output::note(format_args!("`{entry}`: moved to your stored keys: {}", adoption.secrets.join(", ")));
        }
        for warning in &adoption.warnings {
            output::warning(format_args!("`{entry}`: {warning}"));
        }
        if adoption.needs_sign_in {
            output::note(format_args!("hint: `patchbay login {}` signs in", quote(&adoption.server)));
        }
    }
    for kept in &preview.kept {
        output::warning(format_args!("`{}` stays as it is: {}", kept.name, kept.reason));
    }
    for note in &preview.notes {
        output::note(format_args!("note: {note}"));
    }
    if let Some(kept) = preview.kept.iter().find(|kept| kept.can_include) {
        let name = quote(&kept.name);
        output::note(format_args!("hint: `patchbay link {target} --include {name}` links it all the same"));
    }
    if let Some(first) = preview.not_given.first() {
        let title = preview.client.title();
        let servers = preview.not_given.join("`, `");
        let command = format!("patchbay link {target} --add {}", quote(first));
        output::note(format_args!("hint: {title} does not have `{servers}`; `{command}` gives it one"));
    }
}
