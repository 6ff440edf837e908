//! Takes each message from a server to the request that it belongs to, or else to the observer.
//!
//! Every transport reads into a router. Wherever `stream_of` is a parameter, it is the id of the request on whose own
//! HTTP stream the message came.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use patchbay_process::Output;
use patchbay_wire::broken_json::{self, BrokenLine};
use patchbay_wire::{
    Event, MAX_MESSAGE, Malformed, Message, Notification, Object, Outcome, Raw, Request, code, error, meta, split_batch,
};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::health::{Condition, Health};
use crate::in_flight::InFlight;
use crate::observer::{Direction, Observer, Question, nobody_answers};
use crate::outbox::{Outbox, Writer};
use crate::request_events::RequestEvent;
use crate::unanswered::Unanswered;

pub(crate) struct Router {
    pub(crate) server: String,
    pub(crate) observer: Arc<dyn Observer>,
    pub(crate) health: Health,
    /// Takes the responses to the server's own requests.
    outbox: Arc<Outbox>,
    in_flight: Mutex<InFlight>,
    /// Changes only while `in_flight` is locked, so that no request is added to a channel that is lost.
    cause_of_loss: watch::Sender<Option<Diagnosis>>,
}

impl Router {
    pub(crate) fn new(server: &str, observer: Arc<dyn Observer>, outbox: Arc<Outbox>) -> Arc<Self> {
        Arc::new(Self {
            server: server.to_owned(),
            observer,
            health: Health::new(),
            outbox,
            in_flight: Mutex::default(),
            cause_of_loss: watch::Sender::new(None),
        })
    }

    pub(crate) fn in_flight(&self) -> MutexGuard<'_, InFlight> {
        self.in_flight.lock()
    }

    pub(crate) fn is_waiting(&self, id: u64) -> bool {
        self.in_flight().request(id).is_some()
    }

    /// Fails a request, if it is still waiting.
    pub(crate) fn fail(&self, id: u64, cause: impl Into<Unanswered>) {
        self.in_flight().finish(id, Err(cause.into()));
    }

    /// Fails a message that could not be posted. `id` is `None` for a notification or a response.
    pub(crate) fn fail_to_post(&self, id: Option<u64>, unanswered: Unanswered) {
        if let Unanswered::Unread(cause) = &unanswered {
            // A session outlasts a network that is down for a while, if somebody is there to see the network return.
            let may_be_transient = matches!(cause.code, Code::Dns | Code::Refused | Code::SignInFailed);
            if may_be_transient && self.has_session() && self.health.condition() != Condition::Unchecked {
                self.health.request_check();
            } else {
                self.mark_lost(cause);
            }
        }
        if let Some(id) = id {
            self.fail(id, unanswered);
        }
    }

    /// Whether the server may keep state for this channel, which a new channel would not have.
    pub(crate) fn has_session(&self) -> bool {
        match &self.outbox.writer {
            Writer::Queue(_) => true,
            Writer::Http(session) => session.has_id(),
        }
    }

    /// Refuses new requests from now on. Only the first cause is kept.
    pub(crate) fn mark_lost(&self, cause: &Diagnosis) {
        let _in_flight = self.in_flight();
        if self.cause_of_loss().is_none() {
            self.cause_of_loss.send_replace(Some(cause.clone()));
            // The calls that wait for a check go on to the next connection.
            self.health.set_condition(Condition::Unchecked);
        }
    }

    /// Marks the channel as lost and fails all that waits, because no reply can come any more.
    pub(crate) fn end(&self, cause: &Diagnosis) {
        self.mark_lost(cause);
        let mut in_flight = self.in_flight();
        in_flight.fail_all(cause);
        in_flight.withdraw_all_questions();
    }

    pub(crate) fn cause_of_loss(&self) -> Option<Diagnosis> {
        self.cause_of_loss.borrow().clone()
    }

    pub(crate) async fn lost(&self) -> Diagnosis {
        let mut changes = self.cause_of_loss.subscribe();
        let cause = changes.wait_for(Option::is_some).await.ok().and_then(|cause| cause.clone());
        cause.expect("the router keeps the sender")
    }

    /// Handles a line, a body or an event's data. Returns false if it held no message.
    pub(crate) fn receive(self: &Arc<Self>, frame: &Bytes, stream_of: Option<u64>) -> bool {
        let malformed = match Message::parse(frame) {
            Ok(message) => {
                self.observer.frame(Direction::Received, frame);
                self.route(message, stream_of);
                return true;
            }
            Err(malformed) => malformed,
        };
        if let Some(batch) = split_batch(frame)
            && batch.first().is_some_and(|first| Message::parse(first).is_ok())
        {
            for item in batch.iter().filter(|item| !item.starts_with(b"[")) {
                self.receive(item, stream_of);
            }
            return true;
        }
        if let Some((start, message)) = broken_json::message_after_noise(frame) {
            self.observer.output(Output::Noise, &excerpt(&frame[..start]));
            self.observer.frame(Direction::Received, &frame[start..]);
            self.route(message, stream_of);
            return true;
        }
        self.receive_malformed(frame, &malformed, stream_of);
        false
    }

    /// Fails the request that a broken reply was meant for, so that its caller is not left waiting.
    fn receive_malformed(&self, frame: &[u8], malformed: &Malformed, stream_of: Option<u64>) {
        self.observer.output(Output::Noise, &excerpt(frame));
        let named_id = match broken_json::classify(frame) {
            BrokenLine::Noise => return,
            BrokenLine::ReplyTo(id) => Some(id),
            BrokenLine::ReplyWithoutId => None,
        };
        let message = format!("`{}` sent a reply that cannot be read: {}", self.server, malformed.reason);
        let cause = Diagnosis::new(Code::BadReply, message).evidence([excerpt(frame)]);
        match stream_of.or(named_id) {
            Some(id) => self.fail(id, cause),
            None => self.in_flight().fail_all(&cause),
        }
    }

    /// Handles a server-sent event, if it is a message.
    pub(crate) fn receive_event(self: &Arc<Self>, event: &Event, stream_of: Option<u64>) {
        if !event.name.is_empty() && event.name != "message" {
            return;
        }
        if !event.is_truncated {
            self.receive(&event.data, stream_of);
            return;
        }
        let is_attributed = self.receive_oversized_start(&event.data, stream_of);
        if !is_attributed {
            self.in_flight().fail_all(&self.too_large());
        }
    }

    /// Fails the request that an oversized frame answers. Returns false if `head` does not tell which request that is.
    pub(crate) fn receive_oversized_start(&self, head: &[u8], stream_of: Option<u64>) -> bool {
        let named_id = match broken_json::classify(head) {
            BrokenLine::ReplyTo(id) => Some(id),
            BrokenLine::ReplyWithoutId | BrokenLine::Noise => None,
        };
        let Some(id) = stream_of.or(named_id).or_else(|| self.in_flight().only_call()) else { return false };
        self.fail(id, self.too_large());
        true
    }

    /// Fails the request that the end of an oversized frame names, or else all requests.
    pub(crate) fn receive_oversized_end(&self, tail: &[u8]) {
        match broken_json::id_at_end(tail).and_then(|id| broken_json::numeric_id(id.as_bytes())) {
            Some(id) => self.fail(id, self.too_large()),
            None => self.in_flight().fail_all(&self.too_large()),
        }
    }

    pub(crate) fn too_large(&self) -> Diagnosis {
        Diagnosis::new(Code::TooLarge, format!("`{}` sent a message of over {} MiB", self.server, MAX_MESSAGE >> 20))
            .hint("ask it for less at a time")
    }

    fn route(self: &Arc<Self>, message: Message, stream_of: Option<u64>) {
        self.health.note_message();
        match message {
            Message::Response { id, outcome } => self.route_response(&id, outcome, stream_of),
            Message::Notification(notification) => self.route_notification(notification, stream_of),
            Message::Request(request) => self.route_request(request, stream_of),
        }
    }

    fn route_response(&self, id: &Raw, outcome: Outcome, stream_of: Option<u64>) {
        let mut request_id = broken_json::numeric_id(id.as_bytes()).or(stream_of);
        // A server that could not read a request cannot name that request in its error.
        if request_id.is_none()
            && let Err(error) = &outcome
            && matches!(error.read("code"), Some(code::PARSE_ERROR | code::INVALID_REQUEST))
        {
            request_id = self.in_flight().only_call();
        }
        match request_id {
            Some(id) => self.in_flight().finish(id, Ok(outcome)),
            None => {
                let (Ok(body) | Err(body)) = outcome;
                let line = format!("a reply to no request: {}", excerpt(body.to_raw().as_bytes()));
                self.observer.output(Output::Stderr, &line);
            }
        }
    }

    fn route_notification(&self, notification: Notification, stream_of: Option<u64>) {
        if let Some(tag) = request_named_by(&notification) {
            let Some(id) = broken_json::numeric_id(tag.as_bytes()) else { return };
            let events = self.in_flight().request(id).map(|request| request.events.clone());
            if let Some(events) = events {
                events.push(RequestEvent::Notification(notification));
            }
            return;
        }
        let method = notification.method.as_str();
        if method == "notifications/cancelled" {
            if let Some(id) = notification.params.get("requestId") {
                let mut in_flight = self.in_flight();
                in_flight.withdraw_question(id);
                // A legacy server names a question of its own. A modern one names a listen, which has no caller.
                let named = broken_json::numeric_id(id.as_bytes()).and_then(|id| in_flight.request(id));
                if let Some(request) = named.filter(|request| request.caller.is_none()) {
                    request.events.push(RequestEvent::Notification(notification));
                }
            }
            return;
        }
        if method.ends_with("/list_changed") || method.ends_with("/updated") {
            self.observer.notification(notification);
            return;
        }

        let mut in_flight = self.in_flight();
        // A cancelled call's stream has no reader left.
        if stream_of.is_some_and(|id| in_flight.request(id).is_none()) {
            return;
        }
        let call = in_flight.call_behind(stream_of).cloned();
        drop(in_flight);
        // The observer is asked only after the call has been found, so that it knows of that call's client.
        if let Some(call) = call
            && (stream_of.is_some() || self.observer.may_guess_call())
        {
            call.events.push(RequestEvent::Notification(notification));
        } else {
            self.observer.notification(notification);
        }
    }

    fn route_request(self: &Arc<Self>, request: Request, stream_of: Option<u64>) {
        let Request { id, method, params } = request;
        if method == "ping" {
            self.respond(id, Ok(Object::new()));
            return;
        }
        if !self.in_flight().has_room_for_question() {
            self.respond(id, Err(error(code::INTERNAL_ERROR, "too many requests are waiting for an answer")));
            return;
        }

        let refusal = nobody_answers(&method);
        let (answer, answer_receiver) = oneshot::channel();
        let question = Question { method, params, answer };
        let mut call = self.in_flight().call_behind(stream_of).cloned();
        let mut caller = call.as_ref().and_then(|call| call.caller);
        if stream_of.is_none() {
            let may_be_for_caller = self.observer.asked_without_call(&question, caller);
            if !may_be_for_caller {
                call = None;
                caller = None;
            }
        }
        let withdrawn = CancellationToken::new();
        self.in_flight().add_question(id.clone(), caller, withdrawn.clone().drop_guard());
        match call {
            Some(call) => call.events.push(RequestEvent::Question(question)),
            None => self.observer.question(question),
        }

        let router = self.clone();
        tokio::spawn(withdrawn.run_until_cancelled_owned(async move {
            let outcome = answer_receiver.await.unwrap_or(Err(refusal));
            router.respond(id.clone(), outcome);
            router.health.note_answered_question();
            router.in_flight().question_answered(&id, caller);
        }));
    }

    fn respond(&self, id: Raw, outcome: Outcome) {
        self.outbox.send_and_forget(&Message::Response { id, outcome });
    }
}

/// A notification's progress token or subscription id. Patchbay uses the request's own id for both.
fn request_named_by(notification: &Notification) -> Option<Raw> {
    if notification.method == "notifications/progress" {
        return notification.params.get(meta::PROGRESS_TOKEN).cloned();
    }
    notification.params.object("_meta")?.remove(meta::SUBSCRIPTION_ID)
}
