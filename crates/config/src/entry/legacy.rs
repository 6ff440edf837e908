//! The first entry format, which keeps working.
#![allow(deprecated)]

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::{
    Addressing, MCPServerConfigV2, MCPTransportType, RemoteTransportConfig, Settings, StdioTransportConfig,
    TransportConfig, command_line, read,
};

/// A server in the legacy format. Deserializing one rejects an entry that only [`MCPServerConfigV2`] can hold.
#[deprecated(note = "use MCPServerConfigV2, which this converts into")]
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct MCPServerConfig {
    /// The server's name.
    pub name: String,
    /// Its transport. If absent: stdio, or remote where there is a `url` and no `command`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<MCPTransportType>,
    /// The program, for stdio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its environment; for a remote server, the values of `${NAME}`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// The address of a remote server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// With no `url`, the port on localhost. The default is 8080.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// How Patchbay runs and shares it.
    #[serde(flatten)]
    pub settings: Settings,
    /// The keys that mean nothing to Patchbay.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl From<MCPServerConfig> for MCPServerConfigV2 {
    /// A stdio server with no command gets an empty one, which [`Self::resolve`] refuses.
    fn from(old: MCPServerConfig) -> Self {
        let is_stdio = match old.transport {
            Some(transport) => transport == MCPTransportType::Stdio,
            None => old.command.is_some() || old.url.is_none(),
        };
        let transport = if is_stdio {
            let (mut command, mut args) = (old.command.unwrap_or_default(), old.args);
            if args.is_empty()
                && let Some((first, rest)) = command_line::words_of(&command).unwrap_or_default().split_first()
            {
                (command, args) = (first.clone(), rest.to_vec());
            }
            TransportConfig::Stdio(StdioTransportConfig { command, args, env: old.env, ..Default::default() })
        } else {
            let fields = RemoteTransportConfig { custom_env: old.env, ..Default::default() };
            TransportConfig::at(old.transport, old.url, old.port, fields)
        };
        Self { settings: old.settings, extra: old.extra, ..Self::new(old.name, transport) }
    }
}

impl MCPServerConfig {
    /// The inverse of the conversion, for a definition that was read from a legacy entry.
    fn narrowed(server: MCPServerConfigV2) -> Self {
        let kind = server.transport_type();
        let base = Self { name: server.name, settings: server.settings, extra: server.extra, ..Self::default() };
        match server.transport {
            TransportConfig::Stdio(StdioTransportConfig { command, args, env, .. }) => {
                let is_one_word = !args.is_empty() || command_line::words_of(&command).is_ok_and(|w| w.len() == 1);
                let command = if is_one_word { command } else { command_line::quote(&command) };
                Self { transport: Some(kind), command: Some(command), args, env, ..base }
            }
            TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
                let (transport, url, port) = match remote.addressing {
                    Addressing::Typed => (Some(kind), Some(remote.url), None),
                    Addressing::Untyped => (None, Some(remote.url), None),
                    Addressing::Port { transport, port } => (Some(transport), None, Some(port)),
                };
                Self { transport, url, port, env: remote.custom_env, ..base }
            }
        }
    }
}

impl<'de> Deserialize<'de> for MCPServerConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match MCPServerConfigWrapper::deserialize(deserializer)? {
            MCPServerConfigWrapper::Legacy(old) => Ok(old),
            MCPServerConfigWrapper::V2(server) => Err(de::Error::custom(format!(
                "`{}` has fields that the legacy format would lose: pass it as a V2 entry",
                server.name
            ))),
        }
    }
}

impl fmt::Debug for MCPServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MCPServerConfigV2::from(self.clone()).fmt(f)
    }
}

/// A named entry in either format. It is V2 if it has any field that only V2 has.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "it lives only until `into_v2`")]
pub enum MCPServerConfigWrapper {
    /// The current format.
    V2(MCPServerConfigV2),
    /// The legacy format.
    Legacy(MCPServerConfig),
}

impl MCPServerConfigWrapper {
    /// The definition, converted if need be.
    pub fn into_v2(self) -> MCPServerConfigV2 {
        match self {
            Self::V2(server) => server,
            Self::Legacy(old) => old.into(),
        }
    }
}

impl<'de> Deserialize<'de> for MCPServerConfigWrapper {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = Value::deserialize(deserializer)?;
        let server = read::named(&entry).map_err(de::Error::custom)?;
        Ok(if read::is_v2(&entry) { Self::V2(server) } else { Self::Legacy(MCPServerConfig::narrowed(server)) })
    }
}
