use std::path::Path;

use patchbay_diagnosis::Code;
use serde_json::{Value, json};

use crate::{World, server};

fn argument(world: &World, written: &str) -> String {
    world.process(json!({"command": "a", "args": [written]})).args.remove(0)
}

fn authorization(mut entry: Value) -> Vec<String> {
    entry["url"] = json!("https://h");
    World::default().remote(entry).headers.into_iter().map(|(_, value)| value).collect()
}

fn wanted(world: &World, entry: &Value) -> Vec<String> {
    let inputs = world.with(|context| server(entry.clone()).missing_inputs(context)).unwrap();
    inputs.into_iter().map(|input| input.secret).collect()
}

#[test]
fn variables_expand_in_every_syntax() {
    let world = World::default().env("X", "x").env("EMPTY", "").env("TRICK", "${X}").secret("k", "${X}s");
    for (written, expanded) in [
        ("${X}-${env:X}-{env:X}-${process.env.X}", "x-x-x-x"),
        ("${NO:-${NOR:-${X}}/y}", "x/y"),
        ("${EMPTY:-d}${EMPTY}${X:-${NO}}", "dx"),
        ("${secret:k} ${TRICK}", "${X}s ${X}"),
        ("~/a/~", "/home/u/a/~"),
        ("~user", "~user"),
        ("${userHome}:${workspaceFolder}:${workspaceFolderBasename}", "/home/u:/start:start"),
        ("$X $${X} ${1} ${x%y} ${X {\"a\":1}", "$X ${X} ${1} ${x%y} ${X {\"a\":1}"),
    ] {
        assert_eq!(argument(&world, written), expanded);
    }
    assert_eq!(world.process(json!({"command": "a", "args": ["$X/y $5"], "bare_variables": true})).args, ["x/y $5"]);
}

#[test]
fn every_unset_variable_is_named() {
    let error = World::default().launch(json!({"command": "${A}", "env": {"K": "${env:B}${A}"}})).unwrap_err();
    assert_eq!(
        (error.code, error.message.as_str()),
        (Code::UnsetVariable, "`s` uses the variables A, B, which are not set")
    );
}

#[test]
fn an_entry_supplies_its_own_variables_and_may_extend_an_outer_one() {
    let world = World::default().env("PATH", "/bin").env("HOST", "outer");
    let process =
        world.process(json!({"command": "a", "args": ["${PATH}"], "env": {"PATH": "${DIR}:${PATH}", "DIR": "~/b"}}));
    assert_eq!((process.args[0].as_str(), process.env[0].1.as_str()), ("/home/u/b:/bin", "/home/u/b:/bin"));
    let remote = world.remote(json!({"url": "https://${HOST}/mcp", "env": {"HOST": "own"}}));
    assert_eq!(remote.addresses[0].url.as_str(), "https://own/mcp");
}

#[test]
fn variables_that_loop_or_explode_end_with_an_error() {
    let looping = World::default().launch(json!({"command": "a", "env": {"A": "${B}", "B": "${A}"}}));
    assert_eq!(looping.unwrap_err().code, Code::UnsetVariable);
    let env: Value = (0..30).map(|n| (format!("V{n}"), format!("${{V{0}:-}}${{V{0}:-}}", n + 1))).collect();
    assert_eq!(World::default().launch(json!({"command": "a", "env": env})).unwrap_err().code, Code::TooLarge);
}

#[test]
fn a_header_for_mcp_remote_is_left_for_the_bridge_to_expand() {
    let entry = json!({"command": "npx", "args": ["mcp-remote", "https://h", "--header", "K:${T}"], "env": {"T": "t"}});
    assert_eq!(World::default().process(entry).args[3], "K:${T}");
}

#[test]
fn a_server_starts_in_its_folder_or_its_projects_or_the_default() {
    let project = World { workspace: Some(Path::new("/project")), ..World::default() };
    assert_eq!(World::default().process(json!({"command": "a"})).cwd, Path::new("/start"));
    assert_eq!(project.process(json!({"command": "a", "cwd": "sub"})).cwd, Path::new("/project/sub"));
    assert_eq!(project.process(json!({"command": "a", "cwd": "~/x"})).cwd, Path::new("/home/u/x"));
    assert_eq!(argument(&project, "${workspaceFolder}"), "/project");
}

#[test]
fn an_env_file_is_read_at_launch_and_the_entry_wins() {
    let folder = tempfile::tempdir().unwrap();
    let entry =
        json!({"command": "a", "args": ["${A}"], "cwd": folder.path(), "envFile": ".env", "env": {"B": "entry"}});
    assert!(World::default().launch(entry.clone()).unwrap_err().message.contains(".env"));
    std::fs::write(folder.path().join(".env"), "\u{feff}# c\r\nexport A='1 2'\r\nB=file\r\n").unwrap();
    let process = World::default().process(entry.clone());
    assert_eq!(
        (process.args, process.env),
        (vec!["1 2".into()], vec![("A".into(), "1 2".into()), ("B".into(), "entry".into())])
    );
    std::fs::write(folder.path().join(".env"), "A=1\nKEY hunter2\n").unwrap();
    let error = World::default().launch(entry).unwrap_err().to_string();
    assert!(error.contains("line 2") && !error.contains("hunter2"), "{error}");
}

#[test]
fn each_token_type_makes_its_header_and_a_written_one_wins() {
    assert_eq!(authorization(json!({"auth_token": "t"})), ["Bearer t"]);
    assert_eq!(authorization(json!({"auth_token": "u:p", "auth_token_type": "basic"})), ["Basic dTpw"]);
    assert_eq!(authorization(json!({"auth_token": "dTpw", "auth_token_type": "basic"})), ["Basic dTpw"]);
    assert_eq!(authorization(json!({"auth_token": "Key t", "auth_token_type": "custom"})), ["Key t"]);
    assert_eq!(
        authorization(json!({"auth_token": "t", "expires_at": 1, "headers": {"authorization": "own"}})),
        ["own"]
    );
}

#[test]
fn a_key_that_was_copied_with_its_scheme_has_it_once() {
    assert_eq!(authorization(json!({"auth_token": "Bearer t"})), ["Bearer t"]);
    assert_eq!(authorization(json!({"headers": {"Authorization": "Bearer Bearer t"}})), ["Bearer t"]);
}

#[test]
fn an_expired_token_is_not_sent() {
    let launch = |expires_at: u64| {
        World::default().launch(json!({"url": "https://h", "auth_token": "t", "expires_at": expires_at}))
    };
    assert_eq!(launch(1000).unwrap_err().code, Code::TokenExpired);
    assert!(launch(u64::MAX).is_ok());
}

#[test]
fn a_variable_cannot_add_a_header() {
    let world = World::default().env("V", "a\r\nHost: b");
    assert_eq!(
        world.launch(json!({"url": "https://h", "headers": {"X": "${V}"}})).unwrap_err().code,
        Code::InvalidEntry
    );
}

#[test]
fn declared_inputs_hold_the_launch_until_they_are_answered() {
    let entry = json!({"command": "a", "args": ["--root", "somewhere"], "input_vars": [
        {"name": "API_KEY", "type": "env", "description": "Your key", "link": "https://example.com/keys"},
        {"name": "root", "type": "cmd", "arg_index": 1},
        {"name": "more", "type": "cmd", "required": false, "link": "javascript:alert(1)"},
    ]});
    insta::assert_snapshot!(World::default().launch(entry.clone()).unwrap_err(), @r"
    `s` needs a value for root, API_KEY
      | API_KEY: Your key https://example.com/keys
      hint: enter it in Patchbay's window, or with `patchbay secret set s/root` and `patchbay secret set s/API_KEY`
    ");
    let world = World::default().secret("s/API_KEY", "k").secret("s/root", "/r");
    let process = world.process(entry.clone());
    assert_eq!((process.args, process.env), (vec!["--root".into(), "/r".into()], vec![("API_KEY".into(), "k".into())]));
    let optional = world.with(|context| server(entry.clone()).missing_inputs(context)).unwrap().remove(0);
    assert_eq!((optional.name.as_str(), optional.required, optional.link), ("more", false, None));
    assert_eq!(world.secret("s/more", "m").process(entry).args, ["--root", "/r", "m"]);
}

#[test]
fn an_input_that_the_entry_or_the_environment_supplies_is_not_asked_for() {
    let entry = json!({"command": "a", "env": {"A": "given"}, "input_vars": [{"name": "A"}, {"name": "B"}]});
    assert_eq!(wanted(&World::default(), &entry), ["s/B"]);
    assert_eq!(World::default().env("B", "b").process(entry).env[1].1, "b");
}

#[test]
fn a_header_input_fills_the_blank_in_its_header() {
    let entry = json!({"url": "https://${input:host}/mcp", "headers": {"authorization": "Bearer <TOKEN>"},
        "input_vars": [{"name": "token", "type": "header", "header_key": "Authorization"}]});
    assert_eq!(wanted(&World::default(), &entry), ["s/host", "s/token"]);
    let remote = World::default().secret("s/host", "h").secret("s/token", "t").remote(entry);
    assert_eq!((remote.addresses[0].url.as_str(), remote.headers[0].1.as_str()), ("https://h/mcp", "Bearer t"));
}

#[test]
fn placeholders_and_unset_secrets_are_asked_for() {
    let entry = json!({"command": "a", "args": ["--key", "YOUR_API_KEY", "/Users/<user>/notes", "${secret:shared}"],
        "env": {"AA": "<YOUR_KEY>", "BB": "<YOUR_KEY>", "CC": "your-api-key-here"}});
    let secrets = wanted(&World::default(), &entry);
    assert_eq!(secrets, ["s/key", "s/user", "shared", "s/AA", "s/BB", "s/CC"]);
    let world = secrets.iter().fold(World::default(), |world, name| world.secret(name, "v"));
    assert_eq!(world.process(entry).args, ["--key", "v", "/Users/v/notes", "v"]);
}

#[test]
fn markup_patterns_and_redirections_are_not_placeholders() {
    for text in [
        "<b>bold</b>",
        "(?P<NAME>.*)",
        "Ann <ann@example.com>",
        "a <in >out",
        "List<T>",
        "your-project",
        "@your-org/pkg",
    ] {
        assert_eq!(argument(&World::default(), text), text);
    }
}

#[test]
fn placeholders_share_an_answer_only_where_they_mean_the_same() {
    let args = ["-e", "ONE=<KEY>", "-e", "TWO=<KEY>", "--dir", "<in>", "--dir", "<out>", "/<user>/a", "/<user>/b"];
    let entry = json!({"command": "a", "args": args, "env": {"X": "<YOUR_KEY>", "Y": "<YOUR_KEY>"}});
    assert_eq!(wanted(&World::default(), &entry), ["s/ONE", "s/TWO", "s/dir", "s/dir-out", "s/user", "s/X", "s/Y"]);
    assert_eq!(wanted(&World::default(), &json!({"url": "YOUR_SERVER_URL"})), ["s/url"]);
}
