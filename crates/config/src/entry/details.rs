//! The smaller parts of a definition.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// An entry's `protocol_version`. It reads as `2025-06-18` when absent, but only a stated one pins the revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProtocolVersion(pub(super) Option<String>);

impl ProtocolVersion {
    /// The revision, if the entry states one.
    pub fn pinned(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl Deref for ProtocolVersion {
    type Target = str;

    fn deref(&self) -> &str {
        self.pinned().unwrap_or("2025-06-18")
    }
}

impl From<&str> for ProtocolVersion {
    fn from(revision: &str) -> Self {
        Self(Some(revision.to_owned()))
    }
}

impl PartialEq<&str> for ProtocolVersion {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

/// What an entry says that its server offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MCPCapabilities {
    /// Present if it sends log messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logging: Option<Value>,
    /// Present if it has prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<ListCapability>,
    /// Present if it has resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourcesCapability>,
    /// Present if it has tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<ListCapability>,
    /// Any other capability.
    #[serde(flatten)]
    pub other: serde_json::Map<String, Value>,
}

/// The capability of having tools, or prompts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListCapability {
    /// Whether the server says when the list changes.
    #[serde(alias = "listChanged", skip_serializing_if = "Option::is_none")]
    pub list_changed: Option<bool>,
}

/// The capability of having resources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResourcesCapability {
    /// Whether a resource can be subscribed to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subscribe: Option<bool>,
    /// Whether the server says when the list changes.
    #[serde(alias = "listChanged", skip_serializing_if = "Option::is_none")]
    pub list_changed: Option<bool>,
}

/// What an entry says that its server calls itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerInfo {
    /// The program's name.
    pub name: String,
    /// Its version.
    #[serde(default)]
    pub version: String,
}

/// A value that the user must supply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputVar {
    /// Its name, which `${NAME}` and `${input:NAME}` refer to.
    pub name: String,
    /// What to tell the user about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whether the server waits for it. The default is that it does.
    #[serde(default = "required_by_default")]
    pub required: bool,
    /// Where the answer goes.
    #[serde(default, rename = "type")]
    pub kind: InputKind,
    /// For [`InputKind::Cmd`], the argument to replace. Without one the answer is appended.
    #[serde(alias = "argIndex", skip_serializing_if = "Option::is_none")]
    pub arg_index: Option<usize>,
    /// For [`InputKind::Header`], the header to set. The default is `name`.
    #[serde(alias = "headerKey", skip_serializing_if = "Option::is_none")]
    pub header_key: Option<String>,
    /// An example, for the empty field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    /// Where to get one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// Whether to hide it while it is typed. The default goes by the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<bool>,
}

fn required_by_default() -> bool {
    true
}

/// Where the answer to an [`InputVar`] goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    /// In the environment variable of its name.
    #[default]
    Env,
    /// In an argument.
    Cmd,
    /// In a header.
    Header,
    /// Only where `${input:NAME}` stands.
    Input,
}

/// An entry's `oauth` key: what a service that does not register clients needs to know.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OAuth {
    /// The id of a client registered beforehand.
    #[serde(alias = "clientId")]
    pub client_id: Option<String>,
    /// That client's secret.
    #[serde(alias = "clientSecret")]
    pub client_secret: Option<String>,
    /// The address of a client metadata document.
    #[serde(alias = "clientMetadataUrl")]
    pub client_metadata_url: Option<String>,
    /// The grant, such as `client_credentials`. The default is to sign in with a browser.
    #[serde(alias = "grant_type", alias = "grantType")]
    pub grant: Option<String>,
    /// The scopes to ask for.
    #[serde(alias = "scope", deserialize_with = "words_or_list")]
    pub scopes: Vec<String>,
    /// A fixed port for the browser to come back to.
    #[serde(alias = "callbackPort")]
    pub callback_port: Option<u16>,
}

fn words_or_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(words) => Ok(words.split_whitespace().map(str::to_owned).collect()),
        list => Vec::deserialize(list).map_err(serde::de::Error::custom),
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth")
            .field("client_id", &self.client_id)
            .field("scopes", &self.scopes)
            .finish_non_exhaustive()
    }
}
