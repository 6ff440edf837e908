//! `patchbay import` saves the servers of a file, and reports on each.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::PathBuf;

use patchbay_config::{ClientKind, EntryDifference, quote};
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Choice, Comparison, ImportReport, ImportedServer, TransportFields, requests};
use patchbay_storage::{Home, decode_text, read_text_with_bom};

use crate::entries::edit;
use crate::failure::{Failure, Outcome};
use crate::output::{self, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::table::Table;

/// More than any config may be, so that the parser is the one to say so.
const MAX_INPUT: u64 = 33 << 20;

#[derive(clap::Args)]
pub struct Import {
    /// The file, or - for stdin
    file: PathBuf,
    /// The client whose file it is, where the path does not tell
    #[arg(long, value_name = "CLIENT")]
    from: Option<ClientKind>,
    /// Show what would be added, and add nothing
    #[arg(long)]
    dry_run: bool,
    /// Show secrets unmasked
    #[arg(long)]
    reveal: bool,
    /// The name for a server that has none
    #[arg(long)]
    name: Option<String>,
    /// Replace the saved server of this name
    #[arg(long, value_name = "SERVER")]
    replace: Vec<String>,
    /// Let this server have the files, and the keys of other servers, that it names
    #[arg(long, value_name = "SERVER")]
    allow: Vec<String>,
    /// Connect directly to a server that the file reaches through mcp-remote
    #[arg(long)]
    native: bool,
}

impl Import {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        let is_stdin = self.file.as_os_str() == "-";
        let path = if is_stdin { None } else { Some(std::path::absolute(&self.file).unwrap_or(self.file)) };
        let text = match &path {
            Some(path) => read_text_with_bom(path),
            None => read_stdin(),
        };
        let text = text.map_err(Failure::Refused)?;
        let mut choices: HashMap<_, _> = self.replace.iter().map(|name| (name.clone(), Choice::Replace)).collect();
        if let Some(name) = self.name {
            // An entry with no name goes by the empty name.
            choices.insert(String::new(), Choice::Rename { name });
        }
        let Self { from, dry_run, reveal, allow: allowed, native, .. } = self;
        let folder = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        let request = requests::Import { text, path, folder, from, dry_run, reveal, choices, allowed, native };
        let report = edit(home, request).await?;
        for name in self.replace.iter().filter(|name| report.servers.iter().all(|server| server.name != **name)) {
            output::warning(format_args!("there is no `{name}` in it to replace the saved one with"));
        }
        show(&report, dry_run, json)
    }
}

/// Prints a report, and fails if it has an entry that was left out.
pub fn show(report: &ImportReport, dry_run: bool, json: bool) -> Outcome {
    if json {
        output::print_json(report)?;
    } else {
        table_of(report).print()?;
    }
    print_notes(report);
    let is_left_out = |server: &ImportedServer| !dry_run && !server.saved && server.comparison != Comparison::Same;
    if report.rejected.is_empty() && !report.servers.iter().any(is_left_out) { Ok(()) } else { Err(Failure::Shown) }
}

fn read_stdin() -> Result<String, Diagnosis> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_INPUT).read_to_end(&mut bytes).map_err(|error| Diagnosis::io("read stdin", &error))?;
    decode_text(&bytes)
}

fn table_of(report: &ImportReport) -> Table {
    let mut table = Table::new(&[]);
    for server in &report.servers {
        let verdict = match (server.comparison, server.saved) {
            (Comparison::New, true) => (GOOD, "added"),
            (_, true) => (GOOD, "replaced"),
            (Comparison::New, false) if !server.borrows.is_empty() => (WARN, "needs --allow"),
            (Comparison::New, false) => (PLAIN, "new"),
            (Comparison::Same, false) => (DIM, "unchanged"),
            (Comparison::Clash, false) => (WARN, "name taken"),
        };
        table.row([verdict, (BOLD, &server.name), (PLAIN, &server.target)]);
    }
    table
}

fn print_notes(ImportReport { servers, rejected, warnings }: &ImportReport) {
    let mut seen = HashSet::new();
    // A repeated name gets no notes, since the report already warns of it.
    for server in servers {
        let is_first_of_its_name = seen.insert(&server.name);
        if is_first_of_its_name || server.name.is_empty() {
            print_notes_on_server(server);
        }
    }
    for warning in warnings {
        let about = warning.server.as_ref().map(|name| format!("`{name}`: ")).unwrap_or_default();
        output::warning(format_args!("{about}{}", warning.message));
    }
    for entry in rejected {
        output::warning(format_args!("`{}` cannot be imported: {}", entry.name, entry.reason));
    }
    if servers.is_empty() && rejected.is_empty() {
        output::note("There are no servers in it.");
    }
}

fn print_notes_on_server(server: &ImportedServer) {
    let name = &server.name;
    if !server.relative_paths.is_empty()
        && let Some(cwd) = &server.cwd
    {
        output::note(format_args!(
            "`{name}`: {} will be looked for in {}",
            server.relative_paths.join(", "),
            cwd.display()
        ));
    }
    if !server.enabled && server.saved {
        output::note(format_args!("`{name}` is disabled. `patchbay enable {}` switches it on", quote(name)));
    }
    if !server.borrows.is_empty() && !server.saved && server.comparison != Comparison::Same {
        output::warning(format_args!(
            "`{name}` would be sent {}, so it is left out unless you import it with `--allow {name}`",
            server.borrows.join(" and ")
        ));
    }
    if !server.secrets.is_empty() && (server.saved || server.comparison == Comparison::New) {
        output::note(format_args!("`{name}`: moved to your stored keys: {}", server.secrets.join(", ")));
    }
    if let Some(url) = &server.bridged_url
        && matches!(server.transport_fields, TransportFields::Process { .. })
        && server.comparison != Comparison::Same
    {
        let how = if server.saved { format!("import FILE --native --replace {name}") } else { "--native".to_owned() };
        output::note(format_args!("`{name}` goes through mcp-remote. With `{how}`, Patchbay reaches {url} itself"));
    }
    if let Some(suggested) = &server.suggested_name {
        output::warning(format_args!("the server has no name: give it one with `--name`, such as `{suggested}`"));
    } else if server.comparison == Comparison::Clash
        && !server.saved
        && server.borrows.is_empty()
        && let Some(saved) = &server.existing
    {
        let mut difference = format!("\n  saved:    {:?}\n  imported: {:?}", saved.0, server.entry.0);
        if let Some(clash) = &server.clash
            && !clash.differences.is_empty()
        {
            let changes: Vec<String> = clash.differences.iter().map(name_of_difference).collect();
            difference += &format!("\n  replacing changes: {}", changes.join(", "));
        }
        let how = if server.clients.is_empty() { "add" } else { "import the client's file with" };
        output::warning(format_args!(
            "`{name}` differs from the saved one, which stays unless you {how} `--replace {name}`{difference}"
        ));
    }
}

/// Such as "args" or "env.API_KEY (a key)".
fn name_of_difference(EntryDifference { key, member, loses_secret, .. }: &EntryDifference) -> String {
    let member = member.as_ref().map(|member| format!(".{member}")).unwrap_or_default();
    format!("{key}{member}{}", if *loses_secret { " (a key)" } else { "" })
}
