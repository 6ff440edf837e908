//! Takes a server out of `servers.json` in such a way that it can be put back as it was.

use patchbay_diagnosis::{Code, Diagnosis};
use serde_json::{Value, json};

use crate::{Document, EntryText, Identity};

/// What [`Document::restore`] needs. It is kept only in memory.
#[derive(Clone)]
pub struct RemovedServer {
    name: String,
    before: Document,
    text_after: String,
}

impl RemovedServer {
    /// The server's identity as it last was.
    pub fn identity(&self) -> Option<&Identity> {
        self.before.identities().get(&self.name)
    }
}

impl Document {
    /// Like [`Self::remove`], but gives what is needed to undo that.
    pub fn take_out(&mut self, name: &str) -> Result<RemovedServer, Diagnosis> {
        let before = self.clone();
        self.remove(name)?;
        Ok(RemovedServer { name: name.to_owned(), before, text_after: self.text().to_owned() })
    }

    /// Puts a server back with its text, its identity and its places in the profiles.
    ///
    /// If the file was edited since the removal, those edits stay, and the server comes last.
    pub fn restore(&mut self, removed: &RemovedServer) -> Result<(), Diagnosis> {
        let RemovedServer { name, before, text_after } = removed;
        if self.entry(name).is_some() {
            let message = format!("`{name}` cannot be put back, because another server has its name now");
            return Err(Diagnosis::new(Code::NameTaken, message));
        }
        if self.text() == text_after {
            self.json = before.json.clone();
        } else {
            self.append_entry(name, before.entry(name).unwrap_or(&Value::Null))?;
            if let Some(Ok(typed)) = before.entry_text(name).as_deref().map(EntryText::parse) {
                self.write_as_typed(name, typed)?;
            }
            self.restore_in_profiles(name, before)?;
        }
        if let Some(identity) = removed.identity() {
            self.identities.restore(identity.clone());
        }
        Ok(())
    }

    /// Puts `server` into each list of servers that named it `before`, in the profiles that are still there.
    fn restore_in_profiles(&mut self, server: &str, before: &Self) -> Result<(), Diagnosis> {
        let Some(Value::Object(profiles)) = before.get_path(&["profiles"]) else { return Ok(()) };
        for (profile, lists) in profiles {
            if self.get_path(&["profiles", profile]).is_none() {
                continue;
            }
            for (key, old_list) in lists.as_object().into_iter().flatten() {
                let Some(tools) = tools_by_server(old_list).remove(server) else { continue };
                let path = ["profiles", profile.as_str(), key.as_str()];
                let present_list = self.get_path(&path).cloned().unwrap_or_default();
                let stays_a_list = present_list.is_array() && tools == json!({});
                let mut servers = tools_by_server(&present_list);
                servers.insert(server.to_owned(), tools);
                let list = if stays_a_list { json!(servers.keys().collect::<Vec<_>>()) } else { json!(servers) };
                self.set_path(&path, Some(&list))?;
            }
        }
        Ok(())
    }
}

/// A profile may give its servers as a plain list of names, each of which then has all its tools.
fn tools_by_server(list: &Value) -> serde_json::Map<String, Value> {
    match list {
        Value::Object(servers) => servers.clone(),
        Value::Array(names) => {
            names.iter().filter_map(Value::as_str).map(|name| (name.to_owned(), json!({}))).collect()
        }
        _ => serde_json::Map::new(),
    }
}
