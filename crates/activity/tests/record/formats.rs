use std::collections::HashMap;

use patchbay_activity::{CallOutcome, Entry, Gap, Query, Retention};
use patchbay_diagnosis::Code;

use crate::Scratch;

#[test]
fn a_file_of_version_1_is_read_and_added_to() {
    let scratch = Scratch::new();
    scratch.open().execute_batch(include_str!("fixtures/activity-1.sql")).unwrap();
    scratch.activity.set_retention(Retention { max_days: 1e6, ..Retention::default() });
    scratch.echo("new");

    let entries = scratch.entries();
    let [Entry::Call(_), Entry::Gap(gap), Entry::Call(cut), Entry::Call(new)] = entries.as_slice() else {
        panic!("{entries:?}")
    };
    let first = scratch.activity.call(5).unwrap();
    assert_eq!((&*first.client, &*first.tool, first.duration_ms), ("cursor", "read_file", 1.5));
    assert_eq!(first.result.as_deref(), Some(r#"{"content":[]}"#));
    assert_eq!((gap.calls, &*gap.reason), (Some(12), "the disk was full"));
    assert_eq!(
        (cut.outcome, cut.by_user, cut.arguments_cut, cut.arguments_masked),
        (CallOutcome::Cancelled, true, true, true)
    );
    assert_eq!(new.id, 10);
}

#[test]
fn a_newer_file_is_neither_written_nor_cleared() {
    let scratch = Scratch::new();
    scratch.open().execute_batch("CREATE TABLE future (x); PRAGMA user_version = 2").unwrap();
    let before = std::fs::read(scratch.path()).unwrap();

    scratch.echo("lost");
    assert_eq!(scratch.activity.page(&Query::default(), &HashMap::new()).unwrap_err().code, Code::NewerFormat);
    assert_eq!(scratch.activity.clear(None).unwrap_err().code, Code::NewerFormat);
    scratch.activity.close();
    assert_eq!(std::fs::read(scratch.path()).unwrap(), before);
}

#[test]
fn damage_that_only_a_reader_meets_also_becomes_a_gap() {
    let scratch = Scratch::new();
    (0..3000).for_each(|_| scratch.echo("some words to fill a good many pages"));
    scratch.activity.close();
    let mut bytes = std::fs::read(scratch.path()).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 40_000].fill(0xff);
    std::fs::write(scratch.path(), bytes).unwrap();

    assert!(matches!(scratch.entries().last(), Some(Entry::Gap(Gap { id: 3001, calls: None, .. }))));
    scratch.echo("after");
    assert_eq!(scratch.ids(), [3001, 3002]);
}

#[cfg(unix)]
#[test]
fn recording_goes_on_after_the_file_is_deleted() {
    let scratch = Scratch::new();
    scratch.echo("before");
    assert_eq!(scratch.ids(), [1]);
    std::fs::remove_file(scratch.path()).unwrap();
    scratch.echo("after");
    assert_eq!(scratch.ids(), [2]);
}
