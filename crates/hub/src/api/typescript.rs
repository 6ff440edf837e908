//! Writes the UI's types, and fails when the committed ones differ. `UPDATE_TYPES=1` rewrites them.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use super::Request;
use crate::HubEvent;

pub(super) struct File {
    config: Config,
    visited: HashSet<TypeId>,
    declarations: BTreeMap<String, String>,
    requests: String,
}

impl File {
    pub(super) fn request<R: Request>(&mut self) {
        R::visit_dependencies(self);
        self.visit::<R::Reply>();
        let (params, reply) = (R::inline(&self.config), R::Reply::name(&self.config));
        let params = if params.starts_with('{') && params.contains(':') { &params } else { "Record<string, never>" };
        let docs = R::docs().unwrap_or_default();
        writeln!(self.requests, "{docs}{}: {{ params: {params}, reply: {reply} }},", R::METHOD).unwrap();
    }
}

impl TypeVisitor for File {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let name = T::ident(&self.config);
            let rival = self.declarations.insert(name.clone(), declaration.clone());
            assert!(rival.is_none_or(|rival| rival == declaration), "two types are called {name}");
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

#[test]
fn the_ui_has_the_types_of_the_api() {
    let config = Config::new().with_large_int("number");
    let mut file = File { config, visited: HashSet::new(), declarations: BTreeMap::new(), requests: String::new() };
    super::describe_all(&mut file);
    file.visit::<HubEvent>();
    let declarations: Vec<String> = file.declarations.into_values().collect();
    let text = format!(
        "// Generated from the Rust types by `UPDATE_TYPES=1 cargo test -p patchbay-hub --lib`.\n\n{}\nexport type Requests = {{\n{}}};\n",
        declarations.join("\n"),
        file.requests
    );
    // One line for each comment and none with a trailing space, so that the file is short and its changes legible.
    let text = text.replace("/**\n * ", "/** ").replace("\n * ", " ").replace("\n *\n", "\n").replace("\n */", " */");
    let text: String = text.lines().map(|line| format!("{}\n", line.trim_end())).collect();

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ui/src/api/generated.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let committed = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    assert!(committed == text, "{} is out of date: run this test with UPDATE_TYPES=1", path.display());
}
