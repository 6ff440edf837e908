//! The values that the user must supply. Each becomes a reference to the secret under which its answer is stored.

use indexmap::IndexMap;
use patchbay_diagnosis::Diagnosis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::context::ValueSources;
use crate::entry::UNNAMED_ARGUMENT;
use crate::placeholders::placeholders;
use crate::references::{Source, references, secret_reference};
use crate::secret_words::is_secret_name;
use crate::{InputKind, InputVar, MCPServerConfigV2, TransportConfig, secret_name};

/// A value that a server is waiting for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Input {
    /// What to call the value when asking.
    pub name: String,
    /// The name under which to put the answer in the secret store.
    pub secret: String,
    /// What the entry says about the value.
    pub description: Option<String>,
    /// An example, for the empty field.
    pub placeholder: Option<String>,
    /// An http(s) address at which to get one.
    pub link: Option<String>,
    /// Whether the server cannot start without an answer.
    pub required: bool,
    /// Whether to hide the answer while it is typed.
    pub password: bool,
}

impl Input {
    /// An input about which the entry says nothing.
    pub(super) fn undescribed(name: &str, secret: String) -> Self {
        let name = name.to_owned();
        Self { name, secret, description: None, placeholder: None, link: None, required: true, password: true }
    }

    /// The input that asks for a secret by the last part of its name.
    pub fn for_secret(secret: String) -> Self {
        let label = secret.rsplit('/').next().unwrap_or_default().to_owned();
        Self::undescribed(&label, secret)
    }

    fn declared(server: &str, var: &InputVar) -> Self {
        Self {
            description: var.description.clone(),
            placeholder: var.placeholder.clone(),
            link: var.link.clone().filter(|link| link.starts_with("https://") || link.starts_with("http://")),
            required: var.required,
            password: var.is_password(),
            ..Self::undescribed(&var.name, secret_name(server, &var.name))
        }
    }
}

impl MCPServerConfigV2 {
    /// Whether the entry has `input_vars`, an `${input:…}` or a placeholder.
    pub fn asks_for_input(&self) -> bool {
        let mut asks = !self.input_vars.is_empty();
        self.clone().each_launch_value(&mut |_, value| {
            let is_input =
                references(value, false).iter().any(|reference| matches!(reference.source, Source::Input(_)));
            asks |= is_input || !placeholders(value).is_empty();
        });
        asks
    }
}

/// Puts a `${secret:…}` wherever an answer belongs, and describes every input, answered or not.
pub(super) fn refer_to_answers(entry: &mut MCPServerConfigV2, context: &ValueSources) -> Result<Vec<Input>, Diagnosis> {
    let mut inputs = Vec::new();
    for var in &entry.input_vars {
        let input = Input::declared(&entry.name, var);
        let answer = reference_to_answer(var, &input, context)?;
        let is_needed = put_answer(&mut entry.transport, var, answer);
        if is_needed {
            inputs.push(input);
        }
    }
    entry.transport.each_value(&mut |field, value| {
        *value = replace_placeholders(&entry.name, field, value, &mut inputs);
    });
    Ok(inputs)
}

/// A stored answer wins over an inherited variable. An optional input that has neither gives `None`.
fn reference_to_answer(var: &InputVar, input: &Input, context: &ValueSources) -> Result<Option<String>, Diagnosis> {
    let is_stored = (context.secret)(&input.secret)?.is_some();
    let is_inherited = var.kind == InputKind::Env && context.env.get(&var.name).is_some_and(|value| !value.is_empty());
    if is_inherited && !is_stored {
        Ok(Some(format!("${{env:{}}}", var.name)))
    } else if is_stored || var.required {
        Ok(Some(secret_reference(&input.secret)))
    } else {
        Ok(None)
    }
}

/// `value` with a `${secret:…}` in place of each placeholder, for which an input is added to `inputs`.
fn replace_placeholders(server: &str, field: &str, value: &str, inputs: &mut Vec<Input>) -> String {
    let mut replaced = String::new();
    let mut copied_up_to = 0;
    for span in placeholders(value) {
        let placeholder = &value[span.clone()];
        let words = placeholder.trim_matches(['<', '>']);
        let mut name =
            name_from_surroundings(field, &value[..span.start], &value[span.end..]).unwrap_or(words).to_owned();
        let is_taken =
            inputs.iter().any(|other| other.name == name && other.placeholder.as_deref() != Some(placeholder));
        if is_taken {
            name = format!("{name}-{words}");
        }
        let input = Input {
            placeholder: Some(placeholder.to_owned()),
            password: is_secret_name(&name) || is_secret_name(words),
            ..Input::undescribed(&name, secret_name(server, &name))
        };
        replaced += &value[copied_up_to..span.start];
        replaced += &secret_reference(&input.secret);
        copied_up_to = span.end;
        inputs.push(input);
    }
    replaced + &value[copied_up_to..]
}

/// If a placeholder is the whole value of a variable, header or option, the name of that. Two variables that both say
/// `<YOUR_KEY>` may need different keys, so each is asked for by its own name. A placeholder inside a longer value
/// gives `None` and is named by its own text: `<user>` in two paths is one user.
fn name_from_surroundings<'a>(field: &'a str, before: &'a str, after: &str) -> Option<&'a str> {
    let before = before.trim_end().trim_end_matches("Bearer").trim_end();
    let name = match before.strip_suffix(['=', ':']) {
        Some(start) => start.rsplit(['?', '&', ' ']).next()?.trim_start_matches('-'),
        None if before.is_empty() && field != UNNAMED_ARGUMENT => field,
        None => return None,
    };
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let ends_the_value = after.is_empty() || after.starts_with('&');
    if is_word && ends_the_value { Some(name) } else { None }
}

/// Puts `answer` where `var` says, or with none clears the blank that was left for it. Gives `false` if the entry
/// already has a value there, or has no such place.
fn put_answer(transport: &mut TransportConfig, var: &InputVar, answer: Option<String>) -> bool {
    if var.kind == InputKind::Input {
        return true;
    }
    match transport {
        TransportConfig::Stdio(stdio) => match var.kind {
            InputKind::Env => put_in_map(&mut stdio.env, &var.name, var, answer),
            InputKind::Cmd => {
                put_in_arguments(&mut stdio.args, var, answer);
                true
            }
            InputKind::Header | InputKind::Input => false,
        },
        TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) => {
            if var.kind != InputKind::Header {
                return put_in_map(&mut remote.custom_env, &var.name, var, answer);
            }
            let header = var.header_key.as_ref().unwrap_or(&var.name);
            let as_written =
                remote.headers.keys().find(|key| key.eq_ignore_ascii_case(header)).unwrap_or(header).clone();
            put_in_map(&mut remote.headers, &as_written, var, answer)
        }
    }
}

fn put_in_arguments(args: &mut Vec<String>, var: &InputVar, answer: Option<String>) {
    let Some(arg) = var.arg_index.and_then(|index| args.get_mut(index)) else {
        args.extend(answer);
        return;
    };
    if let Some(filled) = with_blank_filled(arg, var, answer.as_deref().unwrap_or_default()) {
        *arg = filled;
    } else if let Some(answer) = answer {
        *arg = answer;
    }
}

fn put_in_map(map: &mut IndexMap<String, String>, key: &str, var: &InputVar, answer: Option<String>) -> bool {
    let written = map.get(key).map_or("", String::as_str);
    let Some(filled) = with_blank_filled(written, var, answer.as_deref().unwrap_or_default()) else { return false };
    if answer.is_some() {
        map.insert(key.to_owned(), filled);
    } else {
        map.shift_remove(key);
    }
    true
}

/// `written` with `answer` in the blank that it leaves for `var`, if it leaves one.
fn with_blank_filled(written: &str, var: &InputVar, answer: &str) -> Option<String> {
    if written.is_empty() || var.placeholder.as_deref() == Some(written) {
        return Some(answer.to_owned());
    }
    let reference_to_var = references(written, false).into_iter().find(|reference| {
        matches!(reference.source, Source::Variable(name) | Source::Input(name) if name == var.name)
            && reference.default.is_none()
    });
    let blank = match reference_to_var {
        Some(reference) => reference.span,
        None => placeholders(written).into_iter().next()?,
    };
    Some(format!("{}{answer}{}", &written[..blank.start], &written[blank.end..]))
}
