//! Any field of an object, read as the API server would store it.

use std::borrow::Cow;

use serde_json::Value;

use super::defaults::{self, MAPPING};
use super::quantity;
use crate::syntax::{Node, Shape, json_text};

#[derive(Clone, Debug)]
pub(crate) struct StoredField<'t, 'k> {
    /// Where it is written or, if it is not, its nearest parent that is.
    pub node: Node<'t>,
    /// How many steps it is below `node`.
    pub depth: usize,
    pub content: Presence<'t>,
    /// Its key or, for an item, its list's.
    pub key: &'k str,
    /// As the table of [`defaults`] calls it.
    owner: &'k str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Presence<'t> {
    Absent,
    Written,
    /// The API server fills this in.
    Default(&'t str),
    /// It is not stored, and Kubernetes acts as if it were this `false` or `0`.
    Zero(&'static str),
    /// It was worked out from the node.
    Derived(Cow<'t, str>),
}

impl<'t: 'k, 'k> StoredField<'t, 'k> {
    /// `key` says what the node is: a kind's name, `pod`, or the key that it stands under.
    pub fn new(node: Node<'t>, key: &'k str) -> Self {
        let (node, content) =
            (node.with_id(node.id()), if node.exists() { Presence::Written } else { Presence::Absent });
        Self { node, depth: 0, content, key, owner: "" }
    }

    /// The field with this key. The way to it counts towards its `depth` if it is not written.
    pub fn get(&self, key: &'k str) -> Self {
        let holder = (self.depth == 0).then_some(self.node);
        let written = holder.and_then(|holder| holder.entry(key));
        let mut field = self.below(written, key);
        if defaults::has_free_keys(self.key) {
            return field;
        }
        let zero = defaults::dropped_value(field.owner, key);
        // In a probe, a count or a time of 0 asks for the default.
        let unset = zero.or((field.owner == "probe").then_some("0"));
        if written.is_some_and(|node| !is_blank(node, key)) && unset.is_none_or(|unset| field.text() != unset) {
            return field;
        }
        field.content = match zero {
            _ if !self.exists() => Presence::Absent,
            Some(zero) => Presence::Zero(zero),
            None => defaults::default_value(field.owner, key, holder).map_or(Presence::Absent, Presence::Default),
        };
        field
    }

    /// The items of a list, or the values of a mapping.
    pub fn children(&self) -> impl Iterator<Item = Self> {
        let children = self.node.items().chain(self.node.entries()).filter(|_| self.depth == 0);
        children.filter(Node::exists).map(|child| self.child(Some(child)))
    }

    /// One of its [`children`](Self::children), or the place of one that it lacks.
    pub fn child(&self, node: Option<Node<'t>>) -> Self {
        match node.filter(|_| self.node.shape() == Shape::Map) {
            Some(entry) => self.below(node, entry.key()),
            None => Self { owner: self.owner, ..self.below(node, self.key) },
        }
    }

    fn below(&self, node: Option<Node<'t>>, key: &'k str) -> Self {
        Self {
            node: node.unwrap_or(self.node),
            depth: if node.is_some() { 0 } else { self.depth + 1 },
            content: if node.is_some_and(|node| node.exists()) { Presence::Written } else { Presence::Absent },
            key,
            owner: defaults::owner_below(self.owner, self.key),
        }
    }

    /// Whether it has a value, be that a default.
    pub fn exists(&self) -> bool {
        self.content != Presence::Absent
    }

    pub fn is_stored(&self) -> bool {
        !matches!(self.content, Presence::Absent | Presence::Zero(_))
    }

    pub fn is_scalar(&self) -> bool {
        match self.content {
            Presence::Written => !matches!(self.node.shape(), Shape::List | Shape::Map),
            Presence::Absent | Presence::Default(MAPPING) => false,
            _ => true,
        }
    }

    pub fn is_quantity(&self) -> bool {
        defaults::holds_quantities(self.owner) || matches!(self.key, "sizeLimit" | "divisor")
    }

    /// A scalar as kubectl sends it: `yes` is `true`, and `010` is `8`.
    pub fn text(&self) -> Cow<'_, str> {
        match (&self.content, self.node.shape()) {
            (Presence::Absent, _) => "".into(),
            (Presence::Default(text) | Presence::Zero(text), _) => (*text).into(),
            (Presence::Derived(text), _) => text.as_ref().into(),
            (Presence::Written, Shape::Bool(value)) => if value { "true" } else { "false" }.into(),
            (Presence::Written, Shape::Int(value)) => value.to_string().into(),
            (Presence::Written, _) => self.node.text().into(),
        }
    }

    /// Whether it is stored as `value` would be. So `0.5` CPU equals `500m`, and a default need not be written on either side.
    pub fn equals(&self, value: &'k Value) -> bool {
        match value {
            Value::Object(map) => {
                (self.depth > 0 || self.node.shape() == Shape::Map)
                    && map.iter().all(|(key, value)| self.get(key).equals(value))
                    && self.children().all(|child| map.contains_key(child.key) || self.is_implied(child.key))
            }
            Value::Array(values) => {
                let mut items = self.children();
                self.node.shape() == Shape::List
                    && values.iter().all(|value| items.next().is_some_and(|item| item.equals(value)))
                    && items.next().is_none()
            }
            _ if !self.is_scalar() => false,
            _ if self.is_quantity() => quantity::parse(&self.text()) == quantity::parse(&json_text(value)),
            _ => self.text() == json_text(value),
        }
    }

    /// Whether one of its fields says no more than its default.
    fn is_implied(&self, key: &'k str) -> bool {
        let field = self.get(key);
        match defaults::default_value(field.owner, key, Some(self.node)) {
            _ if field.content != Presence::Written => true,
            Some(MAPPING) => field.children().all(|child| field.is_implied(child.key)),
            default => default.is_some_and(|default| field.text() == default),
        }
    }
}

/// Whether the API server stores the same with this field as without it. `emptyDir: {}` says something, and `labels: {}` not.
fn is_blank(node: Node<'_>, key: &str) -> bool {
    match node.shape() {
        Shape::Map => {
            node.is_empty() && (defaults::has_free_keys(key) || matches!(key, "resources" | "securityContext"))
        }
        _ => node.is_empty(),
    }
}
