//! Walks a server through the stages of starting, and says at which one it fails and why.

pub(crate) mod checkup;
pub(crate) mod report;

use std::sync::Arc;
use std::time::Duration;

use patchbay_config::{Endpoint, Launch, quote};
use patchbay_connection::{Audience, Connection, ListKind, MCPTool, Observer, Options, SignInOffer};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::{Environment, Output, find_program, outdate_login_variables, program_outside_login_path};

use self::checkup::{Checkup, Stage, StageOutcome, Step};
use crate::client::Client;
use crate::copies::choice::context_for_user;
use crate::copies::context::CopyContext;
use crate::copies::copy::{Claim, ServerCopy};
use crate::lists::refresh::list_if_unknown;
use crate::lists::sources::source_files;
use crate::options::ManagerOptions;
use crate::packages::revival::{empty_schemas, has_empty_schemas};
use crate::server::Server;
use crate::server::for_user::explain_failure;
use crate::server::log::LogSource;
use crate::status::State;

/// Someone is waiting for the answer, so a process that plainly does something else does not get its whole timeout.
const STUCK_TIMEOUT: Duration = Duration::from_secs(12);
const MAX_STDOUT_LINES: usize = 3;

const LOCAL_STAGES: &[Stage] = &[Stage::Resolve, Stage::Launch, Stage::Handshake, Stage::List];
const REMOTE_STAGES: &[Stage] = &[Stage::Resolve, Stage::Connect, Stage::Handshake, Stage::SignIn, Stage::List];

/// The stage that failed, and why.
type Failure = (Stage, Diagnosis);

struct Examination {
    server: Arc<Server>,
    checkup: Checkup,
    is_remote: bool,
}

pub(crate) async fn examine(server: Arc<Server>, user: &Client, options: &ManagerOptions) -> Checkup {
    outdate_login_variables();
    let name = server.name();
    let is_remote = server.is_remote();
    let stages = if is_remote { REMOTE_STAGES } else { LOCAL_STAGES };
    let steps = stages.iter().map(|&stage| Step { stage, outcome: StageOutcome::NotReached, detail: None }).collect();
    let checkup =
        Checkup { server: name.to_string(), steps, problem: None, revivals: Vec::new(), warnings: Vec::new() };
    let mut examination = Examination { server: server.clone(), checkup, is_remote };
    for warning in &server.definition.load_full().warnings {
        examination.warn(Diagnosis::new(Code::InvalidEntry, format!("`{name}`: {warning}")));
    }
    if let Err((stage, cause)) = examination.run(user, options).await {
        examination.set_outcome(stage, StageOutcome::Failed, "");
        examination.checkup.revivals = server.revivals_after(&cause);
        examination.checkup.problem = Some(explain_failure(&server, server.advise_revival(cause)));
    }
    examination.checkup
}

impl Examination {
    async fn run(&mut self, user: &Client, options: &ManagerOptions) -> Result<(), Failure> {
        let server = self.server.clone();
        let (context, launch) = resolve(&server, user).await.map_err(|cause| (Stage::Resolve, cause))?;
        self.pass(Stage::Resolve, &server.status().target);
        // With no hub running, a command launches a saved server by the terminal's PATH.
        if context.variables.is_none() && options.home.is_some() && options.environment == Environment::Inherited {
            self.warn_if_login_shell_lacks_program(&launch).await;
        }

        // A second copy could fail on a port or a lock that the first one holds.
        if let Some(copy) = running_copy(&server, &context) {
            let opened = server.connect(&copy.lease(Claim::Call), true).await;
            let connection = self.check_opened(&launch, opened).await?;
            return self.check_connection(&launch, &connection, 0).await;
        }

        let first_log_line = server.log().last().map_or(0, |line| line.seq + 1);
        let options = Options {
            capabilities: CopyContext::default().capabilities(),
            observer: Arc::new(LogWriter(server.clone())),
            give_up: server.removed.child_token(),
            stuck_timeout: Some(STUCK_TIMEOUT),
            ..Options::default()
        };
        let sources = source_files(&launch).await;
        let opened = server.services.launcher.open(&launch, options).await;
        let connection = self.check_opened(&launch, opened).await?;
        let checked = self.check_connection(&launch, &connection, first_log_line).await;
        if checked.is_ok() && context.is_common() {
            list_if_unknown(&server, &connection, sources).await;
        }
        connection.close().await;
        checked
    }

    /// A hub goes by the login shell's PATH.
    async fn warn_if_login_shell_lacks_program(&mut self, launch: &Launch) {
        if let Endpoint::Process(process) = &launch.endpoint
            && process.env.iter().all(|(name, _)| name != "PATH")
            && let Some(program) = program_outside_login_path(&process.command).await
        {
            let program = program.display();
            let message =
                format!("`{}`: `{}` is {program} here, but not in your login shell", launch.name, process.command);
            let hint =
                format!("the app and linked clients go by that shell, so set the command (`command`) to {program}");
            self.warn(Diagnosis::new(Code::CommandNotFound, message).hint(hint));
        }
    }

    /// Notes whether the server was launched or reached. A failure may still belong to a later stage.
    async fn check_opened<T>(&mut self, launch: &Launch, opened: Result<T, Diagnosis>) -> Result<T, Failure> {
        let opening = if self.is_remote { Stage::Connect } else { Stage::Launch };
        let cause = match opened {
            Ok(connection) => {
                self.pass(opening, &program_path(launch).await);
                return Ok(connection);
            }
            Err(cause) => cause,
        };
        let failed_stage = stage_of(cause.code).unwrap_or(opening);
        if failed_stage > opening {
            self.pass(opening, &program_path(launch).await);
        }
        if cause.code == Code::Unauthorized {
            return Err((Stage::SignIn, with_sign_in_advice(launch, cause).await));
        }
        Err((failed_stage, cause))
    }

    /// `first_log_line` is where this run begins in the server's log.
    async fn check_connection(
        &mut self,
        launch: &Launch,
        connection: &Connection,
        first_log_line: u64,
    ) -> Result<(), Failure> {
        let revision = connection.handshake().revision;
        let transport = connection.channel().transport();
        self.pass(Stage::Handshake, &format!("revision {revision} over {transport}"));

        // Some servers ask for a sign-in only when they are listed.
        let listed = match connection.list_tools(launch.start_timeout.min(launch.call_timeout)).await {
            Err(cause) if stage_of(cause.code) == Some(Stage::SignIn) => return Err((Stage::SignIn, cause)),
            listed => listed,
        };
        let sign_in = match self.server.services.launcher.accounts() {
            Some(accounts) => accounts.status(launch).await.map_err(|cause| (Stage::SignIn, cause))?,
            None => None,
        };
        match sign_in {
            Some(sign_in) => self.pass(Stage::SignIn, &format!("signed in at {}", sign_in.issuer)),
            None => self.pass(Stage::SignIn, "not asked for"),
        }

        let listed = listed.map_err(|cause| (Stage::List, cause))?;
        let count = listed.items.len();
        self.pass(Stage::List, &format!("{count} tool{}", if count == 1 { "" } else { "s" }));
        if self.server.definition.load().recipe.is_some() && has_empty_schemas(&listed.items) {
            return Err((Stage::List, empty_schemas(&self.checkup.server)));
        }
        self.warn_of_unmatched_rules(&listed.items);
        for flaw in listed.warnings.into_iter().chain(flaws_of_other_lists(connection).await) {
            let message = format!("`{}`: {flaw}", self.checkup.server);
            self.warn(Diagnosis::new(Code::BadReply, message).hint("tell whoever makes the server"));
        }
        self.warn_of_logs_on_stdout(first_log_line);
        Ok(())
    }

    fn warn_of_unmatched_rules(&mut self, tools: &[MCPTool]) {
        let name = &self.checkup.server;
        for sentence in self.server.definition.load().unmatched_rules(tools) {
            let warning = Diagnosis::new(Code::InvalidEntry, format!("`{name}`: {sentence}"));
            self.checkup
                .warnings
                .push(warning.terminal_hint(format!("`patchbay tools {}` lists their names", quote(name))));
        }
    }

    fn warn_of_logs_on_stdout(&mut self, first_log_line: u64) {
        let mut lines = self.server.log();
        lines.retain(|line| line.seq >= first_log_line && line.source == LogSource::Stdout);
        if self.is_remote || lines.is_empty() {
            return;
        }
        let message = format!("`{}` logs on stdout, where only MCP messages belong", self.checkup.server);
        let evidence = lines.into_iter().map(|line| line.text).take(MAX_STDOUT_LINES);
        let hint = "Patchbay skips those lines, but other clients may fail on them: have it log to stderr";
        self.warn(Diagnosis::new(Code::LogsOnStdout, message).evidence(evidence).hint(hint));
    }

    fn warn(&mut self, warning: Diagnosis) {
        self.checkup.warnings.push(self.server.mask_diagnosis(warning));
    }

    fn pass(&mut self, stage: Stage, detail: &str) {
        self.set_outcome(stage, StageOutcome::Passed, detail);
    }

    /// Does nothing for a stage that the server does not have.
    fn set_outcome(&mut self, stage: Stage, outcome: StageOutcome, detail: &str) {
        let Some(step) = self.checkup.steps.iter_mut().find(|step| step.stage == stage) else { return };
        step.outcome = outcome;
        step.detail =
            if detail.is_empty() { None } else { Some(self.server.services.masker().mask(detail).into_owned()) };
    }
}

/// A server that the user has stopped is examined all the same.
async fn resolve(server: &Server, user: &Client) -> Result<(CopyContext, Launch), Diagnosis> {
    if let Err(cause) = server.may_run()
        && cause.code != Code::Stopped
    {
        return Err(cause);
    }
    let context = context_for_user(server, user)?;
    let launch = server.services.launcher.resolve(&server.definition.load_full(), &context).await?;
    Ok((context, launch))
}

fn running_copy(server: &Server, context: &CopyContext) -> Option<Arc<ServerCopy>> {
    server.copies.all().into_iter().find(|copy| {
        let is_running = matches!(copy.state.lock().state, State::FinishingCalls | State::Running | State::Starting);
        is_running && copy.context.key.folder == context.key.folder
    })
}

/// Empty for a remote server.
async fn program_path(launch: &Launch) -> String {
    let Endpoint::Process(process) = &launch.endpoint else { return String::new() };
    find_program(&launch.name, process).await.unwrap_or_default().to_string_lossy().into_owned()
}

/// Finds out whether signing in would get anywhere.
async fn with_sign_in_advice(launch: &Launch, cause: Diagnosis) -> Diagnosis {
    let Endpoint::Remote(remote) = &launch.endpoint else { return cause };
    let has_own_token = patchbay_config::has_authorization_header(remote.headers.iter().map(|(name, _)| name));
    match SignInOffer::of(launch).await {
        Ok(Some(offer)) => cause.evidence([format!("it signs in through {}", offer.issuer)]),
        Ok(None) if has_own_token => {
            cause.hint("it does not accept the key (`auth_token`) that it was given: enter a new one")
        }
        Ok(None) => cause.hint("it offers no sign-in, so it needs a key (`auth_token`): enter one"),
        Err(obstacle) => cause.evidence([obstacle.message]).evidence(obstacle.evidence),
    }
}

/// What is wrong with the resources, templates and prompts. A server works without these, so none fails the checkup.
async fn flaws_of_other_lists(connection: &Connection) -> Vec<String> {
    const TIMEOUT: Duration = Duration::from_secs(3);
    let kinds = [ListKind::Resources, ListKind::Templates, ListKind::Prompts];
    let lists = futures_util::future::join_all(kinds.map(|kind| connection.list(kind, TIMEOUT)));
    lists.await.into_iter().flatten().flat_map(|listed| listed.warnings).collect()
}

/// The stage at which opening a connection failed, unless it is that of launching or connecting.
fn stage_of(code: Code) -> Option<Stage> {
    match code {
        Code::InvalidEntry | Code::SecretStoreUnavailable | Code::NewerFormat => Some(Stage::Resolve),
        Code::Unauthorized | Code::Forbidden | Code::SignInFailed | Code::TokenExpired => Some(Stage::SignIn),
        Code::NoHandshake | Code::WaitingOnPrompt | Code::ListensOnHttp | Code::LogsOnStdout => Some(Stage::Handshake),
        Code::NoSuchEndpoint | Code::RateLimited | Code::HttpStatus | Code::Redirected => Some(Stage::Handshake),
        Code::HtmlPage | Code::WrongTransport | Code::NoCommonRevision => Some(Stage::Handshake),
        Code::BadReply | Code::ServerError | Code::SessionExpired => Some(Stage::Handshake),
        _ => None,
    }
}

/// Puts what the doctor's own copy of a server writes into that server's log.
struct LogWriter(Arc<Server>);

impl Audience for LogWriter {}

impl Observer for LogWriter {
    fn output(&self, stream: Output, line: &str) {
        self.0.write_log(LogSource::of(stream), line);
    }
}
