//! What a hub tells those who watch it.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use patchbay_harness::TestResult;
use patchbay_manager::{Attendance, Event, ToolCompleted};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::{RecvError, TryRecvError};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::hub::{Attachment, Hub};

/// Events travel in batches, so that a busy hub costs its window a few messages a second and not thousands.
const GATHERING: Duration = Duration::from_millis(20);
/// More finished calls than this in one batch are more than a person can watch. The newest are kept.
const MAX_COMPLETIONS: usize = 50;

/// Something that happened in a hub.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum HubEvent {
    /// The hub has been reached or lost. Once it is reached, anything may have changed.
    Hub { connected: bool },
    /// A call that was given this id has made progress.
    Progress { call_id: String, progress: f64, total: Option<f64>, message: Option<String> },
    /// A test run has begun a step, or has the result of one.
    TestProgress { run_id: String, step: Option<String>, result: Option<Box<TestResult>> },
    /// A tool call has finished.
    ToolCompleted { event: ToolCompleted },
    /// `patchbay_ping` has been called, which asks the app to show its dashboard.
    Pinged,
    /// The saved list has been read again.
    ConfigChanged,
    /// A secret has been set or deleted.
    SecretsChanged,
    /// A client or a token has come or gone.
    ClientsChanged,
    /// The record of calls has changed.
    Activity,
    /// Some events were not read in time, and are lost.
    Lagged,
    /// The hub has been told to quit.
    Quit,
    /// News of a server.
    #[serde(untagged)]
    Manager(Event),
}

struct Sources {
    manager: Receiver<Event>,
    completions: Receiver<ToolCompleted>,
    own: Receiver<HubEvent>,
    sessions: watch::Receiver<()>,
    tokens: watch::Receiver<()>,
    quitting: CancellationToken,
    _attachment: Attachment,
    _attendance: Option<Attendance>,
}

impl Hub {
    /// Its events from now until it quits. `attend` says that a person will see them, and can be asked questions.
    pub(crate) fn watch(&self, attend: bool) -> BoxStream<'static, Vec<HubEvent>> {
        let sources = Sources {
            manager: self.manager.events(),
            completions: self.manager.completions(),
            own: self.events.subscribe(),
            sessions: self.gateway.session_changes(),
            tokens: self.gateway.tokens().changes(),
            quitting: self.quitting.clone(),
            _attachment: self.attach(),
            _attendance: attend.then(|| self.manager.attend()),
        };
        let batches =
            stream::unfold(sources, |mut sources| async move { Some((sources.next_batch().await?, sources)) });
        stream::iter([vec![HubEvent::Hub { connected: true }]]).chain(batches).boxed()
    }
}

impl Sources {
    async fn next_batch(&mut self) -> Option<Vec<HubEvent>> {
        let mut completions = Vec::new();
        let first = tokio::select! {
            biased;
            event = self.own.recv() => Some(event.unwrap_or(HubEvent::Lagged)),
            () = self.quitting.cancelled() => return None,
            event = self.manager.recv() => Some(event.map_or(HubEvent::Lagged, HubEvent::Manager)),
            Ok(()) = self.sessions.changed() => Some(HubEvent::ClientsChanged),
            Ok(()) = self.tokens.changed() => Some(HubEvent::ClientsChanged),
            completion = self.completions.recv() => match completion {
                Err(RecvError::Closed) => return None,
                completion => {
                    completions.extend(completion);
                    None
                }
            },
        };
        tokio::time::sleep(GATHERING).await;
        let mut batch = Vec::from_iter(first);
        batch.extend(waiting(&mut self.manager).map(|event| event.map_or(HubEvent::Lagged, HubEvent::Manager)));
        batch.extend(waiting(&mut self.own).map(|event| event.unwrap_or(HubEvent::Lagged)));
        completions.extend(waiting(&mut self.completions).flatten());
        let pinged = completions.iter().any(|event| event.built_in).then_some(HubEvent::Pinged);
        let surplus = completions.len().saturating_sub(MAX_COMPLETIONS);
        batch
            .extend(completions.into_iter().skip(surplus).map(|event| HubEvent::ToolCompleted { event }).chain(pinged));
        Some(batch)
    }
}

/// What has arrived already. `None` stands where some was lost.
fn waiting<T: Clone>(receiver: &mut Receiver<T>) -> impl Iterator<Item = Option<T>> {
    let count = receiver.len();
    let next = || match receiver.try_recv() {
        Ok(item) => Some(Some(item)),
        Err(TryRecvError::Lagged(_)) => Some(None),
        Err(TryRecvError::Empty | TryRecvError::Closed) => None,
    };
    std::iter::from_fn(next).take(count)
}
