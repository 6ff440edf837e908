//! Giving the references in a text their values.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR_STR, Path};

use indexmap::{IndexMap, IndexSet};
use patchbay_diagnosis::{Code, Diagnosis};

use super::context::ValueSources;
use super::env_file::{EnvFileError, parse_env_file};
use super::inputs::Input;
use super::value_file::read_value_file;
use crate::built_ins::BuiltIn;
use crate::references::{Reference, Source, references};
use crate::secret_words::is_secret_name;
use crate::sensitive::{is_path, secret_values};
use crate::{BaseEnvironment, MCPServerConfigV2, TransportConfig, check_secret_reference, secret_name};

// Variables that refer to each other can ask for exponential work.
pub(super) const MAX_DEPTH: usize = 32;
const MAX_LOOKUPS: usize = 100_000;
const MAX_VALUE_BYTES: usize = 1024 * 1024;
/// The limit on all that is filled into one entry.
const MAX_TOTAL_BYTES: usize = 16 * 1024 * 1024;

/// Expands the values of one entry. What is missing is collected, so that all of it can be named at once.
pub(super) struct Expander<'a> {
    context: &'a ValueSources<'a>,
    entry: &'a MCPServerConfigV2,
    /// The entry's `env` or `custom_env`, as it is written.
    own_variables: &'a IndexMap<String, String>,
    inputs: &'a [Input],
    /// The entry's own variables that are being expanded. Within `PATH`, `${PATH}` means the inherited one.
    being_expanded: Vec<&'a str>,
    /// The store is asked once for each name, since a keychain is slow.
    store_answers: HashMap<String, Option<String>>,
    lookups: usize,
    depth: usize,
    total_bytes: usize,
    pub env_file_variables: IndexMap<String, String>,
    pub secrets: Vec<String>,
    /// See [`super::Launch::entered_paths`].
    pub entered_paths: Vec<String>,
    pub unset_variables: IndexSet<String>,
    /// By the name of the secret that would hold the answer.
    pub missing_inputs: IndexMap<String, Input>,
}

impl<'a> Expander<'a> {
    pub fn new(entry: &'a MCPServerConfigV2, inputs: &'a [Input], context: &'a ValueSources<'a>) -> Self {
        let own_variables = match &entry.transport {
            TransportConfig::Stdio(stdio) => &stdio.env,
            TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
                &remote.custom_env
            }
        };
        Self {
            context,
            entry,
            own_variables,
            inputs,
            being_expanded: Vec::new(),
            store_answers: HashMap::new(),
            lookups: 0,
            depth: 0,
            total_bytes: 0,
            env_file_variables: IndexMap::new(),
            secrets: Vec::new(),
            entered_paths: Vec::new(),
            unset_variables: IndexSet::new(),
            missing_inputs: IndexMap::new(),
        }
    }

    /// The folder that relative paths start from.
    pub fn default_cwd(&self) -> &'a Path {
        self.context.default_cwd
    }

    pub fn load_env_file(&mut self, written_path: &str, folder: &Path) -> Result<(), Diagnosis> {
        let path = folder.join(self.expand_path(written_path)?);
        // The path has a gap, which is a better complaint than that there is no such file.
        if !self.unset_variables.is_empty() || !self.missing_inputs.is_empty() {
            return Ok(());
        }
        let text = read_value_file(&path, self.entry.settings.start_timeout()).map_err(|error| {
            error.hint("this server reads its variables from that file (`env_file`): check the path")
        })?;
        self.env_file_variables = match parse_env_file(&text, |name| self.inherited_variable(name), MAX_TOTAL_BYTES) {
            Ok(variables) => variables,
            Err(EnvFileError::TooLarge) => return Err(self.too_large()),
            // The line is not quoted, since it may hold a secret.
            Err(EnvFileError::Malformed(line)) => {
                let message = format!("{}: line {line} is not NAME=value", path.display());
                return Err(Diagnosis::new(Code::Unreadable, message)
                    .hint("a value in quotes must end with its quote, and a comment must start with #"));
            }
        };
        Ok(())
    }

    pub fn expand(&mut self, text: &str) -> Result<String, Diagnosis> {
        self.replace_references(text, references(text, self.entry.bare_variables))
    }

    /// Expands a leading `~` as well.
    pub fn expand_path(&mut self, text: &str) -> Result<String, Diagnosis> {
        let path = self.expand(text)?;
        if let Some(rest) = path.strip_prefix('~')
            && (rest.is_empty() || rest.starts_with(['/', '\\']))
        {
            return Ok(format!("{}{rest}", self.context.home.display()));
        }
        Ok(path)
    }

    /// Leaves `${NAME}` alone where the entry sets NAME: `mcp-remote` expands it itself, which keeps keys out of the
    /// list of processes.
    pub fn expand_mcp_remote_header(&mut self, text: &str) -> Result<String, Diagnosis> {
        let mut references = references(text, self.entry.bare_variables);
        references.retain(|reference| {
            let name = text[reference.span.clone()].strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            !name.is_some_and(|name| self.own_variables.contains_key(name))
        });
        self.replace_references(text, references)
    }

    /// The value of a variable, wherever it is set.
    pub fn variable(&mut self, name: &str) -> Result<Option<String>, Diagnosis> {
        if let Some((name, written)) = self.own_variables.get_key_value(name)
            && !self.being_expanded.contains(&name.as_str())
        {
            self.being_expanded.push(name);
            let value = self.expand_path(written);
            self.being_expanded.pop();
            return value.map(Some);
        }
        let ValueSources { home, workspace, default_cwd, .. } = *self.context;
        let inherited = self.inherited_variable(name).cloned();
        let is_from_client = self.entry.settings.environment == BaseEnvironment::Client;
        Ok(match BuiltIn::named(name) {
            Some(BuiltIn::UserHome) => Some(path_text(home)),
            Some(BuiltIn::WorkspaceFolder) => Some(path_text(workspace.unwrap_or(default_cwd))),
            Some(BuiltIn::WorkspaceFolderBasename) => workspace.unwrap_or(default_cwd).file_name().map(path_text),
            Some(BuiltIn::PathSeparator) => Some(MAIN_SEPARATOR_STR.to_owned()),
            Some(BuiltIn::ClaudeProjectDir) if is_from_client => inherited.or_else(|| workspace.map(path_text)),
            Some(BuiltIn::ClaudeProjectDir) => workspace.map(path_text).or(inherited),
            None if name == "HOME" => inherited.or_else(|| Some(path_text(home))),
            None => inherited,
        })
    }

    /// The value in the `env_file`, or else in the environment.
    fn inherited_variable(&self, name: &str) -> Option<&String> {
        let exact = self.env_file_variables.get(name).or_else(|| self.context.env.get(name));
        if exact.is_some() || !cfg!(windows) {
            return exact;
        }
        let (_, value) = self.context.env.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    fn replace_references(&mut self, text: &str, references: Vec<Reference>) -> Result<String, Diagnosis> {
        let mut expanded = String::new();
        let mut copied_up_to = 0;
        for reference in references {
            self.lookups += 1;
            if self.depth > MAX_DEPTH || self.lookups > MAX_LOOKUPS || expanded.len() > MAX_VALUE_BYTES {
                return Err(self.too_large());
            }
            self.depth += 1;
            let value = self.value_of(&reference);
            self.depth -= 1;
            let value = value?;
            self.total_bytes += value.len();
            if self.total_bytes > MAX_TOTAL_BYTES {
                return Err(self.too_large());
            }
            expanded += &text[copied_up_to..reference.span.start];
            expanded += &value;
            copied_up_to = reference.span.end;
        }
        Ok(expanded + &text[copied_up_to..])
    }

    fn too_large(&self) -> Diagnosis {
        let message = format!("the variables of `{}` nest too deeply or grow too large", self.entry.name);
        Diagnosis::new(Code::TooLarge, message)
    }

    /// A reference that has no value is noted, and gives an empty text.
    fn value_of(&mut self, reference: &Reference) -> Result<String, Diagnosis> {
        match reference.source {
            Source::Escape => Ok("${".into()),
            Source::File(path) => self.value_of_file(path),
            Source::Variable(name) => self.value_of_variable(name, reference.default),
            Source::Input(name) => self.value_of_input(name, reference.default),
            Source::Secret(secret) => {
                let label = secret.rsplit('/').next().unwrap_or(secret);
                // A placeholder is asked for through such a reference. Any other was written to keep a secret.
                let is_answer = self.inputs.iter().any(|input| input.secret == secret);
                if is_answer {
                    self.value_of_answer(secret, label, reference.default)
                } else {
                    self.value_of_secret(secret, label, reference.default)
                }
            }
        }
    }

    fn value_of_variable(&mut self, name: &str, default: Option<&str>) -> Result<String, Diagnosis> {
        // As in a shell, an empty value gives way to a default.
        if let Some(value) = self.variable(name)?
            && (!value.is_empty() || default.is_none())
        {
            self.secrets.extend(secret_values(name, &value));
            return Ok(value);
        }
        if self.entry.input_vars.iter().any(|var| var.name == name) {
            return self.value_of_input(name, default);
        }
        if let Some(default) = default {
            return self.expand(default);
        }
        self.unset_variables.insert(name.to_owned());
        Ok(String::new())
    }

    fn value_of_input(&mut self, name: &str, default: Option<&str>) -> Result<String, Diagnosis> {
        self.value_of_answer(&secret_name(&self.entry.name, name), name, default)
    }

    /// Like [`Self::value_of_secret`], for a value that is stored only because every answer is.
    fn value_of_answer(&mut self, secret: &str, label: &str, default: Option<&str>) -> Result<String, Diagnosis> {
        let described = self.inputs.iter().find(|input| input.secret == secret);
        let is_password = is_secret_name(label) || described.is_some_and(|input| input.password);
        let answer = self.value_of_secret(secret, label, default)?;
        // A default may itself refer to a secret.
        let may_be_secret = is_password || default.is_some_and(|default| default.contains('$'));
        if !may_be_secret && is_file_or_folder(label, &answer) {
            self.entered_paths.push(answer.clone());
        }
        Ok(answer)
    }

    /// `label` is what to call the secret if the user must be asked for it.
    fn value_of_secret(&mut self, secret: &str, label: &str, default: Option<&str>) -> Result<String, Diagnosis> {
        if let Some(value) = self.stored_secret(secret)? {
            return Ok(value);
        }
        if let Some(default) = default {
            return self.expand(default);
        }
        let described = self.inputs.iter().find(|input| input.secret == secret).cloned();
        self.note_missing(described.unwrap_or_else(|| Input::undescribed(label, secret.to_owned())));
        Ok(String::new())
    }

    fn value_of_file(&mut self, written_path: &str) -> Result<String, Diagnosis> {
        let path = self.default_cwd().join(self.expand_path(written_path)?);
        let value = read_value_file(&path, self.entry.settings.start_timeout())?.trim().to_owned();
        self.secrets.push(value.clone());
        Ok(value)
    }

    pub fn stored_secret(&mut self, name: &str) -> Result<Option<String>, Diagnosis> {
        if let Some(answer) = self.store_answers.get(name) {
            return Ok(answer.clone());
        }
        check_secret_reference(name)?;
        let answer = (self.context.secret)(name)?;
        if let Some(value) = &answer {
            self.secrets.push(value.clone());
        }
        self.store_answers.insert(name.to_owned(), answer.clone());
        Ok(answer)
    }

    pub fn note_missing(&mut self, input: Input) {
        self.missing_inputs.entry(input.secret.clone()).or_insert(input);
    }
}

/// Whether an answer is a path, by its form or by the name of what was asked for.
fn is_file_or_folder(label: &str, answer: &str) -> bool {
    let label = label.to_lowercase();
    is_path(answer) || ["folder", "dir", "directory", "cwd"].iter().any(|ending| label.ends_with(ending))
}

fn path_text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
