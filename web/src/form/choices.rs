//! What a field with a fixed set of values offers.

use plimsoll_core::form::{Choices, default_value};
use plimsoll_core::{Profile, Resources, TraitValue};

use super::fields::{self, FieldType, TRAITS};

pub struct Choice {
    pub name: String,
    /// It applies when the Agent says nothing.
    pub is_default: bool,
    pub details: Vec<String>,
}

impl Choice {
    /// What the form holds when it is chosen.
    pub fn text(&self) -> &str {
        if self.is_default { "" } else { &self.name }
    }

    pub fn is_chosen(&self, text: &str) -> bool {
        text == self.name || text == self.text()
    }
}

/// Where an environment says nothing, it has what all share.
pub fn of(path: &str, environment: &str, profile: &Profile) -> Vec<Choice> {
    let (mut choices, nothing) = match fields::find(path).map(|field| field.r#type) {
        Some(FieldType::Choice(choices)) => (of_list(choices()), "default"),
        Some(FieldType::Trait(name)) => (of_trait(name, profile), "none"),
        _ => (of_trait(path.strip_prefix(TRAITS).unwrap_or(path).trim_start_matches('.'), profile), "none"),
    };
    let nothing = if environment.is_empty() { nothing } else { "as shared" };
    choices.iter_mut().for_each(|choice| choice.is_default &= environment.is_empty());
    if !choices.iter().any(|choice| choice.is_default) {
        choices.insert(0, Choice { name: nothing.into(), is_default: true, details: Vec::new() });
    }
    choices
}

fn of_list(Choices { names, default, notes }: Choices) -> Vec<Choice> {
    let choice = |(index, name): (usize, String)| Choice {
        is_default: Some(&name) == default.as_ref(),
        name,
        details: notes.get(index).map(|&text| text.into()).into_iter().collect(),
    };
    names.into_iter().enumerate().map(choice).collect()
}

fn of_trait(name: &str, profile: &Profile) -> Vec<Choice> {
    let default = default_value(name);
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
