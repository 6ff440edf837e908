use std::path::Path;

use patchbay_config::ClientKind::{self, *};
use patchbay_config::{Parsed, import};
use serde_json::{Value, json};

use crate::{World, server};

/// The native entries, by name, with `null` for a rejected one.
pub fn entries(parsed: &Parsed) -> Value {
    let rejected = parsed.rejected.iter().map(|entry| (entry.name.clone(), Value::Null));
    rejected.chain(parsed.servers.iter().map(|server| (server.name.clone(), server.to_entry()))).collect()
}

fn read(dialect: ClientKind, text: impl ToString) -> Parsed {
    import(&text.to_string(), Some(dialect), None).unwrap()
}

/// One entry of a client that keeps them in `mcpServers`.
fn one(dialect: ClientKind, entry: Value) -> Value {
    entries(&read(dialect, json!({"mcpServers": {"s": entry}})))["s"].take()
}

fn warns(parsed: &Parsed, about: &str) -> bool {
    parsed.warnings.iter().any(|warning| warning.message.contains(about))
}

#[test]
fn claude_desktop_is_read_past_a_byte_order_mark_with_a_warning() {
    let parsed = read(
        ClaudeDesktop,
        "\u{feff}{\"mcpServers\": {\"s\": {\"command\": \"a\", \"args\": [\"b c\", \"\"], \"env\": {\"L\": [1]}}}}",
    );
    assert_eq!(entries(&parsed), json!({"s": {"command": "a", "args": ["b c", ""], "env": {"L": "[1]"}}}));
    assert!(warns(&parsed, "byte order mark"));
}

#[test]
fn claude_code_gives_the_servers_of_every_project_key() {
    let parsed = read(
        ClaudeCode,
        json!({"projects": {
        "c:/w": {"mcpServers": {"s": {"command": "a", "timeout": 2500}}, "disabledMcpServers": ["s"]},
        "C:/w": {"mcpServers": {}},
    }, "mcpServers": {"s": {"type": "http", "url": "https://h", "headersHelper": "./sign", "timeout": 5}}}),
    );
    let servers: Vec<_> = parsed.servers.iter().map(|server| server.to_entry()).collect();
    assert_eq!(
        servers,
        [
            json!({"command": "a", "disabled": true, "call_timeout_s": 2.5}),
            json!({"transport": "http", "url": "https://h"})
        ]
    );
    assert!(warns(&parsed, "headersHelper") && warns(&parsed, "under 1000") && warns(&parsed, "c:/w"));
}

#[test]
fn cursor_keeps_its_env_file_and_its_client_id() {
    let entry = json!({"command": "a", "envFile": "${workspaceFolder}/.env"});
    assert_eq!(one(Cursor, entry), json!({"command": "a", "env_file": "${workspaceFolder}/.env"}));
    assert_eq!(
        one(Cursor, json!({"url": "https://h", "auth": {"CLIENT_ID": "me"}}))["oauth"],
        json!({"client_id": "me"})
    );
}

#[test]
fn vs_code_inputs_are_asked_for_with_their_descriptions() {
    let parsed = read(
        Vscode,
        json!({"mcp": {
            "inputs": [{"id": "key", "description": "Access key", "password": true}, {"id": "unused"}],
            "servers": {"s": {"type": "stdio", "command": "a", "env": {"K": "${input:key}"}}},
        }}),
    );
    let asked = World::default().with(|context| parsed.servers[0].missing_inputs(context)).unwrap();
    let asked: Vec<_> =
        asked.iter().map(|input| (input.secret.as_str(), input.description.as_deref(), input.password)).collect();
    assert_eq!(asked, [("s/key", Some("Access key"), true)]);
}

#[test]
fn windsurf_has_server_urls_and_keys_in_files() {
    let key = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key, "k\n").unwrap();
    let entry = one(
        Windsurf,
        json!({"serverUrl": "https://h", "headers": {"K": format!("${{file:{}}}", key.path().display())}}),
    );
    assert_eq!(World::default().remote(entry).headers, [("K".into(), "k".into())]);
}

#[test]
fn cline_nests_its_transport_and_takes_a_bare_url_for_sse() {
    assert_eq!(
        one(Cline, json!({"url": "https://h", "timeout": 60})),
        json!({"transport": "sse", "url": "https://h", "call_timeout_s": 60})
    );
    let nested = json!({"transport": {"type": "streamableHttp", "url": "https://h"}, "oauth": {"tokens": {"access_token": "t"}}});
    assert_eq!(one(Cline, nested), json!({"transport": "http", "url": "https://h"}));
}

#[test]
fn timeouts_and_tool_lists_carry_over_from_roo_kiro_lm_studio_and_copilot() {
    let roo = json!({"command": "a", "timeout": 3600, "disabledTools": ["x"], "alwaysAllow": ["y"]});
    assert_eq!(one(Roo, roo), json!({"command": "a", "call_timeout_s": 3600, "disabled_tools": ["x"]}));
    let kiro = read(Kiro, json!({"powers": {"mcpServers": {"s": {"command": "a", "autoApprove": ["y"]}}}}));
    assert!(entries(&kiro) == json!({"s": {"command": "a"}}) && warns(&kiro, "autoApprove"));
    assert_eq!(one(LmStudio, json!({"command": "a", "timeout": 500}))["call_timeout_s"], 0.5);
    assert_eq!(one(CopilotCli, json!({"type": "local", "command": "a", "tools": ["*"]})), json!({"command": "a"}));
    assert_eq!(one(CopilotCli, json!({"command": "a", "tools": []}))["enabled_tools"], json!([]));
}

#[test]
fn zed_has_two_shapes_of_command_and_extensions_with_none() {
    let parsed = read(
        Zed,
        json!({"agent_servers": {"no": {"command": "x"}}, "context_servers": {
            "old": {"command": {"path": "a", "args": ["b"], "env": null}, "settings": {}},
            "new": {"source": "custom", "command": "a", "enabled": false},
            "extension": {"settings": {"key": "k"}},
        }}),
    );
    assert_eq!(
        entries(&parsed),
        json!({"old": {"command": "a", "args": ["b"]}, "new": {"command": "a", "disabled": true}, "extension": null})
    );
}

#[test]
fn gemini_has_bare_variables_and_switches_outside_the_entry() {
    let parsed = read(
        Gemini,
        json!({"mcp": {"excluded": ["s"]}, "mcpServers": {"s": {
        "httpUrl": "https://h/sse", "headers": {"K": "$KEY"}, "includeTools": ["a"], "excludeTools": ["b"], "timeout": 30000}}}),
    );
    let entry = entries(&parsed)["s"].take();
    assert_eq!(
        entry,
        json!({"transport": "http", "url": "https://h/sse", "headers": {"K": "$KEY"}, "bare_variables": true,
        "disabled": true, "call_timeout_s": 30, "enabled_tools": ["a"], "disabled_tools": ["b"]})
    );
    assert_eq!(World::default().env("KEY", "k").remote(entry).headers[0].1, "k");
}

#[test]
fn codex_names_its_variables_and_a_leftover_table_is_rejected() {
    let parsed = read(
        Codex,
        r#"
        [mcp_servers.web]
        url = "https://h"
        bearer_token_env_var = "T"
        env_http_headers = { X-Team = "TEAM", X-Unset = "NO" }
        [mcp_servers.a-b]
        command = "a"
        env_vars = ["T"]
        startup_timeout_ms = 1500
        tool_timeout_sec = 9
        [mcp_servers.a_b.tools.open]
        approval_mode = "approve"
    "#,
    );
    let mut entries = entries(&parsed);
    assert_eq!(entries["a-b"], json!({"command": "a", "env_vars": ["T"], "start_timeout_s": 1.5, "call_timeout_s": 9}));
    assert_eq!(parsed.rejected[0].name, "a_b");
    let headers = World::default().env("T", "t").env("TEAM", "blue").remote(entries["web"].take()).headers;
    assert_eq!(headers, [("X-Team".into(), "blue".into()), ("Authorization".into(), "Bearer t".into())]);
}

#[test]
fn opencode_has_one_list_for_the_command_and_hides_tools_by_pattern() {
    let parsed = read(
        Opencode,
        json!({"tools": {"s_rm*": false, "other_*": false}, "mcp": {
            "s": {"type": "local", "command": ["a", "b c"], "environment": {"K": "{env:K}"}, "timeout": 8000},
            "toggle": {"enabled": false},
        }}),
    );
    let entry = json!({"command": "a", "args": ["b c"], "env": {"K": "{env:K}"}, "start_timeout_s": 8, "disabled_tools": ["rm*"]});
    assert_eq!(entries(&parsed), json!({"s": entry, "toggle": null}));
    let second =
        read(Opencode, json!({"mcp": {"timeout": 2000, "servers": {"s": {"type": "remote", "url": "https://h"}}}}));
    assert_eq!(entries(&second), json!({"s": {"url": "https://h", "start_timeout_s": 2}}));
}

#[test]
fn goose_asks_for_the_keys_that_it_keeps_elsewhere() {
    let parsed = read(
        Goose,
        "extensions:\n  dev: {type: builtin}\n  s:\n    type: stdio\n    cmd: a\n    args: [no, 007]\n    env_keys: [KEY]\n    available_tools: []\n",
    );
    assert_eq!((parsed.servers[0].target().as_str(), parsed.rejected[0].name.as_str()), ("a no 007", "dev"));
    assert!(parsed.servers[0].settings.offers("any"));
    assert_eq!(World::default().secret("s/KEY", "k").process(parsed.servers[0].to_entry()).env[0].1, "k");
}

#[test]
fn goose_fills_in_a_bare_variable_only_if_the_entry_has_it() {
    let text = "extensions:\n  s:\n    uri: https://h/$TEAM\n    envs: {TEAM: blue}\n    env_keys: [KEY]\n    headers: {A: $TEAM, B: Bearer $KEY, C: a$TEAMS}\n";
    let remote = World::default().secret("s/KEY", "k").remote(read(Goose, text).servers[0].to_entry());
    assert_eq!(remote.addresses[0].url.as_str(), "https://h/blue");
    assert_eq!(
        remote.headers.iter().map(|(_, value)| value.as_str()).collect::<Vec<_>>(),
        ["blue", "Bearer k", "a$TEAMS"]
    );
}

#[test]
fn opencode_hides_only_the_tools_that_no_agent_has() {
    let settings = |mut config: Value| {
        config["mcp"] = json!({"s": {"type": "local", "command": ["a"]}});
        let settings = read(Opencode, config).servers.remove(0).settings;
        ["read", "rm"].map(|tool| settings.offers(tool))
    };
    let agent = |tools: Value| json!({"a": {"tools": tools}});
    assert_eq!(settings(json!({"tools": {"s*": false}})), [false, false]);
    assert_eq!(settings(json!({"tools": {"s*": false}, "agent": agent(json!({"s_*": true}))})), [true, true]);
    assert_eq!(settings(json!({"tools": {"s*": false}, "agent": agent(json!({"s_read": true}))})), [true, false]);
    assert_eq!(settings(json!({"tools": {"s_*": true, "s_rm": false}})), [true, false]);
    assert_eq!(settings(json!({"permission": {"s_*": "deny", "s_read": "allow"}})), [true, false]);
    for (config, offered) in [
        (json!({"tools": {"s_*": false}, "agent": agent(json!({"s_*": true, "s_rm": false}))}), [true, false]),
        (json!({"tools": {"s_r*": false}, "agent": agent(json!({"s_r*": true, "s_rm": false}))}), [true, false]),
        (json!({"tools": {"s_*": false}, "agent": {"a": {"disable": true, "tools": {"s_*": true}}}}), [false, false]),
        (json!({"tools": {"s_rm": false}, "agent": agent(json!({"s_*": true}))}), [true, true]),
        (json!({"tools": {"s_rm": false}, "agent": agent(json!({"*": false, "s_rm": true}))}), [true, true]),
        (json!({"tools": {"*": false}}), [false, false]),
        (json!({"tools": {"*_rm": false}}), [true, false]),
        (json!({"tools": {"s_r?": false, "s_x": true}}), [false, false]),
        (json!({"permission": "deny"}), [false, false]),
        (json!({"permission": {"*": "deny", "s_read": "ask"}}), [true, false]),
        (json!({"permission": {"s_rm": {"*": "deny"}}}), [true, false]),
    ] {
        assert_eq!(settings(config.clone()), offered, "{config}");
    }
}

#[test]
fn an_opencode_switch_that_cannot_be_carried_over_is_a_warning() {
    let many: Value = (0..40_000).map(|number| (format!("s_{number}"), json!(number % 2 == 0))).collect();
    for (mut config, about, is_offered) in [
        (json!({"tools": {"s_rm*": false}, "agent": {"a": {"tools": {"s_rm_one": true}}}}), "may be hidden", false),
        (json!({"permission": {"s_rm_one": "ask"}}), "`ask` was left out", true),
        (json!({"tools": many}), "too many", false),
    ] {
        config["mcp"] = json!({"s": {"type": "local", "command": ["a"]}});
        let parsed = read(Opencode, config);
        assert!(warns(&parsed, about), "{about}");
        assert_eq!(parsed.servers[0].settings.offers("rm_one"), is_offered, "{about}");
    }
}

#[test]
fn a_reference_that_is_meant_for_the_server_is_passed_on() {
    let args = |client, script: &str, more: &str| {
        let entry = one(client, json!({"command": "sh", "args": ["-c", script, more]}));
        World::default().env("KEY", "k").process(entry).args.split_off(1)
    };
    assert_eq!(args(Codex, "exec ${RUNNER:-${OTHER}}", "${name} ${KEY}"), ["exec ${RUNNER:-${OTHER}}", "${name} k"]);
    assert_eq!(args(Cursor, "R=a; KEY=${KEY} ${R}", "${KEY}"), ["R=a; KEY=k ${R}", "k"]);
    assert_eq!(args(Gemini, "for p in a; do $p $KEY; done", "b"), ["for p in a; do ${p} k; done", "b"]);
    assert_eq!(args(Cursor, "a", "Search for KEY in ${KEY}"), ["a", "Search for KEY in k"]);
}

#[test]
fn the_files_of_other_desktop_managers_keep_their_names_addresses_and_switches() {
    let generic = |config: Value| entries(&import(&config.to_string(), None, None).unwrap());
    let cherry = generic(json!({"mcpServers": {
        "x1Yz": {"name": "web", "type": "streamableHttp", "baseUrl": "https://h", "command": "", "isActive": true},
        "k9Lm": {"name": "parked", "command": "a", "baseUrl": "", "isActive": false},
        "p2Qr": {"name": "inner", "type": "inMemory"},
    }}));
    let parked = json!({"command": "a", "disabled": true});
    assert_eq!(cherry, json!({"web": {"transport": "http", "url": "https://h"}, "parked": parked, "inner": null}));

    let five_ire =
        generic(json!({"mcpServers": {"s": {"key": "s", "name": "Label", "command": "a", "isActive": false}}}));
    assert_eq!(five_ire["s"]["disabled"], true);
    assert_eq!(generic(json!({"mcpServers": {"s": {"command": "a", "active": false}}}))["s"], parked);
    let deep_chat = json!({"type": "streamable", "baseUrl": "https://h", "customHeaders": {"K": "v"}, "disable": true});
    assert_eq!(
        generic(json!({"mcpServers": {"s": deep_chat}}))["s"],
        json!({"transport": "http", "url": "https://h", "headers": {"K": "v"}, "disabled": true})
    );
}

#[test]
fn a_timeout_in_quotes_is_a_number_and_a_version_without_them_is_a_warning() {
    let parsed = read(Goose, "extensions:\n  s: {cmd: a, timeout: '30', envs: {VERSION: 1.10}}\n");
    assert_eq!(parsed.servers[0].settings.call_timeout_s, Some(30.0));
    assert!(warns(&parsed, "a value without quotes in the environment (`env`)"));
}

#[test]
fn continue_has_a_list_with_headers_under_request_options() {
    let text = "mcpServers:\n  - name: s\n    url: https://h\n    connectionTimeout: 4000\n    requestOptions:\n      headers:\n        K: ${{ secrets.KEY }}\n";
    let server = read(Continue, text).servers.remove(0);
    assert_eq!(server.settings.start_timeout_s, Some(4.0));
    assert_eq!(World::default().secret("s/KEY", "k").remote(server.to_entry()).headers[0].1, "k");
}

#[test]
fn a_repeated_name_is_reported_in_json_and_in_yaml() {
    for text in [
        r#"{"mcpServers": {"s": {"command": "1"}, "s": {"command": "2"}}}"#,
        "extensions:\n  s: {type: stdio, cmd: '1'}\n  s: {type: stdio, cmd: '2'}\n",
    ] {
        let parsed = import(text, None, None).unwrap();
        assert_eq!((parsed.servers[0].target().as_str(), parsed.rejected[0].name.as_str()), ("2", "s"));
    }
}

#[test]
fn the_path_tells_the_client_and_a_wrong_hint_loses_nothing() {
    for (path, client) in [
        (r"C:\Users\u\AppData\Roaming\Code\User\globalStorage\x\settings\cline_mcp_settings.json", Some(Cline)),
        ("/home/u/.config/Code/User/mcp.json", Some(Vscode)),
        (".cursor/mcp.json", Some(Cursor)),
        ("/tmp/mcp.json", None),
    ] {
        assert_eq!(ClientKind::of_path(Path::new(path)), client);
    }
    assert_eq!(one(Codex, json!({"command": "a"})), json!({"command": "a"}));
    assert_eq!(ClientKind::ALL.map(|client| client.to_string().parse::<ClientKind>().unwrap()), ClientKind::ALL);
}

#[test]
fn entries_that_point_at_patchbay_are_never_imported() {
    let parsed = read(
        Cursor,
        json!({"mcpServers": {
            "a": {"command": "/opt/patchbay", "args": ["connect", "--server", "a"]},
            "b": {"command": "cmd /c C:\\bin\\Patchbay.exe connect"},
            "c": {"url": "http://127.0.0.1:34011/mcp/files"},
            "d": {"command": "npx", "args": ["mcp-remote", "http://localhost:34011/mcp"]},
            "demo": {"command": "patchbay", "args": ["demo-server"]},
        }}),
    );
    assert_eq!(parsed.servers.iter().map(|server| server.name.as_str()).collect::<Vec<_>>(), ["demo"]);
    assert_eq!(parsed.rejected.len(), 4);
}

#[test]
fn mcp_remote_can_become_a_remote_entry_unless_it_needs_more() {
    let bridge = |more: &[&str], env: Value| {
        let args = [&["-y", "mcp-remote@latest", "https://h/mcp", "--header", "Authorization:${AUTH}"], more].concat();
        server(json!({"command": "npx", "args": args, "env": env})).without_mcp_remote().map(|server| server.to_entry())
    };
    let native = json!({"transport": "sse", "url": "https://h/mcp", "headers": {"Authorization": "${AUTH}"}, "custom_env": {"AUTH": "t"}});
    assert_eq!(bridge(&["--transport", "sse-only"], json!({"AUTH": "t"})), Some(native));
    assert_eq!(bridge(&["--ignore-tool", "x"], json!({})), None);
    assert_eq!(bridge(&[], json!({"NODE_EXTRA_CA_CERTS": "/ca.pem"})), None);
    for (runner, is_plain) in [
        ("", true),
        ("cmd /c npx -y", true),
        ("pnpm dlx", true),
        ("ssh box npx", false),
        ("docker run -i node npx", false),
        ("env HTTPS_PROXY=http://p npx", false),
    ] {
        let entry = server(json!({"command": format!("{runner} mcp-remote http://localhost:3000/mcp").trim()}));
        assert_eq!(entry.without_mcp_remote().is_some(), is_plain, "{runner}");
    }
}

#[test]
fn a_projects_server_belongs_in_it_unless_it_is_a_package_with_no_path() {
    let belongs = |command: &str| server(json!({"command": command})).belongs_in(Path::new("/no/such/project"));
    for command in [
        "uv --directory server run x",
        "npm --prefix server start",
        "docker run -v ./data:/data img",
        "sh -c 'npm run mcp'",
        "cmd /c npm run mcp",
        "uv --quiet run x",
        "npx -y files .",
    ] {
        assert!(belongs(command), "{command}");
    }
    assert!(!belongs("npx -y notes") && !belongs("uvx notes"));
}

#[test]
fn relative_paths_tie_a_server_to_a_project() {
    let depends = |entry| server(entry).depends_on_project();
    assert!(depends(json!({"command": "node dist/index.js"})));
    assert!(depends(json!({"command": "a", "args": ["--root=."]})));
    assert!(depends(json!({"command": "docker run -v ./data:/data img"})));
    assert!(depends(json!({"command": "a", "env": {"D": "${workspaceFolder}"}})));
    assert!(!depends(json!({"command": "node dist/index.js", "cwd": "/srv"})));
    assert!(!depends(json!({"command": "npx -y @scope/server.js ghcr.io/org/image https://h/a.json ~/b.json"})));
}
