//! Signing in from the tray, with no window.

use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, requests};

use crate::browser;

pub async fn run(api: &Api, name: String) -> Result<(), Diagnosis> {
    let address = api.send(requests::BeginSignIn { name: name.clone() }).await?;
    let Some(url) = address.and_then(|address| address.parse().ok()) else { return Ok(()) };
    browser::open(&url)?;
    api.send(requests::FinishSignIn { name, pasted: None }).await
}
