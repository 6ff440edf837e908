//! What a copy of a server says outside any call.

use std::sync::{Arc, Weak};

use patchbay_connection::{Audience, CallContext, Direction, ListKind, Observer, Question};
use patchbay_process::Output;
use patchbay_wire::Notification;

use crate::copies::copy::{Served, ServerCopy};
use crate::copies::roots_questions::answer_roots;
use crate::copies::separation::may_ask_caller;
use crate::events::Notice;
use crate::questions::can_answer;
use crate::server::Server;
use crate::server::for_user::{ask_user, show_notification};
use crate::server::log::LogSource;
use crate::server::tasks::owner_of_related_task;

pub(super) struct CopyObserver {
    pub(super) server: Arc<Server>,
    pub(super) copy: Weak<ServerCopy>,
}

impl CopyObserver {
    fn pass_to_clients(&self, copy: &ServerCopy, notification: Notification) {
        let Notification { method, params } = &notification;
        let only_for = if method == "notifications/resources/updated" {
            // The update goes to the clients that have subscribed to that resource.
            None
        } else if let Some(owner) = owner_of_related_task(&self.server, copy, method, params) {
            Some(owner)
        } else {
            match &copy.usage.lock().served {
                Served::Nobody => None,
                Served::One(caller) => Some(caller.clone()),
                // The notification could be about any caller's call, so no client gets it.
                Served::Several => return,
            }
        };
        let server = self.server.name();
        let notice = Notice::Notification { server, private_copy: copy.private_id(), only_for, notification };
        self.server.services.events.publish_notice(notice);
    }
}

impl Audience for CopyObserver {
    fn notification(&self, notification: Notification) {
        show_notification(&self.server, &notification);
        let Some(copy) = self.copy.upgrade() else { return };
        let mut is_about_a_list = false;
        for kind in ListKind::ALL {
            if kind.changed_method() == notification.method {
                // Clients are told of the change once the new list is here.
                copy.staleness.mark_announced(kind);
                is_about_a_list = true;
            }
        }
        if !is_about_a_list && !self.server.is_temporary {
            self.pass_to_clients(&copy, notification);
        }
    }

    fn question(&self, question: Question) {
        let Some(copy) = self.copy.upgrade() else { return };
        if question.method == "roots/list" {
            return answer_roots(&copy, question);
        }
        // A copy that has only ever had one client cannot mean another.
        let has_one_client = copy.usage.lock().clients_so_far == 1;
        if let Some(capabilities) = &copy.context.client_capabilities
            && has_one_client
            && can_answer(capabilities, &question) == Some(true)
            && let Some(client) = copy.clients().first()
            && client.audience.takes_questions_between_calls()
        {
            return client.audience.question(question);
        }
        ask_user(&self.server, question, None);
    }
}

impl Observer for CopyObserver {
    fn spawned(&self, pid: u32) {
        if let Some(copy) = self.copy.upgrade() {
            copy.state.lock().pid = Some(pid);
            self.server.announce_status();
        }
    }

    fn may_guess_call(&self) -> bool {
        self.copy.upgrade().is_some_and(|copy| copy.usage.lock().served != Served::Several)
    }

    fn asked_without_call(&self, question: &Question, caller: Option<u64>) -> bool {
        let Some(copy) = self.copy.upgrade() else { return false };
        may_ask_caller(&self.server, &copy, question, caller.map(CallContext::client_id_in))
    }

    fn may_have_missed_notifications(&self) {
        let Some(copy) = self.copy.upgrade() else { return };
        for kind in ListKind::ALL {
            copy.staleness.mark_suspected(kind);
        }
    }

    fn frame(&self, direction: Direction, frame: &[u8]) {
        let detail = self.server.definition.load().settings.record;
        self.server.frames.note(direction, frame, detail, self.server.services.masker());
    }

    fn output(&self, stream: Output, line: &str) {
        self.server.write_log(LogSource::of(stream), line);
    }
}
