//! The requests that read and clear the record of tool calls, which the window shows as Activity.

use std::collections::HashMap;
use std::sync::Arc;

use patchbay_activity::{Activity, CallRecord, Entry, Facets, Page, Query, Retention, Statistics};
use patchbay_config::ServerId;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::hub::Hub;

impl Hub {
    async fn with_activity<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Activity) -> Result<T, Diagnosis> + Send + 'static,
    ) -> Result<T, Diagnosis> {
        let Some(activity) = self.activity.clone() else {
            let message = "Patchbay runs the servers of a `--config` file, and records nothing";
            return Err(Diagnosis::new(Code::Usage, message).hint("start it without `--config`"));
        };
        blocking(move || work(&activity)).await
    }

    /// One recorded call, with its server's name in place of the server's id.
    pub(super) async fn recorded_call(&self, id: i64) -> Result<CallRecord, Diagnosis> {
        let mut call = self.with_activity(move |activity| activity.call(id)).await?;
        ServerLabels::of(self).replace_id(&mut call.server);
        Ok(call)
    }

    /// The id in the record of the server that the user means by `name`.
    fn recorded_id(&self, name: &str) -> String {
        if let Ok(server) = self.manager.server(name) {
            return server.id().to_string();
        }
        match self.manager.identities().labelled(name) {
            Some(identity) => identity.id.to_string(),
            None => name.to_owned(),
        }
    }
}

/// The name to show for each server's id. The record stores ids, which outlast a rename, and people know names.
struct ServerLabels(HashMap<ServerId, String>);

impl ServerLabels {
    fn of(hub: &Hub) -> Self {
        let mut labels = hub.manager.identities().labels();
        // A temporary server has no stored identity.
        for server in hub.manager.servers() {
            labels.insert(server.id().clone(), server.name().to_string());
        }
        Self(labels)
    }

    fn replace_id(&self, server: &mut String) {
        if let Some(label) = self.0.get(&server.as_str().into()) {
            label.clone_into(server);
        }
    }
}

/// One page of the record of calls.
#[derive(Serialize, Deserialize, TS)]
pub struct ListActivity {
    #[serde(flatten)]
    pub query: Query,
}

impl Request for ListActivity {
    const METHOD: &str = "list_activity";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Page;

    async fn run(self, hub: &Arc<Hub>) -> Result<Page, Diagnosis> {
        let mut query = self.query;
        query.filter.server = query.filter.server.map(|name| hub.recorded_id(&name));
        let labels = ServerLabels::of(hub);
        let server_names = labels.0.clone();
        let mut page = hub.with_activity(move |activity| activity.page(&query, &server_names)).await?;
        for entry in &mut page.entries {
            if let Entry::Call(call) = entry {
                labels.replace_id(&mut call.server);
            }
        }
        Ok(page)
    }
}

/// The clients, servers and tools in the record.
#[derive(Serialize, Deserialize, TS)]
pub struct GetFacets {
    /// The server whose tools are wanted. `null` stands for all.
    pub server: Option<String>,
}

impl Request for GetFacets {
    const METHOD: &str = "get_facets";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Facets;

    async fn run(self, hub: &Arc<Hub>) -> Result<Facets, Diagnosis> {
        let server = self.server.map(|name| hub.recorded_id(&name));
        let mut facets = hub.with_activity(move |activity| activity.facets(server.as_deref())).await?;
        let labels = ServerLabels::of(hub);
        for mut server in std::mem::take(&mut facets.servers) {
            labels.replace_id(&mut server);
            facets.servers.insert(server);
        }
        Ok(facets)
    }
}

/// A server's calls, errors and latency over time.
#[derive(Serialize, Deserialize, TS)]
pub struct GetStatistics {
    pub name: String,
    /// How far back to look.
    pub span_ms: i64,
}

impl Request for GetStatistics {
    const METHOD: &str = "get_statistics";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = Statistics;

    async fn run(self, hub: &Arc<Hub>) -> Result<Statistics, Diagnosis> {
        let server = hub.recorded_id(&self.name);
        hub.with_activity(move |activity| activity.statistics(&server, self.span_ms)).await
    }
}

/// How much of the record is kept, which the setting `activity` changes.
#[derive(Serialize, Deserialize, TS)]
pub struct GetRetention {}

impl Request for GetRetention {
    const METHOD: &str = "get_retention";
    const EFFECT: Effect = Effect::Reads(&[Topic::Config]);
    type Reply = Retention;

    async fn run(self, hub: &Arc<Hub>) -> Result<Retention, Diagnosis> {
        Ok(hub.settings.load().activity)
    }
}

/// Deletes recorded calls, and the raw messages that hold the same.
#[derive(Serialize, Deserialize, TS)]
pub struct ClearActivity {
    /// The server whose calls are deleted. `null` stands for all.
    pub server: Option<String>,
}

impl Request for ClearActivity {
    const METHOD: &str = "clear_activity";
    const EFFECT: Effect = Effect::Untracked;
    type Reply = ();

    async fn run(self, hub: &Arc<Hub>) -> Result<(), Diagnosis> {
        for server in hub.manager.servers() {
            if self.server.as_deref().is_none_or(|name| *name == *server.name()) {
                server.clear_frames();
            }
        }
        let server = self.server.map(|name| hub.recorded_id(&name));
        hub.with_activity(move |activity| activity.clear(server)).await
    }
}
