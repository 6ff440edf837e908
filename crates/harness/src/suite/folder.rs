//! The suites that are kept with a saved server, in `suites/SERVER/` of the home.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::ErrorKind;
use std::path::PathBuf;

use patchbay_config::{MASK, suites_folder};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_secrets::Masker;
use patchbay_storage::{FileLock, Home, TextFile, read_text};

use super::append::{preview_case, with_appended_cases};
use super::{RecordedCall, Suite, append_case, definitions};

const MAX_NAME_BYTES: usize = 100;
const SECRET_HINT: &str = "write `${secret:NAME}` or `${VARIABLE}` in its place";

/// One server's suites. Every method may block on files.
#[derive(Clone, Debug)]
pub struct SuiteFolder {
    folder: PathBuf,
}

impl SuiteFolder {
    /// The suite that a draft or a saved call goes to when none is named.
    pub const MAIN: &str = "main.yaml";

    /// The suites of `server`. Touches nothing.
    pub fn of(home: &Home, server: &str) -> Self {
        Self { folder: suites_folder(home, server) }
    }

    /// The file names of its suites, sorted.
    pub fn names(&self) -> Result<Vec<String>, Diagnosis> {
        let entries = match fs::read_dir(&self.folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(Diagnosis::io(format_args!("list {}", self.folder.display()), &error)),
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| is_suite(name)).collect();
        names.sort();
        Ok(names)
    }

    /// Where the suite `name` is, or would be.
    pub fn path(&self, name: &str) -> Result<PathBuf, Diagnosis> {
        if is_suite(name) {
            return Ok(self.folder.join(name));
        }
        Err(Diagnosis::new(Code::Usage, format!("{name:?} cannot be the name of a suite"))
            .hint("use a file name such as smoke.yaml: it ends in .yaml, .yml or .json, but not in .tools.json"))
    }

    /// Reads all of its suites.
    pub fn suites(&self) -> Result<Vec<Suite>, Diagnosis> {
        self.names()?.iter().map(|name| Suite::read(&self.folder.join(name))).collect()
    }

    /// Writes a suite, if it is valid and holds no known secret. `before` is the text that the user began to edit,
    /// perhaps with secrets masked, or `None` for a new suite. A file that has changed since then is not overwritten,
    /// unless it has only had cases appended. Those are kept, and the text that was written is returned.
    pub fn save(&self, name: &str, text: &str, before: Option<&str>, masker: &Masker) -> Result<String, Diagnosis> {
        let path = self.path(name)?;
        if masker.mask(text) != text {
            return Err(Diagnosis::new(Code::Usage, format!("{name} has a secret in it, so it was not saved"))
                .hint(SECRET_HINT));
        }
        Suite::parse(name, text)?;
        let _lock = FileLock::acquire(&path)?;
        let file = TextFile::read(&path)?;
        let Some(current) = file.text() else { return file.replace(text).map(|()| text.to_owned()) };
        if let Err(cause) = Suite::parse(name, current)
            && cause.code == Code::NewerFormat
        {
            return Err(cause);
        }
        let Some(before) = before else {
            let message = format!("there already is a suite named {name}");
            return Err(Diagnosis::new(Code::NameTaken, message).hint("give this one another name"));
        };
        let masked = masker.mask(current);
        let is_unchanged = masked == before || current == before;
        let merged =
            if is_unchanged { Some(text.to_owned()) } else { with_appended_cases(name, before, &masked, text) };
        let Some(text) = merged else {
            let message = format!("{name} was changed elsewhere while you were editing, so your text was not saved");
            return Err(Diagnosis::new(Code::ChangedMeanwhile, message));
        };
        if masked != current && text.contains(MASK) {
            let message = format!("{name} has a secret where {MASK} is shown, which saving would lose");
            return Err(Diagnosis::new(Code::Usage, message).hint(SECRET_HINT));
        }
        file.replace(&text)?;
        Ok(text)
    }

    /// Adds a case for a recorded call to the suite `name`, and gives the case as YAML.
    pub fn append(&self, name: &str, call: &RecordedCall, masker: &Masker) -> Result<String, Diagnosis> {
        let path = self.path(name)?;
        let _lock = FileLock::acquire(&path)?;
        append_case(&path, call, masker)
    }

    /// The YAML that [`Self::append`] would add. Nothing is written.
    pub fn preview(&self, name: &str, call: &RecordedCall, masker: &Masker) -> Result<String, Diagnosis> {
        preview_case(&self.path(name)?, call, masker)
    }

    /// Gives the hasher the names and contents of the suites, and the tool definitions saved with them.
    pub fn hash_contents(&self, hasher: &mut impl Hasher) -> Result<(), Diagnosis> {
        for name in self.names()? {
            let suite = self.folder.join(&name);
            name.hash(hasher);
            for path in [definitions::beside(&suite), suite] {
                read_text(&path).ok().hash(hasher);
            }
        }
        Ok(())
    }

    /// Deletes a suite, and the tool definitions saved with it.
    pub fn remove(&self, name: &str) -> Result<(), Diagnosis> {
        let suite = self.path(name)?;
        for path in [definitions::beside(&suite), suite] {
            if let Err(error) = patchbay_storage::retry_while_in_use(|| fs::remove_file(&path))
                && error.kind() != ErrorKind::NotFound
            {
                return Err(Diagnosis::io(format_args!("delete {}", path.display()), &error));
            }
        }
        Ok(())
    }
}

fn is_suite(name: &str) -> bool {
    let is_plain = name.len() <= MAX_NAME_BYTES
        && !name.starts_with('.')
        && !name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c));
    let has_ending = |ending: &str| name.to_ascii_lowercase().ends_with(&format!(".{ending}"));
    is_plain && ["yaml", "yml", "json"].into_iter().any(has_ending) && !has_ending(definitions::EXTENSION)
}
