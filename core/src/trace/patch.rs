//! What one manifest or patch has to do with a built field.

use super::field::{BuiltField, FieldShape, Hop, follow, likeness};
use super::{Likeness, SourceField, Tracer};
use crate::store::node_ref::NodeRef;
use crate::syntax::Node;

/// Lists that a patch adds to, and mappings that it passes through, without being the cause of what they lack.
const SHARED: [&str; 8] =
    ["containers", "initContainers", "env", "volumes", "volumeMounts", "metadata", "spec", "template"];

pub(super) enum Effect {
    /// It gave the field its value, or took it away. The last of these counts.
    Decides(SourceField),
    /// It brought in the field, or the place where that is missing. The first of these counts.
    Introduces(SourceField),
    /// It has the field with another value, or only a parent.
    IsNear(SourceField),
}

impl Effect {
    /// Of effects in the order in which they were applied.
    pub fn best(effects: impl Iterator<Item = Self>) -> Option<SourceField> {
        let (mut decided, mut introduced, mut near) = (None, None, None);
        for effect in effects {
            match effect {
                Self::Decides(place) => decided = Some(place),
                Self::Introduces(place) => introduced = introduced.or(Some(place)),
                Self::IsNear(place) => near = Some(place),
            }
        }
        decided.or(introduced).or(near)
    }
}

/// `object` is the built one as it was written.
pub(super) fn of_object(tracer: &Tracer<'_>, object: &NodeRef, field: &BuiltField<'_>) -> Option<Effect> {
    let (node, rest) = follow(object.node(), &field.hops);
    let fit = match field.form() {
        FieldShape::Scalar => field.fit(node).filter(|_| rest.is_empty()),
        FieldShape::Collection => rest.is_empty().then_some(Likeness::Verbatim),
        FieldShape::Absent => (!rest.is_empty() || !node.exists()).then_some(Likeness::Verbatim),
    };
    let place = tracer.place(object, node, rest, fit.unwrap_or(Likeness::Nearest))?;
    Some(if place.is_certain { Effect::Introduces(place) } else { Effect::IsNear(place) })
}

pub(super) fn of_strategic_merge(tracer: &Tracer<'_>, patch: &NodeRef, field: &BuiltField<'_>) -> Option<Effect> {
    let (node, rest) = follow(patch.node(), &field.hops);
    let place = |node, fit| tracer.place(patch, node, rest, fit);
    match field.form() {
        FieldShape::Absent if !node.exists() => place(node, Likeness::Derived).map(Effect::Decides),
        FieldShape::Absent if rest.is_empty() => {
            deletion(node).and_then(|node| place(node, Likeness::Derived)).map(Effect::Decides)
        }
        FieldShape::Absent if replaces(node) => place(node, Likeness::Verbatim).map(Effect::Decides),
        FieldShape::Absent => place(node, Likeness::Verbatim).filter(|place| place.is_certain).map(Effect::Introduces),
        _ if !rest.is_empty() => None,
        FieldShape::Scalar => match field.fit(node) {
            Some(fit) if field.is_identity() => place(node, fit).map(Effect::Introduces),
            Some(fit) => place(node, fit).map(Effect::Decides),
            None => place(node, Likeness::Nearest).filter(|_| !field.is_identity()).map(Effect::IsNear),
        },
        FieldShape::Collection if is_shared(field) && !replaces(node) => {
            let is_meant = |item: &Node<'_>| field.hint.part.is_empty() || field.hint.part == item.name();
            match node.items().filter(is_meant).find_map(deletion) {
                Some(directive) => place(directive, Likeness::Derived).map(Effect::Decides),
                None => place(node, Likeness::Verbatim).map(Effect::Introduces),
            }
        }
        FieldShape::Collection => place(node, Likeness::Verbatim).map(Effect::Decides),
    }
}

fn deletion(node: Node<'_>) -> Option<Node<'_>> {
    Some(node.get("$patch")).filter(|directive| directive.text() == "delete")
}

/// Whether the patch puts this, or something that holds it, in place of what was there.
fn replaces(mut node: Node<'_>) -> bool {
    let says_so = |node: Node<'_>| node.items().chain([node]).any(|part| part.get("$patch").text() == "replace");
    while node.id() > 0 && !says_so(node) {
        node = node.parent();
    }
    says_so(node)
}

fn is_shared(field: &BuiltField<'_>) -> bool {
    matches!(field.hops[..], [] | [.., Hop::Key("containers" | "initContainers"), Hop::Item(..)])
        || SHARED.contains(&field.key())
}

/// One operation of a JSON patch. Its positions are those of its own time, so an item is known by its value if it can be.
pub(super) fn of_operation(tracer: &Tracer<'_>, operation: &NodeRef, field: &BuiltField<'_>) -> Option<Effect> {
    let (verb, pointer, value) = (operation.text_at("op"), operation.node().get("path"), operation.node().get("value"));
    let keys: Vec<_> = pointer.text().split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
    let mut is_in_position = true;
    for (depth, (key, hop)) in keys.iter().zip(&field.hops).enumerate() {
        match *hop {
            Hop::Key(own) if own == key => {}
            Hop::Key(_) => return None,
            Hop::Item(built, _) if depth + 1 == keys.len() && value.exists() => {
                if likeness(value, built) == 0 {
                    return None;
                }
            }
            Hop::Item(_, position) => is_in_position &= key.parse() == Ok(position),
        }
    }
    let at_pointer =
        || tracer.place(operation, pointer, &[], Likeness::Derived).filter(|_| is_in_position).map(Effect::Decides);
    if verb == "test" {
        return None;
    }
    if keys.len() > field.hops.len() {
        // It changes something within the field. In a shared list, only the loss of an item counts.
        let changes_item = match &keys[field.hops.len()..] {
            [_] => verb != "add",
            [_, key] => key == "name" || key == "mountPath",
            _ => false,
        };
        return at_pointer().filter(|_| field.form() == FieldShape::Collection && (changes_item || !is_shared(field)));
    }
    if !value.is_written() {
        return at_pointer().filter(|_| (verb == "remove") == (field.form() == FieldShape::Absent));
    }
    let (node, rest) = follow(value, &field.hops[keys.len()..]);
    let fit = match field.form() {
        FieldShape::Scalar => field.fit(node).filter(|_| rest.is_empty()),
        FieldShape::Collection => (rest.is_empty() && is_in_position).then_some(Likeness::Verbatim),
        FieldShape::Absent => ((!rest.is_empty() || !node.exists()) && is_in_position).then_some(Likeness::Verbatim),
    };
    let place = tracer.place(operation, node, rest, fit?)?;
    // Out of position, it may be another item's with the same value.
    Some(if is_in_position { Effect::Decides(place) } else { Effect::Introduces(place) })
}
