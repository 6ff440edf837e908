//! Locking and updating servers: the trial of a new install, the trials that wait for a yes, and the daily check.

pub(crate) mod passed;
pub(crate) mod trial;
pub(crate) mod upkeep;
