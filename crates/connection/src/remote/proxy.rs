//! Which proxy, if any, leads to an address.

use std::process::Command;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use patchbay_config::Network;
use patchbay_diagnosis::{Code, Diagnosis};
use url::{Host, Position, Url};

pub(super) enum Proxy {
    /// One that the server's variables name. Its URL may hold a password.
    Named(Url),
    /// One from the system's settings or Patchbay's own variables, which reqwest finds by itself.
    System(Uri),
}

impl Proxy {
    /// `url` must be an `http` or `https` one. This computer is always reached directly.
    pub(super) fn for_url(url: &Url, network: &Network) -> Result<Option<Self>, Diagnosis> {
        if is_local(url) || is_excepted(url, network.no_proxy.as_deref().unwrap_or_default()) {
            return Ok(None);
        }
        let named = if url.scheme() == "https" { &network.https_proxy } else { &network.http_proxy };
        if let Some(address) = named {
            return Ok(Some(Self::Named(parse_address(address)?)));
        }
        if network.ignores_system_proxy || network.http_proxy.is_some() || network.https_proxy.is_some() {
            return Ok(None);
        }
        let Some(address) = proxy_in(&Matcher::from_system(), url) else { return Ok(None) };
        if cfg!(target_os = "macos") && is_excepted_by_macos(url, &macos_settings()) {
            return Ok(None);
        }
        Ok(Some(Self::System(address)))
    }

    pub(super) fn host_and_port(&self) -> &str {
        match self {
            Self::Named(url) => &url[Position::BeforeHost..Position::AfterPort],
            Self::System(uri) => uri.authority().map_or("", |authority| authority.as_str()),
        }
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn parse_address(address: &str) -> Result<Url, Diagnosis> {
    let (scheme, rest) = address.trim().split_once("://").unwrap_or(("http", address.trim()));
    let scheme = scheme.to_lowercase();
    // Under `socks5`, reqwest would look up the server's name here, where it may not be known.
    let scheme = if matches!(scheme.as_str(), "socks" | "socks5") { "socks5h" } else { &scheme };
    match Url::parse(&format!("{scheme}://{rest}")) {
        Ok(url) if url.has_host() && matches!(scheme, "http" | "https" | "socks4" | "socks4a" | "socks5h") => Ok(url),
        // The address is not quoted, as it may hold a password.
        _ => Err(Diagnosis::new(Code::InvalidEntry, "the address of the proxy cannot be read").hint(
            "set HTTPS_PROXY, HTTP_PROXY or ALL_PROXY to an address such as http://HOST:PORT or socks5://HOST:PORT",
        )),
    }
}

fn proxy_in(matcher: &Matcher, url: &Url) -> Option<Uri> {
    let origin = url.origin().ascii_serialization().parse().ok()?;
    Some(matcher.intercept(&origin)?.uri().clone())
}

/// `exceptions` is in the form of `NO_PROXY`.
fn is_excepted(url: &Url, exceptions: &str) -> bool {
    // The matcher takes neither `*.` before a domain, nor `*` to cover IP addresses.
    let exceptions = exceptions.replace("*.", ".");
    let matcher = Matcher::builder().all("any-proxy").no(&exceptions).build();
    exceptions.trim() == "*" || proxy_in(&matcher, url).is_none()
}

/// reqwest reads the proxies of macOS, but not the hosts that are to bypass them.
fn macos_settings() -> String {
    let output = Command::new("/usr/sbin/scutil").arg("--proxy").output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

fn is_excepted_by_macos(url: &Url, settings: &str) -> bool {
    let has_simple_name = url.domain().is_some_and(|name| !name.contains('.'));
    if has_simple_name && settings.contains("ExcludeSimpleHostnames : 1") {
        return true;
    }
    let Some((_, rest)) = settings.split_once("ExceptionsList : <array> {") else { return false };
    let mut exceptions = Vec::new();
    for line in rest.lines().take_while(|line| line.trim() != "}") {
        if let Some((_index, pattern)) = line.split_once(" : ") {
            exceptions.push(full_network(pattern.trim()).unwrap_or_else(|| pattern.to_owned()));
        }
    }
    is_excepted(url, &exceptions.join(","))
}

/// Writes `169.254/16` or `169.254.*` as `169.254.0.0/16`.
fn full_network(pattern: &str) -> Option<String> {
    let (address, bits) = pattern.split_once('/').unwrap_or((pattern, ""));
    let mut octets = Vec::new();
    for part in address.split('.').take_while(|&part| part != "*") {
        octets.push(part.parse::<u8>().ok()?.to_string());
    }
    if octets.is_empty() {
        return None;
    }
    let bits = bits.parse().unwrap_or(8 * octets.len());
    octets.resize(4, "0".to_owned());
    Some(format!("{}/{bits}", octets.join(".")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bypass_list_of_macos_is_followed() {
        let settings = "<dictionary> {
          ExceptionsList : <array> {
            0 : *.corp.invalid
            1 : 172.20/16
            2 : 10.*
            3 : wiki.invalid
          }
          ExcludeSimpleHostnames : 1
          HTTPProxy : proxy.invalid
        }";
        let is_direct = |host| is_excepted_by_macos(&Url::parse(&format!("https://{host}/mcp")).unwrap(), settings);
        for host in ["mcp.corp.invalid", "172.20.3.4", "10.1.2.3", "wiki.invalid", "intranet"] {
            assert!(is_direct(host), "{host}");
        }
        for host in ["notcorp.invalid", "172.21.3.4", "proxy.invalid"] {
            assert!(!is_direct(host), "{host}");
        }
    }
}
