//! `patchbay profile` edits profiles, the named sets of servers and tools that a client may use, and assigns them to
//! clients.

use patchbay_config::{ToolChoice, quote};
use patchbay_hub::{Api, ProfileInfo, Terminal, requests};
use patchbay_storage::Home;
use serde_json::json;

use crate::clients::client_name;
use crate::failure::Outcome;
use crate::output::{self, BAD, BOLD, PLAIN};
use crate::source::with_saved_servers;
use crate::table::Table;

const FIRST_PROFILE_NOTE: &str = "From now on a client gets servers only if it is linked, has an access token, or has been named in \
    `patchbay profile assign` or `unassign`. `patchbay clients` shows any that is refused.";

#[derive(clap::Subcommand)]
pub enum Profile {
    /// List the profiles, and who has each
    List,
    /// Make a profile of some servers
    Create { profile: String, servers: Vec<String> },
    /// Add a server to a profile, or choose its tools there
    Add {
        profile: String,
        server: String,
        /// Only these tools. A * stands for any text
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        only: Option<Vec<String>>,
        /// Hide these tools, as well as any that it hides already
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        except: Vec<String>,
    },
    /// Take a server out of a profile, and forget its choice of tools
    Remove { profile: String, server: String },
    /// Delete a profile that no client has
    Delete { profile: String },
    /// Give a client a profile, at once for its open connections too
    Assign { profile: String, client: String },
    /// Let a client see every server. The client's name may be new
    Unassign { client: String },
}

impl Profile {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| match self {
            Self::List => list(api, json).await,
            Self::Create { profile, servers } => create(api, profile, servers).await,
            Self::Add { profile, server, only, except } => add_server(api, profile, server, only, except).await,
            Self::Remove { profile, server } => remove_server(api, profile, server).await,
            Self::Delete { profile } => delete(api, profile).await,
            Self::Assign { profile, client } => assign(api, client, Some(profile)).await,
            Self::Unassign { client } => assign(api, client, None).await,
        })
        .await
    }
}

async fn create(api: &Api, profile: String, servers: Vec<String>) -> Outcome {
    api.send(requests::CreateProfile { name: profile.clone(), servers }).await?;
    if api.send(requests::ListProfiles {}).await?.len() == 1 {
        output::note(FIRST_PROFILE_NOTE);
    }
    output::note(format_args!(
        "Made `{profile}`. Give it to a client with `patchbay profile assign {} CLIENT`.",
        quote(&profile)
    ));
    Ok(())
}

async fn add_server(
    api: &Api,
    profile: String,
    server: String,
    only: Option<Vec<String>>,
    except: Vec<String>,
) -> Outcome {
    let mut tools = current_choice(api, &profile, &server).await?;
    tools.enabled_tools = only.or(tools.enabled_tools);
    tools.narrow(&ToolChoice { disabled_tools: except, ..ToolChoice::default() });
    let done = format!("`{profile}` has {}.", describe(&server, &tools));
    api.send(requests::ChangeProfile { name: profile, server: server.clone(), tools: Some(tools.clone()) }).await?;
    warn_of_unknown_tools(api, server, tools).await?;
    output::note(done);
    Ok(())
}

async fn remove_server(api: &Api, profile: String, server: String) -> Outcome {
    let tools = current_choice(api, &profile, &server).await?;
    api.send(requests::ChangeProfile { name: profile.clone(), server: server.clone(), tools: None }).await?;
    output::note(format_args!("`{profile}` does not have {server}."));
    if tools != ToolChoice::default() {
        output::note(format_args!("It had {}. That choice of tools is forgotten.", describe(&server, &tools)));
    }
    Ok(())
}

async fn delete(api: &Api, profile: String) -> Outcome {
    api.send(requests::RemoveProfile { name: profile.clone() }).await?;
    output::note(format_args!("Deleted `{profile}`."));
    Ok(())
}

async fn assign(api: &Api, client: String, profile: Option<String>) -> Outcome {
    let client = client_name(api, client).await?;
    api.send(requests::AssignProfile { client: client.clone(), profile: profile.clone() }).await?;
    match profile {
        Some(profile) => output::note(format_args!("`{client}` has the profile `{profile}`.")),
        None => output::note(format_args!("`{client}` has no profile, so nothing is hidden from it.")),
    }
    Ok(())
}

async fn current_choice(api: &Api, profile: &str, server: &str) -> Outcome<ToolChoice> {
    let profiles = api.send(requests::ListProfiles {}).await?;
    let found = profiles.iter().find(|info| info.name == profile);
    let Some(info) = found else { return Ok(ToolChoice::default()) };
    let choice = info.profile.servers.get(server).or(info.profile.hidden_servers.get(server));
    Ok(choice.cloned().unwrap_or_default())
}

/// A misspelt `--except` would show what it was meant to hide. A server that was never listed is not started for this.
async fn warn_of_unknown_tools(api: &Api, server: String, choice: ToolChoice) -> Outcome {
    let tools =
        api.send(requests::GetLists { name: server.clone(), start: false, terminal: Terminal::current() }).await?.tools;
    let tools: Vec<String> = tools.iter().filter_map(|tool| tool.0.object()?.read("name")).collect();
    for name in choice.enabled_tools.into_iter().flatten().chain(choice.disabled_tools) {
        let alone = ToolChoice { enabled_tools: Some(vec![name.clone()]), ..ToolChoice::default() };
        if !tools.is_empty() && !tools.iter().any(|tool| alone.has(tool)) {
            output::warning(format_args!("`{server}` has no tool `{name}`"));
        }
    }
    Ok(())
}

async fn list(api: &Api, json: bool) -> Outcome {
    let profiles = api.send(requests::ListProfiles {}).await?;
    output::warnings(profiles.iter().filter_map(|profile| profile.problem.as_ref()));
    if json {
        return output::print_json(&json!({"profiles": profiles}));
    }
    if profiles.is_empty() {
        output::note("There are no profiles. `patchbay profile create NAME SERVER…` makes one.");
        return Ok(());
    }
    let mut table = Table::new(&["PROFILE", "CLIENTS", "SERVERS"]);
    for ProfileInfo { name, profile, problem, clients } in &profiles {
        let mut servers: Vec<String> = profile.servers.iter().map(|(server, tools)| describe(server, tools)).collect();
        if profile.other_servers {
            servers.push("and any that is added later".to_owned());
        }
        let servers = servers.join(", ");
        let clients = if clients.is_empty() { "-".to_owned() } else { clients.join(", ") };
        let servers = if problem.is_some() { (BAD, "hides everything") } else { (PLAIN, servers.as_str()) };
        table.row([(BOLD, name), (PLAIN, &clients), servers]);
    }
    table.print()
}

fn describe(server: &str, ToolChoice { enabled_tools, disabled_tools, own_entry }: &ToolChoice) -> String {
    let mut text = server.to_owned();
    if let Some(tools) = enabled_tools {
        text += &format!(" (only {})", tools.join(" "));
    }
    if !disabled_tools.is_empty() {
        text += &format!(" (not {})", disabled_tools.join(" "));
    }
    if *own_entry {
        text += " (as a separate server)";
    }
    text
}
