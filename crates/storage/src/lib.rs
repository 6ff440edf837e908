//! Patchbay's files: where they are, and how they are read, replaced, compared and watched.

mod blocking;
mod clock;
mod difference;
mod digest;
mod home;
mod in_use;
mod lock;
mod private;
mod stored;
mod text;
mod watch;
mod write;

pub use blocking::blocking;
pub use clock::now_ms;
pub use difference::{DiffSign, Difference};
pub use digest::digest;
pub use home::Home;
pub use in_use::retry_while_in_use;
pub use lock::FileLock;
pub use private::make_private;
pub use stored::{Stored, check_version};
pub use text::{
    BOM, MAX_FILE_BYTES, TextFile, decode_text, in_file, line_and_column, read_text, read_text_with_bom, too_large,
    without_bom,
};
pub use watch::{Watch, watch};
pub use write::write_atomically;
