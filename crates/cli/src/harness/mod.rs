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
use crate::interrupt::interruption;

/// Lets an interrupt end the run in good order, with its server stopped and its report written.
fn cancel_on_interrupt(plan: &Plan) {
    let cancel = plan.cancel.clone();
    let interruption = interruption();
    tokio::spawn(async move {
        interruption.await;
        cancel.cancel();
    });
}

/// How a run ends once its report has been shown. A failure counts even if stdout was closed early.
fn verdict(passed: bool, plan: &Plan) -> Outcome {
    if plan.cancel.is_cancelled() {
        return Err(Failure::Interrupted);
    }
    if passed { Ok(()) } else { Err(Failure::Shown) }
}

fn json_object(text: &str) -> Result<Map<String, Value>, String> {
    patchbay_harness::parse_arguments(text).map_err(|error| format!("it must be a JSON object: {error}"))
}
