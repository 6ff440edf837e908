//! Pointing a client's entries at Patchbay, and back.
//!
//! Each command of a [`Linker`] has a file: `linking`, `giving`, `undo`, `rename` and `migration` work out a [`Plan`],
//! most of them by means of an `Editor`, and `apply` carries it out.

mod adopt;
mod apply;
mod backup;
mod connect_entry;
mod editor;
mod giving;
mod keys;
mod linker;
mod linking;
mod losses;
mod merging;
mod migration;
mod moved;
mod plan;
mod preview;
mod program;
mod record;
mod rename;
mod saved;
mod server_settings;
mod sign_in;
mod timeouts;
mod undo;
mod unlinked;
mod variables;

use connect_entry::{is_merged_entry, leads_to, server_of};
pub use linker::Linker;
pub use linking::LinkOptions;
pub use migration::needs_migration;
pub use plan::Plan;
pub use preview::{Adoption, Kept, Preview};
pub use program::is_in_temporary_folder;
pub use record::{WithdrawnTools, linked_clients};
pub use sign_in::{RemoteEntry, SignInNeed};
pub use unlinked::UnlinkedServer;
