//! The one window. Closing destroys it, which frees the webview's memory; opening makes a new one.

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::json;
use tauri::window::Color;
use tauri::{AppHandle, LogicalSize, Manager, Theme, Url, WebviewUrl, WebviewWindowBuilder, Window, WindowEvent};
use tauri_plugin_notification::NotificationExt;

use crate::leaving::{Leaving, UnsavedWork};
use crate::preferences::Preferences;
use crate::subscription::Subscription;

const LABEL: &str = "main";
const SIZE_KEY: &str = "windowSize";
const DEFAULT_SIZE: LogicalSize<f64> = LogicalSize::new(1200.0, 760.0);
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(900.0, 600.0);
/// `--canvas` of the dark theme, so that the window does not flash white before the page is drawn.
const DARK_CANVAS: Color = Color(0x0e, 0x0f, 0x12, 0xff);

/// GTK panics where there is no display, so this check comes first.
pub fn check_display() -> Result<(), Diagnosis> {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"].iter().any(|name| std::env::var_os(name).is_some());
    if has_display || !cfg!(target_os = "linux") {
        return Ok(());
    }
    let problem = Diagnosis::new(Code::Usage, "there is no display to open the window on");
    Err(problem.hint("`patchbay open` shows the same window in a browser"))
}

/// Raises the window, making it first if there is none.
pub fn open(app: &AppHandle) {
    let app = app.clone();
    // On Windows, making a webview inside an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        let opened = match app.get_webview_window(LABEL) {
            Some(window) => window.unminimize().and_then(|()| window.show()).and_then(|()| window.set_focus()),
            None => create(&app),
        };
        if let Err(error) = opened {
            tracing::error!("could not open the window: {error}");
        }
    });
}

/// Raises the window on its dashboard, which is where a new one opens.
pub fn open_dashboard(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(LABEL) {
        window.eval("location.hash = '#/dashboard'").ok();
    }
    open(app);
}

/// Brings the user to something that waits for them. A desktop may refuse to raise a window, hence the notification.
pub fn ask_for_attention(app: &AppHandle, title: &str, detail: &str) {
    if app.get_webview_window(LABEL).is_some_and(|window| window.is_focused().unwrap_or(false)) {
        return;
    }
    open(app);
    // Only the title is plain text on every system. Linux desktops may read the body as markup.
    let mut detail = one_line(detail);
    if cfg!(target_os = "linux") {
        detail = detail.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    let body = format!("{detail}\nAnswer it in Patchbay.");
    let notification = app.notification().builder().title(one_line(title)).body(body.trim_start());
    if let Err(error) = notification.show() {
        tracing::warn!("could not show a notification: {error}");
    }
}

/// As much of a text as a notification has room for.
fn one_line(text: &str) -> String {
    const MAX_CHARS: usize = 160;
    let mut line = text.chars().take(MAX_CHARS).collect::<String>().replace(char::is_control, " ");
    if text.chars().nth(MAX_CHARS).is_some() {
        line.push('…');
    }
    line
}

pub fn hide(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(LABEL) {
        window.hide().ok();
    }
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    match event {
        WindowEvent::Resized(size) if size.width > 0 && !window.is_maximized().unwrap_or(true) => {
            let size = size.to_logical::<f64>(window.scale_factor().unwrap_or(1.0));
            window.state::<Preferences>().set(SIZE_KEY, json!(size));
        }
        WindowEvent::CloseRequested { api, .. } if window.state::<UnsavedWork>().ask(Leaving::Close) => {
            api.prevent_close()
        }
        WindowEvent::Destroyed => {
            window.state::<Subscription>().end();
            window.state::<UnsavedWork>().set(None);
        }
        _ => {}
    }
}

fn create(app: &AppHandle) -> tauri::Result<()> {
    let saved = app.try_state::<Preferences>().and_then(|preferences| preferences.get(SIZE_KEY));
    let size = saved.and_then(|size| serde_json::from_value(size).ok()).unwrap_or(DEFAULT_SIZE);
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Patchbay")
        .inner_size(size.width.max(MIN_SIZE.width), size.height.max(MIN_SIZE.height))
        .min_inner_size(MIN_SIZE.width, MIN_SIZE.height)
        .prevent_overflow()
        .center()
        // The page stores nothing. The webview's own files stay out of the home, or the webview would create the home
        // again after the user has moved it.
        .data_directory(app.path().app_cache_dir()?.join("webview"))
        // Tauri's own handler would keep dropped files from the page.
        .disable_drag_drop_handler()
        .on_navigation(is_own_page)
        .build()?;
    if window.theme()? == Theme::Dark {
        window.set_background_color(Some(DARK_CANVAS))?;
    }
    Ok(())
}

fn is_own_page(url: &Url) -> bool {
    if cfg!(windows) { url.host_str() == Some("tauri.localhost") } else { url.scheme() == "tauri" }
}
