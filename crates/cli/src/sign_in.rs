//! `login` and `logout`, and the renewals that any command may leave under way.

use std::io::IsTerminal;
use std::time::Duration;

use patchbay_connection::finish_renewals;
use patchbay_hub::{Api, requests};
use patchbay_storage::Home;
use serde_json::json;

use crate::failure::Outcome;
use crate::source::change_saved;
use crate::{inputs, output};

#[derive(clap::Args)]
pub struct Login {
    server: String,
    /// Only print the address to sign in at
    #[arg(long)]
    no_browser: bool,
}

impl Login {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        change_saved(home, async |api| self.sign_in(api).await).await?;
        output::note(format_args!("Signed in to `{}`.", self.server));
        if json { output::print_json(&json!({"server": self.server, "signed_in": true})) } else { Ok(()) }
    }

    async fn sign_in(&self, api: &Api) -> Outcome {
        inputs::ask(api, &self.server).await?;
        let Some(url) = api.send(requests::BeginSignIn { name: self.server.clone() }).await? else { return Ok(()) };
        let is_open = !self.no_browser && crate::browser::open(&url);
        output::note(format_args!("{}:\n\n{url}\n", if is_open { "Go on in your browser, at" } else { "Sign in at" }));
        let finish = |pasted| api.send(requests::FinishSignIn { name: self.server.clone(), pasted });
        tokio::select! {
            outcome = finish(None) => Ok(outcome?),
            Some(address) = pasted_address() => Ok(finish(Some(address)).await?),
        }
    }
}

async fn pasted_address() -> Option<String> {
    if !std::io::stdin().is_terminal() {
        return None;
    }
    output::note("If the browser is on another computer, paste the address at which it ends.");
    let read = || std::io::stdin().lines().map_while(Result::ok).find(|line| !line.trim().is_empty());
    patchbay_storage::blocking(read).await
}

/// Each renewal has a timeout of its own, so this ends.
pub async fn wait_for_renewals() {
    if tokio::time::timeout(Duration::from_millis(500), finish_renewals()).await.is_err() {
        output::note("Waiting for a sign-in to be renewed, so that it is not lost.");
        finish_renewals().await;
    }
}

pub async fn logout(home: Home, name: String, json: bool) -> Outcome {
    let was_signed_in =
        change_saved(home, async |api| Ok(api.send(requests::SignOut { name: name.clone() }).await?)).await?;
    output::note(if was_signed_in {
        format!("Signed out of `{name}`.")
    } else {
        format!("`{name}` was not signed in.")
    });
    if json { output::print_json(&json!({"server": name, "signed_in": false})) } else { Ok(()) }
}
