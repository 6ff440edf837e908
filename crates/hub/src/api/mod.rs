//! Lists every request that the window and the command line can send to a hub, and runs a request by its name. The UI's
//! TypeScript types are generated from this list.

mod activity;
mod borrowing;
mod calls;
mod change_link;
pub(crate) mod client_profiles;
mod clients;
mod describe_entry;
mod detect_secrets;
mod doctor;
mod entries;
mod export_activity;
mod hub;
mod import;
mod import_profiles;
mod importer;
mod installs;
mod keys;
mod link_profiles;
mod link_target;
mod links;
mod oversight;
mod profiles;
mod recorded_call;
mod removal;
mod renaming;
mod save_as_test;
mod secrets;
mod servers;
mod servers_file;
mod sign_in;
mod sign_in_needs;
mod staleness;
mod suites;
mod terminal;
mod tool_rules;
#[cfg(test)]
mod typescript;
mod unlink_all;
mod user_path;

use std::fmt::Display;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use patchbay_diagnosis::{Code, Diagnosis};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use staleness::{Effect, Topic};
use ts_rs::TS;

use crate::hub::Hub;

/// Something that a hub can be asked to do.
pub trait Request: Serialize + DeserializeOwned + TS + Send + 'static {
    /// The request's name, as in `POST /api/METHOD`.
    const METHOD: &str;
    /// What the request makes stale in the UI, or what makes its own reply stale.
    const EFFECT: Effect;
    /// Whether the request ends when its sender stops waiting. Any other is carried out in full once it has begun.
    const CANCELLABLE: bool = false;
    type Reply: Serialize + DeserializeOwned + TS + Send + 'static;

    #[doc(hidden)]
    fn run(self, hub: &Arc<Hub>) -> impl Future<Output = Result<Self::Reply, Diagnosis>> + Send;
}

/// Exports each request, and makes it known to [`dispatch`] and to the TypeScript.
macro_rules! requests {
    ($($module:ident::{$($request:ident),* $(,)?}),* $(,)?) => {
        /// Everything that a hub can be asked.
        pub mod requests {
            $(pub use super::$module::{$($request),*};)*
        }

        fn handler(method: &str) -> Option<Handler> {
            $($(if method == requests::$request::METHOD {
                return Some(handle::<requests::$request>);
            })*)*
            None
        }

        #[cfg(test)]
        fn describe_all(file: &mut typescript::File) {
            $($(file.add_request::<requests::$request>();)*)*
        }
    };
}

requests! {
    activity::{ListActivity, GetFacets, GetStatistics, GetRetention, ClearActivity},
    calls::{Call, CancelCall, ListSubscriptions, HoldSubscription, ListQuestions, AnswerQuestion},
    change_link::{ChangeLink},
    client_profiles::{ShareServer},
    clients::{ListClients, ForgetClient, CreateToken, RevokeToken, Ping},
    describe_entry::{DescribeEntry},
    detect_secrets::{DetectSecrets},
    doctor::{Examine, MakeReport},
    entries::{GetEntry, SaveServer, ChangeServer, AddDemoServer},
    export_activity::{ExportActivity},
    hub::{GetHubInfo, ChangeSetting, Invite, Quit},
    import::{Import, ImportFound},
    installs::{TryInstall, TakeInstall, DropInstall, RollBack, Unlock, CheckForUpdate},
    keys::{ListKeys, ChangeKeys},
    links::{FindClients, GetClientTools},
    oversight::{ListApprovals, Decide, GetToolChanges, ApproveTools, GetFrames, GetWholeFrame},
    profiles::{
        ListProfiles, CreateProfile, ChangeProfile, TickInProfile, RemoveProfile, RestoreProfile, AssignProfile,
        SetSearch,
    },
    recorded_call::{GetCall, CompareResults},
    save_as_test::{SaveAsTest, AddCase},
    removal::{RemoveServer, RemoveServerWithUndo, RestoreServer},
    renaming::{RenameServer},
    secrets::{ListSecrets, ListSecretUsers, SetSecrets, RemoveSecret, ListInputs, SpotSecrets},
    servers::{
        ListServers, GetServer, StartServer, StopServer, RestartServer, StartAll, StopAll, StartNewServers,
        StartTemporary, ListToolsFromConfig, GetLists, GetLog, ListCopies,
    },
    servers_file::{GetServersFile, SaveServersFile},
    sign_in::{BeginSignIn, FinishSignIn, SignOut, GetSignIn},
    suites::{
        ListSuites, GetSuite, CheckSuite, SaveSuite, RemoveSuite, DraftSuite, SaveToolDefinitions, GetTestInputs,
        ListChangingCalls, RunTests,
    },
    tool_rules::{MatchTools, TickTool},
    unlink_all::{UnlinkAll},
    user_path::{GetPathStatus, AddToPath},
}

/// The types that requests carry and answer with.
pub(crate) mod types {
    pub use super::calls::Answer;
    pub use super::change_link::LinkChange;
    pub use super::clients::Clients;
    pub use super::export_activity::{ExportPart, ExportRange};
    pub use super::hub::HubInfo;
    pub use super::import::{Choice, Clash, Comparison, ImportReport, ImportedServer, TransportFields};
    pub use super::links::FoundClient;
    pub use super::oversight::Decision;
    pub use super::profiles::ProfileInfo;
    pub use super::recorded_call::CallDetail;
    pub use super::save_as_test::SavedTest;
    pub use super::secrets::Secrets;
    pub use super::servers::Lists;
    pub use super::terminal::Terminal;
    pub use crate::installs::trial::Trial;
}

type Handler = fn(Arc<Hub>, Value) -> BoxFuture<'static, Result<Value, Diagnosis>>;

pub(crate) fn exists(method: &str) -> bool {
    handler(method).is_some()
}

/// Runs a request that came as JSON.
pub(crate) async fn dispatch(hub: &Arc<Hub>, method: &str, params: Value) -> Result<Value, Diagnosis> {
    let Some(handler) = handler(method) else {
        return Err(Diagnosis::new(Code::NotFound, format!("there is no request `{method}`")));
    };
    handler(hub.clone(), params).await
}

fn handle<R: Request>(hub: Arc<Hub>, params: Value) -> BoxFuture<'static, Result<Value, Diagnosis>> {
    async move {
        let request: R = serde_path_to_error::deserialize(params).map_err(|error| failure::<R>(Code::Usage, error))?;
        let reply = run(&hub, request).await?;
        serde_json::to_value(reply).map_err(|error| failure::<R>(Code::Usage, error))
    }
    .boxed()
}

pub(crate) async fn run<R: Request>(hub: &Arc<Hub>, request: R) -> Result<R::Reply, Diagnosis> {
    if R::CANCELLABLE {
        return request.run(hub).await;
    }
    // A task of its own goes on when this future is dropped.
    let hub = hub.clone();
    match tokio::spawn(async move { request.run(&hub).await }).await {
        Ok(reply) => reply,
        Err(error) => Err(failure::<R>(Code::HubUnavailable, error)),
    }
}

fn failure<R: Request>(code: Code, error: impl Display) -> Diagnosis {
    Diagnosis::new(code, format!("`{}`: {error}", R::METHOD))
}
