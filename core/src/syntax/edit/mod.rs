//! Changes to a document: what they mean, and how they are made in its text.

mod anchors;
mod layout;
mod locator;
pub(crate) mod meaning;
pub(crate) mod rewrite;
mod splice;

use serde_json::Value;

pub(crate) use layout::TextLayout;

use super::{Node, Path};

pub(crate) struct Edit<'t> {
    pub at: Node<'t>,
    /// Further keys from `at`, none of which is written yet.
    pub below: Path,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    /// Replaces a scalar, or adds a field with any parents that it lacks.
    Set(Value),
    /// Adds an item to a list, which need not exist yet.
    Push(Value),
    Remove,
    /// Gives a field another key.
    Rename(&'static str),
    /// Adds a document after the one that holds the node.
    AddDocument(Value),
}

impl<'t> Edit<'t> {
    fn new(at: Node<'t>, change: Change) -> Self {
        Self { at, below: Path::default(), change }
    }

    pub fn set(at: Node<'t>, value: impl Into<Value>) -> Self {
        Self::new(at, Change::Set(value.into()))
    }

    pub fn push(at: Node<'t>, item: Value) -> Self {
        Self::new(at, Change::Push(item))
    }

    pub fn remove(at: Node<'t>) -> Self {
        Self::new(at, Change::Remove)
    }

    pub fn rename(at: Node<'t>, key: &'static str) -> Self {
        Self::new(at, Change::Rename(key))
    }

    pub fn add_document(after: Node<'t>, object: Value) -> Self {
        Self::new(after, Change::AddDocument(object))
    }

    /// Whether it replaces a `{{ name }}`, which some later step may have filled in rightly.
    pub fn overwrites_template(&self) -> bool {
        let count = |text: &str| text.matches("{{").count();
        matches!(&self.change, Change::Set(Value::String(new)) if count(new) < count(self.at.text()))
    }
}
