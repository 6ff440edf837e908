//! Finds out which era and revision a server speaks, and what it offers.

use std::pin::pin;
use std::sync::LazyLock;
use std::time::Duration;

use patchbay_config::MCPTransportType;
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use patchbay_wire::{Notification, Object, Outcome, Raw, Revision, code, meta};
use rmcp::model::Implementation;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use crate::channel::Channel;

/// How long `server/discover` gets before `initialize` is sent too. A legacy server may ignore the probe, but so does
/// a cold `npx` for a while.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// The same, for a server that is known or pinned to be modern.
const MODERN_PROBE_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) static CLIENT_INFO: LazyLock<Raw> =
    LazyLock::new(|| Raw::of(&Implementation::new("patchbay", env!("CARGO_PKG_VERSION"))));

/// What a server said of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandshakeResult {
    pub revision: Revision,
    /// The revision to offer first next time. It is newer if a slow start made the server settle for an older one.
    pub best_revision: Revision,
    /// As the server sent them, unknown members included.
    pub capabilities: Object,
    /// As the server sent it. Empty if the server gave none.
    pub server_info: Object,
    /// What the server wants a model to know.
    pub instructions: Option<String>,
}

impl HandshakeResult {
    /// Whether the server declared `capability`.
    pub fn offers(&self, capability: &str) -> bool {
        self.capabilities.object(capability).is_some()
    }

    /// Whether the server declared `feature` of `capability`, as `subscribe` is of `resources`.
    pub fn supports(&self, capability: &str, feature: &str) -> bool {
        self.capabilities.object(capability).is_some_and(|features| features.is_true(feature))
    }

    /// Whether the server may be asked for completions. 2024-11-05 has them, but no capability to declare them with.
    pub fn may_complete(&self) -> bool {
        self.offers("completions") || self.revision == Revision::V2024_11_05
    }

    fn read(revision: Revision, result: &Object) -> Self {
        let in_meta = || result.object("_meta")?.object(meta::SERVER_INFO);
        Self {
            revision,
            best_revision: revision,
            capabilities: result.object("capabilities").unwrap_or_default(),
            server_info: result.object("serverInfo").or_else(in_meta).unwrap_or_default(),
            instructions: result.read("instructions"),
        }
    }
}

/// Makes the handshake on an open channel, with no timeout.
///
/// `first_offer` is the revision to offer first. `None` asks for the newest that the server has.
pub async fn perform_handshake(
    channel: &Channel,
    capabilities: &Raw,
    first_offer: Option<Revision>,
) -> Result<HandshakeResult, Diagnosis> {
    let handshake = Handshake { channel, capabilities };
    let result = match first_offer {
        Some(revision) if revision.is_modern() => handshake.modern_first(MODERN_PROBE_TIMEOUT).await?,
        Some(revision) => handshake.legacy_first(revision).await?,
        None if channel.transport() == MCPTransportType::Sse => handshake.legacy_first(Revision::NEWEST_LEGACY).await?,
        None => handshake.modern_first(PROBE_TIMEOUT).await?,
    };
    channel.agree_on(result.revision);
    if !result.revision.is_modern() {
        let sent = channel.notify(Notification::new("notifications/initialized", Object::new())).await;
        // A server that only refuses notifications may still answer requests.
        if let Err(cause) = sent
            && cause.code != Code::HttpStatus
        {
            return Err(cause);
        }
    }
    Ok(result)
}

struct Handshake<'a> {
    channel: &'a Channel,
    capabilities: &'a Raw,
}

impl Handshake<'_> {
    /// Sends `initialize`, and `server/discover` if that is refused.
    async fn legacy_first(&self, offer: Revision) -> Result<HandshakeResult, Diagnosis> {
        match self.initialize(offer).await {
            Err(cause) if self.may_try_the_other_era(&cause) => discovered_in_time(self.discover()).await.ok_or(cause),
            initialized => initialized,
        }
    }

    /// Sends `server/discover`, and `initialize` if that is refused or goes unanswered for `probe_timeout`.
    async fn modern_first(&self, probe_timeout: Duration) -> Result<HandshakeResult, Diagnosis> {
        let mut discovering = pin!(self.discover());
        match timeout(probe_timeout, &mut discovering).await {
            Ok(Err(cause)) if self.may_try_the_other_era(&cause) => {
                return match self.initialize(Revision::NEWEST_LEGACY).await {
                    Err(_) if cause.code == Code::NoCommonRevision => Err(cause),
                    initialized => initialized,
                };
            }
            Ok(discovered) => return discovered,
            Err(_elapsed) => {}
        }

        // From here on both requests are open, and either may be answered first.
        let mut initializing = pin!(self.initialize(Revision::NEWEST_LEGACY));
        let discovered = tokio::select! {
            biased;
            discovered = &mut discovering => discovered,
            initialized = &mut initializing => return match initialized {
                Ok(legacy) => Ok(legacy),
                Err(cause) => discovered_in_time(discovering).await.ok_or(cause),
            },
        };
        let Ok(modern) = discovered else { return initializing.await };
        // A server of both eras has now seen both handshakes, and some such servers keep to the last.
        match timeout(PROBE_TIMEOUT, initializing).await {
            Ok(Ok(legacy)) => Ok(HandshakeResult { best_revision: modern.revision, ..legacy }),
            _ => Ok(modern),
        }
    }

    fn may_try_the_other_era(&self, cause: &Diagnosis) -> bool {
        self.channel.cause_of_loss().is_none() && !matches!(cause.code, Code::RateLimited | Code::Redirected)
    }

    async fn request(&self, method: &str, params: Object) -> Result<Outcome, Diagnosis> {
        Ok(self.channel.request(method, params)?.reply().await?)
    }

    async fn discover(&self) -> Result<HandshakeResult, Diagnosis> {
        let offer = Revision::NEWEST;
        let mut params = Object::new();
        params.edit_meta(|meta| {
            meta.set(meta::PROTOCOL_VERSION, Raw::of(&offer));
            meta.set(meta::CLIENT_INFO, CLIENT_INFO.clone());
            meta.set(meta::CLIENT_CAPABILITIES, self.capabilities.clone());
        });
        let mut outcome = self.request("server/discover", params.clone()).await?;
        // Behind a load balancer, one machine may refuse what the next accepts.
        if let Err(error) = &outcome
            && supported_by(error).is_some_and(|dates| has_revision(&dates, offer))
        {
            outcome = self.request("server/discover", params).await?;
        }
        let result = outcome.map_err(|error| self.refusal(&error))?;
        let server = self.channel.server();
        match result.read::<Vec<String>>("supportedVersions") {
            Some(dates) if has_revision(&dates, offer) => Ok(HandshakeResult::read(offer, &result)),
            Some(dates) => Err(no_common_revision(server, &dates)),
            None => {
                Err(Diagnosis::new(Code::BadReply, format!("`{server}` did not say which versions of MCP it speaks")))
            }
        }
    }

    async fn initialize(&self, mut offer: Revision) -> Result<HandshakeResult, Diagnosis> {
        loop {
            let params = Object::new()
                .with("protocolVersion", Raw::of(&offer))
                .with("capabilities", self.capabilities.clone())
                .with("clientInfo", CLIENT_INFO.clone());
            let error = match self.request("initialize", params).await? {
                Ok(result) => return self.read_initialize_result(&result),
                Err(error) => error,
            };
            // A server should answer with a revision of its own, but some refuse one that they do not know.
            let is_about_version = error.to_raw().as_str().to_lowercase().contains("version");
            let supported = supported_by(&error);
            let may_work = |revision: &Revision| match &supported {
                Some(dates) => has_revision(dates, *revision),
                None => is_about_version,
            };
            let older = Revision::ALL.into_iter().filter(|&revision| revision < offer).rfind(may_work);
            offer = older.ok_or_else(|| self.refusal(&error))?;
        }
    }

    fn read_initialize_result(&self, result: &Object) -> Result<HandshakeResult, Diagnosis> {
        let server = self.channel.server();
        let Some(date) = result.read::<String>("protocolVersion") else {
            let message = format!("`{server}` answered `initialize` without a `protocolVersion`");
            return Err(Diagnosis::new(Code::BadReply, message));
        };
        match date.parse::<Revision>() {
            // Whatever date it echoes, a server that takes `initialize` is a legacy server.
            Ok(revision) => Ok(HandshakeResult::read(revision.min(Revision::NEWEST_LEGACY), result)),
            Err(_) if date == "2024-10-07" => Ok(HandshakeResult::read(Revision::V2024_11_05, result)),
            Err(_) => Err(no_common_revision(server, &[date])),
        }
    }

    fn refusal(&self, error: &Object) -> Diagnosis {
        let server = self.channel.server();
        match supported_by(error) {
            Some(dates) if dates.iter().all(|date| date.parse::<Revision>().is_err()) => {
                no_common_revision(server, &dates)
            }
            _ => Diagnosis::new(Code::ServerError, format!("`{server}` refused to start a session with Patchbay"))
                .evidence(error.read::<String>("message").map(|said| excerpt(said.as_bytes()))),
        }
    }
}

/// The revisions that an error about the revision lists.
fn supported_by(error: &Object) -> Option<Vec<String>> {
    match error.read("code")? {
        code::UNSUPPORTED_VERSION | code::INVALID_PARAMS => error.object("data")?.read("supported"),
        _ => None,
    }
}

fn has_revision(dates: &[String], revision: Revision) -> bool {
    dates.iter().any(|date| date == revision.as_str())
}

async fn discovered_in_time(
    discovering: impl Future<Output = Result<HandshakeResult, Diagnosis>>,
) -> Option<HandshakeResult> {
    timeout(PROBE_TIMEOUT, discovering).await.ok()?.ok()
}

fn no_common_revision(server: &str, dates: &[String]) -> Diagnosis {
    let oldest = Revision::ALL[0];
    let newest = Revision::NEWEST;
    Diagnosis::new(Code::NoCommonRevision, format!("`{server}` speaks no version of MCP that Patchbay does"))
        .evidence([format!("it speaks: {}", dates.join(", ")), format!("Patchbay speaks: {oldest} to {newest}")])
        .hint("update the server or Patchbay, whichever is older")
}
