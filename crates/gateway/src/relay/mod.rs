//! Answers a client's messages, whichever way they came.
//!
//! A tool call goes from `messages` to `dispatch` to `call`, which asks `resolve` where it belongs and hands it to the
//! manager. A modern client's call goes through `modern_call` first.

mod built_in;
mod call;
mod compatibility;
pub(crate) mod context;
pub(crate) mod dispatch;
pub(crate) mod errors;
mod handshake;
mod lists;
pub(crate) mod messages;
mod modern_call;
mod refusals;
mod request;
mod resolve;
mod resources;
mod subscriptions;
