//! Between a command with its arguments and one line of text.

use crate::quoting::Shell;
use crate::references::reference_length;

/// Programs that run a script, so that what follows their name is an argument.
const RUNNERS: &[&str] =
    &["node", "npx", "bun", "bunx", "deno", "python", "uv", "uvx", "docker", "java", "sh", "bash", "env", "ruby"];
const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ".bat", ".sh", ".py", ".js"];

/// Splits a line into words as a shell would, or gives `None` if a quote is left open.
///
/// A `${…}` reference and a `<placeholder>` are never split. A backslash escapes only a space or a quote, so that
/// Windows paths survive. `shlex` does neither.
pub fn split_command_line(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    // It is `None` between words, so that `""` can be a word.
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut rest = line;
    while let Some(character) = rest.chars().next() {
        if open_quote.is_none()
            && let Some(length) = reference_length(rest).or_else(|| placeholder_length(rest))
        {
            word.get_or_insert_default().push_str(&rest[..length]);
            rest = &rest[length..];
            continue;
        }
        rest = &rest[character.len_utf8()..];
        let following = rest.chars().next();
        match (open_quote, character, following) {
            // The line goes on after the line break.
            (None, '\\', Some('\n' | '\r')) => {}
            (None, '\\', Some(escaped @ (' ' | '"' | '\''))) | (Some('"'), '\\', Some(escaped @ '"')) => {
                word.get_or_insert_default().push(escaped);
                rest = &rest[1..];
            }
            (None, '"' | '\'', _) => {
                open_quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(quote), _, _) if quote == character => open_quote = None,
            (None, _, _) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if open_quote.is_some() {
        return None;
    }
    words.extend(word);
    Some(words)
}

/// The length of the `<placeholder>` that `text` starts with.
pub(crate) fn placeholder_length(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('<')?;
    let end = inner.find(|c: char| !c.is_ascii_alphanumeric() && !"_- ".contains(c))?;
    if inner[end..].starts_with('>') { Some(end + "<>".len()) } else { None }
}

/// The words of a `command` that came with no `args`.
pub(crate) fn words_of_command(command: &str) -> Result<Vec<String>, String> {
    let command = command.trim();
    let is_plain_word = !command.contains(char::is_whitespace) && !command.starts_with(['"', '\'']);
    if is_plain_word || is_path_with_spaces(command) {
        return Ok(vec![command.to_owned()]);
    }
    split_command_line(command).ok_or_else(|| "the command (`command`) has a quote that is never closed".into())
}

/// Tells `/Applications/My Server/run` from `/usr/bin/node server.js` by the text alone, so that an entry means the
/// same on every computer.
///
/// Saved files rely on this rule as the first release had it, so it is part of their format and must not be tuned.
/// A better guess belongs in `import`.
pub(crate) fn is_path_with_spaces(command: &str) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    let Some((first, rest)) = words.split_first() else { return false };
    let escapes_its_space = first.ends_with('\\');
    if !starts_as_path(first) || escapes_its_space || is_whole_program(first) {
        return false;
    }
    if rest.iter().any(|word| is_argument(word)) {
        return false;
    }
    rest.iter().any(|word| word.contains(['/', '\\'])) || rest.last().is_some_and(|last| has_program_ending(last))
}

pub(crate) fn starts_as_path(word: &str) -> bool {
    let has_drive = matches!(word.get(1..3), Some(":\\" | ":/"));
    has_drive || ["/", "\\", "~", "$", "./", "../", ".\\", "..\\"].iter().any(|start| word.starts_with(start))
}

pub(crate) fn is_whole_program(path: &str) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    let file_name = parts.next().unwrap_or_default();
    let folder_name = parts.next();
    let without_version = file_name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    has_program_ending(path) || RUNNERS.contains(&without_version) || folder_name == Some("bin")
}

fn has_program_ending(word: &str) -> bool {
    PROGRAM_ENDINGS.iter().any(|ending| word.to_lowercase().ends_with(ending))
}

pub(crate) fn is_argument(word: &str) -> bool {
    let is_option = word.starts_with('-') && word.len() > 1;
    is_option || starts_as_path(word) || word.starts_with(['"', '\'', '@'])
}

/// The inverse of [`split_command_line`].
pub(crate) fn join_command_line(command: &str, args: &[String]) -> String {
    let mut words = vec![Shell::Entry.quote(command)];
    words.extend(args.iter().map(|arg| Shell::Entry.quote(arg)));
    words.join(" ")
}
