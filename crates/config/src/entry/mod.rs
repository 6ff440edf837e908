//! One server's entry: its keys, and reading and writing it. Start with the table in `keys.rs`.

mod choices;
mod fields;
mod input_var;
mod key;
mod keys;
mod labels;
mod legacy;
mod oauth;
mod read;
mod rule_keys;
mod server_facts;
mod settings;
mod stray_rules;
mod transport;
mod typescript;
mod values;
mod write;

pub(crate) use choices::with_one_bearer;
pub use choices::{AuthTokenType, BaseEnvironment, OnToolChange, Record, Scope, Start};
pub(crate) use fields::{kind_of, spellings};
pub use input_var::{InputKind, InputVar};
pub use key::{Change, Key, Section};
pub(crate) use keys::key_named;
pub use keys::{ENTRY_KEYS, MCPServerConfigV2, RemoteTransportConfig, Settings, StdioTransportConfig};
pub(crate) use labels::label_of;
pub use labels::setting_in_words;
#[allow(deprecated)]
pub use legacy::{MCPServerConfig, MCPServerConfigWrapper};
pub use oauth::{OAuth, OAuthResource};
pub use read::is_remote_entry;
pub(crate) use rule_keys::is_rule_key;
pub use server_facts::{ListCapability, MCPCapabilities, ProtocolVersion, ResourcesCapability, ServerInfo};
pub(crate) use stray_rules::stray_rule;
pub use transport::{Addressing, MCPTransportType, TransportConfig};
pub use typescript::entry_typescript;
pub(crate) use values::{UNNAMED_ARGUMENT, each_text};
