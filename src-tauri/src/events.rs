//! Reacts to the hub's events, with or without a window: refreshes the tray, raises the window, or quits.

use futures_util::StreamExt;
use patchbay_config::ClientKind;
use patchbay_hub::HubEvent;
use patchbay_manager::{Approval, Event};
use tauri::{AppHandle, Manager};

use crate::hub::Hub;
use crate::{quit, tray, window};

pub async fn follow(app: AppHandle) {
    let hub = app.state::<Hub>();
    let api = match hub.api().await {
        Ok(api) => api,
        Err(problem) => return tracing::error!("no hub: {problem}"),
    };
    let mut batches = api.events();
    let refresh_tray = tray::keep_current(app.clone(), api.clone());
    while let Some(batch) = batches.next().await {
        for event in batch {
            match event {
                HubEvent::Manager(Event::Server { .. } | Event::ServerRemoved { .. })
                | HubEvent::Manager(Event::QuestionClosed { .. } | Event::ApprovalClosed { .. })
                | HubEvent::ClientsChanged
                | HubEvent::ConfigChanged
                | HubEvent::Hub { .. }
                | HubEvent::Lagged => refresh_tray.notify_one(),
                HubEvent::Manager(Event::Question { question }) => {
                    refresh_tray.notify_one();
                    window::ask_for_attention(&app, &format!("{} has a question", question.server), "");
                }
                HubEvent::Manager(Event::Approval { approval }) => {
                    refresh_tray.notify_one();
                    let Approval { client, server, tool, arguments, .. } = approval;
                    let client = ClientKind::title_of(&client);
                    window::ask_for_attention(&app, &format!("{client} wants to call {tool} of {server}"), &arguments);
                }
                HubEvent::Pinged => window::open_dashboard(&app),
                HubEvent::Quit => return quit::now(app.clone()).await,
                _ => {}
            }
        }
    }
}
