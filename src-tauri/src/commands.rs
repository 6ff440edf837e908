//! The commands behind the window's `Backend` (ui/src/api/tauri.ts).

use std::path::PathBuf;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::HubEvent;
use serde_json::{Map, Value};
use tauri::ipc::{Channel, InvokeBody, Request};
use tauri::{AppHandle, Manager, State, Url, Window};

use crate::hub::Hub;
use crate::leaving::{Leaving, UnsavedWork};
use crate::preferences::Preferences;
use crate::subscription::Subscription;

#[tauri::command]
pub async fn api(hub: State<'_, Hub>, method: String, params: Value) -> Result<Value, Diagnosis> {
    hub.api().await?.send_json(&method, params).await
}

#[tauri::command]
pub async fn events(
    hub: State<'_, Hub>,
    subscription: State<'_, Subscription>,
    channel: Channel<Vec<HubEvent>>,
) -> Result<(), Diagnosis> {
    subscription.begin(hub.api().await?.clone(), channel);
    Ok(())
}

#[tauri::command]
pub async fn open_url(url: Url) -> Result<(), Diagnosis> {
    crate::browser::open(&url)
}

/// The request's body is the file, and its header `file-name` has the name as `name=…`, encoded like a query.
#[tauri::command]
pub async fn download(app: AppHandle, request: Request<'_>) -> Result<PathBuf, Diagnosis> {
    let name =
        request.headers().get("file-name").and_then(|header| url::form_urlencoded::parse(header.as_bytes()).next());
    let (Some((_, name)), InvokeBody::Raw(content)) = (name, request.body()) else {
        return Err(Diagnosis::new(Code::Usage, "a download needs a name and bytes"));
    };
    // A Linux desktop may name no folder for downloads.
    let folder = app.path().download_dir().or_else(|_| app.path().home_dir().map(|home| home.join("Downloads")));
    let folder =
        folder.map_err(|error| Diagnosis::new(Code::Io, format!("there is no folder for downloads: {error}")))?;
    crate::downloads::save(&folder, &name, content)
}

#[tauri::command]
pub fn preferences(preferences: State<'_, Preferences>) -> Map<String, Value> {
    preferences.all()
}

#[tauri::command]
pub fn set_preference(preferences: State<'_, Preferences>, key: &str, value: Value) {
    preferences.set(key, value);
}

#[tauri::command]
pub async fn starts_at_login() -> bool {
    crate::autostart::is_enabled()
}

#[tauri::command]
pub async fn set_starts_at_login(enabled: bool) -> Result<(), Diagnosis> {
    crate::autostart::set_enabled(enabled)
}

#[tauri::command]
pub fn ask_before_leaving(unsaved_work: State<'_, UnsavedWork>, ask: Channel<Leaving>) {
    unsaved_work.set(Some(ask));
}

#[tauri::command]
pub fn leave_unasked(unsaved_work: State<'_, UnsavedWork>) {
    unsaved_work.set(None);
}

#[tauri::command]
pub async fn close_window(window: Window) {
    window.destroy().ok();
}

#[tauri::command]
pub async fn quit(app: AppHandle) {
    crate::quit::now(app).await;
}
