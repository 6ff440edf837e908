//! The requests about `patchbay` on the user's PATH.

use std::sync::Arc;

use patchbay_diagnosis::Diagnosis;
use patchbay_storage::blocking;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Effect, Request, Topic};
use crate::hub::Hub;
use crate::user_path::{self, PathStatus};

/// Whether a new terminal finds this `patchbay`.
#[derive(Serialize, Deserialize, TS)]
pub struct GetPathStatus {}

impl Request for GetPathStatus {
    const METHOD: &str = "path_status";
    const EFFECT: Effect = Effect::Reads(&[Topic::UserPath]);
    type Reply = PathStatus;

    async fn run(self, hub: &Arc<Hub>) -> Result<PathStatus, Diagnosis> {
        let machine = hub.machine().await?;
        Ok(blocking(move || user_path::status(&patchbay_process::patchbay_program(), &machine)).await)
    }
}

/// Puts `patchbay` on the user's PATH, and says what it changed for that.
#[derive(Serialize, Deserialize, TS)]
pub struct AddToPath {}

impl Request for AddToPath {
    const METHOD: &str = "add_to_path";
    const EFFECT: Effect = Effect::Changes(&[Topic::UserPath]);
    type Reply = String;

    async fn run(self, hub: &Arc<Hub>) -> Result<String, Diagnosis> {
        let machine = hub.machine().await?;
        blocking(move || user_path::add(&patchbay_process::patchbay_program(), &machine)).await
    }
}
