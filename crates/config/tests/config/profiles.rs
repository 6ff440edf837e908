use patchbay_config::{Document, Profile, Profiles, ServersFile, ToolChoice};
use patchbay_diagnosis::Code;
use serde_json::json;

const SAVED: &str = include_str!("fixtures/profiles-v1.json");

fn document() -> Document {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("servers.json");
    std::fs::write(&path, SAVED).unwrap();
    ServersFile::at(path).document().unwrap()
}

#[test]
fn a_profile_is_a_list_of_servers_or_says_which_tools_of_each() {
    let profiles = document().profiles();
    assert_eq!(profiles.get("home").unwrap(), &Profile::of(["files".into(), "issues".into()]));
    let work = &profiles.get("work").unwrap().servers;
    let has = |server: &str, tool| work[server].has(tool);
    assert_eq!([has("files", "read_file"), has("files", "read_secret"), has("files", "write")], [true, false, false]);
    assert!(has("issues", "anything"));
    assert_eq!(profiles.get("play").unwrap_err().code, Code::NotFound);
}

#[test]
fn a_profile_with_a_slip_in_it_is_unreadable_and_spoils_no_other() {
    for (written, cause) in [
        (json!(["files"]), "not an object"),
        (json!({}), "`servers`"),
        (json!({"servers": [], "tools": []}), "`tools`"),
        (json!({"servers": [7]}), "not a name"),
        (json!({"servers": {"files": false}}), "`files`"),
        (json!({"servers": {"files": {"disable_tools": ["write"]}}}), "disable_tools"),
        (json!({"servers": {"files": {"enabled_tools": "read"}}}), "`files`"),
    ] {
        let profiles = Profiles::read(Some(&json!({"bad": written, "good": {"servers": []}})));
        let problem = profiles.get("bad").unwrap_err();
        assert!(problem.code == Code::Unreadable && problem.message.contains(cause), "{problem}");
        assert!(profiles.get("good").is_ok());
    }
    assert_eq!(Profiles::read(Some(&json!([]))).get("any").unwrap_err().code, Code::Unreadable);
}

#[test]
fn changing_a_profile_touches_only_the_difference() {
    let mut document = document();
    document.change_profile("work", |work| work.servers["issues"].disabled_tools.push("close".into())).unwrap();
    assert!(document.text().contains("// Read only."));
    document.change_profile("work", |work| work.servers["issues"] = ToolChoice::default()).unwrap();
    assert_eq!(document.text(), SAVED);
    assert_eq!(document.add_profile("work", &Profile::default()).unwrap_err().code, Code::NameTaken);
    assert_eq!(document.add_profile(" ", &Profile::default()).unwrap_err().code, Code::Usage);
}

#[test]
fn profiles_follow_a_server_that_is_renamed_and_forget_one_that_is_removed() {
    let mut document = document();
    document.rename("files", "notes").unwrap();
    document.remove("issues").unwrap();
    let work = json!({"notes": {"enabled_tools": ["read_*"], "disabled_tools": ["read_secret"]}});
    assert_eq!(
        patchbay_config::parse_json(document.text()).unwrap().get("profiles"),
        Some(&json!({"home": {"servers": ["notes"]}, "work": {"servers": work}}))
    );
}

#[test]
fn a_narrowed_choice_has_the_tools_that_both_had() {
    let lists = [json!(null), json!([]), json!(["a"]), json!(["a*"]), json!(["ab*", "b"]), json!(["*"])];
    let choice =
        |only, except| serde_json::from_value(json!({"enabled_tools": only, "disabled_tools": except})).unwrap();
    let choices: Vec<ToolChoice> =
        lists.iter().flat_map(|only| lists[1..].iter().map(move |except| choice(only, except))).collect();
    for (one, other) in choices.iter().flat_map(|one| choices.iter().map(move |other| (one, other))) {
        let mut both = one.clone();
        both.narrow(other);
        for tool in ["a", "ab", "abc", "b", "c"] {
            assert_eq!(both.has(tool), one.has(tool) && other.has(tool), "{tool} of {one:?} and {other:?}");
        }
    }
}

#[test]
fn a_hidden_server_keeps_its_tools_through_a_rename_and_comes_back_with_them() {
    let mut document = document();
    let tools = document.profiles().get("work").unwrap().servers["files"].clone();
    document.change_profile("work", |work| work.hide("files")).unwrap();
    document.rename("files", "notes").unwrap();
    let mut work = document.profiles().get("work").unwrap().clone();
    assert!(!work.servers.contains_key("notes"));
    assert_eq!(*work.show("notes"), tools);
}
