//! Signing a server in and out. The wait for the browser belongs to the manager, so it outlasts whoever began it.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use patchbay_config::{Endpoint, Launch, Remote, ServerId};
use patchbay_connection::{Accounts, SignIn, SignInStatus};
use patchbay_diagnosis::{Code, Diagnosis};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::copies::context::CopyContext;
use crate::server::Server;
use crate::server::log::LogSource;
use crate::status::State;

/// Each server's latest sign-in through a browser.
#[derive(Default)]
pub(crate) struct SignIns(Mutex<HashMap<ServerId, Attempt>>);

#[derive(Clone)]
struct Attempt {
    outcome: Shared<BoxFuture<'static, Result<(), Diagnosis>>>,
    /// Takes the address at which a browser ended that could not come back to Patchbay.
    paste: mpsc::Sender<String>,
    give_up: CancellationToken,
}

impl SignIns {
    /// Returns the address for the browser, unless no browser is needed.
    pub(crate) async fn begin(&self, server: Arc<Server>) -> Result<Option<String>, Diagnosis> {
        self.give_up(&server.id).await;
        let beginning = async { accounts_of(&server)?.sign_in(&launch_of(&server).await?).await };
        let Some(sign_in) = beginning.await.map_err(|cause| show_failure(&server, cause))? else {
            note_signed_in(&server).await;
            return Ok(None);
        };

        let url = sign_in.url().to_string();
        let give_up = server.removed.child_token();
        let (paste, pasted) = mpsc::channel(1);
        let task = server.services.tasks.spawn(wait_for_browser(server.clone(), sign_in, pasted, give_up.clone()));
        let outcome = task.map(|ended| ended.unwrap_or_else(|_| Err(given_up()))).boxed().shared();
        let mut attempts = self.0.lock();
        attempts.retain(|_, attempt| !attempt.give_up.is_cancelled());
        if let Some(rival) = attempts.insert(server.id.clone(), Attempt { outcome, paste, give_up }) {
            rival.give_up.cancel();
        }
        Ok(Some(url))
    }

    pub(crate) async fn finish(&self, server: &Server, pasted: Option<String>) -> Result<(), Diagnosis> {
        let Some(attempt) = self.0.lock().get(&server.id).cloned() else {
            return Err(Diagnosis::new(Code::Usage, format!("no sign-in to `{}` has begun", server.name())));
        };
        if let Some(address) = pasted {
            let _ = attempt.paste.try_send(address);
        }
        attempt.outcome.await
    }

    /// Returns whether the server was signed in.
    pub(crate) async fn sign_out(&self, server: &Server) -> Result<bool, Diagnosis> {
        self.give_up(&server.id).await;
        // A manager with no home borrows sign-ins, and knows of one only once it has looked it up.
        if server.services.stored.is_none() {
            let _ = status(server).await;
        }
        let remote = remote_of(server).await;
        let was_signed_in = accounts_of(server)?.revoke(&server.id, remote.as_ref()).await?;
        if was_signed_in {
            server.write_log(LogSource::Patchbay, "signed out");
            server.forget_lists_and_restart().await;
        }
        Ok(was_signed_in)
    }

    /// Returns once the attempt has let go of its port, which the next attempt may need.
    async fn give_up(&self, server: &ServerId) {
        let Some(attempt) = self.0.lock().remove(server) else { return };
        attempt.give_up.cancel();
        let _ = attempt.outcome.await;
    }
}

pub(crate) async fn status(server: &Server) -> Result<Option<SignInStatus>, Diagnosis> {
    let launch = launch_of(server).await?;
    accounts_of(server)?.status(&launch).await
}

async fn wait_for_browser(
    server: Arc<Server>,
    sign_in: SignIn,
    mut pasted: mpsc::Receiver<String>,
    give_up: CancellationToken,
) -> Result<(), Diagnosis> {
    let pasted = async { pasted.recv().await.unwrap_or_default() };
    let finished = give_up.run_until_cancelled(sign_in.finish(pasted)).await.ok_or_else(given_up)?;
    finished.map_err(|cause| show_failure(&server, cause))?;
    note_signed_in(&server).await;
    Ok(())
}

async fn launch_of(server: &Server) -> Result<Launch, Diagnosis> {
    server.services.launcher.resolve(&server.definition.load_full(), &CopyContext::default()).await
}

/// The entry with its values filled in, if it is remote and can be launched.
pub(crate) async fn remote_of(server: &Server) -> Option<Remote> {
    server.config().ok()?.transport.remote()?;
    match launch_of(server).await.ok()?.endpoint {
        Endpoint::Remote(remote) => Some(remote),
        Endpoint::Process(_) => None,
    }
}

fn accounts_of(server: &Server) -> Result<&Accounts, Diagnosis> {
    let accounts = server.services.launcher.accounts();
    accounts.ok_or_else(|| Diagnosis::new(Code::Usage, "Patchbay is running without a place to store a sign-in"))
}

async fn note_signed_in(server: &Server) {
    server.write_log(LogSource::Patchbay, "signed in");
    server.forget_lists_and_restart().await;
}

/// Leaves the cause on the server, where it is seen even if the sign-in was begun from the tray. Returns it masked.
fn show_failure(server: &Server, cause: Diagnosis) -> Diagnosis {
    let cause = server.mask_diagnosis(cause);
    server.write_log(LogSource::Patchbay, &cause.message);
    for copy in server.copies.all() {
        let mut current = copy.state.lock();
        if current.state == State::NeedsSignIn {
            current.problem = Some(cause.clone());
        }
    }
    server.announce_status();
    cause
}

fn given_up() -> Diagnosis {
    Diagnosis::new(Code::Cancelled, "the sign-in was given up, or another one took its place")
}
