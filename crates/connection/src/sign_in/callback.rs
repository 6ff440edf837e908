//! The listener on loopback that the browser comes back to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use axum::Router;
use http::header::{CACHE_CONTROL, CONNECTION, X_CONTENT_TYPE_OPTIONS};
use http::{StatusCode, Uri};
use patchbay_diagnosis::Diagnosis;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::protected_server::ProtectedServer;

pub(super) struct Callback {
    /// The redirect address, spelt as the authorization server is to get it.
    pub(super) address: String,
    pub(super) visits: mpsc::Receiver<Visit>,
    closing: CancellationToken,
    serving: AbortOnDropHandle<()>,
}

/// A request to the listener, which waits for the page to show.
pub(super) struct Visit {
    pub(super) url: Url,
    pub(super) page: oneshot::Sender<(StatusCode, &'static str)>,
}

impl Callback {
    pub(super) async fn listen(server: &ProtectedServer) -> Result<Self, Diagnosis> {
        let callback_port = server.oauth.callback_port;
        let written = match &server.oauth.redirect_uri {
            Some(written) => written.as_str(),
            // The forms in which people register a client by hand often refuse an IP address.
            None if callback_port.is_some() => "http://localhost/callback",
            None => "http://127.0.0.1/callback",
        };
        let loopback = LoopbackAddress::parse(written);
        let ip = loopback.as_ref().map_or(Ipv4Addr::LOCALHOST.into(), |loopback| loopback.ip);
        let written_port = loopback.as_ref().and_then(|loopback| loopback.port);
        let wanted_port = written_port.or(callback_port).unwrap_or(0);
        let unavailable = |error: std::io::Error| {
            let key = if written_port.is_some() { "redirect_uri" } else { "callback_port" };
            server
                .failed(&format!("port {wanted_port} is not free for the browser to come back to"))
                .evidence([error.to_string()])
                .hint(format!("close the program that uses that port, or change `oauth.{key}` in the server's JSON"))
        };
        let listener = TcpListener::bind((ip, wanted_port)).await.map_err(unavailable)?;
        let port = listener.local_addr().map_err(unavailable)?.port();
        let address = match loopback {
            Some(loopback) => format!("http://{}:{port}{}", loopback.host, loopback.path),
            None => written.to_owned(),
        };
        Ok(Self::serve(listener, address))
    }

    /// Every path is answered, since it is the `state` that tells the right visit.
    fn serve(listener: TcpListener, address: String) -> Self {
        let (arrivals, visits) = mpsc::channel(16);
        let answer = move |uri: Uri| async move {
            let (page, decided) = oneshot::channel();
            if let Ok(url) = Url::parse(&format!("http://localhost/?{}", uri.query().unwrap_or_default())) {
                let _ = arrivals.send(Visit { url, page }).await;
            } else {
                drop(page);
            }
            let (status, text) =
                decided.await.unwrap_or((StatusCode::BAD_REQUEST, "Patchbay is not waiting for this."));
            (status, [(CONNECTION, "close"), (CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text)
        };
        let closing = CancellationToken::new();
        let server = axum::serve(listener, Router::new().fallback(axum::routing::get(answer)));
        let stop = closing.clone();
        let serving = tokio::spawn(async move {
            let _end_connections = stop.clone().drop_guard();
            let _ = server.with_graceful_shutdown(stop.cancelled_owned()).await;
        });
        Self { address, visits, closing, serving: AbortOnDropHandle::new(serving) }
    }

    /// Gives the last page a moment to be sent.
    pub(super) async fn close(self) {
        self.closing.cancel();
        let _ = tokio::time::timeout(Duration::from_secs(1), self.serving).await;
    }
}

/// A redirect address on this computer. It is cut up as text: [`Url`] would add a slash to `http://localhost:8080`,
/// and providers compare exactly.
struct LoopbackAddress<'a> {
    host: &'static str,
    ip: IpAddr,
    port: Option<u16>,
    path: &'a str,
}

impl<'a> LoopbackAddress<'a> {
    fn parse(written: &'a str) -> Option<Self> {
        let rest = written.strip_prefix("http://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let hosts: [(&str, IpAddr); 3] = [
            ("localhost", Ipv4Addr::LOCALHOST.into()),
            ("127.0.0.1", Ipv4Addr::LOCALHOST.into()),
            ("[::1]", Ipv6Addr::LOCALHOST.into()),
        ];
        let (host, ip) = hosts.into_iter().find(|(host, _)| authority.starts_with(host))?;
        let port = match &authority[host.len()..] {
            "" => None,
            after_host => Some(after_host.strip_prefix(':')?.parse().ok()?),
        };
        Some(Self { host, ip, port, path })
    }
}
