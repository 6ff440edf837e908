// Generated from the Rust types by `UPDATE_TYPES=1 cargo test -p patchbay-hub --lib`.

/** A call, or a place where calls are missing. */
export type ActivityEntry = { "type": "call" } & CallRecord | { "type": "gap" } & Gap;

/** Which calls are wanted. A gap, which stands for calls that were not recorded, matches any filter. */
export type ActivityFilter = { client?: string,
/** The server's name in a request, and its id once the hub passes it here. */
server?: string, tool?: string,
/** `denied` stands for every call that was not let through, and so for `refused` and `held` too. */
outcome?: CallOutcome,
/** If true, only the calls whose outcome is not `ok`. */
failed?: boolean,
/** Words that must all be in the names, the arguments or the result. Case and accents do not count. */
text?: string, };

/** What a [`Query`] found. */
export type ActivityPage = {
/** The entries, in the order that was asked for. */
entries: Array<ActivityEntry>,
/** Whether more match beyond the last. */
more: boolean,
/** The lowest id in the record, matching or not; 0 if it is empty. */
first_id: number,
/** The highest id in the record. */
last_id: number,
/** Why calls are not being recorded now. */
problem: Diagnosis | null, };

/** One entry of a client that becomes a saved server. */
export type Adoption = {
/** The entry's name in the client, which stays. */
entry: string,
/** The server's name in Patchbay. */
server: string,
/** The server's command line or URL. */
target: string,
/** Whether the server is added, and was not saved already. */
is_new: boolean,
/** Whether the server runs once for each project folder. */
per_project: boolean,
/** The names under which the entry's secrets go to the store. */
secrets: Array<string>,
/** What did not carry over as it was. */
warnings: Array<string>,
/** Whether the server works only once the user has signed in to it in Patchbay. */
needs_sign_in: boolean, };

/** What a server answered: a result or an error. */
export type Answer = {
/** The MCP result. */
result: JsonText | null,
/** The JSON-RPC error. */
error: JsonText | null,
/** How long the call took, with the server's start if it needed one. */
duration_ms: number, };

/** A client's call that waits for the user. */
export type Approval = { id: number, client: string, server: string, tool: string,
/** The arguments as JSON, with known secrets masked. */
arguments: string,
/** Whether `arguments` is only their start. */
arguments_cut: boolean,
/** When the call is denied for want of an answer, as Unix time in milliseconds. */
expires_ms: number, };

/** How a remote server is told who the user is. */
export type Authorization = "sign_in" | "token" | "key";

/** The variables that a server inherits, and from which `${NAME}` in its entry is filled in. */
export type BaseEnvironment = "login" | "client" | "minimal";

/** A recorded call, with what has to be known before it is made again. */
export type CallDetail = { call: CallRecord,
/** Whether the tool is marked read-only, in a definition that the user has accepted. */
read_only: boolean,
/** Why the arguments cannot be sent again, if they cannot. */
obstacle: Diagnosis | null,
/** The same call as a line for a POSIX shell, unless that would send a mask in place of a secret. */
command: string | null, };

/** How a call ended. */
export type CallOutcome = "ok" | "error" | "rejected" | "failed" | "refused" | "held" | "denied" | "cancelled";

/** A tool call, with its secrets masked. */
export type CallRecord = {
/** Grows with each entry, and is not used again. */
id: number,
/** When the call ended, as Unix time in milliseconds. */
ts: number,
/** The name that the client's token was made for, or `window` or `cli`. */
client: string,
/** Whether the user made the call, which no client can make true by its name. */
by_user: boolean, server: string,
/** Whether the tool is Patchbay's own. */
built_in: boolean,
/** The server's own name for the tool. */
tool: string, outcome: CallOutcome, duration_ms: number,
/** The arguments, which are JSON unless they are cut. `None` if only metadata was recorded. */
arguments: string | null,
/** The arguments' whole length in bytes. */
arguments_size: number,
/** Whether only the arguments' start was kept. */
arguments_cut: boolean,
/** Whether a secret in the arguments was masked. */
arguments_masked: boolean,
/** The result, the JSON-RPC error or the diagnosis, as `outcome` says. `None` if there is none, or it was not kept. */
result: string | null,
/** The result's whole length in bytes. */
result_size: number,
/** Whether only the result's start was kept. */
result_cut: boolean, };

/** A tool call that has ended, for the live feed. */
export type CallSummary = {
/** Unix time in milliseconds. */
ts: number,
/** `None` for a tool of Patchbay's own. */
server: string | null,
/** The server's own name for the tool, with known secrets masked. */
tool: string,
/** `None` if the user made the call. */
client: string | null, outcome: CallOutcome, };

/** What happened to a tool. */
export type ChangeKind = "new" | "changed" | "removed";

/** A case that calls a tool which is not marked read-only. */
export type ChangingCall = { suite: string,
/** The case's place in the suite, such as `tools[0]`. */
place: string, tool: string,
/** On one line of YAML, with variables as they are written and with secrets masked. */
arguments: string, };

/** What the doctor found of one server. Secrets are masked. */
export type Checkup = { server: string,
/** The stages that apply to the server, in order. */
steps: Array<CheckupStep>,
/** Why the server does not work. */
problem: Diagnosis | null,
/** What may make the server work again, if its package seems to be at fault. */
revivals: Array<Revival>,
/** What the server gets away with here, and may not with other clients. */
warnings: Array<Diagnosis>, };

/** One stage of a [`Checkup`]. */
export type CheckupStep = { stage: Stage, outcome: StageOutcome,
/** What was seen, in a few words. */
detail: string | null, };

/** What to do with one entry. */
export type Choice = { "action": "skip" } | { "action": "replace" } | { "action": "rename", name: string, };

/** The consequences of the choices that a clash of names offers. */
export type Clash = {
/** What replacing changes. It is empty if the saved entry cannot be read. */
differences: Array<EntryDifference>,
/** Whether replacing makes it another server, without the saved one's secrets, sign-in, suites and calls. */
is_another_server: boolean,
/** What `borrows` is if the entry is saved under another name. */
borrows_if_renamed: Array<string>, };

/** An AI client, and so the format of its config file. */
export type ClientKind = "claude-desktop" | "claude-code" | "cursor" | "vscode" | "windsurf" | "cline" | "roo" | "zed" | "gemini" | "codex" | "opencode" | "goose" | "continue" | "kiro" | "lm-studio" | "copilot-cli";

/** A client's known limits on tools. `None` means that none is known. */
export type ClientLimits = {
/** How many tools the client offers its model, from all servers together. */
max_tools: number | null,
/** The longest tool name, counting what the client puts before it. */
max_name_chars: number | null,
/** What the client puts before a tool's name, with `{server}` for the name of the entry. */
prefix: string,
/** Whether a tool's name may have a `-`. */
allows_hyphen: boolean,
/** Whether the client drops a tool that has no description. */
needs_description: boolean,
/** Where the client cuts a description short. */
max_description_bytes: number | null, };

/** Who is connected, and who could be. */
export type Clients = { sessions: Array<SessionInfo>,
/** The clients that have a token. */
tokens: Array<TokenInfo>,
/** What each client may do, with a token or without. A client that is not here has the default rights. */
rights: { [key in string]: Rights },
/** The clients that have a linked file. A client is known if it is here or in `rights`. */
linked: Array<string>,
/** The unknown names that have connected, and that get no servers because profiles are in use. */
refused: Array<string>,
/** Whether profiles are in use, so that a name which is not known gets no servers. */
refuses_unknown: boolean, };

/** The kinds of failure. Their names, in snake case, are stable. */
export type Code = "usage" | "unreadable" | "invalid_entry" | "newer_format" | "changed_meanwhile" | "too_large" | "io" | "name_taken" | "not_found" | "unset_variable" | "needs_input" | "secret_store_unavailable" | "token_expired" | "no_project_folder" | "command_not_found" | "not_executable" | "interpreter_missing" | "no_such_folder" | "exited" | "missing_key" | "package_not_found" | "import_error" | "docker_not_running" | "docker_without_stdin" | "waiting_on_prompt" | "listens_on_http" | "logs_on_stdout" | "not_lockable" | "install_failed" | "needs_scripts" | "empty_schemas" | "trial_failed" | "dns" | "refused" | "certificate" | "disconnected" | "unauthorized" | "forbidden" | "no_such_endpoint" | "rate_limited" | "http_status" | "html_page" | "wrong_transport" | "redirected" | "session_expired" | "sign_in_failed" | "no_handshake" | "no_common_revision" | "bad_reply" | "server_error" | "timeout" | "cancelled" | "busy" | "stopped" | "disabled" | "held" | "denied" | "hub_unavailable" | "hub_running" | "hub_version" | "port_taken";

/** The parts of a command that is more than a program's name. */
export type CommandLine = {
/** The program, as the key `command` must spell it. */
command: string,
/** These come before the arguments that the entry has already. */
args: Array<string>,
/** The variables that are set before the command. */
env: { [key in string]: string },
/** The folder of a leading `cd FOLDER &&`. */
cwd: string | null,
/** Whether the server would not run as it is meant to, if the command were saved as it is typed. */
must_split: boolean, };

/** How an imported entry compares with the saved entry of its name. */
export type Comparison = "new" | "same" | "clash";

/** One copy of a server. */
export type CopyStatus = { id: number, state: State, pid: number | null,
/** The resident bytes of the process and its descendants. */
memory: number | null,
/** The project that the copy is for. */
folder: string | null,
/** The names of the AI clients that the copy serves. */
clients: Array<string>,
/** How many connections of those clients share the copy. */
connections: number,
/** The reason for not running. */
problem: Diagnosis | null, };

/** The user's answer to a waiting call. */
export type Decision = "once" | "always" | "deny";

/** The texts that look secret, in three senses. */
export type DetectedSecrets = {
/** The texts that, as the name of a variable or header, say that its value is a secret. */
names: Array<string>,
/** The texts that say so as the name of a call's argument. `page_token` and `issue_key` do not. */
argument_names: Array<string>,
/** The texts that hold something in the form of a secret. */
values: Array<string>, };

/** A failure as a person needs it: what happened, the evidence, and what to do. */
export type Diagnosis = {
/** The kind of failure. Scripts may match on it. */
code: Code,
/** What happened, in one sentence. */
message: string,
/** What was seen: the last lines of stderr, a response body, the folders searched. */
evidence: Array<string>,
/** What to do about it. */
hint: string | null,
/** What the window says in place of a `hint` that is for a terminal or a model. Empty if it says nothing. */
window_hint?: string,
/** A change to the server's entry that should mend it. */
fix: Fix | null, };

/** One line of a difference. */
export type DiffLine = { sign: DiffSign, text: string, };

/** Which side of a difference has a line. */
export type DiffSign = "same" | "removed" | "added";

/** One value in which two entries differ. Secrets are masked. */
export type EntryDifference = { key: string,
/** What the window calls `key`. */
label: string,
/** The variable or the header, for a key that holds several. */
member: string | null, saved: string | null, imported: string | null,
/** Whether the saved value has a secret that the imported value lacks. */
loses_secret: boolean, };

/** How an entry would be read. */
export type EntryFacts = { is_remote: boolean,
/** Whether its address is, or may turn out to be, a public `http://` or `ws://` one. */
may_be_unencrypted: boolean,
/** Whether a header is sent in place of its `auth_token`. */
has_authorization_header: boolean,
/** The parts of its `command`, if that is more than a program's name. */
command_line: CommandLine | null,
/** Why its `command` cannot be read. */
command_problem: string | null, };

/** Something for a person to see. Known secrets are masked. */
export type Event = { "type": "server", server: ServerStatus, } | { "type": "server_removed", name: string, } | { "type": "server_renamed", from: string, to: string, } | { "type": "refused", name: string, problem: Diagnosis, } | { "type": "lists_changed", server: string, } | { "type": "log", server: string, line: LogLine, } | { "type": "notification", server: string, method: string, params: JsonText, ts: number, } | { "type": "question", question: Question, } | { "type": "question_closed", id: number, } | { "type": "approval", approval: Approval, } | { "type": "approval_closed", id: number, };

/** The form of an exported file. */
export type ExportFormat = "jsonl" | "csv";

/** A part of an exported file. */
export type ExportPart = { text: string,
/** How many calls are in `text`. */
calls: number,
/** The places in this part where calls could not be recorded. The text has no line for them. */
gaps: Array<Gap>,
/** The `range` of the next part. `null` after the last. */
rest: ExportRange | null, };

/** The calls that are yet to be exported: those whose ids lie between these two. */
export type ExportRange = { after: number, before: number, };

/** The names that occur in the record, to filter by. */
export type Facets = { clients: Array<string>, servers: Array<string>, tools: Array<string>, };

/** The calls that ended in some stretch of time. */
export type Figures = { calls: number,
/** How many calls came to an error, were rejected or failed. */
errors: number,
/** The median duration of the calls that the server answered. */
p50_ms: number | null,
/** The 95th percentile of the same. */
p95_ms: number | null, };

/** A change to a server's entry, offered with a [`Diagnosis`]. */
export type Fix = {
/** The words for its button. */
label: string,
/** The keys to set. `null` removes one. */
set: Record<string, unknown>, };

/** One config file of a client on this computer. */
export type FoundClient = { client: ClientKind,
/** The client's name as its makers write it. */
title: string,
/** The file may not exist yet. */
file: string,
/** Whether Patchbay edits the file. For a YAML file it gives lines to paste. */
editable: boolean,
/** The names of the servers that the client runs by itself. */
own: Array<string>,
/** More about each server that is not linked. */
unlinked: Array<UnlinkedServer>,
/** The saved servers that the file has an entry for. */
given: Array<string>,
/** Whether the file has one entry for the client's whole profile. */
merged: boolean,
/** Whether `unlink` has something to put back. */
can_unlink: boolean,
/** Why the file could not be read. */
problem: Diagnosis | null, };

/** One message to or from a server. */
export type Frame = {
/** Counts up from 1 for each server. */
seq: number,
/** Unix time in milliseconds. */
ts: number,
/** Whether the message went to the server. */
sent: boolean,
/** The start of the message, with secrets masked. */
text: string,
/** The whole length in bytes. */
size: number,
/** Whether there was more than `text`. */
cut: boolean, };

/** Calls that were made and are not in the record. */
export type Gap = {
/** The gap's place among the calls. */
id: number,
/** When the gap was noted, as Unix time in milliseconds. */
ts: number,
/** How many calls are missing, if that is known. */
calls: number | null, reason: string, };

/** Something that happened in a hub. */
export type HubEvent = { "type": "hub", connected: boolean, } | { "type": "progress", call_id: string, progress: number, total: number | null, message: string | null, } | { "type": "subscribed", subscription_id: string, } | { "type": "test_progress", run_id: string, step: string | null, result: TestResult | null, } | { "type": "install_progress", job_id: string, step: string, } | { "type": "tool_completed", event: ToolCompleted, } | { "type": "call_ended", call: CallSummary, } | { "type": "pinged" } | { "type": "config_changed" } | { "type": "secrets_changed" } | { "type": "clients_changed" } | { "type": "activity" } | { "type": "lagged" } | { "type": "quit" } | Event;

/** What a hub says of itself. */
export type HubInfo = { version: string,
/** The port on 127.0.0.1. */
port: number, pid: number, kind: HubKind,
/** The file that the servers come from. */
config_path: string,
/** Why that file's latest text is not in effect. */
config_problem: Diagnosis | null,
/** What in that file has no effect, outside its entries. */
config_warnings: Array<Diagnosis>,
/** Where a server with no `cwd` runs. */
default_cwd: string,
/** The `patchbay` program. */
command: string,
/** The variables that `patchbay connect` needs to find this hub. */
connect_env: { [key in string]: string },
/** Whether `patchbay_ping` is offered. */
ping_tool: boolean,
/** Whether the registries are asked once a day for newer releases. */
check_for_updates: boolean, min_release_age_days: number, };

/** Who runs a hub. */
export type HubKind = "desktop" | "background" | "serve" | "command";

/** What an import found, and did. */
export type ImportReport = {
/** The usable entries, in order. */
servers: Array<ImportedServer>, rejected: Array<Rejected>,
/** What did not carry over as it was. */
warnings: Array<Warning>, };

/** One usable entry. Its secrets are masked unless the request says `reveal`. */
export type ImportedServer = {
/** Empty if the entry was pasted without a name. */
name: string,
/** A name to propose for an entry that has none. */
suggested_name: string | null,
/** The clients in which the entry was found, if clients were searched. */
clients: Array<ClientKind>,
/** The URL behind an `mcp-remote` bridge that Patchbay could do without. */
bridged_url: string | null, transport: MCPTransportType, enabled: boolean,
/** The exact command line, or the URL. */
target: string,
/** The folder in which `relative_paths` will be looked for. */
cwd: string | null, relative_paths: Array<string>,
/** How the entry compares with the saved entry of its name. */
standing: Comparison,
/** The saved entry of that name, masked. */
existing: JsonText | null, entry: JsonText,
/** What replacing the saved entry would do, if the two clash. */
clash: Clash | null,
/** The names under which the entry's secrets go to the secret store. */
secrets: Array<string>,
/** The files, and the secrets of other servers, that the server would be sent. With any, it must be `allowed`. */
borrows: Array<string>,
/** Whether the entry was written. */
saved: boolean, } & ({ command: string, args: Array<string>, env: { [key in string]: string }, } | { url: string, headers: { [key in string]: string }, });

/** A value that a server is waiting for. */
export type Input = {
/** What to call the value when asking. */
name: string,
/** The name under which to put the answer in the secret store. */
secret: string,
/** What the entry says about the value. */
description: string | null,
/** An example, for the empty field. */
placeholder: string | null,
/** An http(s) address at which to get one. */
link: string | null,
/** Whether the server cannot start without an answer. */
required: boolean,
/** Whether to hide the answer while it is typed. */
password: boolean, };

/** What a new install is for. */
export type InstallGoal = { "type": "lock" } | { "type": "as_of", date: string, } | { "type": "release" } | { "type": "last_good" } | { "type": "update", to: string | null, };

/** What a client gets. */
export type Inventory = {
/** The tools that the client lists, in order. */
tools: Array<ListedTool>,
/** The estimated tokens of all these tools. */
tokens: number, withheld: Array<Withheld>,
/** The client's limits, if it is one of those that Patchbay knows. */
limits: ClientLimits | null,
/** Where the list as a whole goes beyond them. */
warnings: Array<string>,
/** Why the client gets nothing, if that is not what the user chose. */
problem: Diagnosis | null, };

/** A payload's exact JSON text, carried as a string so that no reader on the way rounds its numbers. */
export type JsonText = string;

/** An entry that is left as it is. */
export type KeptEntry = {
/** The entry's name in the client. */
name: string,
/** Why the entry is not changed. */
reason: string,
/** Whether the entry is linked all the same if the user asks for it by name. */
can_include: boolean, };

/** What to do to a client's file. */
export type LinkChange = { "action": "link", merged: boolean, include?: Array<string>,
/** Whether the servers that the client's profile hides stay hidden. Otherwise the client keeps what it had. */
keep_hidden?: boolean, } | { "action": "unlink" } | { "action": "give", server: string, } | { "action": "take", server: string, };

/** What a [`Plan`] would do, fit to show: secrets are masked. */
export type LinkPreview = {
/** The client whose file the plan is for. */
client: ClientKind,
/** The absolute path of that file. */
file: string,
/** A digest of the file as it was read. A plan made later is the one that was shown only if this is equal. */
basis: string,
/** The change to the file, as a unified diff. Empty if there is none. */
difference: string,
/** For a file that Patchbay does not edit, the lines for the user to paste. */
paste: string | null,
/** The entries that Patchbay takes over. */
adopted: Array<Adoption>,
/** The entries that stay as they are, and why. */
kept: Array<KeptEntry>,
/** The saved servers that the client has entries for afterwards, and those that go into its merged entry. */
servers: Array<string>,
/** The saved servers that the client still lacks, and could be given. */
not_given: Array<string>,
/** The adopted servers that the client's profile hides so far. */
hidden_by_profile: Array<string>,
/** What else the user should know. */
notes: Array<string>, };

/** A tool as a client lists it. */
export type ListedTool = { name: string,
/** The client's entry under which the tool comes. */
entry: string,
/** `None` is Patchbay itself. */
server: string | null,
/** The estimated tokens of the tool's definition. */
tokens: number,
/** What the client is known to do to a tool like this. */
warning: string | null, };

/** What a server offers. The lists are empty if the server has never been listed. */
export type Lists = {
/** Tools that are switched off are included. */
tools: Array<JsonText>, resources: Array<JsonText>, templates: Array<JsonText>, prompts: Array<JsonText>,
/** Until the server has reported its capabilities, these are the ones in its entry. */
capabilities: JsonText,
/** What the server wants a model to know. */
instructions: string | null,
/** The tools that clients do not get. */
disabled_tools: Array<string>, };

/** One line of a server's log. */
export type LogLine = {
/** Counts up from 1 for each server. */
seq: number,
/** Unix time in milliseconds. */
ts: number, source: LogSource,
/** The text, with known secrets masked. It may hold escape sequences. */
text: string, };

/** Where a line of the log came from. */
export type LogSource = "stderr" | "stdout" | "log" | "patchbay";

/** The name of a transport. */
export type MCPTransportType = "stdio" | "http" | "sse" | "websocket";

/** A text that is not as expected. Secrets are masked, and a long text is cut short. */
export type Mismatch = {
/** What was compared, such as a path in the reply or a tool's name. */
subject: string, expected: string, actual: string,
/** Whether the two should be equal. Otherwise `expected` only describes the text, as a pattern does. */
must_equal: boolean,
/** For long texts, the lines that differ: `-` before an expected one, and `+` before an actual one. */
changed_lines: string | null, };

/** What became of the data that a server keeps inside its package. */
export type MovedData = {
/** How many files came along. */
files: number,
/** Where older data is, which the server no longer sees. */
set_aside_in: string | null,
/** Where the data stays, if the server may not find it. */
left_in: string | null, };

/** The releases that are newer than a locked one. */
export type NewerReleases = {
/** The newest that is old enough to be taken. */
ready: string | null,
/** A newer one still, which is too young or has no date. */
waiting: string | null, };

/** The package of a server that `npx`, `uvx` or their like would start. Times are Unix time in milliseconds. */
export type PackageStatus = {
/** `None` if the server cannot be locked. */
name: string | null,
/** This completes the sentence "It cannot be locked, because …". */
unlockable: string | null,
/** The version that the server runs from its own install. */
locked: string | null,
/** Where its installs are, with any data that it keeps in them. */
folder: string,
/** The time to which the locked install has gone back. */
backdated_to_ms: number | null,
/** The version that was locked until the entry was edited to ask for something else. */
outgrown: string | null,
/** The version that a rollback would bring. */
previous: string | null,
/** The newer release that was found when the registry was last asked. */
latest: string | null, checked_ms: number | null,
/** The packages whose install scripts have not been run. */
skipped_scripts: Array<string>,
/** Whether most of the server's tools have lost their arguments. */
has_empty_schemas: boolean,
/** Whether an older install can be chosen by its date. */
can_go_back: boolean,
/** What may make the server work again, best first. It is empty unless the package seems to be at fault. */
revivals: Array<Revival>, };

/** What `patchbay` means in a new terminal. */
export type PathStatus = { "state": "on_path" } | { "state": "missing" } | { "state": "other_copy", program: string, };

/** All that a client with this profile sees. */
export type Profile = {
/** Its servers, by name. A name that no server has stands for nothing. */
servers: { [key in string]: ToolChoice },
/** The servers that were unticked, each with the tools that it has when it is ticked again. */
hidden_servers?: { [key in string]: ToolChoice },
/** Whether it also has every server that neither list names, such as one that is added later. */
other_servers?: boolean, };

/** A profile, and who has it. */
export type ProfileInfo = { name: string,
/** Why the profile hides everything: it cannot be read, or it is assigned and does not exist. */
problem: Diagnosis | null, clients: Array<string>,
/** Its servers, by name. A name that no server has stands for nothing. */
servers: { [key in string]: ToolChoice },
/** The servers that were unticked, each with the tools that it has when it is ticked again. */
hidden_servers?: { [key in string]: ToolChoice },
/** Whether it also has every server that neither list names, such as one that is added later. */
other_servers?: boolean, };

/** A server's request for a form to be filled in or a page to be visited, put to the user. */
export type Question = { id: number, server: string,
/** The client whose call caused the question, if that is known. */
client: string | null,
/** The parameters of `elicitation/create`. */
params: JsonText, };

/** An entry that could not be used. */
export type Rejected = {
/** The entry's name. */
name: string,
/** What is wrong with it. */
reason: string, };

/** How much of the record is kept: `settings.activity` in `servers.json`. */
export type Retention = {
/** Older calls are deleted. */
max_days: number,
/** The oldest calls are deleted to keep the file under this many megabytes. */
max_mb: number, };

/** A way to make a server work again. */
export type Revival = { "type": "rollback", version: string, } | { "type": "update" } | { "type": "last_good", time_ms: number, } | { "type": "release" };

/** What a client may do, by whichever way it comes. */
export type Rights = {
/** Whether the client is told of every finished tool call. */
events: boolean,
/** Whether the client gets `search_tools` and `call_tool` in place of the servers' tools. */
search: boolean,
/** The profile that limits what the client sees. */
profile: string | null, };

/** A case that was added to a suite. */
export type SavedTest = { server: string,
/** The suite's file. */
path: string,
/** The case as YAML, with the expectation that was suggested. */
case: string,
/** Whether the tool is not marked read-only. */
may_change: boolean, warning: string | null, };

/** Who shares one instance of a server. */
export type Scope = "shared" | "project" | "session";

/** The secret store. */
export type Secrets = {
/** Which one is in use, or would be for the first secret. */
store: StoreKind,
/** The file that holds the values, unless the keychain does. */
file: string | null,
/** The names in it, sorted. */
names: Array<string>, };

/** A server at a glance. Times are Unix time in milliseconds. */
export type ServerStatus = { name: string, state: State, pid: number | null,
/** How many tools the server had when it was last listed. */
tools: number,
/** How many tools differ from the definitions that the user has accepted. */
changed_tools: number,
/** How many of the changed tools are withheld from clients. */
held_tools: number,
/** How many resources and templates. */
resources: number, prompts: number,
/** `None` if the entry was rejected. */
transport: MCPTransportType | null,
/** `None` unless the server is remote. */
authorization: Authorization | null,
/** Whether the server has a key or another value that the user can enter again. */
has_keys: boolean,
/** The command line or URL, with secrets masked. */
target: string,
/** `None` unless `npx`, `uvx` or their like would start the server. */
package: PackageStatus | null,
/** Whether the server is unsaved, and hidden from clients. */
temporary: boolean, scope: Scope, environment: BaseEnvironment,
/** Whether each client gets a copy whatever the scope, because the server asks questions without saying for whom. */
asks_questions: boolean,
/** How many copies run. */
instances: number,
/** When the server entered its state. */
since_ms: number,
/** When the server will be tried again. */
retry_at_ms: number | null,
/** The reason for not running. */
problem: Diagnosis | null,
/** What is odd about the entry or the lists. */
warnings: Array<string>,
/** The warnings that are about a rule which matches no tool. */
unmatched_rules: Array<string>,
/** When the server was last listed. */
listed_at_ms: number | null,
/** The revision that the server last spoke. */
protocol_version: string | null,
/** What the server calls itself. */
server_info: { name: string, version: string } | null, };

/** A connected client. */
export type SessionInfo = {
/** Tells sessions apart. It is not the session's secret id. */
id: number,
/** The name that the client's token was made for. */
client: string,
/** What the program calls itself. */
program: string | null, protocol_version: string,
/** The one server that the client is connected to, if not to all. */
server: string | null,
/** The project folder, if that is known. */
folder: string | null,
/** When the client connected, as Unix time in milliseconds. */
since_ms: number, };

/** What the user is shown of a sign-in. */
export type SignInStatus = {
/** The authorization server that issued the tokens. */
issuer: string,
/** The scopes that were granted, or that the next sign-in will ask for. */
scopes: Array<string>, };

/** A stage of starting a server. */
export type Stage = "resolve" | "launch" | "connect" | "handshake" | "sign_in" | "list";

/** How a stage went. */
export type StageOutcome = "passed" | "failed" | "not_reached";

/** What a server is doing. Of several copies, the one that sorts first speaks for all. */
export type State = "finishing_calls" | "running" | "starting" | "stopping" | "backing_off" | "needs_input" | "needs_sign_in" | "failed" | "idle" | "stopped" | "disabled";

/** A stretch of time up to now, whole and in equal steps. */
export type Statistics = {
/** When the first step starts, as Unix time in milliseconds. */
from_ms: number, step_ms: number,
/** Each step, oldest first. */
steps: Array<Figures>,
/** All steps together. */
total: Figures, };

/** Where a home keeps its secrets. */
export type StoreKind = "keychain" | "file";

/** A mistake in the text of a suite. */
export type SuiteProblem = {
/** Counts from 1. */
line: number,
/** Counts characters, from 1. */
column: number, problem: Diagnosis, };

/** Digests of what the results of a test run depend on. The results are out of date once one of them differs. */
export type TestInputs = { suites: string,
/** Of the server's entry and its secrets. */
settings: string,
/** `null` until the server's tools are known. */
tools: string | null, };

/** The results of one server. */
export type TestReport = {
/** The target's name. */
server: string,
/** The transport used, if the server was reached. */
transport: MCPTransportType | null,
/** The revision used, if the server was reached. */
protocol: string | null,
/** For each revision that the server was offered, its answer in words. */
revisions: { [key in string]: string },
/** Every check and case, in the order that they ran. */
results: Array<TestResult>,
/** Their count by status. */
totals: TestTotals,
/** The count of the suites' cases alone. */
case_totals: TestTotals,
/** Whether the run was ended early. */
cancelled: boolean,
/** How long it all took. */
duration_ms: number, };

/** One built-in check, or one case of a suite. */
export type TestResult = {
/** A check's stable name, such as `tools.names`, or a case's place in its suite, such as `tools[0]`. */
id: string,
/** The group of a check, or the name of a case's suite. */
group: string,
/** The line of its suite on which a case starts. */
line: number | null,
/** What is tested. */
title: string,
/** How it came out. */
status: TestStatus,
/** What is wrong, why it was skipped, or what was found. */
message: string | null,
/** The kind of failure, if the server could not be reached or did not answer. */
code: Code | null,
/** Further findings, a line each. */
details: Array<string>,
/** What was sent. */
request: string | null,
/** What came back. */
reply: string | null,
/** The expected reply. */
expected: string | null,
/** From the expected (`-`) to the actual (`+`), as a unified diff. */
difference: string | null,
/** Each text that is not as expected, beside the expected one. */
mismatches: Array<Mismatch>,
/** The last lines of the server's stderr. */
stderr: Array<string>,
/** What to do about a failure or a warning. */
hint: string | null,
/** What the window says in place of `hint`. An empty one says nothing. */
window_hint?: string,
/** How long it took. */
duration_ms: number, };

/** How a check or case came out. */
export type TestStatus = "passed" | "warned" | "failed" | "skipped";

/** How many results came out each way. */
export type TestTotals = { passed: number, warned: number, failed: number, skipped: number, };

/** A client that has a token. */
export type TokenInfo = { name: string,
/** When the token was made, as Unix time in milliseconds. */
created_ms: number,
/** Whether the client is told of every finished tool call. */
events: boolean,
/** Whether the client gets `search_tools` and `call_tool` in place of the servers' tools. */
search: boolean,
/** The profile that limits what the client sees. */
profile: string | null, };

/** How one tool differs from the definition that the user has accepted. */
export type ToolChange = { tool: string, kind: ChangeKind,
/** Whether the tool is withheld from clients. */
held: boolean,
/** Both definitions, line by line, with their keys sorted. */
lines: Array<DiffLine>,
/** Stands for exactly this change when it is approved. */
digest: string, };

/** Which tools of one server a profile has. A `*` in a name stands for any text. */
export type ToolChoice = {
/** The only ones, if not all. */
enabled_tools?: Array<string>,
/** Those that it never has. */
disabled_tools?: Array<string>,
/** Whether the client has the server only through an entry of its own, and so not among the merged ones. */
own_entry?: boolean, };

/** A tool call has finished, well or not. */
export type ToolCompleted = { "type": "ToolCompleted",
/** The server's own name for the tool. */
tool: string, server: string,
/** Unix time in milliseconds. */
ts: number,
/** Unique to the call. */
correlationId: string,
/** Who called: `window`, `cli` or `client:NAME`. */
origin: string, };

/** Patterns that pick some of a server's tools. */
export type ToolRules = { "offered": ToolChoice } | { "asked": Array<string> };

/** What came of trying a new install. Nothing has changed for the server yet. */
export type Trial = { server: string, package: string,
/** The version that is locked now. */
from: string | null, to: string,
/** The number by which to take the new install. `None` if it failed, or if the current one is all that was asked. */
install: number | null,
/** Why the new install is not to be taken. */
problem: Diagnosis | null, warnings: Array<Diagnosis>,
/** What else to try, if the server does not work as it is either. */
revivals: Array<Revival>,
/** The time to which the new install goes back. */
backdated_to_ms: number | null,
/** A newer release that was passed over, because it is too young. */
waiting: string | null,
/** The version that the entry names, if that is another than `to`. */
pinned: string | null, versions: Array<VersionChange>, tools: Array<ToolChange>,
/** The built-in checks and the suites. Only an update runs them. */
tests: TestReport | null,
/** The ids of the failed checks that do not count, since the server did not pass them before. */
excused_checks: Array<string>,
/** The packages whose install scripts have not been run. */
skipped_scripts: Array<string>, allowed_scripts: Array<string>, };

/** A file that is still linked. */
export type UnlinkFailure = { client: ClientKind, file: string, error: Diagnosis, };

export type UnlinkReport = { unlinked: Array<LinkPreview>, failed: Array<UnlinkFailure>, };

/** A server in a client's file that does not go through Patchbay. */
export type UnlinkedServer = {
/** Its name in the client. */
name: string,
/** The saved server that launches the same thing, under whatever name. */
saved_as: string | null,
/** Why linking always leaves it, such as that it is switched off. */
left_because: string | null, };

/** A package that differs between two installs. */
export type VersionChange = { package: string,
/** `None` if the package is new. */
from: string | null,
/** `None` if the package is gone. */
to: string | null, };

/** Something in a config that has no effect, or not the one that its author may expect. */
export type Warning = {
/** The server that it is about, unless it is about the whole file. */
server: string | null,
/** What to tell the user. */
message: string, };

/** A tool, or a whole server, that a client does not list. */
export type Withheld = { server: string,
/** The tool, under the server's own name for it. `None` is all of them. */
tool: string | null, reason: string, };

export type Requests = {
/** One page of the record of calls. */
list_activity: { params: { filter: ActivityFilter,
/** Only entries with a lower id. */
before?: number,
/** Only entries with a higher id. */
after?: number,
/** The most entries to give. No page has more than 1,000. */
limit: number,
/** Whether to start at the old end. */
oldest_first: boolean,
/** Whether to give arguments and results. Otherwise there is only the start of the arguments. */
bodies: boolean, }, reply: ActivityPage },
/** The clients, servers and tools in the record. */
get_facets: { params: {
/** The server whose tools are wanted. `null` stands for all. */
server: string | null, }, reply: Facets },
/** A server's calls, errors and latency over time. */
get_statistics: { params: { name: string,
/** How far back to look. */
span_ms: number, }, reply: Statistics },
/** How much of the record is kept, which the setting `activity` changes. */
get_retention: { params: Record<string, never>, reply: Retention },
/** Deletes recorded calls, and the raw messages that hold the same. */
clear_activity: { params: {
/** The server whose calls are deleted. `null` stands for all. */
server: string | null, }, reply: null },
/** Sends a request to a server, starting it if need be. */
call: { params: { server: string,
/** `tools/call`, `resources/read` and so on. */
method: string,
/** A JSON object. */
params: JsonText,
/** An id of the sender's choosing, for the call's progress events and for `cancel_call`. */
call_id: string | null, }, reply: Answer },
/** Cancels a call or a test run, if it is still running. */
cancel_call: { params: {
/** The `call_id` of a call, the `run_id` of a test run, or the `job_id` of an install. */
call_id: string, }, reply: null },
/** The URIs of a server to which the user has subscribed by a call, sorted. */
list_subscriptions: { params: { name: string, }, reply: Array<string> },
/** Subscribes to a resource for as long as the sender waits, so that a killed command leaves no subscription behind. */
hold_subscription: { params: { name: string, uri: string,
/** An id of the sender's choosing. A `subscribed` event with this id says that the subscription has begun. */
subscription_id: string, }, reply: null },
/** The questions that wait for the user. */
list_questions: { params: Record<string, never>, reply: Array<Question> },
/** Answers a server's question. */
answer_question: { params: {
/** The question's id. */
id: number,
/** The result of `elicitation/create`. */
result: JsonText, }, reply: null },
/** Changes a client's file, and its profile as far as that is needed for the client to have what the file says. */
change_link: { params: { client: ClientKind,
/** The absolute path of the client's file, if that is not the usual one. */
file: string | null, change: LinkChange,
/** Whether only to say what would happen. */
dry_run: boolean,
/** The `basis` of the preview that the user agreed to. Nothing is done if the file has changed since. */
basis: string | null, }, reply: LinkPreview },
/** Gives or takes a server by way of a client's profile. A client with none, or with a shared one, gets its own, and the reply then says so in words. */
share_server: { params: { client: string, server: string,
/** Whether the client is to have the server. */
shared: boolean,
/** Whether only to say what would happen. */
dry_run: boolean, }, reply: string | null },
/** The gateway's sessions and tokens. */
list_clients: { params: Record<string, never>, reply: Clients },
/** Makes a client's name unknown again, and takes the name off the list of refused ones. The client's token stops working. */
forget_client: { params: { name: string, }, reply: null },
/** Makes a client's token, which is shown only this once. An earlier token stops working, but the client's profile and search mode stay unless others are given or `exact` is set. */
create_token: { params: { name: string,
/** Whether the client gets just these rights, even if that shows it more than before. */
exact: boolean,
/** Whether the client is told of every finished tool call. */
events: boolean,
/** Whether the client gets `search_tools` and `call_tool` in place of the servers' tools. */
search: boolean,
/** The profile that limits what the client sees. */
profile: string | null, }, reply: string },
/** Ends a client's token and its sessions. */
revoke_token: { params: { name: string, }, reply: null },
/** Calls `patchbay_ping`. */
ping: { params: Record<string, never>, reply: null },
/** Reads an entry that may be incomplete. It saves nothing. */
describe_entry: { params: {
/** JSON that may have comments. */
entry: string,
/** The name that the server is saved under, if it is being edited. */
replacing: string | null, }, reply: EntryFacts },
/** Judges texts by their looks alone. `spot_secrets` compares texts with the secrets that Patchbay knows. */
detect_secrets: { params: { texts: Array<string>, }, reply: DetectedSecrets },
/** Walks a server through the stages of starting. The server's faults are in the reply, and fail no request. */
examine: { params: { name: string, }, reply: Checkup },
/** The text of a bug report on some servers, with secrets masked. */
make_report: { params: {
/** What `examine` found of each server. */
checkups: Array<Checkup>, }, reply: string },
/** A saved server's entry as it is written, with its comments. */
get_entry: { params: { name: string, }, reply: string },
/** Adds a server or replaces its entry, with the comments and the layout that were typed. Values that are plainly secret go to the secret store. Answers as `rename_server` does. */
save_server: { params: { name: string,
/** JSON that may have comments. */
entry: string,
/** The name that the server was saved under, if it is being edited. */
replacing: string | null,
/** What `get_entry` gave when the edit began. If the entry has changed since, nothing is saved. */
base?: string, }, reply: Array<string> },
/** Sets some keys of a saved server's entry. */
change_server: { params: { name: string,
/** The new value of each key. `null` removes the key. */
set: Record<string, unknown>, }, reply: null },
/** Saves the built-in demo server, unless it is saved already, and gives its name. */
add_demo_server: { params: Record<string, never>, reply: string },
/** The calls that match a filter as the text of a file, oldest first. Calls that end meanwhile are left out. */
export_activity: { params: { filter: ActivityFilter, format: ExportFormat,
/** `null` stands for all calls so far. */
range: ExportRange | null,
/** Whether this part is the start of the file. */
is_first: boolean, }, reply: ExportPart },
/** What the hub says of itself. */
hub_info: { params: Record<string, never>, reply: HubInfo },
/** Changes one key of `settings` in the saved list. */
change_setting: { params: { key: string,
/** `null` puts back the default. */
value: unknown, }, reply: null },
/** Makes a link to the web UI that works once, for two minutes. */
invite: { params: Record<string, never>, reply: string },
/** Ends the hub. Answers once its servers have ended. */
quit: { params: Record<string, never>, reply: null },
/** Adds the servers in some text. A server whose name is taken is left out, unless a choice says otherwise. */
import: { params: {
/** A config file's text, or a paste. */
text: string,
/** The file that the text came from. */
path: string | null,
/** The folder in which the user typed the command, where relative paths may lead. */
folder?: string,
/** The client that the text came from. */
from: ClientKind | null,
/** Whether only to report what would happen. */
dry_run: boolean,
/** Whether to leave secrets unmasked in the report. */
reveal: boolean,
/** By the entry's name. */
choices: { [key in string]: Choice },
/** The entries that may have what they borrow. */
allowed: Array<string>,
/** Whether to save an `mcp-remote` bridge as the remote server behind it. */
native: boolean, }, reply: ImportReport },
/** Adds the servers of all the clients on this computer, each once. The clients' files stay as they are. */
import_found: { params: {
/** Whether only to report what would happen. */
dry_run: boolean,
/** By the server's name in the report. */
choices: { [key in string]: Choice },
/** The entries that may have what they borrow. */
allowed: Array<string>,
/** Whether to save an `mcp-remote` bridge as the remote server behind it. */
native: boolean, }, reply: ImportReport },
/** Installs a server's package beside what it runs now, and tries it. */
try_install: { params: { server: string, goal: InstallGoal,
/** The packages whose install scripts may run. */
allow_scripts: Array<string>,
/** Whether an update also runs the server's suites. */
run_suites: boolean,
/** If set, a case that may change something is skipped unless it is among these. */
allowed_calls: Array<ChangingCall> | null, job_id: string, }, reply: Trial },
/** Switches a server to the install that has passed its trial. */
take_install: { params: { server: string,
/** The trial's `install`. */
install: number, job_id: string, }, reply: MovedData },
/** Deletes an install that has passed its trial and is not wanted. */
drop_install: { params: { server: string,
/** The trial's `install`. */
install: number, }, reply: null },
/** Switches a server to its previous install. No registry is asked. */
roll_back: { params: { server: string, job_id: string, }, reply: MovedData },
/** Has a server run as its entry is written again. */
unlock: { params: { server: string, job_id: string, }, reply: MovedData },
/** Asks the registry for a newer release of a locked server's package. The server's status shows the answer. */
check_for_update: { params: { server: string, }, reply: NewerReleases },
/** The values of a server that can be entered: its secrets, its inputs, and the keys that are written out in its entry. */
list_keys: { params: { name: string, }, reply: Array<Input> },
/** Gives new values to some of the keys that `list_keys` names, and restarts the servers that use them. */
change_keys: { params: { name: string,
/** By the `secret` of each key. */
values: { [key in string]: string }, }, reply: null },
/** The clients on this computer. A client's first file is the one to link. */
find_clients: { params: Record<string, never>, reply: Array<FoundClient> },
/** A client's exact tool list: through the entries in its files, or if it has none, through `/mcp`. */
get_client_tools: { params: { client: string, }, reply: Inventory },
/** The clients' calls that wait for the user, oldest first. */
list_approvals: { params: Record<string, never>, reply: Array<Approval> },
/** Answers a waiting call. */
decide: { params: {
/** The approval's id. */
id: number, decision: Decision, }, reply: null },
/** How a server's tools differ from the tools that the user has accepted. */
get_tool_changes: { params: { name: string, }, reply: Array<ToolChange> },
/** Accepts changes of a server's tools. Fails if one of the tools has changed again. */
approve_tools: { params: { name: string,
/** The `digest` of each change. */
digests: Array<string>, }, reply: null },
/** The start of each of a server's last raw messages. */
get_frames: { params: { name: string,
/** The last frame that the sender has, to wait for more. `null` answers at once. */
after: number | null, }, reply: Array<Frame> },
/** All that is kept of one raw message. */
get_whole_frame: { params: { name: string, seq: number, }, reply: Frame },
/** Every profile that is saved, or that a client has. */
list_profiles: { params: Record<string, never>, reply: Array<ProfileInfo> },
/** Adds a profile. */
create_profile: { params: { name: string,
/** The profile has all the tools of each. */
servers: Array<string>, }, reply: null },
/** Puts a server into a profile, changes which of the server's tools the profile has, or takes the server out. */
change_profile: { params: {
/** The profile's name. */
name: string, server: string,
/** `null` takes the server out, and forgets its choice of tools. */
tools: ToolChoice | null, }, reply: null },
/** Ticks or unticks a server in a profile. A server that is ticked again has the tools that it had. */
tick_in_profile: { params: {
/** The profile's name. */
name: string,
/** `null` stands for the servers that are added later. */
server: string | null, on: boolean, }, reply: null },
/** Removes a profile that no client has. */
remove_profile: { params: { name: string, }, reply: null },
/** Adds a profile that was removed, as `list_profiles` gave it. */
restore_profile: { params: { name: string, profile: Profile, }, reply: null },
/** Gives a client a profile, at once for its open connections too. */
assign_profile: { params: { client: string,
/** The profile's name. With `null` the client sees every server. */
profile: string | null, }, reply: null },
/** Switches a client's search mode on or off. */
set_search: { params: { client: string,
/** Whether the client gets `search_tools` and `call_tool` in place of the merged list. */
search: boolean, }, reply: null },
/** One recorded call. */
get_call: { params: { id: number, }, reply: CallDetail },
/** Compares a recorded call's result with a later result. */
compare_results: { params: {
/** The recorded call. */
id: number,
/** The later result, or JSON-RPC error. */
result: JsonText, }, reply: Array<DiffLine> },
/** Adds a recorded call to its server's main suite. If it may change something, the case is marked `skip`. */
save_as_test: { params: {
/** The recorded call. */
id: number, }, reply: SavedTest },
/** Adds a call to a suite, with its secrets masked as they are in Activity. */
add_case: { params: { server: string, tool: string, arguments: JsonText,
/** The call's result, if it had one. */
result: JsonText | null,
/** The JSON-RPC error that the server answered with, if it did. */
error: JsonText | null,
/** The suite's file name. It need not exist. */
suite: string,
/** Whether the case is to run although its tool is not marked read-only. Otherwise it is marked `skip`. */
allow_changes: boolean,
/** Only answer with the case, and save nothing. */
dry_run: boolean, }, reply: SavedTest },
/** Removes a server, saved or temporary. Answers with what the user should know about the clients that had it. */
remove_server: { params: { name: string, }, reply: Array<string> },
/** Removes a saved server. For a minute `restore_server` can put it back, and only then is it signed out. Answers with the removal's id. */
remove_server_with_undo: { params: { name: string, }, reply: number },
/** Puts a removed server back, with its settings, secrets, sign-in, lists, suites, calls and places in the profiles. */
restore_server: { params: {
/** What `remove_server_with_undo` gave. */
id: number, }, reply: null },
/** Gives a saved server another name. Answers with what the user should know about the clients that have it. */
rename_server: { params: {
/** Its name. */
from: string,
/** Its new name. */
to: string, }, reply: Array<string> },
/** Which store is in use, and the names in it. */
list_secrets: { params: Record<string, never>, reply: Secrets },
/** For the name of each secret that any server uses, the names of those servers. */
list_secret_users: { params: Record<string, never>, reply: { [key in string]: Array<string> } },
/** Stores secrets or the answers to inputs, and restarts the servers that use them. Answers with a warning for each name that may not be the one which the user meant. */
set_secrets: { params: {
/** By name. */
values: { [key in string]: string }, }, reply: Array<string> },
/** Deletes a secret. Answers with the names of the servers that use it. */
remove_secret: { params: {
/** The secret's name. */
name: string, }, reply: Array<string> },
/** The values that a server is waiting for, optional ones included. */
list_inputs: { params: {
/** The server's name. */
name: string, }, reply: Array<Input> },
/** For each text, whether it has a known secret in it. */
spot_secrets: { params: {
/** The texts. */
texts: Array<string>, }, reply: Array<boolean> },
/** Every server's status. */
list_servers: { params: Record<string, never>, reply: Array<ServerStatus> },
/** One server's status. */
get_server: { params: { name: string, }, reply: ServerStatus },
/** Starts a server by hand, so that it stays up. Answers once it runs. */
start_server: { params: { name: string, }, reply: ServerStatus },
/** Stops a server until the user starts or calls it. Answers once its processes have ended. */
stop_server: { params: { name: string, }, reply: null },
/** Stops a server once its running calls have ended, and starts it by hand. */
restart_server: { params: { name: string,
/** Whether to cut the running calls off. */
now: boolean, }, reply: ServerStatus },
/** Starts every server that is not disabled. A failure shows in that server's status. */
start_all: { params: Record<string, never>, reply: null },
/** Stops every server. */
stop_all: { params: Record<string, never>, reply: null },
/** Starts servers that were just added as a call would, so that their tools are known. Answers with the failures. */
start_new_servers: { params: { names: Array<string>, }, reply: Array<Diagnosis> },
/** Starts a server without saving it. */
start_temporary: { params: {
/** One entry, legacy or V2, with its `name`. */
config: unknown, }, reply: null },
/** Starts the servers of a config without saving them, and gives the tools of each. A server that fails has none. */
list_tools_from_config: { params: {
/** An object with `mcpServers` or `servers`. */
config: unknown, }, reply: { [key in string]: Array<JsonText> } },
/** A server's lists. */
get_lists: { params: { name: string,
/** Whether to start the server, as a call would. A server that the user has stopped gives its last lists. */
start: boolean, }, reply: Lists },
/** The last lines of a server's log. */
get_log: { params: { name: string, }, reply: Array<LogLine> },
/** The copies of a server that run or have failed, with whom they serve and the memory that they take. */
list_copies: { params: { name: string, }, reply: Array<CopyStatus> },
/** The text of the file of servers, whether or not it parses. */
get_servers_file: { params: Record<string, never>, reply: string },
/** Replaces the file of servers with a text that parses, as an editor would. */
save_servers_file: { params: { text: string,
/** The text that the edit began from. Nothing is saved if the file has changed since. */
base: string, }, reply: null },
/** Begins to sign in, and gives the http(s) address for the browser. `null` means that the sign-in needed no browser, and is done. */
begin_sign_in: { params: { name: string, }, reply: string | null },
/** Waits for the sign-in that was begun last. The sign-in goes on whether or not anyone waits. */
finish_sign_in: { params: { name: string,
/** The address at which a browser on another computer ended. */
pasted: string | null, }, reply: null },
/** Deletes a server's tokens, and gives whether it had any. */
sign_out: { params: { name: string, }, reply: boolean },
/** A server's sign-in, if it has one. */
get_sign_in: { params: { name: string, }, reply: SignInStatus | null },
/** The file names of a server's suites. */
list_suites: { params: { server: string, }, reply: Array<string> },
/** The text of a suite, with known secrets masked. */
get_suite: { params: { server: string,
/** The suite's file name. */
name: string, }, reply: string },
/** The mistakes in the text of a suite. Nothing is saved. */
check_suite: { params: {
/** The suite's file name. */
name: string,
/** YAML, or JSON if the name says so. */
text: string, }, reply: Array<SuiteProblem> },
/** Saves a suite, if it is valid and has no known secret in it. Answers with the saved text, which also has any cases that were appended to the file during the edit. */
save_suite: { params: { server: string,
/** The suite's file name. */
name: string,
/** YAML, or JSON if the name says so. */
text: string,
/** The text that the edit began from, which the file must still have. `null` stands for a new suite. */
before: string | null, }, reply: string },
/** Deletes a suite. */
remove_suite: { params: { server: string,
/** The suite's file name. */
name: string, }, reply: null },
/** The YAML of a suite with a case for each of a server's tools. Nothing is saved, and no tool is called. */
draft_suite: { params: { server: string, }, reply: string },
/** Saves the server's tool definitions with a suite, which then fails if they change. Answers with their number. No tool is called. */
save_tool_definitions: { params: { server: string,
/** The suite's file name. */
name: string, }, reply: number },
/** What a test run of the server would depend on now. */
get_test_inputs: { params: { server: string, }, reply: TestInputs },
/** The calls in a server's suites that may change something, which `run_tests` makes only if they are allowed. No tool is called. */
list_changing_calls: { params: { server: string,
/** An id of the sender's choosing, for `cancel_call`. */
run_id: string, }, reply: Array<ChangingCall> },
/** Runs the built-in checks and a server's suites, on another process or connection than the one that clients use. */
run_tests: { params: { server: string,
/** An id of the sender's choosing, for the run's `test_progress` events and for `cancel_call`. */
run_id: string,
/** The calls from `list_changing_calls` that the user has allowed. Any other that may change something is skipped. */
allowed: Array<ChangingCall>, }, reply: TestReport },
/** Gives each of `tools` with whether the rules pick it. */
match_tools: { params: { rules: ToolRules, tools: Array<string>, }, reply: Array<[string, boolean]> },
/** Gives the rules with one tool ticked or unticked, and every other of `tools` as it was. */
tick_tool: { params: { rules: ToolRules, tools: Array<string>,
/** `null` stands for every tool. */
tool: string | null, on: boolean, }, reply: ToolRules },
/** Unlinks every file of every client. A file that cannot be put back does not keep the others from being put back. */
unlink_all: { params: {
/** Whether only to say what would happen. */
dry_run: boolean, }, reply: UnlinkReport },
/** Whether a new terminal finds this `patchbay`. */
path_status: { params: Record<string, never>, reply: PathStatus },
/** Puts `patchbay` on the user's PATH, and says what it changed for that. */
add_to_path: { params: Record<string, never>, reply: string },
};

/** The cached replies that a request makes stale. */
export const STALE_AFTER_REQUEST: Partial<Record<keyof Requests, (keyof Requests)[]>> = {
call: ["list_subscriptions"],
answer_question: ["list_questions"],
change_link: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
share_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
forget_client: ["list_clients", "get_client_tools", "list_profiles"],
create_token: ["list_clients", "get_client_tools", "list_profiles"],
revoke_token: ["list_clients", "get_client_tools", "list_profiles"],
save_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
change_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
add_demo_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
change_setting: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
import: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
import_found: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
change_keys: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
decide: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_approvals", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
approve_tools: ["get_client_tools", "get_sign_in", "get_test_inputs"],
create_profile: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
change_profile: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
tick_in_profile: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
remove_profile: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
restore_profile: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
assign_profile: ["list_clients", "get_client_tools", "list_profiles"],
set_search: ["list_clients", "get_client_tools", "list_profiles"],
save_as_test: ["list_suites", "get_suite", "get_test_inputs"],
add_case: ["list_suites", "get_suite", "get_test_inputs"],
remove_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
remove_server_with_undo: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
restore_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
rename_server: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
set_secrets: ["list_secrets", "list_secret_users", "get_test_inputs"],
remove_secret: ["list_secrets", "list_secret_users", "get_test_inputs"],
save_servers_file: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
begin_sign_in: ["get_sign_in"],
finish_sign_in: ["get_sign_in"],
sign_out: ["get_sign_in"],
save_suite: ["list_suites", "get_suite", "get_test_inputs"],
remove_suite: ["list_suites", "get_test_inputs"],
save_tool_definitions: ["get_suite", "get_test_inputs"],
unlink_all: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
add_to_path: ["path_status"],
};

/** The cached replies that an event makes stale. */
export const STALE_AFTER_EVENT: Record<HubEvent["type"], (keyof Requests)[]> = {
config_changed: ["get_retention", "list_clients", "get_entry", "hub_info", "find_clients", "get_client_tools", "list_profiles", "list_secrets", "list_secret_users", "get_lists", "get_sign_in", "get_test_inputs"],
secrets_changed: ["list_secrets", "list_secret_users", "get_test_inputs"],
lists_changed: ["get_client_tools", "get_sign_in", "get_test_inputs"],
clients_changed: ["list_clients", "get_client_tools", "list_profiles"],
approval: ["list_approvals"],
approval_closed: ["list_approvals"],
question: ["list_questions"],
question_closed: ["list_questions"],
hub: [],
lagged: [],
activity: [],
call_ended: [],
install_progress: [],
log: [],
notification: [],
pinged: [],
progress: [],
quit: [],
refused: [],
server: [],
server_removed: [],
server_renamed: [],
subscribed: [],
test_progress: [],
tool_completed: [],
};

/** A server's entry in servers.json, with its keys as Patchbay writes them. */
export type ServerEntry = {
/** `stdio`, `http`, `sse` or `websocket`. It may be written as `type`. */
transport?: "stdio" | "http" | "sse" | "websocket" | null,
/** The program. With no `args` it is split as a shell would split it, unless it looks like a path with spaces. Quote it to settle a doubt. */
command?: string,
/** Arguments, each passed as it is. A value that is not a string becomes its JSON text, here and in `env`. */
args?: Array<string>,
/** The folder to start in. Default: your home folder; with `--config`, the current one; for a `project` server, the client's. */
cwd?: string | null,
/** Variables to add to the server's environment. `null` keeps one from it. */
env?: Record<string, string | null>,
/** Names of variables to pass on from your environment. */
env_vars?: Array<string>,
/** The address. */
url?: string,
/** The key for the `Authorization` header. */
auth_token?: string | null,
/** `bearer` (default); `basic`, with `user:password` or that already encoded; `custom`, where the key is the whole header value. */
auth_token_type?: "bearer" | "basic" | "custom",
/** Headers for every request. An `Authorization` here wins over `auth_token`. */
headers?: { [key in string]: string },
/** Header names, each with the name of the variable that holds its value. An unset one is left out. */
env_headers?: { [key in string]: string },
/** Unix time in milliseconds. Past it the token is not sent, and the server asks for a new one. */
expires_at?: number | null,
/** Values for `${NAME}` in the other keys. `env` means the same here. */
custom_env?: Record<string, string | null>,
/** For a service that does not register clients, or needs other settings: see [Signing in](sign-in.md#signing-in). */
oauth?: Record<string, unknown> | boolean | null,
/** `true` lets credentials go to a [public `http://` or `ws://` address](#unencrypted-addresses). */
allow_unencrypted_credentials?: boolean,
/** In the legacy format, the port on localhost, in place of a `url`. */
port?: number | null,
/** A dotenv file, read at each launch, relative to `cwd`. `env` wins over it. */
env_file?: string | null,
/** `true` makes `$NAME` a variable too, as it is in Gemini CLI's files. */
bare_variables?: boolean,
/** Pins the revision to offer. Without it, the newest that both sides speak is used. */
protocol_version?: string | null,
/** Values that you must supply: see [Inputs](sign-in.md#inputs). */
input_vars?: Array<{
/** The name that `${NAME}` and `${input:NAME}` refer to. */
name: string,
/** What to tell the user when asking. */
description?: string,
/** Whether the server cannot start without an answer. The default is true. */
required?: boolean,
/** Where the answer goes. */
type?: "env" | "cmd" | "header" | "input",
/** For the type `cmd`, the argument to replace. Without one the answer is appended. */
arg_index?: number,
/** For the type `header`, the header to set. The default is `name`. */
header_key?: string,
/** An example, for the empty field. */
placeholder?: string,
/** The address at which to get a value. */
link?: string,
/** Whether to hide the answer while it is typed. The default goes by the name. */
password?: boolean, }>,
/** Shown until the server has reported its own. */
capabilities?: Record<string, unknown> | null,
/** A `name` and a `version`, shown until the server has reported its own. */
server_info?: { name: string, version?: string, } | null,
/** `true`: never started, and hidden from clients. */
disabled?: boolean,
/** `"on-demand"`: started by its first call. `"always"`: started with Patchbay and kept running. */
start?: "on-demand" | "always",
/** Unset: an on-demand server stops 15 minutes after the last client that called it has gone, or at once if it is linked. A number: it stops after that many seconds with no call or subscription. `0`: never. */
idle_stop_s?: number | null,
/** `"shared"`, `"project"` or `"session"`: [which clients share a process](clients.md#scopes). */
scope?: "shared" | "project" | "session",
/** `"login"`, `"client"` or `"minimal"`: [whose variables it inherits](clients.md#scopes). */
environment?: "login" | "client" | "minimal",
/** Seconds allowed for the handshake. `0`: no limit. */
start_timeout_s?: number | null,
/** Seconds of silence allowed in a call. `0`: no limit. */
call_timeout_s?: number | null,
/** Tools that clients neither see nor call. Wins over `enabled_tools`. */
disabled_tools?: Array<string>,
/** The only tools that clients see. Unset: all. */
enabled_tools?: Array<string> | null,
/** Tools whose calls from a client wait for your yes: see [Activity](activity.md#calls-that-ask-first). `!NAME` makes an exception of one. */
ask_tools?: Array<string>,
/** Seconds that such a call waits before it is denied. `0`: no limit. */
ask_timeout_s?: number | null,
/** `"notify"`: you are told of a [new or changed tool](activity.md#tools-that-change). `"hold"`: it is withheld until approved. */
on_tool_change?: "notify" | "hold",
/** `"full"`, or `"metadata"`: arguments and results are not recorded. */
record?: "full" | "metadata",
};

/** For each key: what holds without it, its other names, whether a change restarts the server, and what an editor says of it. */
export const ENTRY_KEYS = {
transport: { default: null, otherSpellings: ["type"], restarts: true, type: "string", choices: ["stdio","http","sse","websocket"], meaning: "`stdio`, `http`, `sse` or `websocket`. It may be written as `type`." },
command: { default: "", otherSpellings: [], restarts: true, type: "string", choices: [], meaning: "The program. With no `args` it is split as a shell would split it, unless it looks like a path with spaces. Quote it to settle a doubt." },
args: { default: [], otherSpellings: [], restarts: true, type: "array", choices: [], meaning: "Arguments, each passed as it is. A value that is not a string becomes its JSON text, here and in `env`." },
cwd: { default: null, otherSpellings: [], restarts: true, type: "string", choices: [], meaning: "The folder to start in. Default: your home folder; with `--config`, the current one; for a `project` server, the client's." },
env: { default: {}, otherSpellings: [], restarts: true, type: "object", choices: [], meaning: "Variables to add to the server's environment. `null` keeps one from it." },
env_vars: { default: [], otherSpellings: ["envVars"], restarts: true, type: "array", choices: [], meaning: "Names of variables to pass on from your environment." },
url: { default: "", otherSpellings: [], restarts: true, type: "string", choices: [], meaning: "The address." },
auth_token: { default: null, otherSpellings: ["authToken"], restarts: true, type: "string", choices: [], meaning: "The key for the `Authorization` header." },
auth_token_type: { default: "bearer", otherSpellings: ["authTokenType"], restarts: true, type: "string", choices: ["bearer","basic","custom"], meaning: "`bearer` (default); `basic`, with `user:password` or that already encoded; `custom`, where the key is the whole header value." },
headers: { default: {}, otherSpellings: [], restarts: true, type: "object", choices: [], meaning: "Headers for every request. An `Authorization` here wins over `auth_token`." },
env_headers: { default: {}, otherSpellings: ["envHeaders"], restarts: true, type: "object", choices: [], meaning: "Header names, each with the name of the variable that holds its value. An unset one is left out." },
expires_at: { default: null, otherSpellings: ["expiresAt"], restarts: true, type: "number", choices: [], meaning: "Unix time in milliseconds. Past it the token is not sent, and the server asks for a new one." },
custom_env: { default: {}, otherSpellings: ["customEnv"], restarts: true, type: "object", choices: [], meaning: "Values for `${NAME}` in the other keys. `env` means the same here." },
oauth: { default: null, otherSpellings: [], restarts: true, type: null, choices: [], meaning: "For a service that does not register clients, or needs other settings: see [Signing in](sign-in.md#signing-in)." },
allow_unencrypted_credentials: { default: false, otherSpellings: ["allowUnencryptedCredentials"], restarts: true, type: "boolean", choices: [], meaning: "`true` lets credentials go to a [public `http://` or `ws://` address](#unencrypted-addresses)." },
port: { default: 8080, otherSpellings: [], restarts: true, type: "number", choices: [], meaning: "In the legacy format, the port on localhost, in place of a `url`." },
env_file: { default: null, otherSpellings: ["envFile"], restarts: true, type: "string", choices: [], meaning: "A dotenv file, read at each launch, relative to `cwd`. `env` wins over it." },
bare_variables: { default: false, otherSpellings: ["bareVariables"], restarts: true, type: "boolean", choices: [], meaning: "`true` makes `$NAME` a variable too, as it is in Gemini CLI's files." },
protocol_version: { default: null, otherSpellings: ["protocolVersion"], restarts: true, type: "string", choices: [], meaning: "Pins the revision to offer. Without it, the newest that both sides speak is used." },
input_vars: { default: [], otherSpellings: ["inputVars"], restarts: true, type: "array", choices: [], meaning: "Values that you must supply: see [Inputs](sign-in.md#inputs)." },
capabilities: { default: null, otherSpellings: [], restarts: false, type: "object", choices: [], meaning: "Shown until the server has reported its own." },
server_info: { default: null, otherSpellings: ["serverInfo"], restarts: false, type: "object", choices: [], meaning: "A `name` and a `version`, shown until the server has reported its own." },
disabled: { default: false, otherSpellings: [], restarts: true, type: "boolean", choices: [], meaning: "`true`: never started, and hidden from clients." },
start: { default: "on-demand", otherSpellings: [], restarts: false, type: "string", choices: ["on-demand","always"], meaning: "`\"on-demand\"`: started by its first call. `\"always\"`: started with Patchbay and kept running." },
idle_stop_s: { default: null, otherSpellings: ["idleStopS"], restarts: false, type: "number", choices: [], meaning: "Unset: an on-demand server stops 15 minutes after the last client that called it has gone, or at once if it is linked. A number: it stops after that many seconds with no call or subscription. `0`: never." },
scope: { default: "shared", otherSpellings: [], restarts: true, type: "string", choices: ["shared","project","session"], meaning: "`\"shared\"`, `\"project\"` or `\"session\"`: [which clients share a process](clients.md#scopes)." },
environment: { default: "login", otherSpellings: [], restarts: true, type: "string", choices: ["login","client","minimal"], meaning: "`\"login\"`, `\"client\"` or `\"minimal\"`: [whose variables it inherits](clients.md#scopes)." },
start_timeout_s: { default: 120, otherSpellings: ["startTimeoutS"], restarts: false, type: "number", choices: [], meaning: "Seconds allowed for the handshake. `0`: no limit." },
call_timeout_s: { default: 300, otherSpellings: ["callTimeoutS"], restarts: false, type: "number", choices: [], meaning: "Seconds of silence allowed in a call. `0`: no limit." },
disabled_tools: { default: [], otherSpellings: ["disabledTools"], restarts: false, type: "array", choices: [], meaning: "Tools that clients neither see nor call. Wins over `enabled_tools`." },
enabled_tools: { default: null, otherSpellings: ["enabledTools"], restarts: false, type: "array", choices: [], meaning: "The only tools that clients see. Unset: all." },
ask_tools: { default: [], otherSpellings: ["askTools"], restarts: false, type: "array", choices: [], meaning: "Tools whose calls from a client wait for your yes: see [Activity](activity.md#calls-that-ask-first). `!NAME` makes an exception of one." },
ask_timeout_s: { default: 55, otherSpellings: ["askTimeoutS"], restarts: false, type: "number", choices: [], meaning: "Seconds that such a call waits before it is denied. `0`: no limit." },
on_tool_change: { default: "notify", otherSpellings: ["onToolChange"], restarts: false, type: "string", choices: ["notify","hold"], meaning: "`\"notify\"`: you are told of a [new or changed tool](activity.md#tools-that-change). `\"hold\"`: it is withheld until approved." },
record: { default: "full", otherSpellings: [], restarts: false, type: "string", choices: ["full","metadata"], meaning: "`\"full\"`, or `\"metadata\"`: arguments and results are not recorded." },
} as const;

/** What the form and Patchbay's messages call a key. */
export const ENTRY_LABELS = {
command: "Command",
args: "Arguments",
env: "Environment",
custom_env: "Environment",
cwd: "Folder",
url: "Address",
transport: "Transport",
auth_token: "Key",
auth_token_type: "Key type",
headers: "Headers",
oauth: "Sign-in settings",
input_vars: "Values to ask for",
environment: "Inherited variables",
scope: "Scope",
idle_stop_s: "Time to stop when idle",
start_timeout_s: "Start timeout",
call_timeout_s: "Call timeout",
disabled_tools: "Hidden tools",
enabled_tools: "Offered tools",
ask_tools: "Tools that ask first",
ask_timeout_s: "Time to answer",
} as const;

/** The keys that make an entry local or remote, and those that only one of the two kinds has. */
export const CONNECTION_KEYS: (keyof ServerEntry)[] = ["transport","command","args","cwd","env","env_vars","url","auth_token","auth_token_type","headers","env_headers","expires_at","custom_env","oauth","allow_unencrypted_credentials","port"];

/** The transport that each name stands for. */
export const TRANSPORTS_BY_NAME = new Map<string, MCPTransportType>([["stdio","stdio"],["http","http"],["streamable-http","http"],["sse","sse"],["websocket","websocket"],["ws","websocket"]]);

/** What is shown in place of a secret. */
export const MASK = "••••";

/** The size of the largest config file that is read. */
export const MAX_FILE_BYTES = 33554432;

/** How long an on-demand server stays after its last client has gone, unless it has an `idle_stop_s`. */
export const DEFAULT_IDLE_TIMEOUT_S = 900;

/** The name that its makers give to each known client, by its id. */
export const CLIENT_TITLES = new Map<string, string>([["claude-desktop","Claude Desktop"],["claude-code","Claude Code"],["cursor","Cursor"],["vscode","VS Code"],["windsurf","Windsurf"],["cline","Cline"],["roo","Roo Code"],["zed","Zed"],["gemini","Gemini CLI"],["codex","Codex CLI"],["opencode","OpenCode"],["goose","Goose"],["continue","Continue"],["kiro","Kiro"],["lm-studio","LM Studio"],["copilot-cli","Copilot CLI"]]);
