//! The tray icon: a live menu, and what its items do.

mod host;
mod menu;
mod sign_in;

use std::sync::Arc;
use std::time::Duration;

use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, Terminal, requests};
use tauri::menu::MenuEvent;
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Manager};
use tokio::sync::Notify;

use self::menu::{Contents, Item};
use crate::hub::Hub;
use crate::{quit, window};

const ID: &str = "patchbay";
/// The least time between two updates of the menu, so that starting many servers does not rebuild it for each.
const UPDATE_INTERVAL: Duration = Duration::from_millis(200);

/// Makes the icon. The app runs on where that fails, as it does with no session bus.
pub fn create(app: &AppHandle) {
    let tray = Contents::default().build(app).and_then(|menu| {
        let icon = tauri::include_image!("icons/128x128.png");
        TrayIconBuilder::with_id(ID).icon(icon).tooltip("Patchbay").menu(&menu).on_menu_event(on_click).build(app)
    });
    if let Err(error) = tray {
        tracing::warn!("no tray icon: {error}");
    }
}

/// Whether the user can see the icon.
pub async fn is_shown(app: &AppHandle) -> bool {
    app.tray_by_id(ID).is_some() && host::is_present().await
}

/// Reads the hub's state into the menu now, and again whenever the returned handle is notified.
pub fn keep_current(app: AppHandle, api: Api) -> Arc<Notify> {
    let changed = Arc::new(Notify::new());
    let waiting = Arc::clone(&changed);
    tauri::async_runtime::spawn(async move {
        let mut shown = Contents::default();
        loop {
            let contents = Contents::read(&api).await.unwrap_or_default();
            // Replacing the menu closes it on some systems, so it is replaced only when its contents differ.
            if contents != shown {
                shown = contents.clone();
                show(&app, contents);
            }
            tokio::time::sleep(UPDATE_INTERVAL).await;
            waiting.notified().await;
        }
    });
    changed
}

fn show(app: &AppHandle, contents: Contents) {
    let Some(tray) = app.tray_by_id(ID) else { return };
    // Off the main thread, each item would wait for a turn of the event loop.
    let replace = move || {
        if let Err(error) = contents.build(tray.app_handle()).and_then(|menu| tray.set_menu(Some(menu))) {
            tracing::warn!("could not update the tray: {error}");
        }
    };
    app.run_on_main_thread(replace).ok();
}

fn on_click(app: &AppHandle, event: MenuEvent) {
    let Some(item) = Item::with_id(event.id()) else { return };
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        if let Err(problem) = perform(&app, item).await
            && problem.code != Code::Cancelled
        {
            window::report_failure(&app, "That did not work", &problem);
        }
    });
}

async fn perform(app: &AppHandle, item: Item) -> Result<(), Diagnosis> {
    let hub = app.state::<Hub>();
    match item {
        Item::Open | Item::Answer | Item::FixFile => window::open(app),
        Item::Review(_) | Item::Updates => window::open_dashboard(app),
        Item::Quit => quit::after_asking(app.clone()).await,
        Item::Ping => hub.api().await?.send(requests::Ping {}).await?,
        Item::StartAll => hub.api().await?.send(requests::StartAll {}).await?,
        Item::StopAll => hub.api().await?.send(requests::StopAll {}).await?,
        Item::Start(name) => {
            hub.api().await?.send(requests::StartServer { name, terminal: Terminal::default() }).await?;
        }
        Item::Stop(name) => hub.api().await?.send(requests::StopServer { name }).await?,
        Item::Assign { client, profile } => hub.api().await?.send(requests::AssignProfile { client, profile }).await?,
        Item::Restart { name, now } => {
            hub.api().await?.send(requests::RestartServer { name, now, terminal: Terminal::default() }).await?;
        }
        Item::SignIn(name) => sign_in::run(hub.api().await?, name).await?,
    }
    Ok(())
}
