//! One tool, resource or prompt in full: what it is for, and which arguments it takes.

use serde_json::Value;

use crate::arguments::{stands_for, types_of};
use crate::failure::Outcome;
use crate::output::{self, BOLD, DIM, PLAIN};

pub fn print(name: &str, item: &Value) -> Outcome {
    let hints = [("readOnlyHint", "read-only"), ("destructiveHint", "destructive")];
    let hints = hints.into_iter().filter(|(hint, _)| item["annotations"][hint] == true).map(|(_, word)| word);
    let facts: Vec<&str> = item["mimeType"].as_str().into_iter().chain(hints).collect();
    print_heading("", name, &facts.join(", "))?;
    print_description("", item)?;
    print_properties("  ", &item["inputSchema"], &item["inputSchema"], &mut Vec::new())?;
    for argument in item["arguments"].as_array().into_iter().flatten() {
        print_argument(
            "  ",
            argument["name"].as_str().unwrap_or_default(),
            "",
            argument["required"] == true,
            argument,
        )?;
    }
    Ok(())
}

/// The members of an object, or of the objects in a list, with their own below them.
///
/// Those that are `shown` already are left out, since references may go round in a circle.
fn print_properties<'a>(indent: &str, schema: &'a Value, root: &'a Value, shown: &mut Vec<&'a Value>) -> Outcome {
    let schema = unwrapped(schema, root);
    let schema = schema.get("items").map_or(schema, |items| unwrapped(items, root));
    if shown.iter().any(|earlier| std::ptr::eq(*earlier, schema)) {
        return Ok(());
    }
    shown.extend(schema.get("properties").map(|_| schema));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let choices = unwrapped(property, root)["enum"].as_array();
        let choices = choices.map(|values| values.iter().map(Value::to_string).collect());
        let kinds: Vec<String> =
            choices.unwrap_or_else(|| types_of(property, root).into_iter().map(str::to_owned).collect());
        print_argument(indent, name, &kinds.join(" or "), is_required, property)?;
        print_properties(&format!("{indent}  "), property, root, shown)?;
    }
    Ok(())
}

/// Follows a reference, and a choice between one schema and `null`, as Pydantic writes a model and an optional one.
fn unwrapped<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let only_part = |schema: &&'a Value| {
        let mut parts = stands_for(schema, root).filter(|part| part["type"] != "null");
        parts.next().filter(|_| parts.next().is_none() && schema.get("properties").is_none())
    };
    std::iter::successors(Some(schema), only_part).take(4).last().unwrap_or(schema)
}

fn print_argument(indent: &str, name: &str, kind: &str, is_required: bool, argument: &Value) -> Outcome {
    let default = argument.get("default").map(|value| format!("default {value}"));
    let facts = [Some(kind).filter(|kind| !kind.is_empty()), is_required.then_some("required"), default.as_deref()];
    print_heading(indent, name, &facts.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
    print_description(&format!("{indent}  "), argument)
}

fn print_heading(indent: &str, name: &str, facts: &str) -> Outcome {
    let (style, gap) = if facts.is_empty() { (PLAIN, "") } else { (DIM, "  ") };
    let (name, facts) = (output::one_line(name), output::one_line(facts));
    output::print(format_args!("{indent}{BOLD}{name}{BOLD:#}{gap}{style}{facts}{style:#}"))
}

fn print_description(indent: &str, item: &Value) -> Outcome {
    let description = output::inert(item["description"].as_str().unwrap_or_default().trim());
    description.lines().try_for_each(|line| output::print(format!("{indent}{line}").trim_end()))
}
