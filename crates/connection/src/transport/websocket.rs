//! WebSocket with the subprotocol `mcp`. reqwest makes the upgrade, so proxy, certificates and headers are the same.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use http::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use http::{Method, StatusCode};
use patchbay_config::MCPTransportType;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{MAX_MESSAGE, headers};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::queue::{Frame, queue_for_task};
use super::read_budget::ReadBudget;
use super::sender::HttpSender;
use super::task::{OpenTransport, TransportTask};
use crate::observer::Observer;
use crate::outbox::{Outbox, Writer};
use crate::remote::{RemoteServer, static_headers};
use crate::router::Router;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

type Socket = WebSocketStream<reqwest::Upgraded>;

pub(crate) async fn connect(sender: HttpSender, observer: Arc<dyn Observer>) -> Result<OpenTransport, Diagnosis> {
    let (mut sink, mut stream) = upgrade(&sender).await?.split();
    let (queue, mut frames) = queue_for_task();
    let outbox = Outbox::new(Writer::Queue(queue), observer.clone());
    let router = Router::new(&sender.server.name, observer, outbox.clone());
    let task = TransportTask::spawn(MCPTransportType::Websocket, |closing| {
        let router = router.clone();
        async move {
            let server = &sender.server;
            let cause = tokio::select! {
                () = closing.cancelled() => server.disconnected(),
                () = write_frames(&mut frames, &mut sink) => server.disconnected(),
                cause = read_messages(&mut stream, &router, server) => cause,
            };
            router.end(&cause);
            let _ = tokio::time::timeout(CLOSE_TIMEOUT, sink.close()).await;
            None
        }
    });
    Ok(OpenTransport { outbox, router, task })
}

/// Reads messages until there can be no more, and says why.
async fn read_messages(stream: &mut SplitStream<Socket>, router: &Arc<Router>, server: &RemoteServer) -> Diagnosis {
    let mut budget = ReadBudget::default();
    loop {
        match stream.next().await {
            Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                let data = message.into_data();
                router.receive(&data, None);
                budget.spend(data.len()).await;
            }
            Some(Err(Error::Capacity(_))) => return router.too_large(),
            Some(Ok(Message::Close(_)) | Err(_)) | None => return server.disconnected(),
            Some(Ok(control)) => budget.spend(control.len()).await,
        }
    }
}

async fn write_frames(frames: &mut mpsc::Receiver<Frame>, sink: &mut SplitSink<Socket, Message>) {
    while let Some(frame) = frames.recv().await {
        let text = String::from_utf8(frame.bytes).expect("JSON is UTF-8");
        if sink.send(Message::text(text)).await.is_err() {
            return;
        }
    }
}

async fn upgrade(sender: &HttpSender) -> Result<Socket, Diagnosis> {
    let server = &sender.server;
    let key = generate_key();
    let mut request = static_headers([
        (CONNECTION, "Upgrade"),
        (UPGRADE, "websocket"),
        (SEC_WEBSOCKET_VERSION, "13"),
        (SEC_WEBSOCKET_PROTOCOL, "mcp"),
    ]);
    request.insert(SEC_WEBSOCKET_KEY, headers::encode(&key));
    let response = sender.send(Method::GET, &server.url, request, None).await?;
    if !response.status().is_success() && response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(server.read_and_explain(response).await);
    }
    if response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
        return Err(Diagnosis::new(Code::WrongTransport, format!("`{}` does not speak WebSocket", server.name))
            .hint("give it an address (`url`) that starts with http:// or https://"));
    }
    let socket = response.upgrade().await.map_err(|_| server.disconnected())?;
    // The write buffer also holds the pongs for a server that pings and does not read.
    let limits = WebSocketConfig::default()
        .max_write_buffer_size(2 * MAX_MESSAGE)
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE));
    Ok(WebSocketStream::from_raw_socket(socket, Role::Client, Some(limits)).await)
}
