//! The HTTP requests of a sign-in. They travel as the server's own do, but only to addresses that it may name.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, USER_AGENT};
use http::{HeaderName, HeaderValue};
use patchbay_config::{Network, Remote};
use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientError, OAuthHttpClientFuture, OAuthHttpRequest,
};
use tokio::net::lookup_host;
use url::{Host, Url};

use crate::remote::response::read_body;
use crate::remote::{http_client, http_client_with_resolver};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;

type Request = http::Request<Vec<u8>>;
type Response = http::Response<Vec<u8>>;

#[derive(Clone)]
pub(super) struct SignInNetwork {
    server: Url,
    /// An authorization server that is reached wherever it is, since the user chose it.
    trusted: Option<Url>,
    network: Network,
    entry_headers: Vec<(String, String)>,
}

impl SignInNetwork {
    /// `remote` is `None` for a server whose entry is gone.
    pub(super) fn new(server: Url, trusted: Option<Url>, remote: Option<&Remote>) -> Self {
        let network = remote.map(|remote| remote.network.clone()).unwrap_or_default();
        let entry_headers = remote.map(|remote| remote.headers.clone()).unwrap_or_default();
        Self { server, trusted, network, entry_headers }
    }

    pub(super) async fn send(&self, request: Request) -> Result<Response, OAuthHttpClientError> {
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = Some(TIMEOUT);
        self.add_entry_headers(&mut request)?;
        let client = self.client_for(request.url()).await?;
        let mut response = client.execute(request).await.map_err(reqwest::Error::without_url)?;
        let body = read_body(&mut response, MAX_REPLY_BYTES).await.map_err(reqwest::Error::without_url)?;
        if body.len() > MAX_REPLY_BYTES {
            return Err(format!("the reply is over {} MiB", MAX_REPLY_BYTES >> 20).into());
        }
        let mut reply = Response::new(body.into());
        *reply.status_mut() = response.status();
        *reply.headers_mut() = response.headers().clone();
        Ok(reply)
    }

    /// A gateway in front of the server wants its headers on every path. They may be keys, so they go nowhere else.
    fn add_entry_headers(&self, request: &mut reqwest::Request) -> Result<(), OAuthHttpClientError> {
        let is_for_server = request.url().origin() == self.server.origin();
        for (name, value) in &self.entry_headers {
            let name = HeaderName::try_from(name)?;
            if name == USER_AGENT || (is_for_server && name != AUTHORIZATION) {
                request.headers_mut().entry(name).or_insert(HeaderValue::try_from(value)?);
            }
        }
        Ok(())
    }

    async fn client_for(&self, url: &Url) -> Result<Client, OAuthHttpClientError> {
        let is_trusted = self.trusted.as_ref().is_some_and(|trusted| trusted.origin() == url.origin());
        let address = match url.host() {
            _ if is_trusted || url.origin() == self.server.origin() => None,
            Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
            Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
            Some(Host::Domain(host)) => {
                let resolver = CheckingResolver { server: self.server.clone(), host: host.to_owned() };
                return Ok(http_client_with_resolver(url, &self.network, Arc::new(resolver))?);
            }
            None => return Err("the address has no host".into()),
        };
        if let Some(address) = address
            && url.host() != self.server.host()
            && !may_reach(&self.server, address).await
        {
            return Err(refusal(&address.to_string()));
        }
        Ok(http_client(url, &self.network)?)
    }
}

impl OAuthHttpClient for SignInNetwork {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(self.send(request.request))
    }
}

/// Checks the addresses of `host` as the connection is made, so that the name cannot be pointed elsewhere in between.
#[derive(Clone)]
struct CheckingResolver {
    server: Url,
    host: String,
}

impl Resolve for CheckingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let Self { server, host } = self.clone();
        Box::pin(async move {
            // No redirect to another origin is followed, so any other name is that of the user's proxy.
            let is_proxy = name.as_str() != host;
            let mut allowed: Vec<SocketAddr> = Vec::new();
            for found in lookup_host((name.as_str(), 0)).await? {
                if is_proxy || may_reach(&server, found.ip()).await {
                    allowed.push(found);
                }
            }
            if allowed.is_empty() {
                return Err(refusal(&host));
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

fn refusal(host: &str) -> OAuthHttpClientError {
    format!("{host} is a private address, and the server's is not; if you trust it, set it as `oauth.issuer` in the server's JSON")
        .into()
}

/// Only a server that is itself inside a private network may send Patchbay to other addresses there.
async fn may_reach(server: &Url, address: IpAddr) -> bool {
    let policy = OAuthAddressPolicy::new(server);
    if policy.allows_resolved_ip(address) || is_fake_ip(address) {
        return true;
    }
    if !policy.allowing_private_addresses().allows_resolved_ip(address) {
        return false;
    }
    let Some(name) = server.domain() else { return false };
    let Ok(mut found) = lookup_host((name, 0)).await else { return false };
    found.all(|own| !policy.allows_resolved_ip(own.ip()) && !is_fake_ip(own.ip()))
}

/// Proxies such as Clash and Surge answer every lookup with an address in 198.18.0.0/15, and route it by its name.
fn is_fake_ip(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if matches!(address.octets(), [198, 18 | 19, _, _]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The servers are given by address, so nothing is looked up.
    #[tokio::test]
    async fn a_server_may_name_public_and_fake_addresses_and_those_of_its_own_kind() {
        for (server, address, expected) in [
            ("https://192.0.2.1", "192.0.2.2", true),
            ("https://192.0.2.1", "198.18.0.7", true),
            ("https://192.0.2.1", "198.19.255.1", true),
            ("https://192.0.2.1", "10.0.0.9", false),
            ("https://192.0.2.1", "127.0.0.1", false),
            ("https://10.0.0.4", "10.0.0.9", true),
            ("https://10.0.0.4", "127.0.0.1", false),
            ("https://10.0.0.4", "169.254.1.1", false),
            ("http://127.0.0.1", "127.0.0.1", true),
        ] {
            let is_allowed = may_reach(&server.parse().unwrap(), address.parse().unwrap()).await;
            assert_eq!(is_allowed, expected, "{server} names {address}");
        }
    }
}
