//! A built field, and how its path is followed through text that it may have come from.

use super::Likeness;
use crate::k8s::items;
use crate::syntax::template::has_placeholder;
use crate::syntax::variables::is_unknown;
use crate::syntax::{Node, Path, Shape, Step};

/// The keys by which an item of a list is known again, wherever in the list it is.
const IDENTITY: [&str; 4] = ["name", "mountPath", "containerPort", "port"];

/// What a finding says of its field.
#[derive(Clone, Default)]
pub(crate) struct Hint {
    /// The offending part of the value, or the item that a list lacks.
    pub part: String,
    /// Values that it was compared with, and that are not at fault.
    pub given: Vec<String>,
    /// The file of the finding that a new key would mend. A generator in its folder is the place for that key.
    pub beside: Option<String>,
}

pub(super) struct BuiltField<'a> {
    pub object: Node<'a>,
    /// The field itself or, if that is absent, its nearest parent.
    pub node: Node<'a>,
    /// From the object down.
    pub hops: Vec<Hop<'a>>,
    /// How many of the hops lead to `node`.
    pub depth: usize,
    pub hint: &'a Hint,
}

#[derive(Clone, Copy)]
pub(super) enum Hop<'a> {
    Key(&'a str),
    /// The built item, and its position.
    Item(Node<'a>, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldShape {
    Scalar,
    Collection,
    Absent,
}

impl<'a> Hop<'a> {
    pub fn key(self) -> Option<&'a str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }
}

impl<'a> BuiltField<'a> {
    pub fn new(root: Node<'a>, address: &'a Path, hint: &'a Hint) -> Self {
        let nearest = root.nearest(address);
        let object = items(root).into_iter().map(|item| item.root).find(|item| item.contains(&nearest)).unwrap_or(root);
        let mut field = Self { object, node: object, hops: Vec::new(), depth: 0, hint };
        for step in &address.0[object.address().0.len()..] {
            let below = field.node.follow(step).filter(|_| field.depth == field.hops.len());
            match (step, below) {
                (Step::Key(key), _) => field.hops.push(Hop::Key(key)),
                (Step::Index(index), Some(item)) => field.hops.push(Hop::Item(item, *index)),
                _ => break,
            }
            if let Some(below) = below.filter(Node::exists) {
                (field.node, field.depth) = (below, field.depth + 1);
            }
        }
        field
    }

    pub fn form(&self) -> FieldShape {
        match self.node.shape() {
            _ if self.depth < self.hops.len() => FieldShape::Absent,
            Shape::Map | Shape::List => FieldShape::Collection,
            _ => FieldShape::Scalar,
        }
    }

    pub fn key(&self) -> &'a str {
        self.hops.last().and_then(|hop| hop.key()).unwrap_or_default()
    }

    /// Whether it is what a patch must repeat to say which object or item it means.
    pub fn is_identity(&self) -> bool {
        match self.hops[..] {
            [Hop::Key("kind" | "apiVersion")] | [Hop::Key("metadata"), Hop::Key("name" | "namespace")] => true,
            [.., Hop::Item(..), Hop::Key(key)] => IDENTITY.contains(&key),
            _ => false,
        }
    }

    /// The name of the nearest item that it is in.
    pub fn item_name(&self) -> &'a str {
        let name = |hop: &Hop<'a>| if let Hop::Item(item, _) = hop { Some(item.name()) } else { None };
        self.hops.iter().rev().find_map(name).unwrap_or_default()
    }

    /// How a written scalar answers to this one, if it does.
    pub fn fit(&self, written: Node<'_>) -> Option<Likeness> {
        let (built, text) = (self.node.text(), written.text());
        let is_name = self.key() == "name" || self.key().ends_with("Name");
        match written.shape() {
            Shape::Null | Shape::Map | Shape::List => None,
            _ if text == built || written.to_json() == self.node.to_json() => Some(Likeness::Verbatim),
            _ => {
                (is_unknown(text) || (is_name && !text.is_empty() && built.contains(text))).then_some(Likeness::Derived)
            }
        }
    }
}

/// How well a written item answers to a built one. Zero if it is another.
pub(super) fn likeness(written: Node<'_>, built: Node<'_>) -> usize {
    let keys = || IDENTITY.into_iter().filter(|key| built.get(key).exists());
    if keys().next().is_none() {
        return 2 * usize::from(written.to_json() == built.to_json());
    }
    let score = |key| match written.get(key).text() {
        text if text == built.get(key).text() => 2,
        text => usize::from(is_unknown(text) || has_placeholder(text)),
    };
    keys().map(score).sum()
}

/// The item of a written list that became the built one. A list that is as long is taken to be in the same order.
pub(super) fn item_in<'t>(list: Node<'t>, built: Node<'_>, position: usize) -> Option<Node<'t>> {
    let scored = list.items().enumerate().map(|(index, item)| ((likeness(item, built), index == position), item));
    let ((likeness, _), best) = scored.max_by_key(|(score, _)| *score)?;
    let has_no_identity = IDENTITY.iter().all(|key| !built.get(key).exists());
    let is_as_long = || list.items().count() == built.parent().items().count();
    (likeness > 0 || (has_no_identity && is_as_long())).then_some(best)
}

/// Goes down as far as the hops are written, and gives those that are left.
pub(super) fn follow<'t, 'h, 'a>(mut node: Node<'t>, mut hops: &'h [Hop<'a>]) -> (Node<'t>, &'h [Hop<'a>]) {
    while let Some((hop, rest)) = hops.split_first() {
        let below = match *hop {
            Hop::Key(key) => node.entries().find(|entry| entry.key() == key),
            Hop::Item(built, position) => item_in(node, built, position),
        };
        let Some(below) = below else { break };
        (node, hops) = (below, rest);
    }
    (node, hops)
}
