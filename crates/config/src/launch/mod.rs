//! From an entry to exactly what is launched. Variables are expanded here and nowhere else. Start with `resolve.rs`.

mod authorization;
mod context;
mod encryption;
mod endpoint;
mod env_file;
mod expanded;
mod expander;
mod inputs;
mod network;
mod process;
mod remote;
mod resolve;
mod sources;
mod value_file;

pub use authorization::{Authorization, has_authorization_header};
pub use context::ValueSources;
pub use encryption::{UNENCRYPTED_HINT, may_be_unencrypted};
pub use endpoint::{Endpoint, Launch, Process, Remote, RemoteAddress};
pub use inputs::Input;
pub use network::{NETWORK_VARIABLES, Network};
