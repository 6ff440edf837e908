//! A remote server, as something to sign in to.

use std::error::Error;

use patchbay_config::{OAuth, Remote, UNENCRYPTED_HINT};
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use url::Url;

use super::network::SignInNetwork;
use super::record::SavedSignIn;

pub(super) struct ProtectedServer {
    pub(super) name: String,
    /// The server's URL over HTTP, without the parts that are no business of an authorization server.
    pub(super) address: Url,
    pub(super) oauth: OAuth,
    pub(super) remote: Remote,
    pub(super) network: SignInNetwork,
}

impl ProtectedServer {
    pub(super) fn new(server: &str, remote: &Remote) -> Result<Self, Diagnosis> {
        let invalid = |reason: &str| Diagnosis::new(Code::InvalidEntry, format!("`{server}`: {reason}"));
        let url = &remote.addresses.first().ok_or_else(|| invalid("it has no address (`url`)"))?.url;
        let scheme = if matches!(url.scheme(), "https" | "wss") { "https" } else { "http" };
        let address = format!("{scheme}://{}", &url[url::Position::BeforeHost..url::Position::AfterPath]);
        let address = Url::parse(&address).map_err(|error| invalid(&error.to_string()))?;
        let oauth = remote.oauth.as_deref().cloned().unwrap_or_default();
        match oauth.grant.as_deref() {
            None | Some("authorization_code") => {}
            Some("client_credentials") if oauth.client_id.is_some() && oauth.client_secret.is_some() => {}
            Some("client_credentials") => {
                return Err(invalid("client credentials need `oauth.client_id` and `oauth.client_secret`"));
            }
            Some(_) => return Err(invalid("`oauth.grant` must be authorization_code or client_credentials")),
        }
        for (key, value) in [("issuer", &oauth.issuer), ("redirect_uri", &oauth.redirect_uri)] {
            if value.as_deref().is_some_and(|value| web_address(value).is_none()) {
                return Err(invalid(&format!("`oauth.{key}` must be an http:// or https:// address")));
            }
        }
        let issuer = oauth.issuer.as_deref().and_then(web_address);
        let network = SignInNetwork::new(address.clone(), issuer, Some(remote));
        Ok(Self { name: server.to_owned(), address, oauth, remote: remote.clone(), network })
    }

    pub(super) fn needs_no_user(&self) -> bool {
        self.oauth.grant.as_deref() == Some("client_credentials")
    }

    /// Whether the record was made for this address and client. An edited entry must not carry tokens elsewhere.
    pub(super) fn owns(&self, record: &SavedSignIn) -> bool {
        record.address == self.address.as_str()
            && self.oauth.client_id.as_ref().is_none_or(|id| *id == record.client.id)
    }

    /// Fails if tokens would go unencrypted to a public address at `url`, and the entry does not allow that.
    pub(super) fn check_encryption(&self, url: &str) -> Result<(), Diagnosis> {
        if Url::parse(url).ok().is_none_or(|url| self.remote.may_send_credentials_to(&url)) {
            return Ok(());
        }
        let message = format!("the sign-in of `{}` would go unencrypted to a public address", self.name);
        Err(Diagnosis::new(Code::InvalidEntry, message).hint(UNENCRYPTED_HINT))
    }

    pub(super) fn failed(&self, what: &str) -> Diagnosis {
        Diagnosis::new(Code::SignInFailed, format!("could not sign in to `{}`: {what}", self.name))
    }

    pub(super) fn failed_to(&self, step: &str, error: &dyn Error) -> Diagnosis {
        self.failed(&format!("{step} failed")).evidence(reasons(error))
    }
}

pub(super) fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// An error and its deepest cause.
pub(super) fn reasons(error: &dyn Error) -> Vec<String> {
    let mut reasons = vec![excerpt(error.to_string().as_bytes())];
    if let Some(deepest) = std::iter::successors(error.source(), |&cause| cause.source()).last() {
        reasons.push(excerpt(deepest.to_string().as_bytes()));
    }
    reasons
}
