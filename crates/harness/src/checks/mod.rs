//! The built-in checks. Each looks for one fault, so that a server with one fault fails one check.

pub(crate) mod capabilities;
pub(crate) mod concurrency;
pub(crate) mod discovery;
pub(crate) mod errors;
pub(crate) mod handshake;
pub(crate) mod http;
pub(crate) mod lifecycle;
mod listing;
pub(crate) mod revisions;
mod tools;

use patchbay_diagnosis::{Code, Diagnosis};

pub(crate) use self::listing::Listing;
use crate::report::TestResult;

/// The name of a check, and what it holds to be true of a server.
pub(crate) struct Check {
    id: &'static str,
    pub(crate) title: &'static str,
    /// What to do if the check fails or warns.
    hint: &'static str,
}

macro_rules! checks {
    ($($name:ident = $id:literal, $title:literal, $hint:literal;)*) => {
        $(pub(crate) const $name: Check = Check { id: $id, title: $title, hint: $hint };)*
        const ALL: &[Check] = &[$($name),*];
    };
}

checks! {
    START = "lifecycle.start", "starts, or can be reached",
        "check the server's command or address";
    HANDSHAKE = "handshake.greeting", "completes the handshake",
        "check that the command or address is that of an MCP server";
    SERVER_INFO = "handshake.server-info", "gives its name and version",
        "the server has to give a `name` and a `version` in its handshake";
    TOOL_PAGES = "tools.list", "lists its tools",
        "the server has to answer `tools/list` with a list of tools that comes to an end";
    TOOL_NAMES = "tools.names", "tool names are valid and unique",
        "the server has to rename these tools";
    TOOL_FIELDS = "tools.fields", "tool titles, descriptions and hints are valid",
        "the server has to correct these tools' definitions";
    INPUT_SCHEMAS = "tools.input-schemas", "tools describe their arguments validly",
        "the server has to give each tool an `inputSchema` that is valid JSON Schema";
    OUTPUT_SCHEMAS = "tools.output-schemas", "tools describe their results validly",
        "the server has to correct each `outputSchema`, or leave it out";
    PORTABILITY = "tools.portability", "common clients accept its tools",
        "if a client refuses the server, switch these tools off, or have the server change them";
    RESOURCE_PAGES = "resources.list", "lists its resources and templates",
        "the server has to answer `resources/list` with a list of resources that comes to an end";
    RESOURCE_NAMES = "resources.names", "resources have names, and valid and unique URIs",
        "the server has to give each resource a name, and a URI of its own such as `note://today`";
    PROMPT_PAGES = "prompts.list", "lists its prompts",
        "the server has to answer `prompts/list` with a list of prompts that comes to an end";
    PROMPT_NAMES = "prompts.names", "prompt names are valid and unique",
        "the server has to give each prompt, and each of its arguments, a different name";
    CAPABILITIES = "handshake.capabilities", "has the features that it announces, and announces those that it has",
        "the server has to correct the `capabilities` in its handshake";
    UNKNOWN_TOOL = "errors.unknown-tool", "refuses a call to a tool that it does not have",
        "the server has to answer such a call with an error";
    UNKNOWN_METHOD = "errors.unknown-method", "refuses a request that it does not know",
        "the server has to answer such a request with the error -32601";
    RECOVERY = "errors.recovery", "still answers after an error",
        "the server has to go on reading requests after it has refused one";
    CONCURRENCY = "protocol.concurrency", "answers many requests at once without mixing them up",
        "the server has to answer each request once, with that request's `id`";
    SESSIONS = "http.sessions", "refuses a made-up or ended session",
        "the server has to answer an `Mcp-Session-Id` that it does not know with 404";
    ORIGIN = "http.origin", "refuses requests from unknown web pages",
        "the server has to check the `Origin` header, and answer an unknown one with 403";
    CHALLENGE = "http.challenge", "tells clients where to sign in",
        "for clients to sign in, the server's 401 has to lead to its OAuth metadata";
    SIGN_IN = "http.sign-in", "lets clients sign in, and refuses a made-up access token",
        "the server's sign-in has to support PKCE and new clients, and a bad access token has to get 401";
    EXIT = "lifecycle.exit", "exits when its client disconnects",
        "the server has to exit when its input (stdin) ends";
    STATUS = "lifecycle.status", "exits without an error",
        "the server has to exit with status 0 when its input (stdin) ends";
    CHILDREN = "lifecycle.children", "leaves no process behind",
        "the server has to stop the programs that it started before it exits";
    STDOUT = "lifecycle.stdout", "keeps log lines out of its messages",
        "the server has to write its log to stderr, since stdout is only for MCP messages";
    REVISIONS = "protocol.revisions", "works in each version of MCP that it accepts",
        "the server has to work in that version, or answer with one in which it does";
}

impl Check {
    fn group(&self) -> &'static str {
        self.id.split_once('.').map_or(self.id, |(group, _)| group)
    }

    /// Whether `--skip NAME` means this check. A run in which the server never answered cannot be made to pass.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        !self.is_essential() && (name == self.id || name == self.group())
    }

    fn is_essential(&self) -> bool {
        self.id == START.id || self.id == HANDSHAKE.id
    }

    pub(crate) fn label(&self, result: TestResult) -> TestResult {
        let result = result.or_hint(self.hint);
        TestResult { id: self.id.to_owned(), group: self.group().to_owned(), title: self.title.to_owned(), ..result }
    }
}

/// Fails unless each of `names` is a check or a group that can be left out.
pub(crate) fn check_skip_names(names: &[String]) -> Result<(), Diagnosis> {
    let optional = || ALL.iter().filter(|check| !check.is_essential());
    let Some(name) = names.iter().find(|name| !optional().any(|check| check.is_named(name))) else { return Ok(()) };
    let ids: Vec<_> = optional().map(|check| check.id).collect();
    Err(Diagnosis::new(Code::Usage, format!("{name:?} is not a check that can be skipped"))
        .hint(format!("name one of these, or the group before its dot: {}", ids.join(", "))))
}
