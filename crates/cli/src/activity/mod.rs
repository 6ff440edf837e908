//! The commands that review what clients and servers did: `activity`, `replay`, `test --save` and `approve`.

mod approve;
mod export;
mod list;
mod replay;
mod show;

use patchbay_hub::requests;
use patchbay_manager::{DiffLine, DiffSign};
use patchbay_storage::Home;

pub use self::approve::{Approve, print_tool_change};
pub use self::list::Activity;
pub use self::replay::Replay;
use crate::failure::Outcome;
use crate::output::{self, BAD, DIM, GOOD};
use crate::source::with_saved_servers;

pub async fn save_as_test(home: Home, id: i64, json: bool) -> Outcome {
    let saved = with_saved_servers(home, async |api| Ok(api.send(requests::SaveAsTest { id }).await?)).await?;
    output::note(format_args!("Added to {}:", saved.path.display()));
    if json {
        output::print_json(&saved)?;
    } else {
        output::print_content(&saved.case)?;
    }
    if let Some(warning) = &saved.warning {
        output::warning(warning);
    }
    Ok(())
}

/// Prints the lines that differ, each with the lines around it.
fn print_difference(lines: &[DiffLine]) -> Outcome {
    const CONTEXT_LINES: usize = 3;
    let is_near_change = |index: usize| {
        lines
            .iter()
            .take(index + CONTEXT_LINES + 1)
            .skip(index.saturating_sub(CONTEXT_LINES))
            .any(|line| line.sign != DiffSign::Same)
    };
    for (index, DiffLine { sign, text }) in lines.iter().enumerate() {
        let (style, sign) = match sign {
            DiffSign::Same => (DIM, ' '),
            DiffSign::Removed => (BAD, '-'),
            DiffSign::Added => (GOOD, '+'),
        };
        if is_near_change(index) {
            output::print(format_args!("{style}{sign} {}{style:#}", output::safe_text(text)))?;
        } else if index == 0 || is_near_change(index - 1) {
            output::print(format_args!("{DIM}  …{DIM:#}"))?;
        }
    }
    Ok(())
}
