//! Opening the user's browser.

/// Gives whether a browser was started. With no display, `xdg-open` would start a text browser on this very terminal.
pub fn open(url: &str) -> bool {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(browser) = variable("BROWSER") {
        return open::with_detached(url, browser).is_ok();
    }
    let has_desktop = cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"].into_iter().any(|name| variable(name).is_some());
    has_desktop && open::that_detached(url).is_ok()
}
