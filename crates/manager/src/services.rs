//! The parts that all servers of one manager share: the launcher, events, questions, recording and stored state.

use std::sync::Arc;

use patchbay_secrets::Masker;
use patchbay_storage::now_ms;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::events::{CallSummary, Events, MAX_TOOL_NAME_CHARS};
use crate::launcher::Launcher;
use crate::options::ManagerOptions;
use crate::origin::Origin;
use crate::questions::Questions;
use crate::recording::{EndedCall, Recording};
use crate::stored::StoredState;

/// Each part keeps its own state, and none of them knows a server.
pub(crate) struct Services {
    pub(crate) launcher: Launcher,
    pub(crate) events: Arc<Events>,
    pub(crate) questions: Arc<Questions>,
    pub(crate) recording: Recording,
    /// `None` if the manager has no home.
    pub(crate) stored: Option<Arc<StoredState>>,
    /// The tasks that a shutdown waits for.
    pub(crate) tasks: TaskTracker,
    pub(crate) shutdown: CancellationToken,
}

impl Services {
    pub(crate) fn new(options: &ManagerOptions) -> Arc<Self> {
        let launcher = Launcher::new(options);
        let events = Arc::new(Events::new());
        let questions = Arc::new(Questions::new(events.clone(), launcher.masker().clone()));
        Arc::new(Self {
            launcher,
            events,
            questions,
            recording: Recording::default(),
            stored: options.home.as_ref().map(|home| Arc::new(StoredState::of(home))),
            tasks: TaskTracker::new(),
            shutdown: CancellationToken::new(),
        })
    }

    pub(crate) fn masker(&self) -> &Masker {
        self.launcher.masker()
    }

    /// Records a call and tells the user of it, so that Activity and the live feed always agree.
    pub(crate) fn report_ended_call(&self, server_name: Option<&str>, call: EndedCall<'_>) {
        // The event is not even made if nobody listens, since every tool call comes here.
        if self.events.ended_calls.receiver_count() > 0 {
            let _ = self.events.ended_calls.send(CallSummary {
                ts: now_ms(),
                server: server_name.map(str::to_owned),
                tool: self.masker().mask_start(call.tool, MAX_TOOL_NAME_CHARS).into_owned(),
                client: if let Origin::Client(name) = call.origin { Some(name.to_string()) } else { None },
                outcome: call.outcome,
            });
        }
        self.recording.record(call);
    }
}
