//! What has happened to one request, on its way to the caller.
//!
//! Every call has one of these, and nearly all carry only the reply. A tokio channel would allocate 4 KiB for that.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use crate::link::Step;

const MAX_UNREAD: usize = 8192;

#[derive(Default)]
pub(crate) struct Steps(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    unread: VecDeque<Step>,
    reader: Option<Waker>,
}

impl Steps {
    /// Adds a step if there is room. There always is for the reply.
    pub(crate) fn push(&self, step: Step) {
        let mut queue = self.0.lock();
        if queue.unread.len() < MAX_UNREAD || matches!(step, Step::Reply(_)) {
            queue.unread.push_back(step);
            queue.reader.take().into_iter().for_each(Waker::wake);
        }
    }

    /// Waits for the next step. Only one task may.
    pub(crate) fn next(&self) -> impl Future<Output = Step> {
        poll_fn(|context| {
            let mut queue = self.0.lock();
            let next = queue.unread.pop_front();
            if next.is_none() {
                queue.reader = Some(context.waker().clone());
            }
            next.map_or(Poll::Pending, Poll::Ready)
        })
    }
}
