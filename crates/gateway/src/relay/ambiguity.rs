//! Refuses a message that a lenient server could read otherwise than Patchbay does, and so carry out unchecked.

use patchbay_connection::wire::{Object, loose_spelling};

use super::{invalid_params, no_such_method};

/// The requests to which a rule applies, or that Patchbay answers itself so that one can.
const CHECKED_METHODS: &[&str] = &[
    "tools/call",
    "tools/list",
    "initialize",
    "logging/setLevel",
    "resources/subscribe",
    "resources/unsubscribe",
    "subscriptions/listen",
    "tasks/cancel",
    "tasks/get",
    "tasks/list",
    "tasks/result",
    "tasks/update",
];

/// Whether a server could take this method for a request to which a rule applies, even if it comes without an id.
pub(crate) fn resembles_checked_request(method: &str) -> bool {
    let loose = loose_spelling(method);
    CHECKED_METHODS.iter().any(|checked| loose_spelling(checked) == loose)
}

/// Checks that a request's method, and the keys that rules go by, can be read in only one way.
pub(super) fn check_request(method: &str, params: &Object) -> Result<(), Object> {
    if !CHECKED_METHODS.contains(&method) && resembles_checked_request(method) {
        return Err(no_such_method(method));
    }
    let checked_keys: &[&str] = match method {
        "tools/call" => &["name", "arguments"],
        _ if method.starts_with("tasks/") => &["taskId"],
        _ => return Ok(()),
    };
    for (key, _) in params.iter() {
        if key == "_meta" || checked_keys.contains(&key) {
            continue;
        }
        let loose = loose_spelling(key);
        if let Some(meant) = checked_keys.iter().find(|checked| loose_spelling(checked) == loose) {
            return Err(invalid_params(format!("the key `{key}` could be taken for `{meant}`")));
        }
    }
    Ok(())
}
