#![allow(deprecated)]

use std::time::Duration;

use patchbay_config::MCPTransportType::{Http, Sse, Stdio, Websocket};
use patchbay_config::*;
use patchbay_diagnosis::Code;
use serde_json::{Value, json};

use crate::{World, server};

fn reason(entry: Value) -> String {
    MCPServerConfigV2::from_entry("s", &entry).unwrap_err().reason
}

fn addresses(entry: Value) -> Vec<String> {
    World::default()
        .remote(entry)
        .addresses
        .iter()
        .map(|address| format!("{} {}", address.transport, address.url))
        .collect()
}

#[test]
fn both_containers_are_read_in_order() {
    let config = json!({
        "mcpServers": {"z": {"command": "a", "name": "A label"}, "b": {"url": "https://h/mcp"}},
        "servers": [{"name": "listed", "transport": "ws", "url": "wss://h"}, {"command": "nameless"}],
    });
    let parsed = parse_value(&config).unwrap();
    let read: Vec<_> = parsed.servers.iter().map(|server| (server.name.as_str(), server.transport_type())).collect();
    assert_eq!(read, [("z", Stdio), ("b", Http), ("listed", Websocket)]);
    assert_eq!(parsed.rejected[0].name, "servers[1]");
    assert_eq!(parsed.warnings, []);
}

#[test]
fn a_config_with_no_container_says_so() {
    for config in [json!({"theme": "dark"}), json!({"mcpServers": 3}), json!([]), Value::Null] {
        assert_eq!(parse_server_configs(&config).unwrap_err(), "missing mcpServers object or servers array");
    }
}

#[test]
fn a_bad_entry_is_rejected_by_its_field_and_spares_the_rest() {
    let parsed = parse_text(r#"{"mcpServers": {"bad": {"args": ["x"]}, "good": {"command": "a"}}}"#).unwrap();
    assert_eq!((parsed.servers[0].name.as_str(), parsed.rejected[0].name.as_str()), ("good", "bad"));
    let url = "https://h";
    let reasons = [
        json!("npx x"),
        json!({"args": ["x"]}),
        json!({"command": " "}),
        json!({"command": "a", "args": "b c"}),
        json!({"command": "a 'b"}),
        json!({"command": "a", "transport": "pigeon"}),
        json!({"command": "a", "scope": "galaxy"}),
        json!({"command": "a", "start_timeout_s": -1}),
        json!({"command": "a", "input_vars": [{"name": "K", "required": "yes"}]}),
        json!({"transport": "stdio", "url": url}),
        json!({"transport": "http", "port": 70000}),
        json!({"transport": "http", "auth_token": "t"}),
        json!({"url": "h/mcp"}),
        json!({"url": url, "authToken": "t", "expiresAt": "hunter2"}),
        json!({"url": url, "auth_token_type": "magic"}),
        json!({"url": url, "headers": ["A: b"]}),
        json!({"url": url, "oauth": {"callback_port": "x"}}),
    ];
    insta::assert_snapshot!(reasons.map(reason).join("\n"), @r#"
    its settings must be an object in braces, not a string
    it needs a command (`command`) to run, or an address (`url`)
    the command (`command`) is empty
    the arguments (`args`) must be a list, not a string
    the command (`command`) has a quote that is never closed
    unknown `transport` "pigeon": it must be stdio, http, sse or websocket
    the scope (`scope`) must be one of `shared`, `project`, `session`
    the start timeout (`start_timeout_s`) must be a number of seconds, 0 or more
    `input_vars[0].required` must be true or false
    a stdio server needs a command (`command`); to use its address (`url`), set the transport (`transport`) to http
    `port` must be a port number
    a remote server needs an address (`url`)
    the address (`url`) must start with http://, https://, ws:// or wss://
    `expiresAt` must be a whole number, 0 or more
    the key type (`auth_token_type`) must be one of `Bearer`, `bearer`, `Basic`, `basic`, `Custom`, `custom`
    the headers (`headers`) must be an object, not a list
    `oauth.callback_port` must be a port number
    "#);
}

#[test]
fn a_legacy_port_gives_a_local_url_and_its_fallback() {
    assert_eq!(
        addresses(json!({"transport": "http"})),
        ["http http://localhost:8080/", "http http://localhost:8080/mcp"]
    );
    assert_eq!(
        addresses(json!({"transport": "sse", "port": 9})),
        ["websocket ws://localhost:9/", "sse http://localhost:9/sse"]
    );
    assert_eq!(addresses(json!({"transport": "websocket", "port": 9})), ["websocket ws://localhost:9/"]);
}

#[test]
fn only_an_untyped_url_tries_both_http_transports() {
    assert_eq!(addresses(json!({"url": "https://h/x"})), ["http https://h/x", "sse https://h/x"]);
    assert_eq!(addresses(json!({"url": "https://h/sse?a"})), ["sse https://h/sse?a", "http https://h/sse?a"]);
    assert_eq!(addresses(json!({"type": "streamable-http", "url": "https://h/sse"})), ["http https://h/sse"]);
    assert_eq!(server(json!({"type": "sse", "url": "https://h"})).transport_type(), Sse);
}

#[test]
fn a_socket_url_means_websocket_whatever_the_entry_calls_it() {
    assert_eq!(server(json!({"transport": "http", "url": "WSS://h"})).transport_type(), Websocket);
    assert_eq!(addresses(json!({"transport": "sse", "url": "${U:-ws://h}"})), ["websocket ws://h/"]);
}

#[test]
fn the_wrapper_picks_the_format_that_loses_nothing() {
    let read = |entry| serde_json::from_value::<MCPServerConfigWrapper>(entry);
    let old = json!({"name": "s", "transport": "sse", "port": 9, "env": {"A": "1"}, "disabled": true, "note": 1});
    let wrapper = read(old.clone()).unwrap();
    assert!(matches!(wrapper, MCPServerConfigWrapper::Legacy(_)));
    assert_eq!(read(json!(wrapper)).unwrap(), wrapper);
    let converted = wrapper.into_v2();
    assert_eq!(converted, server(old));
    assert_eq!(converted.transport.remote().unwrap().custom_env["A"], "1");

    let with_header = json!({"name": "s", "url": "https://h", "headers": {"A": "b"}});
    assert!(matches!(read(with_header.clone()).unwrap(), MCPServerConfigWrapper::V2(_)));
    assert!(serde_json::from_value::<MCPServerConfig>(with_header).unwrap_err().to_string().contains("would lose"));
    let wrong = read(json!({"name": "s", "url": "https://h", "auth_token": "t", "expires_at": "soon"})).unwrap_err();
    assert!(wrong.to_string().contains("`expires_at`"));
}

#[test]
fn a_legacy_server_built_with_no_command_launches_nothing() {
    let converted = MCPServerConfigV2::from(MCPServerConfig { name: "s".into(), ..Default::default() });
    assert_eq!(World::default().with(|context| converted.resolve(context)).unwrap_err().code, Code::InvalidEntry);
}

#[test]
fn camel_case_means_the_same() {
    let snake = json!({"url": "https://h", "auth_token": "t", "auth_token_type": "basic", "expires_at": 5,
        "custom_env": {"A": "b"}, "protocol_version": "x", "server_info": {"name": "n", "version": "1"},
        "capabilities": {"tools": {"list_changed": true}}, "input_vars": [{"name": "K", "header_key": "H"}], "idle_stop_s": 3});
    let camel = json!({"url": "https://h", "authToken": "t", "authTokenType": "basic", "expiresAt": 5,
        "customEnv": {"A": "b"}, "protocolVersion": "x", "serverInfo": {"name": "n", "version": "1"},
        "capabilities": {"tools": {"listChanged": true}}, "inputVars": [{"name": "K", "headerKey": "H"}], "idleStopS": 3});
    assert_eq!(server(camel), server(snake));
}

#[test]
fn an_absent_revision_reads_as_the_old_one_but_neither_pins_nor_is_written() {
    let absent = server(json!({"command": "a"}));
    assert_eq!(absent.protocol_version, "2025-06-18");
    assert_eq!(absent.to_entry(), json!({"command": "a"}));
    let pin = |entry| World::default().launch(entry).unwrap().pinned_revision;
    assert_eq!(pin(json!({"command": "a"})), None);
    assert_eq!(pin(json!({"command": "a", "protocol_version": "2025-06-18"})).as_deref(), Some("2025-06-18"));
}

#[test]
fn unknown_keys_are_kept_with_a_warning() {
    let entry = json!({"command": "a", "colour": {"of": "sky"}});
    let (server, warnings) = MCPServerConfigV2::from_entry("s", &entry).unwrap();
    assert_eq!(server.to_entry(), entry);
    assert!(warnings[0].contains("`colour`"));
}

#[test]
fn values_that_are_not_strings_become_their_json_text() {
    let stdio =
        World::default().process(json!({"command": "a", "args": [1, true], "env": {"L": ["a", "b"], "N": null}}));
    assert_eq!(stdio.args, ["1", "true"]);
    assert_eq!(stdio.env, [("L".into(), r#"["a","b"]"#.into())]);
}

#[test]
fn a_command_with_no_arguments_is_split_unless_it_is_a_path_with_spaces() {
    let cases: &[(&str, &[&str])] = &[
        (r#"npx -y pkg "My Files" a\ b"#, &["npx", "-y", "pkg", "My Files", "a b"]),
        (r"node C:\tools\a.js", &["node", r"C:\tools\a.js"]),
        ("/usr/bin/node dist/a.js", &["/usr/bin/node", "dist/a.js"]),
        ("/opt/tool serve", &["/opt/tool", "serve"]),
        ("/opt/tool --root a/b", &["/opt/tool", "--root", "a/b"]),
        (r#""C:\Program Files\a.exe" -v"#, &[r"C:\Program Files\a.exe", "-v"]),
        ("tool ${A:-b c}", &["tool", "${A:-b c}"]),
        (r"C:\Program Files\nodejs\node.exe", &[r"C:\Program Files\nodejs\node.exe"]),
        (r"C:\Tools\My Server.exe", &[r"C:\Tools\My Server.exe"]),
        ("/Applications/My App.app/Contents/MacOS/My App", &["/Applications/My App.app/Contents/MacOS/My App"]),
        ("~/Library/Application Support/x", &["~/Library/Application Support/x"]),
        // These are poor guesses, but saved files have been read in this way since the first release.
        ("/opt/tool data/a", &["/opt/tool data/a"]),
        ("/opt/My Server", &["/opt/My", "Server"]),
        ("/opt/bin/My Server/run", &["/opt/bin/My", "Server/run"]),
    ];
    for (line, words) in cases {
        let server = server(json!({"command": line}));
        let stdio = server.transport.stdio().unwrap();
        assert_eq!([std::slice::from_ref(&stdio.command), &stdio.args].concat(), *words);
    }
    assert_eq!(server(json!({"command": " a b ", "args": ["c d"]})).target(), "'a b' 'c d'");
}

#[test]
fn the_fingerprint_follows_only_what_is_launched() {
    let print = |entry| server(entry).fingerprint();
    let base = print(json!({"command": "a", "env": {"A": "1", "B": "2"}}));
    assert_eq!(
        base,
        print(json!({"type": "stdio", "command": "a", "env": {"B": "2", "A": "1"}, "disabled": true, "x": 1}))
    );
    assert_ne!(base, print(json!({"command": "a", "env": {"A": "1", "B": "3"}})));
    assert_ne!(print(json!({"command": "a", "args": ["b c"]})), print(json!({"command": "a", "args": ["b", "c"]})));
}

#[test]
fn settings_have_defaults_and_tool_lists() {
    let settings = server(json!({"command": "a", "enabled_tools": ["read_*", "rm"], "disabled_tools": ["rm"],
        "ask_tools": ["*"], "idle_stop_s": 0, "call_timeout_s": 1e300}))
    .settings;
    assert_eq!(["read_file", "rm", "write"].map(|tool| settings.offers(tool)), [true, false, false]);
    assert!(settings.asks("anything"));
    assert_eq!((settings.start_timeout(), settings.idle_stop_s), (Duration::from_secs(120), Some(0.0)));
    assert!(std::time::Instant::now().checked_add(settings.call_timeout()).is_some());
}

#[test]
fn text_may_have_comments_trailing_commas_a_mark_and_crlf() {
    let parsed = parse_text("\u{feff}// c\r\n{\"mcpServers\": {/* c */ \"a\": {\"command\": \"x\",},},}\r\n").unwrap();
    assert_eq!(parsed.servers[0].target(), "x");
}

#[test]
fn a_syntax_error_names_its_place_and_never_quotes_the_line() {
    let error = parse_text("{\n  \"ü\": \"hunter2\",\n  \"é\": oops\n}").unwrap_err();
    assert!(error.message.starts_with("line 3, column 8"), "{error}");
    assert!(!error.to_string().contains("hunter2"));
    assert!(parse_text("{“mcpServers”: {}}").unwrap_err().hint.unwrap().contains("typographic"));
    assert!(parse_text(r#"{"a": "C:\Users"}"#).unwrap_err().hint.unwrap().contains("backslash"));
}

#[test]
fn limits_are_named() {
    let nested = |depth: usize| parse_json(&format!("{}{}", "[".repeat(depth), "]".repeat(depth)));
    assert!(nested(128).is_ok());
    assert_eq!(nested(129).unwrap_err().code, Code::TooLarge);
    assert_eq!(nested(100_000).unwrap_err().code, Code::TooLarge);
    let many = |count| json!({"mcpServers": (0..count).map(|n: u32| (n.to_string(), json!({"command": "a"}))).collect::<Value>()});
    assert_eq!(parse_value(&many(1000)).unwrap().servers.len(), 1000);
    assert_eq!(parse_value(&many(1001)).unwrap_err().code, Code::TooLarge);
    assert_eq!(parse_text(&" ".repeat(32 * 1024 * 1024 + 1)).unwrap_err().code, Code::TooLarge);
}

#[test]
fn a_file_of_tiny_values_is_refused_before_it_is_built() {
    let zeros = "0,".repeat(1_000_000);
    for (text, limit) in [
        (format!(r#"{{"mcpServers": {{}}, "x": [{zeros}0]}}"#), "a million values"),
        (format!("x = [{zeros}0]"), "1 MiB for TOML and YAML"),
        (format!("x: [{zeros}0]"), "1 MiB for TOML and YAML"),
    ] {
        let error = patchbay_config::import(&text, None, None).unwrap_err();
        assert!(error.code == Code::TooLarge && error.message.contains(limit), "{error}");
    }
}
