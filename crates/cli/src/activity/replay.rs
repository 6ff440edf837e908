//! `patchbay replay` makes a recorded call again, and compares the new result with the recorded one.

use std::io::IsTerminal;

use patchbay_activity::CallRecord;
use patchbay_config::MASK;
use patchbay_diagnosis::{Code, Diagnosis};
use patchbay_hub::{Api, CallDetail, requests};
use patchbay_manager::DiffSign;
use patchbay_storage::Home;
use patchbay_wire::{JsonText, Object, Raw};
use serde_json::Value;

use super::print_difference;
use crate::arguments::Arguments;
use crate::failure::{Failure, Outcome};
use crate::inputs::ask_yes_or_no;
use crate::source::with_saved_servers;
use crate::{calls, output, results};

#[derive(clap::Args)]
pub struct Replay {
    /// The call, as `patchbay activity` numbers it
    id: i64,
    #[command(flatten)]
    arguments: Arguments,
    /// Do not ask first, although the tool may change something
    #[arg(short, long)]
    yes: bool,
    /// Print how the result differs from the recorded one, in place of the result
    #[arg(long)]
    diff: bool,
}

impl Replay {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        with_saved_servers(home, async |api| self.replay(api, json).await).await
    }

    async fn replay(&self, api: &Api, json: bool) -> Outcome {
        let CallDetail { call, read_only, obstacle, .. } = api.send(requests::GetCall { id: self.id }).await?;
        // An obstacle says why the recorded arguments cannot be sent again. `--args` gets round that, except for a tool
        // of Patchbay's own.
        let given = match obstacle {
            Some(obstacle) if call.built_in => return Err(obstacle.into()),
            Some(obstacle) if !self.arguments.is_whole() => {
                return Err(obstacle.hint("give them with `--args`").into());
            }
            _ => self.arguments.read_over(call.arguments.as_deref().filter(|text| *text != "null").unwrap_or("{}"))?,
        };
        // If the server is gone, this fails before the user is asked anything.
        api.send(requests::GetServer { name: call.server.clone() }).await?;
        let schema =
            if given.needs_schema() { calls::schema(api, &call.server, &call.tool).await? } else { Value::Null };
        let arguments = given.typed_by(&schema)?;

        if call.arguments_masked && arguments.as_str().contains(MASK) {
            let message = format!("call {} was not made again: a secret in its arguments was masked", self.id);
            let hint = format!("give each argument that has {MASK} anew, as KEY=VALUE or with `--args`");
            return Err(Diagnosis::new(Code::Usage, message).hint(hint).into());
        }
        if !read_only {
            self.confirm(&format!("`{}` of `{}` is not marked read-only", call.tool, call.server)).await?;
        }

        let params = Object::new().with("name", Raw::of(&call.tool)).with("arguments", arguments);
        let result = calls::send(api, &call.server, "tools/call", params).await?;
        let lines = api.send(requests::CompareResults { id: self.id, result: JsonText(result.to_raw()) }).await?;
        let is_same = lines.iter().all(|line| line.sign == DiffSign::Same);
        match (self.diff, json) {
            (true, true) => output::print_json(&lines),
            (true, false) if is_same => Ok(()),
            (true, false) => print_difference(&lines),
            (false, true) => output::print_json(&result),
            (false, false) => results::print_tool_result(&result),
        }?;
        output::note(describe_comparison(&call, is_same));
        if result.is_true("isError") { Err(Failure::Shown) } else { Ok(()) }
    }

    async fn confirm(&self, warning: &str) -> Outcome {
        output::warning(warning);
        if self.yes {
            return Ok(());
        }
        let not_replayed = Diagnosis::new(Code::Usage, format!("call {} was not made again", self.id));
        if !std::io::stdin().is_terminal() {
            return Err(not_replayed.hint("add `--yes` to make it all the same").into());
        }
        if ask_yes_or_no("Call it again?").await { Ok(()) } else { Err(Failure::Failed(not_replayed)) }
    }
}

fn describe_comparison(recorded: &CallRecord, is_same: bool) -> &'static str {
    if recorded.result.is_none() {
        "No result was recorded to compare it with."
    } else if !is_same {
        "The result differs from the recorded one."
    } else if recorded.result_cut {
        "The result starts as the recorded one does, of which only the start was kept."
    } else {
        "The result is the same as the recorded one."
    }
}
