//! `patchbay clients` lists the AI clients on this computer with their servers, or shows the exact tool list of one
//! client.

use patchbay_config::ClientKind;
use patchbay_hub::{Api, Comparison, FoundClient, ImportedServer, Inventory, requests};
use patchbay_storage::Home;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::import;
use crate::output::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, count};
use crate::source::with_saved_servers;
use crate::table::Table;
use crate::waiting::Waiting;

pub const SEARCH_WARNING: &str = "in search mode every call is a `call_tool`, so the client's approval of that one tool \
    covers all the others. A profile or `ask_tools` still holds";

#[derive(clap::Args)]
pub struct Clients {
    /// Show the exact tool list of this client
    client: Option<String>,
    /// Switch the client's search mode
    #[arg(long, requires = "client", value_parser = ["on", "off"])]
    search: Option<String>,
    /// Remove the client's profile, access token and search mode, so that its name is unknown again
    #[arg(long, requires = "client", conflicts_with = "search")]
    forget: bool,
    /// Copy the servers that were found into Patchbay, and leave the clients as they are
    #[arg(long, conflicts_with = "client")]
    import: bool,
    /// With --import: save an mcp-remote bridge as the remote server behind it
    #[arg(long, requires = "import")]
    native: bool,
}

impl Clients {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| match (self.client, self.search) {
            (Some(client), _) if self.forget => forget(api, client).await,
            (Some(client), Some(search)) => switch_search(api, client_name(api, client).await?, search == "on").await,
            (Some(client), None) => tools(api, client_name(api, client).await?, json).await,
            (None, _) if self.import => {
                let request = requests::ImportFound { native: self.native, ..Default::default() };
                import::show(&api.send(request).await?, false, json)
            }
            (None, _) => list(api, json).await,
        })
        .await
    }
}

/// The name under which a client's rights are kept. The name may be new, so an unknown name gets only a warning.
pub async fn client_name(api: &Api, given: String) -> Outcome<String> {
    let clients = api.send(requests::ListClients {}).await?;
    let has_connected =
        clients.refused.contains(&given) || clients.sessions.iter().any(|session| session.client == given);
    if has_connected || clients.rights.contains_key(&given) {
        return Ok(given);
    }
    if let Ok(kind) = given.parse::<ClientKind>() {
        return Ok(kind.to_string());
    }
    output::warning(format_args!("`{given}` has no access token, and is none of the clients that can be linked"));
    Ok(given)
}

async fn forget(api: &Api, name: String) -> Outcome {
    api.send(requests::ForgetClient { name: name.clone() }).await?;
    output::note(format_args!("Removed `{name}`."));
    Ok(())
}

async fn switch_search(api: &Api, client: String, search: bool) -> Outcome {
    api.send(requests::SetSearch { client: client.clone(), search }).await?;
    output::note(format_args!("Search mode is {} for `{client}`.", if search { "on" } else { "off" }));
    if search {
        output::warning(SEARCH_WARNING);
        let found = api.send(requests::FindClients {}).await?;
        if found.iter().any(|found| found.client.to_string() == client && !found.given.is_empty()) {
            output::note(format_args!(
                "Servers that are linked one by one keep their full lists: use `patchbay link {client} --merged`."
            ));
        }
    }
    Ok(())
}

async fn list(api: &Api, json: bool) -> Outcome {
    let found = api.send(requests::FindClients {}).await?;
    let offer = api.send(requests::ImportFound { dry_run: true, ..Default::default() }).await?;
    let names = api.send(requests::ListClients {}).await?;
    output::warnings(found.iter().filter_map(|client| client.problem.as_ref()));
    if json {
        return output::print_json(&json!({
            "clients": found,
            "servers": offer.servers,
            "rights": names.rights,
            "linked": names.linked,
            "refused": names.refused,
        }));
    }
    if found.is_empty() {
        output::note("No AI client was found. `patchbay link CLIENT --file FILE` takes a file from anywhere.");
        return print_other_names(&names, &found);
    }
    print_clients(&found, &names)?;
    print_other_names(&names, &found)?;
    print_found_servers(&offer.servers)
}

fn print_clients(found: &[FoundClient], names: &patchbay_hub::Clients) -> Outcome {
    let mut table = Table::new(&["CLIENT", "LINK", "NOT LINKED", "PROFILE", "FILE"]);
    for FoundClient { client, file, unlinked, given, merged, problem, .. } in found {
        let (style, link) = match (problem, merged, given.len()) {
            (Some(_), ..) => (BAD, "unreadable".to_owned()),
            (None, true, _) => (GOOD, "as one server".to_owned()),
            (None, false, 0) => (DIM, "not linked".to_owned()),
            (None, false, servers) => (GOOD, count(servers, "server")),
        };
        let client = client.to_string();
        let not_linked = unlinked.iter().filter(|server| server.left_because.is_none()).count().to_string();
        let file = file.display().to_string();
        let profile = names.rights.get(&client).and_then(|rights| rights.profile.as_deref()).unwrap_or("-");
        table.row([(BOLD, &client), (style, &link), (PLAIN, &not_linked), (PLAIN, profile), (DIM, &file)]);
    }
    table.print()
}

fn print_found_servers(servers: &[ImportedServer]) -> Outcome {
    if servers.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(&["SERVER", "IN PATCHBAY", "FOUND IN", "RUNS"]);
    for server in servers {
        let in_patchbay = match server.comparison {
            Comparison::New => (PLAIN, "not yet"),
            Comparison::Same => (GOOD, "saved"),
            Comparison::Clash => (WARN, "name taken"),
        };
        let clients = server.clients.iter().map(ClientKind::to_string).collect::<Vec<_>>().join(", ");
        table.row([(BOLD, &server.name), in_patchbay, (PLAIN, &clients), (DIM, &server.target)]);
    }
    output::print("")?;
    table.print()?;
    output::note(
        "\n`patchbay link CLIENT` has a client reach its servers through Patchbay, and `patchbay unlink CLIENT` undoes that.\n\
        `patchbay clients --import` copies these servers, and changes no client.",
    );
    Ok(())
}

/// The known names that have no file on this computer, and those that were refused.
fn print_other_names(names: &patchbay_hub::Clients, found: &[FoundClient]) -> Outcome {
    let mut known: Vec<&String> = names.rights.keys().collect();
    known.extend(names.linked.iter().filter(|name| !names.rights.contains_key(*name)));
    known.retain(|name| found.iter().all(|found| found.client.to_string() != **name));
    if known.is_empty() && names.refused.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(&["NAME", "STATUS", "PROFILE"]);
    for name in known {
        let has_token = names.tokens.iter().any(|token| token.name == *name);
        let status = if has_token { "has an access token" } else { "known" };
        let profile = names.rights.get(name).and_then(|rights| rights.profile.as_deref()).unwrap_or("-");
        table.row([(BOLD, name.as_str()), (GOOD, status), (PLAIN, profile)]);
    }
    for name in &names.refused {
        table.row([(BOLD, name.as_str()), (BAD, "refused"), (PLAIN, "-")]);
    }
    output::print("")?;
    table.print()?;
    if !names.refused.is_empty() {
        output::note(
            "\nProfiles are in use, so an unknown name gets no servers. Correct the client's `--client`, or allow the \
             name with `patchbay profile assign PROFILE NAME`, or for every server with `patchbay profile unassign NAME`.",
        );
    }
    Ok(())
}

async fn tools(api: &Api, client: String, json: bool) -> Outcome {
    let request = requests::GetClientTools { client };
    let inventory = Waiting::on("listing the tools", async |_| api.send(request).await).await?;
    if json {
        output::print_json(&inventory)?;
    } else {
        print_inventory(&inventory)?;
    }
    output::warnings(&inventory.warnings);
    match inventory.problem {
        Some(cause) => Err(Failure::Failed(cause)),
        None => Ok(()),
    }
}

fn print_inventory(Inventory { tools, tokens, withheld, limits, .. }: &Inventory) -> Outcome {
    let mut table = Table::new(&["TOOL", "LISTED UNDER", "MODEL TOKENS", ""]);
    for tool in tools {
        let tokens = tool.tokens.to_string();
        let warning = tool.warning.as_deref().unwrap_or_default();
        table.row([(BOLD, &tool.name), (PLAIN, &tool.entry), (PLAIN, &tokens), (WARN, warning)]);
    }
    table.print()?;
    output::print(format_args!("{}, about {tokens} model tokens", count(tools.len(), "tool")))?;
    if let Some(limits) = limits {
        let mut known = Vec::new();
        if let Some(most) = limits.max_tools {
            known.push(count(most, "tool"));
        }
        if let Some(longest) = limits.max_name_chars {
            known.push(format!("names of {longest} characters"));
        }
        if !limits.allows_hyphen {
            known.push("no `-` in a name".to_owned());
        }
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        output::print(format_args!("Known limits: {known}"))?;
    }
    if withheld.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(&["HIDDEN", "TOOL", "WHY"]);
    for item in withheld {
        table.row([(BOLD, &item.server), (PLAIN, item.tool.as_deref().unwrap_or("all")), (PLAIN, &item.reason)]);
    }
    output::print("")?;
    table.print()
}
