//! The hub's end of `patchbay connect`: serves one client over a byte stream with one MCP message on each line, as on
//! stdio.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use patchbay_config::ClientKind;
use patchbay_process::Variables;
use patchbay_wire::{Line, Lines, MAX_MESSAGE, Message, Notification, Object, Raw, split_batch};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use crate::mailbox::Mailbox;
use crate::relay::errors::too_large;
use crate::relay::messages::{take_batch, take_message};
use crate::route::Route;
use crate::services::Services;
use crate::session::Session;
use crate::tokens::Requester;

/// The notification in which `patchbay connect` first sends its environment variables. They can be too large for a
/// header.
const VARIABLES_METHOD: &str = "patchbay.variables";
/// Messages that are ready together are written together, up to about this size.
const MAX_WRITE_BYTES: usize = 64 << 10;
const HOME_VARIABLE: &str = "PATCHBAY_HOME";

/// Who is at the other end of `patchbay connect`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bridge {
    /// The client whose rights the bridge has.
    pub client: String,
    /// The one server that the client wants, if not all.
    pub server: Option<String>,
    /// The folder in which the bridge was started.
    pub folder: Option<PathBuf>,
}

/// The line that gives the hub the variables of a `patchbay connect`. It must come before any of the client's.
pub fn variables_line(variables: &Variables) -> Vec<u8> {
    let params = Object::new().with("variables", Raw::of(variables));
    Message::Notification(Notification::new(VARIABLES_METHOD, params)).encode()
}

fn variables_in(line: &Bytes) -> Option<Variables> {
    match Message::parse(line) {
        Ok(Message::Notification(Notification { method, params })) if method == VARIABLES_METHOD => {
            params.read("variables")
        }
        _ => None,
    }
}

pub(crate) async fn serve(services: &Arc<Services>, stream: impl AsyncRead + AsyncWrite, bridge: Bridge) {
    let route = match &bridge.server {
        Some(server) => Route::to_server(server, &services.manager),
        None => Route::Merged,
    };
    let Some((_, session)) = services.sessions.open(Requester::trusted(&bridge.client), route) else { return };
    let _in_use = session.begin_stream();
    let _end_with_the_stream = session.ended.clone().drop_guard();
    if let Some(folder) = bridge.folder {
        session.client.set_folder(folder);
    }
    // Some clients pass on only the keys that an entry names. A merged entry names the keys of all its servers, so no
    // server may inherit them all.
    if session.route == Route::Merged && bridge.client.parse().is_ok_and(ClientKind::withholds_variables) {
        session.client.note_pooled_variables();
    }
    let (reader, writer) = tokio::io::split(stream);
    tokio::select! {
        () = read_lines(services, &session, reader) => {}
        () = write_lines(&session.peer.mailbox, writer) => {}
        () = session.ended.cancelled() => {}
    }
}

async fn read_lines(services: &Arc<Services>, session: &Arc<Session>, mut reader: impl AsyncRead + Unpin) {
    let mailbox = &session.peer.mailbox;
    let mut lines = Lines::new(MAX_MESSAGE);
    let mut is_first_line = true;
    while lines.fill(&mut reader).await {
        while let Some(line) = lines.pop() {
            match line {
                Line::Whole(line) if is_first_line && let Some(variables) = variables_in(&line) => {
                    set_variables(services, session, variables);
                }
                Line::Whole(line) if !line.trim_ascii().is_empty() => take_line(services, session, &line),
                Line::TooLong(_) => mailbox.push(&too_large()),
                Line::Whole(_) | Line::Tail(_) => {}
            }
            is_first_line = false;
            // A client that does not read its answers is not given more to ignore.
            mailbox.wait_for_room().await;
        }
    }
}

fn set_variables(services: &Services, session: &Session, mut variables: Variables) {
    // A linked entry sets `PATCHBAY_HOME` for `connect` itself. A client that passes on only the variables that an
    // entry names would not have given it to the server.
    let passes_only_named = session.requester.name.parse().is_ok_and(ClientKind::passes_only_named_variables);
    if passes_only_named && !services.manager.servers().iter().any(|server| server.refers_to_variable(HOME_VARIABLE)) {
        variables.remove(HOME_VARIABLE);
    }
    session.client.set_variables(variables);
}

fn take_line(services: &Arc<Services>, session: &Arc<Session>, line: &Bytes) {
    let mailbox = session.peer.mailbox.clone();
    let Some(batch) = split_batch(line) else {
        let answering = take_message(services, session, line);
        tokio::spawn(async move {
            if let Some(response) = answering.await {
                mailbox.push(&response);
            }
        });
        return;
    };
    match take_batch(services, session, batch) {
        Ok(answering) => {
            tokio::spawn(async move {
                if let Some(responses) = answering.await {
                    mailbox.push_encoded(responses);
                }
            });
        }
        Err(refusal) => mailbox.push_encoded(refusal.encode()),
    }
}

async fn write_lines(mailbox: &Mailbox, mut writer: impl AsyncWrite + Unpin) {
    loop {
        let mut bytes = mailbox.next().await;
        bytes.push(b'\n');
        while bytes.len() < MAX_WRITE_BYTES
            && let Some(next) = mailbox.try_next()
        {
            bytes.extend(next);
            bytes.push(b'\n');
        }
        let _unread_until_written = mailbox.count_as_unread(bytes.len());
        if writer.write_all(&bytes).await.is_err() || writer.flush().await.is_err() {
            return;
        }
    }
}
