//! Gives a sample agent what a platform's own rules ask for, where a field or a trait can.

use serde_json::{Value, json};

use crate::render::{RenderOptions, render_without_helm};
use crate::spec::custom::{Root, Selector, SelectorStep, Test};
use crate::spec::{API_VERSION, Agent, AgentSpec, Document, Profile, SIZE, TYPE};
use crate::syntax::{Invalid, json_text};

/// What a sample has where a rule wants a value and names none.
const STAND_IN: &str = "example";

/// Whether a value is only there to get a sample past the platform's own rules.
pub fn is_stand_in(value: &str, profile: &Profile) -> bool {
    value == STAND_IN && !profile.custom_rules.is_empty()
}

/// The keys of a field of the spec, and a value for it.
type Proposal = (Vec<String>, Value);

/// Keeps each proposal that leaves fewer errors.
pub(super) fn satisfy(name: &str, spec: &mut AgentSpec, profile: &Profile) {
    if profile.custom_rules.is_empty() {
        return;
    }
    let problems = |spec: &AgentSpec| {
        let agent = Agent { spec: spec.clone(), ..Agent::new(name, "") };
        let (rendered, _) = render_without_helm(&Document::Agent(agent), profile, &RenderOptions::default());
        rendered.map_err(Invalid::from).err().unwrap_or_default().0
    };
    let mut open = problems(spec);
    for (id, rule) in profile.custom_rules.iter() {
        let of_fields = rule.require.iter().flat_map(|(selector, test)| of_field(name, selector, test, profile));
        for (keys, value) in of_fields.chain(of_traits(profile)) {
            if open.iter().all(|problem| problem.rule != Some(id.as_str())) {
                break;
            }
            let mut changed = json!(spec);
            *keys.iter().fold(&mut changed, |value, key| &mut value[key]) = value;
            let Ok(Document::Agent(Agent { spec: changed, .. })) = read(changed) else { continue };
            let left = problems(&changed);
            // An invalid value hides the rules' findings, and so seems to be fewer.
            if left.len() < open.len() && left.iter().all(|problem| problem.rule.is_some()) {
                (*spec, open) = (changed, left);
            }
        }
    }
}

fn read(spec: Value) -> Result<Document, Invalid> {
    Document::from_json(&json!({"apiVersion": API_VERSION, "kind": "Agent", "metadata": {"name": ""}, "spec": spec}))
}

fn of_field(name: &str, selector: &Selector, test: &Test, profile: &Profile) -> Vec<Proposal> {
    let keys =
        selector.steps.iter().filter_map(|step| if let SelectorStep::Key(key) = step { Some(&**key) } else { None });
    let keys: Vec<_> = keys.collect();
    let field = match (selector.root, &keys[..]) {
        (Root::Role | Root::Environment, _) => vec![selector.root.name()],
        (Root::Config, [key]) if *key == profile.model_name_key => vec!["modelName"],
        (Root::Config, [key]) => vec!["config", key],
        (_, [.., "annotations", key]) => vec!["podAnnotations", key],
        (_, [.., map @ ("labels" | "nodeSelector"), key]) => vec![*map, key],
        (_, ["resources", ..]) => keys.clone(),
        (_, [.., key]) => vec![*key],
        _ => return Vec::new(),
    };
    let guess =
        if field == ["image"] { format!("{}/{name}:1.0.0", profile.default_registry()) } else { STAND_IN.into() };
    let named = test.fix.iter().chain(test.allowed()).chain(&test.minimum).chain(&test.maximum);
    // A label or a variable is text, whatever the rule compares it with.
    let values = named.flat_map(|value| [value.clone(), json_text(value).into()]).chain([guess.into()]);
    values.map(|value| (field.iter().map(|&key| key.into()).collect(), value)).collect()
}

fn of_traits(profile: &Profile) -> impl Iterator<Item = Proposal> {
    profile.traits.names().filter(|name| *name != TYPE).flat_map(|name| {
        let keys = if name == SIZE { vec![name.to_owned()] } else { vec!["traits".into(), name.into()] };
        profile.traits.values(name).into_iter().map(move |(value, _)| (keys.clone(), value.into()))
    })
}
