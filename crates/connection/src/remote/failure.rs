//! Says why a request to a remote server failed.

use std::error::Error;
use std::time::{Duration, SystemTime};

use http::header::{LOCATION, RETRY_AFTER};
use http::{HeaderMap, HeaderName, StatusCode};
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use reqwest::Response;
use rmcp::transport::auth::WWWAuthenticateParams;
use serde_json::Value;
use url::{Position, Url};

use super::proxy::Proxy;
use super::response::{challenge, has_content_type};
use crate::unanswered::Unanswered;

/// A URL without the parts that tend to hold keys.
fn address_to_show(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

/// The chain of causes below an error. The error's own text is left out, as reqwest puts the whole URL in it.
pub(super) fn causes(error: &dyn Error) -> Vec<String> {
    std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string).collect()
}

/// Explains a request that got no response.
pub(super) fn of_request(server: &str, url: &Url, proxy: Option<&Proxy>, error: &reqwest::Error) -> Unanswered {
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let causes = causes(error);
    let mentions = |word: &str| causes.iter().any(|cause| cause.contains(word));
    if !error.is_connect() {
        return Unanswered::Failed(disconnected(server).evidence(causes.last()));
    }
    let diagnosis = if mentions("certificate") {
        let hint = if mentions("No CA certificates") {
            "this system has no certificates at all: install them, as with the package ca-certificates"
        } else if mentions("expired") || mentions("not valid yet") {
            "check this computer's clock; if that is right, the certificate needs renewing"
        } else if mentions("not valid for name") {
            "use the host name that the certificate was made for"
        } else {
            "if it comes from your own authority, add that to the system's certificates"
        };
        Diagnosis::new(Code::Certificate, format!("`{server}`: the certificate of {host} is not trusted")).hint(hint)
    } else if mentions("corrupt message") {
        Diagnosis::new(Code::WrongTransport, format!("`{server}`: {host} does not speak TLS"))
            .hint("if it is on this computer or a network that you trust, use http:// or ws:// in the address (`url`)")
    } else if let Some(proxy) = proxy {
        if mentions("authorization required") || mentions("authenticat") || mentions("credentials") {
            proxy_wants_password(server, proxy)
        } else {
            let proxy = proxy.host_and_port();
            Diagnosis::new(Code::Refused, format!("`{server}`: could not connect to {host} through the proxy {proxy}"))
                .hint("check that the proxy is running and can reach that host, or add the host to NO_PROXY")
        }
    } else if mentions("dns error") {
        Diagnosis::new(Code::Dns, format!("`{server}`: the host {host} was not found"))
            .hint("check the spelling of the URL, and that you are online")
    } else {
        Diagnosis::new(Code::Refused, format!("`{server}`: could not connect to {host}"))
            .hint("check that the server is running, and the scheme and port of the URL")
    };
    Unanswered::Unread(diagnosis.evidence(causes.last()))
}

fn proxy_wants_password(server: &str, proxy: &Proxy) -> Diagnosis {
    let proxy = proxy.host_and_port();
    Diagnosis::new(Code::Refused, format!("`{server}`: the proxy {proxy} wants a valid user and password"))
        .hint(format!("put them in its address, as USER:PASSWORD@{proxy} in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"))
}

pub(super) fn disconnected(server: &str) -> Diagnosis {
    Diagnosis::new(Code::Disconnected, format!("the connection to `{server}` broke"))
        .hint("try again; if it goes on, check the server and any proxy on the way")
}

/// Explains a response that is not the expected one. An entry that has its own token cannot be signed in.
pub(super) fn of_response(
    server: &str,
    has_own_token: bool,
    proxy: Option<&Proxy>,
    response: &Response,
    body: &[u8],
) -> Diagnosis {
    let mut diagnosis = of_status(server, has_own_token, response);
    if let Some(proxy) = proxy {
        if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return proxy_wants_password(server, proxy);
        }
        diagnosis.evidence.push(format!("the request went through the proxy {}", proxy.host_and_port()));
    }
    diagnosis.evidence.extend(what_it_said(has_own_token, response, body));
    diagnosis.retry_after = retry_after(response.status(), response.headers());
    if let Some(pause) = diagnosis.retry_after {
        diagnosis.evidence.push(format!("it asks for a pause of {} s", pause.as_secs()));
    }
    diagnosis
}

/// The evidence in a response's body and its `WWW-Authenticate` header.
fn what_it_said(has_own_token: bool, response: &Response, body: &[u8]) -> Vec<String> {
    let status = response.status();
    let challenge = WWWAuthenticateParams::parse(&challenge(response), response.url());
    let asks_for_sign_in = status == StatusCode::UNAUTHORIZED && challenge.resource_metadata_url.is_some();
    if asks_for_sign_in && !has_own_token {
        // Its words, such as "missing Authorization header", would make a usual first step look like a fault.
        return Vec::new();
    }
    let mut lines = Vec::new();
    let is_refusal = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    if is_refusal && let Some(reason) = stated_reason(body).or(challenge.error_description) {
        lines.push(format!("it said: {}", excerpt(reason.as_bytes())));
    } else if !has_content_type(response, "text/html") && !body.trim_ascii().is_empty() {
        lines.push(excerpt(body));
    }
    if status == StatusCode::FORBIDDEN
        && let Some(scope) = challenge.scope
    {
        lines.push(format!("it asks for this access: {}", excerpt(scope.as_bytes())));
    }
    lines
}

/// The sentence in a JSON error, in the places where OAuth, JSON-RPC and most web frameworks put it.
fn stated_reason(body: &[u8]) -> Option<String> {
    let error: Value = serde_json::from_slice(body).ok()?;
    let places = ["/error_description", "/error/message", "/message", "/detail"];
    places.into_iter().find_map(|place| Some(error.pointer(place)?.as_str()?.to_owned()))
}

fn of_status(server: &str, has_own_token: bool, response: &Response) -> Diagnosis {
    let status = response.status();
    let place = address_to_show(response.url());
    let is_page = has_content_type(response, "text/html");
    let answered = |code: Code| Diagnosis::new(code, format!("`{server}`: {place} answered {status}"));
    let how_to_sign_in = format!("from Patchbay's window, or with `patchbay login {}`", patchbay_config::quote(server));
    match status {
        StatusCode::UNAUTHORIZED if has_own_token => answered(Code::Unauthorized)
            .hint("it does not accept the key that it was given: enter a new one, or remove the key and sign in"),
        StatusCode::UNAUTHORIZED => answered(Code::Unauthorized)
            .hint(format!("sign in {how_to_sign_in}; or give it a key (`auth_token`)"))
            .window_hint("it wants to know who you are: sign in, or enter a key if you were given one"),
        StatusCode::FORBIDDEN if !has_own_token && challenge(response).contains("insufficient_scope") => {
            answered(Code::Forbidden)
                .hint(format!("it needs more access than was granted: sign in again {how_to_sign_in}"))
                .window_hint("it needs more access than was granted: sign in again")
        }
        StatusCode::FORBIDDEN => answered(Code::Forbidden).hint("check what the key or account is allowed to do"),
        StatusCode::NOT_FOUND => answered(Code::NoSuchEndpoint).hint("check the URL: its path is often /mcp or /sse"),
        StatusCode::TOO_MANY_REQUESTS => answered(Code::RateLimited).hint("wait a while, and call it less often"),
        StatusCode::METHOD_NOT_ALLOWED | StatusCode::UPGRADE_REQUIRED => {
            answered(Code::WrongTransport).hint("check the transport (`transport`)")
        }
        _ if status.is_redirection() => match header(response, LOCATION).and_then(|to| response.url().join(to).ok()) {
            Some(to) => Diagnosis::new(
                Code::Redirected,
                format!("`{server}`: {place} redirects to {}", address_to_show(&to)),
            )
            .hint(
                "credentials do not follow a redirect; if you trust that address, make it the server's address (`url`)",
            ),
            None => answered(Code::HttpStatus),
        },
        _ if status.is_server_error() => {
            answered(Code::HttpStatus).hint("the trouble is at the server: try again later")
        }
        _ if !status.is_success() => {
            answered(Code::HttpStatus).hint("check the address (`url`) and the headers (`headers`)")
        }
        _ if is_page => Diagnosis::new(Code::HtmlPage, format!("`{server}`: {place} is a web page, not an MCP server"))
            .hint("check the URL, and that no proxy or network wants you to sign in first"),
        _ => Diagnosis::new(Code::BadReply, format!("`{server}`: the answer from {place} is not MCP"))
            .hint("check the URL: its path is often /mcp or /sse"),
    }
}

/// The pause that a response asks for, as a number of seconds or a date. Only with 429 and 503 is it about the whole
/// service: with another status it may be about one tool.
pub(crate) fn retry_after(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    if !matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        return None;
    }
    let stated = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match stated.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(stated).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}
