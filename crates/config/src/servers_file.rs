//! `servers.json` on disk, with the identities of its servers kept in step.

use std::path::{Path, PathBuf};

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_storage::{FileLock, Home, TextFile, in_file};
use serde_json::{Map, Value};

use crate::identity::IdentitiesFile;
use crate::{Document, Identities, Parsed};

const NEW_FILE: &str = "{\n  \"version\": 1,\n  \"mcpServers\": {}\n}\n";

/// The file of saved servers.
#[derive(Clone, Debug)]
pub struct ServersFile {
    path: PathBuf,
    /// `None` for a file that is not a home's. Its servers have no identities that last.
    home: Option<Home>,
}

/// What a [`ServersFile`] holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Saved {
    pub parsed: Parsed,
    pub identities: Identities,
    /// The other top-level keys, such as profiles and settings.
    pub rest: Map<String, Value>,
    /// Whether there is no file. It may be gone only for a moment, so no server's state may be deleted because of this.
    pub is_absent: bool,
}

/// `servers.json` and `identities.json` as they were read.
struct BothFiles {
    file: TextFile,
    identities_file: Option<IdentitiesFile>,
    document: Document,
    parsed: Parsed,
}

impl ServersFile {
    /// The file at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), home: None }
    }

    /// The `servers.json` of a home.
    pub fn of(home: &Home) -> Self {
        Self { path: home.join("servers.json"), home: Some(home.clone()) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the file. An absent one has no servers; an empty one is taken to be half saved, and is an error.
    ///
    /// If it has been edited by hand, the identities are stored anew, and folders of suites are moved to match.
    pub fn read(&self) -> Result<Saved, Diagnosis> {
        let mut files = self.read_both()?;
        if !files.are_identities_stored() {
            // A failure is only logged, so that a read-only home still opens. The same two files give the same
            // identities next time.
            match self.read_and_store_identities() {
                Ok(read_again) => files = read_again,
                Err(error) => tracing::warn!(%error, "the servers' identities were not stored"),
            }
        }
        let BothFiles { file, document, parsed, .. } = files;
        Ok(Saved { parsed, rest: document.rest(), is_absent: file.text().is_none(), identities: document.identities })
    }

    /// The parsed file, to look at or to try changes on. They are not saved.
    pub fn document(&self) -> Result<Document, Diagnosis> {
        Ok(self.read_both()?.document)
    }

    /// The file's text, even if it does not parse.
    pub fn text(&self) -> Result<String, Diagnosis> {
        Ok(TextFile::read(&self.path)?.text().unwrap_or(NEW_FILE).to_owned())
    }

    /// Replaces the whole text, which must still be `base`. The next [`read`](Self::read) takes it as a hand edit.
    pub fn replace_text(&self, base: &str, text: &str) -> Result<(), Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        let file = TextFile::read(&self.path)?;
        if file.text().unwrap_or(NEW_FILE) != base {
            let message = format!("{} was changed while you edited it, so it was not saved", self.path.display());
            return Err(
                Diagnosis::new(Code::ChangedMeanwhile, message).hint("copy your change, and open the file again")
            );
        }
        // A file of a newer version is never overwritten.
        if let Err(error) = Document::parse(base)
            && error.code == Code::NewerFormat
        {
            return Err(in_file(&self.path, error));
        }
        Document::parse(text)?;
        file.replace(text)
    }

    /// Reads the file afresh under a lock, lets `change` edit it, and writes it if it changed and `change` succeeded.
    pub fn edit<R>(&self, change: impl FnOnce(&mut Document) -> Result<R, Diagnosis>) -> Result<R, Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        let mut files = self.read_both()?;
        files.store_identities()?;
        let before = files.document.text().to_owned();
        let result = change(&mut files.document)?;
        let BothFiles { file, identities_file, mut document, .. } = files;
        if document.text() == before {
            return Ok(result);
        }
        let Some(mut identities_file) = identities_file else {
            file.replace(document.text())?;
            return Ok(result);
        };
        let parsed = document.parsed();
        document.identities.follow(&parsed);
        identities_file.prepare(&document.identities, document.text())?;
        file.replace(document.text())?;
        if let Err(error) = identities_file.commit(&document.identities) {
            tracing::warn!(%error, "the edit is saved, and the next read will finish storing the identities");
        }
        Ok(result)
    }

    /// Changes the identities alone, and stores them even if there are none.
    pub fn edit_identities(&self, change: impl FnOnce(&mut Identities)) -> Result<(), Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        let BothFiles { identities_file, document: Document { mut identities, .. }, .. } = self.read_both()?;
        change(&mut identities);
        if let Some(mut identities_file) = identities_file {
            identities_file.commit(&identities)?;
            identities_file.create()?;
        }
        Ok(())
    }

    fn read_and_store_identities(&self) -> Result<BothFiles, Diagnosis> {
        let _lock = FileLock::acquire(&self.path)?;
        let mut files = self.read_both()?;
        files.store_identities()?;
        Ok(files)
    }

    fn read_both(&self) -> Result<BothFiles, Diagnosis> {
        let file = TextFile::read(&self.path)?;
        let text = file.text().unwrap_or(NEW_FILE);
        let mut document = Document::parse(text).map_err(|error| in_file(&self.path, error))?;
        let parsed = document.parsed();
        let identities_file = self.home.as_ref().map(IdentitiesFile::read).transpose()?;
        if let Some(identities_file) = &identities_file {
            document.identities = identities_file.identities_for(text);
        }
        // A file that is gone for a moment, as during a change of branch, removes no server.
        if file.text().is_some() {
            document.identities.follow(&parsed);
        }
        Ok(BothFiles { file, identities_file, document, parsed })
    }
}

impl BothFiles {
    fn are_identities_stored(&self) -> bool {
        self.identities_file.as_ref().is_none_or(|file| file.has_nothing_to_commit(&self.document.identities))
    }

    fn store_identities(&mut self) -> Result<(), Diagnosis> {
        match &mut self.identities_file {
            Some(file) => file.commit(&self.document.identities),
            None => Ok(()),
        }
    }
}
