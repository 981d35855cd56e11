//! The CustomResourceDefinitions, from the types that the form and `render` use.
//!
//! They refuse only what `render` refuses under every profile, and give no default, since a stored one would beat the profile's.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::WatchedKind;
use super::runs::MAX_HISTORY;
use super::status::Status;
use crate::k8s::names;
use crate::spec::field::{Applies, Field, FieldType};
use crate::spec::{AgentSpec, PipelineSpec};

const NAME_PATTERN: &str = "^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$";
const PIPELINE_STATUS: [&str; 2] = ["modules", "readyModules"];
const AGENT_STATUS: [&str; 5] = ["lastExecutionTime", "executionHistory", "lastRun", "secretKeys", "networkObjects"];

/// Those of Agent and Pipeline.
pub fn definitions() -> [Value; 2] {
    let mut pipeline = schema_of::<PipelineSpec>();
    let modules = &mut pipeline["properties"]["modules"];
    keyed(modules, &["name"]);
    modules["minItems"] = 1.into();
    modules["items"]["properties"]["name"]["pattern"] = NAME_PATTERN.into();
    constrain(&mut modules["items"]["properties"]["spec"]);
    keyed(&mut pipeline["properties"]["links"], &["from", "to"]);

    let mut agent = schema_of::<AgentSpec>();
    constrain(&mut agent);
    allow_nulls(&mut agent);
    allow_nulls(&mut pipeline);
    let columns = [column("Role", ".spec.role"), column("Mode", ".spec.executionMode")];
    let last_run = json!({"name": "Last run", "type": "date", "jsonPath": ".status.lastExecutionTime"});
    [
        definition(
            WatchedKind::Agent,
            "An AI agent, whose objects the operator manages.",
            agent,
            &[&columns[..], &[last_run]].concat(),
        ),
        definition(
            WatchedKind::Pipeline,
            "Agents that call one another.",
            pipeline,
            &[column("Modules", ".status.readyModules")],
        ),
    ]
}

fn definition(kind: WatchedKind, description: &str, spec: Value, own_columns: &[Value]) -> Value {
    let (group, version) = kind.group_and_version();
    let name_rule = json!({
        "rule": format!("self.metadata.name.matches('{NAME_PATTERN}')"),
        "message": format!("the name must have {}", names::SERVICE.allowed),
    });
    let schema = json!({
        "type": "object",
        "description": description,
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object", "properties": {"name": {"type": "string", "maxLength": 63}}},
            "spec": spec,
            "status": status(if kind == WatchedKind::Agent { &PIPELINE_STATUS } else { &AGENT_STATUS }),
        },
        "x-kubernetes-validations": [name_rule],
    });
    let condition = |title, name, key| column(title, &format!(".status.conditions[?(@.type==\"{name}\")].{key}"));
    let first = [
        column("Phase", ".status.phase"),
        condition("Ready", "Ready", "status"),
        condition("Spec", "Applied", "reason"),
    ];
    let age = json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"});
    let mut wave = condition("Wave", "RollingOut", "reason");
    wave["priority"] = 1.into();
    let columns = [&first[..], own_columns, &[age, wave]].concat();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        // Deleting a definition deletes every agent, which `helm uninstall` must not do.
        "metadata": {"name": format!("{}.{group}", kind.plural()), "annotations": {"helm.sh/resource-policy": "keep"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind.name(), "plural": kind.plural(), "singular": kind.name().to_lowercase(), "categories": ["plimsoll"]},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

/// Adds to the schema of an Agent's spec what the table of fields says and its type cannot.
fn constrain(spec: &mut Value) {
    let rule = |key: &str, rule: String, message: String| json!({"rule": rule, "message": message, "fieldPath": format!(".{key}")});
    let mut rules = Vec::new();
    let plain = || Field::all().filter_map(|field| Some((field.plain_key()?, field)));
    for (key, field) in plain() {
        let schema = &mut spec["properties"][key];
        match field.r#type {
            FieldType::Text => schema["minLength"] = 1.into(),
            FieldType::Number { least, most } => (schema["minimum"], schema["maximum"]) = (least.into(), most.into()),
            _ => {}
        }
    }
    // A field that is left out may come from the profile, so only a mode that is written can rule anything out.
    for (applies, holds) in [(Applies::Jobs, "!="), (Applies::Realtime, "==")] {
        let (message, help) = applies.refusal();
        for (key, _) in plain().filter(|(_, field)| field.applies == applies) {
            rules.push(rule(
                key,
                format!("!has(self.executionMode) || self.executionMode {holds} 'realtime' || !has(self.{key})"),
                format!("{message}; {help}"),
            ));
        }
    }
    keyed(&mut spec["properties"]["sidecars"], &["name"]);
    let mut part = spec["properties"].clone();
    part.as_object_mut().into_iter().for_each(|part| part.retain(|key, _| !key.starts_with("environment")));
    spec["properties"]["environments"]["additionalProperties"] = json!({"type": "object", "properties": part});
    spec["x-kubernetes-validations"] = rules.into();
}

/// To `render`, null is absent. Server-side apply refuses a null that the schema does not allow.
fn allow_nulls(schema: &mut Value) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for key in ["items", "additionalProperties"] {
        schema.get_mut(key).into_iter().for_each(allow_nulls);
    }
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        allow_nulls(field);
        if !required.contains(&json!(name)) {
            field["nullable"] = true.into();
            // The API server matches null against no `enum`, not even one that lists it.
            if let Some(Value::Array(values)) = field.as_object_mut().and_then(|field| field.remove("enum")) {
                let values: Vec<_> = values.iter().filter_map(Value::as_str).collect();
                field["pattern"] = format!("^({})$", values.join("|")).into();
            }
        }
    }
}

fn status(without: &[&str]) -> Value {
    let mut status = schema_of::<Status>();
    let fields = &mut status["properties"];
    keyed(&mut fields["conditions"], &["type"]);
    fields["conditions"]["items"]["properties"]["status"]["enum"] = json!(["True", "False", "Unknown"]);
    fields["conditions"]["items"]["properties"]["lastTransitionTime"]["format"] = "date-time".into();
    fields["lastExecutionTime"]["format"] = "date-time".into();
    fields["executionHistory"]["maxItems"] = MAX_HISTORY.into();
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, _| !without.contains(&name.as_str()));
    }
    // To kstatus, no status at all means healthy.
    status["default"] = json!({"observedGeneration": -1});
    status
}

fn column(name: &str, path: &str) -> Value {
    json!({"name": name, "type": "string", "jsonPath": path})
}

/// Has the API server refuse two items with the same keys.
fn keyed(list: &mut Value, keys: &[&str]) {
    list["x-kubernetes-list-type"] = "map".into();
    list["x-kubernetes-list-map-keys"] = json!(keys);
}

fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    make_structural(&mut schema);
    schema
}

/// Rewrites JSON Schema as the subset that Kubernetes takes.
fn make_structural(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = schema.remove("anyOf")
        && let Some(Value::Object(inner)) = choices.into_iter().find(|choice| choice["type"] != "null")
    {
        for (key, value) in inner {
            schema.entry(key).or_insert(value);
        }
    }
    schema.retain(|key, value| match key.as_str() {
        "$schema" | "title" | "default" => false,
        "additionalProperties" => value.is_object(),
        _ => true,
    });
    if let Some(kinds) = schema.get_mut("type").filter(|kinds| kinds.is_array()) {
        *kinds = kinds[0].take();
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uint")) {
        schema.insert("format".into(), "int32".into());
        schema.entry("maximum").or_insert(i32::MAX.into());
    }
    for (key, below) in schema {
        match (key.as_str(), below) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(make_structural),
            ("items" | "additionalProperties", below) => make_structural(below),
            _ => {}
        }
    }
}
