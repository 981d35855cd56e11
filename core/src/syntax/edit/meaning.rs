//! What changes mean, with no regard to text. Edited text is held to this.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Change;
use crate::syntax::{Path, Step};

/// Follows a path, making the mappings that it lacks.
fn descend<'a>(value: &'a mut Value, steps: &[Step]) -> Option<&'a mut Value> {
    steps.iter().try_fold(value, |value, step| match step {
        Step::Key(key) if value.is_object() || value.is_null() => Some(&mut value[key]),
        Step::Index(index) => value.get_mut(index),
        _ => None,
    })
}

/// Makes a change that sets, pushes or renames, and gives the place where its value then is.
pub(crate) fn apply(document: &mut Value, at: &[Step], change: &Change) -> Option<Path> {
    let place = |parent: &[Step], last: Step| Path([parent, &[last]].concat());
    match change {
        Change::Set(value) => {
            *descend(document, at)? = value.clone();
            Some(Path(at.into()))
        }
        Change::Push(item) => {
            let list = descend(document, at)?;
            if list.is_null() {
                *list = json!([]);
            }
            let items = list.as_array_mut()?;
            items.push(item.clone());
            Some(place(at, Step::Index(items.len() - 1)))
        }
        Change::Rename(new) => {
            let (Step::Key(old), parent) = at.split_last()? else { return None };
            let map = descend(document, parent)?.as_object_mut().filter(|map| !map.contains_key(*new))?;
            let value = map.remove(old)?;
            map.insert((*new).into(), value);
            Some(place(parent, Step::Key((*new).into())))
        }
        Change::Remove | Change::AddDocument(_) => None,
    }
}

/// Removes entries and items, which are all named by their places before any is gone.
pub(crate) fn remove_all<'a>(document: &mut Value, places: impl Iterator<Item = &'a Path>) {
    let mut by_parent: HashMap<&[Step], HashSet<&Step>> = HashMap::new();
    for (last, parent) in places.filter_map(|place| place.0.split_last()) {
        by_parent.entry(parent).or_default().insert(last);
    }
    let mut deepest_first: Vec<_> = by_parent.into_iter().collect();
    deepest_first.sort_by_key(|(parent, _)| std::cmp::Reverse(parent.len()));
    for (parent, gone) in deepest_first {
        match descend(document, parent) {
            Some(Value::Object(map)) => map.retain(|key, _| !gone.contains(&Step::Key(key.clone()))),
            Some(Value::Array(items)) => {
                let mut steps = (0..).map(Step::Index);
                items.retain(|_| steps.next().is_some_and(|step| !gone.contains(&step)));
            }
            _ => {}
        }
    }
}

/// The deepest places where `found` is not what was `expected`.
pub(crate) fn differences(expected: &Value, found: &Value, after_removals: bool) -> Vec<Path> {
    let mut comparison = TreeComparison { at: Vec::new(), differences: Vec::new(), after_removals };
    comparison.compare(Some(expected), Some(found));
    comparison.differences
}

struct TreeComparison {
    at: Vec<Step>,
    differences: Vec<Path>,
    /// A block list or mapping that loses its last line reads as null.
    after_removals: bool,
}

impl TreeComparison {
    fn compare(&mut self, expected: Option<&Value>, found: Option<&Value>) {
        match (expected, found) {
            _ if expected == found => {}
            (Some(Value::Object(map)), Some(Value::Null)) if self.after_removals && map.is_empty() => {}
            (Some(Value::Array(items)), Some(Value::Null)) if self.after_removals && items.is_empty() => {}
            (Some(Value::Object(expected)), Some(Value::Object(found))) => {
                for key in expected.keys().chain(found.keys().filter(|key| !expected.contains_key(*key))) {
                    self.compare_below(Step::Key(key.clone()), expected.get(key), found.get(key));
                }
            }
            (Some(Value::Array(expected)), Some(Value::Array(found))) => {
                for index in 0..expected.len().max(found.len()) {
                    self.compare_below(Step::Index(index), expected.get(index), found.get(index));
                }
            }
            _ => self.differences.push(Path(self.at.clone())),
        }
    }

    fn compare_below(&mut self, step: Step, expected: Option<&Value>, found: Option<&Value>) {
        self.at.push(step);
        self.compare(expected, found);
        self.at.pop();
    }
}
