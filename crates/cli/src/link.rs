//! `link` and `unlink`.

use std::path::PathBuf;

use patchbay_config::{Dialect, Home};
use patchbay_hub::{LinkChange, LinkPreview, requests};

use crate::entries::edit;
use crate::failure::Outcome;
use crate::output::{self, BAD, DIM, GOOD, PLAIN, quoted};

#[derive(clap::Args)]
pub struct Link {
    #[command(flatten)]
    target: Target,
    /// Write one entry for the client's whole profile, in place of one for each server
    #[arg(long)]
    merged: bool,
}

#[derive(clap::Args)]
pub struct Unlink {
    #[command(flatten)]
    target: Target,
    /// Makes no difference: either kind of link is undone
    #[arg(long, hide = true)]
    merged: bool,
}

#[derive(clap::Args)]
struct Target {
    /// The client, as `patchbay clients` names it
    client: Dialect,
    /// Its config file, if that is not the usual one
    #[arg(long)]
    file: Option<PathBuf>,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Link {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        self.target.change(home, LinkChange::Link { merged: self.merged }, json).await
    }
}

impl Unlink {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        self.target.change(home, LinkChange::Unlink, json).await
    }
}

impl Target {
    async fn change(self, home: Home, change: LinkChange, json: bool) -> Outcome {
        let Self { client, file, dry_run } = self;
        let file = file.map(|file| std::path::absolute(&file).unwrap_or(file));
        let undo = file.as_ref().map(|file| format!(" --file {}", quoted(&file.to_string_lossy()))).unwrap_or_default();
        let is_link = matches!(change, LinkChange::Link { .. });
        let preview = edit(home, requests::ChangeLink { client, file, change, dry_run, basis: None }).await?;
        if json { output::print_json(&preview) } else { print(&preview) }?;
        remark_on(&preview);
        let (title, file) = (client.title(), preview.file.display());
        output::note(match (&preview.paste, preview.difference.is_empty()) {
            (Some(_), _) => format!("Patchbay does not edit YAML: put these lines into {file}."),
            (None, true) => format!("There is nothing to change in {file}."),
            (None, false) if dry_run => "Nothing was changed.".to_owned(),
            (None, false) if is_link => format!("Linked. Restart {title}. `patchbay unlink {client}{undo}` undoes it."),
            (None, false) => format!("Unlinked. Restart {title}. Its servers are still saved in Patchbay."),
        });
        Ok(())
    }
}

fn print(preview: &LinkPreview) -> Outcome {
    for line in preview.difference.lines() {
        let style = match line.as_bytes() {
            [b'@', ..] | [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => DIM,
            [b'+', ..] => GOOD,
            [b'-', ..] => BAD,
            _ => PLAIN,
        };
        output::print(format_args!("{style}{}{style:#}", output::inert(line)))?;
    }
    preview.paste.as_deref().map_or(Ok(()), output::print_content)
}

fn remark_on(preview: &LinkPreview) {
    for adoption in &preview.adopted {
        let entry = &adoption.entry;
        if !adoption.is_new && adoption.server != *entry {
            output::note(format_args!("`{entry}` is the server that is saved as `{}`", adoption.server));
        }
        if !adoption.secrets.is_empty() {
            output::note(format_args!("`{entry}`: kept in the secret store: {}", adoption.secrets.join(", ")));
        }
        adoption.warnings.iter().for_each(|warning| output::warning(format_args!("`{entry}`: {warning}")));
    }
    preview
        .kept
        .iter()
        .for_each(|kept| output::warning(format_args!("`{}` stays as it is: {}", kept.name, kept.reason)));
    preview.notes.iter().for_each(|note| output::note(format_args!("note: {note}")));
}
