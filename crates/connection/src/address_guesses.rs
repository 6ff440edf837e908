//! When a remote server turns the handshake away, looks for the transport and path on which it would answer.

use std::time::Duration;

use patchbay_config::MCPTransportType::{Http, Sse, Websocket};
use patchbay_config::{Launch, MCPTransportType, Remote, RemoteAddress};
use patchbay_diagnosis::{Code, Diagnosis};
use url::Url;

/// How long each guess gets.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(5);

/// The other addresses worth a try after `cause`. They are all on the same host and port, so credentials stay there.
pub(crate) fn guesses(remote: &Remote, cause: &Diagnosis) -> Vec<RemoteAddress> {
    let may_help = matches!(cause.code, Code::WrongTransport | Code::NoSuchEndpoint | Code::HttpStatus);
    if !may_help || cause.retry_after.is_some() {
        return Vec::new();
    }
    let Some(RemoteAddress { url, .. }) = remote.addresses.first() else { return Vec::new() };

    let mut candidates = Vec::new();
    for transport in [Http, Sse, Websocket] {
        candidates.push(address_on_same_host(url, transport, url.path()));
    }
    let path = url.path().trim_end_matches('/');
    let folder = if path.is_empty() { Some("") } else { path.strip_suffix("/mcp").or(path.strip_suffix("/sse")) };
    if let Some(folder) = folder {
        candidates.push(address_on_same_host(url, Http, &format!("{folder}/mcp")));
        candidates.push(address_on_same_host(url, Sse, &format!("{folder}/sse")));
    }

    let mut guesses = Vec::new();
    for candidate in candidates {
        if !remote.addresses.contains(&candidate) && !guesses.contains(&candidate) {
            guesses.push(candidate);
        }
    }
    guesses
}

fn address_on_same_host(url: &Url, transport: MCPTransportType, path: &str) -> RemoteAddress {
    let is_encrypted = matches!(url.scheme(), "https" | "wss");
    let scheme = match (transport, is_encrypted) {
        (Websocket, true) => "wss",
        (Websocket, false) => "ws",
        (_, true) => "https",
        (_, false) => "http",
    };
    let mut url = url.clone();
    let _ = url.set_scheme(scheme);
    url.set_path(path);
    RemoteAddress { transport, url }
}

/// The diagnosis for a server that answers on `found`, and not on `tried`.
pub(crate) fn explain(launch: &Launch, tried: &RemoteAddress, found: &RemoteAddress, cause: Diagnosis) -> Diagnosis {
    let server = &launch.name;
    let transport = found.transport;
    let path = found.url.path();
    let diagnosis = if transport == tried.transport {
        Diagnosis::new(Code::NoSuchEndpoint, format!("`{server}` answers at {path}, not at {}", tried.url.path()))
    } else {
        Diagnosis::new(Code::WrongTransport, format!("`{server}` speaks {transport}, not {}", tried.transport))
    };
    let diagnosis = diagnosis.evidence([cause.message]);
    let set_transport = ("transport", transport.to_string().into());
    if found.url == tried.url {
        let diagnosis = diagnosis.hint(format!("set the transport (`transport`) to `{transport}`"));
        return diagnosis.fix(format!("Use {transport}"), [set_transport]);
    }
    let scheme = found.url.scheme();
    let diagnosis = diagnosis.hint(format!(
        "set the transport (`transport`) to `{transport}`, and the address (`url`) to {scheme}://…{path}"
    ));
    if may_hold_a_secret(&found.url, launch) {
        return diagnosis;
    }
    diagnosis.fix(format!("Use {}", found.url), [set_transport, ("url", found.url.as_str().into())])
}

/// A fix is shown, and written to `servers.json`, with its variables expanded.
fn may_hold_a_secret(url: &Url, launch: &Launch) -> bool {
    let has_extras = url.query().is_some() || !url.username().is_empty() || url.password().is_some();
    has_extras || url.path().contains('%') || launch.secrets.iter().any(|secret| url.as_str().contains(secret))
}
