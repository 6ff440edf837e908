//! What each step of an install works with. `ecosystem.rs` has the steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use patchbay_config::quote;
use patchbay_diagnosis::{Code, Diagnosis};

use crate::install::Install;
use crate::tools::Tools;

/// Which versions to choose for a new lock file.
#[derive(Default)]
pub(crate) struct Choice {
    /// The version of the server's package, in place of what the entry says.
    pub(crate) version: Option<String>,
    /// Nothing that was published after this time is taken.
    pub(crate) as_of_ms: Option<u64>,
    /// A lock file of npm's whose versions are kept where they still fit.
    pub(crate) start_from: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) tools: &'a Tools,
    /// The folder of the new install.
    pub(crate) folder: &'a Path,
    pub(crate) allowed_scripts: &'a BTreeSet<String>,
}

impl<'a> Step<'a> {
    /// The version that the server runs now, unless its runner chooses one at each start.
    pub(crate) fn present_version(self, locked: Option<&'a Install>) -> Option<&'a str> {
        locked.map(|locked| locked.version.as_str()).or(self.tools.recipe.pinned_version())
    }

    pub(crate) fn write(self, name: &str, text: &str) -> Result<(), Diagnosis> {
        patchbay_storage::write_atomically(&self.folder.join(name), text.as_bytes())
    }

    /// The evidence is exactly the packages' names, from which the window and the terminal make their question.
    pub(crate) fn needs_scripts(self, packages: BTreeSet<String>) -> Diagnosis {
        let message = format!("`{}` does not work without the install scripts of these packages", self.tools.server);
        let options = Vec::from_iter(packages.iter().map(|name| format!("--allow-scripts {}", quote(name))));
        let hint = format!("a script can do all that you can; if you trust them, add {}", options.join(" "));
        Diagnosis::new(Code::NeedsScripts, message)
            .evidence(packages)
            .hint(hint)
            .window_hint("a script can do all that you can, so allow only those that you trust")
    }
}
