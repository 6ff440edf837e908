//! What a person means by the text in a form's field for the command, which is often a whole command line.
//!
//! A saved `command` is read by its text alone, and is split only while there are no `args`. So the form rewrites a
//! command that would be read in another way than it is meant.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::command_line::{is_argument, is_path_with_spaces, is_whole_program, starts_as_path, words_of_command};
use crate::quoting::Shell;
use crate::{split_command_line, variable_assignment};

/// The parts of a command that is more than a program's name.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct CommandLine {
    /// The program, as the key `command` must spell it.
    pub command: String,
    /// These come before the arguments that the entry has already.
    pub args: Vec<String>,
    /// The variables that are set before the command.
    pub env: IndexMap<String, String>,
    /// The folder of a leading `cd FOLDER &&`.
    pub cwd: Option<String>,
    /// Whether the server would not run as it is meant to, if the command were saved as it is typed.
    pub must_split: bool,
}

/// The field for the command, and what helps to read it.
pub struct TypedCommand<'a> {
    pub text: &'a str,
    /// Whether the entry has `args`.
    pub has_args: bool,
    /// Whether this same text is saved, and is read there as a program and its arguments.
    pub is_saved_as_line: bool,
    /// Whether a file has this path, which may begin with `~`.
    pub is_file: &'a dyn Fn(&str) -> bool,
}

impl TypedCommand<'_> {
    /// `None` if the text is a program's name and nothing else. The error is a sentence for the form.
    pub fn read(&self) -> Result<Option<CommandLine>, String> {
        let text = self.text.trim();
        if text.starts_with("http://") || text.starts_with("https://") {
            return Err("this is an address, not a command: choose Remote address as its kind".to_owned());
        }
        let mut line = CommandLine::default();
        let mut words = self.words(text).ok_or("a quote is never closed")?;
        if words.len() > 3 && words[0] == "cd" && words[2] == "&&" {
            line.cwd = words.drain(..3).nth(1);
        }
        while words.len() > 1
            && let Some((name, value)) = variable_assignment(&words[0])
        {
            line.env.insert(name, value.as_str().unwrap_or_default().to_owned());
            words.remove(0);
        }
        let Some((program, args)) = words.split_first() else { return Ok(None) };

        let as_saved = if self.has_args { Ok(vec![text.to_owned()]) } else { words_of_command(text) };
        line.must_split = !as_saved.is_ok_and(|saved_words| saved_words == words);
        if !line.must_split && args.is_empty() {
            return Ok(None);
        }
        let stays_one_word = words_of_command(program).is_ok_and(|read| read == [program.as_str()]);
        let needs_quotes = args.is_empty() && !self.has_args && !stays_one_word;
        line.command = if needs_quotes { Shell::Entry.quote(program) } else { program.clone() };
        line.args = args.to_vec();
        Ok(Some(line))
    }

    fn words(&self, text: &str) -> Option<Vec<String>> {
        if self.is_one_program(text) { Some(vec![text.to_owned()]) } else { split_command_line(text) }
    }

    /// Tells `/Applications/My Server` from `/opt/server start`: by the disk, and failing that by the text.
    fn is_one_program(&self, text: &str) -> bool {
        let Some((first, rest)) = text.split_once(char::is_whitespace) else {
            return !text.starts_with(['"', '\'']);
        };
        if (self.is_file)(text) {
            return true;
        }
        if self.is_saved_as_line || (self.is_file)(first) || first.ends_with('\\') {
            return false;
        }
        if !self.has_args {
            return is_path_with_spaces(text);
        }
        let is_path = starts_as_path(first) || (first.contains(['/', '\\']) && !first.contains(['=', '"', '\'']));
        is_path && !is_whole_program(first) && !rest.split_whitespace().any(is_argument)
    }
}

/// Whether a file has this path. A relative path is not looked for, since its folder may be a client's.
pub fn is_file_at_full_path(path: &str) -> bool {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(in_home), Some(home)) => home.join(in_home).is_file(),
        _ => Path::new(path).is_absolute() && Path::new(path).is_file(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The program and the arguments that the form saves in place of `text`, if it must rewrite that.
    fn rewritten(text: &str, has_args: bool) -> Option<Vec<String>> {
        let is_file = |path: &str| ["/opt/server", "/Applications/My Server"].contains(&path);
        let line = TypedCommand { text, has_args, is_saved_as_line: false, is_file: &is_file }.read().unwrap()?;
        line.must_split.then(|| [vec![line.command], line.args].concat())
    }

    #[test]
    fn a_command_that_is_read_as_it_is_meant_stays() {
        for text in ["", "npx", "npx -y notes", "/usr/bin/node server.js", "'/Applications/My Server'", "/o'brien/run"]
        {
            assert_eq!(rewritten(text, false), None, "{text}");
        }
        for text in ["npx", "/Applications/My Server", "${HOME}/My Server", r"C:\Program Files\nodejs\node.exe"] {
            assert_eq!(rewritten(text, true), None, "{text}");
        }
    }

    #[test]
    fn a_command_that_would_be_misread_is_rewritten() {
        assert_eq!(rewritten("npx -y notes", true).unwrap(), ["npx", "-y", "notes"]);
        assert_eq!(rewritten("/usr/bin/node server.js", true).unwrap(), ["/usr/bin/node", "server.js"]);
        assert_eq!(rewritten("/opt/server start", true).unwrap(), ["/opt/server", "start"]);
        assert_eq!(rewritten("/opt/server data/notes", false).unwrap(), ["/opt/server", "data/notes"]);
        assert_eq!(rewritten("KEY=value /opt/server", false).unwrap(), ["/opt/server"]);
        assert_eq!(rewritten("'/Applications/My Server'", true).unwrap(), ["/Applications/My Server"]);
        assert_eq!(rewritten("/Applications/My Server", false).unwrap(), ["'/Applications/My Server'"]);
    }
}
