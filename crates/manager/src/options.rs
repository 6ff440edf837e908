//! How a manager is set up.

use std::path::PathBuf;

use patchbay_packages::Locks;
use patchbay_process::Environment;
use patchbay_secrets::SecretStore;
use patchbay_storage::Home;

/// The default keeps nothing on disk, and runs servers as this process would.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ManagerOptions {
    /// Where catalogs and the user's stops are kept.
    pub home: Option<Home>,
    /// Without these, every server runs as its entry is written.
    pub locks: Option<Locks>,
    /// Where `${secret:NAME}` is read from.
    pub secrets: Option<SecretStore>,
    /// Where servers get their variables.
    pub environment: Environment,
    /// Where a server with no `cwd` runs. `None` is the current folder.
    pub default_cwd: Option<PathBuf>,
}
