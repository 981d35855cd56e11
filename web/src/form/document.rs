//! From the form to an Agent and its files, and from an Agent to the form.

use plimsoll_core::form::{environments_of, parse_yaml};
use plimsoll_core::{API_VERSION, Agent, Document, Profile, RenderOptions, to_yaml};
use serde_json::{Value, json};

use super::fields::{self, ENVIRONMENTS, Field, FieldType, NAME, TRAITS};
use super::{Fault, Form};
use crate::output::Output;

fn place<'a>(document: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(document, |value, key| &mut value[key])
}

impl Form {
    pub fn of(agent: &Agent) -> Self {
        Self::of_json(agent.to_json())
    }

    fn of_json(mut document: Value) -> Self {
        let mut form = Self::default();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        // A list gets what the fields before it have not taken.
        for field in fields::all() {
            match place(&mut document, field.path).take() {
                Value::Null => {}
                Value::Object(parts) if field.path == ENVIRONMENTS => {
                    parts
                        .into_iter()
                        .for_each(|(name, part)| *form.layer_mut(&name) = Self::of_json(json!({"spec": part})));
                }
                value if matches!(field.r#type, FieldType::Yaml) => form.set(field.path, to_yaml(&value).trim_end()),
                Value::Object(traits) if field.path == TRAITS => {
                    traits.iter().for_each(|(name, value)| form.set(&format!("{TRAITS}.{name}"), &text(value)));
                }
                Value::Object(entries) => {
                    for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                        form.rows_mut(field.path).push((key.clone(), text(value)));
                    }
                }
                value => form.set(field.path, &text(&value)),
            }
        }
        form
    }

    /// The files for one environment, unless something is wrong in any.
    pub fn output(&self, environment: &str, profile: &Profile) -> Result<Output, Vec<Fault>> {
        let (agent, mut faults) = self.agent(profile)?;
        let shown = self.render(&agent, environment, profile);
        faults.extend(shown.as_ref().err().into_iter().flatten().cloned());
        for other in
            environments_of(&agent, profile).iter().map(String::as_str).chain([""]).filter(|name| *name != environment)
        {
            for fault in self.render(&agent, other, profile).err().unwrap_or_default() {
                if !faults.contains(&fault) {
                    faults.push(fault);
                }
            }
        }
        shown.ok().filter(|_| faults.is_empty()).ok_or(faults)
    }

    /// Likewise, whatever may be wrong in other environments.
    pub(super) fn output_alone(&self, environment: &str, profile: &Profile) -> Option<Output> {
        let (agent, _) = self.agent(profile).ok().filter(|(_, faults)| faults.is_empty())?;
        self.render(&agent, environment, profile).ok()
    }

    fn render(&self, agent: &Agent, environment: &str, profile: &Profile) -> Result<Output, Vec<Fault>> {
        let mut options = RenderOptions::default();
        options.with_namespace = self.with_namespace;
        options.environment = (!environment.is_empty()).then(|| environment.into());
        Output::of_agent(agent, profile, &options).map_err(|invalid| self.faults(invalid))
    }

    /// The Agent without the fields that cannot be read, so that one fault does not hide the others.
    fn agent(&self, profile: &Profile) -> Result<(Agent, Vec<Fault>), Vec<Fault>> {
        let mut refused = Vec::new();
        loop {
            let mut found = Vec::new();
            match Document::from_json(&self.document(profile, &refused, &mut found)) {
                Ok(Document::Agent(agent)) => return Ok((agent, [refused, found].concat())),
                other => {
                    let new = self.faults(other.err().unwrap_or_default());
                    if new.iter().all(|fault| refused.contains(fault)) {
                        return Err(refused);
                    }
                    refused.extend(new);
                }
            }
        }
    }

    /// What a document cannot express, such as a repeated row, goes in `faults`.
    fn document(&self, profile: &Profile, refused: &[Fault], faults: &mut Vec<Fault>) -> Value {
        let mut document = json!({"apiVersion": API_VERSION, "kind": "Agent"});
        for path in [NAME, "spec.role"] {
            *place(&mut document, path) = "".into();
        }
        for (environment, layer) in self.layers() {
            let mut part = json!({"spec": {}});
            let target = if environment.is_empty() { &mut document } else { &mut part };
            let is_refused = |path| refused.iter().any(|fault| fault.path == path && fault.environment == environment);
            for field in self.fields_in(environment, profile).filter(|field| !is_refused(field.path)) {
                layer.write(field, target, &mut |row, message| {
                    faults.push(Fault::new(environment, field.path, row, message));
                });
            }
            for (name, value) in layer.traits() {
                place(target, TRAITS)[name] = value.into();
            }
            if !environment.is_empty() {
                place(&mut document, ENVIRONMENTS)[environment] = part["spec"].take();
            }
        }
        document
    }

    fn write(&self, field: &Field, document: &mut Value, refuse: &mut dyn FnMut(Option<usize>, String)) {
        let (path, text) = (field.path, self.get(field.path));
        match field.r#type {
            FieldType::Map(_) => {
                for (row, (key, value)) in self.rows(path).iter().enumerate() {
                    match key.as_str() {
                        "" if value.is_empty() => {}
                        "" => refuse(Some(row), "needs a name".into()),
                        _ if place(document, path).get(key).is_some() => {
                            refuse(Some(row), "is given twice; keep one".into());
                        }
                        _ => place(document, path)[key] = value.as_str().into(),
                    }
                }
            }
            _ if text.is_empty() => {}
            FieldType::Yaml => match parse_yaml(text) {
                Ok(value) => *place(document, path) = value,
                Err(invalid) => refuse(None, invalid.to_string()),
            },
            FieldType::Number { .. } => {
                *place(document, path) = text.trim().parse::<i64>().map_or(text.into(), Value::from);
            }
            _ => *place(document, path) = text.into(),
        }
    }
}
