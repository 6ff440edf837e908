//! Reading a changed text again, but only the object or array in which it changed. Linking makes several changes for
//! each entry, to a file that can hold megabytes of a client's own state.

use std::ops::Range;

use serde_json::Value;

use super::{JsonText, MAX_NESTING, Node};
use crate::Diagnosis;
use crate::files::MAX_BYTES;

impl JsonText {
    /// Takes on `text`, which differs from the present one only within `changed`.
    pub(super) fn become_text(&mut self, text: String, changed: &Range<usize>) -> Result<(), Diagnosis> {
        match self.reread_part(&text, changed) {
            Some(()) => self.text = text,
            // This also places an error by the lines of the whole text.
            None => *self = Self::parse(text)?,
        }
        Ok(())
    }

    fn reread_part(&mut self, text: &str, changed: &Range<usize>) -> Option<()> {
        let steps = self.root.steps_to(changed);
        let old = steps.iter().fold(&self.root, |node, step| &node.members[*step].node).span.clone();
        if steps.is_empty() || text.len() > MAX_BYTES {
            return None;
        }
        let new = old.start..old.end + text.len() - self.text.len();
        let Self { value, mut root, .. } = Self::parse(&text[new.clone()]).ok()?;
        if root.span != (0..new.len()) || steps.len() + root.depth() >= MAX_NESTING {
            return None;
        }
        let (mut node, mut slot) = (&self.root, &mut self.value);
        for step in &steps {
            let member = &node.members[*step];
            slot = match slot {
                Value::Array(items) => items.get_mut(*step)?,
                object => object.get_mut(&member.key)?,
            };
            node = &member.node;
        }
        *slot = value;
        root.shift(0, &|at| at + new.start);
        self.root.shift(old.end, &|at| at - old.end + new.end);
        *steps.iter().fold(&mut self.root, |node, step| &mut node.members[*step].node) = root;
        Some(())
    }
}

impl Node {
    /// The members that lead to the innermost object or array that has `range` between its brackets.
    fn steps_to(&self, range: &Range<usize>) -> Vec<usize> {
        let (mut node, mut steps) = (self, Vec::new());
        while let Some(step) = node.members.iter().position(|it| it.node.span.start < range.start && range.end < it.node.span.end)
            // What a repeated key hides has no place in the value.
            && node.members[step + 1..].iter().all(|later| later.key != node.members[step].key)
        {
            node = &node.members[step].node;
            steps.push(step);
        }
        steps
    }

    fn depth(&self) -> usize {
        1 + self.members.iter().map(|member| member.node.depth()).max().unwrap_or(0)
    }

    /// Moves every position that is at `from` or later.
    fn shift(&mut self, from: usize, moved: &impl Fn(usize) -> usize) {
        let shift = |span: &mut Range<usize>| {
            let place = |at| if at >= from { moved(at) } else { at };
            *span = place(span.start)..place(span.end);
        };
        if self.span.end < from {
            return;
        }
        shift(&mut self.span);
        for member in &mut self.members {
            shift(&mut member.key_span);
            member.node.shift(from, moved);
        }
    }
}
