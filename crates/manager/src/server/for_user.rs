//! Puts a server's notifications, questions and failures before the user, with their secrets masked.

use patchbay_connection::Question;
use patchbay_diagnosis::Diagnosis;
use patchbay_storage::now_ms;
use patchbay_wire::{JsonText, Notification, Raw};

use super::Server;
use super::log::LogSource;
use super::status::MAX_SHOWN_BYTES;
use crate::events::Event;
use crate::masking::mask_json;
use crate::origin::Origin;
use crate::remedy::with_fix;

const MAX_SHOWN_METHOD_CHARACTERS: usize = 256;

pub(crate) fn show_notification(server: &Server, notification: &Notification) {
    let Notification { method, params } = notification;
    if method == "notifications/message" {
        let data = params.get("data").map(|data| data.read().unwrap_or_else(|| data.as_str().to_owned()));
        let level: String = params.read("level").unwrap_or_default();
        server.write_log(LogSource::Log, &format!("{level}: {}", data.unwrap_or_default()));
    }
    if server.services.events.for_user.receiver_count() == 0 {
        return;
    }
    let masker = server.services.masker();
    let params = if params.size() <= MAX_SHOWN_BYTES { mask_json(masker, &params.to_raw()) } else { Raw::EMPTY_OBJECT };
    server.services.events.publish(Event::Notification {
        server: server.name().to_string(),
        method: masker.mask(method).chars().take(MAX_SHOWN_METHOD_CHARACTERS).collect(),
        params: JsonText(params),
        ts: now_ms(),
    });
}

/// `caller` is the client whose call caused the question, if that is known.
pub(crate) fn ask_user(server: &Server, question: Question, caller: Option<&Origin>) {
    if let Err(why_not) = server.services.questions.ask_user(&server.name(), question, caller) {
        server.write_log(LogSource::Patchbay, &why_not);
    }
}

/// Masks a failure, and adds the change of the entry that should mend it, if there is one.
pub(crate) fn explain_failure(server: &Server, cause: Diagnosis) -> Diagnosis {
    let cause = server.mask_diagnosis(cause);
    match &server.definition.load().config {
        Ok(config) if cause.fix.is_none() => with_fix(config, cause),
        _ => cause,
    }
}
