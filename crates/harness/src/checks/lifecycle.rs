//! The checks of how a server starts and ends, and that it writes only protocol to stdout.

use std::sync::Arc;
use std::time::Duration;

use patchbay_diagnosis::Code;
use patchbay_process::Exit;

use super::{CHILDREN, EXIT, HANDSHAKE, START, STATUS, STDOUT, handshake};
use crate::report::TestResult;
use crate::run::Run;
use crate::session::Session;

/// The longest that a server gets to end by itself.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// Opens the run's session, and blames either the start or the handshake if that fails.
pub(crate) async fn start(run: &mut Run<'_>) {
    run.begin(START.title);
    match Session::open_with_transcript(run.target.clone(), run.plan, run.transcript.clone(), None).await {
        Ok(session) => {
            run.report.transport = Some(session.transport());
            run.report.protocol = Some(session.handshake().revision.to_string());
            run.finish_check(&START, TestResult::found(format!("over {}", session.transport())));
            run.finish_check(&HANDSHAKE, handshake::judge_revision(session.handshake(), run.plan));
            run.session = Ok(Arc::new(session));
        }
        Err(_) if run.plan.cancel.is_cancelled() => {}
        Err(cause) if is_about_the_handshake(cause.code) => {
            run.session = Err("there was no handshake".to_owned());
            run.finish_check(&START, TestResult::pass());
            run.finish_check(&HANDSHAKE, cause.into());
        }
        Err(cause) => {
            let reason = if run.target.remote().is_some() { "it was not reached" } else { "it did not start" };
            run.session = Err(reason.to_owned());
            run.finish_check(&START, cause.into());
            run.finish_check(&HANDSHAKE, TestResult::skip(reason));
        }
    }
}

fn is_about_the_handshake(code: Code) -> bool {
    matches!(code, Code::NoHandshake | Code::LogsOnStdout | Code::NoCommonRevision | Code::BadReply | Code::ServerError)
}

/// Closes the run's session, and judges what the process did then.
pub(crate) async fn end(run: &mut Run<'_>) {
    run.begin(EXIT.title);
    let timeout = run.plan.request_timeout().min(EXIT_TIMEOUT);
    let exit = match run.session().await {
        Ok(session) => {
            session.connection.channel().close_with_exit_timeout(timeout).await.ok_or_else(|| why_no_process(run))
        }
        Err(reason) => Err(reason),
    };
    let [ends, status, children] = match exit {
        Ok(exit) => judge_exit(exit, timeout),
        Err(reason) => [TestResult::skip(&reason), TestResult::skip(&reason), TestResult::skip(&reason)],
    };
    run.finish_check(&EXIT, ends);
    run.finish_check(&STATUS, status);
    run.finish_check(&CHILDREN, children);
    run.finish_check(&STDOUT, judge_stdout(run));
}

fn why_no_process(run: &Run<'_>) -> String {
    if run.target.remote().is_some() { "it is a remote server" } else { "the test did not start it" }.to_owned()
}

/// The results of `EXIT`, `STATUS` and `CHILDREN`.
fn judge_exit(exit: Exit, timeout: Duration) -> [TestResult; 3] {
    if !exit.by_itself {
        let stayed = TestResult::fail(format!("it was still running {timeout:?} after its stdin closed"));
        let skipped = TestResult::skip("it had to be stopped");
        return [stayed.with_expected("that it exits when it reads the end of its stdin"), skipped.clone(), skipped];
    }
    let status = match exit.status {
        Some(status) if status.success() => TestResult::pass(),
        Some(status) => TestResult::fail(format!("it ended with {}", status.to_string().replace(':', ""))),
        None => TestResult::skip("its exit status is not known"),
    };
    let children = if exit.left_children {
        TestResult::fail("a process that it had started outlived it, and had to be stopped")
    } else {
        TestResult::pass()
    };
    [TestResult::pass(), status, children]
}

fn judge_stdout(run: &Run<'_>) -> TestResult {
    let noise = run.transcript.noise();
    match (run.report.transport, &run.session) {
        _ if run.target.remote().is_some() => TestResult::skip(why_no_process(run)),
        _ if !noise.is_empty() => TestResult::fail("it wrote lines to stdout that are not JSON-RPC messages")
            .with_details(noise.into_iter().map(|line| format!("| {line}")))
            .with_expected("logs on stderr, and nothing but messages on stdout"),
        (None, Err(reason)) => TestResult::skip(reason),
        _ => TestResult::pass(),
    }
}
