//! The manager's public methods. Most only hand over to the part that has the state.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use futures_util::future::join_all;
#[expect(deprecated, reason = "the legacy entry keeps working")]
use patchbay_config::MCPServerConfig;
use patchbay_config::{
    Identities, Identity, Input, Launch, MCPServerConfigV2, Parsed, Record, ServerId, Start, parse_value,
};
use patchbay_connection::{Accounts, Audience, CallContext, ListKind, MCPTool, Nobody, SignInStatus};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::{Job, MovedData, NewerReleases, Progress, check_for_newer};
use patchbay_process::outdate_login_variables;
use patchbay_secrets::Masker;
use patchbay_wire::{Notification, Object, Raw};
use serde_json::Value;
use tokio::sync::{broadcast, oneshot};
use tokio_util::sync::CancellationToken;

use crate::approvals::Approvals;
use crate::calls::outcome::CallOutcome;
use crate::calls::result::CallResult;
use crate::calls::{Call, Calls, record_refusal};
use crate::client::Client;
use crate::copies::choice::{context_for_user, lease_common_copy, lease_for_user};
use crate::copies::context::CopyContext;
use crate::copies::copy::{Command, Restart};
use crate::definition::{Definition, definitions_in};
use crate::doctor::checkup::Checkup;
use crate::events::{Approval, CallSummary, Event, Notice, Question, ToolCompleted};
use crate::gate::Verdict;
use crate::launcher::Launcher;
use crate::lists::catalog::Catalog;
use crate::lists::refresh::refresh_lists;
use crate::options::ManagerOptions;
use crate::origin::Origin;
use crate::packages::jobs;
use crate::packages::switch::{Switch, switch};
use crate::questions::Attendance;
use crate::recording::{EndedCall, Recorder};
use crate::server::Server;
use crate::server::verdict::verdict_on_message;
use crate::server_table::ServerTable;
use crate::services::Services;
use crate::sign_in::SignIns;
use crate::status::State;
use crate::subject::Subject;
use crate::subscription::Subscription;
use crate::{doctor, reconcile, secrets, sign_in, temporary};

/// Runs MCP servers, local and remote. Clones share the servers, which end when the last clone is dropped.
#[derive(Clone)]
pub struct MCPServerManager(Arc<Parts>);

struct Parts {
    options: ManagerOptions,
    servers: ServerTable,
    calls: Calls,
    sign_ins: SignIns,
}

impl Default for MCPServerManager {
    fn default() -> Self {
        Self::new()
    }
}

// Setting up, and finding servers.
impl MCPServerManager {
    /// A manager with the default options and no servers.
    pub fn new() -> Self {
        Self::with_options(ManagerOptions::default())
    }

    pub fn with_options(options: ManagerOptions) -> Self {
        let services = Services::new(&options);
        let approvals = Approvals::new(services.events.clone(), services.questions.clone(), services.masker().clone());
        let servers = ServerTable::new(services);
        Self(Arc::new(Parts { options, servers, calls: Calls::new(approvals), sign_ins: SignIns::default() }))
    }

    pub fn options(&self) -> &ManagerOptions {
        &self.0.options
    }

    fn services(&self) -> &Services {
        &self.0.servers.services
    }

    /// Makes `parsed` the saved servers. Nothing new is started, and temporary servers are left alone unless a saved
    /// one takes their name. A server that `identities` says was renamed goes on running.
    pub async fn reconcile(&self, parsed: Parsed, identities: Identities) {
        reconcile::reconcile(&self.0.servers, parsed, identities).await;
    }

    /// Until the result is dropped, removing that saved server deletes neither its lists, its accepted tools nor its
    /// stop.
    pub fn keep_state_of(&self, name: &str) -> Option<Arc<Identity>> {
        self.0.servers.keep_state_of(name)
    }

    /// Which server is which, as last given to [`Self::reconcile`].
    pub fn identities(&self) -> Arc<Identities> {
        self.0.servers.identities.load_full()
    }

    /// The saved servers in their file's order, then the temporary ones.
    pub fn servers(&self) -> Vec<Arc<Server>> {
        self.0.servers.all()
    }

    pub fn server(&self, name: &str) -> Result<Arc<Server>, Diagnosis> {
        self.0.servers.get(name)
    }

    /// The server of that name, or else the one that had the name before a rename, of which a client may not know yet.
    pub fn server_last_called(&self, name: &str) -> Option<Arc<Server>> {
        if let Ok(server) = self.server(name) {
            return Some(server);
        }
        let identities = self.identities();
        let identity = identities.last_called(name)?;
        self.server(&identity.name).ok().filter(|server| server.id == identity.id)
    }

    /// Ends every server and waits for that. The manager starts none afterwards.
    pub async fn shutdown(&self) {
        let services = self.services();
        services.shutdown.cancel();
        services.tasks.close();
        services.tasks.wait().await;
        self.0.calls.paused.abandon_all();
    }
}

// Starting, stopping and listing.
impl MCPServerManager {
    /// Starts a temporary server from a legacy entry. See [`MCPServerManager::start_server_v2`].
    #[expect(deprecated, reason = "the legacy entry keeps working")]
    pub async fn start_server(&self, config: MCPServerConfig) -> Result<(), Diagnosis> {
        self.start_server_v2(config.into()).await
    }

    /// Starts a temporary server, and returns once it runs or has failed.
    ///
    /// A server with the same name and definition is reused. A temporary one that differs is replaced; a saved one
    /// that differs is left alone, and this fails with [`Code::NameTaken`].
    pub async fn start_server_v2(&self, config: MCPServerConfigV2) -> Result<(), Diagnosis> {
        // A value that was built in code has been through none of the checks on an entry.
        MCPServerConfigV2::from_entry(&config.name, &config.to_entry()).map_err(|rejected| {
            Diagnosis::new(Code::InvalidEntry, format!("`{}`: {}", rejected.name, rejected.reason))
        })?;
        let name = config.name.clone();
        self.start_temporary(&name, Definition::new(&name, Ok(config), Vec::new(), &self.identities())).await
    }

    /// Starts all the servers of a config at once, as [`MCPServerManager::start_server_v2`] does, and gives their tools.
    ///
    /// A server that fails or is rejected has an empty list, and its diagnosis goes out as an event.
    pub async fn list_tools_from_config(&self, config: Value) -> Result<HashMap<String, Vec<MCPTool>>, String> {
        let parsed = parse_value(&config).map_err(|cause| cause.to_string())?;
        let listing = definitions_in(parsed, &self.identities()).into_iter().map(|(name, definition)| async move {
            let started = self.start_temporary(&name, definition).await;
            let catalog = started.and_then(|()| self.server(&name)).ok().and_then(|server| server.catalog());
            (name, catalog.map(|catalog| catalog.tools.clone()).unwrap_or_default())
        });
        Ok(join_all(listing).await.into_iter().collect())
    }

    async fn start_temporary(&self, name: &str, definition: Definition) -> Result<(), Diagnosis> {
        if let Some(replaced) = temporary::add(&self.0.servers, name, definition).await? {
            // The replaced server may hold a port or a lock that its successor needs.
            replaced.copies.stop().await;
        }
        self.start(name).await
    }

    /// Starts a server by hand, so that it stays up. Returns once it runs or has failed.
    pub async fn start(&self, name: &str) -> Result<(), Diagnosis> {
        self.start_for(name, &Client::user(Origin::Window)).await
    }

    /// [`Self::start`], for a user whose folder and variables may decide which copy starts.
    pub async fn start_for(&self, name: &str, user: &Client) -> Result<(), Diagnosis> {
        let server = self.server(name)?;
        server.set_stopped(false).await?;
        outdate_login_variables();
        let lease = lease_for_user(&server, user)?;
        lease.copy.usage.lock().started_by_hand = true;
        server.connect(&lease, true).await?;
        Ok(())
    }

    /// Starts, in the background, the servers whose entries say `start: "always"`.
    pub fn start_always_on_servers(&self) {
        for server in self.servers() {
            if server.definition.load().settings.start == Start::Always && server.may_run().is_ok() {
                let (reply, _nobody_waits) = oneshot::channel();
                lease_common_copy(&server).copy.tell(Command::Connect { try_afresh: false, reply });
            }
        }
    }

    /// Stops a server until the user starts or calls it, and waits for its processes to end. A temporary one is removed.
    pub async fn stop_server(&self, name: &str) -> Result<(), Diagnosis> {
        let server = self.server(name)?;
        let remembered = server.set_stopped(true).await;
        server.copies.stop().await;
        if server.is_temporary {
            temporary::remove(&self.0.servers, &server).await;
        }
        remembered
    }

    /// Stops every copy of a server, then starts it by hand.
    pub async fn restart(&self, name: &str, user: &Client, when: Restart) -> Result<(), Diagnosis> {
        let server = self.server(name)?;
        server.set_stopped(false).await?;
        // A copy for which calls are waiting starts again by itself.
        outdate_login_variables();
        server.copies.stop_for_restart(when).await;
        // The user may have stopped the server while its calls were ending.
        server.may_run()?;
        self.start_for(name, user).await
    }

    /// Whether a server of that name runs now.
    pub fn is_server_alive(&self, name: &str) -> bool {
        self.server(name).is_ok_and(|server| server.copies.all().iter().any(|copy| copy.connection().is_some()))
    }

    /// A server's tools. The server is started if it is idle.
    pub async fn list_tools(&self, name: &str) -> Result<Vec<MCPTool>, Diagnosis> {
        Ok(self.current_catalog(name, &Client::user(Origin::Window)).await?.tools.clone())
    }

    /// A server's lists as they are now, for which it is started. A server that the user has stopped gives its last.
    pub async fn current_catalog(&self, name: &str, user: &Client) -> Result<Arc<Catalog>, Diagnosis> {
        let server = self.server(name)?;
        if server.is_stopped.load(Ordering::Acquire)
            && let Some(catalog) = server.catalog()
        {
            return Ok(catalog);
        }
        let lease = lease_for_user(&server, user)?;
        server.connect(&lease, true).await?;
        refresh_lists(&lease.copy, &ListKind::ALL).await;
        let catalog = server.catalog_for_copy(&lease.copy);
        catalog.ok_or_else(|| Diagnosis::new(Code::ChangedMeanwhile, format!("`{name}` was just edited")))
    }

    /// Starts a server that has no lists yet, to list it for the user. The start goes on if the future is dropped.
    pub async fn list_if_never_listed(&self, server: &Arc<Server>, user: &Client) -> Result<(), Diagnosis> {
        if server.catalog().is_none() {
            server.connect(&lease_for_user(server, user)?, false).await?;
        }
        Ok(())
    }

    /// Drops a server's lists and starts it again if it was wanted.
    pub async fn forget_lists_and_restart(&self, name: &str) -> Result<(), Diagnosis> {
        self.server(name)?.forget_lists_and_restart().await;
        Ok(())
    }
}

// Calls.
impl MCPServerManager {
    /// Sends a request to a server, which is started if need be. Dropping the future cancels the request.
    pub fn request<'a>(&'a self, call: Call<'a>) -> impl Future<Output = CallResult> + 'a {
        self.0.calls.run(&self.0.servers, call)
    }

    /// Calls a tool for the user, and gives its result.
    pub async fn call_tool(&self, server: &str, tool: &str, arguments: Raw) -> Result<Object, Diagnosis> {
        let params = Object::new().with("name", Raw::of(tool)).with("arguments", arguments);
        let client = &Client::user(Origin::CommandLine);
        let context = &CallContext::default();
        match self.request(Call { server, method: "tools/call", params, client, context, audience: &Nobody }).await {
            CallResult::Answered(result) => Ok(result),
            CallResult::Rejected(error) => {
                let message = format!("`{server}` refused the call of `{tool}`");
                Err(Diagnosis::new(Code::ServerError, message).evidence(error.read::<String>("message")))
            }
            CallResult::Failed(cause) => Err(cause),
        }
    }

    /// Passes a client's notification to the copy that serves that client, if the copy runs.
    pub async fn notify(&self, server: &str, notification: Notification, client: &Client) -> Result<(), Diagnosis> {
        let server = self.0.servers.get_for(server, client)?;
        let subject = Subject::of_notification(&notification.method);
        if let Verdict::Refused(refusal) = verdict_on_message(&server, client, false, &subject, None) {
            return Err(refusal.diagnosis(&server.name()));
        }
        let copies = server.copies.all();
        let mut copy = copies.iter().find(|copy| client.uses(copy.id));
        if copy.is_none() && server.definition.load().has_one_copy() {
            copy = copies.iter().find(|copy| !copy.is_private());
        }
        match copy.and_then(|copy| copy.connection()) {
            Some(connection) => connection.channel().notify(notification).await,
            None => Ok(()),
        }
    }

    /// Subscribes a client to a resource. `audience` is asked for the client's roots, if they are needed.
    pub async fn subscribe(
        &self,
        server: &str,
        uri: &str,
        client: &Arc<Client>,
        context: &CallContext,
        audience: &dyn Audience,
    ) -> CallResult<Subscription> {
        match self.0.servers.get_for(server, client) {
            Ok(server) => {
                Subscription::open(&server, uri, client, context, audience).await.unwrap_or_else(CallResult::Failed)
            }
            Err(cause) => CallResult::Failed(cause),
        }
    }

    pub async fn subscribe_for_user(&self, server: &str, uri: &str, user: &Arc<Client>) -> CallResult<Subscription> {
        self.subscribe(server, uri, user, &CallContext::default(), &Nobody).await
    }

    /// Has every tool call from now on told to `recorder`. A manager takes only one.
    pub fn record_with(&self, recorder: Arc<dyn Recorder>) {
        self.services().recording.start(recorder);
    }

    /// Records a call of a tool that Patchbay answers itself.
    pub fn record_built_in(&self, origin: &Origin, tool: &str, arguments: &Raw, result: &Object, began: Instant) {
        // Such a tool does not wait for the keychain, so a stored secret in its arguments may not be known yet.
        let can_be_masked = self.launcher().knows_secrets() || *arguments == Raw::EMPTY_OBJECT;
        let result = CallResult::Answered(result.clone());
        let call = EndedCall {
            origin,
            server: None,
            tool,
            arguments,
            outcome: CallOutcome::of(&result, true),
            result: Some(&result),
            duration: began.elapsed(),
            detail: if can_be_masked { Record::Full } else { Record::Metadata },
        };
        self.services().report_ended_call(None, call);
    }

    /// Records a client's call that was turned away before it came to [`Self::request`]. `params` has its arguments.
    pub async fn record_refusal(
        &self,
        server: Arc<Server>,
        client: &Client,
        is_merged: bool,
        tool: &str,
        params: &Object,
    ) {
        record_refusal(server, client, is_merged, tool, params).await;
    }
}

// Events, and what waits for the user.
impl MCPServerManager {
    /// What happens from now on, for a person.
    pub fn events(&self) -> broadcast::Receiver<Event> {
        self.services().events.for_user.subscribe()
    }

    /// What happens from now on, for AI clients.
    pub fn notices(&self) -> broadcast::Receiver<Notice> {
        self.services().events.for_clients.subscribe()
    }

    /// The tool calls that finish from now on.
    pub fn completions(&self) -> broadcast::Receiver<ToolCompleted> {
        self.services().events.completions.subscribe()
    }

    /// The tool calls that end from now on, including those that are refused or cancelled.
    pub fn ended_calls(&self) -> broadcast::Receiver<CallSummary> {
        self.services().events.ended_calls.subscribe()
    }

    /// Publishes that a call of one of Patchbay's own tools has finished.
    pub fn publish_completion(&self, event: impl FnOnce() -> ToolCompleted) {
        self.services().events.publish_completion(event);
    }

    /// A number that grows whenever any server's lists change as clients see them.
    pub fn lists_generation(&self) -> u64 {
        self.services().events.lists_generation()
    }

    /// Says that someone is watching [`MCPServerManager::events`], and will answer questions and approvals.
    pub fn attend(&self) -> Attendance {
        self.services().questions.attend()
    }

    pub fn is_attended(&self) -> bool {
        self.services().questions.is_attended()
    }

    /// The questions that wait for the user, oldest first.
    pub fn questions(&self) -> Vec<Question> {
        self.services().questions.waiting()
    }

    /// Answers a question with the result of `elicitation/create`.
    pub fn answer(&self, id: u64, result: Object) -> Result<(), Diagnosis> {
        self.services().questions.answer(id, result)
    }

    /// The calls that wait for the user, oldest first.
    pub fn approvals(&self) -> Vec<Approval> {
        self.0.calls.approvals.waiting()
    }

    /// Lets a waiting call go on, or denies it.
    pub fn decide(&self, id: u64, allow: bool) -> Result<(), Diagnosis> {
        self.0.calls.approvals.decide(id, allow)
    }
}

// Locked installs.
impl MCPServerManager {
    /// Takes the right to change a server's installs. Also gives the server's launch as its entry is written.
    pub async fn begin_install_job(
        &self,
        server: &Server,
        user: &Client,
        progress: Progress,
    ) -> Result<(Job, Launch), Diagnosis> {
        let (locks, tools, launch) = jobs::tools_of(server, user).await?;
        Ok((Job::begin(locks, &server.id, tools.with_progress(progress)).await?, launch))
    }

    /// Moves a server to another install. Its clients stay connected, and no call is lost.
    pub async fn switch_install(
        &self,
        server: &Arc<Server>,
        job: &Job,
        to: Switch<'_>,
        cancel: &CancellationToken,
    ) -> Result<MovedData, Diagnosis> {
        let is_unlocking = matches!(to, Switch::Unlock);
        let moved = switch(server, job, to, cancel).await.map_err(|cause| server.mask_diagnosis(cause))?;
        job.clear_old_installs().await;
        // A server that does not start again by itself would show no tools. A runner is not started unasked, since it
        // may wait for the network.
        if !is_unlocking && matches!(server.status().state, State::Idle | State::Stopped) {
            doctor::examine(server.clone(), &Client::user(Origin::Window), self.options()).await;
        }
        Ok(moved)
    }

    /// Asks the registry for newer releases of a locked server's package.
    pub async fn check_for_update(
        &self,
        server: &Server,
        user: &Client,
        min_release_age_days: u32,
    ) -> Result<NewerReleases, Diagnosis> {
        let (locks, tools, _) = jobs::tools_of(server, user).await?;
        let newer = check_for_newer(locks, &server.id, &tools, min_release_age_days).await;
        server.announce_status();
        newer.map_err(|cause| server.mask_diagnosis(cause))
    }

    /// Deletes the code that was installed for servers which are gone for good. Their data stays.
    pub async fn clear_installs_of_removed_servers(&self) {
        if let Some(home) = &self.options().home {
            jobs::clear_installs_of_removed_servers(&self.0.servers, home).await;
        }
    }
}

// Launching, secrets and sign-ins.
impl MCPServerManager {
    pub fn launcher(&self) -> &Launcher {
        &self.services().launcher
    }

    /// See [`Launcher::masker`].
    pub fn masker(&self) -> &Masker {
        self.launcher().masker()
    }

    /// See [`Launcher::accounts`].
    pub fn accounts(&self) -> Option<&Accounts> {
        self.launcher().accounts()
    }

    /// How an entry, saved or not, would be launched for the window.
    pub async fn resolve(&self, config: MCPServerConfigV2) -> Result<Launch, Diagnosis> {
        let name = config.name.clone();
        let definition = Definition::new(&name, Ok(config), Vec::new(), &self.identities());
        self.launcher().resolve(&definition, &CopyContext::default()).await
    }

    /// The client capabilities that a server is told when it runs for the window. Its list of tools may depend on them.
    pub fn default_capabilities(&self) -> patchbay_wire::Raw {
        CopyContext::default().capabilities()
    }

    /// How a server would be launched for a user, with that user's folder and variables.
    pub async fn launch_for(&self, name: &str, user: &Client) -> Result<Launch, Diagnosis> {
        let server = self.server(name)?;
        self.launcher().resolve(&server.definition.load_full(), &context_for_user(&server, user)?).await
    }

    /// Examines a server. A server that runs is not started a second time, and any other is left as it was.
    pub async fn examine(&self, name: &str, user: &Client) -> Result<Checkup, Diagnosis> {
        Ok(doctor::examine(self.server(name)?, user, self.options()).await)
    }

    /// The bug report on these checkups, as indented JSON.
    pub async fn report(&self, checkups: &[Checkup]) -> String {
        doctor::report::report(&self.0.servers, self.options(), checkups).await
    }

    /// The values that a server is waiting for, optional ones included.
    pub async fn missing_inputs(&self, name: &str) -> Result<Vec<Input>, Diagnosis> {
        let definition = self.server(name)?.definition.load_full();
        self.launcher().missing_inputs(&definition, &CopyContext::default()).await
    }

    /// Every value that a server takes from the secret store, be it stored or not.
    pub async fn all_inputs(&self, name: &str) -> Result<Vec<Input>, Diagnosis> {
        secrets::all_inputs(&*self.server(name)?).await
    }

    /// Stores secrets by name. Each server that uses one of them starts again, once, if it was wanted.
    pub async fn set_secrets(&self, values: BTreeMap<String, String>) -> Result<(), Diagnosis> {
        secrets::set(&self.0.servers, values).await
    }

    /// [`Self::set_secrets`], for as long as this manager lives. Nothing is stored.
    pub async fn lend_secrets(&self, values: BTreeMap<String, String>) {
        secrets::lend(&self.0.servers, values).await;
    }

    /// Deletes a secret, and takes it from the servers that use it. Returns those servers.
    pub async fn remove_secret(&self, name: &str) -> Result<Vec<Arc<Server>>, Diagnosis> {
        secrets::remove(&self.0.servers, name).await
    }

    /// Each secret that a server looks up, be it stored or not: by its name in the store, with those servers.
    pub async fn secrets_in_use(&self) -> BTreeMap<String, Vec<Arc<Server>>> {
        secrets::users_by_stored_name(&self.0.servers).await
    }

    /// Begins to sign a server in, and gives the http(s) address that the caller is to open in the user's browser.
    /// With `None`, no browser was needed and the server is signed in. An earlier attempt is given up.
    pub async fn begin_sign_in(&self, name: &str) -> Result<Option<String>, Diagnosis> {
        self.0.sign_ins.begin(self.server(name)?).await
    }

    /// Waits for the sign-in that was begun last. `pasted` is where a browser ended that could not come back here.
    pub async fn finish_sign_in(&self, name: &str, pasted: Option<String>) -> Result<(), Diagnosis> {
        self.0.sign_ins.finish(&*self.server(name)?, pasted).await
    }

    /// Revokes and forgets a server's tokens, and the lists that it gave for them. Returns whether it was signed in.
    ///
    /// That includes earlier servers of that name, whose sign-ins are kept in case their entries are put back.
    pub async fn sign_out(&self, name: &str) -> Result<bool, Diagnosis> {
        let mut was_signed_in = false;
        if let Some(accounts) = self.accounts() {
            let identities = self.identities();
            let earlier: Vec<ServerId> = identities.removed_called(name).map(|removed| removed.id.clone()).collect();
            for id in &earlier {
                was_signed_in |= accounts.revoke(id, None).await?;
            }
        }
        match self.server(name) {
            Ok(server) => Ok(self.0.sign_ins.sign_out(&server).await? || was_signed_in),
            Err(_) if was_signed_in => Ok(true),
            Err(cause) => Err(cause),
        }
    }

    /// Revokes and deletes the sign-in of a server that has been removed. `server` is that server as it last was.
    pub async fn forget_sign_in(&self, id: &ServerId, server: Option<&Server>) -> Result<(), Diagnosis> {
        let Some(accounts) = self.accounts() else { return Ok(()) };
        let remote = match server {
            Some(server) if server.id == *id => sign_in::remote_of(server).await,
            _ => None,
        };
        accounts.revoke(id, remote.as_ref()).await?;
        Ok(())
    }

    /// A server's sign-in, if it has one.
    pub async fn sign_in_of(&self, name: &str) -> Result<Option<SignInStatus>, Diagnosis> {
        sign_in::status(&*self.server(name)?).await
    }
}
