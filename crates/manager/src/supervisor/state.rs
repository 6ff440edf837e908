//! The states of a copy. Each owns the connection or the task that exists only in that state.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use patchbay_connection::{Connection, Outage};
use patchbay_diagnosis::Diagnosis;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub(super) type Opening = BoxFuture<'static, Result<Arc<Connection>, Diagnosis>>;

pub(super) enum State {
    Idle,
    Starting {
        opening: Opening,
        give_up: CancellationToken,
    },
    Running {
        connection: Arc<Connection>,
        since: Instant,
        outage: watch::Receiver<Option<Outage>>,
        _upkeep: AbortOnDropHandle<()>,
    },
    FinishingCalls {
        connection: Arc<Connection>,
        then: AfterStop,
    },
    Stopping {
        closing: BoxFuture<'static, ()>,
        then: AfterStop,
    },
    BackingOff {
        until: Instant,
        cause: Diagnosis,
    },
    Failed {
        cause: Diagnosis,
        since: Instant,
    },
}

#[derive(Clone)]
pub(super) enum AfterStop {
    Rest,
    Start,
    Recover(Diagnosis),
}

/// What ends or changes a state, other than a command.
pub(super) enum Ending {
    Opened(Result<Arc<Connection>, Diagnosis>),
    Lost(Diagnosis),
    OutageChanged(Option<Outage>),
    CallsEnded(AfterStop),
    Closed,
    PauseOver,
}

impl State {
    /// Waits for whatever ends this state.
    pub(super) async fn ending(&mut self) -> Ending {
        match self {
            Self::Starting { opening, .. } => Ending::Opened(opening.await),
            Self::Running { connection, outage, .. } => tokio::select! {
                cause = connection.channel().lost() => Ending::Lost(cause),
                Ok(()) = outage.changed() => Ending::OutageChanged(outage.borrow().clone()),
            },
            Self::FinishingCalls { connection, then } => {
                connection.calls_ended().await;
                Ending::CallsEnded(then.clone())
            }
            Self::Stopping { closing, .. } => closing.map(|()| Ending::Closed).await,
            Self::BackingOff { until, .. } => sleep_until(*until).map(|()| Ending::PauseOver).await,
            Self::Idle | Self::Failed { .. } => std::future::pending().await,
        }
    }

    /// The connection on which calls may be running.
    pub(super) fn connection(&self) -> Option<Arc<Connection>> {
        match self {
            Self::Running { connection, .. } | Self::FinishingCalls { connection, .. } => Some(connection.clone()),
            _ => None,
        }
    }

    /// Ends whatever this state owns.
    pub(super) async fn close(self) {
        let connection = match self {
            Self::Starting { opening, give_up } => {
                give_up.cancel();
                opening.await.ok()
            }
            Self::Running { connection, .. } | Self::FinishingCalls { connection, .. } => Some(connection),
            Self::Stopping { closing, .. } => return closing.await,
            Self::Idle | Self::BackingOff { .. } | Self::Failed { .. } => None,
        };
        if let Some(connection) = connection {
            connection.close().await;
        }
    }
}
