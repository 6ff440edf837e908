//! Tells the user why the gate has refused a client's call.
//!
//! The client is told less, and in words for its model: whatever its profile hides is described to it as not existing.

use patchbay_config::quote;
use patchbay_diagnosis::{Code, Diagnosis};

use crate::gate::{Permissions, Refusal};

/// A call of `tool` of `server` that `client` made, and that was not let through.
pub(super) struct RefusedCall<'a> {
    pub(super) client: &'a str,
    pub(super) permissions: &'a Permissions,
    pub(super) server: &'a str,
    pub(super) tool: &'a str,
}

impl RefusedCall<'_> {
    /// `refusal` is `None` if no rule stands in the way, and the client has only used a name that it is not offered.
    pub(super) fn explain(&self, refusal: Option<&Refusal>) -> Diagnosis {
        let Self { permissions, server, tool, .. } = *self;
        match refusal {
            Some(Refusal::NoPermissions(cause)) => Diagnosis::new(Code::Denied, cause.message.clone())
                .hint("`patchbay clients` shows what each client may use")
                .window_hint("Clients shows what each client may use."),
            Some(Refusal::ServerDisabled) => {
                Diagnosis::new(Code::Disabled, format!("`{server}` was disabled, so clients did not see it"))
                    .hint(format!("`patchbay enable {}` switches it on", quote(server)))
                    .window_hint("Enable the server to let clients use it.")
            }
            // A client that has the server under its own name is not offered it among the merged ones.
            Some(Refusal::ServerNotInProfile) if permissions.has_server(server, false) => self.unknown_name(),
            Some(Refusal::ServerNotInProfile) => self.not_in_profile(&format!("the server `{server}`")),
            Some(Refusal::ToolNotInProfile(_)) => self.not_in_profile(&format!("the tool `{tool}` of `{server}`")),
            Some(Refusal::ToolSwitchedOff(_)) => {
                let message = format!("the tool `{tool}` of `{server}` was switched off for all clients");
                Diagnosis::new(Code::Disabled, message)
                    .hint("`disabled_tools` and `enabled_tools` in the server's settings decide that")
                    .window_hint("To let clients use it, tick it in the server's settings.")
            }
            Some(Refusal::ToolHeld(_)) => {
                let message =
                    format!("the tool `{tool}` of `{server}` was new or changed, and you had not approved it");
                Diagnosis::new(Code::Held, message)
                    .hint(format!("`patchbay approve {} --dry-run` shows what has changed", quote(server)))
                    .window_hint("Clients can call it once you have reviewed and approved the change.")
            }
            Some(Refusal::ToolMisspelt(_)) => {
                Diagnosis::new(Code::Usage, format!("`{server}` has no tool that is spelt `{tool}`"))
            }
            Some(Refusal::Ambiguous(_) | Refusal::AnothersTask) | None => self.unknown_name(),
        }
    }

    fn not_in_profile(&self, what: &str) -> Diagnosis {
        let mut message = format!("`{}` was not allowed to use {what}", self.client);
        if let Permissions::Profile(profile, _) = self.permissions {
            message += &format!(", which its profile `{profile}` left out");
        }
        Diagnosis::new(Code::Denied, message)
            .hint("`patchbay profile list` shows what each profile allows")
            .window_hint("To allow it, edit that profile under Clients.")
    }

    fn unknown_name(&self) -> Diagnosis {
        let Self { client, server, tool, .. } = *self;
        let message = format!("`{client}` asked for `{tool}` of `{server}` under a name that it was not offered");
        Diagnosis::new(Code::NotFound, message).hint("its list of tools may be out of date: restart the client")
    }
}
