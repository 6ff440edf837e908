//! Windows has no login shell. The user's variables are in the registry, from which a new terminal gets them too.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::variables::{Variables, WINDOWS_USER_FOLDERS, canonical_name, is_desktop_session_variable, own_variables};
use crate::win32;

static LAST_READ: Mutex<Option<Arc<Variables>>> = Mutex::new(None);

pub(super) async fn variables() -> Option<Arc<Variables>> {
    tokio::task::spawn_blocking(|| LAST_READ.lock().get_or_insert_with(|| Arc::new(user_variables())).clone())
        .await
        .ok()
}

/// Has the variables read again when they are next needed. The user may have installed a program meanwhile.
pub fn outdate_login_variables() {
    *LAST_READ.lock() = None;
}

/// The variables of a new terminal in this session, or this process's own if Windows does not give those.
pub fn user_variables() -> Variables {
    let own = own_variables();
    let Ok(entries) = win32::variables_at_sign_in() else { return Variables::clone(&own) };
    let mut variables = Variables::new();
    for (name, value) in entries.iter().filter_map(|entry| entry.split_once('=')) {
        if !name.is_empty() {
            variables.insert(canonical_name(name), value.to_owned());
        }
    }
    for (name, value) in own.iter() {
        let is_missing = is_desktop_session_variable(name) && !variables.contains_key(name);
        if is_missing || WINDOWS_USER_FOLDERS.contains(&name.as_str()) {
            variables.insert(name.clone(), value.clone());
        }
    }
    variables
}
