//! Which text stands for more than one place in a document, through an alias or a `<<`.

use std::collections::HashSet;

use super::TextLayout;
use crate::syntax::{Node, Style};

pub(super) struct Anchors<'t> {
    text: &'t str,
    /// Where the entries and items that an alias copies are written.
    copied: HashSet<(u32, u32)>,
    /// The names that aliases use.
    used: HashSet<&'t str>,
}

fn place(node: Node<'_>) -> (u32, u32) {
    (node.origin().key.start, node.origin().value.start)
}

impl<'t> Anchors<'t> {
    pub fn of(layout: &TextLayout<'t>) -> Self {
        let mut anchors = Self { text: layout.text, copied: HashSet::new(), used: HashSet::new() };
        anchors.visit(layout.tree.root(), false);
        anchors
    }

    fn visit(&mut self, node: Node<'_>, is_copy: bool) {
        let origin = node.origin();
        let (is_copy, is_alias) = (is_copy || origin.merged, origin.style == Style::Alias);
        if is_copy {
            self.copied.insert(place(node));
        }
        if is_alias {
            self.used.extend(self.text[origin.value.range()].strip_prefix('*'));
        }
        node.entries().chain(node.items()).for_each(|child| self.visit(child, is_copy || is_alias));
    }

    /// Whether renaming or removing this entry or item would show elsewhere.
    pub fn shares_entry(&self, node: Node<'_>) -> bool {
        self.copied.contains(&place(node))
    }

    /// Whether replacing this value would show elsewhere.
    pub fn shares_value(&self, node: Node<'_>) -> bool {
        let before = self.text[..node.origin().value.start as usize].trim_end();
        let word = before.rsplit([' ', '\n', '[', '{', ',']).next().unwrap_or_default();
        self.shares_entry(node) || word.strip_prefix('&').is_some_and(|name| self.used.contains(name))
    }

    /// Whether adding to this mapping or list would show elsewhere.
    pub fn shares_children(&self, node: Node<'_>) -> bool {
        node.origin().style == Style::Alias
            || self.shares_value(node)
            || node.written_children().any(|child| self.shares_entry(child))
    }
}
