//! From a remote entry, with its variables expanded, to addresses and headers.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::endpoint::{Remote, RemoteAddress};
use super::network::Network;
use crate::MCPTransportType::{self, Http, Sse, Websocket};
use crate::address::parse_url;
use crate::entry::with_one_bearer;
use crate::has_authorization_header;
use crate::sensitive::secret_values;
use crate::{Addressing, OAuth, RemoteTransportConfig};

pub(super) fn build_remote(
    transport: MCPTransportType,
    config: &RemoteTransportConfig,
    network: Network,
) -> Result<Remote, String> {
    Ok(Remote {
        headers: headers(config)?,
        addresses: addresses(transport, config)?,
        expires_at: expiry(config),
        oauth: config.oauth.as_ref().and_then(|oauth| OAuth::deserialize(oauth).ok()).map(Box::new),
        network,
        allow_unencrypted_credentials: config.allow_unencrypted_credentials,
    })
}

fn headers(config: &RemoteTransportConfig) -> Result<Vec<(String, String)>, String> {
    let mut headers = Vec::new();
    for (name, value) in &config.headers {
        headers.push((name.clone(), with_one_bearer(value.trim()).to_owned()));
    }
    if !has_authorization_header(config.headers.keys())
        && let Some(token) = &config.auth_token
        && let Some(value) = config.auth_token_type.header_value(token)
    {
        headers.push(("Authorization".to_owned(), value));
    }
    for (name, value) in &headers {
        check_header(name, value)?;
    }
    Ok(headers)
}

fn check_header(name: &str, value: &str) -> Result<(), String> {
    let is_token = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte));
    if name.is_empty() || !is_token {
        // What follows a colon or a space may be a secret.
        let name = name.split_inclusive([':', ' ']).next().unwrap_or_default();
        return Err(format!("the headers (`headers`) have {name:?}, which cannot be the name of a header"));
    }
    if value.contains(|c: char| c.is_control() && c != '\t') {
        return Err(format!("the header {name} has a line break or another control character in it"));
    }
    Ok(())
}

/// `expires_at` is about `auth_token`, or without one about the `Authorization` in `headers`. With both, the token is
/// not sent, so its expiry does not matter.
fn expiry(config: &RemoteTransportConfig) -> Option<SystemTime> {
    let has_exactly_one = config.auth_token.is_some() != has_authorization_header(config.headers.keys());
    if !has_exactly_one {
        return None;
    }
    UNIX_EPOCH.checked_add(Duration::from_millis(config.expires_at?))
}

/// The address that the entry asks for, and then a fallback if the entry gives no transport or only a legacy port.
fn addresses(transport: MCPTransportType, config: &RemoteTransportConfig) -> Result<Vec<RemoteAddress>, String> {
    let stated = if config.addressing == Addressing::Untyped { None } else { Some(transport) };
    let first = MCPTransportType::for_url(&config.url, stated);
    let fallback = match (config.addressing, first) {
        (Addressing::Untyped, Http) => Some((Sse, config.url.clone())),
        (Addressing::Untyped, Sse) => Some((Http, config.url.clone())),
        (Addressing::Port { transport: Http, port }, _) => Some((Http, format!("http://localhost:{port}/mcp"))),
        (Addressing::Port { transport: Sse, port }, Websocket) => Some((Sse, format!("http://localhost:{port}/sse"))),
        _ => None,
    };
    let mut addresses = vec![RemoteAddress { transport: first, url: parse_url(&config.url)? }];
    if let Some((transport, url)) = fallback {
        addresses.push(RemoteAddress { transport, url: parse_url(&url)? });
    }
    Ok(addresses)
}

/// The secrets in the form in which they are sent, which may differ from how the entry has them.
pub(super) fn secrets_sent_by(remote: &Remote) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in &remote.headers {
        secrets.extend(secret_values(name, value));
    }
    for address in &remote.addresses {
        secrets.extend(credentials_in(&address.url));
    }
    secrets
}

/// The forms that a URL's user and password take when they are sent, as a `Basic` header.
fn credentials_in(url: &Url) -> Vec<String> {
    if url.username().is_empty() && url.password().is_none() {
        return Vec::new();
    }
    let user = percent_decode_str(url.username()).decode_utf8_lossy();
    let password = percent_decode_str(url.password().unwrap_or_default()).decode_utf8_lossy();
    vec![STANDARD.encode(format!("{user}:{password}")), password.into_owned()]
}
