//! The grants that need no browser.

use patchbay_diagnosis::{Code, Diagnosis};

use super::authorization_request::OFFLINE_ACCESS;
use super::protected_server::ProtectedServer;
use super::record::{Issuer, OAuthClient, SavedSignIn};
use super::token_endpoint::TokenClient;

/// The errors after which a refresh token will never be taken again: the standard one, GitHub's, Slack's, and those
/// with which Entra demands to see the user.
const FINAL_REFUSALS: &[&str] = &[
    "invalid_grant",
    "bad_refresh_token",
    "invalid_refresh_token",
    "interaction_required",
    "consent_required",
    "login_required",
];

impl ProtectedServer {
    pub(super) fn token_client<'a>(&'a self, issuer: &'a Issuer, client: &'a mut OAuthClient) -> TokenClient<'a> {
        TokenClient { network: &self.network, issuer, client, entry_secret: self.oauth.client_secret.as_deref() }
    }

    /// The client credentials grant.
    pub(super) async fn sign_in_as_client(
        &self,
        challenge: Option<String>,
        before: Option<&SavedSignIn>,
    ) -> Result<SavedSignIn, Diagnosis> {
        let auth_server = self.discover_for_sign_in(challenge, before).await?;
        let mut scopes = self.scopes(&auth_server, before).await;
        scopes.retain(|scope| scope != OFFLINE_ACCESS);
        let scope = scopes.join(" ");
        let resource = self.resource(auth_server.provider, &scopes, self.address.as_str());

        let mut form = vec![("grant_type", "client_credentials")];
        if !scope.is_empty() {
            form.push(("scope", &scope));
        }
        form.extend(resource.as_deref().map(|resource| ("resource", resource)));
        form.extend(self.oauth.audience.as_deref().map(|audience| ("audience", audience)));

        let issuer = Issuer::of(&auth_server.metadata);
        let mut client = OAuthClient::new(self.oauth.client_id.clone().unwrap_or_default(), None);
        client.sends_secret_in_form = match before {
            Some(before) if before.client.sends_secret_in_form.is_some() => before.client.sends_secret_in_form,
            _ => Some(issuer.takes_auth_method("client_secret_post")),
        };
        let granted = self.token_client(&issuer, &mut client).request_tokens(&form).await.map_err(|failure| {
            failure
                .explain(self.failed("getting a token failed"))
                .hint("check `oauth.client_id` and `oauth.client_secret` in the server's JSON")
        })?;
        let address = self.address.to_string();
        Ok(SavedSignIn { address, resource, issuer, client, tokens: granted.tokens, scopes, refresh_scope: None })
    }

    /// Trades the refresh token in, always where it was issued. `None` if the token will never be taken again.
    pub(super) async fn refresh(&self, mut record: SavedSignIn) -> Result<Option<SavedSignIn>, Diagnosis> {
        self.check_encryption(&record.issuer.token_endpoint)?;
        let Some(refresh_token) = record.tokens.refresh.clone() else { return Ok(None) };
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token.as_str())];
        form.extend(record.resource.as_deref().map(|resource| ("resource", resource)));
        form.extend(record.refresh_scope.as_deref().map(|scope| ("scope", scope)));

        let outcome = self.token_client(&record.issuer, &mut record.client).request_tokens(&form).await;
        match outcome {
            Ok(granted) => {
                record.tokens = granted.tokens;
                // A provider that does not rotate refresh tokens, such as Google, leaves it out of the reply.
                record.tokens.refresh.get_or_insert(refresh_token);
                Ok(Some(record))
            }
            Err(failure) => match failure.error.as_deref() {
                Some(error) if FINAL_REFUSALS.contains(&error) => Ok(None),
                // The service has forgotten the client that Patchbay registered.
                Some("invalid_client") if self.oauth.client_id.is_none() => Ok(None),
                _ => Err(failure
                    .explain(Diagnosis::new(
                        Code::SignInFailed,
                        format!("could not renew the sign-in of `{}`", self.name),
                    ))
                    .hint("the sign-in is kept, so try again shortly; if this goes on, sign in again")),
            },
        }
    }
}
