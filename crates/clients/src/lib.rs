//! Finds the AI clients on this computer and points them at Patchbay.
//!
//! What sets one client apart from another is in its [`patchbay_config::client::ClientRecord`]. Every change to a
//! client's file is first a [`Plan`], which writes nothing and can be shown; [`Linker::apply`] then carries it out.
//! Everything here blocks on files and on the secret store.

mod client_settings;
mod discover;
mod file;
mod import;
mod limits;
mod link;
mod machine;
mod paths;

pub use discover::{Installed, Offer, discover, discover_for_import, offers};
pub use import::import;
pub use limits::Limits;
pub use link::{
    Adoption, Kept, LinkOptions, Linker, Plan, Preview, RemoteEntry, SignInNeed, UnlinkedServer, WithdrawnTools,
    is_in_temporary_folder, linked_clients, needs_migration,
};
pub use machine::Machine;
pub use patchbay_config::client::System;
