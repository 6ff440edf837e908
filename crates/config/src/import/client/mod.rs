//! What Patchbay knows about each AI client. To add a client, write its record in `records.rs`.
//!
//! Other code never asks which client it has. It reads the client's [`ClientRecord`], or asks for a [`Quirk`].

mod location;
mod quirk;
mod record;
mod records;
mod telltale;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

pub use location::{Location, System};
use patchbay_diagnosis::{Code, Diagnosis};
pub use quirk::Quirk;
pub use record::{
    ClientRecord, CommandStyle, ConfigFormat, EntryFormat, Expansion, FilesIn, NameRules, OptionalVariable,
    PassedVariables, Policy, ProjectList, ReferenceStyle, RuleSyntax, SettingsFiles, SignInStore, StoredInput,
    TimeoutKey, TimeoutRules, ToolLimits, TypeName, TypeNames, VariableRules,
};
pub use records::ClientKind;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use telltale::Telltale;

use super::syntax::Syntax;

impl ClientKind {
    /// The client's name as its makers write it. `Display` gives its id, which the command line takes.
    pub fn title(self) -> &'static str {
        self.record().title
    }

    /// What to call a connected client: its title if `name` is the id of a known client, and otherwise `name`.
    pub fn title_of(name: &str) -> &str {
        let known: Result<Self, value::Error> = Self::deserialize(name.into_deserializer());
        known.map_or(name, |client| client.title())
    }

    /// The syntax of the user's config file.
    pub fn syntax(self) -> Syntax {
        self.record().config.syntax
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.record().quirks.contains(&quirk)
    }

    pub fn allows_hyphen_in_tool_names(self) -> bool {
        self.record().tools.allows_hyphen
    }

    /// Whether the client keeps some of its variables from a server unless the server's entry names them.
    pub fn withholds_variables(self) -> bool {
        self.record().variables.passed != PassedVariables::All
    }

    /// Whether the client gives a server only the variables that its entry names, apart from a few such as `PATH`.
    pub fn passes_only_named_variables(self) -> bool {
        self.record().variables.passed == PassedVariables::OnlyNamed
    }

    /// What this client's file says for the value of the variable `name`. Some clients have no way to say it.
    pub fn variable_reference(self, name: &str) -> Option<String> {
        match self.record().variables.reference? {
            ReferenceStyle::Dollar => Some(format!("${{{name}}}")),
            ReferenceStyle::DollarEnv => Some(format!("${{env:{name}}}")),
            ReferenceStyle::Env => Some(format!("{{env:{name}}}")),
        }
    }

    /// The client whose file `path` is, if the path says. The mark nearest to the end of the path decides.
    pub fn of_path(path: &Path) -> Option<Self> {
        let path = format!("/{}", path.to_string_lossy().to_lowercase().replace('\\', "/"));
        let mut mark_ends = Vec::new();
        for client in Self::ALL {
            for mark in client.record().config.path_marks {
                if let Some(start) = path.rfind(mark) {
                    mark_ends.push((start + mark.len(), client));
                }
            }
        }
        let (_, client) = mark_ends.into_iter().max()?;
        Some(client)
    }

    /// The client whose file `config` is, if it has a key that only one client uses.
    pub(super) fn of_shape(config: &Value) -> Option<Self> {
        let mut candidates = Vec::new();
        for client in Self::ALL {
            if let Some(telltale) = client.record().config.telltale
                && telltale.is_in(config)
            {
                candidates.push((telltale, client));
            }
        }
        let (_, client) = candidates.into_iter().min()?;
        Some(client)
    }
}

impl fmt::Display for ClientKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for ClientKind {
    type Err = Diagnosis;

    fn from_str(name: &str) -> Result<Self, Diagnosis> {
        for client in Self::ALL {
            if client.to_string().eq_ignore_ascii_case(name) {
                return Ok(client);
            }
        }
        let known = Self::ALL.map(|client| client.to_string()).join(", ");
        let message = format!("there is no client called `{name}`");
        Err(Diagnosis::new(Code::Usage, message).hint(format!("use one of {known}")))
    }
}
