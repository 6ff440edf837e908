//! The secrets of one home, in the keychain or in a file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use patchbay_config::{Identities, Identity, MCPServerConfigV2, SIGN_IN_PREFIX, Secret};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{Home, Stored};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Masker;
use crate::keychain::{Keychain, SealedFile, Values};

const MAX_NAME_CHARS: usize = 1024;
const MAX_VALUE_BYTES: usize = 256 * 1024;

/// Where a home keeps its secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    /// The system's keychain.
    Keychain,
    /// `secrets.json` in the home, which only its owner can read.
    File,
}

/// The secrets of one home. Every method may block, on the keychain until its prompt is answered or times out.
///
/// The store is chosen when the first secret is set, and recorded. From then on a keychain that is locked or out of
/// reach is an error, never a reason to use the file.
#[derive(Clone)]
pub struct SecretStore {
    home: Home,
    file: Stored<SecretsFile>,
    /// What `PATCHBAY_SECRETS` says. It is checked only when a store is chosen.
    requested_kind: Option<String>,
    /// The path of macOS's `security`. With it, the keychain has only the key to a file of values.
    security_program: Option<PathBuf>,
    masker: Option<Masker>,
    batch: Option<Arc<Batch>>,
}

/// What a [`SecretStore::batch`] has read, and what it has yet to write.
#[derive(Default)]
struct Batch {
    read: OnceLock<Result<SecretsFile, Diagnosis>>,
    unwritten: Mutex<BTreeMap<String, String>>,
}

/// What `secrets.json` holds.
#[derive(Default, Serialize, Deserialize)]
struct SecretsFile {
    store: Option<Contents>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Contents {
    /// The values are in the keychain. Their names are kept here, because systems differ in how a keychain is listed.
    /// `service` is the keychain's name for this home, and stays the same when the folder moves.
    Keychain {
        service: String,
        names: BTreeSet<String>,
    },
    File {
        values: BTreeMap<String, String>,
    },
}

impl SecretStore {
    /// The store of `home`. Nothing is read or created yet.
    pub fn new(home: &Home) -> Self {
        let requested_kind = std::env::var("PATCHBAY_SECRETS").ok().filter(|kind| !kind.is_empty());
        Self {
            home: home.clone(),
            file: Stored::new(home.join("secrets.json"), 1),
            requested_kind,
            security_program: cfg!(target_os = "macos").then(|| "/usr/bin/security".into()),
            masker: None,
            batch: None,
        }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The file that records which store is in use, and holds the values if that is [`StoreKind::File`].
    pub fn path(&self) -> &std::path::Path {
        self.file.path()
    }

    /// Has a new home use `kind`, whatever `PATCHBAY_SECRETS` says.
    #[must_use]
    pub fn preferring(self, kind: StoreKind) -> Self {
        let name = if kind == StoreKind::File { "file" } else { "keychain" };
        Self { requested_kind: Some(name.into()), ..self }
    }

    /// Has the keychain used as on macOS, with `program` in place of its `security`.
    #[must_use]
    pub fn with_security_program(self, program: PathBuf) -> Self {
        Self { security_program: Some(program), ..self }
    }

    /// Has `masker` learn each value that is set, which may turn up in a call before any launch has read it.
    #[must_use]
    pub fn teaching(self, masker: Masker) -> Self {
        Self { masker: Some(masker), ..self }
    }

    /// The store that this home uses, or would use for its first secret.
    pub fn kind(&self) -> Result<StoreKind, Diagnosis> {
        match self.file.read()?.store {
            Some(Contents::Keychain { .. }) => Ok(StoreKind::Keychain),
            Some(Contents::File { .. }) => Ok(StoreKind::File),
            None => self.choose_kind(),
        }
    }

    /// Runs `work` with a store whose `get` reads the file only once, and whose `set` is carried out when `work` has
    /// succeeded. Without this, each of a thousand secrets would read and write all the others.
    pub fn batch<R>(&self, work: impl FnOnce(&Self) -> Result<R, Diagnosis>) -> Result<R, Diagnosis> {
        let batch = Arc::new(Batch::default());
        let result = work(&Self { batch: Some(batch.clone()), ..self.clone() })?;
        let unwritten = std::mem::take(&mut *batch.unwritten.lock());
        if !unwritten.is_empty() {
            self.write(unwritten)?;
        }
        Ok(result)
    }

    pub fn get(&self, name: &str) -> Result<Option<String>, Diagnosis> {
        let Some(batch) = &self.batch else { return self.value_in(&self.file.read()?, name) };
        if let Some(value) = batch.unwritten.lock().get(name) {
            return Ok(Some(value.clone()));
        }
        match batch.read.get_or_init(|| self.file.read()) {
            Ok(file) => self.value_in(file, name),
            Err(failure) => Err(failure.clone()),
        }
    }

    fn value_in(&self, file: &SecretsFile, name: &str) -> Result<Option<String>, Diagnosis> {
        match &file.store {
            Some(Contents::Keychain { service, names }) if names.contains(name) => self.keychain(service).get(name),
            Some(Contents::File { values }) => Ok(values.get(name).cloned()),
            _ => Ok(None),
        }
    }

    fn keychain(&self, service: &str) -> Values {
        match &self.security_program {
            Some(program) => Values::Sealed(Box::new(SealedFile::new(&self.home, service, program))),
            None => Values::Items(Keychain::named(service)),
        }
    }

    /// Stores `value` as `name`, in place of any earlier one.
    pub fn set(&self, name: &str, value: &str) -> Result<(), Diagnosis> {
        if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
            let message = format!("a secret's name has 1 to {MAX_NAME_CHARS} characters, on one line");
            return Err(Diagnosis::new(Code::Usage, message));
        }
        if value.len() > MAX_VALUE_BYTES {
            return Err(Diagnosis::new(Code::TooLarge, format!("the key `{name}` is over the limit of 256 KiB")));
        }
        let Some(batch) = &self.batch else { return self.write([(name.to_owned(), value.to_owned())].into()) };
        batch.unwritten.lock().insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn write(&self, secrets: BTreeMap<String, String>) -> Result<(), Diagnosis> {
        if let Some(masker) = &self.masker {
            teach_masker(masker, &secrets);
        }
        self.home.create()?;
        let mut keychain_failure = None;
        self.file.update(|file| {
            let contents = match &mut file.store {
                Some(contents) => contents,
                unchosen => unchosen.insert(self.new_contents()?),
            };
            match contents {
                Contents::Keychain { service, names } => {
                    let keychain = self.keychain(service);
                    for (name, value) in secrets {
                        if let Err(failure) = keychain.set(&name, &value) {
                            if names.is_empty() {
                                return Err(failure);
                            }
                            // The failure is returned after the file is written. The names that were stored before it
                            // must be recorded, or their values could never be removed.
                            keychain_failure = Some(failure);
                            break;
                        }
                        names.insert(name);
                    }
                }
                Contents::File { values } => values.extend(secrets),
            }
            Ok(())
        })?;
        match keychain_failure {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    fn new_contents(&self) -> Result<Contents, Diagnosis> {
        Ok(match self.choose_kind()? {
            StoreKind::Keychain => {
                Contents::Keychain { service: Keychain::new_service_name()?, names: BTreeSet::new() }
            }
            StoreKind::File => Contents::File { values: BTreeMap::new() },
        })
    }

    /// Forgets the secret called `name`, if there is one.
    pub fn remove(&self, name: &str) -> Result<(), Diagnosis> {
        if !self.names()?.iter().any(|known| known == name) {
            return Ok(());
        }
        self.file.update(|file| {
            match &mut file.store {
                Some(Contents::Keychain { service, names }) => {
                    self.keychain(service).remove(name)?;
                    names.remove(name);
                }
                Some(Contents::File { values }) => {
                    values.remove(name);
                }
                None => {}
            }
            Ok(())
        })
    }

    /// The names of all secrets, sorted. It does not open the keychain.
    pub fn names(&self) -> Result<Vec<String>, Diagnosis> {
        Ok(match self.file.read()?.store {
            Some(Contents::Keychain { names, .. }) => names.into_iter().collect(),
            Some(Contents::File { values }) => values.into_keys().collect(),
            None => Vec::new(),
        })
    }

    /// The values that can be read, for masking. It stops at a failure, so a locked keychain is asked only once.
    pub fn readable_values(&self) -> Vec<String> {
        match self.file.read().ok().and_then(|file| file.store) {
            Some(Contents::Keychain { service, names }) => {
                let keychain = self.keychain(&service);
                let mut values = Vec::new();
                for name in &names {
                    let Ok(value) = keychain.get(name) else { break };
                    values.extend(value);
                }
                values
            }
            Some(Contents::File { values }) => values.into_values().collect(),
            None => Vec::new(),
        }
    }

    /// The secret to which the server's entry refers as `${secret:WRITTEN}`.
    pub fn get_for(&self, server: &Identity, written: &str) -> Result<Option<String>, Diagnosis> {
        match server.stored_name(written) {
            Some(name) => self.get(&name),
            None => Ok(None),
        }
    }

    /// Stores secrets that [`Self::separate`] took out of entries.
    pub fn set_separated(&self, secrets: &[Secret]) -> Result<(), Diagnosis> {
        for secret in secrets {
            self.set(&secret.name, &secret.value)?;
        }
        Ok(())
    }

    /// `server` with references in place of what is plainly secret, and the secrets that are to be set for it.
    ///
    /// It stores nothing, so it serves a preview. A name that already holds another value is never chosen.
    pub fn separate(
        &self,
        server: &MCPServerConfigV2,
        identity: &Identity,
    ) -> Result<(MCPServerConfigV2, Vec<Secret>), Diagnosis> {
        self.separate_replacing(server, identity, &BTreeSet::new())
    }

    /// Like [`Self::separate`], but the names in `replaceable` may be chosen whatever they hold. So a key that is typed
    /// over an earlier one takes its place.
    pub fn separate_replacing(
        &self,
        server: &MCPServerConfigV2,
        identity: &Identity,
        replaceable: &BTreeSet<String>,
    ) -> Result<(MCPServerConfigV2, Vec<Secret>), Diagnosis> {
        let reader = InfallibleReader::of(self, identity);
        let is_taken = |secret: &Secret| {
            !replaceable.contains(&secret.name) && reader.get(&secret.name).is_some_and(|stored| stored != secret.value)
        };
        // The secrets are named after the id, so that no two servers' entries ever have the same reference.
        let under_its_id = MCPServerConfigV2 { name: identity.id.to_string(), ..server.clone() };
        let (separated, secrets) = under_its_id.without_secrets_avoiding(&is_taken);
        let separated = (MCPServerConfigV2 { name: server.name.clone(), ..separated }, secrets);
        reader.finish(separated)
    }

    /// Whether `other` launches the same thing as a saved server, be their secrets written out or in this store.
    pub fn launch_same(
        &self,
        saved: &MCPServerConfigV2,
        other: &MCPServerConfigV2,
        identities: &Identities,
    ) -> Result<bool, Diagnosis> {
        // A server that is only about to be saved still has its secrets written out.
        let Some(identity) = identities.get(&saved.name) else { return Ok(saved.launches_same(other, &|_| None)) };
        let reader = InfallibleReader::of(self, identity);
        let is_same = saved.launches_same(other, &|name| reader.get(name));
        reader.finish(is_same)
    }

    fn choose_kind(&self) -> Result<StoreKind, Diagnosis> {
        match self.requested_kind.as_deref() {
            Some("file") => Ok(StoreKind::File),
            Some("keychain") => Ok(StoreKind::Keychain),
            Some(other) => {
                Err(Diagnosis::new(Code::Usage, format!("PATCHBAY_SECRETS is {other:?}: it must be keychain or file")))
            }
            None if Keychain::exists()? => Ok(StoreKind::Keychain),
            None => Ok(StoreKind::File),
        }
    }
}

fn teach_masker(masker: &Masker, secrets: &BTreeMap<String, String>) {
    let mut lasting = Vec::new();
    for (name, value) in secrets {
        // A sign-in is written anew at each refresh of its token.
        if name.starts_with(SIGN_IN_PREFIX) {
            masker.learn_changing(name, [value]);
        } else {
            lasting.push(value);
        }
    }
    masker.learn(lasting);
}

/// Reads secrets for a callback that cannot return an error. It keeps the first failure, which `finish` returns.
struct InfallibleReader<'a> {
    store: &'a SecretStore,
    identity: &'a Identity,
    failure: RefCell<Option<Diagnosis>>,
}

impl<'a> InfallibleReader<'a> {
    fn of(store: &'a SecretStore, identity: &'a Identity) -> Self {
        Self { store, identity, failure: RefCell::default() }
    }

    fn get(&self, name: &str) -> Option<String> {
        if self.failure.borrow().is_some() {
            return None;
        }
        match self.store.get_for(self.identity, name) {
            Ok(value) => value,
            Err(failure) => {
                self.failure.replace(Some(failure));
                None
            }
        }
    }

    fn finish<T>(self, result: T) -> Result<T, Diagnosis> {
        match self.failure.into_inner() {
            Some(failure) => Err(failure),
            None => Ok(result),
        }
    }
}
