//! Tells from a suite's file name whether it is JSON or YAML.

use std::path::Path;

pub(super) fn is_json(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
