//! The values of a changed field as text, unless either may be a secret.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::FieldChange;
use super::delta::{FieldDelta, FieldStep, ITEM_KEYS};
use crate::k8s::defaults::is_among;
use crate::redact::holds_secret;
use crate::secrets::{in_text, is_pasted_value, may_print, mentions_credential};
use crate::spec::to_yaml;
use crate::store::paths::is_yaml;
use crate::syntax::json_text;
use crate::verdict::masking::{MIN_BYTES, secrets_in};

/// Where a deployer's object has what it gives to a chart or a template.
const INPUTS: &str = "values valuesObject parameters substitute elements patches";
/// Whatever stands below a key with one of these words is withheld there.
const SECRET_SECTIONS: [&str; 4] = ["secret", "credential", "passw", "auth"];

/// The texts that are secrets in one place, and so are withheld in every other.
pub(super) struct Withholding<'a> {
    /// Those of all Secrets in sight.
    known: &'a BTreeSet<String>,
    /// Those among the objects at hand.
    own: BTreeSet<String>,
}

impl<'a> Withholding<'a> {
    pub fn new<'v>(known: &'a BTreeSet<String>, objects: impl Iterator<Item = &'v Value>) -> Self {
        let objects = objects.filter(|object| object["kind"] != "Secret");
        Self { known, own: objects.flat_map(|object| secrets_in(&to_yaml(object))).collect() }
    }

    /// The value before and after. An old secret may well be the new one but for a digit, so one hides both.
    pub fn values(&self, kind: &str, delta: &FieldDelta) -> [Option<String>; 2] {
        let values = [&delta.before, &delta.after];
        let is_secret = values.iter().any(|value| !value.is_null() && self.is_secret(kind, &delta.path, value));
        let mut texts = values.map(|value| (!value.is_null()).then(|| text_of(&delta.path, value)));
        if texts[0] == texts[1] {
            texts = values.map(|value| Some(value.to_string()));
        }
        let is_reference =
            |value: &Value| is_variable(&delta.path) && value["value"].is_null() && !self.has_secret(value);
        let hidden = |(text, value): (Option<String>, &Value)| match text {
            Some(_) if is_secret && !is_reference(value) => Some(FieldChange::WITHHELD.into()),
            text => text,
        };
        let [before, after] = texts;
        [hidden((before, values[0])), hidden((after, values[1]))]
    }

    fn is_secret(&self, kind: &str, path: &[FieldStep], value: &Value) -> bool {
        let mut keys = path.iter().rev().filter(|step| matches!(step, FieldStep::Key(_))).map(FieldStep::text);
        let (key, top) = (keys.next().unwrap_or_default(), path.first().map_or("", FieldStep::text));
        if kind == "Secret" && !matches!(top, "apiVersion" | "kind" | "metadata" | "type" | "immutable") {
            return true;
        }
        match value {
            // A tag often looks random, and is no secret.
            Value::String(image) if key == "image" && image.contains([':', '/']) => mentions_credential(image),
            _ if key.ends_with("/last-applied-configuration") || self.has_secret(value) => true,
            _ if is_input(kind, path, value) && self.may_feed_secret(path, value) => true,
            Value::Object(_) | Value::Array(_) => holds_secret(&to_yaml(&json!({key: in_place(path, value)}))),
            Value::Bool(_) => false,
            _ => !may_print(name_of(path, key), &json_text(value)),
        }
    }

    /// A chart or a template may put any input into a Secret, as a whole value or as a part of one.
    fn may_feed_secret(&self, path: &[FieldStep], value: &Value) -> bool {
        let text = json_text(value);
        let keys = text.split(['\n', ',', '{']).filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned()));
        let mut keys = path.iter().map(|step| step.text().to_owned()).chain(keys.filter(|key| !key.contains(' ')));
        let is_section = |key: String| SECRET_SECTIONS.iter().any(|word| key.to_ascii_lowercase().contains(word));
        let mut words =
            text.split(|c: char| c.is_whitespace() || "\"',:=[]{}".contains(c)).filter(|it| it.len() >= MIN_BYTES);
        !value.is_boolean() && (keys.any(is_section) || words.any(|word| self.known.iter().any(|it| it.contains(word))))
    }

    fn has_secret(&self, value: &Value) -> bool {
        let is_in = |text: &str| {
            let is_there = |secret: &String| secret.len() >= MIN_BYTES && text.contains(secret);
            self.known.iter().chain(&self.own).any(is_there)
        };
        match value {
            Value::Object(fields) => fields.values().any(|field| self.has_secret(field)),
            Value::Array(items) => items.iter().any(|item| self.has_secret(item)),
            Value::Null | Value::Bool(_) => false,
            _ => is_in(&json_text(value)),
        }
    }
}

/// The name of a field or of an object, unless a secret was pasted there.
pub(super) fn name(text: String) -> String {
    let is_secret = |word: &str| in_text(word).is_some() || (!word.contains(['.', '/', '[']) && is_pasted_value(word));
    if !text.split(' ').any(is_secret) {
        return text;
    }
    text.split(' ').map(|word| if is_secret(word) { FieldChange::WITHHELD } else { word }).collect::<Vec<_>>().join(" ")
}

/// A ConfigMap may hold a release's values too.
fn is_input(kind: &str, path: &[FieldStep], value: &Value) -> bool {
    match kind {
        "ConfigMap" => path.last().is_some_and(|key| key.text().starts_with("values") && is_yaml(key.text())),
        "Application" | "ApplicationSet" | "HelmRelease" | "Kustomization" => {
            !value.is_string() || path.iter().any(|step| is_among(INPUTS, step.text()))
        }
        _ => false,
    }
}

/// The `value` of a named item goes by that name.
fn name_of<'a>(path: &'a [FieldStep], key: &'a str) -> &'a str {
    match path {
        [.., FieldStep::Item(name), _] if key == "value" => name,
        // A profile's name for the Secret.
        [_] if key == "secret" => "",
        _ => key,
    }
}

/// An item is read as one of a list.
fn in_place(path: &[FieldStep], value: &Value) -> Value {
    if matches!(path.last(), Some(FieldStep::Item(_))) { json!([value]) } else { value.clone() }
}

fn is_variable(path: &[FieldStep]) -> bool {
    matches!(path, [.., FieldStep::Key(list), FieldStep::Item(_)] if list == "env")
}

fn text_of(path: &[FieldStep], value: &Value) -> String {
    let key_of = |kind: &str, reference: &Value| {
        let optional = if reference["optional"] == true { ", if it is there" } else { "" };
        format!("key {} of {kind} {}{optional}", json_text(&reference["key"]), json_text(&reference["name"]))
    };
    let source = &value["valueFrom"];
    match value {
        Value::Object(_) if !is_variable(path) => in_flow(&without_name(path, value)),
        Value::Array(_) => in_flow(value),
        _ if !is_variable(path) => json_text(value).into(),
        _ if source["secretKeyRef"].is_object() => key_of("Secret", &source["secretKeyRef"]),
        _ if source["configMapKeyRef"].is_object() => key_of("ConfigMap", &source["configMapKeyRef"]),
        _ if !source.is_null() => in_flow(source),
        _ if value["value"].is_null() => String::new(),
        _ => json_text(&value["value"]).into(),
    }
}

/// The path has an item's name already.
fn without_name(path: &[FieldStep], item: &Value) -> Value {
    let mut item = item.clone();
    if let (Some(FieldStep::Item(name)), Some(fields)) = (path.last(), item.as_object_mut().filter(|it| it.len() > 1)) {
        fields.retain(|key, value| !(ITEM_KEYS.contains(&key.as_str()) && value == name));
    }
    item
}

/// As YAML on one line.
fn in_flow(value: &Value) -> String {
    let is_plain = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=*@".contains(c));
    match value {
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(key, field)| format!("{key}: {}", in_flow(field))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(in_flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) if is_plain(text) => text.clone(),
        other => other.to_string(),
    }
}
