//! Keeps a `subscriptions/listen` request open with a modern server, for changes to its lists and resources.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use patchbay_diagnosis::excerpt;
use patchbay_process::Output;
use patchbay_wire::{Notification, Object, Raw, Revision, code, error, meta};
use rmcp::model::SubscriptionFilter;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::backoff::backoff;
use crate::channel::{Channel, PendingRequest};
use crate::handshake::{CLIENT_INFO, HandshakeResult};
use crate::request_events::RequestEvent;

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const CANCELLED: &str = "notifications/cancelled";
/// A request that the server ends sooner than this counts as a failure, for the pause before the next.
const SHORTEST_HEALTHY_REQUEST: Duration = Duration::from_secs(1);

type Uris = BTreeSet<String>;

/// What the server has said to one request.
struct Answer {
    asked: Uris,
    /// The resources that it has agreed to, or its error.
    granted: Result<Uris, Object>,
}

pub(crate) struct Listener {
    wanted: watch::Sender<Uris>,
    /// `None` until the server has answered a request.
    last_answer: watch::Receiver<Option<Answer>>,
    _task: AbortOnDropHandle<()>,
}

impl Listener {
    pub(crate) fn start(channel: Arc<Channel>, handshake: &HandshakeResult) -> Self {
        let if_supported = |capability| if handshake.supports(capability, "listChanged") { Some(true) } else { None };
        let mut lists = SubscriptionFilter::new();
        lists.tools_list_changed = if_supported("tools");
        lists.prompts_list_changed = if_supported("prompts");
        lists.resources_list_changed = if_supported("resources");

        let (wanted, wanted_receiver) = watch::channel(Uris::new());
        let (answers, last_answer) = watch::channel(None);
        let listening = Listening { channel, wanted: wanted_receiver, answers, previous: None, has_gap: false };
        let task = tokio::spawn(listening.run(handshake.revision, lists));
        Self { wanted, last_answer, _task: AbortOnDropHandle::new(task) }
    }

    /// Waits until the server has answered the first request.
    pub(crate) async fn wait_until_answered(&self) {
        let _ = self.last_answer.clone().wait_for(Option::is_some).await;
    }

    /// Adds a resource, and waits for the server's answer. The error says that it will not tell of that resource.
    pub(crate) async fn subscribe(&self, uri: &str) -> Result<(), Object> {
        self.wanted.send_if_modified(|uris| uris.insert(uri.to_owned()));
        let mut last_answer = self.last_answer.clone();
        let answered = last_answer.wait_for(|answer| answer.as_ref().is_some_and(|it| it.asked.contains(uri))).await;
        // The listener ends only with its channel, and the subscription is made again on the next one.
        let Ok(Some(answer)) = answered.as_deref() else { return Ok(()) };
        match &answer.granted {
            Ok(granted) if granted.contains(uri) => Ok(()),
            Ok(_) => Err(error(code::INVALID_PARAMS, "the server does not report changes to that resource")),
            Err(refusal) => Err(refusal.clone()),
        }
    }

    pub(crate) fn unsubscribe(&self, uri: &str) {
        self.wanted.send_if_modified(|uris| uris.remove(uri));
    }
}

/// The listener's task.
struct Listening {
    channel: Arc<Channel>,
    wanted: watch::Receiver<Uris>,
    answers: watch::Sender<Option<Answer>>,
    /// The previous request stays open until the next is acknowledged, so that no notification falls between them.
    previous: Option<PendingRequest>,
    /// Whether there has been a time with no open request, in which any list may have changed unnoticed.
    has_gap: bool,
}

/// Why a request is followed no longer.
enum Ending {
    /// Other resources are wanted now.
    Outdated,
    /// The server has ended it, or could not be reached.
    Ended,
    /// The server will not tell of these things, however often it is asked.
    Refused,
}

impl Listening {
    async fn run(mut self, revision: Revision, lists: SubscriptionFilter) {
        let mut failures = 0_u32;
        loop {
            let uris = self.wanted.borrow_and_update().clone();
            let mut filter = lists.clone();
            if !uris.is_empty() {
                filter.resource_subscriptions = Some(uris.iter().cloned().collect());
            }
            let is_nothing_wanted = filter == SubscriptionFilter::new();
            if is_nothing_wanted {
                self.previous = None;
                self.answers.send_replace(Some(Answer { asked: uris, granted: Ok(Uris::new()) }));
                self.wait_for_other_wishes().await;
                continue;
            }

            let began = Instant::now();
            let ending = match self.channel.request("subscriptions/listen", listen_params(&filter, revision)) {
                Ok(request) => self.follow(request, &uris).await,
                Err(_) if self.channel.cause_of_loss().is_some() => return,
                Err(_) => Ending::Ended,
            };
            match ending {
                Ending::Outdated => continue,
                Ending::Refused => self.wait_for_other_wishes().await,
                Ending::Ended => {
                    if began.elapsed() > SHORTEST_HEALTHY_REQUEST {
                        failures = 0;
                    }
                    let _ = timeout(backoff(failures), self.wait_for_other_wishes()).await;
                    failures = failures.saturating_add(1);
                }
            }
            self.has_gap |= self.previous.is_none();
        }
    }

    async fn follow(&mut self, mut request: PendingRequest, asked: &Uris) -> Ending {
        let mut is_nothing_granted = false;
        loop {
            let event = tokio::select! {
                Ok(()) = self.wanted.changed() => {
                    self.previous.get_or_insert(request);
                    return Ending::Outdated;
                }
                event = request.next() => event,
                Some(event) = next_event_of(&mut self.previous) => {
                    self.take_event_of_previous(event);
                    continue;
                }
            };
            match event {
                RequestEvent::Notification(notification) if notification.method == ACKNOWLEDGED => {
                    let granted = notification.params.object("notifications");
                    is_nothing_granted = granted.as_ref().is_some_and(Object::is_empty);
                    self.take_acknowledgement(asked, granted);
                }
                RequestEvent::Notification(notification) if notification.method != CANCELLED => {
                    self.pass_on(notification);
                }
                RequestEvent::Reply(Ok(Err(refusal))) => return self.take_refusal(asked, refusal),
                RequestEvent::Notification(_) | RequestEvent::Reply(_) => {
                    return if is_nothing_granted { Ending::Refused } else { Ending::Ended };
                }
                RequestEvent::Question(_) | RequestEvent::Answered => {}
            }
        }
    }

    async fn wait_for_other_wishes(&mut self) {
        loop {
            tokio::select! {
                Ok(()) = self.wanted.changed() => return,
                Some(event) = next_event_of(&mut self.previous) => self.take_event_of_previous(event),
                // The listener has been dropped, which is about to end this task.
                else => std::future::pending().await,
            }
        }
    }

    /// `granted` is the part of the filter that the server honours. One that does not say is taken to honour all.
    fn take_acknowledgement(&mut self, asked: &Uris, granted: Option<Object>) {
        self.previous = None;
        let granted: Uris = match granted {
            Some(filter) => filter.read("resourceSubscriptions").unwrap_or_default(),
            None => asked.clone(),
        };
        if let Some(declined) = asked.difference(&granted).next() {
            self.write_log(&format!("it does not report changes to {}", excerpt(declined.as_bytes())));
        }
        self.answers.send_replace(Some(Answer { asked: asked.clone(), granted: Ok(granted) }));
        if std::mem::take(&mut self.has_gap) {
            self.channel.router.observer.may_have_missed_notifications();
        }
    }

    fn take_refusal(&self, asked: &Uris, refusal: Object) -> Ending {
        self.write_log(&format!("it refuses `subscriptions/listen`: {}", excerpt(refusal.to_raw().as_bytes())));
        let is_final = matches!(refusal.read("code"), Some(code::METHOD_NOT_FOUND | code::INVALID_PARAMS));
        self.answers.send_replace(Some(Answer { asked: asked.clone(), granted: Err(refusal) }));
        if is_final { Ending::Refused } else { Ending::Ended }
    }

    fn take_event_of_previous(&mut self, event: RequestEvent) {
        match event {
            RequestEvent::Notification(notification) if notification.method == ACKNOWLEDGED => {}
            RequestEvent::Notification(notification) if notification.method != CANCELLED => self.pass_on(notification),
            RequestEvent::Notification(_) | RequestEvent::Reply(_) => {
                self.previous = None;
                self.has_gap = true;
            }
            RequestEvent::Question(_) | RequestEvent::Answered => {}
        }
    }

    fn pass_on(&self, mut notification: Notification) {
        notification.params.edit_meta(|meta| meta.remove(meta::SUBSCRIPTION_ID));
        self.channel.router.observer.notification(notification);
    }

    fn write_log(&self, line: &str) {
        self.channel.router.observer.output(Output::Stderr, line);
    }
}

async fn next_event_of(request: &mut Option<PendingRequest>) -> Option<RequestEvent> {
    Some(request.as_mut()?.next().await)
}

fn listen_params(filter: &SubscriptionFilter, revision: Revision) -> Object {
    let mut params = Object::new().with("notifications", Raw::of(filter));
    params.edit_meta(|meta| {
        meta.set(meta::PROTOCOL_VERSION, Raw::of(&revision));
        meta.set(meta::CLIENT_INFO, CLIENT_INFO.clone());
        meta.set(meta::CLIENT_CAPABILITIES, Raw::EMPTY_OBJECT);
    });
    params
}
