//! What the window calls the keys of an entry, for messages that are read beside its form.

use super::fields::spellings;

pub(super) const LABELS: &[(&str, &str)] = &[
    ("command", "Command"),
    ("args", "Arguments"),
    ("env", "Environment"),
    ("custom_env", "Environment"),
    ("cwd", "Folder"),
    ("url", "Address"),
    ("transport", "Transport"),
    ("auth_token", "Key"),
    ("auth_token_type", "Key type"),
    ("headers", "Headers"),
    ("oauth", "Sign-in settings"),
    ("input_vars", "Values to ask for"),
    ("environment", "Inherited variables"),
    ("scope", "Scope"),
    ("idle_stop_s", "Time to stop when idle"),
    ("start_timeout_s", "Start timeout"),
    ("call_timeout_s", "Call timeout"),
    ("disabled_tools", "Hidden tools"),
    ("enabled_tools", "Offered tools"),
    ("ask_tools", "Tools that ask first"),
    ("ask_timeout_s", "Time to answer"),
];

/// The label of `key`, in either of its spellings, if it has one.
pub(crate) fn label_of(key: &str) -> Option<&'static str> {
    let (_, label) = LABELS.iter().find(|(known, _)| spellings(known).iter().any(|spelling| spelling == key))?;
    Some(label)
}

/// How a message names `key`: by its label and then itself, as in "the folder (`cwd`)".
pub fn setting_in_words(key: &str) -> String {
    match label_of(key) {
        Some(label) => format!("the {} (`{key}`)", label.to_lowercase()),
        None => format!("`{key}`"),
    }
}
