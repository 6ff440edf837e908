//! The way in which macOS keeps secrets, with a script in place of its `security` program. The items of an earlier
//! release are in a real `gnome-keyring-daemon`.

use std::fs;

use patchbay_diagnosis::Code;
use patchbay_secrets::{SecretStore, StoreKind};

use crate::keychain::{Daemon, isolated, scratch, store};

fn as_on_macos() -> SecretStore {
    let program = scratch("security");
    if !program.exists() {
        std::os::unix::fs::symlink(
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/secrets/fixtures/security.sh"),
            &program,
        )
        .unwrap();
    }
    store("home").preferring(StoreKind::Keychain).with_security_program(program)
}

fn value(name: &str) -> Option<String> {
    as_on_macos().get(name).unwrap()
}

fn text_of(file: &str) -> String {
    fs::read_to_string(scratch(file)).unwrap()
}

fn items() -> Vec<String> {
    let files = scratch("keychain").read_dir().unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap().trim_end().to_owned()).collect()
}

#[test]
fn all_secrets_share_one_item_and_neither_they_nor_its_key_are_in_a_file_or_an_argument() {
    isolated(&[], || {
        let long = "märker\n\"'\\ ".repeat(20_000);
        as_on_macos().set("s/SHORT", "stale").unwrap();
        as_on_macos().set("s/SHORT", "short-marker").unwrap();
        as_on_macos().set("s/LONG", &long).unwrap();
        as_on_macos().set("s/EMPTY", "").unwrap();
        assert_eq!(value("s/SHORT").as_deref(), Some("short-marker"));

        let runs_before = text_of("journal").lines().count();
        assert_eq!(as_on_macos().readable_values(), ["", long.as_str(), "short-marker"]);
        assert_eq!(text_of("journal").lines().count(), runs_before + 1);

        let [key] = items().try_into().unwrap();
        for file in ["journal", "home/secrets.json", "home/sealed-secrets.json"] {
            assert!(!text_of(file).contains(&key) && !text_of(file).contains("rker"), "{file}");
        }
        as_on_macos().remove("s/SHORT").unwrap();
        assert!(!text_of("home/sealed-secrets.json").contains("s/SHORT"));
    });
}

#[test]
fn an_item_of_an_earlier_release_is_read_once_and_then_deleted() {
    isolated(&[], || {
        let _bus = Daemon::bus();
        let keyring = Daemon::keyring(Some("pw"));
        for name in ["read", "replaced", "refused"] {
            store("home").set(name, &format!("{name}-märker")).unwrap();
        }
        assert_eq!(value("read").as_deref(), Some("read-märker"));
        as_on_macos().set("replaced", "new").unwrap();

        // With the daemon gone, reading an earlier item fails, as it does when the user denies the prompt.
        drop(keyring);
        assert_eq!(value("read").as_deref(), Some("read-märker"));
        assert_eq!(value("replaced").as_deref(), Some("new"));
        assert_eq!(as_on_macos().get("refused").unwrap_err().code, Code::SecretStoreUnavailable);
        let journal = text_of("journal");
        let deletions = journal.lines().filter(|run| run.starts_with("delete-generic-password"));
        assert_eq!(deletions.filter_map(|run| run.split(' ').next_back()).collect::<Vec<_>>(), ["read", "replaced"]);

        let _keyring = Daemon::keyring(Some("pw"));
        assert_eq!(value("refused").as_deref(), Some("refused-märker"));
    });
}

#[test]
fn an_earlier_item_stays_while_its_value_cannot_be_sealed() {
    isolated(&[], || {
        let (_bus, _keyring) = (Daemon::bus(), Daemon::keyring(Some("pw")));
        store("home").set("a", "kept").unwrap();
        fs::write(scratch("locked"), "").unwrap();
        assert_eq!(as_on_macos().get("a").unwrap_err().code, Code::SecretStoreUnavailable);
        assert!(!text_of("journal").contains("delete"));
        fs::remove_file(scratch("locked")).unwrap();
        assert_eq!(value("a").as_deref(), Some("kept"));
    });
}

#[test]
fn a_locked_keychain_is_a_diagnosis_and_gets_no_second_key() {
    isolated(&[], || {
        as_on_macos().set("a", "kept").unwrap();
        let before = (items(), text_of("home/sealed-secrets.json"));
        fs::write(scratch("locked"), "").unwrap();
        let error = as_on_macos().get("a").unwrap_err();
        assert!(error.evidence[0].contains("User interaction is not allowed"), "{error}");
        assert_eq!(as_on_macos().set("a", "never").unwrap_err().code, Code::SecretStoreUnavailable);
        assert_eq!((items(), text_of("home/sealed-secrets.json")), before);
        fs::remove_file(scratch("locked")).unwrap();
        assert_eq!(value("a").as_deref(), Some("kept"));
    });
}

#[test]
fn secrets_whose_key_was_deleted_are_missing_and_can_be_set_again() {
    isolated(&[], || {
        as_on_macos().set("a", "lost").unwrap();
        as_on_macos().set("b", "lost").unwrap();
        fs::remove_dir_all(scratch("keychain")).unwrap();
        assert_eq!(value("a"), None);
        as_on_macos().set("a", "again").unwrap();
        assert_eq!((value("a").as_deref(), value("b")), (Some("again"), None));
    });
}

#[test]
fn version_1_of_the_file_opens_and_a_newer_one_is_left_alone() {
    isolated(&[], || {
        let record = r#"{"version": 1, "store": {"kind": "keychain", "service": "patchbay-1", "names": ["a", "b"]}}"#;
        let sealed = include_str!("fixtures/sealed-secrets-v1.json");
        for folder in ["home", "keychain"] {
            fs::create_dir(scratch(folder)).unwrap();
        }
        fs::write(scratch("home/secrets.json"), record).unwrap();
        fs::write(scratch("home/sealed-secrets.json"), sealed).unwrap();
        fs::write(scratch("keychain/patchbay-1-key.sealed-secrets"), "07".repeat(32)).unwrap();
        // The fixture has the value of `a` copied to `b`.
        assert_eq!((value("a").as_deref(), value("b")), (Some("a välue"), None));

        let newer = sealed.replace(r#""version": 1"#, r#""version": 2"#);
        fs::write(scratch("home/sealed-secrets.json"), &newer).unwrap();
        assert_eq!(as_on_macos().set("a", "never").unwrap_err().code, Code::NewerFormat);
        assert_eq!(text_of("home/sealed-secrets.json"), newer);
    });
}
