//! The one way from a server's entry to a connection, so that a server cannot work in one place and fail in another.
//!
//! There are two steps. [`Launcher::resolve`] fills in the entry's values and prepares its locked install, and
//! [`Launcher::open`] starts or reaches the server.
//!
//! Whatever changes how a server runs belongs in the first step: the harness does not know the manager, so a
//! test run is handed the launch and the sign-ins, and calls [`Connection::open`] with them as the second step does.

mod entries;
mod known_secrets;
pub(crate) mod locking;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use patchbay_config::{Endpoint, Input, Launch, MCPServerConfigV2, Scope, ValueSources};
use patchbay_connection::{Accounts, Connection, Options};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_packages::Locks;
use patchbay_process::{Environment, Variables, outdate_login_variables};
use patchbay_secrets::{Masker, SecretStore};
use patchbay_storage::blocking;

use self::entries::Entries;
use self::known_secrets::KnownSecrets;
use crate::copies::context::CopyContext;
use crate::definition::Definition;
use crate::options::ManagerOptions;

/// Holds all that a launch takes from outside its entry: secrets, sign-ins, variables and the default folder.
pub struct Launcher {
    secret_store: Option<SecretStore>,
    /// These come before the store's secrets, and are never stored.
    lent_secrets: Mutex<BTreeMap<String, String>>,
    known_secrets: KnownSecrets,
    accounts: Option<Accounts>,
    environment: Environment,
    default_cwd: Option<PathBuf>,
    entries: ArcSwap<Entries>,
    pub(crate) locks: Option<Locks>,
}

impl Launcher {
    pub(crate) fn new(options: &ManagerOptions) -> Self {
        let known_secrets = KnownSecrets::default();
        let mut accounts = options.secrets.clone().map(|store| Accounts::new(store, known_secrets.masker.clone()));
        // A manager with no home runs servers that are not the saved ones, so it only borrows their sign-ins.
        if options.home.is_none() {
            accounts = accounts.map(Accounts::borrowing);
        }
        Self {
            secret_store: options.secrets.clone(),
            lent_secrets: Mutex::default(),
            known_secrets,
            accounts,
            environment: options.environment,
            default_cwd: options.default_cwd.clone(),
            entries: ArcSwap::default(),
            locks: options.locks.clone(),
        }
    }

    /// From the first launch on, the masker knows the stored secrets, and what is plainly secret in the entries and
    /// the environment.
    pub fn masker(&self) -> &Masker {
        &self.known_secrets.masker
    }

    /// Where sign-ins are kept. `None` if there is no secret store.
    pub fn accounts(&self) -> Option<&Accounts> {
        self.accounts.as_ref()
    }

    pub(crate) fn secret_store(&self) -> Result<SecretStore, Diagnosis> {
        self.secret_store
            .clone()
            .ok_or_else(|| Diagnosis::new(Code::Usage, "Patchbay is running without a place to store secrets"))
    }

    /// Step one: gives exactly what is started for one copy.
    pub(crate) async fn resolve(&self, definition: &Definition, copy: &CopyContext) -> Result<Launch, Diagnosis> {
        let launch = self.fill_in(definition, copy).await?;
        match &self.locks {
            Some(locks) => locking::prepare(locks, definition, launch).await,
            None => Ok(launch),
        }
    }

    /// Fills in an entry's variables, secrets and inputs as they are for one copy.
    pub(crate) async fn fill_in(&self, definition: &Definition, copy: &CopyContext) -> Result<Launch, Diagnosis> {
        definition.check_accepted()?;
        self.learn_secrets(copy.variables.clone()).await;
        let masker = self.masker().clone();
        let resolving = self.with_values(definition, copy, move |config, values| {
            let launch = config.resolve(values)?;
            masker.learn(&launch.secrets);
            masker.learn_ordinary(&launch.entered_paths);
            Ok(launch)
        });
        let mut launch = match resolving.await {
            Err(cause) if cause.code == Code::NeedsInput => {
                let missing = self.missing_inputs(definition, copy).await?;
                return Err(definition.config.clone()?.needs(&missing));
            }
            Err(cause) if cause.code == Code::UnsetVariable => {
                outdate_login_variables();
                return Err(cause);
            }
            resolved => resolved?,
        };
        launch.id = definition.identity.id.clone();
        if !copy.inherits_every_key() {
            self.entries.load().withhold_others_keys(&mut launch, definition);
        }
        Ok(launch)
    }

    /// The values that the user has yet to supply, under the names by which the user must set them.
    pub(crate) async fn missing_inputs(
        &self,
        definition: &Definition,
        copy: &CopyContext,
    ) -> Result<Vec<Input>, Diagnosis> {
        let mut inputs = self.with_values(definition, copy, MCPServerConfigV2::missing_inputs).await?;
        for input in &mut inputs {
            input.secret = definition.identity.present_name(&input.secret);
        }
        Ok(inputs)
    }

    /// Step two: starts or reaches the server, with its sign-in, and makes the handshake.
    pub async fn open(&self, launch: &Launch, options: Options) -> Result<Connection, Diagnosis> {
        let opened = Connection::open(launch, &Options { accounts: self.accounts.clone(), ..options }).await;
        // The remedy may be an edit of the profile. A remote server is tried too often to ask the shell each time.
        if opened.is_err() && matches!(launch.endpoint, Endpoint::Process(_)) {
            outdate_login_variables();
        }
        opened
    }

    /// Runs `expand` on a thread that may block, with the values that a launch of that copy would have.
    pub(crate) async fn with_values<T: Send + 'static>(
        &self,
        definition: &Definition,
        copy: &CopyContext,
        expand: impl FnOnce(&MCPServerConfigV2, &ValueSources) -> Result<T, Diagnosis> + Send + 'static,
    ) -> Result<T, Diagnosis> {
        let config = definition.config.clone()?;
        let identity = definition.identity.clone();
        let env = match &copy.variables {
            Some(variables) => variables.clone(),
            None => self.environment.variables().await,
        };
        let store = self.secret_store.clone();
        let lent_secrets = self.lent_secrets.lock().clone();
        let folder = copy.key.folder.clone().or_else(|| self.default_cwd.clone());
        let mut workspace = copy.key.workspace.clone();

        blocking(move || {
            let default_cwd = folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
            let home = std::env::home_dir().unwrap_or_else(|| default_cwd.clone());
            // The window's copy of a project server has no project, and makes do with the default folder.
            if workspace.is_none() && config.settings.scope != Scope::Shared {
                workspace = Some(default_cwd.clone());
            }
            let secret = |name: &str| match (lent_secrets.get(&identity.present_name(name)), &store) {
                (Some(lent), _) => Ok(Some(lent.clone())),
                (None, Some(store)) => store.get_for(&identity, name),
                (None, None) => Ok(None),
            };
            let workspace = workspace.as_deref();
            expand(
                &config,
                &ValueSources { env: &env, home: &home, default_cwd: &default_cwd, workspace, secret: &secret },
            )
        })
        .await
    }

    /// Must be called whenever a server is added, edited or removed.
    pub(crate) fn set_entries(&self, definitions: Vec<Arc<Definition>>) {
        // A new entry may name a variable that has just been put into the profile.
        outdate_login_variables();
        self.entries.store(Arc::new(Entries::new(definitions)));
    }

    pub(crate) fn lend_secrets(&self, values: BTreeMap<String, String>) {
        self.masker().learn(values.values());
        self.lent_secrets.lock().extend(values);
    }

    /// Whether [`Launcher::learn_secrets`] has finished at least once.
    pub(crate) fn knows_secrets(&self) -> bool {
        self.known_secrets.has_learnt_once()
    }

    pub(crate) async fn learn_secrets(&self, client_variables: Option<Arc<Variables>>) {
        tokio::join!(
            self.known_secrets.learn_from_store(self.secret_store.as_ref()),
            self.known_secrets.learn_from_variables(self.environment, client_variables),
        );
        self.known_secrets.learn_from_entries(self.entries.load_full()).await;
    }
}
