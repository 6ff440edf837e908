//! `patchbay lock`, `unlock`, `outdated`, `update` and `rollback`.

mod going_back;
mod job;
mod lock;
mod outdated;
mod report;
mod update;

pub use self::going_back::{Unlock, roll_back};
pub use self::lock::Lock;
pub use self::outdated::outdated;
pub use self::update::Update;
