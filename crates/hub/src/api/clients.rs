//! The requests that list the gateway's clients, make and revoke their tokens, and call `patchbay_ping`.

use std::sync::Arc;

use indexmap::IndexMap;
use patchbay_diagnosis::Diagnosis;
use patchbay_gateway::{Rights, SessionInfo, TokenInfo};
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// Who is connected, and who could be.
#[derive(Serialize, Deserialize, TS)]
pub struct Clients {
    pub sessions: Vec<SessionInfo>,
    /// The clients that have a token.
    pub tokens: Vec<TokenInfo>,
    /// What each client may do, with a token or without. A client that is not here has the default rights.
    pub rights: IndexMap<String, Rights>,
    /// The clients that have a linked file. A client is known if it is here or in `rights`.
    pub linked: Vec<String>,
    /// The unknown names that have connected, and that get no servers because profiles are in use.
    pub refused: Vec<String>,
    /// Whether profiles are in use, so that a name which is not known gets no servers.
    pub refuses_unknown: bool,
}

/// The gateway's sessions and tokens.
#[derive(Serialize, Deserialize, TS)]
pub struct ListClients {}

impl Request for ListClients {
    const METHOD: &str = "list_clients";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config, Topic::Clients]);
    type Reply = Clients;

    async fn run(self, hub: &Arc<Hub>) -> Result<Clients, Diagnosis> {
        hub.reload_tokens().await?;
        let tokens = hub.gateway.tokens();
        Ok(Clients {
            sessions: hub.gateway.connected_clients(),
            tokens: tokens.list(),
            rights: tokens.all_rights(),
            linked: tokens.linked(),
            refused: hub.gateway.refused_names(),
            refuses_unknown: hub.gateway.refuses_unknown_names(),
        })
    }
}

/// Makes a client's name unknown again, and takes the name off the list of refused ones. The client's token stops
/// working.
#[derive(Serialize, Deserialize, TS)]
pub struct ForgetClient {
    pub name: String,
}

impl Request for ForgetClient {
    const METHOD: &str = "forget_client";
    const EFFECT: Effect = Effect::Changes(&[Topic::Clients]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let home = hub.options.home.clone();
        let tokens = hub.gateway.tokens().clone();
        blocking(move || {
            home.create()?;
            tokens.reload()?;
            tokens.forget(&self.name)
        })
        .await
    }
}

/// Makes a client's token, which is shown only this once. An earlier token stops working, but the client's profile and
/// search mode stay unless others are given or `exact` is set.
#[derive(Serialize, Deserialize, TS)]
pub struct CreateToken {
    pub name: String,
    /// Whether the client gets just these rights, even if that shows it more than before.
    #[serde(default)]
    pub exact: bool,
    #[serde(flatten)]
    pub rights: Rights,
}

impl Request for CreateToken {
    const METHOD: &str = "create_token";
    const EFFECT: Effect = Effect::Changes(&[Topic::Clients]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        hub.check_profile(self.rights.profile.as_deref()).await?;
        let home = hub.options.home.clone();
        let tokens = hub.gateway.tokens().clone();
        blocking(move || {
            home.create()?;
            if self.exact {
                tokens.create_with_exactly(&self.name, self.rights)
            } else {
                tokens.create(&self.name, self.rights)
            }
        })
        .await
    }
}

/// Ends a client's token and its sessions.
#[derive(Serialize, Deserialize, TS)]
pub struct RevokeToken {
    pub name: String,
}

impl Request for RevokeToken {
    const METHOD: &str = "revoke_token";
    const EFFECT: Effect = Effect::Changes(&[Topic::Clients]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let tokens = hub.gateway.tokens().clone();
        blocking(move || tokens.revoke(&self.name)).await
    }
}

/// Calls `patchbay_ping`.
#[derive(Serialize, Deserialize, TS)]
pub struct Ping {}

impl Request for Ping {
    const METHOD: &str = "ping";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.gateway.ping();
        Ok(())
    }
}
