//! `secret set`, `secret list` and `secret remove`.

use std::io::{IsTerminal, Read};

use patchbay_diagnosis::Diagnosis;
use patchbay_hub::{Secrets, requests};
use patchbay_storage::Home;

use crate::failure::{Failure, Outcome};
use crate::inputs;
use crate::output::{self, one_line};
use crate::source::{change_saved, with_saved_servers};

/// This is more than the store takes, so that a value which is too long gets the store's own error.
const MAX_STDIN_BYTES: u64 = 1 << 20;

#[derive(clap::Subcommand)]
pub enum Secret {
    /// Store a key for ${secret:NAME}, from stdin or a hidden prompt
    Set { name: String },
    /// List the names of the stored keys
    List,
    /// Delete a stored key
    Remove { name: String },
}

impl Secret {
    pub async fn run(self, home: Home, json: bool) -> Outcome {
        match self {
            Self::Set { name } => {
                let values = [(name.clone(), read_value(&name).await?)].into();
                let storing = change_saved(home, async |api| {
                    let warnings = api.send(requests::SetSecrets { values }).await?;
                    Ok((warnings, api.send(requests::ListSecrets {}).await?))
                });
                let (warnings, secrets) = storing.await?;
                output::note(format_args!("Stored `{name}`. {}", describe_store(&secrets)));
                output::warnings(warnings);
            }
            Self::List => {
                let listing = with_saved_servers(home, async |api| {
                    Ok((api.send(requests::ListSecrets {}).await?, api.send(requests::ListSecretUsers {}).await?))
                });
                let (secrets, users) = listing.await?;
                if json {
                    return output::print_json(&secrets);
                }
                for name in &secrets.names {
                    output::print(one_line(name))?;
                }
                for unused in secrets.names.iter().filter(|name| !users.contains_key(*name)) {
                    output::note(format_args!("No server uses `{}`.", one_line(unused)));
                }
                output::note(describe_store(&secrets));
            }
            Self::Remove { name } => {
                let request = requests::RemoveSecret { name: name.clone() };
                let users = change_saved(home, async |api| Ok(api.send(request).await?)).await?;
                output::note(format_args!("Deleted `{name}`."));
                for server in users {
                    output::warning(format_args!("`{server}` uses it, and is without it until it is set again"));
                }
            }
        }
        Ok(())
    }
}

async fn read_value(name: &str) -> Outcome<String> {
    let mut value = String::new();
    if std::io::stdin().is_terminal() {
        value = inputs::prompt(name, true).await?;
    } else {
        let read = std::io::stdin().take(MAX_STDIN_BYTES).read_to_string(&mut value);
        read.map_err(|error| Failure::Refused(Diagnosis::io("read the value from stdin", &error)))?;
    }
    // A value that was cut at the limit is passed on untrimmed, so that the store is sure to refuse it.
    if value.len() as u64 >= MAX_STDIN_BYTES {
        return Ok(value);
    }
    // PowerShell may begin the text with a byte order mark. The rest is trimmed as `${file:…}` trims a file.
    let lines = patchbay_storage::without_bom(&value).trim_matches(['\r', '\n']);
    let trimmed = lines.trim();
    if trimmed.is_empty() {
        return Err(Failure::usage("the value is empty, so nothing was stored"));
    }
    if trimmed != lines {
        output::warning("the spaces around the value were left out");
    }
    Ok(trimmed.to_owned())
}

/// Where secrets are kept, as a sentence.
pub fn describe_store(secrets: &Secrets) -> String {
    match &secrets.file {
        None => "Keys are kept in the system keychain.".to_owned(),
        Some(file) => format!("Keys are not in a keychain but in a file that only you can read: {}", file.display()),
    }
}
