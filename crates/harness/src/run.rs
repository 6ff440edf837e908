//! What the checks and cases of one run share: the session and the report. `sequence.rs` has their order.

use std::sync::Arc;
use std::time::Instant;

use patchbay_diagnosis::Diagnosis;

use crate::checks::{Check, START};
use crate::plan::Plan;
use crate::report::{TestReport, TestResult, TestStatus, milliseconds, one_line};
use crate::session::Session;
use crate::target::Target;
use crate::transcript::Transcript;

pub(crate) struct Run<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) target: Arc<Target>,
    pub(crate) transcript: Arc<Transcript>,
    /// The conversation, or why there is none.
    pub(crate) session: Result<Arc<Session>, String>,
    /// Whether a request went unanswered, so that the server may be stuck or gone.
    needs_new_session: bool,
    /// When the current check or case began.
    began: Instant,
    pub(crate) report: TestReport,
}

impl<'a> Run<'a> {
    pub(crate) fn new(plan: &'a Plan, target: Target) -> Self {
        Self {
            plan,
            report: TestReport { server: one_line(target.name(), &plan.masker), ..TestReport::default() },
            target: Arc::new(target),
            transcript: Transcript::new(plan),
            session: Err(String::new()),
            needs_new_session: false,
            began: Instant::now(),
        }
    }

    /// Runs a check that needs the server.
    pub(crate) async fn check(&mut self, check: &Check, body: impl AsyncFnOnce(&Session) -> TestResult) {
        self.begin(check.title);
        let result = match self.session().await {
            Ok(_) if self.skips(check) => TestResult::pass(),
            Ok(session) => body(&session).await,
            Err(reason) => TestResult::skip(reason),
        };
        self.finish_check(check, result);
    }

    /// The conversation. After a request that went unanswered it is a new one, so that one fault fails one check.
    pub(crate) async fn session(&mut self) -> Result<Arc<Session>, String> {
        if self.needs_new_session {
            self.needs_new_session = false;
            if let Ok(old) = self.session.clone() {
                let replaced = self.replace_session(old).await;
                self.session = replaced.map_err(|cause| self.give_up(cause));
            }
        }
        self.session.clone()
    }

    /// A conversation that the test did not begin cannot be begun again, so it is kept for as long as it works.
    async fn replace_session(&self, old: Arc<Session>) -> Result<Arc<Session>, Diagnosis> {
        if self.target.launch().is_none() || self.plan.skip_init {
            return match old.connection.channel().cause_of_loss() {
                Some(cause) => Err(cause),
                None => Ok(old),
            };
        }
        old.close().await;
        let agreed = Some(old.handshake().revision);
        Ok(Arc::new(
            Session::open_with_transcript(self.target.clone(), self.plan, self.transcript.clone(), agreed).await?,
        ))
    }

    /// Records a failure for a server that has gone, unless the run has one already, and returns the reason for
    /// skipping the other checks. Without a failure, the run would pass.
    fn give_up(&mut self, cause: Diagnosis) -> String {
        if !self.report.results.iter().any(TestResult::has_failed) && !self.plan.cancel.is_cancelled() {
            self.record(TestResult { title: "keeps running".to_owned(), ..START.label(cause.into()) });
        }
        "the server has stopped".to_owned()
    }

    /// Has the next check or case use a new session.
    pub(crate) fn distrust_session(&mut self) {
        self.needs_new_session = true;
    }

    pub(crate) fn skips(&self, check: &Check) -> bool {
        self.plan.skip.iter().any(|name| check.is_named(name))
    }

    pub(crate) fn begin(&mut self, title: &str) {
        self.began = Instant::now();
        if let Some(progress) = &self.plan.progress {
            progress.began(&one_line(title, &self.plan.masker));
        }
    }

    /// Records how a built-in check came out. A result with a code got no answer, so the session is replaced.
    pub(crate) fn finish_check(&mut self, check: &Check, result: TestResult) {
        if result.code.is_some() {
            self.distrust_session();
        }
        let result = if self.skips(check) { TestResult::skip("left out with `--skip`") } else { result };
        self.record(check.label(result));
    }

    pub(crate) fn record(&mut self, mut result: TestResult) {
        result.duration_ms = milliseconds(self.began.elapsed());
        self.began = Instant::now();
        if result.status == TestStatus::Failed {
            if result.stderr.is_empty() {
                result.stderr = self.transcript.stderr();
            }
            result.details.retain(|line| !result.stderr.contains(line));
        }
        let result = result.made_presentable(&self.plan.masker);
        if let Some(progress) = &self.plan.progress {
            progress.ended(&result);
        }
        self.report.results.push(result);
    }
}
