//! Finding the secrets in the raw text of a config file, comments included.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{each_text, find};
use crate::launch::pattern;

const SHORT: usize = 8;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*""#));

/// Where `text`, which says `value`, has something plainly secret. The spans are in order and do not overlap.
pub fn secrets_in_text(text: &str, value: &Value) -> Vec<Range<usize>> {
    let mut known = BTreeSet::new();
    each_text("", &mut value.clone(), &mut |name, value| {
        known.extend(find(name, value).into_iter().map(|found| value[found.span].to_owned()));
    });
    let mut spans = Vec::new();
    for part in known.iter().flat_map(|secret| secret.lines()).filter(|part| !part.is_empty()) {
        let is_whole_word = |span: &Range<usize>| {
            !text[..span.start].ends_with(char::is_alphanumeric) && !text[span.end..].starts_with(char::is_alphanumeric)
        };
        let places = text.match_indices(part).map(|(start, _)| start..start + part.len());
        spans.extend(places.filter(|span| part.len() >= SHORT || is_whole_word(span)));
    }
    // A secret that is written with escapes does not occur as itself.
    for quoted in QUOTED.find_iter(text).filter(|quoted| quoted.as_str().contains('\\')) {
        let said: String = serde_json::from_str(quoted.as_str()).unwrap_or_default();
        if known.iter().any(|secret| said.contains(secret) && !quoted.as_str().contains(secret)) {
            spans.push(quoted.start() + 1..quoted.end() - 1);
        }
    }
    // The value has nothing of comments, nor of entries that a repeated key hides.
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let found = find("", line.trim_end()).into_iter().map(|found| found.span);
        let found = found.filter(|span| span.len() >= SHORT && !line[span.clone()].starts_with(['{', '[']));
        spans.extend(found.map(|span| start + span.start..start + span.end));
        start += line.len();
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}
