//! What a client is told when it comes under a name that nobody knows, while profiles are in use.

use patchbay_config::{Shell, quote};
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::loose_spelling;

use crate::tokens::Tokens;

/// The name of a `patchbay connect` that gives none.
const UNNAMED_CLIENT: &str = "stdio";
/// The name of an HTTP client that has no token.
pub(crate) const ANONYMOUS_CLIENT: &str = "anonymous";
/// How alike two names must be, from 0 to 1, for one to be offered in place of the other.
const MIN_SIMILARITY: f64 = 0.75;

pub(crate) fn unknown_name(tokens: &Tokens, client: &str) -> Diagnosis {
    let message = format!("`{client}` is offered no servers, because profiles are in use and no client has that name");
    let correction = match client {
        UNNAMED_CLIENT => "give `patchbay connect` a `--client NAME` that `patchbay clients` lists; ".to_owned(),
        ANONYMOUS_CLIENT => "send an access token from `patchbay token create NAME`; ".to_owned(),
        _ => nearest_name(tokens, client).map(|name| format!("did you mean `{name}`? If not: ")).unwrap_or_default(),
    };
    let word = if Shell::OF_THIS_SYSTEM.can_quote(client) { quote(client) } else { "NAME".to_owned() };
    Diagnosis::new(Code::Denied, message).terminal_hint(format!(
        "{correction}to admit `{client}`, the user runs `patchbay profile assign PROFILE {word}`, \
         or for every server `patchbay profile unassign {word}`"
    ))
}

fn nearest_name(tokens: &Tokens, client: &str) -> Option<String> {
    let given = loose_spelling(client);
    let mut nearest = None;
    let mut best_similarity = MIN_SIMILARITY;
    for known in tokens.all_rights().into_keys().chain(tokens.linked()) {
        let similarity = strsim::jaro(&given, &loose_spelling(&known));
        if similarity > best_similarity {
            best_similarity = similarity;
            nearest = Some(known);
        }
    }
    nearest
}
