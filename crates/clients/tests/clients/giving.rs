//! A client's own rules hold through taking a server away and giving it back.

use patchbay_config::ClientKind::*;
use serde_json::json;

use crate::{Desk, names};

#[test]
fn an_entry_comes_back_under_its_name_with_its_latest_rules() {
    let entry = json!({"command": "a", "alwaysAllow": ["read"], "disabledTools": ["wipe"], "timeout": 900});
    let desk = Desk::with(Roo, json!({"mcpServers": {"mine": entry}}));
    desk.save("shared", json!({"command": "a"}));
    desk.link();
    desk.edit("\"read\"", "\"read\", \"list\"");
    let linked = desk.value();
    desk.take("shared");
    assert_eq!(desk.value()["mcpServers"], json!({}));
    desk.give("shared");
    assert_eq!(desk.value(), linked);

    desk.take("shared");
    desk.unlink();
    let mut expected = entry;
    expected["alwaysAllow"] = json!(["read", "list"]);
    assert_eq!(desk.value()["mcpServers"], json!({"mine": expected}));
}

#[test]
fn codexs_approvals_come_back_too() {
    let text =
        "[mcp_servers.a]\ncommand = 'a'\ntool_timeout_sec = 900\n\n[mcp_servers.a.tools.t]\napproval_mode = 'prompt'\n";
    let desk = Desk::with(Codex, text);
    desk.link();
    let linked = desk.value();
    desk.take("a");
    desk.give("a");
    assert_eq!(desk.value(), linked);
    desk.unlink();
    assert_eq!(desk.text(), text);
}

#[test]
fn a_projects_entry_comes_back_to_that_project_alone() {
    let desk = Desk::with(ClaudeCode, json!({"projects": {"/w": {"mcpServers": {"a": {"command": "a"}}}}}));
    desk.link();
    let linked = desk.value();
    desk.take("a");
    desk.give("a");
    assert_eq!(desk.value(), linked);
}

#[test]
fn a_merged_client_is_given_a_server_through_that_entry_unless_a_rule_names_it() {
    let desk = Desk::with(Codex, "[mcp_servers.a]\ncommand = 'a'\n");
    desk.merge();
    desk.save("b", json!({"command": "b", "env_vars": ["STAGE"], "environment": "client", "call_timeout_s": 900}));
    desk.give("b");
    let entries = desk.value()["mcp_servers"].take();
    assert_eq!(names(&entries), ["patchbay"]);
    assert_eq!(
        (&entries["patchbay"]["env_vars"], &entries["patchbay"]["tool_timeout_sec"]),
        (&json!(["STAGE"]), &json!(900))
    );

    desk.save("c", json!({"command": "c"}));
    desk.put(".codex/hooks.json", json!({"hooks": {"PreToolUse": [{"matcher": "mcp__c__.*"}]}}));
    desk.give("c");
    assert_eq!(names(&desk.value()["mcp_servers"]), ["patchbay", "c"]);
}

#[test]
fn a_record_of_the_third_version_gives_back_what_was_taken() {
    let desk = Desk::with(Roo, json!({"mcpServers": {}}));
    let record = include_str!("fixtures/links-v3.json").replace("\"FILE\"", &json!(desk.file).to_string());
    crate::put(&desk.home.join("links.json"), record);
    assert!(!patchbay_clients::needs_migration(&desk.home));
    desk.save("a", json!({"command": "a"}));
    desk.give("a");
    assert_eq!(desk.value()["mcpServers"]["mine"]["disabledTools"], json!(["wipe"]));
}

#[test]
fn a_record_of_the_second_version_gives_back_what_was_taken() {
    let desk = Desk::with(Roo, json!({"mcpServers": {}}));
    let record = include_str!("fixtures/links-v2.json").replace("\"FILE\"", &json!(desk.file).to_string());
    crate::put(&desk.home.join("links.json"), record);
    desk.save("a", json!({"command": "a"}));
    desk.give("a");
    assert_eq!(desk.value()["mcpServers"]["mine"]["disabledTools"], json!(["wipe"]));
    assert_eq!(desk.linker.withdrawn_tools().unwrap()[0].tools.disabled_tools, ["push"]);
    desk.linker.forget_withdrawn_tools().unwrap();
    assert!(!patchbay_clients::needs_migration(&desk.home));
}
