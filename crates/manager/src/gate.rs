//! The gate: every rule about what an AI client may list or send is in [`decide`].
//!
//! The gate is asked about lists, search, requests, notifications and answers to a server's questions. What the user
//! sends from the window or the command line does not pass through it.

use std::sync::Arc;

use patchbay_config::{Profile, Settings, quote};
use patchbay_connection::MCPTool;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_wire::{code, error};

use crate::calls::result::CallResult;
use crate::subject::{Ambiguity, Subject};
use crate::tool_rules::is_meant_by_a_typo;

/// What the user has chosen for one client, at one moment.
#[derive(Clone, PartialEq)]
pub enum Permissions {
    /// The client has no profile.
    Everything,
    /// The name of the client's profile, and the profile.
    Profile(Arc<str>, Arc<Profile>),
    /// The client's permissions cannot be worked out, for the reason given, so the client sees nothing.
    Nothing(Arc<Diagnosis>),
}

impl Permissions {
    /// Whether the permissions cover the server of that name, which need not exist. This is only one of the gate's rules.
    pub fn has_server(&self, server: &str, is_merged: bool) -> bool {
        match self {
            Self::Everything => true,
            // A server that has an entry of its own in the client's file stays out of the merged list. The client's
            // rules name that entry, and would miss the same tools under their merged names.
            Self::Profile(_, profile) => {
                profile.servers.get(server).is_some_and(|tools| !(is_merged && tools.own_entry))
            }
            Self::Nothing(_) => false,
        }
    }

    /// The `disabled_tools` of that server in the profile.
    fn hidden_tools(&self, server: &str) -> &[String] {
        let Self::Profile(_, profile) = self else { return &[] };
        profile.servers.get(server).map_or(&[], |tools| &tools.disabled_tools)
    }

    /// Whether the permissions cover a tool, by whichever route.
    pub fn has_tool(&self, server: &str, tool: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Profile(_, profile) => profile.servers.get(server).is_some_and(|tools| tools.has(tool)),
            Self::Nothing(_) => false,
        }
    }
}

/// What the gate says.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The subject may be listed and sent.
    Allowed,
    /// The subject may be listed, and is sent once the user has said yes.
    AskFirst,
    /// The subject is neither listed nor sent.
    Refused(Refusal),
}

/// The rule that stands in the way.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    NoPermissions(Arc<Diagnosis>),
    ServerDisabled,
    ServerNotInProfile,
    Ambiguous(Ambiguity),
    AnothersTask,
    ToolNotInProfile(String),
    ToolSwitchedOff(String),
    ToolMisspelt(String),
    ToolHeld(String),
}

/// All that the rules go by, besides the subject.
pub(crate) struct Facts<'a> {
    pub(crate) permissions: &'a Permissions,
    /// Whether the client comes by the route that gives all servers as one.
    pub(crate) is_merged: bool,
    pub(crate) server: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) is_temporary: bool,
    /// Whether the tool is new or changed under `on_tool_change: "hold"`.
    pub(crate) is_held: bool,
    /// Whether the tool is not listed, but a lenient server could take its name for one that is.
    pub(crate) resembles_a_listed_tool: bool,
    pub(crate) is_anothers_task: bool,
    /// The server's tools. They show whether a rule has a typo, or names another tool.
    pub(crate) tools: &'a [MCPTool],
}

/// The first rule that applies gives the verdict. The rules that hide a server or a tool come first, so that no other
/// refusal reveals what is hidden.
pub(crate) fn decide(facts: &Facts<'_>, subject: &Subject) -> Verdict {
    if let Permissions::Nothing(cause) = facts.permissions {
        return Verdict::Refused(Refusal::NoPermissions(cause.clone()));
    }
    if facts.is_temporary || facts.settings.disabled {
        return Verdict::Refused(Refusal::ServerDisabled);
    }
    if !facts.permissions.has_server(facts.server, facts.is_merged) {
        return Verdict::Refused(Refusal::ServerNotInProfile);
    }

    let tool = match subject {
        Subject::Ambiguous(ambiguity) => return Verdict::Refused(Refusal::Ambiguous(ambiguity.clone())),
        Subject::Task(_) if facts.is_anothers_task => return Verdict::Refused(Refusal::AnothersTask),
        Subject::Task(_) | Subject::Server => return Verdict::Allowed,
        Subject::Tool(tool) => tool,
    };

    // A rule with a typo holds back the tool that it was meant for.
    let is_meant_by = |rules: &[String]| is_meant_by_a_typo(rules, tool, facts.tools);
    if !facts.permissions.has_tool(facts.server, tool) || is_meant_by(facts.permissions.hidden_tools(facts.server)) {
        return Verdict::Refused(Refusal::ToolNotInProfile(tool.clone()));
    }
    if !facts.settings.offers(tool) || is_meant_by(&facts.settings.disabled_tools) {
        return Verdict::Refused(Refusal::ToolSwitchedOff(tool.clone()));
    }
    if facts.resembles_a_listed_tool {
        return Verdict::Refused(Refusal::ToolMisspelt(tool.clone()));
    }
    if facts.is_held {
        return Verdict::Refused(Refusal::ToolHeld(tool.clone()));
    }
    if facts.settings.asks(tool) || is_meant_by(&facts.settings.ask_tools) {
        return Verdict::AskFirst;
    }
    Verdict::Allowed
}

impl Verdict {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }
}

impl Refusal {
    /// What the client is told. Whatever the client's profile hides is described as if it did not exist.
    pub(crate) fn diagnosis(self, name: &str) -> Diagnosis {
        match self {
            Self::NoPermissions(cause) => Arc::unwrap_or_clone(cause),
            Self::ServerDisabled | Self::ServerNotInProfile => no_such_server(name),
            Self::Ambiguous(Ambiguity::Method(method)) => {
                Diagnosis::new(Code::Usage, format!("Method not found: {method}"))
            }
            Self::Ambiguous(Ambiguity::Key { given, resembles }) => {
                Diagnosis::new(Code::Usage, format!("the key `{given}` could be taken for `{resembles}`"))
            }
            Self::AnothersTask => Diagnosis::new(Code::NotFound, "there is no such task"),
            Self::ToolNotInProfile(tool) => Diagnosis::new(Code::Disabled, format!("Unknown tool: {tool}")),
            Self::ToolSwitchedOff(tool) => {
                Diagnosis::new(Code::Disabled, format!("the tool `{tool}` of `{name}` is switched off"))
            }
            Self::ToolMisspelt(tool) => Diagnosis::new(Code::Usage, format!("Unknown tool: {tool}")),
            Self::ToolHeld(tool) => {
                let message =
                    format!("the tool `{tool}` of `{name}` is new or has changed, and is held until it is approved");
                Diagnosis::new(Code::Held, message)
                    .hint(format!("ask the user to review it in Patchbay, or with `patchbay approve {}`", quote(name)))
                    .window_hint("review the change, and approve it if you trust it")
            }
        }
    }

    /// JSON-RPC has an error code of its own for an unknown method.
    pub(crate) fn into_result(self, server_name: &str) -> CallResult {
        let is_unknown_method = matches!(self, Self::Ambiguous(Ambiguity::Method(_)));
        let cause = self.diagnosis(server_name);
        if is_unknown_method {
            CallResult::Rejected(error(code::METHOD_NOT_FOUND, cause.message))
        } else {
            CallResult::Failed(cause)
        }
    }
}

pub(crate) fn no_such_server(name: &str) -> Diagnosis {
    Diagnosis::new(Code::NotFound, format!("there is no server `{name}`"))
        .terminal_hint("`patchbay status` lists them, and a client's profile may leave one out")
}

#[cfg(test)]
mod tests {
    use patchbay_config::ToolChoice;

    use super::*;

    fn facts<'a>(permissions: &'a Permissions, settings: &'a Settings) -> Facts<'a> {
        Facts {
            permissions,
            is_merged: false,
            server: "files",
            settings,
            is_temporary: false,
            is_held: false,
            resembles_a_listed_tool: false,
            is_anothers_task: false,
            tools: &[],
        }
    }

    fn settings(json: &str) -> Settings {
        serde_json::from_str(json).unwrap()
    }

    fn profile(server: &str, tools: ToolChoice) -> Permissions {
        let profile = Profile { servers: [(server.to_owned(), tools)].into(), ..Profile::default() };
        Permissions::Profile("work".into(), Arc::new(profile))
    }

    fn tool(name: &str) -> Subject {
        Subject::Tool(name.into())
    }

    fn every_kind_of_subject() -> [Subject; 4] {
        let ambiguous = Subject::Ambiguous(Ambiguity::Method("Tools/Call".into()));
        [Subject::Server, tool("read"), Subject::Task("7".into()), ambiguous]
    }

    #[test]
    fn a_hidden_server_refuses_every_subject_alike() {
        let cause = Arc::new(Diagnosis::new(Code::Unreadable, "its profile cannot be read"));
        let nothing = Permissions::Nothing(cause.clone());
        let of_another_server = profile("notes", ToolChoice::default());
        let usual = Settings::default();
        let disabled = settings(r#"{"disabled": true}"#);
        for (facts, refusal) in [
            (facts(&nothing, &usual), Refusal::NoPermissions(cause)),
            (facts(&of_another_server, &usual), Refusal::ServerNotInProfile),
            (facts(&Permissions::Everything, &disabled), Refusal::ServerDisabled),
            (Facts { is_temporary: true, ..facts(&Permissions::Everything, &usual) }, Refusal::ServerDisabled),
        ] {
            for subject in every_kind_of_subject() {
                assert_eq!(decide(&facts, &subject), Verdict::Refused(refusal.clone()), "{subject:?}");
            }
        }
    }

    #[test]
    fn a_server_with_its_own_entry_is_refused_only_on_the_merged_route() {
        let permissions = profile("files", ToolChoice { own_entry: true, ..ToolChoice::default() });
        let usual = Settings::default();
        assert_eq!(decide(&facts(&permissions, &usual), &tool("read")), Verdict::Allowed);
        let merged = Facts { is_merged: true, ..facts(&permissions, &usual) };
        assert_eq!(decide(&merged, &tool("read")), Verdict::Refused(Refusal::ServerNotInProfile));
    }

    #[test]
    fn each_rule_about_a_tool_outranks_those_after_it() {
        let narrow = profile("files", ToolChoice { disabled_tools: vec!["wipe".into()], ..ToolChoice::default() });
        let off_and_asking = settings(r#"{"disabled_tools": ["wipe"], "ask_tools": ["wipe"]}"#);
        let asking = settings(r#"{"ask_tools": ["wipe"]}"#);
        let wipe = tool("wipe");
        let mut facts = Facts { is_held: true, resembles_a_listed_tool: true, ..facts(&narrow, &off_and_asking) };

        assert_eq!(decide(&facts, &wipe), Verdict::Refused(Refusal::ToolNotInProfile("wipe".into())));
        facts.permissions = &Permissions::Everything;
        assert_eq!(decide(&facts, &wipe), Verdict::Refused(Refusal::ToolSwitchedOff("wipe".into())));
        facts.settings = &asking;
        assert_eq!(decide(&facts, &wipe), Verdict::Refused(Refusal::ToolMisspelt("wipe".into())));
        facts.resembles_a_listed_tool = false;
        assert_eq!(decide(&facts, &wipe), Verdict::Refused(Refusal::ToolHeld("wipe".into())));
        facts.is_held = false;
        assert_eq!(decide(&facts, &wipe), Verdict::AskFirst);
        assert_eq!(decide(&facts, &tool("read")), Verdict::Allowed);
    }

    #[test]
    fn a_profile_does_not_switch_a_tool_back_on() {
        let naming_it = profile("files", ToolChoice { enabled_tools: Some(vec!["wipe".into()]), ..Default::default() });
        let off = settings(r#"{"disabled_tools": ["wipe"]}"#);
        let verdict = decide(&facts(&naming_it, &off), &tool("wipe"));
        assert_eq!(verdict, Verdict::Refused(Refusal::ToolSwitchedOff("wipe".into())));
    }

    #[test]
    fn even_with_no_profile_anothers_task_and_an_ambiguous_message_are_refused() {
        let usual = Settings::default();
        let mut facts = facts(&Permissions::Everything, &usual);
        let task = Subject::Task("7".into());
        assert_eq!(decide(&facts, &task), Verdict::Allowed);
        facts.is_anothers_task = true;
        assert_eq!(decide(&facts, &task), Verdict::Refused(Refusal::AnothersTask));
        assert!(decide(&facts, &Subject::of_notification("tools/call")).is_refusal());
    }
}
