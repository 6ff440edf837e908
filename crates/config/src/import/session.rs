//! What pasted lines change in the shell for the lines after them: its variables and its folder.

use indexmap::IndexMap;
use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Value, json};

use super::blanks::is_example_path;
use super::project_paths::is_rooted;
use super::shell::CURRENT_FOLDER;
use super::words::variable_assignment;
use crate::MCPServerConfigV2;
use crate::entry::each_text;
use crate::placeholders::placeholders;
use crate::references::{Source, references};
use crate::secret_words::is_secret_name;
use crate::sensitive::secret_values;

/// Every variable is copied into every entry.
const MAX_COPIED_VARIABLES: usize = 1000;
/// Values that name each other can double on each line.
const MAX_FILLED_BYTES: usize = 1024 * 1024;
/// A shorter value may be part of a secret by chance.
const MIN_PART_OF_SECRET: usize = 8;

/// Stands for a folder that the lines name only from wherever their reader happens to be.
const ASKED_FOLDER: &str = "${input:folder}";

#[derive(Default)]
pub(super) struct Session {
    variables: IndexMap<String, Variable>,
    filled_bytes: usize,
    /// The index of an entry, and the name of a variable that it has only because that was exported.
    exports: Vec<(usize, String)>,
    /// Where `cd` has led. It is relative if no line gave a whole path.
    folder: Option<String>,
}

struct Variable {
    value: String,
    line: usize,
    is_exported: bool,
    /// Whether a secret or a blank is told by this variable, and might not be where the variable is named.
    stays_a_reference: bool,
    is_named: bool,
    is_copied: bool,
}

impl Session {
    pub fn set_variables(&mut self, words: &[&str], line: usize) {
        let exports = matches!(words, ["export" | "set", ..]);
        for (name, value) in words.iter().filter_map(|word| variable_assignment(word)) {
            let value = value.as_str().unwrap_or_default().to_owned();
            let is_exported = exports || self.variables.get(&name).is_some_and(|earlier| earlier.is_exported);
            let is_blank = value.contains("$(") || !placeholders(&value).is_empty();
            let stays_a_reference = is_blank || is_secret_name(&name) || !secret_values(&name, &value).is_empty();
            let variable = Variable { value, line, is_exported, stays_a_reference, is_named: false, is_copied: false };
            self.variables.insert(name, variable);
        }
    }

    /// `word` with the folder and the variables that earlier lines have given. A key is then found by the place that it
    /// is put in, whatever its variable was called.
    pub fn fill_in(&mut self, word: &str) -> Result<String, Diagnosis> {
        let assigned_name = word.split_once('=').map(|(name, _)| name);
        let mut filled = String::new();
        let mut copied_up_to = 0;
        for reference in references(word, false) {
            let Source::Variable(name) = reference.source else { continue };
            let Some(variable) = self.variables.get_mut(name) else { continue };
            variable.is_named = true;
            let takes_default = variable.value.is_empty() && reference.default.is_some();
            if takes_default || (variable.stays_a_reference && assigned_name != Some(name)) {
                continue;
            }
            self.filled_bytes += variable.value.len();
            if self.filled_bytes > MAX_FILLED_BYTES {
                return Err(Diagnosis::new(Code::TooLarge, "the variables of these lines are too large"));
            }
            filled += &word[copied_up_to..reference.span.start];
            if word.starts_with('{') {
                let quoted = json!(variable.value).to_string();
                filled += &quoted[1..quoted.len() - 1];
            } else {
                filled += &variable.value;
            }
            copied_up_to = reference.span.end;
        }
        Ok(self.with_folder(&(filled + &word[copied_up_to..])))
    }

    /// Gives an entry the variables that are exported and those that it still names, unless it has its own values for
    /// them. `index` is its place among the entries.
    pub fn add_variables(&mut self, entry: &mut Value, index: usize) -> Result<(), Diagnosis> {
        if (index + 1) * self.variables.len() > MAX_COPIED_VARIABLES {
            return Err(Diagnosis::new(Code::TooLarge, "these lines have too many servers and variables"));
        }
        let mut env = entry["env"].as_object().cloned().unwrap_or_default();
        let mut text = entry.to_string();
        // A variable's value may name an earlier variable.
        for (name, variable) in self.variables.iter_mut().rev() {
            let reference = format!("${{{name}}}");
            let has_own_value = env.get(name).is_some_and(|own| *own != reference);
            let is_named = text.contains(&reference) || text.contains(&format!("${{{name}:-"));
            if has_own_value || !(variable.is_exported || is_named) {
                continue;
            }
            text += &variable.value;
            env.insert(name.clone(), json!(variable.value));
            variable.is_copied = true;
            if !is_named && !variable.stays_a_reference {
                self.exports.push((index, name.clone()));
            }
        }
        if !env.is_empty() {
            entry["env"] = env.into();
        }
        Ok(())
    }

    /// Takes out each exported variable that has served to fill in a key. Its name does not say that it is a secret, so
    /// it would be saved in the clear.
    pub fn remove_copies_of_secrets(&self, entries: &mut [Value]) {
        let mut secrets = Vec::new();
        for entry in entries.iter_mut() {
            each_text("", entry, &mut |name, text| secrets.extend(secret_values(name, text)));
        }
        for (index, name) in &self.exports {
            let Some(env) = entries[*index]["env"].as_object_mut() else { continue };
            let value = env.get(name).and_then(Value::as_str).unwrap_or_default();
            let is_in_value = |secret: &String| {
                value.contains(secret.as_str()) || (value.len() >= MIN_PART_OF_SECRET && secret.contains(value))
            };
            if self.variables[name].is_named && secrets.iter().any(is_in_value) {
                env.shift_remove(name);
            }
        }
    }

    pub fn warn_of_unused_variables(&self, warnings: &mut Vec<String>) {
        for variable in self.variables.values().filter(|variable| !variable.is_named && !variable.is_copied) {
            let line = variable.line;
            warnings.push(format!("line {line} sets a variable that no server gets: `export` it before the command"));
        }
    }

    pub fn change_folder(&mut self, folder: &str) {
        match &mut self.folder {
            _ if folder == "-" => self.folder = None,
            Some(current) if !is_rooted(folder) => current.extend(["/", folder]),
            _ => self.folder = Some(folder.to_owned()),
        }
    }

    /// The folder as an entry can say it.
    fn folder_to_save(&self) -> Option<&str> {
        let folder = self.folder.as_deref()?;
        // A longer one is no path, and would multiply the size of the text.
        let is_usable = folder.len() < 1024 && is_rooted(folder) && !is_example_path(folder);
        Some(if is_usable { folder } else { ASKED_FOLDER })
    }

    fn with_folder(&self, word: &str) -> String {
        word.replace(CURRENT_FOLDER, self.folder_to_save().unwrap_or(CURRENT_FOLDER))
    }

    pub fn add_folder(&self, entry: &mut Value, warnings: &mut Vec<String>) {
        let Some(folder) = self.folder_to_save() else { return };
        if entry["command"].is_null() || !entry["cwd"].is_null() {
            return;
        }
        if folder != ASKED_FOLDER {
            entry["cwd"] = folder.into();
            return;
        }
        if MCPServerConfigV2::from_entry("", entry).is_ok_and(|(server, _)| server.needs_its_folder()) {
            entry["cwd"] = folder.into();
        }
        if entry.to_string().contains(ASKED_FOLDER) {
            let description = format!("The whole path of the folder {}.", self.folder.as_deref().unwrap_or_default());
            entry["input_vars"] = json!([{ "name": "folder", "type": "input", "description": description }]);
            warnings.push("`cd` does not give the folder's whole path, so that will be asked for".into());
        } else {
            warnings.push("`cd` was left out: set the folder (`cwd`) if the server needs it".into());
        }
    }
}
