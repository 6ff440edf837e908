//! What the doctor found, with all else that a bug report needs and nothing that it must not have.

use std::collections::BTreeMap;

use patchbay_config::{MASK, MCPServerConfigV2, mask_secrets_in_text};
use patchbay_secrets::Masker;
use serde_json::{Value, json};

use crate::blocking;
use crate::doctor::Checkup;
use crate::manager::MCPServerManager;

const VERSION: u32 = 1;
const LOG_LINES: usize = 100;
const PROGRAMS: [&str; 7] = ["node", "npx", "uv", "uvx", "python", "python3", "docker"];

impl MCPServerManager {
    /// The report on these checkups, as indented JSON.
    pub async fn report(&self, checkups: &[Checkup]) -> String {
        let path = self.options().environment.variables().await.get("PATH").cloned();
        let store = self.store();
        let (programs, store) = blocking(move || {
            let find =
                |name| (name, which::which_in(name, path.as_ref(), ".").ok().map(|found| found.display().to_string()));
            (BTreeMap::from(PROGRAMS.map(find)), store.and_then(|store| store.kind()))
        })
        .await;
        let servers = checkups.iter().map(|checkup| {
            let server = self.server(&checkup.server).ok();
            let log = server.as_ref().map(|server| server.log()).unwrap_or_default();
            let log: Vec<_> = log[log.len().saturating_sub(LOG_LINES)..].iter().map(|line| &line.text).collect();
            let entry = server.as_ref().and_then(|server| server.config().ok()).as_ref().map(entry);
            json!({"checkup": checkup, "entry": entry, "log": log})
        });
        let mut report = json!({
            "version": VERSION,
            "patchbay": env!("CARGO_PKG_VERSION"),
            "system": format!("{} ({})", sysinfo::System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
            "secret_store": store.map_or_else(|cause| json!(cause.message), |kind| json!(kind)),
            "programs": programs,
            "servers": servers.collect::<Vec<_>>(),
        });
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        scrub(&mut report, self.masker(), home.as_ref().and_then(|home| home.to_str()));
        format!("{report:#}\n")
    }
}

/// A report is public, so it also hides the values that merely might be keys.
fn entry(config: &MCPServerConfigV2) -> Value {
    let mut entry = config.masked().to_entry();
    let fields = entry.as_object_mut().into_iter().flatten();
    let tables = fields.filter(|(key, _)| ["env", "headers", "custom_env"].contains(&key.as_str()));
    for value in tables.filter_map(|(_, table)| table.as_object_mut()).flat_map(|table| table.values_mut()) {
        if !value.as_str().is_some_and(is_one_reference) {
            *value = MASK.into();
        }
    }
    entry
}

fn is_one_reference(text: &str) -> bool {
    let inner = text.trim_start_matches("Bearer ").strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    inner.is_some_and(|inner| !inner.contains('}') && !inner.contains(":-"))
}

fn scrub(value: &mut Value, masker: &Masker, home: Option<&str>) {
    match value {
        Value::String(text) => {
            let without_known = masker.mask(text);
            let masked = mask_secrets_in_text(&without_known);
            *text = home.map_or_else(|| masked.to_string(), |home| masked.replace(home, "~"));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, masker, home)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scrub(field, masker, home)),
        _ => {}
    }
}
