//! The token to send to a server: read once, renewed once however many calls need it, and saved before it is used.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use patchbay_config::{Endpoint, Launch, Remote, ServerId};
use patchbay_diagnosis::Diagnosis;
use patchbay_secrets::{Masker, SecretStore};
use rmcp::transport::auth::WWWAuthenticateParams;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use ts_rs::TS;

use super::protected_server::ProtectedServer;
use super::record::SavedSignIn;
use super::revocation;
use super::store::{SignInStore, interrupted};
use crate::backoff::LONGEST_RETRY_AFTER;

const MAX_SCOPES: usize = 100;
const MAX_CHALLENGES: usize = 1000;
/// How long a call waits for a new token while the old one still works.
const EARLY_RENEWAL_TIMEOUT: Duration = Duration::from_secs(2);
const SAVE_RETRY_DELAY: Duration = Duration::from_secs(5);

/// Renewals belong to the process, because they must outlast the call, the server and the hub that began them.
static RENEWAL_TASKS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);
static PROCESS_IS_ENDING: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// Waits until each renewal under way has failed or been saved. A process calls this last: the service may have spent
/// the stored refresh token already, and then the only good one is in its reply.
pub async fn finish_renewals() {
    PROCESS_IS_ENDING.cancel();
    RENEWAL_TASKS.close();
    RENEWAL_TASKS.wait().await;
}

type ByName<T> = Arc<Mutex<HashMap<String, T>>>;

/// The sign-ins of one home. Clones share them.
#[derive(Clone)]
pub struct Accounts {
    secrets: SecretStore,
    masker: Masker,
    in_use: ByName<Weak<SharedSignIn>>,
    /// Where each server's sign-in was last found, if saved ones are only [borrowed](Self::borrowing).
    borrowed: Option<ByName<Arc<SharedSignIn>>>,
    /// Each address's last `WWW-Authenticate`, which says where to sign in and for which scopes.
    challenges: ByName<String>,
}

/// What the user is shown of a sign-in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SignInStatus {
    /// The authorization server that issued the tokens.
    pub issuer: String,
    /// The scopes that were granted, or that the next sign-in will ask for.
    pub scopes: Vec<String>,
}

/// What all connections to one server share.
struct SharedSignIn {
    store: SignInStore,
    current: Mutex<Option<Arc<SavedSignIn>>>,
    /// Whoever changes the sign-in holds this lock.
    renewals: tokio::sync::Mutex<Renewals>,
}

impl SharedSignIn {
    fn new(store: SignInStore) -> Arc<Self> {
        Arc::new(Self { store, current: Mutex::default(), renewals: Default::default() })
    }

    fn is_being_changed(&self) -> bool {
        self.renewals.try_lock().is_err()
    }

    /// Keeps the tokens that the store would not take until it does, even if their server is stopped meanwhile.
    async fn retry_saving(self: Arc<Self>) {
        loop {
            let is_last_try = PROCESS_IS_ENDING.run_until_cancelled(sleep(SAVE_RETRY_DELAY)).await.is_none();
            let mut renewals = self.renewals.lock().await;
            let Some(record) = &renewals.unsaved else { return };
            if let Ok(_file_lock) = self.store.lock().await
                && self.store.save(record).await.is_ok()
            {
                *self.current.lock() = renewals.unsaved.take().map(Arc::new);
                return;
            }
            if is_last_try {
                return;
            }
        }
    }
}

#[derive(Default)]
struct Renewals {
    /// A caller that was already waiting when a renewal failed gets that failure, and does not try again. So does
    /// any caller during the failure's `Retry-After`.
    last_failure: Option<(Instant, Diagnosis)>,
    /// New tokens that the store would not take. The stored tokens are spent, so these must not be lost.
    unsaved: Option<SavedSignIn>,
}

/// One server's sign-in, as one version of the server's entry may use it.
#[derive(Clone)]
pub(crate) struct Account {
    pub(super) server: Arc<ProtectedServer>,
    shared: Arc<SharedSignIn>,
    challenges: ByName<String>,
}

impl Accounts {
    /// The sign-ins kept in `secrets`. `masker` is told every token.
    pub fn new(secrets: SecretStore, masker: Masker) -> Self {
        Self { secrets, masker, in_use: Arc::default(), borrowed: None, challenges: Arc::default() }
    }

    /// For servers that are not the saved ones, and may share a name with one. Such a server uses and renews a saved
    /// sign-in that the user made for its address. Any other of its sign-ins is kept in memory.
    #[must_use]
    pub fn borrowing(self) -> Self {
        Self { borrowed: Some(Arc::default()), ..self }
    }

    /// The server's sign-in, if it has one.
    pub async fn status(&self, launch: &Launch) -> Result<Option<SignInStatus>, Diagnosis> {
        let Endpoint::Remote(remote) = &launch.endpoint else { return Ok(None) };
        let Some(account) = self.open(launch, remote).await? else { return Ok(None) };
        Ok(account
            .record()
            .map(|record| SignInStatus { issuer: record.issuer.name.clone(), scopes: record.scopes.clone() }))
    }

    /// The token that a connection to the server would send now, for a caller that makes requests of its own.
    pub async fn token(&self, launch: &Launch) -> Result<Option<String>, Diagnosis> {
        let Endpoint::Remote(remote) = &launch.endpoint else { return Ok(None) };
        let Some(account) = self.open(launch, remote).await? else { return Ok(None) };
        account.token().await
    }

    /// Forgets the server's tokens, and returns whether it had any. They are also revoked if their authorization server
    /// offers that, and are forgotten even if revoking fails. `remote` comes from the entry.
    pub async fn revoke(&self, server: &ServerId, remote: Option<&Remote>) -> Result<bool, Diagnosis> {
        let server = server.as_str();
        let Some(record) = self.take_record(server).await? else { return Ok(false) };
        if let Err(reason) = revocation::revoke(record, remote).await {
            tracing::warn!(server, "the service did not revoke the tokens: {reason}");
        }
        Ok(true)
    }

    /// Deletes the server's record, and gives it with its latest tokens.
    async fn take_record(&self, server: &str) -> Result<Option<SavedSignIn>, Diagnosis> {
        let shared = match &self.borrowed {
            Some(borrowed) => borrowed.lock().remove(server),
            None => Some(self.saved_sign_in(server)),
        };
        let Some(shared) = shared else { return Ok(None) };
        let mut renewals = shared.renewals.lock().await;
        let is_saved = shared.store.load().await?.is_some();
        let _file_lock = if is_saved { shared.store.lock().await? } else { None };
        // Another process may have renewed the tokens while this one waited for the lock.
        let saved = shared.store.load().await?;
        shared.store.clear().await?;
        let record = renewals.unsaved.take().or(saved);
        *renewals = Renewals::default();
        *shared.current.lock() = None;
        Ok(record)
    }

    /// Reads the store afresh, since another process may have signed in. An entry with its own token has no account.
    pub(crate) async fn open(&self, launch: &Launch, remote: &Remote) -> Result<Option<Account>, Diagnosis> {
        if patchbay_config::has_authorization_header(remote.headers.iter().map(|(name, _)| name)) {
            return Ok(None);
        }
        let server = Arc::new(ProtectedServer::new(&launch.name, remote)?);
        let shared = self.sign_in_to_use(launch.id.as_str(), &server).await?;
        // A renewal has just read the store, and may hang for longer than the token that it replaces is good.
        let is_fresh = shared.is_being_changed() && shared.current.lock().is_some();
        if !is_fresh {
            let _renewals = shared.renewals.lock().await;
            let record = shared.store.load().await?;
            *shared.current.lock() = record.map(Arc::new);
        }
        Ok(Some(Account { server, shared, challenges: self.challenges.clone() }))
    }

    /// The saved sign-in. When [borrowing](Self::borrowing), one in memory unless the saved one fits the server.
    async fn sign_in_to_use(&self, id: &str, server: &ProtectedServer) -> Result<Arc<SharedSignIn>, Diagnosis> {
        let saved = self.saved_sign_in(id);
        let Some(borrowed) = &self.borrowed else { return Ok(saved) };
        let may_borrow =
            !server.needs_no_user() && saved.store.load().await?.is_some_and(|record| server.owns(&record));
        let mut borrowed = borrowed.lock();
        let sign_in = match borrowed.remove(id) {
            _ if may_borrow => saved,
            Some(earlier) if earlier.store.memory.is_some() => earlier,
            _ => SharedSignIn::new(SignInStore { memory: Some(Arc::default()), ..saved.store.clone() }),
        };
        borrowed.insert(id.to_owned(), sign_in.clone());
        Ok(sign_in)
    }

    fn saved_sign_in(&self, id: &str) -> Arc<SharedSignIn> {
        let mut in_use = self.in_use.lock();
        if let Some(sign_in) = in_use.get(id).and_then(Weak::upgrade) {
            return sign_in;
        }
        let sign_in = SharedSignIn::new(SignInStore {
            secrets: self.secrets.clone(),
            masker: self.masker.clone(),
            server: id.to_owned(),
            memory: None,
        });
        in_use.retain(|_, other| other.strong_count() > 0);
        in_use.insert(id.to_owned(), Arc::downgrade(&sign_in));
        sign_in
    }
}

impl Account {
    pub(super) fn record(&self) -> Option<Arc<SavedSignIn>> {
        self.shared.current.lock().clone().filter(|record| self.server.owns(record))
    }

    pub(super) fn challenge(&self) -> Option<String> {
        self.challenges.lock().get(self.server.address.as_str()).cloned()
    }

    /// The token to send, if there is a sign-in.
    pub(crate) async fn token(&self) -> Result<Option<String>, Diagnosis> {
        let Some(record) = self.record() else { return Ok(None) };
        self.server.check_encryption(&record.address)?;
        let token = Some(record.tokens.access.clone());
        if !record.tokens.need_renewal() || !self.can_renew(Some(&record)) {
            return Ok(token);
        }
        if record.tokens.have_expired() {
            return self.renew(token).await;
        }
        // The token still works, so a token endpoint that is slow or down must not hold the call up.
        if self.shared.is_being_changed() {
            return Ok(token);
        }
        match timeout(EARLY_RENEWAL_TIMEOUT, self.renew(token.clone())).await {
            Ok(Ok(renewed)) => Ok(renewed),
            Ok(Err(_)) | Err(_) => Ok(token),
        }
    }

    /// The server answered `sent` with 401. Gives another token to try, if one can be had without the user.
    pub(crate) async fn token_after_401(
        &self,
        sent: Option<String>,
        challenge: &str,
    ) -> Result<Option<String>, Diagnosis> {
        self.remember_challenge(challenge);
        if self.record().is_none() && !self.can_renew(None) {
            return Ok(None);
        }
        Ok(self.renew(sent.clone()).await?.filter(|token| Some(token) != sent.as_ref()))
    }

    /// The server answered with 403. If it wants more scopes, the next sign-in asks for them; where signing in needs
    /// no user, that happens now and its token is given.
    pub(crate) async fn token_after_403(
        &self,
        sent: Option<String>,
        challenge: &str,
    ) -> Result<Option<String>, Diagnosis> {
        let asked = WWWAuthenticateParams::parse(challenge, &self.server.address);
        if !asked.is_insufficient_scope() {
            return Ok(None);
        }
        let Some(scopes) = asked.scope.as_deref() else { return Ok(None) };
        self.remember_challenge(challenge);
        let has_grown = self.add_scopes(scopes).await?;
        if has_grown && self.server.needs_no_user() { self.renew(sent).await } else { Ok(None) }
    }

    fn remember_challenge(&self, challenge: &str) {
        let mut challenges = self.challenges.lock();
        if challenges.len() >= MAX_CHALLENGES {
            challenges.clear();
        }
        challenges.insert(self.server.address.to_string(), challenge.to_owned());
    }

    /// Adds scopes for the next sign-in to ask for. Returns whether any was new.
    async fn add_scopes(&self, scopes: &str) -> Result<bool, Diagnosis> {
        let _renewals = self.shared.renewals.lock().await;
        let _file_lock = self.shared.store.lock().await?;
        let saved = self.shared.store.load().await?;
        let Some(mut record) = saved.filter(|record| self.server.owns(record)) else { return Ok(false) };
        let before = record.scopes.len();
        for scope in scopes.split_whitespace() {
            if record.scopes.len() < MAX_SCOPES && !record.scopes.iter().any(|known| known == scope) {
                record.scopes.push(scope.to_owned());
            }
        }
        let has_grown = record.scopes.len() > before;
        if has_grown {
            self.save_and_use(record).await?;
        }
        Ok(has_grown)
    }

    fn can_renew(&self, record: Option<&SavedSignIn>) -> bool {
        self.server.needs_no_user() || record.is_some_and(|record| record.tokens.refresh.is_some())
    }

    /// Gets a token in place of `stale`. It runs as a task, so that a caller who gives up loses no rotated token.
    pub(super) async fn renew(&self, stale: Option<String>) -> Result<Option<String>, Diagnosis> {
        let account = self.clone();
        let asked_at = Instant::now();
        let renewing = async move {
            let mut renewals = account.shared.renewals.lock().await;
            if let Some((failed_at, cause)) = &renewals.last_failure
                && asked_at <= *failed_at + cause.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)
            {
                return Err(cause.clone());
            }
            let current = account.record().map(|record| record.tokens.access.clone());
            // Another caller may have renewed the token, or signed out, while this one waited for the lock.
            if current != stale && (current.is_some() || !account.server.needs_no_user()) {
                return Ok(current);
            }
            let outcome = account.renew_while_locked(stale, &mut renewals.unsaved).await;
            renewals.last_failure = outcome.as_ref().err().map(|cause| (Instant::now(), cause.clone()));
            outcome.map(|()| account.record().map(|record| record.tokens.access.clone()))
        };
        RENEWAL_TASKS.spawn(renewing).await.map_err(interrupted)?
    }

    async fn renew_while_locked(
        &self,
        stale: Option<String>,
        unsaved: &mut Option<SavedSignIn>,
    ) -> Result<(), Diagnosis> {
        let store = &self.shared.store;
        let _file_lock = store.lock().await?;
        if let Some(record) = unsaved.as_ref() {
            store.save(record).await?;
            *unsaved = None;
        }
        let saved = store.load().await?.filter(|record| self.server.owns(record));
        *self.shared.current.lock() = saved.clone().map(Arc::new);
        // Another process may have renewed the token while this one waited for the file lock.
        let is_new =
            |record: &SavedSignIn| Some(&record.tokens.access) != stale.as_ref() && !record.tokens.need_renewal();
        if saved.as_ref().is_some_and(is_new) || !self.can_renew(saved.as_ref()) {
            return Ok(());
        }
        let renewed = match saved {
            Some(record) if !self.server.needs_no_user() => self.server.refresh(record).await?,
            saved => Some(self.server.sign_in_as_client(self.challenge(), saved.as_ref()).await?),
        };
        let Some(record) = renewed else {
            *self.shared.current.lock() = None;
            return store.clear().await;
        };
        let outcome = self.save_and_use(record.clone()).await;
        if outcome.is_err() {
            *unsaved = Some(record);
            RENEWAL_TASKS.spawn(self.shared.clone().retry_saving());
        }
        outcome
    }

    pub(super) async fn save_new_sign_in(&self, record: SavedSignIn) -> Result<(), Diagnosis> {
        let mut renewals = self.shared.renewals.lock().await;
        let _file_lock = self.shared.store.lock().await?;
        *renewals = Renewals::default();
        self.save_and_use(record).await
    }

    async fn save_and_use(&self, record: SavedSignIn) -> Result<(), Diagnosis> {
        self.shared.store.save(&record).await?;
        *self.shared.current.lock() = Some(Arc::new(record));
        Ok(())
    }
}
