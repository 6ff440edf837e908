//! Lets the page ask the user before its unsaved work is dropped by closing the window or quitting.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use tauri::ipc::Channel;

/// A way in which the window goes away.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Leaving {
    Close,
    Quit,
}

/// Holds a channel to the page for as long as the page has unsaved work.
#[derive(Default)]
pub struct UnsavedWork(Mutex<Option<Channel<Leaving>>>);

impl UnsavedWork {
    pub fn set(&self, page: Option<Channel<Leaving>>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = page;
    }

    /// Has the page ask the user, if it has unsaved work. If this gives true, the page does the rest.
    pub fn ask(&self, leaving: Leaving) -> bool {
        match &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(page) => page.send(leaving).is_ok(),
            None => false,
        }
    }
}
