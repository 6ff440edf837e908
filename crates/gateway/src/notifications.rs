//! Which notifications and questions are passed on, from a server to a client and the other way.

use patchbay_wire::{LogLevel, Notification};

/// Whether the method is one of the hub's own, `patchbay.*`. Such a message from a server or a client is never passed
/// on.
pub(crate) fn is_hub_method(method: &str) -> bool {
    method.starts_with("patchbay.")
}

/// Whether a log message is at least as severe as `wanted`. A message with no valid level passes.
pub(crate) fn is_at_least(log_message: &Notification, wanted: LogLevel) -> bool {
    log_message.params.read::<LogLevel>("level").is_none_or(|level| level >= wanted)
}
