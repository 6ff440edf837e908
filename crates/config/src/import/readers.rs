//! The ways to read a pasted text, in the order in which they are tried.

use patchbay_diagnosis::{Code, Diagnosis};

use super::syntax::{Syntax, Tree};
use super::{command_lines, paste};

pub(super) struct Reading {
    pub tree: Tree,
    pub warnings: Vec<String>,
}

/// Takes a text and the syntax that its file's name suggests. `None` leaves the text to the next reader.
type Reader = fn(&str, Option<Syntax>) -> Result<Option<Reading>, Diagnosis>;

const READERS: [Reader; 4] = [valid_config, commands_and_urls, config_in_here_document, mended_config];

pub(super) fn read(text: &str, syntax: Option<Syntax>) -> Result<Reading, Diagnosis> {
    for reader in READERS {
        if let Some(reading) = reader(text, syntax)? {
            return Ok(reading);
        }
    }
    Err(Diagnosis::new(Code::Unreadable, "this is not a config, a URL or a command line")
        .hint(r#"paste a client's config, such as {"mcpServers": {"NAME": {"command": "…"}}}"#))
}

/// Reads a config exactly as it is written. A mistake is not reported yet, since a later reader may take the text.
pub(super) fn valid_config(text: &str, syntax: Option<Syntax>) -> Result<Option<Reading>, Diagnosis> {
    let Ok(Some(tree)) = parse_config(text, syntax) else { return Ok(None) };
    // `Run:` with a command indented below it is valid YAML too.
    let is_flat = tree.value.as_object().is_some_and(|members| members.values().all(|value| value.is_string()));
    let is_prose = is_flat && Syntax::of_text(text) == Some(Syntax::Yaml) && command_lines::adds_a_server(text);
    if is_prose || (!tree.value.is_object() && !tree.value.is_array()) {
        return Ok(None);
    }
    Ok(Some(Reading { tree, warnings: Vec::new() }))
}

fn commands_and_urls(text: &str, _: Option<Syntax>) -> Result<Option<Reading>, Diagnosis> {
    let plain = paste::with_plain_characters(text);
    let mut warnings = Vec::new();
    let Some(entries) = command_lines::read(&plain, &mut warnings)? else { return Ok(None) };
    warn_of_replaced_characters(text, &plain, &mut warnings);
    Ok(Some(Reading { tree: Tree::without_repeats(entries.into()), warnings }))
}

fn config_in_here_document(text: &str, _: Option<Syntax>) -> Result<Option<Reading>, Diagnosis> {
    // A mistaken config may have a here-document in one of its scripts.
    if text.trim_start().starts_with(['{', '[']) {
        return Ok(None);
    }
    let Some(document) = paste::here_document(text) else { return Ok(None) };
    let Some(mut reading) = mended_config(&document, None)? else { return Ok(None) };
    reading.warnings.push("only the text of the first here-document (`<<`) was read".into());
    Ok(Some(reading))
}

/// Reads a config that a word processor has changed, or a README has cut short. As the last reader, it reports the
/// mistakes of any config.
fn mended_config(text: &str, syntax: Option<Syntax>) -> Result<Option<Reading>, Diagnosis> {
    let plain = paste::with_plain_characters(text);
    let unlabelled = paste::without_label(&plain);
    let whole = paste::without_dots(&unlabelled);
    let Some(tree) = parse_config(&whole, syntax)? else { return Ok(None) };
    let mut warnings = Vec::new();
    if whole != unlabelled {
        warnings.push("`...` was skipped: add what it stands for, if the server needs that".into());
    }
    warn_of_replaced_characters(text, &plain, &mut warnings);
    Ok(Some(Reading { tree, warnings }))
}

/// Gives `None` if neither the text nor its file's name suggests a config.
fn parse_config(text: &str, syntax_of_name: Option<Syntax>) -> Result<Option<Tree>, Diagnosis> {
    let syntax_of_text = Syntax::of_text(text);
    let syntax = if syntax_of_text == Some(Syntax::Json) { syntax_of_text } else { syntax_of_name.or(syntax_of_text) };
    match syntax {
        Some(Syntax::Json) => paste::json_fragment(text).map(Some),
        Some(syntax) => syntax.tree(text).map(Some),
        None => Ok(None),
    }
}

fn warn_of_replaced_characters(text: &str, plain: &str, warnings: &mut Vec<String>) {
    if plain != text {
        warnings.push("typographic quotes and spaces were read as plain ones".into());
    }
}
