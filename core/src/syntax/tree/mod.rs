//! The tolerant tree that every rule reads, whether it came from YAML or from admission JSON.
//!
//! A tree is two flat buffers, so building one costs a handful of allocations however large it is.

mod de;
mod index;
mod json;
mod node;
mod path;
mod read;

pub(crate) use de::{Mismatch, further_mismatches, typed, typed_in_part};
pub(crate) use index::Index;
pub(crate) use json::JsonError;
pub(crate) use node::Node;
pub(crate) use path::{Path, Step};
pub(crate) use read::{FromNode, fill_fields, from_fields, from_serde, require_shape};

use std::ops::Range;

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String,
    List,
    Map,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "nothing",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::String => "a string",
            Self::List => "a list",
            Self::Map => "a mapping",
        }
    }
}

/// How a value is written in YAML.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Style {
    #[default]
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
    Flow,
    Alias,
}

/// Where a value and its key stand in their document. Trees read from JSON have none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spans {
    pub key: Span,
    pub value: Span,
    pub style: Style,
    /// Brought in by `<<`, so written in another mapping.
    pub merged: bool,
}

/// One value. Slots are stored parent first, and a slot's descendants run up to `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub shape: Shape,
    pub parent: u32,
    pub end: u32,
    /// The position among a list's items.
    pub index: u32,
    pub key: Span,
    /// A scalar as it was typed.
    pub text: Span,
    /// Overridden by a later entry with the same key.
    pub shadowed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tree<'s> {
    pub slots: Vec<Slot>,
    pub origins: Vec<Spans>,
    /// A text that strings are borrowed from where they can be. Spans count through it, and on through `strings`.
    source: &'s str,
    strings: String,
}

impl Tree<'_> {
    pub fn with_capacity(slots: usize, bytes: usize) -> Self {
        Self { slots: Vec::with_capacity(slots), strings: String::with_capacity(bytes), ..Self::default() }
    }

    /// With a copy of the text that it borrows from, at the start of its strings.
    pub fn into_owned(self) -> Tree<'static> {
        Tree { strings: [self.source, &self.strings].concat(), source: "", slots: self.slots, origins: self.origins }
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    /// Every node, the root first, and shadowed ones included.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        (0..self.slots.len() as u32).map(|id| Node::new(self, id))
    }

    #[inline(always)]
    pub fn intern(&mut self, text: &str) -> Span {
        if text.is_empty() {
            return Span::default();
        }
        let mut start = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if start >= self.source.len() {
            start = self.source.len() + self.strings.len();
            self.strings.push_str(text);
        }
        Span::new(start, start + text.len())
    }

    /// The buffer that holds a span, and where in it.
    #[inline(always)]
    fn locate(&self, span: Span) -> (&str, Range<usize>) {
        match (span.start as usize).checked_sub(self.source.len()) {
            Some(start) => (&self.strings, start..start + span.range().len()),
            None => (self.source, span.range()),
        }
    }

    pub fn string(&self, span: Span) -> &str {
        let (buffer, range) = self.locate(span);
        buffer.get(range).unwrap_or_default()
    }

    /// The hottest comparison there is. In WebAssembly, `==` on strings is a call that goes byte by byte.
    #[inline(always)]
    fn spells(&self, span: Span, text: &str) -> bool {
        if (span.end - span.start) as usize != text.len() {
            return false;
        }
        let (buffer, range) = self.locate(span);
        let (own, text) = (buffer.as_bytes().get(range).unwrap_or_default(), text.as_bytes());
        match text.len() {
            4..=8 => ends::<4>(own) == ends::<4>(text),
            9..=16 => ends::<8>(own) == ends::<8>(text),
            _ => own == text,
        }
    }

    /// Adds a value. A list or map takes all that is pushed until it is closed.
    #[inline(always)]
    pub fn push(&mut self, parent: u32, key: Span, index: u32, shape: Shape, text: &str) -> u32 {
        let (id, text) = (self.slots.len() as u32, self.intern(text));
        self.slots.push(Slot { shape, parent, end: id + 1, index, key, text, shadowed: false });
        id
    }

    pub fn close(&mut self, id: u32) {
        self.slots[id as usize].end = self.slots.len() as u32;
    }

    /// The ids directly below `id`, shadowed ones included.
    pub fn children(&self, id: u32) -> impl Iterator<Item = u32> + Clone {
        let end = self.slots[id as usize].end;
        let within = move |child: u32| (child < end).then_some(child);
        std::iter::successors(within(id + 1), move |&child| within(self.slots[child as usize].end))
    }
}

/// The first and the last `N` bytes, as numbers.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<(u64, u64)> {
    let number = |chunk: &[u8; N]| {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(chunk);
        u64::from_le_bytes(wide)
    };
    Some((number(bytes.first_chunk()?), number(bytes.last_chunk()?)))
}
