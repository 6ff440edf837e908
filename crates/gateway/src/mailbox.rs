//! Messages on their way to one reader. A reader that falls behind loses notifications, and nobody else waits for it.

use std::collections::VecDeque;

use parking_lot::Mutex;
use patchbay_connection::wire::{Message, Notification, Object};
use serde_json::json;
use tokio::sync::Notify;

/// Past this many unread bytes, notifications are dropped.
const BUDGET: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Mailbox {
    queue: Mutex<Queue>,
    arrived: Notify,
    drained: Notify,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
    lost: u64,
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
    pub(crate) fn put(&self, message: &Message) {
        self.put_encoded(message.encode());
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

    /// Waits until the reader has caught up.
    pub(crate) async fn has_room(&self) {
        while self.queue.lock().bytes > BUDGET {
            self.drained.notified().await;
        }
    }
}
