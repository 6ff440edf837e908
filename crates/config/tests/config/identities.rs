//! Which entry is which server, through edits by hand, crashes and later formats.

use std::fs;

use patchbay_config::{Identities, ServersFile};
use patchbay_diagnosis::Code;
use patchbay_storage::Home;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Scratch {
    home: Home,
    _folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let home = Home::at(folder.path());
        ServersFile::of(&home).edit_identities(|_| {}).unwrap();
        Self { home, _folder: folder }
    }

    /// Writes `servers.json` as an editor would, and reads it.
    fn save(&self, servers: Value) -> Identities {
        fs::write(self.home.join("servers.json"), json!({"mcpServers": servers}).to_string()).unwrap();
        self.read()
    }

    fn read(&self) -> Identities {
        ServersFile::of(&self.home).read().unwrap().identities
    }
}

fn id_of<'a>(identities: &'a Identities, name: &str) -> &'a str {
    identities.get(name).unwrap().id.as_str()
}

fn command(line: &str) -> Value {
    json!({"command": line})
}

fn is_same_server(before: Value, after: Value) -> bool {
    let scratch = Scratch::new();
    scratch.save(json!({"s": before}));
    id_of(&scratch.save(json!({"s": after})), "s") == "s"
}

#[test]
fn another_version_launcher_option_or_transport_is_the_same_server() {
    let edits = [
        (command("npx -y @team/files@1.0.0 /a"), command("bunx @team/files@2 /b")),
        (json!({"url": "https://example.com/v1/sse"}), json!({"url": "https://example.com/v2/mcp"})),
        (command("notes-mcp"), command("/opt/bin/notes-mcp --verbose")),
        (command("node build/index.js"), command("env DEBUG=1 node /work/build/index.js")),
        (command("uvx git-mcp==1.0"), command("pipx run git-mcp --verbose")),
        (command("docker run -i -e A ghcr.io/team/db:1"), command("podman run ghcr.io/team/db:latest")),
        (json!({"url": "https://example.com/a/sse"}), json!({"url": "https://example.com/a/mcp?region=eu"})),
        (command("npx mcp-remote https://example.com/mcp"), json!({"url": "https://example.com/mcp"})),
    ];
    for (before, after) in edits {
        assert!(is_same_server(before.clone(), after), "{before}");
    }
}

#[test]
fn another_package_script_host_port_or_path_is_another_server() {
    let edits = [
        (command("docker run -i -e API_KEY acme/search"), command("docker run -i -e API_KEY other/search")),
        (command("alpha-mcp stdio"), command("beta-mcp stdio")),
        (command("npx @smithery/cli run @a/notes"), command("npx @smithery/cli run @b/notes")),
        (command("uv --directory /a run server.py"), command("uv --directory /b run server.py")),
        (command("sh -c 'alpha-mcp stdio'"), command("sh -c 'beta-mcp stdio'")),
        (command("npx -y @team/files"), command("npx -y @other/files")),
        (command("/usr/bin/python3.12 /a/server.py"), command("/usr/bin/python3.12 /b/server.py")),
        (command("npx mcp-remote https://a.example/mcp"), command("npx mcp-remote https://b.example/mcp")),
        (json!({"url": "http://127.0.0.1:1/mcp"}), json!({"url": "http://127.0.0.1:2/mcp"})),
        (json!({"url": "https://example.com/@a/mcp"}), json!({"url": "https://example.com/@b/mcp"})),
    ];
    for (before, after) in edits {
        assert!(!is_same_server(before.clone(), after), "{before}");
    }
}

#[test]
fn an_entry_that_still_names_its_secret_is_the_same_server_at_a_new_address() {
    let at = |url| json!({"url": url, "auth_token": "${secret:s/token}"});
    assert!(is_same_server(at("https://old.example/mcp"), at("https://new.example/mcp")));
}

#[test]
fn two_accounts_that_are_renamed_at_once_are_not_taken_for_each_other() {
    let scratch = Scratch::new();
    let entry = json!({"url": "https://example.com/mcp"});
    scratch.save(json!({"personal": entry, "work": entry}));
    let identities = scratch.save(json!({"acme": entry, "home": entry}));
    assert_eq!([id_of(&identities, "acme"), id_of(&identities, "home")], ["acme", "home"]);
}

#[test]
fn an_entry_that_is_broken_for_a_while_keeps_its_identity_but_lends_it_to_no_other() {
    for (mended, id) in [("first", "s"), ("second", "s~2")] {
        let scratch = Scratch::new();
        scratch.save(json!({"s": command("first")}));
        scratch.save(json!({"s": {"command": 5}}));
        assert_eq!(id_of(&scratch.save(json!({"s": command(mended)})), "s"), id);
    }
}

#[test]
fn the_write_of_servers_json_alone_decides_whether_an_edit_has_happened() {
    let scratch = Scratch::new();
    scratch.save(json!({"old": command("first")}));
    let read = |name| fs::read_to_string(scratch.home.join(name)).unwrap();
    let [servers_before, identities_before] = ["servers.json", "identities.json"].map(read);
    // Nothing but the stored intent could tell that this is still the same server.
    ServersFile::of(&scratch.home)
        .edit(|document| document.rename("old", "new").and_then(|()| document.replace("new", &command("second"))))
        .unwrap();
    let [servers_after, identities_after] = ["servers.json", "identities.json"].map(read);

    let mut halfway: Value = serde_json::from_str(&identities_before).unwrap();
    let next: Value = serde_json::from_str(&identities_after).unwrap();
    halfway["next"] = json!({"servers_digest": patchbay_storage::digest(&servers_after), "identities": next});
    for (servers, name) in [(servers_before, "old"), (servers_after, "new")] {
        fs::write(scratch.home.join("identities.json"), halfway.to_string()).unwrap();
        fs::write(scratch.home.join("servers.json"), servers).unwrap();
        assert_eq!(id_of(&scratch.read(), name), "old");
        assert!(!read("identities.json").contains("servers_digest"));
    }
}

#[test]
fn the_identities_of_version_1_open() {
    let scratch = Scratch::new();
    fs::write(scratch.home.join("identities.json"), include_str!("fixtures/identities-v1.json")).unwrap();
    let entry = |program| json!({"command": program, "env": {"KEY": "${secret:api/KEY}"}});
    let identities = scratch.save(json!({"work": entry("first"), "api": entry("second")}));

    let stored_name = |server| identities.get(server).unwrap().stored_name("api/KEY").unwrap();
    assert_eq!([stored_name("work"), stored_name("api")], ["api/KEY", "api~2/KEY"]);
    assert_eq!(identities.labelled("gone").unwrap().id.as_str(), "gone");
}

#[test]
fn the_identities_of_version_2_open_whole() {
    let scratch = Scratch::new();
    fs::write(scratch.home.join("identities.json"), include_str!("fixtures/identities-v2.json")).unwrap();
    let entry = |program| json!({"command": program, "env": {"KEY": "${secret:api/KEY}"}});
    let identities = scratch.save(json!({"work": entry("first"), "api": entry("second")}));
    assert_eq!(json!(identities.get("api"))["possible_former_names"], json!(["gone"]));
}

#[test]
fn newer_identities_are_an_error_and_stay_as_they_are() {
    let scratch = Scratch::new();
    let newer = r#"{"version": 3}"#;
    fs::write(scratch.home.join("identities.json"), newer).unwrap();
    let added = ServersFile::of(&scratch.home).edit(|document| document.add("s", &command("first")));
    assert_eq!(added.unwrap_err().code, Code::NewerFormat);
    assert_eq!(fs::read_to_string(scratch.home.join("identities.json")).unwrap(), newer);
}
