//! `patchbay connect`: the gateway over stdio.
//!
//! A bridge runs for each server of each client, so it is only two threads that copy lines between stdio and a
//! socket. It reads just enough of the lines to carry its client over to a new hub.

mod conversation;
mod socket;

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::{Condvar, Mutex};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_gateway::{Bridge, variables_line};
use patchbay_process::own_variables;
use patchbay_storage::Home;
use patchbay_wire::{Line, Lines, MAX_MESSAGE, Message, Raw, broken_json, code, error};

use self::conversation::Conversation;
pub(crate) use self::socket::{BRIDGE_HEADER, UPGRADE_TO};
use crate::lock::Address;

/// How long the answers to the last requests may take once the client has closed stdin.
const LAST_ANSWERS_TIMEOUT: Duration = Duration::from_secs(3);
/// A hub that has just been found may be quitting.
const MAX_ATTEMPTS_TO_JOIN: usize = 3;

/// What the thread that reads the client shares with the thread that reads the hub.
struct Relay {
    home: Home,
    bridge: Bridge,
    conversation: Mutex<Conversation>,
    /// `None` once the hub has gone. This is locked while a line is sent, and while a hub is replaced.
    hub: Mutex<Option<Arc<TcpStream>>>,
    answered: Condvar,
}

/// Serves one MCP client on stdin and stdout, and blocks until it closes stdin. A hub is started if none runs.
pub fn connect(home: &Home, bridge: &Bridge) -> Result<(), Diagnosis> {
    let relay = Arc::new(Relay {
        home: home.clone(),
        bridge: bridge.clone(),
        conversation: Mutex::default(),
        hub: Mutex::default(),
        answered: Condvar::new(),
    });
    relay.connect_to_hub(&mut relay.hub.lock())?;
    let mut stdin = LineReader::new(io::stdin().lock(), MAX_MESSAGE);
    // A line that is too long comes as its head and then its tail. The request's id may be in either.
    let mut is_refused = false;
    while let Some(line) = stdin.next_line() {
        match line {
            Line::Whole(line) => relay.forward_to_hub(&line),
            Line::TooLong(head) => {
                let id = broken_json::id_at_start(&head);
                is_refused = id.is_some();
                if let Some(id) = id {
                    refuse_as_too_large(id);
                }
            }
            Line::Tail(_) if is_refused => {}
            Line::Tail(tail) => refuse_as_too_large(broken_json::id_at_end(&tail).unwrap_or(Raw::NULL)),
        }
    }
    let mut conversation = relay.conversation.lock();
    relay.answered.wait_while_for(
        &mut conversation,
        |conversation| conversation.awaits_answers(),
        LAST_ANSWERS_TIMEOUT,
    );
    drop(conversation);
    relay.fail_in_flight(&Diagnosis::new(Code::Cancelled, "stdin was closed before the answer came"));
    // This waits for a line that the other thread may be writing.
    drop(io::stdout().lock());
    Ok(())
}

impl Relay {
    fn forward_to_hub(self: &Arc<Self>, line: &Bytes) {
        let messages = conversation::messages_in(line);
        let has_request = messages.iter().any(|message| matches!(message, Message::Request(_)));
        let mut hub = self.hub.lock();
        // A hub that was told to quit stays away until the client needs it.
        let connected = if has_request && hub.is_none() { self.connect_to_hub(&mut hub) } else { Ok(()) };
        self.conversation.lock().track_client_messages(messages);
        match hub.as_deref() {
            // A failed write is not reported here: the reader sees the hub go, and deals with what was in flight.
            Some(mut socket) => {
                let _ = write_line(&mut socket, line);
            }
            None => self.fail_in_flight(&connected.err().unwrap_or_else(hub_lost)),
        }
    }

    fn connect_to_hub(self: &Arc<Self>, hub: &mut Option<Arc<TcpStream>>) -> Result<(), Diagnosis> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.join_hub(socket::find_or_start_hub(&self.home)?) {
                Ok(socket) => {
                    *hub = Some(socket);
                    return Ok(());
                }
                Err(cause) if cause.code == Code::HubUnavailable && attempts < MAX_ATTEMPTS_TO_JOIN => {}
                Err(cause) => return Err(cause),
            }
        }
    }

    /// Sets a hub up as the last one was, and starts the thread that reads it.
    fn join_hub(self: &Arc<Self>, address: Address) -> Result<Arc<TcpStream>, Diagnosis> {
        let socket = Arc::new(socket::open(address, &self.bridge)?);
        write_line(&mut &*socket, &variables_line(&own_variables())).map_err(|_| hub_lost())?;
        let mut hub = LineReader::new(SharedSocket(socket.clone()), 2 * MAX_MESSAGE);
        let replay = self.conversation.lock().replay_lines();
        for line in replay {
            write_line(&mut &*socket, &line).map_err(|_| hub_lost())?;
            // Lines for the client may come before the answer to the replayed request.
            loop {
                let line = hub.next_line().ok_or_else(hub_lost)?;
                let was_for_client = self.forward_to_client(line);
                if !was_for_client {
                    break;
                }
            }
        }
        // The new hub may have other servers than the old one had.
        for line in self.conversation.lock().tools_changed_lines() {
            to_client(&line);
        }
        let relay = self.clone();
        let read_socket = socket.clone();
        std::thread::spawn(move || {
            while let Some(line) = hub.next_line() {
                relay.forward_to_client(line);
            }
            let _ = read_socket.shutdown(Shutdown::Both);
            relay.on_hub_lost();
        });
        Ok(socket)
    }

    /// Fails the requests that may have had an effect, and puts the others to a new hub.
    fn on_hub_lost(self: &Arc<Self>) {
        let mut hub = self.hub.lock();
        *hub = None;
        let unanswered = self.conversation.lock().take_unrepeatable();
        self.fail(unanswered, &hub_lost());
        if !self.conversation.lock().awaits_answers() {
            return;
        }
        if let Err(cause) = self.connect_to_hub(&mut hub) {
            self.fail_in_flight(&cause);
        }
        let Some(mut socket) = hub.as_deref() else { return };
        let lines = self.conversation.lock().take_lines_to_repeat();
        for line in lines {
            let _ = write_line(&mut socket, &line);
        }
    }

    /// Gives a line from the hub to the client. Returns false if it only answers what was replayed.
    fn forward_to_client(&self, line: Line) -> bool {
        let Line::Whole(line) = line else { return true };
        let mut conversation = self.conversation.lock();
        let is_for_client = conversation.track_hub_line(&line);
        // Stdout is locked before the conversation is released, so that the program cannot end in the middle of a line.
        let mut stdout = io::stdout().lock();
        drop(conversation);
        if is_for_client {
            exit_unless_written(write_line(&mut stdout, &line));
        }
        self.answered.notify_one();
        is_for_client
    }

    fn fail_in_flight(&self, cause: &Diagnosis) {
        let unanswered = self.conversation.lock().take_in_flight();
        self.fail(unanswered, cause);
    }

    fn fail(&self, ids: Vec<Raw>, cause: &Diagnosis) {
        for id in ids {
            let outcome = Err(error(code::INTERNAL_ERROR, cause.to_string()).with("data", Raw::of(cause)));
            to_client(&Message::Response { id, outcome }.encode());
        }
        self.answered.notify_one();
    }
}

fn refuse_as_too_large(id: Raw) {
    let too_large = error(code::INVALID_REQUEST, format!("a message is at most {} MiB", MAX_MESSAGE >> 20));
    to_client(&Message::Response { id, outcome: Err(too_large) }.encode());
}

fn hub_lost() -> Diagnosis {
    Diagnosis::new(Code::HubUnavailable, "Patchbay quit during this request, which may have been carried out")
        .hint("the next request starts Patchbay again")
}

fn to_client(line: &[u8]) {
    exit_unless_written(write_line(&mut io::stdout().lock(), line));
}

/// A client that has closed its end has left.
fn exit_unless_written(written: io::Result<()>) {
    if written.is_err() {
        std::process::exit(0);
    }
}

/// The line and its ending go in one write, since a second write would wake the reader twice.
fn write_line(to: &mut impl Write, line: &[u8]) -> io::Result<()> {
    to.write_all(&[line, b"\n"].concat())?;
    to.flush()
}

struct SharedSocket(Arc<TcpStream>);

impl Read for SharedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

struct LineReader<R> {
    source: R,
    lines: Lines,
    chunk: Vec<u8>,
}

impl<R: Read> LineReader<R> {
    fn new(source: R, limit: usize) -> Self {
        Self { source, lines: Lines::new(limit), chunk: vec![0; 64 << 10] }
    }

    /// A last line with no ending is dropped: it is half a message from a hub that was killed.
    fn next_line(&mut self) -> Option<Line> {
        loop {
            if let Some(line) = self.lines.pop() {
                return Some(line);
            }
            match self.source.read(&mut self.chunk) {
                Ok(count @ 1..) => self.lines.push(&self.chunk[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return None,
            }
        }
    }
}
