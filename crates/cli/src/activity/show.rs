//! `patchbay activity ID` shows one recorded call in full.

use patchbay_activity::CallOutcome;
use patchbay_config::MASK;
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, CallDetail, requests};
use patchbay_wire::Raw;

use crate::failure::Outcome;
use crate::output::{self, DIM, one_line};
use crate::results;

/// One call: who made it, how it ended, the line that makes it again, and its result.
pub async fn print_call(api: &Api, id: i64, json: bool) -> Outcome {
    let CallDetail { call, command, obstacle, .. } = api.send(requests::GetCall { id }).await?;
    if json {
        return output::print_json(&call.to_json().with("command", Raw::of(&command)));
    }
    let row =
        |label: &str, text: &str| output::print(format_args!("{DIM}{label:<10}{DIM:#} {}", output::safe_text(text)));
    row("call", &one_line(&format!("{} of {}, by {}", call.tool, call.server, call.client)))?;
    row("outcome", &format!("{} in {:.1} ms", call.outcome, call.duration_ms))?;
    match command {
        Some(command) => row("again", &command),
        None => row("arguments", call.arguments.as_deref().unwrap_or("(not recorded)")),
    }?;
    if call.arguments_cut
        && let Some(obstacle) = obstacle
    {
        output::warning(&obstacle.message);
    }
    if call.arguments_masked {
        output::warning(format_args!("a secret in its arguments was masked as {MASK}"));
    }
    let Some(text) = call.result else {
        let is_cancelled = call.outcome == CallOutcome::Cancelled;
        return row("result", if is_cancelled { "(none: the caller stopped waiting)" } else { "(not recorded)" });
    };
    output::print("")?;
    print_result(text, call.outcome)?;
    if call.result_cut {
        output::note(format_args!("Only the start of its {} bytes was kept.", call.result_size));
    }
    Ok(())
}

/// `text` is a tool's result, a server's JSON-RPC error or a `Diagnosis`. If it was cut short, it is printed as it is.
fn print_result(text: String, outcome: CallOutcome) -> Outcome {
    if matches!(outcome, CallOutcome::Ok | CallOutcome::Error)
        && let Some(result) = Raw::parse(text.clone()).ok().and_then(|result| result.object())
    {
        return results::print_tool_result(&result);
    }
    match serde_json::from_str::<Diagnosis>(&text) {
        Ok(cause) => output::print_content(&cause.to_string()),
        Err(_) => output::print_content(&text),
    }
}
