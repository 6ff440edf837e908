//! Keeps clients apart on a server that does not say which call a question or a log message is about.
//!
//! On stdio, SSE and WebSocket such a message may come at any time, also during another client's call. So it is passed
//! on only while the process has served a single client, and a server that asks questions gets a copy for each.

use crate::catalog::Catalog;
use crate::client::{Client, Origin};
use crate::instance::Instance;
use crate::server::Server;

/// Who has called a process since it started. Connections under one client's name count as one.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Served {
    #[default]
    Nobody,
    One(Origin),
    Several,
}

impl Served {
    pub(crate) fn add(&mut self, caller: &Origin) {
        match self {
            Self::Nobody => *self = Self::One(caller.clone()),
            Self::One(first) if first == caller => {}
            Self::One(_) | Self::Several => *self = Self::Several,
        }
    }
}

impl Server {
    /// Whether it has ever asked a question without saying for which call.
    pub(crate) fn needs_copy_per_client(&self) -> bool {
        self.catalog.load().as_ref().is_some_and(|catalog| catalog.asks_questions)
    }

    /// Notes such a question. The copy stays with the client that is asked, or else with the one that has used it
    /// longest, so that this client keeps what it has there. Every other client gets a copy of its own from now on.
    pub(crate) fn note_question(&self, instance: &Instance, asked: Option<u64>) {
        let mut clients = instance.clients();
        clients.retain(|client| !client.origin.is_user());
        let keeper = clients.iter().find(|client| Some(client.id) == asked).or(clients.first());
        if let Some(keeper) = keeper {
            let _ = instance.keeper.set(keeper.id);
        }
        if !self.needs_copy_per_client() {
            self.remember_habit(|catalog: &mut Catalog| catalog.asks_questions = true);
        }
    }

    /// Whether that client may go on using that copy.
    pub(crate) fn admits(&self, instance: &Instance, client: &Client) -> bool {
        client.origin.is_user()
            || instance.context.key.session.is_some()
            || instance.keeper.get() == Some(&client.id)
            || !self.needs_copy_per_client()
    }
}
