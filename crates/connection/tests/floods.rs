//! A process that writes without pause shares the thread with everything else.
#![cfg(unix)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use patchbay_config::{Endpoint, Launch, Process};
use patchbay_connection::{Audience, Channel, Observer, Options};
use patchbay_process::Output;

#[derive(Default)]
struct LineCounter(AtomicUsize);

impl Audience for LineCounter {}

impl Observer for LineCounter {
    fn output(&self, _stream: Output, _line: &str) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

fn shell(script: &str) -> Launch {
    let process = Process {
        command: "/bin/sh".to_owned(),
        args: vec!["-c".to_owned(), script.to_owned()],
        cwd: std::env::temp_dir(),
        inherited: [("PATH".to_owned(), "/usr/bin:/bin".to_owned())].into(),
        env: Vec::new(),
    };
    Launch {
        id: "flood".into(),
        name: "loud".to_owned(),
        endpoint: Endpoint::Process(process),
        pinned_revision: None,
        start_timeout: Duration::MAX,
        call_timeout: Duration::MAX,
        secrets: Vec::new(),
        entered_paths: Vec::new(),
    }
}

#[tokio::test]
async fn other_tasks_run_while_a_flood_on_either_stream_is_read() {
    for script in ["yes retrying | head -n 5000; read line", "yes retrying | head -n 5000 >&2; read line"] {
        let counter = Arc::new(LineCounter::default());
        let options = Options { observer: counter.clone(), ..Options::default() };
        let channel = Channel::open(&shell(script), &options).await.unwrap();

        let mut seen = 0;
        while seen < 5000 {
            assert!(channel.cause_of_loss().is_none(), "`{script}` has ended");
            tokio::task::yield_now().await;
            let now = counter.0.load(Ordering::Relaxed);
            assert!(now - seen < 200, "{} lines of `{script}` were read in one turn", now - seen);
            seen = now;
        }
        channel.close().await;
    }
}
