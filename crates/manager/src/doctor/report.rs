//! Writes the bug report of `patchbay doctor --report`: the checkups, with each server's entry and log and some facts
//! about the system. Secrets are masked, because the user will share the report.

use std::collections::BTreeMap;

use patchbay_config::{MASK, MCPServerConfigV2, mask_secrets_in_text};
use patchbay_secrets::Masker;
use patchbay_storage::blocking;
use serde_json::{Value, json};

use super::checkup::Checkup;
use crate::options::ManagerOptions;
use crate::server_table::ServerTable;

const FORMAT_VERSION: u32 = 1;
const MAX_LOG_LINES: usize = 100;
/// The programs that servers are usually started with. The report says where on the `PATH` each is.
const PROGRAMS: [&str; 7] = ["node", "npx", "uv", "uvx", "python", "python3", "docker"];

pub(crate) async fn report(servers: &ServerTable, options: &ManagerOptions, checkups: &[Checkup]) -> String {
    let path = options.environment.variables().await.get("PATH").cloned();
    let programs = blocking(move || find_programs(path)).await;
    let store = servers.services.launcher.secret_store();
    let secret_store = match blocking(move || store?.kind()).await {
        Ok(kind) => json!(kind),
        Err(cause) => json!(cause.message),
    };
    let server_reports: Vec<Value> = checkups.iter().map(|checkup| server_report(servers, checkup)).collect();
    let mut report = json!({
        "version": FORMAT_VERSION,
        "patchbay": env!("CARGO_PKG_VERSION"),
        "system": format!("{} ({})", sysinfo::System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
        "secret_store": secret_store,
        "programs": programs,
        "servers": server_reports,
    });
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    scrub(&mut report, servers.services.masker(), home.as_ref().and_then(|home| home.to_str()));
    format!("{report:#}\n")
}

fn find_programs(path: Option<String>) -> BTreeMap<&'static str, Option<String>> {
    let mut programs = BTreeMap::new();
    for name in PROGRAMS {
        let found = which::which_in(name, path.as_ref(), ".").ok();
        programs.insert(name, found.map(|program| program.display().to_string()));
    }
    programs
}

fn server_report(servers: &ServerTable, checkup: &Checkup) -> Value {
    let Ok(server) = servers.get(&checkup.server) else { return json!({"checkup": checkup, "entry": null, "log": []}) };
    let log = server.log();
    let last_lines: Vec<_> = log[log.len().saturating_sub(MAX_LOG_LINES)..].iter().map(|line| &line.text).collect();
    let entry = server.config().ok().map(|config| masked_entry(&config));
    json!({"checkup": checkup, "entry": entry, "log": last_lines})
}

/// A report is public, so every variable and header is masked, unless its value is only a reference.
fn masked_entry(config: &MCPServerConfigV2) -> Value {
    let mut entry = config.masked().to_entry();
    for key in ["env", "headers", "custom_env"] {
        let Some(table) = entry.get_mut(key).and_then(Value::as_object_mut) else { continue };
        for value in table.values_mut() {
            if !value.as_str().is_some_and(is_one_reference) {
                *value = MASK.into();
            }
        }
    }
    entry
}

/// Whether the text is just `${NAME}` or `Bearer ${NAME}`. A default, as in `${NAME:-default}`, could be a key.
fn is_one_reference(text: &str) -> bool {
    let inner = text.trim_start_matches("Bearer ").strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    inner.is_some_and(|inner| !inner.contains('}') && !inner.contains(":-"))
}

/// Masks the secrets in every text, and writes the home folder as `~`.
fn scrub(value: &mut Value, masker: &Masker, home: Option<&str>) {
    match value {
        Value::String(text) => {
            let without_known = masker.mask(text);
            let masked = mask_secrets_in_text(&without_known);
            *text = home.map_or_else(|| masked.to_string(), |home| masked.replace(home, "~"));
        }
        Value::Array(items) => {
            for item in items {
                scrub(item, masker, home);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                scrub(field, masker, home);
            }
        }
        _ => {}
    }
}
