//! Ending a sign-in at its service (RFC 7009), so that no copy of its tokens works.

use std::time::Duration;

use patchbay_config::{Remote, is_public_address};
use url::Url;

use super::discovery::fetch_metadata;
use super::network::SignInNetwork;
use super::record::{Issuer, SavedSignIn};
use super::token_endpoint::TokenClient;

/// The user is waiting to be signed out, which a service that is down must not prevent.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Revokes the tokens if the service offers that. `remote` is the entry's, with its proxies and its client's secret.
pub(super) async fn revoke(record: SavedSignIn, remote: Option<&Remote>) -> Result<(), String> {
    let SavedSignIn { issuer, mut client, tokens, .. } = record;
    // Only the token endpoint's origin is ever asked, so its scheme and host stand for every request here.
    let token_endpoint = Url::parse(&issuer.token_endpoint).map_err(|error| error.to_string())?;
    // An entry's `allow_unencrypted_credentials` does not count: the entry may have been edited or removed since.
    if token_endpoint.scheme() == "http" && is_public_address(&token_endpoint) {
        return Err("they were not sent, since they would go unencrypted to a public address".to_owned());
    }
    // The entry's headers go only to its present address, which may have changed since the sign-in.
    let server = remote.and_then(|remote| remote.addresses.first()).map_or(&token_endpoint, |address| &address.url);
    let network = SignInNetwork::new(server.clone(), Some(token_endpoint.clone()), remote);
    let oauth = remote.and_then(|remote| remote.oauth.as_ref());
    let oauth = oauth.filter(|oauth| oauth.client_id.as_ref() == Some(&client.id));
    let entry_secret = oauth.and_then(|oauth| oauth.client_secret.as_deref());

    let revoking = async {
        let Some(endpoint) = revocation_endpoint(&network, &issuer, &token_endpoint).await else { return Ok(()) };
        let mut client = TokenClient { network: &network, issuer: &issuer, client: &mut client, entry_secret };
        let Some(refresh) = &tokens.refresh else {
            return client.revoke(&endpoint, &tokens.access, "access_token").await;
        };
        let outcome = client.revoke(&endpoint, refresh, "refresh_token").await;
        // This may fail: revoking access tokens is optional, and many services end them with the refresh token.
        let _ = client.revoke(&endpoint, &tokens.access, "access_token").await;
        outcome
    };
    match tokio::time::timeout(TIMEOUT, revoking).await {
        Ok(outcome) => outcome.map_err(|failure| failure.evidence.join(": ")),
        Err(_) => Err("it did not answer in time".to_owned()),
    }
}

/// The tokens go only to the origin that issued them, whatever else the metadata names.
async fn revocation_endpoint(network: &SignInNetwork, issuer: &Issuer, token_endpoint: &Url) -> Option<String> {
    let is_at_origin = |address: &String| Url::parse(address).is_ok_and(|url| url.origin() == token_endpoint.origin());
    let mut endpoint = issuer.revocation_endpoint.clone();
    // A sign-in may have been saved without one.
    if endpoint.is_none() && is_at_origin(&issuer.name) {
        let metadata = fetch_metadata(network, &issuer.name).await.ok()??;
        endpoint = Issuer::of(&metadata).revocation_endpoint;
    }
    endpoint.filter(is_at_origin)
}
