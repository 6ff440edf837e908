//! The part of a shell's language that READMEs use. Nothing is run, and variables stay references.

use crate::split_command_line;

/// The ways to write the folder in which a line is typed, which is the project's.
const CURRENT_FOLDER: &[&str] = &["$(pwd)", "${PWD}", "$PWD"];

/// The words of each command in `text`, or `None` if a quote is left open.
pub(super) fn commands(text: &str, warnings: &mut Vec<String>) -> Option<Vec<Vec<String>>> {
    let mut script = Script { done: Vec::new(), command: String::new(), quote: None, warnings };
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let continued = line.strip_suffix(['\\', '^', '`']).filter(|body| body.ends_with(' '));
        let mut body = continued.unwrap_or(line);
        if script.command.is_empty() {
            body = body.strip_prefix("$ ").or(body.strip_prefix("> ")).unwrap_or(body).trim_matches('`');
        }
        script.read(body);
        if continued.is_some() || script.quote.is_some() { script.command.push(' ') } else { script.end_command() }
    }
    script.end_command();
    script.done.iter().map(|command| split_command_line(command)).collect()
}

struct Script<'a> {
    done: Vec<String>,
    command: String,
    quote: Option<char>,
    warnings: &'a mut Vec<String>,
}

impl Script<'_> {
    fn read(&mut self, mut rest: &str) {
        while let Some(next) = rest.chars().next() {
            let mut length = next.len_utf8();
            let after = &rest[length..];
            match (self.quote, next) {
                (None, '#') if self.command.ends_with(' ') => return,
                (None, '&') if after.starts_with('&') => {
                    length = 2;
                    self.end_command();
                }
                (None, ';') if after.is_empty() || after.starts_with(' ') => self.end_command(),
                (None | Some('"'), '\\') if after.starts_with(['"', '\'']) => {
                    length = 2;
                    self.command += &rest[..length];
                }
                (None | Some('"'), '$') => length = self.substitute(rest),
                (quote, _) => {
                    if quote.map_or(matches!(next, '"' | '\''), |open| open == next) {
                        self.quote = quote.xor(Some(next));
                    }
                    self.command.push(next);
                }
            }
            rest = &rest[length..];
        }
    }

    /// Takes what begins with `$`, and gives its length. Only a name in capitals counts, as a password may hold a `$`.
    fn substitute(&mut self, text: &str) -> usize {
        let name = text[1..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        let is_whole = |written: &str| text.starts_with(written) && written.len() > name.len();
        if let Some(written) = CURRENT_FOLDER.iter().find(|written| is_whole(written)) {
            self.command += "${workspaceFolder}";
            return written.len();
        }
        if name.starts_with(|c: char| c.is_ascii_uppercase()) && !name.contains(char::is_lowercase) {
            self.command.extend(["${", name, "}"]);
            return name.len() + 1;
        }
        let warning = "a command in `$(…)` is not run: put its output in its place";
        if text.starts_with("$(") && !self.warnings.iter().any(|given| given == warning) {
            self.warnings.push(warning.to_owned());
        }
        self.command.push('$');
        1
    }

    fn end_command(&mut self) {
        self.done.extend(Some(std::mem::take(&mut self.command)).filter(|command| !command.trim().is_empty()));
    }
}
