//! What a field with a fixed set of values offers.

use plimsoll_core::form::{Choices, default_value};
use plimsoll_core::{Profile, Resources, TraitValue};

use super::fields::{self, FieldType, TRAITS};
use super::{Effective, Inherited};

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

/// The one that is chosen while the field is empty is what is in effect then. `rendered` is that, where the files tell.
pub fn of(path: &str, effective: &Effective<'_>, rendered: Option<&str>) -> Vec<Choice> {
    let profile = effective.profile;
    let (mut choices, nothing) = match fields::find(path).map(|field| field.r#type) {
        Some(FieldType::Choice(choices)) => (of_list(choices()), "default"),
        Some(FieldType::Trait(name)) => (of_trait(name, profile), "none"),
        _ => (of_trait(path.strip_prefix(TRAITS).unwrap_or(path).trim_start_matches('.'), profile), "none"),
    };
    if let Some(inherited) = rendered.or_else(|| Some(effective.inherited(path)?.1)) {
        choices.iter_mut().for_each(|choice| choice.is_default = choice.name == inherited);
    }
    let default = choices.iter().position(|choice| choice.is_default);
    let name = match default {
        None if effective.environment.is_empty() => nothing.into(),
        None => "as shared".into(),
        Some(_) if effective.environment.is_empty() => return choices,
        // An environment may state the value that it would get anyway, to keep it when the shared one changes.
        Some(at) => {
            choices[at].is_default = false;
            let is_shared = !matches!(effective.inherited(path), Some((Inherited::Defaults, _)));
            format!("as {} ({})", if is_shared { "shared" } else { "the profile says" }, choices[at].name)
        }
    };
    choices.insert(0, Choice { name, is_default: true, details: Vec::new() });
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
    let choice = |(name, value): (String, TraitValue)| Choice {
        is_default: name == default,
        name,
        details: details(&value, profile),
    };
    profile.traits.values(name).into_iter().map(choice).collect()
}

fn details(value: &TraitValue, profile: &Profile) -> Vec<String> {
    let Resources { requests, limits, .. } = &value.resources;
    let amounts = [("cpu", "CPU"), ("memory", "RAM")].map(|(key, label)| {
        let limit = if profile.wants_amount("limits", key) { &limits.get(key)?.0 } else { "no limit" };
        Some(format!("{label} {} / {limit}", requests.get(key)?.0))
    });
    let replicas = value.replicas.map(|count| format!("{count} replica{}", if count == 1 { "" } else { "s" }));
    [value.description.clone()].into_iter().chain(amounts).chain([replicas]).flatten().collect()
}
