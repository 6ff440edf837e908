//! The checks for a server on HTTP: its sessions, its `Origin` check, its 401 and its sign-in.
//!
//! These checks send raw HTTP requests through a `Probe`, since Patchbay's `Channel` never sends a bad one.

mod challenge;
mod probe;
mod sign_in;

use patchbay_config::MCPTransportType;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::headers::SESSION;
use patchbay_wire::{Revision, random_hex};
use reqwest::StatusCode;
use reqwest::header::{HeaderValue, ORIGIN as ORIGIN_HEADER};

use self::probe::{HttpExchange, Probe};
use super::{CHALLENGE, Check, ORIGIN, SESSIONS, SIGN_IN};
use crate::report::TestResult;
use crate::run::Run;

const NEEDS_SIGN_IN: &str = "it did not accept the access token";
const FOREIGN_ORIGIN: &str = "http://foreign.invalid";

pub(crate) async fn check(run: &mut Run<'_>) {
    // A server that answered the handshake with 401 can still have its sign-in checked. One that was not reached
    // cannot.
    let was_turned_away = run.report.results.first().is_some_and(|start| start.code == Some(Code::Unauthorized));
    let mut probe = Probe::of(run).await;
    if probe.is_ok()
        && !was_turned_away
        && let Err(reason) = &run.session
    {
        probe = Err(reason.clone());
    }
    // The checks of sessions and of `Origin` also need a server that has accepted the test's credentials.
    let admitted_probe = match (&probe, &run.session) {
        (Err(reason), _) | (_, Err(reason)) => Err(reason.clone()),
        (Ok(probe), Ok(_)) => Ok(probe),
    };
    run_http_check(run, &SESSIONS, admitted_probe.clone(), sessions).await;
    run_http_check(run, &ORIGIN, admitted_probe, origin).await;
    run_http_check(run, &CHALLENGE, probe.as_ref().map_err(String::clone), challenge::check).await;
    let has_failed_challenge = run.report.results.last().is_some_and(TestResult::has_failed);
    if probe.is_ok() && has_failed_challenge {
        probe = Err("it does not say where to sign in".to_owned());
    }
    run_http_check(run, &SIGN_IN, probe.as_ref().map_err(String::clone), sign_in::check).await;
}

/// `probe` is an error if the check is to be skipped, for that reason.
async fn run_http_check(
    run: &mut Run<'_>,
    check: &Check,
    probe: Result<&Probe, String>,
    body: impl AsyncFnOnce(&Probe) -> Result<TestResult, Diagnosis>,
) {
    run.begin(check.title);
    let result = match probe {
        Ok(_) if run.skips(check) => TestResult::pass(),
        Ok(probe) => body(probe).await.unwrap_or_else(|cause| match &run.session {
            Ok(_) => cause.into(),
            Err(reason) => TestResult::skip(reason),
        }),
        Err(reason) => TestResult::skip(reason),
    };
    run.finish_check(check, result);
}

async fn sessions(probe: &Probe) -> Result<TestResult, Diagnosis> {
    if probe.transport == MCPTransportType::Sse {
        return Ok(TestResult::skip("on HTTP+SSE, the stream is the session"));
    }
    let revision = probe.revision.min(Revision::NEWEST_LEGACY);
    let opened = probe.send(probe.with_credentials(probe.handshake_request(revision))).await?;
    if opened.status == StatusCode::UNAUTHORIZED {
        return Ok(TestResult::skip(NEEDS_SIGN_IN));
    }
    let Some(id) = opened.headers.get(SESSION).cloned() else { return Ok(TestResult::skip("it keeps no sessions")) };
    let ping = async |id| probe.send(probe.with_credentials(probe.in_session(revision, id, "ping"))).await;
    probe.send(probe.with_credentials(probe.in_session(revision, Some(&id), "notifications/initialized"))).await?;
    let invented = HeaderValue::try_from(random_hex::<16>()).expect("hexadecimal digits fit a header");
    let own = ping(Some(&id)).await?;
    let with_invented_id = ping(Some(&invented)).await?;
    let without_id = ping(None).await?;
    let after_ending = match probe.end_session(&opened).await? {
        Some(ended) if ended.status.is_success() => Some(ping(Some(&id)).await?),
        _ => None,
    };

    let fail = |answer: &HttpExchange, problem: &str, expected: &str| {
        Ok(answer.attach_to(TestResult::fail(problem).with_expected(expected)))
    };
    if id.is_empty() || !id.as_bytes().iter().all(u8::is_ascii_graphic) {
        return fail(&opened, "its session id has characters that are not allowed", "visible ASCII characters only");
    }
    if !own.status.is_success() {
        return fail(&own, "it refused a request in a session that it had just opened", "200 OK");
    }
    if with_invented_id.status.is_success() {
        return fail(&with_invented_id, "it served a session that it never opened", "404 Not Found");
    }
    if let Some(answer) = after_ending.as_ref().filter(|answer| answer.status.is_success()) {
        return fail(answer, "it served a session after agreeing to end it", "404 Not Found");
    }
    let refusals = after_ending.iter().chain([&with_invented_id]).map(|answer| answer.status);
    Ok(match refusals.into_iter().find(|&status| status != StatusCode::NOT_FOUND) {
        Some(status) => TestResult::warn(format!(
            "it answers an unknown or ended session with {status}; clients open a new one only after a 404"
        )),
        None if without_id.status.is_success() => {
            TestResult::warn("it opens sessions, but also serves a request with none")
        }
        None => TestResult::pass(),
    })
}

async fn origin(probe: &Probe) -> Result<TestResult, Diagnosis> {
    let answer = probe
        .send(probe.with_credentials(probe.handshake_request(probe.revision)).header(ORIGIN_HEADER, FOREIGN_ORIGIN))
        .await?;
    probe.end_session(&answer).await?;
    let served = format!("it served a request from the made-up web page {FOREIGN_ORIGIN}");
    Ok(match answer.status {
        StatusCode::FORBIDDEN => TestResult::pass(),
        StatusCode::UNAUTHORIZED => TestResult::skip(NEEDS_SIGN_IN),
        status if !status.is_success() => {
            TestResult::warn(format!("it refused with {status}, where 403 is called for"))
        }
        _ if probe.is_public() => TestResult::warn(format!("{served}, which is safe only if any web page may use it")),
        _ => answer.attach_to(
            TestResult::fail(format!("{served}, so a web page that you visit could use it (DNS rebinding)"))
                .with_expected("403 Forbidden"),
        ),
    })
}
