//! Finding a server's authorization server.

use std::sync::Arc;

use http::header::ACCEPT;
use patchbay_config::{Endpoint, Launch};
use patchbay_diagnosis::{Diagnosis, excerpt};
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadata, OAuthHttpClientError};
use serde_json::json;
use url::{Host, Url};

use super::network::SignInNetwork;
use super::protected_server::{ProtectedServer, web_address};
use super::provider::{Provider, is_same_but_for_tenant, is_same_issuer};
use super::record::{Issuer, SavedSignIn};
use crate::remote::fetch_challenge;

const STEP: &str = "finding its sign-in service";
const HINT: &str = "tell whoever runs the server, or give the right address as `oauth.issuer` in the server's JSON";

/// How a server would have Patchbay sign in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignInOffer {
    /// The authorization server.
    pub issuer: String,
    /// Whether the authorization server declares PKCE with S256.
    pub has_pkce: bool,
    /// Whether a client can sign in there without having been registered by hand.
    pub takes_any_client: bool,
}

impl SignInOffer {
    /// Makes a request without a token and follows the answer, registering nothing. `None` if the server lets anyone
    /// in, or names no authorization server.
    pub async fn of(launch: &Launch) -> Result<Option<Self>, Diagnosis> {
        let Endpoint::Remote(remote) = &launch.endpoint else { return Ok(None) };
        let Some(challenge) = fetch_challenge(&launch.name, remote).await? else { return Ok(None) };
        let found = ProtectedServer::new(&launch.name, remote)?.discover(Some(challenge)).await?;
        Ok(found.filter(|found| found.is_published).map(|found| Self {
            issuer: Issuer::of(&found.metadata).name,
            has_pkce: found.declares_pkce(),
            takes_any_client: found.metadata.registration_endpoint.is_some() || found.takes_metadata_documents(),
        }))
    }
}

/// An authorization server that has been found.
pub(super) struct AuthorizationServer {
    pub(super) manager: AuthorizationManager,
    pub(super) metadata: AuthorizationMetadata,
    pub(super) provider: Provider,
    /// Whether the metadata was published. Otherwise the endpoints are the defaults of 2025-03-26.
    pub(super) is_published: bool,
}

impl AuthorizationServer {
    pub(super) fn declares_pkce(&self) -> bool {
        self.metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256")
    }

    pub(super) fn takes_metadata_documents(&self) -> bool {
        self.metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&json!(true))
    }
}

impl ProtectedServer {
    /// Like [`Self::discover`], with the checks that must pass before signing in. `before` is the earlier sign-in.
    pub(super) async fn discover_for_sign_in(
        &self,
        challenge: Option<String>,
        before: Option<&SavedSignIn>,
    ) -> Result<AuthorizationServer, Diagnosis> {
        self.check_encryption(self.address.as_str())?;
        let auth_server =
            self.discover(challenge).await?.ok_or_else(|| self.failed("it does not ask for a sign-in"))?;
        for endpoint in endpoints(&auth_server.metadata) {
            self.check_encryption(endpoint)?;
        }
        let issuer = Issuer::of(&auth_server.metadata).name;
        if let Some(before) = before
            && before.issuer.name != issuer
            && self.oauth.client_id.is_some()
        {
            return Err(self
                .failed("it names another sign-in service than the one that its `oauth.client_id` belongs to")
                .evidence([format!("before: {}", before.issuer.name), format!("now: {issuer}")])
                .hint("if that is as it should be, sign out and then in again"));
        }
        Ok(auth_server)
    }

    /// `None` if the server neither asks for a sign-in nor says how to make one.
    async fn discover(&self, challenge: Option<String>) -> Result<Option<AuthorizationServer>, Diagnosis> {
        let challenge = match challenge {
            None => fetch_challenge(&self.name, &self.remote).await?,
            known => known,
        };
        let network = Arc::new(self.network.clone());
        let manager = AuthorizationManager::new_with_oauth_http_client(self.address.clone(), network).await;
        let mut manager = manager.map_err(|error| self.failed_to(STEP, &error))?;
        let mut found = match manager.resolve_metadata_from_challenge(challenge.as_deref()).await {
            Ok(found) => Ok((found.metadata, found.source.is_discovered())),
            Err(error) => self.find_what_rmcp_refused(error).await.map(|metadata| (metadata, true)),
        };
        if let Some(issuer) = &self.oauth.issuer
            && !found.as_ref().is_ok_and(|(metadata, _)| states_issuer(metadata, issuer))
        {
            found = self.metadata_at(issuer).await.map(|metadata| (metadata, true));
        }
        let (metadata, is_published) = found?;
        if !is_published && challenge.is_none() {
            return Ok(None);
        }
        if let Some(endpoint) = endpoints(&metadata).find(|endpoint| !self.has_safe_scheme(endpoint)) {
            let cause = self.failed("it names an endpoint that is not an https:// address");
            return Err(cause.evidence([excerpt(endpoint.as_bytes())]).hint("tell whoever runs the server"));
        }
        manager.set_metadata(metadata.clone());
        Ok(Some(AuthorizationServer { manager, provider: Provider::of(&metadata), metadata, is_published }))
    }

    /// rmcp wants an issuer to be spelt exactly as it was named. It also skips one at a private IP address, which a
    /// server in the same network may name.
    async fn find_what_rmcp_refused(&self, error: AuthError) -> Result<AuthorizationMetadata, Diagnosis> {
        let is_at_an_ip =
            |issuer: &&String| web_address(issuer).is_some_and(|url| !matches!(url.host(), Some(Host::Domain(_))));
        let named = match &error {
            AuthError::AuthorizationServerMismatch { expected_issuer, .. } => Some(expected_issuer),
            AuthError::AuthorizationServersUnavailable { authorization_servers, .. } => {
                authorization_servers.iter().find(is_at_an_ip)
            }
            _ => None,
        };
        match named {
            Some(issuer) => self.metadata_at(issuer).await,
            None => Err(self.failed_to(STEP, &error).hint(HINT)),
        }
    }

    /// The metadata that `issuer` publishes, which must be its own or that of the entry's issuer.
    async fn metadata_at(&self, issuer: &str) -> Result<AuthorizationMetadata, Diagnosis> {
        let found = fetch_metadata(&self.network, issuer).await.map_err(|error| self.failed_to(STEP, &*error))?;
        let Some(metadata) = found else {
            return Err(self
                .failed(&format!("{STEP} failed"))
                .evidence([format!("{} publishes no metadata", excerpt(issuer.as_bytes()))])
                .hint(HINT));
        };
        let is_the_entrys = self.oauth.issuer.as_ref().is_some_and(|chosen| states_issuer(&metadata, chosen));
        if is_the_entrys || states_issuer(&metadata, issuer) {
            return Ok(metadata);
        }
        let stated = metadata.issuer.as_deref().unwrap_or("none");
        Err(self
            .failed("its sign-in service goes by another name")
            .evidence([format!("expected: {issuer}"), format!("stated: {stated}")].map(|line| excerpt(line.as_bytes())))
            .hint("if you trust the stated issuer, set it as `oauth.issuer` in the server's JSON"))
    }

    fn has_safe_scheme(&self, endpoint: &str) -> bool {
        Url::parse(endpoint).is_ok_and(|url| url.scheme() == "https" || url.scheme() == self.address.scheme())
    }
}

fn states_issuer(metadata: &AuthorizationMetadata, issuer: &str) -> bool {
    let Some(stated) = &metadata.issuer else { return false };
    is_same_issuer(issuer, stated) || is_same_but_for_tenant(issuer, stated)
}

/// Looks in the places of RFC 8414 and OpenID Connect Discovery.
pub(super) async fn fetch_metadata(
    network: &SignInNetwork,
    issuer: &str,
) -> Result<Option<AuthorizationMetadata>, OAuthHttpClientError> {
    let mut url = Url::parse(issuer)?;
    let path = url.path().trim_end_matches('/').to_owned();
    let mut places = vec![
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
    ];
    if !path.is_empty() {
        places.push(format!("{path}/.well-known/openid-configuration"));
        places.push("/.well-known/oauth-authorization-server".to_owned());
    }
    for place in places {
        url.set_path(&place);
        let request = http::Request::get(url.as_str()).header(ACCEPT, "application/json").body(Vec::new())?;
        let reply = network.send(request).await?;
        if reply.status().is_success()
            && let Ok(metadata) = serde_json::from_slice(reply.body())
        {
            return Ok(Some(metadata));
        }
    }
    Ok(None)
}

fn endpoints(metadata: &AuthorizationMetadata) -> impl Iterator<Item = &String> {
    [&metadata.authorization_endpoint, &metadata.token_endpoint].into_iter().chain(&metadata.registration_endpoint)
}
