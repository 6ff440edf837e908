//! Parses a remote server's URL, and tells a public address from a local or private one.

use std::net::Ipv4Addr;

use url::{Host, Url};

/// The endings of names that mean something only inside one network.
const PRIVATE_ENDINGS: &[&str] = &[
    ".localhost",
    ".local",
    ".localdomain",
    ".internal",
    ".intranet",
    ".private",
    ".corp",
    ".lan",
    ".home",
    ".home.arpa",
    ".svc",
];

/// The error never quotes the URL, which may hold a key.
pub(crate) fn parse_url(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "ws" | "wss") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("the address (`url`) must start with http://, https://, ws:// or wss://".to_owned())
        }
        Err(url::ParseError::InvalidPort) => {
            Err("the address (`url`) needs a port from 0 to 65535 after its colon".to_owned())
        }
        Err(url::ParseError::EmptyHost) => Err("the address (`url`) has no host, such as example.com".to_owned()),
        Err(_) => {
            Err("the address (`url`) has a host that is not valid: look for spaces and typing mistakes".to_owned())
        }
    }
}

/// Whether the host of `url` is neither this computer nor in a private network. No name is looked up.
pub fn is_public_address(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            name.contains('.') && !PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        }
        Some(Host::Ipv4(address)) => is_public_ipv4(address),
        Some(Host::Ipv6(address)) => match address.to_ipv4_mapped() {
            Some(address) => is_public_ipv4(address),
            None => {
                let is_own = address.is_loopback() || address.is_unspecified();
                !is_own && !address.is_unique_local() && !address.is_unicast_link_local()
            }
        },
        None => false,
    }
}

fn is_public_ipv4(address: Ipv4Addr) -> bool {
    let is_own = address.is_loopback() || address.is_unspecified();
    // Private networks such as Tailscale's use 100.64.0.0/10, which the internet does not route.
    let is_shared_range = matches!(address.octets(), [100, 64..=127, _, _]);
    !is_own && !is_shared_range && !address.is_private() && !address.is_link_local()
}
