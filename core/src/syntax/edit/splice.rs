//! The bytes that change when one value, mapping or list does. Nothing here is trusted: the result is read back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::{Value, json};

use super::layout::TextLayout;
use crate::syntax::yaml::emit;
use crate::syntax::{Node, Shape, Style};

/// New text for a stretch of the old.
pub(super) struct Splice {
    pub range: Range<usize>,
    pub text: String,
    /// The text is whole lines, so it must start on a line of its own.
    pub is_lines: bool,
}

impl Splice {
    fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into(), is_lines: false }
    }

    fn lines(at: usize, text: String) -> Self {
        Self { range: at..at, text, is_lines: true }
    }
}

/// Gives an entry another key, in the quotes that the old one had.
pub(super) fn rename(layout: &TextLayout<'_>, entry: Node<'_>, key: &str) -> Splice {
    let range = entry.origin().key.range();
    let quote = layout.text[range.clone()].get(..1).filter(|first| matches!(*first, "\"" | "'")).unwrap_or_default();
    Splice::replace(range, format!("{quote}{key}{quote}"))
}

/// Replaces a value by its `spelling`-th spelling, if it has that many. The least invasive come first.
pub(super) fn replace(layout: &TextLayout<'_>, node: Node<'_>, value: &Value, spelling: usize) -> Option<Splice> {
    let (range, style) = (node.origin().value.range(), node.origin().style);
    let is_block = style != Style::Flow && matches!(node.shape(), Shape::List | Shape::Map);
    if is_block && (value.is_array() || value.is_object()) && spelling == 0 {
        let start = layout.start_of(node.written_children().next()?)?;
        return Some(Splice::replace(start..layout.end_of(node), layout.block(value, layout.column(start)).trim()));
    }
    let mut spellings = Vec::new();
    if let Value::String(new) = value {
        let written = &layout.text[range.clone()];
        if style == Style::Block || written.contains('\n') {
            spellings.extend(patch(written, node.text(), new));
        }
        match style {
            Style::SingleQuoted => spellings.push(format!("'{}'", new.replace('\'', "''"))),
            Style::Plain if node.parent().origin().style == Style::Flow => {
                spellings.push(emit::flow(value, layout.order, layout.is_json));
            }
            Style::Plain => spellings.push(emit::string(new)),
            _ => {}
        }
        spellings.push(emit::double_quoted(new));
    } else {
        spellings.push(emit::flow(value, layout.order, layout.is_json));
    }
    spellings.into_iter().nth(spelling).map(|text| Splice::replace(range, text))
}

/// Changes only what differs within a value that spans lines, trying each place where the old part stands.
fn patch(written: &str, old: &str, new: &str) -> Vec<String> {
    let (old, new) = (old.trim_end(), new.trim_end());
    let same = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    let head = same(&mut old.chars(), &mut new.chars());
    let tail = same(&mut old[head..].chars().rev(), &mut new[head..].chars().rev());
    let (from, to) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    written
        .match_indices(from)
        .take(64)
        .map(|(at, _)| [&written[..at], to, &written[at + from.len()..]].concat())
        .collect()
}

/// Gives a value to a key that has none.
pub(super) fn fill(layout: &TextLayout<'_>, node: Node<'_>, value: &Value) -> Option<Vec<Splice>> {
    let origin = Some(node.origin()).filter(|_| node.parent().shape() == Shape::Map)?;
    let colon = origin.key.end as usize + layout.text[origin.key.end as usize..].find(':')? + 1;
    let is_spelled_out = matches!(layout.text.get(origin.value.range()), Some("~" | "null" | "Null" | "NULL"));
    let old = colon..if is_spelled_out { colon.max(origin.value.end as usize) } else { colon };
    if node.parent().origin().style == Style::Flow || !(value.is_object() || value.is_array()) {
        return Some(vec![Splice::replace(old, format!(" {}", emit::flow(value, layout.order, layout.is_json)))]);
    }
    let step = if value.is_array() { layout.indent.list } else { layout.indent.map };
    let lines = layout.block(value, layout.column(origin.key.start as usize) + step);
    let below = layout.line_end(old.end);
    Some(vec![Splice::replace(old, ""), Splice::lines(below, lines)])
}

/// A new entry of a mapping, or with no key a new item of a list.
pub(super) struct Addition<'a> {
    pub key: Option<&'a str>,
    pub value: &'a Value,
}

impl Addition<'_> {
    /// A mapping or list that holds just this.
    fn wrapped(&self) -> Value {
        self.key.map_or_else(|| json!([self.value]), |key| json!({key: self.value}))
    }
}

/// A mapping or list that is to gain or lose children.
pub(super) struct Collection<'a, 't> {
    layout: &'a TextLayout<'t>,
    node: Node<'t>,
    children: Vec<Node<'t>>,
}

impl<'a, 't> Collection<'a, 't> {
    pub fn new(layout: &'a TextLayout<'t>, node: Node<'t>) -> Self {
        let is_child = |child: &Node<'_>| node.shape() != Shape::Map || !child.key().is_empty();
        Self { layout, node, children: node.written_children().filter(is_child).collect() }
    }

    fn is_flow(&self) -> bool {
        self.node.origin().style == Style::Flow
    }

    pub fn add(&self, additions: Vec<Addition<'_>>) -> Option<Vec<Splice>> {
        if self.is_flow() { self.add_inline(&additions).map(|splice| vec![splice]) } else { self.add_lines(additions) }
    }

    fn add_inline(&self, additions: &[Addition<'_>]) -> Option<Splice> {
        let layout = self.layout;
        let (at, margin) = match self.children.last() {
            Some(&last) => (layout.end_of(last), layout.margin(layout.start_of(last)?)),
            None => (self.node.origin().value.start as usize + 1, None),
        };
        let comma = margin.map_or(", ".into(), |margin| format!(",{}{margin}", layout.newline));
        let unwrapped = |addition: &Addition<'_>| {
            let text = emit::flow(&addition.wrapped(), layout.order, layout.is_json);
            text[1..text.len() - 1].to_owned()
        };
        let lead = if self.children.is_empty() { "" } else { comma.as_str() };
        let added: Vec<_> = additions.iter().map(unwrapped).collect();
        Some(Splice::replace(at..at, format!("{lead}{}", added.join(&comma))))
    }

    /// A key goes to its conventional place, and an item to the end.
    fn add_lines(&self, mut additions: Vec<Addition<'_>>) -> Option<Vec<Splice>> {
        let layout = self.layout;
        let column = layout.column(layout.start_of(*self.children.first()?)?);
        let rank_of = |addition: &Addition<'_>| addition.key.map_or(usize::MAX, layout.order);
        additions.sort_by_cached_key(rank_of);
        let mut places = HashMap::new();
        let splice = |addition: &Addition<'_>| {
            let at = *places.entry(rank_of(addition)).or_insert_with_key(|&rank| self.line_for(rank));
            Splice::lines(at, layout.block(&addition.wrapped(), column))
        };
        Some(additions.iter().map(splice).collect())
    }

    fn line_for(&self, rank: usize) -> usize {
        let layout = self.layout;
        let (neighbour, goes_above) = match self.children.iter().rfind(|child| (layout.order)(child.key()) <= rank) {
            Some(&previous) => (previous, self.node.shape() == Shape::Map && layout.is_open_ended(previous)),
            None => (self.children[0], true),
        };
        layout.line_above(neighbour).filter(|_| goes_above).unwrap_or_else(|| layout.line_below(neighbour))
    }

    /// Each removed child's id, with the splice that removes it where there is one.
    pub fn removals(&self, removed: &HashSet<u32>) -> impl Iterator<Item = (u32, Option<Splice>)> {
        let last_kept = self.children.iter().rposition(|child| !removed.contains(&child.id()));
        let removed = self.children.iter().enumerate().filter(|(_, child)| removed.contains(&child.id()));
        removed.map(move |(position, &child)| match self.is_flow() {
            true => (child.id(), self.remove_inline(position, last_kept)),
            false => (child.id(), self.remove_lines(child)),
        })
    }

    /// A child takes the comma after it along or, with nothing left after it, the one before.
    fn remove_inline(&self, position: usize, last_kept: Option<usize>) -> Option<Splice> {
        let (layout, children) = (self.layout, &self.children);
        let (start, end) = (layout.start_of(children[position])?, layout.end_of(children[position]));
        let range = match position.checked_sub(1) {
            _ if Some(position) < last_kept => start..layout.start_of(children[position + 1])?,
            Some(previous) => layout.end_of(children[previous])..end,
            None => start..end,
        };
        Some(Splice::replace(range, ""))
    }

    /// The comments on its lines stay, each on a line of its own.
    fn remove_lines(&self, child: Node<'_>) -> Option<Splice> {
        let layout = self.layout;
        let start = layout.start_of(child)?;
        let margin = layout.margin(start)?;
        let range = start - margin.len()..layout.line_end(layout.end_of(child).max(start));
        let comments = layout.comments_in(range.clone()).iter();
        let text = comments.map(|span| format!("{margin}{}{}", &layout.text[span.range()], layout.newline)).collect();
        Some(Splice { range, text, is_lines: true })
    }
}
