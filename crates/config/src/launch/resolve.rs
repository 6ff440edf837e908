//! Making a [`Launch`] of an entry, or saying what is still lacking.

use std::time::SystemTime;

use indexmap::IndexSet;
use patchbay_diagnosis::{Code, Diagnosis};

use super::context::ValueSources;
use super::endpoint::{Endpoint, Launch, Remote};
use super::expanded::{Expanded, expand};
use super::inputs::Input;
use super::process::build_process;
use super::remote::{build_remote, secrets_sent_by};
use crate::quoting::quote;
use crate::sensitive::secret_values;
use crate::{BaseEnvironment, MCPServerConfigV2, Rejected, TransportConfig};

impl MCPServerConfigV2 {
    /// Fills in variables, secrets and inputs, or fails and names those that have no value. It may block on files and
    /// on the secret store.
    pub fn resolve(&self, context: &ValueSources) -> Result<Launch, Diagnosis> {
        let expanded = expand(self, context)?;
        // Encryption is checked first, so that the user is not asked for a key that Patchbay would then refuse to send.
        self.check_expanded_encryption(&expanded)?;
        self.check_complete(&expanded)?;
        let Expanded { mut transport, network, mut secrets, mut entered_paths, .. } = expanded;

        let invalid = |reason| Rejected { name: self.name.clone(), reason };
        let endpoint = match &transport {
            TransportConfig::Stdio(stdio) => {
                Endpoint::Process(build_process(stdio, self.settings.environment, context.env).map_err(invalid)?)
            }
            TransportConfig::Http(config) | TransportConfig::Sse(config) | TransportConfig::Websocket(config) => {
                let remote = build_remote(self.transport_type(), config, network).map_err(invalid)?;
                self.check_token_expiry(&remote)?;
                secrets.extend(secrets_sent_by(&remote));
                Endpoint::Remote(remote)
            }
        };
        // The path of a remote server's address may be all that guards it.
        if transport.stdio().is_none() {
            entered_paths.clear();
        }
        transport.each_value(&mut |name, value| secrets.extend(secret_values(name, value)));
        let distinct_secrets: IndexSet<String> = secrets.into_iter().filter(|secret| !secret.is_empty()).collect();

        Ok(Launch {
            name: self.name.clone(),
            id: self.name.as_str().into(),
            endpoint,
            pinned_revision: self.protocol_version.pinned().map(str::to_owned),
            start_timeout: self.settings.start_timeout(),
            call_timeout: self.settings.call_timeout(),
            secrets: distinct_secrets.into_iter().collect(),
            entered_paths,
        })
    }

    /// The error that [`Self::resolve`] gives while these values are missing.
    pub fn needs(&self, missing: &[Input]) -> Diagnosis {
        let required: Vec<&Input> = missing.iter().filter(|input| input.required).collect();
        needs_input(&self.name, &required)
    }

    /// The values that the user has yet to supply, optional ones included. While a required one is among them,
    /// [`Self::resolve`] fails with [`Code::NeedsInput`].
    pub fn missing_inputs(&self, context: &ValueSources) -> Result<Vec<Input>, Diagnosis> {
        Ok(expand(self, context)?.missing_inputs)
    }

    fn check_complete(&self, expanded: &Expanded) -> Result<(), Diagnosis> {
        if expanded.missing_inputs.iter().any(|input| input.required) {
            return Err(self.needs(&expanded.missing_inputs));
        }
        if !expanded.unset_variables.is_empty() {
            return Err(unset_variables(&self.name, &expanded.unset_variables, self.settings.environment));
        }
        Ok(())
    }

    fn check_token_expiry(&self, remote: &Remote) -> Result<(), Diagnosis> {
        if remote.expires_at.is_some_and(|expiry| expiry <= SystemTime::now()) {
            let message = format!("the key of `{}` has expired, so it was not sent", self.name);
            let hint = "enter a new key (`auth_token`), and change or remove its `expires_at`";
            return Err(Diagnosis::new(Code::TokenExpired, message).hint(hint));
        }
        Ok(())
    }
}

fn needs_input(server: &str, missing: &[&Input]) -> Diagnosis {
    let mut names = Vec::new();
    let mut descriptions = Vec::new();
    let mut commands = Vec::new();
    for input in missing {
        names.push(input.name.as_str());
        let facts: Vec<&str> = [&input.description, &input.link].into_iter().filter_map(Option::as_deref).collect();
        if !facts.is_empty() {
            descriptions.push(format!("{}: {}", input.name, facts.join(" ")));
        }
        commands.push(format!("`patchbay secret set {}`", quote(&input.secret)));
    }
    Diagnosis::new(Code::NeedsInput, format!("`{server}` needs a value for {}", names.join(", ")))
        .evidence(descriptions)
        .hint(format!("enter it in Patchbay's window, or with {}", commands.join(" and ")))
        .window_hint("the server cannot start until you enter it")
}

fn unset_variables(server: &str, names: &[String], environment: BaseEnvironment) -> Diagnosis {
    let (noun, verb) = if names.len() == 1 { ("variable", "is") } else { ("variables", "are") };
    let message = format!("`{server}` uses the {noun} {}, which {verb} not set", names.join(", "));
    let first = names.first().map_or("", String::as_str);
    let place = match environment {
        BaseEnvironment::Client => "where you start the client",
        BaseEnvironment::Login | BaseEnvironment::Minimal => "in your shell's profile",
    };
    Diagnosis::new(Code::UnsetVariable, message)
        .hint(format!("set {first} {place}, or give it a default: ${{{first}:-value}}"))
        .window_hint(format!("put the value in place of ${{{first}}} in the server's settings, or set {first} {place}"))
}
