//! `sealed-secrets.json`, in which macOS keeps a home's secrets, encrypted with one key that is in the keychain.
//!
//! The values are not items themselves, because `security` reads no more than 4 KiB as one command, and a value that
//! was stored in parts could be read half written.
//!
//! An earlier release made an item for each secret. Such a secret moves into the file when it is first read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::{FileLock, Home, Stored};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};

use super::security_tool::SecurityTool;
use super::{Keychain, TIMEOUT, unavailable};

const KEY_ACCOUNT: &str = "sealed-secrets";
const KEY_BYTES: usize = 32;

pub(crate) struct SealedFile {
    file: Stored<Contents>,
    migration_lock: PathBuf,
    service: String,
    security: SecurityTool,
    key: OnceCell<LessSafeKey>,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    /// By name: the nonce, the encrypted value and its tag, in Base64.
    values: BTreeMap<String, String>,
}

impl SealedFile {
    pub fn new(home: &Home, service: &str, security_program: &Path) -> Self {
        Self {
            file: Stored::new(home.join("sealed-secrets.json"), 1),
            migration_lock: home.join("keychain-migration"),
            service: service.to_owned(),
            security: SecurityTool { program: security_program.to_owned() },
            key: OnceCell::new(),
        }
    }

    /// A value whose key is no longer in the keychain counts as missing, as an item that was deleted there does.
    pub fn get(&self, name: &str) -> Result<Option<String>, Diagnosis> {
        if !self.has(name)? {
            self.migrate(name)?;
        }
        let Some(sealed) = self.file.read()?.values.remove(name) else { return Ok(None) };
        Ok(self.read_key()?.and_then(|key| unseal(key, name, &sealed)))
    }

    pub fn set(&self, name: &str, value: &str) -> Result<(), Diagnosis> {
        let sealed = seal(self.read_or_create_key()?, name, value)?;
        let replaced = self.file.update(|contents| Ok(contents.values.insert(name.to_owned(), sealed)))?;
        if replaced.is_none() {
            self.discard_earlier_item(name);
        }
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<(), Diagnosis> {
        self.security.delete(&self.service, name)?;
        self.file.update(|contents| {
            contents.values.remove(name);
            Ok(())
        })
    }

    fn has(&self, name: &str) -> Result<bool, Diagnosis> {
        Ok(self.file.read()?.values.contains_key(name))
    }

    /// Reading the earlier item raises a prompt, so the lock keeps other threads and processes from raising it too.
    fn migrate(&self, name: &str) -> Result<(), Diagnosis> {
        let _lock = FileLock::acquire_within(&self.migration_lock, TIMEOUT)?;
        if self.has(name)? {
            return Ok(());
        }
        let Some(value) = Keychain::named(&self.service).get(name)? else { return Ok(()) };
        let sealed = seal(self.read_or_create_key()?, name, &value)?;
        self.file.update(|contents| {
            // A value that was set while the prompt was open is newer.
            contents.values.entry(name.to_owned()).or_insert(sealed);
            Ok(())
        })?;
        self.discard_earlier_item(name);
        Ok(())
    }

    /// A failure does no harm: the item is not read while the file has its name, and `remove` tries again.
    fn discard_earlier_item(&self, name: &str) {
        let _ = self.security.delete(&self.service, name);
    }

    /// The key has a service of its own, so that no secret's name can clash with it.
    fn key_service(&self) -> String {
        format!("{}-key", self.service)
    }

    fn read_key(&self) -> Result<Option<&LessSafeKey>, Diagnosis> {
        if let Some(key) = self.key.get() {
            return Ok(Some(key));
        }
        let Some(text) = self.security.find(&self.key_service(), KEY_ACCOUNT)? else { return Ok(None) };
        let key = hex::decode(text).ok().and_then(|bytes| UnboundKey::new(&CHACHA20_POLY1305, &bytes).ok());
        let key = key.ok_or_else(|| unavailable(&format!("its item {} is not a key", self.key_service())))?;
        Ok(Some(self.key.get_or_init(|| LessSafeKey::new(key))))
    }

    fn read_or_create_key(&self) -> Result<&LessSafeKey, Diagnosis> {
        if let Some(key) = self.read_key()? {
            return Ok(key);
        }
        let added = self.security.add(&self.key_service(), KEY_ACCOUNT, &hex::encode(random::<KEY_BYTES>()?));
        // The key that counts is the one in the keychain, which another process may have added first.
        if let Some(key) = self.read_key()? {
            return Ok(key);
        }
        added?;
        Err(unavailable("it did not keep the key that was added"))
    }
}

/// The name is authenticated too, so that a value cannot be moved to another name.
fn seal(key: &LessSafeKey, name: &str, value: &str) -> Result<String, Diagnosis> {
    let nonce = random::<NONCE_LEN>()?;
    let mut encrypted = value.as_bytes().to_vec();
    key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(name), &mut encrypted)
        .map_err(|_| unavailable("the value could not be encrypted"))?;
    Ok(STANDARD.encode([nonce.as_slice(), &encrypted].concat()))
}

fn unseal(key: &LessSafeKey, name: &str, sealed: &str) -> Option<String> {
    let mut bytes = STANDARD.decode(sealed).ok()?;
    let (nonce, encrypted) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
    let value = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(name), encrypted).ok()?;
    String::from_utf8(value.to_vec()).ok()
}

fn random<const N: usize>() -> Result<[u8; N], Diagnosis> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| unavailable(&error.to_string()))?;
    Ok(bytes)
}
