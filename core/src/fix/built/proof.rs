//! Holds what is built after a fix to what was built before it, with the intended edits made and no others.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::judge::PlannedEdit;
use crate::model::without_hash;
use crate::store::node_ref::NodeRef;
use crate::store::repository::Edits;
use crate::syntax::Change;
use crate::syntax::edit::meaning;
use crate::targets::{BuildState, Output, Target};
use crate::trace::ORIGIN;

const UNPROVEN: &str = "a target that was not built uses this text, so what the edit does there is not known";
const BREAKS: &str = "a target that uses this text would no longer build";
const REACHES_OTHERS: &str = "it would also change another target, which does not need this edit";
const MISSES: &str = "the build would change in other ways too, or not as it should: a patch or a template may rely on this text, or print something random";

/// An edit to the output of a target.
pub(super) struct Expectation<'a> {
    pub target: &'a str,
    pub edit: &'a PlannedEdit,
}

/// `changed` are the files whose edits are on trial.
pub(super) fn check<'a>(
    before: &[Target],
    after: &[Target],
    changed: &Edits,
    expected: impl Iterator<Item = &'a Expectation<'a>>,
) -> Result<(), &'static str> {
    let mut edits: HashMap<&str, Vec<&PlannedEdit>> = HashMap::new();
    expected.for_each(|expected| edits.entry(expected.target).or_default().push(expected.edit));
    let rebuilt: HashMap<_, _> = after
        .iter()
        .filter(|target| !target.is_redundant)
        .filter_map(|target| Some((&target.name, target.output()?)))
        .collect();
    // A release's values are part of the object that defines it, or of a ConfigMap. What they do shows in the release.
    let definitions =
        before.iter().filter(|target| target.output().is_some()).filter_map(|target| target.definition.as_ref());
    let definitions: HashSet<_> = definitions.flat_map(with_its_values).collect();

    let is_changed = |target: &Target| changed.keys().any(|path| target.inputs.used.contains(path));

    for target in before.iter().filter(|target| !target.is_redundant) {
        let Some(old) = target.output() else {
            // Under an ApplicationSet a kustomization builds as it does alone, and a chart does not.
            let may_differ =
                |other: &&Target| other.is_guessed_release() || matches!(target.state, BuildState::Failed(_));
            let reached = before.iter().filter(|other| !other.is_redundant && target.may_deploy(other));
            if reached.filter(may_differ).chain([target]).any(is_changed) {
                return Err(UNPROVEN);
            }
            continue;
        };
        let new = rebuilt.get(&target.name).ok_or(BREAKS)?;
        let edits = edits.get(target.name.as_str()).map_or(&[][..], Vec::as_slice);
        if edits.is_empty() && old.source.text == new.source.text {
            continue;
        }
        if objects(old, edits, &definitions) != objects(new, &[], &definitions) {
            return Err(if edits.is_empty() { REACHES_OTHERS } else { MISSES });
        }
    }
    Ok(())
}

/// The kind and name of a definition, and of each object that it takes values from.
fn with_its_values(definition: &NodeRef) -> impl Iterator<Item = (&str, &str)> {
    let references = definition.node().at("spec.valuesFrom").items();
    let own = (definition.text_at("kind"), definition.text_at("metadata.name"));
    references.map(|it| (it.get("kind").text(), it.name())).chain([own]).map(|(kind, name)| (kind, without_hash(name)))
}

/// The objects with the edits made, in a form in which all that differs matters.
fn objects(output: &Output, edits: &[&PlannedEdit], left_out: &HashSet<(&str, &str)>) -> Vec<String> {
    let mut objects = Vec::new();
    for root in output
        .documents
        .iter()
        .filter(|root| !left_out.contains(&(root.text_at("kind"), without_hash(root.text_at("metadata.name")))))
    {
        let own = || edits.iter().filter(|edit| edit.document.start == root.document.range.start);
        let mut object = root.node().to_json();
        for edit in own() {
            match &edit.change {
                Change::AddDocument(added) => objects.push(added.clone()),
                change => drop(meaning::apply(&mut object, &edit.at.0, change)),
            }
        }
        meaning::remove_all(&mut object, own().filter(|edit| edit.change == Change::Remove).map(|edit| &edit.at));
        objects.push(object);
    }
    objects.iter_mut().for_each(normalise);
    let mut texts: Vec<_> = objects.iter().map(Value::to_string).collect();
    texts.sort();
    texts
}

/// Leaves out what follows from a change without being one: the hash in a generated name, a chart's checksum of a ConfigMap,
/// and where in `env` a merge puts a new entry.
fn normalise(value: &mut Value) {
    match value {
        Value::Object(map) => {
            for (key, below) in map.iter_mut() {
                normalise(below);
                match (key.as_str(), below) {
                    ("annotations", Value::Object(annotations)) => {
                        annotations.retain(|key, _| key != ORIGIN && !key.contains("checksum"));
                    }
                    ("name" | "secretName", Value::String(name)) => name.truncate(without_hash(name).len()),
                    ("env" | "volumes" | "volumeMounts", Value::Array(items)) => {
                        items.sort_by_key(|item| item["name"].to_string());
                    }
                    _ => {}
                }
            }
            map.retain(|key, below| !is_nothing(key, below));
            map.sort_keys();
        }
        Value::Array(items) => items.iter_mut().for_each(normalise),
        _ => {}
    }
}

/// `emptyDir: {}` is something.
fn is_nothing(key: &str, value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || (key == "annotations" && value.as_object().is_some_and(|map| map.is_empty()))
}
