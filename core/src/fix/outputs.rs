//! Compares what a target built after a fix with what it built before, with the intended edits made.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use crate::judge::PlannedEdit;
use crate::model::without_hash;
use crate::parallel::map_each;
use crate::store::StoredFile;
use crate::store::node_ref::NodeRef;
use crate::syntax::Change;
use crate::syntax::edit::meaning;
use crate::targets::{Output, Target};
use crate::trace::ORIGIN;

/// Kinds and names.
type Objects<'a> = HashSet<(&'a str, &'a str)>;

/// The objects that differ in their text, or should.
pub(super) struct Comparison {
    expected: Vec<Value>,
    found: Vec<Value>,
}

impl Comparison {
    pub fn new(old: &Output, intents: &[&PlannedEdit], new: &Output, left_out: &Objects<'_>) -> Self {
        let mut by_file: HashMap<&str, HashMap<_, Vec<_>>> = HashMap::new();
        for intent in intents {
            by_file
                .entry(&intent.file.source.name)
                .or_default()
                .entry(intent.document.start)
                .or_default()
                .push(*intent);
        }
        let intents_in = |root: &NodeRef| {
            let in_file = by_file.get(root.document.source.name.as_str());
            in_file.and_then(|by_start| by_start.get(&root.document.range.start)).map_or(&[][..], Vec::as_slice)
        };
        let (before, after) = without_unchanged(old, new, |root| intents_in(root).is_empty());
        let counts =
            |root: &&NodeRef| !left_out.contains(&(root.text_at("kind"), without_hash(root.text_at("metadata.name"))));
        let normalised = |mut object| {
            normalise(&mut object);
            object
        };
        let expected = map_each(before.into_iter().filter(counts), |root| with_intents(root, intents_in(root)));
        Self {
            expected: map_each(expected.into_iter().flatten(), normalised),
            found: map_each(after.into_iter().filter(counts), |root| normalised(root.node().to_json())),
        }
    }

    pub fn holds(&self) -> bool {
        self.holds_but_for(&RandomFields::default())
    }

    pub fn holds_but_for(&self, random: &RandomFields) -> bool {
        let [expected, found] = [&self.expected, &self.found].map(|objects| {
            let mut objects = map_each(objects, |object| random.other_fields_of(object));
            objects.sort();
            objects
        });
        expected == found
    }
}

/// The documents of each side, less the pairs that have one text and should.
fn without_unchanged<'a>(
    old: &'a Output,
    new: &'a Output,
    should_stay: impl Fn(&NodeRef) -> bool,
) -> (Vec<&'a NodeRef>, Vec<&'a NodeRef>) {
    // Most stay where they were, and need not be searched for.
    let is_in_place = |position: usize| match (old.documents.get(position), new.documents.get(position)) {
        (Some(before), Some(after)) => before.document_text() == after.document_text() && should_stay(before),
        _ => false,
    };
    let others = |side: &'a Output| side.documents.iter().enumerate().filter(|(position, _)| !is_in_place(*position));
    let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
    others(new).for_each(|(_, root)| unmatched.entry(root.document_text()).or_default().push(root));
    let mut before: Vec<_> = others(old).map(|(_, root)| root).collect();
    before.retain(|root| !should_stay(root) || unmatched.get_mut(root.document_text()).and_then(Vec::pop).is_none());
    (before, unmatched.into_values().flatten().collect())
}

/// The object with the edits made, and those that they add.
fn with_intents(root: &NodeRef, intents: &[&PlannedEdit]) -> Vec<Value> {
    let (mut object, mut added) = (root.node().to_json(), Vec::new());
    for intent in intents {
        match &intent.change {
            Change::AddDocument(other) => added.push(other.clone()),
            change => drop(meaning::apply(&mut object, &intent.at.0, change)),
        }
    }
    meaning::remove_all(&mut object, intents.iter().filter(|intent| intent.is_removal()).map(|intent| &intent.at));
    added.push(object);
    added
}

/// Each as a kind, a name unless that is random too, and a path.
#[derive(Default)]
pub(super) struct RandomFields(HashSet<(String, Option<String>, String)>);

impl RandomFields {
    /// Two runs of one build print their objects in one order.
    pub fn between([first, second]: [Arc<StoredFile>; 2]) -> Self {
        let mut random = HashSet::new();
        for pair in first.roots().iter().zip(second.roots()) {
            let [first, second] = <[_; 2]>::from(pair).map(|root| root.node().to_json()).map(|mut object| {
                normalise(&mut object);
                (kind_and_name(&object), fields_of(&object))
            });
            let ((kind, name), fields) = first;
            let name = (name == second.0.1).then_some(name);
            let differing = fields.into_iter().filter(|(path, value)| second.1.get(path) != Some(value));
            random.extend(differing.map(|(path, _)| (kind.clone(), name.clone(), path)));
        }
        Self(random)
    }

    fn other_fields_of(&self, object: &Value) -> BTreeMap<String, String> {
        let ((kind, name), mut fields) = (kind_and_name(object), fields_of(object));
        for (_, _, path) in
            self.0.iter().filter(|(own, named, _)| *own == kind && named.as_ref().is_none_or(|it| *it == name))
        {
            fields.entry(path.clone()).and_modify(String::clear);
        }
        fields
    }
}

fn kind_and_name(object: &Value) -> (String, String) {
    (object["kind"].to_string(), object["metadata"]["name"].to_string())
}

/// Each value that holds no other, by its path. A variable goes by its name, since a fix may remove one before it.
fn fields_of(object: &Value) -> BTreeMap<String, String> {
    let (mut fields, mut pending) = (BTreeMap::new(), vec![(String::new(), object)]);
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Object(map) if !map.is_empty() => {
                pending.extend(map.iter().map(|(key, below)| (format!("{path}.{key:?}"), below)));
            }
            Value::Array(items) if !items.is_empty() => {
                let mut seen: HashMap<String, usize> = HashMap::new();
                for item in items {
                    let name = if path.ends_with(".\"env\"") { item["name"].to_string() } else { String::new() };
                    let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_default();
                    pending.push((format!("{path}[{name}{count}]"), item));
                }
            }
            leaf => drop(fields.insert(path, leaf.to_string())),
        }
    }
    fields
}

/// A release's values are part of the object that defines it, or of a ConfigMap. What they do shows in the release.
pub(super) fn definitions(targets: &[Target]) -> Objects<'_> {
    let built = targets.iter().filter(|target| target.output().is_some());
    built.filter_map(|target| target.definition.as_ref()).flat_map(with_its_values).collect()
}

/// The kind and name of a definition, and of each object that it takes values from.
fn with_its_values(definition: &NodeRef) -> impl Iterator<Item = (&str, &str)> {
    let references = definition.node().at("spec.valuesFrom").items();
    let own = (definition.text_at("kind"), definition.text_at("metadata.name"));
    references.map(|it| (it.get("kind").text(), it.name())).chain([own]).map(|(kind, name)| (kind, without_hash(name)))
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
