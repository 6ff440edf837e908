//! The legacy entry format, from before V2, which keeps working.
#![allow(deprecated)]

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::keys::{MCPServerConfigV2, RemoteTransportConfig, Settings, StdioTransportConfig};
use super::read::{is_v2, read_named_entry};
use super::transport::{Addressing, MCPTransportType, TransportConfig};
use crate::command_line::words_of_command;
use crate::quoting::Shell;

/// A server in the legacy format. Deserializing one rejects an entry that only [`MCPServerConfigV2`] can hold.
#[deprecated(note = "use MCPServerConfigV2, which this converts into")]
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct MCPServerConfig {
    pub name: String,
    /// If absent: stdio, or remote where there is a `url` and no `command`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<MCPTransportType>,
    /// The program, for stdio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The server's environment; for a remote server, the values of `${NAME}`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub env: IndexMap<String, String>,
    /// The address of a remote server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// With no `url`, the port on localhost. The default is 8080.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(flatten)]
    pub settings: Settings,
    /// The keys that mean nothing to Patchbay.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl From<MCPServerConfig> for MCPServerConfigV2 {
    /// A stdio server with no command gets an empty one, which [`Self::resolve`] refuses.
    fn from(legacy: MCPServerConfig) -> Self {
        let is_stdio = match legacy.transport {
            Some(transport) => transport == MCPTransportType::Stdio,
            None => legacy.command.is_some() || legacy.url.is_none(),
        };
        let transport = if is_stdio {
            let command = legacy.command.unwrap_or_default();
            let mut stdio = StdioTransportConfig { command, args: legacy.args, env: legacy.env, ..Default::default() };
            if stdio.args.is_empty()
                && let Ok(words) = words_of_command(&stdio.command)
                && let Some((program, args)) = words.split_first()
            {
                stdio.command = program.clone();
                stdio.args = args.to_vec();
            }
            TransportConfig::Stdio(stdio)
        } else {
            let remote = RemoteTransportConfig { custom_env: legacy.env, ..Default::default() };
            TransportConfig::at(legacy.transport, legacy.url, legacy.port, remote)
        };
        Self { settings: legacy.settings, extra: legacy.extra, ..Self::new(legacy.name, transport) }
    }
}

impl MCPServerConfig {
    /// The inverse of the conversion. `server` must have been read from a legacy entry, or keys are lost.
    fn from_v2(server: MCPServerConfigV2) -> Self {
        let transport = Some(server.transport_type());
        let mut legacy = Self { name: server.name, settings: server.settings, extra: server.extra, ..Self::default() };
        match server.transport {
            TransportConfig::Stdio(StdioTransportConfig { command, args, env, .. }) => {
                let is_one_word = words_of_command(&command).is_ok_and(|words| words.len() == 1);
                let command = if args.is_empty() && !is_one_word { Shell::Entry.quote(&command) } else { command };
                Self { transport, command: Some(command), args, env, ..legacy }
            }
            TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
                legacy.env = remote.custom_env;
                match remote.addressing {
                    Addressing::Typed => Self { transport, url: Some(remote.url), ..legacy },
                    Addressing::Untyped => Self { url: Some(remote.url), ..legacy },
                    Addressing::Port { transport, port } => {
                        Self { transport: Some(transport), port: Some(port), ..legacy }
                    }
                }
            }
        }
    }
}

impl<'de> Deserialize<'de> for MCPServerConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match MCPServerConfigWrapper::deserialize(deserializer)? {
            MCPServerConfigWrapper::Legacy(legacy) => Ok(legacy),
            MCPServerConfigWrapper::V2(server) => Err(de::Error::custom(format!(
                "`{}` has fields that the legacy format would lose: pass it in the V2 format",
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
    V2(MCPServerConfigV2),
    Legacy(MCPServerConfig),
}

impl MCPServerConfigWrapper {
    /// The entry, converted if need be.
    pub fn into_v2(self) -> MCPServerConfigV2 {
        match self {
            Self::V2(server) => server,
            Self::Legacy(legacy) => legacy.into(),
        }
    }
}

impl<'de> Deserialize<'de> for MCPServerConfigWrapper {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = Value::deserialize(deserializer)?;
        let server = read_named_entry(&entry).map_err(de::Error::custom)?;
        Ok(if is_v2(&entry) { Self::V2(server) } else { Self::Legacy(MCPServerConfig::from_v2(server)) })
    }
}
