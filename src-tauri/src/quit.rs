//! The ways in which the app ends.

use tauri::{AppHandle, Manager};

use crate::hub::Hub;
use crate::leaving::{Leaving, UnsavedWork};
use crate::{tray, window};

/// Leaves the hub and exits. If this app hosts the hub, its servers are stopped first.
pub async fn now(app: AppHandle) {
    // Stopping can take seconds, which should not look like a hang.
    window::hide(&app);
    app.state::<Hub>().leave().await;
    app.exit(0);
}

/// Quits, unless the window has unsaved work. Then the window is raised, and asks.
pub async fn after_asking(app: AppHandle) {
    if app.state::<UnsavedWork>().ask(Leaving::Quit) {
        window::open(&app);
    } else {
        now(app).await;
    }
}

/// Quits after the window has closed, unless the tray icon is shown. With neither, the user could not see or end the
/// app.
pub async fn unless_in_tray(app: AppHandle) {
    if !tray::is_shown(&app).await {
        now(app).await;
    }
}

pub async fn on_signal(app: AppHandle) {
    match signalled().await {
        Ok(()) => now(app).await,
        Err(error) => tracing::warn!("cannot listen for signals: {error}"),
    }
}

#[cfg(unix)]
async fn signalled() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}

#[cfg(not(unix))]
async fn signalled() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
