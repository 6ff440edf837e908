//! A client's config file: reading it whole, changing one entry of its text, and replacing it.

mod folder_lock;
mod toml;

use std::path::{Path, PathBuf};
use std::time::Duration;

use folder_lock::FolderLock;
use patchbay_config::client::Quirk;
use patchbay_config::{ClientConfig, ClientKind, JsonDocument, Syntax};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::TextFile;
use serde_json::Value;
use toml::TomlText;

/// A file that does not parse is read again, because a client that rewrites it leaves it empty or cut short for a
/// moment.
const READ_RETRIES: usize = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// A client's file as it was read, and the text that it is to have.
#[derive(Clone)]
pub(crate) struct ClientFile {
    pub client: ClientKind,
    pub path: PathBuf,
    pub syntax: Syntax,
    pub on_disk: TextFile,
    pub text: String,
    /// The parsed text after the last edit, so that the next edit need not parse it again.
    json: Option<JsonDocument>,
    toml: Option<TomlText>,
}

impl ClientFile {
    /// An absent file reads as a file with no servers. An empty or broken file is an error.
    pub fn read(client: ClientKind, path: &Path) -> Result<Self, Diagnosis> {
        let path =
            std::path::absolute(path).map_err(|error| Diagnosis::io(format!("find {}", path.display()), &error))?;
        for _ in 0..READ_RETRIES {
            match Self::read_once(client, &path) {
                Err(error) if error.code == Code::Unreadable => std::thread::sleep(RETRY_PAUSE),
                result => return result,
            }
        }
        Self::read_once(client, &path)
    }

    fn read_once(client: ClientKind, path: &Path) -> Result<Self, Diagnosis> {
        let on_disk = TextFile::read(path)?;
        let syntax = Syntax::of_path(path).unwrap_or(client.syntax());
        let text = on_disk.text().unwrap_or(if syntax == Syntax::Json { "{}\n" } else { "" }).to_owned();
        if on_disk.text() == Some("") {
            let message = format!("{} is empty, as it would be while {} is saving it", path.display(), client.title());
            return Err(
                Diagnosis::new(Code::Unreadable, message).hint("try again; if it is meant to be empty, delete it")
            );
        }
        let file = Self { client, path: path.to_owned(), syntax, on_disk, text, json: None, toml: None };
        file.config()?;
        Ok(file)
    }

    pub fn config(&self) -> Result<ClientConfig, Diagnosis> {
        self.config_in(&self.text)
    }

    /// Reads `text` as if this file held it.
    pub fn config_in(&self, text: &str) -> Result<ClientConfig, Diagnosis> {
        let mut config = ClientConfig::parse(text, self.client, self.syntax).map_err(|error| self.with_path(error))?;
        if self.client.has(Quirk::FileReferences)
            && let Some(folder) = self.path.parent()
        {
            for entry in &mut config.entries {
                if let Ok(server) = &mut entry.server {
                    server.anchor_file_references(folder);
                }
            }
        }
        Ok(config)
    }

    pub fn is_editable(&self) -> bool {
        self.syntax != Syntax::Yaml
    }

    /// Makes the entry at `path` say `entry`. The keys that stay the same keep their text.
    pub fn set(&mut self, path: &[String], entry: &Value) -> Result<(), Diagnosis> {
        self.edit(path, Edit::Set(entry))
    }

    pub fn remove(&mut self, path: &[String]) -> Result<(), Diagnosis> {
        self.edit(path, Edit::Remove)
    }

    /// Puts at `path` the entry that `original` has at `from`, as it is written there.
    pub fn restore(&mut self, path: &[String], original: &Original, from: &[String]) -> Result<(), Diagnosis> {
        self.edit(path, Edit::Restore { original, from })
    }

    fn edit(&mut self, path: &[String], edit: Edit) -> Result<(), Diagnosis> {
        let outcome = match self.syntax {
            Syntax::Json => self.edit_json(&keys(path), edit),
            Syntax::Toml => self.edit_toml(path, edit),
            Syntax::Yaml => Err(Diagnosis::new(Code::Usage, "Patchbay does not edit YAML files")),
        };
        outcome.map_err(|error| self.with_path(error))?;
        // An empty file would be taken for one that its client is in the middle of saving.
        if self.text.is_empty() {
            self.text.push('\n');
        }
        Ok(())
    }

    fn edit_json(&mut self, path: &[&str], edit: Edit) -> Result<(), Diagnosis> {
        let mut json = match self.json.take() {
            Some(json) if json.text() == self.text => json,
            _ => JsonDocument::parse(self.text.as_str())?,
        };
        match edit {
            Edit::Set(entry) => json.set(path, entry)?,
            Edit::Remove => json.remove(path)?,
            Edit::Restore { original, from } => {
                let source = original.json.as_ref().and_then(|original| original.source(&keys(from)));
                // This makes the member if it is absent, so that there is a value whose text can be replaced.
                json.set(path, &Value::Null)?;
                json.set_source(path, source.unwrap_or("null"))?;
            }
        }
        self.text = json.text().to_owned();
        self.json = Some(json);
        Ok(())
    }

    fn edit_toml(&mut self, path: &[String], edit: Edit) -> Result<(), Diagnosis> {
        let mut toml = match self.toml.take() {
            Some(toml) if toml.text == self.text => toml,
            _ => TomlText::parse(&self.text)?,
        };
        toml.edit_table(path, |part| match edit {
            Edit::Set(entry) => part.set(path, entry, None),
            Edit::Remove => part.remove(path),
            Edit::Restore { original, from } => part.set(path, original.entry(from), original.toml.as_ref()),
        })?;
        self.text.clone_from(&toml.text);
        self.toml = Some(toml);
        Ok(())
    }

    /// Frees the parsed text that edits share, which for a large file is most of a plan's memory.
    pub fn end_edits(&mut self) {
        self.json = None;
        self.toml = None;
    }

    /// Writes the text, unless the file has changed since it was read.
    pub fn save(&self) -> Result<(), Diagnosis> {
        let _lock = self.lock()?;
        self.on_disk.replace(&self.text)
    }

    /// Removes the file, unless it has changed since it was read.
    pub fn delete(&self) -> Result<(), Diagnosis> {
        let _lock = self.lock()?;
        self.on_disk.check_unchanged()?;
        patchbay_storage::retry_while_in_use(|| std::fs::remove_file(&self.path))
            .map_err(|error| Diagnosis::io(format!("remove {}", self.path.display()), &error))
    }

    fn lock(&self) -> Result<Option<FolderLock>, Diagnosis> {
        if self.client.has(Quirk::LocksConfigWithFolder) { FolderLock::acquire(&self.path) } else { Ok(None) }
    }

    fn with_path(&self, error: Diagnosis) -> Diagnosis {
        Diagnosis { message: format!("{}: {}", self.path.display(), error.message), ..error }
    }
}

enum Edit<'a> {
    Set(&'a Value),
    Remove,
    Restore { original: &'a Original, from: &'a [String] },
}

/// A file as it was before it was linked, read once for all the entries that go back.
#[derive(Default)]
pub(crate) struct Original {
    value: Value,
    json: Option<JsonDocument>,
    toml: Option<TomlText>,
}

impl Original {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, Diagnosis> {
        let mut original = Self { value: syntax.parse(text)?, json: None, toml: None };
        match syntax {
            Syntax::Json => original.json = Some(JsonDocument::parse(text)?),
            Syntax::Toml => original.toml = Some(TomlText::parse(text)?),
            Syntax::Yaml => {}
        }
        Ok(original)
    }

    pub fn entry(&self, path: &[String]) -> &Value {
        path.iter().fold(&self.value, |value, key| &value[key])
    }
}

fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}
