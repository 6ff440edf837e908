//! The record's file and its limits. `tests/activity` covers it through the built programs.

mod formats;
mod limits;

use std::collections::HashMap;
use std::time::Duration;

use patchbay_activity::{Activity, Entry, Query, Retention};
use patchbay_config::{Record, ServerId};
use patchbay_manager::{CallOutcome, CallResult, EndedCall, Origin, Recorder};
use patchbay_secrets::Masker;
use patchbay_storage::Home;
use patchbay_wire::{Object, Raw};

struct Scratch {
    activity: Activity,
    masker: Masker,
    folder: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let (folder, masker) = (tempfile::tempdir().unwrap(), Masker::default());
        let activity = Activity::new(&Home::at(folder.path()), masker.clone(), || {});
        activity.set_retention(Retention::default());
        Self { activity, masker, folder }
    }

    fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("activity.db")
    }

    fn open(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path()).unwrap()
    }

    /// Records a call whose arguments and result are both `{"text": json}`.
    fn echo_json(&self, json: &Raw) {
        let body = Object::new().with("text", json.clone());
        self.activity.record(EndedCall {
            origin: &Origin::Client("cursor".into()),
            server: Some(&ServerId::from("alpha")),
            tool: "echo",
            arguments: &body.to_raw(),
            outcome: CallOutcome::Ok,
            result: Some(&CallResult::Answered(body)),
            duration: Duration::from_millis(2),
            detail: Record::Full,
        });
    }

    fn echo(&self, text: &str) {
        self.echo_json(&Raw::of(text));
    }

    fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            let query =
                Query { after: entries.last().map(Entry::id), limit: 1000, oldest_first: true, ..Query::default() };
            let page = self.activity.page(&query, &HashMap::new()).unwrap();
            entries.extend(page.entries);
            if !page.more {
                return entries;
            }
        }
    }

    fn ids(&self) -> Vec<i64> {
        self.entries().iter().map(Entry::id).collect()
    }
}
