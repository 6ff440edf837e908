//! Signing in with a browser: the address to open, and the code that the browser comes back with.

use std::time::Duration;

use http::StatusCode;
use patchbay_config::{Endpoint, Launch};
use patchbay_diagnosis::{Code, Diagnosis, excerpt};
use rmcp::transport::auth::{
    AuthorizationRequest, AuthorizationSession, InMemoryStateStore, StateStore, StoredAuthorizationState,
};
use tokio::time::timeout;
use url::Url;

use super::account::{Account, Accounts};
use super::authorization_request::parameter;
use super::callback::Callback;
use super::discovery::AuthorizationServer;
use super::protected_server::ProtectedServer;
use super::provider::{Provider, is_same_but_for_tenant};
use super::record::{Issuer, OAuthClient, SavedSignIn};

const TIMEOUT: Duration = Duration::from_secs(600);

/// A sign-in that waits for its user. Dropping it gives up.
pub struct SignIn {
    url: Url,
    account: Account,
    /// The `state` and the PKCE verifier that belong to `url`.
    proof: StoredAuthorizationState,
    provider: Provider,
    issuer: Issuer,
    client: OAuthClient,
    callback: Callback,
}

impl Accounts {
    /// Begins to sign in. `None` means that it is done already, since the entry's grant needs no user.
    pub async fn sign_in(&self, launch: &Launch) -> Result<Option<SignIn>, Diagnosis> {
        let name = &launch.name;
        let Endpoint::Remote(remote) = &launch.endpoint else {
            return Err(Diagnosis::new(Code::Usage, format!("`{name}` is a local program, so it has no sign-in"))
                .hint("put its keys in its environment (`env`)"));
        };
        let Some(account) = self.open(launch, remote).await? else {
            return Err(Diagnosis::new(
                Code::SignInFailed,
                format!("`{name}` is set up with a key, so it does not sign in"),
            )
            .hint(
                "enter a new key; or, to sign in instead, remove its key (`auth_token`) and any `Authorization` header",
            ));
        };
        let server = account.server.clone();
        let before = account.record();
        if server.needs_no_user() {
            account.renew(before.map(|before| before.tokens.access.clone())).await?;
            return Ok(None);
        }
        let mut auth_server = server.discover_for_sign_in(account.challenge(), before.as_deref()).await?;
        check_pkce(&server, &auth_server)?;
        let scopes = server.scopes(&auth_server, before.as_deref()).await;
        let callback = Callback::listen(&server).await?;
        let request = AuthorizationRequest::new(&callback.address).with_initial_scope_selection().with_scopes(&scopes);
        let (request, client) = choose_client(&server, &mut auth_server, request).await?;

        let AuthorizationServer { mut manager, metadata, provider, .. } = auth_server;
        let proofs = InMemoryStateStore::new();
        manager.set_state_store(proofs.clone());
        let session = AuthorizationSession::new(manager, request).await;
        let session = session.map_err(|(_, error)| server.failed_to("preparing the request", &error))?;
        let mut url = Url::parse(&session.auth_url).map_err(|error| server.failed(&error.to_string()))?;
        let proof = proofs.load(&parameter(&url, "state").unwrap_or_default()).await.ok().flatten();
        let proof = proof.ok_or_else(|| server.failed("preparing the request failed"))?;
        server.adapt_request(&mut url, provider, &scopes);
        Ok(Some(SignIn { url, account, proof, provider, issuer: Issuer::of(&metadata), client, callback }))
    }
}

/// A provider that ignores PKCE would give the tokens to whoever sees the code, so MCP has clients refuse it.
fn check_pkce(server: &ProtectedServer, auth_server: &AuthorizationServer) -> Result<(), Diagnosis> {
    // 2025-03-26 demands PKCE of a server with no metadata, and Entra's manual promises what its metadata leaves out.
    let is_known_to_have_it = !auth_server.is_published || auth_server.provider == Provider::Entra;
    if auth_server.declares_pkce() || is_known_to_have_it {
        return Ok(());
    }
    let cause =
        server.failed("its sign-in service does not declare PKCE with S256, which keeps a sign-in from being stolen");
    if auth_server.metadata.code_challenge_methods_supported.is_some() {
        return Err(cause.hint("tell whoever runs the server"));
    }
    if server.oauth.allow_undeclared_pkce {
        return Ok(());
    }
    Err(cause.hint("if you know that it checks PKCE, set `oauth.allow_undeclared_pkce` to true in the server's JSON"))
}

/// Decides who Patchbay is: the entry's client, its metadata document, or a client registered now.
///
/// A registration is never used for a second sign-in. A service that has forgotten it would say so only in the
/// browser, and Patchbay would offer it again for ever.
async fn choose_client(
    server: &ProtectedServer,
    auth_server: &mut AuthorizationServer,
    request: AuthorizationRequest,
) -> Result<(AuthorizationRequest, OAuthClient), Diagnosis> {
    if let Some(id) = &server.oauth.client_id {
        return Ok((request.with_preregistered_client(id), OAuthClient::new(id.clone(), None)));
    }
    if let Some(url) = &server.oauth.client_metadata_url
        && auth_server.takes_metadata_documents()
    {
        return Ok((request.with_client_metadata_url(url), OAuthClient::new(url.clone(), None)));
    }
    let by_hand = "register an app with the service, and put its `client_id`, `client_secret` and `callback_port` \
        under `oauth` in the server's JSON; the redirect address is http://localhost:PORT/callback";
    if auth_server.metadata.registration_endpoint.is_none() {
        return Err(server.failed("its sign-in service does not register apps by itself").hint(by_hand));
    }
    let scopes: Vec<&str> = request.scopes.iter().map(String::as_str).collect();
    let mut outcome = auth_server.manager.register_client("Patchbay", &request.redirect_uri, &scopes).await;
    // Keycloak's policy may refuse a scope here, such as `openid`, that it grants to a client which names none.
    if !scopes.is_empty() && outcome.as_ref().is_err_and(|error| error.to_string().contains("scope")) {
        outcome = auth_server.manager.register_client("Patchbay", &request.redirect_uri, &[]).await;
    }
    let registered = match outcome {
        Ok(registered) => registered,
        Err(error) if auth_server.is_published => return Err(server.failed_to("registering", &error).hint(by_hand)),
        Err(_) => {
            let hint = "it probably needs a key (`auth_token`): enter one, or put it in its headers (`headers`)";
            return Err(server.failed("it offers no sign-in").hint(hint));
        }
    };
    let client = OAuthClient::new(registered.client_id, registered.client_secret);
    Ok((request.with_preregistered_client(&client.id), client))
}

impl SignIn {
    /// The http(s) address for the user's browser.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Waits for the browser to come back, for ten minutes at most, and keeps the tokens.
    ///
    /// A browser on another computer cannot come back. For that case `pasted` may give the address at which it ended.
    pub async fn finish(mut self, pasted: impl Future<Output = String>) -> Result<(), Diagnosis> {
        let is_ours = |url: &Url| parameter(url, "state").as_ref() == Some(&self.proof.csrf_token);
        let arriving = async {
            while let Some(visit) = self.callback.visits.recv().await {
                // Any program or web page can make a request here. Without the state, it cannot even end the wait.
                if is_ours(&visit.url) {
                    return Some((visit.url, Some(visit.page)));
                }
            }
            None
        };
        let arrived = tokio::select! {
            arrived = timeout(TIMEOUT, arriving) => arrived.ok().flatten().ok_or("the browser did not come back in time"),
            text = pasted => {
                let url = Url::parse(text.trim()).ok().filter(is_ours);
                url.map(|url| (url, None)).ok_or("that is not the address at which this sign-in ended")
            }
        };
        let (url, page) = arrived.map_err(|what| self.account.server.failed(what).hint("sign in again"))?;
        let outcome = self.exchange_code(&url).await;
        if let Some(page) = page {
            let _ = page.send(match outcome {
                Ok(()) => (StatusCode::OK, "You are signed in. You can close this tab and go back to Patchbay."),
                Err(_) => (StatusCode::BAD_REQUEST, "Signing in did not succeed. Patchbay says why."),
            });
        }
        self.callback.close().await;
        outcome
    }

    async fn exchange_code(&self, callback: &Url) -> Result<(), Diagnosis> {
        let server = &self.account.server;
        let code = self.code_in(callback)?;
        let resource = parameter(&self.url, "resource");
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code.as_str()),
            ("code_verifier", self.proof.pkce_verifier.as_str()),
            ("redirect_uri", self.callback.address.as_str()),
        ];
        form.extend(resource.as_deref().map(|resource| ("resource", resource)));
        let mut client = self.client.clone();
        let granted = server.token_client(&self.issuer, &mut client).request_tokens(&form).await;
        let granted = granted.map_err(|failure| {
            server.failed("getting a token failed").evidence(failure.evidence).hint("sign in again")
        })?;

        let asked = parameter(&self.url, "scope");
        // Entra needs the scopes at each refresh. It spells out `.default` in its reply, and refuses that list back.
        let refresh_scope = if self.provider == Provider::Entra { asked.clone() } else { None };
        // GitHub puts commas between the scopes that it has granted.
        let has_own_commas = asked.as_ref().is_some_and(|asked| asked.contains(','));
        let granted_scope = granted.scope.map(|scope| if has_own_commas { scope } else { scope.replace(',', " ") });
        let scope = refresh_scope.clone().or(granted_scope).or(asked).unwrap_or_default();
        let record = SavedSignIn {
            address: server.address.to_string(),
            resource,
            issuer: self.issuer.clone(),
            client,
            tokens: granted.tokens,
            scopes: scope.split_whitespace().map(str::to_owned).collect(),
            refresh_scope,
        };
        self.account.save_new_sign_in(record).await
    }

    /// The code in the authorization server's answer, once its `iss` (RFC 9207) shows that the answer is that server's.
    fn code_in(&self, callback: &Url) -> Result<String, Diagnosis> {
        let server = &self.account.server;
        let sender = parameter(callback, "iss");
        if let Some(sender) = &sender {
            let is_a_tenant =
                self.issuer.name.contains("{tenantid}") && is_same_but_for_tenant(&self.issuer.name, sender);
            if *sender != self.issuer.name && !is_a_tenant {
                let lines = [format!("expected: {}", self.issuer.name), format!("stated: {sender}")];
                let cause = server.failed("the answer came from another sign-in service");
                return Err(cause.evidence(lines.map(|line| excerpt(line.as_bytes()))));
            }
        }
        if let Some(error) = parameter(callback, "error") {
            let hint = match error.as_str() {
                "invalid_target" => {
                    "in the server's JSON, set `oauth.resource` to what the service expects, or to false"
                }
                "invalid_scope" => "in the server's JSON, check `oauth.scopes`, or set `oauth.offline_access` to false",
                _ => "sign in again, and allow Patchbay access",
            };
            let said = [error].into_iter().chain(parameter(callback, "error_description"));
            let cause = server.failed("it was not allowed").evidence(said.map(|line| excerpt(line.as_bytes())));
            return Err(cause.hint(hint));
        }
        if sender.is_none() && self.proof.require_issuer {
            return Err(server.failed("the answer does not say which sign-in service it came from"));
        }
        parameter(callback, "code").ok_or_else(|| server.failed("the answer has no code").hint("sign in again"))
    }
}
