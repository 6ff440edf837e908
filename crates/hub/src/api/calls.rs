//! The requests by which the user calls a server, subscribes to its resources and answers its questions.

use std::sync::Arc;
use std::time::Instant;

use patchbay_config::ServerId;
use patchbay_connection::{Audience, CallContext};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_manager::{CallResult, Question};
use patchbay_wire::{JsonText, LogLevel, Notification, Object, Raw, meta};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::terminal::Terminal;
use super::{Effect, Request, Topic};
use crate::events::HubEvent;
use crate::hub::Hub;

/// The most characters of a progress message that are passed on.
const MAX_PROGRESS_MESSAGE_CHARS: usize = 1000;

/// What a server answered: a result or an error.
#[derive(Serialize, Deserialize, TS)]
pub struct Answer {
    /// The MCP result.
    pub result: Option<JsonText>,
    /// The JSON-RPC error.
    pub error: Option<JsonText>,
    /// How long the call took, with the server's start if it needed one.
    pub duration_ms: f64,
}

/// Sends a request to a server, starting it if need be.
#[derive(Serialize, Deserialize, TS)]
pub struct Call {
    pub server: String,
    /// `tools/call`, `resources/read` and so on.
    pub method: String,
    /// A JSON object.
    pub params: JsonText,
    /// An id of the sender's choosing, for the call's progress events and for `cancel_call`.
    pub call_id: Option<String>,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for Call {
    const METHOD: &str = "call";
    const EFFECT: Effect = Effect::Changes(&[Topic::Subscriptions]);
    const CANCELLABLE: bool = true;
    type Reply = Answer;

    async fn run(self, hub: &Arc<Hub>) -> Result<Answer, Diagnosis> {
        let Some(params) = self.params.0.object() else {
            return Err(Diagnosis::new(Code::Usage, "`params` is not a JSON object"));
        };
        let cancel = CancellationToken::new();
        let _registration = self.call_id.clone().map(|id| hub.cancellations.register(id, cancel.clone()));
        let began = Instant::now();
        let (result, error) = match cancel.run_until_cancelled(self.send(hub, params)).await {
            Some(CallResult::Answered(result)) => (Some(JsonText(result.to_raw())), None),
            Some(CallResult::Rejected(error)) => (None, Some(JsonText(error.to_raw()))),
            Some(CallResult::Failed(cause)) => return Err(cause),
            None => return Err(Diagnosis::new(Code::Cancelled, "the call was cancelled")),
        };
        Ok(Answer { result, error, duration_ms: began.elapsed().as_secs_f64() * 1000.0 })
    }
}

impl Call {
    async fn send(&self, hub: &Hub, params: Object) -> CallResult {
        let server_id = match hub.manager.server(&self.server) {
            Ok(server) => server.id().clone(),
            Err(cause) => return CallResult::Failed(cause),
        };
        let uri = params.read::<String>("uri").unwrap_or_default();
        match self.method.as_str() {
            "resources/subscribe" => self.subscribe(hub, server_id, uri).await,
            "resources/unsubscribe" => {
                hub.subscriptions.lock().remove(&(server_id, uri));
                CallResult::Answered(Object::new())
            }
            _ => self.forward(hub, params).await,
        }
    }

    /// The hub keeps the subscription, which would otherwise end with this request.
    async fn subscribe(&self, hub: &Hub, server_id: ServerId, uri: String) -> CallResult {
        let user = self.terminal.user();
        match hub.manager.subscribe_for_user(&self.server, &uri, &user).await {
            CallResult::Answered(subscription) => {
                hub.subscriptions.lock().insert((server_id, uri), subscription);
                CallResult::Answered(Object::new())
            }
            CallResult::Rejected(error) => CallResult::Rejected(error),
            CallResult::Failed(cause) => CallResult::Failed(cause),
        }
    }

    async fn forward(&self, hub: &Hub, mut params: Object) -> CallResult {
        // A server reports progress only for a request that has a progress token. Any value will do.
        params.edit_meta(|meta| meta.set_default(meta::PROGRESS_TOKEN, || Raw::of(&1)));
        let user = self.terminal.user();
        let progress = ProgressEvents { hub, call_id: self.call_id.as_deref() };
        let capabilities =
            if hub.manager.is_attended() { json!({"elicitation": {"form": {}, "url": {}}}) } else { json!({}) };
        let context = CallContext {
            capabilities: Raw::of(&capabilities),
            log_level: Some(LogLevel::Debug),
            ..CallContext::default()
        };
        let call = patchbay_manager::Call {
            server: &self.server,
            method: &self.method,
            params,
            client: &user,
            context: &context,
            audience: &progress,
        };
        hub.manager.request(call).await
    }
}

/// Publishes a call's progress as events, if the call has an id.
struct ProgressEvents<'a> {
    hub: &'a Hub,
    call_id: Option<&'a str>,
}

impl Audience for ProgressEvents<'_> {
    fn notification(&self, Notification { method, params }: Notification) {
        let Some(call_id) = self.call_id else { return };
        if method.as_str() != "notifications/progress" {
            return;
        }
        let masker = self.hub.manager.masker();
        let message = params.read::<String>("message");
        self.hub.publish(HubEvent::Progress {
            call_id: call_id.to_owned(),
            progress: params.read("progress").unwrap_or_default(),
            total: params.read("total"),
            message: message.map(|text| masker.mask(&text).chars().take(MAX_PROGRESS_MESSAGE_CHARS).collect()),
        });
    }
}

/// Cancels a call or a test run, if it is still running.
#[derive(Serialize, Deserialize, TS)]
pub struct CancelCall {
    /// The `call_id` of a call, the `run_id` of a test run, or the `job_id` of an install.
    pub call_id: String,
}

impl Request for CancelCall {
    const METHOD: &str = "cancel_call";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        hub.cancellations.cancel(&self.call_id);
        Ok(())
    }
}

/// The URIs of a server to which the user has subscribed by a call, sorted.
#[derive(Serialize, Deserialize, TS)]
pub struct ListSubscriptions {
    pub name: String,
}

impl Request for ListSubscriptions {
    const METHOD: &str = "list_subscriptions";
    const EFFECT: Effect = Effect::Reads(&[Topic::Subscriptions]);
    type Reply = Vec<String>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<String>, Diagnosis> {
        let Ok(server) = hub.manager.server(&self.name) else { return Ok(Vec::new()) };
        let mut subscriptions = hub.subscriptions.lock();
        subscriptions.retain(|_, subscription| subscription.is_live());
        let of_server = subscriptions.keys().filter(|(server_id, _)| server_id == server.id());
        let mut uris: Vec<String> = of_server.map(|(_, uri)| uri.clone()).collect();
        uris.sort();
        Ok(uris)
    }
}

/// Subscribes to a resource for as long as the sender waits, so that a killed command leaves no subscription behind.
#[derive(Serialize, Deserialize, TS)]
pub struct HoldSubscription {
    pub name: String,
    pub uri: String,
    /// An id of the sender's choosing. A `subscribed` event with this id says that the subscription has begun.
    pub subscription_id: String,
    #[serde(flatten)]
    #[ts(skip)]
    pub terminal: Terminal,
}

impl Request for HoldSubscription {
    const METHOD: &str = "hold_subscription";
    const EFFECT: Effect = Effect::Untracked;
    const CANCELLABLE: bool = true;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let Self { name, uri, subscription_id, terminal } = self;
        let user = terminal.user();
        let _subscription = match hub.manager.subscribe_for_user(&name, &uri, &user).await {
            CallResult::Answered(subscription) => subscription,
            CallResult::Failed(cause) => return Err(cause),
            CallResult::Rejected(error) => {
                let said = error.read::<String>("message").map(|text| hub.manager.masker().mask(&text).into_owned());
                let message = format!("`{name}` refused the subscription to {uri}");
                return Err(Diagnosis::new(Code::ServerError, message).evidence(said));
            }
        };
        hub.publish(HubEvent::Subscribed { subscription_id });
        hub.quitting.cancelled().await;
        Ok(())
    }
}

/// The questions that wait for the user.
#[derive(Serialize, Deserialize, TS)]
pub struct ListQuestions {}

impl Request for ListQuestions {
    const METHOD: &str = "list_questions";
    const EFFECT: Effect = Effect::Reads(&[Topic::Questions]);
    type Reply = Vec<Question>;

    async fn run(self, hub: &Arc<Hub>) -> Result<Vec<Question>, Diagnosis> {
        Ok(hub.manager.questions())
    }
}

/// Answers a server's question.
#[derive(Serialize, Deserialize, TS)]
pub struct AnswerQuestion {
    /// The question's id.
    pub id: u64,
    /// The result of `elicitation/create`.
    pub result: JsonText,
}

impl Request for AnswerQuestion {
    const METHOD: &str = "answer_question";
    const EFFECT: Effect = Effect::Changes(&[Topic::Questions]);
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        let Some(result) = self.result.0.object() else {
            return Err(Diagnosis::new(Code::Usage, "`result` is not a JSON object"));
        };
        hub.manager.answer(self.id, result)
    }
}
