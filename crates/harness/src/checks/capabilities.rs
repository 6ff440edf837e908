//! The check that a server answers the methods of each capability that it declares, and declares each list that it has.

use patchbay_connection::ListKind;
use patchbay_wire::{Object, Raw, code};
use serde_json::json;

use super::handshake::NO_HANDSHAKE_REASON;
use super::listing::State;
use super::{CAPABILITIES, Listing};
use crate::reply::Reply;
use crate::report::TestResult;
use crate::run::Run;
use crate::session::{Exchange, SHORT_TIMEOUT, Session};

pub(crate) async fn check(run: &mut Run<'_>, listings: [&Listing; 3]) {
    let skip_init = run.plan.skip_init;
    let is_own_session = run.target.launch().is_some();
    let mut effects = RequestEffects::default();
    run.check(&CAPABILITIES, async |session| {
        if skip_init {
            return TestResult::skip(NO_HANDSHAKE_REASON);
        }
        judge(session, listings, is_own_session, &mut effects).await
    })
    .await;
    if effects.any_unanswered {
        run.distrust_session();
    }
}

async fn judge(
    session: &Session,
    listings: [&Listing; 3],
    is_own_session: bool,
    effects: &mut RequestEffects,
) -> TestResult {
    let mut faults: Vec<TestResult> = listings.iter().filter_map(|listing| mismatch(session, listing)).collect();
    // Subscribing and setting a log level change the server's state, so they are skipped in a conversation that the
    // test did not begin.
    if is_own_session {
        for (capability, method, params) in requests_for_capabilities(session, listings) {
            let exchange = effects.send(session, method, params).await;
            if exchange.reply.as_ref().is_ok_and(|reply| reply.error_code() == Some(code::METHOD_NOT_FOUND)) {
                faults.push(declared_but_unknown(capability, &exchange));
            }
        }
    }
    for listing in listings {
        if !matches!(listing.state, State::Undeclared) {
            continue;
        }
        let exchange = effects.send(session, listing.kind.method(), Object::new()).await;
        if let Ok(Reply(Ok(page))) = &exchange.reply
            && page.get(listing.kind.key()).and_then(Raw::items).is_some_and(|items| !items.is_empty())
        {
            faults.push(exchange.attach_to(undeclared(listing.kind)));
        }
    }

    let mut faults = faults.into_iter();
    if let Some(first) = faults.next() {
        return first.with_details(faults.filter_map(|fault| fault.message));
    }
    if let Some(method) = effects.fatal_method {
        return TestResult::warn(format!("it stopped when it was sent `{method}`"));
    }
    let declared: Vec<_> = session.handshake().capabilities.iter().map(|(name, _)| name).collect();
    if declared.is_empty() { TestResult::found("none") } else { TestResult::found(declared.join(", ")) }
}

/// What the check's requests did to the server.
#[derive(Default)]
struct RequestEffects {
    any_unanswered: bool,
    /// The first method after which the server was gone.
    fatal_method: Option<&'static str>,
}

impl RequestEffects {
    /// Waits only briefly, since another check judges how a server takes a method that it does not know.
    async fn send(&mut self, session: &Session, method: &'static str, params: Object) -> Exchange {
        let exchange = session.exchange_within(session.timeout.min(SHORT_TIMEOUT), method, params).await;
        self.any_unanswered |= exchange.reply.is_err();
        if self.fatal_method.is_none() && session.is_lost() {
            self.fatal_method = Some(method);
        }
        exchange
    }
}

fn mismatch(session: &Session, listing: &Listing) -> Option<TestResult> {
    let capability = listing.kind.capability();
    match (session.handshake().offers(capability), &listing.state) {
        (true, State::Refused(exchange)) => Some(declared_but_unknown(capability, exchange)),
        (false, _) if !listing.items.is_empty() => Some(undeclared(listing.kind)),
        _ => None,
    }
}

/// For each further capability that is declared, the method and parameters of a request that needs it.
fn requests_for_capabilities(
    session: &Session,
    [_, resources, prompts]: [&Listing; 3],
) -> Vec<(&'static str, &'static str, Object)> {
    let handshake = session.handshake();
    let mut requests = Vec::new();
    if handshake.offers("logging") && !session.is_modern() {
        requests.push(("logging", "logging/setLevel", Object::new().with("level", Raw::of("info"))));
    }
    let uri = resources.items.iter().find_map(|resource| resource["uri"].as_str());
    if let Some(uri) = uri
        && handshake.supports("resources", "subscribe")
        && !session.is_modern()
    {
        for method in ["resources/subscribe", "resources/unsubscribe"] {
            requests.push(("resources.subscribe", method, Object::new().with("uri", Raw::of(uri))));
        }
    }
    let prompt = prompts.items.iter().find(|prompt| prompt["arguments"][0]["name"].is_string());
    if let Some(prompt) = prompt
        && handshake.offers("completions")
    {
        let argument = json!({"name": prompt["arguments"][0]["name"], "value": ""});
        let params = json!({"ref": {"type": "ref/prompt", "name": prompt["name"]}, "argument": argument});
        requests.push(("completions", "completion/complete", Object::of(&params)));
    }
    requests
}

fn declared_but_unknown(capability: &str, exchange: &Exchange) -> TestResult {
    exchange.attach_to(TestResult::fail(format!("it declares `{capability}`, but does not know `{}`", exchange.method)))
}

fn undeclared(kind: ListKind) -> TestResult {
    let problem = format!("it has {0}, but does not declare `{0}`, so clients will not ask for them", kind.key());
    TestResult::fail(problem)
}
