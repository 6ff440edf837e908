//! Locked installs of the packages that `npx`, `uvx` and their like would fetch again at each start.
//!
//! A [`Recipe`] is what an entry's command asks for. A [`Job`] turns it into an [`Install`] with npm, uv or Docker, in
//! a numbered folder of its own. The server's [`Lock`] says which install is current, and is replaced in one step.
//! Nothing here speaks MCP: the hub tries an install before the manager switches to it.

mod check;
mod clearing;
mod data;
mod docker;
mod ecosystem;
mod goal;
mod in_use;
mod install;
mod job;
mod locks;
mod npm;
mod prepare;
mod python;
mod recipe;
mod runner_folders;
mod step;
mod switch;
mod time;
mod tools;
mod versions;

pub use check::check_for_newer;
pub use clearing::ACCEPTED_TOOLS_FILE;
pub use goal::Goal;
pub use install::Install;
pub use job::{Candidate, Installed, Job};
pub use locks::{Lock, Locks};
pub use prepare::locked_process;
pub use recipe::{Recipe, Unlockable};
pub use switch::MovedData;
pub use time::date_of;
pub use tools::{Progress, Tools};
pub use versions::{NewerReleases, VersionChange};
