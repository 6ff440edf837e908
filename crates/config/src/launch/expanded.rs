//! Which values of an entry are expanded, and in what way.

use indexmap::IndexMap;
use patchbay_diagnosis::Diagnosis;
use serde_json::Value;

use super::context::ValueSources;
use super::expander::Expander;
use super::inputs::{Input, refer_to_answers};
use super::network::Network;
use crate::{MCPServerConfigV2, RemoteTransportConfig, StdioTransportConfig, TransportConfig};

/// What an entry comes to once its values are filled in, and what was lacking.
///
/// It holds real secrets. It has only a transport and no entry, so that it cannot be saved or sent by mistake.
pub(super) struct Expanded {
    pub transport: TransportConfig,
    pub network: Network,
    /// What was filled in from the store or from a file, or is plainly secret.
    pub secrets: Vec<String>,
    pub entered_paths: Vec<String>,
    pub unset_variables: Vec<String>,
    pub missing_inputs: Vec<Input>,
}

pub(super) fn expand(entry: &MCPServerConfigV2, context: &ValueSources) -> Result<Expanded, Diagnosis> {
    let mut entry = entry.clone();
    let inputs = refer_to_answers(&mut entry, context)?;
    let mut expander = Expander::new(&entry, &inputs, context);

    let mut transport = entry.transport.clone();
    let mut network = Network::default();
    match &mut transport {
        TransportConfig::Stdio(stdio) => expand_stdio(stdio, entry.env_file.as_deref(), &mut expander)?,
        TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
            expand_remote(remote, entry.env_file.as_deref(), &mut expander)?;
            network = Network::read(&mut expander, &remote.unset_env)?;
        }
    }
    // Nothing refers to an optional input that has no answer, so the expansion has not come across it.
    for input in &inputs {
        if !input.required && expander.stored_secret(&input.secret)?.is_none() {
            expander.note_missing(input.clone());
        }
    }

    Ok(Expanded {
        transport,
        network,
        secrets: expander.secrets,
        entered_paths: expander.entered_paths,
        unset_variables: expander.unset_variables.into_iter().collect(),
        missing_inputs: expander.missing_inputs.into_values().collect(),
    })
}

fn expand_stdio(
    stdio: &mut StdioTransportConfig,
    env_file: Option<&str>,
    expander: &mut Expander,
) -> Result<(), Diagnosis> {
    let cwd = match stdio.cwd.as_deref() {
        None | Some("") => expander.default_cwd().to_owned(),
        Some(cwd) => expander.default_cwd().join(expander.expand_path(cwd)?),
    };
    if let Some(file) = env_file {
        expander.load_env_file(file, &cwd)?;
    }
    stdio.cwd = Some(cwd.to_string_lossy().into_owned());

    let is_mcp_remote = stdio.args.iter().chain([&stdio.command]).any(|word| word.contains("mcp-remote"));
    stdio.command = expander.expand_path(&stdio.command)?;
    let mut follows_header_option = false;
    for arg in &mut stdio.args {
        let is_header_option = arg == "--header";
        *arg = if is_mcp_remote && follows_header_option {
            expander.expand_mcp_remote_header(arg)?
        } else {
            expander.expand_path(arg)?
        };
        follows_header_option = is_header_option;
    }

    let mut env: IndexMap<String, String> = expander.env_file_variables.clone();
    // `variable` gives the entry's own value, expanded, before an inherited one.
    for name in stdio.env_vars.iter().chain(stdio.env.keys()) {
        if let Some(value) = expander.variable(name)? {
            env.insert(name.clone(), value);
        }
    }
    stdio.env = env;
    Ok(())
}

fn expand_remote(
    remote: &mut RemoteTransportConfig,
    env_file: Option<&str>,
    expander: &mut Expander,
) -> Result<(), Diagnosis> {
    if let Some(file) = env_file {
        expander.load_env_file(file, expander.default_cwd())?;
    }
    remote.url = expander.expand(&remote.url)?;
    if let Some(token) = &mut remote.auth_token {
        *token = expander.expand(token)?;
    }
    for value in remote.headers.values_mut() {
        *value = expander.expand(value)?;
    }
    if let Some(Value::Object(oauth)) = &mut remote.oauth {
        let mut values: Vec<&mut Value> = oauth.values_mut().collect();
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => *text = expander.expand(text)?,
                Value::Array(items) => values.extend(items),
                Value::Object(members) => values.extend(members.values_mut()),
                _ => {}
            }
        }
    }
    for (header, variable) in &remote.env_headers {
        if let Some(value) = expander.variable(variable)? {
            remote.headers.insert(header.clone(), value);
        }
    }
    Ok(())
}
