//! Finds the copy of a server that serves a client, and makes one if there is none.

use std::sync::Arc;

use patchbay_config::Scope;
use patchbay_connection::Audience;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::Raw;

use super::context::CopyContext;
use super::copy::{Claim, Lease, ServerCopy};
use super::separation::may_keep_using;
use super::variables::digest_of_variables;
use crate::canonical::canonical;
use crate::client::{Attachment, Client};
use crate::definition::Definition;
use crate::roots::Roots;
use crate::server::Server;
use crate::supervisor::Supervisor;

/// Modern requests each state their capabilities, so one client can use several copies of a server.
const MAX_COPIES_PER_CLIENT: usize = 8;

/// Chooses the copy of `server` that serves the requests which `client` makes with these capabilities.
#[derive(Clone, Copy)]
pub(crate) struct CopyChoice<'a> {
    server: &'a Arc<Server>,
    client: &'a Arc<Client>,
    capabilities: &'a Raw,
}

impl<'a> CopyChoice<'a> {
    pub(crate) fn new(server: &'a Arc<Server>, client: &'a Arc<Client>, capabilities: &'a Raw) -> Self {
        Self { server, client, capabilities }
    }

    /// Leases the copy that serves a request, for as long as that request runs. If the user has stopped the server, a
    /// call by the user lifts that stop.
    pub(crate) async fn claim_for_call(self, audience: &dyn Audience) -> Result<Lease, Diagnosis> {
        if self.client.origin.is_user() {
            Box::pin(self.server.set_stopped(false)).await?;
        }
        let copy = self.choose(audience).await?;
        // A starting server asks for roots outside any request, and some clients can be asked only during one. So the
        // client is asked now.
        if copy.context.offers_roots && copy.connection().is_none() && self.may_ask_for_roots_at_start(&copy) {
            Box::pin(self.client.learn_roots(audience, self.capabilities)).await;
        }
        self.client.become_caller_of(&copy);
        Ok(copy.lease(Claim::Call))
    }

    /// The copy that serves the client. The client is asked for its roots if the choice depends on them.
    pub(crate) async fn choose(self, audience: &dyn Audience) -> Result<Arc<ServerCopy>, Diagnosis> {
        if self.depends_on_roots() {
            Box::pin(self.client.learn_roots(audience, self.capabilities)).await;
        }
        let copy = self.attach(None)?;
        if !copy.context.offers_roots || copy.has_roots_for(self.client) {
            return Ok(copy);
        }
        Box::pin(self.client.learn_roots(audience, self.capabilities)).await;
        self.attach(Some(&self.client.roots_or_folder()))
    }

    /// Whether the client's roots say where its copy runs, or what `${workspaceFolder}` is.
    pub(crate) fn depends_on_roots(self) -> bool {
        let definition = self.server.definition.load();
        match definition.settings.scope {
            Scope::Shared => false,
            Scope::Project => definition.names_the_project || !self.client.has_own_folder(),
            Scope::Session => definition.names_the_project,
        }
    }

    fn may_ask_for_roots_at_start(self, copy: &ServerCopy) -> bool {
        let is_modern =
            self.server.catalog_for_copy(copy).is_some_and(|catalog| catalog.handshake.revision.is_modern());
        !is_modern && self.server.asks_for_roots() != Some(false)
    }

    /// Ties the client to the copy for its context. If `roots` are given, the copy must have those roots. Nothing is
    /// started.
    pub(crate) fn attach(self, roots: Option<&Arc<Roots>>) -> Result<Arc<ServerCopy>, Diagnosis> {
        let Self { server, client, capabilities } = self;
        let definition = server.definition.load();
        let known_roots = client.known_roots();
        let mut attachments = client.attachments.lock();
        let current = attachments.iter_mut().find(|attachment| self.can_use(attachment, roots));

        // As a rule, nothing has changed since the client's last request.
        if let Some(current) = &current
            && current.was_chosen_by(&definition, known_roots.as_ref())
        {
            return Ok(current.copy().clone());
        }

        let context = context_for(&server.name(), &definition, client, capabilities)?;
        if let Some(current) = current
            && self.would_choose_again(current.copy(), &context, &definition)
        {
            current.definition = definition.clone();
            current.roots = known_roots;
            return Ok(current.copy().clone());
        }

        let attached = self.lease_other_copy(context, roots, &definition);
        let copy = attached.copy.clone();
        self.make_room(&mut attachments);
        attachments.push(Attachment {
            server: server.id.clone(),
            capabilities: capabilities.clone(),
            definition: definition.clone(),
            roots: known_roots,
            attached,
            calling: None,
        });
        Ok(copy)
    }

    fn is_for_same_requests(self, attachment: &Attachment) -> bool {
        attachment.server == self.server.id && attachment.capabilities == *self.capabilities
    }

    fn can_use(self, attachment: &Attachment, roots: Option<&Arc<Roots>>) -> bool {
        let copy = attachment.copy();
        self.is_for_same_requests(attachment)
            && !copy.is_retired()
            && may_keep_using(self.server, copy, self.client)
            && roots.is_none_or(|roots| copy.roots.are(roots))
    }

    fn would_choose_again(self, copy: &ServerCopy, wanted: &CopyContext, definition: &Definition) -> bool {
        copy.context.key.serves(&wanted.key) && copy.context.suits(definition) && self.server.copies.contains(copy)
    }

    fn lease_other_copy(self, mut context: CopyContext, roots: Option<&Arc<Roots>>, definition: &Definition) -> Lease {
        let Self { server, client, .. } = self;
        if server.needs_copy_per_client() && !client.origin.is_user() {
            context.key.session = Some(client.id);
        }
        let lease = lease_copy(server, context, roots, Claim::Attached(Arc::downgrade(client)));
        if definition.has_one_copy() && lease.copy.is_private() && lease.copy.own_catalog().is_none() {
            // This server would have one copy, but it asks questions and so gets one for each client. All are started
            // alike, so the new copy begins with the common lists.
            lease.copy.set_own_catalog(server.catalog());
        }
        lease
    }

    /// Drops the attachments that a new one replaces, and the oldest if the client has too many to this server.
    fn make_room(self, attachments: &mut Vec<Attachment>) {
        attachments.retain(|attachment| !self.is_for_same_requests(attachment) && !attachment.copy().is_retired());
        let is_of_server = |attachment: &Attachment| attachment.server == self.server.id;
        if attachments.iter().filter(|attachment| is_of_server(attachment)).count() >= MAX_COPIES_PER_CLIENT
            && let Some(oldest) = attachments.iter().position(is_of_server)
        {
            attachments.remove(oldest);
        }
    }
}

/// Leases the copy that the user gets from a terminal or the window, without counting the user as a caller.
pub(crate) fn lease_for_user(server: &Arc<Server>, user: &Client) -> Result<Lease, Diagnosis> {
    Ok(lease_copy(server, context_for_user(server, user)?, None, Claim::Call))
}

pub(crate) fn lease_common_copy(server: &Arc<Server>) -> Lease {
    lease_copy(server, CopyContext::default(), None, Claim::Call)
}

/// Leases a copy for `context`, and sets up a new copy with its supervisor if none will do.
fn lease_copy(server: &Arc<Server>, context: CopyContext, roots: Option<&Arc<Roots>>, claim: Claim) -> Lease {
    let mut copies = server.copies.list.lock();
    for copy in copies.iter() {
        let has_the_roots = roots.is_none_or(|roots| copy.roots.are(roots));
        if copy.context.key == context.key && has_the_roots && !copy.runs_old_code() {
            return copy.lease(claim);
        }
    }
    let (copy, commands) = ServerCopy::new(server.id.clone(), context);
    if let Some(roots) = roots {
        copy.roots.set(roots.clone(), None);
    }
    copies.push(copy.clone());
    let lease = copy.lease(claim);
    server.services.tasks.spawn(Supervisor::new(server.clone(), copy, commands).run());
    lease
}

pub(crate) fn context_for_user(server: &Server, user: &Client) -> Result<CopyContext, Diagnosis> {
    context_for(&server.name(), &server.definition.load(), user, &Raw::EMPTY_OBJECT)
}

/// Works out what the client's copy is started with, and so which other clients may share that copy.
fn context_for(
    server: &str,
    definition: &Definition,
    client: &Client,
    capabilities: &Raw,
) -> Result<CopyContext, Diagnosis> {
    let scope = definition.settings.scope;
    let is_user = client.origin.is_user();
    let runs_as_if_by_client = definition.runs_as_if_by_client();
    if definition.has_one_copy() || (is_user && scope == Scope::Session && !runs_as_if_by_client) {
        return Ok(CopyContext::default());
    }

    let mut context = folder_and_variables(definition, client);
    if is_user {
        context.offers_roots = context.key.folder.is_some();
        return Ok(context);
    }
    // `link` gives every local server the scope `project`, so a linked server may not need a folder at all.
    let needs_folder =
        !runs_as_if_by_client || definition.config.as_ref().is_ok_and(|config| config.depends_on_project());
    if scope == Scope::Project && context.key.folder.is_none() && needs_folder {
        let message = format!("`{server}` runs once for each project, and this client has named no folder");
        let hint = "link the client, so that Patchbay learns its folder, or change the server's scope (`scope`)";
        return Err(Diagnosis::new(Code::NoProjectFolder, message).hint(hint));
    }

    let mut declared = capabilities.object().unwrap_or_default();
    // Some servers replace their allowed folders with the roots, which must not happen to a shared process. A
    // remote server can have a session for each set of roots, if its client stays in one place.
    let is_remote_for_one_place = definition.is_remote() && client.has_own_folder();
    if scope == Scope::Shared && !is_remote_for_one_place {
        declared.remove("roots");
    }
    context.offers_roots = declared.object("roots").is_some();
    let declared = declared.to_raw();
    if scope == Scope::Session {
        context.key.session = Some(client.id);
    } else {
        context.key.capabilities = Some(canonical(&declared));
    }
    context.client_capabilities = Some(declared);
    if runs_as_if_by_client {
        context.key.revision = client.legacy_revision.get().copied();
    }
    Ok(context)
}

/// The part of a context that is the same for the user and for an AI client.
fn folder_and_variables(definition: &Definition, client: &Client) -> CopyContext {
    let settings = &definition.settings;
    let mut context =
        CopyContext { scope: settings.scope, environment: settings.environment, ..CopyContext::default() };
    if settings.scope != Scope::Shared {
        context.key.folder = client.folder();
        if definition.names_the_project {
            context.key.workspace = client.workspace();
        }
    }
    if definition.runs_as_if_by_client()
        && let Some(variables) = client.variables()
    {
        context.key.variables = Some(digest_of_variables(&variables, definition));
        context.variables = Some(variables);
        context.has_pooled_variables = client.has_pooled_variables();
    }
    context
}
