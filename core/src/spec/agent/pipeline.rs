//! A Pipeline: agents that call one another. It expands to one Agent for each module.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Agent, AgentSpec, Destination, Metadata, ResolvedAgent};
use crate::k8s::names;
use crate::spec::Profile;
use crate::spec::standard::{WAIVERS, WAIVERS_UNTIL, policy_name};
use crate::syntax::{FieldErrors, Path, show};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pipeline {
    pub metadata: Metadata,
    pub spec: PipelineSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PipelineSpec {
    /// Each becomes an Agent named `<pipeline>-<module>`.
    pub modules: Vec<Module>,
    /// Who calls whom. Loops are allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// Adds NetworkPolicies that let only linked modules and the gateway call a module.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub isolate: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Module {
    /// Its name within the pipeline.
    pub name: String,
    /// The spec of its Agent.
    pub spec: AgentSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Link {
    /// The calling module. Without a `type`, it gets the other's address as `<TO>_URL`.
    pub from: String,
    /// The called module. It must be realtime, unless the `type` makes no call.
    pub to: String,
    /// One of the profile's `linkTypes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
}

/// What a Pipeline stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expansion {
    /// One for each module, in order.
    pub agents: Vec<Agent>,
    pub network_policies: Vec<Value>,
}

impl Pipeline {
    /// Its Agents and NetworkPolicies, and what is wrong with it apart from the modules' own specs.
    pub(crate) fn lay_out(&self, profile: &Profile, destination: Destination<'_>) -> (Expansion, FieldErrors) {
        let namespace = self.metadata.namespace.as_deref().or(destination.namespace).unwrap_or(&profile.namespace);
        let mut errors = FieldErrors::default();
        self.metadata.check(&mut errors);
        errors.require_format("metadata.namespace", namespace, names::LABEL);
        errors.require(!self.spec.modules.is_empty(), "spec.modules", "is empty", "add at least one module");
        if !errors.is_empty() {
            for (index, module) in self.spec.modules.iter().enumerate() {
                errors.append(module.spec.check_environments().below(&Path::from("spec.modules").index(index)));
            }
            // Every module would repeat the others.
            return (Expansion { agents: Vec::new(), network_policies: Vec::new() }, errors);
        }

        let mut agents: Vec<Agent> = self.spec.modules.iter().map(|module| self.agent(module, namespace)).collect();
        // What is wrong with a module's own spec is said when that is built.
        let flatten = |agent: &Agent| {
            agent.flatten(profile, destination.environment).map_or_else(|_| agent.clone(), |flat| flat.agent)
        };
        let flattened: Vec<_> = agents.iter().map(flatten).collect();
        let resolved: Vec<_> = flattened.iter().map(|agent| ResolvedAgent::new(agent, profile, None).0).collect();
        self.check_names(&resolved, &mut errors);
        let isolated = self.spec.modules.iter().zip(&resolved).filter(|_| self.spec.isolate);
        let network_policies = isolated.map(|(module, agent)| self.network_policy(&module.name, agent)).collect();
        self.check_policy_names(&resolved, &mut errors);
        self.link(&mut agents, &resolved, &mut errors);
        (Expansion { agents, network_policies }, errors)
    }

    /// Moves the errors of a module's Agent to their place in the Pipeline.
    pub(crate) fn errors_of_module(&self, index: usize, mut errors: FieldErrors) -> FieldErrors {
        let name = Path::from("metadata.name");
        // A name that is wrong in itself has been reported.
        errors.0.retain(|error| error.path != name || (names::SERVICE.holds)(&self.spec.modules[index].name));
        for error in errors.0.iter_mut().filter(|error| error.path == name) {
            error.message = format!("with the pipeline's name before it: {}", error.message);
            error.path = "name".into();
        }
        errors.below(&Path::from("spec.modules").index(index))
    }

    pub(crate) fn agent_name(&self, module: &str) -> String {
        format!("{}-{module}", self.metadata.name)
    }

    /// The Pipeline's waivers hold for each of its modules.
    fn agent(&self, module: &Module, namespace: &str) -> Agent {
        let mut metadata = Metadata::named(self.agent_name(&module.name), Some(namespace.into()));
        metadata.annotations = self.metadata.waivers().and(self.metadata.annotations.clone());
        metadata.annotations.iter_mut().for_each(|all| all.retain(|key, _| key == WAIVERS || key == WAIVERS_UNTIL));
        Agent { metadata, spec: module.spec.clone() }
    }

    /// An isolated module's policy has the module's name, which may be that of another's own policy.
    fn check_policy_names(&self, agents: &[ResolvedAgent<'_>], errors: &mut FieldErrors) {
        for (index, agent) in
            agents.iter().enumerate().filter(|(_, it)| self.spec.isolate && it.profile.network.is_some())
        {
            let is_free = agents.iter().all(|other| policy_name(other.name) != agent.name);
            let path = Path::from("spec.modules").index(index).key("name");
            errors.require(is_free, path, "would give two network policies one name", "use another");
        }
    }

    fn check_names(&self, agents: &[ResolvedAgent<'_>], errors: &mut FieldErrors) {
        let mut taken = BTreeMap::new();
        for (index, (Module { name, .. }, agent)) in self.spec.modules.iter().zip(agents).enumerate() {
            let path = Path::from("spec.modules").index(index).key("name");
            errors.require_format(&path, name, names::SERVICE);
            let headless = agent.storage.as_ref().map(|_| format!("{name}-headless"));
            for service in [name.clone()].into_iter().chain(headless) {
                let Some(other) = taken.insert(service.clone(), name) else { continue };
                let message = if other == name {
                    format!("module {} is repeated", show(other))
                } else {
                    format!(
                        "its Service would be {}, as would one of module {}",
                        show(&self.agent_name(&service)),
                        show(other)
                    )
                };
                errors.add(&path, message, "rename one");
                break;
            }
        }
    }
}
