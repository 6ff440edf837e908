//! Backs up a client's file before linking changes it, for `unlink` to restore. A backup holds references in place of
//! the file's secrets.

use std::collections::HashMap;
use std::path::PathBuf;

use patchbay_config::{MASK, Syntax, secrets_in_text};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::SecretStore;
use patchbay_storage::{BOM, Home, read_text, write_atomically};
use sha2::{Digest, Sha256};

use crate::file::ClientFile;

/// One file in the home's `backups` folder.
///
/// The values that were cut out of the file are stored as one secret, a JSON list, to which `${secret:NAME#INDEX}`
/// refers. That secret is apart from the servers' own, so that changing or removing a server cannot spoil the backup.
pub(super) struct Backup<'a> {
    pub name: &'a str,
    pub home: &'a Home,
    pub secrets: &'a SecretStore,
}

/// A name for a backup of `file` as it is on disk.
pub(super) fn name_for(file: &ClientFile, step: usize) -> String {
    let id = digest(&format!("{}\n{step}\n{}", file.path.display(), file.on_disk.text().unwrap_or_default()));
    let extension = match file.syntax {
        Syntax::Json => "json",
        Syntax::Toml => "toml",
        Syntax::Yaml => "yaml",
    };
    format!("{}-{}.{extension}", file.client, &id[..12])
}

impl Backup<'_> {
    pub fn path(&self) -> PathBuf {
        self.home.join("backups").join(self.name)
    }

    pub fn write(&self, text: &str, syntax: Syntax) -> Result<(), Diagnosis> {
        let mut values = Vec::new();
        let mut indexes = HashMap::new();
        let concealed = conceal(text, syntax, |value| {
            let index = indexes.entry(value.to_owned()).or_insert_with(|| {
                values.push(value.to_owned());
                values.len() - 1
            });
            format!("{}{index}}}", self.reference_start())
        })?;
        if !values.is_empty() {
            self.secrets.set(&self.secret_name(), &serde_json::Value::from(values).to_string())?;
        }
        write_atomically(&self.path(), concealed.as_bytes())
    }

    /// The text with its secrets back in it, checked against the digest that it had.
    pub fn read(&self, expected_digest: &str) -> Result<String, Diagnosis> {
        let concealed = read_text(&self.path())?;
        let list = self.secrets.get(&self.secret_name())?.unwrap_or_default();
        let values: Vec<String> = serde_json::from_str(&list).unwrap_or_default();
        // The digest covers the byte order mark, if the client's file had one.
        if let Some(text) = self.with_values(&concealed, &values)
            && (digest(&text) == expected_digest || digest(&format!("{BOM}{text}")) == expected_digest)
        {
            return Ok(text);
        }
        let message =
            format!("the backup {} was changed, or its secret `{}` was", self.path().display(), self.secret_name());
        Err(Diagnosis::new(Code::Unreadable, message).hint("copy the servers back from it by hand"))
    }

    /// Gives `None` if a reference in `concealed` is broken, or has no value.
    fn with_values(&self, concealed: &str, values: &[String]) -> Option<String> {
        let reference_start = self.reference_start();
        let mut pieces = concealed.split(&reference_start);
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let (index, rest) = piece.split_once('}')?;
            text += values.get(index.parse::<usize>().ok()?)?;
            text += rest;
        }
        Some(text)
    }

    /// Removes the backup and its secret. A failure is ignored, since a leftover does no harm.
    pub fn discard(&self) {
        let _ = self.secrets.remove(&self.secret_name());
        let _ = std::fs::remove_file(self.path());
    }

    fn secret_name(&self) -> String {
        format!("backups/{}", self.name)
    }

    fn reference_start(&self) -> String {
        format!("${{secret:{}#", self.secret_name())
    }
}

/// `text` with its secrets masked, to be shown.
pub(super) fn masked(text: &str, syntax: Syntax) -> Result<String, Diagnosis> {
    conceal(text, syntax, |_| MASK.into())
}

/// `text` with what `stand_in` gives in place of each secret.
fn conceal(text: &str, syntax: Syntax, mut stand_in: impl FnMut(&str) -> String) -> Result<String, Diagnosis> {
    let mut concealed = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for span in secrets_in_text(text, &syntax.parse(text)?) {
        concealed += &text[copied_up_to..span.start];
        copied_up_to = span.end;
        concealed += &stand_in(&text[span]);
    }
    Ok(concealed + &text[copied_up_to..])
}

/// The digest by which `links.json` knows a file's text. The digests that are already stored cover the byte order mark.
pub(super) fn digest_of(file: &ClientFile) -> String {
    digest(&[file.on_disk.bom(), &file.text].concat())
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
