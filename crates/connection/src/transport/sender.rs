//! Sends a transport's HTTP requests with the key of the server's sign-in, and renews that token if it is refused.

use bytes::Bytes;
use http::header::RETRY_AFTER;
use http::{HeaderMap, Method, StatusCode};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::Message;
use reqwest::Response;
use url::Url;

use crate::backoff::FIRST_PAUSE;
use crate::remote::RemoteServer;
use crate::remote::response::{answer_in, challenge, peek_error_body};
use crate::sign_in::Account;
use crate::unanswered::Unanswered;

pub(crate) struct HttpSender {
    pub(crate) server: RemoteServer,
    pub(crate) account: Option<Account>,
}

impl HttpSender {
    /// Posts a notification or a response. Nobody else would try again if a proxy found no server for it.
    pub(super) async fn deliver(&self, url: &Url, headers: HeaderMap, body: Bytes) -> Result<Response, Unanswered> {
        let response = self.send(Method::POST, url, headers.clone(), Some(body.clone())).await?;
        let may_be_transient = matches!(response.status(), StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE);
        if !may_be_transient || response.headers().contains_key(RETRY_AFTER) {
            return Ok(response);
        }
        tokio::time::sleep(FIRST_PAUSE).await;
        self.send(Method::POST, url, headers, Some(body)).await
    }

    /// The caller must have made sure that `url` is of the server's origin.
    pub(super) async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Unanswered> {
        if self.server.has_expired_token() {
            let cause = Diagnosis::new(Code::TokenExpired, format!("the key of `{}` has expired", self.server.name));
            return Err(Unanswered::Unread(
                cause.hint("enter a new key (`auth_token`), and change or remove its `expires_at`"),
            ));
        }
        let Some(account) = &self.account else { return self.server.send(method, url, headers, body, None).await };
        let token = account.token().await.map_err(Unanswered::Unread)?;
        let mut response =
            self.server.send(method.clone(), url, headers.clone(), body.clone(), token.as_deref()).await?;
        // A tool may pass on the 401 of a service behind it. If the token is to blame, the connection's next health
        // check renews it.
        if response.status() == StatusCode::UNAUTHORIZED
            && challenge(&response).is_empty()
            && body.as_ref().is_some_and(is_tool_call)
            && answer_in(&peek_error_body(&mut response).await).is_some()
        {
            return Ok(response);
        }
        // With either status the server has refused the request unread, so it may be sent again.
        let new_token = match response.status() {
            StatusCode::UNAUTHORIZED => {
                account.token_after_401(token, &challenge(&response)).await.map_err(Unanswered::Unread)?
            }
            StatusCode::FORBIDDEN => account.token_after_403(token, &challenge(&response)).await?,
            _ => None,
        };
        match new_token {
            Some(token) => self.server.send(method, url, headers, body, Some(&token)).await,
            None => Ok(response),
        }
    }
}

fn is_tool_call(body: &Bytes) -> bool {
    matches!(Message::parse(body), Ok(Message::Request(request)) if request.method == "tools/call")
}
