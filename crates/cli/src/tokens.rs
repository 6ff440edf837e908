//! `token create`, `token list` and `token revoke`.

use patchbay_hub::{Api, Rights, requests};
use patchbay_storage::Home;
use serde_json::json;

use crate::clients::SEARCH_WARNING;
use crate::failure::Outcome;
use crate::output::{self, BOLD, PLAIN};
use crate::source::with_saved_servers;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Token {
    /// Print a new access token for a client. Any that it had stops working
    Create {
        /// The client's name
        name: String,
        /// Show it only this profile's servers and tools
        #[arg(long)]
        profile: Option<String>,
        /// Give it search_tools and call_tool in place of the full list
        #[arg(long)]
        search: bool,
        /// Let it hear of every finished tool call
        #[arg(long)]
        events: bool,
    },
    /// List the clients that have an access token
    List,
    /// End a client's access token, and disconnect the client
    Revoke {
        /// The client's name
        name: String,
    },
}

impl Token {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| match self {
            Self::Create { name, profile, search, events } => {
                create(api, name, Rights { events, search, profile }, json).await
            }
            Self::List => list(api, json).await,
            Self::Revoke { name } => {
                api.send(requests::RevokeToken { name: name.clone() }).await?;
                output::note(format_args!("The access token of `{name}` no longer works."));
                Ok(())
            }
        })
        .await
    }
}

async fn create(api: &Api, name: String, rights: Rights, json: bool) -> Outcome {
    let had_token = api.send(requests::ListClients {}).await?.tokens.iter().any(|token| token.name == name);
    let token = api.send(requests::CreateToken { name: name.clone(), exact: false, rights }).await?;
    if had_token {
        output::note(format_args!("The access token that `{name}` had no longer works."));
    }
    let rights = api.send(requests::ListClients {}).await?.rights.swap_remove(&name).unwrap_or_default();
    if let Some(profile) = rights.profile {
        output::note(format_args!("`{name}` has the profile `{profile}`."));
    }
    if rights.search {
        output::warning(SEARCH_WARNING);
    }
    if json { output::print_json(&json!({"name": name, "token": token})) } else { output::print(token) }
}

async fn list(api: &Api, json: bool) -> Outcome {
    let clients = api.send(requests::ListClients {}).await?;
    if json {
        return output::print_json(&json!({"tokens": clients.tokens}));
    }
    if clients.tokens.is_empty() {
        output::note("There are no access tokens. `patchbay token create NAME` makes one.");
        return Ok(());
    }
    let mut table = Table::new(&["CLIENT", "CONNECTIONS", "PROFILE", "RIGHTS"]);
    for token in &clients.tokens {
        let sessions = clients.sessions.iter().filter(|session| session.client == token.name).count().to_string();
        let Rights { events, search, profile } = &token.rights;
        let mut rights = Vec::new();
        if *events {
            rights.push("events");
        }
        if *search {
            rights.push("search");
        }
        let profile = profile.as_deref().unwrap_or("-");
        table.row([(BOLD, &token.name), (PLAIN, &sessions), (PLAIN, profile), (PLAIN, &rights.join(", "))]);
    }
    table.print()
}
