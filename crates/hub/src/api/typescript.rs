//! Writes the UI's `generated.ts`, and fails when the committed file differs. `UPDATE_TYPES=1` rewrites it.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use super::staleness::EVENT_CHANGES;
use super::{Effect, Request, Topic};
use crate::HubEvent;

const HEADER: &str = "// Generated from the Rust types by `UPDATE_TYPES=1 cargo test -p patchbay-hub --lib`.\n";

pub(super) struct File {
    config: Config,
    visited: HashSet<TypeId>,
    /// The declaration of each type, by the type's name.
    declarations: BTreeMap<String, String>,
    /// The members of the type `Requests`.
    requests: String,
    /// The effect of each method.
    effects: Vec<(&'static str, Effect)>,
}

impl File {
    fn new() -> Self {
        Self {
            config: Config::new().with_large_int("number"),
            visited: HashSet::new(),
            declarations: BTreeMap::new(),
            requests: String::new(),
            effects: Vec::new(),
        }
    }

    pub(super) fn add_request<R: Request>(&mut self) {
        R::visit_dependencies(self);
        self.visit::<R::Reply>();
        let fields = R::inline(&self.config);
        let has_fields = fields.starts_with('{') && fields.contains(':');
        let params = if has_fields { &fields } else { "Record<string, never>" };
        let reply = R::Reply::name(&self.config);
        let docs = R::docs().unwrap_or_default();
        self.requests += &format!("{docs}{}: {{ params: {params}, reply: {reply} }},\n", R::METHOD);
        self.effects.push((R::METHOD, R::EFFECT));
    }

    /// The methods whose replies read one of `changed`.
    fn readers_of(&self, changed: &[Topic]) -> Vec<&'static str> {
        let mut readers = Vec::new();
        for (method, effect) in &self.effects {
            if let Effect::Reads(topics) = effect
                && topics.iter().any(|topic| changed.contains(topic))
            {
                readers.push(*method);
            }
        }
        readers
    }

    fn staleness_tables(&self) -> String {
        let mut text = String::from("/** The cached replies that a request makes stale. */\n");
        text += "export const STALE_AFTER_REQUEST: Partial<Record<keyof Requests, (keyof Requests)[]>> = {\n";
        for (method, effect) in &self.effects {
            if let Effect::Changes(topics) = effect {
                text += &format!("{method}: {:?},\n", self.readers_of(topics));
            }
        }
        text += "};\n\n/** The cached replies that an event makes stale. */\n";
        text += "export const STALE_AFTER_EVENT: Record<HubEvent[\"type\"], (keyof Requests)[]> = {\n";
        for (event, topics) in EVENT_CHANGES {
            text += &format!("{event}: {:?},\n", self.readers_of(topics));
        }
        text + "};\n"
    }

    fn text(&self) -> String {
        let mut text = format!("{HEADER}\n");
        for declaration in self.declarations.values() {
            text += &format!("{declaration}\n");
        }
        text += &format!("export type Requests = {{\n{}}};\n\n", self.requests);
        text += &self.staleness_tables();
        text += &format!("\n{}", patchbay_config::entry_typescript(&self.config));
        text += &format!("\n{}", constants());
        compact(&text)
    }
}

/// The values that the UI shows or checks, and that Rust decides.
fn constants() -> String {
    let mask = patchbay_config::MASK;
    let max_file_bytes = patchbay_storage::MAX_FILE_BYTES;
    let idle_timeout_s = patchbay_manager::DEFAULT_IDLE_TIMEOUT.as_secs();
    let client_titles = patchbay_config::ClientKind::ALL.map(|client| (client.to_string(), client.title()));
    let client_titles = serde_json::json!(client_titles.as_slice());
    format!(
        "/** What is shown in place of a secret. */\n\
         export const MASK = \"{mask}\";\n\n\
         /** The size of the largest config file that is read. */\n\
         export const MAX_FILE_BYTES = {max_file_bytes};\n\n\
         /** How long an on-demand server stays after its last client has gone, unless it has an `idle_stop_s`. */\n\
         export const DEFAULT_IDLE_TIMEOUT_S = {idle_timeout_s};\n\n\
         /** The name that its makers give to each known client, by its id. */\n\
         export const CLIENT_TITLES = new Map<string, string>({client_titles});\n"
    )
}

impl TypeVisitor for File {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let name = T::ident(&self.config);
            let earlier = self.declarations.insert(name.clone(), declaration.clone());
            assert!(earlier.is_none_or(|earlier| earlier == declaration), "two types are called {name}");
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

/// Puts each comment on one line and drops trailing spaces, so that the file is short and its changes are legible.
fn compact(text: &str) -> String {
    let text = text.replace("/**\n * ", "/** ").replace("\n * ", " ").replace("\n *\n", "\n").replace("\n */", " */");
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
fn the_ui_has_the_types_of_the_api() {
    let mut file = File::new();
    super::describe_all(&mut file);
    file.visit::<HubEvent>();
    let text = file.text();

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ui/src/api/generated.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let committed = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    assert!(committed == text, "{} is out of date: run this test with UPDATE_TYPES=1", path.display());
}
