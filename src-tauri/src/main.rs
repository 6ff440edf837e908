//! The desktop app: a window and a tray icon. It turns clicks into requests to the hub's `Api`, and decides nothing
//! about servers.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod autostart;
mod browser;
mod commands;
mod downloads;
mod events;
mod hub;
mod leaving;
mod preferences;
mod quit;
mod server_commands;
mod single_instance;
mod subscription;
mod tray;
mod window;

use std::error::Error;
use std::process::ExitCode;

use patchbay_storage::Home;
use tauri::{Manager, RunEvent};

use crate::hub::Hub;
use crate::leaving::UnsavedWork;
use crate::preferences::Preferences;
use crate::subscription::Subscription;

/// Starts the app in the tray with no webview, as at login.
const HIDDEN: &str = "--hidden";

const USAGE: &str = "Usage: patchbay-desktop [--hidden]

  --hidden  Start in the tray, with no window

The command line is a program of its own: see `patchbay --help`.";

fn main() -> ExitCode {
    let has_flag = |flag: &str| std::env::args_os().skip(1).any(|arg| arg == flag);
    if has_flag("--help") || has_flag("-h") {
        println!("{USAGE}");
    } else if has_flag("--version") || has_flag("-V") {
        println!("patchbay-desktop {}", env!("CARGO_PKG_VERSION"));
    } else if let Err(error) = run(has_flag(HIDDEN)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(hidden: bool) -> Result<(), Box<dyn Error>> {
    window::check_display()?;
    let home = Home::locate()?;
    home.create()?;
    patchbay_hub::log_to_file(&home, "desktop");

    let mut builder = tauri::Builder::default();
    if let Some(plugin) = single_instance::plugin(&home) {
        builder = builder.plugin(plugin);
    }
    let app = builder
        .plugin(tauri_plugin_notification::init())
        .manage(Hub::new(home.clone()))
        .manage(Subscription::default())
        .manage(UnsavedWork::default())
        .invoke_handler(tauri::generate_handler![
            commands::api,
            commands::ask_before_leaving,
            commands::close_window,
            commands::download,
            commands::events,
            commands::leave_unasked,
            commands::open_url,
            commands::preferences,
            commands::quit,
            commands::set_preference,
            commands::set_starts_at_login,
            commands::starts_at_login,
            server_commands::is_server_alive,
            server_commands::list_tools,
            server_commands::list_tools_from_config,
            server_commands::start_server,
            server_commands::start_server_v2,
            server_commands::stop_server,
        ])
        .on_window_event(window::on_event)
        .setup(move |app| {
            let app = app.handle();
            app.manage(Preferences::open(&home));
            tray::create(app);
            tauri::async_runtime::spawn(events::follow(app.clone()));
            tauri::async_runtime::spawn(quit::on_signal(app.clone()));
            if !hidden {
                window::open(app);
            }
            Ok(())
        })
        .build(tauri::generate_context!())?;

    app.run(|app, event| match event {
        // Tauri asks to exit, with no code, when the last window closes.
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            tauri::async_runtime::spawn(quit::unless_in_tray(app.clone()));
        }
        // Logging out, and ⌘Q on macOS, arrive here without passing through `quit`.
        RunEvent::Exit => tauri::async_runtime::block_on(app.state::<Hub>().leave()),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open(app),
        _ => {}
    });
    Ok(())
}
