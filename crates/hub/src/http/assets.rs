//! Serves the web UI's files, which are built into the program. They hold no user data, and are all that is served
//! without a token.

use axum::http::Method;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::random_hex;

#[derive(rust_embed::Embed)]
#[folder = "../../ui/dist"]
#[allow_missing = true]
struct Files;

/// All of the content security policy but its `style-src`.
const POLICY: &str = "default-src 'none'; script-src 'self'; font-src 'self'; \
    img-src 'self' data: blob:; media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

pub(super) fn serve(method: &Method, path: &str) -> Result<Response, Diagnosis> {
    let name = if path == "/" { "index.html" } else { path.trim_start_matches('/') };
    let file = if method == Method::GET { Files::get(name) } else { None };
    let Some(file) = file else {
        if path == "/" && Files::get("index.html").is_none() {
            let hint = "build it where there is npm; for a debug build, run scripts/build-ui";
            return Err(Diagnosis::new(Code::NotFound, "this build has no web UI").hint(hint));
        }
        return Err(Diagnosis::new(Code::NotFound, "Patchbay has nothing at this address")
            .hint("the address for clients ends in /mcp"));
    };
    // CodeMirror writes style elements, and reads the nonce for them from the one in index.html. Tauri does the same
    // for the desktop window.
    let nonce = random_hex::<16>();
    let policy = format!("{POLICY}; style-src 'self' 'nonce-{nonce}'");
    let mut body = file.data;
    if name == "index.html" {
        let html = String::from_utf8_lossy(&body).replace("<style>", &format!("<style nonce=\"{nonce}\">"));
        body = html.into_bytes().into();
    }
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CONTENT_SECURITY_POLICY, &policy),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, body).into_response())
}
