//! Against a real `gnome-keyring-daemon` on a private bus. The bus is found through the environment, so each test
//! runs again in a process that has only a scratch `HOME` and `XDG_RUNTIME_DIR`, as one started by a client might.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use patchbay_diagnosis::Code;
use patchbay_secrets::{SecretStore, StoreKind};
use patchbay_storage::Home;

const SCRATCH: &str = "PATCHBAY_TEST_SCRATCH";

/// No service folders, so the bus starts nothing by itself.
const BUS_CONFIG: &str = r#"<busconfig><type>session</type><listen>unix:runtime=yes</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"#;

pub fn isolated(env: &[(&str, &str)], test: impl FnOnce()) {
    if std::env::var_os(SCRATCH).is_some() {
        return test();
    }
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_clear()
        .envs([SCRATCH, "HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path())))
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(env.iter().copied())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
}

pub fn scratch(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os(SCRATCH).unwrap()).join(name)
}

pub fn store(home: &str) -> SecretStore {
    SecretStore::new(&Home::at(scratch(home)))
}

fn record(home: &str) -> String {
    std::fs::read_to_string(scratch(home).join("secrets.json")).unwrap_or_default()
}

fn on_bus(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", scratch("bus").display()));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

pub struct Daemon(Child);

impl Daemon {
    pub fn bus() -> Self {
        std::fs::write(scratch("bus.conf"), BUS_CONFIG).unwrap();
        let mut command = on_bus("dbus-daemon");
        command.args(["--nofork", "--print-address", "--config-file"]).arg(scratch("bus.conf"));
        let mut bus = Self(command.spawn().expect("dbus is installed"));
        BufReader::new(bus.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        bus
    }

    /// With no password it has no keyring, or leaves the one that it has locked.
    pub fn keyring(password: Option<&str>) -> Self {
        let mut command = on_bus("gnome-keyring-daemon");
        command.args(["--foreground", "--components=secrets"]).args(password.map(|_| "--unlock"));
        let mut keyring = Self(command.spawn().expect("gnome-keyring is installed"));
        keyring.0.stdin.take().unwrap().write_all(password.unwrap_or_default().as_bytes()).unwrap();
        let wait = on_bus("gdbus").args(["wait", "--session", "--timeout", "60", "org.freedesktop.secrets"]).status();
        assert!(wait.unwrap().success());
        keyring
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_keychain_is_found_without_a_bus_address_and_keeps_homes_apart() {
    isolated(&[], || {
        let (_bus, _keyring) = (Daemon::bus(), Daemon::keyring(Some("pw")));
        assert_eq!(store("one").kind().unwrap(), StoreKind::Keychain);
        store("one").set("s/TOKEN", "stale").unwrap();
        store("one").set("s/TOKEN", "first-märker").unwrap();
        assert_eq!(store("two").get("s/TOKEN").unwrap(), None);
        store("two").set("s/TOKEN", "second").unwrap();
        assert_eq!(store("one").get("s/TOKEN").unwrap().as_deref(), Some("first-märker"));
        assert!(record("one").contains("s/TOKEN") && !record("one").contains("first"));
        store("one").remove("s/TOKEN").unwrap();
        assert_eq!(
            (store("one").get("s/TOKEN").unwrap(), store("two").get("s/TOKEN").unwrap()),
            (None, Some("second".into()))
        );
    });
}

#[test]
fn a_keychain_that_is_gone_or_locked_is_a_diagnosis_until_it_is_back() {
    isolated(&[], || {
        let _bus = Daemon::bus();
        let keyring = Daemon::keyring(Some("pw"));
        store("home").set("a", "kept").unwrap();
        let before = record("home");
        let is_refused = || {
            assert_eq!(store("home").get("a").unwrap_err().code, Code::SecretStoreUnavailable);
            assert_eq!(store("home").set("b", "never").unwrap_err().code, Code::SecretStoreUnavailable);
            assert_eq!(record("home"), before);
        };
        drop(keyring);
        is_refused();
        let locked = Daemon::keyring(None);
        is_refused();
        drop(locked);
        let _unlocked = Daemon::keyring(Some("pw"));
        assert_eq!(store("home").get("a").unwrap().as_deref(), Some("kept"));
    });
}

#[test]
fn a_keychain_that_never_answers_is_a_diagnosis_and_not_a_hang() {
    isolated(&[], || {
        let (_bus, keyring) = (Daemon::bus(), Daemon::keyring(Some("pw")));
        store("home").set("a", "kept").unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill -STOP {}", keyring.0.id())]).status().unwrap().success());
        let error = store("home").get("a").unwrap_err();
        assert!(error.evidence[0].contains("did not answer in time"), "{error}");
    });
}

#[test]
fn with_no_bus_or_no_keyring_the_file_is_chosen_and_stays_chosen() {
    isolated(&[], || {
        store("no-bus").set("a", "in-file").unwrap();
        let (_bus, empty) = (Daemon::bus(), Daemon::keyring(None));
        assert_eq!(store("no-keyring").kind().unwrap(), StoreKind::File);
        drop(empty);
        let _keyring = Daemon::keyring(Some("pw"));
        store("no-bus").set("b", "also-in-file").unwrap();
        assert!(record("no-bus").contains("also-in-file"));
    });
}

#[test]
fn asking_for_the_file_passes_over_a_keychain() {
    isolated(&[("PATCHBAY_SECRETS", "file")], || {
        let (_bus, _keyring) = (Daemon::bus(), Daemon::keyring(Some("pw")));
        assert_eq!(store("home").kind().unwrap(), StoreKind::File);
    });
}

#[test]
fn asking_for_a_keychain_that_is_not_there_records_nothing() {
    isolated(&[("PATCHBAY_SECRETS", "keychain")], || {
        assert_eq!(store("home").set("a", "b").unwrap_err().code, Code::SecretStoreUnavailable);
        assert_eq!(record("home"), "");
    });
}

/// A keyring with no password, which the daemon keeps as text. Its item is as a release with no encoding stored it.
const PLAIN_KEYRING: &str = include_str!("fixtures/unencoded.keyring");

#[test]
fn any_value_comes_back_whole_from_a_keyring_with_no_password() {
    isolated(&[], || {
        let keyrings = scratch(".local/share/keyrings");
        std::fs::create_dir_all(&keyrings).unwrap();
        std::fs::write(keyrings.join("plain.keyring"), PLAIN_KEYRING).unwrap();
        std::fs::write(keyrings.join("default"), "plain").unwrap();
        std::fs::create_dir(scratch("home")).unwrap();
        let record = r#"{"version": 1, "store": {"kind": "keychain", "service": "patchbay-1", "names": ["old"]}}"#;
        std::fs::write(scratch("home/secrets.json"), record).unwrap();
        let values = [
            "-----BEGIN PRIVATE KEY-----\nMIIEmadeUp\n-----END PRIVATE KEY-----\n",
            r#"{"private_key": "one\ntwo", "path": "C:\\Users"}"#,
            " spaces around ",
            "patchbay-base64-v1:YQ==",
        ];
        let _bus = Daemon::bus();
        let keyring = Daemon::keyring(None);
        for (number, value) in values.iter().enumerate() {
            store("home").set(&number.to_string(), value).unwrap();
        }
        // Only a new daemon reads the file.
        drop(keyring);
        let _keyring = Daemon::keyring(None);
        for (number, value) in values.iter().enumerate() {
            assert_eq!(store("home").get(&number.to_string()).unwrap().as_deref(), Some(*value));
        }
        assert_eq!(store("home").get("old").unwrap().as_deref(), Some("an old value"));
    });
}
