//! Patchbay's files: where they are, and how they are read, replaced and watched.

mod home;
mod private;
mod stored;
mod text;
mod watch;
mod write;

pub use home::Home;
pub use private::make_private;
pub use stored::Stored;
pub(crate) use stored::check_version;
pub(crate) use text::{MAX_BYTES, in_file, too_large};
pub use text::{TextFile, decode_text, read_text};
pub use watch::{Watch, watch};
pub use write::{FileLock, write_atomically};
