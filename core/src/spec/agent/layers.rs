//! Lays an Agent over the profile's `defaults`, and one of its `environments` over the Agent.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::field::Field;
use super::{Agent, AgentSpec, DEFAULT_ENVIRONMENT, ResolvedAgent, Tool};
use crate::k8s::names::{self, Format};
use crate::spec::standard::LOG_LEVEL;
use crate::spec::{Profile, SIZE, TYPE};
use crate::syntax::{FieldError, FieldErrors, Path, Step, insert_all, problem, typed};

/// Some of a spec's fields, as they are written.
pub(crate) type PartialSpec = Map<String, Value>;

const ENVIRONMENTS: &str = "environments";
const TOOLS: &str = "tools";
const SIDECARS: &str = "sidecars";
const ENVIRONMENT_NAME: Format =
    Format { holds: |name| !name.is_empty() && (names::LABEL_VALUE.holds)(name), allowed: names::LABEL_VALUE.allowed };

/// An Agent as it is in one environment.
pub(crate) struct Flattened {
    /// It has no `environments`, and the profile's defaults are filled in.
    pub agent: Agent,
    /// What its spec was made of, strongest first, each with its place in the document. The defaults have none.
    layers: Vec<(Option<Path>, PartialSpec)>,
}

impl AgentSpec {
    /// The environment that applies unless another is asked for.
    pub(crate) fn default_environment<'a>(&'a self, profile: &'a Profile) -> &'a str {
        let by_profile = || profile.defaults.get("environment")?.as_str();
        self.environment.as_deref().or_else(by_profile).unwrap_or(DEFAULT_ENVIRONMENT)
    }

    /// The environments in which it, or the profile's defaults, have something of their own.
    pub(crate) fn listed_environments<'a>(&'a self, profile: &'a Profile) -> impl Iterator<Item = &'a str> {
        let of_profile = profile.defaults.get(ENVIRONMENTS).and_then(Value::as_object).into_iter().flat_map(Map::keys);
        self.environments.keys().chain(of_profile).map(String::as_str)
    }

    pub(super) fn check_environments(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        self.environments.iter().for_each(|(name, part)| check_environment(name, part, &mut errors));
        errors.below(&"spec".into())
    }

    /// The first of its environments that is malformed, which keeps it from being built in any.
    pub(super) fn malformed_environment(&self) -> Option<(&String, &Value)> {
        self.environments.iter().find(|(name, part)| {
            let mut errors = FieldErrors::default();
            check_environment(name, part, &mut errors);
            !errors.is_empty()
        })
    }
}

impl Agent {
    /// `asked` is the environment, if it is not to be the default one.
    pub(crate) fn flatten(&self, profile: &Profile, asked: Option<&str>) -> Result<Flattened, FieldErrors> {
        let profile = profile.in_namespace(self.metadata.namespace.as_deref().unwrap_or(&profile.namespace));
        if profile.defaults.is_empty() && self.spec.environments.is_empty() && asked.is_none() {
            return Ok(Flattened { agent: self.clone(), layers: Vec::new() });
        }
        let environment = asked.unwrap_or(self.spec.default_environment(profile));
        let mut own = to_part(json!(self.spec));
        self.spec.check_environments().or(())?;
        let part = take_environment(&mut own, environment);
        let mut defaults = profile.defaults_in(environment);

        let chosen =
            |key| [&part, &own, &defaults].into_iter().find_map(|layer| layer.get(key)?.as_str()).unwrap_or("");
        let (mode, r#type) = (chosen("executionMode").to_owned(), chosen(TYPE).to_owned());
        let applies = |key: &String, _: &mut Value| {
            Field::all()
                .find(|field| field.key() == Some(key))
                .is_none_or(|field| field.applies_to(&mode, &r#type, profile))
        };
        // A default that is for another kind of agent is no mistake of this one's. Nor is a field that its environment outdates.
        defaults.retain(applies);
        if part.contains_key("executionMode") || part.contains_key(TYPE) {
            own.retain(applies);
        }

        let mut spec = own.clone();
        lay(&mut spec, &part, profile);
        yield_to_named_traits(&mut defaults, &spec, profile);
        let mut merged = defaults.clone();
        lay(&mut merged, &spec, profile);
        merged.extend(asked.map(|name| ("environment".into(), name.into())));

        let spec = read_spec(merged).map_err(|errors| errors.below(&"spec".into()))?;
        let place = Path::from("spec").key(ENVIRONMENTS).key(environment);
        let layers = vec![(Some(place), part), (Some("spec".into()), own), (None, defaults)];
        Ok(Flattened { agent: Agent { metadata: self.metadata.clone(), spec }, layers })
    }
}

impl Flattened {
    /// Moves each error from the merged spec to the layer that its value came from.
    pub fn relocate(&self, errors: &mut FieldErrors) {
        for FieldError { path, message, .. } in
            errors.0.iter_mut().filter(|error| error.path.starts_with(&"spec".into()))
        {
            let find = |(place, layer): &(Option<Path>, PartialSpec)| {
                Some((place.clone(), self.path_in(layer, &path.0[1..])?))
            };
            match self.layers.iter().find_map(find) {
                Some((Some(place), below)) => *path = place.extended(&below),
                Some((None, _)) => message.push_str(" (from the profile's `defaults`)"),
                None => {}
            }
        }
    }

    /// The way to the same field in a layer, if that has it.
    fn path_in(&self, layer: &PartialSpec, steps: &[Step]) -> Option<Path> {
        let (mut steps, mut value) = (steps.to_vec(), layer.get(steps.first()?.name())?);
        if let [Step::Key(key), Step::Index(index), ..] = &mut steps[..]
            && key == SIDECARS
        {
            let name = &self.agent.spec.sidecars.get(*index)?.name;
            *index = value.as_array()?.iter().position(|sidecar| sidecar["name"] == **name)?;
        }
        for step in &steps[1..] {
            value = match step {
                Step::Index(index) => value.get(index),
                other => value.get(other.name()),
            }?;
        }
        Some(Path(steps))
    }
}

impl Profile {
    /// What its `defaults` give an Agent in this namespace and environment. Either may be empty, for the default one.
    #[doc(hidden)]
    pub fn defaults_for(&self, namespace: &str, environment: &str) -> Map<String, Value> {
        let namespace = Some(namespace).filter(|it| !it.is_empty()).or_else(|| self.home_of(environment));
        let profile = self.in_namespace(namespace.unwrap_or(&self.namespace));
        if profile.defaults.is_empty() {
            return Map::new();
        }
        let unsaid = AgentSpec::default();
        profile.defaults_in(if environment.is_empty() { unsaid.default_environment(profile) } else { environment })
    }

    fn defaults_in(&self, environment: &str) -> PartialSpec {
        let everywhere = self.defaults.iter().filter(|(key, _)| *key != ENVIRONMENTS);
        let mut defaults: PartialSpec = insert_all(everywhere.map(|(key, value)| (key.clone(), value.clone())));
        let here = self.defaults.get(ENVIRONMENTS).and_then(|all| all.get(environment));
        lay(&mut defaults, &to_part(here.cloned().unwrap_or_default()), self);
        defaults
    }

    /// Only what reads the profile from its file checks this, since the policy has no use for defaults.
    pub(crate) fn check_defaults(&self, errors: &mut FieldErrors) {
        let mut found = check_shape_of_defaults(self.defaults.clone());
        let agent = Agent::new("any", "any");
        let environments = agent.spec.listed_environments(self).map(Some).chain([None]).filter(|_| found.is_empty());
        let mut seen = BTreeSet::new();
        for flat in environments.filter_map(|name| agent.flatten(self, name).ok()).collect::<Vec<_>>() {
            // What an Agent has still to add, such as its schedule, is not missing from the defaults.
            for mut error in ResolvedAgent::new(&flat.agent, self, None).1.0 {
                error.path.0.remove(0);
                if flat.path_in(&flat.layers[2].1, &error.path.0).is_some() && seen.insert(error.path.to_string()) {
                    found.0.push(error);
                }
            }
        }
        errors.append(found.below(&"defaults".into()));
    }
}

pub(crate) fn check_shape_of_defaults(mut defaults: PartialSpec) -> FieldErrors {
    let mut errors = check_environments(&defaults);
    errors.require(!defaults.contains_key("role"), "role", "is what each Agent says of itself", "take it out");
    defaults.remove(ENVIRONMENTS);
    errors.append(read_spec(defaults).err().unwrap_or_default());
    errors
}

fn to_part(value: Value) -> PartialSpec {
    if let Value::Object(part) = value { part } else { PartialSpec::new() }
}

fn take_environment(spec: &mut PartialSpec, name: &str) -> PartialSpec {
    to_part(spec.remove(ENVIRONMENTS).and_then(|mut all| Some(all.get_mut(name)?.take())).unwrap_or_default())
}

/// A part need not have a role.
fn read_spec(mut part: PartialSpec) -> Result<AgentSpec, FieldErrors> {
    part.entry("role").or_insert("".into());
    problem::read_json(Value::Object(part).to_string().as_bytes(), |root| problem::read_all(root, typed))
}

/// Every environment must at least have a spec's shape, so that a misspelt key does not wait for the day of its release.
pub(super) fn check_environments(spec: &PartialSpec) -> FieldErrors {
    let (mut errors, all) = (FieldErrors::default(), spec.get(ENVIRONMENTS).unwrap_or(&Value::Null));
    errors.require(all.is_object() || all.is_null(), ENVIRONMENTS, "is no mapping", "give each name some fields");
    all.as_object().into_iter().flatten().for_each(|(name, part)| check_environment(name, part, &mut errors));
    errors
}

fn check_environment(name: &str, part: &Value, errors: &mut FieldErrors) {
    let path = Path::from(ENVIRONMENTS).key(name);
    errors.require_format(&path, name, ENVIRONMENT_NAME);
    errors.require(part.is_object() || part.is_null(), &path, "is no mapping", "give it some fields of a spec");
    for key in ["environment", ENVIRONMENTS] {
        errors.require(part[key].is_null(), path.key(key), "cannot differ by environment", "take it out");
    }
    let mut part = to_part(part.clone());
    if part.remove("namespace").is_some() {
        let help = "give the environment its namespace in the profile: `namespaces: {NAMESPACE: {defaults: {environment: NAME}}}`";
        errors.add(path.key("namespace"), "is not for an Agent to choose by environment", help);
    }
    errors.append(read_spec(part).err().unwrap_or_default().below(&path));
}

/// A trait that an Agent names is its own choice, and so beats a default. One that it merely gets does not.
fn yield_to_named_traits(defaults: &mut PartialSpec, spec: &PartialSpec, profile: &Profile) {
    fn remove_fields(from: &mut PartialSpec, given: &PartialSpec) {
        from.retain(|key, value| match (value, given.get(key)) {
            (Value::Object(inner), Some(Value::Object(given))) => {
                remove_fields(inner, given);
                true
            }
            (_, given) => given.is_none(),
        });
    }
    for name in profile.traits.names() {
        let value = if [SIZE, TYPE].contains(&name) {
            spec.get(name)
        } else {
            spec.get("traits").and_then(|own| own.get(name))
        };
        if let Some(meaning) = value.and_then(|value| profile.traits.value(name, value.as_str()?)) {
            let given = to_part(json!(meaning));
            remove_fields(defaults, &given);
            remove_rival_variables(defaults, &given, profile);
        }
    }
}

/// Puts `over` on `base`, and takes out of `base` what says the same in another way.
fn lay(base: &mut PartialSpec, over: &PartialSpec, profile: &Profile) {
    for (key, rival) in [("replicas", "autoscale"), ("autoscale", "replicas")] {
        if over.get(key).is_some_and(|value| !value.is_null()) {
            base.remove(rival);
        }
    }
    remove_rival_variables(base, over, profile);
    remove_rival_addresses(base, over);
    merge(base, over);
}

/// A tool that gets a `url` loses what said where it was before, and one that gets a `service` loses its `url`.
fn remove_rival_addresses(base: &mut PartialSpec, over: &PartialSpec) {
    let (Some(Value::Object(tools)), Some(given)) = (base.get_mut(TOOLS), over.get(TOOLS)) else { return };
    for (name, tool) in tools {
        let (Some(tool), given) = (tool.as_object_mut(), &given[name]) else { continue };
        if given["url"].is_string() {
            tool.retain(|key, _| key == "variable");
        } else if given["service"].is_string() {
            tool.remove("url");
        }
        // Labels of two kinds of pod would select none.
        if given["podLabels"].is_object() {
            tool.remove("podLabels");
        }
    }
}

/// The profile's `defaults`, with those of one namespace over them.
pub(crate) fn lay_defaults(base: &PartialSpec, over: &PartialSpec, profile: &Profile) -> PartialSpec {
    let mut defaults = base.clone();
    lay(&mut defaults, over, profile);
    defaults
}

/// A variable may come from `config`, from `secrets`, from a tool, or from a field of its own.
fn remove_rival_variables(base: &mut PartialSpec, over: &PartialSpec, profile: &Profile) {
    let fields = [
        ("modelName", &*profile.model_name_key),
        ("modelVersion", &profile.model_version_key),
        ("logLevel", LOG_LEVEL),
    ];
    let is_in_map =
        |name: &str| ["config", "secrets"].iter().any(|map| over.get(*map).is_some_and(|map| !map[name].is_null()));
    let is_of_tool = |name: &str| {
        let mut tools = over.get(TOOLS).and_then(Value::as_object).into_iter().flatten();
        tools.any(|(own, tool)| {
            tool["variable"].as_str().map_or_else(|| Tool::usual_variable(own) == name, |it| it == name)
        })
    };
    base.retain(|key, _| !fields.iter().any(|(field, name)| key == field && is_in_map(name)));
    for map in ["config", "secrets"] {
        if let Some(Value::Object(variables)) = base.get_mut(map) {
            let is_in_field = |name: &str| fields.iter().any(|(field, own)| *own == name && over.contains_key(*field));
            variables.retain(|name, _| !is_in_map(name) && !is_in_field(name) && !is_of_tool(name));
        }
    }
}

/// Mappings merge by key and sidecars by name. Any other list replaces, as does an empty one. Null is absent.
fn merge(base: &mut PartialSpec, over: &PartialSpec) {
    for (key, value) in over.iter().filter(|(_, value)| !value.is_null()) {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
            (Some(Value::Array(known)), Value::Array(sidecars)) if key == SIDECARS && !sidecars.is_empty() => {
                let count = known.len();
                for sidecar in sidecars {
                    match (known[..count].iter_mut().find(|other| other["name"] == sidecar["name"]), sidecar) {
                        (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
                        _ => known.push(sidecar.clone()),
                    }
                }
            }
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}
