//! Reading other programs' configs, and what people paste. Importing runs nothing and expands nothing.
//!
//! A text goes through `text` (which drives the rest), `readers` (text to a tree), `containers` (where the entries
//! are), `entries` (what the file says about each) and `translate` (the client's keys to Patchbay's).

mod blanks;
pub mod client;
mod client_config;
mod command_lines;
mod connect;
mod containers;
mod difference;
mod entries;
mod entry;
mod line_kind;
mod literal_references;
mod mcp_add;
mod mcp_remote;
mod other_programs;
mod paste;
mod portable_fingerprint;
mod project_paths;
mod readers;
mod scripts;
mod session;
mod shell;
mod suggested_name;
mod syntax;
mod text;
mod tool_switches;
mod translate;
mod variables;
mod words;
mod write_back;

pub use client::ClientKind;
pub use client_config::ClientConfig;
pub use connect::{Connect, DEFAULT_PORT};
pub use difference::EntryDifference;
pub use entry::{Entry, EntryWarning, WarningKind};
pub use syntax::Syntax;
pub use text::{import, import_with};
pub use variables::InheritedVariable;
pub use words::{program_name, variable_assignment};
pub use write_back::{WriteBack, WrittenBack};
