//! A builder prints `1.10` as `1.1`, and `yes` as `true`. A fix that makes a string of such a value takes what the user typed.

use serde_json::Value;

use crate::judge::PlannedEdit;
use crate::syntax::yaml::scalar::resolve;
use crate::syntax::{Change, Shape};
use crate::trace::{Handle, SourceField};

/// `trace` gives the place where the field of an edit is written.
pub(super) fn restore(edits: &mut [PlannedEdit], trace: &impl Fn(&PlannedEdit) -> Option<SourceField>) {
    if edits.iter().all(|edit| quoted_by(edit).is_none()) {
        return;
    }
    // The value is one that the edits replace, or one that they move.
    let typed: Vec<_> = edits.iter().filter_map(trace).flat_map(|place| unquoted_values_in(&place)).collect();
    for edit in edits {
        if let Some((_, text)) = typed.iter().find(|(value, _)| quoted_by(edit) == Some(*value)) {
            edit.change = Change::Set(text.as_str().into());
        }
    }
}

/// The number or the boolean that an edit writes as a string.
fn quoted_by(edit: &PlannedEdit) -> Option<Shape> {
    let Change::Set(Value::String(text)) = &edit.change else { return None };
    Some(resolve(text)).filter(is_number_or_boolean)
}

/// Each with its text.
fn unquoted_values_in(place: &SourceField) -> Vec<(Shape, String)> {
    let site = match &place.handle {
        Some(Handle::Node(site, missing)) if missing.is_empty() => site.node(),
        _ => return Vec::new(),
    };
    let values = site.descendants().chain([site]).filter(|node| is_number_or_boolean(&node.shape()));
    values.map(|node| (node.shape(), node.text().to_owned())).collect()
}

fn is_number_or_boolean(shape: &Shape) -> bool {
    matches!(shape, Shape::Bool(_) | Shape::Int(_) | Shape::Float(_))
}
