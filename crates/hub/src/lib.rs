//! The hub: the manager with its gateway and its control API. A lock allows one hub for each home.
//!
//! The desktop app or the command line holds an [`Api`] and sends it [`requests`]. Every feature works the same whether
//! the hub is in the same process or in another.

mod api;
mod api_handle;
mod background;
mod bridge;
mod cancellations;
#[cfg_attr(unix, path = "detach_unix.rs")]
#[cfg_attr(windows, path = "detach_windows.rs")]
mod detach;
mod events;
mod file_stamp;
mod home_check;
mod host;
mod http;
mod hub;
mod hub_client;
mod hub_environment;
mod installs;
mod invitations;
mod lock;
mod logging;
mod migration;
mod moved_program;
mod open_file_limit;
mod settings;
mod undoable_removals;
mod user_path;

pub use api::types::*;
pub use api::{Effect, Request, Topic, requests};
pub use api_handle::Api;
pub use background::{detach_hub, serve_in_background};
pub use bridge::connect;
pub use events::HubEvent;
pub use host::Host;
pub use hub::{HubKind, HubOptions};
pub use lock::{ServedFile, served_files};
pub use logging::log_to_file;
pub use patchbay_clients::Preview as LinkPreview;
pub use patchbay_gateway::{Bridge, Inventory, Rights, SessionInfo, TokenInfo};
#[cfg(windows)]
pub use user_path::{add_folder_to_path, remove_folder_from_path};

/// Grows when `connect` or `quit` changes in a way that another release would not understand. While this number stays
/// the same, clients go on working through an upgrade.
const API_VERSION: u32 = 1;
/// Grows when any other request or reply changes in such a way.
const REQUESTS_VERSION: u32 = 3;
