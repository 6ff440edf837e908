//! `patchbay test` and `patchbay bench`. They run the harness in this process, and need no hub.

mod bench;
mod console;
mod target;
mod test;

use patchbay_harness::Plan;
use serde_json::{Map, Value};

pub(crate) use self::bench::Bench;
pub(crate) use self::test::Test;
use crate::failure::{Failure, Outcome};
use crate::source;

/// Lets an interrupt end the run in good order, with its server stopped and its report written.
fn cancel_on_interrupt(plan: &Plan) {
    let (cancel, interruption) = (plan.cancel.clone(), source::interruption());
    tokio::spawn(async move {
        interruption.await;
        cancel.cancel();
    });
}

/// How a run ends whose report has been shown. That a reader of it left early does not make it a pass.
fn verdict(passed: bool, plan: &Plan) -> Outcome {
    match passed {
        _ if plan.cancel.is_cancelled() => Err(Failure::Interrupted),
        true => Ok(()),
        false => Err(Failure::Shown),
    }
}

fn json_object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("it must be a JSON object: {error}"))
}
