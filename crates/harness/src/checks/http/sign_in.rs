//! The check of a server's sign-in, as far as that goes without a user: what its authorization server offers, and
//! whether it refuses a made-up token. `challenge.rs` checks the 401 that comes before.

use patchbay_connection::SignInOffer;
use patchbay_diagnosis::Diagnosis;
use patchbay_wire::random_hex;
use reqwest::StatusCode;
use tokio::time::timeout;

use super::probe::Probe;
use crate::report::{TestResult, TestStatus};

/// Registers no client and opens no browser.
pub(super) async fn check(probe: &Probe) -> Result<TestResult, Diagnosis> {
    let Ok(offer) = timeout(probe.timeout, SignInOffer::of(&probe.launch)).await else {
        return Ok(TestResult::fail(format!("its sign-in metadata did not come in {:?}", probe.timeout)));
    };
    let offer = match offer {
        Ok(Some(offer)) => offer,
        Ok(None) => return Ok(TestResult::skip("it has no sign-in")),
        Err(cause) => return Ok(TestResult::fail(cause.message).with_details(cause.evidence)),
    };
    let answer = probe.send(probe.handshake_request(probe.revision).bearer_auth(random_hex::<16>())).await?;
    if answer.status.is_success() {
        return Ok(
            answer.attach_to(TestResult::fail("it accepts a made-up access token").with_expected("401 Unauthorized"))
        );
    }
    if !offer.has_pkce {
        return Ok(TestResult::fail("its authorization server does not declare PKCE, so clients must refuse it")
            .with_expected("S256 in `code_challenge_methods_supported`"));
    }
    let mut flaws = Vec::new();
    if !offer.takes_any_client {
        flaws.push("its authorization server neither registers clients nor takes their metadata documents".to_owned());
    }
    if answer.status != StatusCode::UNAUTHORIZED {
        flaws.push(format!("it answers a bad token with {}; clients renew theirs only after a 401", answer.status));
    }
    if flaws.is_empty() {
        return Ok(TestResult::found(format!("through {}", offer.issuer)));
    }
    Ok(TestResult::from_problems(TestStatus::Warned, flaws))
}
