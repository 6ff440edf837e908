//! Data that a server keeps among its installed files, as the official memory server does with `memory.jsonl`.
//!
//! A file is data if the install did not make it, or if it has changed since. Every function here blocks.

mod carry;
mod manifest;
mod place;

pub(crate) use self::carry::{Data, carry, remove_stale, set_aside};
pub(crate) use self::manifest::{MANIFEST_FILE, Manifest};
pub(crate) use self::place::Place;
