//! The macOS keychain, by way of Apple's `security` program.
//!
//! An item trusts only the program that made it, and knows a program that is signed ad hoc by its hash. So the app and
//! the command line would each have to ask for the user's password, and again after each upgrade. An item that
//! `security` has made trusts `security`, which stays the same program.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use patchbay_diagnosis::Diagnosis;

use super::{unavailable, with_timeout};

/// The exit status for `errSecItemNotFound`.
const NOT_FOUND: i32 = 44;

pub(super) struct SecurityTool {
    pub program: PathBuf,
}

impl SecurityTool {
    /// The item's password, which must be printable ASCII: `security` prints any other in hexadecimal.
    pub fn find(&self, service: &str, account: &str) -> Result<Option<String>, Diagnosis> {
        let printed = self.run(&["find-generic-password", "-s", service, "-a", account, "-w"], String::new())?;
        Ok(printed.map(|password| password.trim_end().to_owned()))
    }

    /// Adds an item, and never replaces one. The command goes to stdin, because every user can see a process's
    /// arguments.
    pub fn add(&self, service: &str, account: &str, password: &str) -> Result<(), Diagnosis> {
        let needs_no_quotes = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if ![service, account, password].into_iter().all(needs_no_quotes) {
            return Err(unavailable(&format!("{service:?} is not a name that Patchbay gives to its items")));
        }
        self.run(&["-i"], format!("add-generic-password -s {service} -a {account} -w {password}\n")).map(drop)
    }

    pub fn delete(&self, service: &str, account: &str) -> Result<(), Diagnosis> {
        self.run(&["delete-generic-password", "-s", service, "-a", account], String::new()).map(drop)
    }

    /// What the program printed, or `None` if it found no such item.
    fn run(&self, args: &[&str], input: String) -> Result<Option<String>, Diagnosis> {
        let mut command = Command::new(&self.program);
        command.args(args);
        with_timeout(move |_| {
            let output = output_of(&mut command, &input)
                .map_err(|error| format!("could not run {}: {error}", command.get_program().display()))?;
            match output.status.code() {
                Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
                Some(NOT_FOUND) => Ok(None),
                _ => {
                    let said = String::from_utf8_lossy(&output.stderr);
                    Err(format!("`security` failed ({}): {}", output.status, said.trim_end()))
                }
            }
        })
    }
}

fn output_of(command: &mut Command, input: &str) -> std::io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If the program has ended without reading, its exit status says why.
        let _ = stdin.write_all(input.as_bytes());
    }
    child.wait_with_output()
}
