//! Refuses an entry that would send credentials over `http://` or `ws://` to a public address, unless it sets
//! `allow_unencrypted_credentials`.

use url::{Position, Url};

use super::context::ValueSources;
use super::endpoint::Remote;
use super::expanded::{Expanded, expand};
use crate::address::{is_public_address, parse_url};
use crate::placeholders::holes;
use crate::references::{Source, references};
use crate::secret_words::is_secret_name;
use crate::sensitive::find_secrets;
use crate::{InputKind, InputVar, MCPServerConfigV2, Rejected, RemoteTransportConfig};

/// The hint for credentials that were not sent.
pub const UNENCRYPTED_HINT: &str =
    "use an https:// or wss:// address, or allow unencrypted credentials (`\"allow_unencrypted_credentials\": true`)";

fn is_unencrypted_and_public(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "ws") && is_public_address(url)
}

/// Whether a `url`, as it is written, is an unencrypted public address, or may be one once its variables are filled in.
pub fn may_be_unencrypted(written: &str) -> bool {
    let written = written.trim();
    if let Some(url) = url_with_known_host(written) {
        return is_unencrypted_and_public(&url);
    }
    let is_encrypted = written.starts_with("https://") || written.starts_with("wss://");
    !is_encrypted && !holes(written).is_empty()
}

impl Remote {
    /// Whether a token or a client's secret for this server may be sent to `url`.
    pub fn may_send_credentials_to(&self, url: &Url) -> bool {
        self.allow_unencrypted_credentials || !is_unencrypted_and_public(url)
    }
}

impl MCPServerConfigV2 {
    /// Fails if the entry, as it is written, would send credentials unencrypted to a public address. One whose address
    /// depends on a variable is judged when it is launched, and a disabled one when it is enabled.
    pub fn check_encryption(&self) -> Result<(), Rejected> {
        let Some(remote) = self.transport.remote() else { return Ok(()) };
        if remote.allow_unencrypted_credentials || self.settings.disabled {
            return Ok(());
        }
        let Some(url) = url_with_known_host(&remote.url) else { return Ok(()) };
        if is_unencrypted_and_public(&url) && self.has_credentials(remote) {
            return Err(self.refusal());
        }
        Ok(())
    }

    /// Like [`Self::check_encryption`], but also with those of its variables that have a value in `context`.
    pub fn check_encryption_in(&self, context: &ValueSources) -> Result<(), Rejected> {
        self.check_encryption()?;
        match expand(self, context) {
            Ok(expanded) => self.check_expanded_encryption(&expanded),
            // The launch will fail for that reason, and send nothing.
            Err(_) => Ok(()),
        }
    }

    pub(super) fn check_expanded_encryption(&self, expanded: &Expanded) -> Result<(), Rejected> {
        let Some(written) = self.transport.remote() else { return Ok(()) };
        let Some(sent) = expanded.transport.remote() else { return Ok(()) };
        let Ok(url) = parse_url(&sent.url) else { return Ok(()) };
        if written.allow_unencrypted_credentials || !is_unencrypted_and_public(&url) {
            return Ok(());
        }
        let holds_a_secret =
            |text: &str| expanded.secrets.iter().any(|secret| !secret.is_empty() && text.contains(secret));
        let sends_a_secret =
            holds_a_secret(&url[Position::BeforePath..]) || sent.headers.values().any(|value| holds_a_secret(value));
        if sends_a_secret || self.has_credentials(written) || self.has_credentials(sent) {
            return Err(self.refusal());
        }
        Ok(())
    }

    fn has_credentials(&self, remote: &RemoteTransportConfig) -> bool {
        remote.oauth.as_ref().is_some_and(|oauth| *oauth != false) || self.sends_key(remote)
    }

    /// Whether the entry itself puts a key into its requests.
    pub(super) fn sends_key(&self, remote: &RemoteTransportConfig) -> bool {
        let has_user = parse_url(&with_holes_filled(&remote.url, "1")).is_ok_and(|url| url.authority().contains('@'));
        let is_secret_header = |var: &InputVar| {
            var.kind == InputKind::Header
                && (var.is_password() || var.header_key.as_deref().is_some_and(is_secret_name))
        };
        has_user
            || remote.auth_token.as_ref().is_some_and(|token| !token.trim().is_empty())
            || self.is_credential("url", &remote.url)
            || remote.headers.iter().any(|(name, value)| self.is_credential(name, value))
            || remote.env_headers.iter().any(|(name, variable)| is_secret_name(name) || is_secret_name(variable))
            || self.input_vars.iter().any(is_secret_header)
    }

    /// Whether the text called `name` is secret by its name or its form, or refers to something that is.
    fn is_credential(&self, name: &str, text: &str) -> bool {
        for reference in references(text, self.bare_variables) {
            let is_secret = match reference.source {
                Source::Secret(_) | Source::File(_) => true,
                Source::Variable(name) | Source::Input(name) => {
                    is_secret_name(name) || self.input_vars.iter().any(|var| var.name == name && var.is_password())
                }
                Source::Escape => false,
            };
            if is_secret {
                return true;
            }
        }
        // `find_secrets` looks for a key in a URL's path only if the URL starts with `http`.
        let text = with_holes_filled(text, "value").replacen("ws://", "http://", 1);
        !find_secrets(name, &text).is_empty()
    }

    /// The address is not quoted, since it may hold the key.
    fn refusal(&self) -> Rejected {
        let reason = format!("its credentials would go unencrypted to a public address: {UNENCRYPTED_HINT}");
        Rejected { name: self.name.clone(), reason }
    }
}

/// The URL with a dummy value for each reference and placeholder, or `None` if its host depends on one. Two different
/// dummy values show whether it does.
fn url_with_known_host(written: &str) -> Option<Url> {
    let url = parse_url(&with_holes_filled(written, "1")).ok()?;
    let other_url = parse_url(&with_holes_filled(written, "2")).ok()?;
    let is_host_known = url.host() == other_url.host() && !url.host_str().unwrap_or_default().contains('$');
    if is_host_known { Some(url) } else { None }
}

/// `text` with `filler` in place of each variable and placeholder.
fn with_holes_filled(text: &str, filler: &str) -> String {
    let mut holes = holes(text);
    holes.sort_by_key(|hole| hole.start);
    let mut filled = String::new();
    let mut copied_up_to = 0;
    for hole in holes {
        if hole.start >= copied_up_to {
            filled += &text[copied_up_to..hole.start];
            filled += filler;
        }
        copied_up_to = copied_up_to.max(hole.end);
    }
    filled + &text[copied_up_to..]
}
