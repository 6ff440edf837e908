//! The harness as a library. The end-to-end tests in `tests/harness` cover the checks and the reports.

mod appending;
mod library;
mod reading;
