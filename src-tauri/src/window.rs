//! The one window. Closing destroys it, which frees the webview's memory; opening makes a new one.

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::json;
use tauri::window::Color;
use tauri::{
    AppHandle, LogicalSize, Manager, Theme, Url, UserAttentionType, WebviewUrl, WebviewWindowBuilder, Window,
    WindowEvent,
};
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
    show(app, true);
}

fn show(app: &AppHandle, takes_focus: bool) {
    let app = app.clone();
    // On Windows, making a webview inside an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        let opened = match app.get_webview_window(LABEL) {
            Some(window) if takes_focus => {
                window.unminimize().and_then(|()| window.show()).and_then(|()| window.set_focus())
            }
            Some(window) => window.request_user_attention(Some(UserAttentionType::Critical)),
            None => create(&app, takes_focus),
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

/// Tells the user of something that waits for them. The window does not take the focus, since they may be typing in
/// another program.
pub fn ask_for_attention(app: &AppHandle, title: &str, detail: &str) {
    if app.get_webview_window(LABEL).is_some_and(|window| window.is_focused().unwrap_or(false)) {
        return;
    }
    show(app, false);
    notify(app, title, format!("{}\nAnswer it in Patchbay.", one_line(detail)).trim_start());
}

/// Tells of a failure that has no place on screen, such as that of a tray item.
pub fn report_failure(app: &AppHandle, title: &str, problem: &Diagnosis) {
    notify(app, title, &one_line(&problem.message));
}

fn notify(app: &AppHandle, title: &str, body: &str) {
    // Only the title is plain text on every system. Linux desktops may read the body as markup.
    let mut body = body.to_owned();
    if cfg!(target_os = "linux") {
        body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    if let Err(error) = app.notification().builder().title(one_line(title)).body(body).show() {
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

fn create(app: &AppHandle, takes_focus: bool) -> tauri::Result<()> {
    let saved = app.try_state::<Preferences>().and_then(|preferences| preferences.get(SIZE_KEY));
    let size = saved.and_then(|size| serde_json::from_value(size).ok()).unwrap_or(DEFAULT_SIZE);
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Patchbay")
        .inner_size(size.width.max(MIN_SIZE.width), size.height.max(MIN_SIZE.height))
        .min_inner_size(MIN_SIZE.width, MIN_SIZE.height)
        .prevent_overflow()
        .center()
        .focused(takes_focus)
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
