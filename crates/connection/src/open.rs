//! Opening a connection: by each address of a remote server in turn, and in the other era if the server dies of the first.

use std::sync::Arc;
use std::time::Duration;

use patchbay_config::{Endpoint, Launch, Process, Remote, RemoteAddress};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_process::{explain_silence, find_program};
use patchbay_wire::Revision;
use tokio::time::{Instant, timeout_at};

use crate::address_guesses;
use crate::channel::Channel;
use crate::connection::{Connection, Dialled, deadline_in};
use crate::handshake::perform_handshake;
use crate::observer::Nobody;
use crate::options::Options;

impl Connection {
    /// Starts or reaches a server and makes the handshake, within the server's start timeout.
    pub async fn open(launch: &Launch, options: &Options) -> Result<Self, Diagnosis> {
        let deadline = deadline_in(launch.start_timeout);
        let first_offer = first_offer(launch, options)?;
        match &launch.endpoint {
            Endpoint::Process(process) => match open_in_either_era(launch, options, first_offer, deadline).await {
                Err(cause) if cause.code == Code::ImportError => Err(with_program_path(cause, launch, process).await),
                opened => opened,
            },
            Endpoint::Remote(remote) => open_by_any_address(launch, remote, options, first_offer, deadline).await,
        }
    }
}

/// A missing module often means that the wrong `python3` or `node` ran, so the diagnosis says which one did.
async fn with_program_path(cause: Diagnosis, launch: &Launch, process: &Process) -> Diagnosis {
    match find_program(&launch.name, process).await {
        Ok(program) if program.as_os_str() != process.command.as_str() => {
            cause.evidence([format!("`{}` is {}", process.command, program.display())])
        }
        _ => cause,
    }
}

/// Opens a second connection to a remote server, only to see whether that works.
pub(crate) async fn open_trial(dialled: &Dialled, revision: Revision, timeout: Duration) -> Option<Connection> {
    let unobserved = Options { observer: Arc::new(Nobody), ..dialled.options.clone() };
    open_once(&dialled.launch, &unobserved, Some(revision), deadline_in(timeout)).await.ok()
}

/// The revision to offer first, if the entry pins one or an earlier handshake found one.
fn first_offer(launch: &Launch, options: &Options) -> Result<Option<Revision>, Diagnosis> {
    let Some(date) = &launch.pinned_revision else {
        // Only the era is remembered. A legacy server is offered the newest legacy revision, and picks from there down.
        return Ok(options.remembered.map(|revision| revision.max(Revision::NEWEST_LEGACY)));
    };
    match date.parse() {
        Ok(revision) => Ok(Some(revision)),
        Err(reason) => {
            Err(Diagnosis::new(Code::InvalidEntry, format!("`{}`: `protocol_version`: {reason}", launch.name)))
        }
    }
}

async fn open_by_any_address(
    launch: &Launch,
    remote: &Remote,
    options: &Options,
    first_offer: Option<Revision>,
    deadline: Instant,
) -> Result<Connection, Diagnosis> {
    let mut first_failure = None;
    for address in &remote.addresses {
        let launch = with_address(launch, remote, address);
        let mut opened = open_in_either_era(&launch, options, first_offer, deadline).await;
        // One passing 502 must not be taken to mean that the server has another transport or era.
        if opened.as_ref().is_err_and(is_worth_second_try) {
            opened = open_in_either_era(&launch, options, first_offer, deadline).await;
        }
        match opened {
            Err(cause) if other_address_may_work(&cause) => {
                first_failure.get_or_insert((address, cause));
            }
            opened => return opened,
        }
    }
    let Some((tried, cause)) = first_failure else {
        return Err(Diagnosis::new(Code::InvalidEntry, format!("`{}` has no address (`url`)", launch.name)));
    };

    // An address that the entry does not name is never used, but the failure can say that it would work.
    let unobserved = Options { observer: Arc::new(Nobody), ..options.clone() };
    for guess in address_guesses::guesses(remote, &cause) {
        let deadline = deadline.min(deadline_in(address_guesses::TIMEOUT));
        if let Ok(connection) = open_once(&with_address(launch, remote, &guess), &unobserved, None, deadline).await {
            connection.close().await;
            return Err(address_guesses::explain(launch, tried, &guess, cause));
        }
    }
    Err(cause)
}

fn with_address(launch: &Launch, remote: &Remote, address: &RemoteAddress) -> Launch {
    Launch {
        endpoint: Endpoint::Remote(Remote { addresses: vec![address.clone()], ..remote.clone() }),
        ..launch.clone()
    }
}

fn is_worth_second_try(cause: &Diagnosis) -> bool {
    matches!(cause.code, Code::HttpStatus | Code::ServerError) && cause.retry_after.is_none()
}

fn other_address_may_work(cause: &Diagnosis) -> bool {
    use Code::{BadReply, Disconnected, HtmlPage, HttpStatus, NoSuchEndpoint, Refused, ServerError, WrongTransport};
    let codes = [BadReply, Disconnected, HtmlPage, HttpStatus, NoSuchEndpoint, Refused, ServerError, WrongTransport];
    // A redirect that a POST may not follow can lead a GET to the stream of HTTP+SSE.
    (codes.contains(&cause.code) || cause.code == Code::Redirected) && cause.retry_after.is_none()
}

/// A server may die of a handshake that it does not know. Unless its entry pins a revision, the other era is tried too.
async fn open_in_either_era(
    launch: &Launch,
    options: &Options,
    first_offer: Option<Revision>,
    deadline: Instant,
) -> Result<Connection, Diagnosis> {
    let first_failure = match open_once(launch, options, first_offer, deadline).await {
        Ok(connection) => return Ok(connection),
        Err(failure) => failure,
    };
    if !first_failure.died_in_handshake || launch.pinned_revision.is_some() {
        return Err(first_failure.cause);
    }
    let began_as_legacy = first_offer.is_some_and(|revision| !revision.is_modern());
    let second_offer = if began_as_legacy { Revision::NEWEST } else { Revision::NEWEST_LEGACY };
    // Of two failures, the one of the legacy handshake is reported.
    match open_once(launch, options, Some(second_offer), deadline).await {
        Ok(connection) => Ok(connection),
        Err(_) if began_as_legacy => Err(first_failure.cause),
        Err(second_failure) => Err(second_failure.cause),
    }
}

struct FailedAttempt {
    cause: Diagnosis,
    died_in_handshake: bool,
}

async fn open_once(
    launch: &Launch,
    options: &Options,
    first_offer: Option<Revision>,
    deadline: Instant,
) -> Result<Connection, FailedAttempt> {
    let channel = match within_start_timeout(launch, options, deadline, Channel::open(launch, options)).await {
        Ok(channel) => channel,
        Err(cause) => return Err(FailedAttempt { cause, died_in_handshake: false }),
    };
    let handshake = async {
        tokio::select! {
            handshake = perform_handshake(&channel, &options.capabilities, first_offer) => handshake,
            cause = wait_until_stuck(launch, &channel, options.stuck_timeout) => Err(cause),
        }
    };
    let cause = match within_start_timeout(launch, options, deadline, handshake).await {
        Ok(handshake) => {
            let mut connection = Connection::resume(channel, handshake);
            connection.capabilities = options.capabilities.clone();
            if matches!(launch.endpoint, Endpoint::Remote(_)) {
                connection.dialled = Some(Box::new(Dialled { launch: launch.clone(), options: options.clone() }));
            }
            return Ok(connection);
        }
        Err(cause) if cause.code == Code::NoHandshake => {
            cause_of_silence(launch, &channel).await.unwrap_or_else(|| cause.evidence(channel.last_output()))
        }
        Err(cause) => cause,
    };
    channel.close().await;
    // A server may warn about a key or an optional module, and then die of the handshake.
    let died_in_handshake =
        matches!(cause.code, Code::Exited | Code::Disconnected | Code::MissingKey | Code::ImportError);
    Err(FailedAttempt { cause, died_in_handshake })
}

async fn cause_of_silence(launch: &Launch, channel: &Channel) -> Option<Diagnosis> {
    let Endpoint::Process(process) = &launch.endpoint else { return None };
    explain_silence(&launch.name, process, channel.pid()?, &channel.task.last_output).await
}

/// See [`Options::stuck_timeout`]. Text on stdout is not enough: a server that is only slow may have written that.
async fn wait_until_stuck(launch: &Launch, channel: &Channel, stuck_timeout: Option<Duration>) -> Diagnosis {
    let Some(stuck_timeout) = stuck_timeout else { return std::future::pending().await };
    let mut previous_code = None;
    loop {
        tokio::time::sleep(stuck_timeout / 2).await;
        match cause_of_silence(launch, channel).await {
            Some(cause) if previous_code == Some(cause.code) => return cause,
            Some(cause) if matches!(cause.code, Code::WaitingOnPrompt | Code::ListensOnHttp) => {
                previous_code = Some(cause.code);
            }
            _ => previous_code = None,
        }
    }
}

async fn within_start_timeout<T>(
    launch: &Launch,
    options: &Options,
    deadline: Instant,
    work: impl Future<Output = Result<T, Diagnosis>>,
) -> Result<T, Diagnosis> {
    match options.give_up.run_until_cancelled(timeout_at(deadline, work)).await {
        Some(Ok(finished)) => finished,
        Some(Err(_elapsed)) => {
            let message = format!("`{}` did not finish starting in {:?}", launch.name, launch.start_timeout);
            Err(Diagnosis::new(Code::NoHandshake, message)
                .hint("if it is only slow to start, raise its start timeout (`start_timeout_s`)"))
        }
        None => Err(Diagnosis::new(Code::Stopped, format!("`{}` was stopped", launch.name))),
    }
}
