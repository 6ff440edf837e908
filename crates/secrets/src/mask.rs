//! Replaces the secrets that Patchbay knows with `••••` in text that is logged, stored or shown.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use arc_swap::ArcSwapOption;
use indexmap::IndexSet;
use parking_lot::Mutex;
use patchbay_config::{MASK, secrets_in_text};

use crate::ordinary::{is_well_known_password, stands_as_secret};
use crate::printed_forms::printed_forms;

/// Tokens that are refreshed for months would pile up, so each source of changing secrets keeps only its latest.
const MAX_FORMS_PER_SOURCE: usize = 20_000;

/// Past this total size of the secrets, the matcher is built as an NFA and not as the faster DFA. A DFA takes a table
/// row for each byte of each secret, and quadratic time to build for a repetitive secret. OAuth tokens run to
/// kilobytes.
const MAX_DFA_BYTES: usize = 2048;

/// Hides known secrets in text that is to be logged, stored or shown. Clones share what they have learnt.
#[derive(Clone, Default)]
pub struct Masker(Arc<Shared>);

#[derive(Default)]
struct Shared {
    forms: Mutex<KnownForms>,
    /// Finds all of `forms`. It is replaced whole, so that masking takes no lock.
    matcher: ArcSwapOption<Matcher>,
}

struct Matcher {
    forms: AhoCorasick,
    /// For each form, whether it is also [ordinary text](crate::ordinary).
    is_ordinary: Vec<bool>,
}

/// The [`printed_forms`] of the secrets that have been learnt.
#[derive(Default)]
struct KnownForms {
    /// The forms that are never forgotten.
    permanent: HashSet<String>,
    /// The forms of secrets that get replaced, by their source and with the oldest first. A source that has too many
    /// loses only its own.
    changing: HashMap<String, IndexSet<String>>,
    /// The forms of texts that are [ordinary](crate::ordinary), whether or not a secret equals one.
    ordinary: HashSet<String>,
}

impl Masker {
    /// Remembers the secrets of 8 characters or more for good, also as they look inside JSON or a URL.
    pub fn learn(&self, secrets: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut known = self.0.forms.lock();
        let count_before = known.permanent.len();
        for secret in secrets {
            known.permanent.extend(printed_forms(secret.as_ref()));
        }
        if known.permanent.len() > count_before {
            self.rebuild_matcher(&known);
        }
    }

    /// Like [`Self::learn`], but also learns the secrets inside each value, such as a sign-in's tokens or a URL's
    /// password.
    pub fn learn_stored(&self, values: &[String]) {
        self.learn(values);
        let inner_secrets: Vec<String> = values.iter().flat_map(|value| secrets_in_value("", value)).collect();
        self.learn(inner_secrets);
    }

    /// Like [`Self::learn`], for secrets that `source` keeps replacing, such as the tokens of one sign-in. The oldest
    /// ones of that source are forgotten in the end.
    pub fn learn_changing(&self, source: &str, secrets: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut known = self.0.forms.lock();
        let forms = known.changing.entry(source.to_owned()).or_default();
        let count_before = forms.len();
        for secret in secrets {
            for form in printed_forms(secret.as_ref()) {
                // A form that is still in use moves to the end, where it is forgotten last.
                forms.shift_remove(&form);
                forms.insert(form);
            }
        }
        if forms.len() > count_before {
            let excess = forms.len().saturating_sub(MAX_FORMS_PER_SOURCE);
            forms.drain(..excess);
            self.rebuild_matcher(&known);
        }
    }

    /// Remembers what is plainly secret, by its name or its form, in the variables of an environment. Each client
    /// brings its own, so these count as changing secrets.
    pub fn recognise(&self, variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        let mut secrets = Vec::new();
        for (name, value) in variables {
            secrets.extend(secrets_in_value(name.as_ref(), value.as_ref()));
        }
        self.learn_changing("environment", secrets);
    }

    /// Remembers texts that are no secret in themselves, such as a server's name or a folder. A secret that equals one
    /// is masked only after a secret's name, or as the password in a URL.
    pub fn learn_ordinary(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut known = self.0.forms.lock();
        let count_before = known.ordinary.len();
        for text in texts {
            known.ordinary.extend(printed_forms(text.as_ref()));
        }
        if known.ordinary.len() > count_before && self.0.matcher.load().is_some() {
            self.rebuild_matcher(&known);
        }
    }

    fn rebuild_matcher(&self, known: &KnownForms) {
        let forms: Vec<&String> = known.permanent.iter().chain(known.changing.values().flatten()).collect();
        let total_bytes: usize = forms.iter().map(|form| form.len()).sum();
        let is_ordinary =
            forms.iter().map(|form| known.ordinary.contains(*form) || is_well_known_password(form)).collect();
        let mut builder = AhoCorasick::builder();
        if total_bytes > MAX_DFA_BYTES {
            builder.kind(Some(AhoCorasickKind::ContiguousNFA));
        }
        // Building fails only past two billion states; what was known before then stays masked.
        if let Ok(forms) = builder.build(forms) {
            self.0.matcher.store(Some(Arc::new(Matcher { forms, is_ordinary })));
        }
    }

    /// `text` with `••••` for every known secret. It takes no lock, and valid JSON stays valid.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = self.find(text);
        if spans.is_empty() {
            return text.into();
        }
        let masked = mask_spans(text, &spans);
        if !is_json(&masked) && is_json(text) {
            return mask_whole_json_values(text, &spans).into();
        }
        masked.into()
    }

    /// [`Masker::mask`] for the first `limit` bytes of `text`. A secret that the cut runs through is masked too, if
    /// `text` goes on for [`Masker::longest`] more bytes or to its true end.
    pub fn mask_start<'a>(&self, text: &'a str, limit: usize) -> Cow<'a, str> {
        if text.len() <= limit {
            return self.mask(text);
        }
        let cut = text.floor_char_boundary(limit);
        let searched = &text[..text.ceil_char_boundary(cut + self.longest())];
        let mut spans = self.find(searched);
        spans.retain(|span| span.start < cut);
        match spans.last() {
            Some(last) => mask_spans(&text[..last.end.max(cut)], &spans).into(),
            None => text[..cut].into(),
        }
    }

    /// The length in bytes of the longest form of any known secret.
    pub fn longest(&self) -> usize {
        self.0.matcher.load().as_ref().map_or(0, |matcher| matcher.forms.max_pattern_len())
    }

    /// Where `text` has known secrets. Those that overlap are joined, so that no end of either shows.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        let matcher = self.0.matcher.load();
        let Some(matcher) = matcher.as_ref() else { return spans };
        // This search is the faster one, and most texts have no secret.
        if !matcher.forms.is_match(text) {
            return spans;
        }
        // Matches arrive in the order of their ends.
        for found in matcher.forms.find_overlapping_iter(text) {
            let mut span = found.range();
            if matcher.is_ordinary[found.pattern().as_usize()] && !stands_as_secret(text, span.clone()) {
                continue;
            }
            while let Some(overlapping) = spans.pop_if(|last| last.end > span.start) {
                span.start = span.start.min(overlapping.start);
            }
            spans.push(span);
        }
        spans
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

fn secrets_in_value(name: &str, value: &str) -> Vec<String> {
    let spans = secrets_in_text(value, &serde_json::json!({name: value}));
    spans.into_iter().filter_map(|span| value.get(span)).map(str::to_owned).collect()
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn mask_spans(text: &str, spans: &[Range<usize>]) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for span in spans {
        masked.push_str(&text[copied_up_to..span.start]);
        masked.push_str(MASK);
        copied_up_to = span.end;
    }
    masked + &text[copied_up_to..]
}

/// For JSON in which a secret is a number, cuts through an escape or spans several values: every string and number
/// that the secret touches is masked whole.
fn mask_whole_json_values(json: &str, spans: &[Range<usize>]) -> String {
    let mut masked = String::with_capacity(json.len());
    let mut start = 0;
    while let Some(first) = json[start..].chars().next() {
        let length = match first {
            '"' => string_length(&json[start..]),
            '-' | '0'..='9' => json[start..].bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count(),
            other => {
                masked.push(other);
                start += other.len_utf8();
                continue;
            }
        };
        let end = start + length;
        let next_span = spans.get(spans.partition_point(|span| span.end <= start));
        if next_span.is_some_and(|span| span.start < end) {
            masked.extend(["\"", MASK, "\""]);
        } else {
            masked.push_str(&json[start..end]);
        }
        start = end;
    }
    masked
}

/// The length of the string that `json` starts with, including its quotes.
fn string_length(json: &str) -> usize {
    let mut position = 1;
    while let Some(byte) = json.as_bytes().get(position) {
        match byte {
            b'"' => return position + 1,
            b'\\' => position += 2,
            _ => position += 1,
        }
    }
    json.len()
}
