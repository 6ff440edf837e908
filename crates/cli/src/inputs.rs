//! Asks a person at a terminal for the values that a server is waiting for.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};

use patchbay_config::Input;
use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Api, requests};
use patchbay_storage::blocking;

use crate::failure::{Failure, Outcome};
use crate::output::{self, one_line};

/// Does nothing without a terminal. The command itself reports a value that stays missing, or an invalid entry.
pub async fn ask(api: &Api, server: &str) -> Outcome {
    if !can_ask() {
        return Ok(());
    }
    let inputs = api.send(requests::ListInputs { name: server.to_owned() }).await.unwrap_or_default();
    if !inputs.iter().any(|input| input.required) {
        return Ok(());
    }
    output::note(format_args!("`{server}` needs some values before it can start. An empty answer skips one."));
    let mut values = BTreeMap::new();
    for Input { name, secret, description, placeholder, link, required, password } in inputs {
        for line in description.into_iter().chain(link) {
            output::note(one_line(&line));
        }
        let example = placeholder.map(|example| format!(" (as in {example})")).unwrap_or_default();
        let optional = if required { "" } else { ", optional" };
        let answer = prompt(&format!("{name}{example}{optional}"), password).await?;
        match answer.trim() {
            "" if required => break,
            "" => {}
            answer => {
                values.insert(secret, answer.to_owned());
            }
        }
    }
    api.send(requests::SetSecrets { values }).await?;
    Ok(())
}

/// Whether a person is there to see a question and answer it.
pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Anything but a yes is a no.
pub async fn ask_yes_or_no(question: &str) -> bool {
    anstream::eprint!("{} [y/N] ", one_line(question));
    let answer = blocking(|| std::io::stdin().lines().next()).await.and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// Reads one line from the terminal.
pub async fn prompt(label: &str, hidden: bool) -> Outcome<String> {
    let label = format!("{}: ", one_line(label));
    let read = move || {
        if hidden {
            return rpassword::prompt_password(label);
        }
        std::io::stderr().write_all(label.as_bytes())?;
        std::io::stdin().lines().next().unwrap_or_else(|| Ok(String::new()))
    };
    blocking(read).await.map_err(|error| match error.kind() {
        std::io::ErrorKind::Interrupted => Failure::Interrupted,
        _ => Diagnosis::io("read from the terminal", &error).into(),
    })
}
