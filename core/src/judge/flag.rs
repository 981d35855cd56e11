//! A finding as a rule states it: at a node, before lines and columns are looked up.

use serde_json::Value;

use super::Object;
use crate::rules::Rule;
use crate::tree::Node;
use crate::{Safety, Severity};

pub(crate) struct Flag<'t> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub at: Node<'t>,
    /// The key is at fault rather than its value.
    pub on_key: bool,
    pub message: String,
    pub help: String,
    /// The offending part, which tells this fault from another at the same path. Never a secret.
    pub part: String,
    pub related: Option<(Node<'t>, &'static str)>,
    pub fix: Option<Fix<'t>>,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Listed,
    Waived,
    /// Another finding has the same cause, and says it better.
    Superseded,
}

/// Edits that are made together or not at all.
pub(crate) struct Fix<'t> {
    pub safety: Safety,
    pub edits: Vec<Edit<'t>>,
}

pub(crate) struct Edit<'t> {
    pub at: Node<'t>,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    /// Replaces a scalar, or adds a field with any parents that it lacks.
    Set(Value),
    /// Adds an item to a list, which need not exist yet.
    Push(Value),
    Remove,
    /// Adds a document after the one that holds the node.
    AddDocument(Value),
}

impl<'t> Edit<'t> {
    pub fn set(at: Node<'t>, value: impl Into<Value>) -> Self {
        Self { at, change: Change::Set(value.into()) }
    }

    pub fn push(at: Node<'t>, item: Value) -> Self {
        Self { at, change: Change::Push(item) }
    }

    pub fn remove(at: Node<'t>) -> Self {
        Self { at, change: Change::Remove }
    }

    pub fn add_document(after: &Object<'t>, object: Value) -> Self {
        Self { at: after.root, change: Change::AddDocument(object) }
    }

    /// Whether it replaces a `${NAME}` or `{{ name }}`, which some later step may have filled in rightly.
    fn overwrites_variable(&self) -> bool {
        let count = |text: &str| text.matches("${").count() + text.matches("{{").count();
        matches!(&self.change, Change::Set(Value::String(new)) if count(new) < count(self.at.text()))
    }
}

impl<'t> Flag<'t> {
    pub fn part(&mut self, part: &str) -> &mut Self {
        self.part = if crate::secrets::may_hold_credential(part) { String::new() } else { part.into() };
        self
    }

    pub fn on_key(&mut self) -> &mut Self {
        self.on_key = true;
        self
    }

    pub fn see(&mut self, node: Node<'t>, message: &'static str) -> &mut Self {
        self.related = Some((node, message));
        self
    }

    pub fn at_most(&mut self, severity: Severity) -> &mut Self {
        self.severity = self.severity.min(severity);
        self
    }

    /// Offers a fix, if `edits` gives any. The policy is built without `authoring`, which drops the closure's code.
    #[inline(always)]
    pub fn fix<I: IntoIterator<Item = Edit<'t>>>(&mut self, safety: Safety, edits: impl FnOnce() -> I) -> &mut Self {
        if cfg!(feature = "authoring") {
            let edits: Vec<_> = edits().into_iter().collect();
            let safety = if edits.iter().any(Edit::overwrites_variable) { Safety::Unsafe } else { safety };
            self.fix = (!edits.is_empty()).then_some(Fix { safety, edits });
        }
        self
    }

    /// What makes two findings the same fault: the rule, the object, the path less its positions, and the offending part.
    pub fn identity(&self, object: &Object<'t>) -> String {
        let Object { kind_name, namespace, name, root, .. } = object;
        format!("{}\n{kind_name}/{namespace}/{name}\n{:#}\n{}", self.rule.id, self.at.path_from(root), self.part)
    }
}

/// Where one rule puts what it finds.
pub(crate) struct Flags<'t> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub found: Vec<Flag<'t>>,
}

impl<'t> Flags<'t> {
    pub fn add(&mut self, at: Node<'t>, message: impl Into<String>, help: impl Into<String>) -> &mut Flag<'t> {
        self.push(at, message.into(), help.into())
    }

    fn push(&mut self, at: Node<'t>, message: String, help: String) -> &mut Flag<'t> {
        let Self { rule, severity, .. } = *self;
        let (part, status) = (String::new(), Status::Listed);
        self.found.push_mut(Flag {
            rule,
            severity,
            at,
            on_key: false,
            message,
            help,
            part,
            related: None,
            fix: None,
            status,
        })
    }
}
