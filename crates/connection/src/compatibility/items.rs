//! Mends the resources, resource templates and prompts in a server's lists. Clients of both eras demand the same of
//! them.

use patchbay_wire::{Object, Raw};

use super::json_text::mend_depth_and_surrogates;
use super::shape::Shape::{AnyObject, Boolean, Custom, DateTime, Fraction, Integer, ListOf, OneOf, Record, Text};
use super::shape::{Field, Flaws, Shape, is_text, mend_fields, open_object, optional, required, significant};
use crate::list_kind::ListKind;

pub(super) const ROLE: Shape = OneOf(&["user", "assistant"]);

pub(super) const ICONS: Shape = ListOf(&Record(&[
    required("src", Text),
    optional("mimeType", Text),
    optional("sizes", ListOf(&Text)),
    optional("theme", OneOf(&["light", "dark"])),
]));

pub(super) const ANNOTATIONS: Shape =
    Record(&[optional("audience", ListOf(&ROLE)), optional("priority", Fraction), optional("lastModified", DateTime)]);

/// The fields that every kind of item has, tools too.
pub(super) const DESCRIPTIVE_FIELDS: &[Field] =
    &[optional("title", Text), optional("description", Text), optional("icons", ICONS), optional("_meta", AnyObject)];

const RESOURCE_FIELDS: &[Field] = &[
    optional("name", Text),
    optional("mimeType", Text),
    optional("size", Integer),
    optional("annotations", ANNOTATIONS),
];

const PROMPT_FIELDS: &[Field] = &[significant("arguments", ListOf(&Custom(mend_prompt_argument)))];

const PROMPT_ARGUMENT: Shape = Record(&[
    required("name", Text),
    optional("title", Text),
    optional("description", Text),
    optional("required", Boolean),
]);

/// Gives an item in a form that every SDK takes, or nothing if its meaning is not clear.
///
/// A tool is given as it is, because [`MCPTool`](crate::MCPTool) mends it.
pub(crate) fn mend_item(kind: ListKind, item: &Raw, flaws: &mut Flaws) -> Option<Raw> {
    if kind == ListKind::Tools {
        return Some(item.clone());
    }
    let before = flaws.count();
    let mut fields = open_object(&mend_depth_and_surrogates(item, flaws)?, flaws)?;
    let is_usable = if kind == ListKind::Prompts {
        mend_fields(&mut fields, DESCRIPTIVE_FIELDS, flaws) && mend_fields(&mut fields, PROMPT_FIELDS, flaws)
    } else {
        mend_resource(&mut fields, kind.identifying_key(), flaws)
    };
    if !is_usable {
        return None;
    }
    // The URI stays as it is here, since the server knows the resource by no other. The gateway gives it an alias.
    if kind == ListKind::Resources && !fields.text("uri").is_some_and(|uri| is_absolute_uri(&uri)) {
        flaws.add_at("uri", "is not an absolute URI");
    }
    Some(if flaws.count() == before { item.clone() } else { fields.to_raw() })
}

/// Mends the items of a list that an earlier version of Patchbay may have stored as the server sent them.
pub fn mend_stored_items(kind: ListKind, items: &mut Vec<Raw>) {
    *items = items.iter().filter_map(|item| mend_item(kind, item, &mut Flaws::default())).collect();
}

/// Mends a resource, a template or a link to a resource, whose address is under `uri_key`.
pub(super) fn mend_resource(fields: &mut Object, uri_key: &str, flaws: &mut Flaws) -> bool {
    let Some(uri) = fields.get(uri_key).filter(|uri| is_text(uri)).cloned() else { return false };
    let is_usable = mend_fields(fields, DESCRIPTIVE_FIELDS, flaws) && mend_fields(fields, RESOURCE_FIELDS, flaws);
    if fields.get("name").is_none() {
        flaws.add_at("name", "is missing");
        fields.set("name", uri);
    }
    is_usable
}

fn mend_prompt_argument(argument: &Raw, flaws: &mut Flaws) -> Option<Raw> {
    if is_text(argument) {
        flaws.add("is a name, not an object");
        return Some(Object::new().with("name", argument.clone()).to_raw());
    }
    PROMPT_ARGUMENT.mend(argument, flaws)
}

/// Whether the Python SDK 1.x takes this as the URI of a resource. That SDK parses URIs with the `url` crate too.
pub fn is_absolute_uri(uri: &str) -> bool {
    url::Url::parse(uri).is_ok()
}

/// The sentence that tells the user of an item's flaws.
pub(crate) fn warning_about(kind: ListKind, name: &str, is_listed: bool, flaws: &Flaws) -> String {
    let noun = match kind {
        ListKind::Tools => "tool",
        ListKind::Resources => "resource",
        ListKind::Templates => "resource template",
        ListKind::Prompts => "prompt",
    };
    let fate = if is_listed { "is fixed for clients" } else { "is left out" };
    format!("the {noun} `{name}` {fate}: {flaws}")
}
