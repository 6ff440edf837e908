//! Words a violation of a schema for someone who has not read the specification of JSON Schema.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;

/// The most text of a value that a message quotes. A longer one is left out and not cut short, since half a secret
/// would go unmasked.
const MAX_QUOTED_BYTES: usize = 200;

pub(super) fn describe(error: &ValidationError) -> String {
    let problem = problem(error);
    match error.instance_path().as_str() {
        "" => problem,
        place => format!("at {place}: {problem}"),
    }
}

fn problem(error: &ValidationError) -> String {
    let value = quoted(error.instance());
    let demand = match error.kind() {
        Kind::Required { property } => return format!("the key {property} is missing"),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return format!("these keys are not allowed: {}", unexpected.join(", "));
        }
        Kind::PropertyNames { error } => return format!("the key {}", problem(error)),
        Kind::Referencing(cause) => return format!("a `$ref` leads nowhere ({cause})"),
        Kind::Custom { message, .. } => return message.clone(),
        Kind::FalseSchema | Kind::Not { .. } => return format!("{value} is not allowed here"),
        Kind::BacktrackLimitExceeded { .. } => return format!("{value} takes too long to compare with its pattern"),
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => return format!("{value} has none of the allowed forms"),
        Kind::OneOfMultipleValid { .. } => "fit just one of the allowed forms, and it fits several".to_owned(),
        Kind::Type { kind: TypeKind::Single(wanted) } => format!("be {}", type_name(*wanted)),
        Kind::Type { kind: TypeKind::Multiple(wanted) } => {
            let names: Vec<_> = wanted.iter().map(type_name).collect();
            format!("be {}", names.join(" or "))
        }
        Kind::Constant { expected_value } => format!("be {}", quoted(expected_value)),
        Kind::Enum { options } => format!("be one of {options}"),
        Kind::Format { format } => format!("be a valid {format}"),
        Kind::Pattern { pattern } => format!("match the pattern /{pattern}/"),
        Kind::ContentEncoding { content_encoding } => format!("be encoded as {content_encoding}"),
        Kind::ContentMediaType { content_media_type } => format!("be valid {content_media_type}"),
        Kind::FromUtf8 { .. } => "hold valid text".to_owned(),
        Kind::Minimum { limit } => format!("be at least {limit}"),
        Kind::Maximum { limit } => format!("be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("be more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("be less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("be a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("have a length of at least {limit}"),
        Kind::MaxLength { limit } => format!("have a length of at most {limit}"),
        Kind::MinItems { limit } => format!("have {limit} or more items"),
        Kind::MaxItems { limit } => format!("have {limit} or fewer items"),
        Kind::AdditionalItems { limit } => format!("have {limit} or fewer items"),
        Kind::MinProperties { limit } => format!("have {limit} or more keys"),
        Kind::MaxProperties { limit } => format!("have {limit} or fewer keys"),
        Kind::Contains => "have an item of the form that `contains` describes".to_owned(),
        Kind::MinContains { limit } => format!("have {limit} or more items of the form that `contains` describes"),
        Kind::MaxContains { limit } => format!("have {limit} or fewer items of the form that `contains` describes"),
        Kind::UnevaluatedItems { .. } => "have only the items that the schema describes".to_owned(),
        Kind::UniqueItems => "not have the same item twice".to_owned(),
    };
    format!("{value} must {demand}")
}

fn quoted(value: &Value) -> String {
    let json = value.to_string();
    if json.len() > MAX_QUOTED_BYTES { "the value".to_owned() } else { json }
}

fn type_name(json_type: JsonType) -> &'static str {
    match json_type {
        JsonType::Array => "a list",
        JsonType::Boolean => "true or false",
        JsonType::Integer => "a whole number",
        JsonType::Null => "null",
        JsonType::Number => "a number",
        JsonType::Object => "an object",
        JsonType::String => "text",
    }
}
