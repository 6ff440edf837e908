//! Keeps web pages out. A page can reach 127.0.0.1, but cannot choose its `Origin`, nor its `Host` but by DNS.

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The port of `authority`, if that names this computer.
fn loopback_port(authority: &str) -> Option<u16> {
    let (name, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, "80"));
    port.parse().ok().filter(|_| LOOPBACK.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

pub(super) fn check(headers: &HeaderMap, port: u16, allowed_origins: &[String]) -> Result<(), &'static str> {
    let mut hosts = headers.get_all(HOST).iter();
    let host = hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| loopback_port(host.to_str().ok()?));
    // Any port will do, since `ssh -L` may have put the hub on another.
    let seen_at = host.ok_or("the Host header does not name this computer")?;
    let is_allowed = |origin: &str| {
        let own = origin.strip_prefix("http://").and_then(loopback_port);
        own.is_some_and(|own| own == port || own == seen_at) || allowed_origins.iter().any(|allowed| allowed == origin)
    };
    let all_allowed = headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_allowed));
    all_allowed.then_some(()).ok_or("that Origin is not in `settings.allowed_origins`")
}
