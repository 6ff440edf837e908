//! Messages on their way to one reader. A reader that falls behind loses notifications, and nobody else waits for it.

use std::collections::VecDeque;

use parking_lot::Mutex;
use patchbay_connection::wire::{MAX_MESSAGE, Message, Notification, Object, code, error};
use serde_json::json;
use tokio::sync::Notify;

/// Past this many unread bytes, notifications are dropped.
const BUDGET: usize = 4 << 20;
/// Past this many, results are too: thousands of requests may be in flight, and each result may be a whole message.
const CEILING: usize = 4 * MAX_MESSAGE;

#[derive(Default)]
pub(crate) struct Mailbox {
    queue: Mutex<Queue>,
    arrived: Notify,
    drained: Notify,
    reader_left: Notify,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
    lost: u64,
    is_abandoned: bool,
}

impl Mailbox {
    /// Adds a notification, if there is room.
    pub(crate) fn offer(&self, notification: Notification) {
        let mut queue = self.queue.lock();
        if queue.bytes > BUDGET {
            return queue.lost += 1;
        }
        drop(queue);
        self.put(&Message::Notification(notification));
    }

    /// Adds a notification unless the same one is still unread.
    pub(crate) fn remind(&self, notification: Notification) {
        let message = Message::Notification(notification).encode();
        if !self.queue.lock().messages.contains(&message) {
            self.put_encoded(message);
        }
    }

    /// Adds a message that must not be lost. There are only as many of those as there are requests in flight.
    ///
    /// A reader that is very far behind gets an error in place of a response.
    pub(crate) fn put(&self, message: &Message) {
        let encoded = match message {
            Message::Response { id, .. } if self.queue.lock().bytes > CEILING => {
                let reason = format!(
                    "the request was carried out, but its result was dropped: {} MiB before it were not read in time",
                    CEILING >> 20
                );
                Message::Response { id: id.clone(), outcome: Err(error(code::INTERNAL_ERROR, reason)) }.encode()
            }
            message => message.encode(),
        };
        self.put_encoded(encoded);
    }

    pub(crate) fn put_encoded(&self, message: Vec<u8>) {
        let mut queue = self.queue.lock();
        queue.bytes += message.len();
        queue.messages.push_back(message);
        self.arrived.notify_one();
    }

    pub(crate) fn try_next(&self) -> Option<Vec<u8>> {
        let mut queue = self.queue.lock();
        if let Some(message) = queue.messages.pop_front() {
            if queue.bytes > BUDGET {
                self.drained.notify_one();
            }
            queue.bytes -= message.len();
            return Some(message);
        }
        let lost = Some(std::mem::take(&mut queue.lost)).filter(|&lost| lost > 0)?;
        let data = format!("{lost} notifications were dropped because they were not read in time");
        let warning = Object::of(&json!({"level": "warning", "logger": "patchbay", "data": data}));
        Some(Message::Notification(Notification::new("notifications/message", warning)).encode())
    }

    pub(crate) async fn next(&self) -> Vec<u8> {
        loop {
            match self.try_next() {
                Some(message) => return message,
                None => self.arrived.notified().await,
            }
        }
    }

    /// Says that nobody will read it any more.
    pub(crate) fn abandon(&self) {
        self.queue.lock().is_abandoned = true;
        self.reader_left.notify_waiters();
    }

    pub(crate) async fn abandoned(&self) {
        let left = self.reader_left.notified();
        if !self.queue.lock().is_abandoned {
            left.await;
        }
    }

    /// Waits until the reader has caught up.
    pub(crate) async fn has_room(&self) {
        while self.queue.lock().bytes > BUDGET {
            self.drained.notified().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use patchbay_connection::wire::Raw;

    use super::*;

    #[test]
    fn a_reader_that_is_very_far_behind_gets_errors_until_it_has_caught_up() {
        let mailbox = Mailbox::default();
        let response = Message::Response { id: Raw::of(&7), outcome: Ok(Object::new()) };
        mailbox.put_encoded(vec![0; CEILING + 1]);
        mailbox.put(&response);
        mailbox.try_next();
        mailbox.put(&response);

        let dropped = String::from_utf8(mailbox.try_next().unwrap()).unwrap();
        assert!(dropped.contains(r#""id":7,"error""#) && dropped.contains("not read in time"), "{dropped}");
        assert_eq!(mailbox.try_next(), Some(response.encode()));
    }
}
