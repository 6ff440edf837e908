/// A habit of one or two clients, which needs code of its own. Search for its name to find that code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    // The config file
    /// A file may have its entries at the top level, in no container.
    EntriesAtTopLevel,
    /// The containers belong to different kinds of file, so a new entry goes into whichever the file has.
    ContainerDependsOnFile,
    /// A second format has the entries in `mcp.servers`. The first has them directly in `mcp`.
    EntriesAlsoInMcpServers,
    /// The client reads all of the user's config files, and not only the first that exists.
    ReadsAllUserFiles,
    /// Entries of the same name in several files are laid over each other key by key.
    OverlaysEntries,
    /// The client does not start if an entry has neither a command nor a URL once its overlays are applied.
    RefusesPartialEntries,
    /// The config file also holds each project's history.
    HistoryInConfig,
    /// The config file can bar a server outside that server's entry, and may have no key that tells whose it is.
    UnmarkedConfigBarsServers,
    /// Writers of the config file take turns by creating the folder `FILE.lock`.
    LocksConfigWithFolder,
    /// A running client may overwrite a change to its file, and a byte order mark can make it drop all servers.
    FragileConfig,
    /// Outside the entries, `SERVER_TOOL` patterns switch tools off and on, and a timeout may hold for all servers.
    OptionsForAllServers,

    // An entry
    /// An entry is a member of an object and has its name as a key too.
    RepeatsNameInEntry,
    /// An entry with a `url` and no `type` means SSE.
    UntypedUrlIsSse,
    /// An entry with no command or URL holds the settings of an extension.
    EntriesForExtensions,
    /// The client does not start if a local entry has a key of a remote one.
    RefusesRemoteKeysInLocalEntry,
    /// A `timeout` of less than a second is ignored.
    IgnoresTimeoutUnderOneSecond,
    /// An empty `tools` list means no tools, and not all of them.
    EmptyToolListHidesAll,
    /// `tools` holds approvals, and is no list of the tools to offer.
    ToolsKeyHoldsApprovals,
    /// `dev` has the client watch and debug the server.
    DevelopmentMode,
    /// Headers are split between `http_headers`, `env_http_headers` and `bearer_token_env_var`.
    HeadersInThreeKeys,
    /// `{file:PATH}` stands for the text of a file. A relative path starts beside the config file.
    FileReferences,
    /// In a remote entry, `$NAME` is a variable too if the entry itself sets or lists that name.
    BareReferencesToOwnVariables,
    /// The client's command line expands no variables, though its editor extension does.
    CommandLineExpandsNothing,

    // Signing in
    /// `apiKey` is a bearer token.
    TokenInApiKey,
    /// The OAuth settings are under `auth`, with their keys in capitals.
    OauthInAuth,
    /// The keys `scopes` and `oauth_resource` are beside `oauth`, and not inside it.
    ScopesAndResourceBesideOauth,
    /// `oauth` holds the tokens, and `oauthClient` the OAuth client that was registered beforehand.
    OauthClientBesideOauth,

    // Rules in the settings
    /// A rule matches the server's name and the tool's name separately, so it can name one tool of any server.
    RulesForToolOfAnyServer,
}
