//! Whether the desktop has somewhere to show a tray icon.

/// Making the icon succeeds on Linux even where nothing shows it, as on plain GNOME, so ask the session bus.
#[cfg(target_os = "linux")]
pub async fn is_present() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = async {
        let bus = zbus::Connection::session().await?;
        let watcher = zbus::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER).await?;
        watcher.get_property("IsStatusNotifierHostRegistered").await
    };
    matches!(tokio::time::timeout(std::time::Duration::from_secs(5), ask).await, Ok(Ok(true)))
}

/// macOS and Windows always have one.
#[cfg(not(target_os = "linux"))]
pub async fn is_present() -> bool {
    true
}
