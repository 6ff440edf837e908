//! The web UI's files. They hold no data, and are all that is served without a token.

use axum::http::Method;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use patchbay_config::{Code, Diagnosis};

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data: blob:; media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

pub(super) fn serve(method: &Method, path: &str) -> Result<Response, Diagnosis> {
    let wanted = if path == "/" { "/index.html" } else { path };
    let Some((_, bytes)) = FILES.iter().find(|(route, _)| *route == wanted && method == Method::GET) else {
        return Err(match path {
            "/" if FILES.is_empty() => {
                Diagnosis::new(Code::NotFound, "this build has no web UI").hint("build it where there is npm")
            }
            _ => Diagnosis::new(Code::NotFound, "there is no such route").hint("the gateway is at /mcp"),
        });
    };
    let content_type = match wanted.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("woff2") => "font/woff2",
        _ => "application/octet-stream",
    };
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, *bytes).into_response())
}
