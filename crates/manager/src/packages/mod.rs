//! A server's package as the manager sees it: its status, the ways to revive it, and the switch to another install.

pub(crate) mod jobs;
pub(crate) mod revival;
pub(crate) mod status;
pub(crate) mod switch;
