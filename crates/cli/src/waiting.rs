//! A spinner for work that takes a while.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::output::{note, one_line};

/// Quicker work shows no spinner.
const SHOW_AFTER: Duration = Duration::from_millis(400);
const SPINNER_TICK: Duration = Duration::from_millis(100);

/// A spinner on stderr. It appears after a moment, only on a terminal, and goes when it is dropped.
pub struct Waiting(ProgressBar);

impl Waiting {
    /// Runs `work`, which may change what is shown.
    pub async fn on<T>(what: &str, work: impl AsyncFnOnce(&Self) -> T) -> T {
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("the template is valid");
        let waiting = Self(ProgressBar::hidden().with_style(style).with_message(one_line(what)));
        let show = async {
            tokio::time::sleep(SHOW_AFTER).await;
            if std::io::stderr().is_terminal() {
                waiting.0.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                waiting.0.enable_steady_tick(SPINNER_TICK);
            }
            std::future::pending().await
        };
        tokio::select! {
            outcome = work(&waiting) => outcome,
            never = show => never,
        }
    }

    pub fn show(&self, what: &str) {
        self.0.set_message(one_line(what));
    }

    /// Like [`Self::show`], but with no terminal it writes a line, so that a log shows how far long work has got.
    pub fn show_or_note(&self, what: &str) {
        if std::io::stderr().is_terminal() { self.show(what) } else { note(one_line(what)) }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
