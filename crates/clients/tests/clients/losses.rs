//! What cannot be linked without loss stays in the client's file, unless the user asks for it by name.

use std::process::Command;

use patchbay_clients::LinkOptions;
use patchbay_config::ClientKind::*;
use patchbay_diagnosis::Code;
use serde_json::json;

use crate::{Desk, PROGRAM, names};

/// Links, and checks that the file's one entry is left for a reason that mentions `cause`.
#[track_caller]
fn assert_left(desk: &Desk, cause: &str) {
    let before = desk.text();
    let kept = desk.link().kept;
    assert!(matches!(kept.as_slice(), [kept] if kept.reason.contains(cause) && kept.can_include), "{kept:?}");
    assert_eq!((desk.text(), desk.saved()), (before, json!({})));
}

#[test]
fn a_key_that_patchbay_cannot_carry_leaves_the_entry_and_never_reaches_a_linked_one() {
    for key in ["http_headers_helper", "client_certificate_of_next_year"] {
        let desk = Desk::with(Codex, format!("[mcp_servers.a]\nurl = 'https://h'\n{key} = 'x'\nrequired = true\n"));
        assert_left(&desk, key);
        assert!(desk.include("a").adopted[0].warnings[0].contains(key));
        assert_eq!(names(&desk.value()["mcp_servers"]["a"]), ["required", "command", "args", "env", "env_vars"]);
    }
}

#[test]
fn every_clients_own_ways_of_reaching_a_server_leave_the_entry() {
    for (client, entry, cause) in [
        (ClaudeCode, json!({"type": "http", "url": "https://h", "headersHelper": "x"}), "headersHelper"),
        (ClaudeCode, json!({"type": "http", "url": "https://h", "oauth": {"clientId": "c"}}), "signs in"),
        (Gemini, json!({"url": "https://h", "authProviderType": "google_credentials"}), "authProviderType"),
        (Gemini, json!({"url": "https://h", "oauth": {"enabled": true}}), "signs in"),
        (Cline, json!({"url": "https://h", "oauthClient": {"clientId": "c"}}), "signs in"),
        (Cline, json!({"url": "https://h", "oauth": {"tokens": {"access_token": "t"}}}), "signs in"),
        (CopilotCli, json!({"url": "https://h", "oauthClientId": "c"}), "oauthClientId"),
        (Cursor, json!({"url": "https://h", "auth": {"CLIENT_ID": "c"}}), "signs in"),
    ] {
        assert_left(&Desk::with(client, json!({"mcpServers": {"a": entry}})), cause);
    }
    assert_left(
        &Desk::with(Vscode, json!({"servers": {"a": {"command": "a", "args": ["${input:key}"]}}})),
        "holds a value",
    );
    assert_left(&Desk::with(Vscode, json!({"servers": {"a": {"command": "a", "dev": {"watch": "*"}}}})), "dev");
    assert_left(&Desk::with(Codex, "[mcp_servers.a]\ncommand = 'a'\nenvironment_id = 'cloud'\n"), "environment_id");
    assert_left(
        &Desk::with(Continue, "mcpServers:\n- {name: a, url: 'https://h', requestOptions: {verifySsl: false}}\n"),
        "verifySsl",
    );
}

#[test]
fn clines_registered_client_is_carried_when_the_entry_is_asked_for() {
    let desk = Desk::with(Cline, json!({"mcpServers": {"a": {"url": "https://h", "oauthClient": {"clientId": "c"}}}}));
    let adoption = &desk.include("a").adopted[0];
    assert!(adoption.needs_sign_in && adoption.warnings[0].contains("sign in to `a`"));
    assert_eq!(desk.saved()["a"]["oauth"], json!({"clientId": "c"}));
    assert!(!desk.text().contains("oauthClient"));
}

#[test]
fn a_server_that_the_client_has_signed_in_to_is_left_and_a_plain_one_is_linked() {
    let url = "https://signed.in/mcp";
    let entries =
        json!({"a": {"type": "http", "url": url}, "plain": {"type": "http", "url": "https://h", "oauth": false}});
    let in_json = json!({"mcpServers": entries}).to_string();
    let in_toml = format!("[mcp_servers.a]\nurl = '{url}'\n[mcp_servers.plain]\nurl = 'https://h'\n");
    let claudes = json!({"mcpOAuth": {
        "a|1": {"serverName": "a", "serverUrl": url, "accessToken": "t"},
        "plain|2": {"serverName": "plain", "serverUrl": "https://h", "accessToken": ""},
    }});
    for (client, text, store, content) in [
        (ClaudeCode, &in_json, ".claude/.credentials.json", claudes),
        (Codex, &in_toml, ".codex/.credentials.json", json!({"a|1": {"server_name": "a", "server_url": url}})),
        (Gemini, &in_json, ".gemini/mcp-oauth-tokens.json", json!([{"serverName": "a", "token": {}}])),
        (CopilotCli, &in_json, ".copilot/mcp-oauth-config/1.json", json!({"serverUrl": url})),
        (
            Opencode,
            &json!({"mcp": entries}).to_string(),
            ".local/share/opencode/mcp-auth.json",
            json!({"a": {"tokens": {}}}),
        ),
    ] {
        let desk = Desk::with(client, text);
        desk.put(store, content);
        let preview = desk.link();
        assert_eq!((preview.servers, preview.kept[0].name.as_str()), (vec!["plain".to_owned()], "a"), "{client}");
    }
}

#[test]
fn a_file_that_git_tracks_is_left_and_one_that_it_does_not_is_linked() {
    let mut desk = Desk::empty(ClaudeCode);
    desk.file = desk.put("project/.mcp.json", json!({"mcpServers": {"a": {"command": "a"}}}));
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(args).current_dir(desk.file.parent().unwrap()).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        assert!(git.output().unwrap().status.success());
    };
    git(&["init"]);
    assert_eq!(desk.plan().unwrap().preview.servers, ["a"]);
    git(&["add", "--force", ".mcp.json"]);
    assert_left(&desk, "git tracks");
    assert_eq!(desk.merge().difference, "");
    assert_eq!(desk.include("a").servers, ["a"]);
}

#[test]
fn an_entry_that_a_project_defines_further_is_left() {
    for keys in ["url = 'https://other'", "args = ['--here']", "env = { A = 'b' }"] {
        let desk = Desk::empty(Codex);
        let project = desk.put("work/.codex/config.toml", format!("[mcp_servers.docs]\n{keys}\n"));
        let folder = json!(project.ancestors().nth(2).unwrap());
        desk.put(".codex/config.toml", format!("[projects.{folder}]\n[mcp_servers.docs]\nurl = 'https://h'\n"));
        assert_left(&desk, &project.display().to_string());
    }
    let desk = Desk::with(Opencode, json!({"mcp": {"a": {"type": "remote", "url": "https://h"}}}));
    desk.put(".config/opencode/config.json", json!({"mcp": {"a": {"type": "remote", "url": "https://other"}}}));
    assert_left(&desk, "config.json");
}

#[test]
fn a_projects_entry_that_builds_on_the_users_is_left() {
    let mut desk = Desk::with(Codex, "[mcp_servers.docs]\nurl = 'https://h'\n");
    desk.file = desk.put("work/.codex/config.toml", "[mcp_servers.docs]\nurl = 'https://other'\n");
    assert_left(&desk, "also sets its `url`");
}

#[test]
fn an_entry_is_left_if_claude_codes_allow_list_would_block_the_linked_one() {
    let local = json!({"mcpServers": {"a": {"command": "npx", "args": ["a"]}}});
    let remote = json!({"mcpServers": {"a": {"type": "http", "url": "https://h/mcp"}}});
    for (file, item) in
        [(&local, json!({"serverCommand": ["npx", "a"]})), (&remote, json!({"serverUrl": "https://h/*"}))]
    {
        let desk = Desk::with(ClaudeCode, file);
        desk.put(".claude/settings.json", json!({"allowedMcpServers": [item]}));
        assert_left(&desk, "allow-list");
    }
    let linked = json!({"serverCommand": [PROGRAM, "connect", "--client", "claude-code", "--server", "a"]});
    for allowed in [json!([{"serverName": "a"}]), json!([{"serverCommand": ["npx", "a"]}, linked])] {
        let desk = Desk::with(ClaudeCode, &local);
        desk.put(".claude/settings.json", json!({"allowedMcpServers": allowed}));
        assert_eq!(desk.link().servers, ["a"]);
    }
}

#[test]
fn linking_is_no_way_round_a_deny_list() {
    let desk = Desk::with(ClaudeCode, json!({"mcpServers": {"a": {"command": "npx", "args": ["a"]}}}));
    desk.put(".claude/settings.json", json!({"deniedMcpServers": [{"serverCommand": ["npx", "a"]}]}));
    let preview = desk.include("a");
    assert_eq!((preview.difference.as_str(), preview.kept[0].can_include), ("", false));
}

#[test]
fn asking_for_an_entry_that_is_not_there_is_a_mistake() {
    let desk = Desk::with(Cursor, json!({"mcpServers": {"a": {"command": "a"}}}));
    let options = LinkOptions { include: vec!["b".into()], ..LinkOptions::default() };
    assert_eq!(desk.linker.link(Cursor, &desk.file, &options).err().unwrap().code, Code::NotFound);
}
