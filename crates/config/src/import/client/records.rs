//! One record for each AI client. `record.rs` says what each field means.
//!
//! To add a client, add a line to the list below and write its record. Tests then ask for its name in the docs, and
//! for the UI's types to be generated again.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::location::Location::{
    Absolute, AppData, FirstOf, Home, IfItExists, IfItMentionsMcp, InEachEditor, InEachSubfolder, InWindowsPackage, On,
    Variable, XdgConfig,
};
use super::location::System::{Linux, Macos, Windows};
use super::quirk::Quirk;
use super::record::TypeName::{Implied, Named, Unsupported};
use super::record::{
    ClientRecord, CommandStyle, ConfigFormat, EntryFormat, Expansion, FilesIn, NameRules, OptionalVariable,
    PassedVariables, Policy, ProjectList, ReferenceStyle, RuleSyntax, SettingsFiles, SignInStore, StoredInput,
    TimeoutKey, TimeoutRules, ToolLimits, TypeNames, VariableRules,
};
use super::telltale::Telltale;
use crate::import::syntax::Syntax;

/// Makes `ClientKind`, `ClientKind::ALL` and `ClientKind::record` from one list, so that none can miss a client.
macro_rules! client_kinds {
    ($($kind:ident => $record:ident,)*) => {
        /// An AI client, and so the format of its config file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
        #[serde(rename_all = "kebab-case")]
        pub enum ClientKind {
            $($kind,)*
        }

        impl ClientKind {
            pub const ALL: [Self; [$(ClientKind::$kind),*].len()] = [$(Self::$kind),*];

            pub fn record(self) -> &'static ClientRecord {
                match self {
                    $(Self::$kind => &$record,)*
                }
            }
        }
    };
}

// A client's id is its name here in kebab case, such as `claude-code`. Users type it, and their files hold it.
client_kinds! {
    ClaudeDesktop => CLAUDE_DESKTOP,
    ClaudeCode => CLAUDE_CODE,
    Cursor => CURSOR,
    Vscode => VSCODE,
    Windsurf => WINDSURF,
    Cline => CLINE,
    Roo => ROO,
    Zed => ZED,
    Gemini => GEMINI,
    Codex => CODEX,
    Opencode => OPENCODE,
    Goose => GOOSE,
    Continue => CONTINUE,
    Kiro => KIRO,
    LmStudio => LM_STUDIO,
    CopilotCli => COPILOT_CLI,
}

const CLAUDE_DESKTOP: ClientRecord = ClientRecord {
    title: "Claude Desktop",
    config: ConfigFormat {
        locations: &[
            InWindowsPackage { name_starts_with: "Claude_", path: "Claude/claude_desktop_config.json" },
            AppData("Claude/claude_desktop_config.json"),
        ],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/claude_desktop_config.json"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Unsupported, sse: Unsupported, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Never,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules::NONE,
    tools: ToolLimits::NONE_KNOWN,
    settings: SettingsFiles::NONE,
    quirks: &[Quirk::FragileConfig],
};

const CLAUDE_CODE: ClientRecord = ClientRecord {
    title: "Claude Code",
    config: ConfigFormat {
        locations: &[FirstOf(&[Variable("CLAUDE_CONFIG_DIR", ".claude.json"), Home(".claude.json")])],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
        path_marks: &["/.claude.json", "/.mcp.json"],
        telltale: Some(Telltale::ServersOfProjects),
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Named("http"), sse: Named("sse"), websocket: Named("ws") },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules {
        allows: |c| c.is_ascii_alphanumeric() || c == '_' || c == '-',
        reserved: &["workspace", "computer-use"],
    },
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::Dollar),
        takes_defaults: true,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &["CLAUDE_CODE_CLIENT_CERT"],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::CallMillis),
        max: f64::INFINITY,
        default_start: None,
        default_call: Some(f64::INFINITY),
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "mcp__{server}__",
        max_name_chars: None,
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: Some(2048),
    },
    settings: SettingsFiles {
        administrator: &[FilesIn {
            folder: FirstOf(&[
                On(Linux, &Absolute("/etc/claude-code")),
                On(Macos, &Absolute("/Library/Application Support/ClaudeCode")),
                On(Windows, &Absolute(r"C:\Program Files\ClaudeCode")),
            ]),
            patterns: &["managed-settings.json", "managed-settings.d/*.json"],
        }],
        user_folder: Some(FirstOf(&[Variable("CLAUDE_CONFIG_DIR", ""), Home(".claude")])),
        user: &["settings.json", "settings.local.json", "agents/*.md"],
        project: &[".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/agents/*.md"],
        project_list: None,
        policy: Some(Policy::ClaudeCode),
        rules: &[RuleSyntax { keys: &[], forms: &[("mcp__", "__")] }],
        sign_ins: Some(SignInStore::ClaudeCode),
    },
    quirks: &[
        Quirk::EntriesAtTopLevel,
        Quirk::HistoryInConfig,
        Quirk::UnmarkedConfigBarsServers,
        Quirk::IgnoresTimeoutUnderOneSecond,
    ],
};

const CURSOR: ClientRecord = ClientRecord {
    title: "Cursor",
    config: ConfigFormat {
        locations: &[Home(".cursor/mcp.json")],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/.cursor/"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Implied, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: true,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::DollarEnv),
        takes_defaults: false,
        takes_built_ins: true,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules::NONE,
    tools: ToolLimits {
        max_count: Some(40),
        prefix: "{server}",
        max_name_chars: Some(60),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &["permissions.json", "cli-config.json"],
        project: &[".cursor/mcp.json", ".cursor/permissions.json", ".cursor/cli.json"],
        project_list: None,
        policy: None,
        rules: &[
            RuleSyntax { keys: &["mcpAllowlist"], forms: &[("", ":")] },
            RuleSyntax { keys: &[], forms: &[("Mcp(", ":")] },
        ],
        sign_ins: None,
    },
    quirks: &[Quirk::OauthInAuth, Quirk::RulesForToolOfAnyServer],
};

const VSCODE: ClientRecord = ClientRecord {
    title: "VS Code",
    config: ConfigFormat {
        locations: &[
            AppData("Code/User/mcp.json"),
            InEachSubfolder(&AppData("Code/User/profiles"), "mcp.json"),
            Home(".vscode-server/data/User/mcp.json"),
            AppData("Code - Insiders/User/mcp.json"),
            // Older releases put the servers here.
            IfItMentionsMcp(&AppData("Code/User/settings.json")),
        ],
        syntax: Syntax::Json,
        containers: &[&["servers"], &["mcp", "servers"], &["mcp.servers"]],
        path_marks: &["/.vscode/", "/.vscode-server/", "/code/user/"],
        telltale: Some(Telltale::ServersContainer),
    },
    entry: EntryFormat {
        command: CommandStyle::Typed,
        types: TypeNames { stdio: Named("stdio"), http: Named("http"), sse: Named("sse"), websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: true,
        approval_key: None,
    },
    names: NameRules { allows: |c| c != ' ', reserved: &[] },
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::DollarEnv),
        takes_defaults: false,
        takes_built_ins: true,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: Some(StoredInput::Reference("${input:")),
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: None,
        max: f64::INFINITY,
        default_start: None,
        default_call: Some(f64::INFINITY),
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits {
        max_count: Some(128),
        prefix: "mcp_{server}_",
        max_name_chars: Some(64),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &[],
        project: &[".vscode/mcp.json"],
        project_list: None,
        policy: None,
        rules: &[],
        sign_ins: None,
    },
    quirks: &[Quirk::ContainerDependsOnFile, Quirk::DevelopmentMode],
};

/// Later releases are called Devin Desktop.
const WINDSURF: ClientRecord = ClientRecord {
    title: "Windsurf",
    config: ConfigFormat {
        locations: &[
            IfItExists(&FirstOf(&[On(Windows, &AppData("devin/mcp_config.json")), XdgConfig("devin/mcp_config.json")])),
            Home(".codeium/windsurf/mcp_config.json"),
        ],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/windsurf/", "devin/"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Implied, websocket: Unsupported },
        env_key: "env",
        url_key: "serverUrl",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::DollarEnv),
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules::NONE,
    tools: ToolLimits {
        max_count: Some(100),
        prefix: "",
        max_name_chars: None,
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles::NONE,
    quirks: &[],
};

const CLINE: ClientRecord = ClientRecord {
    title: "Cline",
    config: ConfigFormat {
        locations: &[
            FirstOf(&[
                Variable("CLINE_MCP_SETTINGS_PATH", ""),
                Variable("CLINE_DATA_DIR", "settings/cline_mcp_settings.json"),
                Variable("CLINE_DIR", "data/settings/cline_mcp_settings.json"),
                Home(".cline/data/settings/cline_mcp_settings.json"),
            ]),
            InEachEditor("globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        ],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/cline_mcp_settings.json", "/.cline/"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames {
            stdio: Named("stdio"),
            http: Named("streamableHttp"),
            sse: Named("sse"),
            websocket: Unsupported,
        },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::DollarEnv),
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::StartAndCallSeconds),
        max: 3600.0,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: true,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "{server}__",
        max_name_chars: Some(64),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &["global-settings.json"],
        project: &[],
        project_list: None,
        policy: None,
        rules: &[RuleSyntax { keys: &["disabledTools"], forms: &[("", "__")] }],
        sign_ins: None,
    },
    quirks: &[
        Quirk::LocksConfigWithFolder,
        Quirk::UntypedUrlIsSse,
        Quirk::CommandLineExpandsNothing,
        Quirk::OauthClientBesideOauth,
    ],
};

const ROO: ClientRecord = ClientRecord {
    title: "Roo Code",
    config: ConfigFormat {
        locations: &[InEachEditor("globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json")],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/mcp_settings.json", "/.roo/"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Named("streamable-http"), sse: Named("sse"), websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::DollarEnv),
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::CallSeconds),
        max: 3600.0,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "mcp--{server}--",
        max_name_chars: Some(64),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &[],
        project: &[".roo/mcp.json"],
        project_list: None,
        policy: None,
        rules: &[],
        sign_ins: None,
    },
    quirks: &[],
};

const ZED: ClientRecord = ClientRecord {
    title: "Zed",
    config: ConfigFormat {
        locations: &[FirstOf(&[
            On(Windows, &AppData("Zed/settings.json")),
            On(Macos, &Home(".config/zed/settings.json")),
            XdgConfig("zed/settings.json"),
        ])],
        syntax: Syntax::Json,
        containers: &[&["context_servers"]],
        path_marks: &["zed/settings.json"],
        telltale: Some(Telltale::ContextServers),
    },
    entry: EntryFormat {
        command: CommandStyle::Untyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Unsupported, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::NoneKnown,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::CallSeconds),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "",
        max_name_chars: Some(64),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &[],
        project: &[".zed/settings.json"],
        project_list: None,
        policy: None,
        rules: &[RuleSyntax { keys: &[], forms: &[("mcp:", ":")] }],
        sign_ins: None,
    },
    quirks: &[Quirk::EntriesForExtensions],
};

const GEMINI: ClientRecord = ClientRecord {
    title: "Gemini CLI",
    config: ConfigFormat {
        locations: &[FirstOf(&[Variable("GEMINI_CLI_HOME", ".gemini/settings.json"), Home(".gemini/settings.json")])],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/.gemini/"],
        telltale: Some(Telltale::ServerListsOrHttpUrl),
    },
    entry: EntryFormat {
        command: CommandStyle::Untyped,
        types: TypeNames { stdio: Implied, http: Named("http"), sse: Named("sse"), websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: Some("trust"),
    },
    names: NameRules { allows: |c| c != '_' && c != ' ', reserved: &[] },
    variables: VariableRules {
        expansion: Expansion::BracedAndBare,
        reference: Some(ReferenceStyle::Dollar),
        takes_defaults: true,
        takes_built_ins: false,
        passed: PassedVariables::AllButSecrets,
        // Gemini CLI would fill in a default before it has read its `.env` file.
        optional: OptionalVariable::PlainReference,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::StartAndCallMillis),
        max: f64::INFINITY,
        default_start: Some(600.0),
        default_call: Some(600.0),
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits {
        max_count: Some(512),
        prefix: "mcp_{server}_",
        max_name_chars: Some(63),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[
            FilesIn {
                folder: FirstOf(&[
                    On(Linux, &Absolute("/etc/gemini-cli")),
                    On(Macos, &Absolute("/Library/Application Support/GeminiCli")),
                    On(Windows, &Absolute(r"C:\ProgramData\gemini-cli")),
                ]),
                patterns: &["settings.json", "policies/*.toml"],
            },
            FilesIn { folder: Variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH", ""), patterns: &[""] },
        ],
        user_folder: None,
        user: &["mcp-server-enablement.json", "policies/*.toml", "agents/*.md"],
        project: &[".gemini/settings.json", ".gemini/policies/*.toml", ".gemini/agents/*.md"],
        project_list: Some(ProjectList::Gemini),
        policy: Some(Policy::Gemini),
        rules: &[
            RuleSyntax {
                keys: &["exclude", "allowed", "excludeTools", "toolName"],
                forms: &[("mcp_", "_"), ("", "__")],
            },
            RuleSyntax { keys: &[], forms: &[("mcp_", "_")] },
        ],
        sign_ins: Some(SignInStore::Gemini),
    },
    quirks: &[Quirk::UnmarkedConfigBarsServers, Quirk::RulesForToolOfAnyServer],
};

const CODEX: ClientRecord = ClientRecord {
    title: "Codex CLI",
    config: ConfigFormat {
        locations: &[FirstOf(&[Variable("CODEX_HOME", "config.toml"), Home(".codex/config.toml")])],
        syntax: Syntax::Toml,
        containers: &[&["mcp_servers"]],
        path_marks: &["/.codex/"],
        telltale: Some(Telltale::SnakeCaseContainer),
    },
    entry: EntryFormat {
        command: CommandStyle::Untyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Unsupported, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: Some("default_tools_approval_mode"),
    },
    names: NameRules { allows: |c| c.is_ascii_alphanumeric() || c == '_' || c == '-', reserved: &[] },
    variables: VariableRules {
        expansion: Expansion::Never,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::OnlyNamed,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &["CODEX_CA_CERTIFICATE"],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::StartupAndTool),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: true,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "",
        max_name_chars: Some(64),
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[FilesIn {
            folder: FirstOf(&[On(Linux, &Absolute("/etc/codex")), On(Macos, &Absolute("/etc/codex"))]),
            patterns: &["config.toml", "managed_config.toml", "requirements.toml"],
        }],
        user_folder: None,
        user: &["*.config.toml", "hooks.json"],
        project: &[".codex/config.toml", ".codex/hooks.json"],
        project_list: None,
        policy: Some(Policy::Codex),
        rules: &[RuleSyntax { keys: &[], forms: &[("mcp__", "__")] }],
        sign_ins: Some(SignInStore::Codex),
    },
    quirks: &[
        Quirk::OverlaysEntries,
        Quirk::RefusesPartialEntries,
        Quirk::RefusesRemoteKeysInLocalEntry,
        Quirk::ToolsKeyHoldsApprovals,
        Quirk::HeadersInThreeKeys,
        Quirk::ScopesAndResourceBesideOauth,
    ],
};

const OPENCODE: ClientRecord = ClientRecord {
    title: "OpenCode",
    config: ConfigFormat {
        locations: &[
            Variable("OPENCODE_CONFIG", ""),
            Variable("OPENCODE_CONFIG_DIR", "opencode.json"),
            Variable("OPENCODE_CONFIG_DIR", "opencode.jsonc"),
            XdgConfig("opencode/opencode.json"),
            XdgConfig("opencode/opencode.jsonc"),
            XdgConfig("opencode/config.json"),
            XdgConfig("opencode2/opencode.json"),
            XdgConfig("opencode2/opencode.jsonc"),
        ],
        syntax: Syntax::Json,
        containers: &[&["mcp"], &["mcp", "servers"]],
        path_marks: &["/opencode.json", "/opencode/config.json"],
        telltale: Some(Telltale::LocalOrRemoteEntries),
    },
    entry: EntryFormat {
        command: CommandStyle::LocalList,
        types: TypeNames { stdio: Named("local"), http: Named("remote"), sse: Named("remote"), websocket: Unsupported },
        env_key: "environment",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::Env),
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::MillisByStage),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: true,
    },
    tools: ToolLimits {
        max_count: None,
        prefix: "{server}_",
        max_name_chars: None,
        allows_hyphen: true,
        needs_description: false,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &["agent/*.md", "agents/*.md"],
        project: &[
            "opencode.json",
            "opencode.jsonc",
            ".opencode/opencode.json",
            ".opencode/opencode.jsonc",
            ".opencode/agent/*.md",
            ".opencode/agents/*.md",
        ],
        project_list: Some(ProjectList::Opencode),
        policy: None,
        rules: &[RuleSyntax { keys: &["permission", "tools", "action"], forms: &[("", "_")] }],
        sign_ins: Some(SignInStore::Opencode),
    },
    quirks: &[
        Quirk::EntriesAlsoInMcpServers,
        Quirk::ReadsAllUserFiles,
        Quirk::OverlaysEntries,
        Quirk::OptionsForAllServers,
        Quirk::FileReferences,
    ],
};

const GOOSE: ClientRecord = ClientRecord {
    title: "Goose",
    config: ConfigFormat {
        locations: &[FirstOf(&[
            On(Windows, &AppData("Block/goose/config/config.yaml")),
            XdgConfig("goose/config.yaml"),
        ])],
        syntax: Syntax::Yaml,
        containers: &[&["extensions"]],
        path_marks: &["/goose/config"],
        telltale: Some(Telltale::Extensions),
    },
    entry: EntryFormat {
        command: CommandStyle::Cmd,
        types: TypeNames { stdio: Implied, http: Implied, sse: Named("sse"), websocket: Unsupported },
        env_key: "envs",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: Some(StoredInput::ListedUnder("env_keys")),
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::StartAndCallSeconds),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits::NONE_KNOWN,
    settings: SettingsFiles::NONE,
    quirks: &[Quirk::RepeatsNameInEntry, Quirk::BareReferencesToOwnVariables],
};

const CONTINUE: ClientRecord = ClientRecord {
    title: "Continue",
    config: ConfigFormat {
        locations: &[Home(".continue/config.yaml")],
        syntax: Syntax::Yaml,
        containers: &[&["mcpServers"]],
        path_marks: &["/.continue/"],
        telltale: Some(Telltale::ListOfServers),
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Named("sse"), websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: Some(StoredInput::Reference("${{")),
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::ConnectionMillis),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: true,
    },
    tools: ToolLimits::NONE_KNOWN,
    settings: SettingsFiles::NONE,
    quirks: &[Quirk::TokenInApiKey],
};

const KIRO: ClientRecord = ClientRecord {
    title: "Kiro",
    config: ConfigFormat {
        locations: &[Home(".kiro/settings/mcp.json")],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"], &["powers", "mcpServers"]],
        path_marks: &["/.kiro/"],
        telltale: Some(Telltale::Powers),
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Implied, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules { allows: |c| c.is_ascii_alphanumeric() || c == '_', reserved: &[] },
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::Dollar),
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules::NONE,
    tools: ToolLimits {
        max_count: None,
        prefix: "",
        max_name_chars: Some(64),
        allows_hyphen: false,
        needs_description: true,
        max_description_bytes: None,
    },
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &["../agents/*.json"],
        project: &[".kiro/settings/mcp.json", ".kiro/agents/*.json"],
        project_list: None,
        policy: None,
        rules: &[RuleSyntax { keys: &[], forms: &[("@", "/")] }],
        sign_ins: None,
    },
    quirks: &[],
};

const LM_STUDIO: ClientRecord = ClientRecord {
    title: "LM Studio",
    config: ConfigFormat {
        locations: &[Home(".lmstudio/mcp.json"), Home(".cache/lm-studio/mcp.json")],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/.lmstudio/", "/lm-studio/mcp.json"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::OptionallyTyped,
        types: TypeNames { stdio: Implied, http: Implied, sse: Implied, websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: false,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::NoneKnown,
        reference: None,
        takes_defaults: false,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::NotNamed,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::CallMillis),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits::NONE_KNOWN,
    settings: SettingsFiles::NONE,
    quirks: &[],
};

const COPILOT_CLI: ClientRecord = ClientRecord {
    title: "Copilot CLI",
    config: ConfigFormat {
        locations: &[FirstOf(&[Variable("COPILOT_HOME", "mcp-config.json"), Home(".copilot/mcp-config.json")])],
        syntax: Syntax::Json,
        containers: &[&["mcpServers"]],
        path_marks: &["/.copilot/", "/.github/mcp.json"],
        telltale: None,
    },
    entry: EntryFormat {
        command: CommandStyle::LocalWithTools,
        types: TypeNames { stdio: Named("local"), http: Named("http"), sse: Named("sse"), websocket: Unsupported },
        env_key: "env",
        url_key: "url",
        takes_cwd: true,
        takes_env_file: false,
        approval_key: None,
    },
    names: NameRules::ANY,
    variables: VariableRules {
        expansion: Expansion::Braced,
        reference: Some(ReferenceStyle::Dollar),
        takes_defaults: true,
        takes_built_ins: false,
        passed: PassedVariables::All,
        optional: OptionalVariable::EmptyDefault,
        stored_input: None,
        for_tls: &[],
    },
    timeouts: TimeoutRules {
        key: Some(TimeoutKey::StartAndCallMillis),
        max: f64::INFINITY,
        default_start: None,
        default_call: None,
        start_default_may_be_too_short: false,
    },
    tools: ToolLimits::NONE_KNOWN,
    settings: SettingsFiles {
        administrator: &[],
        user_folder: None,
        user: &["settings.json", "config.json", "permissions-config.json"],
        project: &[".mcp.json", ".github/mcp.json", ".github/copilot/settings.json"],
        project_list: None,
        policy: Some(Policy::CopilotCli),
        rules: &[],
        sign_ins: Some(SignInStore::CopilotCli),
    },
    quirks: &[Quirk::EntriesAtTopLevel, Quirk::EmptyToolListHidesAll],
};
