//! The keys of a document as a table. The reference pages and the playground's profile form are both made of it.

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::spec::Profile;

#[derive(Clone, Debug, PartialEq)]
pub struct DocumentKey {
    /// With `*` for any key of a map, and `[]` for any item of a list.
    pub path: String,
    /// In Markdown.
    pub type_name: String,
    /// Empty unless it takes one of a fixed list.
    pub choices: Vec<String>,
    pub description: String,
    pub is_required: bool,
    pub default: Value,
}

impl DocumentKey {
    /// Its description, and what holds if it is left out.
    pub fn meaning(&self) -> String {
        let note = match &self.default {
            _ if self.is_required => " Required.".into(),
            Value::Null | Value::Object(_) => String::new(),
            Value::Array(items) if items.is_empty() => String::new(),
            default => format!(" Default: `{}`.", default.to_string().replace('"', "").replace(',', ", ")),
        };
        format!("{}{note}", self.description)
    }
}

pub fn profile_keys() -> Vec<DocumentKey> {
    keys_of::<Profile>(&json!(Profile::default()))
}

pub fn keys_of<T: JsonSchema>(defaults: &Value) -> Vec<DocumentKey> {
    let (schema, mut keys) = (schemars::schema_for!(T).to_value(), Vec::new());
    collect(&schema, &schema, "", defaults, &mut keys);
    keys
}

/// Looks through `$ref` and through "this or null".
fn resolve<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    match (schema["$ref"].as_str(), schema["anyOf"].get(0)) {
        (Some(reference), _) => root.pointer(reference.trim_start_matches('#')).unwrap_or(schema),
        (_, Some(first)) => resolve(root, first),
        _ => schema,
    }
}

fn collect(root: &Value, schema: &Value, prefix: &str, defaults: &Value, keys: &mut Vec<DocumentKey>) {
    let schema = resolve(root, schema);
    let is_required =
        |key: &str| schema["required"].as_array().is_some_and(|keys| keys.iter().any(|other| other == key));
    let mut fields: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    fields.sort_by_cached_key(|(key, _)| usize::from(!is_required(key)));
    for (key, field) in fields {
        let choices = resolve(root, field)["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        keys.push(DocumentKey {
            path: format!("{prefix}{key}"),
            type_name: type_of(root, field),
            choices: choices.map(Into::into).collect(),
            description: field["description"].as_str().unwrap_or_default().into(),
            is_required: is_required(key),
            default: defaults[key].clone(),
        });
        // These have the shape of an Agent's own fields, which its page lists, or of a neighbour that is listed.
        if prefix.is_empty()
            || !matches!(key.as_str(), "spec" | "resources" | "upTo" | "probes" | "storage" | "when" | "not")
        {
            collect(root, field, &format!("{prefix}{key}."), &defaults[key], keys);
        }
    }
    if schema["items"].is_object() {
        collect(root, &schema["items"], &format!("{}[].", prefix.trim_end_matches('.')), &Value::Null, keys);
    }
    if schema["additionalProperties"].is_object() {
        collect(root, &schema["additionalProperties"], &format!("{prefix}*."), &Value::Null, keys);
    }
}

fn type_of(root: &Value, schema: &Value) -> String {
    let schema = resolve(root, schema);
    if let Some(choices) = schema["enum"].as_array() {
        return choices
            .iter()
            .filter_map(Value::as_str)
            .map(|choice| format!("`{choice}`"))
            .collect::<Vec<_>>()
            .join(", ");
    }
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        Some(one) if schema["type"][1] == "array" => format!("{one} or list"),
        _ if schema["type"][1] == "object" => "string, list or mapping".into(),
        Some("array") if schema["items"]["type"] == "integer" => "list of integers".into(),
        Some("array") => "list".into(),
        Some("object") if schema["additionalProperties"].is_object() => {
            format!("map to {}", type_of(root, &schema["additionalProperties"]))
        }
        Some("object") => "mapping".into(),
        Some(plain) => plain.into(),
        None if schema["x-kubernetes-int-or-string"] == true => "quantity".into(),
        None => "any".into(),
    }
}
