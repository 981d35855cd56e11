//! Lays an Agent over its traits and the standard's defaults.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Agent, AgentSpec, Autoscale, ExecutionMode, Probes, Resources, Storage, validate, validate_network, validate_pod,
};
use crate::k8s::image;
use crate::spec::standard::{LOG_LEVEL, PORT};
use crate::spec::{Chart, Placeholders, Profile, SIZE, SecretRequest, TYPE, TraitValue, WorkloadKind, default_value};
use crate::syntax::{FieldErrors, Path, insert_all, one_of, show};

/// An Agent with nothing left open.
pub(crate) struct ResolvedAgent<'a> {
    pub profile: &'a Profile,
    pub name: &'a str,
    pub namespace: &'a str,
    pub spec: &'a AgentSpec,
    /// The same as JSON, for what goes by the table of fields.
    pub spec_json: Value,
    pub mode: ExecutionMode,
    pub image: String,
    /// `None` for an agent that serves nothing.
    pub port: Option<u16>,
    pub replicas: u32,
    /// With its defaults filled in.
    pub autoscale: Option<Autoscale>,
    pub resources: Resources,
    pub probes: Probes,
    pub config: BTreeMap<String, String>,
    /// `Some` for a stateful agent.
    pub storage: Option<Storage>,
    pub chart: Option<Chart>,
    /// Weakest first.
    pub traits: Vec<ChosenTrait<'a>>,
}

/// The value that an Agent has for one trait, by its own choice or by default.
pub(crate) struct ChosenTrait<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub meaning: TraitValue,
}

impl ChosenTrait<'_> {
    /// The Agent's field that chooses it.
    pub fn field(&self) -> Path {
        field_of_trait(self.name)
    }

    /// Where the profile defines it.
    pub fn definition(&self) -> Path {
        Path::from("traits").key(self.name).key(self.value)
    }
}

impl<'a> ResolvedAgent<'a> {
    /// The Agent must have been [flattened](Agent::flatten). `namespace` applies if it names none. Only an Agent with no errors may be rendered.
    pub fn new(agent: &'a Agent, profile: &'a Profile, namespace: Option<&'a str>) -> (Self, FieldErrors) {
        let mut errors = FieldErrors::default();
        agent.metadata.check(&mut errors);
        let resolved = Self::with_traits(agent, choose_traits(&agent.spec, profile, &mut errors), profile, namespace);
        validate::check(&resolved, &mut errors);
        validate_pod::check(&resolved, &mut errors);
        validate_network::check(&resolved, &mut errors);
        (resolved, errors)
    }

    /// The same, for an Agent whose errors are known already, or do not matter.
    pub fn unchecked(agent: &'a Agent, profile: &'a Profile, namespace: Option<&'a str>) -> Self {
        Self::with_traits(agent, choose_traits(&agent.spec, profile, &mut FieldErrors::default()), profile, namespace)
    }

    fn with_traits(
        agent: &'a Agent,
        traits: Vec<ChosenTrait<'a>>,
        profile: &'a Profile,
        namespace: Option<&'a str>,
    ) -> Self {
        let (name, spec) = (&agent.metadata.name, &agent.spec);
        let namespace = agent.metadata.namespace.as_deref().or(namespace).unwrap_or(&profile.namespace);
        let profile = profile.in_namespace(namespace);
        let (mut resources, mut probes, mut storage) =
            (spec.resources.clone(), spec.probes.clone(), spec.storage.clone());
        let (mut config, mut replicas) = (spec.config.clone(), spec.replicas);
        for ChosenTrait { meaning, .. } in traits.iter().rev() {
            resources.fill_from(&meaning.resources, profile.cpu_limit);
            probes.fill_from(&meaning.probes);
            storage.fill_from(&meaning.storage);
            replicas = replicas.or(meaning.replicas);
            for (key, text) in meaning.config.iter().filter(|(key, _)| !sets_variable(spec, key, profile)) {
                config.entry(key.clone()).or_insert_with(|| text.clone());
            }
        }
        resources.fill_from(&profile.traits.default_resources(), profile.cpu_limit);
        probes.fill_from(&Probes::standard(profile));
        probes.complete_startup();
        storage.fill_from(&Storage::standard());

        let mode = spec.execution_mode.unwrap_or_default();
        let is_stateful = traits.iter().any(|chosen| chosen.meaning.workload == Some(WorkloadKind::StatefulSet));
        let default_image = || profile.default_image(name);
        Self {
            profile,
            name,
            namespace,
            spec,
            spec_json: json!(spec),
            mode,
            image: spec.image.clone().unwrap_or_else(default_image),
            port: (mode == ExecutionMode::Realtime).then(|| spec.port.unwrap_or(8000)),
            replicas: replicas.unwrap_or(1),
            autoscale: spec.autoscale.as_ref().map(|&Autoscale { min, max, cpu }| Autoscale {
                min: min.or(Some(replicas.unwrap_or(1).min(max.unwrap_or(1)).max(1))),
                max,
                cpu: cpu.or(Some(80)),
            }),
            resources,
            probes,
            config,
            storage: is_stateful.then_some(storage),
            chart: traits.iter().find_map(|chosen| chosen.meaning.chart.clone()),
            traits,
        }
    }

    pub fn placeholders(&self) -> Placeholders<'a> {
        Placeholders::named(self.name, self.namespace)
    }

    pub fn secret_request(&self) -> SecretRequest<'a> {
        let keys = insert_all(self.spec.secret_keys().into_iter().map(|(_, key)| key));
        SecretRequest { profile: self.profile, agent: self.placeholders(), keys }
    }

    /// `None` unless it has secrets, and a SecretProviderClass or an ExternalSecret of its own for them.
    pub fn own_secret_request(&self) -> Option<SecretRequest<'a>> {
        let source = self.profile.secrets.source();
        let is_own = source.kind().is_some() && source.object_names(self.profile).is_per_agent();
        is_own.then(|| self.secret_request()).filter(|request| !request.keys.is_empty())
    }

    /// A class that agents share is always mounted. One of its own would be empty without secrets, and that cannot be mounted.
    pub fn mounts_secrets(&self) -> bool {
        let is_shared = !self.profile.secret_provider_class.is_per_agent();
        self.profile.csi_driver().is_some() && (is_shared || self.own_secret_request().is_some())
    }

    /// The variable of each of its tools, with the address.
    pub fn tool_variables(&self) -> impl Iterator<Item = (String, String)> {
        let tools = self.spec.tools.iter();
        tools.filter_map(|(name, tool)| Some((tool.variable_for(name)?, tool.url_from(self.namespace, self.profile))))
    }

    /// The version in its telemetry.
    pub fn version(&self) -> &str {
        self.spec.version.as_deref().unwrap_or_else(|| version_of(&self.image))
    }

    /// Reports an entry of [`config`](Self::config): at the Agent's own entry, or as the fault of the trait that gave it.
    pub fn report_config(&self, key: &str, message: &str, help: &str, errors: &mut FieldErrors) {
        let giver = self.traits.iter().rfind(|chosen| chosen.meaning.config.contains_key(key));
        match giver.filter(|_| !self.spec.config.contains_key(key)) {
            None => errors.add(Path::from("spec.config").key(key), message, help),
            Some(chosen) => {
                let entry = chosen.definition().key("config").key(key);
                errors.add(
                    chosen.field(),
                    format!("the profile's {entry}: {message}"),
                    "have the platform team correct it",
                )
            }
        };
    }
}

/// The version of an Agent that has this image and states none.
pub(crate) fn version_of(image: &str) -> &str {
    image::tag(image).filter(|tag| *tag != "latest").unwrap_or("1.0.0")
}

/// Whether the Agent gives a variable its value other than by `config`. It then wins over a trait's.
fn sets_variable(spec: &AgentSpec, name: &str, profile: &Profile) -> bool {
    spec.secrets.contains_key(name)
        || spec.tools.iter().any(|(own, tool)| tool.variable_for(own).is_some_and(|variable| variable == name))
        || (name == LOG_LEVEL && spec.log_level.is_some())
        || (name == PORT && spec.port.is_some())
        || (name == profile.model_name_key && spec.model_name.is_some())
        || (name == profile.model_version_key && spec.model_version.is_some())
}

fn field_of_trait(name: &str) -> Path {
    Path::from(if matches!(name, SIZE | TYPE) { "spec" } else { "spec.traits" }).key(name)
}

/// Weakest first.
fn choose_traits<'a>(spec: &'a AgentSpec, profile: &'a Profile, errors: &mut FieldErrors) -> Vec<ChosenTrait<'a>> {
    let own: Vec<_> = profile.traits.names().filter(|name| ![SIZE, TYPE].contains(name)).collect();
    for name in spec.traits.keys().filter(|name| !own.contains(&name.as_str())) {
        let help = match name.as_str() {
            SIZE | TYPE => format!("use `spec.{name}`"),
            _ if own.is_empty() => "the profile defines none".into(),
            _ => format!("use {}", one_of(&own)),
        };
        errors.add(
            Path::from("spec.traits").key(name),
            format!("{} is no trait of the profile's own", show(name)),
            help,
        );
    }
    let choose = |name: &'a str| {
        let asked = match name {
            SIZE => spec.size.as_deref(),
            TYPE => spec.r#type.as_deref(),
            _ => spec.traits.get(name).map(String::as_str),
        };
        let value = asked.unwrap_or(default_value(name));
        let meaning = profile.traits.value(name, value);
        if meaning.is_none() && asked.is_some() {
            let known: Vec<_> = profile.traits.values(name).into_iter().map(|(value, _)| value).collect();
            let message = format!("{} is no value of {}", show(value), show(name));
            errors.add(field_of_trait(name), message, format!("use {}", one_of(&known)));
        }
        Some(ChosenTrait { name, value, meaning: meaning? })
    };
    profile.traits.names().filter_map(choose).collect()
}
