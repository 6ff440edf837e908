//! A call's arguments and result as they are kept: cut, and with their secrets masked.

use std::borrow::Cow;

use patchbay_config::mask_secrets_in_json;
use patchbay_secrets::Masker;

use crate::MAX_BODY;

/// A search for more than this many of a call's own secrets would hold up the record.
const MAX_ECHOED_SECRETS: usize = 32;

/// The arguments and the result of one call, as the record keeps them. Each is owned only if something was masked.
pub fn mask_call<'a>(masker: &Masker, arguments: &'a str, result: &'a str) -> [Cow<'a, str>; 2] {
    let (mut arguments, secrets) = mask_body(masker, arguments);
    let (mut result, _) = mask_body(masker, result);
    if !secrets.is_empty() {
        // A server may say a password back, where no name gives it away.
        let echoes = Masker::default();
        echoes.learn(secrets.iter().take(MAX_ECHOED_SECRETS));
        for body in [&mut arguments, &mut result] {
            if let Cow::Owned(masked) = echoes.mask(body) {
                *body = masked.into();
            }
        }
    }
    [arguments, result]
}

/// Also gives the secrets that were found by their names or their forms.
fn mask_body<'a>(masker: &Masker, body: &'a str) -> (Cow<'a, str>, Vec<String>) {
    let start = masker.mask_start(body, MAX_BODY);
    let (masked, secrets) = mask_secrets_in_json(&start);
    match masked {
        Cow::Owned(masked) => (masked.into(), secrets),
        Cow::Borrowed(_) => (start, secrets),
    }
}
