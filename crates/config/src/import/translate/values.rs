//! Translates the variables in an entry's values, and warns of values that may not arrive as they were meant.

use serde_json::{Value, json};

use super::Translation;
use crate::entry::{each_text, setting_in_words};
use crate::import::WarningKind;
use crate::import::client::{Expansion, Quirk};
use crate::import::containers::members;
use crate::references::{Source, references};

impl Translation {
    /// Without quotes, a version such as 1.10 loses its zero, a long id its last digits, and YAML's `~` is null.
    pub(super) fn check_unquoted_values(&mut self) {
        for key in ["args", "env", "headers"] {
            let values = self.fields.get(key).map(members).unwrap_or_default();
            if values.iter().any(|(_, value)| value.is_f64() || (key == "args" && value.is_null())) {
                let setting = setting_in_words(key);
                self.warn(format!("a value without quotes in {setting} may not arrive as typed: put it in quotes"));
            }
        }
    }

    /// Writes as `${NAME}` each `$NAME` that Goose would fill in. Any other `$` is part of the value.
    pub(super) fn brace_own_variables(&mut self) {
        if !self.has_quirk(Quirk::BareReferencesToOwnVariables) {
            return;
        }
        let env = self.fields.get("env").cloned().unwrap_or_default();
        let listed = self.fields.get("env_keys").and_then(Value::as_array).cloned().unwrap_or_default();
        for key in ["url", "headers"] {
            let Some(value) = self.fields.get_mut(key) else { continue };
            each_text(key, value, &mut |_, text| {
                let written = text.clone();
                for reference in references(&written, true).into_iter().rev() {
                    if let Source::Variable(name) = reference.source
                        && reference.default.is_none()
                        && (env.get(name).is_some() || listed.contains(&json!(name)))
                    {
                        text.replace_range(reference.span, &format!("${{{name}}}"));
                    }
                }
            });
        }
    }

    /// Looks for references that Patchbay would expand otherwise than the client does.
    pub(super) fn check_references(&mut self) {
        let text = self.text();
        if text.contains("${CLAUDE_PLUGIN_ROOT}") {
            self.note_loss("${CLAUDE_PLUGIN_ROOT} is set only by Claude Code: put the plugin's folder in its place");
        }
        if text.contains("${config:") || text.contains("${command:") {
            self.note_loss("${config:…} and ${command:…} are set only by VS Code: put their values in their place");
        }
        let Some(client) = self.client else { return };
        match client.record().variables.expansion {
            Expansion::Braced => {}
            Expansion::BracedAndBare => {
                if has_bare_reference(&text) {
                    self.set_if_absent("bare_variables", true);
                }
                if self.fields.get("env").is_some_and(has_percent_reference) {
                    self.note_loss("%NAME% is not expanded by Patchbay: write it as ${NAME}");
                }
            }
            Expansion::Never | Expansion::NoneKnown => {
                // `mcp-remote` expands the references in its headers itself.
                if text.contains("${") && !text.contains("mcp-remote") {
                    let title = client.title();
                    let message =
                        format!("Patchbay expands ${{…}}, which {title} does not: write $${{…}} to pass it on");
                    self.warn_of(WarningKind::ExpandsReferences, message);
                }
            }
        }
    }

    /// Translates Goose's `env_keys` and Codex's `env_vars`, which name variables without giving their values.
    pub(super) fn translate_variable_lists(&mut self) {
        if let Some(Value::Array(names)) = self.take("env_keys") {
            for name in names {
                let description = "Goose keeps this in its own keyring, so it could not be imported.";
                self.push("input_vars", json!({ "name": name, "description": description, "password": true }));
            }
        }
        let Some(Value::Array(variables)) = self.fields.get_mut("env_vars") else { return };
        let has_remote_variable = variables.iter().any(|variable| variable["source"] == "remote");
        for variable in variables {
            if variable.is_object() {
                *variable = variable["name"].take();
            }
        }
        if has_remote_variable {
            self.note_loss("`env_vars` names a variable of Codex's remote executor, which Patchbay cannot read");
        }
    }
}

/// Whether `text` has a `$NAME`.
fn has_bare_reference(text: &str) -> bool {
    text.split('$').skip(1).any(|after_dollar| after_dollar.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
}

/// Whether a value of `env` begins with a `%NAME%`.
fn has_percent_reference(env: &Value) -> bool {
    let Some(env) = env.as_object() else { return false };
    env.values().filter_map(Value::as_str).any(|value| value.starts_with('%') && value[1..].contains('%'))
}
