use std::collections::HashSet;
use std::fs;

use patchbay_packages::{Locks, Recipe};
use patchbay_storage::Home;

/// A home in which `notes` has the stored files of version 1. Its install has one file of code and one of data.
fn home_of_version_1(folder: &tempfile::TempDir) -> Home {
    let home = Home::at(folder.path());
    let installs = home.join("installs/notes-ab5aa97074c4");
    fs::create_dir_all(installs.join("1/node_modules/notes-mcp")).unwrap();
    for (path, text) in [
        ("lock.json", include_str!("fixtures/lock-v1.json")),
        ("1/files.json", include_str!("fixtures/files-v1.json")),
        ("1/was-used", ""),
        ("1/node_modules/notes-mcp/settings.json", "{}"),
        ("1/node_modules/notes-mcp/notes.txt", "mine"),
    ] {
        fs::write(installs.join(path), text).unwrap();
    }
    home
}

#[test]
fn the_lock_of_version_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    let lock = Locks::of(&home_of_version_1(&folder)).read(&"notes".into()).unwrap();
    let recipe = Recipe::read("npx", &["notes-mcp".to_owned()]).unwrap().unwrap();
    assert_eq!(lock.current(&recipe).unwrap().version, "1.0.0");
    assert_eq!(lock.previous(&recipe).unwrap().version, "1.1.0");
    assert_eq!(lock.latest.as_deref(), Some("1.1.0"));
    assert!(lock.last_worked_ms(&recipe).is_some());
}

#[test]
fn the_list_of_files_of_version_1_tells_code_from_data() {
    let folder = tempfile::tempdir().unwrap();
    let home = home_of_version_1(&folder);
    Locks::of(&home).keep_only(&HashSet::new());
    let left = fs::read_dir(home.join("installs/notes-ab5aa97074c4/1/node_modules/notes-mcp")).unwrap();
    assert_eq!(Vec::from_iter(left.map(|file| file.unwrap().file_name())), ["notes.txt"]);
}
