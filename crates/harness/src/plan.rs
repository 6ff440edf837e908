//! The options of a test run, and the trait by which a caller follows its progress.

use std::sync::Arc;
use std::time::Duration;

use patchbay_config::Identities;
use patchbay_connection::{Accounts, Direction, Observer, Options};
use patchbay_diagnosis::Diagnosis;
use patchbay_process::Environment;
use patchbay_secrets::{Masker, SecretStore};
use patchbay_wire::{Raw, Revision};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::changing_call::ChangingCall;
use crate::report::{TestResult, presentable};
use crate::suite::Suite;
use crate::target::Target;

const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// What to test, and how. The default is every built-in check.
#[derive(Clone, Default)]
pub struct Plan {
    /// The suites to run after the checks, in order.
    pub suites: Vec<Suite>,
    /// If set, a case that calls a tool which is not marked read-only is skipped unless it is among these.
    pub allowed_changes: Option<Vec<ChangingCall>>,
    /// Narrows the run.
    pub only: Selection,
    /// The built-in checks to leave out, by id or by group.
    pub skip: Vec<String>,
    /// Records the tool definitions beside each suite, in place of comparing them.
    pub update: bool,
    /// The timeout of each request. Unset, it is 30 seconds, and starting gets the target's own start timeout.
    pub timeout: Option<Duration>,
    /// The revision that the server must speak. Unset, its newest is used.
    pub protocol: Option<Revision>,
    /// The client capabilities to declare, on which a server's list of tools may depend. Unset, there are none.
    pub capabilities: Option<Raw>,
    /// Makes no handshake, because the conversation is already open.
    pub skip_init: bool,
    /// Where the variables of the suites come from.
    pub environment: Environment,
    /// Where a suite's `${secret:NAME}` comes from.
    pub secrets: Option<SecretStore>,
    /// Which server each of those secrets belongs to.
    pub identities: Arc<Identities>,
    /// The saved sign-ins, for a remote server that wants one.
    pub accounts: Option<Accounts>,
    /// The secrets to hide. It learns those of the target, the environment and the suites.
    pub masker: Masker,
    /// Watches the run.
    pub progress: Option<Arc<dyn Progress>>,
    /// Ends the run early. What it started is stopped first.
    pub cancel: CancellationToken,
}

impl Plan {
    pub(crate) fn request_timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT)
    }

    pub(crate) async fn learn_secrets(&self, target: &Target) {
        self.masker.learn(target.launch().into_iter().flat_map(|launch| &launch.secrets));
        self.masker.recognise(self.environment.variables().await.iter());
    }

    pub(crate) fn options(&self, observer: Arc<dyn Observer>) -> Options {
        Options {
            capabilities: self.capabilities.clone().unwrap_or(Raw::EMPTY_OBJECT),
            accounts: self.accounts.clone(),
            give_up: self.cancel.clone(),
            observer,
            ..Options::default()
        }
    }

    /// The diagnosis with its secrets masked and its control characters escaped, like all the text that a run gives
    /// out.
    pub fn present(&self, diagnosis: Diagnosis) -> Diagnosis {
        diagnosis.map_text(|text| presentable(text, &self.masker))
    }
}

/// The parts of a run that are wanted. With nothing set, all are.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Tool discovery, and the suites' `tools`.
    pub all_tools: bool,
    /// The cases of these tools. With no suite, each is called once.
    pub tools: Vec<String>,
    /// The arguments of such a call.
    pub arguments: Option<Map<String, Value>>,
    /// Resource discovery, and the suites' `resources`.
    pub all_resources: bool,
    /// The cases of these resources. With no suite, each is read once.
    pub resources: Vec<String>,
}

impl Selection {
    pub(crate) fn is_everything(&self) -> bool {
        !self.all_tools && !self.all_resources && self.tools.is_empty() && self.resources.is_empty()
    }
}

/// Is told of a run as it goes. All text has its secrets masked and no control characters. No method may block.
pub trait Progress: Send + Sync {
    /// A check or case has begun.
    fn began(&self, _title: &str) {}

    /// A check or case has ended.
    fn ended(&self, _result: &TestResult) {}

    /// Whether [`Progress::frame`] and [`Progress::output`] are to be called.
    fn wants_traffic(&self) -> bool {
        false
    }

    /// A message went to or came from the server.
    fn frame(&self, _direction: Direction, _frame: &str) {}

    /// The server wrote a line that is not protocol.
    fn output(&self, _line: &str) {}
}
