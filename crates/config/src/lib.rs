//! Turns config text into servers' entries, and edits it in place.
//!
//! Text becomes [`MCPServerConfigV2`] values through [`parse_text`] or [`import()`]. They keep their variables as
//! written until [`MCPServerConfigV2::resolve`] makes a [`Launch`] of one. Nothing here starts a program or opens a
//! connection.

mod address;
mod built_ins;
mod command_line;
mod container;
mod document;
mod entry;
mod entry_text;
mod identity;
mod import;
mod json;
mod launch;
mod parsed;
mod pattern;
mod placeholders;
mod profile;
mod quoting;
mod references;
mod removed_server;
mod secret_words;
mod sensitive;
mod servers_file;
mod tool_patterns;
mod typed_command;

pub use address::is_public_address;
pub use command_line::split_command_line;
pub use container::{MAX_SERVERS, parse_server_configs, parse_text, parse_value};
pub use document::{Document, OTHER_KEYS};
#[allow(deprecated)]
pub use entry::{
    Addressing, AuthTokenType, BaseEnvironment, Change, ENTRY_KEYS, InputKind, InputVar, Key, ListCapability,
    MCPCapabilities, MCPServerConfig, MCPServerConfigV2, MCPServerConfigWrapper, MCPTransportType, OAuth,
    OAuthResource, OnToolChange, ProtocolVersion, Record, RemoteTransportConfig, ResourcesCapability, Scope, Section,
    ServerInfo, Settings, Start, StdioTransportConfig, TransportConfig, entry_typescript, is_remote_entry,
    setting_in_words,
};
pub use entry_text::EntryText;
pub use identity::{Identities, Identity, ServerId, suites_folder};
pub use import::{
    ClientConfig, ClientKind, Connect, DEFAULT_PORT, Entry, EntryDifference, EntryWarning, InheritedVariable, Syntax,
    WarningKind, WriteBack, WrittenBack, client, import, import_with, program_name, variable_assignment,
};
pub use json::{JsonDocument, parse_json};
pub use launch::{
    Authorization, Endpoint, Input, Launch, NETWORK_VARIABLES, Network, Process, Remote, RemoteAddress,
    UNENCRYPTED_HINT, ValueSources, has_authorization_header, may_be_unencrypted,
};
pub use parsed::{Parsed, Rejected, Warning};
pub use profile::{Profile, Profiles, ToolChoice};
pub use quoting::{Shell, quote};
pub use removed_server::RemovedServer;
pub use secret_words::{is_secret_name, words_of_name};
pub use sensitive::{
    LaunchValues, MASK, SIGN_IN_PREFIX, Secret, check_secret_reference, is_internal_secret, mask_secrets_in_json,
    mask_secrets_in_text, secret_name, secrets_in_text,
};
pub use servers_file::{Saved, ServersFile};
pub use typed_command::{CommandLine, TypedCommand, is_file_at_full_path};
