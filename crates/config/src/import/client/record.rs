//! The parts of a client's record. None has a default, so a record that leaves one out does not compile.
//!
//! Several fields are about linking. A linked entry runs `patchbay connect` in place of its server, and a merged entry
//! is a single linked entry for all of the client's servers.

use super::location::Location;
use super::quirk::Quirk;
use super::telltale::Telltale;
use crate::import::syntax::Syntax;

/// All that Patchbay knows about one AI client.
pub struct ClientRecord {
    /// The client's name as its makers write it.
    pub title: &'static str,
    pub config: ConfigFormat,
    pub entry: EntryFormat,
    pub names: NameRules,
    pub variables: VariableRules,
    pub timeouts: TimeoutRules,
    pub tools: ToolLimits,
    pub settings: SettingsFiles,
    pub quirks: &'static [Quirk],
}

/// The file that holds the client's entries.
pub struct ConfigFormat {
    /// Where the user's config may be, with the place that the client prefers first.
    pub locations: &'static [Location],
    pub syntax: Syntax,
    /// The paths of keys that lead to the entries, with the usual one first. `*` stands for every key.
    pub containers: &'static [&'static [&'static str]],
    /// Parts of a file's path, in lower case, which show that the file is this client's.
    pub path_marks: &'static [&'static str],
    /// The keys which show that a config is this client's, when no path says so.
    pub telltale: Option<Telltale>,
}

/// How to write an entry that the client understands.
pub struct EntryFormat {
    pub command: CommandStyle,
    pub types: TypeNames,
    /// The key for a local server's variables.
    pub env_key: &'static str,
    pub url_key: &'static str,
    pub takes_cwd: bool,
    pub takes_env_file: bool,
    /// The key that approves all the tools of an entry at once.
    pub approval_key: Option<&'static str>,
}

/// The shape of an entry that runs a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandStyle {
    /// `command` and `args`, with no `type`.
    Untyped,
    /// `command` and `args`, with `type: "stdio"`.
    Typed,
    /// `command` and `args`. The client takes `type: "stdio"`, and does not need it.
    OptionallyTyped,
    /// `command` and `args`, with `type: "local"` and a list of `tools`.
    LocalWithTools,
    /// `type: "local"`, and the program and its arguments as one list in `command`.
    LocalList,
    /// `cmd` and `args`, with `type: "stdio"` and `enabled`.
    Cmd,
}

/// An entry's `type` for each transport.
pub struct TypeNames {
    pub stdio: TypeName,
    pub http: TypeName,
    pub sse: TypeName,
    pub websocket: TypeName,
}

#[derive(Clone, Copy)]
pub enum TypeName {
    Named(&'static str),
    /// The client works out the transport with no `type`.
    Implied,
    Unsupported,
}

/// What the client accepts as the name of an entry.
pub struct NameRules {
    pub allows: fn(char) -> bool,
    pub reserved: &'static [&'static str],
}

impl NameRules {
    pub(super) const ANY: Self = Self { allows: |_| true, reserved: &[] };
}

/// How the client's config refers to variables, and which variables the client gives to a server.
pub struct VariableRules {
    pub expansion: Expansion,
    pub reference: Option<ReferenceStyle>,
    /// Whether the client understands `${NAME:-DEFAULT}`.
    pub takes_defaults: bool,
    /// Whether the client understands `${workspaceFolder}`, `${userHome}` and the like.
    pub takes_built_ins: bool,
    pub passed: PassedVariables,
    pub optional: OptionalVariable,
    pub stored_input: Option<StoredInput>,
    /// Variables by which the client secures its connections, and which Patchbay does not read.
    pub for_tls: &'static [&'static str],
}

/// Which references in an entry the client expands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    /// The client is known to pass `${…}` on as it stands, so a server that is linked gets it as it stands too.
    Never,
    /// The client is not known to expand anything. Importing warns that Patchbay does.
    NoneKnown,
    /// `${…}`
    Braced,
    /// `${…}` and `$NAME`, and `%NAME%` in the values of `env`.
    BracedAndBare,
}

#[derive(Clone, Copy)]
pub enum ReferenceStyle {
    /// `${NAME}`
    Dollar,
    /// `${env:NAME}`
    DollarEnv,
    /// `{env:NAME}`
    Env,
}

/// Which of its own variables the client passes on to a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassedVariables {
    All,
    /// A variable that looks secret is passed on only if the entry's `env` names it.
    AllButSecrets,
    /// A few such as `PATH`, and those in the entry's `env_vars`.
    OnlyNamed,
}

/// How a linked entry asks the client for a variable that may be unset.
#[derive(Clone, Copy)]
pub enum OptionalVariable {
    /// The entry does not ask. The client might pass on the reference itself, which would hide the server's default.
    NotNamed,
    /// By a plain reference, which ends up empty if the variable is unset.
    PlainReference,
    /// By `${NAME:-}`.
    EmptyDefault,
}

/// How an entry asks for a value that the client keeps in a store of its own.
#[derive(Clone, Copy)]
pub enum StoredInput {
    /// By a reference that begins with this text.
    Reference(&'static str),
    /// By a list of names under this key.
    ListedUnder(&'static str),
}

/// How long the client waits for a server. The numbers are seconds.
pub struct TimeoutRules {
    pub key: Option<TimeoutKey>,
    /// The longest timeout that the client accepts. Infinity is no limit.
    pub max: f64,
    /// The timeouts of an entry that states none, where they are longer than Patchbay's. Infinity is no limit.
    pub default_start: Option<f64>,
    pub default_call: Option<f64>,
    /// Whether the default for a start may be too short for a merged entry, which must then state a timeout.
    pub start_default_may_be_too_short: bool,
}

impl TimeoutRules {
    /// An entry cannot state a timeout, and the client's defaults are no longer than Patchbay's.
    pub(super) const NONE: Self = Self {
        key: None,
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    };
}

/// How an entry states its timeouts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeoutKey {
    /// `timeout` limits a call.
    CallSeconds,
    CallMillis,
    /// `timeout` limits both the start and a call.
    StartAndCallSeconds,
    StartAndCallMillis,
    /// `timeout` is a number, or an object with a number for each stage. A number is imported as the start timeout.
    MillisByStage,
    /// `startup_timeout_sec` or `startup_timeout_ms`, and `tool_timeout_sec`.
    StartupAndTool,
    /// `connectionTimeout` limits the start.
    ConnectionMillis,
}

/// The client's known limits on tools.
pub struct ToolLimits {
    /// How many tools the client offers its model, from all servers together.
    pub max_count: Option<usize>,
    /// What the client puts before a tool's name, with `{server}` for the name of the entry.
    pub prefix: &'static str,
    /// The longest tool name, counting the prefix.
    pub max_name_chars: Option<usize>,
    pub allows_hyphen: bool,
    pub needs_description: bool,
    pub max_description_bytes: Option<usize>,
}

impl ToolLimits {
    pub(super) const NONE_KNOWN: Self = Self {
        max_count: None,
        prefix: "",
        max_name_chars: None,
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    };
}

/// What the client reads besides its config file. In a pattern, `*` may stand for the start of a file's name.
pub struct SettingsFiles {
    pub administrator: &'static [FilesIn],
    /// The folder of the user's settings, if that is not the folder of the config file.
    pub user_folder: Option<Location>,
    /// Patterns below the folder of the user's settings.
    pub user: &'static [&'static str],
    /// Patterns below a project's folder.
    pub project: &'static [&'static str],
    pub project_list: Option<ProjectList>,
    pub policy: Option<Policy>,
    /// How rules in these files name a server's tools. The first syntax that fits a rule's key applies.
    pub rules: &'static [RuleSyntax],
    pub sign_ins: Option<SignInStore>,
}

impl SettingsFiles {
    pub(super) const NONE: Self = Self {
        administrator: &[],
        user_folder: None,
        user: &[],
        project: &[],
        project_list: None,
        policy: None,
        rules: &[],
        sign_ins: None,
    };
}

pub struct FilesIn {
    pub folder: Location,
    /// An empty pattern stands for `folder` itself.
    pub patterns: &'static [&'static str],
}

/// The format in which a client lists its projects outside its config file.
#[derive(Clone, Copy)]
pub enum ProjectList {
    Gemini,
    Opencode,
}

/// The format of the allow-lists and switches by which a client's settings keep an entry from running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    ClaudeCode,
    Codex,
    CopilotCli,
    Gemini,
}

/// How an approval, a denial or a hook names a server's tools.
pub struct RuleSyntax {
    /// The keys under which rules are written in this way. An empty list stands for every key.
    pub keys: &'static [&'static str],
    /// Each has what comes before the server's name, and what comes between that name and the tool's.
    pub forms: &'static [(&'static str, &'static str)],
}

/// The format of the file in which a client keeps its sign-ins.
#[derive(Clone, Copy)]
pub enum SignInStore {
    ClaudeCode,
    Codex,
    CopilotCli,
    Gemini,
    Opencode,
}
