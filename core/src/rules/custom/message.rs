//! Words a failure, so that a rule's author need write only its reason.

use crate::k8s::{Presence, StoredField, image, quantity};
use crate::secrets;
use crate::spec::custom::{Selector, Test};
use crate::syntax::{Escaped, Path, Shape, Step, closest, show};

/// "`workload.spec.replicas` is `1`, but must be at least 2". `below` is the part of the field's path that is not written.
pub(super) fn of_failure(selector: &Selector, test: &Test, field: &StoredField<'_, '_>, below: &Path) -> String {
    let value = field.text();
    let mut demand = test.describe();
    if !field.exists() && demand.starts_with("not ") {
        demand.insert_str(0, "be set, and ");
    } else if field.is_scalar() && test.has_bound() && quantity::parse_number(&value).is_none() {
        demand.insert_str(0, "be a number, and ");
    }
    let state = match field.content {
        Presence::Absent => "is not set".into(),
        _ if !field.is_scalar() && test.reads_value() => "has another value".into(),
        _ if !field.is_scalar() => "is set".into(),
        Presence::Default(_) | Presence::Zero(_) => format!("is {} by default", show(&value)),
        _ if !may_print(field) => "has a value that may be a secret".into(),
        _ => match closest(&value, test.allowed().filter_map(|value| value.as_str())).filter(|_| test.r#enum.is_some())
        {
            // `gpt-4` is not a misspelling of itself, if another key of the test refused it.
            Some(meant) if meant != value => format!("is {} (did you mean {}?)", show(&value), show(meant)),
            _ => format!("is {}", show(&value)),
        },
    };
    format!("`{}` {state}, but must {demand}", subject(selector, field, below))
}

/// The rule's path, with the item at fault in place of each `[*]`.
fn subject(selector: &Selector, field: &StoredField<'_, '_>, below: &Path) -> Path {
    const NAMED: [&str; 6] = ["containers", "initContainers", "ephemeralContainers", "env", "volumes", "ports"];
    let mut steps = field.node.path_from(&field.node.with_id(0), &NAMED).extended(below).0;
    steps.drain(..steps.len().saturating_sub(selector.steps.len()));
    steps.insert(0, Step::Key(selector.root.name().into()));
    Path(steps)
}

/// What goes into the fingerprint, beside the path. With it, a change to another value that fails is a new fault.
///
/// So it is left out where a value may be mended in steps, or changes with each release, as an image's tag does.
pub(super) fn offending_part(selector: &Selector, test: &Test, field: &StoredField<'_, '_>) -> String {
    let value = match field.key {
        _ if !field.is_scalar() || field.is_quantity() || !may_print(field) => String::new(),
        "image" => image::repository(&field.text()),
        _ if test.names_values() => field.text().into(),
        _ => String::new(),
    };
    // Two of the plain values stand in one variable.
    if selector.root.is_plain() { [selector.root.name(), "=", &value].concat() } else { value }
}

/// A value is told from a secret by the name that it goes by: its key, its variable or its option.
fn may_print(field: &StoredField<'_, '_>) -> bool {
    let (node, value) = (field.node, field.text());
    match field.key {
        _ if field.content != Presence::Written => secrets::may_print("", &value),
        // Which word is an option's value shows only when the whole command line is read.
        "command" | "args" => {
            let mut line = secrets::CommandLine::default();
            let container = node.parent().parent();
            let words = container.get("command").items().chain(container.get("args").items());
            let mut is_harmless = false;
            for word in words.take(MAX_WORDS) {
                let (name, value) = line.read(word.text());
                is_harmless |= word.is(&node) && secrets::may_print(name, value) && !value.contains(' ');
            }
            is_harmless
        }
        "value" => secrets::may_print(node.parent().name(), &value),
        // Such a field as `secretName` or `automountServiceAccountToken` is Kubernetes' own, and holds none.
        _ if node.shape() != Shape::String && node.parent().key() != "data" => true,
        key => secrets::may_print(key, &value),
    }
}

/// Each failing word reads the line again, so the rest of a longer one is not shown.
const MAX_WORDS: usize = 64;

/// A `why` may be written over several lines.
pub(super) fn one_paragraph(text: &str) -> String {
    let mut paragraph = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        paragraph.extend([if paragraph.is_empty() { "" } else { " " }, word]);
    }
    Escaped(&paragraph).to_string()
}
