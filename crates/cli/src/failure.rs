//! How a command ends when it does not succeed.

use std::process::ExitCode;

use patchbay_diagnosis::{Code, Diagnosis};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The command ran, and something failed: status 1.
    Failed(Diagnosis),
    /// Wrong usage or unreadable input: status 2.
    Refused(Diagnosis),
    /// Status 1, for a failure that the command has already shown.
    Shown,
    /// Ctrl-C or SIGTERM came: status 130.
    Interrupted,
    /// Whoever reads stdout has seen enough, which is no failure.
    ReaderLeft,
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Refused(Diagnosis::new(Code::Usage, message))
    }

    /// The end of a command that was following a hub's events.
    pub fn hub_has_quit() -> Self {
        Self::Failed(Diagnosis::new(Code::HubUnavailable, "Patchbay has quit"))
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::ReaderLeft => 0,
            Self::Failed(_) | Self::Shown => 1,
            Self::Refused(_) => 2,
            Self::Interrupted => 130,
        })
    }
}

impl From<Diagnosis> for Failure {
    fn from(diagnosis: Diagnosis) -> Self {
        match diagnosis.code {
            Code::Usage | Code::Unreadable | Code::NewerFormat | Code::NotFound | Code::NameTaken => {
                Self::Refused(diagnosis)
            }
            _ => Self::Failed(diagnosis),
        }
    }
}
