//! The one path that every call takes.

use std::sync::Arc;
use std::time::Instant;

use patchbay_config::{Code, Diagnosis};
use patchbay_connection::wire::{LogLevel, Notification, Object, Outcome, Raw, loose_spelling};
use patchbay_connection::{Audience, Caller, ListKind, Nobody, Question, Unanswered};

use crate::client::{Client, Origin};
use crate::events::ToolCompleted;
use crate::instance::{Instance, Lease};
use crate::manager::MCPServerManager;
use crate::questions::can_answer;
use crate::record::OpenCall;
use crate::server::Server;

/// Who makes a request, and how to reach them while it runs.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The caller.
    pub client: &'a Arc<Client>,
    /// Hears the request's notifications, and the questions that `capabilities` says it can answer.
    pub audience: &'a dyn Audience,
    /// The caller's MCP client capabilities.
    pub capabilities: &'a Raw,
    /// The least severe log message that it wants.
    pub log_level: Option<LogLevel>,
    /// Whether it takes an `input_required` result itself.
    pub retries_itself: bool,
    /// Tells apart programs that count as one client, so that neither is asked the other's questions.
    pub program: u32,
}

impl<'a> Call<'a> {
    /// A call that hears nothing and answers nothing.
    pub fn plain(client: &'a Arc<Client>) -> Self {
        static NONE: Raw = Raw::EMPTY_OBJECT;
        Self { client, audience: &Nobody, capabilities: &NONE, log_level: None, retries_itself: false, program: 0 }
    }

    /// What a connection tells this caller from others by.
    fn caller_id(&self) -> u64 {
        self.client.id << 32 | u64::from(self.program)
    }

    /// The id of the client behind a [`Call::caller_id`].
    pub(crate) fn client_in(caller_id: u64) -> u64 {
        caller_id >> 32
    }
}

impl MCPServerManager {
    /// Sends a request to a server, starting it if need be. Dropping the future cancels the request.
    ///
    /// An error from the server is an `Ok(Err(…))`, as it sent it.
    pub async fn request(
        &self,
        server: &str,
        method: &str,
        mut params: Object,
        call: Call<'_>,
    ) -> Result<Outcome, Diagnosis> {
        if method != "tools/call" {
            params.drop_repeats("taskId");
            return self.relay(&self.server_for(server, call.client)?, method, params, call, None).await;
        }
        let server = self.server(server)?;
        // Of two keys of one name, the server must read the one that is checked, shown and recorded here.
        params.drop_repeats("name");
        params.drop_repeats("arguments");
        let tool = params.text("name").ok_or_else(|| Diagnosis::new(Code::Usage, "the call names no tool"))?;
        if !self.shared().survey.is_done() {
            // A call is shown and recorded even if it is refused, and so launches nothing.
            Box::pin(self.shared().survey_secrets(call.client.variables())).await;
        }
        let mut open = OpenCall::new(server, call.client, tool.into_owned(), &params);
        let is_resumed = open.resumes(call.client, &params);
        if let Err(refusal) = self.apply_rules(&mut open, is_resumed).await {
            open.end(Some(Err(&refusal)));
            return Err(refusal);
        }
        let outcome = self.relay(&open.server, method, params, call, Some(&open.tool)).await;
        match &outcome {
            Ok(Ok(asking)) if asking.is_input_required() => open.suspend(call.client, asking),
            _ => {
                open.end(Some(outcome.as_ref()));
                self.publish_completion(|| ToolCompleted::now(&open.server.name, &open.tool, &open.origin));
            }
        }
        outcome
    }

    /// Applies the user's rules to a client's call, before any server is started for it.
    async fn apply_rules(&self, call: &mut OpenCall, is_resumed: bool) -> Result<(), Diagnosis> {
        if call.origin.is_user() {
            return Ok(());
        }
        call.check_offered()?;
        let asks = call.server.definition.load().settings.asks(&call.tool);
        if asks && !is_resumed {
            call.server.check_not_held(&call.tool)?;
            Box::pin(self.ask_approval(call)).await?;
            call.began = Instant::now();
            call.check_offered()?;
        }
        Ok(())
    }

    /// Passes a client's notification to the copy that serves it, if that runs.
    pub async fn notify(&self, server: &str, notification: Notification, client: &Client) -> Result<(), Diagnosis> {
        let server = self.server_for(server, client)?;
        let instances = server.instances();
        let is_shared = server.definition.load().has_one_copy();
        let own = instances.iter().find(|instance| client.uses(instance.id));
        let instance = own.or_else(|| instances.iter().find(|instance| is_shared && !instance.is_private()));
        match instance.and_then(|instance| instance.connection()) {
            Some(connection) => connection.link().notify(notification).await,
            None => Ok(()),
        }
    }

    /// Calls a tool for the user, and gives its result.
    pub async fn call_tool(&self, server: &str, tool: &str, arguments: Raw) -> Result<Object, Diagnosis> {
        let params = Object::new().with("name", Raw::of(tool)).with("arguments", arguments);
        let outcome =
            self.request(server, "tools/call", params, Call::plain(&Client::user(Origin::CommandLine))).await?;
        outcome.map_err(|error| {
            Diagnosis::new(Code::ServerError, format!("`{server}` refused the call of `{tool}`"))
                .evidence(error.read::<String>("message"))
        })
    }

    /// Publishes that a call has finished. The gateway does so for the tools that it answers itself.
    pub fn publish_completion(&self, event: impl FnOnce() -> ToolCompleted) {
        let completions = &self.shared().completions;
        if completions.receiver_count() > 0 {
            let _ = completions.send(event());
        }
    }

    /// Finds a server, which for an AI client must be a public one.
    pub(crate) fn server_for(&self, name: &str, client: &Client) -> Result<Arc<Server>, Diagnosis> {
        let server = self.server(name)?;
        if client.origin.is_user() || server.is_public() { Ok(server) } else { Err(crate::manager::not_found(name)) }
    }

    /// Claims the copy that serves a request. The user's call also undoes the user's stop.
    pub(crate) async fn claim(&self, server: &Arc<Server>, call: Call<'_>) -> Result<Lease, Diagnosis> {
        if call.client.origin.is_user() {
            self.set_stopped(server, false).await?;
        }
        server.claim_for_call(call).await
    }

    async fn relay(
        &self,
        server: &Arc<Server>,
        method: &str,
        params: Object,
        call: Call<'_>,
        tool: Option<&str>,
    ) -> Result<Outcome, Diagnosis> {
        let mut lease = self.claim(server, call).await?;
        let patience = server.definition.load().settings.call_timeout();
        let mut may_resend = true;
        loop {
            let connection = server.connect(&lease, call.client.origin.is_user()).await?;
            let is_modern = connection.greeting().revision.is_modern();
            if lease.instance.context.offers_roots && !is_modern {
                tokio::select! {
                    biased;
                    () = Box::pin(lease.instance.roots.settled()) => {}
                    _ = Box::pin(connection.link().lost()) => {}
                }
                // The server may just have been given the roots of another client that shares the copy.
                if !lease.instance.roots.are_known_to_suit(call.client) {
                    let earlier = lease.instance.id;
                    lease = Box::pin(server.claim_for_call(call)).await?;
                    if lease.instance.id != earlier {
                        continue;
                    }
                }
            }
            // Only now is it known what the server lists: this call may be the one that has started it.
            if let Some(tool) = tool
                && !call.client.origin.is_user()
            {
                server.check_spelling(&lease.instance, tool)?;
                if server.holds_changes() {
                    Box::pin(server.freshen(ListKind::Tools)).await;
                    server.check_not_held(tool)?;
                }
            }
            if let Err(refusal) = server.check_task_request(&lease.instance, method, &params, &call.client.origin) {
                return Ok(Err(refusal));
            }
            lease.instance.usage.lock().served.add(&call.client.origin);
            let audience = CallAudience { server, instance: &lease.instance, call, is_modern };
            let Call { client, capabilities, log_level, retries_itself, .. } = call;
            let id = Some(call.caller_id());
            let caller = Caller { id, audience: &audience, capabilities, log_level, retries_itself, patience };
            let answered = tokio::select! {
                biased;
                answered = connection.request(method, params.clone(), caller) => answered,
                () = lease.instance.stopped.notified() => return Err(server.stopped_by_user()),
            };
            match answered {
                Ok(mut outcome) => {
                    lease.instance.usage.lock().has_served = true;
                    if let Ok(result) = &mut outcome {
                        server.sort_out_tasks(&lease.instance, method, result, &client.origin);
                    }
                    return Ok(outcome);
                }
                Err(Unanswered::Unread(_)) if may_resend => may_resend = false,
                Err(unanswered) => return Err(server.shared.mask_diagnosis(unanswered.into())),
            }
        }
    }
}

impl Server {
    /// Refuses a name that is not listed, but that a lenient server could take for one that is. The user's rules about
    /// that tool would not have been applied to it.
    fn check_spelling(&self, instance: &Instance, tool: &str) -> Result<(), Diagnosis> {
        let Some(catalog) = self.catalog_of(instance).filter(|catalog| catalog.tool(tool).is_none()) else {
            return Ok(());
        };
        let loose = loose_spelling(tool);
        if catalog.tools.iter().any(|listed| loose_spelling(listed.name()) == loose) {
            return Err(Diagnosis::new(Code::Usage, format!("Unknown tool: {tool}")));
        }
        Ok(())
    }
}

impl OpenCall {
    fn check_offered(&self) -> Result<(), Diagnosis> {
        let Self { server, tool, .. } = self;
        if !server.is_public() {
            return Err(crate::manager::not_found(&server.name));
        }
        if server.is_switched_off(tool) {
            let message = format!("the tool `{tool}` of `{}` is switched off", server.name);
            return Err(Diagnosis::new(Code::Disabled, message));
        }
        Ok(())
    }
}

/// Stands between a server and its caller: the user sees the notifications too, and gets the forms that the caller
/// cannot fill in.
struct CallAudience<'a> {
    server: &'a Server,
    instance: &'a Arc<Instance>,
    call: Call<'a>,
    is_modern: bool,
}

impl Audience for CallAudience<'_> {
    fn notification(&self, notification: Notification) {
        self.server.show(&notification);
        self.call.audience.notification(notification);
    }

    fn question(&self, question: Question) {
        let Call { client, audience, capabilities, retries_itself, .. } = self.call;
        let task_owner = self.server.owner_of_related_task(self.instance, &question.method, &question.params);
        if let Some(owner) = task_owner.filter(|owner| *owner != client.origin) {
            return self.server.ask_user(question, Some(&owner));
        }
        let is_for_caller = !client.origin.is_user() && can_answer(capabilities, &question).unwrap_or(!retries_itself);
        if question.method != "roots/list" {
            return if is_for_caller {
                audience.question(question)
            } else {
                self.server.ask_user(question, Some(&client.origin))
            };
        }
        if is_for_caller && self.is_modern {
            audience.question(question);
        } else if is_for_caller && self.instance.context.offers_roots {
            self.instance.relay_roots(question, client, audience);
        } else {
            self.instance.answer_roots(question);
        }
    }
}
