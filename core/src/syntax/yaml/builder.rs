//! Builds a [`Tree`] from values in the order they are written: expands aliases and merges, and holds the limits.

use std::collections::BTreeMap;

use super::error::{SyntaxError, error};
use super::{Loaded, MAX_DEPTH, MAX_VALUES, Piece, scalar};
use crate::syntax::{Shape, Span, Spans, Style, Tree};

struct Open {
    id: u32,
    anchor: Option<String>,
    items: u32,
    /// The key whose value comes next.
    key: Option<PendingKey>,
    /// The value being read belongs to `<<`.
    merging: bool,
}

#[derive(Clone, Copy, Default)]
struct PendingKey {
    text: Span,
    written: Span,
}

/// A scalar as it was written, before it is given a type.
pub(super) struct Scalar<'a> {
    pub value: &'a str,
    pub style: Style,
    pub span: Span,
    pub tag: Option<&'a str>,
    pub anchor: Option<&'a str>,
}

pub(super) struct TreeBuilder {
    loaded: Loaded,
    open: Vec<Open>,
    /// The value of each anchor, or `None` while that value is still being read.
    anchors: BTreeMap<String, Option<u32>>,
    /// What aliases may still add.
    alias_budget: usize,
    /// Reused by every mapping to sort its keys.
    scratch: Vec<u32>,
}

impl TreeBuilder {
    pub fn new(Piece { text, alias_allowance, .. }: Piece<'_>) -> Self {
        let slots = (text.len() / 20).min(1 << 16);
        let mut tree = Tree::with_capacity(slots, text.len() * 3 / 4);
        tree.origins.reserve(slots);
        Self {
            loaded: Loaded { tree, ..Loaded::default() },
            open: Vec::new(),
            anchors: BTreeMap::new(),
            alias_budget: alias_allowance + text.len().min(MAX_VALUES / 2),
            scratch: Vec::new(),
        }
    }

    /// An empty document gives a tree whose root is null.
    pub fn build(mut self) -> Loaded {
        let tree = &mut self.loaded.tree;
        if tree.slots.is_empty() {
            tree.push(0, Span::default(), 0, Shape::Null, "");
        }
        tree.slots.shrink_to_fit();
        tree.origins.shrink_to_fit();
        self.loaded
    }

    /// Where the innermost list or mapping starts, if that is in flow style.
    pub fn open_bracket(&self) -> Option<usize> {
        let origin = &self.loaded.tree.origins[self.open.last()?.id as usize];
        (origin.style == Style::Flow).then_some(origin.value.start as usize)
    }

    fn wants_key(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.key.is_none() && self.loaded.tree.slots[open.id as usize].shape == Shape::Map)
    }

    pub fn scalar(&mut self, Scalar { value, style, span, tag, anchor }: Scalar<'_>) -> Result<(), SyntaxError> {
        self.check_size(span)?;
        let (shape, text) = match tag {
            Some(tag) => scalar::resolve_tagged(tag, value, span)?,
            None if style == Style::Plain => (scalar::resolve(value), value.into()),
            None => (Shape::String, value.into()),
        };
        if matches!(shape, Shape::Float(value) if !value.is_finite()) {
            return error(span, "JSON, which kubectl sends, has no infinity and no NaN", "put the value in quotes");
        }
        if !self.wants_key() {
            let id = self.push(shape, &text, style, span);
            return self.finish(id, anchor);
        }
        if let Some(anchor) = anchor {
            // The alias needs a value to copy, which the mapping must not show.
            let parent = self.open.last().map_or(0, |open| open.id);
            let id = self.loaded.tree.push(parent, Span::default(), 0, shape, &text);
            self.loaded.tree.slots[id as usize].shadowed = true;
            self.loaded.tree.origins.push(Spans { value: span, style, ..Spans::default() });
            self.anchors.insert(anchor.into(), Some(id));
        }
        let merging = value == "<<" && tag.map_or(style == Style::Plain, scalar::allows_merge);
        self.key(shape, &text, merging, span)
    }

    #[inline(always)]
    fn key(&mut self, shape: Shape, text: &str, merging: bool, written: Span) -> Result<(), SyntaxError> {
        let tree = &mut self.loaded.tree;
        let text = if shape == Shape::String { tree.intern(text) } else { tree.intern(&key_text(shape, written)?) };
        if let Some(open) = self.open.last_mut() {
            (open.key, open.merging) = (Some(PendingKey { text, written }), merging);
        }
        Ok(())
    }

    /// Takes the place of the next value: its parent, key and index.
    fn next_place(&mut self) -> (u32, PendingKey, u32) {
        let Some(open) = self.open.last_mut() else { return Default::default() };
        open.items += 1;
        (open.id, open.key.take().unwrap_or_default(), open.items - 1)
    }

    #[inline(always)]
    fn push(&mut self, shape: Shape, text: &str, style: Style, value: Span) -> u32 {
        let (parent, key, index) = self.next_place();
        self.loaded.tree.origins.push(Spans { key: key.written, value, style, merged: false });
        self.loaded.tree.push(parent, key.text, index, shape, text)
    }

    /// Opens a list or a mapping, which takes all values until its [`end`](Self::end).
    pub fn start(&mut self, shape: Shape, style: Style, anchor: Option<&str>, span: Span) -> Result<(), SyntaxError> {
        if self.wants_key() {
            return self.key(shape, "", false, span);
        }
        self.check_size(span)?;
        self.check_depth(1, span)?;
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor.into(), None);
        }
        let id = self.push(shape, "", style, span);
        self.open.push(Open { id, anchor: anchor.map(String::from), items: 0, key: None, merging: false });
        Ok(())
    }

    fn check_size(&self, span: Span) -> Result<(), SyntaxError> {
        if self.loaded.tree.slots.len() > MAX_VALUES {
            return error(span, format!("the document has more than {MAX_VALUES} values"), "split it with `---`");
        }
        Ok(())
    }

    fn check_depth(&self, more: usize, span: Span) -> Result<(), SyntaxError> {
        if self.open.len() + more > MAX_DEPTH {
            return error(span, format!("the document nests more than {MAX_DEPTH} levels deep"), "flatten it");
        }
        Ok(())
    }

    /// `bracket` is the closing bracket, if there is one.
    pub fn end(&mut self, bracket: Span) -> Result<(), SyntaxError> {
        let Some(Open { id, anchor, .. }) = self.open.pop() else { return Ok(()) };
        let tree = &mut self.loaded.tree;
        tree.close(id);
        let origin = &mut tree.origins[id as usize];
        if origin.style == Style::Flow {
            origin.value.end = origin.value.end.max(bracket.end);
        }
        if tree.slots[id as usize].shape == Shape::Map {
            self.shadow_repeated_keys(id);
        }
        // An anchor of the same name within this value came later, and so stays.
        let anchor = anchor.as_deref().filter(|anchor| self.anchors.get(*anchor) == Some(&None));
        self.finish(id, anchor)
    }

    /// Of entries with one key, the last counts.
    fn shadow_repeated_keys(&mut self, map: u32) {
        let tree = &self.loaded.tree;
        // Most mappings are small, and their keys differ in length or in how they end.
        let mut seen = 0u128;
        let is_new = |id: u32| {
            let key = tree.string(tree.slots[id as usize].key);
            let bit = 1 << ((key.len() * 7 + usize::from(key.bytes().next_back().unwrap_or(0))) % 128);
            let is_new = seen & bit == 0;
            seen |= bit;
            is_new
        };
        if tree.children(map).all(is_new) {
            return;
        }
        let key = |id: u32| tree.string(tree.slots[id as usize].key);
        self.scratch.clear();
        self.scratch.extend(tree.children(map).filter(|&id| !tree.slots[id as usize].shadowed));
        self.scratch.sort_unstable_by_key(|&id| (key(id).len(), key(id), id));
        let mut shadowed = Vec::new();
        for group in self.scratch.chunk_by(|&a, &b| key(a) == key(b)).filter(|group| group.len() > 1) {
            shadowed.extend_from_slice(&group[..group.len() - 1]);
            let written = group.iter().copied().filter(|&id| !tree.origins[id as usize].merged);
            self.loaded.duplicates.extend(written.clone().skip(1).zip(written));
        }
        for id in shadowed {
            self.loaded.tree.slots[id as usize].shadowed = true;
        }
    }

    pub fn alias(&mut self, anchor: &str, span: Span) -> Result<(), SyntaxError> {
        self.check_size(span)?;
        let target = match self.anchors.get(anchor) {
            Some(&Some(target)) => target,
            Some(None) => return error(span, "an anchor contains an alias of itself", "write the value out"),
            None => {
                let help = "define the anchor above, in this document; put text that starts with `*` in quotes";
                return error(span, "while parsing node, found unknown anchor", help);
            }
        };
        if self.wants_key() {
            let slot = self.loaded.tree.slots[target as usize];
            let text = self.loaded.tree.string(slot.text).to_owned();
            return self.key(slot.shape, &text, false, span);
        }
        let (parent, key, index) = self.next_place();
        let id = self.copy(target, parent, span)?;
        let tree = &mut self.loaded.tree;
        let slot = &mut tree.slots[id as usize];
        (slot.key, slot.index, slot.shadowed) = (key.text, index, false);
        tree.origins[id as usize] = Spans { key: key.written, value: span, style: Style::Alias, merged: false };
        self.finish(id, None)
    }

    /// Copies a value and all below it. Each copy is paid for first, so a bomb is refused before it goes off.
    fn copy(&mut self, source: u32, parent: u32, span: Span) -> Result<u32, SyntaxError> {
        let range = source as usize..self.loaded.tree.slots[source as usize].end as usize;
        let (mut cost, mut depth, mut ends) = (0, 0, Vec::new());
        for (id, slot) in range.clone().zip(&self.loaded.tree.slots[range.clone()]) {
            cost += 1 + (slot.text.range().len() + slot.key.range().len()) / 64;
            while ends.pop_if(|end| *end <= id).is_some() {}
            ends.push(slot.end as usize);
            depth = depth.max(ends.len() - 1);
        }
        self.check_depth(depth, span)?;
        let Some(left) = self.alias_budget.checked_sub(cost) else {
            return error(
                span,
                "aliases expand to many times the size of the document",
                "write the repeated values out",
            );
        };
        self.alias_budget = left;
        let tree = &mut self.loaded.tree;
        let id = tree.slots.len() as u32;
        tree.slots.extend_from_within(range.clone());
        tree.origins.extend_from_within(range);
        for slot in &mut tree.slots[id as usize..] {
            slot.parent += id - source;
            slot.end += id - source;
        }
        tree.slots[id as usize].parent = parent;
        Ok(id)
    }

    /// Records a complete value with its anchor and its parent.
    #[inline(always)]
    fn finish(&mut self, id: u32, anchor: Option<&str>) -> Result<(), SyntaxError> {
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor.into(), Some(id));
        }
        let Some(open) = self.open.last_mut() else { return Ok(()) };
        let (parent, merging) = (open.id, std::mem::take(&mut open.merging));
        let origins = &mut self.loaded.tree.origins;
        let Spans { key, value, .. } = origins[id as usize];
        let end = &mut origins[parent as usize].value.end;
        *end = (*end).max(key.end).max(if value.end > value.start { value.end } else { 0 });
        if merging { self.merge(id, parent) } else { Ok(()) }
    }

    /// Replaces a `<<` entry by the entries that it names. Of a list, the first mapping wins, so it is copied last.
    #[cold]
    fn merge(&mut self, id: u32, parent: u32) -> Result<(), SyntaxError> {
        let tree = &mut self.loaded.tree;
        tree.slots[id as usize].shadowed = true;
        let span = tree.origins[id as usize].value;
        let maps = if tree.slots[id as usize].shape == Shape::List { tree.children(id).collect() } else { vec![id] };
        if maps.iter().any(|&map| tree.slots[map as usize].shape != Shape::Map) {
            return error(span, "`<<` takes a mapping or a list of mappings", "give it an alias of a mapping");
        }
        let entries = maps.iter().rev().flat_map(|&map| tree.children(map));
        for entry in entries.filter(|&entry| !tree.slots[entry as usize].shadowed).collect::<Vec<_>>() {
            let copy = self.copy(entry, parent, span)?;
            self.loaded.tree.origins[copy as usize].merged = true;
        }
        Ok(())
    }
}

/// JSON's keys are strings, so kubectl spells out a key of another type.
fn key_text(shape: Shape, written: Span) -> Result<String, SyntaxError> {
    match shape {
        Shape::Bool(value) => Ok(value.to_string()),
        Shape::Int(value) => Ok(value.to_string()),
        // The standard library's way to write one would add to the playground's download.
        Shape::Float(value) => {
            Ok(serde_json::to_string(&(value as f32)).unwrap_or_default().trim_end_matches(".0").into())
        }
        _ => error(written, format!("a key cannot be {}", shape.name()), "put the key or the whole value in quotes"),
    }
}
