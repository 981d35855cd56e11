//! What differs between two builds of the same text, as where a template prints something random or the time.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

/// These end a word, in a configuration file or a URL. A value is compared as JSON, where a line ends in `\n`.
const SEPARATORS: [char; 7] = [' ', '\\', '@', '?', '&', ';', ','];

#[derive(Default)]
pub(super) struct RandomFields(Vec<RandomField>);

struct RandomField {
    kind: String,
    /// `None` if the object's name is random too.
    name: Option<String>,
    path: String,
    /// How many of its first words, and of its last, are the same every time.
    steady: (usize, usize),
}

impl RandomFields {
    /// Two runs of one build print their objects in one order.
    pub fn between(first: &[Value], second: &[Value]) -> Self {
        let mut random = Vec::new();
        for (first, second) in first.iter().zip(second) {
            let ((kind, name), others) = (kind_and_name(first), fields_of(second));
            let name = (name == kind_and_name(second).1).then_some(name);
            for (path, value) in fields_of(first).into_iter().filter(|(path, value)| others.get(path) != Some(value)) {
                let steady = steady_words(&value, others.get(&path).map_or("", String::as_str));
                random.push(RandomField { kind: kind.clone(), name: name.clone(), path, steady });
            }
        }
        Self(random)
    }

    /// The fields of an object, less what lies from the first random word of each to the last.
    pub fn steady_parts_of(&self, object: &Value) -> BTreeMap<String, String> {
        let ((kind, name), mut fields) = (kind_and_name(object), fields_of(object));
        let is_its_own = |field: &&RandomField| field.kind == kind && field.name.as_ref().is_none_or(|it| *it == name);
        for &RandomField { ref path, steady: (first, last), .. } in self.0.iter().filter(is_its_own) {
            if let Some(value) = fields.get_mut(path) {
                *value = words(value).take(first).chain(words(value).rev().take(last)).collect();
            }
        }
        fields
    }
}

fn words(value: &str) -> impl DoubleEndedIterator<Item = &str> {
    value.split_inclusive(SEPARATORS)
}

fn steady_words(one: &str, other: &str) -> (usize, usize) {
    let is_same = |(one, other): &(&str, &str)| one == other;
    let first = words(one).zip(words(other)).take_while(is_same).count();
    (first, words(one).rev().zip(words(other).rev()).take_while(is_same).count())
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
