//! What a field with a fixed set of values offers.

use plimsoll_core::{ExecutionMode, Language, LogLevel, Profile, Resources, Retention, TraitValue};
use serde_json::json;

use super::fields::{MODE, SIZE, TRAITS, TYPE};

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub name: String,
    /// It applies when the Agent says nothing.
    pub is_default: bool,
    pub details: Vec<String>,
}

pub fn of(path: &str, profile: &Profile) -> Vec<Choice> {
    let (names, default, details): (_, _, &[&str]) = match path {
        SIZE => return of_trait("size", "standard", profile),
        TYPE => return of_trait("type", "stateless", profile),
        MODE => (
            json!(ExecutionMode::ALL),
            json!(ExecutionMode::default()),
            &["Serves all the time", "Runs on a schedule", "Runs when started"],
        ),
        "spec.logLevel" => (json!(LogLevel::ALL), json!(LogLevel::default()), &[]),
        "spec.language" => (json!(Language::ALL), json!(Language::default()), &[]),
        "spec.storage.whenDeleted" => {
            // A trait may give another default, so neither value stands for "nothing said".
            let names = json!(["default", Retention::Keep, Retention::Delete]);
            (names, json!("default"), &[])
        }
        _ => {
            let mut choices =
                of_trait(path.strip_prefix(TRAITS).unwrap_or(path).trim_start_matches('.'), "default", profile);
            if !choices.iter().any(|choice| choice.is_default) {
                choices.insert(0, Choice { name: "none".into(), is_default: true, details: Vec::new() });
            }
            return choices;
        }
    };
    let choices = names.as_array().into_iter().flatten().enumerate().map(|(index, name)| Choice {
        name: name.as_str().unwrap_or_default().into(),
        is_default: *name == default,
        details: details.get(index).map(|&text| text.into()).into_iter().collect(),
    });
    choices.collect()
}

fn of_trait(name: &str, default: &str, profile: &Profile) -> Vec<Choice> {
    let choice =
        |(name, value): (String, TraitValue)| Choice { is_default: name == default, name, details: details(&value) };
    profile.traits.values(name).into_iter().map(choice).collect()
}

pub fn details(value: &TraitValue) -> Vec<String> {
    let Resources { requests, limits, .. } = &value.resources;
    let amounts = [("cpu", "CPU"), ("memory", "RAM")]
        .map(|(key, label)| Some(format!("{label} {} / {}", requests.get(key)?.0, limits.get(key)?.0)));
    let replicas = value.replicas.map(|count| format!("{count} replica{}", if count == 1 { "" } else { "s" }));
    [value.description.clone()].into_iter().chain(amounts).chain([replicas]).flatten().collect()
}
