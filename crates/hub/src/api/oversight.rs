//! The requests by which the user oversees servers: deciding on calls that wait for approval, accepting changed tools,
//! and reading raw messages.

use std::sync::Arc;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{Approval, Frame, ToolChange};
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::entries::saved_server;
use super::tool_rules::set_asking;
use super::{Effect, Request, Topic};
use crate::hub::Hub;

/// The clients' calls that wait for the user, oldest first.
#[derive(Serialize, Deserialize, TS)]
pub struct ListApprovals {}

impl Request for ListApprovals {
    const METHOD: &str = "list_approvals";
    const EFFECT: Effect = Effect::Reads(&[Topic::Approvals]);
    type Reply = Vec<Approval>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<Approval>, Diagnosis> {
        Ok(hub.manager.approvals())
    }
}

/// The user's answer to a waiting call.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// This call may go on.
    Once,
    /// Every call of this tool may go on, so the tool is taken out of `ask_tools`.
    Always,
    Deny,
}

/// Answers a waiting call.
#[derive(Serialize, Deserialize, TS)]
pub struct Decide {
    /// The approval's id.
    pub id: u64,
    pub decision: Decision,
}

impl Request for Decide {
    const METHOD: &str = "decide";
    const EFFECT: Effect = Effect::Changes(&[Topic::Approvals, Topic::Config]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        if self.decision == Decision::Always
            && let Some(approval) = hub.manager.approvals().into_iter().find(|approval| approval.id == self.id)
        {
            // Other calls of the tool that wait already go on waiting, since the user has not seen their arguments.
            stop_asking(hub, approval.server, approval.tool).await?;
        }
        hub.manager.decide(self.id, self.decision != Decision::Deny)
    }
}

async fn stop_asking(hub: &Hub, server: String, tool: String) -> Result<(), Diagnosis> {
    hub.edit(move |document| {
        let Some(saved) = saved_server(document, &server) else {
            return Err(Diagnosis::new(Code::ChangedMeanwhile, format!("`{server}` was just edited")));
        };
        let mut ask_tools = saved.settings.ask_tools;
        set_asking(&mut ask_tools, &tool, false);
        let value = if ask_tools.is_empty() { None } else { Some(Value::from(ask_tools)) };
        document.set_field(&server, "ask_tools", value.as_ref())
    })
    .await
}

/// How a server's tools differ from the tools that the user has accepted.
#[derive(Serialize, Deserialize, TS)]
pub struct GetToolChanges {
    pub name: String,
}

impl Request for GetToolChanges {
    const METHOD: &str = "get_tool_changes";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Vec<ToolChange>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<ToolChange>, Diagnosis> {
        let server = hub.manager.server(&self.name)?;
        Ok(blocking(move || server.tool_changes()).await)
    }
}

/// Accepts changes of a server's tools. Fails if one of the tools has changed again.
#[derive(Serialize, Deserialize, TS)]
pub struct ApproveTools {
    pub name: String,
    /// The `digest` of each change.
    pub digests: Vec<String>,
}

impl Request for ApproveTools {
    const METHOD: &str = "approve_tools";
    const EFFECT: Effect = Effect::Changes(&[Topic::Lists]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.manager.server(&self.name)?.approve(self.digests).await
    }
}

/// The start of each of a server's last raw messages.
#[derive(Serialize, Deserialize, TS)]
pub struct GetFrames {
    pub name: String,
    /// The last frame that the sender has, to wait for more. `null` answers at once.
    pub after: Option<u64>,
}

impl Request for GetFrames {
    const METHOD: &str = "get_frames";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = Vec<Frame>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<Frame>, Diagnosis> {
        Ok(hub.manager.server(&self.name)?.frames(self.after).await)
    }
}

/// All that is kept of one raw message.
#[derive(Serialize, Deserialize, TS)]
pub struct GetWholeFrame {
    pub name: String,
    pub seq: u64,
}

impl Request for GetWholeFrame {
    const METHOD: &str = "get_whole_frame";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Frame;

    async fn run(self, hub: &Arc<Hub>) -> Result<Frame, Diagnosis> {
        let server = hub.manager.server(&self.name)?;
        let dropped = || {
            Diagnosis::new(Code::NotFound, "this message is no longer kept, because newer ones have taken its room")
                .hint("Activity has the start of each tool call's arguments and result")
        };
        blocking(move || server.whole_frame(self.seq)).await.ok_or_else(dropped)
    }
}
